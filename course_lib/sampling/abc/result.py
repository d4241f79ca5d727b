"""What the methods of approximate Bayesian computation return."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.warning import SamplingWarning

#: With fewer effective draws, the Monte Carlo error of a mean exceeds a seventh of the spread.
FEWEST_EFFECTIVE = 50


@dataclass(frozen=True, eq=False, repr=False)
class ABCSample:
    """Weighted draws from an ABC posterior. It prints as a table.

    Attributes
    ----------
    draws : ndarray of shape (n, d)
        A column for each parameter, in the order of the prior.
    weights : ndarray of shape (n,)
        They sum to 1.
    summaries : ndarray of shape (n, k)
        What each draw simulated.
    distances : ndarray of shape (n,)
        The length of ``(summaries - observed) / scale``.
    observed, scale : ndarray of shape (k,)
    tolerance : float
        The tolerance that the draws meet.
    n_simulations : int
        How many simulations were run in all.
    bounds : ndarray of shape (d, 2)
        The ends of each parameter's prior.
    whole : ndarray of shape (d,)
        Whether each parameter is a whole number.
    problems : tuple of str
        What went wrong. Even with none, the tolerance may be too large or the summaries poor.
    generations : tuple of ABCSample
        From `abc_smc`, every complete generation. The first is drawn from the prior.
    """

    draws: Array
    weights: Array
    summaries: Array
    distances: Array
    observed: Array
    scale: Array
    tolerance: float
    n_simulations: int
    bounds: Array
    whole: NDArray[np.bool_]
    problems: tuple[str, ...] = ()
    generations: tuple["ABCSample", ...] = ()

    @property
    def mean(self) -> Array:
        """The weighted mean of each parameter, of shape (d,)."""
        return self.weights @ self.draws

    @property
    def std(self) -> Array:
        """The weighted standard deviation of each parameter, of shape (d,)."""
        return np.sqrt(self.weights @ (self.draws - self.mean) ** 2)

    @property
    def effective_size(self) -> float:
        """The effective sample size of the weights."""
        return float(1 / np.sum(self.weights**2))

    def credible_interval(self, probability: float = 0.95) -> tuple[Array, Array]:
        """The lower and the upper ends of the central intervals, each of shape (d,)."""
        levels = inputs.tails(probability)
        ends = np.empty((2, self.draws.shape[1]))
        for j, column in enumerate(self.draws.T):
            order = np.argsort(column)
            below = np.cumsum(self.weights[order])
            ends[:, j] = column[order][np.searchsorted(below / below[-1], levels)]
        return ends[0], ends[1]

    def sample(self, size: int, rng: int | np.random.Generator) -> Array:
        """Draws picked in proportion to their weights, of shape (size, d)."""
        size = inputs.count(size, "size")
        return np.random.default_rng(rng).choice(self.draws, size, p=self.weights)

    def __repr__(self) -> str:
        lines = [
            f"{len(self.draws):,} draws ({self.effective_size:,.0f} effective) from "
            f"{self.n_simulations:,} simulations; tolerance {self.tolerance:.3g}",
            f"{'parameter':>9}{'mean':>11}{'sd':>11}{'2.5%':>11}{'97.5%':>11}",
        ]
        for j, row in enumerate(zip(self.mean, self.std, *self.credible_interval())):
            lines.append(f"{j:>9}" + "".join(f"{value:>11.4g}" for value in row))
        return "\n".join([*lines, *self.problems])


def too_few_draws(sample: ABCSample, advice: str) -> list[str]:
    """A sentence if the effective sample size is small."""
    if round(sample.effective_size) >= FEWEST_EFFECTIVE:
        return []
    return [f"The effective sample size is only {sample.effective_size:.0f}. {advice}"]


def with_problems(sample: ABCSample, problems: list[str]) -> ABCSample:
    """Add `problems` to the sample's own, with one warning for all of them."""
    if problems:
        warnings.warn(" ".join(problems), SamplingWarning, stacklevel=3)
    return replace(sample, problems=(*sample.problems, *problems))
