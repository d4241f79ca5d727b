"""Partners over the whole term: changing who shares whose work, and who has a mark by it."""

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import partners
from course_lib.teaching.gradebook.arrangements import Arrangements, collected_sets
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.feedback_folders import gather_feedback
from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.gradebook.people import People, Person
from course_lib.teaching.gradebook.saving import remove_feedback
from course_lib.teaching.gradebook.shared_work import SharedWork


def change_partners(
    course: Course, gradebook: Gradebook, sets: list[str], students: list[str], *, undo: bool
) -> list[str]:
    """Join or part them, for some sets or else the term. Returns who loses a shared mark."""
    before = _authors(course, gradebook)
    change = partners.part if undo else partners.join
    try:
        for name in dict.fromkeys(sets or [""]):
            change(gradebook, ClassList(course, gradebook, name), name, students)
    except CourseError:
        gradebook.db.rollback()
        raise
    gradebook.db.commit()
    after = _authors(course, gradebook)
    _remove_stale_feedback(course, gradebook, before, after)
    gather_feedback(course, gradebook)
    return [f"{student} in {name}" for name, student in before if (name, student) not in after]


def choose_work(course: Course, gradebook: Gradebook, name: str, who: str) -> None:
    """Let one partner's work count for the set `name`."""
    in_set = ClassList(course, gradebook, name)
    found = in_set.find(who, for_this_set=True)
    if doubt := in_set.doubt(who, found):
        raise CourseError(f"{doubt}; give an id from submitted/")
    if not (team := partners.Teams(gradebook, in_set, name).of(found[0].student)):
        raise CourseError(f"{who!r} has no partner for {name}; `course partners` lists them")
    before = _authors(course, gradebook)
    SharedWork(course, gradebook, name).choose(team, found[0].student)
    _remove_stale_feedback(course, gradebook, before, _authors(course, gradebook))


def people_with_partners(course: Course, gradebook: Gradebook) -> list[Person]:
    """Everyone, with the sets that a partner handed in for them among their own."""
    known = People(course, gradebook)
    people = list(known)
    for name in sorted({name for person in people for name in person.students}):
        shared = SharedWork(course, gradebook, name)
        teams = partners.Teams(gradebook, ClassList(course, gradebook, name), name)
        for member in (each for team in teams.all for each in shared.absent_members(team)):
            if member.person.students:
                person = known.of(*next(iter(member.person.students.items())))
            else:
                person = _met_before(member, name, people)
            if not person:
                people.append(person := member.person)
            person.students[name] = member.student
            person.listed_ids = member.person.listed_ids | person.listed_ids
    return people


def _met_before(member: Member, name: str, people: list[Person]) -> Person | None:
    """Someone who has handed nothing in may have been a partner for an earlier set."""
    theirs = member.person
    free = [each for each in people if name not in each.students]
    found = [each for each in free if each.ids & theirs.ids] or [
        each for each in free if each.has_name(theirs.name) and not each.differs_from(theirs)
    ]
    return found[0] if len(found) == 1 else None


def _authors(course: Course, gradebook: Gradebook) -> dict[tuple[str, str], str]:
    return {
        (name, student): author
        for name in collected_sets(course, gradebook)
        for student, author in Arrangements(course, gradebook, name).authors().items()
    }


def _remove_stale_feedback(
    course: Course,
    gradebook: Gradebook,
    before: dict[tuple[str, str], str],
    after: dict[tuple[str, str], str],
) -> None:
    for (name, student), author in before.items() ^ after.items():
        members = ClassList(course, gradebook, name).members
        for each in {student, author, *(m.folder for m in members if m.student == student)}:
            remove_feedback(course.set_folder("feedback", name, each))
