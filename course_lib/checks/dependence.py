"""Signs that draws are not independent, whatever their distribution.

Independent draws may come sorted or grouped, so neighbours that are merely close prove nothing.
Each sign here rests on values that are exactly equal.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from course_lib.checks.cells import Array

_RUN = 30  # so many different draws never recur in order by chance, even in antithetic pairs
_FEWEST_STAYS, _LEAST_SHARE_OF_STAYS = 30, 0.1
_NEAR = 0.02  # as a share of the draws that lie between two values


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


def _labels(draws: Array) -> NDArray[np.intp]:
    """A whole number for each draw, which equal draws share."""
    return np.unique(draws, axis=0 if draws.ndim == 2 else None, return_inverse=True)[1].ravel()


def _is_roughly_sorted(values: Array) -> bool:
    """Whether most are near one of the two before. Sorted by density, they alternate in side."""
    ranks = np.searchsorted(np.sort(values), values)
    gaps = np.minimum(abs(ranks[2:] - ranks[1:-1]), abs(ranks[2:] - ranks[:-2]))
    return bool(np.median(gaps) <= max(_NEAR * len(values), 2))
