"""Where the demo's simulated, partly right student departs from the solution of ps7."""

import numpy as np


def slope(x, y, x_new, lengthscale, variance, noise_variance):
    gaps = x[:, None] - x_new
    cross = gaps / lengthscale**2 * variance * np.exp(-((gaps / lengthscale) ** 2) / 2)
    K = variance * np.exp(-(((x[:, None] - x) / lengthscale) ** 2) / 2)
    solved = np.linalg.solve(K + noise_variance * np.eye(len(x)), cross)
    return y @ solved, variance - np.sum(solved * cross, axis=0)


def choose_batch(mean, covariance, noise_variance, kappa, size):
    return np.argsort(-mean - kappa * np.sqrt(np.diag(covariance)))[:size]
