"""A second correct answer to each problem of ps9, by another method than the solution's."""

import numpy as np
from scipy import special


def propose(log_p, gradient, theta, r, Sigma, eps, L):
    # The half steps between two moves are merged into whole ones.
    x, p = theta.copy(), r + eps / 2 * gradient(theta)
    with np.errstate(all="ignore"):
        for share in [1] * (L - 1) + [0.5]:
            x += eps * (Sigma @ p)
            p += share * eps * gradient(x)
        fall = log_p(x) - log_p(theta) - (p - r) @ Sigma @ (p + r) / 2
    if not fall >= -1000:
        return theta, 0
    return x, np.exp(min(0, fall))


def leave_group_out(log_likelihoods, groups):
    scores, sizes = [], []
    for g in range(max(groups) + 1):
        table = log_likelihoods[:, groups == g]
        total = table.sum(axis=1)
        shift = total.min()
        likelihood = np.exp(np.minimum(total - shift, 600))  # beyond that, a weight is nil
        w = 1 / likelihood
        scores.append(shift + np.log(np.average(likelihood, weights=w)))
        sizes.append(len(w) / (1 + w.var() / w.mean() ** 2))
    return scores, sizes


def count_filter(y, m, tau, n, rng):
    # Multinomial resampling, and only when the effective sample size has halved.
    x, W, means, log_z = m + rng.standard_normal(n), np.full(n, 1 / n), [], 0
    for count in y:
        w = W if np.isnan(count) else W * np.exp(count * x - np.exp(x)) / special.factorial(count)
        log_z += np.log(w.sum())
        means.append(np.average(x, weights=w))
        W = w / w.sum()
        size = 1 / (W @ W)
        if size <= n / 2:
            x, W = rng.choice(x, n, p=W), np.full(n, 1 / n)
        x = x + tau * rng.standard_normal(n)
    return means, log_z


def read_ladder(betas, log_likelihoods):
    log_z, rates = 0, []
    for k in range(len(betas) - 1):
        step, hot, cold = betas[k + 1] - betas[k], log_likelihoods[:, k], log_likelihoods[:, k + 1]
        log_w = step * hot
        log_z += np.logaddexp.reduce(log_w) - np.log(len(hot))
        gains = np.array([a - b for a in hot for b in cold])
        rates.append(np.mean(np.minimum(1, np.exp(step * gains))))
    return log_z, rates
