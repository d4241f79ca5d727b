"""Regression adjustment (chapter 20; Beaumont, Zhang and Balding, 2002)."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from course_lib._numerics.inputs import Array
from course_lib.sampling.abc.result import ABCSample, with_problems


def regression_adjust(sample: ABCSample) -> ABCSample:
    """Move each draw to where it would be, had its summaries equalled the observed ones.

    The parameters are regressed linearly on the summaries, with the sample's own weights. One
    whose prior is bounded is adjusted on the log or the logit scale, and so stays within bounds.

    Parameters
    ----------
    sample : ABCSample
        From `rejection_abc` or `abc_smc`, with continuous parameters, and at least five draws
        for each coefficient of the regression.

    Returns
    -------
    ABCSample
        The same, with new ``draws``. If an observed summary lies outside the range of the
        accepted ones, ``problems`` and a `SamplingWarning` say so.

    Examples
    --------
    One reading of 1, with unit noise and a standard Gaussian prior. The exact mean is 0.5. A
    tolerance of 9 returns the prior, which the adjustment moves to the right place.

    >>> from scipy.stats import norm
    >>> from course_lib import rejection_abc
    >>> def reading(theta, rng):
    ...     return rng.normal(theta, 1)
    >>> rough = rejection_abc(reading, norm(0, 1), 1, tolerance=9, vectorized=True)
    >>> [round(abs(float(s.mean[0])), 1) for s in (rough, regression_adjust(rough))]
    [0.0, 0.5]
    """
    if not isinstance(sample, ABCSample):
        raise ValueError(f"sample must be an ABCSample, not {type(sample).__name__}")
    if sample.whole.any():
        raise ValueError("sample has a whole-number parameter, which a regression cannot adjust")
    n, k = sample.summaries.shape
    if n < 5 * (k + 1):
        raise ValueError(f"sample has {n} draws, but its summaries need at least {5 * (k + 1)}")

    theta = np.column_stack([_unbound(x, *ends) for x, ends in zip(sample.draws.T, sample.bounds)])
    gaps = sample.summaries - sample.observed
    adjusted = theta - gaps @ _slopes(gaps, theta, sample.weights)
    draws = np.column_stack([_bound(z, *ends) for z, ends in zip(adjusted.T, sample.bounds)])

    problems = []
    if (outside := np.flatnonzero((gaps > 0).all(axis=0) | (gaps < 0).all(axis=0))).size:
        problems.append(
            f"Observed summary {outside[0]} lies outside the range of the accepted simulations, "
            "so the adjustment extrapolates. Check that simulate can produce such data."
        )
    return with_problems(replace(sample, draws=draws), problems)


def _slopes(gaps: Array, theta: Array, weights: Array) -> Array:
    """Weighted least squares with an intercept; the slopes have shape (k, d)."""
    # Scaling the columns stops a summary in small units from being taken for rounding error.
    ranges = np.ptp(gaps, axis=0)
    ranges[ranges == 0] = np.inf  # a constant summary gets a slope of 0
    root = np.sqrt(weights)[:, None]
    X, y = (gaps - weights @ gaps) / ranges, theta - weights @ theta
    return np.linalg.lstsq(root * X, root * y, rcond=1e-10)[0] / ranges[:, None]


def _unbound(x: Array, low: float, high: float) -> Array:
    """From the interval to the whole line, by a log for each finite end."""
    if np.isinf(low) and np.isinf(high):
        return x
    z = np.zeros_like(x)
    if np.isfinite(low):
        z += np.log(np.maximum(x - low, np.spacing(abs(low))))
    if np.isfinite(high):
        z -= np.log(np.maximum(high - x, np.spacing(abs(high))))
    return z


def _bound(z: Array, low: float, high: float) -> Array:
    """The inverse of `_unbound`."""
    if np.isfinite(low) and np.isfinite(high):
        return low + (high - low) * expit(z)
    if np.isfinite(low):
        return low + np.exp(z)
    if np.isfinite(high):
        return high - np.exp(-z)
    return z
