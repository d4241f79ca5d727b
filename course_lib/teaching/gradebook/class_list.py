"""Whom an id or a name means in a set, though it may have been entered before anyone was known.

The class is everyone who has handed any set in, and everyone in the LMS's files of marks.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.people import People, Person, remember_shared_names, students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.receipts import label, sender
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import VENDORS, vendor_of
from course_lib.teaching.names import id_key, printable, search_key

_LONGEST = 100


@dataclass(eq=False)
class Member:
    """Someone in the class, as seen from one set."""

    person: Person
    student: str = ""  # their id in the set, or the one that they would have
    upload: Upload | None = None  # it names no file if they have handed nothing in
    is_present: bool = False  # whether the set has anything of theirs
    is_known: bool = True  # if not, there is only what the instructor typed
    lists: set[str] = field(default_factory=set)  # those that have a row for them
    spellings: set[str] = field(default_factory=set)  # of their names
    aliases: list[str] = field(default_factory=list)  # their other ids that the set has
    is_joined_by_name: bool = False  # whether only a name connects some of those
    #: The ids of others whose work may be theirs, where the name fits several rows.
    namesakes: set[str] = field(default_factory=set)
    #: Whether `student` has a folder in submitted/, and whether it was graded.
    has_work: tuple[bool, bool] = (False, False)
    lasting_id: str = ""  # if they handed nothing in: the one that they have in other sets

    @property
    def folder(self) -> str:
        """That of their feedback."""
        return self.lasting_id or self.student

    @property
    def label(self) -> str:
        if self.is_present:
            return label(self.student, self.upload)
        name = self.person.name
        if search_key(name) in search_key(self.student):
            return self.student
        return f"{self.student} {name}"

    def differs_from(self, other: "Member") -> bool:
        """Whether they are certainly two people."""
        return bool(self.lists & other.lists) or self.person.differs_from(other.person)

    def take_in(self, other: "Member") -> None:
        """They have turned out to be one person."""
        if other.is_present:
            self.aliases += [other.student, *other.aliases]
            self.person.ids.add(("alias", id_key(other.student)))
            self.upload = self.upload or other.upload
        self.person.students = other.person.students | self.person.students
        self.person.ids |= other.person.ids
        self.person.names += other.person.names
        self.lists |= other.lists
        self.spellings |= other.spellings
        self.namesakes |= other.namesakes


class ClassList:
    """As seen from the set `name`, or with "" from none. Reading it changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str = "") -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._unknown: dict[str, Member] = {}

    @cached_property
    def members(self) -> list[Member]:
        members = list(map(self._member, self._people))
        by_number = defaultdict(list)  # a collected folder may have been copied or renamed
        for member in members:
            if member.is_present and member.upload:
                by_number[member.upload.lms, member.upload.id].append(member)
        for same in by_number.values():
            _merge(members, same)
        for scope in dict.fromkeys([self._name, ""]):
            if stored := records.read(self._gradebook, Kind.CLASS_LIST, scope):
                _add_rows(members, scope, stored["lms"], stored["rows"], self._people)
        _join_work_without_a_row(members)
        return members

    def find(self, wanted: str, *, for_this_set: bool = False) -> list[Member]:
        """All whom it may mean. If it fits nobody, that is one member who is not `is_known`.

        An id that the LMS gives for one assignment counts only `for_this_set`.
        """
        found = [member for member in self.members if member.person.has_id(wanted)]
        if not found and for_this_set:
            found = [
                member
                for member in self.members
                if member.upload and wanted in (member.student, member.upload.id)
            ]
        if len(found) == 1 and not found[0].is_present:
            found += [
                member
                for member in self.members
                if member.is_present and member.spellings & found[0].spellings
                if not member.differs_from(found[0]) or self._may_have_new_id(found[0], member)
            ]
        spelt = spellings(wanted)
        found = found or [member for member in self.members if member.spellings & spelt]
        return found or [self._stranger(wanted)]

    def doubt(self, wanted: str, found: list[Member]) -> str:
        """What to say if the members `found` are not one known person, or else ""."""
        if len(found) > 1:
            return f"{wanted!r} could be any of {', '.join(member.label for member in found)}"
        if found[0].is_known:
            return ""
        labels = {key: member.label for member in self.members for key in member.spellings}
        near = get_close_matches(search_key(wanted), labels, n=1, cutoff=0.8)
        return f"{wanted!r} fits nobody so far" + (f" (is it {labels[near[0]]}?)" if near else "")

    def is_unlisted(self, member: Member) -> bool:
        """Whether the LMS's file for this set has been seen, and has no row for them."""
        is_seen = records.read(self._gradebook, Kind.CLASS_LIST, self._name)
        return bool(is_seen) and self._name not in member.lists

    def are_the_same(self, one: str, other: str) -> bool:
        """Whether two things that the instructor typed mean one person."""
        if id_key(one) == id_key(other):
            return True
        found = self.find(one, for_this_set=True)
        return len(found) == 1 and found == self.find(other, for_this_set=True)

    def require_usable(self, wanted: str) -> None:
        """Refuse what could never mean one person."""
        if not search_key(wanted) or len(wanted) > _LONGEST or wanted != printable(wanted):
            raise CourseError(f"{wanted[:_LONGEST]!r} is not an id, an e-mail address or a name")
        if len(found := self.find(wanted, for_this_set=True)) > 1:
            raise CourseError(f"{self.doubt(wanted, found)}; give an id or an e-mail address")

    def _may_have_new_id(self, absent: Member, namesake: Member) -> bool:
        """An e-mail address may change in the course of a term."""
        in_one_set = absent.person.students.keys() & namesake.person.students.keys()
        return self.is_unlisted(absent) and not in_one_set and not absent.lists & namesake.lists

    @cached_property
    def _people(self) -> People:
        return People(self._course, self._gradebook)

    def _member(self, person: Person) -> Member:
        names = person.names or person.students.values()  # a folder may be named for its owner
        member = Member(person, spellings={key for name in names for key in spellings(name)})
        if student := person.students.get(self._name):
            member.student, member.is_present = student, True
            member.upload = sender(self._course, self._gradebook, self._name, student)
            member.has_work = (
                self._course.set_folder("submitted", self._name, student).is_dir(),
                bool(read_grading(self._gradebook, self._name, student)),
            )
            return member
        name, member.student = list(person.students.items())[-1]
        upload = sender(self._course, self._gradebook, name, member.student)
        if not upload or (upload.lms, id_key(upload.id)) in person.ids:
            member.lasting_id = member.student
        if upload and vendor_of(upload).ids_last_all_term:
            member.upload = Upload(upload.lms, upload.id, upload.name, "")
        elif upload and self._name:  # that id may be someone else's in this set
            member.student = _as_folder(upload.name)
        return member

    def _stranger(self, wanted: str) -> Member:
        key = min(spellings(wanted), default=wanted) if " " in wanted else id_key(wanted)
        member = Member(Person({}, [wanted], set()), _as_folder(wanted), is_known=False)
        return self._unknown.setdefault(key, member)


