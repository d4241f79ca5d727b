"""Running cells in the student's process, with the effects that they have in a kernel."""

import ast
import builtins
import codeop
import linecache
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from course_lib.checks import answers
from course_lib.checks.results import Marks
from course_lib.teaching.grading.sandbox import commands, magics, packages, surroundings
from course_lib.teaching.grading.sandbox.caught import Caught
from course_lib.teaching.grading.sandbox.figures import Figures, is_figure
from course_lib.teaching.grading.sandbox.shell import Shell, Unknown
from course_lib.teaching.grading.sandbox.wire import Cell, Role
from course_lib.teaching.grading.sandbox.withheld import Reference


class Kernel:
    """`announce` is told the place of each statement before it runs, in case it is the last."""

    def __init__(
        self,
        namespace: dict[str, Any],
        streams: surroundings.Streams,
        figures: Figures,
        reference: Reference,
        announce: Callable[[int], None],
    ) -> None:
        self._namespace, self._figures, self._reference = namespace, figures, reference
        self._streams, self._announce = streams, announce
        self._compile = codeop.Compile()  # it remembers `from __future__`
        self._scratch = str(Path.cwd())
        self._number, self._inputs = 0, [""]
        self._values: dict[int, Any] = {}
        self._defined: set[str] = set()
        self._last_values: dict[str, Any] = dict.fromkeys(["_", "__", "___"], "")
        namespace.update(self._last_values, __builtins__=builtins, __builtin__=builtins)
        namespace.update(In=self._inputs, _ih=self._inputs, Out=self._values, _oh=self._values)
        self._caught = Caught(namespace)
        self._shell = shell = Shell(namespace)
        vars(os).update(system=shell.watching(os.system))
        vars(builtins).update(
            get_ipython=shell.for_caller, display=self._display, input=surroundings.no_input
        )
        surroundings.when_imported("IPython.core.getipython", shell.take_over)
        surroundings.when_imported("IPython.core.display_functions", self._take_over_display)
        packages.adapt()

    def run(self, cell: Cell) -> dict[str, Any]:
        is_test = cell.role is Role.TEST
        number = self._remember(cell.source)
        # In a test, an undefined name must be an error, even if a magic has that name.
        source = cell.source if is_test else self._shell.with_automagic(cell.source)
        try:
            tree, source = magics.parse(source, timeit=is_test)
        except SyntaxError as error:
            raised = asdict(answers.describe(error, self._namespace))
            return {"raised": raised, "foreign": self._foreign_functions(cell.source)}
        # What `rm` removes, a skipped command such as `wget` may be meant to bring back.
        removes = cell.role is not Role.STUDENT and not _has_other_commands(tree)
        calls = list(filter(None, map(magics.system_call, ast.walk(tree)))) if is_test else []
        self._shell.begin_cell(cell.role, removes=removes, calls=calls, is_strict=cell.is_strict)
        if cell.role is not Role.STUDENT:
            self._caught.watch(tree, is_test=is_test)
        filename = f"<cell {number}>"
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        self._figures.room = 0 if magics.is_captured(cell.source) else cell.most_plots
        self._figures.left_out = False
        with warnings.catch_warnings():
            pass  # that makes Python forget which it has shown, so each cell shows them afresh
        errors: list[answers.Raised] = []
        reply: dict[str, Any] = {}
        undone: list[ast.stmt] = []

        def attempt(action: Callable[..., Any], *arguments: Any) -> Any:
            try:
                return action(*arguments)
            except MemoryError:
                raise
            except Exception as error:  # an import that only Colab has need not cost the cell
                errors.append(answers.describe(error, self._namespace))

        try:
            with self._reference.during(cell, filename), self._capturing(cell):
                value = None
                for place, statement in enumerate(tree.body[: cell.statements]):
                    self._announce(place)
                    before = len(errors), dict(self._shell.skipped)
                    value = attempt(self._execute, statement, filename)
                    if before != (len(errors), self._shell.skipped):
                        undone.append(statement)
                    if errors and (is_test or cell.stops_at_error):
                        undone += tree.body[place + 1 :]
                        break
                if cell.statements is None:
                    self._announce(len(tree.body))
                    is_shown = value is not None and type(value) is not Unknown
                    if is_shown and not magics.hides_value(cell.source):
                        reply = attempt(self._show_value, value, number) or {}
                    attempt(self._figures.show_all)
        finally:
            self._figures.room = 0
            self._figures.close_all()
        self._shell.autoreload.after_cell()
        if caught := self._caught.take():
            reply["caught"] = tuple(map(asdict, caught))
        if undone and not is_test:
            reply["undone"] = attempt(ast.unparse, ast.Module(undone, []))
        reply["foreign"] = self._foreign_functions(cell.source)
        if errors:
            absent = tuple(name for error in errors for name in error.absent)
            reply["raised"] = asdict(replace(errors[0], absent=absent))
        if self._shell.skipped:
            reply["skipped"] = self._shell.skipped
        return reply | {"plots_left_out": self._figures.left_out}

    def _foreign_functions(self, source: str) -> tuple[str, ...]:
        """The names that have had a `def` so far, and now stand for something of a module's."""
        self._defined.update(re.findall(r"(?m)^def +(\w+)", source))
        present = sorted(self._defined & self._namespace.keys())
        return tuple(name for name in present if not _is_from_a_cell(self._namespace[name]))

    def _remember(self, source: str) -> int:
        """Add a cell to IPython's history of inputs, and return its number."""
        self._namespace.update(zip(["_i", "_ii", "_iii"], [*self._inputs[:-4:-1], "", ""]))
        self._number += 1
        self._inputs.append(source := source.rstrip("\n"))
        self._namespace[f"_i{self._number}"] = source
        return self._number

    @contextmanager
    def _capturing(self, cell: Cell) -> Iterator[None]:
        """Keep what a cell prints in the variable that its `%%capture` names, if it names one."""
        words = magics.capture_options(cell.source)
        if not (names := [word for word in words if word.isidentifier()]):
            yield
            return
        from IPython.utils.capture import capture_output

        streams = "--no-stdout" not in words, "--no-stderr" not in words
        with capture_output(*streams, display=False) as captured:
            yield
        self._namespace[names[0]] = (
            Unknown() if cell.is_strict and self._shell.skipped else captured
        )

    def _execute(self, statement: ast.stmt, filename: str) -> Any:
        """The statement's value, if it is an expression."""
        surroundings.notice_new_modules(self._scratch)
        if isinstance(statement, ast.Expr):
            expression: Any = ast.Expression(statement.value)
            return eval(self._compile(expression, filename, "eval"), self._namespace)
        module: Any = ast.Module([statement], [])
        return exec(self._compile(module, filename, "exec"), self._namespace)

    def _show_value(self, value: Any, number: int) -> dict[str, Any]:
        self._values[number] = self._namespace[f"_{number}"] = value
        # IPython leaves `_` and its like alone once the code has used one as a variable.
        last = self._last_values
        self._last_values = {"_": value, "__": last["_"], "___": last["__"]}
        if all(self._namespace.get(name, old) is old for name, old in last.items()):
            self._namespace.update(self._last_values)
        if is_figure(value):
            self._figures.show(value)
        is_rounded = self._shell.float_format and type(value) in (float, np.float64)
        text = self._shell.float_format % value if is_rounded else repr(value)
        return {"text": text[: surroundings.MAX_OUTPUT], "marks": isinstance(value, Marks)}

    def _display(self, *values: Any, **options: Any) -> Any:
        """With a `display_id` it gives a handle, each of whose updates is shown in turn."""
        for value in values:
            if is_figure(value):
                self._figures.show(value)
            else:
                print(repr(value))
        if name := options.get("display_id"):
            return SimpleNamespace(display_id=name, display=self._display, update=self._display)
        return None

    def _take_over_display(self, module: ModuleType) -> None:
        vars(module).update(display=self._display, clear_output=self._streams.clear)


def _is_from_a_cell(function: Any) -> bool:
    with suppress(Exception):
        return bool(function.__module__ == "__main__")
    return False


def _has_other_commands(tree: ast.Module) -> bool:
    """Whether it has a shell command that is skipped, and that may make files."""
    lines = filter(None, map(magics.command, ast.walk(tree)))
    return any(commands.may_make_files(words) for line in lines for words in commands.steps(line))


def new_main_module() -> dict[str, Any]:
    """The namespace for a notebook's cells."""
    sys.modules["__main__"] = ModuleType("__main__")
    return vars(sys.modules["__main__"])
