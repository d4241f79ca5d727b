"""One student under several ids in one set, as when work that came by e-mail is filed by hand."""

from functools import cached_property
from itertools import product

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.receipts import sender


class Aliases:
    """Those of the set `name`. Reading them changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, in_set: ClassList, name: str) -> None:
        self._course, self._gradebook, self._in_set, self._name = course, gradebook, in_set, name

    def of(self, student: str) -> list[str]:
        """All their ids. The first is the one under which they have a mark."""
        return self._ids.get(student, [student])

    def doubt(self, student: str) -> str:
        """Why it is unclear which of their submissions counts, or ""."""
        if len(ids := self.of(student)) == 1:
            return ""
        rivals = [s for s in ids if self._course.set_folder("submitted", self._name, s).is_dir()]
        rivals = rivals or [s for s in ids if read_grading(self._gradebook, self._name, s)]
        if len(rivals) < 2:
            return ""
        folders = " and ".join(f"submitted/{each}/{self._name}/" for each in rivals)
        return f"{folders} are one student's: leave only the one that counts."

    @cached_property
    def _ids(self) -> dict[str, list[str]]:
        members = self._in_set.members if self._may_be_any() else []
        everyone = ([member.student, *member.aliases] for member in members if member.aliases)
        return {student: ids for ids in everyone for student in ids}

    def _may_be_any(self) -> bool:
        """Usually there cannot be, and then the other sets need not be read."""
        arrangements = product([Kind.ACCOMMODATIONS, Kind.PARTNERS], ["", self._name])
        if any(records.read(self._gradebook, *each) for each in arrangements):
            return True  # they are read anyway
        where = self._course, self._gradebook, self._name
        uploads = [sender(*where, student) for student in students_of(*where)]
        names = [upload.name for upload in uploads if upload]
        if len(names) < len(uploads) and records.read(self._gradebook, Kind.CLASS_LIST):
            return True
        return len(set(names)) < len(names)
