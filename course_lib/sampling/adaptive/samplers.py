"""The three samplers that `sample` chooses from. Each advances several chains, with one metric."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics.inputs import Array
from course_lib.sampling.adaptive.metric import Metric, unit_metric
from course_lib.sampling.adaptive.step_size import DualAveraging
from course_lib.sampling.hamiltonian import DIVERGENCE, integrate
from course_lib.sampling.nuts import State, Trajectory
from course_lib.sampling.slice import slice_step
from course_lib.sampling.target import Target


class Iteration(NamedTuple):
    """Where the chains are, with a row for each."""

    positions: Array
    log_densities: Array
    gradients: Array | None
    divergent: NDArray[np.bool_]


class Sampler(ABC):
    """While `is_tuning`, a sampler changes its own settings, and its draws are not exact."""

    method: str

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self.target, self.rng = target, rng
        self.metric = unit_metric(len(target.start))
        self.is_tuning = True

    @abstractmethod
    def evaluate(self, positions: Array) -> Iteration:
        """Chains that stand at these positions."""

    @abstractmethod
    def step(self, now: Iteration) -> Iteration:
        """Move every chain once."""

    def use_metric(self, metric: Metric) -> None:
        self.metric = metric


class SliceSampler(Sampler):
    """Slice sampling along each of the metric's axes in turn."""

    method = "slice sampling"
    _WIDTH = 4.0  # in standard deviations: the fewest evaluations for a Gaussian

    def evaluate(self, positions: Array) -> Iteration:
        divergent = np.zeros(len(positions), dtype=bool)
        return Iteration(positions, self.target.log_densities(positions), None, divergent)

    def step(self, now: Iteration) -> Iteration:
        axes = self._WIDTH * self.metric.to_parameters(np.eye(now.positions.shape[1]))
        positions, log_densities = [], []
        for x, log_p in zip(now.positions, now.log_densities):
            for axis in axes:
                x, log_p, _ = slice_step(self.target.log_density, x, log_p, axis, self.rng)
            positions.append(x)
            log_densities.append(log_p)
        return Iteration(np.array(positions), np.array(log_densities), None, now.divergent)


class HamiltonianSampler(Sampler):
    """What the two samplers that follow the gradient share: a step size, and its tuning."""

    _ACCEPTANCE = 0.8

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        super().__init__(target, rng)
        self.step_scale = 1.0  # Lowered if trajectories diverge.
        self.use_metric(self.metric)

    def use_metric(self, metric: Metric) -> None:
        self.metric = metric
        for_a_standard_normal = len(self.target.start) ** -0.25
        self._tuner = DualAveraging(for_a_standard_normal, self._ACCEPTANCE)

    @property
    def step_size(self) -> float:
        return self._tuner.step_size if self.is_tuning else self._tuner.average * self.step_scale

    @property
    def max_depth(self) -> int:
        """With a good metric, few trajectories need 2⁸ steps. Tuning makes do with 2⁶."""
        return 6 if self.is_tuning else 8

    def evaluate(self, positions: Array) -> Iteration:
        log_densities = self.target.log_densities(positions)
        gradients = self.target.gradients(positions)
        log_densities[~np.isfinite(gradients).all(axis=1)] = -np.inf
        return Iteration(positions, log_densities, gradients, np.zeros(len(positions), dtype=bool))


