"""Calling a student's function."""

import builtins
import contextlib
import io
import sys
import traceback
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from course_lib.checks import exceptions, removals
from course_lib.checks.plain_data import DESCRIPTIONS, plain
from course_lib.checks.reference import uses_reference

_STANDARD_ERRORS = {
    name
    for name, kind in vars(builtins).items()
    if isinstance(kind, type) and issubclass(kind, BaseException)
} | {"LinAlgError", "NotPlainData", "ReferenceUsed", "ResultTooLarge"}

#: Why the grader may have ended an answer's process, in words for the student.
STOPPED = {
    "time": "Your code ran out of time. Is there an endless loop?",
    "total_time": "Your notebook as a whole ran out of time before it got here.",
    "callbacks": "Your code kept on calling the function that it was given. Does its loop end?",
    "memory": "Your code ran out of memory.",
    "disk": "Your code wrote too many files, or too much to them.",
    "threads": "Your code started too many threads.",
    "crash": "Your code ended or crashed Python.",
}
USES_REFERENCE = ("uses_reference", "An answer may not call course_lib, which is the reference.")
TOO_LARGE = ("too_large", "Your function returned over 8 MB, which is the limit. Check its shape.")
RAISED = "Your code raised"  # how the hint for any other exception begins
MOST_FRAMES = 8  # of a traceback; the middle of a longer one is left out

Call = tuple[list[Any], dict[str, Any]]  # the arguments by position, and by name


class ReferenceUsed(Exception):
    """Raised in the grader's sandbox by any function of the library's mathematics."""


@dataclass(frozen=True)
class Raised:
    """What a call came to if it did not return. The detail may hold a hidden input."""

    kind: str
    detail: str
    #: The modules that could not be found. These names, too, may hold a hidden input.
    absent: tuple[str, ...] = ()
    #: What the grader knows to lie behind it, in words that are safe to show.
    cause: str = ""
    #: The function, the line's number and its text, for each step through the notebook's code.
    frames: tuple[tuple[str, int, str], ...] = ()
    #: The full names of the exception's classes, which may hold a hidden input.
    ancestors: tuple[str, ...] = ()

    @classmethod
    def named(cls, kind: str, detail: str) -> Self:
        """A name of the student's own could carry a hidden input, so it is not kept."""
        return cls(kind if kind in _STANDARD_ERRORS else "Exception", detail)

    @property
    def message(self) -> str:
        """The detail, without the line at which it was raised."""
        if not self.frames:
            return self.detail
        name, _, line = self.frames[-1]
        return self.detail.removesuffix(f"\n  in {name}: {line}")

    @property
    def mistake(self) -> tuple[str, str]:
        """A name and a hint, which are safe to show."""
        if self.kind == "NotImplementedError":
            return "blank", "Not answered."
        if self.kind == "ReferenceUsed":
            return USES_REFERENCE
        if self.kind == "ResultTooLarge":
            return TOO_LARGE
        if self.kind == "NotPlainData":
            what = self.detail if self.detail in DESCRIPTIONS else "an object"
            return "not_plain_data", (
                f"Your function returned {what}; a result must be made of numbers, arrays, text, "
                "lists and tuples."
            )
        name = {"MemoryError": "memory", "SystemExit": "crash"}.get(self.kind, self.kind)
        if name in STOPPED:
            return name, STOPPED[name]
        return "", f"{RAISED} {self.kind}. {self.cause}".strip()


class Remote(ABC):
    """A student's function in another process."""

    #: The name and the hint of whatever stops it from being called at all.
    obstacle: tuple[str, str] | None

    @abstractmethod
    def take_memo(self) -> dict[Any, Any]:
        """Where one problem may keep what is the same for every student. No other is given it."""

    @abstractmethod
    def begin(self) -> None:
        """Start the clock for a new part."""

    @abstractmethod
    def attempt(self, calls: Sequence[Call], pickles: list[bytes] | None = None) -> list[Any]:
        """Each call's result or `Raised`, as far as the first that `ends_the_part`.

        `pickles` is a list in which these same calls are kept, ready to send, for other students.
        """

    @abstractmethod
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """For a test cell that also calls the function itself."""


