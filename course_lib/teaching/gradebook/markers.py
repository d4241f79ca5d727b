"""Who marked each answer on a marking page, and which of the rubric's items they ticked."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from nbgrader.api import Grade, Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import Basis, Grading, read_grading
from course_lib.teaching.gradebook.marks import grades_of, key_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.sets.rubric_text import Item
from course_lib.teaching.sets.rubrics import Rubric

FORMGRADER = "formgrader"  # the marker of whatever did not come by import


@dataclass(frozen=True)
class Assessment:
    """What one marker made of one answer."""

    marker: str
    score: float | None
    comment: str
    ticked: list[int] | None  # the items' positions; None if the mark was only typed
    rubric: str  # the digest of the items
    #: An id for each version that the marker had seen, and last this one's own. It tells a
    #: correction from an older file and from a second opinion, without trusting any clock.
    history: list[str]
    question: str = ""  # the `Basis.question` of the page that it was given on
    settled_by: str = ""  # the digest of a later rubric, if the mark was chosen under that


@dataclass(frozen=True)
class Marking:
    """The assessments of one answer that stand. If their scores differ, markers disagree."""

    basis: Basis
    assessments: list[Assessment] = field(default_factory=list)
    seen: list[str] = field(default_factory=list)  # the id of every version ever imported
    score: float | None = None  # the gradebook's `valid_score`, after the last import
    comment: str = ""  # the last that an import entered

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        assessments = [Assessment(**each) for each in fields["assessments"]]
        basis = Basis(**fields["basis"])
        return cls(basis, assessments, fields["seen"], fields["score"], fields["comment"])

    @property
    def is_disputed(self) -> bool:
        return len({assessment.score for assessment in self.assessments}) > 1

    def is_current(self, grade: Grade, grading: Grading) -> bool:
        """Whether neither the answer nor, in formgrader, the mark has changed since."""
        key = key_of(grade)
        if key not in grading.cells:
            return False
        if self.basis.change_to(grading.answer_to(key, grade), self.score):
            return False
        return self.score == valid_score(grade, grading)

    def as_it_stands(self, grade: Grade, grading: Grading) -> Self:
        """Once the answer has changed, or the mark in formgrader, no imported assessment stands.

        A mark that was merely resolved there still rests on its ticks, and is still in dispute.
        """
        if self.is_current(grade, grading):
            return self
        basis, score = grading.cells[key_of(grade)], valid_score(grade, grading)
        if score is None:
            return replace(self, basis=basis, assessments=[], score=None)
        if self.is_disputed and self.score == score and self.basis.has_the_same_answer(basis):
            return replace(self, basis=basis)
        # The count tells it from the same mark as it stood before some import replaced it.
        version = f"{FORMGRADER} {score:g} after {len(self.seen)}"
        given = Assessment(FORMGRADER, score, "", None, "", [version], basis.question)
        for earlier in self.assessments:
            if earlier.ticked is not None and earlier.score == self.score == score:
                given = replace(
                    given,
                    ticked=earlier.ticked,
                    rubric=earlier.rubric,
                    settled_by=earlier.settled_by,
                )
        return replace(self, basis=basis, assessments=[given], score=score)


@dataclass(frozen=True)
class Ticks:
    """How a mark came about."""

    items: list[tuple[Item, bool]]  # in the rubric's order, each with whether it was met
    adjustment: float  # what the marker added to the marks of the items met, or took away


def valid_score(grade: Grade, grading: Grading) -> float | None:
    """The manual mark, unless it is out of range or was given to another answer."""
    if grade.manual_score is None:
        return None
    if (outdated := grading.outdated.get(key := key_of(grade))) and outdated.still_is(grade):
        if not (then := outdated.basis) or key not in grading.cells:
            return None
        if not then.is_still(grading.answer_to(key, grade), grade.manual_score):
            return None
    return grade.manual_score if 0 <= grade.manual_score <= grade.max_score else None


def read_markings(gradebook: Gradebook, name: str, student: str) -> dict[str, Marking]:
    """By `cell_key`. They lapse with the marks, if nbgrader's commands remove the submission."""
    stored = records.read(gradebook, Kind.MARKINGS, name, student)
    if not stored or not (submission := Course.submission(gradebook, name, student)):
        return {}
    return {
        key: Marking.from_fields(fields)
        for key, fields in stored.items()
        if fields.get("submission") == submission.id
    }


def write_markings(
    gradebook: Gradebook, name: str, student: str, markings: Mapping[str, Marking]
) -> None:
    """The caller commits."""
    whose = {"submission": gradebook.find_submission(name, student).id}
    content = {key: asdict(marking) | whose for key, marking in markings.items()}
    records.write(gradebook, Kind.MARKINGS, name, student, content=content)


def current_markings(gradebook: Gradebook, name: str, student: str) -> dict[str, Marking]:
    """Those that still agree with the gradebook, by `cell_key`."""
    markings = read_markings(gradebook, name, student)
    if not markings or not (grading := read_grading(gradebook, name, student)):
        return {}
    grades = grades_of(gradebook.find_submission(name, student))
    return {
        key: marking
        for key, marking in markings.items()
        if key in grades and marking.is_current(grades[key], grading)
    }


def disputed_cells(gradebook: Gradebook, name: str, student: str) -> set[str]:
    """The `cell_key` of each answer on which markers disagree."""
    disputed = {k: m for k, m in read_markings(gradebook, name, student).items() if m.is_disputed}
    if not disputed or not (grading := read_grading(gradebook, name, student)):
        return set()
    grades = grades_of(gradebook.find_submission(name, student))
    # A blank in which they found work must not fall back to 0 when something else changes.
    blanks = {
        key
        for key, grade in grades.items()
        if key in disputed and disputed[key].score is None
        if grade.manual_score is None and grade.auto_score is not None
    }
    present = disputed.keys() & grades.keys() & grading.cells.keys()
    return blanks | {k for k in present if disputed[k].as_it_stands(grades[k], grading).is_disputed}


def read_ticks(
    gradebook: Gradebook, name: str, student: str, rubrics: Mapping[str, Rubric]
) -> dict[str, Ticks]:
    """The items met and missed, by `cell_key`.

    An answer is left out if its mark was only typed, or if the mark, the answer or the items have
    changed since they were ticked.
    """
    found = {}
    for key, marking in current_markings(gradebook, name, student).items():
        for assessment in marking.assessments:
            if key not in rubrics or assessment.rubric != rubrics[key].digest:
                continue
            if assessment.ticked is None or marking.score is None:
                continue
            if assessment.score == marking.score and rubrics[key].items:
                items = [
                    (item, i in assessment.ticked) for i, item in enumerate(rubrics[key].items)
                ]
                earned = sum(item.marks for item, is_met in items if is_met)
                found[key] = Ticks(items, round(marking.score - earned, 6))
                break
    return found
