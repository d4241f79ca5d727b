"""Running nbgrader's generator, which makes the students' notebooks, with no side effects."""

import os
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config
from traitlets.utils.importstring import import_item

from course_lib.teaching.nbgrader_internals.errors import Causes, in_one_line
from course_lib.teaching.nbgrader_internals.steps import Resources, naming_the_cell


def release_steps(saving_cells: type, after_clearing: list[type]) -> list[type]:
    """The generator's own preprocessors, with ours, less those that reading a set has done."""
    done = (preprocessors.IncludeHeaderFooter, preprocessors.InstantiateTests)
    steps = [step for step in GenerateAssignment.preprocessors.default() if step not in done]
    steps[steps.index(preprocessors.SaveCells)] = saving_cells
    place = steps.index(preprocessors.ClearMarkScheme) + 1
    return [*steps[:place], *after_clearing, *steps[place:]]


class Generated:
    """One run of nbgrader's generator on a set. It changes neither `exercises/` nor the gradebook.

    `contents` are the students' notebooks, by file name. The step that writes to the gradebook
    waits for `register`.
    """

    def __init__(self, config: Config, name: str, stems: list[str]) -> None:
        self._name, self._config = name, deepcopy(config)
        self._postponed: list[tuple[type, NotebookNode, Resources]] = []
        log = Causes("nbgrader")
        # nbgrader empties its release folder first, so give it a temporary one.
        with TemporaryDirectory() as scratch:
            self._config.CourseDirectory.release_directory = scratch
            layout = CourseDirectory(config=self._config, log=log)
            layout.assignment_id = name
            generator = Rehearsal(
                coursedir=layout, config=self._config, log=log, force=True, no_database=True
            )
            steps = map(self._postpone_saving, generator.preprocessors)
            generator.preprocessors = list(map(naming_the_cell, steps))
            generator.stems, self._generator = stems, generator
            try:
                generator.start()
            except NbGraderException as error:
                raise in_one_line(log.first or error) from error
            paths = (Path(scratch, name, f"{stem}.ipynb") for stem in stems)
            self.contents = {path.name: path.read_bytes() for path in paths}

    def register(self, gradebook: Gradebook) -> None:
        """Put the set and its present tests into the gradebook."""
        try:
            gradebook.update_or_create_assignment(self._name)
            for step, notebook, resources in self._postponed:
                step(parent=self._generator)(notebook, resources)
        except (RuntimeError, ValueError) as error:
            raise in_one_line(error) from error

    def _postpone_saving(self, step: Any) -> Any:
        if isinstance(step, str):
            step = import_item(step)
        if not (isinstance(step, type) and issubclass(step, preprocessors.SaveCells)):
            return step

        def postpone(nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
            self._postponed.append((step, deepcopy(nb), resources))
            return nb, resources

        return postpone


class Rehearsal(GenerateAssignment):
    stems: list[str]

    def init_notebooks(self) -> None:
        # nbgrader would glob for them, which goes wrong in a folder such as "term [2]".
        folder = self._format_source(self.coursedir.assignment_id, ".")
        self.assignments = {folder: [f"{folder}{os.sep}{stem}.ipynb" for stem in self.stems]}

    def init_assignment(self, assignment_id: str, student_id: str) -> None:
        """There are no other files to copy, and no gradebook to write to."""
