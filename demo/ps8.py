"""Where the demo's simulated, partly right student departs from the solution of ps8."""

import numpy as np


def without_each(values, log_likelihoods):
    weights = np.exp(-log_likelihoods)
    weights /= weights.sum(axis=0)
    return values @ weights, 1 / np.sum(weights**2, axis=0)


def acceptance(x, proposal, log_p, log_p_proposal, step):
    return np.exp(min(0, log_p_proposal - log_p))
