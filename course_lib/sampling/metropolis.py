"""Propose a move, and accept it or stay (chapter 16).

Follows Metropolis, Rosenbluth, Rosenbluth, Teller and Teller (1953), and Hastings (1970).
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.chain import Chain
from course_lib.sampling.target import Function, Target


def metropolis(
    log_density: Function,
    start: ArrayLike,
    n_draws: int,
    step_size: ArrayLike = 1.0,
    rng: int | np.random.Generator | None = None,
) -> Chain:
    """Random-walk Metropolis, which proposes to add a Gaussian step to the present state.

    Parameters
    ----------
    log_density : function
        Takes an array of shape (dimensions,), and returns a number: −inf where impossible.
    start : array of shape (dimensions,)
        A point of positive density.
    n_draws : int
        A rejected proposal repeats the present state, and that counts as a draw.
    step_size : number, or array of shape (dimensions,) or (dimensions, dimensions)
        The step's standard deviation, in all the parameters or in each. A matrix L gives steps
        of covariance L Lᵀ. For a Gaussian target in many dimensions, the best is 2.38 /
        √dimensions times the Cholesky factor of its covariance.

    Examples
    --------
    >>> chain = metropolis(lambda x: -((x[0] - 3) ** 2) / 2, [0.0], 5000, step_size=2.4, rng=0)
    >>> round(chain.draws.mean()), round(chain.acceptance_rate, 1)
    (3, 0.4)
    """
    target = Target(log_density, start)
    d = len(target.start)
    factor = _step_factor(step_size, d)

    def propose(x: Array, rng: np.random.Generator) -> Array:
        return x + factor @ rng.standard_normal(d)

    # The step back is as likely as the step there, so the ratio of their densities is 1.
    return _run(target, propose, lambda new, old: 0.0, n_draws, rng)


def metropolis_hastings(
    log_density: Function,
    propose: Callable[[Array, np.random.Generator], ArrayLike],
    log_proposal: Callable[[Array, Array], Any],
    start: ArrayLike,
    n_draws: int,
    rng: int | np.random.Generator | None = None,
) -> Chain:
    """Metropolis–Hastings, with a proposal that need not be symmetric.

    Parameters
    ----------
    log_density : function
        Takes an array of shape (dimensions,), and returns a number: −inf where impossible.
    propose : function
        ``propose(old, rng)`` draws a point of shape (dimensions,) from q(· | old).
    log_proposal : function
        ``log_proposal(new, old)`` is log q(new | old), up to a constant that depends on neither.
    start : array of shape (dimensions,)
        A point of positive density.
    n_draws : int

    Examples
    --------
    Proposals from an exponential distribution, whatever the state, for the target Gamma(3, 1):

    >>> chain = metropolis_hastings(
    ...     lambda x: 2 * np.log(x) - x,
    ...     propose=lambda old, rng: rng.exponential(4),
    ...     log_proposal=lambda new, old: -new / 4,
    ...     start=1,
    ...     n_draws=2000,
    ...     rng=0,
    ... )
    >>> round(chain.draws.mean())
    3
    """
    target = Target(log_density, start)
    for name, function in [("propose", propose), ("log_proposal", log_proposal)]:
        if not callable(function):
            raise ValueError(f"{name} must be a function, not {type(function).__name__}")

    def checked_propose(x: Array, rng: np.random.Generator) -> Array:
        new = inputs.vector(propose(x.copy(), rng), "the result of propose")
        if len(new) != len(x):
            raise ValueError(f"propose returned {len(new)} values but start has {len(x)}")
        return new.copy()

    def log_q(new: Array, old: Array) -> float:
        name = "the result of log_proposal"
        value = inputs.numbers(log_proposal(new.copy(), old.copy()), name, allow=-np.inf)
        if value.size != 1:
            raise ValueError(f"log_proposal must return one number, not {value.size}")
        return float(value.item())

    def log_proposal_ratio(new: Array, old: Array) -> float:
        there, back = log_q(new, old), log_q(old, new)
        if there == -math.inf:
            raise ValueError(
                "log_proposal is -inf for a move that propose made; its arguments are (new, old)"
            )
        return back - there

    return _run(target, checked_propose, log_proposal_ratio, n_draws, rng)


def _run(
    target: Target,
    propose: Callable[[Array, np.random.Generator], Array],
    log_proposal_ratio: Callable[[Array, Array], float],
    n_draws: int,
    rng: int | np.random.Generator | None,
) -> Chain:
    n_draws = inputs.count(n_draws, "n_draws", least=1)
    rng = np.random.default_rng(rng)

    draws, acceptance = np.empty((n_draws, len(target.start))), np.zeros(n_draws)
    with np.errstate(all="ignore"):
        x, log_p = target.start, target.log_density(target.start)
        for i in range(n_draws):
            new = propose(x, rng)
            log_p_new = target.log_density(new)
            if log_p_new > -math.inf:  # q need not be defined where the target is impossible
                log_ratio = log_p_new - log_p + log_proposal_ratio(new, x)
                acceptance[i] = math.exp(min(0.0, log_ratio))
            if rng.random() < acceptance[i]:
                x, log_p = new, log_p_new
            draws[i] = x
    return Chain(draws, acceptance, target.n_evaluations, np.zeros(n_draws, dtype=bool))


def _step_factor(step_size: ArrayLike, d: int) -> Array:
    """The matrix that turns d standard Gaussians into a step."""
    factor = inputs.numbers(step_size, "step_size")
    if factor.ndim < 2 or factor.shape[1:] == (1,):
        return np.diag(inputs.positive_each(factor, "step_size", d, "start"))
    if factor.shape != (d, d) or np.linalg.slogdet(factor).sign == 0:
        raise ValueError(f"step_size, as a matrix, must have shape {(d, d)} and full rank")
    return factor
