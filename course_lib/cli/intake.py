"""Commands about who handed in what, and when."""

from pathlib import Path

from course_lib.cli.arrangements import print_arrangements
from course_lib.cli.parsing import Arguments, Commands, this_course, up_to


def add_to(commands: Commands) -> None:
    from course_lib.teaching.lms.vendors import supported

    add = commands.add_on_a_set(_collect, "submissions.zip").add_argument
    add(
        "zip",
        metavar="ZIP",
        type=Path,
        help=f"from {supported()}; or the folder that it unpacks to",
    )
    add(
        "--worksheet",
        metavar="CSV",
        type=Path,
        help="the LMS's CSV file with the times, if it has one",
    )
    add("--time-zone", metavar="ZONE", help="that of your LMS profile, such as Europe/London")
    about = "confirm that the LMS would have flagged late work, though it flagged none"
    add("--lms-has-due-date", action="store_true", help=about)

    add = commands.add_on_a_set(_accept, "1004 1007").add_argument
    add("students", metavar="STUDENT", nargs="+", help="ids or names")

    add = commands.add_on_a_set(_identify, "Ann-Lee-11 alee2").add_argument
    add("student", metavar="STUDENT", help="an id or a name, as `course collect` shows them")
    add("id", metavar="ID", help="their student number, username or e-mail address in the LMS")

    example = '1004 "2027-01-22 09:15 America/Toronto"'
    add = commands.add_on_a_set(_handed_in, example).add_argument
    add("student", metavar="STUDENT", help="an id or a name, as `course collect` shows them")
    add("time", metavar="TIME", help="a date, a time of day and a time zone")

    extend = commands.add_on_a_set(_extend, "1004 --days 2")
    extend.add_argument("student", metavar="STUDENT", help="an id, e-mail address or name")
    add = extend.add_mutually_exclusive_group(required=True).add_argument
    add("--days", type=up_to(1000), help="after the due date; 0 takes yours back")
    add("--until", metavar="TIME", help="a date, a time of day and a time zone")
    add("--none", action="store_true", help="no extension, even if the LMS gives one")
    add("--keep", action="store_true", help="the present deadline stands, though it is in doubt")
    add("--absent", action="store_true", help="none of this set's work so far is theirs")


def _collect(arguments: Arguments) -> int:
    """Put an LMS's bulk download into submitted/. Exits with 1 if an entry is refused."""
    from course_lib.teaching.intake.collect import collect
    from course_lib.teaching.times import read_zone

    course, zone = this_course(), arguments.time_zone
    collected = collect(
        course,
        arguments.set,
        arguments.zip,
        arguments.worksheet,
        lms_has_due_date=arguments.lms_has_due_date,
        zone=read_zone(zone) if zone else None,
    )
    print(collected)
    print_arrangements(course, arguments.set)
    return 1 if collected.refused else 0


def _accept(arguments: Arguments) -> int:
    """Let work in submitted/ stand, though it is a draft, is in doubt or lacks a notebook."""
    from course_lib.teaching.gradebook.opening import open_gradebook
    from course_lib.teaching.intake.accepting import accept
    from course_lib.teaching.intake.students import find_student

    course, name = this_course(), arguments.set
    with open_gradebook(course) as gradebook:
        for student in [find_student(course, gradebook, name, who) for who in arguments.students]:
            acceptance = accept(course, gradebook, name, student)
            if acceptance.remaining:
                print(f"The mark of {student} for {name} is still held.")
            elif len(course.problem_set(name).stems) == 1:
                print(f"The notebook of {student} in submitted/ is the one to mark for {name}.")
            else:
                print(f"The notebooks of {student} in submitted/ are those to mark for {name}.")
            for reason in acceptance.covered:
                print(f"  Accepted: {reason}")
            for stem in acceptance.missing:
                print(f"  {stem}.ipynb was not handed in, and counts 0.")
            for reason in acceptance.remaining:
                print(f"  Not accepted yet, as collect and grade did not list it: {reason}")
            if acceptance.remaining:
                print("  Look into that. To accept it too, run this command again.")
    return 0


def _identify(arguments: Arguments) -> int:
    """Say who a student is, when their name is shared or has changed."""
    from course_lib.teaching.gradebook.opening import open_gradebook
    from course_lib.teaching.gradebook.people import identify
    from course_lib.teaching.intake.students import find_student

    course, name = this_course(), arguments.set
    with open_gradebook(course) as gradebook:
        student = find_student(course, gradebook, name, arguments.student)
        identify(course, gradebook, name, student, arguments.id)
    print(f"{student} of {name} is {arguments.id}. Export again to use that.")
    return 0


def _handed_in(arguments: Arguments) -> int:
    """Enter the time at which a student handed a set in."""
    from course_lib.teaching import times
    from course_lib.teaching.gradebook.opening import open_gradebook
    from course_lib.teaching.intake.accepting import list_doubts
    from course_lib.teaching.intake.handing_in import enter_time, remark_on_late_flag
    from course_lib.teaching.intake.students import find_student

    course, when = this_course(), times.read_zoned_time(arguments.time)
    with open_gradebook(course) as gradebook:
        student = find_student(course, gradebook, arguments.set, arguments.student)
        enter_time(course, gradebook, arguments.set, student, when)
        remark = remark_on_late_flag(course, gradebook, arguments.set, student)
        reasons = list_doubts(course, gradebook, arguments.set, student)
    print(f"{student} handed {arguments.set} in at {times.show_in_both_zones(when)}.")
    if remark:
        print(remark)
    for reason in reasons:
        print(f"  The mark is held: {reason}")
    return 0


def _extend(arguments: Arguments) -> int:
    """Give a student more time, in place of any earlier extension."""
    from course_lib.teaching import times
    from course_lib.teaching.gradebook.accommodations import note_absent
    from course_lib.teaching.gradebook.class_list import ClassList
    from course_lib.teaching.gradebook.extending import (
        deny_extension,
        grant_extension,
        keep_deadline,
    )
    from course_lib.teaching.gradebook.opening import open_gradebook

    course, name, who = this_course(), arguments.set, arguments.student
    until = arguments.days if arguments.until is None else times.read_zoned_time(arguments.until)
    with open_gradebook(course) as gradebook:
        if arguments.absent:
            course.require_set(name)
            note_absent(gradebook, ClassList(course, gradebook, name), name, who)
            print(f"None of the work so far collected for {name} is that of {who}.")
        elif arguments.none:
            print(deny_extension(course, gradebook, name, who))
        elif arguments.keep:
            print(keep_deadline(course, gradebook, name, who))
        else:
            print(grant_extension(course, gradebook, name, who, until))
    return 0
