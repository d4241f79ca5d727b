"""Moves that change whole features, which Gibbs sampling of rows seldom can (chapter 25)."""

from dataclasses import replace

import numpy as np

from course_lib._numerics.inputs import Array
from course_lib.nonparametric._feature_model import (
    Prior,
    State,
    log_joint,
    log_ratio_prior,
    regress,
    with_constant,
)
from course_lib.nonparametric.buffet import harmonic, log_column_rates

#: A proposed state, and the logarithm of its acceptance ratio apart from the likelihoods.
Proposal = tuple[State, float]


def update_features(X: Array, state: State, prior: Prior, rng: np.random.Generator) -> State:
    """Metropolis–Hastings steps, with the weights and the noise variances integrated out."""
    log_evidence = regress(X, state, prior).log_evidence
    for propose in [_recombine, _birth_or_death, _birth_or_death, _rescale] * _rounds(len(X)):
        proposed, log_ratio = propose(state, prior, rng)
        if log_ratio > -np.inf:
            proposed_evidence = regress(X, proposed, prior).log_evidence
            if log_ratio + proposed_evidence - log_evidence > -rng.exponential():
                state, log_evidence = proposed, proposed_evidence
    return state


def _rounds(n: int) -> int:
    """Enough to take about a third of a sweep's time."""
    return min(1 + n // 8, 20)


def _recombine(state: State, prior: Prior, rng: np.random.Generator) -> Proposal:
    """Flip one feature in the rows that have another, or in all rows. Doing so twice undoes it."""
    if (n_features := state.Z.shape[1]) == 0:
        return state, -np.inf
    k, other = rng.integers(n_features, size=2)
    Z = state.Z.copy()
    Z[:, k] = Z[:, k] != (1 if other == k else Z[:, other])
    if not Z[:, k].any():
        return state, -np.inf
    return replace(state, Z=Z), log_column_rates(Z)[k] - log_column_rates(state.Z)[k]


def _birth_or_death(state: State, prior: Prior, rng: np.random.Generator) -> Proposal:
    """Add a feature drawn from the prior, or delete one."""
    n, n_features = state.Z.shape
    expected = state.concentration * harmonic(n)
    if rng.random() < 0.5:
        if n_features == prior.max_features:
            return state, -np.inf
        # The prior gives m owners a chance proportional to 1 / m.
        cumulative = np.cumsum(1 / np.arange(1, n + 1))
        owners = 1 + cumulative.searchsorted(rng.random() * cumulative[-1])
        Z = np.column_stack([state.Z, rng.permutation(n) < owners])
        return replace(state, Z=Z), np.log(expected / (n_features + 1))
    if n_features == 0:
        return state, -np.inf
    Z = np.delete(state.Z, rng.integers(n_features), axis=1)
    return replace(state, Z=Z), np.log(n_features / expected)


def _rescale(state: State, prior: Prior, rng: np.random.Generator) -> Proposal:
    """A random walk on log(ratio)."""
    ratio = state.ratio * np.exp(rng.normal(0, 0.4))
    log_ratio = log_ratio_prior(ratio, prior) - log_ratio_prior(state.ratio, prior)
    return replace(state, ratio=ratio), log_ratio


def improve(X: Array, state: State, prior: Prior, rng: np.random.Generator) -> State:
    """Try some large changes, and keep those that raise the posterior density.

    This is a search, which does not leave the posterior unchanged. No draw is kept from it.
    """
    best = log_joint(X, state, prior)
    for change in [_add_feature, _replace_feature, _merge_features, _delete_feature]:
        Z = change(X, state, prior, rng)
        candidate = replace(state, Z=Z[:, Z.any(axis=0)])
        if candidate.Z.shape[1] > prior.max_features:
            continue
        candidate = _refit(X, candidate, prior)
        if (score := log_joint(X, candidate, prior)) > best:
            state, best = candidate, score
    return state


def _add_feature(X: Array, state: State, prior: Prior, rng: np.random.Generator) -> Array:
    """Split the residuals in two by 2-means, starting from the direction of a random row."""
    fit = regress(X, state, prior)
    residuals = fit.residuals / np.sqrt(fit.noise_scales)
    direction = residuals[rng.integers(len(X))]
    has = residuals @ direction > direction @ direction / 4
    for _ in range(5):
        if has.all() or not has.any():
            return state.Z
        inside, outside = residuals[has].mean(axis=0), residuals[~has].mean(axis=0)
        has = (residuals - (inside + outside) / 2) @ (inside - outside) > 0
    return np.column_stack([state.Z, has])


def _replace_feature(X: Array, state: State, prior: Prior, rng: np.random.Generator) -> Array:
    """Delete two features, and add one."""
    kept = rng.permutation(state.Z.shape[1])[2:]
    return _add_feature(X, replace(state, Z=state.Z[:, kept]), prior, rng)


def _merge_features(X: Array, state: State, prior: Prior, rng: np.random.Generator) -> Array:
    """Delete a feature, after flipping one other in the rows that have it."""
    Z = state.Z[:, rng.permutation(state.Z.shape[1])]
    if Z.shape[1] > 1:
        Z[:, 1] = Z[:, 1] != Z[:, 0]
    return Z[:, 1:]


def _delete_feature(X: Array, state: State, prior: Prior, rng: np.random.Generator) -> Array:
    return state.Z[:, rng.permutation(state.Z.shape[1])[1:]]


def _refit(X: Array, state: State, prior: Prior) -> State:
    """Alternate between the best weights for Z, and the best entries of Z for those weights."""
    for _ in range(4):
        fit = regress(X, state, prior)
        noise_sd = np.sqrt(fit.noise_scales / fit.noise_shape)
        Z = state.Z.copy()
        residuals = (X - with_constant(Z) @ fit.coefficients) / noise_sd
        for k, weights in enumerate(fit.coefficients[1:] / noise_sd):
            residuals += Z[:, [k]] * weights
            share = Z[:, k].sum() / (len(Z) + 1)
            Z[:, k] = (residuals - weights / 2) @ weights > np.log((1 - share) / share)
            residuals -= Z[:, [k]] * weights
        if np.array_equal(Z, state.Z):
            break
        state = replace(state, Z=Z[:, Z.any(axis=0)])
    return state
