"""Running one page in a Jupyter kernel that has one thread."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from course_lib._terminal import UNWATCHED
from course_lib.publishing.pages import Numbers, Page

#: Pages run side by side on small matrices, where more threads would only wait for each other.
ONE_THREAD = dict.fromkeys(
    [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "BLIS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ],
    "1",
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LINE_IN_CELL = re.compile(r"Cell In ?\[(\d+)\], line (\d+)")


class PageFailed(Exception):
    """The message says where and why. `traceback` has the details, if there are any."""

    def __init__(self, message: str, traceback: str = "") -> None:
        super().__init__(message)
        self.traceback = traceback


@dataclass
class Run:
    """What running a page gave. If there is a `failure`, it stopped there."""

    outputs: list[list[NotebookNode]]  # of each code cell
    numbers: Numbers
    seconds: float = 0
    failure: str = ""
    traceback: str = ""
    used: dict[str, Any] = field(default_factory=dict)


class Kernel:
    """Runs the code of `page`, and evaluates the expressions of its text where they stand."""

    def __init__(self, page: Page, timeout: int | None, env: Mapping[str, str] = {}) -> None:
        self.page, self._env = page, env
        self._expressions = page.expressions()
        self.run = Run([[] for _ in page.code_cells], [{} for _ in self._expressions])
        self._notebook = new_notebook()
        self._client = NotebookClient(
            self._notebook,
            kernel_name="python3",
            timeout=timeout,
            record_timing=False,
            shutdown_kernel="immediate",
            resources={"metadata": {"path": str(page.path.parent)}},
        )
        # With no folders to look in, "python3" is this very Python, whatever the user has set up.
        self._client.create_kernel_manager().kernel_spec_manager = KernelSpecManager(kernel_dirs=[])

    @contextmanager
    def started(self) -> Iterator[None]:
        """While this lasts, the kernel is up. A `PageFailed` ends it, and is noted in `run`."""
        start = time.perf_counter()
        with TemporaryDirectory() as profile:
            # Neither the user's IPython profile nor their plotting backend may change the book.
            env = {**os.environ, **ONE_THREAD, **self._env, "IPYTHONDIR": profile}
            env[UNWATCHED] = "1"  # Nor may a slow machine, by printing progress.
            env["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
            quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            with self._client.setup_kernel(env=env, **quiet):
                try:
                    yield
                except PageFailed as failure:
                    self.run.failure, self.run.traceback = str(failure), failure.traceback
        self.run.seconds = time.perf_counter() - start

    def kill(self) -> None:
        """Stop a run from another thread."""
        provisioner = getattr(self._client.km, "provisioner", None)
        if process := getattr(provisioner, "process", None):
            process.kill()

    def call(self, module: str, function: str, *arguments: object) -> Any:
        """Call a function in the kernel. Its arguments and its result are plain data."""
        call = f"__import__('importlib').import_module({module!r}).{function}(*{arguments!r})"
        return self._evaluate(call, line=1)

    def run_cell(self, index: int) -> None:
        """Run a code cell. Anything that it writes to stderr, such as a warning, is a failure."""
        cell, opening = self.page.code_cells[index], self.page.code_lines[index]
        ran = new_code_cell(cell.source, metadata={"tags": cell.metadata.get("tags", [])})
        try:
            self._execute(ran, opening)
        except CellExecutionError as error:
            traceback = _COLOUR.sub("", error.traceback)
            place = _LINE_IN_CELL.search(traceback)
            line = self.page.line_in_file(index, int(place[2])) if place else opening
            cause = error.evalue or self.page.source.split("\n")[line - 1].strip()
            raise self._failure(line, f"{error.ename}: {cause}", traceback) from None
        self.run.outputs[index] = ran.outputs
        for output in ran.outputs:
            if output.get("name") == "stderr":
                raise self._failure(opening, f"a cell warned: {output.text}")

    def run_text(self, stretch: int) -> None:
        """Evaluate the expressions in a stretch of the text."""
        as_text = "__import__('importlib').import_module('course_lib.checks.prose').as_text"
        for expression, line in self._expressions[stretch].items():
            self.run.numbers[stretch][expression] = self._evaluate(
                f"{as_text}(({expression}))", line
            )

    def _evaluate(self, expression: str, line: int) -> Any:
        cell = new_code_cell(
            f"__import__('builtins').print(__import__('json').dumps({expression}))"
        )
        try:
            self._execute(cell, line, store_history=False)
        except CellExecutionError as error:
            raise self._failure(line, f"{error.ename}: {error.evalue}") from None
        streams = [output for output in cell.outputs if output.output_type == "stream"]
        if warned := "".join(output.text for output in streams if output.name == "stderr"):
            raise self._failure(line, f"an expression warned: {warned}")
        return json.loads("".join(output.text for output in streams).splitlines()[-1])

    def _execute(self, cell: NotebookNode, line: int, *, store_history: bool = True) -> None:
        self._notebook.cells = [cell]
        try:
            self._client.execute_cell(cell, 0, store_history=store_history)
        except CellTimeoutError:
            raise self._failure(line, f"the cell took over {self._client.timeout} s") from None
        except DeadKernelError:
            raise self._failure(line, "the kernel died, perhaps for lack of memory") from None

    def _failure(self, line: int, cause: str, traceback: str = "") -> PageFailed:
        return PageFailed(f"{self.page.name}.md:{line}: {' '.join(cause.split())}", traceback)
