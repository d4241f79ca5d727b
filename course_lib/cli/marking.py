"""Commands that give marks."""

from pathlib import Path

from course_lib.cli.arrangements import print_doubts
from course_lib.cli.parsing import NO_SANDBOX, Arguments, Commands, between, this_course
from course_lib.errors import CourseError


def add_to(commands: Commands) -> None:
    add = commands.add_on_a_set(_grade).add_argument
    add("--no-sandbox", action="store_true", help=NO_SANDBOX)

    add = commands.add_on_a_set(_mark, "--markers 4").add_argument
    about = "how many share the work; default: as last time, or 1"
    add("--markers", metavar="N", type=between(1, 100), help=about)
    add("--all", action="store_true", help="also the answers that are marked or blank")
    about = "the files that markers saved, or a folder of them"
    add("--import", dest="files", metavar="FILE", type=Path, nargs="+", action="extend", help=about)

    waive = commands.add_on_a_set(_waive, "written --full-marks")
    about = "its column in `course export`, its grade id, its heading, or 'Problem 4'"
    waive.add_argument("problem", metavar="PROBLEM", help=about)
    add = waive.add_mutually_exclusive_group(required=True).add_argument
    about = "everyone who handed the set in gets them"
    add("--full-marks", dest="waiver", action="store_const", const="full marks", help=about)
    add("--drop", dest="waiver", action="store_const", const="dropped", help="the total shrinks")
    add("--undo", action="store_true", help="count the marks that were earned again")

    add = commands.add_on_a_set(_confirm, "written").add_argument
    add("problem", metavar="PROBLEM", nargs="?", help="as for `course waive`; default: all")
    add("students", metavar="STUDENT", nargs="*", default=[], help="ids or names; default: all")


def _grade(arguments: Arguments) -> int:
    """Grade what is new in submitted/. Exits with 1 if a notebook cannot be graded."""
    from course_lib.teaching.grading.grade import grade

    graded = grade(this_course(), arguments.set, sandbox=not arguments.no_sandbox)
    print(graded)
    print_doubts(this_course(), arguments.set)
    if graded.awaits_a_marker:
        print(f"\nNext, mark the written answers: course mark {arguments.set}")
        if graded.in_doubt or graded.against:
            print("Some marks are held too: see the notes above.")
    elif graded.in_doubt or graded.against:
        print("\nNext, settle the marks that are held, as the notes above say.")
    else:
        print(f"\nNext, write the feedback: course feedback {arguments.set}")
    return 1 if graded.problems else 0


def _mark(arguments: Arguments) -> int:
    """Write pages for marking by hand, or import their marks. Exits with 1 if any is refused."""
    from course_lib.teaching.returning.marking.importing import import_marks
    from course_lib.teaching.returning.marking.writing import write_pages

    if not arguments.files:
        print(
            write_pages(this_course(), arguments.set, arguments.markers, everything=arguments.all)
        )
        return 0
    if arguments.markers or arguments.all:
        raise CourseError("--markers and --all are for writing pages; leave them out to --import")
    imported = import_marks(this_course(), arguments.set, arguments.files)
    print(imported)
    return 1 if imported.needs_attention else 0


def _waive(arguments: Arguments) -> int:
    """Give everyone the marks for a flawed problem, or drop it from the total."""
    from course_lib.teaching.gradebook.marks import Waiver
    from course_lib.teaching.gradebook.opening import open_gradebook
    from course_lib.teaching.gradebook.problems import descriptions
    from course_lib.teaching.gradebook.waivers import maximum, waive

    course, name = this_course(), arguments.set
    waiver = Waiver(arguments.waiver) if arguments.waiver else None
    with open_gradebook(course) as gradebook:
        cells = waive(course, gradebook, name, arguments.problem, waiver)
        described = descriptions(course.problem_set(name))
        remark = waiver.remark if waiver else "The marks that were earned count."
        for cell in cells:
            print(f"{described.get(cell, cell)}: {remark}")
        print(f"{name} is out of {maximum(gradebook, name):g}. Redo any feedback and exports.")
    return 0


def _confirm(arguments: Arguments) -> int:
    """Let marks stand that a correction to the set has held: one problem's, or all."""
    from course_lib.teaching.gradebook.confirming import confirm
    from course_lib.teaching.gradebook.opening import open_gradebook
    from course_lib.teaching.intake.students import find_student

    course, name = this_course(), arguments.set
    with open_gradebook(course) as gradebook:
        students = [find_student(course, gradebook, name, who) for who in arguments.students]
        print(confirm(course, gradebook, name, arguments.problem, students))
    return 0
