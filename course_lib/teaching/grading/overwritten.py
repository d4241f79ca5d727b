"""Finding a name of the student's that a hidden test takes over, which no run of theirs shows."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.statements import globals_read, names_provided, statements


def among(needed: set[str], cells: Sequence[NotebookNode]) -> str:
    """One that their code for the `needed` names then uses. The last cell is the test of that."""
    theirs: dict[str, str] = {}
    lost: set[str] = set()
    in_calls: set[str] = set()
    for cell in cells:
        if notebooks.is_test(cell):
            for name, origin in _hidden_bindings(cell.source):
                if name in theirs and not (origin and origin == theirs[name]):
                    lost.add(name)
            continue
        for node in statements(cell.source):
            made = names_provided(node)
            lost -= made
            theirs = {name: origin for name, origin in theirs.items() if name not in made}
            if not notebooks.is_by_student(cell):
                continue
            theirs.update(_bindings(node))
            read = globals_read(node) if made & needed else set()
            if read & lost and not isinstance(node, ast.FunctionDef | ast.ClassDef):
                return min(read & lost)
            if any(isinstance(part, ast.FunctionDef | ast.Lambda) for part in ast.walk(node)):
                in_calls |= read
    return min(lost & in_calls, default="")


@lru_cache(maxsize=256)
def _hidden_bindings(test: str) -> set[tuple[str, str]]:
    whole, seen = (
        {binding for node in statements(source) for binding in _bindings(node)}
        for source in (test, notebooks.visible(test))
    )
    return whole - seen


def _bindings(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each global name that it binds, with what it imports as that, or else ""."""
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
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
