"""Escaping local optima by restarts, deletions and splits: the book's section 21.7.

A move is kept only if it raises the ELBO. Ueda et al. (2000) use such moves with EM.
"""

from dataclasses import replace
from itertools import islice

import numpy as np

from course_lib._numerics.inputs import Array
from course_lib.approximate.mixture import _proposals
from course_lib.approximate.mixture.ascent import Ascent, State
from course_lib.approximate.mixture.updates import Model, update_responsibilities

_SUBSET = 2000  # points, on which the starts are compared
_FEWEST_ROWS = 15  # With fewer distinct points, the copies of each may be a cluster.
_MOST_CENTRES = 30  # at a start; splits can add more
_MAX_ROUNDS = 30
_MAX_SWEEPS = 30  # after a start or a move
_TOLERANCE = 2e-4  # a sweep's gain for each point
_MARGIN = 0.01  # by which one ELBO must beat another


def search(ascent: Ascent, model: Model, n_starts: int, rng: np.random.Generator) -> State:
    """The best state found. The first start has one component, and the others have many."""
    if ascent.least_variances is not None:
        once = _without_copies(ascent.X, least=max(model.n_components + 1, _FEWEST_ROWS))
        if once is not None:
            best = search(replace(ascent, X=once), model, n_starts, rng)
            r = update_responsibilities(ascent.X, best.q, model.rounding)
            return _settle(ascent, best.model, r)

    d, n = ascent.X.shape
    size = max(_SUBSET, 50 * d)
    subset = ascent
    if n > size:
        subset = replace(ascent, X=ascent.X.take(rng.choice(n, size, replace=False), axis=1))

    best = _improve(subset, _settle(subset, model, np.ones((1, subset.X.shape[1]))))
    for _ in range(n_starts - 1):
        r = _proposals.scattered(subset.X, min(model.n_components, _MOST_CENTRES), rng)
        state = _improve(subset, _settle(subset, model, r))
        if state.elbo > best.elbo + _MARGIN:
            best = state
    if subset is ascent:
        return best
    r = update_responsibilities(ascent.X, best.q, model.rounding)
    # The whole data may show clusters that were too small or too close for the subset.
    return _improve(ascent, _settle(ascent, best.model, r), thrifty=True)


def _without_copies(X: Array, least: int) -> Array | None:
    """One copy of the data, if they are several copies of at least `least` distinct points.

    Copies are not new evidence, and would make every chance clump look like a cluster.
    """
    if len(X) == 0 or np.unique(X[0], return_counts=True)[1].min() == 1:
        return None
    _, firsts, counts = np.unique(X, axis=1, return_index=True, return_counts=True)
    copies = np.gcd.reduce(counts)
    if copies == 1 or len(firsts) < least:
        return None
    return X.take(np.sort(np.repeat(firsts, counts // copies)), axis=1)


def _settle(ascent: Ascent, model: Model, r: Array) -> State:
    return ascent.run(model, r, _TOLERANCE, _MAX_SWEEPS)[0]


def _improve(ascent: Ascent, state: State, thrifty: bool = False) -> State:
    """Try deleting each component, then splitting each, until neither helps.

    A thrifty search only splits, and tests each split on the component's own points first.
    """
    for _ in range(_MAX_ROUNDS):
        before = state
        for k in reversed(range(len(state.r))):
            if not thrifty and len(state.r) > max(k, 1):
                state = _better(ascent, state, _deleted(ascent, state, k))
        for k in reversed(range(len(state.r))):
            if k < len(state.r) < state.model.n_components:
                r = _split(ascent, state, k, thrifty)
                if r is not None:
                    state = _better(ascent, state, r)
        if state is before:
            break
    return state


def _better(ascent: Ascent, state: State, r: Array) -> State:
    """Where ascent from r leads, if that is higher than `state`; otherwise `state`."""
    previous = -np.inf
    for trial in islice(ascent.sweeps(state.model, r), _MAX_SWEEPS):
        shortfall = state.elbo + _MARGIN - trial.elbo
        if shortfall < 0:
            return _settle(ascent, trial.model, trial.r)
        if shortfall > _MAX_SWEEPS * (trial.elbo - previous):  # It will not catch up.
            break
        previous = trial.elbo
    return state


def _deleted(ascent: Ascent, state: State, k: int) -> Array:
    """The responsibilities once component k's points have gone to the others."""
    concentrations = state.q.concentrations.copy()
    concentrations[k] = 1e-100
    q = replace(state.q, concentrations=concentrations)
    return np.delete(update_responsibilities(ascent.X, q, state.model.rounding), k, axis=0)


def _split(ascent: Ascent, state: State, k: int, test_first: bool) -> Array | None:
    """The responsibilities once a new component has taken some of component k's points."""
    (members,) = (state.r[k] > 0.5).nonzero()
    own = replace(ascent, X=ascent.X.take(members, axis=1))
    side = _proposals.best_cut(own.X, state.model.rounding)
    if side is None:
        return None
    if test_first:
        whole = _settle(own, state.model, np.ones((1, len(members))))
        if len(_better(own, whole, np.array([side, ~side], dtype=float)).r) == 1:
            return None
    # Measured from the first point, the sides do not swap when a column changes sign.
    moved = members[side != side[0]]
    r = np.vstack([state.r, np.zeros_like(state.r[k])])
    r[-1, moved], r[k, moved] = r[k, moved], 0
    return r
