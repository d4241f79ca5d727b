"""Checking the caller's gradient against central differences of the log density."""

from itertools import pairwise

import numpy as np

from course_lib._numerics.inputs import Array
from course_lib.sampling.target import Target

_TOLERANCE = 1e-3
# Each parameter's scale is unknown, so many steps are tried, the likeliest first. With round
# ratios between them, rounding errors could make two wrong slopes agree exactly.
_STEPS = np.exp([-12, -10, -8, -6, -4, -2, -14, -16, -18, -20, -22])


def check_gradient(target: Target, x: Array) -> None:
    """Raise a `ValueError` if the gradient at x is plainly wrong."""
    for i, given in enumerate(target.gradient(x)):
        found = _disagreeing_slope(target, x, i, given)
        if found is not None:
            at = np.array2string(x, precision=4, threshold=8, separator=", ")
            raise ValueError(
                f"gradient does not match log_density: at {at}, its entry {i} is {given:.6g}, but "
                f"finite differences give {found:.6g}. It must be the gradient of the log density "
                "itself, with the prior and any Jacobian"
            )


def _disagreeing_slope(target: Target, x: Array, i: int, given: float) -> float | None:
    """A slope on which two steps agree, unless some step agrees with the given one."""
    slopes = []
    for step in _STEPS:
        above, below = x.copy(), x.copy()
        above[i] += step * max(1, abs(x[i]))
        below[i] -= step * max(1, abs(x[i]))
        high, low = target.log_density(above), target.log_density(below)
        slope = (high - low) / (above[i] - below[i])
        if abs(slope - given) <= _TOLERANCE * abs(given):
            return None
        if np.isfinite(slope) and abs(high - low) > 1e-10 * abs(high):  # not lost in rounding
            slopes.append(slope)
    slopes.sort()
    for slope, following in pairwise(slopes):
        if following - slope < _TOLERANCE / 100 * abs(slope):
            return slope
    return None
