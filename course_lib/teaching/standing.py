"""Where each student stands on a set: the one source of feedback, reports and exported marks."""

from dataclasses import dataclass, field, replace

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.lateness import Deadline, Lateness
from course_lib.teaching.lms.names import Upload
from course_lib.teaching.marks import Mark, read_marks
from course_lib.teaching.receipts import label, read_receipt, read_sender
from course_lib.teaching.record import awaiting_a_second_look
from course_lib.teaching.submission import Outcome, locate


@dataclass(frozen=True)
class Standing:
    """If `ungraded` gives a reason, there are no marks."""

    student: str
    upload: Upload | None = None
    ungraded: str = ""
    marks: dict[str, Mark] = field(default_factory=dict)
    lateness: Lateness = field(default_factory=Lateness)
    notebook: NotebookNode | None = None

    @property
    def label(self) -> str:
        return label(self.student, self.upload)

    @property
    def awaited(self) -> list[str]:
        return [cell for cell, mark in self.marks.items() if mark.score is None]

    @property
    def held(self) -> str:
        """Why there is no final mark, or "" if there is one."""
        marking = f"Awaits a mark for {', '.join(self.awaited)}." if self.awaited else ""
        timing = self.lateness.remark if self.lateness.penalty is None else ""
        return self.ungraded or f"{marking} {timing}".strip()

    @property
    def score(self) -> float | None:
        """Before any penalty, once every mark is in."""
        if self.ungraded or self.awaited:
            return None
        return sum(mark.score or 0 for mark in self.marks.values())

    @property
    def total(self) -> float | None:
        if self.score is None or self.lateness.penalty is None:
            return None
        return max(self.score - self.lateness.penalty, 0)


def standings(course: Course, gradebook: Gradebook, name: str) -> list[Standing]:
    """Of everyone who has handed anything in."""
    submissions = course.assignment(gradebook, name).submissions
    students = {
        *course.students("submitted", name),
        *(folder.name for folder in course.downloaded(name).glob("[!.]*/")),
        *(submission.student_id for submission in submissions),
    }
    deadline = Deadline(course, gradebook, name)
    return [standing(course, gradebook, name, who, deadline) for who in sorted(students)]


def standing(
    course: Course, gradebook: Gradebook, name: str, student: str, deadline: Deadline
) -> Standing:
    receipt = read_receipt(course, name, student)
    bare = Standing(student, receipt.upload if receipt else read_sender(course, name, student))
    submission = course.submission(gradebook, name, student)
    marks = read_marks(gradebook, name, student) if submission else {}
    try:
        notebook = _graded_notebook(course, name, student, marks)
        lateness = deadline.settle(submission, receipt)
    except CourseError as error:
        return replace(bare, ungraded=f"Not graded: {error}.")
    for cell in awaiting_a_second_look(course, gradebook, name, student):
        marks[cell] = replace(marks[cell], score=None)
    return replace(bare, marks=marks, lateness=lateness, notebook=notebook)


def _graded_notebook(
    course: Course, name: str, student: str, marks: dict[str, Mark]
) -> NotebookNode | None:
    """The notebook behind the marks. Raises a `CourseError` unless they are of the present work."""
    submitted, autograded = (course.notebook(s, name, student) for s in ("submitted", "autograded"))
    marked = any(mark.score is not None for mark in marks.values())
    if not submitted.parent.is_dir():
        if marked:  # the files have been cleared away, or the marks were entered by hand
            return notebooks.read_notebook(autograded) if autograded.exists() else None
        kept = course.downloaded(name) / student
        where = f"; their files are in {kept.relative_to(course.root)}" * kept.exists()
        raise CourseError(f"no notebook was handed in{where}")
    path, _ = locate(submitted)
    if marked and autograded.exists():
        notebook = notebooks.read_notebook(autograded)
        now = files.digest(path.read_bytes())
        scores = Outcome.of(notebook).scores.items()
        recorded = all(cell in marks and marks[cell].automatic == score for cell, score in scores)
        if recorded and notebook.metadata.get("course", {}).get("handed_in", now) == now:
            return notebook
    notebooks.read_notebook(path)  # if it cannot be read, that is the better reason
    raise CourseError(f"the notebook is new or has changed; run `course grade {name}`")