class FolderOwner:
    """Whose a folder that was made by hand may be, by all that any set knows under its name."""

    def __init__(self, gradebook: Gradebook, student: str) -> None:
        self._ids = {id_key(student)}
        self._spellings = _folder_spellings(student)
        for each in gradebook.assignments:
            known = records.read(gradebook, Kind.IDENTITY, each.name, student) or {}
            self._ids.update(map(id_key, known.get("ids", {}).values()))

    def has_id(self, ids: Iterable[str]) -> bool:
        return not self._ids.isdisjoint(map(id_key, ids))

    def has_name(self, name: str) -> bool:
        return bool(self._spellings & spellings(name.replace("-", " ")))


def spellings(name: str) -> set[str]:
    """A name with any of its words first, since "Ann Lee" may be "Lee, Ann" or "leeann"."""
    words = [key for word in re.split(r"[\s,]+", name) if (key := search_key(word))]
    return {"".join(words[first:] + words[:first]) for first in range(len(words))}


def _folder_spellings(student: str) -> set[str]:
    """Those of the name in a folder's, as in "Ann-Lee-11"."""
    return spellings(re.sub(r"[\W\d_]+", " ", student))


def remember_class(gradebook: Gradebook, roster: Roster, name: str = "") -> None:
    """Keep who is in the LMS's file, of the set `name` or of any. The caller commits."""
    remember_shared_names(gradebook, roster)
    rows = {
        roster.id(row): {"name": printable(roster.name(row)), "ids": roster.lasting_ids(row)}
        for row in roster.students
    }
    records.write(gradebook, Kind.CLASS_LIST, content={"lms": roster.lms, "rows": rows})
    if name:
        earlier = records.read(gradebook, Kind.CLASS_LIST, name)
        if earlier and earlier["lms"] == roster.lms:  # a file may hold one section of the class
            again = list(rows.values())
            rows = {key: row for key, row in earlier["rows"].items() if row not in again} | rows
        records.write(gradebook, Kind.CLASS_LIST, name, content={"lms": roster.lms, "rows": rows})


