"""What the LMS's file may say against a final mark, even if `course collect` never saw the file.

Its times are on the clocks of the zone that `course collect` was given. If it was given none, each
comparison allows for any zone.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from course_lib.teaching import times
from course_lib.teaching.gradebook.kept_rows import Listed
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.shared_work import not_collected
from course_lib.teaching.intake.rows import change_subject, state_subject
from course_lib.teaching.intake.uploads import Doubt

_ROUNDING = timedelta(minutes=1)  # the file's times have no seconds


def contradictions(row: Listed, student: Standing, zone: tzinfo | None = None) -> list[Doubt]:
    """Why a student's row shows that their mark must wait.

    `course accept` cannot lift a doubt that has no subject.
    """
    doubts = [*_about_work(row, student, zone), *_about_extension(row, student, zone)]
    doubts += _about_a_shortened_extension(row, student, zone)
    for rival in row.rivals:
        theirs = [*_about_work(rival, student, zone), *_about_extension(rival, student, zone)]
        doubts += [_of_a_rival(rival, doubt) for doubt in theirs if doubt not in doubts]
    return [doubt for doubt in doubts if doubt.subject not in student.accepted]


def _of_a_rival(rival: Listed, doubt: Doubt) -> Doubt:
    """It may since have been withdrawn, so it can always be accepted."""
    reason = f"Another worksheet, which may be newer, showed this. {doubt.reason}"
    if doubt.subject:
        return replace(doubt, reason=reason)
    advice = "If that no longer holds, run `course accept`."
    return Doubt(f"withdrawn {rival.clock} {rival.extension}", f"{reason} {advice}")


def _about_work(row: Listed, student: Standing, zone: tzinfo | None) -> Iterator[Doubt]:
    modified = row.modified
    clock = modified.replace(tzinfo=None).isoformat() if modified else ""
    accept = "To let this notebook stand, run `course accept`."
    if student.gives_the_time:
        accept = f"To let the time of this copy count, run `course accept` for {student.label}."
    elif student.shared_from:
        yield from _about_a_partners_upload(row, student, zone)
        return
    # Work that was put in place by hand need never have been in the LMS.
    if (state := row.not_submitted) and (student.upload or modified):
        reason = f"{row.lms} has it as {state}."
        yield Doubt(state_subject(reason, clock), f"{reason} {accept}")
    if modified and _is_changed(modified, zone, student):
        yield Doubt(
            change_subject(clock),
            f"It was changed in {row.lms} after it was collected: download it again, and "
            f"collect it with --worksheet. {accept}",
        )


def _about_a_partners_upload(
    row: Listed, student: Standing, zone: tzinfo | None
) -> Iterator[Doubt]:
    """Their work is not what counts, but something newer of theirs might be."""
    if not (modified := row.modified) or row.not_submitted:
        return
    is_absent = student.member and not student.member.is_present
    if is_absent or (student.receipt and student.receipt.is_out_of_date(modified, zone)):
        yield Doubt("", not_collected(student.label))


def _about_extension(row: Listed, student: Standing, zone: tzinfo | None) -> Iterator[Doubt]:
    if not student.lateness.penalty or not (text := row.extension):
        return
    until, deadline = times.read_clock(text), student.lateness.deadline
    reason = (
        f"The late penalty leaves out an extension in {row.lms}, until {text!r}: enter it "
        "with `course collect --worksheet` or `course extend`."
    )
    is_longer = until and deadline and times.earliest(until, zone) > deadline
    if zone and until and not is_longer and student.shared_from:
        return  # the team's deadline covers this partner's
    if zone and until and times.earliest(until, zone).isoformat() in (student.overruled or ()):
        return
    may_be_due_date = row.may_be_due_date
    has_0_days = student.overruled is not None and not student.extended
    is_unknown = _is_unknown_extension(until, row.modified, student)
    if (not zone and row.modified) if may_be_due_date else has_0_days:
        is_longer = is_longer or is_unknown
    if is_longer and (student.extended or has_0_days or may_be_due_date):
        yield Doubt(
            f"extension until {until}, and not {deadline}",
            f"{reason} To keep the course's shorter one, run `course accept`.",
        )
    elif not may_be_due_date and (is_longer or is_unknown):
        yield Doubt("", reason)


def _about_a_shortened_extension(
    row: Listed, student: Standing, zone: tzinfo | None
) -> Iterator[Doubt]:
    handed_in, deadline = student.lateness.handed_in, student.lateness.deadline
    if row.is_blank or not (student.relies_on_worksheet and deadline):
        return
    until, needed = times.read_clock(row.extension), min(handed_in or deadline, deadline)
    if not row.extension or (until and times.earliest(until, zone) < needed):
        advice = "enter the deadline with `course extend`, or to keep that one, run `course accept`"
        if student.shared_from:
            advice = (
                f"for {student.label}, collect a new download with --worksheet; or to keep that "
                f"one, run `course accept` for {student.shared_from}"
            )
        yield Doubt(
            f"extension until {until}, and not {deadline}",
            f"{row.lms} no longer has the extension until {times.show(deadline)}: {advice}.",
        )


def _is_changed(modified: datetime, zone: tzinfo | None, student: Standing) -> bool:
    handed_in, changed = student.lateness.handed_in, times.earliest(modified, zone)
    if not student.receipt:  # it was put in place by hand
        since = handed_in or student.last_download
        return bool(since and since < changed <= times.now())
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
