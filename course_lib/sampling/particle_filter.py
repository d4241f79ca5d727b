"""The bootstrap particle filter, for any state-space model that can be simulated.

Follows the chapter "Sequential Monte Carlo and population MCMC", and Gordon, Salmond and Smith
(1993).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.series import observations
from course_lib.sampling.weights import METHODS, resample

MOST_PARTICLES = 10**7


@dataclass(frozen=True, eq=False)
class ParticleHistory:
    """Every particle at every time.

    Attributes
    ----------
    states : array of shape (times, particles) or (times, particles, d)
    weights : array of shape (times, particles)
        After each observation. Each row sums to 1.
    parents : integer array of shape (times, particles)
        Particle i at time t came from particle ``parents[t, i]`` at time t − 1.
    """

    states: NDArray[Any]
    weights: Array
    parents: NDArray[np.intp]

    def ancestors(self, time: int = -1) -> NDArray[np.intp]:
        """For each particle at `time`, the index of its ancestor at that and every earlier time."""
        lines = [np.arange(self.parents.shape[1])]
        for t in range(range(len(self.parents))[time], 0, -1):
            lines.append(self.parents[t, lines[-1]])
        return np.array(lines[::-1])


@dataclass(frozen=True, eq=False)
class ParticleStates:
    """What a particle filter found.

    Attributes
    ----------
    mean, variance : array of shape (times,) or (times, d)
        Of each state, given the observations up to its time.
    log_likelihoods : array of shape (times,)
        The estimated log density of each observation, given the earlier ones; 0 for a missing one.
    effective_size : array of shape (times,)
        Of the weights, after each observation. If it falls to a handful, the estimates from then
        on may be far out.
    states, weights : arrays with a row for each particle
        At the last time. The weights sum to 1.
    history : ParticleHistory or None
    """

    mean: Array
    variance: Array
    log_likelihoods: Array
    effective_size: Array
    states: NDArray[Any]
    weights: Array
    history: ParticleHistory | None

    @property
    def log_likelihood(self) -> float:
        """The logarithm of an unbiased estimate of the density of the whole series."""
        return float(self.log_likelihoods.sum())


def particle_filter(
    draw_initial: Callable[[int, np.random.Generator], ArrayLike],
    draw_next: Callable[[NDArray[Any], int, np.random.Generator], ArrayLike],
    log_likelihood: Callable[[Any, NDArray[Any], int], ArrayLike],
    y: ArrayLike,
    n_particles: int = 1000,
    *,
    resample_below: float = 0.5,
    method: str = "systematic",
    keep_history: bool = False,
    allow_zero: bool = False,
    rng: int | np.random.Generator | None = 0,
) -> ParticleStates:
    """Follow a hidden state through a series, and estimate the likelihood of the series.

    The three functions deal with all the particles at once. `states` has shape (particles,) or
    (particles, d), and may hold whole numbers. The time `t` is an index into `y`.

    Parameters
    ----------
    draw_initial : callable
        ``draw_initial(n, rng)`` gives n draws of the state at time 0.
    draw_next : callable
        ``draw_next(states, t, rng)`` moves each of the states from time t − 1 to time t.
    log_likelihood : callable
        ``log_likelihood(y[t], states, t)`` gives the log density of the observation under each of
        the states. It may be ``-inf``, but NaN is an error.
    y : array of shape (times,) or (times, p)
        A time at which every value is NaN is skipped. A row that is only partly NaN goes to
        `log_likelihood`, which must leave those values out.
    n_particles : int
    resample_below : float
        Resample when the effective size is at most this share of the particles: 0 is never, and 1
        is at every step.
    method : {"systematic", "stratified", "multinomial"}
        See :func:`resample`.
    keep_history : bool
        Whether to store every particle. If not, only a few numbers are stored for each time.
    allow_zero : bool
        It is an error if an observation is impossible under every particle. Particle MCMC needs
        that estimate of zero, so with this set the filter stops there instead, with a log
        likelihood of ``-inf`` and moments of NaN from that time on.
    rng : seed or Generator
        Particle MCMC must pass one Generator to all its runs, so that each has new randomness.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> found = particle_filter(
    ...     lambda n, rng: rng.normal(0, 1, n),
    ...     lambda states, t, rng: rng.normal(states, 0.1),
    ...     lambda y, states, t: norm.logpdf(y, states, 1),
    ...     [2.0, np.nan],
    ...     n_particles=50_000,
    ... )
    >>> found.mean.round(1)
    array([1., 1.])
    """
    y = observations(y)
    n = inputs.count(n_particles, "n_particles", least=1, most=MOST_PARTICLES)
    threshold = n * inputs.number(resample_below, "resample_below")
    inputs.unit_interval(resample_below, "resample_below")
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    rng = np.random.default_rng(rng)

    states = _checked_states(draw_initial(n, rng), "draw_initial", 0, n)
    log_weights = np.full(n, -np.log(n))  # The weights are kept summing to 1.
    weights, parents = np.exp(log_weights), np.arange(n)
    mean, variance = np.full((2, len(y), *states.shape[1:]), np.nan)
    log_likelihoods, effective_size = np.zeros((2, len(y)))
    history = []

    for t in range(len(y)):
        if t > 0:
            parents = np.arange(n)
            if effective_size[t - 1] <= threshold:
                parents = resample(log_weights, n, rng, method)
                states, log_weights = states[parents], np.full(n, -np.log(n))
            moved = draw_next(states, t, rng)
            states = _checked_states(moved, "draw_next", t, n, states.shape)

        is_observed = not np.isnan(y[t]).all()
        if is_observed:
            log_weights += _checked_log_likelihood(log_likelihood, y[t], states, t)
        if log_weights.max() == -np.inf:
            if not allow_zero:
                raise ValueError(
                    f"y[{t}] is impossible under every particle; check it, or use more particles "
                    "or noise with heavier tails. allow_zero=True returns a likelihood of zero"
                )
            log_likelihoods[t], weights = -np.inf, np.zeros(n)
            break
        weights, log_total = _normalize(log_weights)
        log_weights -= log_total
        if is_observed:
            log_likelihoods[t] = log_total

        effective_size[t] = min(1 / float(weights @ weights), n)
        mean[t] = weights @ states
        variance[t] = weights @ (states - mean[t]) ** 2
        if keep_history:
            history.append((states.copy(), weights, parents))

    kept = ParticleHistory(*map(np.array, zip(*history))) if history else None
    return ParticleStates(mean, variance, log_likelihoods, effective_size, states, weights, kept)


def _normalize(log_weights: Array) -> tuple[Array, float]:
    """The weights scaled to sum to 1, and the logarithm of their sum before that."""
    largest = log_weights.max()
    weights = log_weights - largest
    np.exp(weights, out=weights)
    total = weights.sum()
    weights /= total
    return weights, largest + np.log(total)


def _checked_states(
    returned: ArrayLike, name: str, t: int, n: int, shape: tuple[int, ...] | None = None
) -> NDArray[Any]:
    states = np.asarray(returned)
    if states.dtype.kind not in "biuf":
        raise ValueError(f"{name} must return an array of real numbers, not {returned!r:.60}")
    if states.shape[:1] != (n,) or states.ndim > 2 or shape not in (None, states.shape):
        wanted = shape or f"({n},) or ({n}, d)"
        raise ValueError(f"{name} must return shape {wanted}, but returned {states.shape}")
    if not np.isfinite(states).all():
        raise ValueError(f"{name} returned a state that is NaN or infinite, at time {t}")
    if shape is None:  # draw_next may write into the states, so they must not be the caller's.
        return states.copy()
    return states


def _checked_log_likelihood(
    log_likelihood: Callable[..., ArrayLike], y: Any, states: NDArray[Any], t: int
) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.asarray(log_likelihood(y, states, t), dtype=float)
    n = len(states)
    if values.shape not in [(n,), (n, 1)]:
        raise ValueError(
            f"log_likelihood must return one value for each of the {n} particles, "
            f"but returned shape {values.shape}"
        )
    values = values.reshape(n)
    if not values.max() < np.inf:  # The maximum is NaN if any value is.
        i = np.argmin(values < np.inf)
        advice = "return -inf for an impossible state"
        if np.isnan(y).any():
            advice = "it must leave out the values of y that are NaN"
        raise ValueError(
            f"log_likelihood is {values[i]} for y[{t}] = {y} and the state {states[i]}; {advice}"
        )
    return values
