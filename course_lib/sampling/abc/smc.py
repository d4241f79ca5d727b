"""ABC-SMC (chapter 20; Toni and others, 2009; Beaumont, Cornuet, Marin and Robert, 2009)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.abc._distance import ROUNDING, checked_scale, distances, spread, within
from course_lib.sampling.abc._model import BATCH, Model, Prior
from course_lib.sampling.abc._proposal import Proposal
from course_lib.sampling.abc.result import ABCSample, too_few_draws, with_problems


def abc_smc(
    simulate: Callable[..., ArrayLike],
    prior: Any,
    observed: ArrayLike,
    n_particles: int = 1000,
    *,
    tolerance: float | None = None,
    max_proposals: int = 1_000_000,
    quantile: float = 0.5,
    scale: ArrayLike | None = None,
    vectorized: bool = False,
    rng: int | np.random.Generator = 0,
) -> ABCSample:
    """ABC with a falling tolerance, in which each generation proposes near the one before.

    Parameters
    ----------
    simulate, prior, observed, scale, vectorized, rng
        As for `rejection_abc`. Whole-number parameters take whole steps.
    n_particles : int
        The draws in each generation, at most 100,000. The weights take time of order its square.
    tolerance : float, optional
        Stop on reaching this. By default, go as low as `max_proposals` allows.
    max_proposals : int
        The limit for all generations together. Each proposal that the prior allows costs one
        simulation.
    quantile : float
        Each tolerance is this quantile of the last generation's distances, or less if they tie.

    Returns
    -------
    ABCSample
        The last complete generation. If the tolerance was not reached, ``problems`` says so
        and ``tolerance`` is the one that was. Any problems also raise one `SamplingWarning`.

    Examples
    --------
    A coin with a chance of 0.3 gave six heads. How often was it flipped? Under a flat prior the
    posterior mean is 22.3.

    >>> from scipy.stats import randint
    >>> def heads(flips, rng):
    ...     return rng.binomial(flips, 0.3)
    >>> posterior = abc_smc(heads, randint(1, 1001), 6, tolerance=0, vectorized=True)
    >>> posterior.tolerance, bool(abs(posterior.mean[0] - 22.3) < 2)
    (0.0, True)
    """
    model = Model(simulate, prior, observed, vectorized)
    n = inputs.count(n_particles, "n_particles", least=2, most=100_000)
    goal = 0.0 if tolerance is None else inputs.non_negative(tolerance, "tolerance")
    limit = inputs.count(max_proposals, "max_proposals", least=n, most=10**9)
    if not 0 < (quantile := inputs.number(quantile, "quantile")) < 1:
        raise ValueError(f"quantile must lie strictly between 0 and 1, not {quantile:g}")
    scale = checked_scale(scale, model.observed)
    rng = np.random.default_rng(rng)

    current, used = _from_the_prior(model, n, scale, limit, rng)
    generations = [current]
    while current.tolerance > goal:
        lower = max(_next_tolerance(current, quantile), goal)
        proposal = Proposal(current)
        draws, summaries, tried = _accept(
            model, proposal, n, lower, current.scale, limit - used, rng
        )
        used += tried
        if len(draws) < n:
            break
        current = replace(
            current,
            draws=draws,
            weights=softmax(model.prior.log_density(draws) - proposal.log_density(draws)),
            summaries=summaries,
            distances=distances(summaries, model.observed, current.scale),
            tolerance=lower,
            n_simulations=model.n_simulations,
        )
        generations.append(current)

    problems = model.failures() + too_few_draws(current, "Raise n_particles.")
    if len(generations) == 1:
        problems.append(
            f"No tolerance was met within {limit:,} proposals, so these draws are from the prior. "
            "Raise max_proposals, or check that simulate can produce data like the observed."
        )
    elif tolerance is not None and current.tolerance > goal:
        problems.append(
            f"The tolerance of {goal:g} was not met within {limit:,} proposals; these draws "
            f"meet {current.tolerance:.3g}. Raise tolerance or max_proposals, or check that "
            "simulate can produce data like the observed."
        )
    result = replace(current, n_simulations=model.n_simulations, generations=tuple(generations))
    return with_problems(result, problems)


def _from_the_prior(
    model: Model, n: int, scale: Array | None, limit: int, rng: np.random.Generator
) -> tuple[ABCSample, int]:
    """The first generation, whose tolerance is infinite, and the number of proposals used."""
    ones = np.ones_like(model.observed)
    draws, summaries, tried = _accept(model, model.prior, n, np.inf, ones, min(limit, 100 * n), rng)
    if len(draws) < n:
        raise ValueError(
            f"only {len(draws):,} of {tried:,} draws from the prior could be used, and {n:,} "
            f"particles are needed: simulate returned NaN or infinity for {model.n_failed:,}"
        )
    if scale is None:
        scale = spread(summaries)
    first = ABCSample(
        draws=draws,
        weights=np.full(n, 1 / n),
        summaries=summaries,
        distances=distances(summaries, model.observed, scale),
        observed=model.observed,
        scale=scale,
        tolerance=np.inf,
        n_simulations=model.n_simulations,
        bounds=model.prior.bounds,
        whole=model.prior.whole,
    )
    return first, tried


def _next_tolerance(current: ABCSample, quantile: float) -> float:
    """A quantile of the distances, but always below the present tolerance, even if they tie."""
    usual = float(np.quantile(current.distances, quantile, method="lower"))
    just_below = current.tolerance * (1 - 10 * ROUNDING)
    if usual < just_below:
        return usual
    nearer = current.distances[current.distances < just_below]
    return float(nearer.max()) if nearer.size else just_below


def _accept(
    model: Model,
    proposal: Prior | Proposal,
    n: int,
    tolerance: float,
    scale: Array,
    limit: int,
    rng: np.random.Generator,
) -> tuple[Array, Array, int]:
    """The first n draws that meet the tolerance, their summaries, and the proposals used.

    There are fewer draws if `limit` proposals were not enough.
    """
    kept_draws = [np.empty((0, len(model.prior.whole)))]
    kept_summaries = [np.empty((0, len(model.observed)))]
    found = tried = 0
    while found < n and tried < limit:
        # Enough to finish at the acceptance rate so far, but no more than doubling the work.
        needed = (n - found) * (tried + 1) // (found + 1)
        size = min(needed, max(n, tried), BATCH, limit - tried)
        draws = proposal.sample(size, rng)
        if proposal is not model.prior:
            draws = draws[np.isfinite(model.prior.log_density(draws))]
        summaries = model.simulate(draws, rng)
        kept = within(distances(summaries, model.observed, scale), tolerance)
        kept_draws.append(draws[kept])
        kept_summaries.append(summaries[kept])
        found, tried = found + int(kept.sum()), tried + size
    return np.concatenate(kept_draws)[:n], np.concatenate(kept_summaries)[:n], tried
