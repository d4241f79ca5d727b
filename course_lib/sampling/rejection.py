"""Rejection sampling: exact, independent draws from under an envelope.

Follows the chapter "Monte Carlo", and von Neumann (1951), "Various techniques used in connection
with random digits".
"""

import warnings
from typing import Any

import numpy as np

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling._proposal import BATCH, propose
from course_lib.sampling.target import Function
from course_lib.sampling.warning import SamplingWarning
from course_lib.sampling.weighted_sample import WeightedSample


def rejection_sample(
    log_density: Function,
    proposal: Any,
    log_bound: float,
    n_draws: int,
    rng: int | np.random.Generator | None = None,
    *,
    vectorized: bool = False,
    max_proposals: int | None = None,
) -> WeightedSample:
    """Draw θ from the proposal q, and keep it with probability p̃(θ) / (C q(θ)).

    Parameters
    ----------
    log_density : function
        log p̃, the target's log density up to a constant, as for `importance_sample`.
    proposal : a distribution from scipy.stats, or a list of them
        As for `importance_sample`.
    log_bound : float
        log C, where p̃(θ) ≤ C q(θ) everywhere. At least 2,000 proposals are tested against it,
        if `max_proposals` allows, but it cannot be tested where no proposal falls.
    n_draws : int
    rng : seed or Generator
    vectorized : bool
        Whether `log_density` takes shape (n, dimensions) and returns shape (n,), which is faster.
    max_proposals : int, optional
        When to give up, and return the draws so far with a `SamplingWarning`. The default is ten
        million if `vectorized` and 200,000 if not, or 100 for each draw if that is more.

    Raises
    ------
    ValueError
        If a proposal shows that the envelope C q is too low, or if none is accepted.

    Examples
    --------
    θ (1 − θ) is at most 1/4, and the area under it is 1/6, so 2/3 of uniform draws are kept.

    >>> from scipy import stats
    >>> def log_density(x):
    ...     return np.log(x[0] * (1 - x[0]))
    >>> found = rejection_sample(log_density, stats.uniform(), np.log(1 / 4), 3000, rng=0)
    >>> found.draws.shape, round(3 * found.acceptance_rate)
    ((3000, 1), 2)
    """
    log_bound = inputs.number(log_bound, "log_bound")
    n_draws = inputs.count(n_draws, "n_draws", least=1, most=10**7)
    if max_proposals is None:
        max_proposals = max(10**7 if vectorized else 200_000, 100 * n_draws)
    max_proposals = inputs.count(max_proposals, "max_proposals", least=1, most=10**10)
    rng = np.random.default_rng(rng)

    kept, n_kept, n_proposals, highest = [], 0, 0, -np.inf
    while n_kept < n_draws and n_proposals < max_proposals:
        size = min(BATCH, max_proposals - n_proposals)
        draws, log_ratio = propose(log_density, proposal, size, rng, vectorized)
        _check_envelope(draws, log_ratio, log_bound)
        highest = max(highest, log_ratio.max())
        accepted = np.flatnonzero(rng.random(size) < np.exp(log_ratio - log_bound))
        accepted = accepted[: n_draws - n_kept]
        kept.append(draws[accepted])
        n_kept += len(accepted)
        # Proposals after the last one that was needed do not count.
        n_proposals += size if n_kept < n_draws else int(accepted[-1]) + 1

    problems = []
    if n_kept < n_draws:
        problem = (
            f"Only {n_kept:,} of {n_proposals:,} proposals were accepted, short of the {n_draws:,} "
            f"asked for. The highest log ratio of target to proposal was {highest:.6g}, and "
            f"log_bound is {log_bound:.6g}. Try a proposal nearer to the target, a tighter "
            "log_bound, or a larger max_proposals."
        )
        if n_kept == 0:
            raise ValueError(problem.replace("Only 0", "None"))
        warnings.warn(problem, SamplingWarning, stacklevel=2)
        problems.append(problem)

    rate = n_kept / n_proposals
    return WeightedSample(
        draws=np.concatenate(kept),
        weights=np.full(n_kept, 1 / n_kept),
        log_weights=np.zeros(n_kept),
        log_evidence=float(log_bound + np.log(rate)),  # The rate estimates Z / C.
        log_evidence_error=float(np.sqrt((1 - rate) / n_kept)),
        pareto_k=0.0,
        n_proposals=n_proposals,
        problems=tuple(problems),
    )


def _check_envelope(draws: Array, log_ratio: Array, log_bound: float) -> None:
    worst = np.argmax(log_ratio)
    rounding = 1e-9 + 1e-12 * abs(log_bound)
    if log_ratio[worst] > log_bound + rounding:
        raise ValueError(
            f"the envelope is too low: log_bound is {log_bound:.10g}, but the log ratio of target "
            f"to proposal is {log_ratio[worst]:.10g} at {draws[worst]}. Raise log_bound to the "
            "ratio's maximum; if it has none, choose a proposal with heavier tails"
        )
