"""The two coordinate updates of a Gaussian mixture, and its ELBO: the book's section 21.6.

Here the data X have shape (d, n) and the responsibilities r have shape (components, n), so that
sums over the points run along rows, which is much faster.

References: Attias (2000); Bishop (2006), Pattern Recognition and Machine Learning, section 10.2.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from course_lib._numerics.inputs import Array

_NEGLIGIBLE = 1e-13  # a responsibility
_BLOCK = 40_000  # numbers


class Model(NamedTuple):
    """Everything but the data. From `mean` to `scatter`, it is a `NormalWishart`."""

    n_components: int
    concentration: float
    mean: Array
    prior_count: float
    degrees_of_freedom: float
    scatter: Array
    rounding: Array  # for each column, the variance of the error in recording a value


class Statistics(NamedTuple):
    """Each component's share of the points, their average, and their scatter about it."""

    sizes: Array
    averages: Array
    scatters: Array


@dataclass(frozen=True, eq=False)
class Factors:
    """The Dirichlet q(π), and a normal–Wishart q(μₖ, Λₖ) for each k along the first axis."""

    concentrations: Array
    means: Array
    counts: Array
    degrees_of_freedom: Array
    scatters: Array

    @cached_property
    def whiteners(self) -> Array:
        """Triangular matrices A for which AᵀA is the inverse of the scatter."""
        return np.linalg.inv(np.linalg.cholesky(self.scatters))

    @cached_property
    def log_determinants(self) -> Array:
        """Of the scatters."""
        return -2 * np.log(self.whiteners.diagonal(axis1=1, axis2=2)).sum(axis=1)

    def distances(self, X: Array) -> Array:
        """(xᵢ − mₖ)ᵀ scatterₖ⁻¹ (xᵢ − mₖ), of shape (components, n)."""
        (k, d), n = self.means.shape, X.shape[1]
        stacked = self.whiteners.reshape(k * d, d)
        centres = (self.whiteners @ self.means[:, :, None]).reshape(k * d, 1)
        distances = np.empty((k, n))
        for block in _blocks(n, k * d):
            whitened = stacked @ X[:, block]
            whitened -= centres
            whitened = whitened.reshape(k, d, whitened.shape[1])
            distances[:, block] = np.einsum("kdn,kdn->kn", whitened, whitened)
        return distances


def statistics(X: Array, r: Array, rounding: Array) -> Statistics:
    """The sufficient statistics, with each point weighted by its responsibility."""
    sizes = r.sum(axis=1)
    averages = r @ X.T / np.maximum(sizes, 1e-300)[:, None]
    scatters = sizes[:, None, None] * np.diag(rounding)
    for block in _blocks(X.shape[1], len(X)):
        points = np.ascontiguousarray(X[:, block])
        for k, weights in enumerate(r[:, block]):
            (members,) = (weights > _NEGLIGIBLE).nonzero()
            if len(members) < len(weights) / 2:
                departures = points.take(members, axis=1) - averages[k, :, None]
                weights = weights[members]
            else:
                departures = points - averages[k, :, None]
            scatters[k] += (departures * weights) @ departures.T
    return Statistics(sizes, averages, scatters)


def update_factors(model: Model, seen: Statistics) -> Factors:
    """The conjugate update of the prior, for each component."""
    counts = model.prior_count + seen.sizes
    shifts = seen.averages - model.mean
    weights = model.prior_count * seen.sizes / counts
    between = weights[:, None, None] * shifts[:, :, None] * shifts[:, None, :]
    return Factors(
        concentrations=model.concentration + seen.sizes,
        means=model.mean + (seen.sizes / counts)[:, None] * shifts,
        counts=counts,
        degrees_of_freedom=model.degrees_of_freedom + seen.sizes,
        scatters=model.scatter + seen.scatters + between,
    )


def update_responsibilities(X: Array, q: Factors, rounding: Array) -> Array:
    """rₖᵢ ∝ exp E[log πₖ + log N(xᵢ | μₖ, Λₖ⁻¹)]. Terms that every k shares are left out."""
    d, nu = len(X), q.degrees_of_freedom
    log_weights = digamma(q.concentrations)
    log_determinants = digamma((nu[:, None] - np.arange(d)) / 2).sum(axis=1) - q.log_determinants
    spread = d / q.counts + nu * (q.whiteners**2 @ rounding).sum(axis=1)
    # This is a softmax, done in place because the array is large.
    r = q.distances(X)
    r *= -nu[:, None] / 2
    r += (log_weights + (log_determinants - spread) / 2)[:, None]
    r -= r.max(axis=0)
    np.exp(np.maximum(r, -100, out=r), out=r)  # Underflow is slow.
    r /= r.sum(axis=0)
    return r


def elbo(model: Model, q: Factors, r: Array) -> float:
    """The ELBO with all its constants, if q has just been updated from r.

    A component that is missing from q and r is empty, and equal to its prior.
    """
    d, n = len(model.mean), r.shape[1]
    nu, nu_0 = q.degrees_of_freedom, model.degrees_of_freedom
    of_components = (
        log_gamma_ratio(nu, nu_0, d)
        + (nu_0 * np.linalg.slogdet(model.scatter)[1] - nu * q.log_determinants) / 2
        + d / 2 * np.log(model.prior_count / q.counts)
    ).sum() - n * d / 2 * np.log(np.pi)
    total = model.n_components * model.concentration
    of_weights = (gammaln(q.concentrations) - gammaln(model.concentration)).sum()
    of_weights += gammaln(total) - gammaln(total + n)
    entropy = -np.vdot(r, np.log(np.maximum(r, 1e-300)))
    return float(of_components + of_weights + entropy)


def log_gamma_ratio(nu: Array, nu_0: Array | float, d: int) -> Array:
    """log Γ_d(ν/2) − log Γ_d(ν₀/2), where Γ_d is the multivariate Gamma function."""
    j = np.arange(d)
    above, below = np.subtract.outer(nu, j), np.subtract.outer(nu_0, j)
    return (gammaln(above / 2) - gammaln(below / 2)).sum(axis=-1)


def _blocks(n: int, numbers_per_point: int) -> list[slice]:
    """Runs of points that are small enough to be worked on in the cache."""
    width = max(100, _BLOCK // max(numbers_per_point, 1))
    return [slice(first, first + width) for first in range(0, n, width)]
