"""Whom an id or a name means in a set, though it may have been entered before anyone was known.

The class is everyone who has handed any set in, and everyone in the LMS's files of marks.
"""

from collections import defaultdict
from difflib import get_close_matches
from functools import cached_property

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.joining import (
    add_rows,
    join_work_of_two_assignments,
    join_work_without_a_row,
    merge,
)
from course_lib.teaching.gradebook.members import Member, as_folder, spellings
from course_lib.teaching.gradebook.people import People, Person
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.namesakes import came_apart
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import vendor_of
from course_lib.teaching.names import id_key, printable, search_key

_LONGEST = 100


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
            merge(members, same)
        for scope in dict.fromkeys([self._name, ""]):
            if stored := records.read(self._gradebook, Kind.CLASS_LIST, scope):
                add_rows(members, scope, stored["lms"], stored["rows"], self._people)
        join_work_without_a_row(members)
        join_work_of_two_assignments(members, came_apart(self._gradebook, self._name))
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

    def others_than(self, absent: str) -> list[str]:
        """The ids of all who have handed the set in, of whom the instructor says this is none."""
        member, *others = self.find(absent, for_this_set=True)
        if member.has_handed_in and not others:
            raise CourseError(
                f"{absent!r} is {member.label}, who is among the students of {self._name}"
            )
        return [each.student for each in self.members if each.has_handed_in]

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
            member.student, member.is_present, member.set_name = student, True, self._name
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
            member.student = as_folder(upload.name)
        return member

    def _stranger(self, wanted: str) -> Member:
        key = min(spellings(wanted), default=wanted) if " " in wanted else id_key(wanted)
        member = Member(Person({}, [wanted], set()), as_folder(wanted), is_known=False)
        return self._unknown.setdefault(key, member)
