"""The student's process: it runs cells, and calls functions, as the grader asks."""

import builtins
import pickle
import sys
import warnings
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from threading import Lock
from typing import IO, Any

import numpy as np

from course_lib.checks import answers, seeds
from course_lib.checks.plain_data import NotPlainData
from course_lib.checks.reference import uses_reference
from course_lib.teaching.grading.sandbox import magics, surroundings, wire
from course_lib.teaching.grading.sandbox.cells import Kernel, new_main_module
from course_lib.teaching.grading.sandbox.figures import Figures
from course_lib.teaching.grading.sandbox.withheld import Reference


class Guest:
    def __init__(self, inbox: IO[bytes], outbox: IO[bytes]) -> None:
        self._inbox, self._outbox = inbox, outbox
        self._asking = Lock()  # the student's threads may call back at once
        self._namespace = new_main_module()
        self._streams = surroundings.Streams()
        reference = Reference(self._fetch_module, self._namespace)
        sys.meta_path.insert(0, reference)
        surroundings.import_from_working_folder()
        self._figures = Figures(lambda pixels: wire.send(outbox, wire.encode_plot(pixels)))
        self._kernel = Kernel(
            self._namespace, self._streams, self._figures, reference, self._announce
        )
        seeds.reset_global_generators()

    def serve(self) -> None:
        while True:
            request, *arguments = self._receive()
            getattr(self, request)(*arguments)

    def run(self, cell: wire.Cell) -> None:
        self._reply(partial(self._kernel.run, cell), quiet=magics.is_captured(cell.source))

    def look_up(self, name: str) -> None:
        def found() -> dict[str, Any]:
            if name not in self._namespace:
                return {}
            item = self._namespace[name]
            return {"uses_reference": uses_reference(item)} if callable(item) else {"value": item}

        self._reply(found)

    def call_each(self, name: str, calls: list[bytes]) -> None:
        """Reply once for each call. Its plots are not drawn."""
        for call in calls:
            if answers.ends_the_part(self._reply(partial(self._call, name, call), quiet=True)):
                break
        self._figures.close_all()

    def _reply(self, action: Callable[[], Any], *, quiet: bool = False) -> answers.Raised | None:
        """Send what comes of `action`, and return the exception if that is one."""
        sys.stdout, sys.stderr = stdout, stderr = self._streams.stdout, self._streams.stderr
        self._streams.clear()

        def encoded(reply: dict[str, Any]) -> bytes:
            if quiet:
                return wire.encode(reply | {"printed": ""})
            return wire.encode(reply | {"printed": stdout.text, "warned": stderr.text})

        try:
            payload, raised = _within_limit(encoded(action()), "the result"), None
        except BaseException as error:
            raised = answers.describe(error, self._namespace)
            payload = encoded({"raised": asdict(raised)})
        wire.send(self._outbox, payload)
        return raised

    def _announce(self, place: int) -> None:
        wire.send(self._outbox, wire.encode({"statement": place}))

    def _call(self, name: str, call: bytes) -> dict[str, Any]:
        arguments, options = wire.substitute(pickle.loads(call), self._unpack)
        # As in a kernel's check, warnings cost nothing even if a cell has made them errors.
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return {"value": self._namespace[name](*arguments, **options)}

    def _unpack(self, given: Any) -> Any:
        if isinstance(given, wire.Callback):
            function = partial(self._call_back, given.number)
            vars(function).update(__name__=given.name)
            return function
        return pickle.loads(given.pickled) if isinstance(given, wire.Packed) else given

    def _call_back(self, number: int, /, *arguments: Any, **options: Any) -> Any:
        try:
            message = wire.encode_call(number, arguments, options)
        except NotPlainData as error:
            raise TypeError(f"the function that the test passed in cannot take {error}") from None
        kind, value = self._ask(_within_limit(message, "the argument"))
        if kind == "float64":
            return np.float64(value)
        if kind == "LinAlgError":
            raise np.linalg.LinAlgError(value)
        if kind:
            raise getattr(builtins, kind, ValueError)(value)
        return value

    def _fetch_module(self, name: str) -> bytes | None:
        return self._ask(wire.encode({"module": name}))

    def _ask(self, message: bytes) -> Any:
        with self._asking:
            wire.send(self._outbox, message)
            return self._receive()

    def _receive(self) -> Any:
        return pickle.loads(wire.receive(self._inbox, sys.maxsize))  # the grader is trusted


def _within_limit(payload: bytes, what: str) -> bytes:
    if len(payload) > wire.MAX_REPLY_BYTES:
        raise ValueError(f"{what} is too large")
    return payload
