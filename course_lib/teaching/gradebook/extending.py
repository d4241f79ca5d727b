"""`course extend`: more time on one set, whether or not the student's work has arrived."""

from datetime import datetime

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import accommodations, records, terms
from course_lib.teaching.gradebook.aliases import Aliases
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.doubtful_deadlines import DoubtfulDeadlines
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.students import UnknownStudent, find_student


def grant_extension(
    course: Course, gradebook: Gradebook, name: str, who: str, until: float | datetime
) -> str:
    """By some days, or to a time, in place of any earlier one. Returns what to tell the user."""
    in_set = ClassList(course, gradebook, name)
    try:
        student = find_student(course, gradebook, name, who)
    except UnknownStudent:
        return _grant_ahead(gradebook, in_set, name, who, until)
    typed = who if until and who != student else None
    records.write(gradebook, Kind.EXTENDED_AS, name, student, content=typed)
    given = terms.extend(gradebook, name, student, until)
    in_set = ClassList(course, gradebook, name)  # they now have an id in the set
    for each in (who, student):
        accommodations.withdraw_extension(gradebook, in_set, name, each)
    for alias in Aliases(course, gradebook, in_set, name).of(student):
        if alias != student and terms.has_more_time_by_hand(gradebook, name, alias):
            terms.extend(gradebook, name, alias, 0)
    due, own = course.assignment(gradebook, name).duedate, OwnDeadlines(course, gradebook, name)
    settled = DoubtfulDeadlines(course, gradebook, name, own).subjects(student, due)
    terms.overrule(gradebook, name, student, settled)
    gradebook.db.commit()
    deadline = own.of(student, due)
    said = f"{student} has until {times.show(deadline)} for {name}."
    if deadline > given:
        said += "\nAn accommodation, or a partner's deadline, gives more time than this extension."
    return said


def _grant_ahead(
    gradebook: Gradebook, in_set: ClassList, name: str, who: str, until: float | datetime
) -> str:
    due = terms.due_date_to_extend(gradebook, name, until)
    entered = accommodations.extend_ahead(gradebook, in_set, name, who, until)
    said = f"{who} has until {times.show(entered.deadline(gradebook, name, due))} for {name}."
    if until and (doubt := in_set.doubt(who, in_set.find(who, for_this_set=True))):
        said += f"\n{doubt}. Each `course collect` will say who fits; --days 0 takes it back."
    return said
