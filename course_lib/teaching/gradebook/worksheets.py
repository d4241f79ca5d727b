"""Every worksheet that any command has read, kept whole. Its set is worked out when it is used."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any, Self

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.listed import Listed
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.history import WorksheetRow
from course_lib.teaching.intake.receipts import last_receipts, sender
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row
from course_lib.teaching.names import folder_name, id_key, printable, same_person


@dataclass(frozen=True)
class KeptRow:
    number: str
    name: str
    ids: list[str]  # all for which a folder may be named
    lasting_ids: list[str]
    had_work: bool  # whether any had been collected under this number when the row was read
    listed: Listed
    fact: WorksheetRow | None  # if it came with a download
    minutes_late: list[int] = field(default_factory=list)  # the least and the most, if it says

    @classmethod
    def of(cls, roster: Roster, row: Row, had_work: bool, fact: WorksheetRow | None) -> Self:
        number, name = id_key(roster.id(row)), roster.name(row)
        ids = [number, folder_name(printable(name), number), *roster.other_ids_of(row)]
        lasting = sorted(map(id_key, roster.lasting_ids(row).values()))
        ids, late = sorted(set(map(id_key, ids))), list(roster.minutes_late(row) or [])
        return cls(number, name, ids, lasting, had_work, Listed.of(roster, row), fact, late)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        listed = Listed(**fields["listed"] | {"rivals": ()})
        fact = fields["fact"] and WorksheetRow(**fields["fact"])
        return cls(**{**fields, "listed": listed, "fact": fact})


@dataclass(frozen=True)
class KeptWorksheet:
    rows: dict[str, KeptRow]  # by number
    given_for: str  # a set, or ""
    is_of_groups: bool  # if so, the numbers in a download are not those of the rows
    is_newest: bool  # whether it came with a download that was later than all before it

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        rows = {number: KeptRow.from_fields(row) for number, row in fields["rows"].items()}
        return cls(**{**fields, "rows": rows})


def keep_worksheet(
    course: Course,
    gradebook: Gradebook,
    roster: Roster,
    given_for: str = "",
    facts: Mapping[int, WorksheetRow] | None = None,
    senders: Iterable[str] = (),
) -> None:
    """If it came with a download, there are `facts` by line, and the numbers of the `senders`."""
    if not roster.time_column:
        return
    facts, with_work = facts or {}, set(map(id_key, senders))
    if any(map(roster.shows_work, roster.students)):  # or else it is from before any came
        for name in [given_for] if given_for else _sets(course, gradebook):
            with_work.update(_senders(course, gradebook, name))
    rows = [
        KeptRow.of(roster, row, id_key(roster.id(row)) in with_work, facts.get(row.line))
        for row in roster.students
    ]
    dated = max((fact.dated for fact in facts.values()), default="")
    earlier = [receipt.dated for receipt in last_receipts(gradebook, given_for)]
    is_newest = bool(earlier) and dated > max(earlier)
    new = KeptWorksheet(
        {row.number: row for row in rows}, given_for, bool(roster.objection), is_newest
    )
    kept = _stored(gradebook)
    if not kept or KeptWorksheet.from_fields(kept[-1]) != new:
        records.write(gradebook, Kind.WORKSHEET, "", f"{len(kept):06}", content=asdict(new))
        gradebook.db.commit()


def worksheets_of(course: Course, gradebook: Gradebook, name: str) -> list[KeptWorksheet]:
    """Those of all the set's assignments, in the order in which they were read.

    The numbers in downloads show a worksheet's set. Failing that, its use does, or the use of
    another with any of its numbers.
    """
    kept, senders = _stored(gradebook), cache(lambda of: _senders(course, gradebook, of))

    def has_work_of(sheet: dict[str, Any], of: str) -> bool:
        names = (
            (sheet["rows"][n]["name"], senders(of)[n]) for n in sheet["rows"] & senders(of).keys()
        )
        return any(sheet["given_for"] == of or not row or same_person(row, up) for row, up in names)

    def is_anothers(sheet: dict[str, Any]) -> bool:
        return any(has_work_of(sheet, of) for of in _sets(course, gradebook) if of != name)

    def is_shown(sheet: dict[str, Any]) -> bool:
        if (given_for := sheet["given_for"]) == name:
            return has_work_of(sheet, name) or not is_anothers(sheet)
        return has_work_of(sheet, name) and not (given_for and has_work_of(sheet, given_for))

    shown = list(map(is_shown, kept))
    numbers = {
        n for sheet, is_ours in zip(kept, shown, strict=True) if is_ours for n in sheet["rows"]
    }
    return [
        KeptWorksheet.from_fields(sheet)
        for sheet, is_ours in zip(kept, shown, strict=True)
        if is_ours or (not sheet["given_for"] and numbers & sheet["rows"].keys())
    ]


def _stored(gradebook: Gradebook) -> list[dict[str, Any]]:
    keys = records.keys(gradebook, Kind.WORKSHEET)
    return [records.read(gradebook, Kind.WORKSHEET, *key) for key in keys]


def _sets(course: Course, gradebook: Gradebook) -> set[str]:
    return {*course.sets(), *(each.name for each in gradebook.assignments)}


def _senders(course: Course, gradebook: Gradebook, name: str) -> dict[str, str]:
    """Their names, by number."""
    where = course, gradebook, name
    uploads = (sender(*where, student) for student in students_of(*where))
    return {id_key(upload.id): upload.name for upload in uploads if upload}
