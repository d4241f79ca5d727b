"""Which of a student's marks a marker must look at again, and what the others count for."""

import math
from dataclasses import replace
from shlex import quote

from nbgrader.api import Grade, Gradebook

from course_lib.teaching.gradebook.basis import Grading
from course_lib.teaching.gradebook.confirming import Corrections
from course_lib.teaching.gradebook.markers import disputed_cells
from course_lib.teaching.gradebook.marks import Mark, Waiver, grades_of
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.gradebook.removed_marks import RemovedMarks
from course_lib.teaching.gradebook.reweighing import Reweighed
from course_lib.teaching.gradebook.waivers import changed_since_waived, read_waivers, waived
from course_lib.teaching.sets.problem_set import ProblemSet


class DoubtfulMarks:
    """Those of the set `name`. Reading them changes nothing."""

    def __init__(
        self,
        gradebook: Gradebook,
        name: str,
        problem_set: ProblemSet | None,
        outline: Outline | None,
    ) -> None:
        self._gradebook, self._name = gradebook, name
        self._waivers = read_waivers(gradebook, name)
        self._changed_waivers = changed_since_waived(gradebook, outline) if outline else set()
        self._corrections = Corrections(gradebook, name, problem_set)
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
                    f"The problem {cell!r} has changed since it was waived: run `course waive "
                    f"{self._name} {quote(cell)}` again, or with --undo. "
                    "For all the cells under its heading, name that."
                )
                continue
            extra_credit = grades[cell].extra_credit or 0
            marks[cell] = waived(marks[cell], waiver, extra_credit)
            if waiver == Waiver.DROPPED or not extra_credit:
                doubts.pop(cell, None)
        if grading:
            doubts |= self._about_removed_marks(student, grades, grading)
        for cell in doubts.keys() & marks.keys():
            marks[cell] = replace(marks[cell], score=None)
        return marks, doubts

    def _about_removed_marks(
        self, student: str, grades: dict[str, Grade], grading: Grading
    ) -> dict[str, str]:
        """Under a waiver only extra credit can be lost, and only with full marks."""
        doubts, removed = {}, RemovedMarks(self._gradebook, self._name, student)
        for cell in grades:
            lost = removed.lost_to(cell, grades, grading)
            if waiver := self._waivers.get(cell):
                lost = [each for each in lost if each.extra_credit and waiver != Waiver.DROPPED]
            if lost:
                doubts[cell] = removed.doubt(cell, lost)
        return doubts

    def _doubts(self, student: str, grading: Grading | None) -> dict[str, str]:
        """The marks that a marker must look at again, and why."""
        doubts, in_dispute = {}, disputed_cells(self._gradebook, self._name, student)
        reweighed = self._reweighed.cells(student)
        for cell, grade in grades_of(self._gradebook.find_submission(self._name, student)).items():
            score = grade.manual_score
            if score is not None and not 0 <= score <= grade.max_score:
                doubts[cell] = (
                    f"The mark for {cell!r} is {score:g} out of {grade.max_score:g}; "
                    "correct it, or give it as extra credit."
                )
            elif not math.isfinite(grade.extra_credit or 0):
                doubts[cell] = f"The extra credit for {cell!r} is {grade.extra_credit}; correct it."
            elif cell in in_dispute:
                doubts[cell] = f"Markers disagree on {cell!r}; run `course mark {self._name}`."
            elif cell in reweighed:
                doubts[cell] = (
                    f"The ticks for {cell!r} earn another mark by the changed rubric; "
                    f"run `course mark {self._name}`."
                )
            elif grading and (change := _change_of_answer(cell, grade, grading)):
                doubts[cell] = (
                    f"The answer {cell!r} {change}; mark it with `course mark {self._name}`, "
                    "or in formgrader change the mark, or Resolve it."
                )
            elif grading and (why := self._corrections.doubt(student, cell, grade, grading)):
                doubts[cell] = why
            elif grading and score is None and (more := grading.cells[cell].unrepaired):
                doubts[cell] = (
                    f"{cell!r} earns {grade.auto_score:g} once the notebook is put in order, but "
                    f"{more:g} just as it was handed in; enter its mark in formgrader."
                )
        return doubts


def _change_of_answer(cell: str, grade: Grade, grading: Grading) -> str:
    outdated, now = grading.outdated.get(cell), grading.cells[cell]
    if not outdated or not outdated.still_is(grade):
        return ""
    if not (then := outdated.basis):
        return "may have changed since it was marked"
    # If the set has moved the cell, and it has no new answer, that in the old notebook stands.
    is_unanswered = not now.asked and not now.is_test and now.automatic == 0
    if is_unanswered and then.file in grading.files - {now.file}:
        now = replace(then, points=now.points)
    return then.change_to(now)
