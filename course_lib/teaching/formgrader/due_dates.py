"""Making formgrader's dialog for a due date read it as the commands do, or say why it cannot."""

from typing import Any

from nbgrader.server_extensions.formgrader.apihandlers import AssignmentHandler

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.formgrader.courses import course_of
from course_lib.teaching.formgrader.refusals import Form, check_before_saving
from course_lib.teaching.gradebook import terms


def mend() -> None:
    check_before_saving(AssignmentHandler, _in_utc)


def _in_utc(handler: Any, name: str, form: Form) -> Form:
    if not (date := form.get("duedate_notimezone")):
        return form
    if not (zone := str(form.get("duedate_timezone") or "").strip()):
        raise CourseError("a due date needs a time zone, such as America/Toronto or -05:00")
    due = times.stored(times.read_time(str(date), times.read_zone(zone)))
    if "/" in zone:  # the dialog opens with an offset, which must not replace a place
        course_of(handler)  # so that the gradebook has our records
        # Formgrader commits it together with the date.
        terms.note_due_zone(handler.gradebook, name.strip(), due, zone)
    return form | {"duedate_notimezone": due.isoformat(), "duedate_timezone": "UTC"}
