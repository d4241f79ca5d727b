"""The normal–inverse-Wishart model for many clusters at once, with one matrix for each.

Measure each point x from the prior's mean m₀, and put a 1 in front: t = (1, x − m₀). A cluster's
*moments* are the sum of t tᵀ over its points, so the top left entry is its size, and the moments
of merged clusters add. Add the prior's diag(κ₀, Ψ₀), and the Cholesky factor of the total holds
the whole posterior: its first column is √κₙ (1, mₙ − m₀), and the rest is the factor of Ψₙ.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from course_lib._numerics.inputs import Array


class ClusterMoments:
    """Points X of shape (n, d), with the prior that every cluster of them shares."""

    def __init__(
        self, X: Array, mean: Array, count: float, degrees_of_freedom: float, scale: Array
    ) -> None:
        self.n, self.d = X.shape
        self.count, self.degrees_of_freedom = count, degrees_of_freedom
        # In these coordinates the prior's scale matrix is the identity.
        factor = np.linalg.cholesky(scale)
        self.whitened = np.linalg.solve(factor, (X - mean).T).T
        self.rows = np.column_stack([np.ones(self.n), self.whitened])
        self.prior = np.diag([count, *np.ones(self.d)])

        # The terms of the log marginal likelihood that depend on a cluster's size alone.
        sizes = np.arange(self.n + 2)
        nu, kappa = degrees_of_freedom + sizes, count + sizes
        by_size = sum(gammaln((nu - j) / 2) for j in range(self.d))
        by_size += (nu - self.d) / 2 * np.log(kappa)
        by_size -= sizes * (self.d / 2 * np.log(np.pi) + np.log(np.diag(factor)).sum())
        self._by_size = by_size - by_size[0] + degrees_of_freedom / 2 * np.log(count)

    def of(self, labels: NDArray[np.intp], rows: Array | None = None) -> Array:
        """The moments of clusters 0, …, max(labels), with shape (K, d + 1, d + 1)."""
        rows = self.rows if rows is None else rows
        members = [rows[labels == k] for k in range(labels.max() + 1)]
        return np.array([t.T @ t for t in members])

    def log_marginal(self, moments: Array) -> Array:
        """The log marginal likelihood of each cluster's points."""
        sizes = moments[..., 0, 0].astype(int)
        return self._log_marginal(sizes, np.linalg.slogdet(self.prior + moments)[1])

    def log_predictive(self, moments: Array, rows: Array) -> Array:
        """The log density of one more point in each cluster, with shape (K, len(rows)).

        It is the ratio of two marginal likelihoods, which is a multivariate Student's t.
        """
        sizes = moments[:, :1, 0].astype(int)
        factor = np.linalg.cholesky(self.prior + moments)
        log_det = 2 * np.log(factor.diagonal(0, 1, 2)).sum(axis=1, keepdims=True)
        growth = np.log1p(_squared_lengths(np.linalg.inv(factor), rows))  # the determinant lemma
        return self._log_marginal(sizes + 1, log_det + growth) - self._log_marginal(sizes, log_det)

    def draw_log_likelihoods(self, moments: Array, rng: np.random.Generator) -> Array:
        """Draw each cluster's Gaussian from its posterior, and give every point's log density.

        The shape is (K, n), and a constant that all the entries share is left out.
        """
        n_clusters, d = len(moments), self.d
        inverse = np.linalg.inv(np.linalg.cholesky(self.prior + moments))
        # Bartlett's decomposition: BᵀB is Wishart with the identity as its scale.
        bartlett = np.triu(rng.standard_normal((n_clusters, d, d)), 1)
        nu = self.degrees_of_freedom + moments[:, :1, 0]
        diagonal = np.sqrt(np.maximum(rng.chisquare(nu - np.arange(d)), 1e-300))
        bartlett[:, range(d), range(d)] = diagonal
        # This takes t to R(x − μ), where RᵀR is the drawn precision and μ the drawn mean.
        to_residual = bartlett @ inverse[:, 1:]
        to_residual[:, :, 0] += rng.standard_normal((n_clusters, d)) * inverse[:, :1, 0]
        log_det = np.log(diagonal * inverse.diagonal(0, 1, 2)[:, 1:]).sum(axis=1, keepdims=True)
        return log_det - _squared_lengths(to_residual, self.rows) / 2

    def _log_marginal(self, sizes: NDArray[np.int_], log_det: Array) -> Array:
        return self._by_size[sizes] - (self.degrees_of_freedom + sizes) / 2 * log_det


def _squared_lengths(matrices: Array, rows: Array) -> Array:
    """‖A t‖² for each matrix A and each row t, a block of rows at a time to save memory."""
    lengths = np.empty((len(matrices), len(rows)))
    for start in range(0, len(rows), 1024):
        images = matrices @ rows[start : start + 1024].T
        lengths[:, start : start + 1024] = np.einsum("kdn,kdn->kn", images, images)
    return lengths
