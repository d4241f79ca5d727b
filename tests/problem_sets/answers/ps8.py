"""A second correct answer to each problem of ps8, by another method than the solution's."""

import numpy as np
from scipy import special, stats


def dilution_draws(shape, rate, cloudy, tubes, n, rng):
    # The inverse transform, on a fine grid.
    theta = np.linspace(0.001, 15, 5000)
    fit = stats.binom.pmf(cloudy, tubes, 1 - np.exp(-theta))
    below = np.cumsum(stats.gamma.pdf(theta, shape, scale=1 / rate) * fit)
    return np.interp(rng.random(n), below / below[-1], theta)


def without_each(values, log_likelihoods):
    logs = -log_likelihoods
    total = special.logsumexp(logs, axis=0)
    sizes = np.exp(2 * total - special.logsumexp(2 * logs, axis=0))
    return values @ np.exp(logs - total), sizes


def acceptance(x, proposal, log_p, log_p_proposal, step):
    # The correction depends only on the ratio of the two points.
    ratio = proposal / x
    correction = np.exp((ratio - 1) ** 2 * (1 - ratio**-2) / (2 * step**2)) / abs(ratio)
    return min(1, np.exp(log_p_proposal - log_p) * correction)


def robust_line(x, y, dof, n, rng):
    # Given the λs, σ is drawn with the line integrated out. The line's height at the weighted
    # mean of x is then independent of its slope.
    lambdas, rows = np.ones(len(x)), []
    for z in rng.standard_normal((n, 2)):
        total = lambdas.sum()
        centre, height = lambdas @ x / total, lambdas @ y / total
        gaps = x - centre
        spread = lambdas @ gaps**2
        slope = lambdas @ (gaps * y) / spread
        sigma = (lambdas @ (y - height - slope * gaps) ** 2 / rng.chisquare(len(x) - 2)) ** 0.5
        height, slope = height + sigma * z[0] / total**0.5, slope + sigma * z[1] / spread**0.5
        errors = (y - height - slope * gaps) / sigma
        lambdas = rng.chisquare(dof + 1, len(x)) / (dof + errors**2)
        rows.append((height - slope * centre, slope, sigma))
    return np.array(rows)
