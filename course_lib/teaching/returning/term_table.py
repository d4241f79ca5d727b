"""The term's final marks as one CSV table, with a row for each person."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.aliases import join_aliases
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.lms_entries import excused
from course_lib.teaching.gradebook.marks import grades_of
from course_lib.teaching.gradebook.missing_work import MissingWork
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.partnering import people_with_partners
from course_lib.teaching.gradebook.people import Person, students_of
from course_lib.teaching.gradebook.shared_work import SharedWork
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.gradebook.waivers import maximum
from course_lib.teaching.intake.submitted import submitted_digest
from course_lib.teaching.listing import counted, listing
from course_lib.teaching.lms.sheet import figure, new_csv
from course_lib.teaching.lms.vendors import read_roster
from course_lib.teaching.names import natural_order, search_key
from course_lib.teaching.returning.checking_rows import held_by_roster, keep_roster
from course_lib.teaching.returning.export import Exported, require_not_from_an_lms

_HOW_TO_JOIN = (
    "To join two rows, give both the same e-mail address or student number with `course identify "
    "SET STUDENT ID`. Different ones keep them apart."
)

_HOW_TO_CHECK = (
    "No download shows two students of one name there. To check that against the whole class, add "
    "`--roster LMS.csv`, any file of marks from the LMS."
)

_NOTHING = "Nothing was handed in."

_HOW_TO_GIVE_ZERO = "To count a set that was not handed in as 0, add --missing-as-zero."


@dataclass
class TermTable(Exported):
    people: int = 0
    out_of: dict[str, float | None] = field(default_factory=dict)  # by set
    by_name: int = 0
    has_unlisted_names: bool = False  # whether any of those is in no file of the LMS's
    maybe_split: list[tuple[str, str]] = field(default_factory=list)
    zeros: list[tuple[str, str]] = field(default_factory=list)
    without_work: list[tuple[str, str]] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # sets with a 0 that no LMS's file covers

    def __str__(self) -> str:
        sets = ", ".join(
            name if most is None else f"{name} (out of {figure(most)})"
            for name, most in self.out_of.items()
        )
        text = f"The table has {counted(self.people, 'row')}, and these sets: {sets}.\n"
        if self.by_name:
            text += f"In {counted(self.by_name, 'row')}, only the name connects the sets.\n"
        if self.has_unlisted_names:
            text += f"{_HOW_TO_CHECK}\n"
        text += super().__str__()
        if any(why == _NOTHING for _, why in self.blank):
            text += f"\n\n{_HOW_TO_GIVE_ZERO}"
        text += listing("Counted as 0", self.zeros)
        if self.unchecked:
            text += (
                f"\n\nSome who have a 0 for {', '.join(self.unchecked)} may be excused: no file "
                "of the LMS's has shown their cell. To check, add `--roster LMS.csv`."
            )
        text += listing("In the LMS's file, but not in the table", self.without_work)
        text += listing("Separate rows that may be one person", self.maybe_split)
        return f"{text}\n\n{_HOW_TO_JOIN}" if self.maybe_split else text


def export_term(
    course: Course, output: Path, roster: Path | None = None, *, missing_as_zero: bool = False
) -> TermTable:
    """Write a column for each set that anyone has handed in. A total needs a mark in them all.

    `roster` is a file of marks from the LMS, which shows namesakes and who is excused. A worksheet
    also holds the marks that it would hold if it were filled in.
    """
    require_not_from_an_lms(output)
    files.require_replaceable(output, ".csv")
    result = TermTable(output)
    standings: dict[str, dict[str, Standing]] = {}
    missing: dict[tuple[str, Person], str] = {}
    left_out: dict[tuple[str, Person], str] = {}
    with open_gradebook(course) as gradebook:
        if roster:
            keep_roster(course, gradebook, listed := read_roster(roster))
            held_by_roster(course, gradebook, listed)  # the table shows them
        people = join_aliases(course, gradebook, people_with_partners(course, gradebook))
        class_list = ClassList(course, gradebook)
        _name_as_listed(people, class_list)
        people.sort(key=_order)
        for old, new in _renamed_sets(course, gradebook).items():
            result.notes.append((new, f"It has the work of {old}, so {old} is left out."))
            for person in people:
                if person.students.pop(old, None):
                    left_out[new, person] = f"they may have work under {old}"
        for name in {name for person in people for name in person.students}:
            if _has_only_extensions(course, gradebook, name):
                for person in people:
                    person.students.pop(name, None)
        people = [person for person in people if person.students]
        result.without_work = [
            (name, "No work of theirs was found in any set.")
            for name in _without_work(people, class_list)
        ]
        for name in sorted({name for each in people for name in each.students}, key=natural_order):
            students = [each.students[name] for each in people if name in each.students]
            standings[name], result.out_of[name] = _read_set(course, gradebook, name, students)
        if missing_as_zero:
            missing = _missing(course, gradebook, people, result)
            missing |= {whose: why for whose, why in left_out.items() if whose in missing}
    if not people:
        raise CourseError("nothing has been handed in: run `course collect SET ZIP` first")
    out_of = _total(list(result.out_of.values()))
    kinds = sorted({kind for person in people for kind in person.listed_ids})
    rows: list[Sequence[object]] = [
        ["student", "name", *kinds, *standings, "total", "out_of", "remark"]
    ]
    for person in people:
        marks, remarks = _marks(person, standings, missing, result)
        if others := ", ".join(map(_label, _may_also_be(person, people, len(standings)))):
            remarks.append(f"May also be {others}.")
            result.maybe_split.append((_label(person), f"may also be {others}."))
        who = [_latest(person)[1], person.name, *map(person.listed_ids.get, kinds)]
        rows.append([*who, *marks, _total(marks), out_of, " ".join(remarks)])
    result.people, result.by_name = len(people), sum(p.is_matched_by_name for p in people)
    result.has_unlisted_names = any(person.may_be_several for person in people)
    files.write(output, new_csv(rows).encode("utf-8", errors="replace"))
    return result


def _name_as_listed(people: list[Person], class_list: ClassList) -> None:
    """The LMS's file has fuller names than a download, and ids, for all whose number it shows."""
    by_work = {whose: person for person in people for whose in person.students.items()}
    for member in (each for each in class_list.members if each.lists and each.upload):
        if person := by_work.get(next(iter(member.person.students.items()), ("", ""))):
            person.names.append(member.person.name)
            person.listed_ids = member.person.listed_ids | person.listed_ids


