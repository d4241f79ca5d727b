"""Signs that draws are not independent, whatever their distribution.

Independent draws may come sorted or grouped, so neighbours that are merely close prove nothing.
The first two signs rest on values that are exactly equal, and allow any such order. The other two
are for draws in the order in which they were made.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from course_lib.checks.cells import Array

_RUN = 30  # so many different draws never recur in order by chance, even in antithetic pairs
_FEWEST_STAYS, _LEAST_SHARE_OF_STAYS = 30, 0.1
_NEAR = 0.02  # as a share of the draws that lie between two values
_STANDARD_ERRORS = 6.5


def repeats_a_run(draws: Array) -> bool:
    """Whether `_RUN` successive draws, all different, come twice."""
    labels = _labels(draws)
    if not _RUN <= labels.max() + 1 <= len(draws) - _RUN:
        return False
    runs = sliding_window_view(labels, _RUN)
    runs = runs[np.diff(np.sort(runs)).all(axis=1)]
    return len(set(map(bytes, runs))) < len(runs)


def often_stays(draws: Array) -> bool:
    """Whether many values come twice or more in a row and nowhere else, as in Metropolis's chain.

    On a grid values repeat too, but unless they are sorted the copies are scattered. In a random
    order, the chance that k values have all their copies together is at most 1 / k!. In g groups
    it is at most gᵏ / k!, which is why the stays must also be a share of all the moves.
    """
    labels = _labels(draws)
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    lengths = np.diff(starts, append=len(draws))
    stays = np.sum((lengths > 1) & (lengths == np.bincount(labels)[labels[starts]]))
    if stays < max(_FEWEST_STAYS, _LEAST_SHARE_OF_STAYS * len(starts)):
        return False
    return not any(map(_is_roughly_sorted, draws[starts].reshape(len(starts), -1).T))


def follows_the_last(draws: Array) -> bool:
    """Whether a draw's rank, or its distance from the middle rank, goes with that of the last.

    A slice sampler shows only in the second. In a random order, each correlation is nearly
    Gaussian with variance 1 / n, whatever the distribution.
    """
    for column in draws.reshape(len(draws), -1).T:
        ranks = _ranks(column)
        for values in (ranks, _ranks(abs(ranks))):
            if (
                abs(values[1:] @ values[:-1]) * len(draws) ** 0.5
                > _STANDARD_ERRORS * values @ values
            ):
                return True
    return False


def repeats_pairs(draws: Array) -> bool:
    """Whether the same two draws come in succession far more often than in a random order.

    After reseeding they do, even if each batch keeps other proposals, so that no long run recurs.
    """
    labels = _labels(draws)
    by_chance = (_equal_pairs(labels) / len(labels)) ** 2 * 2
    return _equal_pairs(labels[:-1] * len(labels) + labels[1:]) > 2 * by_chance + _RUN


def _equal_pairs(labels: NDArray[np.intp]) -> int:
    counts = np.unique(labels, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2


def _ranks(values: Array) -> Array:
    """Their mean is 0, and equal values share one."""
    ordered = np.sort(values)
    below, up_to = np.searchsorted(ordered, values), np.searchsorted(ordered, values, "right")
    return (below + up_to - len(values)) / 2


def _labels(draws: Array) -> NDArray[np.intp]:
    """A whole number for each draw, which equal draws share."""
    return np.unique(draws, axis=0 if draws.ndim == 2 else None, return_inverse=True)[1].ravel()


def _is_roughly_sorted(values: Array) -> bool:
    """Whether most are near one of the two before. Sorted by density, they alternate in side."""
    ranks = np.searchsorted(np.sort(values), values)
    gaps = np.minimum(abs(ranks[2:] - ranks[1:-1]), abs(ranks[2:] - ranks[:-2]))
    return bool(np.median(gaps) <= max(_NEAR * len(values), 2))
