"""Collapsed Gibbs sampling of which features each row has (chapter 25).

References: Griffiths and Ghahramani (2011); Doshi-Velez and Ghahramani (2009), for scoring a row
by its predictive density.
"""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from course_lib._numerics.inputs import Array
from course_lib.nonparametric._feature_model import (
    Prior,
    State,
    factor_and_solve,
    prior_precisions,
    with_constant,
)

#: How many of a row's features are drawn jointly, by scoring all their combinations.
BLOCK = 6
_COMBINATIONS = [np.array(list(product([0.0, 1.0], repeat=size))) for size in range(BLOCK + 1)]


def update_rows(X: Array, state: State, prior: Prior, rng: np.random.Generator) -> State:
    """Update every row of Z in turn. The columns of X must be scaled to noise of variance 1."""
    n, d = X.shape
    design = with_constant(state.Z)
    gram, cross = design.T @ design, design.T @ X
    precisions = np.diag(prior_precisions(state.Z.shape[1], state.ratio, prior))
    for i, x in enumerate(X):
        z = design[i]
        gram -= z[:, None] * z
        cross -= z[:, None] * x
        others = gram[0]  # how many other rows have each feature
        # The weights' posterior given the other rows. Its covariance is needed entry by entry.
        _, covariance = factor_and_solve(gram + precisions, np.eye(len(z)))
        mean = covariance @ cross

        # Shared features go in a random order, since their stored order reveals who made them.
        # The row's singletons stay switched on meanwhile: they are part of what is conditioned on.
        shared = others[1:].nonzero()[0] + 1
        rng.shuffle(shared)
        for start in range(0, len(shared), BLOCK):
            block = shared[start : start + BLOCK]
            combinations = _COMBINATIONS[len(block)]
            rows = z[None].repeat(len(combinations), axis=0)
            rows[:, block] = combinations
            variances = 1 + ((rows @ covariance) * rows).sum(axis=1)
            squares = ((x - rows @ mean) ** 2).sum(axis=1)
            log_p = combinations @ np.log(others[block] / (n - others[block]))
            log_p -= (d * np.log(variances) + squares / variances) / 2
            z[:] = rows[(log_p + rng.gumbel(size=len(rows))).argmax()]

        # Propose a new number of singletons from its prior, so that only the likelihoods remain.
        old = len(z) - 1 - len(shared)
        new = rng.poisson(state.concentration / n)
        if new != old and len(shared) + new <= prior.max_features:
            variance, square = 1 + z @ covariance @ z, ((x - z @ mean) ** 2).sum()
            proposed = max(1.0, variance + (new - old) * state.ratio)
            log_ratio = d * math.log(variance / proposed) + square * (1 / variance - 1 / proposed)
            if log_ratio / 2 > -rng.exponential():
                singletons = np.zeros((n, new))
                singletons[i] = 1
                design = np.column_stack([design[:, 0], design[:, shared], singletons])
                gram, cross = design.T @ design, design.T @ X
                precisions = np.diag(prior_precisions(len(shared) + new, state.ratio, prior))
                continue
        gram += z[:, None] * z
        cross += z[:, None] * x
    return replace(state, Z=design[:, 1:])
