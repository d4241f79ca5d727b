"""Shutting a process in: with seccomp, resource limits, and Landlock or else a chroot jail."""

import ctypes
import errno
import os
import signal
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from course_lib.teaching.grading.sandbox import jail
from course_lib.teaching.grading.sandbox.blame import OWN_SIGNALS
from course_lib.teaching.grading.sandbox.readable import Readable

#: Limits the files that this process can reach. Takes the scratch folder, and gives its new path.
Walls = Callable[[Path], Path]

# Computing, and files as far as the walls allow. What is not listed fails: so sockets, new
# processes, signals to others, and changing a file's mode, owner or times.
_SYSTEM_CALLS = """
    read readv pread64 write writev pwrite64 close lseek dup dup2 dup3 fsync fdatasync ftruncate
    stat fstat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir umask unlink unlinkat rename renameat renameat2 mkdir mkdirat rmdir
    brk mmap munmap mremap mprotect madvise msync mbind futex rseq set_robust_list membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait sigaltstack restart_syscall
    alarm setitimer pause nanosleep clock_nanosleep poll ppoll select pselect6 sched_yield
    clock_gettime clock_getres gettimeofday time times getrusage getrandom getrlimit
    getpid gettid getppid getuid geteuid getgid getegid uname sysinfo sched_getaffinity
    exit exit_group
"""
_CLONE_THREAD, _SET_PARENT_DEATH_SIGNAL, _GET_SECCOMP = 0x10000, 1, 21
_HARMLESS_FCNTL = (0, 1, 2, 3, 4, 5, 6, 1030)  # copying a descriptor, its flags, and SQLite's locks


@cache
def unavailable() -> str | None:
    """Why this system cannot contain a process, or None if it can."""
    if sys.platform != "linux":
        return "this is not Linux"
    if not has_landlock() and (why := jail.unavailable()):
        return f"this kernel does not offer Landlock, and {why}"
    try:
        import pyseccomp  # noqa: F401
    except Exception:
        return "libseccomp is not installed"
    if ctypes.CDLL(None).prctl(_GET_SECCOMP, 0, 0, 0, 0) < 0:
        return "this kernel does not offer seccomp"
    return None


@cache
def has_landlock() -> bool:
    try:
        import landlock

        landlock.landlock_abi_version()
    except Exception:
        return False
    return True


class LandlockWalls:
    """The rules, worked out once, for processes that must see nothing of the folder `private`."""

    def __init__(self, private: Path) -> None:
        readable = Readable(private)
        self._readable, self._listable = readable.paths(), [*readable.folders, readable.package]

    def __call__(self, scratch: Path) -> Path:
        from landlock import FSAccess, Ruleset

        rules = Ruleset()
        rules.allow(*self._readable, "/dev/urandom", rules=FSAccess.READ_FILE)
        rules.allow(*self._listable, rules=FSAccess.READ_DIR)
        rules.allow(os.devnull, rules=FSAccess.all_file())
        inside = FSAccess.READ_DIR | FSAccess.MAKE_REG | FSAccess.REMOVE_FILE
        inside |= FSAccess.MAKE_DIR | FSAccess.REMOVE_DIR
        inside |= FSAccess.all_dir() & FSAccess.REFER  # moving between folders, from Linux 5.19
        rules.allow(scratch, rules=FSAccess.all_file() | inside)
        rules.apply()
        return scratch


def enclose(walls: Walls, scratch: Path, memory: int, file_size: int, seconds: int) -> Path:
    """Shut this process in for good. It must have one thread. Returns where `scratch` now is."""
    import resource

    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    for kind, limit in [
        (resource.RLIMIT_AS, in_use + memory),
        (resource.RLIMIT_FSIZE, file_size),
        (resource.RLIMIT_CPU, seconds),
        (resource.RLIMIT_NOFILE, 64),
        (resource.RLIMIT_CORE, 0),
    ]:
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (limit if hard < 0 else min(limit, hard),) * 2)
    scratch = walls(scratch)
    # Only now, since a change of user undoes it.
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
    _system_call_filter().load()
    return scratch


def _system_call_filter() -> Any:
    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg, SyscallFilter

    rules = SyscallFilter(ERRNO(errno.EACCES))
    for name in _SYSTEM_CALLS.split():
        rules.add_rule(ALLOW, name)
    # Before Linux 6.2, Landlock lets a file that may be read be truncated on opening.
    for mask, flags in [(os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)]:
        rules.add_rule(ALLOW, "openat", Arg(2, MASKED_EQ, mask, flags))
        rules.add_rule(ALLOW, "open", Arg(1, MASKED_EQ, mask, flags))
    for command in _HARMLESS_FCNTL:
        rules.add_rule(ALLOW, "fcntl", Arg(1, EQ, command))
    itself = Arg(0, EQ, os.getpid())
    for number in (0, *OWN_SIGNALS):  # by any other, it could seem to be killed from outside
        rules.add_rule(ALLOW, "kill", itself, Arg(1, EQ, number))
        rules.add_rule(ALLOW, "tgkill", itself, Arg(2, EQ, number))
    rules.add_rule(ALLOW, "prlimit64", Arg(2, EQ, 0))  # reading a limit
    # Threads, and not processes. A filter cannot see clone3's flags; libc then uses clone.
    rules.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    rules.add_rule(ERRNO(errno.ENOSYS), "clone3")
    return rules
