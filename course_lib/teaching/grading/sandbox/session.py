"""One student's notebook, as the grader sees it: cells to run, and functions to call."""

import pickle
import sys
import time
from bisect import bisect
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from course_lib.checks.answers import MOST_FRAMES, STOPPED, Call, Raised, ends_the_part
from course_lib.errors import CourseError
from course_lib.teaching.grading.sandbox import wire
from course_lib.teaching.grading.sandbox.arguments import Arguments
from course_lib.teaching.grading.sandbox.callbacks import Callbacks
from course_lib.teaching.grading.sandbox.caught import MOST_CAUGHT
from course_lib.teaching.grading.sandbox.guarded import guarded_code
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.sandbox.process import Launcher
from course_lib.teaching.grading.sandbox.watch import GuestProcess, Interrupted, Stopped
from course_lib.teaching.grading.sandbox.wire import Cell, Role

# How a refusal of memory shows. A library may fail to load, or a thread to start.
_SIGNS_OF_SHORTAGE = ("MemoryError", "OSError", "ImportError", "RuntimeError", "SystemError")
# A new process is slow to touch fresh memory, so large cases go a few at a time.
_BATCH_BYTES = 250_000
# The time for running cells again in a new process, as a multiple of the notebook's own.
_REPLAY_ALLOWANCE = 2


@dataclass(frozen=True)
class Ran:
    """What came of a cell."""

    printed: str = ""
    warned: str = ""  # what went to stderr
    raised: Raised | None = None
    value: dict[str, Any] = field(default_factory=dict)  # of its last line, by MIME type
    is_marks: bool = False  # whether that value came from a `Problem` in the sandbox
    plots: Sequence[NDArray[np.uint8]] = ()
    plots_left_out: bool = False
    found: dict[str, Any] = field(default_factory=dict)  # for the cell's `metadata.found`
    caught: Sequence[Raised] = ()  # by an `except` of the set's own code


