"""The posteriors that samplers are timed on, each written for NumPy and for JAX."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit


class Posterior(NamedTuple):
    """The functions take one point, or several as rows. `log_density` also takes the library."""

    name: str
    dimensions: int
    log_density: Callable[..., Any]
    gradient: Callable[[np.ndarray], np.ndarray]


def logistic_regression() -> Posterior:
    """1,000 simulated examples of 25 features, with correlation 0.8^|i − j|, and N(0, 1) priors."""
    rng = np.random.default_rng(0)
    lags = abs(np.subtract.outer(np.arange(25), np.arange(25)))
    X = rng.multivariate_normal(np.zeros(25), 0.8**lags, 1000, method="cholesky")
    y = np.where(rng.random(1000) < expit(X @ rng.normal(0, 0.5, 25)), 1, -1)
    signed = X * y[:, None]

    def log_density(w: Any, xp: Any = np) -> Any:
        return -xp.logaddexp(0, -w @ signed.T).sum(axis=-1) - (w**2).sum(axis=-1) / 2

    def gradient(w: np.ndarray) -> np.ndarray:
        return expit(-w @ signed.T) @ signed - w

    return Posterior("logistic regression", 25, log_density, gradient)


def eight_schools() -> Posterior:
    """Non-centred, with posteriordb's priors. The parameters are eight z's, μ and log τ."""
    y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    variance = np.array([15.0, 10, 16, 11, 9, 11, 10, 18]) ** 2

    def log_density(x: Any, xp: Any = np) -> Any:
        z, mu, log_tau = x[..., :8], x[..., 8], x[..., 9]
        tau = xp.exp(log_tau)
        error = y - x[..., 8:9] - tau[..., None] * z
        log_prior = -(mu**2) / 50 - xp.log1p(tau**2 / 25) + log_tau
        return log_prior - (z**2 + error**2 / variance).sum(axis=-1) / 2

    def gradient(x: np.ndarray) -> np.ndarray:
        z, mu, tau = x[..., :8], x[..., 8:9], np.exp(x[..., 9:])
        pull = (y - mu - tau * z) / variance
        for_mu = pull.sum(axis=-1, keepdims=True) - mu / 25
        for_log_tau = tau * (pull * z).sum(axis=-1, keepdims=True) - 2 * tau**2 / (25 + tau**2) + 1
        return np.concatenate([tau * pull - z, for_mu, for_log_tau], axis=-1)

    return Posterior("eight schools", 10, log_density, gradient)
