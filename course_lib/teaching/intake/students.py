"""Finding the student whom an instructor means."""

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.members import spellings
from course_lib.teaching.gradebook.people import People
from course_lib.teaching.intake.receipts import label, sender
from course_lib.teaching.lms.vendors import vendor_of
from course_lib.teaching.names import search_key


class UnknownStudent(CourseError):
    """Nobody who has an id in the set fits."""


def find_student(course: Course, gradebook: Gradebook, name: str, wanted: str) -> str:
    """The id of the one student, of this set or an earlier one, with this id, address or name."""
    course.require_set(name)
    known = {p.id: [p.id, p.last_name or ""] for p in gradebook.students}
    lasting = {p.id for p in gradebook.students if p.lms_user_id or p.id.isdigit()}
    known = {at.name: [at.name] for at in course.downloaded(name).glob("[!.]*/")} | known
    labels = {student: student for student in known}
    present = course.students("submitted", name)
    for student in present:
        upload = sender(course, gradebook, name, student)
        known[student] = [student, *([upload.id, upload.name] if upload else [])]
        labels[student] = label(student, upload)
    if wanted not in present and _is_id_for_another_set(course, gradebook, name, wanted):
        raise CourseError(
            f"the LMS gives a student another id for each set, and {wanted!r} is not one of "
            f"{name}'s; give an id from submitted/, an e-mail address or a full name"
        )
    if wanted in known:
        return wanted
    fitting = [who for who, names in known.items() if search_key(wanted) in map(search_key, names)]
    # Some LMSs give a student a new id for each set, and an old one would do them no good.
    fitting = [who for who in fitting if who in present or who in lasting]
    if len(fitting) > 1:
        choices = ", ".join(labels[student] for student in sorted(fitting))
        raise CourseError(f"{wanted!r} could be any of {choices}; give the id")
    in_set = ClassList(course, gradebook, name)  # a download may put the last name first
    alike = in_set.find(wanted, for_this_set=True)
    fitting = fitting or [member.student for member in alike if member.is_present]
    if not fitting or not search_key(wanted):
        raise UnknownStudent(
            f"there is no student {wanted!r} among those who have handed {name} in; once their "
            "work is collected, give its id from submitted/"
        )
    if any(map(People(course, gradebook).is_shared, spellings(wanted))):
        raise CourseError(
            f"several students are called {wanted!r}, and {labels[fitting[0]]} is only one of "
            "them; give the id, once their work has been collected"
        )
    if len(alike) > 1:
        raise CourseError(f"{in_set.doubt(wanted, alike)}; give the id")
    return fitting[0]


def _is_id_for_another_set(course: Course, gradebook: Gradebook, name: str, student: str) -> bool:
    if sender(course, gradebook, name, student):
        return False
    uploads = (sender(course, gradebook, each.name, student) for each in gradebook.assignments)
    return any(upload and not vendor_of(upload).ids_last_all_term for upload in uploads)
