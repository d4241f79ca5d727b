"""Separating the code that a student typed in a test cell from the test."""

import ast
from collections.abc import Callable

from course_lib.teaching.grading.statements import dump, lines_of, statements

_DECLARATIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


def split(source: str, test: str | None) -> tuple[str, str]:
    """The student's code in the test cell `source`, and the rest of it.

    `test` is the cell as we released it. If that is not known, it is taken to be the function
    that uses `Problem` and its call, or else `Problem.check`; a cell with neither is all test.
    """
    lines, typed = source.split("\n"), _typed(source, test)
    return (
        "\n".join(line for i, line in enumerate(lines) if i in typed).strip("\n"),
        "\n".join(line for i, line in enumerate(lines) if i not in typed),
    )


def above_and_below(source: str, test: str | None) -> tuple[str, str]:
    """The student's code again, parted at the last line of the test."""
    lines, typed = source.split("\n"), _typed(source, test)
    last = max((i for i, line in enumerate(lines) if i not in typed and line.strip()), default=-1)
    return (
        "\n".join(lines[i] for i in sorted(typed) if i < last),
        "\n".join(lines[i] for i in sorted(typed) if i > last),
    )


def without_the_test(source: str, test: str) -> str:
    """A cell into which `test` was merged, less the statements that would then run twice."""
    ours = [node for node in statements(test) if not isinstance(node, _DECLARATIONS)]
    known = set(map(dump, ours))
    return _without(source, lambda node: dump(node) in known or _shows_a_call(node, ours))


def declarations(source: str) -> str:
    """The cell's imports, functions and classes."""
    return _without(source, lambda node: not isinstance(node, _DECLARATIONS))


def _without(source: str, is_dropped: Callable[[ast.stmt], bool]) -> str:
    dropped = {line for node in filter(is_dropped, statements(source)) for line in lines_of(node)}
    return "\n".join(text for i, text in enumerate(source.split("\n")) if i not in dropped)


def _typed(source: str, test: str | None) -> set[int]:
    around = _around(source.split("\n"), test) if test else None
    return _other_statements(source, test) if around is None else around


def _around(lines: list[str], test: str) -> set[int] | None:
    """The numbers of the lines above and below `test`, if it is there in one piece."""
    ours = [line.rstrip() for line in test.split("\n") if line.strip()]
    filled = [i for i, line in enumerate(lines) if line.strip()]
    texts = [lines[i].rstrip() for i in filled]
    for start, text in enumerate(texts):
        if ours and text == ours[0] and texts[start : start + len(ours)] == ours:
            first, last = filled[start], filled[start + len(ours) - 1]
            return {*range(first), *range(last + 1, len(lines))}
    return None


def _other_statements(source: str, test: str | None) -> set[int]:
    """The numbers of the lines of each statement that is no version of the test's."""
    theirs = statements(source)
    ours = statements(test or "") + [node for node in theirs if _uses_problem(node)]
    if not ours:
        return set()
    known = set(map(dump, ours + statements("from course_lib.checks import Problem")))
    functions = {node.name for node in ours if isinstance(node, ast.FunctionDef)}
    kept = set(map(dump, theirs))
    replaced = [node for node in ours if dump(node) not in kept]
    typed: set[int] = set()
    for node in theirs:
        match node:
            case ast.FunctionDef(name=name) | ast.Expr(ast.Call(ast.Name(name))) if (
                name in functions
            ):
                continue
            case ast.Assert() | ast.Expr(ast.Constant()):
                continue
        if dump(node) not in known and not _shows_a_call(node, replaced):
            typed.update(lines_of(node))
    return typed


def _shows_a_call(node: ast.stmt, ours: list[ast.stmt]) -> bool:
    """Whether it only prints or displays the result of a call that one of `ours` makes."""
    match node:
        case ast.Expr(ast.Call(ast.Name("print" | "display"))):
            return bool(_calls([node]) & _calls(ours))
    return False


def _calls(code: list[ast.stmt]) -> set[str]:
    nodes = (node for statement in code for node in ast.walk(statement))
    return {ast.dump(node) for node in nodes if isinstance(node, ast.Call)}


def _uses_problem(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("Problem"), "check"))):
            return True
    return isinstance(node, ast.FunctionDef) and any(
        isinstance(inner, ast.ImportFrom) and inner.module == "course_lib.checks"
        for inner in ast.walk(node)
    )
