"""Whether the instructor's code may change the grader's process in ways that are not put back.

Such code gets a fork for each notebook. That takes several times as long, since no cases are then
shared between students, so code that plainly keeps to what `ProcessState` restores does without.
"""

import ast
from functools import lru_cache

from course_lib.teaching.grading.sandbox import magics
from course_lib.teaching.grading.statements import root_name

#: The usual settings of these are all in `ProcessState`, or last for one cell.
KNOWN_PACKAGES = frozenset(
    {
        *("course_lib", "matplotlib", "numpy", "scipy"),
        *("collections", "copy", "dataclasses", "fractions", "functools", "itertools", "math"),
        *("operator", "random", "statistics", "types", "typing", "warnings"),
    }
)
_REACH_FURTHER = {
    *("setattr", "delattr", "vars", "exec", "eval", "__import__", "__dict__", "__builtins__"),
    *("register", "set_backend", "set_global_backend", "setbufsize", "seterr", "seterrcall"),
}


@lru_cache(maxsize=256)
def may_leave_traces(sources: tuple[str, ...], known: frozenset[str] = KNOWN_PACKAGES) -> bool:
    """Whether this code alters a module, or imports a package that is not `known`."""
    try:
        nodes = [node for source in sources for node in ast.walk(magics.parse(source)[0])]
    except SyntaxError:
        return True
    imported = {(n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    own = {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)} - imported
    return any(_may_leave_a_trace(node, known, imported, own | {"self"}) for node in nodes)


def _may_leave_a_trace(
    node: ast.AST, known: frozenset[str], imported: set[str], own: set[str]
) -> bool:
    match node:
        case ast.Import(names=names):
            return any(each.name.partition(".")[0] not in known for each in names)
        case ast.ImportFrom(module=module):
            return (module or "").partition(".")[0] not in known
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            return root_name(node) not in own
        case ast.Subscript(ctx=ast.Store() | ast.Del()):
            return root_name(node) in imported
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
            return name in _REACH_FURTHER
    return False
