"""Commands about accommodations and partners."""

from pathlib import Path
from typing import TYPE_CHECKING

from course_lib.cli.parsing import Arguments, Commands, set_name, this_course, up_to
from course_lib.errors import CourseError

if TYPE_CHECKING:
    from nbgrader.api import Gradebook

    from course_lib.teaching.course import Course
    from course_lib.teaching.lms.roster import Roster

_WHO = "an id that lasts all term, an e-mail address or a full name"
_ROSTER = "any CSV file of marks from the LMS, to check who is meant"


def add_to(commands: Commands) -> None:
    accommodate = commands.add(_accommodate, '"Ann Lee" --days 2')
    accommodate.add_argument("student", metavar="STUDENT", nargs="?", help=_WHO)
    accommodate.add_argument("--roster", metavar="CSV", type=Path, help=_ROSTER)
    add = accommodate.add_mutually_exclusive_group().add_argument
    add("--days", type=up_to(1000), help="after each set's due date")
    add("--undo", action="store_true", help="withdraw it, from past sets too")
    add("--absent", metavar="SET", type=set_name, help="none of this set's work so far is theirs")

    partners = commands.add(_partners, "1004 1007 --set ps1")
    partners.add_argument("students", metavar="STUDENT", nargs="*", help=_WHO)
    about = "for this set alone; may be repeated; default: the whole term"
    add = partners.add_argument
    add("--set", dest="sets", metavar="SET", type=set_name, action="append", help=about)
    add("--roster", metavar="CSV", type=Path, help=_ROSTER)
    add = partners.add_mutually_exclusive_group().add_argument
    add("--undo", action="store_true", help="each has the mark of their own work again")
    add("--use", metavar="STUDENT", help="whose work counts for --set, if several handed it in")
    add("--absent", metavar="SET", type=set_name, help="none of this set's work so far is theirs")


def _accommodate(arguments: Arguments) -> int:
    """Give a student more time for every set of the term. With no student, list who has it."""
    from course_lib.teaching.gradebook import accommodations
    from course_lib.teaching.gradebook.arrangements import list_accommodations
    from course_lib.teaching.gradebook.class_list import ClassList
    from course_lib.teaching.gradebook.opening import open_gradebook

    course, who = this_course(), arguments.student
    if (who is None) == bool(arguments.days is not None or arguments.undo or arguments.absent):
        raise CourseError("a student goes together with one of --days, --undo and --absent")
    with open_gradebook(course) as gradebook:
        roster = _read_roster(course, gradebook, arguments.roster, [who] if arguments.days else [])
        everyone = ClassList(course, gradebook)
        if arguments.days:
            for old in accommodations.grant(gradebook, everyone, who, arguments.days):
                print(f"This replaces the {old.length} for {old.who}.\n")
        elif name := arguments.absent:
            course.require_set(name)
            accommodations.note_absent(gradebook, ClassList(course, gradebook, name), name, who)
        elif who is not None:
            for old in accommodations.withdraw(gradebook, everyone, who):
                print(f"Withdrew the {old.length} for {old.who}, from past sets too.")
            print("To keep it for one of those, use `course extend`.\n")
        print(list_accommodations(course, gradebook))
        if arguments.days:
            _advise_on_strangers(course, gradebook, [who])
        _check_marks(course, gradebook, roster)
    return 0


