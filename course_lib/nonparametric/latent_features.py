"""The linear-Gaussian latent-feature model, by collapsed Gibbs sampling: the book's chapter 25.

Reference: Griffiths and Ghahramani (2011), here with a baseline and a noise variance per column.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.approximate.warning import ConvergenceWarning
from course_lib.nonparametric._feature_model import Prior, State, log_joint, regress
from course_lib.nonparametric._feature_moves import improve, update_features
from course_lib.nonparametric._feature_rows import update_rows
from course_lib.nonparametric.buffet import harmonic
from course_lib.nonparametric.processes import Seed
from course_lib.sampling.diagnostics import effective_sample_size, rhat

# Looser than for `sample`, because a sweep is costly and the default chains are short.
MOST_RHAT = 1.1
LEAST_EFFECTIVE_SIZE = 40


@dataclass(frozen=True, eq=False)
class LatentFeatures:
    """What :func:`latent_features` found: X ≈ baseline + assignments @ weights, in X's units.

    Attributes
    ----------
    assignments : array of shape (n, K)
        Which rows have which features, commonest feature first: the most probable table that
        a search from the best draw found.
        Having a feature fits as well as lacking its opposite. The rarer of the two is reported,
        or, if each is in over a third of the rows, the one that raises the columns on balance.
    weights : array of shape (K, d)
        What each feature adds to a row: the posterior mean, given `assignments`.
    baseline, noise_variance : arrays of shape (d,)
        The mean of a row with no features, and the variance of the noise, likewise.
    fitted : array of shape (n, d)
        The posterior mean of X without its noise, averaged over all the draws.
    n_features, log_joint : arrays of shape (n_chains, n_draws)
        Each draw's number of features, and its log posterior density, less a constant.
    rhat : float
        The larger R̂ of `log_joint` and of the size of the residuals.
    converged : bool
        Whether `rhat` is under 1.1, those two have effective sizes of 40 or more, and no draw
        met `max_features`. Chains can agree and still all have missed a mode.
    """

    assignments: NDArray[np.int64]
    weights: Array
    baseline: Array
    noise_variance: Array
    fitted: Array
    n_features: NDArray[np.int64]
    log_joint: Array
    rhat: float
    converged: bool


def latent_features(
    X: ArrayLike,
    rng: Seed = None,
    *,
    concentration: float | None = None,
    n_draws: int = 100,
    n_warmup: int = 50,
    n_chains: int = 4,
    max_features: int = 50,
) -> LatentFeatures:
    """Explain each row as a baseline, plus the sum of some shared features, plus Gaussian noise.

    Which rows have which features has an Indian buffet prior. The other priors are set from each
    column's mean and standard deviation, so the result does not depend on its units or origin.
    A constant column is all baseline. The time taken is proportional to the number of rows.

    Parameters
    ----------
    X : array of shape (n, d)
    rng : seed or Generator
    concentration : float, optional
        The prior mean number of features in a row. By default it is learnt, from Gamma(1, 1).
    n_draws, n_warmup : int
        How many sweeps each chain keeps, and how many it first spends in search of a good start.
    n_chains : int
    max_features : int
        The prior is cut off here, at 1,000 or less.

    Warns
    -----
    ConvergenceWarning
        If the chains disagree, are too short, or meet `max_features`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> Z = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 3)
    >>> X = Z @ np.repeat(np.eye(2), 8, axis=1) + rng.normal(0, 0.05, (12, 16))
    >>> latent_features(X, rng).assignments.sum(axis=0)
    array([6, 6])
    """
    X = inputs.matrix(X, "X")
    if len(X) == 0:
        raise ValueError("X must have at least one row")
    if concentration is not None:
        concentration = inputs.positive(concentration, "concentration")
        if concentration > 1000:
            raise ValueError(f"concentration must be at most 1,000, but is {concentration:g}")
    n_draws = inputs.count(n_draws, "n_draws", least=4, most=10**6)
    n_warmup = inputs.count(n_warmup, "n_warmup", most=10**6)
    n_chains = inputs.count(n_chains, "n_chains", least=1, most=1000)
    prior = Prior(inputs.count(max_features, "max_features", least=1, most=1000), concentration)
    rng = np.random.default_rng(rng)

    centre, scale, standard = _standardise(X)
    start = State(np.zeros((len(X), 0)), prior.ratio_scale, concentration or 1.0)
    best, best_score = start, -np.inf
    n_features = np.zeros((n_chains, n_draws), dtype=np.int64)
    traces = np.zeros((n_chains, n_draws, 2))
    residuals = np.zeros_like(standard)
    # If no column varies, as with one row, the baseline is all there is to find.
    for chain in range(n_chains if scale.any() else 0):
        state = start
        for _ in range(n_warmup):
            state = sweep(standard, improve(standard, state, prior, rng), prior, rng)
        for draw in range(n_draws):
            state = sweep(standard, state, prior, rng)
            fit, score = regress(standard, state, prior), log_joint(standard, state, prior)
            n_features[chain, draw] = state.Z.shape[1]
            traces[chain, draw] = score, np.log(fit.noise_scales).sum()
            residuals += fit.residuals / (n_chains * n_draws)
            if score > best_score:
                best, best_score = state, score

    worst_rhat, problem = _diagnose(traces, n_features, prior) if scale.any() else (1.0, "")
    if problem:
        warnings.warn(problem, ConvergenceWarning, stacklevel=2)

    for _ in range(n_warmup if scale.any() else 0):
        best = improve(standard, best, prior, rng)
    best = _tidy(standard, best, prior)
    fit = regress(standard, best, prior)

    def in_units(values: Array, power: int = 1) -> Array:
        full = np.zeros((*values.shape[:-1], len(scale)))
        full[..., scale > 0] = values
        return full * scale**power

    return LatentFeatures(
        assignments=best.Z.astype(np.int64),
        weights=in_units(fit.coefficients[1:]),
        baseline=centre + in_units(fit.coefficients[0]),
        noise_variance=in_units(fit.noise_scales / (fit.noise_shape - 1), power=2),
        fitted=X - in_units(residuals),
        n_features=n_features,
        log_joint=traces[..., 0],
        rhat=worst_rhat,
        converged=not problem,
    )


def sweep(X: Array, state: State, prior: Prior, rng: np.random.Generator) -> State:
    """Update everything once, in a way that leaves the posterior unchanged."""
    state = update_features(X, state, prior, rng)
    if prior.concentration is None:
        n, n_features = state.Z.shape
        state = replace(state, concentration=rng.gamma(1 + n_features) / (1 + harmonic(n)))
    fit = regress(X, state, prior)
    noise_variances = fit.noise_scales / rng.gamma(fit.noise_shape, size=X.shape[1])
    return update_rows(X / np.sqrt(noise_variances), state, prior, rng)


def _standardise(X: Array) -> tuple[Array, Array, Array]:
    """Each column's mean and standard deviation, and the columns that vary, standardised."""
    largest = abs(X).max(axis=0)
    if largest.max() > 1e150:
        raise ValueError("X has values beyond 1e150, whose variance would overflow; rescale it")
    # A column that differs only by rounding, as 0.1 + 0.2 does from 0.3, is constant.
    spread = np.ptp(X, axis=0)
    varies = spread > 4 * np.spacing(largest)
    centre = X[0] + (X - X[0]).mean(axis=0)
    centred = (X - centre)[:, varies] / spread[varies]
    scale = np.zeros(X.shape[1])
    scale[varies] = centred.std(axis=0) * spread[varies]
    return centre, scale, centred / centred.std(axis=0)


