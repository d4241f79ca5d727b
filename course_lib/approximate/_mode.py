"""Newton's method by finite differences, for a log density whose scales are unknown.

Differences are taken along the columns of a matrix, `steps`. After each iteration they are turned
to the Hessian's principal axes, and each is stretched to about a hundredth of a standard
deviation. In these coordinates the problem is well scaled, whatever its own units.
"""

from itertools import combinations

import numpy as np

from course_lib._numerics.inputs import Array
from course_lib.sampling.target import Target

_MAX_ITERATIONS = 300
_FURTHEST = 1e100

_RISING = "it keeps rising. Check its sign, and give every parameter a proper prior"
_FLAT = (
    "it is flat, or never falls, in some direction. Give every parameter a proper prior, and "
    "centre any features that are far from zero"
)
_EDGE = (
    "the search is at the edge of its support. Start well inside, and use unconstrained "
    "coordinates, such as the logarithm of a positive parameter"
)
_NOT_QUADRATIC = (
    "it is not quadratic at the highest point found. It may have a corner, a flat top or a ridge, "
    "or level off without falling; or its values or its gradient may be inaccurate"
)


class _NoMode(Exception):
    """The reason why there is no Gaussian to fit."""


def find_mode(target: Target, has_gradient: bool) -> tuple[Array, Array]:
    """The mode, and a matrix A such that A Aᵀ is the inverse Hessian of minus the log density."""
    x = target.start
    steps = np.diag(1e-2 * np.where(x == 0, 1, abs(x)))
    gain, n_stalled = np.inf, 0
    try:
        for _ in range(_MAX_ITERATIONS):
            height = target.log_density(x)
            # Far from the mode, longer steps are safer against rounding inside the function.
            finest = _finest_bend(height)
            bend = max(finest, min(1e-6 * abs(height), 1e-3 * gain))
            steps = np.column_stack([_stretch(target, x, height, s, bend) for s in steps.T])
            slope, hessian = _derivatives(target, x, steps, has_gradient)
            curvatures, axes = np.linalg.eigh(hessian)
            sizes = np.maximum(abs(curvatures), 1e-6 * bend)
            newton = axes.T @ slope / sizes
            # Where the surface curves upwards, move even if it is level, to leave a saddle.
            upwards = curvatures < -1e-2 * bend
            newton[upwards] += np.copysign(1, newton[upwards])
            move = steps @ axes @ newton
            higher, gain = _line_search(target, x, height, move)

            stalled = bend == finest and gain < 1e-6 * bend
            if stalled and _is_degenerate(steps):
                raise _NoMode(_FLAT)
            if stalled and curvatures.min() > bend / 20:
                return _refine(target, higher, steps, has_gradient)
            n_stalled = n_stalled + 1 if stalled else 0
            if n_stalled > 5:
                beyond = target.log_densities(np.vstack([x + 10 * steps.T, x - 10 * steps.T]))
                raise _NoMode(_EDGE if np.isinf(beyond).any() else _NOT_QUADRATIC)
            x, steps = higher, steps @ axes * np.sqrt(bend / sizes)
            if not abs(x).max() < _FURTHEST:
                raise _NoMode(_RISING)
            if not stalled and _is_degenerate(steps):
                steps = np.diag(abs(steps).max(axis=1))
        raise _NoMode(
            f"the search had not settled after {_MAX_ITERATIONS} iterations. The density may be "
            "unbounded or have a ridge; if not, start nearer to the mode"
        )
    except _NoMode as reason:
        at = np.array2string(x, precision=4, threshold=8, separator=", ")
        raise ValueError(
            f"found no proper mode of log_density (stopped at {at}): {reason}"
        ) from None


def _finest_bend(height: float) -> float:
    """A second difference that is small, and yet well above the rounding error."""
    rounding = np.spacing(abs(height))
    return float(max(1e-4, 10 * np.sqrt(rounding), 1e4 * rounding))


def _bend(target: Target, x: Array, height: float, step: Array) -> float:
    """Minus the second difference: about stepᵀ H step, or infinite if it leaves the support."""
    return (height - target.log_density(x + step)) + (height - target.log_density(x - step))


