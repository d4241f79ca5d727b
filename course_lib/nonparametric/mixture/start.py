"""Where the chains start, and the default prior. Both come from a quick greedy search."""

import numpy as np
from numpy.random import Generator

from course_lib._numerics.cluster_moments import ClusterMoments
from course_lib._numerics.inputs import Array
from course_lib.nonparametric.mixture.moves import log_cluster_factors, without_gaps
from course_lib.nonparametric.mixture.prior import ClusterPrior, with_points
from course_lib.nonparametric.processes import Labels

SEARCH_POINTS = 2000
SEARCH_CLUSTERS = 60
PILOT_ROUNDS = 3
# The least variance that the default prior expects of a cluster, as a share of the column's.
NARROWEST = 1e-7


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


def informative_columns(X: Array) -> Array:
    """X standardised, less any column that is constant or a linear function of earlier ones.

    Such a column says nothing about the clusters, but the likelihood would grow as a cluster's
    variance along it shrank, which favours large clusters.
    """
    X = X / np.maximum(abs(X).max(axis=0), np.finfo(float).tiny)  # so that squares cannot overflow
    X = X[:, np.ptp(X, axis=0) > 8 * np.finfo(float).eps]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    # Among a few distinct points, columns are related by necessity, and those are kept.
    if len(np.unique(X, axis=0)) <= X.shape[1]:
        return X
    kept: list[int] = []
    for j in range(X.shape[1]):
        residual = X[:, j] - X[:, kept] @ np.linalg.lstsq(X[:, kept], X[:, j])[0]
        if residual.std() > 1e-6:
            kept.append(j)
    return X[:, kept]


def default_prior(X: Array, rng: Generator) -> ClusterPrior:
    """For standardised X, a prior that expects clusters like those that a pilot search finds.

    The spread of all the data would be a poor guide, since it includes the gaps between clusters.
    """
    n, d = X.shape
    within = np.eye(d) / 4
    for _ in range(PILOT_ROUNDS):
        labels = greedy_partition(with_points(_expecting(within), X), 1.0, rng)
        centres = np.array([X[labels == k].mean(axis=0) for k in range(labels.max() + 1)])
        residuals = X - centres[labels]
        scatter, spare = residuals.T @ residuals, n - len(centres)
        # The last guess counts as one point, and correlations are shrunk as if by d more.
        variances = (np.diag(scatter) + np.diag(within)) / (spare + 1) + NARROWEST
        within = (scatter + (d + 1) * np.diag(variances)) / (spare + d + 1)
    return _expecting(within)


def _expecting(covariance: Array) -> ClusterPrior:
    """The prior whose clusters have this mean covariance, and centres spread well past the data."""
    d = len(covariance)
    count = np.diag(covariance).min() / 10
    return ClusterPrior(np.zeros(d), count, 2 * d + 2, (d + 1) * covariance)
