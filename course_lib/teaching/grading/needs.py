"""Telling from their text that a cell which went wrong has nothing to do with a test."""

import ast
from collections.abc import Sequence
from functools import lru_cache

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.statements import (
    globals_read,
    lines_of,
    names_provided,
    names_set,
    root_name,
    statements,
)


def read_by(test: NotebookNode) -> set[str]:
    """The names that a test takes from the notebook."""
    return {*_globals_read(test.source), *filter(None, [notebooks.tested_function(test)])}


@lru_cache(maxsize=256)
def _globals_read(source: str) -> frozenset[str]:
    return frozenset(name for node in statements(source) for name in globals_read(node))


def may_answer(cell: NotebookNode, test: NotebookNode) -> bool:
    """Whether the student's code in it may make or change something that the test reads."""
    if not notebooks.is_by_student(cell):
        return False
    code = statements(cell.source)
    if not code or "%run" in cell.source:
        return bool(cell.source.strip())
    made = {name for node in code for name in names_provided(node) | _changed(node)}
    return not made.isdisjoint({"*", *read_by(test)})


def may_suffer(cells: Sequence[NotebookNode], cell: NotebookNode, line: int, missing: str) -> bool:
    """Whether it may matter to the last of `cells`, a test, that `cell` lacked a name at `line`.

    It does if the test needs that name, or one that the rest of the cell would have set or changed.
    """
    code = [node for each in cells[:-1] for node in statements(each.source)]
    variables = set().union(*map(names_set, code))
    uses = [(names_provided(n) | _changed(n) & variables, globals_read(n)) for n in code]
    needed = read_by(cells[-1])
    while more := {name for made, read in uses if made & needed for name in read} - needed:
        needed |= more
    lost = [node for node in statements(cell.source) if lines_of(node).stop >= line]
    made = {name for node in lost for name in names_provided(node) | _changed(node) & variables}
    return not lost or "*" in made or not needed.isdisjoint({missing, *made})


def _changed(statement: ast.stmt) -> set[str | None]:
    """Whose methods it calls for their effect, as in `xs.sort()`."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return set()
    calls = (node.value for node in ast.walk(statement) if isinstance(node, ast.Expr))
    methods = (call.func for call in calls if isinstance(call, ast.Call))
    return {root_name(method) for method in methods if isinstance(method, ast.Attribute)}
