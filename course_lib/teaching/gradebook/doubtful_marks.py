"""Which of a student's marks a marker must look at again, and what the others count for."""

import math
from dataclasses import replace
from shlex import quote

from nbgrader.api import Grade, Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import Basis, Grading
from course_lib.teaching.gradebook.corrections import Corrections
from course_lib.teaching.gradebook.lost_marks import Lost, unsettled
from course_lib.teaching.gradebook.markers import disputed_cells
from course_lib.teaching.gradebook.marks import Mark, Waiver, grades_of
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.gradebook.refiled_marks import RefiledMarks
from course_lib.teaching.gradebook.refused_marks import refused_marks
from course_lib.teaching.gradebook.removed_marks import removed_marks
from course_lib.teaching.gradebook.reweighing import Reweighed
from course_lib.teaching.gradebook.waivers import changed_since_waived, read_waivers, waived
from course_lib.teaching.sets.problem_set import ProblemSet


class DoubtfulMarks:
    """Those of the set `name`. Reading them changes nothing."""

    def __init__(
        self,
        course: Course,
        gradebook: Gradebook,
        name: str,
        problem_set: ProblemSet | None,
        outline: Outline | None,
    ) -> None:
        self._gradebook, self._name = gradebook, name
        self._waivers = read_waivers(gradebook, name)
        self._changed_waivers = changed_since_waived(gradebook, outline) if outline else set()
        self._corrections = Corrections(gradebook, name, problem_set)
        self._refiled = RefiledMarks(course, gradebook, name)
        self._reweighed = Reweighed(gradebook, name, outline)

    def as_they_count(
        self, student: str, marks: dict[str, Mark], grading: Grading | None
    ) -> tuple[dict[str, Mark], dict[str, str]]:
        """The marks, with waivers applied and no score where one is in doubt; and the doubts."""
        marks, doubts = dict(marks), self._doubts(student, grading)
        grades = grades_of(self._gradebook.find_submission(self._name, student))
        for cell, waiver in self._waivers.items():
            if cell not in marks:  # it may live on under another grade id
                doubts[cell] = (
                    f"{cell!r} was waived, and the set no longer has it: run `course waive "
                    f"{self._name} {quote(cell)} --undo`, and waive it again if it was renamed."
                )
                continue
            if cell in self._changed_waivers:
                doubts[cell] = (
                    f"The problem {cell!r} has changed since it was waived, or the set was "
                    f"removed from the gradebook: run `course waive {self._name} {quote(cell)}` "
                    "again, or with --undo. For all the cells under its heading, name that."
                )
                continue
            extra_credit = grades[cell].extra_credit or 0
            marks[cell] = waived(marks[cell], waiver, extra_credit)
            if waiver == Waiver.DROPPED or not extra_credit:
                doubts.pop(cell, None)
        for lost in self.lost(student, grades, grading) if grading else []:
            doubts[lost.cell] = f"{doubts.get(lost.cell, '')} {self.about(student, lost)}".strip()
        for cell in doubts.keys() & marks.keys():
            marks[cell] = replace(marks[cell], score=None)
        return marks, doubts

    def lost(self, student: str, grades: dict[str, Grade], grading: Grading) -> list[Lost]:
        """What a person entered that does not count, and that nobody has looked at since."""
        whose = self._gradebook, self._name, student
        lost = [
            *removed_marks(*whose, grades, grading),
            *self._refiled.of(student, grades, grading),
        ]
        lost = unsettled(*whose, lost) + refused_marks(*whose, grades)
        return [each for each in lost if each.is_exception or each.cell not in self._waivers]

    def about(self, student: str, lost: Lost) -> str:
        command = f"course confirm {self._name} {quote(lost.cell)} {quote(student)}"
        return f"{lost.what}. {lost.advice} run `{command}`."

    def _doubts(self, student: str, grading: Grading | None) -> dict[str, str]:
        """The marks that a marker must look at again, each with all its reasons.

        One action may settle several, so none may hide another.
        """
        in_dispute = disputed_cells(self._gradebook, self._name, student)
        of_markers = self._reweighed.doubts(student) | {
            cell: f"Markers disagree on {cell!r}; run `course mark {self._name}`."
            for cell in in_dispute
        }
        doubts = {}
        for cell, grade in grades_of(self._gradebook.find_submission(self._name, student)).items():
            reasons = [_out_of_range(cell, grade), of_markers.get(cell, "")]
            if grading:
                reasons.append(self._about_a_change(cell, grade, grading))
                reasons.append(self._corrections.doubt(student, cell, grade, grading))
                reasons.append(_about_the_test(cell, grade, grading.cells[cell]))
            if any(reasons):
                doubts[cell] = " ".join(filter(None, reasons))
        return doubts

    def _about_a_change(self, cell: str, grade: Grade, grading: Grading) -> str:
        if not (change := _change_of_answer(cell, grade, grading)):
            return ""
        advice = "in formgrader change the mark, or Resolve it"
        if not grading.cells[cell].is_test:
            advice = f"mark it with `course mark {self._name}`, or {advice}"
        return f"The answer {cell!r} {change}; {advice}."


def _out_of_range(cell: str, grade: Grade) -> str:
    score = grade.manual_score
    if score is not None and not 0 <= score <= grade.max_score:
        return (
            f"The mark for {cell!r} is {score:g} out of {grade.max_score:g}; "
            "correct it, or give it as extra credit."
        )
    if not math.isfinite(grade.extra_credit or 0):
        return f"The extra credit for {cell!r} is {grade.extra_credit}; correct it."
    return ""


def _about_the_test(cell: str, grade: Grade, basis: Basis) -> str:
    """Why its automatic mark may be wrong, unless someone has entered another."""
    if grade.manual_score is not None:
        return ""
    reasons = []
    if basis.unrepaired:
        reasons.append(f"{basis.unrepaired:g} just as it was handed in, before it was put in order")
    if basis.not_compared:
        reasons.append("it was put in order, and could not be tried as it was handed in")
    if basis.doubt:
        reasons.append(basis.doubt)
    if basis.in_kernel:
        reasons.append(
            f"{basis.in_kernel} when the test shares the notebook's variables, as in a kernel"
        )
    if not reasons:
        return ""
    return (
        f"{cell!r} earns {grade.auto_score:g}, but {'; and '.join(reasons)}; read the code, and "
        "enter its mark in formgrader."
    )


def _change_of_answer(cell: str, grade: Grade, grading: Grading) -> str:
    outdated = grading.outdated.get(cell)
    if not outdated or not outdated.still_is(grade):
        return ""
    if not (then := outdated.basis):
        return "may have changed since it was marked"
    return then.change_to(grading.answer_to(cell, grade), grade.manual_score)
