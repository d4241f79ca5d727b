"""Importance sampling: draws from one distribution, weighted to stand for another.

Follows the chapter "Monte Carlo"; Geweke (1989), "Bayesian inference in econometric models using
Monte Carlo integration"; and Vehtari et al. (2024), "Pareto smoothed importance sampling".
"""

import warnings
from typing import Any

import numpy as np
from scipy.special import logsumexp

from course_lib._numerics import inputs
from course_lib.sampling._proposal import propose
from course_lib.sampling.pareto import pareto_k_limit, pareto_smooth
from course_lib.sampling.target import Function
from course_lib.sampling.warning import SamplingWarning
from course_lib.sampling.weighted_sample import WeightedSample
from course_lib.sampling.weights import effective_size_of_weights, normalize_weights

FEWEST_EFFECTIVE = 100


def importance_sample(
    log_density: Function,
    proposal: Any,
    n_draws: int,
    rng: int | np.random.Generator | None = None,
    *,
    vectorized: bool = False,
    smooth: bool = True,
) -> WeightedSample:
    """Draw from `proposal`, and weight each draw by the target's density over the proposal's.

    A high k̂, or an effective sample size below 100, goes in the result's `problems` and raises a
    `SamplingWarning`. Neither can reveal a part of the target that no draw came near.

    Parameters
    ----------
    log_density : function
        The target's, up to a constant. It takes an array of shape (dimensions,), and returns a
        number, which is ``-inf`` where the density is zero. NaN is an error.
    proposal : a distribution from scipy.stats, or a list of them
        It should cover the target, with tails at least as heavy. A list gives independent
        parameters, in order. Any object with ``rvs(size, random_state)`` and ``logpdf`` will do.
    n_draws : int
    rng : seed or Generator
    vectorized : bool
        Whether `log_density` takes shape (n, dimensions) and returns shape (n,), which is faster.
    smooth : bool
        Whether to Pareto-smooth the `weights`. The `log_evidence` always comes from the raw
        weights, whose mean is unbiased.

    Examples
    --------
    The integral of exp(−θ² / 2) is √(2π), whose logarithm is 0.92.

    >>> from scipy import stats
    >>> found = importance_sample(lambda x: -x[0] ** 2 / 2, stats.t(4), 5000, rng=0)
    >>> print(round(found.log_evidence, 1), found.std.round(), found.problems)
    0.9 [1.] ()
    """
    n = inputs.count(n_draws, "n_draws", least=2, most=10**7)
    draws, log_weights = propose(log_density, proposal, n, np.random.default_rng(rng), vectorized)
    if log_weights.max() == -np.inf:
        raise ValueError(
            f"log_density is -inf at all {n:,} draws; choose a proposal that covers the target"
        )
    raw = normalize_weights(log_weights)
    smoothed, k = pareto_smooth(log_weights)

    problems = _problems(k, effective_size_of_weights(log_weights), n)
    if problems:
        warnings.warn(" ".join(problems), SamplingWarning, stacklevel=2)
    return WeightedSample(
        draws=draws,
        weights=np.exp(smoothed) if smooth else raw,
        log_weights=log_weights,
        log_evidence=float(logsumexp(log_weights) - np.log(n)),
        # A small error in a logarithm is the relative error in the mean weight.
        log_evidence_error=float(raw.std(ddof=1) / raw.mean() / np.sqrt(n)),
        pareto_k=k,
        n_proposals=n,
        problems=problems,
    )


def _problems(k: float, effective_size: float, n: int) -> tuple[str, ...]:
    problems = []
    if k > (limit := pareto_k_limit(n)):
        problems.append(
            f"Pareto k is {k:.2f}, above {limit:.2f}, so the estimates and their errors are "
            "unreliable. Try a proposal nearer to the target or with heavier tails, or MCMC."
        )
    if round(effective_size) < FEWEST_EFFECTIVE:
        problems.append(
            f"The effective sample size is {effective_size:.0f}, below {FEWEST_EFFECTIVE}. "
            "Try more draws, or a proposal nearer to the target."
        )
    return tuple(problems)
