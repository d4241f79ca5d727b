"""Marks as CSV. A mark that is not final is left blank: never 0, and never a partial total."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.problems import COLUMNS_AFTER, COLUMNS_BEFORE, columns
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.gradebook.waivers import maximum
from course_lib.teaching.listing import counted, listing
from course_lib.teaching.lms.sheet import new_csv
from course_lib.teaching.lms.vendors import read_roster
from course_lib.teaching.names import natural_order

_NBGRADER_COLUMNS = """
    assignment duedate timestamp student_id last_name first_name email
    raw_score late_submission_penalty score max_score
"""


@dataclass
class Exported:
    output: Path
    written: int = 0
    notes: list[tuple[str, str]] = field(default_factory=list)
    blank: list[tuple[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"Wrote {counted(self.written, 'final mark')} to {self.output}"
            + listing("Written, with something to know", self.notes)
            + listing("No mark written", self.blank)
        )

    def count(self, student: Standing) -> None:
        if not self.written:
            waived = ((cell, mark.waiver) for cell, mark in student.marks.items())
            self.notes += [
                (cell.removesuffix("_test"), waiver.remark) for cell, waiver in waived if waiver
            ]
        self.written += 1
        if student.shared_from:
            self.notes.append((student.label, student.sharing))
        elif student.choice:
            self.notes.append((student.label, student.choice))
        if remark := student.lateness.remark:
            if student.lateness.penalty:
                remark += f" That takes {student.lateness.penalty:g} off the mark."
            self.notes.append((student.label, remark))


def export(course: Course, name: str, output: Path) -> Exported:
    """Write a row for each student, and a column for each problem."""
    require_not_from_an_lms(output)
    students, out_of = read_standings(course, name, output)
    titles = columns(course.problem_set(name))
    cells, problems = list(titles), list(titles.values())
    rows: list[Sequence[object]] = [[*COLUMNS_BEFORE, *problems, *COLUMNS_AFTER]]
    exported = Exported(output)
    for student in students:
        scores = {cell: mark.score for cell, mark in student.marks.items()}
        who = student.student, student.name
        penalty = None if student.held else student.lateness.penalty
        remark = student.held or f"{student.sharing} {student.lateness.remark}".strip()
        rows.append([*who, *map(scores.get, cells), penalty, student.total, out_of, remark])
        if student.held:
            exported.blank.append((student.label, student.held))
        else:
            exported.count(student)
    files.write(output, new_csv(rows).encode("utf-8", errors="replace"))
    return exported


def require_not_from_an_lms(output: Path) -> None:
    if _is_from_an_lms(output):
        raise CourseError(f"{output} is from the LMS, and would be lost; to fill it in, use --into")


def _is_from_an_lms(path: Path) -> bool:
    try:
        return path.is_file() and bool(read_roster(path))
    except CourseError:
        return False


def read_standings(course: Course, name: str, output: Path) -> tuple[list[Standing], float]:
    course.require_set(name)
    files.require_replaceable(output, ".csv")
    with open_gradebook(course) as gradebook:
        standings = Standings(course, gradebook, name)
        if not (students := list(standings)):
            raise CourseError(f"nothing has been handed in: run `course collect {name} ZIP` first")
        return students, maximum(gradebook, name)


class FinalMarks(ExportPlugin):
    """Gives `nbgrader export` its usual columns, with blanks where it would write 0."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course.of(self)
        with open_gradebook(course) as ours:
            table = new_csv(self._rows(course, ours))
        files.write(Path(self.to or "grades.csv"), table.encode(errors="replace"))

    def _rows(self, course: Course, gradebook: Gradebook) -> list[Sequence[object]]:
        sets, students = ([*map(str, chosen)] for chosen in (self.assignment, self.student))
        people = {
            person.id: [person.last_name, person.first_name, person.email]
            for person in gradebook.students
        }
        rows: list[Sequence[object]] = [_NBGRADER_COLUMNS.split()]
        assignments = sorted(gradebook.assignments, key=lambda each: natural_order(each.name))
        for assignment in (a for a in assignments if a.name in sets or not sets):
            name, out_of = assignment.name, maximum(gradebook, assignment.name)
            found = {each.student: each for each in Standings(course, gradebook, name)}
            for who in (w for w in sorted({*people, *found}) if w in students or not students):
                student = found.get(who, Standing(who, ungraded="Nothing was handed in."))
                dates = assignment.duedate, student.lateness.handed_in
                marks = [student.score, student.lateness.penalty, student.total]
                if student.held:
                    marks = [None] * 3
                    if who in found:
                        self.log.warning(f"{name}, {student.label}: left blank. {student.held}")
                details = people.get(who, [None] * 3)
                rows.append([name, *dates, who, *details, *marks, out_of])
        return rows
