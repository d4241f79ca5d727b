"""What a notebook's `%` and `!` lines do in the sandbox."""

import builtins
import hashlib
import os
import re
import shlex
import sys
import timeit
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from course_lib.teaching.grading.sandbox import commands, scripts
from course_lib.teaching.grading.sandbox.autoreload import Autoreload
from course_lib.teaching.grading.sandbox.magics import TIMEIT_OPTIONS
from course_lib.teaching.grading.sandbox.wire import Role

_PYLAB = "import numpy, matplotlib, pylab; from pylab import *; from numpy import *"
#: Magics that only install, time or show something, or set how it is shown.
_HARMLESS = {
    *("conda", "mamba", "pip", "uv", "matplotlib"),
    *("autosave", "colors", "pdb", "pprint", "unload_ext", "xmode"),
    *("html", "HTML", "javascript", "js", "latex", "markdown", "svg", "SVG"),
    *("pdef", "pdoc", "pinfo", "pinfo2", "psource", "pycat", "timeit", "who", "whos"),
    *("clear", "dirs", "hist", "history", "less", "ll", "lsmagic", "more", "tb"),
}
#: A `%config` that sets nothing, or only what Python's code cannot see.
_HARMLESS_CONFIG = re.compile(
    r"[^=]*$|\s*(\w*Completer\.|InlineBackend\.(figure_format|print_figure_kwargs)"
    r"|\w*Shell\.(ast_node_interactivity|colors|xmode)|\w*App\w*\.log_level)"
)
_ALIASES = ("cat", "cp", "ls", "mkdir", "mv", "rm", "rmdir")
#: Those that IPython also takes without their `%`.
_AUTOMAGICS = {
    *_HARMLESS,
    *_ALIASES,
    *("cd", "popd", "pushd", "pwd", "precision", "prun", "pylab", "run", "sx", "system", "time"),
    *("reset", "reset_selective", "xdel"),
    *("aimport", "autoreload", "config", "env", "load_ext", "reload_ext", "set_env"),
}
_BARE_COMMAND = re.compile(r"(\w+)(?:[ \t]+[^\s=,].*)?")
_KERNELS_OWN = re.compile(r"In|Out|_ih|_oh|_{1,3}|__\w+__")  # variables that outlast `%reset`
_NOT_STARTED = (-1, 127 << 8)  # the statuses of `os.system`


class Unknown:
    """Stands for the output or the status of a skipped command. Any use of it is an error."""

    def _fail(self, *_: Any) -> NoReturn:
        raise RuntimeError("this rests on a command that the grader skips")

    __bool__ = __eq__ = __ne__ = __repr__ = __getattr__ = _fail


def _environment(line: str) -> str | dict[str, str] | None:
    """`%env` sets a variable, or gives one or all."""
    name, sign, value = line.partition("=" if "=" in line else " ")
    if not sign:
        return os.environ.get(name) if name else dict(os.environ)
    os.environ[name.strip()] = value.strip()
    return None


