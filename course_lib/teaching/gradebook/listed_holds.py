"""Noting which holds a command has listed, since `course accept` covers only those."""

from collections.abc import Iterable
from contextlib import suppress

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.partners import read_partners
from course_lib.teaching.gradebook.shared_work import partners_subject
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.gradebook.worksheets import worksheets_of
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.strays import Strays


def note_listed(
    course: Course, gradebook: Gradebook, name: str, students: Iterable[Standing]
) -> None:
    strays = Strays(course, gradebook, name)
    for standing in students:
        if standing.about_files or standing.missing:
            doubts = Doubts(course, gradebook, name, standing.author, strays)
            doubts.note_listed(standing.about_files, standing.missing)
        _note_contradictions(course, gradebook, name, standing, strays)


def list_contradictions(
    course: Course, gradebook: Gradebook, name: str, students: Iterable[str] | None = None
) -> list[tuple[str, str]]:
    """What rows and partners show against their marks, or everyone's. The caller shows it."""
    has_partners = read_partners(gradebook) or read_partners(gradebook, name)
    if not (has_partners or worksheets_of(course, gradebook, name)):
        return []  # so the class need not be read
    found, strays = [], Strays(course, gradebook, name)
    with suppress(CourseError):  # an export will say why the set cannot be read
        standings = Standings(course, gradebook, name)
        for standing in standings if students is None else map(standings.of, students):
            _note_contradictions(course, gradebook, name, standing, strays)
            found += [(standing.label, doubt.reason) for doubt in standing.against]
    return found


def _note_contradictions(
    course: Course, gradebook: Gradebook, name: str, standing: Standing, strays: Strays
) -> None:
    if doubts := [doubt for doubt in standing.against if doubt.subject]:
        Doubts(course, gradebook, name, standing.author, strays).note_shown(doubts)
        if standing.shared_from:
            theirs = Doubts(course, gradebook, name, standing.student, strays)
            shown = {doubt.subject for doubt in doubts}
            theirs.note_listed(
                each for each in theirs.open() if partners_subject(each, standing.student) in shown
            )
            theirs.note_shown(doubts if standing.gives_the_time else [])
