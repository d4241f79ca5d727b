"""The functions among a test's arguments, which stay in the grader unless they are marked."""

import inspect
import pickle
import re
import time
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from course_lib.checks import exceptions, portable
from course_lib.checks.answers import Call, Raised
from course_lib.teaching.grading.sandbox import wire
from course_lib.teaching.grading.sandbox.watch import GuestProcess, Interrupted, Stopped

_MOST_NUMBERS = 500_000  # in the arguments of one call
# Calling back uses none of the student's time, so an endless loop has to meet other limits. These
# are for one call of the student's function.
_MOST_CALLS = 250_000
_FEW_CALLS = 100  # so few may take any time
_MOST_PROCESSOR_SECONDS, _MOST_CLOCK_SECONDS = 20, 120
_IDLE_SHARE = 0.01  # of the clock's time; if the grader worked for less, the loop was asleep
_MOST_SECONDS_ON_A_NOTEBOOK = 900  # of the grader's processor
# A message costs the two sides about the same, and only the grader's measure can be believed.
_GUESTS_COST_PER_OWN = 1.1
# Later ones keep an array read-only, whereas in a kernel the answer gets a copy that it may change.
_PICKLE_PROTOCOL = 4
_NO_ATTRIBUTE = r"'(?:function|functools\.partial)' object has no attribute '(\w+)'"


class Callbacks:
    """Those of one batch of calls. The notebook was begun at the `thread_time` `begun`."""

    def __init__(self, begun: float) -> None:
        self._begun = begun
        self.functions: list[Callable[..., Any]] = []
        #: Whether one lacked the answer's own arguments, which it would have had in a kernel.
        self.miscarried = False
        self._packed: dict[Any, wire.Packed] = {}
        self.restart_count()

    def pickled(self, call: Call) -> bytes:
        """The call as it is sent. Each is apart, so that none can change an array of another's."""
        return pickle.dumps(wire.substitute(call, self._for_guest), _PICKLE_PROTOCOL)

    def restart_count(self) -> None:
        self._calls, self._started_by_clock = 0, 0.0
        self._started = self._last_returned = time.thread_time()

    def answer(self, guest: GuestProcess, request: dict[str, Any]) -> None:
        """Make the call that `guest` asks for, and give it back the time that asking took."""
        self._calls += 1
        now = time.thread_time()
        if self._calls <= _FEW_CALLS:
            self._started_by_clock = guest.clock
        else:
            self._check_limits(now, guest.clock - self._started_by_clock)
        guest.refund(_GUESTS_COST_PER_OWN * (now - self._last_returned))
        outcome = self._outcome(request)
        self._last_returned = time.thread_time()
        guest.send(pickle.dumps(outcome))

    @property
    def has_objects(self) -> bool:
        """Whether any is more than a function, which its stand-in cannot imitate."""
        return not all(map(_is_function, self.functions))

    def may_have_caused(self, raised: Raised) -> bool:
        """Whether the code may have wanted of a stand-in what only the original has.

        An object such as a polynomial can be used in any way, and a function only by attribute.
        """
        if self.has_objects:
            return raised.kind != "NotImplementedError"
        lacked = re.match(_NO_ATTRIBUTE, raised.detail) if raised.kind == "AttributeError" else None
        return bool(lacked and any(hasattr(function, lacked[1]) for function in self.functions))

    def _for_guest(self, given: Any) -> Any:
        if not callable(given):
            return given
        if portable.is_portable(given):
            if given not in self._packed:
                self._packed[given] = wire.Packed(portable.pack(given))
            return self._packed[given]
        self.functions.append(given)
        name = getattr(given, "__name__", "function")
        parameters, own = _parameters(given), None
        if isinstance(given, FunctionType):
            is_disguised = hasattr(given, "__wrapped__") or hasattr(given, "__signature__")
            own = wire.ANY_PARAMETERS if is_disguised else parameters
        return wire.Callback(len(self.functions) - 1, name, parameters, own)

    def _check_limits(self, now: float, elapsed: float) -> None:
        worked = now - self._started
        if (
            self._calls > _MOST_CALLS
            or worked > _MOST_PROCESSOR_SECONDS
            or now - self._begun > _MOST_SECONDS_ON_A_NOTEBOOK
        ):
            raise Stopped("callbacks")
        if elapsed > _MOST_CLOCK_SECONDS:
            if worked < _IDLE_SHARE * elapsed:
                raise Stopped("callbacks")
            raise Interrupted("this machine was too busy to answer its code's calls in time")

    def _outcome(self, request: dict[str, Any]) -> tuple[str, Any]:
        """A tag and the value; or "raised", and an exception's text and ancestors."""
        try:
            value = self._call(request)
        except MemoryError as error:
            raise Interrupted("the grader itself ran out of memory") from error
        except Exception as error:
            return "raised", (str(error), exceptions.ancestors(error))
        # NumPy's own pickle of a number takes longer than the rest of the round trip.
        return ("float64", float(value)) if type(value) is np.float64 else ("", value)

    def _call(self, request: dict[str, Any]) -> Any:
        if "unsendable" in request:
            self.miscarried = True
            what = request["unsendable"]
            raise TypeError(f"the function that the test passed in cannot take {what}")
        call = request["arguments"], request["options"]
        if wire.bulk(call) > _MOST_NUMBERS:
            self.miscarried = True
            raise ValueError(f"a callback takes at most {_MOST_NUMBERS:,} numbers")
        arguments, options = call = wire.substitute(call, _as_scalar)
        before = wire.substitute(call, _as_compared)
        try:
            return self.functions[request["callback"]](*arguments, **options)
        finally:
            self.miscarried |= "converted" in request or before != wire.substitute(
                call, _as_compared
            )


def _is_function(given: Callable[..., Any]) -> bool:
    return inspect.isroutine(given) or isinstance(given, partial)


def _parameters(function: Callable[..., Any]) -> str | None:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    bare = [
        inspect.Parameter(p.name, p.kind, default=p.empty if p.default is p.empty else ...)
        for p in parameters
    ]
    return str(inspect.Signature(bare))[1:-1]


def _as_scalar(value: Any) -> Any:
    """An array of no dimensions stands for one of NumPy's numbers."""
    return value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value


def _as_compared(value: Any) -> Any:
    """What shows a change in place. Anything but an array can only be replaced."""
    return (value.shape, value.tobytes()) if type(value) is np.ndarray else value
