"""Commands that write feedback, reports and exports."""

from pathlib import Path

from course_lib.cli.arrangements import print_doubts
from course_lib.cli.parsing import NO_SANDBOX, Arguments, Commands, set_name, this_course
from course_lib.errors import CourseError


def add_to(commands: Commands) -> None:
    from course_lib.teaching.lms.vendors import supported

    add = commands.add_on_a_set(_feedback, "--pack feedback.zip").add_argument
    add("--pack", metavar="ZIP", type=Path, help="also pack the pages for the LMS's bulk upload")
    add("--no-sandbox", action="store_true", help=NO_SANDBOX)

    add = commands.add_on_a_set(_explain, "1004").add_argument
    add("student", metavar="STUDENT", help="an id or a name")
    add("problem", metavar="PROBLEM", nargs="?", help="as for `course waive`; default: all")
    add("--full", action="store_true", help="print every failure, and long arrays whole")
    add("--no-sandbox", action="store_true", help=NO_SANDBOX)

    add = commands.add_on_a_set(_report).add_argument
    add("--output", metavar="FILE", type=Path, help="default: reports/SET.html")

    add = commands.add_on_a_set(_solutions, "--output ps1-solutions.html").add_argument
    add("--output", metavar="FILE", type=Path, required=True, help="the page to write")

    export = commands.add(_export, "ps1 --into lms.csv --output marks.csv")
    add = export.add_mutually_exclusive_group(required=True).add_argument
    add("set", metavar="SET", nargs="?", type=set_name, help="the problem set")
    add("--all", action="store_true", help="one table for the term, with a row for each person")
    add = export.add_argument
    add("--output", metavar="FILE", type=Path, required=True, help="the CSV to write")
    add("--into", metavar="CSV", type=Path, help=f"the CSV file of marks from {supported()}")
    add("--roster", metavar="CSV", type=Path, help="with --all: any CSV file of marks from the LMS")
    add("--missing-as-zero", action="store_true", help="with --all: 0 for a set not handed in")
    add("--column", help="the title or the id of the LMS's column, if it is not named for the set")
    add("--rescale", action="store_true", help="convert to the LMS's maximum, if that differs")


def _feedback(arguments: Arguments) -> int:
    """Write a page of marks, failing inputs and comments for each graded student."""
    from course_lib.teaching.returning.feedback import write_feedback

    sandbox = not arguments.no_sandbox
    print(write_feedback(this_course(), arguments.set, arguments.pack, sandbox=sandbox))
    if arguments.pack:
        print(f"\nPacked all the pages into {arguments.pack}, for upload to the LMS.")
    return 0


def _explain(arguments: Arguments) -> int:
    """Show hidden inputs that a student fails, what was expected and what came back."""
    from course_lib.teaching.returning.explain import explain

    options = dict(sandbox=not arguments.no_sandbox, in_full=arguments.full)
    print(explain(this_course(), arguments.set, arguments.student, arguments.problem, **options))
    return 0


def _report(arguments: Arguments) -> int:
    """Write one page on the whole class: marks, hard problems, mistakes, who needs review."""
    from course_lib.teaching.returning.report import write_report

    page = write_report(this_course(), arguments.set, arguments.output)
    print(f"The report is at {page.resolve().as_uri()}")
    return 0


def _solutions(arguments: Arguments) -> int:
    """Write worked solutions to hand out, as one page, with no test and no rubric."""
    from course_lib.teaching.returning.solutions import write_solutions

    write_solutions(this_course(), arguments.set, arguments.output)
    return 0


def _export(arguments: Arguments) -> int:
    """Write final marks as CSV, of a set or of the term (--all), or into the LMS's own file."""
    from course_lib.teaching.returning.export import export
    from course_lib.teaching.returning.fill_in import fill_in
    from course_lib.teaching.returning.term_table import export_term

    course, name, output = this_course(), arguments.set, arguments.output
    choices = dict(column=arguments.column, rescale=arguments.rescale)
    if arguments.all and (arguments.into or any(choices.values())):
        raise CourseError("--into, --column and --rescale take one set at a time, and not --all")
    if arguments.roster and not arguments.all:
        raise CourseError("--roster goes with --all; to fill in the LMS's file, use --into")
    if arguments.missing_as_zero and not arguments.all:
        raise CourseError("--missing-as-zero goes with --all")
    if arguments.all:
        as_zero = arguments.missing_as_zero
        print(export_term(course, output, arguments.roster, missing_as_zero=as_zero))
    elif arguments.into:
        print(fill_in(course, name, arguments.into, output, **choices))
    elif any(choices.values()):
        raise CourseError("--column and --rescale apply to the LMS's file: name it with --into")
    else:
        print(export(course, name, output))
    print_doubts(course, None if arguments.all else name)
    return 0
