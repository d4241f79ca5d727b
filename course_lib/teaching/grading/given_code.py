"""How much to run of a student's copy of code that the set gives."""

import ast
import builtins
import re
from collections.abc import Mapping

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.statements import dump, lines_of, names_set, statements

_MATHEMATICS = re.compile(r"course_lib(?!(\.| import )(datasets|plots)\b)")
_FILE = re.compile(r"\w[/\\]\w|\.[a-z]{2,7}$")
_DRAWS = re.compile(r"rand|rvs|sample|shuffle")
_SEEDS = re.compile(r"seed|default_rng|random_?state", re.IGNORECASE)


def has_imports(source: str) -> bool:
    return bool(re.search(r"(?m)^\s*(import|from) ", source))


def are_first_imports(code: str, *, of: str) -> bool:
    """Whether `code` is only imports, with which the cell `of` begins."""
    nodes = statements(code)
    are_imports = all(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes)
    return bool(nodes) and are_imports and of.lstrip().startswith(code)


def may_run_again(cell: NotebookNode, ours: Mapping[str, NotebookNode]) -> bool:
    """Whether a copy of it, such as one that reloads the data, can be the student's code.

    It cannot if that would take the library's mathematics away from the tests.
    """
    given = [each.source for each in ours.values() if notebooks.is_given(each)]
    may_rest_on = [cell.source, *(given if "def " in cell.source else [])]
    return cell.cell_type == "code" and not any(map(_MATHEMATICS.search, may_rest_on))


def is_replaced(cell: NotebookNode, *, by: NotebookNode) -> bool:
    """Whether the student was free to edit our present text, and has altered what it sets.

    Ours must still run if they named a file, which may be on their own machine alone.
    """
    if notebooks.is_given(cell) or not as_released.was_released_with(by, cell.source):
        return False
    ours = statements(cell.source)
    known, names = set(map(dump, ours)), set().union(*map(names_set, ours))
    added = [new for new in statements(by.source) if dump(new) not in known]
    return any(names_set(new) & names for new in added) and not any(map(_names_a_file, added))


def runs_whole(theirs: NotebookNode, cell: NotebookNode, ours: Mapping[str, NotebookNode]) -> bool:
    """Whether they did more than add to the end of `cell`, and their copy can run after ours."""
    if not as_released.was_released_with(theirs, cell.source) or not may_run_again(cell, ours):
        return False
    given = statements(cell.source)
    names = set().union(*map(names_set, given))
    before, after = (
        [dump(node) for node in nodes if names_set(node) or _called_on(node) in names]
        for nodes in (given, statements(theirs.source))
    )
    if after[: len(before)] == before:
        return False
    if _DRAWS.search(cell.source) and not _SEEDS.search(cell.source):
        return False
    code = (each.source for each in ours.values() if each.cell_type == "code")
    imported = {name for source in code for name in _names_imported(source)}
    return _needs_only({*dir(builtins), *imported} - names, given)


def left_to_run(source: str, given: str) -> str:
    """The student's edited copy of `given`, less the statements that have just run in ours.

    To run one such as `x = x / 2` again would change its result. Those that follow a change of the
    student's to what they use are kept.
    """
    if source.lstrip().startswith("%%"):  # the magic takes the cell as a whole
        return source
    ours = {dump(node): node for node in statements(given)}
    theirs, repeated = statements(source), []
    for node in theirs:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # it may be a magic
            continue
        if ours.pop(dump(node), None):
            repeated.append(node)
        elif any(names_set(node) & _names_used(later) for later in ours.values()):
            break
    dropped = {line for node in repeated for line in lines_of(node)}
    dropped -= {line for node in theirs if node not in repeated for line in lines_of(node)}
    return "\n".join(text for i, text in enumerate(source.split("\n")) if i not in dropped).strip()


def _names_used(code: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}


def _needs_only(names: set[str], code: list[ast.stmt]) -> bool:
    """Whether the code uses nothing but these names and what it has itself set."""
    for statement in code:
        is_definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
        local = names_set(statement) if is_definition else set()
        needed = set()
        for node in ast.walk(statement):
            match node:
                case ast.Name(id=name, ctx=ast.Load()) | ast.AugAssign(target=ast.Name(id=name)):
                    needed.add(name)
                case ast.Name(id=name) if is_definition:
                    local.add(name)
                case ast.arg(arg=name):
                    local.add(name)
                case ast.For(target=target) | ast.comprehension(target=target):
                    local |= _names_used(target)
                case ast.withitem(optional_vars=ast.Name(id=name)):
                    local.add(name)
                case ast.Global():
                    return False
        if needed - local - names:
            return False
        names = names | names_set(statement)
    return True


def _names_imported(source: str) -> list[str]:
    imports = (node for node in statements(source) if isinstance(node, ast.Import | ast.ImportFrom))
    return [each.asname or each.name.partition(".")[0] for node in imports for each in node.names]


def _called_on(statement: ast.stmt) -> str | None:
    """The variable that a statement such as `xs.sort()` may change."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
            return name
    return None


def _names_a_file(statement: ast.stmt) -> bool:
    values = (node.value for node in ast.walk(statement) if isinstance(node, ast.Constant))
    return any(_FILE.search(value) for value in values if isinstance(value, str))
