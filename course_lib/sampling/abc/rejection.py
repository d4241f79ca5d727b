"""Rejection ABC (chapter 20; Pritchard, Seielstad, Perez-Lezaun and Feldman, 1999)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib.sampling.abc._distance import checked_scale, distances, spread, within
from course_lib.sampling.abc._model import Model
from course_lib.sampling.abc.result import ABCSample, too_few_draws, with_problems


def rejection_abc(
    simulate: Callable[..., ArrayLike],
    prior: Any,
    observed: ArrayLike,
    n_simulations: int = 100_000,
    *,
    tolerance: float | None = None,
    n_keep: int | None = None,
    scale: ArrayLike | None = None,
    vectorized: bool = False,
    rng: int | np.random.Generator = 0,
) -> ABCSample:
    """Simulate from the prior, and keep the parameters whose summaries are near the observed.

    Parameters
    ----------
    simulate : callable
        Takes each parameter as an argument of its own, and then a Generator, as in
        ``simulate(mean, std, rng)``. It returns the k summaries of one simulated data set.
        A simulation that returns NaN is rejected, and reported in ``problems``. For a distance
        of your own, return that distance as the only summary, and set `observed` to 0.
    prior : SciPy distribution, or a list of d of them
        The parameters are independent. One with a discrete distribution is passed as an integer.
    observed : array_like of shape (k,)
        The summaries of the real data.
    n_simulations : int
        At most ten million.
    tolerance : float, optional
        Keep the draws whose distance, the length of ``(summaries - observed) / scale``, is at
        most this.
    n_keep : int, optional
        Instead, keep this many of the nearest, and any that tie with the last. With neither
        argument, the nearest 1% are kept.
    scale : float or array_like of shape (k,), optional
        By default a single summary keeps its own units, and each of several is divided by its
        median absolute deviation under the prior. Pass 1 to keep their own units.
    vectorized : bool
        If true, `simulate` takes an array of shape (n,) for each parameter, and returns shape
        (n, k), or (n,) for one summary.
    rng : int or Generator

    Returns
    -------
    ABCSample
        With equal weights. Any ``problems`` also raise one `SamplingWarning`.

    Raises
    ------
    ValueError
        If no simulation meets the tolerance.

    Examples
    --------
    Seven heads in ten flips, under a flat prior. The exact posterior mean is 2/3.

    >>> from scipy.stats import uniform
    >>> def heads(theta, rng):
    ...     return rng.binomial(10, theta)
    >>> posterior = rejection_abc(heads, uniform(0, 1), 7, tolerance=0, vectorized=True)
    >>> bool(abs(posterior.mean[0] - 2 / 3) < 0.01)
    True
    """
    model = Model(simulate, prior, observed, vectorized)
    n = inputs.count(n_simulations, "n_simulations", least=1, most=10**7)
    if tolerance is not None and n_keep is not None:
        raise ValueError("give tolerance or n_keep, but not both")
    if tolerance is not None:
        tolerance = inputs.non_negative(tolerance, "tolerance")
    n_keep = inputs.count(max(n // 100, 1) if n_keep is None else n_keep, "n_keep", least=1, most=n)
    scale = checked_scale(scale, model.observed)
    rng = np.random.default_rng(rng)

    draws = model.prior.sample(n, rng)
    summaries = model.simulate(draws, rng)
    if model.n_failed == n:
        raise ValueError(f"simulate returned NaN or infinity in all {n:,} simulations")
    if scale is None:
        scale = spread(summaries)
    distance = distances(summaries, model.observed, scale)
    if tolerance is None:
        tolerance = float(np.sort(distance)[min(n_keep, n - model.n_failed) - 1])
    kept = within(distance, tolerance)
    if not kept.any():
        raise ValueError(
            f"none of the {n:,} simulations met the tolerance of {tolerance:g}: the nearest was "
            f"{distance.min():.3g} away. Raise tolerance, or give n_keep in its place"
        )

    sample = ABCSample(
        draws=draws[kept],
        weights=np.full(kept.sum(), 1 / kept.sum()),
        summaries=summaries[kept],
        distances=distance[kept],
        observed=model.observed,
        scale=scale,
        tolerance=tolerance,
        n_simulations=n,
        bounds=model.prior.bounds,
        whole=model.prior.whole,
    )
    advice = "Run more simulations, or keep more of them."
    return with_problems(sample, model.failures() + too_few_draws(sample, advice))
