"""`course confirm`: letting marks stand that are held."""

from dataclasses import dataclass, field

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.corrections import Corrections, may_be_elsewhere
from course_lib.teaching.gradebook.doubtful_marks import DoubtfulMarks
from course_lib.teaching.gradebook.lost_marks import settle
from course_lib.teaching.gradebook.marks import grades_of, read_marks
from course_lib.teaching.gradebook.outlines import Outline, keep_outline
from course_lib.teaching.gradebook.problems import find_problem, marked_cells
from course_lib.teaching.gradebook.removed_marks import read_removed
from course_lib.teaching.gradebook.waivers import read_waivers
from course_lib.teaching.listing import listing


@dataclass
class Confirmed:
    stand: dict[str, list[str]] = field(default_factory=dict)  # whose were held, by `cell_key`
    given_up: list[tuple[str, str]] = field(default_factory=list)
    still_held: list[tuple[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        told = "\n".join(
            f"The marks of {cell} now stand for: {', '.join(sorted(whose))}."
            for cell, whose in sorted(self.stand.items())
        )
        told += listing("No longer held for", self.given_up)
        told += listing("Still held", self.still_held)
        return told.strip() or "No mark was waiting for that."


def confirm(
    course: Course, gradebook: Gradebook, name: str, problem: str | None, students: list[str]
) -> Confirmed:
    """Let marks stand: a problem's or else all, for these students or else all.

    A mark that does not count is given up, and an answer that may be elsewhere counted as blank,
    only for a student who is named.
    """
    problem_set = course.problem_set(name)
    submissions = course.assignment(gradebook, name).submissions
    marked = set(marked_cells(problem_set))
    removed = (read_removed(gradebook, name, each.student_id)["cells"] for each in submissions)
    if problem is None:
        cells = marked - set(read_waivers(gradebook, name))
    elif problem not in marked and any(problem in each for each in removed):
        cells = {problem}
    else:
        cells = set(find_problem(problem_set, problem))
    corrections, told = Corrections(gradebook, name, problem_set), Confirmed()
    doubtful = DoubtfulMarks(course, gradebook, name, problem_set, Outline.of(problem_set))
    for submission in submissions:
        student, grades = submission.student_id, grades_of(submission)
        grading = read_grading(gradebook, name, student)
        if not grading or (students and student not in students):
            continue
        for lost in doubtful.lost(student, grades, grading):
            if students and lost.cell in cells:
                settle(gradebook, name, student, [lost.id])
                told.given_up.append((student, f"{lost.what}."))
            elif students or problem is None or lost.cell in cells:
                told.still_held.append((student, doubtful.about(student, lost)))
        confirmed = []
        for cell in (cell for cell in grades if cell in cells and cell in grading.cells):
            if not students and may_be_elsewhere(grades[cell], grading.cells[cell]):
                if doubt := corrections.doubt(student, cell, grades[cell], grading):
                    told.still_held.append((student, doubt))
            elif corrections.confirm(student, cell, grades[cell]):
                confirmed.append(cell)
        doubts: dict[str, str] = {}
        if confirmed and grades.keys() <= grading.cells.keys():  # or else it awaits a regrade
            marks = read_marks(gradebook, name, student)
            grading = read_grading(gradebook, name, student)
            _, doubts = doubtful.as_they_count(student, marks, grading)
        for cell in confirmed:
            if cell in doubts:  # for another reason
                told.still_held.append((student, doubts[cell]))
            else:
                told.stand.setdefault(cell, []).append(student)
    keep_outline(gradebook, problem_set)
    gradebook.db.commit()
    return told