def remember_class_if_it_fits(
    course: Course, gradebook: Gradebook, roster: Roster, name: str
) -> None:
    """Another assignment's file fits nobody, and its ids must not be taken for this set's."""
    if roster_fits(course, gradebook, roster, name):
        remember_class(gradebook, roster, name)
        gradebook.db.commit()


def roster_fits(course: Course, gradebook: Gradebook, roster: Roster, name: str) -> bool:
    """Whether the LMS's file has a row for anyone who handed the set `name` in."""
    has_a_row = any(_with_rows(course, gradebook, roster, name))
    return has_a_row and not other_set_of(course, gradebook, roster, name)


def other_set_of(course: Course, gradebook: Gradebook, roster: Roster, name: str) -> str:
    """The set whose file this is, if that is not `name`. A folder's lasting id is in them all."""
    if not roster.passing_ids or has_uploads_of(course, gradebook, roster, name):
        return ""
    others = [each for each in course.sets() if each != name]
    owners = [each for each in others if has_uploads_of(course, gradebook, roster, each)]
    if not is_in_class_list(gradebook, roster, name):  # no work may have come through the LMS
        owners += [each for each in others if is_in_class_list(gradebook, roster, each)]
    return owners[0] if owners else ""


def has_uploads_of(course: Course, gradebook: Gradebook, roster: Roster, name: str) -> bool:
    """Whether the file has a row for anyone whose work on the set came through the LMS."""
    students = _with_rows(course, gradebook, roster, name)
    return any(sender(course, gradebook, name, student) for student in students)


def is_in_class_list(gradebook: Gradebook, roster: Roster, name: str) -> bool:
    """Whether an earlier file of the set had any of these rows."""
    stored = records.read(gradebook, Kind.CLASS_LIST, name)
    return bool(stored) and any(roster.id(row) in stored["rows"] for row in roster.students)


def _with_rows(course: Course, gradebook: Gradebook, roster: Roster, name: str) -> Iterator[str]:
    for student in students_of(course, gradebook, name):
        with suppress(CourseError):
            roster.find(student, sender(course, gradebook, name, student))
            yield student


def _add_rows(
    members: list[Member], scope: str, lms: str, rows: dict[str, Any], people: People
) -> None:
    """Join each row of a stored file to the member whose it is, or else add a member."""
    vendor = next(vendor for vendor in VENDORS if vendor.name == lms)
    # Whether a row's id is the one that a download of this set would show.
    has_download_ids = vendor.ids_last_all_term or bool(scope and vendor.roster.passing_ids)
    name_counts = Counter(key for row in rows.values() for key in spellings(row["name"]))
    for number, row in rows.items():
        ids = row["ids"] | ({lms: number} if vendor.ids_last_all_term else {})
        person = Person({}, [row["name"]], {(kind, id_key(value)) for kind, value in ids.items()})
        person.listed_ids = row["ids"]
        listed = Member(person, lists={scope}, spellings=spellings(row["name"]))
        listed.student = _as_folder(next(iter(row["ids"].values()), row["name"]))
        if not vendor.roster.passing_ids:
            listed.student = _as_folder(number)
        if has_download_ids:
            listed.upload = Upload(lms, number, row["name"], "")
            listed.student = vendor.student_id(listed.upload)
        is_name_unique = all(name_counts[key] == 1 for key in listed.spellings)
        is_name_unique &= not people.is_shared(row["name"])  # a file may hold one section
        if not (member := _owner(members, listed, is_name_unique)):
            members.append(listed)
            continue
        member.person.ids |= person.ids
        member.person.listed_ids = person.listed_ids | member.person.listed_ids
        member.person.names += filter(None, person.names)
        member.lists |= listed.lists
        member.spellings |= listed.spellings
        if not member.is_present and not member.upload and (listed.upload or row["ids"]):
            member.student, member.upload = listed.student, listed.upload


