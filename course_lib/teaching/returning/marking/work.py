"""Choosing the cells of a student's notebook that a marker needs for one question."""

import re
from collections.abc import Iterator, Mapping

from markupsafe import Markup
from nbformat import NotebookNode

from course_lib.teaching import nbgrader_internals, notebooks, rendering
from course_lib.teaching.gradebook import own_cells
from course_lib.teaching.gradebook.graded_copies import has_failed
from course_lib.teaching.grading.questions import is_prose
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.grading.worked_for_them import notes_for_markers
from course_lib.teaching.headings import headings
from course_lib.teaching.returning.marking.anonymity import Names
from course_lib.teaching.sets.rubrics import Question, is_for_a_marker

_CELL = Markup('<div class="cell"><p class="caption">{}</p>{}</div>')
_TEXT = Markup('<div class="typeset">{}</div><pre class="source">{}</pre>')  # the page shows one
_PICTURE_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]+")
_FAILED_ABOVE = (
    "A cell above this problem ended in an error or was stopped by a limit, which may have "
    "changed the output here."
)
_WROTE_ELSEWHERE = (
    "The student also put text or a picture outside this problem, which may be part of the "
    "answer. It is under “The student's other work”."
)


class Work:
    """One student's, on one question, as pieces of HTML with their name hidden."""

    def __init__(
        self, copies: Mapping[str, NotebookNode], question: Question, names: Names
    ) -> None:
        """`copies` are their graded notebooks, by stem."""
        graded = copies[question.stem]
        self._graded, self._cells, self._names = graded, graded.cells, names
        self._ids = [rubric.cell for rubric in question.rubrics]
        self._marked = [i for i, c in enumerate(self._cells) if notebooks.grade_id(c) in self._ids]
        self._is_task = any(notebooks.is_task(self._cells[i]) for i in self._marked)
        self._span = problem_span(self._cells, self._marked[0])
        self._beside = [
            copy.cells[place]
            for copy in copies.values()
            for place in own_cells.places(copy)
            if copy is not graded or place not in self._span
        ]

    @property
    def wrote_elsewhere(self) -> bool:
        return any(cell.cell_type != "code" for cell in self._beside)

    def answer(self) -> list[str]:
        """Their whole problem, with whatever the student added to it."""
        return self._hidden([self._shown(self._cells[i]) for i in self._span])

    def other(self) -> list[str]:
        """What the answer may rest on: what they added elsewhere, and their code above it.

        For a task it is all the rest.
        """
        return self._hidden(list(self._other()))

    def notes(self) -> list[str]:
        """What the grader noticed about these cells."""
        words = "|".join([*map(re.escape, self._ids), "student's own"])
        about = [n for n in notebooks.notes(self._graded) if re.search(rf"\b({words})\b", n)]
        about += notes_for_markers(self._cells[i] for i in self._span)
        has_code = any(self._cells[i].cell_type == "code" for i in self._span)
        if has_code and any(map(has_failed, self._cells[: self._span.start])):
            about.append(_FAILED_ABOVE)
        if self.wrote_elsewhere:
            about.append(_WROTE_ELSEWHERE)
        return [self._names.hide(note) for note in about]

    def _other(self) -> Iterator[Markup]:
        """What they added comes first, since it is the likeliest to be part of the answer."""
        yield from map(self._shown, self._beside)
        above, below = self._cells[: self._span.start], self._cells[self._span.stop :]
        first = self._cells[self._span.start]
        has_heading = is_prose(first) and bool(headings(first.source))
        for cell in above + below if self._is_task else above:
            if any(cell is each for each in self._beside):
                continue
            if self._is_task or not has_heading:  # nothing shows where a topic begins
                yield self._shown(cell)
            elif (
                cell.cell_type == "code"
                and notebooks.is_by_student(cell)
                and not is_for_a_marker(cell)
            ):
                yield _CELL.format(self._caption(cell), rendering.code(cell.source))

    def _shown(self, cell: NotebookNode) -> Markup:
        if not notebooks.is_by_student(cell):
            is_given = cell.cell_type == "code" and not notebooks.is_test(cell)
            outputs = rendering.outputs(cell) if is_given else ""
            return _CELL.format("Output of code that was given", outputs) if outputs else Markup()
        if notebooks.is_answer(cell) and nbgrader_internals.is_as_released(cell):
            return _CELL.format(self._caption(cell), Markup('<p class="blank">Left blank.</p>'))
        if not cell.source.strip():
            return Markup()
        if cell.cell_type == "code":
            return _CELL.format(self._caption(cell), rendering.cell(cell))
        typed = _PICTURE_DATA.sub("…", notebooks.text_of(cell))
        return _CELL.format(self._caption(cell), _TEXT.format(rendering.cell(cell), typed))

    def _caption(self, cell: NotebookNode) -> str:
        name = notebooks.grade_id(cell)
        if is_for_a_marker(cell) and name not in self._ids:
            return f"{name} (marked separately)"
        return name or "A cell that the student added"

    def _hidden(self, pieces: list[Markup]) -> list[str]:
        return [self._names.hide_in_html(str(piece)) for piece in pieces if piece]
