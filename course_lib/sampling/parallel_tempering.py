"""Parallel tempering: Markov chains at several temperatures, which exchange their states.

Follows the chapter "Sequential Monte Carlo and population MCMC", and Geyer (1991).
"""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.tempered import Function, TemperedModel, ladder
from course_lib.sampling.warning import SamplingWarning

_TARGET_ACCEPTANCE = 0.44  # the best rate for a Gaussian in one dimension
_FEWEST_ROUND_TRIPS = 10
_LONGEST_STEP = 1e50


@dataclass(frozen=True, eq=False)
class TemperedChains:
    """One run of parallel tempering, without its warm-up. The hottest chain comes first.

    Attributes
    ----------
    inverse_temperatures : array of shape (chains,)
        Rising to 1.
    all_draws : array of shape (chains, draws, dimensions)
    log_likelihoods : array of shape (chains, draws)
    acceptance : array of shape (chains,)
        The share of Metropolis steps accepted.
    swap_rates : array of shape (chains − 1,)
        The average probability of accepting a swap between each chain and the next.
    round_trips : int
        How often a state went from the hottest chain to the coldest, and back.
    n_evaluations : int
        The number of points at which the likelihood was evaluated.
    problems : list of str
        Reasons not to trust the draws. Also compare runs from several starts, by :func:`rhat`.
    """

    inverse_temperatures: Array
    all_draws: Array
    log_likelihoods: Array
    acceptance: Array
    swap_rates: Array
    round_trips: int
    n_evaluations: int
    problems: list[str]

    @property
    def draws(self) -> Array:
        """From the posterior, with shape (draws, dimensions)."""
        return self.all_draws[-1]


