"""What the LMS's file may say against a final mark, even if `course collect` never saw the file.

Its times are on the clocks of the zone that `course collect` was given. If it was given none, each
comparison allows for any zone.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta, tzinfo
from typing import Any, Self

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.shared_work import not_collected
from course_lib.teaching.intake.rows import change_subject, state_subject
from course_lib.teaching.intake.uploads import Doubt
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row

_ROUNDING = timedelta(minutes=1)  # the file's times have no seconds


@dataclass(frozen=True)
class Listed:
    """What a row says of a student's work. It is kept, so that it holds the mark in any export."""

    lms: str
    clock: str
    not_submitted: str
    extension: str
    may_be_due_date: bool
    #: Rows of other worksheets that show more than this one, and may be newer.
    rivals: tuple["Listed", ...] = ()

    @classmethod
    def of(cls, roster: Roster, row: Row) -> Self:
        clock = modified.isoformat() if (modified := roster.modified(row)) else ""
        state, extension = roster.not_submitted(row), roster.extension(row)
        return cls(roster.lms, clock, state, extension, roster.may_be_due_date(row))

    @classmethod
    def kept(cls, gradebook: Gradebook, name: str, student: str) -> Self | None:
        fields = records.read(gradebook, Kind.EXPORTED_ROW, name, student)
        return cls._from_fields(fields) if fields else None

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        rivals = tuple(map(cls._from_fields, fields.get("rivals", ())))
        return replace(cls(**fields), rivals=rivals)

    def keep(self, gradebook: Gradebook, name: str, student: str) -> None:
        """The caller commits."""
        records.write(gradebook, Kind.EXPORTED_ROW, name, student, content=asdict(self))

    def beside(self, other: "Listed") -> Self:
        """This row, with whatever the `other` shows that this one is not plainly newer than."""
        rows = [*self.rivals, replace(other, rivals=()), *other.rivals]
        return replace(self, rivals=tuple(filter(self._may_lack, dict.fromkeys(rows))))

    def _may_lack(self, other: "Listed") -> bool:
        """Granting an extension, or returning work to draft, leaves the row's time as it was."""
        if other.clock != self.clock:
            return other.clock > self.clock
        has_extension = other.extension not in ("", self.extension) and not other.may_be_due_date
        return has_extension or bool(other.clock and other.not_submitted and not self.not_submitted)

    def is_older_than(self, other: "Listed") -> bool:
        return "" < self.clock < other.clock

    @property
    def modified(self) -> datetime | None:
        return datetime.fromisoformat(self.clock) if self.clock else None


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
    if not (student.relies_on_worksheet and deadline):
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
