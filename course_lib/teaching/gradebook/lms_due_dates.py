"""The LMS's own due date for a set, as it shows in a worksheet that says how late work is."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta, tzinfo

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.rosters import roster_fits
from course_lib.teaching.gradebook.unflagged_uploads import UnflaggedUploads
from course_lib.teaching.gradebook.worksheet_ages import WorksheetAges
from course_lib.teaching.gradebook.worksheets import worksheets_of
from course_lib.teaching.intake.receipts import last_receipts
from course_lib.teaching.intake.zones import known_zone
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row

_MINUTE = timedelta(minutes=1)
_NEVER = datetime(9000, 1, 1)  # which leaves room to add extensions


@dataclass(frozen=True)
class LmsDueDate:
    """It lies between two times in UTC, since lateness is rounded."""

    earliest: datetime
    latest: datetime

    def may_be(self, due: datetime) -> bool:
        """To the minute."""
        return self.earliest - _MINUTE < due < self.latest + _MINUTE

    def overlaps(self, other: "LmsDueDate") -> bool:
        return self.earliest <= other.latest and other.earliest <= self.latest

    @property
    def is_open(self) -> bool:
        """Whether it may be any time from the earliest on."""
        return self.latest == _NEVER

    def may_still_be(self, then: "LmsDueDate") -> bool:
        """Whether nothing shows it to have moved."""
        if then.is_open:
            return self.is_open and self.earliest <= then.earliest
        return self.overlaps(then)

    def __str__(self) -> str:
        if self.is_open:
            return f"{times.show(self.earliest)} or later"
        if self.earliest == self.latest:
            return times.show(self.latest)
        return f"between {times.show(self.earliest)} and {times.show(self.latest)}"


@dataclass(frozen=True)
class _LateRow:
    clock: str
    minutes: list[int]  # the least and the most by which it is late; empty if it no longer is
    zone: str  # "" if it came with no download
    due: str  # the course's, when the row was read

    def due_date(self, set_zone: tzinfo | None) -> LmsDueDate:
        clock = datetime.fromisoformat(self.clock).replace(second=0, microsecond=0)
        zone = times.read_zone(self.zone) if self.zone else set_zone
        if not self.minutes:
            return LmsDueDate(times.earliest(clock, zone), _NEVER)
        latest = times.latest(clock, zone) if zone else clock + times.MOST_BEHIND_UTC
        least, most = self.minutes
        return LmsDueDate(times.earliest(clock, zone) - most * _MINUTE, latest - least * _MINUTE)


def note_late_rows(
    course: Course,
    gradebook: Gradebook,
    roster: Roster,
    name: str,
    dated: str = "",
    zone: tzinfo | None = None,
) -> None:
    """Keep those of a worksheet, which may have come with a download that is `dated` so.

    Only a later download's row replaces a student's earlier ones, and not from an old worksheet.
    A row that shows no lateness tells nothing, unless work of theirs from no later a time was once
    shown as late.
    """
    kept = records.read(gradebook, Kind.LATE_ROWS, name) or {}
    if not roster.time_column or not roster_fits(course, gradebook, roster, name):
        return
    sheets = worksheets_of(course, gradebook, name)
    is_stale = bool(sheets) and WorksheetAges(sheets).settles_nothing(len(sheets) - 1)
    due = str(_due(gradebook, name) or "")
    newest = max((each.dated for each in last_receipts(gradebook, name)), default="")
    for row in roster.students:
        theirs = kept.setdefault(roster.id(row).lstrip("0"), {"dated": dated or newest, "rows": {}})
        if dated > theirs["dated"] and not is_stale:
            theirs.update(dated=dated, rows={})
        late = _read(roster, row, due, theirs.get("late_from"))
        if late and not "" < dated < theirs["dated"]:
            theirs["late_from"] = min(late.clock, theirs.get("late_from", late.clock))
            key = f"{late.clock} {late.minutes}"
            earlier = theirs["rows"].get(key, {}).get("zone", "")
            theirs["rows"][key] = asdict(
                replace(late, zone=times.zone_name(zone) if zone else earlier)
            )
    records.write(gradebook, Kind.LATE_ROWS, name, content=kept)
    gradebook.db.commit()


def _read(roster: Roster, row: Row, due: str, late_from: str | None) -> _LateRow | None:
    """Lateness that is counted from a student's own deadline says nothing of the class's."""
    minutes, clock = roster.minutes_late(row), roster.modified(row)
    if not clock or (roster.extension(row) and not roster.may_be_due_date(row)):
        return None
    is_taken_back = late_from and late_from <= clock.isoformat() and roster.shows_no_lateness(row)
    if not minutes and not is_taken_back:
        return None
    return _LateRow(clock.isoformat(), list(minutes or []), "", due)


def other_due_dates(gradebook: Gradebook, name: str) -> list[LmsDueDate]:
    """Those that are not the course's, and that the instructor has not overruled."""
    overruled = [
        LmsDueDate(*map(datetime.fromisoformat, each["between"]))
        for each in records.read(gradebook, Kind.KEPT_DUE_DATE, name) or []
        if each["due"] == str(_due(gradebook, name))
    ]
    differing = _differing(gradebook, name)
    return [each for each in differing if not any(map(each.may_still_be, overruled))]


def _differing(gradebook: Gradebook, name: str) -> list[LmsDueDate]:
    """Each as narrow as the rows allow."""
    kept, due = records.read(gradebook, Kind.LATE_ROWS, name) or {}, _due(gradebook, name)
    zone, found = known_zone(gradebook, name), list[LmsDueDate]()
    for row in (_LateRow(**each) for theirs in kept.values() for each in theirs["rows"].values()):
        shown = row.due_date(zone)
        # If the two agreed, the course's has been moved on purpose since.
        did_agree = row.due and shown.may_be(datetime.fromisoformat(row.due))
        if not due or did_agree or shown.may_be(due):
            continue
        if same := next(filter(shown.overlaps, found), None):
            found.remove(same)
            shown = LmsDueDate(max(shown.earliest, same.earliest), min(shown.latest, same.latest))
        found.append(shown)
    return found


def keep_due_date(course: Course, gradebook: Gradebook, name: str) -> str:
    """Let the course's count, despite those that the LMS has shown. Returns what to say."""
    due, others = str(_due(gradebook, name)), _differing(gradebook, name)
    where = course, gradebook, name
    if not (UnflaggedUploads(*where, OwnDeadlines(*where)).keep_due_date() or others):
        return "The LMS has shown no other due date."
    content = [{"due": due, "between": [str(each.earliest), str(each.latest)]} for each in others]
    records.write(gradebook, Kind.KEPT_DUE_DATE, name, content=content)
    gradebook.db.commit()
    shown = "; ".join(map(str, others)) or "work that came after it needs its time"
    return f"That due date counts, and not the LMS's: {shown}."


def doubt_about_due_date(name: str, due: datetime, other: LmsDueDate) -> str:
    return (
        f"By the lateness that a worksheet shows, the LMS's due date is {other}, and not "
        f"{times.show(due)}. For the whole class, run `course release {name}` with --due TIME, or "
        "with --keep-due-date; or if the worksheet's zone was wrong, collect it again with "
        "--time-zone."
    )


def _due(gradebook: Gradebook, name: str) -> datetime | None:
    with suppress(CourseError):
        return Course.assignment(gradebook, name).duedate
    return None
