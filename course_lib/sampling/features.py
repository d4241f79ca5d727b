"""Which features matter, by reversible jump between their subsets (chapter 19).

References: Green (1995), Reversible jump Markov chain Monte Carlo computation and Bayesian model
determination.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from math import exp, log

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import columns, inputs
from course_lib._numerics.inputs import Array

MAX_WEIGHTS = 10**8  # draws × features
CACHED_MODELS = 10_000


@dataclass(frozen=True, eq=False)
class FeatureChain:
    """Regressions drawn by `sample_features`, in the order in which they were visited.

    Attributes
    ----------
    weights : array of shape (n_draws, d)
        Exactly 0 for a feature that is left out. Their mean is the model-averaged estimate.
    included : boolean array of shape (n_draws, d)
        Give it to `monte_carlo_error` for the errors of the inclusion probabilities.
    jump_rate : float
        The fraction of steps after the warm-up in which a feature came in or went out.
    """

    weights: Array = field(repr=False)
    included: NDArray[np.bool_] = field(repr=False)
    jump_rate: float

    @property
    def inclusion_probabilities(self) -> Array:
        """The fraction of draws that use each feature, of shape (d,)."""
        return self.included.mean(axis=0)


def sample_features(
    X: ArrayLike,
    y: ArrayLike,
    prior_precision: ArrayLike,
    noise_variance: float,
    n_draws: int,
    *,
    prior_inclusion: ArrayLike = 0.5,
    start: ArrayLike = False,
    n_warmup: int = 100,
    rng: int | np.random.Generator = 0,
) -> FeatureChain:
    """Draw from the posterior of a linear regression with a spike-and-slab prior.

    The model is that of `inclusion_probabilities`, with no limit on the number of features.
    Each step picks at random a feature to add or remove, or else redraws the weights. A birth
    adjusts the other weights to make room for the new one, and a death undoes that. A sweep has
    a step for each feature that is in doubt, and one more, and gives one draw.

    This is one chain, with no diagnostics. Features that help only together can trap it, so run
    it from both ``start=False`` and ``start=True``, and compare.

    Parameters
    ----------
    X : array_like, shape (n, d)
        With no rows, the draws follow the prior.
    y : array_like, shape (n,)
    prior_precision : float or array_like, shape (d,)
        Of the weight of a relevant feature. That of any other is exactly 0.
    noise_variance : float
    n_draws : int
    prior_inclusion : float or array_like, shape (d,)
        The prior probability that a feature is relevant. Give an intercept 1.
    start : bool or array_like, shape (d,)
        Which features to start with. A prior inclusion of 0 or 1 overrules it.
    n_warmup : int
        Sweeps to discard first.
    rng : int or numpy.random.Generator

    Examples
    --------
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> chain = sample_features(X, [2, 2, -2, -2], 1, 1, n_draws=4000)
    >>> chain.inclusion_probabilities.round(1)
    array([1. , 0.3])
    """
    names = columns.names_of(X)
    prior_precision, prior_inclusion, start = (
        columns.by_feature(columns.along_features(value), names, name)
        for value, name in [
            (prior_precision, "prior_precision"),
            (prior_inclusion, "prior_inclusion"),
            (start, "start"),
        ]
    )
    X, y = inputs.examples(X, y)
    d = X.shape[1]
    alpha = inputs.positive_each(prior_precision, "prior_precision", d, "a row of X")
    noise_variance = inputs.positive(noise_variance, "noise_variance")
    inclusion = inputs.unit_interval(prior_inclusion, "prior_inclusion")
    inclusion = inputs.one_each(inclusion, "prior_inclusion", d, "a row of X")
    start = inputs.one_each(start, "start", d, "a row of X")
    if not np.isin(start, [0, 1]).all():
        raise ValueError("start must be True or False, for all features or for each")
    n_draws = inputs.count(n_draws, "n_draws", least=1, most=MAX_WEIGHTS // d)
    n_warmup = inputs.count(n_warmup, "n_warmup", most=MAX_WEIGHTS // d)

    in_doubt = (inclusion > 0) & (inclusion < 1)
    sampler = _Sampler(
        _Regressions(X, y, alpha, noise_variance),
        {j: log(p / (1 - p)) for j, p in enumerate(inclusion) if in_doubt[j]},
        np.flatnonzero(np.where(in_doubt, start, inclusion)).tolist(),
        np.random.default_rng(rng),
    )

    for _ in range(n_warmup):
        sampler.sweep()
    weights, included, jumps = np.empty((n_draws, d)), np.zeros((n_draws, d), bool), 0
    for i in range(n_draws):
        jumps += sampler.sweep()
        weights[i] = sampler.weights
        included[i, list(sampler.used)] = True
    return FeatureChain(weights, included, jumps / (n_draws * len(sampler.moves)))


@dataclass(frozen=True)
class _Birth:
    """How to add a feature: give it the weight u ~ N(mean, std²), and take u × c from the rest."""

    mean: float
    std: float
    c: Array
    log_bayes_factor: float


class _Regressions:
    """The Gaussian algebra of any subset of the features. Recent answers are remembered.

    The posterior precision is A = XᵀX / σ² + diag(α). Forming it would lose digits when features
    are nearly collinear, so we work with a triangular R for which RᵀR = A. One more column, z,
    carries the targets: the posterior mean solves R w = z.
    """

    def __init__(self, X: Array, y: Array, alpha: Array, noise_variance: float) -> None:
        self.alpha, self.d = alpha, len(alpha)
        data = np.column_stack([X, y]) / np.sqrt(noise_variance)
        prior = np.column_stack([np.diag(np.sqrt(alpha)), np.zeros(self.d)])
        self.everything = _upper_triangle(np.vstack([data, prior]))
        self.posterior = lru_cache(CACHED_MODELS)(self._posterior)
        self.birth = lru_cache(CACHED_MODELS)(self._birth)

    def _triangle(self, features: list[int]) -> tuple[Array, Array]:
        """R and z for some of the features."""
        both = _upper_triangle(self.everything[:, [*features, self.d]])[: len(features)]
        return both[:, :-1], both[:, -1]

    def _posterior(self, used: frozenset[int]) -> tuple[list[int], Array, Array]:
        """The features in order, their weights' mean, and a square root of the covariance."""
        features = sorted(used)
        R, z = self._triangle(features)
        root = np.asarray(np.linalg.inv(R), dtype=float)
        return features, root @ z, root

    def _birth(self, others: frozenset[int], j: int) -> _Birth:
        """The proposal is the marginal posterior of weight j in the larger model."""
        features = sorted(others)
        R, z = self._triangle([*features, j])
        mean, std = float(z[-1] / R[-1, -1]), float(1 / abs(R[-1, -1]))
        c = np.zeros(self.d)
        c[features] = np.linalg.solve(R[:-1, :-1], R[:-1, -1])
        c[j] = -1  # so that subtracting u × c also sets weight j to u
        log_bayes_factor = log(self.alpha[j]) / 2 + log(std) + (mean / std) ** 2 / 2
        return _Birth(mean, std, c, log_bayes_factor)


