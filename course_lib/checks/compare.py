"""Comparing what an answer returned with what was expected."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from course_lib.checks.draws import RandomResult

Pair = tuple[Any, Any]  # what an answer returned, and what was expected

#: A hint, and what the slip makes of the expected value.
_SLIPS: dict[str, Callable[[NDArray[np.float64]], Any]] = {
    "The sign is wrong.": np.negative,
    "This is the logarithm of what the question asks for.": np.log,
    "The question asks for the logarithm of this.": np.exp,
    "This is the square of what the question asks for.": np.square,
    "This is the square root of what the question asks for.": np.sqrt,
    "This is one minus what the question asks for.": lambda value: 1 - value,
    "This is twice what the question asks for.": lambda value: 2 * value,
    "This is half of what the question asks for.": lambda value: value / 2,
}
_CLOSE = "This is close. If you approximate, do it more finely; if not, look for a lost term."


@dataclass(frozen=True)
class Tolerance:
    """A number is right if it is within `relative` × |expected| + `absolute`."""

    relative: float = 1e-6
    absolute: float = 1e-9

    def accepts(self, got: Any, expected: Any, *, of_mistake: bool = False) -> bool:
        """Whether `got` is right. Tuples go part by part; lists and columns count as arrays.

        In what is expected `of_mistake`, a NaN stands for any value that is not finite.
        """
        if isinstance(expected, RandomResult):
            return expected.fault(got) is None
        if isinstance(expected, tuple):
            accepts = partial(self.accepts, of_mistake=of_mistake)
            return _has_parts(got, expected) and all(map(accepts, got, expected))
        a, b = _numbers(got), np.asarray(expected, dtype=float).squeeze()
        if a is None:
            return False
        if a.shape != b.shape:
            return a.size == b.size == 0  # a list of no rows cannot say how long they would be
        with np.errstate(all="ignore"):
            if np.isfinite(b).all():
                return bool((abs(a - b) <= self.absolute + self.relative * abs(b)).all())
            close = np.isclose(a, b, self.relative, self.absolute)
        return bool(
            np.all(close | (np.isnan(b) & (~np.isfinite(a) if of_mistake else np.isnan(a))))
        )

    def is_blind_to(self, expected: Sequence[Any], nearby: Callable[[], Sequence[Any]]) -> bool:
        """Whether the default `absolute` lets 0 pass for a value that is always tiny, or else 0.

        A likelihood may be such a value. So may the rounding error of a true 0, but that changes
        altogether in `nearby`, the results of all but the same inputs.
        """
        if all(isinstance(value, tuple) for value in expected):

            def nearby_values(i: int) -> list[Any]:
                return [each[i] for each in nearby()]

            return any(
                self.is_blind_to(values, partial(nearby_values, i))
                for i, values in enumerate(zip(*expected))
            )
        if self.absolute != Tolerance.absolute:
            return False
        is_positive = False
        for a in map(_numbers, expected):
            if a is None or (np.isfinite(a) & ((a < 0) | (a > self.absolute))).any():
                return False
            is_positive |= bool((np.isfinite(a) & (a > 0)).any())
        return is_positive and all(map(Tolerance(1e-3, 1e-300).accepts, nearby(), expected))

    def right_values(self, pairs: Sequence[Pair], names: Sequence[str]) -> list[str]:
        """Which of a tuple's values are right every time. In the wrong form or order, none is."""
        if not all(_has_parts(*pair) for pair in pairs) or self._out_of_order(pairs):
            return []
        return [
            name
            for i, name in enumerate(names)
            if all(self.accepts(got[i], expected[i]) for got, expected in pairs)
        ]

    def diagnose(self, got: Any, expected: Any, others: Sequence[Pair] = ()) -> str:
        """A hint for slips that any problem invites, or "". It quotes no expected value.

        A slip is named only if it explains the `others` too, and no other slip does.
        """
        if got is None:
            return "Your function returned None. Is a return statement missing?"
        if isinstance(expected, RandomResult):
            fault = expected.fault(got)
            return fault.hint if fault else ""
        if isinstance(expected, tuple):
            if not _has_parts(got, expected):
                return f"The question asks for a tuple of {len(expected)} results."
            others = [(g, e) for g, e in others if is_tuple_of(expected, e) and _has_parts(g, e)]
            if self._out_of_order([(got, expected), *others]):
                return "The right results are in the wrong order."
            i = list(map(self.accepts, got, expected)).index(False)
            return self.diagnose(got[i], expected[i], [(g[i], e[i]) for g, e in others])
        a, b = _numbers(got), np.asarray(expected, dtype=float).squeeze()
        if a is None:
            return "The result should be a real number or an array of them."
        if a.shape != b.shape:
            return "The result has the wrong shape. Check the axis that you sum or loop over."
        if not np.isfinite(a[np.isfinite(b)]).all():
            return "The result holds NaN or infinity. Look for overflow, log(0), 0 × inf or 0 / 0."
        arrays = [(a, b)]
        for x, y in ((_numbers(g), _numbers(e)) for g, e in others):
            # An exception, or a result of another shape, is evidence of some other fault.
            if x is not None and y is not None and x.shape == y.shape:
                arrays.append((x, y))
        with np.errstate(all="ignore"):
            return self._slip(arrays)

    def _out_of_order(self, pairs: Sequence[Pair]) -> bool:
        """Whether some tuple is wrong, and one rearrangement would put them all right."""
        if all(self.accepts(*pair) for pair in pairs):
            return False
        size = len(pairs[0][1])
        orders = permutations(range(size)) if size <= 5 else [tuple(reversed(range(size)))]
        return any(
            all(self.accepts([got[i] for i in order], tuple(expected)) for got, expected in pairs)
            for order in orders
        )

    def _slip(self, arrays: Sequence[Pair]) -> str:
        """The hint that fits every pair of arrays, of which the first is wrong."""
        # Zeros and ones resemble too many things to be evidence of any.
        if not all(np.isin(a, [0, 1]).all() for a, _ in arrays):
            fitting = [
                hint
                for hint, slip in _SLIPS.items()
                if all(self.accepts(a, slip(b)) for a, b in arrays)
            ]
            if fitting:
                return fitting[0] if len(fitting) == 1 else ""
            several = [(a, b) for a, b in arrays if np.count_nonzero(b) > 1]
            if np.count_nonzero(arrays[0][1]) > 1 and all(
                self.accepts(a, b * np.vdot(a, b) / np.vdot(b, b)) for a, b in several
            ):
                return "Every entry is off by the same factor."
        if all(np.allclose(a, b, 0.01, 3 * self.absolute) for a, b in arrays):
            return _CLOSE
        return ""


def detail(got: Any, expected: Any) -> str:
    """The figures behind the first fault in a random result. They suit only a visible example."""
    if isinstance(expected, tuple) and _has_parts(got, expected):
        return next(filter(None, map(detail, got, expected)), "")
    fault = expected.fault(got) if isinstance(expected, RandomResult) else None
    return fault.detail if fault else ""


def is_tuple_of(names: Sequence[str], value: Any) -> bool:
    """Whether `value` is a tuple with an entry for each name."""
    return isinstance(value, tuple) and len(value) == len(names)


def _has_parts(got: Any, expected: tuple[Any, ...]) -> bool:
    is_sequence = isinstance(got, tuple | list) or (isinstance(got, np.ndarray) and got.ndim > 0)
    return is_sequence and len(got) == len(expected)


def _numbers(value: Any) -> NDArray[np.float64] | None:
    try:
        array = np.real_if_close(
            np.asarray(value), tol=1e-9
        )  # as from `np.roots` or `np.linalg.eig`
        real = value is not None and array.dtype.kind in "biufO"
        return array.astype(float).squeeze() if real else None
    except (TypeError, ValueError, OverflowError):
        return None
