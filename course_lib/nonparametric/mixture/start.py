"""A quick greedy search for a probable partition, from which a chain can start."""

import numpy as np
from numpy.random import Generator

from course_lib._numerics.cluster_moments import ClusterMoments
from course_lib._numerics.inputs import Array
from course_lib.nonparametric.mixture.moves import log_cluster_factors, without_gaps
from course_lib.nonparametric.processes import Labels

SEARCH_POINTS = 2000
SEARCH_CLUSTERS = 60


def greedy_partition(model: ClusterMoments, concentration: float, rng: Generator) -> Labels:
    """Begin with too many clusters, merge them down to one, and keep the best stage.

    Stopping at the first merge that does not help would often stop too soon.
    """
    rows = model.rows[rng.permutation(model.n)[:SEARCH_POINTS]]
    moments = model.of(_nearest_of_scattered_centres(rows, rng), rows)
    best, best_score = moments, -np.inf
    while True:  # each pass leaves at least one cluster fewer
        moments = model.of(_most_probable_cluster(model, moments, rows), rows)
        factors = log_cluster_factors(model, moments, concentration)
        if factors.sum() > best_score:
            best, best_score = moments, factors.sum()
        if len(moments) == 1:
            return _most_probable_cluster(model, best, model.rows)
        for _ in range(1 + len(moments) // 8):
            moments = _merge_best_pair(model, moments, concentration)


def _nearest_of_scattered_centres(rows: Array, rng: Generator) -> Labels:
    """Each centre is drawn in proportion to its squared distance from the others (k-means++)."""
    labels = np.zeros(len(rows), dtype=np.intp)
    nearest = np.sum((rows - rows[0]) ** 2, axis=1)
    for k in range(1, min(SEARCH_CLUSTERS, round(2 * np.sqrt(len(rows))))):
        if not nearest.any():
            break
        centre = rows[rng.choice(len(rows), p=nearest / nearest.sum())]
        distance = np.sum((rows - centre) ** 2, axis=1)
        labels[distance < nearest] = k
        nearest = np.minimum(nearest, distance)
    return labels


def _most_probable_cluster(model: ClusterMoments, moments: Array, rows: Array) -> Labels:
    scores = np.log(moments[:, :1, 0]) + model.log_predictive(moments, rows)
    return without_gaps(scores.argmax(axis=0))


def _merge_best_pair(model: ClusterMoments, moments: Array, concentration: float) -> Array:
    a, b = np.triu_indices(len(moments), 1)
    merged = moments[a] + moments[b]
    apart = log_cluster_factors(model, moments, concentration)
    best = np.argmax(log_cluster_factors(model, merged, concentration) - apart[a] - apart[b])
    return np.concatenate([np.delete(moments, [a[best], b[best]], axis=0), merged[[best]]])
