"""The base distribution that the mixture uses unless it is given one: chapter 24.

The spread of all the data is a poor guide to that of a cluster, since it includes the gaps between
clusters. So we set the prior from the clusters that some pilot searches find (empirical Bayes).
"""

import numpy as np
from numpy.random import Generator

from course_lib._numerics.inputs import Array
from course_lib._numerics.standardising import informative, standardise
from course_lib.approximate.mixture.prior import NormalWishart
from course_lib.nonparametric.mixture.model import with_points
from course_lib.nonparametric.mixture.moves import log_cluster_factors
from course_lib.nonparametric.mixture.start import greedy_partition
from course_lib.nonparametric.processes import Labels

# Guesses at a cluster's variance, as shares of the column's, and the least that is ever expected.
FIRST_GUESSES = (1 / 4, 1 / 40, 1 / 400)
NARROWEST = 1e-7
# A guess that is fitted to the data flatters itself, so it must win by this much log probability,
# and by 1 more for each column.
MARGIN = 3
# With so few distinct rows, the copies of each are taken for a cluster.
FEW_ROWS = 10


def informative_columns(X: Array) -> Array:
    """X standardised, less any column that is constant or a linear function of earlier ones.

    Such a column says nothing about the clusters, but the likelihood would grow as a cluster's
    variance along it shrank, which favours large clusters.
    """
    columns, _, _ = standardise(X)
    return columns[informative(columns)].T


def default_prior(X: Array, rng: Generator) -> NormalWishart:
    """The prior for standardised X, of shape (n, d)."""
    # If every row is repeated, the pilot sees each once, and the prior is repeated to match.
    distinct, counts = np.unique(X, axis=0, return_counts=True)
    copies = counts.min() if len(distinct) > FEW_ROWS else 1
    if copies > 1:
        X = np.repeat(distinct, counts // copies, axis=0)

    n, d = X.shape
    one_cluster = np.zeros(n, dtype=np.intp)
    best = _within_clusters(X, one_cluster, np.eye(d))
    best_score = _log_posterior(X, one_cluster, best)
    for guess in FIRST_GUESSES:
        within = guess * np.eye(d)
        for _ in range(2):
            labels = greedy_partition(with_points(_expecting(within), X), 1.0, rng)
            within = _within_clusters(X, labels, within)
        if guess != FIRST_GUESSES[0] and len(distinct) > FEW_ROWS and _follows_ties(X, labels):
            break
        if (score := _log_posterior(X, labels, within)) > best_score + MARGIN + d:
            best, best_score = within, score
    return _expecting(best, copies)


def _expecting(covariance: Array, copies: int = 1) -> NormalWishart:
    """The prior whose clusters have this mean covariance, and centres spread well past the data."""
    d = len(covariance)
    # A wide prior on the centres deters stray clusters.
    count = np.diag(covariance).min() / 100
    # With many columns a cluster's own covariance is costly, so it is held near the shared one.
    weight = max(2 * d + 2, d**2 / 4) * copies
    return NormalWishart(np.zeros(d), count, weight, (weight - d - 1) * covariance)


def _within_clusters(X: Array, labels: Labels, guess: Array) -> Array:
    """The pooled covariance. The guess counts as one point, and correlations are shrunk."""
    n, d = X.shape
    centres = np.array([X[labels == k].mean(axis=0) for k in range(labels.max() + 1)])
    residuals = X - centres[labels]
    scatter, spare = residuals.T @ residuals, n - len(centres)
    variances = (np.diag(scatter) + np.diag(guess)) / (spare + 1) + NARROWEST
    return (scatter + (d + 1) * np.diag(variances)) / (spare + d + 1)


def _log_posterior(X: Array, labels: Labels, within: Array) -> float:
    model = with_points(_expecting(within), X)
    return float(log_cluster_factors(model, model.of(labels), 1.0).sum())


def _follows_ties(X: Array, labels: Labels) -> bool:
    """Whether many points are in clusters with no spread in some column, as rounding can cause."""
    flat = [np.ptp(X[labels == k], axis=0).min() == 0 for k in range(labels.max() + 1)]
    return bool(np.mean(np.array(flat)[labels]) > 0.25)
