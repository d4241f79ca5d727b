"""What a student's code finds in place of IPython."""

import io
import os
import sys
from collections.abc import Callable
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, NoReturn

MAX_OUTPUT = 10_000


class Output(io.TextIOBase):
    """Keeps the start of what is printed."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.text = ""
        #: Called before the next write to this stream.
        self.before_write: Callable[[], None] | None = None

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if text and self.before_write:
            self.before_write()
        if len(self.text) < MAX_OUTPUT:
            self.text += text[:MAX_OUTPUT]
        return len(text)


class Streams:
    """A cell's stdout and stderr. They last, as a log handler keeps the one it was made with."""

    def __init__(self) -> None:
        self.stdout, self.stderr = Output(), Output()

    def clear(self, wait: bool = False) -> None:
        """Stands for `clear_output`. With `wait`, nothing goes until there is more to show."""
        for stream in (self.stdout, self.stderr):
            stream.before_write = self.clear if wait else None
            if not wait:
                stream.text = ""


def import_from_working_folder() -> None:
    """As in IPython, it comes after the standard library and before installed packages."""
    packages = (i for i, folder in enumerate(sys.path) if folder.endswith("-packages"))
    sys.path.insert(next(packages, len(sys.path)), "")


def notice_new_modules(scratch: str) -> None:
    """Python remembers what each folder held, and may miss a file that was written just now."""
    for folder in list(sys.path_importer_cache):
        if folder.startswith(scratch) or not os.path.isabs(folder):  # noqa: PTH117
            del sys.path_importer_cache[folder]


def no_input(prompt: object = "") -> NoReturn:
    raise RuntimeError("input() was called, but in grading there is no one to answer")


def when_imported(name: str, action: Callable[[ModuleType], None]) -> None:
    """Do `action` to a module as soon as it has been imported, which may be now or never."""
    if name in sys.modules:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, _AfterImport(name, action))


class _AfterImport(MetaPathFinder):
    def __init__(self, name: str, action: Callable[[ModuleType], None]) -> None:
        self._name, self._action = name, action

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == self._name else None
        if spec:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                self._action(module)

            spec.loader.exec_module = exec_module
        return spec
