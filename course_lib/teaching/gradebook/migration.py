"""From format 1, which kept in folders much of what a final mark depends on.

Each mark that was final stays so, unless its question has changed since it was graded, or a scan
has surely come since it was given.
Other work comes under today's rules.
The old files are read, and left as they are.
"""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Assignment, Gradebook, SubmittedAssignment

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records, terms
from course_lib.teaching.gradebook.basis import (
    Basis,
    Grading,
    Outdated,
    hold,
    is_marked_by_hand,
    write_grading,
)
from course_lib.teaching.gradebook.doubtful_deadlines import DoubtfulDeadlines
from course_lib.teaching.gradebook.editions import record_editions_of_format_1
from course_lib.teaching.gradebook.former_files import note_former_files
from course_lib.teaching.gradebook.former_finality import was_final
from course_lib.teaching.gradebook.former_questions import FormerQuestions, note_other_editions
from course_lib.teaching.gradebook.graded_copies import bases
from course_lib.teaching.gradebook.limits import present_limits
from course_lib.teaching.gradebook.marks import Mark, grades_of, read_marks
from course_lib.teaching.gradebook.other_work import OtherWork
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.secret import secret_file
from course_lib.teaching.grading.questions import PICTURE
from course_lib.teaching.intake.contents import NOTEBOOK
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.handing_in import copy_time, let_stand_in
from course_lib.teaching.intake.late_flags import note_flags
from course_lib.teaching.intake.receipts import last_receipt, last_receipts, read_receipt
from course_lib.teaching.intake.strays import Strays
from course_lib.teaching.intake.submitted import submitted_digest
from course_lib.teaching.intake.unweighed import note_unweighed
from course_lib.teaching.sets.problem_set import ProblemSet, tests_digest


def from_format_1(course: Course, gradebook: Gradebook, last_marked: float) -> None:
    """The caller commits, so that an interrupted migration leaves no trace.

    No mark was given after `last_marked`, which is a file's time.
    """
    if secret_file(course).exists():
        records.write(gradebook, Kind.SECRET, content=secret_file(course).read_text().strip())
    for assignment in gradebook.assignments:
        name = assignment.name
        _terms(course, gradebook, assignment)
        _receipts_and_times(course, gradebook, name)
        if assignment.submissions:
            problem_set = course.set_if_present(name)
            former = None
            is_graded = any(submission.notebooks for submission in assignment.submissions)
            if is_graded and problem_set and name in problem_set.forms:
                former = FormerQuestions(course, assignment, problem_set)
            strays = Strays(course, gradebook, name)
            for submission in assignment.submissions:
                _grading(course, gradebook, submission, problem_set, former, strays)
        for student in course.students("submitted", name):
            if was_final(course, gradebook, name, student):
                _keep_final(course, gradebook, name, student)
            else:
                _keep_in_doubt(course, gradebook, name, student)
        with suppress(CourseError):  # a set that is being edited must not stop the others
            record_editions_of_format_1(course, gradebook, present := course.problem_set(name))
            note_other_editions(course, gradebook, present)
        for student in students_of(course, gradebook, name):
            where = course, gradebook, name, student
            if late := note_former_files(*where, last_marked, was_final(*where)):
                OtherWork(*where).note(late)
    for assignment in gradebook.assignments:  # who is who depends on every set
        _keep_extensions(course, gradebook, assignment)
    for assignment in gradebook.assignments:
        with suppress(CourseError):
            _doubt_marks_of_unknown_attempts(course, gradebook, assignment)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise CourseError(f"{path} is damaged; restore it from a backup") from error


def _terms(course: Course, gradebook: Gradebook, assignment: Assignment) -> None:
    folder = secret_file(course).parent
    old = _read_json(folder / f"terms-{assignment.name}.json")
    # Releasing a set made the folder, and `cp -r course/* …` skips it.
    is_lost = assignment.duedate and assignment.notebooks and not folder.exists()
    percent = terms.LOST if is_lost else old.get("percent")
    records.write(gradebook, Kind.PENALTY, assignment.name, content=percent)
    for submission in assignment.submissions:
        if until := old.get("until", {}).get(submission.student_id):
            deadline = datetime.fromisoformat(until)
            terms.record_extension(gradebook, submission, deadline, by_hand=True)


