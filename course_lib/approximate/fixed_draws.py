"""Maximising the ELBO of a Gaussian, with the standard normal draws held fixed.

Follows the chapter "Stochastic variational inference". With fixed draws the reparameterised ELBO is
an ordinary function, so a quasi-Newton method can maximise it (Giordano, Ingram and Broderick,
2024). Each search is in units of the current Gaussian, so the parameters' own units do not matter.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from course_lib._numerics.inputs import Array
from course_lib.sampling.target import Target

_MAX_SEARCHES = 50
_MAX_LOG_STRETCH = 3.0  # in one search
_FURTHEST = 1e50
_ROWS = 512  # in one call of a vectorized function


class Gaussian(NamedTuple):
    """The distribution of mean + root @ noise, where root is lower triangular."""

    mean: Array
    root: Array

    def draws(self, noise: Array) -> Array:
        return self.mean + noise @ self.root.T

    def distance(self, other: "Gaussian") -> float:
        """The largest difference of a mean, a standard deviation or a covariance.

        Each is relative to the standard deviations of this Gaussian.
        """
        std = np.linalg.norm(self.root, axis=1)
        ours, theirs = self.root / std[:, None], other.root / std[:, None]
        spread = abs(ours @ ours.T - theirs @ theirs.T).max() / 2
        return float(max(spread, abs((self.mean - other.mean) / std).max()))


def balanced_noise(n: int, d: int, rng: np.random.Generator) -> Array:
    """n standard normal draws, in opposite pairs, adjusted to have covariance exactly I.

    Their average of any quadratic is exact, so a Gaussian target is fitted without error.
    """
    half = rng.standard_normal((n // 2, d))
    variances, axes = np.linalg.eigh(half.T @ half / len(half))
    half = half @ (axes / np.sqrt(variances)) @ axes.T
    return np.concatenate([half, -half])


def first_guess(target: Target) -> Gaussian:
    """At the start, with each scale about the distance over which the log density bends by 1."""
    x, height = target.start, target.log_density(target.start)
    noticeable = max(1.0, 1e-10 * abs(height))

    def is_too_far(step: Array) -> bool:
        bend = 2 * height - target.log_density(x + step) - target.log_density(x - step)
        return not abs(bend) < noticeable

    scales = np.ones(len(x))
    for i, axis in enumerate(np.eye(len(x))):
        while scales[i] < 1e20 and not is_too_far(2 * scales[i] * axis):
            scales[i] *= 2
        while scales[i] > 1e-20 and is_too_far(scales[i] * axis):
            scales[i] /= 2
    return Gaussian(x, np.diag(scales))


def maximize_elbo(
    target: Target, q: Gaussian, noise: Array, is_full: bool, has_gradient: bool
) -> tuple[Gaussian, bool]:
    """The best Gaussian for these draws, and whether the search ended at a level point."""
    for _ in range(_MAX_SEARCHES):
        previous = _narrowed_to_support(target, q, noise)
        q, slope = _search(target, previous, noise, is_full, has_gradient)
        if not max(abs(q.mean).max(), abs(q.root).max()) < _FURTHEST:
            raise ValueError(
                f"the fit ran beyond {_FURTHEST:g}, so log_density seems improper: it must fall "
                "away in every direction. Check its sign, and give every parameter a proper prior"
            )
        if q.distance(previous) < 0.01:
            return q, slope < 0.05
    return q, False


def in_blocks(function: Callable[[Array], Array], points: Array) -> Array:
    """The function of each row, without asking the caller's code for one huge array."""
    return np.concatenate([function(points[i : i + _ROWS]) for i in range(0, len(points), _ROWS)])


def _narrowed_to_support(target: Target, q: Gaussian, noise: Array) -> Gaussian:
    for _ in range(60):
        if np.isfinite(in_blocks(target.log_densities, q.draws(noise))).all():
            return q
        q = Gaussian(q.mean, q.root / 2)
    raise ValueError(
        "log_density is not finite close to start. Start well inside its support, and transform "
        "any parameter that has a bound"
    )


def _search(
    target: Target, q: Gaussian, noise: Array, is_full: bool, has_gradient: bool
) -> tuple[Gaussian, float]:
    """One run of L-BFGS from q. Also returns the largest slope where it ended.

    It varies a shift and a triangular stretch of the noise, with the stretch's diagonal in logs.
    """
    n, d = noise.shape
    below = np.tril_indices(d if is_full else 0, -1)

    def moved(parameters: Array) -> Gaussian:
        stretch = np.diag(np.exp(parameters[d : 2 * d]))
        stretch[below] = parameters[2 * d :]
        return Gaussian(q.mean + q.root @ parameters[:d], q.root @ stretch)

    at_start = in_blocks(target.log_densities, q.draws(noise))

    def loss(parameters: Array) -> tuple[float, Array]:
        """Minus the gain in the ELBO, and its gradient."""
        points, log_stretch = moved(parameters).draws(noise), parameters[d : 2 * d]
        gain = np.mean(in_blocks(target.log_densities, points) - at_start) + log_stretch.sum()
        if gain > -1e3:
            slopes = _slopes(target, points, q.root, has_gradient)
            by_stretch = slopes.T @ noise / n
            by_log_stretch = np.diag(by_stretch) * np.exp(log_stretch) + 1
            gradient = np.concatenate([slopes.mean(axis=0), by_log_stretch, by_stretch[below]])
            if np.isfinite(gradient).all():
                return -gain, -gradient
        # An infinite loss would end the line search; a finite one makes it try a shorter step.
        return 1.0, np.zeros_like(parameters)

    limits = np.full(2 * d + len(below[0]), np.inf)
    limits[d : 2 * d] = _MAX_LOG_STRETCH
    found = minimize(
        loss,
        np.zeros(len(limits)),
        jac=True,
        method="L-BFGS-B",
        bounds=np.column_stack([-limits, limits]),
        # A full covariance removes correlations at each new search. A diagonal one cannot, so its
        # search has to be longer and more exact.
        options={"maxiter": 20, "gtol": 1e-3, "ftol": 0}
        if is_full
        else {"maxiter": 200, "maxfun": 400, "maxcor": 50, "gtol": 1e-5, "ftol": 0},
    )
    is_undefined = found.fun > 0 and not found.jac.any()
    return moved(found.x), np.inf if is_undefined else float(abs(found.jac).max())


def _slopes(target: Target, points: Array, root: Array, has_gradient: bool) -> Array:
    """The log density's derivative along each column of root, at each point."""
    if has_gradient:
        return in_blocks(target.gradients, points) @ root
    h = 1e-3
    rises = [
        in_blocks(target.log_densities, points + step)
        - in_blocks(target.log_densities, points - step)
        for step in h * root.T
    ]
    return np.column_stack(rises) / (2 * h)
