"""Tracing a failed answer back to the cell that went wrong first.

What is said here reaches the student. Code that has been tested has seen hidden inputs, and could
put them in an exception. So an exception only ever selects among our words and the notebook's own.
"""

import platform
import re
from dataclasses import dataclass, replace

from course_lib.checks.answers import STOPPED, Raised
from course_lib.teaching import notebooks

_MOST_NOTES = 3  # of each kind; a long list could spell out a hidden input
_WHAT_HAPPENED = {
    "time": "ran out of time",
    "total_time": "was not run, as the notebook had used all its time",
    "callbacks": "kept on calling a function that it was given",
    "memory": "ran out of memory",
    "disk": "wrote too many files, or too much to them",
    "threads": "started too many threads",
    "crash": "ended or crashed Python",
    "SystemExit": "ended or crashed Python",
    "ReferenceUsed": "called course_lib's mathematics, which is the reference",
    "FileNotFoundError": "raised FileNotFoundError; the grader has only the set's own files",
    "PermissionError": "raised PermissionError; the grader allows no network or outside files",
}


@dataclass(frozen=True)
class _Stop:
    """A cell that did not run cleanly."""

    source: str
    raised: Raised
    sentence: str
    origin: "_Stop | None"  # the earlier cell that left it without a name that it needed
    is_students: bool


class Causes:
    """What went wrong in one run of a notebook."""

    def __init__(self) -> None:
        self._imports: set[str] = set()
        self._stops: list[_Stop] = []
        self._traced: list[str] = []  # known to lie behind a failure
        self._suspects: list[str] = []  # merely came before one
        self.lacks_a_package = False

    def ran(self, source: str, raised: Raised | None, *, is_students: bool = True) -> None:
        """Record a cell that is no test, and what stopped it if anything did."""
        self.lacks_a_package |= bool(raised and raised.absent)
        for line in re.findall(r"(?m)^.*\bimport\b.*", source):
            self._imports.update(re.findall(r"\w+", line))
        if raised and raised.kind != "NotImplementedError":
            start = source.strip().partition("\n")[0][:60]
            whose = "The" if is_students else "The set's own"
            sentence = f"{whose} cell that starts {start!r} {self._what_happened(raised)}."
            origin = self._first_cause(_missing_name(raised))
            self._stops.append(_Stop(source, raised, sentence, origin, is_students))

    def behind_name(self, name: str) -> Raised | None:
        """Why there is no `name`, if a cell that should have made it went wrong."""
        stop = self._first_cause(name)
        if stop is None:
            return None
        self._traced.append(stop.sentence)
        return replace(stop.raised, cause=stop.sentence)

    def behind_call(self, function: str, raised: Raised) -> str:
        """A sentence on why a call of `function` raised, or none if the fault is its own."""
        if raised.absent:
            self.lacks_a_package = True
            self._traced.append(f"The function {function} {self._what_happened(raised)}.")
            return self._traced[-1]
        earlier = self.behind_name(_missing_name(raised))
        return earlier.cause if earlier else ""

    def plain_test_ran(self, name: str | None, raised: Raised | None, warned: bool) -> None:
        """Say if a limit or a rule failed it. Its own text, and its exception's, are hidden."""
        self.lacks_a_package |= bool(raised and raised.absent)
        if raised and raised.kind in (*STOPPED, "ReferenceUsed"):
            self._traced.append(f"In the test {name!r}, the code {_WHAT_HAPPENED[raised.kind]}.")
        elif raised:
            self.behind_name(_missing_name(raised))
        elif warned:
            self._traced.append(
                f"In the test {name!r}, the code gave a warning or wrote to stderr, which fails it."
            )

    def test_failed(self) -> None:
        """A demonstration of the set's own fails whenever the answer does, or on purpose."""
        self._suspects = [
            stop.sentence
            for stop in self._stops
            if not stop.origin and (stop.is_students or stop.raised.kind in STOPPED)
        ]

    def notes(self) -> list[str]:
        """The causes of lost marks, and then other cells that went wrong above a failed test."""
        traced = list(dict.fromkeys(self._traced))
        others = [sentence for sentence in self._suspects if sentence not in traced]
        return traced[:_MOST_NOTES] + others[:_MOST_NOTES]

    def _first_cause(self, name: str) -> _Stop | None:
        if not name:
            return None
        defining = [stop for stop in self._stops if notebooks.defines(stop.source, name)]
        naming = [stop for stop in self._stops if _may_bind(stop, name)]
        stop = next(iter(defining[-1:] + naming), None)
        return (stop.origin or stop) if stop else None

    def _what_happened(self, raised: Raised) -> str:
        modules = [name for name in raised.absent if set(name.split(".")) <= self._imports]
        if raised.absent:
            listed = " and ".join(list(dict.fromkeys(modules))[:_MOST_NOTES]) or "a package"
            return f"imports {listed}, which the grader lacks (ModuleNotFoundError)"
        if raised.kind == "SyntaxError":
            python = ".".join(platform.python_version_tuple()[:2])
            return f"has a SyntaxError in the grader's Python {python}: a slip, or newer syntax"
        return _WHAT_HAPPENED.get(raised.kind, f"raised {raised.kind}")


def _missing_name(raised: Raised) -> str:
    found = re.match(r"name '(\w+)' is not defined", raised.detail)
    return found[1] if found and raised.kind == "NameError" else ""


def _may_bind(stop: _Stop, name: str) -> bool:
    """Whether the cell could have made `name`. One that lacked that very name could not."""
    mentioned = re.search(rf"\b{re.escape(name)}\b|import +\*", stop.source)
    return bool(mentioned) and _missing_name(stop.raised) != name
