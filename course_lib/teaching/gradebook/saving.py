"""Entering a student's graded notebooks in the gradebook, whichever command graded it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook, Student, SubmittedAssignment

from course_lib.teaching import nbgrader_internals
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.basis import (
    Basis,
    Grading,
    Outdated,
    is_marked_by_hand,
    read_grading,
    write_grading,
)
from course_lib.teaching.gradebook.former_files import FormerFiles
from course_lib.teaching.gradebook.lateness import Deadline
from course_lib.teaching.gradebook.limits import present_limits, present_packages
from course_lib.teaching.gradebook.marks import comments_of, grades_of
from course_lib.teaching.gradebook.other_work import OtherWork
from course_lib.teaching.gradebook.removed_marks import note_splits
from course_lib.teaching.grading.outcome import Outcome
from course_lib.teaching.intake.handing_in import copy_time, note_work_by_hand
from course_lib.teaching.intake.receipts import last_receipt, sender
from course_lib.teaching.intake.submitted import EXCHANGE_FILES, pass_on_exchange_files
from course_lib.teaching.lms.vendors import vendor_of


class Saver:
    """Enters students' automatic marks on the set `name`. Manual marks and comments are kept."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._assignment = course.assignment(gradebook, name)
        self._deadline = Deadline(course, gradebook, name)
        self._limits = present_limits(course)

    def save(self, student: str, outcome: Outcome) -> None:
        """Enter the marks, with what they are of, in one transaction."""
        course, gradebook, name = self._course, self._gradebook, self._name
        course.timestamp(name, student)  # if it is unreadable, enter nothing
        try:
            self._enter(student, outcome)
            gradebook.db.commit()
        except BaseException:
            gradebook.db.rollback()
            raise
        pass_on_exchange_files(course, name, student, "autograded")

    def _enter(self, student: str, outcome: Outcome) -> None:
        course, gradebook, name = self._course, self._gradebook, self._name
        earlier = read_grading(gradebook, name, student)
        if earlier and earlier.cells != outcome.cells:
            team = self._deadline.own.teams.of(student)
            for each in [member.student for member in team.members] if team else [student]:
                remove_feedback(course.set_folder("feedback", name, each))
        receipt = last_receipt(gradebook, name, student)
        submission = self._submission(student)
        if earlier:
            note_splits(gradebook, name, student, grades_of(submission), earlier, outcome.cells)
        other_work = (earlier or FormerFiles.read(gradebook, name, student)).other_work
        cells, outdated = _enter_marks(submission, outcome, earlier, other_work)
        for key, comment in comments_of(submission).items():
            comment.auto_comment = None if outcome.answered.get(key, True) else "No response."
        collected = receipt.digest if receipt else ""
        grading = Grading(
            outcome.file,
            collected,
            outcome.tests,
            cells,
            outdated,
            outcome.missing,
            self._limits,
            present_packages() if outcome.lacks_a_package else {},
            outcome.outside_files,
            earlier.seen if earlier else [],
            grader=outcome.grader,
        )
        write_grading(gradebook, name, student, grading)
        OtherWork(course, gradebook, name, student).note()
        copy_time(course, gradebook, name, student)
        note_work_by_hand(course, gradebook, name, student)

        # For those who read nbgrader's own columns. Exports work the penalty out afresh.
        gradebook.db.flush()
        terms.align_extension(gradebook, submission)
        gradebook.db.expire(submission, ["score"])
        penalty = self._deadline.assess(submission).penalty or None
        # It is on the set's total, and nbgrader adds up the notebooks' penalties.
        for notebook in submission.notebooks:
            notebook.late_submission_penalty, penalty = penalty, None

    def _submission(self, student: str) -> SubmittedAssignment:
        """The student's, which is added if need be. nbgrader's own methods would commit twice."""
        course, gradebook, name = self._course, self._gradebook, self._name
        upload = sender(course, gradebook, name, student)
        submission = course.submission(gradebook, name, student)
        person = gradebook.db.get(Student, student) or Student(id=student)
        if upload:
            person.last_name = person.last_name or upload.name
            if vendor_of(upload).ids_last_all_term:
                person.lms_user_id = upload.id
        if submission:
            return submission
        with gradebook.db.no_autoflush:  # reading a second notebook's cells would flush half of it
            submission = nbgrader_internals.new_submission(self._assignment, person)
        gradebook.db.add(submission)
        return submission


def remove_feedback(folder: Path) -> None:
    """Its pages are out of date, and nbgrader writes none where the folder exists."""
    for path in folder.glob("*"):
        if path.suffix == ".html" or path.name in EXCHANGE_FILES:
            path.unlink()
    with suppress(OSError):  # it is not there, or holds the instructor's own files
        folder.rmdir()


def _enter_marks(
    submission: SubmittedAssignment,
    outcome: Outcome,
    earlier: Grading | None,
    other_work: dict[str, Any],
) -> tuple[dict[str, Basis], dict[str, Outdated]]:
    """Returns each cell's basis, and the outdated manual marks, which formgrader is to flag."""
    outdated = {}
    cells = {key: replace(basis, **other_work) for key, basis in outcome.cells.items()}
    for key, grade in grades_of(submission).items():
        now = cells[key]
        grade.auto_score = now.automatic
        if is_marked_by_hand(grade):
            given_on = earlier.basis_of(grade) if earlier else None
            if not given_on or not given_on.is_still(now, grade.manual_score):
                outdated[key] = Outdated.of(grade, given_on)
            elif grade.manual_score is not None and not now.is_test:
                cells[key] = replace(
                    now, asked=now.asked or given_on.asked
                )  # as when it was marked
        is_awaited = grade.manual_score is None and now.automatic is None
        grade.needs_manual_grade = is_awaited or key in outdated
    return cells, outdated
