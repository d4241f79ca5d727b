"""The rows that nbgrader keeps of a set and of a submission, and what a cell earns."""

from typing import Any

from nbformat import NotebookNode
from nbgrader import api, utils
from nbgrader.api import GradeCell, SolutionCell, SourceCell, TaskCell

from course_lib.errors import CourseError

#: The gradebook has a grade, or a comment, for each submission and each cell of these kinds.
CELLS_WITH_A_GRADE, CELLS_WITH_A_COMMENT = (GradeCell, TaskCell), (SolutionCell, TaskCell)


def cell_rows(nb: NotebookNode) -> dict[tuple[type, str], dict[str, Any]]:
    """The rows that nbgrader keeps of a set's cells, by table and name, with required columns."""
    rows: dict[tuple[type, str], dict[str, Any]] = {}
    for cell in nb.cells:
        marking = cell.metadata.get("nbgrader", {})
        graded = dict(max_score=float(marking.get("points") or 0), cell_type=cell.cell_type)
        tables = [
            (GradeCell, graded, utils.is_grade(cell)),
            (TaskCell, graded, utils.is_task(cell)),
            (SolutionCell, {}, utils.is_solution(cell)),
        ]
        has_source = utils.is_locked(cell) or any(applies for *_, applies in tables)
        tables.append((SourceCell, dict(cell_type=cell.cell_type), has_source))
        for table, columns, applies in tables:
            if applies:
                rows[table, marking["grade_id"]] = columns
    return rows


def new_submission(assignment: api.Assignment, student: api.Student) -> api.SubmittedAssignment:
    """The rows that `Gradebook.add_submission` makes. The caller adds them, and commits."""
    submitted = [
        api.SubmittedNotebook(
            notebook=notebook,
            grades=[api.Grade(cell=cell) for cell in notebook.grade_cells + notebook.task_cells],
            comments=[
                api.Comment(cell=cell) for cell in notebook.solution_cells + notebook.task_cells
            ],
        )
        for notebook in assignment.notebooks
    ]
    return api.SubmittedAssignment(assignment=assignment, student=student, notebooks=submitted)


def score(cell: NotebookNode) -> float | None:
    """What a graded cell earns, once it has been run. None awaits a marker."""
    try:
        return utils.determine_grade(cell)[0]
    except ValueError as error:
        raise CourseError(f"the test cell {cell.metadata.nbgrader.grade_id}: {error}") from error


def is_as_released(cell: NotebookNode) -> bool:
    return cell.metadata.nbgrader.get("checksum") == utils.compute_checksum(cell)
