"""Refusing a plain test that rests on a magic or a shell command which the sandbox skips.

If the solution's run skipped one, two more runs show whether that matters. In one, any use of what
a skipped command gives is an error. The other is of the blank notebook, which should fail.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import NoReturn

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import problem_cells
from course_lib.teaching.grading.judge import code_cells, role_of
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.sandbox.wire import Role

_ACTS = ("acts", "overwrites")


def refuse(
    solution: NotebookNode,
    blank: NotebookNode,
    run: Callable[..., object],
    materials: Materials | None,
) -> None:
    """`solution` has been run, and has earned full marks. Raises `CourseError`."""
    cells = code_cells(solution)
    plain = [at for at in _plain_tests(cells, materials) if _skipped(cells[: at + 1])]
    if not plain:
        return
    strict = deepcopy(solution)
    for cell in strict.cells:
        cell.metadata.is_strict = True
    run(strict)
    for at in plain:
        if names := _skipped([cells[at]], "overwrites"):
            _refuse(cells[at], names, "it would read a file that is out of date")
        if not _passes(code_cells(strict)[at]):
            _refuse(cells[at], _skipped(cells[: at + 1]), "it uses the output or the status")
    if doubtful := {
        notebooks.grade_id(cells[at]) for at in plain if _skipped(cells[: at + 1], *_ACTS)
    }:
        run(blank, trust_tests=False)  # so that no `Problem` can end the run
        cells = code_cells(blank)
        for at, test in enumerate(cells):
            names = _skipped(cells[: at + 1], *_ACTS)
            if names and notebooks.grade_id(test) in doubtful and _passes(test):
                _refuse(test, names, "a blank notebook passes it")


def _plain_tests(cells: list[NotebookNode], materials: Materials | None) -> list[int]:
    """The places of those that carry marks."""
    ours = [at for at, cell in enumerate(cells) if role_of(cell) is not Role.STUDENT]
    sources = tuple(cells[at].source for at in ours)
    uses = problem_cells.use_problem(sources, materials.modules() if materials else ())
    plain = (at for at, used in zip(ours, uses) if notebooks.is_test(cells[at]) and not used)
    return [at for at in plain if notebooks.points(cells[at])]


def _skipped(cells: list[NotebookNode], *effects: str) -> list[str]:
    """The names of what they skipped; if any `effects` are given, of what has one of those."""
    each = (cell.metadata.get("found", {}).get("skipped", {}) for cell in cells)
    names = (name for found in each for name in found if not effects or found[name] in effects)
    return list(dict.fromkeys(names))


def _passes(test: NotebookNode) -> bool:
    try:
        return (nbgrader_internals.score(test) or 0) >= notebooks.points(test) - 1e-9
    except CourseError:  # its last line gave no possible mark
        return False


def _refuse(test: NotebookNode, names: list[str], sign: str) -> NoReturn:
    raise CourseError(
        f"the test cell {notebooks.grade_id(test)} seems to rest on {' or '.join(names)}, which "
        f"the grader skips, as {sign}: write that step in Python, or remove it"
    )
