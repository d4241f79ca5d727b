"""Summaries of partitions that do not depend on how their clusters are numbered: chapter 24.

References: Wade and Ghahramani (2018).
"""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr

from course_lib._numerics.inputs import Array
from course_lib.nonparametric.processes import Labels, as_labels

MOST_POINTS = 10_000


def co_clustering(draws: ArrayLike) -> Array:
    """For each pair of points, the share of the draws that put them in one cluster.

    Parameters
    ----------
    draws : array of shape (..., n)
        A label for each of n points, at most 10,000, in each draw.

    Examples
    --------
    >>> co_clustering([[0, 0, 1], [1, 0, 0]])[1]
    array([0.5, 1. , 0.5])
    """
    draws = _rows(draws)
    if (n := draws.shape[1]) > MOST_POINTS:
        raise ValueError(f"draws has {n:,} points; choose at most {MOST_POINTS:,} of them")
    together = np.zeros((n, n), dtype=np.int32)
    for labels in draws:
        together += labels[:, None] == labels
    return together / len(draws)


def variation_of_information(first: ArrayLike, second: ArrayLike) -> float:
    """A distance between two partitions of the same points, in nats; 0 if they are the same.

    Examples
    --------
    >>> round(variation_of_information([0, 0, 0, 0], ["a", "a", "b", "b"]), 4)  # log 2
    0.6931
    """
    first, second = as_labels(first, "first"), as_labels(second, "second")
    if len(first) != len(second):
        raise ValueError(f"first has {len(first)} labels but second has {len(second)}")
    pairs = np.unique(first * len(first) + second, return_inverse=True)[1]
    return max(0.0, 2 * _entropy(pairs) - _entropy(first) - _entropy(second))


def consensus_partition(draws: ArrayLike) -> Labels:
    """One partition to stand for many, with its clusters numbered from the largest.

    Of 30 evenly spaced draws it takes the one nearest to the rest, by variation of information.
    Then each point moves to the cluster in which most draws put it. That removes the small
    clusters that come and go, of which any single draw has a few. A point stays alone only if
    95% of the draws agree.

    Parameters
    ----------
    draws : array of shape (..., n)

    Examples
    --------
    >>> consensus_partition([[0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 0, 0]])
    array([0, 0, 0, 0])
    """
    draws = _rows(draws)
    candidates = [as_labels(labels, "draws") for labels in _evenly_spaced(draws, 30)]
    distances = np.zeros(len(candidates))
    for a, b in combinations(range(len(candidates)), 2):
        distances[[a, b]] += variation_of_information(candidates[a], candidates[b])
    central = candidates[distances.argmin()]

    votes = np.zeros((len(central), central.max() + 1), dtype=int)
    for draw in _evenly_spaced(draws, 200):
        labels = as_labels(draw, "draws")
        overlap = np.zeros((labels.max() + 1, votes.shape[1]), dtype=int)
        np.add.at(overlap, (labels, central), 1)
        # Each cluster votes for the central one with which it shares most points.
        votes[np.arange(len(labels)), overlap.argmax(axis=1)[labels]] += 1
    chosen = votes.argmax(axis=1)
    alone = np.bincount(chosen)[chosen] == 1
    stray = alone & (votes.max(axis=1) < 0.95 * votes.sum(axis=1))
    votes[stray, chosen[stray]] = 0
    winners = as_labels(votes.argmax(axis=1), "draws")
    return np.argsort(np.argsort(-np.bincount(winners), kind="stable"))[winners]


def disagreement(draws: NDArray[Any]) -> float:
    """How far some chains differ about which points belong together.

    `draws` has shape (chains, draws, n). We find the co-clustering probabilities of up to 300
    points from each chain, from all their first halves, and from all their second halves. The
    result is the largest sum of squared differences between two of these matrices, as a share of
    the sum of the probabilities.
    """
    # Always the same points, and not evenly spaced ones, since the rows may repeat a pattern.
    points = np.random.default_rng(0).permutation(draws.shape[2])[:300]
    chains = draws[:, :, points]
    parts = [*chains, *np.array_split(chains, 2, axis=1)]
    matrices = [co_clustering(_evenly_spaced(_rows(part), 200)) for part in parts]
    largest = max(np.sum((a - b) ** 2) for a, b in combinations(matrices, 2))
    return float(largest / np.mean([matrix.sum() for matrix in matrices]))


def _entropy(labels: Labels) -> float:
    return float(entr(np.bincount(labels) / len(labels)).sum())


def _evenly_spaced(draws: NDArray[Any], most: int) -> NDArray[Any]:
    return draws[np.linspace(0, len(draws) - 1, min(most, len(draws))).astype(int)]


def _rows(draws: Any) -> NDArray[Any]:
    array = np.asarray(draws)
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"draws must have a row of labels for each draw, not shape {array.shape}")
    if array.dtype.kind not in "iu":
        array = as_labels(array.ravel(), "draws").reshape(array.shape)
    return array.reshape(-1, array.shape[-1])
