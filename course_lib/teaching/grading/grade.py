"""From `submitted/` to `autograded/` and the gradebook."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from tqdm import tqdm

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.caching import cells_kept
from course_lib.teaching.gradebook.listed_holds import list_contradictions, note_listed
from course_lib.teaching.gradebook.marks import Mark, total
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.saving import Saver
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.grading.outcome import Outcome
from course_lib.teaching.grading.preparing import Judge, prepare
from course_lib.teaching.grading.workers import grade_one, import_for_tests, workers
from course_lib.teaching.listing import listing


@dataclass
class Graded:
    """The marks of those who were graded, notes on some of them, and why the rest were not."""

    marks: dict[str, list[Mark]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    in_doubt: set[str] = field(default_factory=set)  # those with a mark that does not count
    against: list[tuple[str, str]] = field(default_factory=list)  # what rows and partners show

    def add(self, standing: Standing, outcome: Outcome) -> None:
        if standing.ungraded:  # the notebook was replaced while it ran
            self.add_problem(standing, standing.ungraded)
            return
        notes, lateness = [*outcome.notes, *standing.doubts.values()], standing.lateness
        notes += filter(None, [standing.disputed, standing.incomplete])
        if standing.other_files and _awaits_a_marker(list(standing.marks.values())):
            listed = ", ".join(map(repr, standing.other_files))
            notes.append(f"Their marker should also see {listed}.")
        if lateness.penalty:
            notes.append(f"{lateness.remark} The marks above are before the penalty.")
        elif lateness.remark:
            notes.append(lateness.remark)
        self.labels[standing.student] = standing.label
        self.marks[standing.student] = list(standing.marks.values())
        self.notes[standing.student] = notes
        if standing.doubts:
            self.in_doubt.add(standing.student)

    def add_problem(self, standing: Standing, why: str) -> None:
        self.labels[standing.student] = standing.label
        self.problems[standing.student] = why
        if not standing.ungraded:
            self.problems[standing.student] += " (the marks from an earlier run stand)"

    @property
    def awaits_a_marker(self) -> bool:
        return any(map(_awaits_a_marker, self.marks.values()))

    def __str__(self) -> str:
        rows = [("student", "automatic", "written", "total")] + [
            (
                self.labels[student],
                _automatic([mark for mark in marks if not mark.by_hand]),
                total([mark for mark in marks if mark.by_hand]),
                "held"
                if student in self.in_doubt and not _awaits_a_marker(marks)
                else total(marks),
            )
            for student, marks in self.marks.items()
        ]
        width = max(len(row[0]) for row in rows)
        lines = [f"  {who:<{width}}" + "".join(f"{x:>12}" for x in rest) for who, *rest in rows]
        notes = [(self.labels[who], note) for who, notes in self.notes.items() for note in notes]
        problems = [(self.labels[who], why) for who, why in self.problems.items()]
        return (
            "\n".join(lines)
            + listing("Graded, with something to know", notes + self.against)
            + listing("Not graded, for you to review", problems)
        )


def _awaits_a_marker(marks: list[Mark]) -> bool:
    return any(mark.by_hand and mark.score is None for mark in marks)


def _automatic(marks: list[Mark]) -> str:
    return "held" if any(mark.score is None for mark in marks) else total(marks)


def grade(
    course: Course, name: str, *, sandbox: bool = True, say: Callable[[str], None] = print
) -> Graded:
    """Grade whatever is new or changed in the set `name`. Manual marks and comments are kept."""
    course.require_set(name)
    students = course.students("submitted", name)
    if not students:
        first = course.problem_set(name).stems[0]
        raise CourseError(
            f"there is nothing to grade: run `course collect {name} ZIP`, or put each notebook at "
            f"{course.notebook('submitted', name, 'STUDENT', first)}"
        )
    judge = Judge(config=course.config)
    if not sandbox:
        judge.sandbox = False
    with open_gradebook(course) as gradebook:
        settings = judge.settings(course, gradebook, say)
        grader = prepare(course, gradebook, name, settings)
    graded, listed = Graded(), []
    if set(students) - set(
        course.students("autograded", name)
    ):  # otherwise no test may need to run
        import_for_tests(grader)

    with workers(grader, len(students)) as pool:
        work: dict[str, Future[Outcome]] = {
            student: pool.submit(
                grade_one,
                *(course.set_folder(step, name, student) for step in ("submitted", "autograded")),
            )
            for student in students
        }
        # After the fork, and written by us alone.
        with open_gradebook(course) as gradebook, cells_kept(gradebook):
            saver, standings = Saver(course, gradebook, name), Standings(course, gradebook, name)
            for student in tqdm(students, f"  grading {name}", unit="student", leave=False):
                try:
                    outcome = work.pop(student).result()
                    saver.save(student, outcome)
                except CourseError as error:
                    graded.add_problem(standings.on_own_work(student), str(error))
                else:
                    standing = standings.on_own_work(student)
                    graded.add(standing, outcome)
                    listed.append(standing)
            note_listed(course, gradebook, name, listed)
            graded.against = list_contradictions(course, gradebook, name)
    return graded
