"""Entering a student's row of the LMS's worksheet in their history."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.people import remember_row, remember_shared_names
from course_lib.teaching.gradebook.worksheets import KeptWorksheet, keep_worksheet
from course_lib.teaching.intake import handing_in
from course_lib.teaching.intake.history import History, WorksheetRow, download_key
from course_lib.teaching.intake.receipts import (
    is_superseded,
    read_receipt,
    write_receipt,
)
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import id_key, same_person


@dataclass(frozen=True)
class Worksheet:
    """That of the set `name`. Its times are on the clocks of `zone`."""

    course: Course
    gradebook: Gradebook
    name: str
    roster: Roster
    zone: tzinfo

    def enter(self, student: str, upload: Upload, dated: str, download: str) -> str:
        """Record the student's row, and their extension. Returns why it gives no time, or "".

        It came with the download that is `dated` so, where their files have the key `download`.
        """
        try:
            row = self.roster.find(student, upload)
        except CourseError as error:
            return str(error)
        remember_row(self.gradebook, self.name, student, self.roster, row)
        fact, fault = self._read(row, dated, download)
        _add_rows(self.course, self.gradebook, self.name, student, [fact])
        return fault

    def keep(self, senders: Iterable[Upload], dated: str) -> None:
        """Keep all its rows. It came with a download of these `senders` that is `dated` so."""
        remember_shared_names(self.gradebook, self.roster)
        key = download_key(dated, [])
        facts = {row.line: self._read(row, dated, key)[0] for row in self.roster.students}
        numbers = (upload.id for upload in senders)
        keep_worksheet(self.course, self.gradebook, self.roster, self.name, facts, numbers)

    def _read(self, row: Row, dated: str, download: str) -> tuple[WorksheetRow, str]:
        until, fault, text = None, "", self.roster.extension(row)
        try:
            until = _clock(times.read_time(text, self.zone)) if text else ""
            # Without its extension, a time would bring a penalty that is not due.
            when = times.read_time(self.roster.cell(row, self.roster.time_column), self.zone)
            handing_in.require_past(self.gradebook, self.name, when)
        except CourseError as error:
            fault = str(error)
        state = self.roster.not_submitted(row)
        fact = WorksheetRow(
            dated,
            download,
            modified=_clock(self.roster.modified(row)),
            until=until,
            state=f"{self.roster.lms} has it as {state}." if state else "",
            gives_time=not fault,
            zone=times.zone_name(self.zone),
            collected=times.now().isoformat(),
            may_be_due_date=bool(until) and self.roster.may_be_due_date(row),
            unread=text if until is None else "",
        )
        return fact, fault


def claim_early_rows(
    course: Course,
    gradebook: Gradebook,
    name: str,
    student: str,
    upload: Upload,
    worksheets: Iterable[KeptWorksheet],
) -> None:
    """Give a student the rows that were collected before any of their work was."""
    rows = filter(None, (each.rows.get(id_key(upload.id)) for each in worksheets))
    theirs = [row for row in rows if not row.name or same_person(row.name, upload.name)]
    facts = [row.fact for row in theirs if row.fact and row.listed.lms == upload.lms]
    seen = History(course, gradebook, name, student).of(WorksheetRow) if facts else []
    if new := [fact for fact in facts if not any(map(fact.is_read_as, seen))]:
        _add_rows(course, gradebook, name, student, new)


def unread_extensions(rows: list[WorksheetRow]) -> Iterator[tuple[str, datetime]]:
    """Each in a student's rows that is not one time, and the latest in UTC that it may mean."""
    for place, row in enumerate(rows):
        if not row.unread:
            continue
        if not (clock := times.read_clock(row.unread)):
            yield row.unread, datetime.max
        elif all(later.until != _clock(clock) for later in rows[place:]):  # in another zone
            yield row.unread, times.latest(clock, times.read_zone(row.zone))


def early_extensions(read: list[WorksheetRow]) -> tuple[datetime | None, datetime | None]:
    """For someone who has handed nothing in: what all their newest rows give, and the longest."""
    rows = {(row.dated, row.until): row for row in read}.values()  # in the zone last given
    newest = max((row.dated for row in rows), default="")
    ends = [
        None if row.may_be_due_date else _longest_extension([row])
        for row in rows
        if row.dated in (newest, "")
    ]
    return min(ends, key=lambda end: end or datetime.min, default=None), _longest_extension(rows)


def _longest_extension(rows: Iterable[WorksheetRow]) -> datetime | None:
    ends = [
        times.earliest(datetime.fromisoformat(row.until), times.read_zone(row.zone))
        for row in rows
        if row.until
    ]
    return max(ends, default=None)


def _add_rows(
    course: Course, gradebook: Gradebook, name: str, student: str, rows: list[WorksheetRow]
) -> None:
    """Commit them together with the extension that then follows."""
    history = History(course, gradebook, name, student)
    for row in rows:
        history.add(row)
    extension = handing_in.worksheet_rows(course, gradebook, name, student).extension
    terms.offer_extension(gradebook, name, student, extension)
    history.commit()


def follow_rows(course: Course, gradebook: Gradebook, name: str, student: str) -> Iterator[str]:
    """Pass on the time that all the student's rows give, and yield remarks for the instructor."""
    where = course, gradebook, name, student
    if not (seen := History(*where).of(WorksheetRow)):
        return
    rows, entered = handing_in.worksheet_rows(*where), handing_in.entered_time(*where)
    handing_in.stamp_listed_time(*where)
    receipt = read_receipt(*where)
    is_in_place = course.set_folder("submitted", name, student).is_dir()
    if receipt and is_in_place and not is_superseded(*where) and receipt.listed != rows.listed:
        write_receipt(*where, replace(receipt, listed=rows.listed))
    is_in_doubt = handing_in.is_of_unknown_origin(gradebook, name, student)  # `Doubts` tells of it
    if entered and rows.time and entered != rows.time and not is_in_doubt:
        yield handing_in.remark_on_times(entered, rows.time)
    if not entered and not rows.time and rows.is_of_earlier_attempt(seen[-1]):
        yield (
            "The worksheet gives no time: it has that of an earlier attempt, so download it again."
        )
    submission = course.submission(gradebook, name, student)
    if submission and (until := rows.extension):
        due, found = submission.assignment.duedate, "The worksheet has an extension until"
        if terms.is_extended_by_hand(gradebook, submission):
            yield f"{found} {times.show(until)}, but that of `course extend` stays."
        elif not due or until > due:
            yield f"{found} {times.show(until)}."


def _clock(when: datetime | None) -> str:
    return when.replace(tzinfo=None).isoformat() if when else ""
