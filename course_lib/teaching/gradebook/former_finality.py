"""Whether format 1's export gave a student a total. Only such a mark keeps its standing."""

from datetime import datetime, timedelta

from nbgrader.api import Gradebook, SubmittedAssignment

from course_lib.teaching import nbgrader_internals
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.marks import grades_of, read_marks
from course_lib.teaching.intake.receipts import read_receipt
from course_lib.teaching.intake.submitted import submitted_digest
from course_lib.teaching.lms.vendors import vendor_of

_A_YEAR = timedelta(days=365).total_seconds()


def was_final(course: Course, gradebook: Gradebook, name: str, student: str) -> bool:
    """Its terms, receipt, time and grading must have been brought over already."""
    if not (grading := read_grading(gradebook, name, student)):
        return False
    if course.set_folder("submitted", name, student).is_dir():
        was_corrected = not grading.tests and name in course.sets()
        if was_corrected or grading.file != submitted_digest(course, name, student):
            return False
    submission = gradebook.find_submission(name, student)
    grades = grades_of(submission)
    if any(each.still_is(grades[cell]) for cell, each in grading.outdated.items()):
        return False
    if any(not 0 <= (each.manual_score or 0) <= each.max_score for each in grades.values()):
        return False
    is_marked = all(m.score is not None for m in read_marks(gradebook, name, student).values())
    return is_marked and not _awaited_a_time(course, gradebook, submission)


def _awaited_a_time(course: Course, gradebook: Gradebook, submission: SubmittedAssignment) -> bool:
    name, student = submission.name, submission.student_id
    if submission.timestamp or not submission.assignment.duedate:
        return False
    if receipt := read_receipt(course, gradebook, name, student):
        is_flagged = receipt.upload.late
        if vendor_of(receipt.upload).flags_late_work and not is_flagged:
            return False
        came_in_time = datetime.fromisoformat(receipt.collected) <= submission.duedate
        if came_in_time and (submission.extension or not is_flagged):
            return False
    percent = terms.penalty_percent(gradebook, name)
    if isinstance(percent, int | float):
        return bool(percent)
    plugin = nbgrader_internals.late_plugin(course.config, course.layout, name)
    return bool(plugin.late_submission_penalty(student, max(submission.max_score, 1), _A_YEAR))
