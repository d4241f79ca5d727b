"""A Gaussian process at n inputs, written as a linear model with at most n weights."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from course_lib._numerics.inputs import Array
from course_lib.gp.kernel import Kernel


@dataclass(frozen=True, eq=False)
class KernelFeatures:
    """Features φ such that φ(x)ᵀφ(z) = k(x, z), to rounding, if x or z is a training input.

    They come from a Cholesky factorisation with pivoting, which stops when the inputs that it has
    taken determine all the others. So a singular K needs no jitter, and makes the fit faster.
    """

    kernel: Kernel
    #: The inputs taken, and the Cholesky factor of their kernel matrix.
    pivots: Array
    cholesky: Array
    #: The features of the training inputs, a row for each.
    training: Array
    #: For each training input, a bound on the prior variance that rounding has put in doubt.
    doubt: Array

    @classmethod
    def of(cls, kernel: Kernel, X: Array) -> "KernelFeatures":
        distinct, place = np.unique(X, axis=0, return_inverse=True)
        K = kernel._matrix(distinct, distinct)
        _check_matrix(K, kernel)
        scale = np.sqrt(np.where(np.diag(K) > 0, np.diag(K), 1))
        correlation = K / scale / scale[:, None]
        rounding = 4 * np.sqrt(len(K)) * np.finfo(float).eps
        factor, order, rank, _ = linalg.lapack.dpstrf(correlation, tol=rounding, lower=True)
        factor, order = np.tril(factor)[:, :rank], order - 1
        if (np.sum(factor**2, axis=1) > np.diag(correlation)[order] + 1e-6).any():
            raise ValueError(f"the kernel {kernel} is not positive semi-definite on X")

        is_singular = rank < len(K) or factor[-1, -1] ** 2 < 100 * rounding
        doubt = rounding * np.diag(K) if is_singular else np.zeros(len(K))
        factor *= scale[order, None]
        place = place.reshape(-1)
        training = factor[np.argsort(order)[place]]
        return cls(kernel, distinct[order[:rank]], factor[:rank], training, doubt[place])

    def at(self, X: Array) -> tuple[Array, Array]:
        """The features of new inputs, and the prior variance that they leave unexplained."""
        prior_variance = self.kernel._diagonal(X)
        if len(self.pivots) == 0:
            return np.empty((len(X), 0)), prior_variance
        cross = self.kernel._matrix(self.pivots, X)
        features = linalg.solve_triangular(self.cholesky, cross, lower=True).T
        left = prior_variance - np.sum(features**2, axis=1)
        return features, np.where(left > 8 * np.finfo(float).eps * prior_variance, left, 0)


def _check_matrix(K: Array, kernel: Kernel) -> None:
    if not np.isfinite(K).all():
        raise ValueError(f"the kernel {kernel} gives NaN or infinity on X; rescale X, or mend it")
    if abs(K - K.T).max() > 1e-6 * abs(K).max():
        raise ValueError(f"the kernel {kernel} is not symmetric: k(x, z) must equal k(z, x)")
