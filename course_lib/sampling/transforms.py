"""Maps from free coordinates u to constrained parameters x, with their Jacobians (chapter 16).

The density of u is p(x(u)) abs(det dx/du). A sampler can then move anywhere in u.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, log_softmax

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.target import Function


class Transform(ABC):
    """A smooth one-to-one map from unconstrained coordinates u to constrained parameters x.

    Every method acts along the last axis, so it takes one point or any array of points.

    Attributes
    ----------
    size, free_size : int
        The lengths of x and of u.

    Examples
    --------
    The Gamma(3, 1) distribution, sampled by its logarithm:

    >>> from course_lib import metropolis
    >>> positive = Positive()
    >>> log_density = positive.wrap_log_density(lambda x: 2 * np.log(x[0]) - x[0])
    >>> chain = metropolis(log_density, positive.unconstrain(1.0), 2000, rng=0)
    >>> round(positive.constrain(chain.draws).mean())
    3
    """

    size: int
    free_size: int

    def __init__(self, size: int = 1) -> None:
        self.size = self.free_size = inputs.count(size, "size", least=1)

    def constrain(self, u: ArrayLike) -> Array:
        """The parameters x. Apply this to a sampler's draws."""
        return self._constrain(_points(inputs.numbers(u, "u"), "u", self.free_size))

    def unconstrain(self, x: ArrayLike) -> Array:
        """The coordinates u. Apply this to a start, which must not lie on a boundary."""
        return self._unconstrain(_points(inputs.numbers(x, "x"), "x", self.size))

    def log_jacobian(self, u: ArrayLike) -> Any:
        """log abs(det dx/du), one number for each point."""
        return self._log_jacobian(_points(inputs.numbers(u, "u"), "u", self.free_size))

    def wrap_log_density(self, log_density: Function) -> Function:
        """The log density of u, given that of x. It is vectorised if `log_density` is."""

        def log_density_of_u(u: ArrayLike) -> Any:
            u = _points(u, "u", self.free_size)
            value = _shaped(log_density(self._constrain(u)), "log_density", u.shape[:-1])
            return value + self._log_jacobian(u)

        return log_density_of_u

    def wrap_gradient(self, gradient: Function) -> Function:
        """The gradient of that log density, given the gradient with respect to x."""

        def gradient_in_u(u: ArrayLike) -> Array:
            u = _points(u, "u", self.free_size)
            x = self._constrain(u)
            return self._gradient(u, _shaped(gradient(x), "gradient", x.shape))

        return gradient_in_u

    @abstractmethod
    def _constrain(self, u: Array) -> Array: ...

    @abstractmethod
    def _unconstrain(self, x: Array) -> Array: ...

    @abstractmethod
    def _log_jacobian(self, u: Array) -> Any: ...

    @abstractmethod
    def _gradient(self, u: Array, in_x: Array) -> Array:
        """The chain rule's (dx/du)ᵀ in_x, plus the gradient of the log Jacobian."""


class Unconstrained(Transform):
    """`size` parameters that may take any value, for use in `Stacked`: x = u.

    Examples
    --------
    >>> Unconstrained(2).constrain([-1, 3])
    array([-1.,  3.])
    """

    def _constrain(self, u: Array) -> Array:
        return u.copy()

    def _unconstrain(self, x: Array) -> Array:
        return x.copy()

    def _log_jacobian(self, u: Array) -> Any:
        return np.zeros(u.shape[:-1])[()]

    def _gradient(self, u: Array, in_x: Array) -> Array:
        return in_x


class Positive(Transform):
    """`size` positive parameters: x = exp(u).

    Examples
    --------
    >>> Positive().constrain(0)
    array([1.])
    """

    def _constrain(self, u: Array) -> Array:
        return np.exp(u)

    def _unconstrain(self, x: Array) -> Array:
        if (x <= 0).any():
            raise ValueError(f"x must be positive, but contains {x.min():g}")
        return np.log(x)

    def _log_jacobian(self, u: Array) -> Any:
        return u.sum(axis=-1)

    def _gradient(self, u: Array, in_x: Array) -> Array:
        return in_x * np.exp(u) + 1


class Interval(Transform):
    """`size` parameters between two finite numbers: x = low + (high − low) sigm(u).

    Examples
    --------
    >>> Interval(2, 6).constrain(0)
    array([4.])
    """

    def __init__(self, low: float = 0.0, high: float = 1.0, size: int = 1) -> None:
        super().__init__(size)
        self.low, self.high = inputs.number(low, "low"), inputs.number(high, "high")
        self._width = inputs.positive(self.high - self.low, "high − low")

    def _constrain(self, u: Array) -> Array:
        # Measuring from the nearer end keeps the digits there, and never rounds past it.
        gap = self._width * expit(-abs(u))
        return np.where(u < 0, self.low + gap, self.high - gap)

    def _unconstrain(self, x: Array) -> Array:
        if (outside := x[(x <= self.low) | (x >= self.high)]).size:
            raise ValueError(
                f"x must lie strictly between {self.low:g} and {self.high:g}, "
                f"but contains {outside[0]:g}"
            )
        return np.log(x - self.low) - np.log(self.high - x)

    def _log_jacobian(self, u: Array) -> Any:
        return np.sum(np.log(self._width) + log_expit(u) + log_expit(-u), axis=-1)

    def _gradient(self, u: Array, in_x: Array) -> Array:
        return in_x * self._width * expit(u) * expit(-u) + 1 - 2 * expit(u)


