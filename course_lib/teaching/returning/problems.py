"""What a feedback page says of each problem.

The graded copy gives the questions, the student's text and the reports. Its outputs are never
used: they come from a process that met hidden inputs. A rerun's `Findings` take their place.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup
from nbformat import NotebookNode, from_dict
from nbgrader.api import Grade

from course_lib.teaching import nbgrader_internals, notebooks, rendering
from course_lib.teaching.gradebook.markers import Ticks
from course_lib.teaching.gradebook.marks import Mark, Waiver
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.grading.questions import is_heading
from course_lib.teaching.grading.rerun import Findings
from course_lib.teaching.rendering.formulas.macros import Macros
from course_lib.teaching.returning import wording
from course_lib.teaching.sets import book_links
from course_lib.teaching.sets.problem_set import cell_key

_BOOK_LINK = re.compile(r"\[([^\]\n]+)\]\(/course/book/([^)\s]+)[^)]*\)")
_TRACEBACK = re.compile(r"(?:Line \d+ of .*\n.*\n)+")
_MACRO = re.compile(r"\\(?:\w*command|def|DeclareMathOperator)\b")


@dataclass(frozen=True)
class FromMarkers:
    """What the gradebook holds on one student, by `cell_key`."""

    grades: Mapping[str, Grade]
    comments: Mapping[str, str | None]
    ticks: Mapping[str, Ticks]


@dataclass(frozen=True)
class Surroundings:
    """What the pages of a whole class share."""

    folder: Path  # with the pictures that questions show
    omitted: frozenset[str]  # pages of the book
    book_url: str
    questions: dict[tuple[str, str, str], Markup] = field(default_factory=dict)  # once rendered


@dataclass
class Section:
    """A marked cell, and those that go with it, by their positions in the graded copy."""

    marked: int
    question: list[int]
    work: list[int]


@dataclass
class Problem:
    title: str
    mark: Mark
    question: list[Markup]
    work: list[Markup]
    is_blank: bool
    reread: dict[str, str]
    remarks: list[str]  # on how the mark came about
    comments: list[Markup]
    parts: list[dict[str, Any]] = field(default_factory=list)
    rubric: list[tuple[Markup, float, bool]] = field(default_factory=list)
    adjustment: float = 0
    has_failed_plain_test: bool = False
    passes_visible_tests: bool = False
    visible_error: str = ""

    @property
    def score(self) -> str:
        if self.mark.waiver is Waiver.DROPPED:
            return "dropped"
        if self.mark.score is None:
            return "no final mark yet"
        return f"{round(self.mark.score, 2):g} / {self.mark.out_of:g}"


def problem_title(student: Standing, stem: str, cell: NotebookNode) -> str:
    title = cell.metadata.get("title") or notebooks.grade_id(cell) or ""
    return f"{stem}: {title}" if len(student.copies) > 1 else title


def sections(cells: Sequence[NotebookNode]) -> list[Section]:
    """Cells of the student's own go with the marked cell above, until the next question."""
    found: list[Section] = []
    question: list[int] = []
    work: list[int] = []
    for place, cell in enumerate(cells):
        if notebooks.is_answer(cell):
            work.append(place)
        elif notebooks.is_own(cell):
            (found[-1].work if found and not question and not work else work).append(place)
        elif not notebooks.is_test(cell):
            if is_heading(cell) and not any(notebooks.is_answer(cells[i]) for i in work):
                question = []  # what came before was an introduction
            question.append(place)
        if notebooks.is_marked(cell):
            found.append(Section(place, question, work))
            question, work = [], []
    if found:
        found[-1].work += work
        first = found[0]
        first.work = [i for i in first.work if not _is_a_preamble(cells, i, first.question)]
    return found


def _is_a_preamble(cells: Sequence[NotebookNode], place: int, question: list[int]) -> bool:
    """Whether it is text that the student put above the question, such as their name."""
    asked = [i for i in question if cells[i].cell_type == "markdown"]
    is_own_text = notebooks.is_own(cells[place]) and cells[place].cell_type != "code"
    return is_own_text and bool(asked) and place < asked[0]


def _with_failures(parts: list[dict[str, Any]], found: dict[str, Any]) -> list[dict[str, Any]]:
    """Each part with its failing input, unless an earlier one has shown the same error."""
    shown, errors = [], set()
    for part in parts:
        failure = found.get("failures", {}).get(part["kind"])
        is_unexplained = "failures" in found and not (part["passed"] or failure or part["hint"])
        is_repeat = False
        if failure and (lines := _TRACEBACK.match(failure["error"])):
            error = lines[0], failure["stop"]  # its message may vary with the input
            if error in errors:
                is_repeat = not failure["is_another_fault"]
                failure = None
            errors.add(error)
        shown.append(
            dict(part, failure=failure, is_unexplained=is_unexplained, is_repeat=is_repeat)
        )
    return shown


