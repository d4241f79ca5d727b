"""Checks that a chapter runs on its own results. Each shows its agreement, or stops the build."""

from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_FEWEST_EFFECTIVE = 50


def agree(claim: str, derived: ArrayLike, other_route: ArrayLike, tolerance: float = 1e-8) -> None:
    """Check that two routes give the same numbers.

    The largest gap may be `tolerance` times the largest magnitude in `derived`; or, if
    `derived` is all zeros, `tolerance` itself.

    Examples
    --------
    >>> agree("1 + 2 + … + 100 = 100 · 101 / 2", 100 * 101 / 2, sum(range(101)))
    ✓ 1 + 2 + … + 100 = 100 · 101 / 2 (5050 and 5050)
    """
    a, b = np.asarray(derived, dtype=float), np.asarray(other_route, dtype=float)
    if a.size == 0 or (a.shape != b.shape and a.ndim):
        raise AssertionError(f"{claim}: cannot compare shapes {a.shape} and {b.shape}")
    gap, allowed = abs(a - b).max(), tolerance * (abs(a).max() or 1)
    if not gap <= allowed < np.inf:
        raise AssertionError(f"{claim}: {a} and {b} differ by {gap:.3g}")
    shown = f"{a.item():.6g} and {b.item():.6g}" if b.size == 1 else f"largest gap {gap:.1e}"
    print(f"✓ {claim} ({shown})")


def agree_on_average(claim: str, derived: float, draws: ArrayLike) -> None:
    """Check that `draws` average to `derived`, within five standard errors.

    A true claim then fails about once in a million runs, so a whole book can change its seeds.

    If neighbouring draws are correlated, as a Markov chain's are, the standard error comes from
    their effective sample size, which is shown and should be some hundreds. Give several chains
    as rows. Below an effective size of 50, the draws get no allowance for their correlation.

    Examples
    --------
    >>> agree_on_average("a die averages 3.5", 3.5, np.tile(np.arange(1, 7), 100))
    ✓ a die averages 3.5 (derived 3.5, simulated 3.5 ± 0.07)
    """
    draws = np.asarray(draws, dtype=float).ravel()
    size, allowed, remark = float(len(draws)), 5.0, ""
    if effective := _effective_size_if_correlated(draws):
        if effective >= _FEWEST_EFFECTIVE:
            size, remark = effective, f", effective sample size {effective:.0f}"
            # The error is itself uncertain. This is close to Student's t, on size / 5 degrees.
            allowed += 180 / size
        else:
            remark = f" if independent; as a chain they are too few, worth only {effective:.0f}"
    mean, error = draws.mean(), draws.std(ddof=1) / np.sqrt(size)
    shown = f"derived {derived:.4g}, simulated {mean:.4g} ± {error:.1g}{remark}"
    if not abs(mean - derived) <= allowed * error < np.inf:
        raise AssertionError(f"{claim}: {shown}")
    print(f"✓ {claim} ({shown})")


def _effective_size_if_correlated(draws: NDArray[np.float64]) -> float | None:
    """None, unless neighbouring draws are more alike than chance can explain."""
    from course_lib.sampling.autocorrelation import effective_size_for_mean

    if len(draws) < 4 or not np.isfinite(draws).all():
        return None
    centred = draws - draws.mean()
    # For independent draws, the correlation of neighbours is 0 ± 1 / √N.
    if (
        np.ptp(draws) == 0
        or centred[1:] @ centred[:-1] <= 4 * centred @ centred / len(draws) ** 0.5
    ):
        return None
    return min(effective_size_for_mean(draws), len(draws))


def standard_errors(differences: ArrayLike) -> float:
    """By how many standard errors the mean of independent `differences` is above zero.

    To claim that one method beats another, ``assert standard_errors(worse - better) > 2``.

    Examples
    --------
    >>> round(standard_errors([1.0, 3.0]), 6)
    2.0
    """
    differences = np.asarray(differences, dtype=float)
    if differences.ndim != 1 or len(differences) < 2 or not np.ptp(differences) > 0:
        raise ValueError("differences must be a one-dimensional array of numbers that vary")
    return float(differences.mean() / differences.std(ddof=1) * np.sqrt(len(differences)))


def identical(claim: str, left: Any, right: Any) -> None:
    """Check that SymPy reduces the difference of two expressions or matrices to zero.

    Examples
    --------
    >>> from sympy.abc import a, b
    >>> identical("a difference of squares", (a - b) * (a + b), a**2 - b**2)
    ✓ a difference of squares (by SymPy)
    """
    import sympy

    difference = sympy.simplify(left - right)
    if not (difference.is_zero_matrix if difference.is_Matrix else difference.is_zero):
        raise AssertionError(f"{claim}: the two sides differ by {difference}")
    print(f"✓ {claim} (by SymPy)")


def quoted(text: str, value: float) -> None:
    """Check silently that `value` rounds to `text`, an exact result that the prose quotes.

    The build also checks that `text` is still in the page's prose. A number that comes from a
    simulation, a search or training is not typed at all, but computed in with ``{eval}``.

    Examples
    --------
    >>> quoted("0.944", 17 / 18), quoted("94%", 17 / 18), quoted("17/18", 0.5 / 9 + 8 / 9)
    (None, None, None)
    """
    plain = text.replace(",", "").replace("−", "-")
    if "/" in plain:
        top, bottom = plain.split("/")
        right = abs(value * int(bottom) / int(top) - 1) < 1e-9
    else:
        number = Decimal(plain.removesuffix("%"))
        half_unit = 0.5 * 10.0 ** int(number.as_tuple().exponent)
        scaled = 100 * value if plain.endswith("%") else value
        right = abs(scaled - float(number)) <= half_unit * (1 + 1e-9)
    if not right:
        raise AssertionError(f"the text says {text}, but the value is {value}")
