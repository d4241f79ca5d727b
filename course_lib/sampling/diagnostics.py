"""Whether Markov chains agree, and how many independent draws they are worth (chapter 16).

Follows Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), "Rank-normalization, folding, and
localization". The values are ArviZ's, except for chains that never move and for R̂ of one chain.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.autocorrelation import autocovariance

# A constant chain is taken to be stuck if independent draws would be constant less often than this.
_CHANCE_OF_CONSTANT = 1e-6


def rhat(x: ArrayLike) -> float | Array:
    """Rank-normalised split R̂: near 1 if the halves of all the chains agree. Aim for under 1.01.

    It is the larger of two values. That of the draws compares the chains' locations, and that of
    their distances from the median compares their spreads.

    Parameters
    ----------
    x : array of shape (chains, draws) or (chains, draws, dimensions)
        At least four draws to a chain, in order. Shape (draws,) is one chain, whose two halves
        are compared.

    Returns
    -------
    float, or array of shape (dimensions,)
        Infinite if no chain moves, since nothing then shows that they have mixed.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(4, 1000))
    >>> rhat(x) < 1.01, rhat(x + [[0], [0], [0], [2]]) > 1.2
    (True, True)
    """
    return _for_each_dimension(_rank_normalized_rhat, x)


def effective_sample_size(x: ArrayLike, kind: str = "bulk") -> float | Array:
    """The number of independent draws that would be as informative as `x`. Aim for 400 or more.

    It can exceed the number of draws, if successive ones are negatively correlated.

    Parameters
    ----------
    x : array of shape (chains, draws) or (chains, draws, dimensions)
        At least four draws to a chain, in order. Shape (draws,) is one chain.
    kind : {"bulk", "tail", "mean"}
        For the centre of the distribution, judged by ranks; for the worse of its 5% and 95%
        quantiles; or for the mean of the draws as they are.

    Returns
    -------
    float, or array of shape (dimensions,)
        1 if all the draws are equal. If some chain never moves, the chains have not mixed, and
        each counts as one draw. The exception is a discrete quantity that the other chains so
        seldom change that a constant chain is no surprise.

    Examples
    --------
    >>> each_thrice = np.random.default_rng(0).normal(size=(4, 5000)).repeat(3, axis=1)
    >>> round(effective_sample_size(each_thrice), -4)
    20000.0
    >>> effective_sample_size(np.zeros((4, 1000)))
    1.0
    """
    if not isinstance(kind, str) or kind not in _SIZES:
        raise ValueError(f'kind must be "bulk", "tail" or "mean", not {kind!r}')
    return _for_each_dimension(lambda chains: _effective_size(chains, kind), x)


def monte_carlo_error(x: ArrayLike) -> float | Array:
    """The standard error of the mean of `x`: its standard deviation over √(effective size).

    Parameters
    ----------
    x : array of shape (chains, draws) or (chains, draws, dimensions)
        At least four draws to a chain, in order. Shape (draws,) is one chain.

    Returns
    -------
    float, or array of shape (dimensions,)
        Infinite if all the draws are equal: they are worth one draw, which gives no error bar.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(4, 2500))
    >>> round(monte_carlo_error(x), 2)
    0.01
    """
    return _for_each_dimension(_error_of_mean, x)


def _for_each_dimension(diagnostic: Callable[[Array], float], x: ArrayLike) -> float | Array:
    draws = np.atleast_2d(inputs.numbers(x, "x"))
    if draws.ndim > 3 or len(draws) == 0 or draws.shape[1] < 4:
        raise ValueError(
            "x must have shape (chains, draws) or (chains, draws, dimensions), with at least 4 "
            f"draws to a chain, not {np.shape(x)}"
        )
    if draws.ndim == 2:
        return float(diagnostic(draws))
    by_dimension = np.ascontiguousarray(np.moveaxis(draws, 2, 0))
    return np.array([diagnostic(chains) for chains in by_dimension], dtype=float)


def _rank_normalized_rhat(chains: Array) -> float:
    halves = _split(chains)
    if _is_constant(halves):
        return np.inf
    of_location = _plain_rhat(_normal_scores(halves))
    distances = abs(halves / 2 - np.median(halves / 2))  # halved, so that nothing overflows
    if _is_constant(distances):  # two values, equally common
        return of_location
    return max(of_location, _plain_rhat(_normal_scores(distances)))


def _plain_rhat(chains: Array) -> float:
    """√(the variance of all the draws / the variance within a chain)."""
    if (chains == chains[:, :1]).all():
        return np.inf
    within, total = _variances(chains)
    return float(np.sqrt(total / within))


def _variances(chains: Array) -> tuple[float, float]:
    """The variance within a chain, and an estimate of the target's that adds that between them."""
    n = chains.shape[1]
    within = chains.var(axis=1, ddof=1).mean()
    between = chains.mean(axis=1).var(ddof=1)
    return within, (n - 1) / n * within + between


