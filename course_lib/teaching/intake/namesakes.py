"""One name under two numbers, where the LMS numbers the class anew for each assignment.

In one download they are two people. In two, they may be one, who used a second assignment.
"""

from collections import defaultdict

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.lms.vendors import vendor_of
from course_lib.teaching.names import search_key


def note_namesakes(
    course: Course, gradebook: Gradebook, name: str, students: dict[str, list[Arrival]]
) -> None:
    """For a download with the files of these `students`, before they are placed."""
    uploads = {student: theirs[0].upload for student, theirs in students.items()}
    if not any(vendor_of(upload).may_renumber(upload) for upload in uploads.values()):
        return
    known = set(students_of(course, gradebook, name))
    absent = {each: sender(course, gradebook, name, each) for each in known - students.keys()}
    by_name = defaultdict(list)
    for student, upload in (absent | uploads).items():
        if upload and vendor_of(upload).may_renumber(upload):
            by_name[search_key(upload.name)].append(student)
    came_together = records.read(gradebook, Kind.NAMESAKES, name) or {}
    for student, upload in uploads.items():
        for other in set(by_name[search_key(upload.name)]) - {student}:
            if other in students:
                came_together[_pair(student, other)] = True
            elif not sender(course, gradebook, name, student):
                came_together.setdefault(_pair(student, other), False)
    records.write(gradebook, Kind.NAMESAKES, name, content=came_together or None)
    gradebook.db.commit()


def came_apart(gradebook: Gradebook, name: str) -> set[frozenset[str]]:
    """The pairs of students with one name, whom no one download has had."""
    came_together = records.read(gradebook, Kind.NAMESAKES, name) or {}
    return {frozenset(pair.split("/")) for pair in came_together if not came_together[pair]}


def _pair(one: str, other: str) -> str:
    return "/".join(sorted([one, other]))
