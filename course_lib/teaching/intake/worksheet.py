"""Entering a student's row of the LMS's worksheet in their history."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, tzinfo
from typing import Any

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records, terms
from course_lib.teaching.gradebook.kept_rows import KeptRow
from course_lib.teaching.gradebook.members import FolderOwner, Member, spellings
from course_lib.teaching.gradebook.people import remember_row, remember_shared_names
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake import handing_in
from course_lib.teaching.intake.history import History, WorksheetRow, download_key
from course_lib.teaching.intake.receipts import (
    is_superseded,
    last_receipts,
    read_receipt,
    write_receipt,
)
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import folder_name, id_key, printable, same_person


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
        seen = History(self.course, self.gradebook, self.name, student).of(WorksheetRow)
        if fact not in seen and (kept := self._superseded(row, fact)):
            kept.forget(self.gradebook, self.name)
        _add_rows(self.course, self.gradebook, self.name, student, [fact])
        return fault

    def keep_early_rows(self, senders: Mapping[str, Upload], dated: str) -> None:
        """Keep the rows that fit none of the `senders`, until work of theirs is collected."""
        remember_shared_names(self.gradebook, self.roster)
        taken = set()
        for student, upload in senders.items():
            with suppress(CourseError):
                taken.add(self.roster.find(student, upload).line)
        for row in (row for row in self.roster.students if row.line not in taken):
            number = self.roster.id(row).lstrip("0")
            fact, _ = self._read(row, dated, download_key(dated, []))
            whose = Kind.EARLY_ROWS, self.name, f"{self.roster.lms} {number}"
            kept = records.read(self.gradebook, *whose) or []
            if all(WorksheetRow(**each["row"]) != fact for each in kept):
                folder = folder_name(printable(self.roster.name(row)), number)
                if self._superseded(row, fact):  # no history takes its place as yet
                    KeptRow.of(self.roster, row).before_any_work().write(self.gradebook, self.name)
                ids = [number, folder.casefold(), *sorted(self.roster.other_ids_of(row))]
                kept.append({"name": self.roster.name(row), "ids": ids, "row": asdict(fact)})
                records.write(self.gradebook, *whose, content=kept)
        self.gradebook.db.commit()

    def _superseded(self, row: Row, fact: WorksheetRow) -> KeptRow | None:
        """What an export read of this row, unless that may be newer and shows more."""
        kept = KeptRow.read(self.gradebook, self.name, self.roster.id(row))
        if not kept or "" < fact.modified < kept.listed.clock:
            return None
        shows_more = any(
            (each.extension and not fact.until and not fact.unread)
            or (each.clock and each.not_submitted and not fact.state)
            or each.clock > fact.modified
            for each in (kept.listed, *kept.listed.rivals)
            if each.clock >= fact.modified
        )
        return kept if not shows_more or self._is_newest(fact.dated) else None

    def _is_newest(self, dated: str) -> bool:
        """Whether a download is later than all that were collected before."""
        return all(dated > each.dated for each in last_receipts(self.gradebook, self.name))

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
    course: Course, gradebook: Gradebook, name: str, student: str, upload: Upload
) -> None:
    """Give a student the rows that were read before any of their work was collected."""
    kept = records.read(gradebook, Kind.EARLY_ROWS, name, f"{upload.lms} {upload.id.lstrip('0')}")
    theirs = [
        each for each in kept or [] if not each["name"] or same_person(each["name"], upload.name)
    ]
    if theirs:
        _add_rows(
            course, gradebook, name, student, [WorksheetRow(**each["row"]) for each in theirs]
        )


def unclaimed_extension(gradebook: Gradebook, name: str, student: str) -> datetime | None:
    """The longest, in UTC, that a worksheet gives someone whose folder was made by hand."""
    return _longest_extension(_unclaimed_rows(gradebook, name, student))


def unclaimed_changes(
    gradebook: Gradebook, name: str, student: str
) -> Iterator[tuple[str, datetime]]:
    """When the LMS has work of theirs as changed: on its clock, and in UTC."""
    for row in _unclaimed_rows(gradebook, name, student):
        if row.modified:
            clock = datetime.fromisoformat(row.modified)
            yield row.modified, times.earliest(clock, times.read_zone(row.zone))


def _unclaimed_rows(gradebook: Gradebook, name: str, student: str) -> list[WorksheetRow]:
    if not (kept := _all_early_rows(gradebook, name)):
        return []
    owner = FolderOwner(gradebook, student)
    theirs = [each for each in kept if owner.has_id(each.get("ids", []))]
    theirs = theirs or [each for each in kept if owner.has_name(each["name"])]
    return [WorksheetRow(**each["row"]) for each in theirs]


def _all_early_rows(gradebook: Gradebook, name: str) -> list[dict[str, Any]]:
    return [
        each
        for key in records.students_with(gradebook, Kind.EARLY_ROWS, name)
        for each in records.read(gradebook, Kind.EARLY_ROWS, name, key)
    ]


def extension_under_another_number(
    gradebook: Gradebook, name: str, member: Member
) -> datetime | None:
    """The longest, in UTC, that they have in another of the LMS's assignments for the set."""
    rows = []
    for each in _all_early_rows(gradebook, name):
        number, _, *ids = each.get("ids", ["", ""])
        if known := member.person.known_ids:
            is_theirs = not known.isdisjoint(map(id_key, ids))
        else:
            is_theirs = name not in member.lists and bool(
                spellings(each["name"]) & member.spellings
            )
        if is_theirs and member.upload and id_key(number) != id_key(member.upload.id):
            rows.append(WorksheetRow(**each["row"]))
    return _longest_extension(row for row in rows if not row.may_be_due_date)


def unread_extensions(
    course: Course, gradebook: Gradebook, name: str, student: str, upload: Upload | None
) -> Iterator[tuple[str, datetime]]:
    """Each in a student's rows that is not one time, and the latest in UTC that it may mean."""
    rows = History(course, gradebook, name, student).of(WorksheetRow)
    rows = rows or _unclaimed_rows(gradebook, name, upload.id.lstrip("0") if upload else student)
    for place, row in enumerate(rows):
        if not row.unread:
            continue
        if not (clock := times.read_clock(row.unread)):
            yield row.unread, datetime.max
        elif all(later.until != _clock(clock) for later in rows[place:]):  # in another zone
            yield row.unread, times.latest(clock, times.read_zone(row.zone))


def early_extensions(
    gradebook: Gradebook, name: str, who: Upload
) -> tuple[datetime | None, datetime | None]:
    """For someone who has handed nothing in: what all the newest rows give, and the longest."""
    read = early_rows(gradebook, name, who)
    rows = {(row.dated, row.until): row for row in read}.values()  # in the zone last given
    newest = max((row.dated for row in rows), default="")
    ends = [_longest_extension([row]) for row in rows if row.dated in (newest, "")]
    return min(ends, key=lambda end: end or datetime.min, default=None), _longest_extension(rows)


def is_listed_as_handed_in(gradebook: Gradebook, name: str, who: Upload) -> bool:
    """For someone of whom nothing was collected: whether their newest row shows a submission."""
    rows = early_rows(gradebook, name, who)
    newest = max(rows, key=lambda row: (row.dated, row.collected), default=None)
    return bool(newest and newest.modified and not newest.state)


def early_rows(gradebook: Gradebook, name: str, who: Upload) -> list[WorksheetRow]:
    """Those with their number that fitted no collected work when they were read."""
    kept = records.read(gradebook, Kind.EARLY_ROWS, name, f"{who.lms} {who.id.lstrip('0')}")
    return [WorksheetRow(**each["row"]) for each in kept or []]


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
