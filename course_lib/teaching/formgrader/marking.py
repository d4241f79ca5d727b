"""Making formgrader refuse a mark that is out of range, or is for work that has been replaced."""

import json
import math
from dataclasses import asdict, replace
from typing import Any

from nbgrader.api import Grade, MissingEntry, SubmittedNotebook
from nbgrader.server_extensions.formgrader.apihandlers import GradeCollectionHandler, GradeHandler
from tornado.web import RequestHandler

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.formgrader.courses import course_of
from course_lib.teaching.formgrader.refusals import Form, check_before_saving
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.confirming import Corrections
from course_lib.teaching.gradebook.marks import key_of


def mend() -> None:
    GradeCollectionHandler.write = _write_with_version
    check_before_saving(GradeHandler, _checked)


def _write_with_version(handler: Any, chunk: Any) -> None:
    """The page sends back every field of a grade, and so will send this one."""
    if handler.get_status() == 200:
        wanted = handler.get_argument("submission_id")
        version = _version(handler, handler.gradebook.find_submission_notebook_by_id(wanted))
        chunk = json.dumps([grade | {"version": version} for grade in json.loads(chunk)])
    RequestHandler.write(handler, chunk)


def _version(handler: Any, notebook: SubmittedNotebook) -> str:
    """Changes with the work that was graded, and with its automatic marks."""
    course_of(handler)  # so that the gradebook has our records
    submission = notebook.assignment
    grading = read_grading(handler.gradebook, submission.name, submission.student_id)
    bases = grading.cells if grading else {}
    # Giving a mark may change `asked`.
    cells = {cell: asdict(replace(basis, asked="")) for cell, basis in bases.items()}
    return files.digest(json.dumps(cells, sort_keys=True).encode())


def _checked(handler: Any, grade_id: str, form: Form) -> Form:
    mark, extra = _number(form.get("manual_score")), _number(form.get("extra_credit"))
    try:
        grade = handler.gradebook.find_grade_by_id(grade_id)
    except MissingEntry as error:
        raise CourseError("the set no longer has this cell; reload the page") from error
    if form.get("version") not in (None, _version(handler, grade.notebook)):
        raise CourseError("this work has been graded anew since the page opened; reload the page")
    if mark is not None and not 0 <= mark <= grade.max_score:
        raise CourseError(f"{mark:g} is not between 0 and {grade.max_score:g}, for {grade.name}")
    if extra is not None and extra < 0:
        raise CourseError(f"extra credit cannot be negative, for {grade.name}")
    if mark not in (None, grade.manual_score):
        _note_new_mark(handler, grade)
    return form | {"manual_score": mark, "extra_credit": extra}


def _note_new_mark(handler: Any, grade: Grade) -> None:
    """Formgrader commits it together with the mark."""
    name, student = grade.assignment.name, grade.assignment.student_id
    corrections = Corrections(handler.gradebook, name, course_of(handler).set_if_present(name))
    corrections.note_new_mark(student, key_of(grade))


def _number(typed: Any) -> float | None:
    if typed is None:
        return None
    try:
        if math.isfinite(number := float(typed)):
            return number
    except (TypeError, ValueError):
        pass
    raise CourseError(f"{typed!r:.20} is not a number, such as 2.5")
