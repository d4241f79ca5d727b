"""Which editions a submitted notebook may have begun as, and so which problems it was set."""

from collections.abc import Mapping, Sequence

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.carried import carried_through, text_digest
from course_lib.teaching.grading.edition import (
    Edition,
    are_alike,
    code_and_blank,
    released_text,
    spaced,
    what_bears_on_each,
)
from course_lib.teaching.grading.handed_in import cells_within_limits
from course_lib.teaching.grading.lost_code import marks_at_risk
from course_lib.teaching.grading.marked_questions import problem_places, questions_for_markers
from course_lib.teaching.grading.matching import Matching
from course_lib.teaching.grading.questions import (
    maybe_its_question,
    own_question,
    what_is_asked,
)
from course_lib.teaching.grading.run_with import run_with


def stamp(
    rebuilt: NotebookNode,
    submitted: NotebookNode,
    form: NotebookNode,
    present: Edition,
    released: Sequence[Edition],
) -> None:
    """Give each marked cell its `metadata.question` and `run_with`, and `asked` if it surely was.

    The last has those of its problem's digests that their edition surely had. `released` are the
    editions that are on record.
    """
    theirs = _Submission(submitted, form)
    known = [present, *released]
    possible, unsure = theirs.possible_editions(known), theirs.problems_not_shown(known)
    for each in possible:
        unsure.update(marks_at_risk(rebuilt, each.texts, present.texts))
    asked, given = questions_for_markers(form, present.files), run_with(form, present.files)
    for cell in filter(notebooks.is_marked, rebuilt.cells):
        name = cell.metadata.nbgrader.grade_id
        cell.metadata.question, shared = asked[name], set(present.digests(name).split())
        cell.metadata.run_with = given.get(name, [])
        for each in possible:
            alike = [present.problems[name]] if each.is_only_rearranged(present, name) else []
            alike += [present.essentials[name]] if each.only_had_more(present, name) else []
            had = " ".join([*each.problems.values(), *each.essentials.values(), *alike])
            shared = {one for one in shared if are_alike(one, had)}
        if shared and name not in unsure:
            cell.metadata.asked = " ".join(sorted(shared))


def possible_editions(
    submitted: NotebookNode, form: NotebookNode, known: Sequence[Edition]
) -> Sequence[Edition]:
    return _Submission(submitted, form).possible_editions(known)


class _Submission:
    """What a submitted notebook shows of the edition that it began as."""

    def __init__(self, submitted: NotebookNode, form: NotebookNode) -> None:
        self._cells, self._form = cells_within_limits(submitted), form
        self._has_had = {spaced(cell.source): True for cell in self._cells}
        # An earlier edition may have had its checks in plain sight.
        self._tests = [cell for cell in self._cells if notebooks.is_test(cell)]
        try:
            self._files = dict(submitted["metadata"]["course"]["manifest"]["files"])
        except (KeyError, TypeError, ValueError):
            self._files = {}

    def possible_editions(self, known: Sequence[Edition]) -> Sequence[Edition]:
        """Those in which its answers may have been written."""
        # Answers that were carried over stand among the text of a later edition than their own.
        # Only metadata shows that, so a notebook that has lost it may be such a one too.
        if not any(map(as_released.has_checksum, self._cells)):
            return known
        if through := carried_through(self._cells):
            named = [each for each in known if text_digest(each.texts) in through]
            return named if {text_digest(each.texts) for each in named} == through else known
        return [one for one in known if not any(self._is_of(other, not_of=one) for other in known)]

    def _is_of(self, edition: Edition, *, not_of: Edition) -> bool:
        """Whether the two visibly differ, and it has the first one's version of each difference."""
        if edition.files not in (not_of.files, self._files):
            return False
        added, removed = edition.beyond(not_of), not_of.beyond(edition)
        can_be_told = bool(added or removed) or not_of.files != edition.files
        return can_be_told and all(map(self._had, added)) and not any(map(self._had, removed))

    def problems_not_shown(self, known: Sequence[Edition]) -> set[str]:
        """Those that an edition which is not on record may have set otherwise, or not at all.

        The record is not whole if the set was released with another gradebook.
        """
        cells, matching = self._form.cells, Matching(self._form, self._cells)
        names, found = list(matching.ours), set()
        if self._files and all(self._files != edition.files for edition in known):
            return set(names)
        for asked in what_is_asked(cells):
            own = [*(asked.nearest or asked.text), asked.blank, asked.place]
            if not any(matching.versions(names[place]) for place in own if place is not None):
                found.add(names[asked.place])
        texts = {text: spaced(text) for edition in known for text in edition.texts}
        if any(_is_of_none(cell, texts) for cell in self._cells):
            for asked, places in what_bears_on_each(cells):
                marked = cells[asked.place]
                if not notebooks.is_test(marked):  # a test's hidden part may have changed too
                    places = code_and_blank(cells, asked, places)
                    places += [*own_question(cells, asked), *maybe_its_question(cells, asked)]
                    places += problem_places(cells, asked)
                if not all(self._had(released_text(cells[place])) for place in places):
                    found.add(marked.metadata.nbgrader.grade_id)
        return found

    def _had(self, text: str) -> bool:
        """Whether a cell holds this text, or by its checksum once did."""
        if (key := spaced(text)) not in self._has_had:
            self._has_had[key] = any(
                as_released.was_released_with(cell, text) for cell in self._cells
            ) or any(spaced(released_text(test)) == key for test in self._tests)
        return self._has_had[key]


def _is_of_none(cell: NotebookNode, texts: Mapping[str, str]) -> bool:
    """Whether it was surely released with none of these texts. Each is given `spaced` too."""
    if not as_released.has_checksum(cell) or spaced(cell.source) in texts.values():
        return False
    if notebooks.is_answer(cell):  # the student may have changed its type
        trials = [NotebookNode(cell, cell_type=kind) for kind in ("code", "markdown", "raw")]
        return not any(as_released.was_released_with(c, text) for c in trials for text in texts)
    if (original := as_released.original(cell)) is None:
        return False
    return spaced(released_text(NotebookNode(cell, source=original))) not in texts.values()
