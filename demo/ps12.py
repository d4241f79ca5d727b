"""Where the demo's simulated, partly right student departs from the solution of ps12."""

import numpy as np
from scipy import special


def pair_losses(draws, candidates, split_cost, join_cost):
    first, second = np.triu_indices(draws.shape[1], 1)
    together = np.mean(draws[:, first] == draws[:, second], axis=0)
    joined = candidates[:, first] == candidates[:, second]
    return np.where(joined, split_cost * (1 - together), join_cost * together).sum(axis=1)


def singleton_chances(x, Z, W, i, alpha, noise_variance, weight_variance):
    k = np.arange(6)
    residual = x - Z[i] @ W
    log_prior = k * np.log(alpha / len(Z)) - special.gammaln(k + 1)
    variance = noise_variance + k * weight_variance
    log_fit = -(len(x) * np.log(variance) + residual @ residual / variance) / 2
    return special.softmax(log_prior + log_fit)