def _owner(members: list[Member], listed: Member, is_name_unique: bool) -> Member | None:
    """The one member who has an id of the row's, or failing that its name.

    If several have its ids, and the set has work of one of them, they are merged.
    """
    free = [member for member in members if not member.lists & listed.lists]
    values = {value for _, value in listed.person.ids}
    owners = [
        member
        for member in free
        if member.person.ids & listed.person.ids
        or values & member.person.given_ids
        or _folder_id(member) in values
        or _has_same_number(member.upload, listed.upload)
        or _is_filed_by_number(member, listed)
    ]
    namesakes = [
        member
        for member in free
        if is_name_unique and member.spellings & listed.spellings
        if not member.differs_from(listed) and not _has_another_number(member, listed)
    ]
    if present := [member for member in owners if member.is_present]:
        uploaders = [member for member in namesakes if member.is_present and member.upload]
        if len(uploaders) == 1 and not any(member.upload for member in present):
            owners += uploaders  # a download may have none of the file's ids
        return _merge(members, owners)
    if len(owners) != 1:
        owners = namesakes
    return owners[0] if len(owners) == 1 else None


def _join_work_without_a_row(members: list[Member]) -> None:
    """Work that has no row, and the name of other work, may be another attempt of that student's.

    It may have come by e-mail, or through a second assignment that numbers the class anew.
    """
    with_work = [m for m in members if m.is_present and (m.upload or any(m.has_work))]
    for work in with_work:
        if work.lists:
            continue
        alike = [m for m in members if m is not work and _may_have_done(m, work)]
        rows, others = [m for m in alike if m.lists], [m for m in alike if m in with_work]
        if len(rows) == 1 and others:
            _merge(members, [*rows, work]).is_joined_by_name = True
        elif rows:
            for other in others:
                work.namesakes.add(other.student)
                other.namesakes.add(work.student)


def _may_have_done(member: Member, work: Member) -> bool:
    """Whether they have the name on the `work`, and no id of its author's says otherwise."""
    names = work.spellings if work.upload else work.spellings | _folder_spellings(work.student)
    if not member.spellings & names:
        return False
    if work.upload and vendor_of(work.upload).ids_may_last and _has_another_number(member, work):
        return False
    ids = work.person.known_ids
    return not ids or any(map(member.person.has_id, ids))


def _merge(members: list[Member], same: list[Member]) -> Member:
    """Leave one of the `same` among the `members`, with the id under which their work lies."""
    kept = max(same, key=lambda member: (member.has_work, member.is_present))
    for other in same:
        if other is not kept:
            kept.take_in(other)
            members.remove(other)
    return kept


def _is_filed_by_number(member: Member, listed: Member) -> bool:
    """Whether a folder that was made by hand is named for the row's number in this set."""
    if not member.is_present or not listed.upload:
        return False
    return _folder_id(member) in (id_key(listed.upload.id), id_key(listed.student))


def _folder_id(member: Member) -> str | None:
    """The name of a folder that was made by hand, unless that is known to be another's id."""
    is_theirs = not member.upload and member.student not in member.person.misnamed
    return id_key(member.student) if is_theirs else None


def _has_another_number(member: Member, listed: Member) -> bool:
    """A file may hold one section of the class, and a namesake may be in another."""
    one, other = member.upload, listed.upload
    return bool(one and other and one.lms == other.lms and not _has_same_number(one, other))


def _has_same_number(one: Upload | None, other: Upload | None) -> bool:
    return bool(one and other and one.lms == other.lms and id_key(one.id) == id_key(other.id))


def _as_folder(text: str) -> str:
    return "-".join(re.findall(r"[\w@.+]+", text)).lstrip(".") or "student"
