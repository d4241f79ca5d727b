"""Weights held as logarithms: normalising them, judging them, and drawing by them.

Follows the chapter "Monte Carlo". The resampling schemes are those of the chapter on sequential
Monte Carlo.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array

METHODS = ("multinomial", "stratified", "systematic")


def normalize_weights(log_weights: ArrayLike) -> Array:
    """Weights that sum to 1, from their logarithms, however large or small those are.

    Parameters
    ----------
    log_weights : array of shape (n,)
        Known up to an added constant. ``-inf`` is a weight of zero. A NaN is an error, and so is a
        set of weights that are all zero.

    Returns
    -------
    array of shape (n,)
        The weights themselves, not their logarithms.

    Examples
    --------
    >>> normalize_weights([-1000, -1000, -np.inf])
    array([0.5, 0.5, 0. ])
    """
    # With the largest weight at 1, none can overflow and the sum cannot be zero.
    weights = np.exp(relative_log_weights(log_weights))
    return weights / weights.sum()


def effective_size_of_weights(log_weights: ArrayLike) -> float:
    """(Σ w)² / Σ w²: roughly how many equally weighted draws these weighted ones are worth.

    Parameters
    ----------
    log_weights : array of shape (n,)

    Examples
    --------
    >>> effective_size_of_weights([0, 0, -np.inf, -np.inf])
    2.0
    """
    weights = normalize_weights(log_weights)
    return float(1 / (weights @ weights))


def resample(
    log_weights: ArrayLike,
    n: int,
    rng: int | np.random.Generator | None,
    method: str = "systematic",
) -> NDArray[np.intp]:
    """Choose `n` indices, so that index i appears n wᵢ times on average.

    The normalised weights wᵢ divide the interval from 0 to 1 into pieces. Each method puts `n`
    points in the interval, and reports the piece in which each falls.

    Parameters
    ----------
    log_weights : array of shape (m,)
    n : int
    rng : seed or Generator
    method : {"systematic", "stratified", "multinomial"}
        Multinomial points are independent. Stratified points are one to each of `n` equal parts of
        the interval. Systematic points are also evenly spaced, so that each count is n wᵢ rounded
        up or down. These last two give the indices in increasing order.

    Returns
    -------
    integer array of shape (n,)

    Examples
    --------
    >>> resample(np.log([0.5, 0.25, 0.25]), 4, rng=0)
    array([0, 0, 1, 2])
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    n = inputs.count(n, "n")
    rng = np.random.default_rng(rng)
    ends = np.cumsum(normalize_weights(log_weights))
    ends /= ends[-1]  # Rounding must not leave a gap after the last piece.

    if method == "systematic":
        # Evenly spaced points can be counted, which is several times quicker than searching.
        points_before = np.minimum(n * ends + rng.random(), n).astype(np.intp)
        return np.repeat(np.arange(len(ends)), np.diff(points_before, prepend=0))
    points = rng.random(n)
    if method == "stratified":
        points = np.minimum((np.arange(n) + points) / n, np.nextafter(1, 0))
    return np.searchsorted(ends, points, side="right")


def relative_log_weights(log_weights: ArrayLike) -> Array:
    """Checked log weights, in a new array, less the largest of them."""
    checked = inputs.vector(log_weights, "log_weights", allow=-np.inf)
    if len(checked) == 0:
        raise ValueError("log_weights is empty")
    largest = checked.max()
    if largest == -np.inf:
        raise ValueError("log_weights are all -inf: every draw has a weight of zero")
    return checked - largest
