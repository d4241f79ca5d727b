"""What the LMS's file may say against a final mark, even if `course collect` never saw the file.

Its times are on the clocks of the zone that `course collect` was given. If it was given none, each
comparison allows for any zone.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo

from course_lib.teaching import times
from course_lib.teaching.gradebook.standing import Standing
from course_lib.teaching.intake.rows import change_subject, state_subject
from course_lib.teaching.intake.uploads import Doubt
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row

_ROUNDING = timedelta(minutes=1)  # the file's times have no seconds


def contradictions(
    roster: Roster, row: Row, student: Standing, zone: tzinfo | None = None
) -> list[Doubt]:
    """Why a student's row shows that their mark must wait.

    `course accept` cannot lift a doubt that has no subject.
    """
    doubts = [
        *_about_work(roster, row, student, zone),
        *_about_extension(roster, row, student, zone),
    ]
    return [doubt for doubt in doubts if doubt.subject not in student.accepted]


def _about_work(
    roster: Roster, row: Row, student: Standing, zone: tzinfo | None
) -> Iterator[Doubt]:
    modified = roster.modified(row)
    clock = modified.replace(tzinfo=None).isoformat() if modified else ""
    accept = "To let this notebook stand, run `course accept`."
    if student.shared_from:
        yield from _about_a_partners_upload(roster, row, student, zone)
        return
    # Work that was put in place by hand need never have been in the LMS.
    if (state := roster.not_submitted(row)) and (student.upload or modified):
        reason = f"{roster.lms} has it as {state}."
        yield Doubt(state_subject(reason, clock), f"{reason} {accept}")
    if modified and _is_changed(modified, zone, student):
        yield Doubt(
            change_subject(clock),
            f"It was changed in {roster.lms} after it was collected: download it again, and "
            f"collect it with --worksheet. {accept}",
        )


def _about_a_partners_upload(
    roster: Roster, row: Row, student: Standing, zone: tzinfo | None
) -> Iterator[Doubt]:
    """Their work is not what counts, but something newer of theirs might be."""
    if not (modified := roster.modified(row)) or roster.not_submitted(row):
        return
    is_absent = student.member and not student.member.is_present
    if is_absent or (student.receipt and student.receipt.is_out_of_date(modified, zone)):
        yield Doubt(
            "",
            f"{student.label} has handed in work that was not collected: download it again, "
            "and collect it with --worksheet.",
        )


def _about_extension(
    roster: Roster, row: Row, student: Standing, zone: tzinfo | None
) -> Iterator[Doubt]:
    if not student.lateness.penalty or not (text := roster.extension(row)):
        return
    until, deadline = times.read_clock(text), student.lateness.deadline
    reason = (
        f"The late penalty leaves out an extension in {roster.lms}, until {text!r}: enter it "
        "with `course collect --worksheet` or `course extend`."
    )
    is_longer = until and deadline and times.earliest(until, zone) > deadline
    may_be_due_date = roster.may_be_due_date(row)
    if is_longer and (student.extended or may_be_due_date):
        yield Doubt(
            f"extension until {until}, and not {deadline}",
            f"{reason} To keep the course's shorter one, run `course accept`.",
        )
    elif not may_be_due_date and (
        is_longer or _is_unknown_extension(until, roster.modified(row), student)
    ):
        yield Doubt("", reason)


def _is_changed(modified: datetime, zone: tzinfo | None, student: Standing) -> bool:
    handed_in, changed = student.lateness.handed_in, times.earliest(modified, zone)
    if not student.receipt:  # it was put in place by hand
        return bool(handed_in and handed_in < changed <= times.now())
    if not student.receipt.is_out_of_date(modified, zone):
        return False
    return not handed_in or changed > handed_in  # the instructor may have entered this very change


def _is_unknown_extension(
    until: datetime | None, modified: datetime | None, student: Standing
) -> bool:
    """Whether the LMS may give a late student more time than the course does."""
    handed_in, deadline = student.lateness.handed_in, student.lateness.deadline
    if student.extended:
        return False
    if until and modified and handed_in and deadline:
        # How late the work was is the same in every zone.
        return modified - until < handed_in - deadline - _ROUNDING
    return True
