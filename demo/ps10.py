"""Where the demo's simulated, partly right student departs from the solution of ps10."""

import numpy as np


def merge(weights, means):
    w = weights.sum()
    u = weights[0] / w
    root = np.sqrt(u * (1 - u))
    return [w, weights @ means / w], [u, (means[1] - means[0]) * root], -np.log(root)


def smc_weights(particles, prior_densities, previous, previous_weights, half_widths):
    inside = np.all(abs(particles[:, None] - previous) <= half_widths, axis=2)
    weights = prior_densities / (inside @ previous_weights)
    return weights / weights.sum()
