"""One student under several ids in one set, as when work that came by e-mail is filed by hand."""

from functools import cached_property
from itertools import product

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.gradebook.people import Person, students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.history import Download, History
from course_lib.teaching.intake.receipts import last_receipt, sender


class Aliases:
    """Those of the set `name`. Reading them changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, in_set: ClassList, name: str) -> None:
        self._course, self._gradebook, self._in_set, self._name = course, gradebook, in_set, name

    def of(self, student: str) -> list[str]:
        """All their ids. The first is the one under which they have a mark."""
        member = self._members.get(student)
        return [member.student, *member.aliases] if member else [student]

    def doubt(self, student: str) -> str:
        """Why it is unclear which of their submissions counts, or ""."""
        if not (member := self._members.get(student)):
            return ""
        tell_apart = "give the id of each that has no row with `course identify`"
        if namesakes := ", ".join(sorted(member.namesakes)):
            return (
                f"The work of {namesakes} may be theirs, as no name tells them apart: {tell_apart}."
            )
        if len(folders := self._rival_folders(self.of(student))) < 2:
            return self._about_uploads(folders[0], self.of(student)) if folders else ""
        both, advice = " and ".join(folders), "leave only the one that counts"
        if member.is_joined_by_name:
            return f"{both} may be one student's: {advice}; or if not, {tell_apart}."
        return f"{both} are one student's: {advice}."

    def _about_uploads(self, folder: str, ids: list[str]) -> str:
        """Work that is filed by hand is weighed only against the uploads of its own id."""
        for each in ids:
            own = f"submitted/{each}/{self._name}/"
            downloads = History(self._course, self._gradebook, self._name, each).of(Download)
            sent = (file for download in downloads for file in download.files)
            if own != folder and (file := next((f for f in sent if f.may_be_other_work), None)):
                return (
                    f"They also uploaded {file.upload.file!r}, as {each}: move {folder} to {own}, "
                    "and grade it there."
                )
        return ""

    def _rival_folders(self, ids: list[str]) -> list[str]:
        """Those with a notebook; and if one was uploaded, those with only other uploads."""
        course, gradebook, name = self._course, self._gradebook, self._name
        rivals = [s for s in ids if course.set_folder("submitted", name, s).is_dir()]
        rivals = rivals or [s for s in ids if read_grading(gradebook, name, s)]
        folders = [f"submitted/{each}/{name}/" for each in rivals]
        if any(last_receipt(gradebook, name, each) for each in rivals):
            folders += [
                f"downloaded/{name}/{each}/"
                for each in ids
                if each not in rivals and not last_receipt(gradebook, name, each)
                if (course.downloaded(name) / each).is_dir()
            ]
        return folders

    @cached_property
    def _members(self) -> dict[str, Member]:
        """Those who have or may have several ids, under each."""
        members = self._in_set.members if self._may_be_any() else []
        several = (member for member in members if member.aliases or member.namesakes)
        return {each: member for member in several for each in [member.student, *member.aliases]}

    def _may_be_any(self) -> bool:
        """Usually there cannot be, and then the other sets need not be read."""
        arrangements = product([Kind.ACCOMMODATIONS, Kind.PARTNERS], ["", self._name])
        if any(records.read(self._gradebook, *each) for each in arrangements):
            return True  # they are read anyway
        where = self._course, self._gradebook, self._name
        uploads = [sender(*where, student) for student in students_of(*where)]
        names = [upload.name for upload in uploads if upload]
        is_listed = names or records.read(self._gradebook, Kind.CLASS_LIST)
        if len(names) < len(uploads) and is_listed:
            return True
        return len(set(names)) < len(names)


def join_aliases(course: Course, gradebook: Gradebook, people: list[Person]) -> list[Person]:
    """The `people`, with one for each student who surely has several ids in a set."""
    by_work = {whose: person for person in people for whose in person.students.items()}
    counting = {}  # for each alias, the id that has the mark
    for name in {name for name, _ in by_work}:
        aliases = Aliases(course, gradebook, ClassList(course, gradebook, name), name)
        for student in (each.students[name] for each in people if name in each.students):
            if (first := aliases.of(student)[0]) != student and not aliases.doubt(student):
                counting[name, student] = first
    for (name, alias), student in sorted(counting.items()):
        kept, other = by_work[name, student], by_work[name, alias]
        both = [*kept.students.items(), *other.students.items()]
        ids = [(each, counting.get((each, who), who)) for each, who in both]
        if kept is not other and len(students := dict(ids)) == len(set(ids)):
            kept.take_in(other)
            kept.students, kept.names = students, sorted(kept.names, key=len)
            by_work = {whose: kept if each is other else each for whose, each in by_work.items()}
    return list(dict.fromkeys(by_work.values()))
