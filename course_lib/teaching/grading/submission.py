"""Grading one student's folder into `autograded/`. Nothing here touches the gradebook."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Self

from nbformat import NotebookNode

from course_lib._fingerprint import GRADER, library_fingerprint
from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.grading import (
    formatting,
    moved,
    outside_files,
    pictures,
    solved,
    their_edition,
    unrepaired,
    worked_for_them,
)
from course_lib.teaching.grading.edition import Edition
from course_lib.teaching.grading.judge import Settings
from course_lib.teaching.grading.marking_run import run_for_marks
from course_lib.teaching.grading.outcome import Outcome
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.grading.relabelling import relabelled
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.intake.submitted import locate
from course_lib.teaching.sets.present_editions import present_editions
from course_lib.teaching.sets.problem_set import ProblemSet
from course_lib.teaching.sets.rubrics import is_for_a_marker
from course_lib.teaching.sets.set_files import SetFiles

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg")


@dataclass(frozen=True)
class Grader:
    """Grades submissions of one set."""

    problem_set: ProblemSet
    set_files: SetFiles
    settings: Settings
    tests: str  # the set's `tests_digest`
    version: str  # changes whenever the marks of an unchanged submission might
    #: The editions of each notebook that students may have, by stem.
    released: Mapping[str, list[Edition]] = field(default_factory=dict)
    #: What the solution's run has shown of each notebook's tests, by stem.
    tried: Mapping[str, solved.Solved] = field(default_factory=dict)

    @classmethod
    def of(cls, problem_set: ProblemSet, settings: Settings) -> Self:
        set_files = problem_set.files()
        parts = [problem_set.sources, problem_set.forms, set_files.digests, set_files.shared]
        parts += [settings.secret, repr(settings.limits), settings.contained, installed()]
        text = json.dumps([*parts, library_fingerprint(GRADER)], sort_keys=True)
        tests = problem_set.tests_digest(set_files)
        return cls(problem_set, set_files, settings, tests, files.digest(text.encode()))

    def grade(
        self, submitted: Path, autograded: Path, done: Mapping[str, NotebookNode] | None = None
    ) -> Outcome:
        """Grade one folder into the other. `done` are graded copies that nbgrader is to write."""
        paths, remarks = locate(submitted, self.problem_set)
        graded, fresh = {}, {}
        for stem in self.problem_set.stems:
            target = autograded / f"{stem}.ipynb"
            with self.problem_set.naming(stem):
                notebook = (done or {}).get(stem) or self._up_to_date(target, paths.get(stem))
                if notebook is None:
                    notebook = self.ready_to_run(stem, paths.get(stem))
                    self.run(notebook)
                    notebook.metadata.course.update(cells=_digest(notebook))
                    fresh[target.name] = json.dumps(notebook).encode()
            graded[stem] = notebook
        self._save(fresh, autograded)
        return Outcome.of(self.problem_set.name, graded, remarks)

    @cached_property
    def _editions(self) -> dict[str, Edition]:
        return present_editions(self.problem_set, self.set_files)

    def form(self, stem: str) -> NotebookNode:
        """A copy of the blank notebook, with whole tests that know what the solution gave them."""
        return solved.stamped(self.problem_set.forms[stem], self.tried.get(stem, {}))

    def ready_to_run(self, stem: str, path: Path | None) -> NotebookNode:
        """A submitted file, rebuilt, and stamped with what it was made from. If none, a blank."""
        form = self.form(stem)
        stamp = {"tests": self.tests, "grader": self.version}
        if path is None:
            form.metadata.course = {"missing": True, "handed_in": "", **stamp}
            return form
        content = notebooks.read_bytes(path)
        submitted = notebooks.parse_notebook(content, path.name)
        present = self._editions[stem]
        released = self.released.get(stem, [])
        formatting.undo(submitted, [text for each in (present, *released) for text in each.texts])
        labelled = relabelled(submitted, form, [present, *released])
        notebook = rebuild(labelled, form)
        their_edition.stamp(notebook, submitted, form, present, released)
        for cell in filter(is_for_a_marker, notebook.cells):
            name = cell.metadata.nbgrader.grade_id
            cell.metadata.model = present.model(name)
        if len(self.problem_set.stems) > 1:
            moved.stamp(notebook, submitted, form, [present, *released])
        pictures.keep(notebook, submitted)
        unrepaired.attach(notebook, labelled, form, [present, *released])
        worked_for_them.attach(notebook, labelled, form)
        notebook.metadata.course.update(handed_in=files.digest(content), **stamp)
        return notebook

    def run(self, notebook: NotebookNode) -> None:
        """Always with the instructor's copies of the set's files."""
        if not notebooks.was_not_handed_in(notebook):
            runner, given = self.settings.runner(), materials(self.set_files)
            run_for_marks(notebook, runner, given, self.problem_set.sources.values())

    def _up_to_date(self, autograded: Path, submitted: Path | None) -> NotebookNode | None:
        """The earlier result, unless it is of something else or has been edited or run since."""
        handed_in = files.digest(notebooks.read_bytes(submitted)) if submitted else ""
        try:
            earlier = notebooks.read_notebook(autograded)
        except CourseError:
            return None
        if outside_files.changed(outside_files.read_for(earlier)):
            return None
        stamp = dict(handed_in=handed_in, grader=self.version, cells=_digest(earlier))
        return earlier if stamp.items() <= earlier.metadata.get("course", {}).items() else None

    def _save(self, contents: dict[str, bytes], folder: Path) -> None:
        """The folder appears whole or not at all: nbgrader takes any folder for a finished one."""
        if folder.exists():
            for filename, content in contents.items():
                files.write(folder / filename, content)
        else:
            files.new_folder(folder, contents)
        for path in folder.glob("*.ipynb"):
            if path.stem not in self.problem_set.stems and _is_graded_copy(path):
                path.unlink()  # the set no longer has it
        for picture in self.set_files.shared:  # formgrader looks for a question's pictures here
            if PurePosixPath(picture).suffix.lower() in _PICTURES and (
                contents or not (folder / picture).exists()
            ):
                files.write(folder / picture, (self.set_files.folder / picture).read_bytes())


def materials(set_files: SetFiles) -> Materials | None:
    if not set_files.shared and not set_files.for_tests:
        return None
    return Materials(set_files.folder, set_files.shared, set_files.for_tests)


def installed() -> list[str]:
    """Each package, with its version. Code that lacked one may run once it is there."""
    return sorted({found.name for folder in sys.path for found in Path(folder).glob("*.dist-info")})


def _is_graded_copy(path: Path) -> bool:
    try:
        return "handed_in" in notebooks.read_notebook(path).metadata.get("course", {})
    except (CourseError, AttributeError):
        return False


def _digest(notebook: NotebookNode) -> str:
    return files.digest(json.dumps(notebook.cells, sort_keys=True).encode())
