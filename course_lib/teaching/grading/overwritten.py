"""Finding a name that a hidden test takes over, which no run of the student's shows."""

import ast
import re
from collections.abc import Iterator, Sequence

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import needs
from course_lib.teaching.grading.statements import (
    calls_for_effect,
    dump,
    globals_inherited,
    names_changed,
    root_name,
    statements,
)


def used_for(test: NotebookNode, cells: Sequence[NotebookNode]) -> set[str]:
    """Those that the student's code for `test` reads after a hidden part has changed them."""
    above = cells[: cells.index(test) + 1]
    in_sandbox = [cell for cell in above if not notebooks.is_test(cell) or needs.is_plain(cell)]
    if not any(map(notebooks.is_test, in_sandbox)):
        return set()
    needed = needs.read_through(test, cells)
    origins: dict[str, str] = {}
    lost: set[str] = set()
    used: set[str] = set()
    in_calls: set[str] = set()
    for cell in in_sandbox:
        seen = set(map(dump, statements(notebooks.visible(cell.source))))
        for node in statements(cell.source):
            bound = dict(_bindings(node))
            if notebooks.is_test(cell) and dump(node) not in seen:
                lost |= {name for name, to in bound.items() if not to or to != origins.get(name)}
                lost |= {name for name in _altered(node) if name and not origins.get(name)}
                origins = bound | origins
                continue
            if notebooks.is_by_student(cell) and names_changed(node) & needed:
                read = globals_inherited(node)
                if not isinstance(node, ast.FunctionDef | ast.ClassDef):
                    used |= read & lost
                if any(isinstance(part, ast.FunctionDef | ast.Lambda) for part in ast.walk(node)):
                    in_calls |= read
            lost -= bound.keys()
            origins |= bound
    return used | (lost & in_calls)


def _altered(statement: ast.stmt) -> Iterator[str | None]:
    """The names whose values it may change in place, as by `x[0] = 1`, `x.pop()` or `f(x)`."""
    if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
        parts = (n for n in ast.walk(statement) if isinstance(n, ast.Attribute | ast.Subscript))
        yield from (root_name(part) for part in parts if not isinstance(part.ctx, ast.Load))
    for call in calls_for_effect(statement):
        if isinstance(call.func, ast.Attribute):
            yield root_name(call.func)
        if not re.search(r"print|assert|check", ast.unparse(call.func)):
            yield from map(root_name, call.args)
    for node in [] if isinstance(statement, ast.FunctionDef) else ast.walk(statement):
        if isinstance(node, ast.Attribute) and node.attr.startswith("pop"):
            yield root_name(node)


def _bindings(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each global name that it binds, with what it imports as that, or else ""."""
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store() | ast.Del()):
            yield name, ""
        case ast.Import(names):
            for each in names:
                package = each.name.partition(".")[0]
                yield each.asname or package, each.name if each.asname else package
        case ast.ImportFrom(module, names):
            yield from ((each.asname or each.name, f"{module}.{each.name}") for each in names)
        case _ if not isinstance(node, ast.comprehension):
            for child in ast.iter_child_nodes(node):
                yield from _bindings(child)
