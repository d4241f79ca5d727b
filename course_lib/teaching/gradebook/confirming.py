"""Marks that a correction to the set's questions puts in doubt, and letting them stand."""

from dataclasses import dataclass, field, replace
from shlex import quote

from nbgrader.api import Grade, Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import (
    Basis,
    Grading,
    is_marked_by_hand,
    read_grading,
    write_grading,
)
from course_lib.teaching.gradebook.editions import recorded_editions
from course_lib.teaching.gradebook.markers import disputed_cells
from course_lib.teaching.gradebook.marks import grades_of
from course_lib.teaching.gradebook.outlines import keep_outline, outline_of
from course_lib.teaching.gradebook.problems import find_problem, marked_cells
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.removed_marks import RemovedMarks
from course_lib.teaching.gradebook.waivers import read_waivers
from course_lib.teaching.grading.questions import questions_for_markers
from course_lib.teaching.grading.their_edition import are_alike
from course_lib.teaching.listing import listing
from course_lib.teaching.sets.problem_set import ProblemSet, cell_key


class Corrections:
    """Compares what marks were given for with the set `name`, as it is or as it last was."""

    def __init__(self, gradebook: Gradebook, name: str, problem_set: ProblemSet | None) -> None:
        self._gradebook, self._name = gradebook, name
        self._questions: dict[str, str] = {}
        self._problems: dict[str, str] = {}
        self._changes: dict[str, list[str]] = {}  # since any edition that is on record
        if outline := outline_of(gradebook, name, problem_set):
            recorded = recorded_editions(gradebook, outline)
            for stem, edition in outline.editions().items():
                for cell, question in questions_for_markers(outline.forms[stem]).items():
                    self._questions[cell_key(name, stem, cell)] = question
                    self._problems[cell_key(name, stem, cell)] = edition.digests(cell)
                    changes = {c for each in recorded[stem] for c in each.changes_to(edition, cell)}
                    self._changes[cell_key(name, stem, cell)] = sorted(changes)

    def doubt(self, student: str, cell: str, grade: Grade, grading: Grading) -> str:
        """Why the mark of a cell may not be for the problem that the set now has, or ""."""
        now, command = grading.cells[cell], f"`course confirm {self._name} {quote(cell)}`"
        given_on = grading.basis_of(grade) if is_marked_by_hand(grade) else None
        if given_on and self.is_for_another_question(cell, given_on):
            return (
                f"The question of {cell!r} has changed since it was marked. If it asks the same, "
                f"run {command}; if not, run `course grade {self._name}`, and mark it again."
            )
        score = now.automatic if grade.manual_score is None else grade.manual_score
        if score is None or score >= now.points or not now.file:
            return ""
        if grade.manual_score is not None and (now.is_test or (given_on and given_on.asked)):
            return ""  # an override, or a mark that was given under the student's own edition
        is_elsewhere = now.elsewhere and grade.manual_score is None
        if self._is_as_now(cell, now.asked) and not is_elsewhere:
            return ""
        file, _, confirmed = self._confirmed(student).get(cell, "").partition(" ")
        if file == now.file and self._is_as_now(cell, confirmed):
            return ""
        if is_elsewhere:
            return (
                f"The answer for {cell!r} is blank, but may be in their {now.elsewhere}.ipynb, if "
                f"the problem has moved. Mark it in formgrader, or to count it as {score:g} run "
                f"{command}."
            )
        changes = " and ".join(self._changes.get(cell, []))
        why = f"a correction changed {changes}" if changes else "theirs is not on record"
        return (
            f"They may have answered another edition of {cell!r}: {why}. Waive it, or to count it "
            f"as {score:g} run {command}; for the whole class, `course confirm {self._name}`."
        )

    def is_for_another_question(self, cell: str, basis: Basis) -> bool:
        return bool(basis.question) and basis.question != self._questions.get(cell, basis.question)

    def note_new_mark(self, student: str, cell: str) -> None:
        """It is for the present problem, even if an earlier one was not. The caller commits."""
        grading = read_grading(self._gradebook, self._name, student)
        if not grading or not (basis := grading.cells.get(cell)):
            return
        if basis.asked and not self._is_as_now(cell, basis.asked):
            cells = grading.cells | {cell: replace(basis, asked="")}
            write_grading(self._gradebook, self._name, student, replace(grading, cells=cells))

    def confirm(self, student: str, cell: str, grade: Grade) -> bool:
        """Let a mark stand. Returns whether it was in doubt. The caller commits."""
        whose = self._name, student
        grading = read_grading(self._gradebook, *whose)
        if (
            not grading
            or cell not in grading.cells
            or cell in disputed_cells(self._gradebook, *whose)
        ):
            return False
        was_in_doubt = bool(self.doubt(student, cell, grade, grading))
        now = replace(grading.cells[cell], question=self._questions.get(cell, ""))
        outdated = dict(grading.outdated)
        if (old := outdated.get(cell)) and old.basis and old.still_is(grade):
            outdated[cell] = replace(old, basis=replace(old.basis, question=now.question))
            if not old.basis.change_to(now):  # nothing else is in doubt
                del outdated[cell]
                grade.needs_manual_grade = grade.manual_score is None and now.automatic is None
        cells = grading.cells | {cell: now}
        write_grading(self._gradebook, *whose, replace(grading, cells=cells, outdated=outdated))
        # Only if need be, or it would hide half of a later correction.
        if now.elsewhere or not self._is_as_now(cell, now.asked):
            content = self._confirmed(student) | {cell: self._version(cell, now)}
            records.write(self._gradebook, Kind.CONFIRMED, *whose, content=content)
        return was_in_doubt

    def _is_as_now(self, cell: str, digests: str) -> bool:
        return cell not in self._problems or are_alike(digests, self._problems[cell])

    def _confirmed(self, student: str) -> dict[str, str]:
        return records.read(self._gradebook, Kind.CONFIRMED, self._name, student) or {}

    def _version(self, cell: str, basis: Basis) -> str:
        """What a confirmation is about: one submitted file, and one problem."""
        return f"{basis.file} {self._problems[cell]}"


