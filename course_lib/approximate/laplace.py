"""The Gaussian that matches a posterior at its mode: the book's section 21.1.

Reference: Tierney and Kadane (1986).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.approximate._mode import find_mode
from course_lib.sampling.adaptive.gradient_check import check_gradient
from course_lib.sampling.target import Function, Target


@dataclass(frozen=True, eq=False)
class LaplaceApproximation:
    """A Gaussian in place of a posterior.

    Attributes
    ----------
    mean : ndarray of shape (d,)
        The posterior's mode.
    covariance : ndarray of shape (d, d)
        The inverse of the Hessian of minus the log density there.
    log_evidence : float
        An estimate of the log of the density's integral. That is the log marginal likelihood if
        the log density is the log likelihood plus the log prior, with all their constants.
    """

    mean: Array
    covariance: Array
    log_evidence: float

    @property
    def std(self) -> Array:
        """The standard deviation of each parameter, of shape (d,)."""
        return np.sqrt(np.diag(self.covariance))

    def sample(self, size: int, rng: int | np.random.Generator) -> Array:
        """Draws of shape (size, d), with a seed or Generator `rng`."""
        shape = (inputs.count(size, "size"), len(self.mean))
        noise = np.random.default_rng(rng).standard_normal(shape)
        return self.mean + noise @ np.linalg.cholesky(self.covariance).T


def laplace_approximation(
    log_density: Function, start: ArrayLike, gradient: Function | None = None
) -> LaplaceApproximation:
    """Climb to a mode, and fit a Gaussian to the curvature there.

    The parameters may have very different scales. Of several modes, only one is found.

    Parameters
    ----------
    log_density : callable
        From an array of shape (d,) to the log of an unnormalised density, or −inf outside its
        support.
    start : array_like of shape (d,)
        A point inside the support.
    gradient : callable, optional
        The gradient of `log_density`. With it a step of the search costs about 2d calls, and
        without it about d².

    Raises
    ------
    ValueError
        If no proper mode is found: the density rises without end, is highest at the edge of its
        support, is flat in some direction, or has a corner at its peak.

    Examples
    --------
    >>> fit = laplace_approximation(lambda x: -((x[0] - 3) ** 2) / 8, start=0)
    >>> print(fit.mean.round(4), fit.std.round(4), round(fit.log_evidence, 4))
    [3.] [2.] 1.6121
    """
    target = Target(log_density, start, gradient)
    with np.errstate(all="ignore"):
        if gradient is not None:
            check_gradient(target, target.start)
        # H⁻¹ comes as a square root, which keeps its digits when H is ill-conditioned.
        mode, root = find_mode(target, has_gradient=gradient is not None)
        log_peak = target.log_density(mode)
    log_volume = len(mode) / 2 * np.log(2 * np.pi) + np.linalg.slogdet(root)[1]
    return LaplaceApproximation(mode, root @ root.T, float(log_peak + log_volume))
