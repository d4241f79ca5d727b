"""A second correct answer to each problem of ps7, by another method than the solution's."""

import numpy as np
from scipy import integrate, linalg, special, stats
from scipy.spatial.distance import cdist


def weighted_total(X, y, Z, c, lengthscales, variance, noise_variance):
    points = np.concatenate([X, Z]) / lengthscales
    S = variance * np.exp(-cdist(points, points, "sqeuclidean") / 2)
    mean, n = np.zeros(len(S)), len(y)
    for i in range(n):
        gain = S[i] / (S[i, i] + noise_variance)
        mean, S = mean + gain * (y[i] - mean[i]), S - np.outer(gain, S[i])
    return c @ mean[n:], c @ S[n:, n:] @ c


def slope(x, y, x_new, lengthscale, variance, noise_variance):
    # The RBF kernel is that of many radial bases, whose derivatives are features too.
    centres = np.arange(-25, 30, lengthscale / 3)
    height = np.sqrt(variance / 3 * np.sqrt(2 / np.pi))
    at, new = ((points[:, None] - centres) / lengthscale for points in (x, x_new))
    F, D = height * np.exp(-(at**2)), height * np.exp(-(new**2)) * -2 * new / lengthscale
    gain = linalg.solve(F @ F.T + noise_variance * np.eye(len(x)), F @ D.T)
    return y @ gain, np.sum(D * (D - gain.T @ F), axis=1)


def leave_one_out(x, y, lengthscale, variance, noise_variance):
    K = variance * np.exp(-(np.subtract.outer(x, x) ** 2) / (2 * lengthscale**2))
    hat = linalg.solve(K + noise_variance * np.eye(len(x)), K, assume_a="pos")
    own = hat.diagonal()
    return (hat @ y - own * y) / (1 - own), noise_variance / (1 - own)


def evidence_gradient(x, y, log_parameters):
    def log_evidence(at):
        K = np.exp(at[1] - abs(x[:, None] - x) / np.exp(at[0]))
        return stats.multivariate_normal.logpdf(y, cov=K + np.exp(at[2]) * np.eye(len(x)))

    ends = [[log_evidence(log_parameters + sign * h) for sign in (1, -1)] for h in 1e-5 * np.eye(3)]
    slopes = np.array(ends) @ [1, -1] / 2e-5
    return slopes


def log_useful_improvement(mean, std, best, g_mean, g_std, low, high):
    def log_improvement(z):
        area = integrate.quad(lambda u: u * np.exp(u * z - u**2 / 2), 0, 12 / max(1, -z / 3))[0]
        return stats.norm.logpdf(z) + np.log(area)

    gains = np.log(std) + [log_improvement(z) for z in (mean - best) / std]
    a, b = (low - g_mean) / g_std, (high - g_mean) / g_std
    tails = np.where(a > 0, stats.norm.logsf([a, b]), stats.norm.logcdf([b, a]))
    return gains + special.logsumexp(tails, b=[[1], [-1]], axis=0)


def choose_batch(mean, covariance, noise_variance, kappa, size):
    chosen = []
    for _ in range(size):
        counts = np.bincount(np.array(chosen, dtype=int), minlength=len(mean))
        left = np.linalg.inv(np.linalg.inv(covariance) + np.diag(counts / noise_variance))
        chosen.append(int(np.argmax(mean + kappa * left.diagonal() ** 0.5)))
    return chosen