class RemoteNamespace(dict[str, Any], ABC):
    """A test cell's globals, where the student's are in another process."""

    @abstractmethod
    def answer(self, name: str) -> Any:
        """What the student has under that name, or else a `Remote` with an obstacle."""


def find(name: str, namespace: Mapping[str, Any]) -> Any:
    """The student's answer, for `obstacle` and `call`."""
    return namespace.answer(name) if isinstance(namespace, RemoteNamespace) else namespace.get(name)


def obstacle(name: str, function: Any) -> tuple[str, str] | None:
    """The name and the hint of whatever stops `function` from being called at all."""
    if isinstance(function, Remote):
        return function.obstacle
    if not callable(function):
        return undefined(name, None)
    return USES_REFERENCE if uses_reference(function) else None


def undefined(name: str, cause: Raised | None) -> tuple[str, str]:
    """The obstacle of a function that does not exist, given what stopped its cell."""
    mistake, why = cause.mistake if cause else ("", "Did its cell run to the end?")
    if cause and cause.cause:
        why = cause.cause
    return mistake or "undefined", f"There is no function {name}. {why}"


def call(
    function: Callable[..., Any], arguments: Mapping[str, Any], *, quiet: bool, as_is: bool = False
) -> Any:
    """The result on a copy of `arguments`, passed in order, or a `Raised`.

    nbgrader gives 0 to a cell that writes to stderr, so warnings go to stdout. With `quiet`,
    nothing is shown at all, since it could reveal a hidden input. With `as_is`, the result need not
    be plain data: a test's own function may return a description of random draws.
    """
    if isinstance(function, Remote):
        return call_each(function, [arguments], quiet=quiet)[0]
    output = io.StringIO() if quiet else sys.stdout
    with (
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
        warnings.catch_warnings(action="ignore" if quiet else "default"),
        np.errstate(all="warn", under="ignore"),
    ):
        try:
            result = function(*deepcopy(list(arguments.values())))
            return result if as_is else plain(result)
        except (Exception, SystemExit) as error:
            return describe(error, getattr(function, "__globals__", None))


def call_each(
    function: Callable[..., Any],
    cases: Sequence[Mapping[str, Any]],
    *,
    quiet: bool,
    pickles: list[bytes] | None = None,
) -> list[Any]:
    """What `call` gives for each case, as far as the first result that `ends_the_part`.

    A function in another process is sent all the cases at once; `Remote.attempt` has `pickles`.
    """
    if isinstance(function, Remote):
        return function.attempt([(list(case.values()), {}) for case in cases], pickles)
    results = []
    for case in cases:
        results.append(call(function, case, quiet=quiet))
        if ends_the_part(results[-1]):
            break
    return results


def ends_the_part(result: Any) -> bool:
    """Whether the answer is blank, was stopped or broke a rule, so that it is no use going on."""
    return isinstance(result, Raised) and bool(result.mistake[0])


def describe(error: BaseException, home: Mapping[str, Any] | None) -> Raised:
    """`error`, with the lines that it passed through of the code whose globals are `home`."""
    frames = [at for at in traceback.walk_tb(error.__traceback__) if at[0].f_globals is home]
    del frames[MOST_FRAMES // 2 : -MOST_FRAMES // 2]
    steps = traceback.StackSummary.extract(frames)
    lines = tuple((step.name, step.lineno or 0, step.line or "") for step in steps)
    where = "".join(f"\n  in {name}: {line}" for name, _, line in lines[-1:] if line)
    kind = next(k.__name__ for k in type(error).__mro__ if k.__name__ in _STANDARD_ERRORS)
    absent = (error.name,) if isinstance(error, ModuleNotFoundError) and error.name else ()
    detail = f"{error!s:.2000}{removals.remark_on(error, home)}{where}"
    return Raised(kind, detail, absent, "", lines, exceptions.ancestors(error))
