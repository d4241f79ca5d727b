"""The test cell of one problem: visible examples, and hidden parts that carry the marks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from course_lib.checks import answers, definitions, judges, packing, removals, timing
from course_lib.checks.compare import Tolerance, is_tuple_of
from course_lib.checks.examples import Example, VisibleCheck
from course_lib.checks.marker import Arguments, Function, MakeCase, Marker, Part
from course_lib.checks.results import CheckFailed, Marks, Report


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
    returns : sequence of str
        The names of the values, if the function returns a tuple. Each then earns an equal share
        of a part's marks, unless the part has a judge.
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
        returns: Sequence[str] = (),
        relative: float = Tolerance.relative,
        absolute: float = Tolerance.absolute,
    ) -> None:
        if isinstance(returns, str) or len(set(returns)) != len(returns) or len(returns) == 1:
            raise ValueError("returns must give a different name to each of two or more values")
        self._name, self._returns = name, tuple(returns)
        self._answer: Any = answers.find(name, namespace)
        self._reread, self._hints = reread, hints or {}
        self._tolerance = Tolerance(relative, absolute)
        self._examples: list[Example] = []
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
        or partly random, `view` picks out what to compare. For a random one, `expected` may be
        `Draws`, `WeightedDraws`, a `Chain` or a `NoisyEstimate`, as may what a reference returns.
        """
        if self._returns and not view and not is_tuple_of(self._returns, expected):
            raise ValueError(f"{kind!r} must expect a tuple of {', '.join(self._returns)}")
        arrays = {k: np.array(v) if isinstance(v, list) else v for k, v in arguments.items()}
        self._examples.append(Example(kind, arrays, expected, view, self._named(mistakes)))

    def compare_with(self, reference: Function, /, **mistakes: Function) -> None:
        """Give the hidden parts their reference. Each keyword is a function with that mistake."""
        self._reference, self._mistakes = reference, self._named(mistakes)

    def part(
        self,
        kind: str,
        marks: float,
        make_case: MakeCase | Sequence[MakeCase],
        cases: int = 25,
        judge: Function | None = None,
    ) -> None:
        """Add a hidden part, whose marks need the right result on every generated case.

        `make_case` may be a list of functions, which take turns to make the cases.
        Where many results are right, ``judge(result, *arguments)`` stands in for the reference.
        It returns the name of a mistake, or None if the result has every required property.
        """
        if any(part.kind == kind for part in self._parts):
            raise ValueError(f"two parts are called {kind!r}")
        makers = (make_case,) if callable(make_case) else tuple(make_case)
        if not makers or len(makers) > max(cases, 1):
            raise ValueError(f"{kind!r} needs a function to make cases, and a case for each one")
        judge = judge and judges.adapted(judge, judges.key(self._name, kind))
        self._parts.append(Part(kind, marks, makers, cases, judge))

    def result(self) -> Marks | None:
        """Run the checks. This must be the value of the cell's last line.

        With hidden parts, return the marks. With none, raise `CheckFailed` on a failure.
        """
        if (collected := definitions.being_collected()) is not None:
            collected.append(self._definition())
            return None
        if not self._parts:
            check = VisibleCheck(
                self._name, self._tolerance, self._hints, self._returns, self._reread
            )
            stopwatch = timing.Stopwatch()
            with removals.noticing() as deprecations:
                failure = check.failure(self._answer, self._examples)
            if deprecations:
                print(removals.ADVICE)
            if failure:
                raise CheckFailed(failure)
            if warning := stopwatch.warning():
                print(warning)
            n = len(self._examples)
            print(
                f"✓ {self._name} passes its {f'{n} visible checks' if n > 1 else 'visible check'}. "
                "The marks come from hidden tests on other inputs."
            )
            return None
        marker = Marker(self._name, self._answer, self._tolerance, self._hints, self._returns)
        results = marker.mark(self._parts, self._reference, self._mistakes)
        for result in results:
            print(result)
        return Marks(Report(self._name, dict(self._reread), results))

    @staticmethod
    def check(name: str, namespace: dict[str, Any], packed: str) -> Any:
        """Run the visible checks of `name`, which `course release` has packed into one line."""
        return packing.run(name, namespace, packed)

    def _definition(self) -> definitions.Definition:
        return definitions.Definition(
            self._name,
            self._answer,
            self._tolerance,
            self._hints,
            self._returns,
            self._examples,
            self._parts,
            self._reference,
        )

    def _named(self, mistakes: Mapping[str, Any]) -> Mapping[str, Any]:
        if unknown := mistakes.keys() - self._hints.keys():
            raise ValueError(f"these mistakes have no entry in hints: {sorted(unknown)}")
        return mistakes
