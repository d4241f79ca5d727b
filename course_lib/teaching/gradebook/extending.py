"""`course extend`: more time on one set, whether or not the student's work has arrived."""

from datetime import UTC, datetime

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import accommodations, records, terms
from course_lib.teaching.gradebook.aliases import Aliases
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.doubtful_deadlines import DoubtfulDeadlines
from course_lib.teaching.gradebook.members import filed_under
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.partners import Teams
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.handing_in import worksheet_rows
from course_lib.teaching.intake.students import UnknownStudent, find_student

_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)  # an extension until then gives no time


def grant_extension(
    course: Course, gradebook: Gradebook, name: str, who: str, until: float | datetime
) -> str:
    """By some days, or to a time, in place of any earlier one. Returns what to tell the user.

    0 days take the instructor's own back, so that the LMS's counts again.
    """
    try:
        student = find_student(course, gradebook, name, who)
    except UnknownStudent:
        return _grant_ahead(course, gradebook, name, who, until)
    if until:
        return _set_deadline(course, gradebook, name, who, student, until)
    due = terms.due_date_to_extend(gradebook, name, 0)
    records.write(gradebook, Kind.EXTENDED_AS, name, student, content=None)
    for each in _ids(course, gradebook, name, student):
        terms.take_back(
            gradebook, name, each, worksheet_rows(course, gradebook, name, each).extension
        )
    _replace_entries(course, gradebook, name, who, student, is_withdrawal=True)
    own = OwnDeadlines(course, gradebook, name)
    said = _deadline_in_words(gradebook, own, name, student, due, own.extended(student, due))
    if own.extended(student, due) > due:
        said += "\nThey have an extension in the LMS. To overrule that, use --none."
    return said


def deny_extension(course: Course, gradebook: Gradebook, name: str, who: str) -> str:
    """Give them none, whatever the LMS has shown so far."""
    try:
        student = find_student(course, gradebook, name, who)
    except UnknownStudent:
        return _grant_ahead(course, gradebook, name, who, _LONG_AGO)
    return _set_deadline(course, gradebook, name, who, student, 0)


def keep_deadline(course: Course, gradebook: Gradebook, name: str, who: str) -> str:
    """Let it stand as it is, despite the doubts that there are so far."""
    student = find_student(course, gradebook, name, who)
    due, own = terms.due_date_to_extend(gradebook, name, 0), OwnDeadlines(course, gradebook, name)
    doubtful = DoubtfulDeadlines(course, gradebook, name, own)
    terms.keep(gradebook, name, student, doubtful.subjects(student, due))
    if submission := course.submission(gradebook, name, student):
        terms.confirm_due_date(gradebook, submission)
    gradebook.db.commit()
    return _deadline_in_words(gradebook, own, name, student, due, datetime.max)


def _set_deadline(
    course: Course, gradebook: Gradebook, name: str, who: str, student: str, until: float | datetime
) -> str:
    due = terms.due_date_to_extend(gradebook, name, until)
    typed = who if until and who != student else None
    records.write(gradebook, Kind.EXTENDED_AS, name, student, content=typed)
    given = terms.extend(gradebook, name, student, until)
    for alias in _ids(course, gradebook, name, student):
        if alias != student and terms.has_more_time_by_hand(gradebook, name, alias):
            terms.extend(gradebook, name, alias, 0)
    _replace_entries(course, gradebook, name, who, student, is_withdrawal=not until)
    own = OwnDeadlines(course, gradebook, name)
    settled = DoubtfulDeadlines(course, gradebook, name, own).subjects(student, due)
    terms.overrule(gradebook, name, student, settled)
    gradebook.db.commit()
    return _deadline_in_words(gradebook, own, name, student, due, given)


def _replace_entries(
    course: Course, gradebook: Gradebook, name: str, who: str, student: str, *, is_withdrawal: bool
) -> None:
    ids = [student, who, *_ids(course, gradebook, name, student)]
    in_set = ClassList(course, gradebook, name)
    accommodations.replace_extensions(gradebook, in_set, name, ids, is_withdrawal=is_withdrawal)


def _ids(course: Course, gradebook: Gradebook, name: str, student: str) -> list[str]:
    return Aliases(course, gradebook, ClassList(course, gradebook, name), name).of(student)


def _deadline_in_words(
    gradebook: Gradebook, own: OwnDeadlines, name: str, student: str, due: datetime, given: datetime
) -> str:
    deadline = own.of(student, due)
    said = _has_until(gradebook, name, student, deadline)
    if deadline > given:
        said += "\nAn accommodation, or a partner's deadline, gives more time than this extension."
    return said


def _grant_ahead(
    course: Course, gradebook: Gradebook, name: str, who: str, until: float | datetime
) -> str:
    due = terms.due_date_to_extend(gradebook, name, 0 if until is _LONG_AGO else until)
    in_set = ClassList(course, gradebook, name)
    entered = accommodations.extend_ahead(gradebook, in_set, name, who, until)
    (member,) = found = in_set.find(who, for_this_set=True)
    if until and (team := Teams(gradebook, in_set, name).of(member.student)):
        doubtful = DoubtfulDeadlines(course, gradebook, name, OwnDeadlines(course, gradebook, name))
        for partner in filed_under(team.members):  # as an extension by id overrules the LMS's
            terms.keep(gradebook, name, partner, doubtful.subjects(partner, due))
        gradebook.db.commit()
    said = _has_until(gradebook, name, who, entered.deadline(gradebook, name, due))
    if until and (doubt := in_set.doubt(who, found)):
        said += f"\n{doubt}. Each `course collect` will say who fits; --days 0 takes it back."
    return said


def _has_until(gradebook: Gradebook, name: str, who: str, deadline: datetime) -> str:
    """A slip is easier to see on the clocks of the due date's zone."""
    said = f"{who} has until {times.show(deadline)} for {name}."
    if (zone := terms.due_zone(gradebook, name) or "UTC") != "UTC":
        local = deadline.replace(tzinfo=UTC).astimezone(times.read_zone(zone))
        said += f" That is {local:%Y-%m-%d %H:%M} {zone}."
    return said
