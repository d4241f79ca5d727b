"""Seeing through a formatter, such as Black or Ruff, which an editor may run on every cell."""

import ast
import io
import re
import tokenize
from collections.abc import Sequence
from functools import lru_cache

from nbformat import NotebookNode

from course_lib.teaching.grading import as_released

_MAGIC = re.compile(r"(?m)^( *)(?:[\w, ]+= *)?([%!][%\w].*)")


def undo(submitted: NotebookNode, ours: Sequence[str]) -> None:
    """Give each copy of our code the layout that it was released with, so its checksum fits."""
    for cell in submitted.cells:
        if cell.cell_type == "code" and not as_released.is_untouched(cell):
            alike = [text for text in ours if is_reformatted(cell.source, text)]
            released = [text for text in alike if as_released.was_released_with(cell, text)]
            cell.source = [*released, *alike, cell.source][0]


def is_reformatted(one: str, other: str) -> bool:
    """Whether both are code, with the same syntax tree and the same comments."""
    if _words(one) != _words(other) or not (syntax := _syntax(one)):  # the first is quick to tell
        return False
    return syntax == _syntax(other)


def has_all_of(source: str, ours: str) -> bool:
    """Whether it has each of our statements, in order, however they are laid out."""
    theirs, wanted = _syntax(source), _syntax(ours)
    if not (theirs and wanted and wanted[0]):
        return False
    rest = iter(theirs[0])
    return all(statement in rest for statement in wanted[0])


@lru_cache(maxsize=1024)
def _words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]{3,}", source.lower()))


@lru_cache(maxsize=256)
def _syntax(source: str) -> tuple[list[str], str] | None:
    """Its statements and its comments, if it can be read. A magic is read as text."""
    code = _MAGIC.sub(lambda found: found[1] + repr("".join(found[0].split())), source)
    try:
        tree = ast.parse(code)
        for node in ast.walk(tree):
            match node:
                case ast.Expr(ast.Constant(str(docstring)) as constant):
                    constant.value = " ".join(docstring.split())
                case ast.Constant():
                    node.kind = None
        tokens = tokenize.generate_tokens(io.StringIO(code).readline)
        comments = "".join(token.string for token in tokens if token.type == tokenize.COMMENT)
        return list(map(ast.dump, tree.body)), "".join(comments.split())
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return None
