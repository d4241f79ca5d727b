"""The conjugate prior for a Gaussian's mean vector and precision matrix: section 21.6."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array


@dataclass(frozen=True, eq=False, init=False)
class NormalWishart:
    """The distribution Λ ~ Wishart(scatter⁻¹, degrees_of_freedom), μ ~ N(mean, (count Λ)⁻¹).

    Parameters
    ----------
    mean : array_like of shape (d,)
        A guess at μ.
    count : float
        The number of observations that it is worth.
    degrees_of_freedom : float
        The number of observations behind a guess at the covariance. It must exceed d − 1.
    scatter : array_like of shape (d, d)
        Their sum of squares and products, so that the guess is scatter / degrees_of_freedom.

    Examples
    --------
    >>> NormalWishart([0, 0], count=1, degrees_of_freedom=2, scatter=np.eye(2)).mean
    array([0., 0.])
    """

    mean: Array
    count: float
    degrees_of_freedom: float
    scatter: Array

    def __init__(
        self, mean: ArrayLike, count: float, degrees_of_freedom: float, scatter: ArrayLike
    ) -> None:
        mean = inputs.vector(mean, "mean").copy()
        d = len(mean)
        degrees_of_freedom = inputs.number(degrees_of_freedom, "degrees_of_freedom")
        if degrees_of_freedom <= d - 1:
            raise ValueError(f"degrees_of_freedom must exceed {d - 1}, not {degrees_of_freedom:g}")
        object.__setattr__(self, "mean", mean)
        object.__setattr__(self, "count", inputs.positive(count, "count"))
        object.__setattr__(self, "degrees_of_freedom", degrees_of_freedom)
        object.__setattr__(self, "scatter", _positive_definite(scatter, d))


def _positive_definite(value: ArrayLike, d: int) -> Array:
    scatter = np.atleast_2d(inputs.numbers(value, "scatter"))
    if scatter.shape != (d, d):
        raise ValueError(f"scatter must have shape ({d}, {d}) to match mean, not {scatter.shape}")
    try:
        np.linalg.cholesky(scatter)
    except np.linalg.LinAlgError:
        raise ValueError("scatter must be positive definite") from None
    size = np.sqrt(np.diag(scatter))
    if (abs(scatter - scatter.T) > 1e-8 * np.outer(size, size)).any():
        raise ValueError("scatter must be symmetric")
    return (scatter + scatter.T) / 2
