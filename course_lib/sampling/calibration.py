"""Simulation-based calibration: a test of the code that draws from a posterior.

Chapter 17 of the book. The method is that of Cook, Gelman and Rubin (2006), with the ranks of
Talts et al. (2018) and the test quantities of Modrák et al. (2025).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, bdtrc

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array


@dataclass(frozen=True, eq=False)
class Calibration:
    """Where true values fell among posterior draws, in many simulated data sets.

    Attributes
    ----------
    ranks : ndarray of shape (n_simulations, k)
        For each of k quantities, how many of the draws were below the true value. If the draws
        are right, every rank from 0 to `n_draws` is equally likely.
    n_draws : int
        The number of draws with which each true value was compared.
    """

    ranks: NDArray[np.intp]
    n_draws: int

    @property
    def counts(self) -> NDArray[np.intp]:
        """The histograms of the ranks, of shape (k, n_draws + 1)."""
        return np.array([np.bincount(r, minlength=self.n_draws + 1) for r in self.ranks.T])

    @property
    def p_values(self) -> Array:
        """For each quantity, a p-value for the hypothesis that its ranks are uniform.

        The number of ranks up to r is then binomial. We test it for each r, and multiply the
        smallest p-value by the number of tests, which errs on the side of passing.
        """
        n = len(self.ranks)
        observed = self.counts.cumsum(axis=1)[:, :-1]
        chance = np.arange(1, self.n_draws + 1) / (self.n_draws + 1)
        as_few, as_many = bdtr(observed, n, chance), bdtrc(observed - 1, n, chance)
        two_sided = 2 * np.minimum(as_few, as_many)
        return np.minimum(1, self.n_draws * two_sided.min(axis=1))

    def __repr__(self) -> str:
        shown = ", ".join(f"{p:.2g}" for p in self.p_values)
        return f"{len(self.ranks)} simulations; p-values for uniform ranks: {shown}"


def simulation_based_calibration(
    simulate: Callable[[np.random.Generator], tuple[ArrayLike, Any]],
    fit: Callable[[Any, np.random.Generator], ArrayLike],
    n_simulations: int = 200,
    *,
    n_draws: int = 19,
    quantities: Callable[[Array, Any], ArrayLike] | None = None,
    rng: int | np.random.Generator | None = None,
) -> Calibration:
    """Test whether `fit` draws from the posterior of the model that `simulate` describes.

    Parameters
    ----------
    simulate : callable
        ``simulate(rng)`` returns ``(theta, data)``: d parameters drawn from the prior, and data
        of any kind drawn given them.
    fit : callable
        ``fit(data, rng)`` returns posterior draws, of shape (draws, d) or (chains, draws, d).
        With one parameter, shape (draws,) serves too.
    n_simulations : int
        How many data sets to simulate and fit.
    n_draws : int
        How many of each fit's draws to keep, evenly spaced. They must be nearly independent, so
        a Markov chain's effective sample size should be several times this number.
    quantities : callable, optional
        ``quantities(thetas, data)`` takes parameters of shape (m, d), and returns the values
        to rank, of shape (m,) or (m, k). By default the parameters themselves are ranked, and
        a `fit` that ignores the data and draws from the prior passes. The log-likelihood
        catches that fault, and many others.
    rng : seed or Generator, optional

    Returns
    -------
    Calibration

    Examples
    --------
    A coin with a flat prior is flipped ten times. The second fit forgets the tails.

    >>> def simulate(rng):
    ...     theta = rng.random()
    ...     return theta, rng.binomial(10, theta)
    >>> def right(heads, rng):
    ...     return rng.beta(1 + heads, 11 - heads, size=19)
    >>> def wrong(heads, rng):
    ...     return rng.beta(1 + heads, 1, size=19)
    >>> simulation_based_calibration(simulate, right, rng=0).p_values > 1e-6
    array([ True])
    >>> simulation_based_calibration(simulate, wrong, rng=0).p_values > 1e-6
    array([False])
    """
    n_simulations = inputs.count(n_simulations, "n_simulations", least=1, most=10**6)
    n_draws = inputs.count(n_draws, "n_draws", least=1, most=10**5)
    rng = np.random.default_rng(rng)

    ranks: list[NDArray[np.intp]] = []
    for _ in range(n_simulations):
        theta, data = _parameters_and_data(simulate(rng))
        draws = _thinned(fit(data, rng), n_draws, len(theta))
        values = np.vstack([theta, draws])
        if quantities is not None:
            values = _row_for_each(quantities(values, data), len(values))
        ranks.append(_rank(values[0], values[1:], rng))
        if len(ranks[-1]) != len(ranks[0]):
            raise ValueError(
                "simulate and quantities must give the same number of values every time, "
                f"but gave {len(ranks[0])} and then {len(ranks[-1])}"
            )
    return Calibration(np.array(ranks), n_draws)


def _rank(truth: Array, draws: Array, rng: np.random.Generator) -> NDArray[np.intp]:
    """Ties are broken at random, or a whole-number parameter would always rank too low."""
    below, tied = np.sum(draws < truth, axis=0), np.sum(draws == truth, axis=0)
    return below + rng.integers(tied + 1)


def _parameters_and_data(simulated: Any) -> tuple[Array, Any]:
    if not isinstance(simulated, tuple | list) or len(simulated) != 2:
        raise ValueError("simulate must return a pair: the parameters, and the data")
    theta = inputs.vector(simulated[0], "the parameter vector from simulate")
    if not len(theta):
        raise ValueError("simulate must return at least one parameter")
    return theta.copy(), simulated[1]


def _thinned(fitted: ArrayLike, n_draws: int, d: int) -> Array:
    draws = inputs.numbers(fitted, "the result of fit")
    if draws.ndim == 1 and d == 1:
        draws = draws[:, None]
    if draws.ndim not in (2, 3) or draws.shape[-1] != d:
        raise ValueError(
            f"fit must return draws of shape (draws, {d}) or (chains, draws, {d}), "
            f"to match the parameters from simulate, not {draws.shape}"
        )
    pooled = draws.reshape(-1, d)
    if len(pooled) < n_draws:
        raise ValueError(f"n_draws is {n_draws}, but fit returned only {len(pooled)} draws")
    # The last draw of each of n_draws equal stretches.
    return pooled[np.arange(1, n_draws + 1) * len(pooled) // n_draws - 1]


def _row_for_each(computed: ArrayLike, m: int) -> Array:
    values = inputs.numbers(computed, "the result of quantities", allow=-np.inf)
    if values.ndim not in (1, 2) or len(values) != m or not values.size:
        raise ValueError(
            f"quantities was given {m} rows of parameters, and must return shape ({m},) or "
            f"({m}, k), not {values.shape}"
        )
    return values.reshape(m, -1)
