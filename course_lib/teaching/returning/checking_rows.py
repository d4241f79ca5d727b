"""Checking the marks of a set against a worksheet that is given to an export, or as a roster."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.contradictions import contradictions
from course_lib.teaching.gradebook.kept_rows import KeptRows, keep_rows, keep_rows_of_unknown_set
from course_lib.teaching.gradebook.lms_due_dates import note_late_rows
from course_lib.teaching.gradebook.lms_entries import remember_entries
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.rosters import has_uploads_of, is_in_class_list, remember_class
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.uploads import Doubt
from course_lib.teaching.intake.zones import known_zone
from course_lib.teaching.lms.roster import Roster


def check_every_set(course: Course, gradebook: Gradebook, roster: Roster) -> list[tuple[str, str]]:
    """Keep what the LMS's file says of each set. Returns the marks that it holds, and why."""
    held = []
    keep_rows_of_unknown_set(gradebook, roster)
    for name in dict.fromkeys([*course.sets(), *(each.name for each in gradebook.assignments)]):
        remember_entries(course, gradebook, roster, name)
        if not _is_worksheet_of(course, gradebook, roster, name):
            continue
        remember_class(gradebook, roster, name)
        gradebook.db.commit()
        note_late_rows(course, gradebook, roster, name)
        keep_rows(course, gradebook, name, roster)
        with suppress(CourseError):  # an export will say why the set cannot be read
            students = list(Standings(course, gradebook, name, heed_kept_rows=False))
            against = doubts_by_author(course, gradebook, name, students)
            note_shown(course, gradebook, name, ((each, against[each.author]) for each in students))
            held += [(f"{name}, {s.label}", d.reason) for s in students for d in against[s.author]]
    return held


def _is_worksheet_of(course: Course, gradebook: Gradebook, roster: Roster, name: str) -> bool:
    """Whether it surely is, and is not from before any work came."""
    if not roster.time_column:
        return False
    if has_uploads_of(course, gradebook, roster, name):
        return any(map(roster.shows_work, roster.students))
    return is_in_class_list(gradebook, roster, name)


def doubts_by_author(
    course: Course, gradebook: Gradebook, name: str, students: list[Standing]
) -> dict[str, list[Doubt]]:
    """What the kept rows say against marks that nothing else holds. Any partner's row counts."""
    zone, kept = known_zone(gradebook, name), KeptRows(course, gradebook, name)
    against: dict[str, list[Doubt]] = defaultdict(list)
    for student in students:
        if not student.held and (row := kept.of(student.student, student.upload, student.member)):
            against[student.author] += contradictions(row, student, zone)
    return against


def note_shown(
    course: Course, gradebook: Gradebook, name: str, shown: Iterable[tuple[Standing, list[Doubt]]]
) -> None:
    """`course accept` covers only the doubts that the instructor has been told of."""
    for student, doubts in shown:
        if doubts := [doubt for doubt in doubts if doubt.subject]:
            Doubts(course, gradebook, name, student.author).note_shown(doubts)
            if student.gives_the_time:
                Doubts(course, gradebook, name, student.student).note_shown(doubts)
