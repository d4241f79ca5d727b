"""How much to run of a student's copy of code that the set gives."""

import ast
import re
from collections.abc import Mapping

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.statements import lines_of, names_set, statements

_MATHEMATICS = re.compile(r"course_lib(?!(\.| import )(datasets|plots)\b)")


def has_imports(source: str) -> bool:
    return bool(re.search(r"(?m)^\s*(import|from) ", source))


def may_run_again(cell: NotebookNode, ours: Mapping[str, NotebookNode]) -> bool:
    """Whether a copy of it, such as one that reloads the data, can be the student's code.

    It cannot if that would take the library's mathematics away from the tests.
    """
    given = [each.source for each in ours.values() if notebooks.is_given(each)]
    may_rest_on = [cell.source, *(given if "def " in cell.source else [])]
    return cell.cell_type == "code" and not any(map(_MATHEMATICS.search, may_rest_on))


def is_replaced(cell: NotebookNode, *, by: NotebookNode) -> bool:
    """Whether the student was free to edit our present text, and has altered what it sets."""
    if notebooks.is_given(cell) or not as_released.was_released_with(by, cell.source):
        return False
    ours = statements(cell.source)
    known, names = set(map(ast.dump, ours)), set().union(*map(names_set, ours))
    return any(
        names_set(new) & names for new in statements(by.source) if ast.dump(new) not in known
    )


def left_to_run(source: str, given: str) -> str:
    """The student's edited copy of `given`, less the statements that have just run in ours.

    To run one such as `x = x / 2` again would change its result. Those that follow a change of the
    student's to what they use are kept.
    """
    if source.lstrip().startswith("%%"):  # the magic takes the cell as a whole
        return source
    ours = {ast.dump(node): node for node in statements(given)}
    theirs, repeated = statements(source), []
    for node in theirs:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # it may be a magic
            continue
        if ours.pop(ast.dump(node), None):
            repeated.append(node)
        elif any(names_set(node) & _names_used(later) for later in ours.values()):
            break
    dropped = {line for node in repeated for line in lines_of(node)}
    dropped -= {line for node in theirs if node not in repeated for line in lines_of(node)}
    return "\n".join(text for i, text in enumerate(source.split("\n")) if i not in dropped).strip()


def _names_used(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
