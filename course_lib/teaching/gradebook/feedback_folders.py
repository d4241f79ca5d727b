"""Keeping a partner's feedback in one folder, though their id may be learnt only later."""

from contextlib import suppress

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.partners import Teams
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.saving import remove_feedback


def gather_feedback(course: Course, gradebook: Gradebook, name: str = "") -> None:
    """Move pages from the folders that partners had, and note those that they have for `name`."""
    for each in course.sets():
        before = records.read(gradebook, Kind.FEEDBACK_FOLDERS, each) or {}
        if not before and each != name:
            continue
        in_set = ClassList(course, gradebook, each)
        teams = (team for team in Teams(gradebook, in_set, each).all if not team.doubt)
        now = {who: m for team in teams for who, m in zip(team.entered, team.members, strict=True)}
        in_use = {*students_of(course, gradebook, each), *(m.folder for m in now.values())}
        for who, folder in before.items():
            if folder not in in_use:
                is_still_absent = who in now and not now[who].is_present
                _move(course, each, folder, now[who].folder if is_still_absent else "")
        absent = {who: member.folder for who, member in now.items() if not member.is_present}
        if absent != before:
            records.write(gradebook, Kind.FEEDBACK_FOLDERS, each, content=absent)
            gradebook.db.commit()


def _move(course: Course, name: str, old: str, new: str) -> None:
    """With no `new` folder, or one that has a page already, the old page is only removed."""
    source = course.set_folder("feedback", name, old)
    if (
        new
        and source.is_dir()
        and not (target := course.set_folder("feedback", name, new)).exists()
    ):
        target.parent.mkdir(exist_ok=True)
        source.rename(target)
    remove_feedback(source)
    with suppress(OSError):  # it has other sets, or was never made
        source.parent.rmdir()