def _receipts_and_times(course: Course, gradebook: Gradebook, name: str) -> None:
    for student in course.students("submitted", name):
        if receipt := read_receipt(course, gradebook, name, student):
            records.write(gradebook, Kind.RECEIPT, name, student, content=receipt.fields())
        with suppress(CourseError):  # an unreadable time goes on holding the mark
            copy_time(course, gradebook, name, student, by_hand=None)
    # It kept no record of downloads, so all the work is taken for one assignment's.
    uploads = [receipt.upload for receipt in last_receipts(gradebook, name)]
    if any(upload.late for upload in uploads):
        note_flags(gradebook, name, uploads)


def _grading(
    course: Course,
    gradebook: Gradebook,
    submission: SubmittedAssignment,
    problem_set: ProblemSet | None,
    former: FormerQuestions | None,
    strays: Strays,
) -> None:
    name, student = submission.name, submission.student_id
    if [notebook.name for notebook in submission.notebooks] != [name]:
        return
    marks = read_marks(gradebook, name, student)
    if all(mark.score is None for mark in marks.values()):
        return
    path = course.notebook("autograded", name, student)
    is_cleared_away = not course.notebook("submitted", name, student).parent.is_dir()
    form = problem_set.forms.get(name) if problem_set else None  # it had only this one
    tests = tests_digest(form) if form else ""
    if graded := _graded_copy(path, marks):
        stamp = graded.metadata.get("course", {})
        file = stamp.get("handed_in") or submitted_digest(course, name, student)
        # Its graded copies show other outputs than ours, and do not say what they were run with.
        unknown = dict[str, Any](failures="", run_with=["unknown"])
        cells = {cell: replace(each, **unknown) for cell, each in bases(graded, file).items()}
        if form and not is_cleared_away and _was_corrected(form, graded):
            tests = ""
    elif is_cleared_away:
        file = ""
        cells = {
            cell: Basis("", "", "", m.out_of, m.automatic, is_test=not m.by_hand)
            for cell, m in marks.items()
        }
    else:
        return  # nothing tells what the marks are of
    stale = _stale_marks(course, name, student)
    outdated = {
        grade.name: Outdated.of(grade, None)
        for grade in gradebook.find_submission_notebook(name, name, student).grades
        if grade.name in stale and stale[grade.name] == grade.manual_score
    }
    receipt = last_receipt(gradebook, name, student)
    collected = receipt.digest if receipt else ""
    if former:
        cells = former.stamped(cells, graded)
    # It noted no limits, so take them to have been as they are now.
    grading = Grading(file, collected, tests, cells, outdated, limits=present_limits(course))
    write_grading(gradebook, name, student, grading)
    if not was_final(course, gradebook, name, student):
        grading = replace(
            grading, awaits_regrade=not is_cleared_away and _may_gain(marks, cells, graded)
        )
        write_grading(gradebook, name, student, grading)
        return
    Doubts(course, gradebook, name, student, strays).accept_the_folder()  # whatever lay beside it
    terms.confirm_due_date(gradebook, submission)  # and however late it was
    if receipt and not is_cleared_away:
        # Work that the LMS did not flag was taken as on time, without more evidence.
        records.write(gradebook, Kind.PRESUMED_ON_TIME, name, student, content=receipt.digest)


def _may_gain(marks: dict[str, Mark], cells: dict[str, Basis], graded: NotebookNode | None) -> bool:
    """Its grader failed some honest work, and kept no plots or pictures for a marker."""
    tests = (mark for mark in marks.values() if not mark.by_hand)
    has_lost_marks = any((mark.automatic or 0) < mark.out_of for mark in tests)
    theirs = filter(notebooks.is_by_student, graded.cells if graded else [])
    has_pictures = any(PICTURE.search(notebooks.text_of(cell)) for cell in theirs)
    return has_lost_marks or has_pictures or any(basis.shows_code for basis in cells.values())


