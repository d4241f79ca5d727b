"""Worked solutions to hand out, as one self-contained page."""

import math
import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from markupsafe import Markup
from nbformat import NotebookNode
from nbgrader.api import Gradebook, MissingEntry

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks, rendering, times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.accommodations import read_accommodations
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.grading.preparing import Judge
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.nbgrader_internals import Generated
from course_lib.teaching.returning import pages
from course_lib.teaching.sets import rubric_text
from course_lib.teaching.sets.problem_set import ProblemSet

# A rubric that is not in the form that `rubric_text` reads is no less private.
_FOR_MARKERS = re.compile(
    r"(?im)^[#*_> \t]*(rubric|mark(ing)? (scheme|guide|notes)|(notes? )?(for|to) (the )?markers?)\b"
)


@dataclass(frozen=True)
class _Block:
    html: Markup
    is_answer: bool


def write_solutions(
    course: Course, name: str, output: Path, say: Callable[[str], None] = print
) -> None:
    """Run the model answers, write the page, and say whether it is too soon to hand it out."""
    problem_set = course.problem_set(name)
    _require_private(course, output)
    files.require_replaceable(output, ".html")
    with open_gradebook(course) as gradebook:
        advice = _when_to_hand_out(course, gradebook, name)
    try:
        worked = run_model_answers(course, problem_set, say)
    except CourseError as error:
        raise CourseError(f"no page was written, because of {problem_set.path}: {error}") from error

    files.write(output, _page(course, problem_set, worked).encode())
    say(f"The worked solutions are at {output.resolve().as_uri()}")
    for stem, notebook in worked.items():
        for cell in _shown(notebook):
            if stopped := notebooks.first_error(cell):
                where = f"A cell of {stem}.ipynb ({notebooks.grade_id(cell) or 'with no id'})"
                say(f"{where} stopped with {stopped.ename}, and the page shows that.")
    say(advice)


def run_model_answers(
    course: Course, problem_set: ProblemSet, say: Callable[[str], None] = print
) -> dict[str, NotebookNode]:
    """The set's notebooks by stem, with nothing hidden left in them, and with their outputs."""
    judge = Judge(config=course.config)
    judge.sandbox = judge.sandbox and not contain.unavailable()  # the code is the course's own
    with open_gradebook(course) as gradebook:
        runner = judge.settings(course, gradebook, say).runner()
    Generated(course.config, problem_set.name, problem_set.stems)  # refuses a mistyped delimiter
    worked = {stem: _for_students(source) for stem, source in problem_set.sources.items()}
    set_files = problem_set.files()
    materials = Materials(set_files.folder, (*set_files.shared, *set_files.for_solution), ())
    for notebook in worked.values():
        runner.run(notebook, materials=materials, trust_tests=False)
    return worked


def _require_private(course: Course, output: Path) -> None:
    for folder in (course.folder("release"), course.folder("feedback"), course.root / "_build"):
        if output.resolve().is_relative_to(folder.resolve()):
            raise CourseError(f"students get what is in {folder.name}/; name a file elsewhere")


def _for_students(source: NotebookNode) -> NotebookNode:
    """A copy with nothing hidden left in it, so that not even an output can give that away.

    Plain tests stay, to be run but not shown: a later cell may use what they define.
    """
    notebook = deepcopy(source)
    notebook.cells = [
        cell
        for cell in notebook.cells
        if not (notebooks.is_test(cell) and notebooks.tested_function(cell))
    ]
    for cell in notebook.cells:
        cell.source = notebooks.visible(cell.source)
        if notebooks.is_answer(cell):
            cell.source, _ = rubric_text.split(cell.source, cell.cell_type == "code")
            if cell.cell_type != "code" and (heading := _FOR_MARKERS.search(cell.source)):
                cell.source = cell.source[: heading.start()]
    return notebook


def _shown(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.source.strip() and not notebooks.is_test(cell)]


def _page(course: Course, problem_set: ProblemSet, worked: dict[str, NotebookNode]) -> str:
    book = course.config.FeedbackPage.get("book_url", "")
    book = book if "://" in book else ""  # the page will not lie beside a book that is a folder
    parts: dict[str, list[_Block]] = {}
    for stem, notebook in worked.items():
        parts[stem], macros = [], rendering.Macros()
        for cell in _shown(notebook):
            if cell.cell_type == "code":  # a warning names files on the instructor's machine
                cell.outputs = [each for each in cell.outputs if each.get("name") != "stderr"]
            html = rendering.cell(cell, book_url=book, folder=problem_set.folder, macros=macros)
            parts[stem].append(_Block(html, notebooks.is_answer(cell)))
    has_formulas = any("<math" in block.html for blocks in parts.values() for block in blocks)
    return pages.render(
        "solutions",
        name=problem_set.name,
        parts=parts,
        policy=rendering.CONTENT_POLICY,
        stylesheet=rendering.stylesheet(font=has_formulas),
    )


def _when_to_hand_out(course: Course, gradebook: Gradebook, name: str) -> str:
    try:
        assignment = gradebook.find_assignment(name)
    except MissingEntry:
        return f"Do not hand them out yet: {name} has not been released."
    if not (due := assignment.duedate):
        return f"{name} has no due date here. Hand them out only once everyone's work is in."
    students = [each.student_id for each in assignment.submissions]
    students += terms.students_with_extensions(gradebook, name)
    deadlines = {student: terms.extended(gradebook, name, student, due) for student in students}
    for each in read_accommodations(gradebook, ClassList(course, gradebook, name), name):
        deadlines[each.who] = max(each.deadline(gradebook, name, due), deadlines.get(each.who, due))
    now, last = times.now(), max([due, *deadlines.values()])
    if now < last:
        reasons = [f"{name} is due at {times.show(due)}"] if now < due else []
        reasons += [
            f"{student} has an extension until {times.show(until)}"
            for student, until in sorted(deadlines.items())
            if until > max(now, due)
        ]
        return "Do not hand them out yet:" + "".join(f"\n  {reason}" for reason in reasons)
    passed = "The due date has passed, and so has every extension in the gradebook."
    percent = terms.penalty_percent(gradebook, name)
    if isinstance(percent, int | float) and percent >= 1:
        worthless = last + timedelta(days=math.ceil(100 / percent) - 1)
        if now < worthless:
            return f"{passed} But late work earns marks until {times.show(worthless)}."
    return passed
