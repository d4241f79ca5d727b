"""Keeping what a file that is given as a roster says, and listing the marks that it holds."""

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.listed_holds import list_contradictions
from course_lib.teaching.gradebook.lms_due_dates import note_late_rows
from course_lib.teaching.gradebook.lms_entries import remember_entries
from course_lib.teaching.gradebook.rosters import has_uploads_of, is_in_class_list, remember_class
from course_lib.teaching.gradebook.worksheets import keep_worksheet
from course_lib.teaching.lms.roster import Roster


def keep_roster(course: Course, gradebook: Gradebook, roster: Roster) -> None:
    """Keep who is in the file, and what it says of each set."""
    keep_worksheet(course, gradebook, roster)
    remember_class(gradebook, roster)
    gradebook.db.commit()
    for name in _sets(course, gradebook):
        remember_entries(course, gradebook, roster, name)
        if _is_worksheet_of(course, gradebook, roster, name):
            remember_class(gradebook, roster, name)
            gradebook.db.commit()
            note_late_rows(course, gradebook, roster, name)


def held_by_roster(course: Course, gradebook: Gradebook, roster: Roster) -> list[tuple[str, str]]:
    """The marks that rows hold in the file's set, and why. The caller shows them."""
    return [
        (f"{name}, {label}", reason)
        for name in _sets(course, gradebook)
        if _is_worksheet_of(course, gradebook, roster, name)
        for label, reason in list_contradictions(course, gradebook, name)
    ]


def _sets(course: Course, gradebook: Gradebook) -> list[str]:
    return list(dict.fromkeys([*course.sets(), *(each.name for each in gradebook.assignments)]))


def _is_worksheet_of(course: Course, gradebook: Gradebook, roster: Roster, name: str) -> bool:
    """Whether it surely is, and is not from before any work came."""
    if not roster.time_column:
        return False
    if has_uploads_of(course, gradebook, roster, name):
        return any(map(roster.shows_work, roster.students))
    return is_in_class_list(gradebook, roster, name)
