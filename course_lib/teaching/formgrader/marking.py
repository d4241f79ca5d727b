"""Making formgrader refuse a mark that is out of range, or comes from an outdated page."""

import json
import math
from contextlib import suppress
from dataclasses import asdict, replace
from secrets import token_hex
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Grade, MissingEntry, SubmittedNotebook
from nbgrader.server_extensions.formgrader.apihandlers import GradeCollectionHandler, GradeHandler
from nbgrader.server_extensions.formgrader.base import BaseHandler
from tornado.web import RequestHandler

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.formgrader.courses import course_of
from course_lib.teaching.formgrader.refusals import Form, check_before_saving
from course_lib.teaching.gradebook.basis import Grading, read_grading
from course_lib.teaching.gradebook.corrections import Corrections
from course_lib.teaching.gradebook.marks import key_of

#: The mark and the extra credit that each open page has stored, by its id and the grade's.
_STORED: dict[tuple[str, str], list[float | None]] = {}


def mend() -> None:
    GradeCollectionHandler.write = _write_with_version
    BaseHandler.on_finish = _forget_rows
    check_before_saving(GradeHandler, _checked)


def _forget_rows(handler: Any) -> None:
    """Formgrader would use them for the next request, though a command may change them first."""
    if gradebook := handler.settings.get("nbgrader_gradebook"):
        gradebook.db.expire_all()


def _write_with_version(handler: Any, chunk: Any) -> None:
    """The page sends back every field of a grade, and so will send these."""
    if handler.get_status() == 200:
        wanted = handler.get_argument("submission_id")
        notebook = handler.gradebook.find_submission_notebook_by_id(wanted)
        version = _version(_grading(handler, notebook), _copy_shown(handler, notebook))
        grades, page = json.loads(chunk), token_hex(8)
        for grade in grades:
            opened_with = [grade["manual_score"], grade["extra_credit"]]
            grade.update(version=version, page=page, opened_with=opened_with)
        chunk = json.dumps(grades)
    RequestHandler.write(handler, chunk)


def _version(grading: Grading | None, copy: NotebookNode | None) -> str:
    """Changes with the work that was graded, and with its automatic marks."""
    bases = grading.cells if grading else {}
    # Giving a mark may change `asked`.
    cells = {cell: asdict(replace(basis, asked="")) for cell, basis in bases.items()}
    return files.digest(json.dumps([cells, _made_from(copy)], sort_keys=True).encode())


def _grading(handler: Any, notebook: SubmittedNotebook) -> Grading | None:
    course_of(handler)  # so that the gradebook has our records
    submission = notebook.assignment
    return read_grading(handler.gradebook, submission.name, submission.student_id)


def _made_from(copy: NotebookNode | None) -> str:
    """The digest of the submitted file that the copy in `autograded/` was made from, or ""."""
    return copy.metadata.get("course", {}).get("handed_in", "") if copy else ""


def _copy_shown(handler: Any, notebook: SubmittedNotebook) -> NotebookNode | None:
    name, student = notebook.assignment.name, notebook.assignment.student_id
    path = course_of(handler).notebook("autograded", name, student, notebook.name)
    with suppress(CourseError):
        return notebooks.read_notebook(path)
    return None


def _require_up_to_date(handler: Any, grade: Grade, form: Form, corrections: Corrections) -> None:
    name = grade.assignment.name
    grading, copy = _grading(handler, grade.notebook), _copy_shown(handler, grade.notebook)
    if form.get("version") not in (None, _version(grading, copy)):
        raise CourseError("this work has been graded anew since the page opened; reload the page")
    basis = grading.cells.get(key_of(grade)) if grading else None
    if basis and basis.file and _made_from(copy) not in ("", basis.file):
        raise CourseError(f"the page shows another attempt; run `course grade {name}`, and reload")
    if grading and copy and not grading.made(copy):
        raise CourseError(f"the page shows another run; run `course grade {name}`, and reload")
    if basis and corrections.has_another_model(key_of(grade), basis):
        raise CourseError(f"the model answer has changed; run `course grade {name}`, and reload")
    # A page sends both fields, so it would put back whichever someone else has changed.
    shown = _STORED.get((str(form.get("page")), grade.id), form.get("opened_with"))
    if "page" in form and shown != [grade.manual_score, grade.extra_credit]:
        raise CourseError("this mark has been changed since the page opened; reload the page")


def _checked(handler: Any, grade_id: str, form: Form) -> Form:
    mark, extra = _number(form.get("manual_score")), _number(form.get("extra_credit"))
    try:
        grade = handler.gradebook.find_grade_by_id(grade_id)
    except MissingEntry as error:
        raise CourseError("the set no longer has this cell; reload the page") from error
    name, student = grade.assignment.name, grade.assignment.student_id
    corrections = Corrections(handler.gradebook, name, course_of(handler).set_if_present(name))
    _require_up_to_date(handler, grade, form, corrections)
    if mark is not None and not 0 <= mark <= grade.max_score:
        raise CourseError(f"{mark:g} is not between 0 and {grade.max_score:g}, for {grade.name}")
    if extra is not None and extra < 0:
        raise CourseError(f"extra credit cannot be negative, for {grade.name}")
    if mark is not None and mark == grade.manual_score and extra != grade.extra_credit:
        _require_not_held(handler, grade)
    if mark not in (None, grade.manual_score):
        corrections.note_new_mark(student, key_of(grade))  # committed together with the mark
    _STORED[str(form.get("page")), grade.id] = [mark, extra]
    return form | {"manual_score": mark, "extra_credit": extra}


def _require_not_held(handler: Any, grade: Grade) -> None:
    """Saving extra credit would let the mark beside it stand, though nobody had looked at that."""
    grading = _grading(handler, grade.notebook)
    if grading and (outdated := grading.outdated.get(key_of(grade))) and outdated.still_is(grade):
        raise CourseError(f"the mark for {grade.name} is held; first change it, or press Resolve")


def _number(typed: Any) -> float | None:
    if typed is None:
        return None
    try:
        if math.isfinite(number := float(typed)):
            return number
    except (TypeError, ValueError):
        pass
    raise CourseError(f"{typed!r:.20} is not a number, such as 2.5")
