"""Holding a mark that a judge gave to a list, and would not give to the same numbers in an array.

On a list, `==`, `+` and `*` mean something else, so a judge that is written for arrays may have
passed a wrong result. One that is written for lists says nothing of an array, and the solution
shows which it is.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy

from nbformat import NotebookNode

from course_lib.teaching import notebooks


def compare(
    graded: NotebookNode, solutions: Iterable[NotebookNode], run: Callable[[NotebookNode], object]
) -> None:
    """Such a test gets `metadata.fails_as_array`. Only if there may be one is a solution run."""
    tests = filter(notebooks.is_test, graded.cells)
    doubtful = {_key(test): test for test in tests if _parts(test, with_arrays=False)}
    for solution in solutions if doubtful else ():
        if doubtful.keys() & map(_key, solution.cells):
            run(solved := deepcopy(solution))
            for ours in solved.cells:
                test = doubtful.get(_key(ours))
                if test and _parts(test, with_arrays=False) & _parts(ours, with_arrays=True):
                    test.metadata.fails_as_array = True


def _key(cell: NotebookNode) -> tuple[str | None, str | None]:
    """Grade ids may recur among the notebooks of a set."""
    return notebooks.grade_id(cell), notebooks.tested_function(cell)


def _parts(test: NotebookNode, *, with_arrays: bool) -> set[str]:
    parts = (notebooks.report(test) or {}).get("parts", [])
    return {part["kind"] for part in parts if part["passed"] and part["with_arrays"] is with_arrays}
