"""Telling an error that the standard library of a newer Python may not have raised."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence

from course_lib.checks.answers import Raised
from course_lib.teaching.grading.statements import names_provided, statements

_STANDARD = {*sys.stdlib_module_names, "annotationlib", "compression"}
_OF_A_MODULE = re.compile(r"(?:module|No module named|cannot import name '\w+' from) '(\w+)[.']")
_OF_A_MEMBER = re.compile(
    r"(?:type object )?'(?:Posix)?([\w.]+)'(?: object)? has no attribute"
    r"|([\w.]+)\(\) (?:got an unexpected|takes no) keyword"
    r"|'\w+' is an invalid keyword argument for (\w+)"
)
_OF_A_BUILT_IN = ("'int' object has no attribute 'is_integer'", "str.replace() takes no keyword")


def may_explain(raised: Raised, sources: Sequence[str]) -> bool:
    """Whether a standard module, as these cells import it, lacks a name or a keyword."""
    if found := _OF_A_MODULE.match(raised.detail):
        return found[1] in _STANDARD
    if not (found := _OF_A_MEMBER.match(raised.detail)):
        return raised.detail.startswith(_OF_A_BUILT_IN)
    names = "".join(found.groups("")).split(".")
    line = raised.frames[-1][2] if raised.frames else ""
    owners = {owner for owner, name in re.findall(r"(\w+)\.(\w+)", line) if name in names}
    is_imported = not owners.union(names).isdisjoint(_imported(sources))
    return is_imported or raised.detail.startswith(_OF_A_BUILT_IN)


def _imported(sources: Sequence[str]) -> Iterator[str]:
    code = (node for source in sources for each in statements(source) for node in ast.walk(each))
    for node in code:
        if isinstance(node, ast.Import):
            yield from (each.asname or each.name for each in node.names if each.name in _STANDARD)
        elif isinstance(node, ast.ImportFrom) and node.module in _STANDARD:
            yield from names_provided(node)
