"""The student's process: it runs cells, and calls functions, as the grader asks."""

import pickle
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from threading import Lock
from typing import IO, Any

import numpy as np

from course_lib.checks import answers, exceptions, seeds
from course_lib.checks.plain_data import NotPlainData, ResultTooLarge
from course_lib.checks.reference import uses_reference
from course_lib.teaching.grading.sandbox import copies, magics, surroundings, version_warnings, wire
from course_lib.teaching.grading.sandbox.arguments import Arguments
from course_lib.teaching.grading.sandbox.cells import Kernel, new_main_module
from course_lib.teaching.grading.sandbox.figures import Figures
from course_lib.teaching.grading.sandbox.stand_ins import stand_in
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
        self._warnings = version_warnings.VersionWarnings(self._namespace)
        self._followed: Arguments | None = None  # of the last `call`
        self._result: Any = None
        seeds.reset_global_generators()

    def serve(self) -> None:
        while True:
            request, *arguments = self._receive()
            getattr(self, request)(*arguments)

    def run(self, cell: wire.Cell) -> None:
        if cell.variables:
            self._reply(partial(self._assign, cell.variables))
        else:
            self._reply(partial(self._kernel.run, cell), quiet=magics.is_captured(cell.source))

    def digests(self, names: list[str]) -> None:
        self._reply(lambda: {"value": {n: copies.digest(self._copy_of(n)) for n in names}})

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

    def call(self, name: str, call: bytes) -> None:
        """Make one call, and be ready to tell its `changes`."""
        self._reply(partial(self._call, name, call, follow=True), quiet=True)
        self._figures.close_all()

    def changes(self) -> None:
        followed, result = self._followed, self._result
        self._followed = self._result = None
        self._reply(lambda: {"value": followed.changes(result) if followed else ([], None)})

    def _assign(self, variables: wire.Variables) -> dict[str, Any]:
        for name, copy in variables.pickles.items():
            if self._copy_of(name) != copy:
                with suppress(Exception):  # its class may be in a module that only tests have
                    self._namespace[name] = pickle.loads(copy)
        random.setstate(variables.generators[0])
        np.random.set_state(variables.generators[1])  # noqa: NPY002
        return {}

    def _copy_of(self, name: str) -> bytes | None:
        return copies.pickled(self._namespace[name]) if name in self._namespace else None

    def _reply(self, action: Callable[[], Any], *, quiet: bool = False) -> answers.Raised | None:
        """Send what comes of `action`, and return the exception if that is one."""
        sys.stdout, sys.stderr = stdout, stderr = self._streams.stdout, self._streams.stderr
        self._streams.clear()

        def encoded(reply: dict[str, Any]) -> bytes:
            if noticed := self._warnings.take():
                reply = reply | {"warnings": noticed}
            if quiet:
                return wire.encode(reply | {"printed": ""})
            return wire.encode(reply | {"printed": stdout.text, "warned": stderr.text})

        try:
            payload, raised = encoded(action()), None
        except BaseException as error:
            raised = answers.describe(error, self._namespace)
            payload = encoded({"raised": asdict(raised)})
        wire.send(self._outbox, payload)
        return raised

    def _announce(self, place: int) -> None:
        wire.send(self._outbox, wire.encode({"statement": place}))

    def _call(self, name: str, call: bytes, *, follow: bool = False) -> dict[str, Any]:
        arguments, options = wire.substitute(pickle.loads(call), self._unpack)
        self._followed = Arguments((arguments, options)) if follow else None
        # As in a kernel's check, warnings cost nothing even if a cell has made them errors.
        with version_warnings.no_others(), np.errstate(all="ignore"):
            result = self._namespace[name](*arguments, **options)
        self._result = result if follow else None
        return {"value": result}

    def _unpack(self, given: Any) -> Any:
        if isinstance(given, wire.Callback):
            return stand_in(given, partial(self._call_back, given.number))
        return pickle.loads(given.pickled) if isinstance(given, wire.Packed) else given

    def _call_back(self, number: int, /, *arguments: Any, **options: Any) -> Any:
        try:
            message = wire.encode_call(number, arguments, options)
        except NotPlainData as error:
            message = wire.encode({"unsendable": str(error)})
        except (ResultTooLarge, RecursionError):
            message = wire.encode({"unsendable": "so large an argument"})
        kind, value = self._ask(message)
        if kind == "float64":
            return np.float64(value)
        if kind == "raised":
            text, ancestors = value
            raise exceptions.rebuilt(text, ancestors, self._namespace)
        return value

    def _fetch_module(self, name: str) -> bytes | None:
        return self._ask(wire.encode({"module": name}))

    def _ask(self, message: bytes) -> Any:
        with self._asking:
            wire.send(self._outbox, message)
            return self._receive()

    def _receive(self) -> Any:
        return pickle.loads(wire.receive(self._inbox, sys.maxsize))  # the grader is trusted
