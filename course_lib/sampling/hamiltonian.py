"""Hamiltonian Monte Carlo with a unit metric (chapter 17).

Follows Neal (2011), "MCMC using Hamiltonian dynamics". Any other metric is a linear change of
variables, which `sample` makes for itself.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.chain import Chain
from course_lib.sampling.target import Function, Target

#: A trajectory has diverged once its energy has risen by this much. The value is Stan's.
DIVERGENCE = 1000.0


def leapfrog(
    gradient: Function, position: ArrayLike, momentum: ArrayLike, step_size: float, n_steps: int
) -> tuple[Array, Array]:
    """The position and the momentum after `n_steps` steps of the leapfrog integrator.

    Parameters
    ----------
    gradient : function
        Of the log density, which is the force on the particle.
    position, momentum : arrays of one shape
        Several particles may go at once, as rows, if `gradient` takes rows.
    step_size : number
    n_steps : int

    Examples
    --------
    On a standard normal, the particle goes round once in a time of 2π.

    >>> position, momentum = leapfrog(lambda x: -x, [1.0], [0.0], np.pi / 100, n_steps=100)
    >>> position.round(3)
    array([-1.])
    """
    x, p = inputs.numbers(position, "position"), inputs.numbers(momentum, "momentum")
    if x.shape != p.shape:
        raise ValueError(f"position has shape {x.shape} but momentum has shape {p.shape}")
    step_size, n_steps = inputs.number(step_size, "step_size"), inputs.count(n_steps, "n_steps")

    def force(x: Array) -> Array:
        return np.asarray(gradient(x), dtype=float)

    x, p, _ = integrate(force, x, p, force(x), step_size, n_steps)
    return x, p


def integrate(
    gradient: Callable[[Array], Array],
    position: Array,
    momentum: Array,
    force: Array,
    step_size: float,
    n_steps: int,
) -> tuple[Array, Array, Array]:
    """Leapfrog steps. The force at the start is passed in, and that at the end passed back."""
    for _ in range(n_steps):
        momentum = momentum + step_size / 2 * force
        position = position + step_size * momentum
        force = gradient(position)
        momentum = momentum + step_size / 2 * force
    return position, momentum, force


def hmc(
    log_density: Function,
    gradient: Function,
    start: ArrayLike,
    n_draws: int,
    step_size: float,
    n_steps: int,
    rng: int | np.random.Generator | None = None,
) -> Chain:
    """A chain whose proposals are the ends of leapfrog trajectories of a fixed length.

    Parameters
    ----------
    log_density, gradient : functions
        Each takes an array of shape (dimensions,).
    start : array of shape (dimensions,)
    n_draws : int
    step_size : number
    n_steps : int
        Leapfrog steps in each trajectory.

    Examples
    --------
    >>> chain = hmc(lambda x: -x @ x / 2, lambda x: -x, np.zeros(10), 500, 0.3, 5, rng=0)
    >>> round(chain.draws.var()), chain.acceptance_rate > 0.9
    (1, True)
    """
    target = Target(log_density, start, gradient)
    n_draws = inputs.count(n_draws, "n_draws", least=1)
    step_size = inputs.positive(step_size, "step_size")
    n_steps = inputs.count(n_steps, "n_steps", least=1)
    rng = np.random.default_rng(rng)

    draws, energy_error = np.empty((n_draws, len(target.start))), np.empty(n_draws)
    with np.errstate(all="ignore"):
        x, log_p, force = starting_point(target)
        for i in range(n_draws):
            p = rng.standard_normal(len(x))
            x_new, p_new, force_new = integrate(target.gradient, x, p, force, step_size, n_steps)
            log_p_new = target.log_density(x_new)
            energy_error[i] = energy(log_p_new, p_new) - energy(log_p, p)
            if rng.random() < np.exp(-energy_error[i]):
                x, log_p, force = x_new, log_p_new, force_new
            draws[i] = x
    acceptance = np.exp(-np.maximum(energy_error, 0))
    return Chain(draws, acceptance, target.n_gradients, energy_error > DIVERGENCE)


def energy(log_p: float, momentum: Array) -> float:
    """H = −log p(x) + ‖momentum‖² / 2, or +inf if that is undefined."""
    total = float(momentum @ momentum) / 2 - log_p
    return math.inf if math.isnan(total) else total


def starting_point(target: Target) -> tuple[Array, float, Array]:
    """The start, with its log density and its gradient."""
    force = target.gradient(target.start)
    if not np.isfinite(force).all():
        raise ValueError("gradient is not finite at start")
    return target.start, target.log_density(target.start), force
