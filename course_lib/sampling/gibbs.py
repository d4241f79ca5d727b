"""Draw each parameter in turn, given all the others (chapter 16).

Follows Geman and Geman (1984), and Gelfand and Smith (1990).
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.chain import Chain

Conditional = Callable[[Array, np.random.Generator], ArrayLike]


def gibbs(
    conditionals: Sequence[Conditional],
    start: ArrayLike,
    n_draws: int,
    rng: int | np.random.Generator | None = None,
    *,
    blocks: Sequence[int | slice | Sequence[int]] | None = None,
) -> Chain:
    """Gibbs sampling. A draw is the state after one sweep through all the conditionals, in order.

    Parameters
    ----------
    conditionals : list of functions
        ``conditionals[j](x, rng)`` is given the whole present state, of shape (dimensions,), and
        returns a draw of parameter j given the others. Any other update that leaves that
        conditional distribution unchanged, such as a Metropolis step, will do as well.
    start : array of shape (dimensions,)
    n_draws : int
    blocks : list of indices, slices or lists of indices, optional
        The parameters that each function draws, if some are drawn together.

    Returns
    -------
    Chain
        Its `n_evaluations` counts the calls to the conditionals.

    Examples
    --------
    Two standard Gaussians with correlation 0.6:

    >>> first = lambda x, rng: rng.normal(0.6 * x[1], 0.8)
    >>> second = lambda x, rng: rng.normal(0.6 * x[0], 0.8)
    >>> chain = gibbs([first, second], start=[0, 0], n_draws=5000, rng=0)
    >>> print(np.corrcoef(chain.draws.T)[0, 1].round(1))
    0.6
    """
    x = inputs.vector(start, "start").copy()
    if len(x) == 0:
        raise ValueError("start must have at least one value")
    if not isinstance(conditionals, Sequence) or not all(map(callable, conditionals)):
        raise ValueError("conditionals must be a list of functions")
    places = _places(blocks, len(conditionals), len(x))
    n_draws = inputs.count(n_draws, "n_draws", least=1)
    rng = np.random.default_rng(rng)

    draws = np.empty((n_draws, len(x)))
    for i in range(n_draws):
        for j, (conditional, place) in enumerate(zip(conditionals, places)):
            values = inputs.vector(conditional(x.copy(), rng), f"the result of conditionals[{j}]")
            if len(values) != len(place):
                raise ValueError(
                    f"conditionals[{j}] returned {len(values)} values, not {len(place)}"
                )
            x[place] = values
        draws[i] = x
    return Chain(draws, np.ones(n_draws), n_draws * len(places), np.zeros(n_draws, dtype=bool))


def _places(
    blocks: Sequence[int | slice | Sequence[int]] | None, n_conditionals: int, d: int
) -> list[NDArray[np.intp]]:
    """The indices that each conditional draws."""
    if blocks is None:
        if n_conditionals != d:
            raise ValueError(
                f"there are {n_conditionals} conditionals but start has {d} values; "
                "give blocks if some are drawn together"
            )
        blocks = range(d)
    try:
        places = [np.ravel(np.arange(d)[block]) for block in blocks]
    except (IndexError, TypeError) as error:
        raise ValueError(f"blocks must be a list of indices into start: {error}") from None
    if len(places) != n_conditionals:
        raise ValueError(f"there are {len(places)} blocks but {n_conditionals} conditionals")
    if left_out := set(range(d)).difference(*places):
        raise ValueError(f"blocks leave out parameter {min(left_out)}, which would never move")
    return places
