"""Overrides, extra credit and unsettled marks that a student's work had under another id."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from nbgrader.api import Grade, Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.aliases import Aliases
from course_lib.teaching.gradebook.basis import Grading, read_grading
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.lost_marks import Lost, entered
from course_lib.teaching.gradebook.marks import is_exception, key_of, override_of
from course_lib.teaching.gradebook.refused_marks import Refusal, never_entered
from course_lib.teaching.gradebook.removed_marks import new_blanks
from course_lib.teaching.intake.history import Download, History
from course_lib.teaching.intake.submitted import submitted_digest


class RefiledMarks:
    """Those of the set `name`. Reading them changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name

    def of(self, student: str, grades: dict[str, Grade], grading: Grading) -> Iterator[Lost]:
        """Those for the same file or the same person, until the student has them too."""
        for other, file, theirs in self._left_behind:
            if other == student or (cell := key_of(theirs)) not in grades:
                continue
            score = override_of(theirs)
            own = grades[cell]
            has_the_credit = theirs.extra_credit in (None, 0, own.extra_credit)
            if score in (None, own.manual_score) and has_the_credit:
                continue
            if self._has_come_to(student, grading, other, file):
                given = entered(score, theirs.extra_credit)
                what = f"{cell!r} was marked by hand with {given} when it was filed under {other}"
                advice = "Enter that in formgrader, or to give it up"
                yield Lost(f"{theirs.id} {given}", cell, what, advice, True)
        for other, file, cell, refusal in self._unsettled:
            if other != student and self._has_come_to(student, grading, other, file):
                for lost in refusal.against(
                    self._name, cell, grades, new_blanks(grades, grading, {})
                ):
                    if grades[lost.cell].manual_score is None:
                        yield replace(lost, what=f"{lost.what} when it was filed under {other}")

    def _has_come_to(self, student: str, grading: Grading, other: str, file: str) -> bool:
        is_here = file in grading.files and self._has_folder(student)
        return is_here or other in self._aliases.of(student)

    @cached_property
    def _unsettled(self) -> list[tuple[str, str, str, Refusal]]:
        """Each after its student, the file that they no longer have, and its cell."""
        return [
            (student, refusal.basis.file, cell, refusal)
            for student, cell, refusal in never_entered(self._gradebook, self._name)
            if refusal.basis and self._has_left(student, refusal.basis.file)
        ]

    @cached_property
    def _left_behind(self) -> list[tuple[str, str, Grade]]:
        """Each with its student, and the file that it was given to and that they no longer have."""
        by_hand = Grade.manual_score.is_not(None) | (Grade.extra_credit != 0)
        found = []
        for grade in filter(is_exception, self._gradebook.db.query(Grade).filter(by_hand)):
            if grade.assignment.name != self._name:
                continue
            student = grade.assignment.student_id
            grading = read_grading(self._gradebook, self._name, student)
            basis = grading.basis_of(grade) if grading else None
            if basis and self._has_left(student, basis.file):
                found.append((student, basis.file, grade))
        return found

    def _has_left(self, student: str, file: str) -> bool:
        grading = read_grading(self._gradebook, self._name, student)
        present = submitted_digest(self._course, self._name, student)
        is_there = grading and present == grading.file and file in grading.files
        return not is_there and not self._is_an_earlier_attempt(student, file)

    def _is_an_earlier_attempt(self, student: str, file: str) -> bool:
        """A file that they uploaded themselves was not misfiled, though a classmate may have it."""
        downloads = History(self._course, self._gradebook, self._name, student).of(Download)
        uploaded = {each.digest for download in downloads for each in download.files}
        return file in uploaded and self._has_folder(student)

    @cached_property
    def _aliases(self) -> Aliases:
        where = self._course, self._gradebook
        return Aliases(*where, ClassList(*where, self._name), self._name)

    def _has_folder(self, student: str) -> bool:
        """Once `submitted/` is cleared away, two copies of a file do not show that it moved."""
        return self._course.set_folder("submitted", self._name, student).is_dir()
