"""What a student's code finds in place of IPython."""

import io
import os
import runpy
import shlex
import sys
import timeit
from collections.abc import Callable
from contextlib import suppress
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from course_lib.teaching.grading.sandbox.magics import TIMEIT_OPTIONS

MAX_OUTPUT = 10_000
_PYLAB = "import numpy, matplotlib, pylab; from pylab import *; from numpy import *"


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


class Shell:
    """Stands in for IPython. Magics that make or run the notebook's own files work.

    The others do nothing, but for those that `magics.parse` has already unwrapped.
    """

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.user_ns = self.user_global_ns = namespace

    def for_caller(self) -> "Shell | None":
        """Stands for `get_ipython`. Installed packages get None, as they need a whole shell."""
        return None if "-packages" in sys._getframe(1).f_code.co_filename else self

    def take_over(self, module: ModuleType) -> None:
        vars(module).update(get_ipython=self.for_caller)

    def push(self, variables: dict[str, Any], interactive: bool = True) -> None:
        self.user_ns.update(variables)

    def ev(self, expression: str) -> Any:
        return eval(expression, self.user_ns)

    def ex(self, code: str) -> None:
        exec(code, self.user_ns)

    def run_line_magic(self, name: str, line: str) -> Any:
        if name == "timeit":
            return self._time_once(line)
        if name == "mkdir":
            self.system(f"mkdir {line}")
        elif name == "cd":
            with suppress(OSError, ValueError):  # IPython only prints the reason
                os.chdir(Path(" ".join(self._file_names(line)) or "~").expanduser())
        elif name == "pylab":
            exec(_PYLAB, self.user_ns)
        elif name == "run":
            script = self._file_names(line)[0]
            script += "" if Path(script).is_file() or script.endswith(".py") else ".py"
            made = runpy.run_path(script, self.user_ns, "__main__")
            self.user_ns.update({k: v for k, v in made.items() if not k.startswith("__")})
        return None

    def _time_once(self, line: str) -> Any:
        """The result that `%timeit -o` asks for. Without that option, nothing need run."""
        code = TIMEIT_OPTIONS.sub("", line)
        if "-o" not in line.removesuffix(code).split():
            return None
        from IPython.core.magics.execution import TimeitResult

        seconds = timeit.timeit(code, number=1, globals=self.user_ns)
        return TimeitResult(1, 1, seconds, seconds, [seconds], 0, 3)

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in ("writefile", "file"):
            mode = "a" if {"-a", "--append"} & set(line.split()) else "w"
            with Path(self._file_names(line)[-1]).expanduser().open(mode, encoding="utf-8") as file:
                file.write(body)

    def system(self, command: str) -> list[str]:
        program, _, line = command.strip().partition(" ")
        if program == "mkdir":
            with suppress(OSError, ValueError):  # a command that fails raises nothing
                for name in self._file_names(line):
                    Path(name).mkdir(parents=True, exist_ok=True)
        return []

    getoutput = system

    def _file_names(self, line: str) -> list[str]:
        """As in IPython, `{name}` and `$name` are filled in if they all can be."""
        from IPython.utils.text import DollarFormatter

        with suppress(Exception):
            line = DollarFormatter().vformat(line, [], dict(self.user_ns))
        return [word for word in shlex.split(line) if not word.startswith("-")]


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
