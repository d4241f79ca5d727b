"""Digests of the model answers, which are to a marker what hidden tests are to the grader."""

import re
from pathlib import Path

from nbformat import NotebookNode

from course_lib.teaching import files, notebooks
from course_lib.teaching.grading.bare_code import bare
from course_lib.teaching.grading.questions import (
    digest,
    indented_words,
    pictures_shown,
    visible_words,
)
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.grading.statements import names_changed, statements
from course_lib.teaching.sets.problem_set import ProblemSet
from course_lib.teaching.sets.rubrics import Rubric, questions
from course_lib.teaching.sets.set_files import SetFiles

#: By stem, and then by grade id.
ModelDigests = dict[str, dict[str, str]]
_ONLY_SHOW = {"print", "display", "plt"}


def model_digests(problem_set: ProblemSet, set_files: SetFiles) -> ModelDigests:
    """For each cell that is marked by hand, two: of its model answers, and of its rubrics.

    A marker sees the answers' output too, so the first covers the code and files that they use.
    Where a cell has no model answer, as in a task, the rubric's notes stand for it.
    """
    found: ModelDigests = {stem: {} for stem in problem_set.stems}
    for question in questions(problem_set):
        cells = problem_set.sources[question.stem].cells
        models = [rubric.model_answer for rubric in question.rubrics if rubric.model_answer]
        models += _with_no_marks(cells, question.rubrics[0].cell)
        words = [word for model in models for word in _words(model, problem_set.folder)]
        code = _code_behind(models, cells)
        words += code + set_files.digests_for_solution(code)
        for rubric in question.rubrics:
            if not (rubric.model_answer and _words(rubric.model_answer, problem_set.folder)):
                words += _notes(rubric)
        for rubric in question.rubrics:
            scheme = [f"{rubric.points:g}", rubric.digest, *rubric.notes.split()]
            found[question.stem][rubric.cell] = f"{digest(words)[:12]} {digest(scheme)[:12]}"
    return found


def _notes(rubric: Rubric) -> list[str]:
    """Less the table of items, which is among them if it has a fault."""
    return (re.sub(r"(?m)^\s*\|.*", "", rubric.notes) if rubric.fault else rubric.notes).split()


def _with_no_marks(cells: list[NotebookNode], name: str) -> list[NotebookNode]:
    """The answers in the problem of the cell `name` that have neither points nor a test."""
    found = []
    for place in problem_span(cells, [*map(notebooks.grade_id, cells)].index(name)):
        marked = next(filter(notebooks.is_marked, cells[place:]), cells[place])
        is_marked = notebooks.is_marked(cells[place]) or notebooks.is_test(marked)
        if notebooks.is_answer(cells[place]) and not is_marked:
            found.append(cells[place])
    return found


def _code_behind(models: list[NotebookNode], cells: list[NotebookNode]) -> list[str]:
    """That of the `models`, and of the solution's other answers on which it depends."""
    own = {notebooks.grade_id(each): each for each in models if each.cell_type == "code"}
    places = [place for place, cell in enumerate(cells) if notebooks.grade_id(cell) in own]
    used, needed = [], set[str]()
    for cell in reversed(cells[: max(places, default=-1) + 1]):
        parsed = statements(cell.source) if cell.cell_type == "code" else []
        changed = set[str]().union(*map(names_changed, parsed)) - _ONLY_SHOW
        if notebooks.grade_id(cell) in own or changed & needed:
            code = bare(cell.source)
            needed.update(re.findall(r"\w+", code))
            if notebooks.is_answer(cell):
                used.append(code)
    return list(filter(None, used))


def _words(model: NotebookNode, folder: Path) -> list[str]:
    """With the digests of the files that it shows. A comment counts: it may state the result."""
    if model.cell_type == "code":
        return [word for word in visible_words(model) if word.strip() != "#"]
    words = [*visible_words(model), *indented_words(model.source)]  # it may quote code
    if shown := pictures_shown(model.source):
        for path in sorted(folder.rglob("*")):
            if path.relative_to(folder).as_posix() in shown and path.is_file():
                words.append(files.digest(path.read_bytes()))
    return words
