"""Marking an answer on a problem's hidden parts."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from course_lib.checks import answers, seeds
from course_lib.checks.answers import Raised, Remote
from course_lib.checks.compare import Tolerance, is_tuple_of
from course_lib.checks.forms import MALFORMED
from course_lib.checks.messages import right_and_wrong
from course_lib.checks.plain_data import leaves
from course_lib.checks.portable import is_portable
from course_lib.checks.results import PartResult

Arguments = Mapping[str, Any]
Function = Callable[..., Any]
MakeCase = Callable[[np.random.Generator], Arguments]
Mistake = tuple[str, str]  # a name, which may be empty, and a hint


@dataclass(frozen=True)
class Part:
    kind: str
    marks: float
    makers: tuple[MakeCase, ...]
    cases: int
    judge: Function | None

    def inputs(self, function: str) -> list[Arguments]:
        """Those that carry the marks."""
        rng = seeds.generator(f"{function}/{self.kind}")
        return [self.draw(rng, number) for number in range(self.cases)]

    def draw(self, rng: np.random.Generator, number: int) -> Arguments:
        """The makers take turns, so every course has cases of each."""
        return self.makers[number % len(self.makers)](rng)


def expected_of(reference: Function, arguments: Arguments) -> Any:
    """It works on a copy, or by sorting its input, say, it would do the answer's work."""
    return reference(*deepcopy(list(arguments.values())))


@dataclass
class _Case:
    """An input, and what the reference and each named mistake make of it."""

    arguments: Arguments
    expected: Any
    imitations: dict[str, Any] = field(default_factory=dict)


Trial = list[tuple[_Case, Any]]  # each case, and what the answer made of it


def _nearby(reference: Function, case: _Case) -> Any:
    """What is expected if the last digits of the input change. Whole numbers may be labels."""

    def nudged(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(nudged, value))
        if isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype == float):
            return value * (1 - 1e-12 * (value % 1 != 0))
        return value

    try:
        with np.errstate(all="ignore"):
            return expected_of(reference, {k: nudged(v) for k, v in case.arguments.items()})
    except MALFORMED:
        return case.expected


class Marker:
    def __init__(
        self,
        name: str,
        answer: Any,
        tolerance: Tolerance,
        hints: Mapping[str, str],
        returns: Sequence[str] = (),
    ) -> None:
        self._name, self._answer, self._tolerance, self._hints = name, answer, tolerance, hints
        self._returns = returns
        self._memo = answer.take_memo() if isinstance(answer, Remote) else {}

    def mark(
        self, parts: Sequence[Part], reference: Function | None, mistakes: Mapping[str, Function]
    ) -> list[PartResult]:
        if obstacle := answers.obstacle(self._name, self._answer):
            return [PartResult(part.kind, part.marks, False, *obstacle) for part in parts]
        trials = {part: self._try(part, reference) for part in parts if not part.judge}
        wrong = {part: self._first_wrong(trial) for part, trial in trials.items()}
        passed = [pair for part, trial in trials.items() if not wrong[part] for pair in trial]
        failed = [pair for part, trial in trials.items() if wrong[part] for pair in trial]
        results = []
        for part in parts:
            mistake, right = None, []
            if part.judge:
                mistake = self._judge(part, part.judge)
            elif first := wrong[part]:
                evidence = trials[part] + passed
                named = self._named(evidence, failed, mistakes)
                mistake = named or self._general(*first, evidence)
                right = self._right_values(trials[part])
            results.append(self._result(part, mistake, right))
        return results

    def _result(self, part: Part, mistake: Mistake | None, right: Sequence[str]) -> PartResult:
        if not mistake:
            return PartResult(part.kind, part.marks, True, earned=part.marks)
        earned = part.marks * len(right) / len(self._returns) if right else 0
        values = right_and_wrong(right, self._returns)
        return PartResult(part.kind, part.marks, False, *mistake, earned, values)

    def _right_values(self, trial: Trial) -> list[str]:
        if not self._returns:
            return []
        pairs = [(got, case.expected) for case, got in trial]
        return self._tolerance.right_values(pairs, self._returns)

    def _generate(self, part: Part) -> list[Arguments]:
        return part.inputs(self._name)

    def _begin(self) -> None:
        if isinstance(self._answer, Remote):
            self._answer.begin()

    def _try(self, part: Part, reference: Function | None) -> Trial:
        if reference is None:
            raise ValueError("hidden parts need a reference: call compare_with")
        before = seeds.global_state()
        cases, pickles = self._memo.get(part.kind) or (
            [_Case(a, expected_of(reference, a)) for a in self._generate(part)],
            [],
        )
        if self._tolerance.is_blind_to(
            [case.expected for case in cases], lambda: [_nearby(reference, case) for case in cases]
        ):
            raise ValueError(
                f"the results of {part.kind!r} are so small that 0 would pass: "
                "give Problem another tolerance, such as absolute=0"
            )
        if self._returns and not all(is_tuple_of(self._returns, case.expected) for case in cases):
            raise ValueError(f"the reference must return a tuple of {', '.join(self._returns)}")
        # A function among the arguments might remember its calls, so it serves one student only.
        # So do cases from a global generator: not to draw them again would change later draws.
        given = leaves([case.arguments for case in cases])
        are_portable = all(is_portable(value) for value in given if callable(value))
        if is_shared := are_portable and seeds.global_state() == before:
            self._memo[part.kind] = cases, pickles
        self._begin()
        inputs = [case.arguments for case in cases]
        results = answers.call_each(
            self._answer, inputs, quiet=True, pickles=pickles if is_shared else None
        )
        trial = list(zip(cases, results))
        return trial[-1:] if any(map(answers.ends_the_part, results)) else trial

    def _judge(self, part: Part, judge: Function) -> Mistake | None:
        self._begin()
        cases = self._generate(part)
        for arguments, got in zip(cases, answers.call_each(self._answer, cases, quiet=True)):
            if isinstance(got, Raised) or got is None:
                return self._general(got, None)
            try:
                mistake = judge(got, *arguments.values())
            except MALFORMED:
                return "", "The result does not have the form that the question asks for."
            if mistake:
                return mistake, self._hints[mistake]
        return None

    def _first_wrong(self, trial: Trial) -> tuple[Any, Any] | None:
        pairs = ((got, case.expected) for case, got in trial)
        return next((pair for pair in pairs if not self._tolerance.accepts(*pair)), None)

    def _named(
        self, evidence: Trial, further: Trial, mistakes: Mapping[str, Function]
    ) -> Mistake | None:
        """The one mistake that explains all the `evidence`. The `further` results break a tie.

        They do no more than that, since an answer may have another fault in another part.
        """

        def explains(name: str, case: _Case, got: Any) -> bool:
            if name not in case.imitations:
                case.imitations[name] = answers.call(
                    mistakes[name], case.arguments, quiet=True, as_is=True
                )
            if isinstance(imitation := case.imitations[name], Raised):
                return isinstance(got, Raised) and got.kind == imitation.kind
            return self._tolerance.accepts(got, imitation, of_mistake=True)

        fitting = [name for name in mistakes if all(explains(name, *pair) for pair in evidence)]
        if len(fitting) > 1:
            fitting = [name for name in fitting if all(explains(name, *pair) for pair in further)]
        return (fitting[0], self._hints[fitting[0]]) if len(fitting) == 1 else None

    def _general(self, got: Any, expected: Any, evidence: Trial | None = None) -> Mistake:
        if isinstance(got, Raised):
            return got.mistake
        others = [(result, case.expected) for case, result in evidence or []]
        return "", self._tolerance.diagnose(got, expected, others)
