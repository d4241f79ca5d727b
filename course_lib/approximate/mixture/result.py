"""A fitted variational mixture."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln, logsumexp

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.approximate.mixture.prior import NormalWishart
from course_lib.approximate.mixture.updates import Factors, update_responsibilities


@dataclass(frozen=True, eq=False)
class VariationalMixture:
    """K Gaussian components, in order of the number of points that they label.

    Attributes
    ----------
    labels : ndarray of shape (n,)
        Each point's most probable component: 0, 1, … up to `n_clusters` − 1.
    responsibilities : ndarray of shape (n, K)
        The probability under q that each point belongs to each component.
    weights : ndarray of shape (K,)
        The expected mixing weights. Those of spare components are near zero.
    means, covariances : ndarray of shapes (K, d) and (K, d, d)
        Each component's expected mean, and the inverse of its expected precision.
    elbos : ndarray
        The evidence lower bound after each sweep of the final ascent, with all its constants.
        It has no term for the K! ways to number the components.
    converged : bool
    prior : NormalWishart
        The prior of every component, whether it was given or learnt.
    columns : ndarray
        The columns that were modelled. The prior, the ELBO and densities refer to these.
    """

    labels: NDArray[np.intp]
    responsibilities: Array = field(repr=False)
    weights: Array
    means: Array
    covariances: Array = field(repr=False)
    elbos: Array = field(repr=False)
    converged: bool
    prior: NormalWishart = field(repr=False)
    columns: NDArray[np.intp] = field(repr=False)
    _q: Factors = field(repr=False)
    _rounding: Array = field(repr=False)

    @property
    def elbo(self) -> float:
        """The final evidence lower bound."""
        return float(self.elbos[-1])

    @property
    def n_clusters(self) -> int:
        """The number of components that label at least one point."""
        return int(self.labels.max()) + 1

    def assign(self, X_new: ArrayLike) -> Array:
        """The responsibilities for new points, of shape (n_new, K)."""
        return update_responsibilities(self._modelled(X_new), self._q, self._rounding).T

    def log_predictive(self, X_new: ArrayLike) -> Array:
        """The log predictive density of each new point: a mixture of Student-t densities."""
        q, d = self._q, len(self.columns)
        power, shrink = (q.degrees_of_freedom + 1) / 2, q.counts / (q.counts + 1)
        log_peaks = gammaln(power) - gammaln(power - d / 2)
        log_peaks += (d * np.log(shrink / np.pi) - q.log_determinants) / 2
        falls = power * np.log1p(shrink * q.distances(self._modelled(X_new)).T)
        return logsumexp(np.log(self.weights) + log_peaks - falls, axis=1)

    def _modelled(self, X_new: ArrayLike) -> Array:
        X_new, d = inputs.matrix(X_new, "X_new"), self.means.shape[1]
        if X_new.shape[1] != d:
            raise ValueError(f"X_new has {X_new.shape[1]} columns but X had {d}")
        return X_new.T[self.columns]
