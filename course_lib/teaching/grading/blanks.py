"""Telling code that fills a blank from code that only holds its place."""

import ast
import re

from course_lib.teaching.grading.matching import same_text

_Definition = ast.FunctionDef | ast.ClassDef
_MAGIC = re.compile(r"(?m)^([ \t]*)[%!].*")
_BODILESS = re.compile(r"(?m)^([^#\n]*:)[ \t]*(?:#.*)?$(?=(?:\n[ \t]*(?:#.*)?$)*+(?:\n\S|\Z))")


def is_blank(source: str, blank: str) -> bool:
    """Whether it does no more than `blank`, comments, docstrings and placeholders aside."""
    if same_text(source, blank):
        return True
    theirs, ours = _parsed(source), _parsed(blank)
    return theirs is not None and ours is not None and _code(theirs) == _code(ours)


def is_stub(source: str, blank: str) -> bool:
    """Whether it defines some of what `blank` asks for, and fills none of that in."""
    asked = {node.name for node in _definitions(blank)}
    theirs = [node for node in _definitions(source) if node.name in asked]
    return bool(theirs) and all(_is_unfilled(node, blank) for node in theirs)


def without_stubs(source: str, blank: str, answer: str) -> str:
    """The `source`, less each unfilled definition that would replace one in the `answer`."""
    lines = source.split("\n")
    for node in reversed(_definitions(source)):
        if _is_unfilled(node, blank) and is_defined(node.name, answer):
            first = min(each.lineno for each in (node, *node.decorator_list))
            del lines[first - 1 : node.end_lineno]
    return "\n".join(lines).strip()


def is_written_besides(name: str, sources: list[str]) -> bool:
    """Whether one definition of `name` raises NotImplementedError, and another is filled in."""
    raising, filled = False, False
    for source in filter(lambda source: is_defined(name, source), sources):
        statements = _parsed(source) or []
        nodes = [node for node in _walk(statements) if isinstance(node, _Definition)]
        nodes = [node for node in nodes if node.name == name]
        raises = list(map(has_a_blank, nodes))
        raising |= any(raises)
        filled |= not nodes or any(_code(n.body) and not r for n, r in zip(nodes, raises))
    return raising and filled


def is_written(name: str, source: str) -> bool:
    """Whether it has a `def` of `name` that is filled in, or that cannot be read."""
    nodes = [node for node in _definitions(source) if node.name == name]
    has_def = bool(re.search(rf"(?m)^def +{name}\b", source))
    return has_def and (not nodes or any(_code(node.body) for node in nodes))


def has_a_blank(statement: ast.stmt) -> bool:
    return any(map(_is_refusal, ast.walk(statement)))


def is_defined(name: str, source: str) -> bool:
    """At any depth, or by assignment at the top."""
    return bool(re.search(rf"(?m)^([ \t]*(def|class) +{name}\b|{name} *=(?!=))", source))


def _is_unfilled(node: _Definition, blank: str) -> bool:
    starters = (_code(ours.body) for ours in _definitions(blank) if ours.name == node.name)
    return any(_code(node.body) in ([], starter) for starter in starters)


def _definitions(source: str) -> list[_Definition]:
    return [node for node in _parsed(source) or [] if isinstance(node, _Definition)]


def _walk(statements: list[ast.stmt]) -> list[ast.AST]:
    return [node for statement in statements for node in ast.walk(statement)]


def _parsed(source: str) -> list[ast.stmt] | None:
    """Lines keep their numbers. There may be magics, or a body of nothing but comments."""
    for text in (source, _BODILESS.sub(r"\1 pass", _MAGIC.sub(r"\1magic", source))):
        try:
            return ast.parse(text).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def _code(statements: list[ast.stmt]) -> list[object]:
    """What tells these statements from others, once placeholders are left out at every depth."""
    waiting: list[object] = [statements]
    for item in waiting:
        if isinstance(item, list):
            kept = [each for each in item if not _is_placeholder(each)]
            waiting += [*kept, len(kept)] if kept else []
        elif isinstance(item, ast.AST):
            waiting += [type(item), *(value for _, value in ast.iter_fields(item))]
    return [item for item in waiting if not isinstance(item, list | ast.AST)]


def _is_placeholder(node: object) -> bool:
    match node:
        case ast.Pass() | ast.Return(None | ast.Constant(None)):
            return True
        case ast.Expr(ast.Constant(str(text))):
            return ">>>" not in text  # a doctest is code
        case ast.Expr(ast.Constant(value)):
            return value is ...
    return _is_refusal(node)


def _is_refusal(node: object) -> bool:
    match node:
        case ast.Raise(ast.Name(error) | ast.Call(ast.Name(error))):
            return error == "NotImplementedError"
    return False
