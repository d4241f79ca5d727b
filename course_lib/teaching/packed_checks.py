"""The few lines that students get in place of a test cell that uses `Problem`.

The source is trimmed as text, never rewritten from its syntax tree, so that every version of
Python releases the same bytes.
"""

import ast
import re
import tokenize
from contextlib import suppress
from functools import lru_cache
from io import StringIO

from nbformat import NotebookNode

from course_lib.checks import packing
from course_lib.teaching import notebooks

_CALL = re.compile(r"""\bProblem\.check\(\s*["']\w+["'],\s*globals\(\),\s*["']([^"'\n]*)""")
_MAGIC = re.compile(r"(?m)^[%!].*\n?")


def is_packed(source: str) -> bool:
    return bool(_CALL.search(source))


def unpacked(source: str) -> str:
    """`source`, with what it has packed in plain sight. Only for cells that we released."""
    return _CALL.sub(lambda call: packing.unpack(call[1]), source)


def code_of(source: str) -> str:
    """What a student's test cell runs, be it packed or not."""
    with suppress(OSError, ValueError):  # the check will say that it has been changed
        if is_packed(source):
            return unpacked(source).rstrip().removesuffix('")')
    return source


@lru_cache(maxsize=256)
def packed(source: str) -> str:
    """The student's cell for a test cell. Any other kind of test only loses its hidden tests."""
    source = notebooks.visible(source)
    name = notebooks.tested_function(NotebookNode(cell_type="code", source=source))
    if not name or is_packed(source):
        return source
    magics = [] if _parses(source) else _MAGIC.findall(source)
    code = _MAGIC.sub("", source) if magics else source
    if not _parses(code):  # trying it on the solution will say what is wrong
        return source
    first_line = source.strip().partition("\n")[0].strip()
    lines = [
        first_line if first_line.startswith("#") else f"# Run this cell to check {name}.",
        *map(str.strip, magics),
        "from course_lib.checks import Problem",
        "",
        f'Problem.check("{name}", globals(), "{packing.pack(_trimmed(code))}")',
    ]
    return "\n".join(lines)


def _parses(source: str) -> bool:
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True


def _trimmed(source: str) -> str:
    """Without comments and blank lines, or the hints and helpers that only hidden tests use."""
    source = _without_comments(source)
    while unused := _first_unused(source):
        source = source.replace(unused, "", 1)
    return _without_comments(source)


def _without_comments(source: str) -> str:
    """Blank lines go too, except inside a string."""
    lines = dict(enumerate(source.split("\n"), start=1))
    for token in tokenize.generate_tokens(StringIO(source).readline):
        row, column = token.start
        if token.type == tokenize.COMMENT:
            lines[row] = lines[row][:column].rstrip()
        elif token.type == tokenize.NL and not lines[row].strip():
            del lines[row]
    return "\n".join(lines.values()).strip()


def _first_unused(source: str) -> str:
    """The text of a hint or an inner function whose name appears nowhere else, or ""."""
    nodes = list(ast.walk(ast.parse(source)))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    names = _names_used(nodes)
    candidates = []
    # With `example(..., **mistakes)`, the names of the mistakes might be computed.
    if not any(_is_example(call) and not all(k.arg for k in call.keywords) for call in calls):
        for hints in (k.value for call in calls for k in call.keywords if k.arg == "hints"):
            if isinstance(hints, ast.Dict):
                candidates += [
                    _entry(source, key, value)
                    for key, value in zip(hints.keys, hints.values)
                    if isinstance(key, ast.Constant) and key.value not in names
                ]
    for outer in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        candidates += [
            ast.get_source_segment(source, inner) or ""
            for inner in outer.body
            if isinstance(inner, ast.FunctionDef)
            if inner.name not in names and not inner.decorator_list
        ]
    safe = (text for text in candidates if source.count(text) == 1)
    return next((text for text in safe if _parses(source.replace(text, ""))), "")


def _names_used(nodes: list[ast.AST]) -> set[str | None]:
    variables = {node.id for node in nodes if isinstance(node, ast.Name)}
    return {*variables, *(node.arg for node in nodes if isinstance(node, ast.keyword))}


def _is_example(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.attr == "example"


def _entry(source: str, key: ast.expr, value: ast.expr) -> str:
    """The text of a dictionary's entry, with any brackets around its value, and its comma."""
    key_text, value_text = (ast.get_source_segment(source, node) or "" for node in (key, value))
    pattern = rf"{re.escape(key_text)}\s*:\s*(\(\s*)?{re.escape(value_text)}(?(1)\s*\))\s*,?"
    found = re.search(pattern, source)
    return found[0] if found else ""
