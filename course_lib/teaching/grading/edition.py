"""An edition of a notebook, and what makes two editions set a problem alike."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.bare_code import bare
from course_lib.teaching.grading.marked_questions import (
    QUESTION,
    is_same_question,
    problem_places,
    questions_for_markers,
    rewording,
)
from course_lib.teaching.grading.questions import (
    PICTURE,
    Asked,
    digest,
    indented_words,
    is_heading,
    is_text,
    own_question,
    pictures_shown,
    visible_words,
    what_is_asked,
)
from course_lib.teaching.grading.run_with import may_overwrite
from course_lib.teaching.grading.statements import names_set, statements
from course_lib.teaching.packed_checks import packed
from course_lib.teaching.sets.numbered import headed_problems, problem_at, without_number
from course_lib.teaching.sets.restating import lasting

_VISIBLE_TESTS = "the visible tests"


@dataclass(frozen=True)
class Edition:
    """One notebook, as it was at some time.

    Two editions set a problem alike if they agree on it in `problems`, or in `essentials`. So
    what only staff see may be corrected, or prose, but the two together may make another
    problem. Comments and docstrings count as prose.
    """

    texts: list[str]  # of its cells
    files: dict[str, str]  # the digests of the set's other files, by path
    # These hold a digest for each marked cell, by grade id.
    problems: dict[str, str]  # of all that students see and that bears on it
    essentials: dict[str, str]  # of the code and files, with its tests, or its question and model
    # Numbered problems may be dropped or moved, so these have digests of the pieces: of each such
    # problem; and for each marked cell, of all else that bears on it, then of the problems above.
    numbered: list[str] = field(default_factory=list)
    pieces: dict[str, list[str]] = field(default_factory=dict)
    # An answer may use code that another problem gives. These have the digests of all the cells of
    # given code, and for each marked cell, of those above it.
    given_code: list[str] = field(default_factory=list)
    given_above: dict[str, list[str]] = field(default_factory=dict)
    # Another notebook may be dropped, and its files with it. So these part the `essentials` into
    # what is in this notebook, for each marked cell, and the digests of all that is outside it.
    within: dict[str, str] = field(default_factory=dict)
    outside: list[str] = field(default_factory=list)
    other_stems: list[str] = field(default_factory=list)
    # To say what a correction changed: for each marked cell, a digest of each kind of visible code.
    code: dict[str, dict[str, str]] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)  # see `model_digests`

    @classmethod
    def of_each(
        cls,
        blanks: Mapping[str, NotebookNode],
        files: Mapping[str, str],
        for_tests: Sequence[str] = (),
        models: Mapping[str, dict[str, str]] | None = None,
    ) -> dict[str, Self]:
        """Those of all the notebooks of a set, by stem."""
        editions = {}
        for stem, blank in blanks.items():
            others = [other for other in blanks if other != stem]
            own = models.get(stem) if models else None
            edition = cls.of(blank, files, [blanks[other] for other in others], for_tests, own)
            editions[stem] = replace(edition, other_stems=others)
        return editions

    @classmethod
    def of(
        cls,
        blank: NotebookNode,
        files: Mapping[str, str],
        others: Sequence[NotebookNode] = (),
        for_tests: Sequence[str] = (),
        models: dict[str, str] | None = None,
    ) -> Self:
        """`blank` is a form, or a released notebook. Its problems may rest on the `others`.

        `for_tests` are the digests of the files that only the tests get.
        """
        named = [digest(item) for item in files.items()]  # an answer opens a file by its path
        beside = sorted([*named, *map(_digest_of_text, others)])
        seen = [NotebookNode(cell, source=released_text(cell)) for cell in blank.cells]
        given = sorted([*named, *filter(None, map(_digest_of_given_code, others))])
        pictures = {digest((path, files[path])) for path in _illustrations(files, [blank, *others])}
        texts, numbered = list(map(without_number, lasting(seen))), headed_problems(seen)

        def digest_of(places: Iterable[int]) -> str:
            chosen = [texts[place] for place in places]
            words = [word for cell in chosen for word in visible_words(cell)]
            # Answers go by their grade ids, so a problem under another's id is another problem.
            words += [str(notebooks.grade_id(cell)) for cell in chosen if notebooks.is_answer(cell)]
            return digest([*words, *beside])

        each = [digest_of(p for p in n.places if not notebooks.is_test(seen[p])) for n in numbered]
        given_code = {p: digest_of([p]) for p, c in enumerate(blank.cells) if _is_given_code(c)}
        overwriting = {p: digest_of([p]) for p, c in enumerate(blank.cells) if may_overwrite(c)}
        problems, essentials, pieces, above, worded = {}, {}, {}, {}, questions_for_markers(blank)
        within, kinds, models = {}, {}, models or {}
        for asked, places in what_bears_on_each(blank.cells):
            marked = blank.cells[asked.place]
            name = marked.metadata.nbgrader.grade_id
            code, used = code_and_blank(blank.cells, asked, places), given_code
            if not notebooks.is_test(marked):
                its = problem_places(blank.cells, asked)
                if any(seen[place].cell_type == "code" for place in its):
                    used = given_code | overwriting
                    code = sorted({*code, *(p for p in overwriting if p < asked.place)})
                places = sorted({*places, *its, *code})
            elif data := _tests_with_its_data(seen, asked):
                used = given_code | {p: digest_of([p]) for p in data}
                code, places = sorted({*code, *data}), sorted({*places, *data})
            problems[name] = digest_of(places)
            if own := problem_at(asked.place, numbered):
                rest = (place for place in places if problem_at(place, numbered) in (own, None))
                pieces[name] = [digest_of(rest), *each[: numbered.index(own)]]
                above[name] = [used[place] for place in used if place < asked.place]

            parts = [str(notebooks.grade_id(seen[p])) for p in code if notebooks.is_answer(seen[p])]
            kinds[name] = _digests_by_kind(seen[place] for place in code)
            parts.append(str(notebooks.points(marked)))
            question, *others_of_it = worded[name].split("+")
            if notebooks.is_test(marked):
                parts += [_without_prose(blank.cells[place]).source for place in code]
            else:
                parts += [word for p in code for word in visible_words(_without_prose(seen[p]))]
                parts += [question, models.get(name, "")]
            within[name] = "+".join([digest(parts), *others_of_it])
            if notebooks.is_test(marked):
                parts += [*sorted(for_tests), *(one for one in given if one not in pictures)]
            else:
                parts += given
            essentials[name] = "+".join([digest(parts), *others_of_it])
        return cls(
            [cell.source for cell in seen],
            dict(files),
            problems,
            essentials,
            each,
            pieces,
            [*given_code.values(), *overwriting.values()],
            above,
            within,
            [*given, *sorted(for_tests)],
            code=kinds,
            models=models,
        )

    def changes_to(self, present: Self, name: str) -> list[str]:
        """What makes the marked cell `name` another problem in `present`, if anything does."""
        if name not in self.problems:
            return ["which cells carry marks"]
        if (
            are_alike(self.digests(name), present.digests(name))
            or self.is_only_rearranged(present, name)
            or self.only_had_more(present, name)
        ):
            return []
        now = present.code[name]
        changes = [kind for kind, then in self.code.get(name, {}).items() if then != now[kind]]
        if self.files != present.files:
            changes.append("the set's files")
        if not changes and self._is_same_within(present, name):
            return ["another notebook, or both the prose and the tests' files"]
        if not changes and now[_VISIBLE_TESTS] and name not in present.models:
            return ["both the prose (comments included) and the hidden tests or points"]
        if not changes and self.models.get(name) != present.models.get(name):
            return ["both the prose and the model answer, rubric or points"]
        return changes or [rewording(self.within.get(name, ""), present.within[name]) or QUESTION]

    def only_had_more(self, present: Self, name: str) -> bool:
        """Whether it sets the cell `name` as `present` does, but for other notebooks dropped."""
        is_same = self._is_same_within(present, name)
        has_lost_one = len(present.other_stems) < len(self.other_stems)
        return is_same and has_lost_one and set(present.outside) <= set(self.outside)

    def _is_same_within(self, present: Self, name: str) -> bool:
        return is_same_question(self.within.get(name, ""), present.within[name])

    def is_only_rearranged(self, present: Self, name: str) -> bool:
        """Whether it sets the cell `name` as `present` does, but for others dropped or moved."""
        if name not in self.pieces or name not in present.pieces:
            return False
        (own, *above), (own_then, *_) = present.pieces[name], self.pieces[name]
        has_its_code = set(self.given_above.get(name, [])) <= set(present.given_code)
        return own == own_then and set(above) <= set(self.numbered) and has_its_code

    def digests(self, name: str) -> str:
        """Both those of the marked cell `name`, for `are_alike`."""
        return f"{self.problems[name]} {self.essentials[name]}"

    def model(self, name: str) -> str:
        """The digest of the model answer of the cell `name`, without its rubric."""
        return self.models.get(name, "").partition(" ")[0]

    def beyond(self, other: Self) -> list[str]:
        """The texts that the `other` lacks."""
        return [self._by_words[words] for words in self._by_words.keys() - other._by_words.keys()]

    @cached_property
    def _by_words(self) -> dict[str, str]:
        return {spaced(text): text for text in self.texts if text.strip()}


def are_alike(digests: str, others: str) -> bool:
    """Whether two versions of a problem have a digest in common."""
    return any(is_same_question(one, other) for one in digests.split() for other in others.split())


def _illustrations(paths: Iterable[str], blanks: Sequence[NotebookNode]) -> list[str]:
    """The files that are part of the prose: it shows them, and nothing else leads to them."""
    cells = [cell for blank in blanks for cell in blank.cells]
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    shown = pictures_shown(prose)
    rest = PICTURE.sub("", prose) + "".join(c.source for c in cells if c.cell_type == "code")
    return [p for p in paths if p in shown and not any(part in rest for part in p.split("/"))]


def _without_prose(cell: NotebookNode) -> NotebookNode:
    return NotebookNode(cell, source=bare(cell.source)) if cell.cell_type == "code" else cell


def _digests_by_kind(cells: Iterable[NotebookNode]) -> dict[str, str]:
    """It is "" for a kind of which there is no cell."""
    code = [_without_prose(cell) for cell in cells if cell.cell_type == "code"]
    by_kind = {
        "the starter code": [cell.source for cell in code if notebooks.is_answer(cell)],
        "the given code": [cell.source for cell in code if _is_given_code(cell)],
        _VISIBLE_TESTS: [cell.source for cell in code if notebooks.is_test(cell)],
    }
    return {kind: digest(sources) if sources else "" for kind, sources in by_kind.items()}


def _digest_of_given_code(blank: NotebookNode) -> str:
    shown = (notebooks.visible(cell.source) for cell in filter(_is_given_code, blank.cells))
    words = [word for source in shown for word in indented_words(bare(source))]
    return digest(words) if words else ""


def _tests_with_its_data(seen: Sequence[NotebookNode], asked: Asked) -> list[int]:
    """The earlier problems' tests that set a variable which its question names, as `scores`."""
    question = " ".join(seen[place].source for place in own_question(seen, asked))
    named = set(re.findall(r"`(\w+)`", question))
    return [
        place
        for place, cell in enumerate(seen[: asked.blank or 0])
        if notebooks.is_test(cell) and any(names_set(s) & named for s in statements(cell.source))
    ]


