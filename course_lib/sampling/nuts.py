"""The no-U-turn sampler, with a unit metric (chapter 17).

Follows Hoffman and Gelman (2014), "The no-U-turn sampler", with the multinomial choice of a state
and the U-turn criterion of Betancourt (2017), "A conceptual introduction to Hamiltonian Monte
Carlo", appendix A.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.chain import Chain
from course_lib.sampling.hamiltonian import DIVERGENCE, energy, integrate, starting_point
from course_lib.sampling.target import Function, Target


class State(NamedTuple):
    """A point of a trajectory."""

    position: Array
    momentum: Array
    force: Array
    log_p: float


class Tree(NamedTuple):
    """A stretch of a trajectory. It grows from its `last` state."""

    first: State
    last: State
    chosen: State  # drawn from its states in proportion to exp(−energy)
    log_weight: float  # log Σ exp(−energy error)
    momentum_sum: Array
    has_ended: bool  # by turning back or diverging, here or in a part


def nuts(
    log_density: Function,
    gradient: Function,
    start: ArrayLike,
    n_draws: int,
    step_size: float,
    rng: int | np.random.Generator | None = None,
    *,
    max_depth: int = 10,
) -> Chain:
    """Hamiltonian Monte Carlo that doubles each trajectory until it turns back.

    Parameters
    ----------
    log_density, gradient : functions
        Each takes an array of shape (dimensions,).
    start : array of shape (dimensions,)
    n_draws : int
    step_size : number
    max_depth : int
        A trajectory is doubled at most this many times.

    Examples
    --------
    >>> chain = nuts(lambda x: -x @ x / 2, lambda x: -x, np.zeros(10), 200, step_size=0.6, rng=0)
    >>> round(chain.draws.var()), bool(chain.divergent.any())
    (1, False)
    """
    target = Target(log_density, start, gradient)
    n_draws = inputs.count(n_draws, "n_draws", least=1)
    step_size = inputs.positive(step_size, "step_size")
    max_depth = inputs.count(max_depth, "max_depth", least=1, most=20)
    rng = np.random.default_rng(rng)

    draws = np.empty((n_draws, len(target.start)))
    acceptance, divergent = np.empty(n_draws), np.empty(n_draws, dtype=bool)
    with np.errstate(all="ignore"):
        x, log_p, force = starting_point(target)
        for i in range(n_draws):
            state = State(x, rng.standard_normal(len(x)), force, log_p)
            trajectory = Trajectory(target.log_density, target.gradient, state, rng)
            x, _, force, log_p = trajectory.draw(step_size, max_depth)
            draws[i], acceptance[i], divergent[i] = x, trajectory.acceptance, trajectory.divergent
    return Chain(draws, acceptance, target.n_gradients, divergent)


class Trajectory:
    """One step of the sampler."""

    def __init__(
        self,
        log_density: Callable[[Array], float],
        gradient: Callable[[Array], Array],
        start: State,
        rng: np.random.Generator,
    ) -> None:
        self._log_density, self._gradient = log_density, gradient
        self._start, self._rng = start, rng
        self._start_energy = energy(start.log_p, start.momentum)
        self._acceptances: list[float] = []
        self.divergent = False

    @property
    def acceptance(self) -> float:
        """The average probability with which its states would be accepted as proposals."""
        return sum(self._acceptances) / max(len(self._acceptances), 1)

    def draw(self, step_size: float, max_depth: int) -> State:
        """Double the trajectory, forwards or backwards at random, and choose one of its states."""
        start = self._start
        tree = Tree(start, start, start, 0.0, start.momentum, False)
        for depth in range(max_depth):
            if self._rng.random() < 0.5:
                tree, step_size = tree._replace(first=tree.last, last=tree.first), -step_size
            new = self._build(tree.last, step_size, depth)
            if new.has_ended:
                break
            # Favouring the new half keeps the target, and moves further from the start.
            tree = self._join(tree, new, log_p_new=new.log_weight - tree.log_weight)
            if tree.has_ended:
                break
        return tree.chosen

    def _build(self, state: State, step_size: float, depth: int) -> Tree:
        """The next 2^depth states after `state`."""
        if depth == 0:
            return self._leaf(state, step_size)
        old = self._build(state, step_size, depth - 1)
        if old.has_ended:
            return old
        new = self._build(old.last, step_size, depth - 1)
        if new.has_ended:
            return new
        return self._join(old, new, new.log_weight - _log_add(old.log_weight, new.log_weight))

    def _leaf(self, state: State, step_size: float) -> Tree:
        new = self._step(state, step_size)
        if new is None:
            return Tree(state, state, state, -math.inf, state.momentum, True)
        error = energy(new.log_p, new.momentum) - self._start_energy
        self._acceptances.append(math.exp(-max(error, 0)))
        self.divergent = error > DIVERGENCE
        return Tree(new, new, new, -error, new.momentum, self.divergent)

    def _step(self, state: State, step_size: float) -> State | None:
        """The next state. A subclass may end the trajectory instead."""
        return self._leapfrog(state, step_size)

    def _leapfrog(self, state: State, step_size: float, n_steps: int = 1) -> State:
        x, p, force = integrate(
            self._gradient, state.position, state.momentum, state.force, step_size, n_steps
        )
        return State(x, p, force, self._log_density(x))

    def _join(self, old: Tree, new: Tree, log_p_new: float) -> Tree:
        """Both as one tree, which takes the new one's chosen state with the given probability."""
        chosen = new.chosen if self._rng.random() < math.exp(min(log_p_new, 0)) else old.chosen
        momentum_sum = old.momentum_sum + new.momentum_sum
        has_turned = _turns(old.first, new.last, momentum_sum)
        # A tree that has gone a whole turn points outwards again. So also test each half
        # together with the nearest state of the other, as Stan does.
        if not has_turned and new.first is not new.last:
            has_turned = _turns(
                old.first, new.first, old.momentum_sum + new.first.momentum
            ) or _turns(old.last, new.last, old.last.momentum + new.momentum_sum)
        log_weight = _log_add(old.log_weight, new.log_weight)
        return Tree(old.first, new.last, chosen, log_weight, momentum_sum, has_turned)


def _turns(first: State, last: State, momentum_sum: Array) -> bool:
    """Whether going on at either end would bring the two ends closer together."""
    return bool(momentum_sum @ first.momentum <= 0 or momentum_sum @ last.momentum <= 0)


def _log_add(a: float, b: float) -> float:
    """log(eᵃ + eᵇ), several times as fast as NumPy's for two numbers."""
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))
