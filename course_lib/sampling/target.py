"""The caller's log density and gradient, made safe to call anywhere."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array

Function = Callable[[Array], Any]

# What `math.exp(1000)`, `math.log(-1)` and a failed Cholesky factorisation raise.
_NUMERICAL_ERRORS = (ArithmeticError, ValueError)
_FURTHEST = 1e25  # from the start, as a multiple of its size if that is over 1


class Target:
    """A distribution to sample, known by its log density up to a constant.

    A sampler proposes points far from where the functions were meant to be used. Where the log
    density is NaN or +inf, or raises a numerical error, the density is taken to be zero, and
    `n_undefined` counts the point. At `start` any of these is an error.

    Run a sampler under ``np.errstate(all="ignore")``, so that such points raise no warnings.
    """

    def __init__(
        self,
        log_density: Function,
        start: ArrayLike,
        gradient: Function | None = None,
        vectorized: bool = False,
    ) -> None:
        self.start = inputs.vector(start, "start").copy()
        self._log_density, self._gradient, self._vectorized = log_density, gradient, vectorized
        self.n_evaluations = self.n_gradients = self.n_undefined = 0
        self.last_failure = ""
        self._check_start()

    def log_density(self, x: Array) -> float:
        """At one point, of shape (dimensions,). It is finite or −inf."""
        if self._vectorized:
            return float(self.log_densities(x[None])[0])
        self.n_evaluations += 1
        value = self._call(self._log_density, x, ())
        if not isinstance(value, float):
            value = np.asarray(value, dtype=float).item()
        if not value < math.inf:
            self.n_undefined += 1
            return -math.inf
        return float(value)

    def gradient(self, x: Array) -> Array:
        """At one point. It may hold NaN."""
        if self._vectorized:
            return self.gradients(x[None])[0]
        self.n_gradients += 1
        return np.array(self._call(self._gradient, x, x.shape), dtype=float).reshape(x.shape)

    def log_densities(self, points: Array) -> Array:
        """At each row of `points`."""
        if not self._vectorized:
            return np.array([self.log_density(x) for x in points])
        n = len(points)
        self.n_evaluations += n
        values = np.array(self._call(self._log_density, points, (n,)), dtype=float).reshape(n)
        undefined = ~(values < np.inf)
        self.n_undefined += int(undefined.sum())
        values[undefined] = -np.inf
        return values

    def gradients(self, points: Array) -> Array:
        """At each row of `points`."""
        if not self._vectorized:
            return np.array([self.gradient(x) for x in points])
        self.n_gradients += len(points)
        values = self._call(self._gradient, points, points.shape)
        return np.array(values, dtype=float).reshape(points.shape)

    def check_is_proper(self, points: Array) -> None:
        """Stop a chain that is running off to infinity."""
        reach = np.abs(np.atleast_2d(points) - self.start).max(axis=0)
        reach /= np.maximum(abs(self.start), 1)
        if not (reach < _FURTHEST).all():
            raise ValueError(
                f"the chain ran off to infinity in parameter {np.argmax(reach)}, so "
                "log_density seems improper: it must fall away in every direction. Check its "
                "sign, and give every parameter a proper prior"
            )

    def _call(self, function: Any, x: Array, shape: tuple[int, ...]) -> Any:
        try:
            return function(x.copy())  # It might change its argument.
        except _NUMERICAL_ERRORS as error:
            self.last_failure = f"{type(error).__name__}: {error}"
            return np.full(shape, np.nan)

    def _check_start(self) -> None:
        d = len(self.start)
        if d == 0:
            raise ValueError("start must have at least one value")
        # With as many rows as columns, a sum over the wrong axis would have the right shape.
        n = 3 if d == 2 else 2
        x = np.tile(self.start, (n, 1)) if self._vectorized else self.start
        value = _result(self._log_density, "log_density", x, x.shape[:-1])
        if not np.isfinite(value).all():
            raise ValueError(
                f"log_density is {value.flat[0]} at start; start where the density is positive"
            )
        if self._gradient is not None:
            _result(self._gradient, "gradient", x, x.shape)


def _result(function: Function, name: str, x: Array, shape: tuple[int, ...]) -> Array:
    """The function's value at x, which must have `shape`, apart from axes of length 1."""
    if not callable(function):
        raise ValueError(f"{name} must be a function, not {type(function).__name__}")
    with np.errstate(all="ignore"):
        returned = function(x.copy())
    if isinstance(returned, tuple) and not all(np.isscalar(each) for each in returned):
        raise ValueError(f"{name} must return one result, not a tuple of {len(returned)}")
    value = np.asarray(returned)
    if value.dtype.kind not in "biuf":
        raise ValueError(f"{name} must return real numbers, not {returned!r:.60}")
    if value.squeeze().shape != tuple(length for length in shape if length != 1):
        wanted = f"shape {shape}" if shape else "one number"
        raise ValueError(
            f"{name} must return {wanted} for an argument of shape {x.shape}, "
            f"but returned shape {value.shape}"
        )
    return value.astype(float)
