"""Telling, with an older Python, the syntax of Python 3.12 to 3.14 from a slip."""

import ast
import re

from course_lib.teaching.grading.sandbox import magics

_TOKEN = re.compile(
    r"""\#[^\n]*
    | (?i:[ft]r?|r[ft])(?P<quote>'''|\"\"\"|'|")
    | '''(?:\\.|[^\\])*?''' | \"\"\"(?:\\.|[^\\])*?\"\"\"
    | '(?:\\.|[^\\'\n])*+' | "(?:\\.|[^\\"\n])*+"
    | \w+ | != | .""",
    re.VERBOSE | re.DOTALL,
)
_AFTER_A_FIELD = re.compile(r"(![rsa])?[:}]")
_PARAMETERS = r"\[(?:[^][\n]|\[[^][\n]*\])+\]"
#: Type parameters, `type` statements and `except A, B:`, each with an older form.
_OLDER_FORMS = {
    rf"(?m)^([ \t]*(?:(?:async )?def|class) +\w+) *{_PARAMETERS}": r"\1",
    rf"(?m)^([ \t]*)type +(\w+) *(?:{_PARAMETERS})? *=": r"\1\2 =",
    r"(?m)^([ \t]*except\*? +)([\w.]+(?: *, *[\w.]+)+) *:": r"\1(\2):",
}


def is_newer(source: str) -> bool:
    """Whether a cell that this Python refuses has no fault but that it needs a newer one."""
    older = made_older(source)
    return older != source and not _parses(source)


def made_older(source: str) -> str:
    """The cell with its f-strings emptied and other new syntax replaced, if it then parses."""
    try:
        older, _ = _without_f_strings(source, 0)
        for newer, form in _OLDER_FORMS.items():
            older = re.sub(newer, form, older)
        magics.parse(older)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source
    return older


def _parses(source: str) -> bool:
    """A SyntaxError may also come later, as of a `return` outside a function."""
    try:
        magics.parse(source)
    except SyntaxError:
        return False
    return True


def _without_f_strings(text: str, at: int, *, is_field: bool = False) -> tuple[str, int]:
    """The code from `at` to its end, with an empty string for each f-string; and that end."""
    pieces, depth = [], 0
    while token := _TOKEN.match(text, at):
        piece = token[0]
        if is_field and not depth and piece in ("}", ":", "!"):
            break
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        at = token.end()
        if token["quote"]:
            piece, at = '"" ', _end_of_text(text, at, token["quote"])
        pieces.append(piece)
    return "".join(pieces), at


def _end_of_text(text: str, at: int, end: str) -> int:
    """Past the `end` of an f-string, or of a field's format. Its fields must be expressions."""
    while not text.startswith(end, at):
        pair = text[at : at + 2]
        if not pair or (pair[0] == "\n" and len(end) == 1):
            raise SyntaxError("the f-string does not end")
        if pair in ("\\\\", "\\'", '\\"', "\\\n") or (pair in ("{{", "}}") and end != "}"):
            at += 2
        elif pair[0] == "{":
            field, at = _without_f_strings(text, at + 1, is_field=True)
            ast.parse(f"_[{field.rstrip().removesuffix('=')}\n]")
            if not _AFTER_A_FIELD.match(text, at):
                raise SyntaxError("there is no such conversion")
            at = _end_of_text(text, at, "}")
        elif pair[0] == "}":
            raise SyntaxError("a brace closes no field")
        else:
            at += 1
    return at + len(end)