class Session:
    """If the process dies, a new one is brought to the same state, less the fatal statement.

    If the machine is to blame, that request and every later one raises `Interrupted`.
    """

    def __init__(self, launcher: Launcher, materials: Materials | None = None) -> None:
        self._launcher, self._limits, self._materials = launcher, launcher.limits, materials
        self._guest: GuestProcess | None = None
        self._history: list[tuple[Cell, float]] = []  # each cell, and the time that it is allowed
        self._begun = time.thread_time()
        self._callbacks = Callbacks(self._begun)
        self._seconds_spent, self._statement = 0.0, 0
        self._replay_seconds = _REPLAY_ALLOWANCE * self._limits.total_seconds  # still left
        self._plots: list[NDArray[np.uint8]] = []
        self.interruption: Interrupted | None = None
        #: Set when something that a kernel would hand over did not cross as it was.
        self.miscarried = False
        #: Gathers what `VersionWarnings` has noticed.
        self.warnings: set[str] = set()

    def run(
        self,
        source: str,
        role: Role = Role.STUDENT,
        *,
        most_plots: int = 0,
        like_nbgrader: bool = False,
        is_strict: bool = False,
    ) -> Ran:
        """Run a cell. If `like_nbgrader`, it has more time, but stops at its first error.

        If it `is_strict`, it goes on, but any use of what a skipped command gives is an error.
        """
        seconds = self._limits.plain_seconds if like_nbgrader else self._limits.seconds
        self._plots = []
        cell = Cell(
            source,
            role,
            most_plots,
            stops_at_error=like_nbgrader and not is_strict,
            is_strict=is_strict,
        )
        reply = self._ask("run", cell, seconds)
        statements = sys.maxsize if self._guest else self._statement
        self._history.append((replace(cell, most_plots=0, statements=statements), seconds))
        text = _text(reply.get("text"))
        return Ran(
            reply["printed"],
            _text(reply.get("warned")),
            reply.get("raised"),
            {"text/plain": text} if text else {},
            reply.get("marks") is True,
            tuple(self._plots),
            reply.get("plots_left_out") is True,
            _found(reply),
            _caught(reply.get("caught")),
        )

    def assign(self, variables: wire.Variables) -> None:
        cell = Cell("", variables=variables)
        self._ask("run", cell, self._limits.seconds)
        self._history.append((cell, self._limits.seconds))

    def digests(self, names: list[str]) -> Any:
        """The `copies.digest` of each of these variables, as the student's process says."""
        self.restart_clock()
        return self._ask("digests", names).get("value")

    def look_up(self, name: str) -> dict[str, Any]:
        """The "value" of a name; or if it is a function, "uses_reference"; or neither."""
        self.restart_clock()
        return self._ask("look_up", name)

    def call(self, name: str, call: Call, arguments: Arguments) -> Any:
        """The result or a `Raised`. What the function does to its `arguments` is done here too."""
        self._callbacks = Callbacks(self._begun)
        with np.errstate(all="ignore"):
            reply = self._ask("call", name, self._callbacks.pickled(call))
        self._callbacks = Callbacks(self._begun)
        result = reply.get("raised") or reply.get("value")
        if not self._guest or not arguments.can_change:
            return result
        reply = self._ask("changes")
        if not self._guest:
            return reply["raised"]
        try:
            return arguments.apply(reply["value"], result)
        except Exception as error:
            raise CourseError(
                f"the function {name} changed an argument in a way that cannot be carried back to "
                "the test, such as to another size or to over 8 MB; call it from a plain test"
            ) from error

    def call_each(
        self, name: str, calls: Sequence[Call], pickles: list[bytes] | None = None
    ) -> list[Any]:
        """Each call's result or `Raised`, as far as the first that `ends_the_part`.

        `pickles` is a list in which these same calls are kept, ready to send, for other sessions.
        """
        self._callbacks = Callbacks(self._begun)
        sent = pickles or list(map(self._callbacks.pickled, calls))
        if pickles is not None and not self._callbacks.functions:
            pickles[:] = sent
        results: list[Any] = []
        asked = 0
        with np.errstate(all="ignore"):
            while len(results) < len(calls) and not (results and ends_the_part(results[-1])):
                if len(results) < asked:
                    reply = self._ask()
                else:
                    asked += len(batch := _batch(sent[asked:]))
                    reply = self._ask("call_each", name, batch)
                results.append(reply.get("raised") or reply.get("value"))
        self._callbacks = Callbacks(self._begun)
        return results

    def restart_clock(self, seconds: float | None = None) -> None:
        if self._guest:
            left = self._limits.total_seconds - self._seconds_spent
            self._guest.allow(seconds or self._limits.seconds, in_all=left)

    def blame_the_machine(self, raised: Raised) -> None:
        """Raises `Interrupted` if a want of memory or of room may lie behind this error."""
        if not (guest := self._guest):
            return
        if guest.shortage and raised.kind in _SIGNS_OF_SHORTAGE:
            raise Interrupted(guest.shortage)
        if guest.scratch.is_short_of_room(write_failed=raised.kind == "OSError"):
            raise Interrupted("the disk of temporary files has less room than c.Judge.disk_mb")

    def close(self) -> None:
        if self._guest:
            self._seconds_spent += self._guest.seconds_used
            self._guest.close()
            self._guest = None

    def _ask(self, *request: Any) -> dict[str, Any]:
        """With no request, this gives the next reply to the last one."""
        if self.interruption:
            raise self.interruption
        try:
            reply = self._reply_or_stop(request)
        except Interrupted as interruption:
            self.interruption = interruption
            raise
        if "warnings" in reply and len(self.warnings) < 20:
            self.warnings.update(text[:400] for text in _texts(reply["warnings"]))
        return reply

    def _reply_or_stop(self, request: tuple[Any, ...]) -> dict[str, Any]:
        try:
            guest = self._guest or self._start()
            if request[:1] == ("run",):
                return self._run_cell(guest, *request[1:])
            return self._exchange(guest, request)
        except Stopped as stop:
            self._close_after(stop)
            return {"printed": "", "raised": Raised(stop.args[0], STOPPED[stop.args[0]])}

    def _close_after(self, stop: Stopped) -> None:
        """Raises `Interrupted` if the code may have wanted no more memory than it is allowed."""
        shortage = self._guest.shortage if self._guest else None
        self.close()
        if stop.args[0] == "memory" and not shortage:  # it may have run short since
            with closing(GuestProcess(self._launcher)) as fresh:
                shortage = fresh.shortage
        # OpenBLAS asks without end for memory that it is refused.
        if shortage and stop.args[0] in ("memory", "crash", "time"):
            raise Interrupted(shortage)

    def _start(self) -> GuestProcess:
        """A new process, with the cells so far. One that is fatal this time is cut short too."""
        while self._seconds_spent < self._limits.total_seconds:
            guest = self._guest = GuestProcess(self._launcher, self._materials)
            for place, (cell, seconds) in enumerate(self._history):
                try:
                    self._replay(guest, cell, seconds)
                except Stopped as stop:
                    self._history[place] = replace(cell, statements=self._statement), seconds
                    self._seconds_spent += 1  # so that even instant deaths come to an end
                    self._close_after(stop)
                    break
            else:
                self.restart_clock()
                return guest
        self._statement = 0
        raise Stopped("total_time")

    def _replay(self, guest: GuestProcess, cell: Cell, seconds: float) -> None:
        """The student has paid for this cell once, so its time comes out of the allowance."""
        before = guest.seconds_used
        guest.refund(self._replay_seconds)
        try:
            self._run_cell(guest, cell, seconds)
        finally:
            self._replay_seconds = max(0, before - guest.seconds_used)
            guest.refund(-self._replay_seconds)

    def _run_cell(self, guest: GuestProcess, cell: Cell, seconds: float) -> dict[str, Any]:
        with ExitStack() as stack:
            if cell.role is Role.TEST:
                try:
                    stack.enter_context(guest.scratch.files_for_tests())
                except OSError as error:
                    raise Interrupted(f"the set's files could not be copied: {error}") from error
            if cell.role is not Role.STUDENT:
                cell = replace(cell, helpers=guest.scratch.unchanged_modules())
            self.restart_clock(seconds)
            return self._exchange(guest, ("run", cell), cell)

    def _exchange(
        self, guest: GuestProcess, request: tuple[Any, ...], cell: Cell | None = None
    ) -> dict[str, Any]:
        self._statement = 0
        self._callbacks.restart_count()
        if request:
            guest.send(pickle.dumps(request, pickle.HIGHEST_PROTOCOL))
        while "printed" not in (message := guest.receive()):
            if cell:
                self._attend(guest, message, cell)
            else:
                self._callbacks.answer(guest, message)
                self.miscarried |= self._callbacks.miscarried
        return self._checked(guest, message)

    def _attend(self, guest: GuestProcess, message: dict[str, Any], cell: Cell) -> None:
        """Act on what a cell sends before it ends."""
        if isinstance(message.get("statement"), int):
            self._statement = message["statement"]
        elif wire.PLOT in message and len(self._plots) < cell.most_plots:
            self._plots.append(message[wire.PLOT])
        elif "module" in message:
            code = None if cell.role is Role.STUDENT else guarded_code(message["module"])
            guest.send(pickle.dumps(code))
        else:  # a function that an earlier test passed in, and that the code has kept
            guest.send(pickle.dumps(("raised", ("the test that passed it in is over", ()))))

    def _checked(self, guest: GuestProcess, reply: dict[str, Any]) -> dict[str, Any]:
        if wire.bulk(reply.get("value")) > wire.MAX_RESULT_BYTES:
            self.miscarried = True  # the bound is loose for numbers beside a long text
            reply = {"printed": "", "raised": {"kind": "ValueError", "detail": "it is too large"}}
        reply["printed"] = _text(reply["printed"])
        # Look now, or the watcher would blame whatever runs next.
        if guest.scratch.seems_used() and guest.scratch.is_over_limit():
            raise Stopped("disk")
        if (fields := reply.pop("raised", None)) is not None:
            reply["raised"] = raised = _raised(fields if isinstance(fields, dict) else {})
            self.miscarried |= self._callbacks.may_have_caused(raised)
            if raised.kind == "MemoryError":  # what it hoarded must not starve the rest
                raise Stopped("memory")
            self.blame_the_machine(raised)
        else:
            self.miscarried |= self._callbacks.has_objects
        return reply


