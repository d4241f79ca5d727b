"""Python files of a student's own, which the notebook needs and grading does not load."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from nbformat import NotebookNode

_FROM = re.compile(r"(?m)(?:^|;)[ \t]*from +([\w.]+) +import\b")
_IMPORT = re.compile(r"(?m)(?:^|;)[ \t]*import +([\w., ]+)")
_RUN = re.compile(r"""(?m)^[ \t]*(?:%run\b|!python|exec\().*?(\w+)\.py\b""")
_WRITTEN = re.compile(r"(?m)^%%(?:write)?file +(?:-\w+ +)*(\S+)")
_COPY_NUMBER = re.compile(r"(-\d{1,3}| ?\(\d{1,3}\))+$")


def imported_by(cells: Iterable[NotebookNode]) -> set[str]:
    """The names of the modules and packages that these cells load, and do not write themselves."""
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    dotted = _FROM.findall(code) + _RUN.findall(code)
    for names in _IMPORT.findall(code):
        dotted += [name for each in names.split(",") for name in each.split()[:1]]
    ours = (name for name in dotted if name.partition(".")[0] != "course_lib")
    written = {name for path in _WRITTEN.findall(code) for name in names_of_module(path)}
    return {part for name in ours for part in name.split(".") if part} - written


def names_of_module(path: str) -> set[str]:
    """Its own name and its package's, if this is a Python file. An LMS may have numbered it."""
    file = PurePosixPath(path)
    if file.suffix != ".py":
        return set()
    return {_COPY_NUMBER.sub("", file.stem), file.parent.name} - {""}