def _diagnose(traces: Array, n_features: NDArray[np.int64], prior: Prior) -> tuple[float, str]:
    """The larger R̂, and what is wrong with the chains, if anything."""
    # With no features the residuals cannot change, which is no sign of a stuck chain.
    if np.mean(n_features == 0) > 0.5:
        traces = traces[..., :1]
    worst, size = float(np.max(rhat(traces))), float(np.min(effective_sample_size(traces)))
    if n_features.max() == prior.max_features:
        return worst, (
            f"A chain reached max_features={prior.max_features}. Raise it, or check that the rows "
            "could be sums of a few features."
        )
    if worst < MOST_RHAT and size >= LEAST_EFFECTIVE_SIZE:
        return worst, ""
    return worst, (
        f"The chains have not converged: R-hat is {worst:.2f} (aim for under {MOST_RHAT}) and "
        f"the effective sample size {size:.0f} (aim for {LEAST_EFFECTIVE_SIZE} or more). "
        "Raise n_warmup and n_draws, and compare the chains' log_joint."
    )


def _tidy(X: Array, state: State, prior: Prior) -> State:
    """Orient and order the features as `LatentFeatures.assignments` describes."""
    share = state.Z.mean(axis=0)
    lowers = regress(X, state, prior).coefficients[1:].sum(axis=1) < 0
    Z = abs(state.Z - np.where(abs(share - 1 / 2) < 1 / 6, lowers, share > 1 / 2))
    Z = Z[:, Z.any(axis=0)]
    return replace(state, Z=Z[:, np.argsort(-Z.sum(axis=0), kind="stable")])
