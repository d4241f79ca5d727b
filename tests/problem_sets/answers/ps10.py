"""A second correct answer to each problem of ps10, by another method than the solution's."""

import math

import numpy as np


def merge(weights, means):
    def split(w, u, mu, v):
        root = np.sqrt(u / (1 - u))
        return np.array([u * w, (1 - u) * w, mu - v / root, mu + v * root])

    w, u = sum(weights), weights[0] / sum(weights)
    mu = np.average(means, weights=weights)
    v = (means[1] - mu) * np.sqrt(weights[1] / weights[0])
    at = np.array([w, u, mu, v])
    matrix = np.array([split(*at + h) - split(*at - h) for h in 1e-6 * np.eye(4)]) / 2e-6
    return (w, mu), (u, v), np.log(abs(np.linalg.det(matrix)))


def log_death_ratio(times, edges, rates, j, nu, a, b):
    def likelihood(rates):
        at_events = [rates[np.searchsorted(edges, time) - 1] for time in times]
        return math.prod(at_events) * np.exp(-np.diff(edges) @ rates)

    k, L = len(rates) - 1, edges[-1]
    merged = rates.copy()
    merged[j] = rates[j - 1]
    density = b**a * rates[j] ** (a - 1) * np.exp(-b * rates[j]) / math.gamma(a)
    prior_ratio = (nu / k) * (k / L) * density
    birth = (1 if k == 1 else 0.5) / L * density
    death = 0.5 / k
    return -np.log(likelihood(rates) / likelihood(merged) * prior_ratio * death / birth)


def sample_order(log_target, max_order, width, n, rng):
    # The random numbers are drawn beforehand, and Barker's rule accepts the within-model moves.
    steps, draws = rng.normal(0, width, (n, max_order)), rng.normal(0, width, n).tolist()
    coins, barriers = rng.integers(2, size=n).tolist(), rng.logistic(size=n).tolist()
    thresholds = (-rng.exponential(size=n)).tolist()
    constant = math.log(width * math.sqrt(2 * math.pi))
    theta, orders = np.empty(0), []
    height = log_target(theta)
    for i in range(n):
        k = len(theta)
        if k and (new := log_target(moved := theta + steps[i, :k])) - height > barriers[i]:
            theta, height = moved, new
        step = 2 * coins[i] - 1
        if 0 <= k + step <= max_order:
            u = draws[i] if step == 1 else theta[-1]
            moved = np.array([*theta, u]) if step == 1 else theta[:-1]
            new = log_target(moved)
            if new - height + step * (u**2 / (2 * width**2) + constant) > thresholds[i]:
                theta, height = moved, new
        orders.append(len(theta))
    return orders


def local_adjust(theta, summaries, observed, tolerance):
    scales = [np.median(abs(column - np.median(column))) for column in summaries.T]
    distances = np.array([math.dist(row / scales, observed / scales) for row in summaries])
    weights = np.clip(tolerance**2 - distances**2, 0, None)
    X = np.column_stack([summaries - observed, np.ones(len(theta))])
    weighted = X.T * weights
    fit = np.linalg.solve(weighted @ X, weighted @ theta)
    return weights / sum(weights), theta - (summaries - observed) @ fit[: len(observed)]


def smc_weights(particles, prior_densities, previous, previous_weights, half_widths):
    proposal = np.zeros(len(particles))
    for i, particle in enumerate(particles):
        for parent, share, half in zip(previous, previous_weights, half_widths):
            proposal[i] += all(abs(particle - parent) < half) * share / math.prod(half)
    return prior_densities / proposal / sum(prior_densities / proposal)
