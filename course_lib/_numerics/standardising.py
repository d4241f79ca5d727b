"""What the default prior takes from the data's columns. All of it follows their units."""

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics.inputs import Array


def standardise(X: Array) -> tuple[Array, Array, Array]:
    """From shape (n, d), the standardised columns as rows, their means and their scales.

    A column that is constant, but for rounding errors, becomes zeros, and its scale is zero.
    """
    rows = np.array(X.T, order="C")
    rows -= X[0, :, None]
    reach = abs(rows).max(axis=1)
    if ((reach > 1e140) | ((reach > 0) & (reach < 1e-140))).any():
        raise ValueError("X has a column whose range is outside 1e-140 to 1e140; rescale it")
    shift = rows.mean(axis=1)
    rows -= shift[:, None]
    scale = np.where(reach > 4 * np.spacing(abs(X[0])), rows.std(axis=1), 0)
    rows /= np.where(scale > 0, scale, np.inf)[:, None]
    return rows, X[0] + shift, scale


def informative(Z: Array) -> NDArray[np.intp]:
    """The standardised columns that are neither constant nor linear in earlier ones.

    In the others every component would have no width, which rewards the larger components.
    """
    n = Z.shape[1]
    remaining, kept = Z @ Z.T / n, []
    # A few points always lie in a subspace, so then only constant columns are left out.
    few = n <= len(Z) + 2
    for j in range(len(Z)):
        if remaining[j, j] > 1e-12:
            kept.append(j)
            if not few:
                remaining = remaining - np.outer(remaining[j], remaining[j]) / remaining[j, j]
    return np.array(kept, dtype=np.intp)


def granularity(Z: Array) -> tuple[Array, Array]:
    """For each column, the variance of its rounding error, and the least variance of a cluster.

    A column with many ties was probably rounded to its smallest gap. Taking its values as exact
    would make each of them a cluster of no width. With only two or three values, they are more
    likely to be categories, and are taken as ten times as precise.
    """
    rounding, least = np.zeros(len(Z)), np.zeros(len(Z))
    for j, column in enumerate(Z):
        gaps = np.diff(np.sort(column))
        gaps = gaps[gaps > 1e-9]
        if len(gaps) < len(column) / 2:
            step = gaps.min() if len(gaps) > 2 else gaps.min() / 10
            rounding[j] = step**2 / 12
        least[j] = np.clip(np.median(gaps) ** 2, 1e-10, 1e-2)
    return rounding, least
