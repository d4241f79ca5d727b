"""Reading the statements of a cell without running them."""

import ast
import dis
import re
import warnings
from functools import lru_cache
from types import CodeType

from course_lib.checks.reference import instructions


def statements(source: str) -> list[ast.stmt]:
    """Each magic is read as `None`. A cell that cannot be read has no statements.

    The nodes are shared between callers, so none may change them.
    """
    return list(_parsed(source))


@lru_cache(maxsize=512)
def _parsed(source: str) -> list[ast.stmt]:
    try:
        tree = ast.parse(re.sub(r"(?m)^( *)[%!](?=[%\w]).*", r"\1None", source))
        for statement in tree.body:
            dump(statement)  # so that nesting too deep to compare fails here
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return tree.body


@lru_cache(maxsize=4096)
def dump(statement: ast.stmt) -> str:
    """The same for two statements that differ only in their layout and comments."""
    return ast.dump(statement)


def lines_of(statement: ast.stmt) -> range:
    """Counted from 0, with any decorators."""
    first = min(part.lineno for part in [statement, *getattr(statement, "decorator_list", [])])
    return range(first - 1, statement.end_lineno or first)


def names_set(statement: ast.stmt) -> set[str]:
    """The names that it defines, assigns to or assigns into. Imports are left out."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    targets = (n for n in ast.walk(statement) if isinstance(getattr(n, "ctx", None), ast.Store))
    return {
        node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)
    }


def names_provided(statement: ast.stmt) -> set[str]:
    """The same, with those that it imports."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    imports = (node for node in ast.walk(statement) if isinstance(node, ast.alias))
    return names_set(statement) | {each.asname or each.name.partition(".")[0] for each in imports}


def names_changed(statement: ast.stmt) -> set[str]:
    """The same, with those that a call may change in place, as in `x.sort()` or `shuffle(x)`."""
    used = (node for call in calls_for_effect(statement) for node in [call.func, *call.args])
    return names_provided(statement).union(filter(None, map(root_name, used)))


def calls_for_effect(statement: ast.stmt) -> list[ast.Call]:
    """Those that it makes, and whose value it does not use."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return []
    values = (node.value for node in ast.walk(statement) if isinstance(node, ast.Expr))
    return [value for value in values if isinstance(value, ast.Call)]


def globals_read(code: CodeType | ast.stmt) -> set[str]:
    """The global names that it reads, at any depth. A statement that cannot run reads none."""
    if isinstance(code, ast.stmt):
        code = _compiled(code)
    loads = (step for step in instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return {step.argval for step in loads if not step.argval.startswith("__")}


def globals_inherited(statement: ast.stmt) -> set[str]:
    """The same, less those that it binds first: `x = sorted(x)` has `x`, and `for x in` has not."""
    code = _compiled(statement)
    steps = [step for step in dis.get_instructions(code) if step.opname.endswith("_NAME")]
    first = {step.argval: step.opname for step in reversed(steps) if step.opname != "IMPORT_NAME"}
    return {name for name in globals_read(code) if first.get(name) != "STORE_NAME"}


@lru_cache(maxsize=4096)
def _compiled(statement: ast.stmt) -> CodeType:
    try:
        with warnings.catch_warnings(action="ignore"):
            flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            return compile(ast.Module([statement], []), "<cell>", "exec", flags)
    except (SyntaxError, ValueError, RecursionError):
        return compile("", "<cell>", "exec")


def root_name(node: ast.expr) -> str | None:
    """The `x` of `x`, `x.a` or `x[0].a`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def may_interact(one: str, other: str) -> bool:
    """Whether either cell sets or imports a name that the other mentions."""
    return provides_for(one, other) or provides_for(other, one)


def provides_for(source: str, user: str) -> bool:
    """Whether the first cell sets or imports a name that the second mentions."""
    names = {name for statement in statements(source) for name in names_provided(statement)}
    nodes = (node for statement in statements(user) for node in ast.walk(statement))
    return "*" in names or any(isinstance(node, ast.Name) and node.id in names for node in nodes)