def _stretch(target: Target, x: Array, height: float, step: Array, wanted: float) -> Array:
    """The multiple of `step` whose second difference is about `wanted`, by bisection."""
    short, long, length = 0.0, np.inf, 1.0
    for _ in range(400):
        trial = (x + length * step) - x  # so that adding it to x is exact
        if not abs(trial).max() < _FURTHEST:
            raise _NoMode(_FLAT)
        bend = abs(_bend(target, x, height, trial))
        if wanted / 3 < bend < 3 * wanted:
            return trial
        if bend < wanted:
            short = length
        else:
            long = length
        if long < 1.05 * short:
            break
        if short == 0:
            length /= 10
        elif long == np.inf:
            length *= 10
        else:
            length = np.sqrt(short * long)
    # The density jumps, or ends, before it has bent enough.
    trial = (x + short / 4 * step) - x
    if not trial.any() or short == 0:
        raise _NoMode(_EDGE)
    return trial


def _derivatives(target: Target, x: Array, steps: Array, has_gradient: bool) -> tuple[Array, Array]:
    """The gradient, and minus the Hessian, of u ↦ log p(x + steps @ u) at u = 0."""
    if has_gradient:
        slope = target.gradient(x) @ steps
        change = (target.gradients(x - steps.T) - target.gradients(x + steps.T)) @ steps / 2
        hessian = (change + change.T) / 2
    else:
        height = target.log_density(x)
        above, below = target.log_densities(x + steps.T), target.log_densities(x - steps.T)
        slope, hessian = (above - below) / 2, np.diag((height - above) + (height - below))
        for i, j in combinations(range(len(x)), 2):
            both = _bend(target, x, height, steps[:, i] + steps[:, j])
            hessian[i, j] = hessian[j, i] = (both - hessian[i, i] - hessian[j, j]) / 2
    if not (np.isfinite(slope).all() and np.isfinite(hessian).all()):
        raise _NoMode(_EDGE)
    return slope, hessian


def _line_search(target: Target, x: Array, height: float, move: Array) -> tuple[Array, float]:
    """Halve the move until it gains, or double it while it gains more. Returns point and gain."""
    for _ in range(100):
        if (reached := target.log_density(x + move)) >= height:
            break
        move = move / 2
    else:
        return x, 0.0
    for factor in (2, 1 / 2):
        for _ in range(30):
            if not (further := target.log_density(x + factor * move)) > reached:
                break
            move, reached = factor * move, further
    return x + move, reached - height


def _is_degenerate(steps: Array) -> bool:
    """Whether the covariance that the steps imply is singular to working precision."""
    reach = abs(steps).max(axis=1, keepdims=True)
    return bool(reach.min() == 0 or np.linalg.cond(steps / reach) > 5e7)


def _refine(target: Target, x: Array, steps: Array, has_gradient: bool) -> tuple[Array, Array]:
    """Check that the peak is quadratic, and remove the differences' leading error."""
    slope, hessian = _derivatives(target, x, steps, has_gradient)
    wide_slope, wide_hessian = _derivatives(target, x, 2 * steps, has_gradient)
    height = target.log_density(x)
    bends = [_bend(target, x, height, step) for step in steps.T]
    others = np.array([np.diag(wide_hessian) / 4, bends])
    if not np.allclose(others, np.diag(hessian), rtol=0.1, atol=0):
        raise _NoMode(_NOT_QUADRATIC)
    # Richardson extrapolation: doubling the steps makes that error four times as large.
    slope, hessian = (4 * slope - wide_slope / 2) / 3, (4 * hessian - wide_hessian / 4) / 3
    curvatures, axes = np.linalg.eigh(hessian)
    if curvatures.min() <= 0:
        raise _NoMode(_NOT_QUADRATIC)
    root = steps @ axes / np.sqrt(curvatures)
    remaining = axes.T @ slope / np.sqrt(curvatures)  # in standard deviations
    if abs(remaining).max() > 0.1:
        raise _NoMode(_NOT_QUADRATIC)
    return x + root @ remaining, root