def _stale_marks(course: Course, name: str, student: str) -> dict[str, float]:
    """Those that written answers had when the work was last replaced."""
    return _read_json(course.set_folder("autograded", name, student) / ".stale-marks.json")


def _was_replaced(course: Course, name: str, student: str) -> bool:
    kept = (course.downloaded(name) / student).glob("[!.]*-*")
    attempts = [path for path in kept if NOTEBOOK.search(path.name)]
    return len(attempts) > 1 or bool(_stale_marks(course, name, student))


def _doubt_marks_of_unknown_attempts(
    course: Course, gradebook: Gradebook, assignment: Assignment
) -> None:
    """A mark that was given by hand may be for work that was replaced, unless it was final."""
    name = assignment.name
    for submission in assignment.submissions:
        where = course, gradebook, name, (student := submission.student_id)
        if not _was_replaced(course, name, student) or was_final(*where):
            continue
        for grade in filter(is_marked_by_hand, grades_of(submission).values()):
            hold(gradebook, name, student, grade, None)


def _keep_final(course: Course, gradebook: Gradebook, name: str, student: str) -> None:
    receipt = last_receipt(gradebook, name, student)
    if receipt and receipt.digest != submitted_digest(course, name, student):  # mended by hand
        let_stand_in(course, gradebook, name, student, receipt)
    submission = gradebook.find_submission(name, student)
    if submission.extension and (deadline := terms.deadline(gradebook, submission)):
        records.write(gradebook, Kind.FORMER_DEADLINE, name, student, content=deadline.isoformat())


def _keep_extensions(course: Course, gradebook: Gradebook, assignment: Assignment) -> None:
    """Each settles the doubts about the deadline that there are so far, as if entered now."""
    name, due = assignment.name, assignment.duedate
    if due and (extended := [each.student_id for each in assignment.submissions if each.extension]):
        doubtful = DoubtfulDeadlines(course, gradebook, name, OwnDeadlines(course, gradebook, name))
        for student in extended:
            terms.overrule(gradebook, name, student, doubtful.subjects(student, due))


def _keep_in_doubt(course: Course, gradebook: Gradebook, name: str, student: str) -> None:
    """A time is taken to be that of the collected notebook, and not of one put in its place."""
    if not (receipt := last_receipt(gradebook, name, student)):
        return
    note_unweighed(course, gradebook, name, student, receipt)
    if timed := records.read(gradebook, Kind.TIME, name, student):
        timed |= {"file": receipt.digest, "files": [receipt.digest]}
        records.write(gradebook, Kind.TIME, name, student, content=timed)


def _graded_copy(path: Path, marks: dict[str, Mark]) -> NotebookNode | None:
    """The notebook in `autograded/`, if its marks reached the gradebook."""
    if path.with_name(".rewritten").exists():
        return None
    try:
        graded = notebooks.read_notebook(path)
        found = {cell: basis.automatic for cell, basis in bases(graded, "").items()}
    except CourseError:
        return None
    if "tests" in graded.metadata.get("course", {}):  # of format 2, so the gradebook is a backup
        return None
    return graded if found == {cell: mark.automatic for cell, mark in marks.items()} else None


def _was_corrected(form: NotebookNode, graded: NotebookNode) -> bool:
    """Whether the set's points, or any code that it provides, changed after `graded` was run."""

    def points(notebook: NotebookNode) -> dict[str, float]:
        return {cell: basis.points for cell, basis in bases(notebook, "").items()}

    def provided(notebook: NotebookNode) -> set[str]:
        code = (cell for cell in notebook.cells if cell.cell_type == "code")
        return {cell.source for cell in code if not notebooks.is_by_student(cell)} - {""}

    return points(form) != points(graded) or provided(form) != provided(graded)
