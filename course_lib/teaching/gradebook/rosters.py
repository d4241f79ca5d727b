"""Keeping who is in the LMS's files of marks, and telling which set a file is of."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.people import remember_shared_names, students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.names import id_key, printable, search_key

#: Each student's name and lasting ids, by the id of their row.
Rows = dict[str, dict[str, Any]]


def remember_class(gradebook: Gradebook, roster: Roster, name: str = "") -> None:
    """Keep who is in the LMS's file, of the set `name` or of any. The caller commits."""
    remember_shared_names(gradebook, roster)
    rows = {
        roster.id(row): {"name": printable(roster.name(row)), "ids": roster.lasting_ids(row)}
        for row in roster.students
    }
    for scope in dict.fromkeys(["", name]):
        kept, earlier = {}, records.read(gradebook, Kind.CLASS_LIST, scope)
        if earlier and earlier["lms"] == roster.lms:  # a file may hold one section of the class
            kept = {key: row for key, row in earlier["rows"].items() if row not in rows.values()}
            if not scope:
                kept = _of_other_students(earlier["rows"], rows, roster)
        content = {"lms": roster.lms, "rows": kept | rows}
        records.write(gradebook, Kind.CLASS_LIST, scope, content=content)


def _of_other_students(earlier: Rows, rows: Rows, roster: Roster) -> Rows:
    """The `earlier` rows, from files of any set, of those who have none of the roster's `rows`."""

    def ids(key: str, row: dict[str, Any]) -> set[tuple[str, str]]:
        lasting = row["ids"] if roster.passing_ids else row["ids"] | {"": key}
        return {(kind, id_key(value)) for kind, value in lasting.items()}

    def unmatched(these: Rows, those: Rows) -> Rows:
        taken = {each for item in those.items() for each in ids(*item)}
        return {key: row for key, row in these.items() if taken.isdisjoint(ids(key, row))}

    def names(these: Rows) -> Counter[str]:
        return Counter(search_key(row["name"]) for row in these.values())

    others, new = unmatched(earlier, rows), names(unmatched(rows, earlier))
    names_in_both = (names(earlier) & new).total()
    is_another_section = others == earlier and names_in_both < min(2, len(rows))
    if is_another_section or not (roster.passing_ids or roster.is_matched_by_name):
        return others
    kept = {}  # an e-mail address may have changed, or the files may have no ids in common
    for key, row in others.items():
        if new[name := search_key(row["name"])]:
            new[name] -= 1
        else:
            kept[key] = row
    return kept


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
