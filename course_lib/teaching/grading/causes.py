"""Tracing a failed answer back to the cell that went wrong first.

What is said here reaches the student. Code that has been tested has seen hidden inputs, and could
put them in an exception. So an exception only ever selects among our words and the notebook's own.
"""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from course_lib.checks import removals
from course_lib.checks.answers import STOPPED, Raised
from course_lib.teaching import notebooks
from course_lib.teaching.grading import newer_library, newer_syntax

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
class Fault:
    """An error of a cell, or of a test's call, that need not arise in another kernel."""

    kind: str
    sentence: str
    absent: Sequence[str] = ()  # the modules that the grader lacks
    removed: str = ""  # what the grader's packages no longer have
    is_newer_syntax: bool = False
    missing: str = ""  # the name that was not defined
    line: int = 0  # of the cell
    is_standard: bool = False  # whether Python's own library lacks what the code asked of it
    was_caught: bool = False

    @property
    def clause(self) -> str:
        return self.sentence[0].lower() + self.sentence[1:].removesuffix(".")


@dataclass(frozen=True)
class _Stop:
    """A cell that did not run cleanly."""

    source: str
    raised: Raised
    origin: "_Stop | None"  # the earlier cell that left it without a name that it needed
    is_students: bool
    fault: Fault


class Causes:
    """What went wrong in one run of a notebook."""

    def __init__(self, sources: Sequence[str] = ()) -> None:
        """`sources` are those of the cells that are no tests, in the order in which they run."""
        self._sources, self._below = sources, list(sources)
        self._faults: list[Fault] = []
        self._imports: set[str] = set()
        self._stops: list[_Stop] = []
        self._traced: list[str] = []  # known to lie behind a failure
        self._suspects: list[str] = []  # merely came before one
        self.lacks_a_package = False

    def ran(self, source: str, raised: Raised | None, *, is_students: bool = True) -> None:
        """Record a cell that is no test, and what stopped it if anything did."""
        del self._below[:1]
        self.lacks_a_package |= bool(raised and raised.absent)
        for line in re.findall(r"(?m)^.*\bimport\b.*", source):
            self._imports.update(re.findall(r"\w+", line))
        if raised and raised.kind != "NotImplementedError":
            whose = "The" if is_students else "The set's own"
            fault = self._fault(f"{whose} cell that starts {_start(source)}", raised, source)
            origin = self._first_cause(_missing_name(raised))
            self._stops.append(_Stop(source, raised, origin, is_students, fault))
            self._met(fault, raised)

    def behind_name(self, name: str) -> Raised | None:
        """Why there is no `name`, if a cell that should have made it went wrong."""
        stop = self._first_cause(name)
        if stop is None:
            return None
        self._traced.append(stop.fault.sentence)
        return replace(stop.raised, cause=stop.fault.sentence)

    def behind_call(self, function: str, raised: Raised) -> str:
        """A sentence on why a call of `function` raised, or none if the fault is its own."""
        self.lacks_a_package |= bool(raised.absent)
        return self._behind(f"The function {function}", raised)

    def plain_test_ran(self, name: str | None, raised: Raised | None, warned: bool) -> None:
        """Say if a limit or a rule failed it. Its own text, and its exception's, are hidden."""
        self.lacks_a_package |= bool(raised and raised.absent)
        if raised and raised.kind in (*STOPPED, "ReferenceUsed"):
            self._traced.append(f"In the test {name!r}, the code {_WHAT_HAPPENED[raised.kind]}.")
        elif raised:
            self._behind(f"In the test {name!r}, the code", raised)
        elif warned:
            self._traced.append(
                f"In the test {name!r}, the code gave a warning or wrote to stderr, which fails it."
            )
            self._faults.append(Fault("Warning", self._traced[-1]))

    def plain_test_caught(self, name: str | None, raised: Raised) -> None:
        """Record an error that it did not let through, as if it had."""
        known = len(self._faults)
        self.plain_test_ran(name, raised, warned=False)
        self._faults[known:] = [replace(fault, was_caught=True) for fault in self._faults[known:]]

    def take_faults(self) -> list[Fault]:
        """Those of the cell that has just run."""
        faults, self._faults = self._faults, []
        return faults

    def test_failed(self) -> None:
        """A demonstration of the set's own fails whenever the answer does, or on purpose."""
        self._suspects = [
            stop.fault.sentence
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

    def _behind(self, subject: str, raised: Raised) -> str:
        fault = self._fault(subject, raised)
        self._met(fault, raised)
        if earlier := self.behind_name(fault.missing):
            return earlier.cause
        if not (raised.absent or fault.removed or self._made_below(raised)):
            return ""
        self._traced.append(fault.sentence)
        return fault.sentence

    def _met(self, fault: Fault, raised: Raised) -> None:
        """A blank, a limit and a rule are the same for everyone."""
        if raised.frames and raised.frames[0][0] == "<module>":
            fault = replace(fault, line=raised.frames[0][1])
        if not (raised.mistake[0] or fault in self._faults):
            self._faults.append(fault)

    def _fault(self, subject: str, raised: Raised, source: str = "") -> Fault:
        modules = (name for name in raised.absent if set(name.split(".")) <= self._imports)
        absent = list(dict.fromkeys(modules))[:_MOST_NOTES]
        removed, missing = removals.named(raised.detail), _missing_name(raised)
        is_newer = raised.kind == "SyntaxError" and newer_syntax.is_newer(source)
        python = ".".join(platform.python_version_tuple()[:2])
        if raised.absent:
            listed = " and ".join(absent) or "a package"
            what = f"imports {listed}, which the grader lacks (ModuleNotFoundError)"
        elif removed:
            what = f"seems to use {removed}, which the grader's newer packages do not allow"
        elif is_newer:
            what = f"uses syntax that is newer than the grader's Python {python}"
        elif raised.kind == "SyntaxError":
            what = f"has a SyntaxError in the grader's Python {python}"
        elif below := self._made_below(raised):
            what = f"needs {missing}, from the later cell that starts {_start(below)}"
        else:
            what = _WHAT_HAPPENED.get(raised.kind, f"raised {raised.kind}")
        fault = Fault(raised.kind, f"{subject} {what}.", absent, removed, is_newer, missing)
        return replace(fault, is_standard=newer_library.may_explain(raised, self._sources))

    def _made_below(self, raised: Raised) -> str:
        """The first cell yet to run that imports or defines the name which was missing."""
        if not (name := _missing_name(raised)):
            return ""
        imports = re.compile(rf"(?m)^(from +[\w.]+ +)?import\b(.*| *\([^)]*)\b{name}\b")
        makers = (s for s in self._below if imports.search(s) or notebooks.defines(s, name))
        return next(makers, "")


def _start(source: str) -> str:
    return repr(source.strip().partition("\n")[0][:60])


def _missing_name(raised: Raised) -> str:
    found = re.match(r"name '(\w+)' is not defined", raised.detail)
    return found[1] if found and raised.kind == "NameError" else ""


def _may_bind(stop: _Stop, name: str) -> bool:
    """Whether the cell could have made `name`. One that lacked that very name could not."""
    mentioned = re.search(rf"\b{re.escape(name)}\b|import +\*", stop.source)
    return bool(mentioned) and _missing_name(stop.raised) != name