@dataclass
class Confirmed:
    stand: dict[str, list[str]] = field(default_factory=dict)  # whose were held, by `cell_key`
    given_up: list[tuple[str, str]] = field(default_factory=list)
    still_held: list[tuple[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        told = "\n".join(
            f"The marks of {cell} now stand for: {', '.join(sorted(whose))}."
            for cell, whose in sorted(self.stand.items())
        )
        told += listing("No longer counted", self.given_up)
        told += listing("Still held", self.still_held)
        return told.strip() or "No mark was waiting for that."


def confirm(
    course: Course, gradebook: Gradebook, name: str, problem: str | None, students: list[str]
) -> Confirmed:
    """Let marks stand: a problem's or else all, for these students or else all.

    What a marker entered for a removed cell is given up only for a student who is named.
    """
    problem_set = course.problem_set(name)
    if problem is None:
        cells = set(marked_cells(problem_set)) - set(read_waivers(gradebook, name))
    else:
        cells = set(find_problem(problem_set, problem))
    corrections, told = Corrections(gradebook, name, problem_set), Confirmed()
    for submission in course.assignment(gradebook, name).submissions:
        student, grades = submission.student_id, grades_of(submission)
        grading = read_grading(gradebook, name, student)
        if not grading or (students and student not in students):
            continue
        removed = RemovedMarks(gradebook, name, student)
        for cell in (cell for cell in grades if cell in cells):
            if lost := removed.lost_to(cell, grades, grading):
                if not students:
                    told.still_held.append((student, removed.doubt(cell, lost)))
                    continue
                removed.give_up(lost)
                told.given_up += [(student, f"{each}.") for each in lost]
            if corrections.confirm(student, cell, grades[cell]) or lost:
                told.stand.setdefault(cell, []).append(student)
    keep_outline(gradebook, problem_set)
    gradebook.db.commit()
    return told
