"""A student's own Python files and notebooks, which the work needs and grading does not load."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from nbformat import NotebookNode

_FROM = re.compile(r"(?m)(?:^|;)[ \t]*from +([\w.]+) +import\b")
_IMPORT = re.compile(r"(?m)(?:^|;)[ \t]*import +([\w., ]+)")
_RUN = re.compile(r"""(?m)^[ \t]*(?:%run\b|!python|exec\().*?([^\s"'/\\]+\.(?:py|ipynb))\b""")
_LOAD_NOTEBOOKS = {"import_ipynb", "ipynb", "importnb", "nbimporter"}
WRITTEN = re.compile(r"(?m)^%%(?:write)?file +(?:-\w+ +)*(\S+)")
COPY_NUMBER = re.compile(r"(-\d{1,3}| ?\(\d{1,3}\))+$")


def imported_by(cells: Iterable[NotebookNode]) -> set[str]:
    """The names of the modules and packages that these cells load, and do not write themselves."""
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    dotted = _FROM.findall(code)
    for names in _IMPORT.findall(code):
        dotted += [name for each in names.split(",") for name in each.split()[:1]]
    ours = (name for name in dotted if name.partition(".")[0] != "course_lib")
    written = {name for path in WRITTEN.findall(code) for name in names_of_module(path)}
    loaded = {part for name in ours for part in name.split(".") if part}
    if loaded & _LOAD_NOTEBOOKS:
        loaded |= {f"{name}.ipynb" for name in loaded}
    return loaded.union(*map(names_of_module, _RUN.findall(code))) - written


def names_of_module(path: str) -> set[str]:
    """A Python file's name and its package's, or a notebook's with its ending.

    An LMS may have numbered it. Of several words, the last stands for the name.
    """
    file = PurePosixPath(path)
    name = COPY_NUMBER.sub("", file.stem).rpartition(" ")[2]
    if file.suffix == ".ipynb":
        return {f"{name}.ipynb"}
    return {name, file.parent.name} - {""} if file.suffix == ".py" else set()
