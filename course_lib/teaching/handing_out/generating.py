"""The start and the end of nbgrader's generator, whichever command runs it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter

from course_lib.errors import CourseError
from course_lib.teaching import files, nbgrader_internals
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.editions import record_editions
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.sets.manifest import Manifest
from course_lib.teaching.sets.problem_set import ProblemSet
from course_lib.teaching.sets.sources import with_configured_delimiters


class SetExporter(NotebookExporter):
    """Gives nbgrader's steps the set's own notebooks, and adds the files that those name.

    nbgrader makes its exporter before it deletes an earlier release, so a refusal costs nothing.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._sets: dict[str, ProblemSet] = {}
        self._manifests: dict[str, Manifest] = {}
        try:
            course = Course.of(self)
            for name in nbgrader_internals.sets_being_converted(self):
                self._sets[name] = course.problem_set(name)
                self._manifests[name] = self._manifest(self._sets[name])
                if nbgrader_internals.release_folder(self, name):
                    with open_gradebook(course) as gradebook:
                        record_editions(course, gradebook, self._sets[name])
        except CourseError as error:
            nbgrader_internals.stop_converter(self, error)
        nbgrader_internals.generate_only(self, lambda name: self._sets[name].stems)

    def _manifest(self, problem_set: ProblemSet) -> Manifest:
        set_files = problem_set.files()
        if nbgrader_internals.release_folder(self, problem_set.name):
            for copy, original in problem_set.copies.items():
                raise CourseError(f"{copy}.ipynb is a copy of {original}.ipynb; move it elsewhere")
            set_files.require_no_answers(problem_set.openings)
        return Manifest(
            problem_set.stems, {path: set_files.digests[path] for path in set_files.shared}
        )

    def from_filename(self, filename: str, resources: Any = None, **settings: Any) -> Any:
        name, stem = resources["nbgrader"]["assignment"], Path(filename).stem
        problem_set, manifest = self._sets[name], self._manifests[name]
        notebook = with_configured_delimiters(problem_set.sources[stem], problem_set.config)
        notebook.metadata.pop("course", None)
        if not manifest.is_plain(name):
            notebook.metadata.course = {"manifest": asdict(manifest)}
        where = {"name": stem, "path": str(problem_set.folder)}
        with problem_set.naming(stem):
            result = self.from_notebook_node(notebook, {**resources, "metadata": where}, **settings)
        folder = nbgrader_internals.release_folder(self, name)
        if folder and stem == nbgrader_internals.notebooks_being_converted(self)[-1]:
            for path in manifest.files:
                files.write(folder / path, (problem_set.folder / path).read_bytes())
        return result
