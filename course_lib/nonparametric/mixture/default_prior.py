"""The base distribution that the mixture uses unless it is given one: chapter 24.

The spread of all the data is a poor guide to that of a cluster, since it includes the gaps between
clusters. So we set the prior from the clusters that some pilot searches find (empirical Bayes).
"""

import warnings
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from course_lib._numerics.inputs import Array
from course_lib._numerics.standardising import informative, standardise
from course_lib.approximate.mixture.fit import variational_mixture
from course_lib.approximate.mixture.prior import NormalWishart
from course_lib.approximate.warning import ConvergenceWarning
from course_lib.nonparametric.mixture.model import with_points
from course_lib.nonparametric.mixture.moves import log_cluster_factors, without_gaps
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
# The most clusters that the variational pilot may find, and the fewest points that show a width.
PILOT_COMPONENTS = 12
FEWEST_MEMBERS = 5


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
    best = _expecting(_within_clusters(X, one_cluster, np.eye(d)))
    best_score = _log_posterior(X, one_cluster, best)
    for labels, prior in _pilots(X, len(distinct) > FEW_ROWS, rng):
        if (score := _log_posterior(X, labels, prior)) > best_score + MARGIN + d:
            best, best_score = prior, score
    weight = best.degrees_of_freedom
    covariance = best.scatter / (weight - d - 1)
    weight *= copies
    return NormalWishart(best.mean, best.count, weight, (weight - d - 1) * covariance)


def _pilots(X: Array, many_rows: bool, rng: Generator) -> Iterator[tuple[Labels, NormalWishart]]:
    """Some partitions, each with a prior that suits it."""
    d = X.shape[1]
    for guess in FIRST_GUESSES:
        within = guess * np.eye(d)
        for _ in range(2):
            labels = greedy_partition(with_points(_expecting(within), X), 1.0, rng)
            within = _within_clusters(X, labels, within)
        if guess != FIRST_GUESSES[0] and many_rows and _follows_ties(X, labels):
            break
        yield labels, _expecting(within)
    if not many_rows:
        return

    # Those searches expect clusters of one width, which differ in most columns. This one does not.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a rough fit will do
        fit = variational_mixture(X, PILOT_COMPONENTS, rng, max_iterations=20)
    labels = without_gaps(fit.labels)
    if labels.max() == 0 or _follows_ties(X, labels):
        return
    yield labels, _expecting(_within_clusters(X, labels, np.zeros((d, d))))
    if (precision := _mean_precision(X, labels)) is not None:
        # A weak prior, with the clusters' mean precision. The narrowest dominate that mean, and
        # the heavy tail of the inverse Wishart still allows wide ones.
        narrow = np.linalg.inv(precision).astype(float)
        yield labels, NormalWishart(np.zeros(d), _count(narrow), d + 2, (d + 2) * narrow)


def _expecting(covariance: Array) -> NormalWishart:
    """The prior whose clusters have this mean covariance, and centres spread well past the data."""
    d = len(covariance)
    # With many columns a cluster's own covariance is costly, so it is held near the shared one.
    weight = max(2 * d + 2, d**2 / 4)
    return NormalWishart(np.zeros(d), _count(covariance), weight, (weight - d - 1) * covariance)


def _count(covariance: Array) -> float:
    """A wide prior on the centres deters stray clusters."""
    return float(np.diag(covariance).min() / 100)


def _within_clusters(X: Array, labels: Labels, guess: Array) -> Array:
    """The pooled covariance. The guess counts as one point, and correlations are shrunk."""
    n, d = X.shape
    centres = np.array([X[labels == k].mean(axis=0) for k in range(labels.max() + 1)])
    residuals = X - centres[labels]
    scatter, spare = residuals.T @ residuals, n - len(centres)
    variances = (np.diag(scatter) + np.diag(guess)) / (spare + 1) + NARROWEST
    return (scatter + (d + 1) * np.diag(variances)) / (spare + d + 1)


def _mean_precision(X: Array, labels: Labels) -> Array | None:
    """The mean inverse covariance of the clusters that show a width, if at least two do."""
    d = X.shape[1]
    clusters = [X[labels == k] for k in range(labels.max() + 1)]
    covariances = [
        _within_clusters(points, np.zeros(len(points), dtype=np.intp), np.zeros((d, d)))
        for points in clusters
        if len(points) >= FEWEST_MEMBERS and np.ptp(points, axis=0).all()
    ]
    return np.linalg.inv(covariances).mean(axis=0) if len(covariances) > 1 else None


def _log_posterior(X: Array, labels: Labels, prior: NormalWishart) -> float:
    model = with_points(prior, X)
    return float(log_cluster_factors(model, model.of(labels), 1.0).sum())


def _follows_ties(X: Array, labels: Labels) -> bool:
    """Whether many points are in clusters with no spread in some column, as rounding can cause."""
    flat = [np.ptp(X[labels == k], axis=0).min() == 0 for k in range(labels.max() + 1)]
    return bool(np.mean(np.array(flat)[labels]) > 0.25)
