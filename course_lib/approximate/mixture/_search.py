"""Escaping local optima by restarts, deletions and splits: the book's section 21.7.

A move is kept only if it raises the ELBO. Ueda et al. (2000) use such moves with EM.
"""

from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics.inputs import Array
from course_lib.approximate.mixture import _proposals
from course_lib.approximate.mixture.ascent import Ascent, State
from course_lib.approximate.mixture.updates import Model, update_responsibilities

Indices = NDArray[np.intp]

_SUBSET = 2000  # the fewest points on which the starts are compared
_GROWTH = 5  # from one subset to the next
_FEWEST_ROWS = 15  # With fewer distinct points, the copies of each may be a cluster.
_MOST_CENTRES = 30  # at a start; splits can add more
_MAX_ROUNDS = 30
_MAX_SWEEPS = 30  # after a start or a move
_TOLERANCE = 2e-4  # a sweep's gain for each point
_MARGIN = 0.01  # by which one ELBO must beat another
_SAME = 0.5  # a difference of ELBOs within which two starts have met


def search(
    ascent: Ascent, model: Model, n_starts: int, rng: np.random.Generator
) -> tuple[Model, Array]:
    """The model and the responsibilities of the best state found."""
    if ascent.least_variances is not None:
        once = _without_copies(ascent.X, least=max(model.n_components + 1, _FEWEST_ROWS))
        if once is not None:
            one_copy = replace(ascent, X=once)
            best = _settle(one_copy, *search(one_copy, model, n_starts, rng))
            return best.model, update_responsibilities(ascent.X, best.q, model.rounding)

    d, n = ascent.X.shape
    size = max(_SUBSET, 200 * d)
    if n <= size:
        best = _best_of_starts(ascent, model, n_starts, rng)
        return best.model, best.r
    order = rng.permutation(n)
    subset = replace(ascent, X=ascent.X.take(order[:size], axis=1))
    best = _best_of_starts(subset, model, n_starts, rng)
    # More data may show clusters that were too small or too close. Each split that a middling
    # subset can find saves many sweeps of the whole.
    while (size := _GROWTH * size) < n / 2 and len(best.r) < model.n_components:
        subset = replace(ascent, X=ascent.X.take(order[:size], axis=1))
        r = update_responsibilities(subset.X, best.q, model.rounding)
        best = _settle(subset, *_split_further(subset, best.model, r))
    r = update_responsibilities(ascent.X, best.q, model.rounding)
    return _split_further(ascent, best.model, r)


def _best_of_starts(ascent: Ascent, model: Model, n_starts: int, rng: np.random.Generator) -> State:
    """The first start has many components, the second has one, and any others have many."""
    best = None
    for number in range(n_starts):
        n_centres = 1 if number == 1 else min(model.n_components, _MOST_CENTRES)
        state = _settle(ascent, model, _proposals.scattered(ascent.X, n_centres, rng))
        state = _improve(ascent, state, known=best)
        if best is None or state.elbo > best.elbo + _MARGIN:
            best = state
    assert best is not None
    return best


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


def _improve(ascent: Ascent, state: State, known: State | None) -> State:
    """Try splitting and deleting each component, until neither helps or `known` is reached."""
    for _ in range(_MAX_ROUNDS):
        before = state
        for k in reversed(range(len(state.r))):
            if k < len(state.r) < state.model.n_components:
                moved = _part_to_move(ascent, state.model, state.r[k], test=False)
                if moved is not None:
                    state = _better(ascent, state, _split(state.r, k, moved))
        if known and len(known.r) == len(state.r) and abs(known.elbo - state.elbo) < _SAME:
            return known
        for k in reversed(range(len(state.r))):
            if len(state.r) > max(k, 1):
                state = _better(ascent, state, _deleted(ascent, state, k))
        if state is before:
            break
    return state


def _split_further(ascent: Ascent, model: Model, r: Array) -> tuple[Model, Array]:
    """Make together all the splits that help on their own points, to save sweeps of big data."""
    for _ in range(_MAX_ROUNDS):
        trial = r
        for k in range(len(r)):
            if len(trial) < model.n_components:
                moved = _part_to_move(ascent, model, r[k], test=True)
                if moved is not None:
                    trial = _split(trial, k, moved)
        if trial is r:
            break
        before = _settle(ascent, model, r)
        after = _better(ascent, before, trial)
        model, r = after.model, after.r
        if after is before:
            break
    return model, r


def _better(ascent: Ascent, state: State, r: Array) -> State:
    """Where ascent from r leads, if that is higher than `state`; otherwise `state`."""
    previous = -np.inf
    for trial in islice(ascent.sweeps(state.model, r), _MAX_SWEEPS):
        shortfall = state.elbo + _MARGIN - trial.elbo
        if shortfall < 0:
            return _settle(ascent, trial.model, trial.r)
        if shortfall > 15 * (trial.elbo - previous):  # It is unlikely to catch up.
            break
        previous = trial.elbo
    return state


def _deleted(ascent: Ascent, state: State, k: int) -> Array:
    """The responsibilities once component k's points have gone to the others."""
    concentrations = state.q.concentrations.copy()
    concentrations[k] = 1e-100
    q = replace(state.q, concentrations=concentrations)
    return np.delete(update_responsibilities(ascent.X, q, state.model.rounding), k, axis=0)


def _part_to_move(ascent: Ascent, model: Model, weights: Array, test: bool) -> Indices | None:
    """Some of a component's points. With `test`, two components must beat one on its points."""
    (members,) = (weights > 0.5).nonzero()
    own = replace(ascent, X=ascent.X.take(members, axis=1))
    side = _proposals.best_cut(own.X, model.rounding)
    if side is None:
        return None
    if test:
        whole = _settle(own, model, np.ones((1, len(members))))
        if len(_better(own, whole, np.array([side, ~side], dtype=float)).r) == 1:
            return None
    # Measured from the first point, the sides do not swap when a column changes sign.
    return members[side != side[0]]


def _split(r: Array, k: int, moved: Indices) -> Array:
    """The responsibilities once a new component has taken some of component k's points."""
    r = np.vstack([r, np.zeros_like(r[k])])
    r[-1, moved], r[k, moved] = r[k, moved], 0
    return r
