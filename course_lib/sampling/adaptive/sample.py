"""A sampler that tunes itself, and says when its draws are not to be trusted (chapter 17)."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib.sampling.adaptive import problems
from course_lib.sampling.adaptive.chains import Chains
from course_lib.sampling.adaptive.chees import CheesSampler
from course_lib.sampling.adaptive.gradient_check import check_gradient
from course_lib.sampling.adaptive.nuts import NutsSampler
from course_lib.sampling.adaptive.problems import Convergence
from course_lib.sampling.adaptive.progress import Progress
from course_lib.sampling.adaptive.run import Run
from course_lib.sampling.adaptive.samplers import Sampler, SliceSampler
from course_lib.sampling.adaptive.warm_up import first_positions, warm_up
from course_lib.sampling.target import Function, Target
from course_lib.sampling.warning import SamplingWarning

_MOST_DRAWS = 8000
_HOPELESS_RHAT = 1.2
_MOST_NUMBERS = 500_000_000


def sample(
    log_density: Function,
    start: ArrayLike,
    rng: int | np.random.Generator | None = None,
    gradient: Function | None = None,
    *,
    vectorized: bool = False,
    n_chains: int | None = None,
    n_draws: int | None = None,
    names: Sequence[str] | None = None,
    progress: bool | None = None,
) -> Chains:
    """Draw from a distribution that is known up to a constant. It needs no tuning.

    With a gradient it uses NUTS, or if `vectorized`, HMC on all the chains at once. Without one it
    uses slice sampling, which suits up to about ten parameters. Warm-up learns the parameters'
    scales and, for up to 300 of them, their correlations.

    Where the step size is too long for the posterior, it takes steps a quarter as long. Any
    diagnostic that fails is in the result's `problems`, and raises one `SamplingWarning`.
    No diagnostic can reveal a mode that no chain has found. Ctrl-C returns the draws so far.

    Parameters
    ----------
    log_density : function
        Takes an array of shape (dimensions,), and returns a number: −inf where impossible. With a
        gradient, first transform any parameter that has a bound.
    start : array of shape (dimensions,)
        Any point of positive density.
    rng : seed or Generator
    gradient : function, optional
        Of `log_density`. It is checked against finite differences.
    vectorized : bool
        Whether both functions take an array of shape (n, dimensions), and give shapes (n,) and
        (n, dimensions). With a gradient, this is several times as fast.
    n_chains : int
        By default 4, or 64 with a vectorized gradient.
    n_draws : int
        In each chain. By default 1,000, or 500 for 32 chains or more. That is doubled, up to
        8,000, while more would help.
    names : sequence of str, optional
    progress : bool, optional
        By default it is shown after two seconds, in a terminal or a notebook.

    Raises
    ------
    ValueError
        If the gradient is wrong, or the chains run off to infinity.

    Examples
    --------
    >>> def log_density(x):
    ...     return -((x[0] - 3) ** 2) / 2 - (x[1] / 100) ** 2 / 2
    >>> chains = sample(log_density, start=[0, 0], rng=0)
    >>> round(chains.pooled[:, 0].mean()), chains.problems
    (3, [])
    """
    target = Target(log_density, start, gradient, vectorized)
    names = _names(names, len(target.start))
    sampler = _sampler(target, gradient is not None, vectorized, np.random.default_rng(rng))
    if n_chains is None:
        n_chains = 64 if isinstance(sampler, CheesSampler) else 4
    n_chains = inputs.count(n_chains, "n_chains", least=2, most=10_000)
    if n_draws is not None:
        most = _MOST_NUMBERS // (n_chains * len(names))
        n_draws = inputs.count(n_draws, "n_draws", least=1, most=most)

    shown = Progress(progress)
    with np.errstate(all="ignore"):
        run = Run(sampler, first_positions(sampler, n_chains), shown)
        if gradient is not None:
            check_gradient(target, run.now.positions[0])
        try:
            warm_up(run)
            convergence, found = _draw(run, n_draws), []
        except KeyboardInterrupt:
            run.kept = run.kept or [run.now]
            convergence = Convergence.of(run.stacked("positions"))
            found = problems.of_interruption(sampler.is_tuning, len(run.kept))
        finally:
            shown.clear()

    divergent = run.stacked("divergent").astype(bool)
    if not sampler.is_tuning:
        found += problems.of_divergences(divergent)
        found += problems.of_convergence(convergence, names, gradient is not None)
        # A trajectory may overflow on its way, and be retried. If that fails, it has diverged.
        if gradient is None or (divergent.any() and target.last_failure):
            found += problems.of_undefined_points(target.n_undefined, target.last_failure)
    if found:
        warnings.warn("\n".join(found), SamplingWarning, stacklevel=2)
    return Chains(
        draws=run.stacked("positions"),
        problems=found,
        names=names,
        divergent=divergent,
        method=sampler.method,
        n_warm_up=run.n_discarded,
        n_evaluations=target.n_evaluations if gradient is None else target.n_gradients,
        _convergence=convergence,
    )


def _sampler(
    target: Target, has_gradient: bool, vectorized: bool, rng: np.random.Generator
) -> Sampler:
    if not has_gradient:
        return SliceSampler(target, rng)
    return CheesSampler(target, rng) if vectorized else NutsSampler(target, rng)


def _draw(run: Run, n_draws: int | None) -> Convergence:
    """Draw with fixed settings, for as long as was asked or as the diagnostics call for."""
    until = n_draws or (1000 if len(run.now.positions) < 32 else 500)
    while True:
        run.advance(until)
        convergence = Convergence.of(run.stacked("positions"))
        is_hopeless = run.stacked("divergent").any() or convergence.rhat.max() > _HOPELESS_RHAT
        if n_draws is not None or convergence.passes or is_hopeless or until >= _MOST_DRAWS:
            return convergence
        until *= 2


def _names(names: Sequence[str] | None, dimensions: int) -> list[str]:
    if names is None:
        return [f"x[{i}]" for i in range(dimensions)]
    listed = [names] if isinstance(names, str) else [str(name) for name in names]
    if len(listed) != dimensions or len(set(listed)) != dimensions:
        raise ValueError(f"names must be {dimensions} different names, one for each value of start")
    return listed
