"""Where the demo's simulated, partly right student departs from the solution of ps11."""

import numpy as np
from scipy import stats


def probit_cavi(X, y, v, start, n_sweeps):
    mean, covariance = start, np.linalg.inv(X.T @ X + np.eye(len(start)) / v)
    for _ in range(n_sweeps):
        c = X @ mean
        mean = covariance @ X.T @ (c + y * stats.norm.pdf(c) / stats.norm.cdf(y * c))
    return mean, covariance


def advi_gradient(gradient, m, log_s, eps):
    s = np.exp(log_s)
    g = np.array([gradient(theta) * theta + 1 for theta in np.exp(m + s * eps)])
    return g.mean(axis=0), (g * eps).mean(axis=0) * s + 1 / s
