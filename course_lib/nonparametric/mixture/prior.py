"""The base distribution, from which each cluster's mean and covariance are drawn: chapter 24.

References: Gelman et al. (2013), Bayesian Data Analysis, section 3.6.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.cluster_moments import ClusterMoments
from course_lib._numerics.inputs import Array

# Further out, in units of the prior's scale, rounding would swamp a cluster's scatter.
FURTHEST = 1e6


@dataclass(frozen=True, init=False, eq=False)
class ClusterPrior:
    """A normal–inverse-Wishart prior on the mean μ and covariance Σ of a Gaussian cluster.

    It holds that Σ ~ inverse-Wishart(degrees_of_freedom, scale), and μ ~ N(mean, Σ / count).
    In one dimension it is ``NormalInverseGamma(mean, count, degrees_of_freedom / 2, scale / 2)``.

    Parameters
    ----------
    mean : array of shape (d,), or a number
    count : float
        The number of points that `mean` is worth. A small one lets clusters lie far apart.
    degrees_of_freedom : float
        More than d − 1. Above d + 1, Σ has the mean ``scale / (degrees_of_freedom - d - 1)``.
    scale : array of shape (d, d), or a number to multiply the identity

    Examples
    --------
    >>> prior = ClusterPrior(mean=0, count=1, degrees_of_freedom=2, scale=1)
    >>> round(prior.log_marginal_likelihood([0.0]), 4)
    -1.0397
    """

    mean: Array
    count: float
    degrees_of_freedom: float
    scale: Array

    def __init__(
        self, mean: ArrayLike, count: float, degrees_of_freedom: float, scale: ArrayLike
    ) -> None:
        mean, scale = inputs.vector(mean, "mean").copy(), inputs.numbers(scale, "scale").copy()
        if (d := len(mean)) == 0:
            raise ValueError("mean must have a value for each column")
        if scale.ndim == 0:
            scale = scale * np.eye(d)
        if scale.shape != (d, d):
            raise ValueError(f"scale must have shape {(d, d)} to match mean, not {scale.shape}")
        if not _is_covariance(scale):
            raise ValueError("scale must be symmetric and positive definite")
        if (nu := inputs.number(degrees_of_freedom, "degrees_of_freedom")) <= d - 1:
            raise ValueError(f"degrees_of_freedom must be more than {d - 1}, but is {nu:g}")
        mean.flags.writeable = scale.flags.writeable = False
        object.__setattr__(self, "mean", mean)
        object.__setattr__(self, "count", inputs.positive(count, "count"))
        object.__setattr__(self, "degrees_of_freedom", nu)
        object.__setattr__(self, "scale", scale)

    def log_marginal_likelihood(self, X: ArrayLike) -> float:
        """The log density of the rows of X, of shape (n, d), if they all come from one cluster."""
        model = with_points(self, inputs.matrix(X, "X"))
        return float(model.log_marginal(model.rows.T @ model.rows))


def with_points(prior: ClusterPrior, X: Array) -> ClusterMoments:
    """The prior and the points together, in the form that the sampler's moves use."""
    if X.shape[1] != len(prior.mean):
        raise ValueError(f"X has {X.shape[1]} columns but the prior has {len(prior.mean)}")
    model = ClusterMoments(X, prior.mean, prior.count, prior.degrees_of_freedom, prior.scale)
    if np.any(abs(model.whitened) > FURTHEST):
        raise ValueError(
            "X lies over a million of the prior's scales from its mean; "
            "give the prior in the units of X"
        )
    return model


def _is_covariance(matrix: Array) -> bool:
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return False
    spread = np.sqrt(np.diag(matrix))
    return bool(np.all(abs(matrix - matrix.T) <= 1e-8 * np.outer(spread, spread)))