class Simplex(Transform):
    """`size` probabilities that sum to 1, from one coordinate fewer: x = softmax(u₁, u₂, …, 0).

    As with the Dirichlet distribution, the density of x is that of all its entries but the last.
    A gradient has an entry for every probability, each taken as if the others were fixed.

    Examples
    --------
    >>> Simplex(3).constrain([np.log(2), 0])
    array([0.5 , 0.25, 0.25])
    """

    def __init__(self, size: int) -> None:
        self.size = inputs.count(size, "size", least=2)
        self.free_size = self.size - 1

    def _log_probabilities(self, u: Array) -> Array:
        zero = np.zeros_like(u[..., :1])
        return log_softmax(np.concatenate([u, zero], axis=-1), axis=-1)

    def _constrain(self, u: Array) -> Array:
        return np.exp(self._log_probabilities(u))

    def _unconstrain(self, x: Array) -> Array:
        if (x <= 0).any():
            raise ValueError(f"x must be positive, but contains {x.min():g}")
        log_x = np.log(inputs.distribution(x, "x"))
        return log_x[..., :-1] - log_x[..., -1:]

    def _log_jacobian(self, u: Array) -> Any:
        return self._log_probabilities(u).sum(axis=-1)

    def _gradient(self, u: Array, in_x: Array) -> Array:
        x = self._constrain(u)
        average = np.sum(x * in_x, axis=-1, keepdims=True)
        return (x * (in_x - average) + 1 - self.size * x)[..., :-1]


class Ordered(Transform):
    """`size` increasing parameters: x₁ = u₁, and each later one adds a gap of exp(uₖ).

    Examples
    --------
    >>> Ordered(3).constrain([-5, 0, 0])
    array([-5., -4., -3.])
    """

    def _constrain(self, u: Array) -> Array:
        return np.concatenate([u[..., :1], np.exp(u[..., 1:])], axis=-1).cumsum(axis=-1)

    def _unconstrain(self, x: Array) -> Array:
        if ((gaps := np.diff(x)) <= 0).any():
            raise ValueError("x must be strictly increasing")
        return np.concatenate([x[..., :1], np.log(gaps)], axis=-1)

    def _log_jacobian(self, u: Array) -> Any:
        return u[..., 1:].sum(axis=-1)

    def _gradient(self, u: Array, in_x: Array) -> Array:
        in_u = in_x[..., ::-1].cumsum(axis=-1)[..., ::-1]  # uₖ moves xₖ and all that follow it
        in_u[..., 1:] = in_u[..., 1:] * np.exp(u[..., 1:]) + 1
        return in_u


class Stacked(Transform):
    """Several transforms side by side, each for the next few parameters.

    Examples
    --------
    Two weights, a standard deviation and a probability:

    >>> Stacked(Unconstrained(2), Positive(), Interval(0, 1)).constrain([0, 0, 0, 0])
    array([0. , 0. , 1. , 0.5])
    """

    def __init__(self, *parts: Transform) -> None:
        if not parts or not all(isinstance(part, Transform) for part in parts):
            raise ValueError("parts must be transforms, as in Stacked(Positive(), Simplex(3))")
        self.parts = parts
        self.size = sum(part.size for part in parts)
        self.free_size = sum(part.free_size for part in parts)

    def _places(self) -> Iterator[tuple[Transform, slice, slice]]:
        """Each part, with its place in u and its place in x."""
        i = j = 0
        for part in self.parts:
            yield part, slice(i, i + part.free_size), slice(j, j + part.size)
            i, j = i + part.free_size, j + part.size

    def _constrain(self, u: Array) -> Array:
        pieces = [part._constrain(u[..., i]) for part, i, _ in self._places()]
        return np.concatenate(pieces, axis=-1)

    def _unconstrain(self, x: Array) -> Array:
        pieces = [part._unconstrain(x[..., j]) for part, _, j in self._places()]
        return np.concatenate(pieces, axis=-1)

    def _log_jacobian(self, u: Array) -> Any:
        return sum(part._log_jacobian(u[..., i]) for part, i, _ in self._places())

    def _gradient(self, u: Array, in_x: Array) -> Array:
        pieces = [part._gradient(u[..., i], in_x[..., j]) for part, i, j in self._places()]
        return np.concatenate(pieces, axis=-1)


def _points(value: ArrayLike, name: str, size: int) -> Array:
    """Only the shape is checked: a sampler's wild point must not spoil the others beside it."""
    points = np.atleast_1d(np.asarray(value, dtype=float))
    if points.shape[-1] != size:
        raise ValueError(
            f"{name} must have length {size} along its last axis, not shape {points.shape}"
        )
    return points


def _shaped(result: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    """A function's result, which must have `shape`, apart from axes of length 1."""
    value = np.asarray(result, dtype=float)
    if value.squeeze().shape != tuple(length for length in shape if length != 1):
        wanted = f"shape {shape}" if shape else "one number"
        raise ValueError(f"{name} must return {wanted}, but returned shape {value.shape}")
    return value.reshape(shape)