def _batch(calls: list[bytes]) -> list[bytes]:
    """The first few of the calls, or all if they are small."""
    sizes = list(accumulate(map(len, calls)))
    return calls[: bisect(sizes, _BATCH_BYTES) or 1]


def _raised(fields: dict[str, Any]) -> Raised:
    raised = Raised.named(str(fields.get("kind")), _text(fields.get("detail")))
    absent, ancestors = _texts(fields.get("absent")), _texts(fields.get("ancestors"))
    return replace(raised, absent=absent, frames=_frames(fields.get("frames")), ancestors=ancestors)


def _caught(sent: Any) -> tuple[Raised, ...]:
    listed = sent[:MOST_CAUGHT] if isinstance(sent, tuple) else ()
    return tuple(_raised(fields) for fields in listed if isinstance(fields, dict))


def _found(reply: dict[str, Any]) -> dict[str, Any]:
    found = {"undone": _text(reply.get("undone")), "foreign": list(_texts(reply.get("foreign")))}
    return {key: value for key, value in found.items() if value} | _skipped(reply.get("skipped"))


def _skipped(sent: Any) -> dict[str, Any]:
    if not isinstance(sent, dict):
        return {}
    first = islice(sent.items(), 20)
    return {"skipped": {_text(name)[:40]: _text(digest)[:40] for name, digest in first}}


def _texts(sent: Any) -> tuple[str, ...]:
    return tuple(map(_text, sent[:20])) if isinstance(sent, tuple) else ()


def _frames(sent: Any) -> tuple[tuple[str, int, str], ...]:
    frames = []
    for frame in sent[:MOST_FRAMES] if isinstance(sent, tuple) else ():
        match frame:
            case (str(name), int(number), str(line)):
                frames.append((_text(name)[:100], number, _text(line)[:300]))
    return tuple(frames)


def _text(value: Any) -> str:
    """Bounded, and fit to be saved: a lone surrogate would not be."""
    return str(value)[:20_000].encode(errors="replace").decode() if isinstance(value, str) else ""
