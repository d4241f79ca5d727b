"""Exact filtering and smoothing in a linear-Gaussian state-space model.

Follows the chapter "Sequential Monte Carlo and population MCMC". The filter is Kalman's (1960), and
the smoother is that of Rauch, Tung and Striebel (1965).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.series import observations

# How far, as a correlation, rounding may take a covariance from symmetric and non-negative.
_ROUNDING = 1e-8


class LinearStateSpace:
    """The model x₁ ~ N(m, S), xₜ ~ N(A xₜ₋₁, Q), yₜ ~ N(H xₜ, R).

    The state has d entries and an observation has p. A single number in place of a square matrix
    stands for that multiple of the identity, so numbers alone give the local-level model.

    Parameters
    ----------
    initial_mean : float or array of shape (d,)
        m, for the state at the time of the first observation.
    initial_covariance, transition_covariance : float or array of shape (d, d)
        S and Q. They hold variances, not standard deviations.
    noise_covariance : float or array of shape (p, p)
        R.
    transition_matrix : float or array of shape (d, d)
        A.
    observation_matrix : float or array of shape (p, d)
        H. One row may be given as shape (d,).

    Examples
    --------
    A position that moves at a slowly changing speed, of which only the position is observed:

    >>> model = LinearStateSpace(
    ...     initial_mean=[0, 0],
    ...     initial_covariance=100,
    ...     transition_covariance=[[0, 0], [0, 0.01]],
    ...     noise_covariance=0.01,
    ...     transition_matrix=[[1, 1], [0, 1]],
    ...     observation_matrix=[1, 0],
    ... )
    >>> kalman_filter(model, [1, 3, 5, 7]).mean[-1].round(1)
    array([7., 2.])
    """

    def __init__(
        self,
        initial_mean: ArrayLike,
        initial_covariance: ArrayLike,
        transition_covariance: ArrayLike,
        noise_covariance: ArrayLike,
        transition_matrix: ArrayLike = 1.0,
        observation_matrix: ArrayLike = 1.0,
    ) -> None:
        self.initial_mean = inputs.vector(initial_mean, "initial_mean").copy()
        if (d := len(self.initial_mean)) == 0:
            raise ValueError("initial_mean must have at least one value")
        self.initial_covariance = _covariance(initial_covariance, "initial_covariance", d)
        self.transition_covariance = _covariance(transition_covariance, "transition_covariance", d)
        self.transition_matrix = _square(transition_matrix, "transition_matrix", d)
        H = inputs.numbers(observation_matrix, "observation_matrix")
        self.observation_matrix = H * np.eye(d) if H.ndim == 0 else np.array(H, ndmin=2)
        if self.observation_matrix.shape[1:] != (d,) or H.size == 0:
            raise ValueError(
                f"observation_matrix must have a column for each of the {d} values in "
                f"initial_mean, not shape {H.shape}"
            )
        p = len(self.observation_matrix)
        self.noise_covariance = _covariance(noise_covariance, "noise_covariance", p)


@dataclass(frozen=True, eq=False)
class GaussianStates:
    """A Gaussian belief about the state at each time.

    Attributes
    ----------
    mean, variance : array of shape (times,), or (times, d) if the state has several entries
    covariance : array of shape (times, d, d)
    log_likelihoods : array of shape (times,)
        The log density of each observation, given the earlier ones. It is 0 for a missing one.
    """

    mean: Array
    variance: Array
    covariance: Array
    log_likelihoods: Array

    @property
    def log_likelihood(self) -> float:
        """The log density of the whole series, with the states integrated out."""
        return float(self.log_likelihoods.sum())


def kalman_filter(model: LinearStateSpace, y: ArrayLike) -> GaussianStates:
    """The distribution of each state, given the observations up to its time.

    Parameters
    ----------
    model : LinearStateSpace
    y : array of shape (times,) or (times, p)
        NaN marks a missing value. To forecast, add NaNs at the end.

    Examples
    --------
    >>> from course_lib.datasets import load_nile
    >>> level = LinearStateSpace(1000, 500**2, transition_covariance=1469.1, noise_covariance=15099)
    >>> round(kalman_filter(level, load_nile()["flow"]).log_likelihood, 4)
    -639.7117
    """
    return _states(*_filter(model, y))


def kalman_smoother(model: LinearStateSpace, y: ArrayLike) -> GaussianStates:
    """The distribution of each state, given the whole series.

    The arguments are those of :func:`kalman_filter`.

    Examples
    --------
    >>> walk = LinearStateSpace(0, 100, transition_covariance=1, noise_covariance=0)
    >>> kalman_smoother(walk, [1, np.nan, 3]).mean.round(6)
    array([1., 2., 3.])
    """
    m, S, log_likelihoods = _filter(model, y)
    for t in reversed(range(len(m) - 1)):
        next_m, next_S = _predict(model, m[t], S[t])
        gain = S[t] @ model.transition_matrix.T @ _generalized_inverse(next_S)
        m[t] += gain @ (m[t + 1] - next_m)
        # This is S + gain (S[t + 1] − next_S) gainᵀ, as a sum in which no term can be negative.
        kept = np.eye(len(gain)) - gain @ model.transition_matrix
        S[t] = kept @ S[t] @ kept.T + gain @ (model.transition_covariance + S[t + 1]) @ gain.T
    return _states(m, S, log_likelihoods)


def _filter(model: LinearStateSpace, y: ArrayLike) -> tuple[Array, Array, Array]:
    if not isinstance(model, LinearStateSpace):
        raise ValueError(f"model must be a LinearStateSpace, not {type(model).__name__}")
    y = observations(y)
    y = y.reshape(len(y), -1)
    if y.shape[1] != (p := len(model.observation_matrix)):
        raise ValueError(f"y has {y.shape[1]} values at each time, but the model observes {p}")

    m, S = model.initial_mean, model.initial_covariance
    means, covariances, log_likelihoods = [], [], np.zeros(len(y))
    for t in range(len(y)):
        if t > 0:
            m, S = _predict(model, m, S)
        if not np.isnan(y[t]).all():
            m, S, log_likelihoods[t] = _update(model, m, S, y[t], t)
        means.append(m)
        covariances.append(S)
    return np.array(means), np.array(covariances), log_likelihoods


def _predict(model: LinearStateSpace, m: Array, S: Array) -> tuple[Array, Array]:
    A = model.transition_matrix
    with np.errstate(over="ignore", invalid="ignore"):
        m, S = A @ m, A @ S @ A.T + model.transition_covariance
    if not (np.isfinite(m).all() and np.isfinite(S).all()):
        raise ValueError("transition_matrix makes the state grow until it overflows")
    return m, S


def _update(
    model: LinearStateSpace, m: Array, S: Array, y: Array, t: int
) -> tuple[Array, Array, float]:
    """Condition on the entries of y that are there, and give their log density."""
    seen = ~np.isnan(y)
    H, R = model.observation_matrix[seen], model.noise_covariance[seen][:, seen]
    error = y[seen] - H @ m
    try:
        L = np.linalg.cholesky(H @ S @ H.T + R)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"the model predicts y[{t}] with a variance of zero; increase noise_covariance"
        ) from None
    gain = linalg.cho_solve((L, True), H @ S).T
    z = linalg.solve_triangular(L, error, lower=True)
    log_density = -(z @ z + len(z) * np.log(2 * np.pi)) / 2 - np.log(L.diagonal()).sum()
    # The textbook's S − gain H S can round to a negative variance after a vague prior.
    kept = np.eye(len(m)) - gain @ H
    return m + gain @ error, kept @ S @ kept.T + gain @ R @ gain.T, float(log_density)


def _states(means: Array, covariances: Array, log_likelihoods: Array) -> GaussianStates:
    variances = np.diagonal(covariances, axis1=1, axis2=2).copy()
    if means.shape[1] == 1:
        means, variances = means[:, 0], variances[:, 0]
    return GaussianStates(means, variances, covariances, log_likelihoods)


def _scales(S: Array) -> Array:
    """What S is divided by to give correlations, so that the entries' units do not matter."""
    std = np.sqrt(np.where(S.diagonal() > 0, S.diagonal(), 1))
    return np.outer(std, std)


def _generalized_inverse(S: Array) -> Array:
    """Stands for the inverse, which does not exist if part of the state is known exactly."""
    scales = _scales(S)
    return np.linalg.pinv(S / scales, hermitian=True) / scales


def _square(value: ArrayLike, name: str, size: int) -> Array:
    matrix = inputs.numbers(value, name)
    if matrix.size == 1:
        return matrix.item() * np.eye(size)
    if matrix.shape != (size, size):
        raise ValueError(f"{name} must be a number or of shape {(size, size)}, not {matrix.shape}")
    return matrix.copy()


def _covariance(value: ArrayLike, name: str, size: int) -> Array:
    S = _square(value, name, size)
    correlation = S / _scales(S)
    if abs(correlation - correlation.T).max() > _ROUNDING:
        raise ValueError(f"{name} must be symmetric")
    if S.diagonal().min() < 0 or np.linalg.eigvalsh(correlation)[0] < -_ROUNDING:
        raise ValueError(f"{name} must not give a negative variance in any direction")
    return S
