"""Where the instructor's cells work when they run in the grader: a copy of the set's files."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.util import Finalize
from pathlib import Path
from tempfile import mkdtemp
from types import ModuleType

from course_lib.checks import seeds
from course_lib.teaching.grading.outside_files import Opened
from course_lib.teaching.grading.process_state import ProcessState
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.sandbox.watch import Interrupted


class SetFolder:
    """For one run of a notebook, whose cells see the files that the sandbox and Gradescope have.

    What a cell writes, imports from the folder, or sets for the process reaches the cells below it,
    and nothing else.
    """

    def __init__(self, materials: Materials | None) -> None:
        self._materials = materials
        self._modules: dict[str, ModuleType] = {}
        self._state: ProcessState | None = None  # as the last cell left it
        self._remove: Finalize | None = None
        self.opened = Opened()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Work in the folder, and import from it as a kernel would."""
        outside, known = ProcessState.current(), set(sys.modules)
        if self._state:
            self._state.restore()
        else:
            self._start()
        sys.modules.update(self._modules)
        try:
            with self.opened.watching():
                yield
        finally:
            try:
                self._state = ProcessState.current()
                self._withdraw_modules(known)
            finally:
                outside.restore()

    def close(self) -> None:
        """Remove the copy now, rather than when this object or its process ends."""
        if self._remove:
            self._remove()

    def _start(self) -> None:
        try:
            self._path = self._copy()
        except OSError as error:
            raise Interrupted(f"the set's files could not be copied: {error}") from error
        os.chdir(self._path)
        packages = (i for i, folder in enumerate(sys.path) if folder.endswith("-packages"))
        sys.path.insert(next(packages, len(sys.path)), str(self._path))
        seeds.reset_global_generators()

    def _copy(self) -> Path:
        holder = Path(mkdtemp(prefix="course-set-")).resolve()
        # Unlike `weakref.finalize`, this also runs when a worker ends.
        self._remove = Finalize(self, shutil.rmtree, (holder, True), exitpriority=0)
        path = holder / "solutions" / "set"  # so that `../..` is private too
        path.mkdir(parents=True)
        if files := self._materials:
            for name in (*files.shared, *files.for_tests):
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(files.folder / name, path / name)
        return path

    def _withdraw_modules(self, known: set[str]) -> None:
        own = [name for name in sys.modules.keys() - known if self._holds(name)]
        self._modules = {name: sys.modules.pop(name) for name in own}
        for folder in list(sys.path_importer_cache):
            if folder.startswith(str(self._path)) or not os.path.isabs(folder):  # noqa: PTH117
                del sys.path_importer_cache[folder]

    def _holds(self, name: str) -> bool:
        top = sys.modules.get(name.partition(".")[0])
        places = getattr(top, "__path__", None) or [getattr(top, "__file__", None) or ""]
        return any(Path(place).is_relative_to(self._path) for place in places)
