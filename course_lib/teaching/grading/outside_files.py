"""The files outside a set that its tests read in the grader. Marks depend on those too."""

import hashlib
import inspect
import os
import site
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from importlib.resources import files
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

_SYSTEM = ("/proc", "/sys", "/etc", "/usr/lib", "/usr/share")
_watching: ContextVar["Opened | None"] = ContextVar("watching", default=None)


class Opened:
    """The files that Python opens for the cells of one notebook."""

    def __init__(self) -> None:
        self.read: set[str] = set()
        self.written: set[str] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        _start_listening()
        token = _watching.set(self)
        try:
            yield
        finally:
            _watching.reset(token)

    def digests(self) -> dict[str, str]:
        """Of those that were only read, by path. Call it once the set's copy has been removed."""
        found = {path: _digest(path) for path in sorted(self.read - self.written)}
        return {path: digest for path, digest in found.items() if digest}


def read_for(graded: NotebookNode) -> dict[str, str]:
    """The `Opened.digests` of a notebook that has been run."""
    return dict(graded.metadata.get("course", {}).get("outside_files", {}))


def changed(digests: Mapping[str, str]) -> list[str]:
    """A file that is not there tells nothing, since the course may be on another machine."""
    return [path for path, then in digests.items() if _digest(path) not in ("", then)]


def is_installed(path: str) -> bool:
    """Whether the file belongs to the system, to Python or to a package, ours included."""
    return path.startswith(_installed_folders())


@cache
def _installed_folders() -> tuple[str, ...]:
    python = Path(os.__file__).parent, *site.getsitepackages(), site.getusersitepackages()
    folders = [Path(str(folder)) for folder in (*_SYSTEM, *python, files("course_lib"))]
    return tuple(f"{form}{os.sep}" for folder in folders for form in (folder, folder.resolve()))


@cache
def _start_listening() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not (opened := _watching.get()):
        return
    name, _, flags = arguments
    if isinstance(name, int):
        return
    path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100
    if is_installed(path) or _is_a_package_loading():
        return
    if flags & (os.O_WRONLY | os.O_RDWR):
        opened.written.add(path)
        return
    with suppress(ValueError):  # it is no module's bytecode
        path = source_from_cache(path) if path.endswith(".pyc") else path
    opened.read.add(path)


def _is_a_package_loading() -> bool:
    """What it reads meanwhile, such as a list of fonts, is its own affair."""
    frame = inspect.currentframe()
    while frame and (caller := frame.f_back):
        # The program that runs the grader may be a package's module too, but is not imported.
        is_imported = caller.f_code.co_filename.startswith("<frozen importlib")
        code = frame.f_code
        if is_imported and code.co_name == "<module>" and is_installed(code.co_filename):
            return True
        frame = caller
    return False


def _digest(path: str) -> str:
    """It is "" for anything but a plain file that can be read."""
    with suppress(OSError):
        if (file := Path(path)).is_file():
            stat = file.stat()
            return _digest_of_version(file, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)
    return ""


@lru_cache(maxsize=4096)
def _digest_of_version(file: Path, *version: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
