"""Sequential Monte Carlo from the prior to the posterior, with the marginal likelihood.

Follows the chapter "Sequential Monte Carlo and population MCMC", and Del Moral, Doucet and Jasra
(2006).
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import logsumexp

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.tempered import Function, Population, TemperedModel, ladder
from course_lib.sampling.warning import SamplingWarning
from course_lib.sampling.weights import effective_size_of_weights, resample

MOST_STAGES = 1000
MOST_MOVES = 1000  # at each stage
_TARGET_ACCEPTANCE = 0.3
_FEWEST_EFFECTIVE = 20


@dataclass(frozen=True, eq=False)
class TemperedSample:
    """What tempered SMC found.

    Attributes
    ----------
    draws : array of shape (particles, dimensions)
        From the posterior. They have equal weights, but are not independent.
    log_evidence : float
        The estimated log marginal likelihood. For its error, repeat the run with other seeds.
    inverse_temperatures, effective_size, acceptance : arrays of shape (stages,)
        Each stage's β, the effective size of its weights, and the share of moves accepted.
    n_evaluations : int
        The number of points at which the likelihood was evaluated.
    problems : list of str
        Reasons not to trust the result. A mode that no particle found cannot be detected.
    """

    draws: Array
    log_evidence: float
    inverse_temperatures: Array
    effective_size: Array
    acceptance: Array
    n_evaluations: int
    problems: list[str]


def tempered_smc(
    log_prior: Function,
    log_likelihood: Function,
    draw_prior: Callable[[int, np.random.Generator], ArrayLike],
    n_particles: int = 2000,
    *,
    inverse_temperatures: ArrayLike | None = None,
    n_moves: int | None = None,
    vectorized: bool = False,
    rng: int | np.random.Generator | None = 0,
) -> TemperedSample:
    """Carry particles from the prior to the posterior, through prior × likelihood^β.

    Each stage raises β, weights and resamples the particles, and moves them by random-walk
    Metropolis, whose steps are shaped like the cloud of particles. That suits continuous
    parameters, up to a few dozen.

    Parameters
    ----------
    log_prior, log_likelihood : callable
        Of a point of shape (dimensions,). The prior may lack its constant, but the likelihood
        needs all of its own if `log_evidence` is to be right.
    draw_prior : callable
        ``draw_prior(n, rng)`` gives n draws from the prior, of shape (n, dimensions) or (n,).
    n_particles : int
    inverse_temperatures : array of shape (stages,), optional
        The values of β, up to 1. By default each is chosen so that the effective size is half the
        number of particles whose likelihood is positive.
    n_moves : int, optional
        Metropolis steps at each stage. By default they go on until the average particle has
        moved 5 + dimensions times, or for 1,000 steps.
    vectorized : bool
        Whether the log densities take shape (n, dimensions) and give (n,), which is far quicker.
    rng : seed or Generator

    Examples
    --------
    A coin with a flat prior shows three heads. The marginal likelihood is 1/4.

    >>> found = tempered_smc(
    ...     lambda theta: np.where((0 < theta) & (theta < 1), 0, -np.inf),
    ...     lambda theta: 3 * np.log(theta),
    ...     lambda n, rng: rng.random(n),
    ...     n_particles=20_000,
    ...     vectorized=True,
    ... )
    >>> print(f"{found.log_evidence:.1f} {np.log(1 / 4):.1f} {found.draws.mean():.1f}")
    -1.4 -1.4 0.8
    """
    n = inputs.count(n_particles, "n_particles", least=2, most=10**7)
    if n_moves is not None:
        n_moves = inputs.count(n_moves, "n_moves", most=10**5)
    planned = None if inverse_temperatures is None else ladder(inverse_temperatures)
    rng = np.random.default_rng(rng)
    model = TemperedModel(log_prior, log_likelihood, vectorized)
    particles = _from_prior(model, draw_prior, n, rng)

    beta, log_evidence, scale = 0.0, 0.0, 2.38 / np.sqrt(particles.points.shape[1])
    stages: list[tuple[float, float, float]] = []
    all_mixed = True
    while beta < 1:
        if planned is not None:
            next_beta = planned[planned > beta][0]
        elif len(stages) < MOST_STAGES:
            next_beta = _next_beta(beta, particles.log_likelihood)
        else:
            raise ValueError(
                f"β is only {beta:.3g} after {MOST_STAGES:,} stages; check that log_likelihood is "
                "bounded above, and that the prior is not far wider than it need be"
            )
        log_weights = (next_beta - beta) * particles.log_likelihood
        log_evidence += logsumexp(log_weights) - np.log(n)
        beta = next_beta
        particles = particles.take(resample(log_weights, n, rng))
        particles, scale, acceptance, mixed = _move(model, particles, beta, scale, n_moves, rng)
        all_mixed = all_mixed and mixed
        stages.append((beta, effective_size_of_weights(log_weights), acceptance))

    betas, sizes, acceptances = np.array(stages).T
    problems = _problems(sizes.min(), all_mixed, particles.points.shape[1])
    if problems:
        warnings.warn(" ".join(problems), SamplingWarning, stacklevel=2)
    return TemperedSample(
        particles.points,
        float(log_evidence),
        betas,
        sizes,
        acceptances,
        model.n_evaluations,
        problems,
    )


def _from_prior(
    model: TemperedModel, draw_prior: Callable[..., ArrayLike], n: int, rng: np.random.Generator
) -> Population:
    points = inputs.matrix(draw_prior(n, rng), "the result of draw_prior")
    if len(points) != n:
        raise ValueError(f"draw_prior must return {n} rows, but returned shape {points.shape}")
    particles = model.evaluate(points)
    if particles.log_prior.min() == -np.inf:
        outside = points[particles.log_prior.argmin()]
        raise ValueError(f"draw_prior gave {outside}, where log_prior is -inf or NaN")
    if particles.log_likelihood.max() == -np.inf:
        raise ValueError(
            f"log_likelihood is -inf at all {n} draws from the prior; check that the data are "
            "possible, or use more particles"
        )
    return particles


def _next_beta(beta: float, log_likelihood: Array) -> float:
    """The β that halves the effective size, or 1 if that is nearer."""
    possible = log_likelihood[log_likelihood > -np.inf]

    def surplus(log_rise: float) -> float:
        return effective_size_of_weights(np.exp(log_rise) * possible) - len(possible) / 2

    largest = np.log(1 - beta)
    if surplus(largest) >= 0:
        return 1.0
    # A vague prior can need a rise of 1e-20, so search among logarithms. The smallest rise leaves
    # the weights within 10% of each other.
    smallest = np.log(0.1) - np.log(np.ptp(possible))
    return min(1.0, beta + float(np.exp(brentq(surplus, smallest, largest, xtol=1e-3))))


def _move(
    model: TemperedModel,
    particles: Population,
    beta: float,
    scale: float,
    n_moves: int | None,
    rng: np.random.Generator,
) -> tuple[Population, float, float, bool]:
    """The moved particles, the tuned scale, the acceptance rate, and whether they moved enough."""
    n, d = particles.points.shape
    # RᵀR is the particles' covariance. Unlike a Cholesky factor, R exists if that is singular.
    R = np.linalg.qr(particles.points - particles.points.mean(axis=0), mode="r") / np.sqrt(n)
    rates: list[float] = []
    for _ in range(MOST_MOVES if n_moves is None else n_moves):
        steps = scale * rng.standard_normal((n, len(R))) @ R
        particles, moved = model.metropolis_step(particles, steps, beta, rng)
        rates.append(moved.mean())
        scale = min(scale * np.exp(2 * (rates[-1] - _TARGET_ACCEPTANCE)), 10)
        if n_moves is None and sum(rates) >= 5 + d:
            break
    # Whole-number parameters accept nothing until the steps round to zero.
    mixed = n_moves is not None or (sum(rates) >= 5 + d and scale > 1e-10)
    return particles, scale, sum(rates) / max(len(rates), 1), mixed


def _problems(least_size: float, mixed: bool, dimensions: int) -> list[str]:
    problems = []
    if least_size < max(_FEWEST_EFFECTIVE, 2 * dimensions):
        problems.append(
            f"At one stage the weights had an effective size of only {least_size:.0f}. "
            "Use more particles, or more closely spaced inverse temperatures."
        )
    if not mixed:
        problems.append(
            "The Metropolis steps hardly moved the particles. Check that every parameter is "
            "continuous, and that none is fixed by the others."
        )
    return problems
