"""Finding the posterior, and a metric that suits it (chapter 17).

The metric is estimated afresh after each window of iterations, as in Stan. Here the windows go on
until it stops changing, so a poor start or an ill-conditioned posterior takes longer, and no
setting has to be raised.
"""

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics.inputs import Array
from course_lib.sampling.adaptive.run import Run
from course_lib.sampling.adaptive.samplers import Iteration, Sampler, where
from course_lib.sampling.target import Target

_MOST_SHORT_WINDOWS = 30
_MOST_LONG_WINDOWS = 4
_MOST_LINE_SEARCHES = 20
_SCATTER = 20.0  # standard deviations


def first_positions(sampler: Sampler, n_chains: int) -> Iteration:
    """Points within 1 of the start, and nearer if the density falls steeply or ends."""
    start = np.tile(sampler.target.start, (n_chains, 1))
    offsets = _opposite_pairs(sampler.rng.uniform(-1, 1, start.shape))
    least = sampler.target.log_density(start[0]) - _far_below(start.shape[1])
    for _ in range(60):
        found = sampler.evaluate(start + offsets)
        too_far = found.log_densities < least
        if not too_far.any():
            return found
        offsets[too_far] /= 4
    offsets[too_far] = 0  # The start is on the edge of the support.
    found = sampler.evaluate(start + offsets)
    if not np.isfinite(found.log_densities).all():
        raise ValueError("gradient is not finite at start, or near it")
    return found


def warm_up(run: Run) -> None:
    """Tune the run's sampler, and discard the iterations that it takes."""
    n_chains, d = run.now.positions.shape
    # With no gradient, the chains must spread out before they show the posterior's shape.
    needed = 4 * d if run.now.gradients is None else 2 * d / n_chains
    short = int(np.clip(needed, 15, 150))

    for _ in range(_MOST_SHORT_WINDOWS):
        _climb(run)
        if _window(run, short):
            break
    _scatter(run)
    _window(run, 2 * short)
    for _ in range(_MOST_LONG_WINDOWS):
        if _window(run, max(100, 2 * short)):
            break
    run.discard()
    run.advance(50)  # for the step size alone
    run.discard()
    run.sampler.is_tuning = False


def _window(run: Run, length: int) -> bool:
    """Run for a while, and refit the metric. Returns whether the chains seem to have settled."""
    run.discard()
    run.advance(length)
    log_densities = run.stacked("log_densities")
    early, late = log_densities[:, : length // 2], log_densities[:, length // 2 :]
    d = run.now.positions.shape[1]
    is_climbing = np.median(late) - np.median(early) > 3 + np.sqrt(d)
    is_lagging = _lagging(late, d)

    draws = run.stacked("positions")[~is_lagging].reshape(-1, d)
    gradients = None
    if run.now.gradients is not None:
        gradients = run.stacked("gradients")[~is_lagging].reshape(-1, d)
    metric, stretch = run.sampler.metric.refitted(draws, gradients)
    run.sampler.use_metric(metric)
    return bool(not is_climbing and stretch.min() > 1 / 2 and stretch.max() < 2)


def _climb(run: Run) -> None:
    """Go uphill by line searches, for as long as each gains far more than chance would.

    Beside a wall such as −exp(x), a trajectory can only creep. Going on to the mode would do harm,
    since a hierarchical model's is in the neck of its funnel.
    """
    sampler, d = run.sampler, run.now.positions.shape[1]
    if run.now.gradients is None:
        return
    positions = run.now.positions.copy()
    for chain, (x, log_p) in enumerate(zip(positions, run.now.log_densities)):
        for _ in range(_MOST_LINE_SEARCHES):
            force = sampler.metric.force(sampler.target.gradient(x))
            direction = sampler.metric.to_parameters(force / abs(force).max())
            if not np.isfinite(direction).all():
                break
            x_new, log_p_new = _line_search(sampler.target, x, log_p, direction)
            if log_p_new < log_p + _far_below(d):
                break
            x, log_p = x_new, log_p_new
        positions[chain] = x
    climbed = sampler.evaluate(positions)
    run.now = where(np.isfinite(climbed.log_densities), climbed, run.now)


def _line_search(target: Target, x: Array, log_p: float, direction: Array) -> tuple[Array, float]:
    """The last of a series of doubling steps before the log density first falls."""
    best = x
    for length in 2.0 ** np.arange(-10, 20):
        proposal = x + length * direction
        log_p_proposal = target.log_density(proposal)
        if log_p_proposal < log_p:
            break
        best, log_p = proposal, log_p_proposal
    return best, log_p


def _scatter(run: Run) -> None:
    """Throw half of the chains far out, and let them come back.

    R̂ can only reveal a second mode if some chain is in it, so it needs starting points that are
    more spread out than the posterior (Gelman and Rubin, 1992). Only now is that spread known.
    """
    sampler, (n_chains, d) = run.sampler, run.now.positions.shape
    directions = _opposite_pairs(sampler.rng.choice([-1.0, 1.0], (n_chains, d)))
    thrown = sampler.evaluate(
        run.now.positions + sampler.metric.to_parameters(_SCATTER * directions)
    )
    is_thrown = (np.arange(n_chains) < n_chains // 2) & np.isfinite(thrown.log_densities)
    run.now = where(is_thrown, thrown, run.now)
    run.discard()
    run.advance(30)
    is_lagging = _lagging(run.stacked("log_densities")[:, -5:], d)
    positions = run.now.positions.copy()
    positions[is_lagging] = sampler.rng.choice(positions[~is_lagging], is_lagging.sum())
    run.now = sampler.evaluate(positions)
    sampler.use_metric(sampler.metric)


def _lagging(log_densities: Array, dimensions: int) -> NDArray[np.bool_]:
    """Which chains are where the posterior is negligible, beside the best chain's place."""
    typical = np.median(log_densities, axis=1)
    return typical < typical.max() - _far_below(dimensions)


def _far_below(dimensions: int) -> float:
    """More than the log density varies among draws, even between a narrow mode and a wide one."""
    return 20 + 5 * dimensions


def _opposite_pairs(rows: Array) -> Array:
    """Rows 0, 2, 4, … with each followed by its negative."""
    paired = rows.copy()
    paired[1::2] = -rows[:-1:2]
    return paired
