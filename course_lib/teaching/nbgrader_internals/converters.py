"""Reaching a running nbgrader command from one of its plug-ins."""

from collections.abc import Callable, Collection
from copy import deepcopy
from pathlib import Path
from typing import Any, NoReturn

from nbgrader import preprocessors
from nbgrader.api import Gradebook
from nbgrader.converters import NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import LateSubmissionPlugin
from traitlets.config import Config, Configurable

from course_lib.errors import CourseError
from course_lib.teaching.nbgrader_internals.generator import Rehearsal


def sets_being_converted(exporter: Configurable) -> list[str]:
    """The sets that a converter has found work for, when it makes its exporter."""
    converter: Any = exporter.parent
    return sorted({Path(folder).name for folder in converter.assignments})


def notebooks_being_converted(plugin: Configurable) -> list[str]:
    """The stems of those that the converter is taking in turn, for one set and student."""
    return [Path(path).stem for path in _converter(plugin).notebooks]


def generate_only(exporter: Configurable, stems: Callable[[str], Collection[str]]) -> None:
    """Keep the generator to each set's own notebooks, and leave their rows to `SaveCells`.

    It would take every notebook in the folder, and refuse to add or remove one after grading.
    """
    converter = _converter(exporter)
    for folder, paths in converter.assignments.items():
        wanted = stems(Path(folder).name)
        converter.assignments[folder] = [path for path in paths if Path(path).stem in wanted]
    converter._clean_old_notebooks = lambda assignment, student: None


def release_folder(exporter: Configurable, name: str) -> Path | None:
    """Where the generator is writing the set. None if that is only for `Generated`."""
    converter = _converter(exporter)
    return None if isinstance(converter, Rehearsal) else Path(converter._format_dest(name, "."))


def keep_flags_of_missing_notebooks(exporter: Configurable) -> None:
    """For a notebook that it cannot find by name, autograde clears every `needs_manual_grade`.

    That would pass an outdated mark as resolved, so the flags are put back.
    """
    converter = _converter(exporter)
    begin, layout = converter.init_assignment, converter.coursedir

    def init_assignment(name: str, student: str) -> None:
        with Gradebook(layout.db_url, layout.course_id) as gradebook:
            flagged = [
                grade
                for submission in gradebook.student_submissions(student)
                if submission.name == name
                for notebook in submission.notebooks
                for grade in notebook.grades
                if grade.needs_manual_grade
            ]
            try:
                begin(name, student)
            finally:
                gradebook.db.expire_all()
                for grade in flagged:
                    grade.needs_manual_grade = True
                gradebook.db.commit()

    converter.init_assignment = init_assignment


def _converter(plugin: Configurable) -> Any:
    owner: Any = plugin
    while not hasattr(owner, "coursedir"):
        owner = owner.parent
    return owner


def stop_converter(exporter: Configurable, error: CourseError) -> NoReturn:
    """End the command, or formgrader's request, with a message and no traceback."""
    converter: Any = exporter.parent
    converter.log.error(str(error))
    raise NbGraderException(str(error)) from error


def running_course(plugin: Configurable) -> tuple[Path, Config]:
    """The root and the configuration of the command that is running `plugin`."""
    owner = _converter(plugin)
    return Path(owner.coursedir.root), deepcopy(owner.config)


def late_plugin(config: Config, layout: CourseDirectory, name: str) -> LateSubmissionPlugin:
    """The configured plug-in for late penalties, made as nbgrader makes it."""
    step = preprocessors.AssignLatePenalties(config=config)
    step.assignment_id, step.coursedir = name, layout
    step.init_plugin()
    return step.plugin_inst
