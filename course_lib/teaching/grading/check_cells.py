"""Separating the code that a student typed in a test cell from the test."""

import ast

from course_lib.teaching.grading.statements import lines_of, statements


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
    known = set(map(ast.dump, ours + statements("from course_lib.checks import Problem")))
    functions = {node.name for node in ours if isinstance(node, ast.FunctionDef)}
    typed: set[int] = set()
    for node in theirs:
        match node:
            case ast.FunctionDef(name=name) | ast.Expr(ast.Call(ast.Name(name))) if (
                name in functions
            ):
                continue
            case ast.Assert() | ast.Expr(ast.Constant()):
                continue
        if ast.dump(node) not in known:
            typed.update(lines_of(node))
    return typed


def _uses_problem(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("Problem"), "check"))):
            return True
    return isinstance(node, ast.FunctionDef) and any(
        isinstance(inner, ast.ImportFrom) and inner.module == "course_lib.checks"
        for inner in ast.walk(node)
    )
