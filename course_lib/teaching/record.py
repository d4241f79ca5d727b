"""Entering a graded notebook in the gradebook."""

import json
from pathlib import Path

from nbgrader.api import Gradebook

from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.lms.names import CANVAS, Upload
from course_lib.teaching.submission import Outcome, rewritten_flag


def record(
    course: Course,
    gradebook: Gradebook,
    name: str,
    student: str,
    upload: Upload | None,
    outcome: Outcome,
) -> list[str]:
    """Enter what nbgrader's `SaveAutoGrades` would. Returns the manual marks that may be stale."""
    person = gradebook.update_or_create_student(student)
    if upload:
        person.last_name = person.last_name or upload.name
        person.lms_user_id = upload.id if upload.lms == CANVAS else person.lms_user_id
    gradebook.update_or_create_submission(name, student)
    notebook = gradebook.find_submission_notebook(name, name, student)
    flag, stale = rewritten_flag(course.notebook("autograded", name, student)), {}
    for mark in notebook.grades:
        mark.auto_score = outcome.scores.get(mark.name)
        if mark.manual_score is None:
            mark.needs_manual_grade = mark.auto_score is None
        elif flag.exists() and mark.name in outcome.answered:
            mark.needs_manual_grade = True
            stale[mark.name] = mark.manual_score
    for comment in notebook.comments:
        comment.auto_comment = None if outcome.answered.get(comment.name, True) else "No response."
    if stale:
        files.write(_stale_marks(course, name, student), json.dumps(stale).encode())
    gradebook.db.commit()
    flag.unlink(missing_ok=True)
    return list(stale)


def awaiting_a_second_look(
    course: Course, gradebook: Gradebook, name: str, student: str
) -> list[str]:
    """The manual marks that were given to an earlier answer, and not changed or resolved since."""
    path = _stale_marks(course, name, student)
    if not path.exists():
        return []
    stale = json.loads(path.read_bytes())
    return [
        mark.name
        for mark in gradebook.find_submission_notebook(name, name, student).grades
        if mark.needs_manual_grade and mark.name in stale and mark.manual_score == stale[mark.name]
    ]


def _stale_marks(course: Course, name: str, student: str) -> Path:
    return course.notebook("autograded", name, student).with_name(".stale-marks.json")
