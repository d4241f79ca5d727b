"""Marks as the gradebook holds them."""

from dataclasses import dataclass
from enum import StrEnum

from nbgrader.api import Comment, Grade, Gradebook, SubmittedAssignment

from course_lib.teaching.sets.problem_set import cell_key


class Waiver(StrEnum):
    """What was done about a flawed problem. Gradebooks store these names."""

    FULL_MARKS = "full marks"
    DROPPED = "dropped"

    @property
    def remark(self) -> str:
        if self is Waiver.DROPPED:
            return "This problem was dropped, and counts for nobody."
        return "Everyone gets full marks for this problem."


@dataclass(frozen=True)
class Mark:
    """The mark of one graded cell. `score` is None while it awaits a marker."""

    score: float | None
    out_of: float
    by_hand: bool
    automatic: float | None = None  # what the grader gave, which a marker may have overridden
    waiver: Waiver | None = None  # if there is one, `score` and `out_of` follow it


def key_of(entry: Grade | Comment) -> str:
    """The `cell_key` of the cell that it is for."""
    notebook = entry.notebook.notebook
    return cell_key(notebook.assignment.name, notebook.name, entry.name)


def override_of(grade: Grade) -> float | None:
    """The manual mark, if it takes the place of another that the grader gave."""
    return None if grade.auto_score in (None, grade.manual_score) else grade.manual_score


def is_exception(grade: Grade) -> bool:
    """Whether it has an override or extra credit, which nothing would ask for again if lost."""
    return override_of(grade) is not None or bool(grade.extra_credit)


def grades_of(submission: SubmittedAssignment) -> dict[str, Grade]:
    return {key_of(grade): grade for each in submission.notebooks for grade in each.grades}


def comments_of(submission: SubmittedAssignment) -> dict[str, Comment]:
    return {key_of(comment): comment for each in submission.notebooks for comment in each.comments}


def read_marks(gradebook: Gradebook, name: str, student: str) -> dict[str, Mark]:
    """A student's marks on a set, by the `cell_key` of each cell."""
    submission = gradebook.find_submission(name, student)
    by_hand = {
        cell_key(name, notebook.name, cell.name)
        for notebook in submission.assignment.notebooks
        for cell in [*notebook.solution_cells, *notebook.task_cells]
    }
    return {
        # nbgrader's needs_manual_grade is set again by every regrade, and its score is 0 for
        # a cell with no mark; neither tells whether a mark is awaited.
        key: Mark(
            None if grade.auto_score is None and grade.manual_score is None else grade.score,
            grade.cell.max_score,
            key in by_hand,
            grade.auto_score,
        )
        for key, grade in grades_of(submission).items()
    }


def total(marks: list[Mark]) -> str:
    """Such as "7 / 9". Marks that are awaited are never counted as 0."""
    out_of = sum(mark.out_of for mark in marks)
    scores = [mark.score for mark in marks if mark.score is not None]
    return f"{round(sum(scores), 2):g} / {out_of:g}" if len(scores) == len(marks) else "to mark"


def is_unmarked_blank(grade: Grade) -> bool:
    """Of a cell that is marked by hand: whether it counts 0 without anyone having looked."""
    return grade.manual_score is None and grade.auto_score == 0
