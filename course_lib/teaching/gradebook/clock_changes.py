"""Days of extension from a due date with no zone, as format 1 and nbgrader's commands store it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import available_timezones

from nbgrader.api import Gradebook

from course_lib.teaching.gradebook import records, terms
from course_lib.teaching.gradebook.doubtful_deadlines import Doubt
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.records import Kind


def deadlines_by_zone(
    gradebook: Gradebook, name: str, own: OwnDeadlines, student: str, due: datetime
) -> Iterator[Doubt]:
    """What the student's deadline may be, in UTC, if the clocks have changed since `due`."""
    if terms.due_zone(gradebook, name):
        return
    deadline = own.of(student, due)
    if not (deadline - due).days or own.of(student, due + timedelta(minutes=1)) == deadline:
        return  # it is not counted in days from the due date
    if records.read(gradebook, Kind.FORMER_DEADLINE, name, student) == deadline.isoformat():
        return
    reason = (
        "Their deadline depends on whether the clocks changed after the due date, whose zone is "
        f"unknown: give it again with `course release {name} --due TIME`."
    )
    yield from ((until, reason) for until in _in_any_zone(due, deadline - due))


@cache
def _in_any_zone(due: datetime, more: timedelta) -> list[datetime]:
    places = (zone for zone in available_timezones() if "/" in zone)
    return sorted({terms.later_in(zone, due, more) for zone in places})
