"""Axes along which the posterior is roughly a standard normal (chapter 17).

A step z along the axes is a step `metric.to_parameters(z)` in the parameters. Sampling z with a
unit metric is the same as sampling the parameters with the posterior covariance as the inverse
mass matrix. Each method takes one vector, or several as rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from course_lib._numerics.inputs import Array

MOST_DENSE_DIMENSIONS = 300
# One estimate, perhaps from chains that are still on their way, changes a length by at most this.
_MOST_STRETCH = 100.0


@dataclass(frozen=True, eq=False)
class DiagonalMetric:
    """The parameters' own axes, each with a length."""

    lengths: Array

    def to_parameters(self, z: Array) -> Array:
        return z * self.lengths

    def to_axes(self, step: Array) -> Array:
        return step / self.lengths

    def force(self, gradient: Array) -> Array:
        """The gradient with respect to z."""
        return gradient * self.lengths

    def gradient(self, force: Array) -> Array:
        """The inverse of `force`."""
        return force / self.lengths

    def refitted(self, draws: Array, gradients: Array | None) -> tuple["Metric", Array]:
        """The metric that suits these draws, and the factors by which it stretches this one."""
        forces = None if gradients is None else self.force(gradients)
        stretch = _lengths(self.to_axes(draws - draws.mean(axis=0)), forces)
        return DiagonalMetric(self.lengths * stretch), stretch


@dataclass(frozen=True, eq=False)
class DenseMetric:
    """Axes in any directions, as the rows of a matrix."""

    axes: Array

    def to_parameters(self, z: Array) -> Array:
        return z @ self.axes

    def to_axes(self, step: Array) -> Array:
        return step @ self._inverse

    def force(self, gradient: Array) -> Array:
        """The gradient with respect to z."""
        return gradient @ self.axes.T

    def gradient(self, force: Array) -> Array:
        """The inverse of `force`."""
        return force @ self._inverse.T

    def refitted(self, draws: Array, gradients: Array | None) -> tuple["Metric", Array]:
        """The metric that suits these draws, and the factors by which it stretches this one."""
        # Estimating along the present axes keeps the matrices well conditioned.
        z = self.to_axes(draws - draws.mean(axis=0))
        forces = None if gradients is None else self.force(gradients)
        lengths = _lengths(z, forces)
        change = np.diag(lengths)
        if len(np.unique(z[:, 0])) > 1.5 * len(lengths):  # enough to estimate correlations
            covariance = _covariance(z / lengths, None if forces is None else forces * lengths)
            change = _power(covariance, 0.5, limit=_MOST_STRETCH) @ change
        return DenseMetric(change @ self.axes), linalg.svdvals(change)

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.inv(self.axes).astype(float)


Metric = DiagonalMetric | DenseMetric


def unit_metric(dimensions: int) -> Metric:
    """Dense, unless that would take too long to estimate and to apply."""
    if dimensions <= MOST_DENSE_DIMENSIONS:
        return DenseMetric(np.eye(dimensions))
    return DiagonalMetric(np.ones(dimensions))


def _lengths(z: Array, forces: Array | None) -> Array:
    """`_covariance` for each axis alone, as a standard deviation."""
    lengths = z.std(axis=0)
    if forces is not None:
        lengths = np.sqrt(lengths / forces.std(axis=0))
    lengths[np.isnan(lengths)] = 1  # No chain moved.
    return np.clip(lengths, 1 / _MOST_STRETCH, _MOST_STRETCH)


def _covariance(z: Array, forces: Array | None) -> Array:
    """An estimate of the posterior covariance Σ.

    A Gaussian's gradient is −Σ⁻¹(z − μ), so Σ Cov(gradient) Σ = Cov(z) for any set of points at
    all. Solving that for Σ gives the right answer long before the chains have spread out. The
    sampler nutpie estimates its metric in this way.
    """
    covariance = _sample_covariance(z)
    if forces is None:
        return covariance
    root = _power(_sample_covariance(forces), 0.5)
    inverse_root = np.linalg.inv(root)
    return inverse_root @ _power(root @ covariance @ root, 0.5) @ inverse_root


def _sample_covariance(rows: Array) -> Array:
    """With just enough on the diagonal to make it positive definite."""
    covariance = np.atleast_2d(np.cov(rows, rowvar=False))
    return covariance + (1e-8 * covariance.diagonal().mean() + 1e-30) * np.eye(len(covariance))


def _power(matrix: Array, exponent: float, limit: float = 1e100) -> Array:
    """Of a positive definite matrix, with the eigenvalues kept between 1 / limit and limit."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.clip(abs(values) ** exponent, 1 / limit, limit) @ vectors.T
