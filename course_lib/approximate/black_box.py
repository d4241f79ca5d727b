"""A Gaussian fitted to any log density by maximising the ELBO, and judged by Pareto k̂.

Follows the chapter "Stochastic variational inference". The families are those of Kucukelbir, Tran,
Ranganath, Gelman and Blei (2017), and the diagnostic is from Yao, Vehtari, Simpson and Gelman
(2018).
"""

import warnings
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.approximate.fixed_draws import (
    Gaussian,
    balanced_noise,
    first_guess,
    in_blocks,
    maximize_elbo,
)
from course_lib.approximate.warning import ConvergenceWarning
from course_lib.sampling.adaptive.gradient_check import check_gradient
from course_lib.sampling.pareto import pareto_k, pareto_k_limit
from course_lib.sampling.target import Function, Target

_MOST_PARAMETERS = 1000
_CHECKING_DRAWS = 10_000
_NEARLY_EQUAL = 10


@dataclass(frozen=True, eq=False)
class VariationalGaussian:
    """The Gaussian q with the highest ELBO that was found, and how far to trust it.

    Attributes
    ----------
    mean : ndarray of shape (d,)
    covariance : ndarray of shape (d, d)
    elbo, elbo_error : float
        An estimate from fresh draws, and its standard error. If the log density has all its
        constants, the ELBO is a lower bound on the log marginal likelihood.
    pareto_k : float
        k̂ of the importance weights p / q. Above 0.7, q is too narrow somewhere. A low value cannot
        rule out a mode that q never visits. If none of the n = 10,000 weights is ten times their
        mean, no tail is fitted, and it is the k for which the largest is nᵏ times the mean.
    converged : bool
        Whether the maximum was found, which does not say that it is a good approximation.
    problems : list of str
        Empty if it converged and every diagnostic passes.
    """

    mean: Array
    covariance: Array
    elbo: float
    elbo_error: float
    pareto_k: float
    converged: bool
    problems: list[str]
    _root: Array = field(repr=False)

    @property
    def std(self) -> Array:
        """The standard deviation of each parameter, of shape (d,)."""
        return np.sqrt(np.diag(self.covariance))

    def sample(self, size: int, rng: int | np.random.Generator) -> Array:
        """Draws of shape (size, d), with a seed or Generator `rng`."""
        shape = (inputs.count(size, "size"), len(self.mean))
        return self.mean + np.random.default_rng(rng).standard_normal(shape) @ self._root.T


