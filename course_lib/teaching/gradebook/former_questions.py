"""The questions that marks of format 1 were given for. It noted none, but its copies show them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from nbformat import NotebookNode
from nbgrader.api import Assignment, Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import Basis, read_grading, write_grading
from course_lib.teaching.gradebook.editions import recorded_editions
from course_lib.teaching.gradebook.former_finality import was_final
from course_lib.teaching.grading import their_edition
from course_lib.teaching.grading.bare_code import bare
from course_lib.teaching.grading.marked_questions import is_same_question, questions_for_markers
from course_lib.teaching.grading.questions import is_text
from course_lib.teaching.grading.rebuild import blank_form, rebuild
from course_lib.teaching.grading.run_with import run_with
from course_lib.teaching.sets.present_editions import present_editions
from course_lib.teaching.sets.problem_set import ProblemSet


class FormerQuestions:
    """Those of a set that has a notebook of its own name, as all had."""

    def __init__(self, course: Course, assignment: Assignment, problem_set: ProblemSet) -> None:
        self._set, self._name, self._files = problem_set, problem_set.name, problem_set.files()
        self._form = problem_set.forms[self._name]
        self._edition = present_editions(problem_set, self._files)[self._name]
        self._questions = questions_for_markers(self._form, self._edition.files)
        self._run_with = run_with(self._form, self._edition.files)
        with suppress(CourseError):  # as format 1 made it: with no header, and nothing restated
            self._form = blank_form(notebooks.read_notebook(course.notebook("source", self._name)))
        self._if_unedited = questions_for_markers(self._form, self._edition.files)
        self._kept = {
            cell.name: cell.source
            for notebook in assignment.notebooks
            for cell in notebook.source_cells
            if cell.source is not None
        }

    def stamped(self, cells: dict[str, Basis], graded: NotebookNode | None) -> dict[str, Basis]:
        """Each with its question. A test has the present one, since a change means a regrade."""
        form = NotebookNode(cells=list(self._cells_as_they_were(graded)))
        former, stamped = questions_for_markers(form, self._edition.files), dict(cells)
        for cell in cells.keys() & self._questions.keys():
            question, edition = self._questions[cell], self._edition
            unedited = question, self._if_unedited.get(cell, "")
            is_edited = not any(is_same_question(former.get(cell, question), q) for q in unedited)
            if is_edited and not cells[cell].is_test:
                forms = self._set.forms | {self._name: form}
                question = former[cell]
                edition = present_editions(self._set, self._files, forms)[self._name]
            asked, model = edition.digests(cell), edition.model(cell)
            stamped[cell] = replace(
                cells[cell],
                question=question,
                asked=asked,
                model=model,
            )
        if graded and self._had_our_code(graded):
            for cell in cells.keys() & self._run_with.keys():
                stamped[cell] = replace(stamped[cell], run_with=self._run_with[cell])
        return stamped

    def _had_our_code(self, graded: NotebookNode) -> bool:
        was_run = {bare(cell.source) for cell in graded.cells if cell.cell_type == "code"}
        given = (cell for cell in self._form.cells if cell.cell_type == "code" and is_text(cell))
        return all(bare(cell.source) in was_run for cell in given)

    def _cells_as_they_were(self, graded: NotebookNode | None) -> Iterator[NotebookNode]:
        """Where the graded copy lacks a text, nbgrader's tables have the one last used."""
        blanks = {notebooks.grade_id(cell): cell for cell in self._form.cells}
        for cell in _in_order_of(self._form, graded.cells) if graded else self._form.cells:
            name = notebooks.grade_id(cell)
            if name and (not graded or notebooks.is_answer(cell)):
                cell = blanks.get(name, cell)
                yield NotebookNode(cell, source=self._kept.get(name, cell.source))
            else:
                yield cell


def note_other_editions(course: Course, gradebook: Gradebook, problem_set: ProblemSet) -> None:
    """Unsay `asked` where unfinished work may be of another edition. Those must be on record."""
    name = problem_set.name
    if not (form := problem_set.forms.get(name)):
        return
    present = present_editions(problem_set, problem_set.files())[name]
    recorded = recorded_editions(gradebook, problem_set)[name]
    for student in course.students("submitted", name):
        grading = read_grading(gradebook, name, student)
        if not grading or was_final(course, gradebook, name, student):
            continue
        with suppress(CourseError):  # work that cannot be read is held as it is
            submitted = notebooks.read_notebook(course.notebook("submitted", name, student))
            their_edition.stamp(
                rebuilt := rebuild(submitted, form), submitted, form, present, recorded
            )
            sure = {notebooks.grade_id(cell) for cell in rebuilt.cells if "asked" in cell.metadata}
            cells = {c: b if c in sure else replace(b, asked="") for c, b in grading.cells.items()}
            write_grading(gradebook, name, student, replace(grading, cells=cells))


def _in_order_of(form: NotebookNode, graded: Sequence[NotebookNode]) -> list[NotebookNode]:
    """The set's own cells, which the student may have moved. One that is gone keeps its place."""
    free, placed, place = dict(enumerate(form.cells)), [], -1
    for cell in (cell for cell in graded if not notebooks.is_own(cell)):
        same = [at for at, each in free.items() if _key(each) == _key(cell)]
        same += [at for at, each in free.items() if each.source == cell.source]
        if same:
            del free[place := same[0]]
        placed.append((place, cell))
    return [cell for _, cell in sorted(placed, key=lambda pair: pair[0])]


def _key(cell: NotebookNode) -> str:
    return notebooks.grade_id(cell) or cell.get("id") or cell.source
