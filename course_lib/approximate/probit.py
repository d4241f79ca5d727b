"""Moment matching for one probit factor, Φ(f) N(f | mean, variance): the book's section 23.2.

Each function takes numbers, or arrays with an entry for each factor.

Reference: Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, section 3.9.
"""

from typing import Any

import numpy as np
from scipy.special import erfcx, log_ndtr


def log_normaliser(mean: Any, variance: Any) -> Any:
    """log ∫ Φ(f) N(f | mean, variance) df."""
    return log_ndtr(mean / np.sqrt(1 + variance))


def slope_and_curvature(mean: Any, variance: Any) -> tuple[Any, Any]:
    """g and h: the first derivative of `log_normaliser` by the mean, and minus the second.

    The tilted distribution has the mean `mean + variance * g`, and the variance
    `variance - variance**2 * h`.
    """
    scale = np.sqrt(1 + variance)
    z = mean / scale
    ratio = np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2))  # φ(z)/Φ(z), without 0/0 in the tail
    # This lies between 0 and 1, but far in the lower tail rounding can push it outside.
    fraction = np.minimum(abs(ratio * (ratio + z)), 1.0)
    return ratio / scale, fraction / (1 + variance)


def matching_site(mean: Any, variance: Any) -> tuple[Any, Any]:
    """τ and ν of the site exp(νf − τf²/2) that changes this cavity's moments as Φ(f) does."""
    g, h = slope_and_curvature(mean, variance)
    # The same as subtracting the cavity's natural parameters, which would lose digits.
    tau = h / np.maximum(1 - variance * h, 1 / (1 + variance))
    return tau, g + tau * (mean + variance * g)
