"""Noting which holds a command has listed, since `course accept` covers only those."""

from collections.abc import Iterable

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.strays import Strays


def note_listed(
    course: Course, gradebook: Gradebook, name: str, students: Iterable[Standing]
) -> None:
    strays = Strays(course, gradebook, name)
    for standing in students:
        if standing.disputed or standing.missing:
            for student in {standing.author, standing.student}:
                doubts = Doubts(course, gradebook, name, student, strays)
                doubts.note_listed(standing.disputed, standing.missing)
