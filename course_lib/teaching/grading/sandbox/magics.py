"""Reading a cell that uses IPython's `%` and `!` lines."""

import ast
import io
import re
import tokenize
from contextlib import suppress

_WRAP_PYTHON = ("time", "capture", "prun")
TIMEIT_OPTIONS = re.compile(r"^\s*(-[nrp]\s*\d+\s*|-[tcqo]\b\s*)*")
_PRUN_OPTIONS = re.compile(r"^\s*(-[lsTD]\s*\S+\s*|-[qr]\b\s*)*")


def parse(source: str, *, timeit: bool = False) -> tuple[ast.Module, str]:
    """A cell's syntax tree, and the text that its line numbers refer to.

    The code in a magic such as `%time` takes the magic's place, and so sees the names around it.
    With `timeit`, so does the code in `%timeit` and `%prun`, to run once. Other magics become
    calls to `get_ipython()`.
    """
    try:
        tree = ast.parse(source)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager

        tree = ast.parse(source := TransformerManager().transform_cell(source))
    if "get_ipython" in source:
        tree = _Unwrap(timeit).visit(tree)
    return tree, source


def is_captured(source: str) -> bool:
    """Whether `%%capture` keeps the cell's output from being shown."""
    return source.lstrip().startswith("%%capture")


def capture_options(source: str) -> list[str]:
    """The words that follow the cell's `%%capture`, if it has one."""
    return source.lstrip().partition("\n")[0].split()[1:] if is_captured(source) else []


def hides_value(source: str) -> bool:
    """Whether the cell is captured, or ends in a semicolon."""
    last = ""
    if ";" in source:
        with suppress(SyntaxError, tokenize.TokenError):
            for token in tokenize.generate_tokens(io.StringIO(source).readline):
                if token.string.strip() and token.type != tokenize.COMMENT:
                    last = token.string
    return last == ";" or is_captured(source)


def magic(node: ast.AST) -> tuple[str, ...]:
    """A magic's name, its line, and its body if it takes the cell. Empty for any other node."""
    match node:
        case ast.Call(func=ast.Attribute(attr="run_line_magic" | "run_cell_magic"), args=given):
            texts = [part.value for part in given if isinstance(part, ast.Constant)]
            return tuple(map(str, texts)) if len(texts) == len(given) else ()
    return ()


def command(node: ast.AST) -> str | None:
    """The shell command of a `!` line. None for any other node."""
    match node:
        case ast.Call(
            ast.Attribute(ast.Call(ast.Name("get_ipython")), "system" | "getoutput"), [given]
        ):
            return str(given.value) if isinstance(given, ast.Constant) else ast.unparse(given)
    return None


def system_call(node: ast.AST) -> str | None:
    """The command of a call to `os.system`, or the code that makes it. None for any other node."""
    match node:
        case ast.Call(ast.Attribute(ast.Name("os"), "system"), [given]):
            return str(given.value) if isinstance(given, ast.Constant) else ast.unparse(given)
    return None


class _Unwrap(ast.NodeTransformer):
    def __init__(self, timeit: bool) -> None:
        self._timeit = timeit

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        if self._timeit and (timed := _timed(node.value)):
            return timed
        return _wrapped(node.value) or self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match _wrapped(node):
            case [ast.Expr(value=value)]:  # as in `x = %time f()`
                return value
        return self.generic_visit(node)


def _wrapped(node: ast.expr) -> list[ast.stmt]:
    statements = []
    match magic(node):
        case (name, _, body) if name in _WRAP_PYTHON:
            statements = parse(body)[0].body
        case ("time", line):
            with suppress(SyntaxError):
                statements = ast.parse(line.strip()).body
    return _placed(statements, node)


def _timed(node: ast.expr) -> list[ast.stmt]:
    match magic(node):
        case ("timeit", line, *body):
            code = "\n".join([TIMEIT_OPTIONS.sub("", line), *body, "pass"])  # it has no value
            return _placed(parse(code)[0].body, node)
        case ("prun", line):
            return _placed(parse(_PRUN_OPTIONS.sub("", line) + "\npass")[0].body, node)
    return []


def _placed(statements: list[ast.stmt], node: ast.expr) -> list[ast.stmt]:
    for statement in statements:
        for inner in ast.walk(statement):
            ast.copy_location(inner, node)
    return statements