def parallel_tempering(
    log_prior: Function,
    log_likelihood: Function,
    start: ArrayLike,
    n_draws: int,
    inverse_temperatures: ArrayLike,
    *,
    step_size: float = 1.0,
    n_warmup: int | None = None,
    vectorized: bool = False,
    rng: int | np.random.Generator | None = 0,
) -> TemperedChains:
    """Sample a posterior with several modes, by running chains on prior × likelihood^β.

    In a sweep every chain takes a Metropolis step in each parameter, and then alternate pairs of
    neighbouring chains propose to swap states.

    Parameters
    ----------
    log_prior, log_likelihood : callable
        Of a point of shape (dimensions,), up to a constant. The prior must be proper.
    start : array of shape (dimensions,), or (chains, dimensions) with the hottest first
    n_draws : int
        The number of sweeps to keep.
    inverse_temperatures : array of shape (chains,)
        A β for each chain, from 0 to 1 and including 1. ``np.geomspace(0.001, 1, 12)`` is a fair
        first try. The hottest chain must move freely between the modes.
    step_size : float
        The standard deviation of a step. Warm-up tunes it for each chain and parameter.
    n_warmup : int, optional
        Earlier sweeps, which are not kept. By default a quarter of `n_draws`, and at least 200.
    vectorized : bool
        Whether the log densities take shape (n, dimensions) and give (n,), which is quicker.
    rng : seed or Generator

    Examples
    --------
    A reading of θ² puts narrow modes at −2 and 2.

    >>> found = parallel_tempering(
    ...     lambda theta: -(theta**2) / 8,
    ...     lambda theta: -10 * (theta**2 - 4) ** 2,
    ...     start=2.0,
    ...     n_draws=1000,
    ...     inverse_temperatures=np.geomspace(0.001, 1, 8),
    ...     vectorized=True,
    ... )
    >>> bool(0.25 < np.mean(found.draws < 0) < 0.75)
    True
    """
    betas = ladder(inverse_temperatures)
    n_draws = inputs.count(n_draws, "n_draws", least=1, most=10**7)
    if n_warmup is None:
        n_warmup = max(200, n_draws // 4)
    n_warmup = inputs.count(n_warmup, "n_warmup", most=10**7)
    rng = np.random.default_rng(rng)
    model = TemperedModel(log_prior, log_likelihood, vectorized)
    chains = model.evaluate(_starts(start, len(betas)))
    if chains.log_density(betas).min() == -np.inf:
        raise ValueError("the prior or the likelihood is zero at start; start where neither is")
    k, d = chains.points.shape
    step_sizes = np.full((k, d), inputs.positive(step_size, "step_size"))

    draws, log_likelihoods = np.empty((k, n_draws, d)), np.empty((k, n_draws))
    accepted, swap_rates, orders = np.zeros(k), np.zeros(k - 1), []
    moved = np.empty((k, d), dtype=bool)
    for sweep in range(-n_warmup, n_draws):
        for j in range(d):
            steps = np.zeros((k, d))
            steps[:, j] = step_sizes[:, j] * rng.standard_normal(k)
            chains, moved[:, j] = model.metropolis_step(chains, steps, betas, rng)
        probabilities = _swap_probabilities(betas, chains.log_likelihood)
        order = _swap(probabilities, sweep % 2, rng)
        chains = chains.take(order)

        if sweep < 0:
            rate = min(1.0, 4 / np.sqrt(1 + sweep + n_warmup))  # Large changes first, then small.
            step_sizes *= np.exp(rate * (moved - _TARGET_ACCEPTANCE))
            if step_sizes.max() > _LONGEST_STEP:
                raise ValueError("the steps grew without limit, so log_prior seems improper")
        else:
            draws[:, sweep], log_likelihoods[:, sweep] = chains.points, chains.log_likelihood
            accepted += moved.mean(axis=1) / n_draws
            swap_rates += probabilities / n_draws
            orders.append(order)

    trips = _round_trips(orders)
    problems = _problems(betas, accepted, swap_rates, trips)
    if problems:
        warnings.warn(" ".join(problems), SamplingWarning, stacklevel=2)
    return TemperedChains(
        betas, draws, log_likelihoods, accepted, swap_rates, trips, model.n_evaluations, problems
    )


def _swap_probabilities(betas: Array, log_likelihood: Array) -> Array:
    """For each chain and the next. The priors cancel from Metropolis's ratio."""
    log_ratio = np.diff(betas) * (log_likelihood[:-1] - log_likelihood[1:])
    return np.exp(np.minimum(log_ratio, 0))


def _swap(probabilities: Array, first: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """The new order of the states, after every other pair from `first` has tried to swap."""
    pairs = np.arange(first, len(probabilities), 2)
    swapped = pairs[rng.random(len(pairs)) < probabilities[pairs]]
    order = np.arange(len(probabilities) + 1)
    order[swapped], order[swapped + 1] = swapped + 1, swapped
    return order


def _round_trips(orders: list[NDArray[np.intp]]) -> int:
    """Follow the states through the swaps, noting the end of the ladder that each saw last."""
    last_end, trips = np.full(len(orders[0]), "none"), 0
    for order in orders:
        last_end = last_end[order]
        if last_end[0] == "cold":
            trips += 1
        if last_end[-1] == "hot":
            last_end[-1] = "cold"
        last_end[0] = "hot"
    return trips


def _starts(start: ArrayLike, n_chains: int) -> Array:
    points = np.atleast_2d(inputs.numbers(start, "start"))
    if points.ndim > 2 or points.size == 0 or len(points) not in (1, n_chains):
        raise ValueError(
            f"start must be one point, or a row for each of the {n_chains} chains, "
            f"not of shape {points.shape}"
        )
    return np.broadcast_to(points, (n_chains, points.shape[1])).copy()


def _problems(betas: Array, acceptance: Array, swap_rates: Array, round_trips: int) -> list[str]:
    problems = []
    if len(betas) == 1:
        problems.append("With one chain there is no tempering. Add smaller inverse temperatures.")
    elif round_trips < _FEWEST_ROUND_TRIPS:
        i = swap_rates.argmin()
        problems.append(
            f"Only {round_trips} round trips were made between the hottest chain and the coldest, "
            "so the modes may have the wrong weights. Draw more, or add an inverse temperature "
            f"between {betas[i]:.3g} and {betas[i + 1]:.3g}, where {swap_rates[i]:.0%} of swaps "
            "are accepted."
        )
    if acceptance.min() < 0.01:
        problems.append(
            "A chain accepted under 1% of its steps. Check that every parameter is continuous, "
            "and lengthen the warm-up or reduce step_size."
        )
    return problems
