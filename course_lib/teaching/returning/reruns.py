"""Running students' notebooks again for their feedback, on every core and only once."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.api import Gradebook
from tqdm import tqdm

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.secret import secret_file
from course_lib.teaching.grading.preparing import Judge
from course_lib.teaching.grading.rerun import Findings, is_worth_it, rerun
from course_lib.teaching.grading.sandbox.process import require_containment
from course_lib.teaching.grading.submission import Grader
from course_lib.teaching.grading.trial import as_last_tried
from course_lib.teaching.grading.workers import with_grader, workers


def grader_as_it_was(
    course: Course, gradebook: Gradebook, name: str, *, sandbox: bool = True
) -> Grader:
    """With the secret that the marks came from. Unlike grading, this stores nothing."""
    secret, path = records.read(gradebook, Kind.SECRET), secret_file(course)
    if not secret and path.is_file():
        secret = path.read_text("utf-8").strip()
    if not secret:
        raise CourseError(f"the secret behind the hidden inputs is lost: run `course grade {name}`")
    judge = Judge(config=course.config)
    judge.sandbox = judge.sandbox and sandbox
    grader = Grader.of(course.problem_set(name), judge.settings_with(course, secret))
    return as_last_tried(gradebook, grader)


def no_copy(name: str) -> str:
    return f"The graded copy is missing from autograded/, or changed; run `course grade {name}`."


class Reruns:
    """Those of one set. What each finds is kept beside the graded copy, until either changes."""

    def __init__(
        self, course: Course, gradebook: Gradebook, name: str, *, sandbox: bool = True
    ) -> None:
        self._course, self._name = course, name
        #: By student, why their notebook was not run again.
        self.faults: dict[str, str] = {}
        self._grader: Grader | None = None
        try:
            self._grader = grader_as_it_was(course, gradebook, name, sandbox=sandbox)
        except CourseError as error:
            self._no_grader = str(error)

    def run(self, students: Sequence[Standing]) -> None:
        """Run each notebook that has something to show, and has not been run as it is."""
        waiting = [
            (student, stem)
            for student in students
            for stem, graded in student.copies.items()
            if is_worth_it(graded) and self.findings(student, stem) is None
        ]
        waiting = list({self._path(*each): each for each in waiting}.values())  # once for a team
        if not waiting:
            return
        try:
            self._run_all(waiting)
        except CourseError as error:
            for student, stem in waiting:
                if self.findings(student, stem) is None:
                    self.faults.setdefault(student.author, str(error))

    def findings(self, student: Standing, stem: str) -> Findings | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            kept = json.loads(self._path(student, stem).read_bytes())
            if self._grader and kept["of"] == _key(self._grader, student.copies[stem]):
                return kept["findings"]
        return None

    def _run_all(self, waiting: list[tuple[Standing, str]]) -> None:
        if not (grader := self._grader):
            raise CourseError(self._no_grader)
        if grader.settings.contained:
            require_containment()
        jobs = [
            (stem, student.copies[stem], self._path(student, stem)) for student, stem in waiting
        ]
        if len(jobs) == 1:
            faults = [_run_and_keep(grader, *jobs[0])]
        else:
            grader.settings.runner()  # its sandbox serves every worker
            with workers(grader, len(jobs)) as pool:
                work = [pool.submit(with_grader, _run_and_keep, *job) for job in jobs]
                shown = tqdm(work, f"  rerunning {self._name}", unit="notebook", leave=False)
                faults = [each.result() for each in shown]
        self.faults |= {who.author: fault for (who, _), fault in zip(waiting, faults) if fault}

    def _path(self, student: Standing, stem: str) -> Path:
        return self._course.set_folder("autograded", self._name, student.author) / f".{stem}.json"


def _run_and_keep(grader: Grader, stem: str, graded: NotebookNode, path: Path) -> str:
    """Returns why it could not, or ""."""
    try:
        kept = {"of": _key(grader, graded), "findings": rerun(grader, stem, graded)}
        files.write(path, json.dumps(kept).encode())
    except Exception as error:  # the page has the marks and the hints all the same
        return f"running it again failed, with {error!r:.200}"
    return ""


def _key(grader: Grader, graded: NotebookNode) -> str:
    return files.digest(json.dumps([grader.version, graded.cells], sort_keys=True).encode())
