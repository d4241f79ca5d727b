"""The proposal of ABC-SMC: pick a particle by its weight, and perturb it."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from course_lib._numerics.inputs import Array
from course_lib.sampling.abc.result import ABCSample

#: Keeps a whole-number parameter moving when all the particles have the same value of it.
LEAST_WHOLE_VARIANCE = 0.5
#: How many densities are computed at once, which bounds the memory.
BLOCK = 100


class Proposal:
    """A mixture with one component on each particle, and steps of twice the particles' variance.

    Continuous parameters take a Gaussian step together. Each whole-number parameter takes a
    whole step k of its own, the difference of two geometric draws, whose probability is
    proportional to (1 − p)^|k|.
    """

    def __init__(self, particles: ABCSample) -> None:
        self._particles, self._whole = particles, particles.whole
        centred = particles.draws - particles.mean
        covariance = 2 * (particles.weights * centred.T) @ centred

        # If the particles lie on a point or a line, the covariance is singular. A little more
        # on the diagonal, in each parameter's own units, lets it be factored.
        variance = np.diag(covariance)
        extra = 1e-10 * variance + (10 * np.spacing(particles.mean)) ** 2 + 1e-300
        real = ~self._whole
        self._factor = np.linalg.cholesky((covariance + np.diag(extra))[np.ix_(real, real)])

        # A whole step has variance 2 (1 − p) / p², which we solve for p.
        wanted = np.maximum(variance[self._whole], LEAST_WHOLE_VARIANCE)
        self._p = 2 / (1 + np.sqrt(1 + 2 * wanted))

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """Shape (n, d)."""
        draws = self._particles.sample(n, rng)
        draws[:, ~self._whole] += rng.standard_normal((n, len(self._factor))) @ self._factor.T
        up, down = rng.geometric(self._p, (2, n, len(self._p)))
        draws[:, self._whole] += up - down
        return draws

    def log_density(self, draws: Array) -> Array:
        """Shape (n,), up to a constant."""
        real, whole = self._in_steps(draws)
        old_real, old_whole = self._in_steps(self._particles.draws)
        with np.errstate(divide="ignore"):
            log_weights = np.log(self._particles.weights)
        result = np.empty(len(draws))
        for start in range(0, len(draws), BLOCK):
            rows = slice(start, start + BLOCK)
            terms = log_weights - cdist(real[rows], old_real, "sqeuclidean") / 2
            if self._whole.any():
                terms -= cdist(whole[rows], old_whole, "cityblock")
            # Log-sum-exp, written out because SciPy's takes several times as long.
            largest = terms.max(axis=1)
            result[rows] = largest + np.log(np.exp(terms - largest[:, None]).sum(axis=1))
        return result

    def _in_steps(self, draws: Array) -> tuple[Array, Array]:
        """The continuous and the whole parameters, in units that make the steps standard."""
        centred = draws - self._particles.mean
        real = centred[:, ~self._whole]
        if real.size:
            real = solve_triangular(self._factor, real.T, lower=True).T
        return real, centred[:, self._whole] * -np.log1p(-self._p)
