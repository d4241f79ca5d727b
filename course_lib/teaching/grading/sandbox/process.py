"""Starting a student's process, and learning how it ended."""

import os
import re
import socket
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import IO, Any

from course_lib.errors import CourseError
from course_lib.teaching.grading.sandbox import contain, wire
from course_lib.teaching.grading.sandbox.jail import Jail, jail_without

MEGABYTE = 10**6
_NEEDS_SCIPY = re.compile("scipy|sklearn|statsmodels|seaborn")
# What Python needs to start, on one system or another, and to compute as the grader does.
# Nothing else of the environment passes.
_INHERITED = (
    *("LD_LIBRARY_PATH", "SYSTEMROOT"),
    *("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "NPY_DISABLE_CPU_FEATURES"),
)


@dataclass(frozen=True)
class Limits:
    """Time is processor time plus time asleep, so waiting for a busy machine is not counted."""

    seconds: float = 10  # for a cell, or for one part of a problem
    total_seconds: float = 200  # for a notebook
    memory_mb: int = 2000
    disk_mb: int = 50
    plain_seconds: float = 30  # for a cell of a notebook with plain tests, as in nbgrader


@dataclass(frozen=True)
class Connection:
    """The streams from and to a guest."""

    inbox: IO[bytes]
    outbox: IO[bytes]
    #: Waits for the guest of this process id to end. Gives its exit code, which is minus the
    #: signal if one ended it; or None if the process that forked it has gone too.
    wait: Callable[[int], int | None]


def require_containment() -> None:
    if why := contain.unavailable():
        raise CourseError(
            f"students' code cannot be contained here, because {why}. Grade in WSL 2, or in the "
            "container that `course container` sets up (see docs/grading.md); or, to let that code "
            "do anything that you can, pass --no-sandbox or set c.Judge.sandbox = False"
        )


class Launcher:
    """Starts students' processes. If contained, they are forks of one warm process."""

    def __init__(self, private: Path, limits: Limits, *, contained: bool) -> None:
        self.limits, self.contained, self._private = limits, contained, private
        self._sizes = limits.memory_mb * MEGABYTE, limits.disk_mb * MEGABYTE // 4
        self._server: subprocess.Popen[bytes] | None = None
        self._has_scipy = False
        self.jail: Jail | None = None
        if contained:
            require_containment()
            self._start_server()
            if not contain.has_landlock():
                self.jail = jail_without(private)

    def expect(self, code: str) -> None:
        """Have the server load SciPy if this code seems to need it, so that no guest has to."""
        if self.contained and not self._has_scipy and _NEEDS_SCIPY.search(code):
            if self._owner != os.getpid():
                self._branch_off()
            with suppress(OSError):  # if it has gone, `connect` will find out
                self._control.send(wire.LOAD_SCIPY)
            self._has_scipy = True

    def connect(self, scratch: Path, stack: ExitStack) -> Connection:
        """Start a guest. `stack` closes its streams."""
        if not self.contained:
            pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            call = (str(scratch), *self._sizes)
            child = stack.enter_context(_python(f"run_uncontained{call!r}", **pipes))
            assert child.stdout and child.stdin
            return Connection(child.stdout, child.stdin, lambda pid: child.wait())
        if self._owner != os.getpid():
            self._branch_off()
        if self._server and self._server.poll() is not None:
            self._shut_down()
            self._start_server()
        ours, theirs = socket.socketpair()
        with ours, theirs:
            try:
                socket.send_fds(self._control, [os.fsencode(scratch)], [theirs.fileno()])
            except OSError:
                self._shut_down()
                self._start_server()
                raise
            # A socket's own files are several times slower.
            inbox, outbox = (os.fdopen(os.dup(ours.fileno()), mode) for mode in ("rb", "wb"))
        return Connection(stack.enter_context(inbox), stack.enter_context(outbox), self._wait)

    def _start_server(self) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        seconds = int(2 * self.limits.total_seconds) + 1
        jailed = not contain.has_landlock()
        call = (theirs.fileno(), str(self._private), jailed, *self._sizes, seconds)
        with theirs:
            self._server = _python(f"fork_on_request{call!r}", pass_fds=[theirs.fileno()])
        self._owner, self._has_scipy = os.getpid(), False
        self._shut_down: Callable[[], object] = weakref.finalize(
            self, _end, self._control, self._server, self._owner
        )

    def _branch_off(self) -> None:
        """In a fork of the grader: have the server fork too, which is quicker than a new one."""
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with self._control, theirs, suppress(OSError):  # if it has gone, `connect` will find out
            socket.send_fds(self._control, [wire.NEW_SERVER], [theirs.fileno()])
        self._control, self._server, self._owner = ours, None, os.getpid()
        self._shut_down = weakref.finalize(self, ours.close)

    def _wait(self, pid: int) -> int | None:
        with suppress(OSError):
            self._control.send(str(pid).encode())
            if code := self._control.recv(16):
                return int(code)
        self._shut_down()
        self._start_server()
        return None


def _python(call: str, **options: Any) -> subprocess.Popen[bytes]:
    home = str(Path(str(files("course_lib"))).parent)
    code = f"import sys; sys.path.append({home!r}); from {__package__} import server; server.{call}"
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment["MKL_THREADING_LAYER"] = "SEQUENTIAL"  # OpenMP aborts without shared memory
    environment |= dict(OMP_NUM_THREADS="1", MPLBACKEND="agg", PYTHONHASHSEED="0", PYTHONUTF8="1")
    # Or scikit-learn would warn that it cannot start processes, and a warning fails a plain test.
    environment |= dict(JOBLIB_MULTIPROCESSING="0")
    options = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) | options
    # Its own session keeps Ctrl-C from reaching it.
    return subprocess.Popen(
        [sys.executable, "-PB", "-c", code], env=environment, start_new_session=True, **options
    )


def _end(control: socket.socket, server: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        control.close()
        server.kill()
        server.wait()