def _partners(arguments: Arguments) -> int:
    """Let students share one submission and its mark. With no students, list who does."""
    from course_lib.teaching.gradebook.arrangements import list_partners
    from course_lib.teaching.gradebook.listed_holds import list_contradictions
    from course_lib.teaching.gradebook.opening import open_gradebook
    from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
    from course_lib.teaching.gradebook.partnering import change_partners, choose_work
    from course_lib.teaching.listing import listing

    course, students, sets = this_course(), arguments.students, arguments.sets or []
    for name in sets:
        course.require_set(name)
    if arguments.use is not None and (len(sets) != 1 or students):
        raise CourseError("name only the set and whose work counts: --set SET --use STUDENT")
    if arguments.undo and not students:
        raise CourseError("name a student whose partnership to undo")
    if arguments.absent and (sets or not students):
        raise CourseError("name only the partners and the set: STUDENT… --absent SET")
    entered = [] if arguments.undo or arguments.absent else students
    with open_gradebook(course) as gradebook:
        roster = _read_roster(course, gradebook, arguments.roster, entered)
        lost = []
        if name := arguments.absent:
            course.require_set(name)
            OwnDeadlines(course, gradebook, name).unmatched.note_absent(students)
        elif arguments.use is not None:
            choose_work(course, gradebook, sets[0], arguments.use)
        elif students:
            lost = change_partners(course, gradebook, sets, students, undo=arguments.undo)
        print(list_partners(course, gradebook))
        if arguments.use and (held := list_contradictions(course, gradebook, sets[0])):
            print(listing("Still held", held).removeprefix("\n"))
        if lost:
            print(f"\nNo longer sharing a mark: {', '.join(lost)}.")
            print("A mark that you have uploaded stays in the LMS until you change it there.")
        _advise_on_strangers(course, gradebook, entered, sets[0] if sets else "")
        _check_marks(course, gradebook, roster)
    return 0


def _read_roster(
    course: "Course", gradebook: "Gradebook", path: Path | None, students: list[str]
) -> "Roster | None":
    """Learn the class from the LMS's file, if one is given, and refuse anyone who is not in it."""
    from course_lib.teaching.gradebook.class_list import ClassList
    from course_lib.teaching.lms.vendors import read_roster
    from course_lib.teaching.returning.checking_rows import keep_roster

    if not path:
        return None
    keep_roster(course, gradebook, roster := read_roster(path))
    everyone = ClassList(course, gradebook)
    for who in students:
        if doubt := everyone.doubt(who, everyone.find(who)):
            raise CourseError(f"{doubt}; from {path}, give {_WHO}")
    return roster


def _check_marks(course: "Course", gradebook: "Gradebook", roster: "Roster | None") -> None:
    from course_lib.teaching.listing import listing
    from course_lib.teaching.returning.checking_rows import held_by_roster

    if roster and (held := held_by_roster(course, gradebook, roster)):
        print(listing("Marks that the LMS's file holds", held).removeprefix("\n"))


def _advise_on_strangers(
    course: "Course", gradebook: "Gradebook", students: list[str], name: str = ""
) -> None:
    from course_lib.teaching.gradebook.class_list import ClassList

    in_set = ClassList(course, gradebook, name)
    if not all(in_set.find(who, for_this_set=True)[0].is_known for who in students):
        print("\nEach `course collect` will say who fits. To check now, add --roster LMS.csv.")


def print_arrangements(course: "Course", name: str) -> None:
    """Say whom each accommodation and partnership means in a set."""
    from course_lib.teaching.gradebook.arrangements import Arrangements
    from course_lib.teaching.gradebook.opening import open_gradebook
    from course_lib.teaching.listing import listing

    with open_gradebook(course) as gradebook:
        found = Arrangements(course, gradebook, name)
        text = listing("Accommodations and extensions", found.accommodations()) + listing(
            "Partners", found.teams()
        )
    if text:
        print(text.removeprefix("\n"))


def print_doubts(course: "Course", name: str | None) -> None:
    """Say which of them, and what work, cannot be placed, in a set or with None in any."""
    from course_lib.teaching.gradebook.arrangements import Arrangements, collected_sets
    from course_lib.teaching.gradebook.opening import open_gradebook
    from course_lib.teaching.intake.misfiled import Misfiled
    from course_lib.teaching.listing import listing

    with open_gradebook(course) as gradebook:
        for each in [name] if name else course.sets():
            strays = dict.fromkeys(map(str, Misfiled(course, gradebook, each).ungraded()))
            if lines := [(path, f"move it to submitted/STUDENT/{each}/.") for path in strays]:
                print(listing(f"Not graded, but may be work on {each}", lines).removeprefix("\n"))
        for each in [name] if name else collected_sets(course, gradebook):
            if doubts := Arrangements(course, gradebook, each).doubts():
                print(listing(f"Not matched with one student of {each}", doubts).removeprefix("\n"))
