"""Giving a result to a judge in the form that the solution's has.

On a list, `==`, `+` and `in` mean something else than on an array, so a judge's verdict holds only
for the form that it was written for. The solution, which it passes, shows which that is.
A conversion can also blind a judge, so the grader checks it: see `grading.other_forms`.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from course_lib.checks.forms import ASSUMED_ANOTHER_TYPE, differs, form_of, in_any_form, in_form
from course_lib.checks.plain_data import leaves, plain

Judge = Callable[..., Any]


@dataclass
class Judging:
    """What the judges of one test cell know and meet. Each goes by the `key` of its part."""

    #: What `learnt` gave for the solution. None if that is not known.
    solution: Mapping[str, Any] | None
    #: Whether results are put in the solution's form.
    converts: bool = True
    #: If they are not, the results that each has read.
    read: dict[str, list[Any]] = field(default_factory=dict)
    #: Those that have passed a NaN or an infinity of a kind that the solution's results lack.
    passed_non_finite: set[str] = field(default_factory=set)

    #: Those that have met a result in another form than the solution's.
    met_another_form: set[str] = field(default_factory=set)
    #: Those that could not read such a result as it came. Their verdict means nothing.
    could_not_read: set[str] = field(default_factory=set)

    def learnt(self) -> dict[str, Any]:
        return {
            part: {"form": form_of(results), "non_finite": sorted(_non_finite(results))}
            for part, results in self.read.items()
        }

    def verdict(self, part: str, judge: Judge, result: Any, *arguments: Any) -> Any:
        def noting(result: Any) -> Any:
            copy = plain(result)  # the judge may change it
            mistake = judge(result, *arguments)
            self.read.setdefault(part, []).append(copy)
            return mistake

        if self.solution is None:
            return in_any_form(noting, result)
        if not (ours := self.solution.get(part)):
            return in_any_form(judge, result, *arguments)
        is_odd = _non_finite(result).difference(ours["non_finite"])
        converted = in_form(plain(result), ours["form"])
        if is_other := differs(converted, result):
            self.met_another_form.add(part)
        if not self.converts:
            try:
                return noting(result)
            except Exception:
                self.could_not_read.add(part)
                return None
        try:
            mistake = judge(converted, *arguments)
        except ASSUMED_ANOTHER_TYPE as error:
            if not is_other:
                raise
            try:
                mistake = judge(result, *arguments)
            except Exception:
                raise error from None
        if is_odd and not mistake:
            self.passed_non_finite.add(part)
        return mistake


_judging: ContextVar[Judging | None] = ContextVar("judging", default=None)


@contextmanager
def judging(solution: Mapping[str, Any] | None, *, converts: bool = True) -> Iterator[Judging]:
    """It applies to the parts that are defined within this, whenever they are judged."""
    token = _judging.set(current := Judging(solution, converts))
    try:
        yield current
    finally:
        _judging.reset(token)


def key(function: str, kind: str) -> str:
    return f"{function}/{kind}"


def adapted(judge: Judge, part: str) -> Judge:
    """Outside `judging`, it gets a result as it came, or failing that in a form that it reads."""
    current = _judging.get() or Judging({})
    return lambda result, *arguments: current.verdict(part, judge, result, *arguments)


def _non_finite(result: Any) -> set[str]:
    """Which of "nan", "inf" and "-inf" it holds."""
    kinds: set[str] = set()
    for leaf in leaves(result):
        if isinstance(leaf, float | complex | np.inexact | np.ndarray):
            array = np.asarray(leaf)
            if array.dtype.kind in "fc" and (odd := array[~np.isfinite(array)]).size:
                parts = np.unique([odd.real, odd.imag])
                kinds.update(map(str, parts[~np.isfinite(parts)]))
    return kinds
