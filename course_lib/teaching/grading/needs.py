"""Telling from their text what a test needs, and whether a cell has anything to do with that."""

import ast
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import newer_syntax
from course_lib.teaching.grading.sandbox import magics
from course_lib.teaching.grading.statements import (
    calls_for_effect,
    dump,
    globals_read,
    names_provided,
    names_set,
    root_name,
    statements,
)

#: These may define any name, as `import *` does.
_RUNS_A_SCRIPT = re.compile(r"%(run|pylab)\b|run_line_magic\('run'|\bexec\(")
_OF_NUMBERS = {*dir(math), "abs", "finfo", "float", "float64", "int", "max", "min", "round"}


def is_plain(test: NotebookNode) -> bool:
    return not (notebooks.tested_function(test) or notebooks.report(test))


def read_by(test: NotebookNode) -> set[str]:
    """The names that a test takes from the notebook."""
    function = notebooks.tested_function(test) or (notebooks.report(test) or {}).get("function")
    return {*_globals_read(test.source), *filter(None, [function])}


@lru_cache(maxsize=256)
def _globals_read(source: str) -> frozenset[str]:
    return frozenset(name for node in statements(source) for name in globals_read(node))


def read_through(test: NotebookNode, cells: Sequence[NotebookNode]) -> set[str]:
    """The same, with those that they are made from, such as a function's helpers."""
    code = _outside_tests(cells)
    variables = variables_of(cells)
    uses = [(names_provided(n) | _changed(n) & variables, globals_read(n)) for n in code]
    needed = read_by(test)
    while more := {name for made, read in uses if made & needed for name in read} - needed:
        needed |= more
    return needed


def provided(cell: NotebookNode, *, above_line: float) -> set[str]:
    """The names that it makes, as the student has it, or "*" if it may make any."""
    source = notebooks.visible(cell.source)
    names = set().union(*(_may_set(n) for n in _code(source) if n.lineno < above_line))
    return names | {"*"} if above_line and _RUNS_A_SCRIPT.search(source) else names


def may_answer(work: Sequence[NotebookNode], names: set[str], ours: Sequence[str]) -> bool:
    """Whether a statement that is not among `ours` may set or change one of the names."""
    if any(not _code(cell.source) or _RUNS_A_SCRIPT.search(cell.source) for cell in work):
        return True
    given = {dump(node) for source in ours for node in _code(source)}
    code = (node for cell in work for node in _code(cell.source) if dump(node) not in given)
    return any((_may_set(node) | _changed(node)) & {"*", *names} for node in code)


def has_lost(cell: NotebookNode, names: set[str], variables: set[str]) -> bool:
    """Whether what the cell left undone may have set one of the names, or changed a variable."""
    undone = _undone(cell)
    if not undone or any(_RUNS_A_SCRIPT.search(ast.unparse(node)) for node in undone):
        return True
    return any((names_provided(n) | _changed(n) & variables) & {"*", *names} for n in undone)


def variables_of(cells: Sequence[NotebookNode]) -> set[str]:
    """A module is none, so `plt.show()` changes nothing."""
    code = _outside_tests(cells)
    return set().union(*map(names_set, code))


def rests_on_state(names: set[str], cells: Sequence[NotebookNode]) -> bool:
    """Whether any of them is a variable, which any call may change, and no constant or module."""
    code = _outside_tests(cells)
    assigned = (names_set(node) for node in code if not _is_constant(node))
    return not names.isdisjoint(set().union(*assigned, *map(_declared_global, code)))


def _may_set(statement: ast.stmt) -> set[str]:
    return names_provided(statement) | _declared_global(statement)


def _declared_global(statement: ast.stmt) -> set[str]:
    parts = (part for part in ast.walk(statement) if isinstance(part, ast.Global))
    return {name for part in parts for name in part.names}


def _is_constant(statement: ast.stmt) -> bool:
    """Whether it defines a function, or gives names numbers or text."""
    match statement:
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            names = target.elts if isinstance(target, ast.Tuple) else [target]
            return all(isinstance(name, ast.Name) for name in names) and _is_arithmetic(value)
    return isinstance(statement, ast.FunctionDef)


def _is_arithmetic(value: ast.expr) -> bool:
    """Such as `np.log(2 * np.pi)`. A variable in it is judged by its own statements."""
    for node in ast.walk(value):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np" | "numpy" | "math"), name)):
                if name not in _OF_NUMBERS:
                    return False
            case ast.Constant() | ast.Name() | ast.Attribute() | ast.Tuple():
                continue
            case ast.expr() if not isinstance(node, ast.BinOp | ast.UnaryOp):
                return False
    return True


def is_idle(cell: NotebookNode, cells: Sequence[NotebookNode]) -> bool:
    """Whether all that it left undone is imports that nothing else uses, and calls to Colab."""
    code = [node for each in cells for node in _code(each.source)]
    colab = {name for node in code if _imports_colab(node) for name in names_provided(node)}

    def is_set_up(node: ast.stmt) -> bool:
        if isinstance(node, ast.Expr | ast.Assign) and isinstance(node.value, ast.Call):
            return root_name(node.value.func) in colab
        return isinstance(node, ast.Import | ast.ImportFrom)

    used = {"*"}.union(*(globals_read(node) for node in code if not is_set_up(node)))
    undone = _undone(cell)
    return bool(undone) and all(is_set_up(n) and not names_provided(n) & used for n in undone)


def _imports_colab(node: ast.stmt) -> bool:
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    return is_import and bool(re.match(r"\w+ google(\.| import )colab\b", ast.unparse(node)))


def _outside_tests(cells: Sequence[NotebookNode]) -> list[ast.stmt]:
    return [node for cell in cells if not notebooks.is_test(cell) for node in _code(cell.source)]


def _undone(cell: NotebookNode) -> list[ast.stmt]:
    """The statements that raised, were skipped or were not reached, if they can be read."""
    return _code(cell.metadata.get("found", {}).get("undone", cell.source))


@lru_cache(maxsize=256)
def _code(source: str) -> list[ast.stmt]:
    """Also of a cell that only IPython, or a newer Python, can read."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        if "%time " in source:
            return statements(ast.unparse(magics.parse(source)[0]))
        return statements(source) or statements(magics.parse(newer_syntax.made_older(source))[1])
    return []


def _changed(statement: ast.stmt) -> set[str | None]:
    """Whose methods it calls for their effect, as in `xs.sort()`."""
    methods = (call.func for call in calls_for_effect(statement))
    return {root_name(method) for method in methods if isinstance(method, ast.Attribute)}
