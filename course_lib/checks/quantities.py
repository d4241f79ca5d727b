"""Functions of a draw whose distribution or mean is known, and how far draws stray from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from course_lib.checks.cells import cells_of

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Fault:
    """What is wrong with a random result.

    Feedback puts the `hint` of a hidden input above another input. So figures belong in the
    `detail`, and so does a direction: one mistake may be too high here and too low there.
    """

    hint: str
    detail: str = ""


class Feature(ABC):
    """A function of a draw, from which we take some averages whose true values are known."""

    name: str
    function: Callable[[Array], Any]
    #: The true value of each average.
    truth: Array
    #: Whether it is known that no single value has any probability.
    is_continuous = False

    def values(self, draws: Array) -> Array:
        """One finite number for each draw, or else a `ValueError`."""
        with np.errstate(all="ignore"):
            values = np.asarray(self.function(draws), dtype=float)
        if values.shape != (len(draws),) or not np.isfinite(values).all():
            raise ValueError(f"{self.name} must give one finite number for each draw")
        return values

    def allows(self, values: Array) -> bool:
        """Whether every value is possible."""
        return True

    def bulk(self, averages: Array) -> NDArray[np.intp]:
        """The positions of the averages that do not rest on a few visits to a tail."""
        return np.arange(len(averages))

    @abstractmethod
    def averages(self, values: Array, weights: Array | None = None) -> Array:
        """The averages of each row of `values`, as a row. The weights of a row add up to 1."""

    @abstractmethod
    def variances(self, values: Array, averages: Array) -> Array:
        """The variance of what is averaged, over all the `values`."""

    @abstractmethod
    def surprise(self, averages: Array, size: float) -> Array:
        """For each average, −log of the chance that `size` independent draws stray so far."""

    @abstractmethod
    def fault(self, averages: Array, worst: int) -> Fault:
        """What to say, if the average at the position `worst` has strayed too far."""


class Quantity(Feature):
    """A function of the draws, with a known distribution.

    The line is cut into cells, and each run of neighbouring cells must get its share of the draws.

    Parameters
    ----------
    name : str
        What a hint calls it, as in "the distance from 0".
    function : callable
        From all the draws to one number for each.
    distribution
        A SciPy distribution, a CDF, a dictionary from values to probabilities, or an array of
        independent reference values.
    hint : str, optional
        What to say if it is wrong, in place of "too high", "too spread out" and the like.
    """

    def __init__(
        self, name: str, function: Callable[[Array], Any], distribution: Any, hint: str = ""
    ) -> None:
        self.name, self.function, self._hint = name, function, hint
        self._cells = cells_of(distribution)
        self.is_continuous = self._cells.is_continuous
        self._cuts, below = self._cells.cuts, self._cells.below
        # Each run goes from one edge to a later one. The edges are −∞ and the cuts, since a run
        # up to +∞ has the right share just when the rest of the line does.
        self._start, self._end = np.triu_indices(len(self._cuts) + 1, k=1)
        self.truth = self._runs(np.r_[0, below])

    def allows(self, values: Array) -> bool:
        return bool(np.all(self._cells.possible(values)))

    def bulk(self, averages: Array) -> NDArray[np.intp]:
        off_centre = abs(averages[: len(self._cuts)] - 0.5)  # for the share below each cut
        return np.flatnonzero(off_centre <= max(0.35, off_centre.min()))

    def averages(self, values: Array, weights: Array | None = None) -> Array:
        below = np.zeros((len(values), len(self._cuts) + 1))
        for edge, cut in enumerate(self._cuts, start=1):
            if weights is None:
                below[:, edge] = (values <= cut).sum(axis=1) / values.shape[1]
            else:
                below[:, edge] = (values <= cut) @ weights
        return self._runs(below)

    def variances(self, values: Array, averages: Array) -> Array:
        return averages * (1 - averages)

    def surprise(self, averages: Array, size: float) -> Array:
        """Hoeffding's (1963) bound, in its Kullback–Leibler form. It holds for any size."""
        reference = self._cells.size
        if reference == np.inf:
            return size * _divergence(averages, self.truth)
        # Reference draws stray too, so both samples are compared with their pooled share.
        pooled = (size * averages + reference * self.truth) / (size + reference)
        return size * _divergence(averages, pooled) + reference * _divergence(self.truth, pooled)

    def fault(self, averages: Array, worst: int) -> Fault:
        start, end = self._start[worst], self._end[worst]
        where = f"at most {self._cuts[end - 1]:.3g}"
        if start:
            where = f"above {self._cuts[start - 1]:.3g} and {where}"
        shares = f"{averages[worst]:.1%} are {where}, and {self.truth[worst]:.1%} should be."
        if self._hint:
            return Fault(self._hint)
        return Fault(
            f"The distribution of {self.name} is off, by more than chance can explain.",
            f"On this input it {self._manner(averages)}: {shares}",
        )

    def _runs(self, below: Array) -> Array:
        return np.clip(below[..., self._end] - below[..., self._start], 0, 1)

    def _manner(self, averages: Array) -> str:
        """A direction is named only if nearly all of the gap between the two CDFs points in it."""
        below = self._cells.below
        gap = averages[: len(below)] - below
        shift, spread = gap.sum(), gap @ np.sign(0.5 - below)
        if abs(shift) > 0.9 * abs(gap).sum():
            return "lies too low" if shift > 0 else "lies too high"
        if abs(spread) > 0.9 * abs(gap).sum():
            return "is too wide" if spread > 0 else "is too narrow"
        return "has the wrong shape"


class Expectation(Feature):
    """A function of the draws, with a known mean. Alone, it says nothing of their shape.

    Parameters
    ----------
    name : str
        What a hint calls it, as in "x²".
    function : callable
        From all the draws to one number for each. It should not have heavy tails.
    mean, std : float
        Its mean and standard deviation under the target. The second may be an overestimate.
    """

    def __init__(
        self, name: str, function: Callable[[Array], Any], mean: float, std: float
    ) -> None:
        if not (np.isfinite(mean) and 0 < std < np.inf):
            raise ValueError(f"{name} needs a finite mean and a positive, finite std")
        self.name, self.function, self.truth, self._std = name, function, np.array([mean]), std

    def averages(self, values: Array, weights: Array | None = None) -> Array:
        return np.average(values, axis=1, weights=weights)[:, None]

    def variances(self, values: Array, averages: Array) -> Array:
        return np.array([values.var()])

    def surprise(self, averages: Array, size: float) -> Array:
        """As for a Gaussian of twice the variance, since a skewed mean has a longer tail."""
        return size * ((averages - self.truth) / self._std) ** 2 / 4

    def fault(self, averages: Array, worst: int) -> Fault:
        direction = "high" if averages[0] > self.truth[0] else "low"
        return Fault(
            f"The mean of {self.name} is off, by more than chance can explain.",
            f"On this input it is too {direction}: {averages[0]:.4g}, not {self.truth[0]:.4g}.",
        )


def _divergence(share: Array, chance: Array) -> Array:
    """The Kullback–Leibler divergence between two coins."""
    share, chance = (np.clip(p, 1e-15, 1 - 1e-15) for p in (share, chance))
    return share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
