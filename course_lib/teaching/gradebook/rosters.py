"""Keeping who is in the LMS's files of marks, and telling which set a file is of."""

from collections.abc import Iterator
from contextlib import suppress

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.people import remember_shared_names, students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.names import printable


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
