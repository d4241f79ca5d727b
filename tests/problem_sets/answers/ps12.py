"""A second correct answer to each problem of ps12, by another method than the solution's."""

import numpy as np
from scipy import special, stats


def reseat_group(z, i, successes, failures, alpha, a, b):
    # Score each whole partition that the move could lead to.
    def log_factor(members):
        s, f = successes[members].sum(), failures[members].sum()
        log_m = special.betaln(a + s, b + f) - special.betaln(a, b)
        return np.log(alpha) + special.gammaln(members.sum()) + log_m

    scores = np.full(max(z) + 2, -np.inf)
    for k in [*set(np.delete(z, i)), max(z) + 1]:
        moved = np.where(np.arange(len(z)) == i, k, z)
        scores[k] = sum(log_factor(moved == label) for label in set(moved))
    return special.softmax(scores)


def pair_losses(draws, candidates, split_cost, join_cost):
    # Count the pairs within clusters, and within the clusters' intersections.
    def pairs(*partitions):
        sizes = np.unique(partitions, axis=1, return_counts=True)[1]
        return sizes @ (sizes - 1) / 2

    def loss(truth, report):
        both = pairs(truth, report)
        return np.dot([split_cost, join_cost], [pairs(truth) - both, pairs(report) - both])

    return [np.mean([loss(truth, report) for truth in draws]) for report in candidates]


def new_dishes(N, K, T, D, alpha, gamma, d, m, n, rng):
    # First seat all the customers, and then let the new tables order.
    def openings(arrivals, customers, tables, concentration):
        opened = np.zeros(n, dtype=int)
        for step in range(m):
            chance = (concentration + d * (tables + opened)) / (concentration + customers + step)
            opened += (step < arrivals) & (rng.random(n) < chance)
        return opened

    new_tables = openings(m, N, K, alpha)
    return openings(new_tables, T, D, gamma)


def singleton_chances(x, Z, W, i, alpha, noise_variance, weight_variance):
    N, mean = len(Z), np.zeros(len(x))
    for column, pattern in zip(Z.T, W, strict=True):
        if column[i] and column.sum() > 1:
            mean += pattern
    k = np.arange(6)
    prior, spread, centre = stats.poisson.pmf(k, alpha / N), k * weight_variance, mean
    p = prior * [stats.multivariate_normal.pdf(x, centre, v + noise_variance) for v in spread]
    return p / p.sum()
