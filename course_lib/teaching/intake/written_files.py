"""The files that a notebook's code writes. They are its output, and say no more than it does."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from glob import escape
from pathlib import PurePosixPath

from nbformat import NotebookNode

from course_lib.teaching.intake.own_modules import COPY_NUMBER, WRITTEN

_WRITING = re.compile(
    r"\b(?:to_(?:csv|pickle|parquet|hdf)|save(?:txt|z|z_compressed|mat)?|dump|write_text)\("
    r"""|\b(?:open|File)\(.*["'][wax][bt+]*["']"""
)
_READING = re.compile(r"\b(?:read_\w+|load\w*|genfromtxt|open)\(")
_NAME = re.compile(r"""["']([^"'\n]*\.\w{1,7})["']|\bsavez?\w*\(\s*f?["']([^"'.\n]+)["']""")


def written_by(cells: Iterable[NotebookNode]) -> set[str]:
    """Patterns for their names. A path may be in a variable, so each that is not read counts."""
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    lines = [line for line in code.split("\n") if not line.lstrip().startswith("#")]
    paths = WRITTEN.findall(code)
    if any(map(_WRITING.search, lines)):
        for line in (each for each in lines if _WRITING.search(each) or not _READING.search(each)):
            paths += [path or f"{stem}.{{}}" for path, stem in _NAME.findall(line)]
    names = (escape(PurePosixPath(path).name) for path in paths)
    return {re.sub(r"\{[^}]*\}|%\d*[ds]|^(?=\.)", "*", name) for name in names}


def is_written(path: str, patterns: Collection[str]) -> bool:
    """An LMS may have numbered it."""
    file = PurePosixPath(path)
    names = {file.name, COPY_NUMBER.sub("", file.stem) + file.suffix}
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)
