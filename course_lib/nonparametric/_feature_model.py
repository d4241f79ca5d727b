"""The linear-Gaussian latent-feature model, with its weights integrated out (chapter 25).

Given the binary table Z, each column of X is a Bayesian linear regression on a constant and Z:

    X[:, j] ~ N(baseline[j] + Z @ weights[:, j], noise_variance[j])
    weights[k, j] ~ N(0, ratio * noise_variance[j])
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from course_lib._numerics.inputs import Array
from course_lib.nonparametric.buffet import buffet_log_probability


@dataclass(frozen=True)
class Prior:
    """The priors, for columns with mean 0 and variance 1.

    Each noise variance is InverseGamma(1, noise_scale), the ratio is InverseGamma(1, ratio_scale),
    and a baseline is N(0, baseline_ratio * noise_variance). The concentration is Gamma(1, 1),
    unless it is given. There are at most `max_features` features.
    """

    max_features: int
    concentration: float | None = None
    noise_scale: float = 0.01
    ratio_scale: float = 2.0
    baseline_ratio: float = 1e6


@dataclass(frozen=True)
class State:
    """Where a chain is. `ratio` is a weight's prior variance over the noise variance."""

    Z: Array
    ratio: float
    concentration: float


@dataclass(frozen=True)
class Regression:
    """The posterior given Z. The first row of `coefficients` is the baseline.

    Each noise variance is InverseGamma(noise_shape, noise_scales[j]). `log_evidence` is
    log p(X | Z, ratio), less a constant.
    """

    coefficients: Array
    residuals: Array
    noise_shape: float
    noise_scales: Array
    log_evidence: float


def with_constant(Z: Array) -> Array:
    """Z, after a column of ones for the baseline."""
    return np.column_stack([np.ones(len(Z)), Z])


def prior_precisions(n_features: int, ratio: float, prior: Prior) -> Array:
    """Of the baseline and of each weight, in units of the noise's precision."""
    return np.array([1 / prior.baseline_ratio] + [1 / ratio] * n_features)


def factor_and_solve(matrix: Array, right: Array) -> tuple[Array, Array]:
    """The Cholesky factor and the solution. SciPy's checks would cost more than these do."""
    if right.size == 0:  # LAPACK needs at least one column
        return factor_and_solve(matrix, matrix)[0], right
    factor, solution, failed = dposv(matrix, right)
    if failed:
        raise np.linalg.LinAlgError("the weights' posterior precision is singular")
    return factor, solution


def regress(X: Array, state: State, prior: Prior) -> Regression:
    """Integrate out the baselines, the weights and the noise variances."""
    n, d = X.shape
    design = with_constant(state.Z)
    precisions = prior_precisions(state.Z.shape[1], state.ratio, prior)
    factor, coefficients = factor_and_solve(design.T @ design + np.diag(precisions), design.T @ X)
    residuals = X - design @ coefficients
    shape = 1 + n / 2
    scales = prior.noise_scale + ((residuals**2).sum(axis=0) + precisions @ coefficients**2) / 2
    log_occam_factor = np.log(precisions).sum() / 2 - np.log(factor.diagonal()).sum()
    log_evidence = d * log_occam_factor - shape * np.log(scales).sum()
    return Regression(coefficients, residuals, shape, scales, float(log_evidence))


def log_ratio_prior(ratio: float, prior: Prior) -> float:
    """The log density of log(ratio), less a constant."""
    return float(-np.log(ratio) - prior.ratio_scale / ratio)


def log_joint(X: Array, state: State, prior: Prior) -> float:
    """log p(X, Z, log ratio, concentration), less a constant."""
    log_prior = buffet_log_probability(state.Z, state.concentration) - state.concentration
    return regress(X, state, prior).log_evidence + log_prior + log_ratio_prior(state.ratio, prior)
