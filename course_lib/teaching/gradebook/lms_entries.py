"""What the LMS's files of marks say against a mark for a set, such as that a student is excused."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.members import Member, spellings
from course_lib.teaching.gradebook.people import Person, students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.rosters import roster_fits
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row, number
from course_lib.teaching.names import id_key, printable, search_key


@dataclass(frozen=True)
class Entry:
    """One student's, in the last file that had a row for them. A plainly older one only adds."""

    name: str
    ids: dict[str, str]  # the lasting ones, by column
    objection: str  # to a 0
    clock: str = ""  # when the work was last changed, if the file says
    excuse: str = ""  # why they are to have no mark at all
    section: str = ""
    file: str = ""  # the same for all whose entries are from files of the same students

    def may_be_of(self, member: Member) -> bool:
        listed = Person({}, [], {(kind, id_key(value)) for kind, value in self.ids.items()})
        if any(map(member.person.has_id, self.ids.values())):
            return True
        is_namesake = bool(spellings(self.name) & member.spellings)
        return is_namesake and not listed.differs_from(member.person)


def remember_entries(
    course: Course,
    gradebook: Gradebook,
    roster: Roster,
    name: str,
    column: str | None = None,
    *,
    may_be_old: bool = False,
) -> None:
    """Keep those for the set `name`, if the file has its marks. A `column` serves again later.

    Until one is chosen, every column that may be the set's is heeded. A file that `may_be_old`
    only adds to what is kept.
    """
    if not column and (earlier := records.read(gradebook, Kind.LMS_COLUMN, name)):
        with suppress(CourseError):
            roster.mark_column(name, earlier)
            column = earlier
    with suppress(CourseError):
        if not (places := roster.fitting_columns(name, column)):
            return
        if roster.passing_ids and not _is_of_set(course, gradebook, roster, name):
            return
        if column and len(places) == 1:
            lasting_name = roster.assignments()[places[0]][-1]
            records.write(gradebook, Kind.LMS_COLUMN, name, content=lasting_name)
        kept = records.read(gradebook, Kind.LMS_ENTRIES, name) or {}
        file = {"file": files.digest(" ".join(sorted(map(roster.id, roster.students))).encode())}
        read = {
            roster.id(row): asdict(_entry(roster, row, places)) | file for row in roster.students
        }
        is_old = may_be_old or any(
            "" < read[key]["clock"] < kept[key].get("clock", "") for key in read if key in kept
        )
        for key, entry in read.items():
            for part in ("objection", "clock", "excuse") if is_old and key in kept else ():
                entry[part] = kept[key].get(part) or entry[part]
        records.write(gradebook, Kind.LMS_ENTRIES, name, content=kept | read)
        gradebook.db.commit()


def remember_other_sets(course: Course, gradebook: Gradebook, roster: Roster, name: str) -> None:
    """A file that is given for the set `name` may show who has been excused from another."""
    if roster.passing_ids:  # it is of one assignment
        return
    for other in [each.name for each in gradebook.assignments if each.name != name]:
        remember_entries(course, gradebook, roster, other, may_be_old=True)


def read_entries(gradebook: Gradebook, name: str) -> Iterator[Entry]:
    for fields in (records.read(gradebook, Kind.LMS_ENTRIES, name) or {}).values():
        yield Entry(**fields)


def excused(course: Course, gradebook: Gradebook, name: str) -> dict[str, str]:
    """Why a mark for the set `name` may count for nothing in the term, by student."""
    entries = [entry for entry in read_entries(gradebook, name) if entry.excuse]
    members = ClassList(course, gradebook, name).members if entries else []
    return {m.student: entry.excuse for m in members for entry in entries if entry.may_be_of(m)}


def _is_of_set(course: Course, gradebook: Gradebook, roster: Roster, name: str) -> bool:
    """Whether a file of one assignment has a student, or a group, who handed the set in."""
    where = course, gradebook, name
    uploads = filter(None, (sender(*where, student) for student in students_of(*where)))
    groups = set(map(search_key, roster.groups()))
    has_group = bool(groups) and any(search_key(upload.name) in groups for upload in uploads)
    return has_group or roster_fits(course, gradebook, roster, name)


def _entry(roster: Roster, row: Row, columns: list[int]) -> Entry:
    who = printable(roster.name(row)), roster.lasting_ids(row)
    clock = modified.isoformat() if (modified := roster.modified(row)) else ""
    objection = excuse = ""
    for column in columns:
        where = ""
        if len(columns) > 1:
            title = roster.sheet.header[column]
            where = f", under {title!r} (choose the set's with `course export --into --column`)"
        if why := roster.excuse(row, column):
            excuse = f"The student {why}, by {roster.lms}'s file{where}."
        if why := _objection(roster, row, column):
            objection = why + where
    section = printable(roster.section(row))
    return Entry(*who, objection, clock, excuse, section)


def _objection(roster: Roster, row: Row, column: int) -> str:
    if why := roster.closed(row, column):
        return f"the student {why}, by {roster.lms}'s file"
    if row[column].strip("- ") and number(row[column]) != 0:
        return f"{roster.lms}'s file has the mark {row[column]!r}"
    return ""
