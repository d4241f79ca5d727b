"""Coordinate ascent for a Gaussian's unknown mean and variance: the book's section 21.4.

Reference: Bishop (2006), Pattern Recognition and Machine Learning, section 10.1.3.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, gammaln

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.approximate.warning import ConvergenceWarning
from course_lib.distributions.normal import Normal
from course_lib.exact.gamma import Gamma
from course_lib.exact.normal_inverse_gamma import NormalInverseGamma


@dataclass(frozen=True, eq=False)
class VariationalNormal:
    """The approximation q(μ) q(β) to the posterior of a mean μ and a precision β.

    Attributes
    ----------
    mu : Normal
    precision : Gamma
    elbos : ndarray
        The evidence lower bound after each sweep, with all its constants.
    converged : bool
    """

    mu: Normal
    precision: Gamma
    elbos: Array
    converged: bool

    @property
    def elbo(self) -> float:
        """The final evidence lower bound."""
        return float(self.elbos[-1])


def variational_normal(
    y: ArrayLike, prior: NormalInverseGamma, *, max_iterations: int = 1000
) -> VariationalNormal:
    """Mean-field variational inference for observations y ~ N(μ, 1/β).

    The exact posterior is ``prior.update(y)``, so this shows what the approximation loses.

    Parameters
    ----------
    y : array_like of shape (n,)
    prior : NormalInverseGamma
        It must be proper.
    max_iterations : int
        The most sweeps to make. Stopping there gives a `ConvergenceWarning`.

    Examples
    --------
    >>> prior = NormalInverseGamma(mean=0, count=1, shape=2, scale=2)
    >>> fit = variational_normal([1, 2, 6], prior)
    >>> print(f"{fit.elbo:.2f} < {prior.update([1, 2, 6]).log_evidence:.2f}")
    -9.74 < -9.67
    """
    y = inputs.vector(y, "y")
    max_iterations = inputs.count(max_iterations, "max_iterations", least=1)
    if not (isinstance(prior, NormalInverseGamma) and prior.is_proper):
        raise ValueError(f"prior must be a proper NormalInverseGamma, not {prior!r:.80}")
    n, count = len(y), prior.count + len(y)
    # The mean of q(μ) and the shape of q(β) do not depend on the other factor.
    mean = prior.mean + np.sum(y - prior.mean) / count
    shape = prior.shape + (n + 1) / 2
    squares = np.sum((y - mean) ** 2) + prior.count * (mean - prior.mean) ** 2

    expected_precision = prior.shape / prior.scale
    elbos: list[float] = []
    converged = False
    while not converged and len(elbos) < max_iterations:
        variance = 1 / (count * expected_precision)
        rate = prior.scale + (squares + count * variance) / 2
        converged = bool(abs(shape / rate / expected_precision - 1) < 1e-10)
        expected_precision = shape / rate
        elbos.append(_elbo(prior, n, variance, shape, rate))
    if not converged:
        message = f"coordinate ascent had not converged after {max_iterations} sweeps"
        warnings.warn(f"{message}; raise max_iterations", ConvergenceWarning, stacklevel=2)
    return VariationalNormal(Normal(mean, variance), Gamma(shape, rate), np.array(elbos), converged)


def _elbo(prior: NormalInverseGamma, n: int, variance: float, shape: float, rate: float) -> float:
    """The expected log joint density plus the entropies, just after q(β) has been updated."""
    constants = prior.shape * np.log(prior.scale) - gammaln(prior.shape)
    constants += (np.log(prior.count) - (n + 1) * np.log(2 * np.pi)) / 2
    log_joint = constants + (shape - 1) * (digamma(shape) - np.log(rate)) - shape
    entropy_of_mean = np.log(2 * np.pi * np.e * variance) / 2
    entropy_of_precision = shape - np.log(rate) + gammaln(shape) + (1 - shape) * digamma(shape)
    return float(log_joint + entropy_of_mean + entropy_of_precision)
