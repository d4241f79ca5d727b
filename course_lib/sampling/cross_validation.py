"""Leave-one-out cross-validation from the draws of a single fit.

Chapter 17 of the book. The method is PSIS-LOO, of Vehtari, Gelman and Gabry (2017).
"""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logsumexp

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.pareto import pareto_k_limit, pareto_smooth
from course_lib.sampling.warning import SamplingWarning

FEWEST_DRAWS = 100


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """How well a model predicts each of n observations from the others.

    Attributes
    ----------
    pointwise : ndarray of shape (n,)
        The estimate of log p(yᵢ | all the other observations).
    in_sample : ndarray of shape (n,)
        The estimate of log p(yᵢ | all observations, yᵢ among them).
    pareto_k : ndarray of shape (n,)
        The Pareto k̂ of each observation's importance weights.
    n_draws : int
        The number of posterior draws behind these estimates.
    """

    pointwise: Array
    in_sample: Array
    pareto_k: Array
    n_draws: int

    @property
    def elpd(self) -> float:
        """The expected log predictive density, summed over observations. Higher is better."""
        return float(self.pointwise.sum())

    @property
    def standard_error(self) -> float:
        """How much `elpd` would vary between data sets. This is not its Monte Carlo error."""
        return _standard_error_of_sum(self.pointwise)

    @property
    def effective_parameters(self) -> float:
        """How much better the model scores on observations that it has seen, called p_loo."""
        return float(self.in_sample.sum() - self.elpd)

    @property
    def largest_safe_k(self) -> float:
        """The limit on k̂, which is 0.7, or less if there are under about 2,200 draws."""
        return pareto_k_limit(self.n_draws)

    @property
    def unreliable(self) -> NDArray[np.intp]:
        """The indices of the observations whose k̂ is above `largest_safe_k`."""
        return np.flatnonzero(self.pareto_k > self.largest_safe_k)

    def compare(self, other: "LeaveOneOut") -> tuple[float, float]:
        """This model's `elpd` minus that of `other`, and the standard error of the difference.

        Both must be for the same observations, in the same order and the same units.
        """
        if not isinstance(other, LeaveOneOut):
            raise ValueError(f"other must be a result of leave_one_out, not {type(other).__name__}")
        if len(other.pointwise) != len(self.pointwise):
            raise ValueError(
                f"other has {len(other.pointwise)} observations, "
                f"but this result has {len(self.pointwise)}"
            )
        differences = self.pointwise - other.pointwise
        return float(differences.sum()), _standard_error_of_sum(differences)

    def __repr__(self) -> str:
        return (
            f"elpd {self.elpd:.1f} ± {self.standard_error:.1f}, "
            f"p_loo {self.effective_parameters:.1f}; k̂ is above {self.largest_safe_k:.2g} "
            f"for {len(self.unreliable)} of {len(self.pointwise)} observations"
        )


def leave_one_out(log_likelihoods: ArrayLike) -> LeaveOneOut:
    """Score a model by leave-one-out cross-validation, without fitting it again.

    The observations must be independent, given the parameters. The draws are smoothed as if
    they were independent too, so thin a chain that is strongly autocorrelated.

    Parameters
    ----------
    log_likelihoods : array of shape (draws, n) or (chains, draws, n)
        log p(yᵢ | θ) for each posterior draw θ and each of n ≥ 2 observations. Keep the
        normalising constants, or different likelihoods cannot be compared. There must be at
        least 100 draws in all, and some thousands are better.

    Returns
    -------
    LeaveOneOut

    Warns
    -----
    SamplingWarning
        If any observation's k̂ says that its estimate cannot be trusted.

    Examples
    --------
    After 7 heads and 3 tails, a flat prior gives Beta(8, 4). Left out, each head has
    probability 7/11 and each tail 3/11, so the exact answer is −7.06.

    >>> flips = np.array([1] * 7 + [0] * 3)
    >>> theta = np.random.default_rng(0).beta(8, 4, size=(20_000, 1))
    >>> score = leave_one_out(np.log(np.where(flips, theta, 1 - theta)))
    >>> round(score.elpd)
    -7
    """
    log_likelihoods = _draws_by_observations(log_likelihoods)
    n_draws, n = log_likelihoods.shape

    pointwise, pareto_k = np.empty(n), np.empty(n)
    for i, log_likelihood in enumerate(log_likelihoods.T):
        # Dividing the posterior by an observation's likelihood leaves that observation out.
        log_weights, pareto_k[i] = pareto_smooth(-log_likelihood)
        pointwise[i] = _log_sum(log_weights + log_likelihood) - _log_sum(log_weights)

    in_sample = logsumexp(log_likelihoods, axis=0) - np.log(n_draws)
    result = LeaveOneOut(pointwise, in_sample, pareto_k, n_draws)
    if len(result.unreliable):
        warnings.warn(_advice(result), SamplingWarning, stacklevel=2)
    return result


def _log_sum(log_terms: Array) -> float:
    """SciPy's `logsumexp`, without checks that would take most of the loop's time."""
    largest = log_terms.max()
    return float(largest + np.log(np.exp(log_terms - largest).sum()))


def _standard_error_of_sum(terms: Array) -> float:
    return float(np.sqrt(len(terms) * terms.var(ddof=1)))


def _draws_by_observations(log_likelihoods: ArrayLike) -> Array:
    array = inputs.numbers(log_likelihoods, "log_likelihoods")
    if array.ndim not in (2, 3) or array.shape[-1] < 2:
        raise ValueError(
            "log_likelihoods must have shape (draws, n) or (chains, draws, n), with a column for "
            f"each of at least 2 observations, not {array.shape}; do not sum over observations"
        )
    pooled = array.reshape(-1, array.shape[-1])
    if len(pooled) < FEWEST_DRAWS:
        raise ValueError(
            f"log_likelihoods must hold at least {FEWEST_DRAWS} draws, but has {len(pooled)}; "
            "its last axis is for the observations"
        )
    return pooled


def _advice(result: LeaveOneOut) -> str:
    worst = result.pareto_k.argmax()
    return (
        f"The Pareto k̂ is above {result.largest_safe_k:.2g} for {len(result.unreliable)} of "
        f"{len(result.pointwise)} observations (the worst is {result.pareto_k[worst]:.2f}, at "
        f"index {worst}), so elpd may be too high. Fit the model again without each observation "
        "in `.unreliable`, or use k-fold cross-validation. More draws may help if k̂ is below 0.7."
    )