def _without_work(people: list[Person], class_list: ClassList) -> list[str]:
    """They get no row of zeros, since they may have left, or have work under another name."""
    with_a_row = {key for person in people for key in [*person.ids, *person.students.items()]}
    return sorted(
        member.person.name
        for member in class_list.members
        if member.lists
        and member.person.name
        and with_a_row.isdisjoint([*member.person.ids, *member.person.students.items()])
    )


def _has_only_extensions(course: Course, gradebook: Gradebook, name: str) -> bool:
    """An extension gives a student an id in a set, though nothing has been collected yet."""
    students = students_of(course, gradebook, name)
    if any(map(SharedWork(course, gradebook, name).handed_in, students)):
        return False
    submissions = filter(None, (course.submission(gradebook, name, each) for each in students))
    grades = (grade for each in submissions for grade in grades_of(each).values())
    return all(grade.auto_score is None for grade in grades)


def _renamed_sets(course: Course, gradebook: Gradebook) -> dict[str, str]:
    """Each set that is gone from solutions/, with the one that now has most of its work."""

    def work(name: str) -> set[str]:
        digests = set()
        for student in students_of(course, gradebook, name):
            digests.add(submitted_digest(course, name, student))
            if grading := read_grading(gradebook, name, student):
                digests.add(grading.file)
        return digests - {""}

    sets, renamed = course.sets(), {}
    for old in (each.name for each in gradebook.assignments if each.name not in sets):
        theirs = work(old)
        for new in (name for name in sets if 2 * len(theirs & work(name)) > len(theirs)):
            renamed[old] = new
    return renamed


