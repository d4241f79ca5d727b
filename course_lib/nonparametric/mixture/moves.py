"""Moves that each leave the posterior over partitions unchanged: chapter 24.

Each takes labels numbered from 0 with no gaps, and returns new ones.

References: Neal (2000), algorithm 3; Walker (2007); Jain and Neal (2004); Escobar and West (1995).
"""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator
from scipy.special import betaln, gammaln, log_expit

from course_lib._numerics.cluster_moments import ClusterMoments
from course_lib._numerics.inputs import Array
from course_lib.nonparametric.processes import Labels

MOST_STICKS = 20_000


def log_cluster_factors(model: ClusterMoments, moments: Array, concentration: float) -> Array:
    """log[α (n − 1)! p(points)] for each cluster. Their sum is the unnormalised log posterior."""
    return np.log(concentration) + gammaln(moments[..., 0, 0]) + model.log_marginal(moments)


def without_gaps(labels: Labels) -> Labels:
    """The same partition, with the numbers of empty clusters closed up."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def collapsed_gibbs(
    model: ClusterMoments,
    labels: Labels,
    concentration: float,
    rng: Generator,
    points: Iterable[int],
) -> Labels:
    """Reseat each of `points` in turn, with the weights and the Gaussians integrated out."""
    labels, moments = labels.copy(), model.of(labels)
    for i in points:
        own = np.outer(model.rows[i], model.rows[i])
        moments[labels[i]] -= own
        if moments[:, 0, 0].all():  # an empty cluster stands for a new one
            moments = np.concatenate([moments, [np.zeros_like(own)]])
        weights = moments[:, 0, 0].copy()
        new = weights.argmin()
        weights[new], moments[new] = concentration, 0
        log_density = model.log_predictive(moments, model.rows[i : i + 1])
        labels[i] = _choose(weights[:, None] * np.exp(log_density - log_density.max()), rng)[0]
        moments[labels[i]] += own
    return without_gaps(labels)


def slice_step(
    model: ClusterMoments, labels: Labels, concentration: float, rng: Generator
) -> Labels:
    """Draw the weights and the Gaussians, and then reseat all the points at once."""
    moments = model.of(labels)
    *weights, left = rng.dirichlet([*moments[:, 0, 0], concentration])
    levels = np.array(weights)[labels] * (1 - rng.random(model.n))
    lowest = levels.min()
    while left > lowest:  # after that, no further piece could reach any point's level
        if len(weights) > model.n + MOST_STICKS:
            raise ValueError(f"concentration is too large: it needs over {MOST_STICKS:,} clusters")
        fraction = rng.beta(1, concentration)
        weights.append(left * fraction)
        left *= 1 - fraction
    empty = np.zeros((len(weights) - len(moments), *moments.shape[1:]))
    log_likelihood = model.draw_log_likelihoods(np.concatenate([moments, empty]), rng)
    log_likelihood[np.array(weights)[:, None] < levels] = -np.inf
    return without_gaps(_choose(np.exp(log_likelihood - log_likelihood.max(axis=0)), rng))


def split_or_merge(
    model: ClusterMoments, labels: Labels, concentration: float, rng: Generator
) -> Labels:
    """Pick two points. Propose to split their cluster if they share one, and otherwise to merge."""
    if model.n < 2:
        return labels
    i, j = rng.choice(model.n, 2, replace=False)
    others = (labels == labels[i]) | (labels == labels[j])
    others[[i, j]] = False
    members = np.concatenate([[i, j], np.flatnonzero(others)])
    rows = model.rows[members]

    def log_odds_of_split(side: Labels) -> float:
        parts = model.of(side, rows)
        moments = np.concatenate([parts, [parts.sum(axis=0)]])
        first, second, merged = log_cluster_factors(model, moments, concentration)
        return float(first + second - merged)

    log_uniform = -rng.exponential()
    labels = labels.copy()
    if labels[i] == labels[j]:
        log_odds = _log_odds_of_sides(model, rows)
        side = _draw_sides(log_odds, rng)
        if log_uniform < log_odds_of_split(side) - _log_proposal(side, log_odds):
            labels[members[side == 1]] = labels.max() + 1
    else:
        side = (labels[members] == labels[j]).astype(np.intp)
        needed = log_uniform + log_odds_of_split(side)
        # A probability is at most 1, so most merges are refused without computing it.
        if needed < 0 and needed < _log_proposal(side, _log_odds_of_sides(model, rows)):
            labels[members] = labels[i]
    return without_gaps(labels)


def _log_odds_of_sides(model: ClusterMoments, rows: Array) -> Array:
    """For each row after the first two, the log odds of joining the second and not the first.

    They come from a rough fit of two clusters. It never sees the present labels, so a split and
    the merge that undoes it use the same odds.
    """
    to_first, to_second = (np.sum((rows[2:] - anchor) ** 2, axis=1) for anchor in rows[:2])
    log_odds = to_first - to_second
    for _ in range(2):
        moments = model.of(np.concatenate([[0, 1], log_odds > 0]), rows)
        first, second = np.log(moments[:, :1, 0]) + model.log_predictive(moments, rows[2:])
        log_odds = second - first
    return log_odds


def _draw_sides(log_odds: Array, rng: Generator) -> Labels:
    """Half of the splits follow the rough fit, and half follow the prior.

    Without the second kind, two clusters that lie on top of each other would seldom be merged.
    """
    chance = np.exp(log_expit(log_odds)) if rng.random() < 0.5 else rng.random()
    return np.concatenate([[0, 1], rng.random(len(log_odds)) < chance])


def _log_proposal(side: Labels, log_odds: Array) -> float:
    """The log probability that `_draw_sides` gives `side`."""
    by_fit = log_expit(np.where(side[2:], log_odds, -log_odds)).sum()
    by_prior = betaln(*np.bincount(side))
    return float(np.logaddexp(by_fit, by_prior) - np.log(2))


def draw_concentration(concentration: float, n_clusters: int, n: int, rng: Generator) -> float:
    """A Gibbs step for α, whose prior is Gamma(1, 1), by way of an auxiliary variable η."""
    rate = 1 - np.log(rng.beta(concentration + 1, n))
    # Given η, the density of α is a mixture of two Gammas with that rate.
    shape = n_clusters
    if rng.random() < n_clusters / (n_clusters + n * rate):
        shape += 1
    return float(rng.gamma(shape, 1 / rate))


def _choose(weights: Array, rng: Generator) -> Labels:
    """For each column, a row drawn with probability proportional to its weight."""
    cumulative = np.cumsum(weights, axis=0)
    return np.sum(cumulative <= rng.random(weights.shape[1]) * cumulative[-1], axis=0)
