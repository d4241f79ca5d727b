"""Checking the marks of a set against a worksheet that is given to an export, or as a roster."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.contradictions import Listed, contradictions
from course_lib.teaching.gradebook.lms_due_dates import note_late_rows
from course_lib.teaching.gradebook.lms_entries import remember_entries
from course_lib.teaching.gradebook.members import FolderOwner
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.rosters import has_uploads_of, is_in_class_list, remember_class
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.uploads import Doubt
from course_lib.teaching.intake.zones import known_zone
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import id_key


def check_every_set(course: Course, gradebook: Gradebook, roster: Roster) -> list[tuple[str, str]]:
    """Keep what the LMS's file says of each set. Returns the marks that it holds, and why."""
    held = []
    for name in dict.fromkeys([*course.sets(), *(each.name for each in gradebook.assignments)]):
        remember_entries(course, gradebook, roster, name)
        if not _is_worksheet_of(course, gradebook, roster, name):
            continue
        remember_class(gradebook, roster, name)
        gradebook.db.commit()
        note_late_rows(course, gradebook, roster, name)
        with suppress(CourseError):  # an export will say why the set cannot be read
            students = list(Standings(course, gradebook, name, heed_kept_rows=False))
            keep_rows(gradebook, name, roster, students)
            against = doubts_by_author(gradebook, name, students)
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


def keep_rows(gradebook: Gradebook, name: str, roster: Roster, students: list[Standing]) -> None:
    """Keep what the file says of each student's work, so that it holds the mark in any export."""
    if not roster.time_column:
        return
    rows = _rows(gradebook, roster, students)
    kept = {who: row for who in rows if (row := Listed.kept(gradebook, name, who))}
    is_old = any(rows[who].is_older_than(kept[who]) for who in kept)
    for who, row in rows.items():
        if earlier := kept.get(who):
            is_the_older = is_old and not "" < earlier.clock < row.clock
            row = earlier.beside(row) if is_the_older else row.beside(earlier)
        row.keep(gradebook, name, who)
    gradebook.db.commit()


def doubts_by_author(
    gradebook: Gradebook, name: str, students: list[Standing]
) -> dict[str, list[Doubt]]:
    """What the kept rows say against marks that nothing else holds. Any partner's row counts."""
    zone = known_zone(gradebook, name)
    against: dict[str, list[Doubt]] = defaultdict(list)
    for student in students:
        if not student.held and (row := Listed.kept(gradebook, name, student.student)):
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


def _rows(gradebook: Gradebook, roster: Roster, students: list[Standing]) -> dict[str, Listed]:
    """Each student's; or for work that no row fits, the one that may be its author's."""
    rows, students = {}, [student for student in students if not student.is_alias]
    for student in students:
        with suppress(CourseError):
            rows[student.student] = roster.find(student.student, student.upload)
    taken = {row.line for row in rows.values()}
    free = [row for row in roster.students if row.line not in taken]
    for student in students:
        if not student.upload and student.student not in rows:
            owner = FolderOwner(gradebook, student.student)
            theirs = [row for row in free if owner.has_id(roster.other_ids_of(row))]
            theirs = theirs or [row for row in free if owner.has_name(roster.name(row))]
            if theirs:  # of namesakes, the one whose row may bear on the mark
                rows[student.student] = max(theirs, key=lambda row: bool(roster.extension(row)))
    listed = {who: Listed.of(roster, row) for who, row in rows.items()}
    for student in students:
        if student.upload and student.student not in rows:
            owner = FolderOwner(gradebook, student.student)
            if row := _under_another_name_or_number(roster, free, student.upload, owner):
                listed[student.student] = row
    return listed


def _under_another_name_or_number(
    roster: Roster, rows: list[Row], upload: Upload, owner: FolderOwner
) -> Listed | None:
    """A name may change, and a second assignment for the set numbers the class anew."""
    if upload.lms != roster.lms or roster.objection:
        return None
    for row in rows:
        if id_key(roster.id(row)) == id_key(upload.id):
            return Listed.of(roster, row)
    for row in (row for row in rows if owner.has_id(roster.lasting_ids(row).values())):
        if roster.shows_work(row) or (roster.extension(row) and not roster.may_be_due_date(row)):
            return replace(Listed.of(roster, row), not_submitted="")  # that is not of this work
    return None
