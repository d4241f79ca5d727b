"""Guesses at the responsibilities, from which coordinate ascent can start."""

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics.inputs import Array


def scattered(X: Array, n_centres: int, rng: np.random.Generator) -> Array:
    """Give each point to the nearest of some well-spread points, chosen as in greedy k-means++."""
    n = X.shape[1]
    nearest, labels = np.full(n, np.inf), np.zeros(n, dtype=int)
    candidates = rng.integers(n, size=1)
    for k in range(n_centres):
        distances = ((X - X.T[candidates, :, None]) ** 2).sum(axis=1)
        # Let the seed break ties: rounding errors would, and they depend on the units.
        distances *= 1 + 1e-4 * rng.random((len(candidates), 1))
        best = distances[np.minimum(distances, nearest).sum(axis=1).argmin()]
        labels[best < nearest] = k
        nearest = np.minimum(best, nearest)
        if not nearest.any():
            break
        candidates = rng.choice(n, size=4, p=nearest / nearest.sum())
    return (labels == np.unique(labels)[:, None]).astype(float)


def best_cut(X: Array, rounding: Array) -> NDArray[np.bool_] | None:
    """One side of the plane that best divides the points in two, or None if they are all alike.

    The planes tried are square to a column, to a principal axis, or to a direction of extreme
    kurtosis. The last finds long, parallel clusters, which the longest axis would cut across.
    """
    d, n = X.shape
    if n < 2 or not np.ptp(X, axis=1).any():
        return None
    X = X - X.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(X @ X.T / n + np.diag(rounding))
    varying = variances > 1e-10 * variances[-1]
    whiten = (axes[:, varying] / np.sqrt(variances[varying])).T
    white = whiten @ X
    _, kurtosis_axes = np.linalg.eigh((white * (white**2).sum(axis=0)) @ white.T)
    extremes = kurtosis_axes.T[[0, -1]] @ whiten
    directions = np.vstack([np.eye(d)[np.ptp(X, axis=1) > 0], whiten, extremes])

    projections = directions @ X
    ordered = np.sort(projections, axis=1)
    costs = _costs_of_cuts(ordered, directions**2 @ rounding)
    # The first of any near-ties is taken, so that rounding errors do not decide.
    direction, place = np.argwhere(costs <= costs.min() + 1e-6)[0]
    return projections[direction] > ordered[direction, place]


def _costs_of_cuts(ordered: Array, rounding: Array) -> Array:
    """Minus the log likelihood of two Gaussians, for a cut after each value of each sorted row."""
    n = ordered.shape[1]
    variances = np.maximum(ordered.var(axis=1) + rounding, 1e-300)[:, None]
    z = ordered / np.sqrt(variances)
    left = np.arange(1, n)
    sums, squares = z.cumsum(axis=1), (z**2).cumsum(axis=1)
    on_left = squares[:, :-1] - sums[:, :-1] ** 2 / left
    on_right = squares[:, -1:] - squares[:, :-1] - sums[:, :-1] ** 2 / (n - left)
    pooled = np.maximum((on_left + on_right) / n, 1e-6)
    costs = np.zeros_like(pooled)
    for size, scatter in [(left, on_left), (n - left, on_right)]:
        # A few points' worth of the pooled variance stops a lone point from looking perfect.
        variance = (scatter + 3 * pooled) / (size + 3) + rounding[:, None] / variances
        costs += size * (np.log(variance) / 2 - np.log(size / n))
    return np.where(np.diff(z) > 1e-7, costs, np.inf)
