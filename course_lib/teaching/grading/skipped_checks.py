"""Finding a test or a mark that rests on a magic or a shell command which the sandbox skips.

A plain test may itself skip only what is harmless. For that, and for what is skipped above it, two
more runs show whether it matters. In one, any use of what a skipped command gives is an error. The
other is of the blank notebook, which should fail.
"""

from collections.abc import Callable, Container, Iterator
from copy import deepcopy
from typing import Any

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import problem_cells
from course_lib.teaching.grading.judge import code_cells, role_of
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.sandbox.wire import Role
from course_lib.teaching.grading.solved import Solved


def learn(
    solution: NotebookNode,
    blank: NotebookNode,
    run: Callable[..., object],
    materials: Materials | None,
) -> dict[str, dict[str, Any]]:
    """What to add to `Solved` for each test. `solution` has run, and earned full marks."""
    cells = code_cells(solution)
    suspects = [at for at in _plain_tests(cells, materials) if _skipped(cells[: at + 1])]
    reasons = _reasons(solution, blank, suspects, run) if suspects else {}
    return {
        (name := test.metadata.nbgrader.grade_id): {
            "rests_on": reasons.get(name, ""),
            "passes_without": [digest for _, digest in _skips(cells) if digest],
        }
        for at, test in enumerate(cells)
        if notebooks.is_test(test) and notebooks.points(test)
    }


def refuse(solved: Solved) -> None:
    for cell, known in solved.items():
        if reason := known.get("rests_on"):
            raise CourseError(
                f"the test cell {cell} {reason}: write that step in Python, or remove it"
            )


def note_doubts(graded: NotebookNode) -> None:
    """A test that itself rests on a skip gets the reason as `metadata.doubt`."""
    for test in code_cells(graded):
        known = test.metadata.get("solved", {})
        if "rests_on" not in known or _is_blank(test):
            continue
        if reason := known["rests_on"] or _own_skip(test):
            test.metadata.doubt = f"its test {reason}"


def unlike_the_solutions(cells: list[NotebookNode]) -> Iterator[tuple[NotebookNode, list[str]]]:
    """Each cell's skips that are not harmless, unless the solution passed with the very same."""
    known = (cell.metadata.get("solved", {}).get("passes_without", ()) for cell in cells)
    digests = set().union(*known)
    return ((cell, names) for cell in cells if (names := _acting([cell], digests)))


def _reasons(
    solution: NotebookNode, blank: NotebookNode, suspects: list[int], run: Callable[..., object]
) -> dict[str | None, str]:
    """By grade id. The tests are not trusted, so that no `Problem` can end a run."""
    cells, strict, reasons = code_cells(solution), deepcopy(solution), {}
    for cell in strict.cells:
        cell.metadata.is_strict = True
    run(strict, trust_tests=False)
    doubtful = set()
    for at in suspects:
        name = notebooks.grade_id(cells[at])
        if not _passes(code_cells(strict)[at]):
            reasons[name] = _reason(_skipped(cells[: at + 1]), "it uses the output or the status")
        elif reason := _own_skip(cells[at]):
            reasons[name] = reason
        elif _acting(cells[: at + 1]):
            doubtful.add(name)
    if doubtful:
        run(blank, trust_tests=False)
        cells = code_cells(blank)
        for at, test in enumerate(cells):
            name, names = notebooks.grade_id(test), _acting(cells[: at + 1])
            if names and name in doubtful and _passes(test):
                reasons[name] = _reason(names, "a blank notebook passes it")
    return reasons


def _own_skip(test: NotebookNode) -> str:
    names = _acting([test])
    return _reason(names, "that may change what the test finds") if names else ""


def _plain_tests(cells: list[NotebookNode], materials: Materials | None) -> list[int]:
    """The places of those that carry marks."""
    ours = [at for at, cell in enumerate(cells) if role_of(cell) is not Role.STUDENT]
    sources = tuple(cells[at].source for at in ours)
    uses = problem_cells.use_problem(sources, materials.modules() if materials else ())
    plain = (at for at, used in zip(ours, uses) if notebooks.is_test(cells[at]) and not used)
    return [at for at in plain if notebooks.points(cells[at])]


def _skips(cells: list[NotebookNode]) -> list[tuple[str, str]]:
    """The items of each cell's `Shell.skipped`."""
    each = (cell.metadata.get("found", {}).get("skipped", {}) for cell in cells)
    return [skip for found in each for skip in found.items()]


def _skipped(cells: list[NotebookNode]) -> list[str]:
    return [name for name, _ in _skips(cells)]


def _acting(cells: list[NotebookNode], besides: Container[str] = ()) -> list[str]:
    """The names of the skipped commands that are not harmless, `besides` those of some digests."""
    return [name for name, digest in _skips(cells) if digest and digest not in besides]


def _is_blank(test: NotebookNode) -> bool:
    if report := notebooks.report(test):
        return all(part["mistake"] == "blank" for part in report["parts"])
    error = notebooks.first_error(test)
    return error is not None and error.ename == "NotImplementedError"


def _passes(test: NotebookNode) -> bool:
    try:
        return (nbgrader_internals.score(test) or 0) >= notebooks.points(test) - 1e-9
    except CourseError:  # its last line gave no possible mark
        return False


def _reason(names: list[str], sign: str) -> str:
    return (
        f"seems to rest on {' or '.join(dict.fromkeys(names))}, which the grader skips, as {sign}"
    )
