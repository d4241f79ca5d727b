"""How far simulated summaries are from the observed ones."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array

#: Distances that differ by less than this fraction are tied: 0.4 − 0.3 is not exactly 0.1.
ROUNDING = 1e-9


def checked_scale(scale: ArrayLike | None, observed: Array) -> Array | None:
    """The user's scale as shape (k,), or None if the simulations are to set it."""
    if scale is not None:
        return inputs.positive_each(scale, "scale", len(observed), "observed").copy()
    return np.ones(1) if len(observed) == 1 else None


def spread(summaries: Array) -> Array:
    """Each summary's median absolute deviation, among the simulations that succeeded."""
    finite = summaries[np.isfinite(summaries).all(axis=1)]
    deviations = abs(finite - np.median(finite, axis=0))
    median, mean = np.median(deviations, axis=0), deviations.mean(axis=0)
    # The median is 0 if most values are tied, and the mean too if all are.
    return np.select([median > 0, mean > 0], [median, mean], default=1.0)


def distances(summaries: Array, observed: Array, scale: Array) -> Array:
    """Euclidean distances of the scaled summaries; infinite for a simulation that failed."""
    with np.errstate(over="ignore"):
        lengths = np.hypot.reduce(abs(summaries - observed) / scale, axis=1)
    return np.where(np.isnan(lengths), np.inf, lengths)


def within(distance: Array, tolerance: float) -> NDArray[np.bool_]:
    """Which simulations succeeded, and came no further away than the tolerance."""
    return np.isfinite(distance) & (distance <= tolerance * (1 + ROUNDING))