def _upper_triangle(matrix: Array) -> Array:
    """The R of matrix = QR."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


class _Sampler:
    """The current features and weights, and the moves that change them."""

    def __init__(
        self,
        regressions: _Regressions,
        log_prior_odds: dict[int, float],
        start: list[int],
        rng: np.random.Generator,
    ) -> None:
        self.regressions, self.log_prior_odds, self.rng = regressions, log_prior_odds, rng
        self.moves = [*log_prior_odds, None]  # a feature to add or remove, or no jump
        self.used = frozenset(start)
        self.draw_weights()

    def sweep(self) -> int:
        """Make as many steps as there are moves, and count the jumps that were accepted."""
        jumps = 0
        for _ in self.moves:
            j = self.moves[int(len(self.moves) * self.rng.random())]
            if j is None:
                self.draw_weights()
            else:
                jumps += self.jump(j)
        return jumps

    def draw_weights(self) -> None:
        """A Gibbs step: within one model the posterior is Gaussian."""
        features, mean, root = self.regressions.posterior(self.used)
        self.weights = np.zeros(self.regressions.d)
        self.weights[features] = mean + root @ self.rng.standard_normal(len(features))

    def jump(self, j: int) -> bool:
        """Propose the death of feature j if it is in use, and otherwise its birth."""
        birth = self.regressions.birth(self.used - {j}, j)
        # The Jacobian is 1, and with this proposal the weights cancel from the acceptance ratio.
        log_birth_ratio = self.log_prior_odds[j] + birth.log_bayes_factor
        if j in self.used:
            if not self.accept(-log_birth_ratio):
                return False
            self.weights += self.weights[j] * birth.c
            self.used -= {j}
        else:
            if not self.accept(log_birth_ratio):
                return False
            self.weights -= self.rng.normal(birth.mean, birth.std) * birth.c
            self.used |= {j}
        return True

    def accept(self, log_ratio: float) -> bool:
        return log_ratio >= 0 or self.rng.random() < exp(log_ratio)
