"""Digests of the model answers, which are to a marker what hidden tests are to the grader."""

import ast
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
from course_lib.teaching.grading.statements import names_provided, root_name, statements
from course_lib.teaching.sets.problem_set import ProblemSet
from course_lib.teaching.sets.rubrics import questions
from course_lib.teaching.sets.set_files import SetFiles

#: By stem, and then by grade id.
ModelDigests = dict[str, dict[str, str]]
_ONLY_SHOW = {"print", "display", "plt"}


def model_digests(problem_set: ProblemSet, set_files: SetFiles) -> ModelDigests:
    """For each cell that is marked by hand, one of the model answers that are shown with it.

    A marker sees their output too, so it covers the solution's code and files that they use.
    """
    found: ModelDigests = {stem: {} for stem in problem_set.stems}
    for question in questions(problem_set):
        models = [rubric.model_answer for rubric in question.rubrics if rubric.model_answer]
        words = [word for model in models for word in _words(model, problem_set.folder)]
        code = _code_behind(models, problem_set.sources[question.stem].cells)
        words += code + set_files.digests_for_solution(code)
        if words:
            cells = (rubric.cell for rubric in question.rubrics)
            found[question.stem] |= dict.fromkeys(cells, digest(words)[:12])
    return found


def _code_behind(models: list[NotebookNode], cells: list[NotebookNode]) -> list[str]:
    """That of the `models`, and of the solution's other answers on which it depends."""
    own = {notebooks.grade_id(each): each for each in models if each.cell_type == "code"}
    places = [place for place, cell in enumerate(cells) if notebooks.grade_id(cell) in own]
    used, needed = [], set[str]()
    for cell in reversed(cells[: max(places, default=-1) + 1]):
        parsed = statements(cell.source) if cell.cell_type == "code" else []
        if notebooks.grade_id(cell) in own or any(_may_change(s) & needed for s in parsed):
            code = bare(cell.source)
            needed.update(re.findall(r"\w+", code))
            if notebooks.is_answer(cell):
                used.append(code)
    return list(filter(None, used))


def _may_change(statement: ast.stmt) -> set[str]:
    """The names that it sets, and those that a call may change in place, as in `x.append(1)`."""
    names = names_provided(statement)
    for node in [] if isinstance(statement, ast.FunctionDef) else ast.walk(statement):
        if isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            names.update(filter(None, map(root_name, [call.func, *call.args])))
    return names - _ONLY_SHOW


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
