"""How much a Markov chain's correlated draws are worth.

Follows Geyer (1992), "Practical Markov chain Monte Carlo", section 3.3, and for several chains
Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), "Rank-normalization, folding, and
localization", section 3.2.
"""

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array


def autocorrelation(x: ArrayLike) -> Array:
    """The correlation ρₜ between draws that are t steps apart, for t = 0, 1, 2, ….

    Chains that disagree with each other raise it at every lag (Vehtari et al., equation 10).

    Parameters
    ----------
    x : array of shape (draws,) or (chains, draws)

    Examples
    --------
    >>> autocorrelation([1, -1, 1, -1]).round(2)
    array([ 1.  , -0.75,  0.5 , -0.25])
    """
    chains = _chains(x)
    covariance = autocovariance(chains).mean(axis=0)
    within = covariance[0]
    between = chains.mean(axis=1).var(ddof=1) if len(chains) > 1 else 0
    return 1 - (within - covariance) / (within + between)


def autocorrelation_time(x: ArrayLike) -> float:
    """τ = 1 + 2 (ρ₁ + ρ₂ + …): how many of these draws are worth one independent draw.

    The far terms are all noise. For a reversible chain, the true sums of neighbouring pairs are
    positive and falling, so Geyer's initial monotone sequence keeps only as much as is both.

    Parameters
    ----------
    x : array of shape (draws,) or (chains, draws)

    Examples
    --------
    >>> each_thrice = np.random.default_rng(0).normal(size=20_000).repeat(3)
    >>> round(autocorrelation_time(each_thrice))
    3
    """
    rho = autocorrelation(x)
    pairs = rho[:-1:2] + rho[1::2]  # ρ₀ + ρ₁, ρ₂ + ρ₃, …
    positive_and_falling = np.minimum.accumulate(np.maximum(pairs, 0))
    tau = 2 * positive_and_falling.sum() - 1
    # A chain that alternates can bring the estimate to 0 or below. This bound is Stan's.
    return float(max(tau, 1 / np.log10(np.size(x))))


def effective_size_for_mean(x: ArrayLike) -> float:
    """N / τ: the number of independent draws whose mean would be as accurate as that of `x`.

    Parameters
    ----------
    x : array of shape (draws,) or (chains, draws)

    Examples
    --------
    >>> each_thrice = np.random.default_rng(0).normal(size=20_000).repeat(3)
    >>> round(effective_size_for_mean(each_thrice), -4)
    20000.0
    """
    return np.size(x) / autocorrelation_time(x)


def _chains(x: ArrayLike) -> Array:
    chains = np.atleast_2d(inputs.numbers(x, "x"))
    if chains.ndim != 2 or chains.shape[1] < 4 or len(chains) == 0:
        raise ValueError("x must have shape (draws,) or (chains, draws), with at least 4 draws")
    if np.ptp(chains) == 0:
        raise ValueError("x is constant, so it has no autocorrelation")
    return chains


def autocovariance(chains: Array) -> Array:
    """Σᵢ (xᵢ − x̄)(xᵢ₊ₜ − x̄) / N for each chain and lag t."""
    n = chains.shape[1]
    centred = chains - chains.mean(axis=1, keepdims=True)
    # The Fourier transform gives every lag in N log N steps. Padding stops it wrapping around.
    power = abs(np.fft.rfft(centred, 2 * n)) ** 2
    return np.fft.irfft(power, 2 * n)[:, :n] / n
