"""The no-U-turn sampler, with a metric and a tuned step size (chapter 17)."""

import numpy as np

from course_lib._numerics.inputs import Array
from course_lib.sampling.adaptive.hamiltonian import LARGE_ERROR, N_SUBSTEPS, HamiltonianSampler
from course_lib.sampling.adaptive.samplers import Iteration
from course_lib.sampling.hamiltonian import energy
from course_lib.sampling.nuts import State, Trajectory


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
        kind = Trajectory if self.is_tuning else CarefulTrajectory
        trajectory = kind(log_density, force, start, self.rng)
        end = trajectory.draw(self.step_size, self.max_depth)
        position = x + metric.to_parameters(end.position)
        gradient = metric.gradient(end.force)
        return position, end.log_p, gradient, trajectory.divergent, trajectory.acceptance


class CarefulTrajectory(Trajectory):
    """Takes a step again in parts if its energy error is large, and diverges if it still is."""

    def _step(self, state: State, step_size: float) -> State | None:
        new = self._leapfrog(state, step_size)
        if _is_accurate(state, new):
            return new
        new = self._leapfrog(state, step_size / N_SUBSTEPS, N_SUBSTEPS)
        if not _is_accurate(state, new):
            self.divergent = True
            return None
        return new if _would_step_back(new, self._leapfrog(new, -step_size)) else None


def _would_step_back(new: State, one_step_back: State) -> bool:
    """The step back is taken in parts, and so retraces this one, only if it is inaccurate too."""
    return not _is_accurate(new, one_step_back)


def _is_accurate(before: State, after: State) -> bool:
    error = energy(after.log_p, after.momentum) - energy(before.log_p, before.momentum)
    return abs(error) < LARGE_ERROR
