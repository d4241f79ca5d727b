"""Commands that hand sets out, and the students' own check."""

from pathlib import Path

from course_lib.cli.parsing import TIME, Arguments, Commands, set_name, this_course, up_to
from course_lib.errors import CourseError


def add_to(commands: Commands) -> None:
    add = commands.add(_check, "exercises/ps1/ps1.ipynb").add_argument
    add("notebook", metavar="NOTEBOOK", type=Path, help="its path, a folder, or a set's name")
    add("--details", action="store_true", help="show each failing input, and what was expected")

    add = commands.add(_release, f"ps1 --due {TIME} --late-penalty 10").add_argument
    add("set", metavar="SET", nargs="?", type=set_name, help="default: all")
    add("--due", metavar="TIME", help="a date, a time of day and a time zone")
    add("--keep-due-date", action="store_true", help="though the LMS has shown another")
    add("--late-penalty", metavar="PERCENT", type=up_to(100), help="of the mark, per day begun")

    add = commands.add(_bundle, "week2.zip ps1 ps2").add_argument
    add("zip", metavar="ZIP", type=Path, help="the file to write")
    add("sets", metavar="SET", nargs="*", type=set_name, default=[], help="default: all")


def _check(arguments: Arguments) -> int:
    """Run the visible checks in your notebooks. Exits with 1 if one fails."""
    from course_lib.teaching.handing_out.check import check

    return 0 if check(arguments.notebook, details=arguments.details) else 1


def _release(arguments: Arguments) -> int:
    """Write the students' notebooks and files to exercises/, if the solutions earn full marks."""
    from course_lib.teaching.gradebook.lms_due_dates import keep_due_date
    from course_lib.teaching.gradebook.opening import open_gradebook
    from course_lib.teaching.gradebook.terms import set_terms
    from course_lib.teaching.handing_out.release import (
        release,
        what_goes_out,
        what_to_check,
        whom_to_regrade,
    )
    from course_lib.teaching.times import read_zoned_time

    course = this_course()
    due = None if arguments.due is None else read_zoned_time(arguments.due)
    if (due or arguments.keep_due_date) and not arguments.set:
        raise CourseError(f"a due date is for one set, as in: course release ps1 --due {TIME}")
    for name in [arguments.set] if arguments.set else course.sets():
        path = release(course, name)
        with open_gradebook(course) as gradebook:
            print(f"Released {path}: {set_terms(gradebook, name, due, arguments.late_penalty)}")
            if due and due.utcoffset():
                print(f"That is {due:%Y-%m-%d %H:%M} {due.tzinfo}.")
            if arguments.keep_due_date:
                print(keep_due_date(course, gradebook, name))
        print(what_goes_out(course, name) + what_to_check(course, name), end="")
        print(whom_to_regrade(course, name), end="")
    return 0


def _bundle(arguments: Arguments) -> int:
    """Pack all that students get: the chosen sets, the book and the library."""
    from course_lib.publishing.build import current_book
    from course_lib.teaching.handing_out.bundle import bundle, note_folder
    from course_lib.teaching.handing_out.release import what_goes_out, what_to_check

    course = this_course()
    names = arguments.sets or course.sets()
    bundle(course, names, lambda: current_book(course.root).parent, arguments.zip)
    print(f"Wrote {arguments.zip}, with the book, the library and {', '.join(names)}.")
    for name in names:
        if contents := what_goes_out(course, name):
            print(f"{name}:\n{contents}", end="")
        print(what_to_check(course, name), end="")
    if advice := note_folder(course):
        print(advice)
    return 0