def _read_set(
    course: Course, gradebook: Gradebook, name: str, students: list[str]
) -> tuple[dict[str, Standing], float | None]:
    """Each student's standing, and what the set is out of. A faulty set holds up no other."""
    try:
        standings = Standings(course, gradebook, name)
    except CourseError as error:
        return {student: Standing(student, ungraded=f"{error}.") for student in students}, None
    found = {student: standings.of(student) for student in students}
    for student, why in excused(course, gradebook, name).items():
        if student in found and (total := found[student].total) is not None:
            found[student] = replace(
                found[student], disputed=f"{why} The work has {figure(total)}."
            )
    return found, maximum(gradebook, name)


def _missing(
    course: Course, gradebook: Gradebook, people: list[Person], result: TermTable
) -> dict[tuple[str, Person], str]:
    """For all who handed in nothing of a set: why that cannot count as 0, or "" if it can."""
    sets = result.out_of
    works = {name: MissingWork(course, gradebook, name) for name in sets if sets[name] is not None}
    by_work = {person: _without_mere_extensions(person, works) for person in people}
    reasons: dict[tuple[str, Person], str] = {}
    for name in sets:
        if not (work := works.get(name)):
            reasons |= {
                (name, p): "the set cannot be read" for p in people if name not in p.students
            }
            continue
        absent = list(filter(work.is_missing, people))
        for person in absent:
            alike = _may_also_be(by_work[person], list(by_work.values()), len(sets))
            others = ", ".join(map(_label, alike))
            reasons[name, person] = f"they may be {others}" if others else work.why_not_zero(person)
        if not all(reasons[name, person] or work.has_entry(person) for person in absent):
            result.unchecked.append(name)
    return reasons


def _without_mere_extensions(person: Person, works: dict[str, MissingWork]) -> Person:
    """An extension gives them an id in a set, though their work may lie under another."""
    students = {
        name: student
        for name, student in person.students.items()
        if name not in works or not works[name].is_missing(person)
    }
    return replace(person, students=students) if students else person


def _marks(
    person: Person,
    standings: dict[str, dict[str, Standing]],
    missing: dict[tuple[str, Person], str],
    result: TermTable,
) -> tuple[list[float | None], list[str]]:
    """A mark for each set, rounded as it is shown, and the reasons for any blanks."""
    marks: list[float | None] = []
    remarks = []
    for name, of_set in standings.items():
        standing = of_set[person.students[name]] if name in person.students else None
        if standing and standing.total is not None:
            marks.append(round(standing.total, 2))
            result.written += 1
            continue
        objection = missing.get((name, person))
        if objection == "":
            marks.append(0)
            remarks.append(f"{name}: {_NOTHING} Counted as 0.")
            result.zeros.append((f"{name}, {_named(person)}", _NOTHING))
            result.written += 1
            continue
        why = standing.held if standing else _NOTHING
        if objection:
            why = f"{_NOTHING} Not counted as 0, since {objection}."
        marks.append(None)
        remarks.append(f"{name}: {why}")
        result.blank.append((f"{name}, {standing.label if standing else _named(person)}", why))
    return marks, remarks


def _total(marks: list[float | None]) -> float | None:
    return None if None in marks else sum(filter(None, marks))


def _may_also_be(person: Person, people: list[Person], sets: int) -> Iterator[Person]:
    """Those who handed in only other sets, and who may be this person under another name or id."""
    if len(person.students) == sets:
        return
    for other in people:
        if person.students.keys() & other.students.keys():
            continue
        is_namesake = any(map(other.has_name, person.names))
        is_alike = not person.name or not other.name or _words(person) & _words(other)
        if is_namesake or (is_alike and not person.differs_from(other)):
            yield other


def _words(person: Person) -> set[str]:
    return {search_key(word) for name in person.names for word in name.replace("-", " ").split()}


def _latest(person: Person) -> tuple[str, str]:
    """The last set that they uploaded, or else had a mark in, and their id in it."""
    name = max(person.uploaded & person.students.keys() or person.students, key=natural_order)
    return name, person.students[name]


def _label(person: Person) -> str:
    name, student = _latest(person)
    return f"{student} of {name}"


def _named(person: Person) -> str:
    return f"{person.name} ({_label(person)})" if person.name else _label(person)


def _order(person: Person) -> tuple[object, ...]:
    return search_key(person.name), natural_order(_latest(person)[1])
