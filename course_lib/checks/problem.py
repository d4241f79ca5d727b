"""The test cell of one problem: visible examples, and hidden parts that carry the marks."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.checks import answers
from course_lib.checks.answers import Raised
from course_lib.checks.compare import Tolerance
from course_lib.checks.marker import MALFORMED, Arguments, Function, Marker, Part
from course_lib.checks.messages import explain
from course_lib.checks.results import CheckFailed, Marks, Report


@dataclass(frozen=True)
class _Example:
    kind: str
    arguments: Arguments
    expected: Any
    view: Function | None
    mistakes: Mapping[str, Any]


class Problem:
    """Checks the function `name`, which a student has defined in `namespace`.

    Parameters
    ----------
    name : str
    namespace : mapping
        The notebook's ``globals()``.
    reread : mapping of str to str
        The title of each section that teaches it, and its address under ``book/``.
    hints : mapping of str to str
        What to say about each named mistake.
    relative, absolute : float
        The tolerance.
    """

    def __init__(
        self,
        name: str,
        namespace: Mapping[str, Any],
        *,
        reread: Mapping[str, str],
        hints: Mapping[str, str] | None = None,
        relative: float = Tolerance.relative,
        absolute: float = Tolerance.absolute,
    ) -> None:
        self._name = name
        self._answer: Any = namespace.get(name)
        self._reread, self._hints = reread, hints or {}
        self._tolerance = Tolerance(relative, absolute)
        self._examples: list[_Example] = []
        self._parts: list[Part] = []
        self._reference: Function | None = None
        self._mistakes: Mapping[str, Function] = {}

    def example(
        self,
        kind: str,
        arguments: Arguments,
        expected: Any,
        /,
        *,
        view: Function | None = None,
        **mistakes: Any,
    ) -> None:
        """Add a visible check. Each other keyword gives the result of a named mistake.

        The arguments are passed in order, with lists turned into arrays. If a result is long,
        or partly random, `view` picks out what to compare.
        """
        arrays = {k: np.array(v) if isinstance(v, list) else v for k, v in arguments.items()}
        self._examples.append(_Example(kind, arrays, expected, view, self._named(mistakes)))

    def compare_with(self, reference: Function, /, **mistakes: Function) -> None:
        """Give the hidden parts their reference. Each keyword is a function with that mistake."""
        self._reference, self._mistakes = reference, self._named(mistakes)

    def part(
        self,
        kind: str,
        marks: float,
        make_case: Callable[[np.random.Generator], Arguments],
        cases: int = 25,
        judge: Function | None = None,
    ) -> None:
        """Add a hidden part, whose marks need the right result on every generated case.

        Where many results are right, ``judge(result, *arguments)`` stands in for the reference.
        It returns the name of a mistake, or None if the result has every required property.
        """
        if any(part.kind == kind for part in self._parts):
            raise ValueError(f"two parts are called {kind!r}")
        self._parts.append(Part(kind, marks, make_case, cases, judge))

    def result(self) -> Marks | None:
        """Run the checks. This must be the value of the cell's last line.

        With hidden parts, return the marks. With none, raise `CheckFailed` on a failure.
        """
        if not self._parts:
            if failure := self._visible_failure():
                raise CheckFailed(failure)
            n = len(self._examples)
            print(
                f"✓ {self._name} passes its {f'{n} visible checks' if n > 1 else 'visible check'}. "
                "The marks come from hidden tests on other inputs."
            )
            return None
        marker = Marker(self._name, self._answer, self._tolerance, self._hints)
        results = marker.mark(self._parts, self._reference, self._mistakes)
        for result in results:
            print("✓" if result.passed else "✗", f"{result.kind} ({result.marks:g})", result.hint)
        return Marks(Report(self._name, dict(self._reread), results))

    def _named(self, mistakes: Mapping[str, Any]) -> Mapping[str, Any]:
        if unknown := mistakes.keys() - self._hints.keys():
            raise ValueError(f"these mistakes have no entry in hints: {sorted(unknown)}")
        return mistakes

    def _visible_failure(self) -> str:
        if obstacle := answers.obstacle(self._name, self._answer):
            return f"✗ {self._name}: {obstacle[1]}"
        for example in self._examples:
            got = answers.call(self._answer, example.arguments, quiet=False)
            if isinstance(got, Raised) and got.mistake[0] == "blank":
                return f"✗ {self._name}: not answered yet (it raises NotImplementedError)."
            if isinstance(got, Raised) and got.mistake[0]:
                return f"✗ {self._name}, on {example.kind}: {got.mistake[1]}"
            if example.view and not isinstance(got, Raised):
                with suppress(*MALFORMED):  # then it fails as it stands
                    got = example.view(got)
            if self._tolerance.accepts(got, example.expected):
                continue
            named = (
                k for k, wrong in example.mistakes.items() if self._tolerance.accepts(got, wrong)
            )
            hint = next(map(self._hints.get, named), None) or self._tolerance.diagnose(
                got, example.expected
            )
            heading = f"✗ {self._name} fails on {example.kind}."
            return explain(heading, example.arguments, example.expected, got, hint, self._reread)
        return ""
