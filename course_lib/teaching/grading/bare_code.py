"""Code without the prose that is written in it."""

import io
import tokenize
from functools import lru_cache

_LAYOUT = (tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


@lru_cache(maxsize=1024)
def bare(source: str) -> str:
    """Less its comments, blank lines and docstrings. One with a doctest is code, and stays.

    The rest is kept as text, since tokens and syntax trees differ between versions of Python.
    """
    lines, kept = source.split("\n"), []
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(source).readline))
    except (SyntaxError, tokenize.TokenError):
        return source
    statement: list[tokenize.TokenInfo] = []
    for token in tokens:
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column]
        elif token.type == tokenize.NEWLINE:
            if any(each.type != tokenize.STRING or ">>>" in each.string for each in statement):
                rows = {row for each in statement for row in range(each.start[0], each.end[0] + 1)}
                kept += [lines[row - 1].rstrip() for row in sorted(rows)]
            statement = []
        elif token.type not in _LAYOUT:
            statement.append(token)
    return source if statement else "\n".join(kept)
