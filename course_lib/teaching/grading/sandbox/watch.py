"""Talking to a student's process, watching its limits, and ending it."""

import threading
from contextlib import ExitStack, suppress
from typing import Any, NoReturn

import psutil

from course_lib.errors import CourseError
from course_lib.teaching.grading.sandbox import blame, wire
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.sandbox.process import MEGABYTE, Launcher
from course_lib.teaching.grading.sandbox.scratch import Scratch

_TICK = 0.1
# On Linux such a process is waiting for its turn. Other systems may call a sleeper running.
_TICK_SAID_TO_BE_RUNNING = 0.0 if psutil.LINUX else _TICK / 20
_MOST_THREADS = 64
_SUSPENDED = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
_WAS_SUSPENDED = "the process for its code was suspended from outside"


class Stopped(Exception):
    """The code ended its process. The argument is how: a key of `STOPPED`."""


class Interrupted(CourseError):
    """The machine failed the student's code, so nothing that came of this run can be a mark."""


class GuestProcess:
    """One student's process, with a thread that kills it when it passes a limit."""

    def __init__(self, launcher: Launcher, materials: Materials | None = None) -> None:
        self._limits, self._contained = launcher.limits, launcher.contained
        self._stack = ExitStack()
        self._ended_by: Stopped | Interrupted | None = None  # if we killed it
        self._messages, self._waiting = 0, False
        self._processor = self._asleep = self._refunded = self._deadline = 0.0
        #: Seconds by a clock that stands still while this process or the grader is suspended.
        self.clock = 0.0
        try:
            self.scratch = Scratch(self._limits.disk_mb * MEGABYTE, materials, launcher.jail)
            self._stack.callback(self.scratch.remove)
            self.scratch.provide()
            self._connection = launcher.connect(self.scratch.path, self._stack)
            hello = self._read()  # no student's code has run yet, so this can be believed
            if "refused" in hello:
                raise OSError(hello["refused"])
            self._process = psutil.Process(hello["pid"])
        except (EOFError, OSError, psutil.Error) as error:
            self._stack.close()
            why = str(error) or "it ended at once"
            raise Interrupted(f"the process for students' code did not start: {why}") from error
        #: What this machine would refuse the process before our limits did, if anything.
        self.shortage: str | None = hello["shortage"]
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self.allow(self._limits.seconds, in_all=self._limits.total_seconds)
        self._watcher.start()

    @property
    def seconds_used(self) -> float:
        with suppress(psutil.Error):
            self._processor = max(self._processor, sum(self._process.cpu_times()[:2]))
        return self._processor + self._asleep - self._refunded

    def allow(self, seconds: float, *, in_all: float) -> None:
        """Allow `seconds` from now, but no more than `in_all` from the start."""
        self._deadline = min(self.seconds_used + seconds, in_all)

    def refund(self, seconds: float) -> None:
        """Leave out time that the process spent on talking to the grader."""
        self._refunded += seconds

    def send(self, payload: bytes) -> None:
        self._messages, self._waiting = self._messages + 1, True
        try:
            wire.send(self._connection.outbox, payload)
        except OSError:
            self._raise_why_it_ended()

    def receive(self) -> dict[str, Any]:
        self._waiting = True
        try:
            return self._read()
        except ValueError:
            raise Stopped("crash") from None
        except (EOFError, OSError):
            self._raise_why_it_ended()
        finally:
            self._waiting = False

    def close(self) -> None:
        self._done.set()
        self._watcher.join()
        self._kill()
        with suppress(OSError):
            self._stack.close()

    def _read(self) -> dict[str, Any]:
        return wire.decode(wire.receive(self._connection.inbox, wire.MAX_MESSAGE_BYTES))

    def _raise_why_it_ended(self) -> NoReturn:
        exit_code = self._connection.wait(self._process.pid)  # if it lingers, its time runs out
        if self._ended_by:
            raise self._ended_by
        if blame.was_killed(exit_code):
            raise Interrupted(
                "the process for its code was killed from outside, perhaps because this machine "
                "has less free memory than c.Judge.memory_mb"
            )
        raise Stopped("crash")

    def _kill(self) -> None:
        with suppress(psutil.Error):
            children = [] if self._contained else self._process.children(recursive=True)
            for process in [self._process, *children]:
                process.kill()

    def _watch(self) -> None:
        before, suspended = None, 0.0
        while not self._done.wait(_TICK):
            with suppress(psutil.Error, OSError):
                if (status := self._process.status()) in _SUSPENDED:
                    if (suspended := suspended + _TICK) > self._limits.seconds:
                        self._end(Interrupted(_WAS_SUSPENDED))
                    continue
                self.clock, suspended = self.clock + _TICK, 0.0
                used = self.seconds_used
                now = self._messages, self._processor
                if self._waiting and now == before:
                    asleep = status not in ("running", "disk-sleep")
                    self._asleep += _TICK if asleep else _TICK_SAID_TO_BE_RUNNING
                before = now
                if why := "time" if used > self._deadline else self._excess():
                    self._end(Stopped(why))

    def _end(self, why: Stopped | Interrupted) -> None:
        self._ended_by = self._ended_by or why
        self._kill()

    def _excess(self) -> str | None:
        if self._process.memory_info().rss > 1.2 * self._limits.memory_mb * MEGABYTE:
            return "memory"
        if self._process.num_threads() > _MOST_THREADS:
            return "threads"
        return "disk" if self.scratch.is_over_limit() else None