class NutsSampler(HamiltonianSampler):
    """The no-U-turn sampler, one chain after another."""

    method = "NUTS"

    def step(self, now: Iteration) -> Iteration:
        assert now.gradients is not None
        moves = map(self._move, now.positions, now.log_densities, now.gradients)
        positions, log_densities, gradients, divergent, acceptance = map(np.array, zip(*moves))
        if self.is_tuning:
            self._tuner.update(acceptance.mean())
        return Iteration(positions, log_densities, gradients, divergent)

    def _move(
        self, x: Array, log_p: float, gradient: Array
    ) -> tuple[Array, float, Array, bool, float]:
        metric, target = self.metric, self.target

        def log_density(z: Array) -> float:
            return target.log_density(x + metric.to_parameters(z))

        def force(z: Array) -> Array:
            return metric.force(target.gradient(x + metric.to_parameters(z)))

        start = State(
            np.zeros(len(x)), self.rng.standard_normal(len(x)), metric.force(gradient), log_p
        )
        trajectory = Trajectory(log_density, force, start, self.rng)
        end = trajectory.draw(self.step_size, self.max_depth)
        position = x + metric.to_parameters(end.position)
        gradient = metric.gradient(end.force)
        return position, end.log_p, gradient, trajectory.divergent, trajectory.acceptance


class CheesSampler(HamiltonianSampler):
    """Hamiltonian Monte Carlo with all the chains in one array, so all take as many steps.

    The length of a trajectory is random, up to a limit that is tuned by the ChEES criterion of
    Hoffman, Radul and Sountsov (2021), "An adaptive-MCMC scheme for setting trajectory lengths in
    Hamiltonian Monte Carlo".
    """

    method = "HMC with ChEES"

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        super().__init__(target, rng)
        self._longest = 2.25  # the best for a standard normal
        self._mean_square_slope = 0.0

    def step(self, now: Iteration) -> Iteration:
        assert now.gradients is not None
        metric, target, x = self.metric, self.target, now.positions

        def force(z: Array) -> Array:
            return metric.force(target.gradients(x + metric.to_parameters(z)))

        n_steps = int(
            min(1 + self.rng.random() * self._longest / self.step_size, 2**self.max_depth)
        )
        # Varying the step keeps a trajectory from coming back to its start every time.
        step_size = self.step_size * self.rng.uniform(0.8, 1.1)
        p = self.rng.standard_normal(x.shape)
        z, p_new, forces = integrate(
            force, np.zeros_like(x), p, metric.force(now.gradients), step_size, n_steps
        )
        x_new = x + metric.to_parameters(z)
        log_p_new = target.log_densities(x_new)

        energy_error = (p_new**2 - p**2).sum(axis=1) / 2 - (log_p_new - now.log_densities)
        divergent = ~(energy_error < DIVERGENCE)
        acceptance = np.where(divergent, 0, np.exp(-np.maximum(energy_error, 0)))
        if self.is_tuning:
            self._tuner.update(acceptance.mean())
            self._tune_length(x, z, p_new, acceptance, step_size * n_steps)

        proposed = Iteration(x_new, log_p_new, metric.gradient(forces), divergent)
        accepted = self.rng.random(len(x)) < acceptance
        return where(accepted, proposed, now)._replace(divergent=divergent)

    def _tune_length(self, x: Array, z: Array, p: Array, acceptance: Array, time: float) -> None:
        """Climb the mean square of the change in the squared distance from the centre."""
        moved = acceptance > 0
        before = self.metric.to_axes(x - x.mean(axis=0))[moved]
        after = before + z[moved]
        change = (after**2 - before**2).sum(axis=1)
        slope = time * acceptance[moved] @ (change * (after * p[moved]).sum(axis=1))
        if np.isfinite(slope**2) and slope != 0:
            # As in RMSProp, the slope is measured against its recent size.
            self._mean_square_slope += (slope**2 - self._mean_square_slope) * 0.1
            self._longest *= np.exp(0.05 * slope / np.sqrt(self._mean_square_slope))
            self._longest = float(np.clip(self._longest, 1.0, 20.0))


def where(chosen: NDArray[np.bool_], new: Iteration, old: Iteration) -> Iteration:
    """The chosen chains of `new`, and the others of `old`."""
    gradients = None
    if new.gradients is not None and old.gradients is not None:
        gradients = np.where(chosen[:, None], new.gradients, old.gradients)
    return Iteration(
        np.where(chosen[:, None], new.positions, old.positions),
        np.where(chosen, new.log_densities, old.log_densities),
        gradients,
        old.divergent,
    )