class Shell:
    """Stands in for IPython. Magics that make or run the notebook's own files work.

    The others do nothing, but for those that `magics.parse` has already unwrapped.
    """

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.user_ns = self.user_global_ns = namespace
        self._folder = Path.cwd()
        #: As `%precision` has set it.
        self.float_format = ""
        self.autoreload = Autoreload(self, self._folder)
        self.begin_cell()

    def begin_cell(
        self,
        role: Role = Role.STUDENT,
        *,
        removes: bool = False,
        calls: Sequence[str] = (),
        is_strict: bool = False,
    ) -> None:
        """`rm` and `mv` work if it `removes`. If it `is_strict`, a skip gives `Unknown`.

        Its `calls` of `os.system` work like `!` lines, unless one may make files and is skipped.
        """
        self._role, self._removes, self._is_strict = role, removes, is_strict
        steps = (words for call in calls for words in commands.steps(call))
        self._calls = () if any(map(commands.may_make_files, steps)) else calls
        #: What the cell has skipped, by name: "" if that is harmless, and otherwise a digest of
        #: the commands and of the files that they would have found.
        self.skipped: dict[str, str] = {}

    def with_automagic(self, source: str) -> str:
        """A cell of one line, such as `mkdir figs`, is a magic unless a variable has that name."""
        found = _BARE_COMMAND.fullmatch(source.strip())
        if found and found[1] in _AUTOMAGICS.difference(self.user_ns, vars(builtins)):
            return f"%{found[0]}"
        return source

    def _skip(self, name: str, command: object = None, value: Any = None) -> Any:
        """The `command` is given unless it is harmless."""
        digest = self.skipped.get(name, "")
        if command is not None:
            text = ascii([digest, name, command, commands.sizes_of_files(self._folder)])
            digest = hashlib.sha256(text.encode()).hexdigest()[:16]
        self.skipped[name] = digest
        return Unknown() if self._is_strict else value

    def _skip_step(self, name: str, words: list[str]) -> None:
        does_nothing = self._role is Role.STUDENT and commands.unzips_nothing(words)
        self._skip(name, None if does_nothing or commands.is_harmless(words) else words)

    def watching(self, system: Callable[[Any], int]) -> Callable[[Any], Any]:
        """Stands for `os.system`, which can start nothing if the process is contained."""

        def watched(command: Any) -> Any:
            if (status := system(command)) not in _NOT_STARTED:
                return status
            if command in self._calls:
                status = 0 if self._carry_out(command) else status
            else:
                for words in commands.steps(os.fsdecode(command)):
                    self._skip_step("os.system", words)
            return self._skip("os.system", value=status)

        return watched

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
        if name in ("sx", "system"):
            return self.getoutput(line)
        if name == "pwd":
            return str(Path.cwd())
        if name in ("env", "set_env"):
            return _environment(self._filled_in(line).strip())
        if name in _ALIASES:
            self.system(f"{name} {line}")
        elif name == "autoreload":
            self.autoreload.autoreload(line.partition("#")[0])
        elif name == "aimport":
            self.autoreload.aimport(line)
        elif name in ("load_ext", "reload_ext"):
            self._load_extension(name, line.strip())
        elif name == "config":
            return None if _HARMLESS_CONFIG.match(line) else self._skip("%config", line)
        elif name == "precision":
            self._set_precision(line.strip())
        elif name == "cd":
            with suppress(OSError, ValueError):  # IPython only prints the reason
                os.chdir(Path(" ".join(self._file_names(line)) or "~").expanduser())
        elif name == "pylab":
            exec(_PYLAB, self.user_ns)
        elif name == "run":
            scripts.run(shlex.split(self._filled_in(line)), self.user_ns)
        elif name == "reset" and self._role is not Role.STUDENT and not self._file_names(line):
            for variable in list(filterfalse(_KERNELS_OWN.fullmatch, self.user_ns)):
                del self.user_ns[variable]
        elif name in ("xdel", "reset_selective") and self._role is not Role.STUDENT:
            self._forget(name, re.sub(r"^\s*-[fn]\s+", "", self._filled_in(line)).strip())
        elif name not in _HARMLESS:
            return self._skip(f"%{name}", line)
        return None

    def _load_extension(self, magic: str, name: str) -> None:
        """An installed one adds magics, which count where they are used. Their own may do more."""
        top = name.partition(".")[0]
        if name == "autoreload":
            self.autoreload.load()
        elif top.isidentifier() and any(map(os.path.exists, (f"{top}.py", f"{top}/__init__.py"))):
            self._skip(f"%{magic}", name)

    def _forget(self, magic: str, text: str) -> None:
        """`%xdel` deletes every name of one value, and `%reset_selective` those that match."""
        variables = self.user_ns
        names = [name for name in variables if name[:1] != "_" and name not in ("In", "Out")]
        if magic == "reset_selective":
            doomed = [name for name in names if text and re.search(text, name)]
        else:
            doomed = [n for n in names if text in variables and variables[n] is variables[text]]
        for name in doomed:
            del variables[name]

    def _set_precision(self, line: str) -> None:
        if "%" not in line:
            np.set_printoptions(precision=int(line or 8))
        self.float_format = f"%.{line}f" if line.isdigit() else line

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
        elif name not in _HARMLESS:
            steps = (words for each in body.splitlines() for words in commands.steps(each))
            is_script = name in ("bash", "sh") and self._role is not Role.TEST
            is_harmless = is_script and all(map(commands.is_harmless, steps))
            self._skip(f"%%{name}", None if is_harmless else [line, body])

    def system(self, command: str) -> None:
        self._carry_out(self._filled_in(command))

    def _carry_out(self, command: str) -> bool:
        """Whether none of it was skipped."""
        # After a step that is skipped, such as `cd`, the rest could act on other files.
        is_possible = True
        for words in commands.steps(command):
            is_possible &= commands.is_simple(words) and self._allows(words)
            if is_possible:
                commands.carry_out(words, self._folder)
            else:
                self._skip_step(f"!{Path(words[0]).name}", words)
        return is_possible

    def _allows(self, words: list[str]) -> bool:
        if self._removes or words[0] not in ("rm", "mv"):
            return True
        # What a test finds depends on the student, so there the program alone counts.
        return self._role is not Role.TEST and commands.finds_nothing(words)

    def getoutput(self, command: str) -> Any:
        self.system(command)
        program = Path(self._filled_in(command).strip().partition(" ")[0]).name
        return self._skip(f"!{program}", value=[])

    def _file_names(self, line: str) -> list[str]:
        return [word for word in shlex.split(self._filled_in(line)) if not word.startswith("-")]

    def _filled_in(self, line: str) -> str:
        """As in IPython, `{name}` and `$name` are filled in if they all can be."""
        if "{" in line or "$" in line:
            from IPython.utils.text import DollarFormatter

            with suppress(Exception):
                return DollarFormatter().vformat(line, [], dict(self.user_ns))
        return line
