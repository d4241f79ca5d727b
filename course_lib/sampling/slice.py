"""Slice sampling, by stepping out and shrinking (chapter 16).

Follows Neal (2003), "Slice sampling", figures 3 and 5.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.chain import Chain
from course_lib.sampling.target import Function, Target

# Neal's limit on the interval, in widths. It leaves the draws exact, and no target can hang them.
MOST_WIDTHS = 50
_MOST_SHRINKS = 200


def slice_sample(
    log_density: Function,
    start: ArrayLike,
    n_draws: int,
    width: ArrayLike = 1.0,
    rng: int | np.random.Generator | None = None,
) -> Chain:
    """A chain that updates each parameter in turn, by a draw from its slice.

    Parameters
    ----------
    log_density : function
        Takes an array of shape (dimensions,), and returns a number: −inf where impossible.
    start : array of shape (dimensions,)
    n_draws : int
    width : number, or array of shape (dimensions,)
        Of the first interval. It sets the cost, and one update moves at most 50 widths.

    Raises
    ------
    ValueError
        If nearly every slice of a parameter is wider than that, as for a flat target.

    Examples
    --------
    >>> chain = slice_sample(lambda x: -((x[0] - 3) ** 2) / 2, [0.0], 2000, rng=0)
    >>> round(chain.draws.mean())
    3
    """
    target = Target(log_density, start)
    n_draws, d = inputs.count(n_draws, "n_draws", least=1), len(target.start)
    axes = np.diag(inputs.positive_each(width, "width", d, "start"))
    rng = np.random.default_rng(rng)

    draws, unbounded = np.empty((n_draws, d)), np.zeros(d)
    with np.errstate(all="ignore"):
        x, log_p = target.start, target.log_density(target.start)
        for i in range(n_draws):
            for j, axis in enumerate(axes):
                x, log_p, is_bracketed = slice_step(target.log_density, x, log_p, axis, rng)
                unbounded[j] += not is_bracketed
            draws[i] = x
    if n_draws >= 20 and unbounded.max() > 0.99 * n_draws:
        raise ValueError(
            f"no interval of {MOST_WIDTHS} widths held the slice of parameter "
            f"{unbounded.argmax()}: either log_density is improper, or width is far too small"
        )
    return Chain(draws, np.ones(n_draws), target.n_evaluations, np.zeros(n_draws, dtype=bool))


def slice_step(
    log_density: Callable[[Array], float],
    x: Array,
    log_p: float,
    axis: Array,
    rng: np.random.Generator,
    most_widths: int = MOST_WIDTHS,
) -> tuple[Array, float, bool]:
    """One update along the line x + t · axis, where the axis is one width long.

    Returns the new point, its log density, and whether stepping out found both ends of the slice.
    """
    height = log_p - rng.standard_exponential()  # the log of a uniform draw under the density

    # Step out, from an interval placed at random, with the steps shared at random between its ends.
    left = -rng.random()
    right = left + 1
    steps_left = int(most_widths * rng.random())
    steps_right = most_widths - 1 - steps_left
    while steps_left > 0 and log_density(x + left * axis) >= height:
        left, steps_left = left - 1, steps_left - 1
    while steps_right > 0 and log_density(x + right * axis) >= height:
        right, steps_right = right + 1, steps_right - 1
    is_bracketed = steps_left > 0 and steps_right > 0

    # Shrink towards x, which is in the slice.
    for _ in range(_MOST_SHRINKS):
        t = left + (right - left) * rng.random()
        proposal = x + t * axis
        log_p_proposal = log_density(proposal)
        if log_p_proposal >= height:
            return proposal, log_p_proposal, is_bracketed
        if t < 0:
            left = t
        else:
            right = t
    return x, log_p, is_bracketed
