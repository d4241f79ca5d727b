"""Independent draws from the caller's proposal, each with its log ratio of densities."""

from typing import Any

import numpy as np

from course_lib._numerics.inputs import Array
from course_lib.sampling.target import Function

#: A vectorised log density often builds an array of draws by data, so it gets this many at once.
BATCH = 2000


def propose(
    log_density: Function, proposal: Any, n: int, rng: np.random.Generator, vectorized: bool
) -> tuple[Array, Array]:
    """Draws θ of shape (n, dimensions), and log p̃(θ) − log q(θ) for each."""
    if not callable(log_density):
        raise ValueError(f"log_density must be a function, not {type(log_density).__name__}")
    parts = proposal if isinstance(proposal, list | tuple) and proposal else [proposal]
    drawn = [_draw(part, n, rng) for part in parts]
    draws = np.hstack([values for values, _ in drawn])
    log_q = sum(log_densities for _, log_densities in drawn)

    # The function gets a copy, since it might change its argument. log(0) is no cause to warn.
    points = draws.copy()
    with np.errstate(all="ignore"):
        if vectorized:
            batches = [points[i : i + BATCH] for i in range(0, n, BATCH)]
            log_p = np.concatenate([_evaluate(log_density, x, len(x)) for x in batches])
        else:
            log_p = np.concatenate([_evaluate(log_density, x, 1) for x in points])
    if (undefined := np.flatnonzero(~(log_p < np.inf))).size:
        first = undefined[0]
        raise ValueError(
            f"log_density is {log_p[first]} at {draws[first]}; "
            "it must be finite, or -inf where the density is zero"
        )
    return draws, log_p - log_q


def _draw(proposal: Any, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    log_q = getattr(proposal, "logpdf", None) or getattr(proposal, "logpmf", None)
    if log_q is None or not hasattr(proposal, "rvs"):
        raise ValueError(
            "proposal must have the methods rvs and logpdf, as scipy.stats.norm(0, 1) has, "
            f"or be a list of such distributions, not {proposal!r:.60}"
        )
    # SciPy's norm([0, 0], [1, 5]) is two independent variables, with a log density for each.
    shape = np.shape(proposal.median()) if hasattr(proposal, "median") else ()
    draws = np.asarray(proposal.rvs(size=(n, *shape) if shape else n, random_state=rng), float)
    # SciPy's Dirichlet distribution, alone, gives draws as rows but takes them as columns.
    values = log_q(draws.T if type(proposal).__name__ == "dirichlet_frozen" else draws)
    if not (np.isfinite(draws).all() and np.isfinite(values).all()):
        raise ValueError(
            "proposal gave a draw that is not finite, or whose log density is not finite; "
            "check its parameters"
        )
    return draws.reshape(n, -1), np.reshape(values, (n, -1)).sum(axis=1)


def _evaluate(log_density: Function, x: Array, n: int) -> Array:
    """The function's n values at x, as shape (n,)."""
    returned = log_density(x)
    values = np.asarray(returned)
    if values.dtype.kind not in "iuf":
        raise ValueError(f"log_density must return real numbers, not {returned!r:.60}")
    if values.size != n:
        wanted = f"shape ({n},)" if x.ndim == 2 else "one number"
        raise ValueError(
            f"log_density must return {wanted} for an argument of shape {x.shape}, "
            f"but returned shape {values.shape}"
        )
    return values.astype(float).reshape(n)
