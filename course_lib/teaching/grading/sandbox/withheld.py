"""The library's mathematics in the student's process: for the instructor's cells, and no others.

Importing any of it gives a stand-in. If an instructor's cell takes a name from one, the real
module is fetched from the grader. Each of its functions begins by calling `Reference.guard`, so
whatever a test leaves lying about is of no use to the student's code.
"""

import marshal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NoReturn

from course_lib.checks.answers import ReferenceUsed
from course_lib.checks.reference import is_reference
from course_lib.teaching.grading.sandbox.wire import Cell, Role

#: The name by which the fetched modules call the guard.
GUARD = "__guard__"


class Reference(MetaPathFinder, Loader):
    """For `sys.meta_path`. It stands in for every module of the library that answers may not use.

    So an import that is never used does no harm, and a new module is withheld from the start.
    """

    def __init__(self, fetch: Callable[[str], bytes | None], namespace: dict[str, Any]) -> None:
        self._fetch, self._namespace = fetch, namespace
        self._scratch = Path.cwd()
        self._modules: dict[str, ModuleType] = {}
        self._instructors_files: set[str] = set()  # of cells, and of the set's own modules
        self._is_open = False

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if is_reference(name) else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name, self)

    def exec_module(self, module: ModuleType) -> None:
        """There is no code to run."""

    @contextmanager
    def during(self, cell: Cell, filename: str) -> Iterator[None]:
        """Open the reference to this cell, if it is the instructor's."""
        before = dict(self._namespace)
        if cell.role is not Role.STUDENT:
            helpers = (str(self._scratch / name) for name in cell.helpers)
            self._instructors_files.update([filename, *helpers])
            self._is_open = True
        try:
            yield
        finally:
            self._is_open = False
            if cell.role is Role.STUDENT and self._modules:
                self._undo_imports(before)
                self._withhold_aliases(before)

    def is_allowed(self) -> bool:
        """Whether an instructor's cell is running, and none of the student's code has a part."""
        if not self._is_open or threading.current_thread() is not threading.main_thread():
            return False
        frame: FrameType | None = sys._getframe()
        while frame and not self._is_students(frame):
            frame = frame.f_back
        return frame is None

    def guard(self) -> None:
        module = sys._getframe(1).f_globals
        is_inner_call = GUARD in sys._getframe(2).f_globals  # its caller has been through this
        if not (is_inner_call or self.is_allowed()):
            _refuse(module["__name__"])

    def real(self, name: str) -> ModuleType:
        if name not in self._modules:
            if (code := self._fetch(name)) is None:
                raise AttributeError(f"there is no module {name} for tests to use")
            vars(module := ModuleType(name))[GUARD] = self.guard
            exec(marshal.loads(code), vars(module))
            self._modules[name] = module
        return self._modules[name]

    def _is_students(self, frame: FrameType) -> bool:
        filename, module = frame.f_code.co_filename, frame.f_globals
        if filename in self._instructors_files:
            return False
        if module is self._namespace or filename.startswith(str(self._scratch)):
            return True
        # What is left is installed code, and text that was given to `exec`.
        return module.get("__name__", "__main__") == "__main__" and frame.f_back is not None

    def _undo_imports(self, before: dict[str, Any]) -> None:
        """A student who imports what an instructor's cell has imported must not take it away."""
        for name, was in before.items():
            now = self._namespace.get(name)
            if isinstance(now, _StandIn) and callable(was) and not isinstance(was, ModuleType):
                is_same = now.__name__.endswith(f".{getattr(was, '__name__', '')}")
                if is_same and str(getattr(was, "__module__", "")) in self._modules:
                    self._namespace[name] = was

    def _withhold_aliases(self, before: dict[str, Any]) -> None:
        """After ``answer = ridge``, a test would reach the reference through no student's code."""
        for name, value in list(self._namespace.items()):
            if value is not before.get(name) and callable(value):
                inner = value.func if isinstance(value, partial) else value
                parts = inner.__mro__ if isinstance(inner, type) else [inner]
                homes = (str(getattr(part, "__module__", "")) for part in parts)
                if home := next((home for home in homes if home in self._modules), None):
                    self._namespace[name] = _StandIn(home, None)


class _StandIn(ModuleType):
    """A module or a function of the reference. It can be imported, but not called."""

    __slots__ = ("_reference",)

    def __init__(self, name: str, reference: Reference | None) -> None:
        super().__init__(name)
        self._reference = reference

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if self._reference and self._reference.is_allowed():
            return getattr(self._reference.real(self.__name__), name)
        return _StandIn(f"{self.__name__}.{name}", None)

    def __call__(self, *arguments: Any, **options: Any) -> NoReturn:
        _refuse(self.__name__)


def _refuse(name: str) -> NoReturn:
    raise ReferenceUsed(f"{name} is the reference, which an answer may not call")
