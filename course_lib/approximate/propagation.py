"""Expectation propagation for probit factors: the book's section 23.4.

The weights have the prior w ~ N(0, I), and observation i has the likelihood Φ(fᵢ), where fᵢ = aᵢᵀw
and aᵢ is a row of the matrix A. Ratings and Gaussian-process classification both take this form.
EP replaces each Φ(fᵢ) by a site, exp(νᵢfᵢ − τᵢfᵢ²/2).

References: Minka (2001); Rasmussen and Williams (2006), section 3.6.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.approximate import probit
from course_lib.approximate.warning import ConvergenceWarning

#: How far the tilted moments may be from the approximation's, in its standard deviations.
TOLERANCE = 1e-7
MAX_SWEEPS = 200
_BLOCK = 64


@dataclass(frozen=True, eq=False)
class Approximation:
    """The prior times all the sites: a Gaussian in w, with the precision LLᵀ = I + Aᵀ diag(τ) A."""

    tau: Array
    nu: Array
    cholesky: Array
    #: The rows L⁻¹aᵢ. They give each fᵢ in terms of u = Lᵀw, whose covariance is I.
    whitened: Array
    #: The mean of u.
    centre: Array

    @classmethod
    def from_sites(cls, A: Array, tau: Array, nu: Array) -> "Approximation":
        cholesky = _factor_precision(np.sqrt(tau)[:, None] * A)
        whitened = linalg.solve_triangular(cholesky, A.T, lower=True, check_finite=False).T
        return cls(tau, nu, cholesky, whitened, nu @ whitened)

    def marginals(self) -> tuple[Array, Array]:
        """The mean and variance of each fᵢ."""
        return self.whitened @ self.centre, np.einsum("ij,ij->i", self.whitened, self.whitened)

    def mismatch(self) -> float:
        """The distance between the tilted moments and the marginals'. A fixed point has 0."""
        mean, variance = self.marginals()
        tau, nu = probit.matching_site(*cavity(mean, variance, self.tau, self.nu))
        in_variance = (tau - self.tau) * variance
        in_mean = (nu - self.nu - (tau - self.tau) * mean) * np.sqrt(variance)
        return float(np.linalg.norm([in_mean, in_variance]))

    def log_evidence(self) -> float:
        """log ∫ prior × sites, with each site scaled to give its cavity the tilted normaliser."""
        tau, nu = self.tau, self.nu
        m, v = cavity(*self.marginals(), tau, nu)
        exponent = (2 * m * nu + v * nu**2 - tau * m**2) / (1 + tau * v)
        log_scales = probit.log_normaliser(m, v) - (exponent - np.log1p(tau * v)) / 2
        log_integral = self.centre @ self.centre / 2 - np.log(np.diag(self.cholesky)).sum()
        return float(log_scales.sum() + log_integral)


@dataclass(frozen=True, eq=False)
class Propagation:
    """Where EP ended."""

    q: Approximation
    converged: bool
    n_sweeps: int


def cavity(mean: Any, variance: Any, tau: Any, nu: Any) -> tuple[Any, Any]:
    """The mean and variance of N(mean, variance) divided by a site."""
    remaining = np.maximum(1 - tau * variance, 1e-15)  # positive, but for rounding
    return (mean - variance * nu) / remaining, variance / remaining


def checked_settings(damping: float, max_sweeps: int) -> tuple[float, int]:
    """The user's settings for `propagate`."""
    if not 0 < (step := inputs.number(damping, "damping")) <= 1:
        raise ValueError(f"damping must be above 0 and at most 1 (no damping), not {step:g}")
    return step, inputs.count(max_sweeps, "max_sweeps", least=1, most=100_000)


def propagate(A: Array, damping: float, max_sweeps: int) -> Propagation:
    """Refine the sites in turn until the moments match, and warn if they never do."""
    q = Approximation.from_sites(A, np.zeros(len(A)), np.zeros(len(A)))
    for n_sweeps in range(1, max_sweeps + 1):
        # Rebuilding q from its sites keeps rounding errors from piling up.
        q = Approximation.from_sites(A, *_sweep(q, damping))
        if q.mismatch() < TOLERANCE:
            return Propagation(q, True, n_sweeps)
    warnings.warn(
        f"EP has not converged at max_sweeps={max_sweeps}: its moments are still "
        f"{q.mismatch():.2g} standard deviations from matching. Raise max_sweeps; if that does "
        f"not help, try damping={damping / 2:g}, or a smaller prior variance",
        ConvergenceWarning,
        stacklevel=3,
    )
    return Propagation(q, False, max_sweeps)


def _sweep(q: Approximation, damping: float) -> tuple[Array, Array]:
    """New sites, each fitted in the light of those before it.

    Within a block of sites only the Gaussian of their own fᵢ is kept up to date. The rest then
    catches up by matrix products, which are much faster than one rank-one update for each site.
    """
    tau, nu = q.tau.copy(), q.nu.copy()
    centre, spread = q.centre.copy(), np.eye(len(q.centre))  # the mean and covariance of u
    resolution = 1e-10 * q.marginals()[1]
    # Neighbours in sorted data say much the same, so visit them in a scattered, fixed order.
    order = np.argsort(np.arange(len(tau)) * np.sqrt(2) % 1)
    for start in range(0, len(order), _BLOCK):
        block = order[start : start + _BLOCK]
        rows = q.whitened[block]
        cross = rows @ spread
        mean, covariance = rows @ centre, cross @ rows.T
        d_tau, d_nu = _refine(mean, covariance, tau[block], nu[block], resolution[block], damping)
        tau[block] = np.maximum(tau[block] + d_tau, 0)
        nu[block] += d_nu
        gain = np.linalg.inv(np.eye(len(block)) + d_tau[:, None] * covariance)
        centre += gain @ (d_nu - d_tau * mean) @ cross
        spread -= cross.T @ (gain * d_tau @ cross)
    return tau, nu


def _refine(
    mean: Array, covariance: Array, tau: Array, nu: Array, resolution: Array, damping: float
) -> tuple[Array, Array]:
    """The change in each of some sites, given the joint Gaussian of their fᵢ."""
    mean, covariance = mean.copy(), covariance.copy()
    d_tau, d_nu = np.zeros(len(tau)), np.zeros(len(tau))
    for i in range(len(tau)):
        m, v = mean[i], covariance[i, i]
        if v <= resolution[i]:  # mostly rounding error by now, so wait for the next sweep
            continue
        new_tau, new_nu = probit.matching_site(*cavity(m, v, tau[i], nu[i]))
        d_tau[i], d_nu[i] = damping * (new_tau - tau[i]), damping * (new_nu - nu[i])
        gain = covariance[i] / (1 + d_tau[i] * v)
        mean += gain * (d_nu[i] - d_tau[i] * m)
        covariance -= np.outer(d_tau[i] * gain, covariance[i])
    return d_tau, d_nu


def _factor_precision(B: Array) -> Array:
    """The Cholesky factor of I + BᵀB."""
    identity = np.eye(B.shape[1])
    if np.einsum("ij,ij->", B, B) < 1e6:
        return linalg.cholesky(identity + B.T @ B, lower=True, check_finite=False)
    # Beside so large a BᵀB, the identity would lose its digits. QR never forms the sum.
    upper = np.asarray(np.linalg.qr(np.vstack([B, identity]), mode="r"))
    return upper.T * np.sign(np.diag(upper))
