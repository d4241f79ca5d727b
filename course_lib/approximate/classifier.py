"""Gaussian-process classification by expectation propagation: the book's section 23.7.

This class checks its inputs and keeps the data. EP is in `course_lib.approximate.propagation`.

Reference: Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, chapter 3.
"""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from scipy.special import ndtr

from course_lib._numerics import columns, inputs
from course_lib._numerics.inputs import Array
from course_lib.approximate._kernel_features import KernelFeatures
from course_lib.approximate.propagation import MAX_SWEEPS, Propagation, checked_settings, propagate
from course_lib.distributions.normal import Normal
from course_lib.gp.kernel import Kernel

MAX_OBSERVATIONS = 10_000
_ROWS_AT_ONCE = 1000  # bounds the memory of a prediction


@dataclass(frozen=True, eq=False)
class _Fit:
    X: Array
    signs: Array
    features: KernelFeatures
    ep: Propagation


class GaussianProcessClassifier:
    """A belief about a function f ~ GP(0, kernel), observed as labels with P(y = +1) = Φ(f(x)).

    The belief is immutable. Its posterior is the Gaussian that expectation propagation finds. The
    columns of a DataFrame are matched by name to those of the first one seen.

    Parameters
    ----------
    kernel : a kernel from `course_lib.kernels`, or your own subclass of `Kernel`
    damping : float
        The fraction of each site's update that is applied. With 1 there is no damping.
    max_sweeps : int
        The limit on passes through the data. About ten are usual.

    Examples
    --------
    >>> from course_lib.kernels import RBF
    >>> prior = GaussianProcessClassifier(RBF(lengthscale=1, variance=4))
    >>> fit = prior.update([-1, 0, 1.5], [True, True, False])
    >>> fit.predict_probability([-2, 2.5]).round(2), round(fit.log_evidence, 4), fit.converged
    (array([0.65, 0.32]), -1.9561, True)
    """

    def __init__(
        self, kernel: Kernel, *, damping: float = 1.0, max_sweeps: int = MAX_SWEEPS
    ) -> None:
        if not isinstance(kernel, Kernel):
            raise ValueError(
                "kernel must be one from course_lib.kernels, such as RBF(), "
                "or an instance of your own subclass of Kernel"
            )
        self._kernel = kernel
        self._damping, self._max_sweeps = checked_settings(damping, max_sweeps)
        self._fit: _Fit | None = None  # until there are data
        self._names: columns.Names = None

    def update(self, X: ArrayLike, y: ArrayLike) -> Self:
        """The posterior after more data, in time at most cubic in the number of labels so far.

        EP runs on the old data and the new together, so it makes no difference how they are split
        between updates. If it does not converge, it issues a `ConvergenceWarning`.

        Parameters
        ----------
        X : array_like, shape (n, dimensions), or (n,) for one input
        y : array_like, shape (n,)
            Labels, as −1/+1, 0/1 or False/True. They may all be the same.

        Raises
        ------
        ValueError
            If the kernel's values are so large, about 10¹⁴, that rounding would decide the fit.
        """
        rows, labels = inputs.examples(self._rows(X), y)
        if len(labels) == 0:
            return self
        rows, signs = rows.copy(), inputs.signs(labels, "y")
        if self._fit is not None:
            rows, signs = np.vstack([self._fit.X, rows]), np.append(self._fit.signs, signs)
        if len(signs) > MAX_OBSERVATIONS:
            raise ValueError(f"X has too many rows: the limit is {MAX_OBSERVATIONS:,} in all")

        # With f(x) = φ(x)ᵀw and w ~ N(0, I), label i has the likelihood Φ(yᵢ φ(xᵢ)ᵀw).
        features = KernelFeatures.of(self._kernel, rows)
        ep = propagate(signs[:, None] * features.training, self._damping, self._max_sweeps)
        if (features.doubt > 1 + ep.q.marginals()[1]).any():
            raise ValueError(
                f"the kernel {self._kernel} is so large on X that rounding would decide the fit; "
                "lower its variance, or centre and rescale X"
            )

        updated = copy(self)
        updated._fit = _Fit(rows, signs, features, ep)
        if self._names is None:
            updated._names = columns.names_of(X)
        return updated

    def predict_latent(self, X: ArrayLike) -> Normal:
        """N(μ(x), s²(x)), the approximate distribution of f(x), for each row x of X."""
        X = self._rows(X)
        if self._fit is None:
            return Normal(np.zeros(len(X)), self._kernel._diagonal(X))
        q = self._fit.ep.q
        mean, variance = np.empty(len(X)), np.empty(len(X))
        for start in range(0, len(X), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            features, unexplained = self._fit.features.at(X[rows])
            whitened = linalg.solve_triangular(q.cholesky, features.T, lower=True)
            mean[rows] = q.centre @ whitened
            variance[rows] = unexplained + np.sum(whitened**2, axis=0)
        return Normal(mean, variance)

    def predict_probability(self, X: ArrayLike) -> Array:
        """P(y = +1) = Φ(μ(x) / √(1 + s²(x))), for each row x of X."""
        latent = self.predict_latent(X)
        return ndtr(latent.mean / np.sqrt(1 + latent.variance))

    @property
    def log_evidence(self) -> float:
        """EP's estimate of log p(y | X), for all the data seen since the prior. It is no bound."""
        return 0.0 if self._fit is None else self._fit.ep.q.log_evidence()

    @property
    def converged(self) -> bool:
        """Whether EP reached a fixed point."""
        return self._fit is None or self._fit.ep.converged

    @property
    def n_sweeps(self) -> int:
        """The number of passes through the data that the last update took."""
        return 0 if self._fit is None else self._fit.ep.n_sweeps

    @property
    def kernel(self) -> Kernel:
        """The prior covariance function."""
        return self._kernel

    def __repr__(self) -> str:
        n = 0 if self._fit is None else len(self._fit.signs)
        doubt = "" if self.converged else ", not converged"
        return f"<GaussianProcessClassifier: {self._kernel}, {n} observations{doubt}>"

    def _rows(self, X: ArrayLike) -> Array:
        """X as a checked matrix, with its columns in the order of the data's."""
        X = columns.in_order(X, self._names)
        self._kernel._check_names(columns.names_of(X))
        X = inputs.matrix(X, "X")
        if self._fit is not None and len(X) and X.shape[1] != self._fit.X.shape[1]:
            raise ValueError(
                f"X has {X.shape[1]} columns, but the data have {self._fit.X.shape[1]}. "
                "Each example is a row"
            )
        return X