class Problems:
    """Those of one notebook of one student."""

    def __init__(
        self,
        name: str,
        stem: str,
        student: Standing,
        markers: FromMarkers,
        findings: Findings | None,
        surroundings: Surroundings,
    ) -> None:
        self._name, self._stem, self._student, self._markers = name, stem, student, markers
        self._cells = student.copies[stem].cells
        self._findings = findings or [{}] * len(self._cells)
        self._surroundings, self._book_url = surroundings, surroundings.book_url
        self._our_macros: Macros = {}
        for cell in self._cells:  # they may be defined in an introduction, which is not shown
            is_ours = not notebooks.is_answer(cell) and not notebooks.is_own(cell)
            if is_ours and cell.cell_type == "markdown" and _MACRO.search(cell.source):
                rendering.markdown(notebooks.visible(cell.source), macros=self._our_macros)
        self._their_macros = dict(self._our_macros)

    def __iter__(self) -> Iterator[Problem]:
        links: dict[str, str] = {}
        for section in sections(self._cells):
            asked = [notebooks.visible(self._cells[place].source) for place in section.question]
            if asked:  # or it is a further part of the question above
                links = dict(_BOOK_LINK.findall("\n".join(asked)))
            if self._key(section.marked) in self._student.marks:
                yield self._problem(section, links)

    def _problem(self, section: Section, links: dict[str, str]) -> Problem:
        cell, key = self._cells[section.marked], self._key(section.marked)
        mark, report = self._student.marks[key], notebooks.report(cell)
        written = [place for place in section.work if not self._is_blank(place)]
        keys = dict.fromkeys(map(self._key, [*section.work, section.marked]))
        comments = filter(None, map(self._markers.comments.get, keys))
        has_failed = notebooks.is_test(cell) and (mark.automatic or 0) < notebooks.points(cell)
        has_lost_marks = has_failed or (mark.score is not None and mark.score < mark.out_of)
        reread = ((report or {}).get("reread") or links) if has_lost_marks else {}
        problem = Problem(
            problem_title(self._student, self._stem, cell),
            mark,
            question=list(filter(None, map(self._question, section.question))),
            work=list(map(self._work, written)),
            is_blank=bool(section.work) and not written,
            reread=book_links.to_reread(reread, self._surroundings.omitted),
            remarks=wording.about_the_mark(mark, self._markers.grades[key]),
            comments=list(map(self._markdown, comments)),
        )
        found = self._findings[section.marked]
        if report and any(part["mistake"] != "blank" for part in report["parts"]):
            problem.parts = _with_failures(report["parts"], found)
        elif report:  # its function raises NotImplementedError
            problem.is_blank = True
        if has_failed and not problem.is_blank:
            problem.has_failed_plain_test = not report
            problem.visible_error = found.get("error", "")
            problem.passes_visible_tests = found.get("error") == ""
        if mark.score is not None and (ticks := self._markers.ticks.get(key)):
            problem.rubric = [(self._markdown(i.text), i.marks, met) for i, met in ticks.items]
            problem.adjustment = ticks.adjustment
        return problem

    def _key(self, place: int) -> str:
        return cell_key(self._name, self._stem, notebooks.grade_id(self._cells[place]) or "")

    def _is_blank(self, place: int) -> bool:
        cell = self._cells[place]
        if notebooks.is_answer(cell) and nbgrader_internals.is_as_released(cell):
            return True
        return not notebooks.text_of(cell).strip() and not cell.get("attachments")

    def _question(self, place: int) -> Markup:
        """Without its heading, which is the problem's title."""
        cell = self._cells[place]
        source = notebooks.visible(cell.source)
        if cell.cell_type == "markdown":
            source = re.sub(r"\A#+ .*", "", source)
            source = book_links.unlinked(source, self._surroundings.omitted)
        if not source.strip():
            return Markup()
        known, key = self._surroundings.questions, (self._stem, str(cell.get("id")), source)
        if key not in known:
            known[key] = rendering.cell(
                NotebookNode(cell, source=source, outputs=[]),
                book_url=self._book_url,
                folder=self._surroundings.folder,
                macros=self._our_macros,
            )
        return known[key]

    def _work(self, place: int) -> Markup:
        cell = self._cells[place]
        if cell.cell_type == "code":
            outputs = from_dict(self._findings[place].get("outputs", []))
            cell = NotebookNode(cell, source=notebooks.visible(cell.source), outputs=outputs)
        return rendering.cell(cell, book_url=self._book_url, macros=self._their_macros)

    def _markdown(self, text: str) -> Markup:
        return rendering.markdown(text, book_url=self._book_url, macros=dict(self._our_macros))
