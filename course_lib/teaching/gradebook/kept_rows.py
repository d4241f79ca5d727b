"""The rows of worksheets that were given to an export, or as a roster.

Each is kept under its number, even if it fits nobody yet. Whose it is is worked out with the mark.
"""

from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.members import FolderOwner, Member
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import id_key, same_person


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
    is_blank: bool = False  # if so, there is no row of their own, but only the rivals

    @classmethod
    def of(cls, roster: Roster, row: Row) -> Self:
        clock = modified.isoformat() if (modified := roster.modified(row)) else ""
        state, extension = roster.not_submitted(row), roster.extension(row)
        return cls(roster.lms, clock, state, extension, roster.may_be_due_date(row))

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        rivals = tuple(map(cls.from_fields, fields.get("rivals", ())))
        return replace(cls(**fields), rivals=rivals)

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


@dataclass(frozen=True)
class KeptRow:
    number: str
    name: str
    ids: list[str]  # all for which a folder may be named
    lasting_ids: list[str]
    is_of_groups: bool  # if so, the numbers in a download are not those of the rows
    listed: Listed

    @classmethod
    def of(cls, roster: Roster, row: Row) -> Self:
        number = id_key(roster.id(row))
        ids = sorted({number, *map(id_key, roster.other_ids_of(row))})
        lasting = sorted(map(id_key, roster.lasting_ids(row).values()))
        listed = Listed.of(roster, row)
        return cls(number, roster.name(row), ids, lasting, bool(roster.objection), listed)

    @classmethod
    def read(cls, gradebook: Gradebook, name: str, number: str) -> Self | None:
        fields = records.read(gradebook, Kind.EXPORTED_ROW, name, id_key(number))
        return cls(**fields | {"listed": Listed.from_fields(fields["listed"])}) if fields else None

    def write(self, gradebook: Gradebook, name: str) -> None:
        """The caller commits."""
        records.write(gradebook, Kind.EXPORTED_ROW, name, self.number, content=asdict(self))

    def forget(self, gradebook: Gradebook, name: str) -> None:
        """The caller commits."""
        records.write(gradebook, Kind.EXPORTED_ROW, name, self.number, content=None)

    def before_any_work(self) -> Self:
        """That nothing had been handed in says nothing against work that is collected later."""
        listed = self.listed
        return self if listed.clock else replace(self, listed=replace(listed, not_submitted=""))


def keep_rows(course: Course, gradebook: Gradebook, name: str, roster: Roster) -> None:
    """Keep what the file says of each student's work, so that it holds the mark in any export."""
    if not roster.time_column:
        return
    rows = [KeptRow.of(roster, row) for row in roster.students]
    kept = {
        row.number: r.listed for row in rows if (r := KeptRow.read(gradebook, name, row.number))
    }
    is_old = any(row.listed.is_older_than(kept[row.number]) for row in rows if row.number in kept)
    with_work = _numbers(course, gradebook, name, students_of(course, gradebook, name))
    for row in rows:
        listed = (row if row.number in with_work else row.before_any_work()).listed
        if earlier := kept.get(row.number):
            is_the_older = is_old and not "" < earlier.clock < listed.clock
            listed = earlier.beside(listed) if is_the_older else listed.beside(earlier)
        replace(row, listed=listed).write(gradebook, name)
    gradebook.db.commit()


def keep_rows_of_unknown_set(gradebook: Gradebook, roster: Roster) -> None:
    """Keep the extensions. A row's number will show its set, once work with it is collected."""
    for row in (KeptRow.of(roster, row) for row in roster.students if roster.time_column):
        if row.listed.extension and not row.listed.may_be_due_date:
            row.before_any_work().write(gradebook, "")
    gradebook.db.commit()


class KeptRows:
    """Those of the set `name`. Reading them changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name

    def of(self, student: str, upload: Upload | None, member: Member | None) -> Listed | None:
        """Their own row, with any that they have in another assignment for the set as rivals."""
        own = self._with_number(upload) if upload else None
        if not self._rows:
            return own.listed if own else None
        owner = FolderOwner(self._gradebook, student)
        ids = owner.ids | (member.person.known_ids if member else set())
        theirs = {row.number: row for each in sorted(ids) for row in self._by_id.get(each, [])}
        if upload:
            found = [own.listed if own else Listed(upload.lms, "", "", "", False, is_blank=True)]
            for row in theirs.values():
                if row != own and _fits(row, upload) and ids.intersection(row.lasting_ids):
                    found += _as_of_another_assignment(row.listed)
        else:
            found = [row.listed for row in theirs.values()] or self._by_name(owner)
        if all(each.is_blank for each in found):
            return None
        first, *others = found
        rivals = (each for row in others for each in [replace(row, rivals=()), *row.rivals])
        return replace(first, rivals=(*first.rivals, *rivals))

    def _with_number(self, upload: Upload) -> KeptRow | None:
        """A name may have changed, so only a row whose set is unknown must agree in that."""
        number = id_key(upload.id)
        row = self._rows.get(number)
        if not row and number not in self._listed:
            row = KeptRow.read(self._gradebook, "", number)
            row = row if row and same_person(row.name, upload.name) else None
        return row if row and _fits(row, upload) else None

    def _by_name(self, owner: FolderOwner) -> list[Listed]:
        """Of namesakes, the one whose row may bear on the mark."""
        alike = (row for row in self._rows.values() if owner.has_name(row.name))
        free = [row.listed for row in alike if self._taken.isdisjoint(row.ids)]
        return sorted(free, key=lambda listed: not listed.extension)[:1]

    @cached_property
    def _rows(self) -> dict[str, KeptRow]:
        where = self._gradebook, self._name
        numbers = records.students_with(self._gradebook, Kind.EXPORTED_ROW, self._name)
        return {number: row for number in numbers if (row := KeptRow.read(*where, number))}

    @cached_property
    def _by_id(self) -> dict[str, list[KeptRow]]:
        found = defaultdict(list)
        for row in self._rows.values():
            for each in row.ids:
                found[each].append(row)
        return found

    @cached_property
    def _listed(self) -> set[str]:
        """The numbers in any worksheet that is known to be the set's."""
        stored = records.read(self._gradebook, Kind.CLASS_LIST, self._name) or {"rows": {}}
        return set(map(id_key, stored["rows"]))

    @cached_property
    def _taken(self) -> set[str]:
        """The ids of those who have a folder."""
        students = self._course.students("submitted", self._name)
        numbers = _numbers(self._course, self._gradebook, self._name, students)
        return numbers.union(map(id_key, students))


def _fits(row: KeptRow, upload: Upload) -> bool:
    return row.listed.lms == upload.lms and not row.is_of_groups


def _as_of_another_assignment(listed: Listed) -> list[Listed]:
    """Only work or an extension there matters, since its status is not that of this work."""
    rows = [replace(each, not_submitted="", rivals=()) for each in (listed, *listed.rivals)]
    return [row for row in rows if row.clock or (row.extension and not row.may_be_due_date)]


def _numbers(course: Course, gradebook: Gradebook, name: str, students: list[str]) -> set[str]:
    uploads = (sender(course, gradebook, name, student) for student in students)
    return {id_key(upload.id) for upload in uploads if upload}
