"""Telling what the machine did to a student's process from what their code did."""

import mmap
import os
import signal
import sys

#: The signals that code brings on itself. Any other comes from a person, or from the system.
OWN_SIGNALS = {
    number
    for number in signal.Signals
    if number.name.removeprefix("SIG")
    in ("ABRT", "ALRM", "BUS", "FPE", "ILL", "PIPE", "PROF", "SEGV", "SYS", "TRAP", "VTALRM")
}


def was_killed(exit_code: int | None) -> bool:
    """Whether something outside a process ended it. None stands for its parent's death."""
    return exit_code is None or (exit_code < 0 and -exit_code not in OWN_SIGNALS)


def own_up_to_signals() -> None:
    """Make code that kills its own process exit instead, as it would otherwise look killed.

    ``os.kill(os.getpid(), 9)`` is a common way to restart a hosted notebook's kernel.
    """
    real_kill = os.kill

    def kill(pid: int, number: int, /) -> None:
        if pid == os.getpid() and number and number not in OWN_SIGNALS:
            os._exit(1)
        real_kill(pid, number)

    os.kill = kill
    signal.raise_signal = lambda number: kill(os.getpid(), number)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # or it would pass for the code's own exception


def can_reserve(memory: int) -> bool:
    try:  # the pages are never touched, so asking costs nothing
        mmap.mmap(-1, memory, access=mmap.ACCESS_COPY).close()
    except (OSError, MemoryError):
        return False
    return True


def shortage(memory: int, file_size: int) -> str | None:
    """What this machine would refuse this process before our own limits did, if anything."""
    if not can_reserve(memory):
        return "this machine allows less memory than c.Judge.memory_mb"
    if sys.platform != "win32":
        import resource

        if 0 <= resource.getrlimit(resource.RLIMIT_FSIZE)[0] < file_size:
            return "this machine allows smaller files than c.Judge.disk_mb does"
    return None
