"""Entering a set's cells in the gradebook, even if they have changed since work was graded."""

import json
from dataclasses import replace
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Comment, Grade, Gradebook, Notebook, SubmittedNotebook
from nbgrader.preprocessors import SaveCells

from course_lib.teaching import nbgrader_internals
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import (
    is_marked_by_hand,
    read_grading,
    write_grading,
)
from course_lib.teaching.gradebook.markers import disputed_cells
from course_lib.teaching.gradebook.marks import key_of
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.removed_marks import points_of, put_by, read_removed, taken_back
from course_lib.teaching.gradebook.renaming import OF_MARKERS, rename, renamed
from course_lib.teaching.nbgrader_internals import Resources
from course_lib.teaching.sets.problem_set import ProblemSet, cell_key, split_key


class SaveChangedCells(SaveCells):
    """nbgrader's step, which would refuse to add or remove a cell once there are submissions."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        name = resources["nbgrader"]["assignment"]
        with open_gradebook(course := Course.of(self)) as gradebook:
            follow_notebooks(gradebook, course.problem_set(name))
            for stored in gradebook.find_assignment(name).notebooks:
                if stored.name == resources["nbgrader"]["notebook"] and stored.submissions:
                    _follow(gradebook, stored, nb)
            gradebook.db.commit()
        return super().preprocess(nb, resources)


def follow_notebooks(gradebook: Gradebook, problem_set: ProblemSet) -> None:
    """Give the set's entry its present notebooks, and each submission a row for each."""
    assignment, forms = gradebook.find_assignment(problem_set.name), problem_set.forms
    for stored, stem in renamed(assignment, forms):
        rename(gradebook, stored, stem)
    present = {stored.name: stored for stored in assignment.notebooks}
    for stem in present.keys() - forms.keys():
        _follow(gradebook, present[stem], NotebookNode(cells=[]))
        for row in [*present[stem].submissions, present[stem]]:
            gradebook.db.delete(row)
    for stem in present.keys() & forms.keys():  # first, so that a cell that moves keeps its marks
        if present[stem].submissions:
            _follow(gradebook, present[stem], forms[stem], may_add=False)
    for stem in forms:
        if stem not in present and assignment.submissions:
            kernel = json.dumps(forms[stem].metadata.get("kernelspec", {}))
            gradebook.db.add(added := Notebook(name=stem, assignment=assignment, kernelspec=kernel))
            for submission in assignment.submissions:
                gradebook.db.add(SubmittedNotebook(notebook=added, assignment=submission))
            gradebook.db.flush()
            _follow(gradebook, added, forms[stem])
    gradebook.db.commit()


def _follow(gradebook: Gradebook, stored: Notebook, nb: NotebookNode, may_add: bool = True) -> None:
    """Give the `stored` notebook the cells of `nb`, and each submission a row for each."""
    wanted = nbgrader_internals.cell_rows(nb)
    rows = [*stored.grade_cells, *stored.task_cells, *stored.solution_cells, *stored.source_cells]
    present = {(type(row), row.name): row for row in rows}
    if not may_add:
        wanted = {key: columns for key, columns in wanted.items() if key in present}
    if present.keys() == wanted.keys():
        return
    removed = [row for key, row in present.items() if key not in wanted]
    for submitted in stored.submissions:
        _remove_rows(gradebook, submitted, removed)
    for row in removed:
        gradebook.db.delete(row)
    added = [
        table(name=cell, notebook_id=stored.id, **columns)
        for (table, cell), columns in wanted.items()
        if (table, cell) not in present
    ]
    gradebook.db.add_all(added)
    gradebook.db.flush()
    for submitted in stored.submissions if added else []:
        _add_rows(gradebook, submitted, added)


def _whose(submitted: SubmittedNotebook) -> tuple[str, str]:
    return submitted.assignment.name, submitted.assignment.student_id


def _remove_rows(gradebook: Gradebook, submitted: SubmittedNotebook, cells: list[Any]) -> None:
    """What a marker entered is put by, in case the cell comes back."""
    whose = _whose(submitted)
    grading = read_grading(gradebook, *whose)
    kept = read_removed(gradebook, *whose)
    kept["cells"] |= {cell_key(whose[0], submitted.name, cell.name): True for cell in cells}
    in_dispute = disputed_cells(gradebook, *whose)
    grades = {key_of(grade): grade for grade in submitted.grades if grade.cell in cells}
    for key, grade in grades.items():
        kept["beside"][key] = points_of(grading) if grading else {}
        if is_marked_by_hand(grade) or key in in_dispute:
            # With no basis it will be held, as it must be if markers disagree on it.
            basis = grading.basis_of(grade) if grading and key not in in_dispute else None
            kept["marks"][key] = put_by(grade, basis, grading)
        gradebook.db.delete(grade)
    for comment in [comment for comment in submitted.comments if comment.cell in cells]:
        if comment.manual_comment:
            kept["comments"][key_of(comment)] = comment.manual_comment
        gradebook.db.delete(comment)
    records.write(gradebook, Kind.REMOVED_CELLS, *whose, content=kept)


def _former_key(key: str, removed: dict[str, Any]) -> str:
    """That of the only removed cell with its grade id, in whichever notebook; or else its own."""
    namesakes = [other for other in removed if split_key("", other)[1] == split_key("", key)[1]]
    return namesakes[0] if len(namesakes) == 1 else key


def _move_records(gradebook: Gradebook, whose: tuple[str, str], former: str, key: str) -> None:
    for kind in OF_MARKERS:
        if former in (by_key := records.read(gradebook, kind, *whose) or {}):
            by_key[key] = by_key.pop(former)
            records.write(gradebook, kind, *whose, content=by_key)


def _add_rows(gradebook: Gradebook, submitted: SubmittedNotebook, cells: list[Any]) -> None:
    whose = _whose(submitted)
    kept, restored = read_removed(gradebook, *whose), {}
    removed = dict(kept["cells"])
    for cell in cells:
        keys = dict(cell_id=cell.id, notebook_id=submitted.id)
        key = cell_key(submitted.assignment.name, submitted.name, cell.name)
        former = _former_key(key, removed)
        if kept["cells"].pop(former, None) and former != key:
            _move_records(gradebook, whose, former, key)
        if isinstance(cell, nbgrader_internals.CELLS_WITH_A_GRADE):
            gradebook.db.add(grade := Grade(**keys))
            if fields := kept["marks"].pop(former, None):
                restored[key] = taken_back(former, fields, kept["marks"])
                grade.manual_score, grade.extra_credit = restored[key].entered
        if isinstance(cell, nbgrader_internals.CELLS_WITH_A_COMMENT):
            gradebook.db.add(Comment(manual_comment=kept["comments"].pop(former, None), **keys))
    records.write(gradebook, Kind.REMOVED_CELLS, *whose, content=kept)
    # The next grading will find out whether the marks still fit the answers.
    if restored and (grading := read_grading(gradebook, *whose)):
        outdated = grading.outdated | restored
        write_grading(gradebook, *whose, replace(grading, tests="", outdated=outdated))
