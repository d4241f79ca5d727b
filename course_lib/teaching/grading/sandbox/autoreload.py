"""IPython's `%autoreload` and `%aimport`, for the modules in the notebook's folder."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import reload
from pathlib import Path
from types import ModuleType
from typing import Any

_MODES = {"off": "0", "explicit": "1", "all": "2", "complete": "3"}


class Autoreload:
    """Files are compared by content, as cells here may run within one tick of a file's clock."""

    def __init__(self, shell: Any, folder: Path) -> None:
        self._shell, self._folder = shell, str(folder)
        self._mode = ""  # until the extension is loaded
        self._chosen: dict[str, bool] = {}  # by `%aimport`, or ruled out by it
        self._sources: dict[str, bytes] = {}
        self._old_objects: dict[Any, Any] = {}

    def load(self) -> None:
        if not self._mode:
            self._mode = "0"
            self.after_cell()

    def autoreload(self, line: str) -> None:
        self.load()
        word = next((w for w in line.lower().split() if w[0] != "-"), "now").removesuffix("-")
        if word == "now":
            self._reload_changed("2")
        elif (mode := _MODES.get(word, word)) in _MODES.values():
            self._mode = mode

    def aimport(self, line: str) -> None:
        self.load()
        for item in filter(None, map(str.strip, line.split(","))):
            is_excluded = item.startswith("-")
            self._chosen[item.lstrip("- ").partition(" ")[0]] = not is_excluded
            if not is_excluded:
                self._shell.ex(f"import {item}")

    def after_cell(self) -> None:
        """IPython does this before the next cell, but a `Problem` calls the code with no cell."""
        if self._mode:
            self._reload_changed(self._mode)

    def _reload_changed(self, mode: str) -> None:
        for name, module, source in self._modules():
            is_changed = self._sources.setdefault(name, source) != source
            if is_changed and mode != "0" and self._chosen.get(name, mode != "1"):
                from IPython.extensions.autoreload import superreload

                self._sources[name] = source
                shell = self._shell if mode == "3" else None
                with suppress(Exception):  # as in IPython, the module stays as it was
                    superreload(module, reload, self._old_objects, shell)

    def _modules(self) -> Iterator[tuple[str, ModuleType, bytes]]:
        for name, module in list(sys.modules.items()):
            path = vars(module).get("__file__") if type(module) is ModuleType else None
            if isinstance(path, str) and path.startswith(self._folder) and path.endswith(".py"):
                with suppress(OSError):
                    yield name, module, Path(path).read_bytes()
