"""The page on which one submission is marked. It keeps formgrader's fields and its scripts."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape
from nbformat import NotebookNode
from nbgrader.server_extensions.formgrader.handlers import SubmissionHandler

from course_lib.errors import CourseError
from course_lib.teaching import notebooks, rendering
from course_lib.teaching.formgrader import pages
from course_lib.teaching.formgrader.courses import course_of
from course_lib.teaching.formgrader.names import name_in_lms
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.grading.worked_for_them import notes_for_markers
from course_lib.teaching.sets import rubrics


def mend() -> None:
    SubmissionHandler.exporter = property(_Exporter)


@dataclass
class _Problem:
    """The set's text, and the cells that follow it as far as the next problem's text."""

    question: list[NotebookNode] = field(default_factory=list)
    work: list[NotebookNode] = field(default_factory=list)

    @property
    def marked(self) -> list[NotebookNode]:
        return list(filter(notebooks.is_marked, self.work))

    @property
    def title(self) -> str:
        titles = (cell.metadata.get("title") or notebooks.grade_id(cell) for cell in self.marked)
        return next(titles, None) or "The rest of the notebook"

    @property
    def is_automatic(self) -> bool:
        return bool(self.marked) and all(map(notebooks.is_test, self.marked))


def _problems(cells: list[NotebookNode]) -> list[_Problem]:
    problems = [_Problem()]
    for cell in cells:
        is_students = notebooks.is_own(cell)
        if not is_students and not notebooks.is_marked(cell) and problems[-1].marked:
            problems.append(_Problem())
        is_work = is_students or notebooks.is_answer(cell) or notebooks.is_marked(cell)
        (problems[-1].work if is_work else problems[-1].question).append(cell)
    return problems


class _Exporter:
    """Takes the place of nbconvert's, which needs the network and sanitises nothing."""

    def __init__(self, handler: Any) -> None:
        self._handler = handler

    def from_filename(self, filename: str, resources: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        notebook, name = notebooks.read_notebook(Path(filename)), resources["assignment_id"]
        options: dict[str, Any] = dict(
            book_url=f"{resources['base_url']}/course",
            folder=course_of(self._handler).set_folder("source", name),
            macros={},
        )
        page = pages.render(
            "submission",
            **self._own_parts(resources),
            resources=resources,
            stylesheet=rendering.stylesheet(),
            notes=[
                *notebooks.notes(notebook),
                *notes_for_markers(notebook.cells),
                *self._other_files(name, resources["student"]),
            ],
            problems=_problems(notebook.cells),
            rubrics=self._rubrics(name, resources["notebook_id"]),
            notebooks=notebooks,
            rendering=rendering,
            show=lambda cell: rendering.cell(cell, **options),
            markdown=lambda text: rendering.markdown(text, **options),
        )
        return page, resources

    def _own_parts(self, resources: dict[str, Any]) -> dict[str, Markup]:
        """Formgrader's scripts and its bar of links, whose template escapes nothing."""
        names = filter(None, [resources["last_name"], resources["first_name"]])
        student = resources["student"]
        shown = ", ".join(names) or name_in_lms(self._handler, student) or student
        values = resources | {"student": shown, "last_name": None}
        values = {key: escape(v) if isinstance(v, str) else v for key, v in values.items()}
        templates = self._handler.settings["nbgrader_jinja2_env"]
        macros = templates.get_template("formgrade/formgrade_macros.html.j2").module
        return {"header": Markup(macros.header(values)), "nav": Markup(macros.nav(values))}

    def _other_files(self, name: str, student: str) -> list[str]:
        grading = read_grading(self._handler.gradebook, name, student)
        return [
            f"The student also sent {file!r}, which may be part of an answer. It is in "
            f"downloaded/{name}/{student}/ or submitted/{student}/{name}/."
            for file in (grading.files_to_read if grading else [])
        ]

    def _rubrics(self, name: str, stem: str) -> dict[str, rubrics.Rubric]:
        """By grade id. Work can be marked without them, if the set is gone or is being edited."""
        with suppress(CourseError):
            questions = rubrics.questions(course_of(self._handler).problem_set(name))
            return {each.cell: each for q in questions if q.stem == stem for each in q.rubrics}
        return {}
