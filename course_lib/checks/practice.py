"""Finding a small input on which an answer fails, among inputs that carry no marks.

They come from the same `make_case` as the hidden ones, but from the seeds 0, 1, 2 and so on.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course_lib.checks import display
from course_lib.checks.answers import Raised
from course_lib.checks.compare import Tolerance
from course_lib.checks.definitions import Definition
from course_lib.checks.examples import Example, VisibleCheck
from course_lib.checks.failures import Examiner, Failure
from course_lib.checks.marked_inputs import MarkedInputs
from course_lib.checks.marker import Arguments, Mistake, Part, expected_of
from course_lib.checks.rounding import rounded

_FEWEST_DRAWN, _MOST_DRAWN = 24, 200
_SMALL = 30  # numbers; with so few, an input of the right kind is better than any visible example
_MUCH_THE_SAME = Tolerance(relative=0.05, absolute=0.01)

#: Calls the student's function. It is also told how many calls share a part's time.
Attempt = Callable[[Arguments, int], Any]


@dataclass(frozen=True)
class _Case:
    arguments: Arguments
    expected: Any


class Practice:
    """The inputs of one problem that a student may see. One object serves a whole class.

    `define` runs the test cell afresh, since a judge may remember what it has seen.
    """

    def __init__(self, define: Callable[[], Definition], marked: MarkedInputs) -> None:
        self._define, self._marked = define, marked
        self._problem = define()
        self.name = self._problem.name
        self._seeds: dict[str, list[int]] = {}
        self._cases: dict[tuple[str, int, bool], _Case | None] = {}

    def failures(self, attempt: Attempt, mistakes: dict[str, Mistake]) -> dict[str, Failure]:
        """A failure for each part, if one is found. `mistakes` has what each failed part was told.

        One that fails in the way that the hint says is preferred to any other.
        """
        found: dict[str, Failure] = {}
        examples: list[Failure] | None = None
        for part in self._problem.parts:
            if part.kind not in mistakes:
                continue
            mistake = mistakes[part.kind]
            best = self._search(attempt, part, mistake)
            is_handy = best and best.can_be_pasted and best.size <= _SMALL
            if not best or not is_handy or not best.bears_out(*mistake):
                if examples is None:
                    examples = list(self._failed_examples(attempt))
                by_kind = sorted(examples, key=lambda e: not e.example.startswith(part.kind))
                best = self._best(best, by_kind, found, mistake)
            if best:
                found[part.kind] = replace(best, is_another_fault=not best.bears_out(*mistake))
        return found

    def _best(
        self,
        drawn: Failure | None,
        examples: list[Failure],
        used: dict[str, Failure],
        mistake: Mistake,
    ) -> Failure | None:
        """A visible example can always be reproduced, but it may show some other fault."""
        hint = self._problem.hints.get(mistake[0])
        calls = {failure.call for failure in used.values()}
        unused = [example for example in examples if example.call not in calls]
        alike = [example for example in unused if hint and hint in example.hint]
        if drawn and drawn.can_be_pasted:
            choices = [*sorted([drawn, *alike], key=lambda failure: failure.size), *unused]
        else:
            choices = [*alike, *unused, *filter(None, [drawn])]
        choices += examples
        fitting = [failure for failure in choices if failure.bears_out(*mistake)]
        return next(iter(fitting or choices), None)

    def _search(self, attempt: Attempt, part: Part, mistake: Mistake) -> Failure | None:
        """The first failure that bears the hint out; or if none does, the first of all."""
        seeds, was_slow = self._seeds_to_try(part), mistake[0] in ("time", "callbacks")
        if was_slow:
            seeds = list(dict.fromkeys([*seeds[:1], *seeds[len(seeds) // 2 :][:1], *seeds[-1:]]))
        chosen: tuple[int, Failure] | None = None
        for seed in seeds:
            if not (case := self._case(part, seed, short=False)):
                continue
            got = attempt(case.arguments, part.cases)
            if isinstance(got, Raised) and got.kind in ("time", "total_time") and not was_slow:
                break  # the marks were lost to something else
            if failure := self._examined(part, case, got):
                if isinstance(got, Raised) and got.mistake[0]:  # trying again would be slow
                    return failure
                if failure.bears_out(*mistake):
                    chosen = seed, failure
                    break
                chosen = chosen or (seed, failure)
        if not chosen:
            return None
        return self._shortened(attempt, part, *chosen) or chosen[1]

    def _shortened(self, attempt: Attempt, part: Part, seed: int, long: Failure) -> Failure | None:
        """The same failure, on numbers with fewer digits."""
        if part.judge or not long.can_be_pasted or not (case := self._case(part, seed, short=True)):
            return None
        short = self._examined(part, case, attempt(case.arguments, part.cases))
        return short if short and _outline(short) == _outline(long) else None

    def _examined(self, part: Part, case: _Case, got: Any) -> Failure | None:
        examiner = Examiner(self._problem)
        if not part.judge:
            return examiner.compared(case.arguments, got, case.expected)
        (judge,) = (fresh.judge for fresh in self._define().parts if fresh.kind == part.kind)
        assert judge
        return examiner.judged(case.arguments, got, judge)

    def _seeds_to_try(self, part: Part) -> list[int]:
        """Those of the smallest inputs, and as many of the rest, since a fault may need size."""
        if part.kind not in self._seeds:
            sizes = {}
            for seed in range(min(max(8 * part.cases, _FEWEST_DRAWN), _MOST_DRAWN)):
                if (arguments := self._draw(part, seed)) is not None:
                    sizes[seed] = display.size(arguments)
            ordered, few = sorted(sizes, key=sizes.__getitem__), max(part.cases, 4)
            step = max(len(ordered[few:]) // few, 1)
            self._seeds[part.kind] = ordered[:few] + sorted(
                ordered[: few - 1 : -step], key=ordered.index
            )
        return self._seeds[part.kind]

    def _draw(self, part: Part, seed: int) -> Arguments | None:
        with suppress(Exception):  # it may take its cases from a list, which has run out
            arguments = part.draw(np.random.default_rng(seed), seed)
            return None if arguments in self._marked else arguments
        return None

    def _case(self, part: Part, seed: int, *, short: bool) -> _Case | None:
        key = part.kind, seed, short
        if key in self._cases:
            return self._cases[key]
        case = self._short_case(part, seed) if short else self._solved(part, self._draw(part, seed))
        # A function among the arguments might remember its calls, so it serves one student only.
        if case is None or display.can_be_typed(case.arguments):
            self._cases[key] = case
        return case

    def _short_case(self, part: Part, seed: int) -> _Case | None:
        long = self._case(part, seed, short=False)
        if long is None or (arguments := rounded(long.arguments)) in self._marked:
            return None
        short = self._solved(part, arguments)
        with suppress(TypeError, ValueError):  # a random result cannot be compared in this way
            if short and _MUCH_THE_SAME.accepts(short.expected, long.expected):
                return short
        return None

    def _solved(self, part: Part, arguments: Arguments | None) -> _Case | None:
        if arguments is None:
            return None
        if part.judge or not self._problem.reference:
            return _Case(arguments, None)
        with suppress(Exception), np.errstate(all="ignore"):  # then this input is of no use
            return _Case(arguments, expected_of(self._problem.reference, arguments))
        return None

    def _failed_examples(self, attempt: Attempt) -> Iterator[Failure]:
        """The visible examples that fail, each with the hint that the student's check gives."""
        problem = self._define()
        results: list[tuple[Example, Any]] = []
        for example in problem.examples:
            if example.arguments not in self._marked:
                got = example.viewed(attempt(example.arguments, 1))
                results.append((example, got))
                if isinstance(got, Raised) and got.mistake[0]:
                    break
        check = VisibleCheck(problem.name, problem.tolerance, problem.hints, problem.returns, ())
        for example, got in results:
            failure = Examiner(problem).compared(
                example.arguments, got, example.expected, is_view=bool(example.view)
            )
            if failure:
                others = [pair for pair in results if pair[0] is not example]
                hint = "" if isinstance(got, Raised) else check.hint(example, got, others)
                yield replace(failure, example=example.kind, hint=hint)


def _outline(failure: Failure) -> tuple[str, list[bool]]:
    """The kind of exception, and which pieces are right."""
    return failure.stop, [piece.right for piece in failure.pieces]
