"""What any row may say against a mark: that there is later work, more time, or only a draft.

A row's times are on the clocks of the zone that `course collect` was given. If it was given none,
each comparison allows for any zone.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from course_lib.teaching import times
from course_lib.teaching.gradebook.listed import Listed
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.shared_work import not_collected, of_partner
from course_lib.teaching.intake.rows import change_subject, state_subject
from course_lib.teaching.intake.uploads import Doubt
from course_lib.teaching.listing import command

_ROUNDING = timedelta(minutes=1)  # the file's times have no seconds


def contradictions(row: Listed, student: Standing, zone: tzinfo | None = None) -> list[Doubt]:
    """Why a student's row shows that their mark must wait.

    `course accept` cannot lift a doubt that has no subject.
    """
    doubts = [*_about_work(row, student, zone), *_about_extension(row, student, zone)]
    doubts += about_a_shortened_extension(row, student, zone)
    for rival in row.rivals:
        theirs = [*_about_work(rival, student, zone), *_about_extension(rival, student, zone)]
        if not (rival.elsewhere or row.is_blank):
            theirs += about_a_shortened_extension(rival, student, zone)
        doubts += [_of_a_rival(rival, doubt, student) for doubt in theirs if doubt not in doubts]
    return [doubt for doubt in doubts if doubt.subject not in student.accepted]


def _of_a_rival(rival: Listed, doubt: Doubt, student: Standing) -> Doubt:
    """It may since have been withdrawn, so it can always be accepted."""
    source = "assignment's worksheet" if rival.elsewhere else "worksheet, which may be newer,"
    reason = f"Another {source} showed this. {doubt.reason}"
    if doubt.subject:
        return replace(doubt, reason=reason)
    advice = f"If that no longer holds, run {student.accept}."
    return Doubt(f"withdrawn {rival.clock} {rival.extension}", f"{reason} {advice}")


def _about_work(row: Listed, student: Standing, zone: tzinfo | None) -> Iterator[Doubt]:
    modified = row.modified
    clock = modified.replace(tzinfo=None).isoformat() if modified else ""
    accept = f"To let this notebook stand, run {student.accept}."
    if student.gives_the_time:
        own = command("accept", student.set_name, student.student)
        accept = f"To let the time of this copy count, run {own}."
    elif student.shared_from:
        yield from _about_a_partners_upload(row, student, zone)
        return
    # Work that was put in place by hand need never have been in the LMS.
    if (state := row.not_submitted) and (student.upload or row.is_unfinished):
        reason = f"{row.lms} has it as {state}."
        yield Doubt(state_subject(reason, clock), f"{reason} {accept}")
    if _is_changed(row, zone, student):
        yield Doubt(
            change_subject(clock),
            f"It was changed in {row.lms} after it was collected: download it again, and "
            f"collect it with --worksheet. {accept}",
        )


def _about_a_partners_upload(
    row: Listed, student: Standing, zone: tzinfo | None
) -> Iterator[Doubt]:
    """Their work is not what counts, but something newer of theirs might be."""
    assert student.member  # they have a partner
    has_uploaded = student.upload and student.upload.file
    if row.not_submitted and (has_uploaded or row.is_unfinished):
        reason = f"{row.lms} has it as {row.not_submitted}."
        doubt = Doubt(state_subject(reason, row.clock), reason)
    elif not _is_changed(row, zone, student):
        return
    elif student.receipt or not student.member.has_handed_in:
        yield Doubt("", not_collected(student.label))
        return
    else:
        doubt = Doubt(change_subject(row.clock), not_collected(student.label))
    if doubt.subject not in student.accepted:
        yield of_partner(doubt, student.member, student.accept)


def _about_extension(row: Listed, student: Standing, zone: tzinfo | None) -> Iterator[Doubt]:
    if not student.lateness.penalty or not (text := row.extension):
        return
    until, deadline = times.read_clock(text), student.lateness.deadline
    reason = (
        f"The late penalty leaves out an extension in {row.lms}, until {text!r}: enter it "
        f"with `course collect --worksheet` or {_extend(student)}."
    )
    is_longer = until and deadline and times.earliest(until, zone) > deadline
    if zone and until and not is_longer and (student.shared_from or row.elsewhere):
        return  # the deadline covers this one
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
            f"{reason} To keep the course's shorter one, run {student.accept}.",
        )
    elif not may_be_due_date and (is_longer or is_unknown):
        yield Doubt("", reason)


def about_a_shortened_extension(
    row: Listed, student: Standing, zone: tzinfo | None
) -> Iterator[Doubt]:
    handed_in, deadline = student.lateness.handed_in, student.lateness.deadline
    if row.is_blank or not (student.relies_on_worksheet and deadline):
        return
    until, needed = times.read_clock(row.extension), min(handed_in or deadline, deadline)
    if not row.extension or (until and times.earliest(until, zone) < needed):
        advice = f"enter the deadline with {_extend(student)}"
        if student.shared_from:
            advice = f"for {student.label}, collect a new download with --worksheet"
        advice += f"; or to keep that one, run {student.accept}"
        yield Doubt(
            f"extension until {until}, and not {deadline}",
            f"{row.lms} no longer has the extension until {times.show(deadline)}: {advice}.",
        )


def _extend(student: Standing) -> str:
    return command("extend", student.set_name, student.author, "--until", "TIME")


def _is_changed(row: Listed, zone: tzinfo | None, student: Standing) -> bool:
    """Whether the row shows work that is later than what is in hand."""
    if not (modified := row.modified):
        return False
    in_hand = student.in_hand or student.lateness.handed_in or datetime.min
    if row.elsewhere:
        in_hand = max(in_hand, row.elsewhere)
    elif student.receipt and not student.receipt.is_out_of_date(modified, zone):
        return False
    return in_hand < times.earliest(modified, zone) <= times.now()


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
