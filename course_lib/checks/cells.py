"""Cutting the line into cells of known probability, however a distribution is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

#: The probability below each cut, as near as the distribution allows.
_LEVELS = np.array([1, 2.5, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 97.5, 99]) / 100
_MOST_SEPARATE_VALUES = 40
_FEWEST_REFERENCE_DRAWS = 1000


@dataclass(frozen=True)
class Cells:
    cuts: Array
    #: The probability of a value no greater than each cut.
    below: Array
    #: Whether each of some values can occur at all.
    possible: Callable[[Array], Any] = np.isfinite
    #: The number of draws from which `below` was estimated.
    size: float = np.inf
    is_continuous: bool = False


def cells_of(distribution: Any) -> Cells:
    if isinstance(distribution, Mapping):
        return _from_table(distribution)
    if hasattr(distribution, "ppf"):
        return _from_scipy(distribution)
    if callable(cdf := getattr(distribution, "cdf", distribution)):
        return _from_cdf(np.vectorize(cdf, otypes=[float]))
    return _from_draws(reference_draws(distribution))


def reference_draws(draws: Any) -> Array:
    """`draws` as an array with a row for each, or a `ValueError`."""
    try:
        array = np.asarray(draws, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(
            "a target is a SciPy distribution, a CDF, a dictionary of probabilities or an array "
            f"of draws, not {draws!r:.60}"
        ) from None
    if array.ndim not in (1, 2) or len(array) < _FEWEST_REFERENCE_DRAWS:
        raise ValueError(f"reference draws need at least {_FEWEST_REFERENCE_DRAWS:,} rows")
    if not np.isfinite(array).all():
        raise ValueError("reference draws must be finite")
    return array


def _from_table(table: Mapping[float, float]) -> Cells:
    values, chances = np.array(sorted(table.items()), dtype=float).reshape(-1, 2).T
    if not (np.isclose(chances.sum(), 1) and chances.min() >= 0):
        raise ValueError("a target's probabilities must be non-negative, and add up to 1")
    values, below = values[chances > 0], np.cumsum(chances[chances > 0]) / chances.sum()
    midpoints = (values[:-1] + values[1:]) / 2

    def possible(drawn: Array) -> Any:
        return np.isclose(drawn, values[np.searchsorted(midpoints, drawn)])

    kept = np.arange(len(midpoints))
    if len(values) > _MOST_SEPARATE_VALUES:
        kept = np.searchsorted(below[:-2], _LEVELS)
    return _cells(midpoints[kept], below[kept], possible)


def _from_scipy(distribution: Any) -> Cells:
    def possible(drawn: Array) -> Any:
        if hasattr(distribution, "pmf"):
            return distribution.logpmf(np.unique(drawn)) > -np.inf
        return (low <= drawn) & (drawn <= high)

    low, high = distribution.support() if hasattr(distribution, "support") else (-np.inf, np.inf)
    if np.ndim(low):
        raise ValueError("a SciPy target must be one distribution, not an array of them")
    cuts = distribution.ppf(_LEVELS)
    cells = _cells(cuts, distribution.cdf(cuts), possible)
    return replace(cells, is_continuous=not hasattr(distribution, "pmf"))


def _from_cdf(cdf: Callable[[Any], Array]) -> Cells:
    """Finds the quantiles by bisection."""
    reach = 1.0
    while not (cdf(-reach) < _LEVELS[0] and cdf(reach) > _LEVELS[-1]):
        if (reach := 2 * reach) > 1e100:
            raise ValueError("a CDF must rise from 0 to 1, and be defined on the whole line")
    low, high = np.full(len(_LEVELS), -reach), np.full(len(_LEVELS), reach)
    for _ in range(50):
        middle = (low + high) / 2
        is_above = cdf(middle) >= _LEVELS
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    below = cdf(high)
    return replace(_cells(high, below), is_continuous=np.allclose(cdf(low), below))


def _from_draws(draws: Array) -> Cells:
    if draws.ndim != 1:
        raise ValueError("a quantity's reference values must be one number for each draw")
    ordered = np.sort(draws)
    # Just above a value, so that no rounding decides on which side a discrete draw falls.
    cuts = ordered[(_LEVELS * len(draws)).astype(int)]
    cuts = cuts + 1e-9 * np.ptp(cuts) + 1e-12 * abs(cuts)
    if cuts[0] == cuts[-1]:  # nearly all are one value, so set it apart from those on either side
        lower, higher = ordered[ordered < ordered[len(draws) // 2]], ordered[ordered > cuts[0]]
        cuts = (ordered[len(draws) // 2] + np.r_[lower[-1:], higher[:1]]) / 2
    cells = _cells(cuts, np.searchsorted(ordered, cuts, "right") / len(draws), size=len(draws))
    return replace(cells, is_continuous=bool(np.diff(ordered).all()))


def _cells(
    cuts: Array, below: Array, possible: Callable[[Array], Any] = np.isfinite, size: float = np.inf
) -> Cells:
    """Without the cuts that would leave a cell with no probability."""
    kept = (np.diff(below, prepend=0) > 0) & (below < 1)
    if not kept.any():
        raise ValueError("a target must be a valid distribution with more than one likely value")
    return Cells(cuts[kept], below[kept], possible, size)