def _effective_size(chains: Array, kind: str) -> float:
    if _is_constant(_split(chains)):
        return 1.0
    if _has_stuck_chain(chains):
        return len(chains)
    return _SIZES[kind](chains)


def _bulk_size(chains: Array) -> float:
    return _size_from_autocorrelation(_normal_scores(_split(chains)))


def _tail_size(chains: Array) -> float:
    ordered = np.sort(chains, axis=None)
    sizes = []
    for level in (0.05, 0.95):
        below = _split(chains <= _quantile(ordered, level)).astype(float)
        # Discrete draws may have nothing beyond the quantile, which is then known exactly.
        sizes.append(below.size if _is_constant(below) else _size_from_autocorrelation(below))
    return min(sizes)


def _mean_size(chains: Array) -> float:
    halves = _split(chains)
    return _size_from_autocorrelation(halves / _magnitude(halves))


_SIZES = {"bulk": _bulk_size, "tail": _tail_size, "mean": _mean_size}


def _error_of_mean(chains: Array) -> float:
    if _is_constant(chains):
        return np.inf
    unit = _magnitude(chains)
    return float((chains / unit).std(ddof=1) / np.sqrt(_effective_size(chains, "mean")) * unit)


def _size_from_autocorrelation(chains: Array) -> float:
    """N / τ, where τ = 1 + 2 (ρ₁ + ρ₂ + …) is cut short by Geyer's initial monotone sequence."""
    within, total = _variances(chains)
    rho = 1 - (within - autocovariance(chains).mean(axis=0)) / total
    rho[0] = 1

    # The true sums ρ₀ + ρ₁, ρ₂ + ρ₃, … are positive and falling. Stop at the first that is not
    # positive, or just short of the chain's end.
    n_pairs = max((len(rho) - 1) // 2, 1)
    pairs = rho[: 2 * n_pairs].reshape(n_pairs, 2).sum(axis=1)
    not_positive = np.flatnonzero(pairs <= 0)
    stop = not_positive[0] if not_positive.size else n_pairs - 1
    tau = 2 * np.minimum.accumulate(pairs[:stop]).sum() - 1

    # One more term steadies the estimate for a chain that alternates, and so does the bound.
    if rho[2 * stop] > 0 or pairs[stop] >= 0:
        tau += rho[2 * stop]
    return float(chains.size / max(tau, 1 / np.log10(chains.size)))


def _has_stuck_chain(chains: Array) -> bool:
    """Whether a chain keeps to one value for longer than the other chains make plausible."""
    constant = (chains == chains[:, :1]).all(axis=1)
    if constant.all():
        return True
    shares = [np.mean(chains[~constant] == value) for value in chains[constant, 0]]
    return any(float(share) ** chains.shape[1] < _CHANCE_OF_CONSTANT for share in shares)


def _split(chains: np.ndarray) -> np.ndarray:
    """Each half as a chain of its own. An odd length loses its middle draw."""
    half = chains.shape[1] // 2
    return np.concatenate([chains[:, :half], chains[:, -half:]])


def _normal_scores(chains: Array) -> Array:
    """The standard Gaussian's quantile at each draw's rank. Ties share their average rank."""
    _, which, counts = np.unique(chains, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    scores = ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))
    return scores[which].reshape(chains.shape)


def _quantile(ordered: Array, level: float) -> float:
    """`np.quantile`, but rounded as in ArviZ: the last bit decides on which side tied draws lie."""
    rank = len(ordered) * level + (1 - level)
    below = int(rank)
    fraction = rank - below
    return (1 - fraction) * ordered[below - 1] + fraction * ordered[below]


def _magnitude(chains: Array) -> float:
    """A power of two near the largest draw. Dividing by it is exact, and keeps squares in range."""
    _, exponent = np.frexp(abs(chains).max())
    return np.ldexp(0.5, exponent)


def _is_constant(chains: Array) -> bool:
    return bool(chains.min() == chains.max())
