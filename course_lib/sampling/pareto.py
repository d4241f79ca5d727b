"""How heavy the tail of a set of importance weights is, and smoothing that tail.

Follows the chapter "Monte Carlo", and Vehtari, Simpson, Gelman, Yao and Gabry (2024), "Pareto
smoothed importance sampling". The tail is fitted as in Zhang and Stephens (2009), "A new and
efficient estimation method for the generalized Pareto distribution".
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel, softmax

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.weights import relative_log_weights

#: A shape and a scale are fitted to no fewer weights than this.
SHORTEST_TAIL = 5
#: Log weights closer than this are tied: they differ only by rounding.
TIE = 1e-10
#: The fit divides by weights, so those below e⁻⁷⁰⁰ of the largest count as zero.
LOWEST_CUTOFF = -700.0


def pareto_k(log_weights: ArrayLike) -> float:
    """k̂, the shape of a generalised Pareto distribution fitted to the largest weights.

    Below 0.5 the weights behave as if their variance were finite. Above 0.7, estimates that use
    them are unreliable. It takes some hundreds of weights to tell which.

    No tail can be fitted if fewer than five weights stand above the rest, as when there are 20 or
    fewer, or the largest are tied. The result is then the k for which the largest of the n weights
    is nᵏ times their mean: 0 if all are equal, and 1 if one holds everything.

    Parameters
    ----------
    log_weights : array of shape (n,)
        Known up to an added constant. ``-inf`` is a weight of zero.

    Examples
    --------
    >>> u = np.linspace(0, 1, 10_001)[1:]
    >>> round(pareto_k(np.log(u**-0.8)), 1)
    0.8
    >>> pareto_k(np.zeros(100))
    0.0
    """
    return pareto_smooth(log_weights)[1]


def pareto_smooth(log_weights: ArrayLike, relative_efficiency: float = 1.0) -> tuple[Array, float]:
    """Replace the largest weights by evenly spaced quantiles of the tail fitted to them.

    Parameters
    ----------
    log_weights : array of shape (n,)
    relative_efficiency : float
        For draws from a Markov chain, their effective sample size divided by n. Correlated draws
        are given a longer tail.

    Returns
    -------
    smoothed : array of shape (n,)
        Log weights in the order given, normalised so that the weights sum to 1. If no tail can be
        fitted, they are only normalised.
    k : float
        As from `pareto_k`.

    Examples
    --------
    >>> log_weights = np.random.default_rng(0).normal(size=1000)
    >>> smoothed, k = pareto_smooth(log_weights)
    >>> print(np.exp(smoothed).sum().round(6), k < 0.7)
    1.0 True
    """
    log_w = relative_log_weights(log_weights)
    efficiency = inputs.positive(relative_efficiency, "relative_efficiency")
    n = len(log_w)

    tail_length = int(np.ceil(min(n / 5, 3 * np.sqrt(n / efficiency))))
    order = np.argsort(log_w)
    log_cutoff = max(log_w[order[max(n - tail_length - 1, 0)]], LOWEST_CUTOFF)
    tail = order[log_w[order] > log_cutoff + TIE]
    if len(tail) < SHORTEST_TAIL:
        return _normalized(log_w), _shape_from_largest(log_w)

    cutoff = np.exp(log_cutoff)
    k, scale = fit_generalized_pareto(np.exp(log_w[tail]) - cutoff)
    levels = (np.arange(len(tail)) + 0.5) / len(tail)
    smoothed = cutoff + _quantiles(levels, k, scale)
    log_w[tail] = np.log(np.minimum(smoothed, 1))  # None may pass the largest raw weight.
    return _normalized(log_w), k


def pareto_k_limit(n: int) -> float:
    """The largest k̂ at which `n` smoothed weights are reliable: 1 − 1 / log₁₀ n, up to 0.7."""
    return float(min(1 - 1 / np.log10(max(n, 10)), 0.7))


def fit_generalized_pareto(excesses: Array) -> tuple[float, float]:
    """The shape k and the scale σ, from positive values in increasing order.

    For a given b = k / σ, the most likely k is the mean of log(1 + b x). That leaves one unknown,
    b, whose posterior mean is found on a grid of quantiles of its prior.
    """
    n = len(excesses)
    quartile = excesses[int(n / 4 + 0.5) - 1]
    x = np.minimum(excesses, 1e300 * quartile) / quartile

    size = 30 + int(np.sqrt(n))
    grid = (np.sqrt(size / (np.arange(size) + 0.5)) - 1) / 3 - 1 / x[-1]
    grid[grid == 0] = 1e-100  # Ties can put a point at b = 0, where k / b is a limit.
    shapes = np.log1p(np.outer(grid, x)).mean(axis=1)
    log_likelihoods = -n * (np.log(shapes / grid) + shapes + 1)
    b = softmax(log_likelihoods) @ grid

    k = np.log1p(b * x).mean()
    scale = quartile * k / b
    # Vehtari et al. steady the estimate with a prior worth ten values at k = 0.5.
    return float((n * k + 10 * 0.5) / (n + 10)), float(scale)


def _quantiles(levels: Array, k: float, scale: float) -> Array:
    """σ ((1 − level)⁻ᵏ − 1) / k, in a form that also holds at k = 0."""
    exponential = -np.log1p(-levels)
    with np.errstate(over="ignore"):  # The caller caps the quantiles.
        return scale * exponential * exprel(k * exponential)


def _shape_from_largest(log_w: Array) -> float:
    """The largest of n draws from a tail of shape k is of the order of nᵏ times their mean."""
    n = len(log_w)
    if n == 1:
        return 0.0
    return float(np.log(n / np.exp(log_w).sum()) / np.log(n))


def _normalized(log_w: Array) -> Array:
    return log_w - np.log(np.exp(log_w).sum())
