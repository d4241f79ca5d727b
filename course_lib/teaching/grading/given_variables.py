"""The variables that read-only cells make, of which the grader and the sandbox have one each.

A student's code can change the sandbox's, or the generator from which they are drawn. A test then
expects results for one set of data, from an answer that has another.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FunctionType, ModuleType
from typing import Any

from course_lib.checks.exceptions import GRADERS_MODULE
from course_lib.teaching.grading.sandbox import copies
from course_lib.teaching.grading.sandbox.session import Session
from course_lib.teaching.grading.statements import globals_read


class GivenVariables:
    """The grader's. What a test itself makes is never among them, as it may be hidden."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._made: dict[str, Any] = {}
        self._last_copies: dict[str, bytes] = {}

    @contextmanager
    def being_made(self) -> Iterator[None]:
        """For the run of a read-only cell."""
        before = dict(self._namespace)
        yield
        for name, value in self._namespace.items():
            if not name.startswith("__") and value is not before.get(name):
                self._made[name] = value

    def may_differ(self, session: Session, code: Sequence[CodeType]) -> bool:
        """Whether `code` uses one that is not known to be the same in the sandbox."""
        variables = self._variables()
        if not variables:
            return False
        digests, waiting = {}, list(code)
        while waiting:
            for name in globals_read(waiting.pop()) & variables.keys():
                value = variables.pop(name)
                if isinstance(value, FunctionType):
                    waiting.append(value.__code__)
                    if value.__closure__ or value.__defaults__ or value.__kwdefaults__:
                        return True
                elif (copy := copies.pickled(value)) is None:
                    return True
                else:
                    digests[name] = copies.digest(copy)
        return bool(digests) and session.digests(list(digests)) != digests

    def copies(self) -> dict[str, bytes]:
        """Of those that can be sent. One that has not changed takes no more memory."""
        found = {name: copies.pickled(value) for name, value in self._variables().items()}
        last = self._last_copies
        self._last_copies = {
            name: last[name] if last.get(name) == copy else copy
            for name, copy in found.items()
            if copy
        }
        return self._last_copies

    def _variables(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self._namespace.items()
            if name in self._made and self._made[name] is value and not _is_imported(value)
        }


def _is_imported(value: Any) -> bool:
    if isinstance(value, type | FunctionType):
        return value.__module__ != GRADERS_MODULE
    return isinstance(value, ModuleType)
