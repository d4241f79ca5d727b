"""The process that students' processes start from. It never sees a test, a seed or an answer."""

import gc
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from course_lib import datasets
from course_lib.teaching.grading.sandbox import blame, figures, jail, wire
from course_lib.teaching.grading.sandbox.contain import LandlockWalls, Walls, enclose
from course_lib.teaching.grading.sandbox.guest import Guest

_SCIPY = ("scipy.integrate", "scipy.linalg", "scipy.optimize", "scipy.special", "scipy.stats")


def fork_on_request(control_fd: int, private: str, jailed: bool, *limits: int) -> None:
    """Fork a contained guest for each socket that arrives, until the grader has gone.

    A message with no socket holds a guest's process id, and is answered with its exit code.
    A fork of the grader can ask for a fork of this server, to have to itself.
    """
    gc.disable()  # imports make little garbage, and collecting it is a good part of their time
    for module in ("landlock", "pyseccomp", "resource"):
        import_module(module)
    for loader in datasets.__all__:
        if "address" not in loader:  # the corpus is too large to read in case it is wanted
            getattr(datasets, loader)()
    figures.warm_up()
    walls = jail.enter if jailed else LandlockWalls(Path(private))
    control = socket.socket(fileno=control_fd)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, exit codes would be lost
    ended: dict[int, int] = {}
    gc.freeze()  # so that a guest's collections do not copy these pages
    gc.enable()
    while True:
        message, fds, *_ = socket.recv_fds(control, 4096, 1)
        if not message:
            os._exit(0)  # there is nothing to tidy up
        if message == wire.LOAD_SCIPY:
            _load_scipy()
            continue
        if not fds:
            pid = int(message)
            status = ended.pop(pid) if pid in ended else os.waitpid(pid, 0)[1]
            control.send(str(os.waitstatus_to_exitcode(status)).encode())
            continue
        ended.update(_reap())
        pid = os.fork()
        if pid == 0 and message == wire.NEW_SERVER:
            control.close()
            control = socket.socket(fileno=fds[0])
            continue
        if pid == 0:
            try:
                control.close()
                _serve(fds[0], os.dup(fds[0]), Path(os.fsdecode(message)), walls, limits)
            finally:
                os._exit(0)
        ended.pop(pid, None)  # an earlier guest may have had this id
        os.close(fds[0])


def _reap() -> Iterator[tuple[int, int]]:
    """The id and the status of each guest that has ended, so that none stays a zombie."""
    with suppress(ChildProcessError):
        while (found := os.waitpid(-1, os.WNOHANG))[0]:
            yield found


def _load_scipy() -> None:
    """Pay once for importing SciPy, and for what it sets up on first use."""
    gc.disable()
    for module in _SCIPY:
        import_module(module)
    from scipy import optimize, special, stats

    special.logsumexp([0.0]), special.softmax([0.0])
    stats.binom.pmf(0, 1, 0.5), stats.norm.cdf(0)
    optimize.minimize(lambda w: w @ w, [1.0])
    gc.freeze()
    gc.enable()


def run_uncontained(scratch: str, *limits: int) -> None:
    """Be one guest, on standard input and output. This works on any system."""
    with suppress(EOFError):
        _serve(os.dup(0), os.dup(1), Path(scratch), None, limits)
    os._exit(0)


def _serve(
    inbox: int, outbox: int, scratch: Path, walls: Walls | None, limits: tuple[int, ...]
) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(nowhere, standard)
    os.chdir(scratch)
    with os.fdopen(inbox, "rb") as reader, os.fdopen(outbox, "wb") as writer:
        shortage = blame.shortage(*limits[:2])
        blame.own_up_to_signals()
        try:
            if walls:
                scratch = enclose(walls, scratch, *limits)
        except Exception as error:
            wire.send(writer, wire.encode({"refused": str(error)}))
            return
        os.environ.update(dict.fromkeys(["HOME", "TMPDIR", "TEMP", "MPLCONFIGDIR"], str(scratch)))
        wire.send(writer, wire.encode({"pid": os.getpid(), "shortage": shortage}))
        Guest(reader, writer).serve()
