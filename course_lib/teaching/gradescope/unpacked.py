"""Noticing when a test reads a file of the course that the autograder's zip would lack."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import course_lib
from course_lib.teaching.sets.set_files import SetFiles

_TEST = "<test>"  # the file name of the cells that run in the grader
#: While someone is watching, whether each file was first opened to be read, by its given name.
_watchers: list[dict[tuple[Path, str], bool]] = []


@contextmanager
def watching_for_unpacked(root: Path, set_files: SetFiles) -> Iterator[list[Path]]:
    """Once the block ends, the list has those that were read by a cell that ran in this process.

    Cells in the sandbox need no watching: they get only the set's files, here as on Gradescope.
    """
    _start_listening()
    opened: dict[tuple[Path, str], bool] = {}
    unpacked: list[Path] = []
    _watchers.append(opened)
    try:
        yield unpacked
    finally:
        _watchers.pop()
    packed = {(set_files.folder / name).resolve() for name in set_files.digests}
    installed = [Path(p).resolve() for p in (sys.prefix, sys.base_prefix, *course_lib.__path__)]
    for (folder, name), is_read in opened.items():
        path = (folder / name).resolve()
        is_local = path.is_relative_to(root.resolve()) or not Path(name).is_absolute()
        is_needed = is_read and path.is_file() and path.suffix != ".pyc"
        is_there = path in packed or any(map(path.is_relative_to, installed))
        if is_local and is_needed and not is_there:
            unpacked.append(path)


@cache
def _start_listening() -> None:
    """Python cannot remove such a hook, so it is added only once."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _watchers or isinstance(arguments[0], int):
        return
    if any(frame.f_code.co_filename == _TEST for frame, _ in traceback.walk_stack(sys._getframe())):
        name, _, flags = arguments
        _watchers[-1].setdefault((Path.cwd(), os.fsdecode(name)), not flags & os.O_CREAT)