def _is_given_code(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_text(cell)


def code_and_blank(cells: Sequence[NotebookNode], asked: Asked, places: list[int]) -> list[int]:
    """Those among `places`, and all the given code, so that no heading alters the list."""
    return [
        place
        for place, cell in enumerate(cells)
        if _is_given_code(cell)
        or (cell.cell_type == "code" and place in places)
        or (notebooks.is_answer(cell) and place == asked.blank)
    ]


def _digest_of_text(blank: NotebookNode) -> str:
    cells = filter(is_text, lasting(blank.cells))
    return digest(word for cell in cells for word in visible_words(cell))


def released_text(cell: NotebookNode) -> str:
    return packed(cell.source) if notebooks.is_test(cell) else notebooks.visible(cell.source)


def what_bears_on_each(cells: Sequence[NotebookNode]) -> Iterator[tuple[Asked, list[int]]]:
    """Each marked cell, with the positions of those that a student needs in order to earn it.

    A problem may rest on anything above it, and an erratum may be anywhere. So that is every cell
    but other problems' tests, and the later problems that have headings of their own.
    """
    every = what_is_asked(cells)
    for asked in every:
        others = set()
        for other in every:
            if notebooks.is_test(cells[other.place]) and other.blank != asked.blank:
                others.add(other.place)
            if other.place > asked.place and other.nearest and is_heading(cells[other.nearest[0]]):
                others.update(other.nearest)
        others.update(
            p for p in range(asked.place + 1, len(cells)) if notebooks.is_answer(cells[p])
        )
        yield asked, [place for place in range(len(cells)) if place not in others]


def spaced(text: str) -> str:
    return " ".join(indented_words(text))
