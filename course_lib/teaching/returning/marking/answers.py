"""The answers that are marked by hand, each with what the gradebook holds for it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from nbgrader.api import Comment, Grade, Gradebook

from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import Basis, Grading, read_grading
from course_lib.teaching.gradebook.corrections import scans_beside_blank
from course_lib.teaching.gradebook.lost_marks import Lost
from course_lib.teaching.gradebook.markers import Assessment, Marking, read_markings, valid_score
from course_lib.teaching.gradebook.marks import comments_of, grades_of, key_of
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.refused_marks import refused_marks
from course_lib.teaching.returning.marking.anonymity import Names
from course_lib.teaching.sets.rubrics import Rubric

#: In a history, it follows the versions that the page showed as unsettled. `marks.js` has it too.
DISPUTED = "disputed"


@dataclass(frozen=True)
class Earlier:
    """A mark that the gradebook has, but that does not count for the answer as it now is."""

    score: float
    basis: Basis | None  # what it was given on, if that is known
    assessment: Assessment | None  # if it came from a marking page
    marking: Marking | None  # what counts again if the question is confirmed
    was_disputed: bool


@dataclass(frozen=True)
class Answer:
    """One student's answer in one cell, as it was last graded."""

    standing: Standing
    names: Names
    rubric: Rubric
    basis: Basis
    grade: Grade
    comment: Comment
    marking: Marking
    earlier: Earlier | None
    refused: list[Lost]

    @property
    def label(self) -> str:
        return f"{self.standing.label}, {self.rubric.key}"

    @property
    def awaits_a_mark(self) -> bool:
        return self.rubric.key in self.standing.awaited

    @property
    def is_unsettled(self) -> bool:
        """Only a mark settles it, and no flag or comment."""
        return self.marking.is_disputed or bool(self.refused)

    @property
    def may_be_in_a_file(self) -> bool:
        """Whether it is an unmarked blank, and the student also sent a scan or the like."""
        return self.awaits_a_mark and bool(scans_beside_blank(self.grade, self.basis))

    @property
    def has_a_mark(self) -> bool:
        """Be it only the 0 of a blank, or one that is held."""
        return self.grade.manual_score is not None or self.grade.auto_score is not None

    @property
    def comment_text(self) -> str:
        return self.comment.manual_comment or ""

    @property
    def comment_version(self) -> str:
        """An assessment whose history holds this was made with the present comment in view."""
        return f"comment {files.digest(self.comment_text.encode(errors='replace'))[:12]}"

    @property
    def history(self) -> list[str]:
        """Every version that a marker replaces by marking this answer now."""
        versions = [*self.marking.seen, *(each.history[-1] for each in self.marking.assessments)]
        versions = [version for version in versions if version != DISPUTED]
        versions += [each.id for each in self.refused]
        if self.is_unsettled:
            versions.append(DISPUTED)
        if self.comment_text:
            versions.append(self.comment_version)
        return list(dict.fromkeys(versions))


Class = Mapping[str, Mapping[str, Answer]]  # by student, and then by `cell_key`


def answers_of(
    gradebook: Gradebook, name: str, standing: Standing, rubrics: Iterable[Rubric]
) -> dict[str, Answer]:
    """By `cell_key`. There are none unless the student's present work has been graded."""
    return {} if standing.ungraded else answers_as_last_graded(gradebook, name, standing, rubrics)


def answers_as_last_graded(
    gradebook: Gradebook, name: str, standing: Standing, rubrics: Iterable[Rubric]
) -> dict[str, Answer]:
    """The same, even if the work or the set has changed since."""
    grading = read_grading(gradebook, name, standing.student)
    submission = Course.submission(gradebook, name, standing.student)
    if not grading or not submission:
        return {}
    grades, comments = grades_of(submission), comments_of(submission)
    stored = read_markings(gradebook, name, standing.student)
    names = Names.of(submission.student, standing.upload)
    partners = {key for partner in standing.partners for key in partner.spellings}
    names = replace(names, full=names.full | partners)
    answers, refused = {}, refused_marks(gradebook, name, standing.student, grades)
    for rubric in (rubric for rubric in rubrics if rubric.key in grades.keys() & grading.cells):
        grade, basis = grades[rubric.key], grading.cells[rubric.key]
        marking = stored.get(rubric.key)
        earlier = _earlier(grade, grading, marking)
        marking = (marking or Marking(basis)).as_it_stands(grade, grading)
        comment = comments[rubric.key]
        own = [each for each in refused if each.cell == rubric.key]
        answers[rubric.key] = Answer(
            standing, names, rubric, basis, grade, comment, marking, earlier, own
        )
    return answers


def _earlier(grade: Grade, grading: Grading, marking: Marking | None) -> Earlier | None:
    if grade.manual_score is None or valid_score(grade, grading) is not None:
        return None
    assessments = marking.assessments if marking else []
    agreeing = (each for each in reversed(assessments) if each.score == grade.manual_score)
    now = grading.cells[key_of(grade)]
    was_disputed = bool(marking and marking.is_disputed and marking.score == grade.manual_score)
    if marking and (marking.score != grade.manual_score or marking.basis.change_to(now)):
        marking = None
    basis = grading.basis_of(grade)
    return Earlier(grade.manual_score, basis, next(agreeing, None), marking, was_disputed)


def disagreements(students: Class) -> list[tuple[str, str]]:
    """Each answer to which markers gave different marks, with what they gave."""
    return [
        (answer.label, disagreement(answer.marking))
        for answers in students.values()
        for answer in answers.values()
        if answer.marking.is_disputed
    ]


def disagreement(marking: Marking) -> str:
    given = ", ".join(f"{each.marker} gives {each.score:g}" for each in marking.assessments)
    if marking.score is None:
        return f"{given}. The gradebook has no mark yet."
    return f"{given}. The gradebook keeps {marking.score:g}. It is not final until this is settled."