def black_box_vi(
    log_density: Function,
    start: ArrayLike,
    rng: int | np.random.Generator | None = None,
    gradient: Function | None = None,
    *,
    family: Literal["full", "diagonal"] = "full",
    vectorized: bool = False,
    tolerance: float = 0.05,
    max_draws: int = 20_000,
) -> VariationalGaussian:
    """Fit a Gaussian to a distribution that is known up to a constant. It needs no tuning.

    It maximises the ELBO as estimated from fixed draws, and repeats that with four times as many
    new ones until two fits agree. Any of the result's `problems` raises one `ConvergenceWarning`.

    Parameters
    ----------
    log_density : function
        As for `sample`, in up to 1,000 parameters. First transform any that has a bound.
    start : array of shape (d,)
        Any point of positive density.
    rng : seed or Generator
    gradient : function, optional
        Of `log_density`. It is checked against finite differences. Without it they take its place,
        at 2d calls for each draw.
    family : "full" or "diagonal"
        The form of the covariance. A diagonal one is the mean-field approximation, which is too
        narrow if parameters are correlated.
    vectorized : bool
        Whether both functions take an array of shape (n, d), and give shapes (n,) and (n, d).
    tolerance : float
        How closely two fits' means and spreads must agree, in standard deviations.
    max_draws : int
        The most draws in one fit. The first has 64, or 4d if that is more.

    Raises
    ------
    ValueError
        If the gradient is wrong, or the fit runs off to infinity.

    Examples
    --------
    >>> def log_density(x):
    ...     return -((x[0] - 3) ** 2) / 2 - ((x[1] - 5) / 100) ** 2 / 2
    >>> fit = black_box_vi(log_density, start=[0, 0], rng=0)
    >>> print(fit.mean.round(), fit.std.round(), fit.problems)
    [3. 5.] [  1. 100.] []
    """
    target = Target(log_density, start, gradient, vectorized)
    if (d := len(target.start)) > _MOST_PARAMETERS:
        raise ValueError(f"start may have up to {_MOST_PARAMETERS:,} values, but has {d:,}")
    if family not in ("full", "diagonal"):
        raise ValueError(f'family must be "full" or "diagonal", not {family!r}')
    tolerance = inputs.positive(tolerance, "tolerance")
    n_draws = max(64, 4 * d)
    max_draws = inputs.count(max_draws, "max_draws", least=4 * n_draws, most=10**8 // d)
    rng = np.random.default_rng(rng)

    with np.errstate(all="ignore"):
        q = first_guess(target)
        if gradient is not None:
            # Not at the start itself, where a wrong gradient may well be zero like the right one.
            check_gradient(target, q.draws(rng.uniform(-0.5, 0.5, d) / d))
        fits: list[Gaussian] = []
        change, is_level = np.inf, True
        while n_draws <= max_draws and change > tolerance:
            noise = balanced_noise(n_draws, d, rng)
            q, is_level = maximize_elbo(target, q, noise, family == "full", gradient is not None)
            if fits:
                change = q.distance(fits[-1])
                if not is_level:
                    break
            fits.append(q)
            n_draws *= 4

        log_weights = _log_weights(target, q, rng)
        is_inside = bool(np.isfinite(log_weights).all())
        elbo_error = log_weights.std() / np.sqrt(len(log_weights)) if is_inside else np.inf
    k = _tail_shape(log_weights)

    problems = _problems(is_level, change, tolerance, is_inside, k, family)
    if problems:
        warnings.warn("\n".join(problems), ConvergenceWarning, stacklevel=2)
    return VariationalGaussian(
        mean=q.mean,
        covariance=q.root @ q.root.T,
        elbo=float(log_weights.mean()),
        elbo_error=float(elbo_error),
        pareto_k=k,
        converged=is_level and is_inside and change <= tolerance,
        problems=problems,
        _root=q.root,
    )


def _log_weights(target: Target, q: Gaussian, rng: np.random.Generator) -> Array:
    """log p − log q at fresh draws from q. Their mean estimates the ELBO."""
    noise = rng.standard_normal((_CHECKING_DRAWS, len(q.mean)))
    log_q = -np.sum(noise**2 + np.log(2 * np.pi), axis=1) / 2 - np.log(np.diag(q.root)).sum()
    return in_blocks(target.log_densities, q.draws(noise)) - log_q


def _tail_shape(log_weights: Array) -> float:
    """k̂ ignores the tail's scale, so it can be huge for weights that hardly differ."""
    if not np.isfinite(log_weights).any():
        return np.inf
    largest = 1 / np.mean(np.exp(log_weights - log_weights.max()))  # as a multiple of the mean
    if largest < _NEARLY_EQUAL:
        return float(np.log(largest) / np.log(len(log_weights)))
    return pareto_k(log_weights)


def _problems(
    is_level: bool, change: float, tolerance: float, is_inside: bool, k: float, family: str
) -> list[str]:
    found = []
    if not is_inside:
        found.append(
            "The log density is −inf or undefined at some of the Gaussian's draws, so the ELBO is "
            "−inf. Transform any parameter that has a bound."
        )
    if not is_level:
        found.append(
            "The fit has not converged: the ELBO was still rising where the search stopped. Check "
            "log_density's sign, and that it is proper and has no bounds; or start nearer its peak."
        )
    elif change > tolerance:
        found.append(
            f"The fit has not converged: the last two sets of draws gave fits {change:.2g} "
            "standard deviations apart. Raise max_draws, or reparameterise the model."
        )
    if k > (limit := pareto_k_limit(_CHECKING_DRAWS)):
        remedy = 'Try family="full"' if family == "diagonal" else "Reparameterise the model"
        found.append(
            f"Pareto k is {k:.2f}, above {limit:g}: the Gaussian is too narrow in some direction, "
            f"and is not to be trusted. {remedy}, or use `sample`."
        )
    return found
