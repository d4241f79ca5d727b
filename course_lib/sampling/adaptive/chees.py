"""Hamiltonian Monte Carlo with all the chains in one array, so all take as many steps.

The length of a trajectory is random, up to a limit that is tuned by the ChEES criterion of Hoffman,
Radul and Sountsov (2021), "An adaptive-MCMC scheme for setting trajectory lengths in Hamiltonian
Monte Carlo".
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics.inputs import Array
from course_lib.sampling.adaptive.hamiltonian import LARGE_ERROR, N_SUBSTEPS, HamiltonianSampler
from course_lib.sampling.adaptive.samplers import Iteration, where
from course_lib.sampling.hamiltonian import DIVERGENCE, integrate
from course_lib.sampling.target import Target

# Limits on the time. The first is about the best for a standard normal.
_SHORTEST, _LONGEST = 2.5, 20.0


class Particles(NamedTuple):
    """A row for each chain. Momenta and forces are along the metric's axes."""

    positions: Array
    momenta: Array
    forces: Array
    log_densities: Array

    @property
    def energies(self) -> Array:
        return (self.momenta**2).sum(axis=1) / 2 - self.log_densities

    def rows(self, chosen: NDArray[np.bool_]) -> "Particles":
        return Particles(*(field[chosen] for field in self))


class CheesSampler(HamiltonianSampler):
    """It calls the gradient once for each leapfrog step of all the chains."""

    method = "HMC with ChEES"
    # Higher than for NUTS, since all the chains wait while one trajectory is made again.
    _ACCEPTANCE = 0.9

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        super().__init__(target, rng)
        self._longest = _SHORTEST
        self._mean_square_slope = 0.0

    def step(self, now: Iteration) -> Iteration:
        assert now.gradients is not None
        time = self.rng.random() * self._longest
        n_steps = int(min(1 + time / self.step_size, 2**self.max_depth))
        # Varying the step keeps a trajectory from coming back to its start every time.
        step_size = self.step_size * self.rng.uniform(0.8, 1.1)
        momenta = self.rng.standard_normal(now.positions.shape)
        start = Particles(
            now.positions, momenta, self.metric.force(now.gradients), now.log_densities
        )

        end = self._leapfrog(start, step_size, n_steps)
        is_reversible = np.ones(len(momenta), dtype=bool)
        again = ~_is_accurate(start, end) & (not self.is_tuning)
        if again.any():
            careful = self._leapfrog(
                start.rows(again), step_size / N_SUBSTEPS, n_steps * N_SUBSTEPS
            )
            is_reversible[again] = _would_step_back(
                careful, self._leapfrog(careful, -step_size, n_steps)
            )
            for field, values in zip(end, careful):
                field[again] = values

        energy_error = end.energies - start.energies
        divergent = ~(energy_error < DIVERGENCE) | (again & (abs(energy_error) > LARGE_ERROR))
        acceptance = np.where(is_reversible & ~divergent, np.exp(-np.maximum(energy_error, 0)), 0)
        if self.is_tuning:
            self._tuner.update(acceptance.mean())
            self._tune_length(start, end, acceptance, step_size * n_steps)

        accepted = self.rng.random(len(momenta)) < acceptance
        gradients = self.metric.gradient(end.forces)
        proposed = Iteration(end.positions, end.log_densities, gradients, divergent)
        return where(accepted, proposed, now)._replace(divergent=divergent)

    def _leapfrog(self, start: Particles, step_size: float, n_steps: int) -> Particles:
        x, metric, target = start.positions, self.metric, self.target

        def force(z: Array) -> Array:
            return metric.force(target.gradients(x + metric.to_parameters(z)))

        z, momenta, forces = integrate(
            force, np.zeros_like(x), start.momenta, start.forces, step_size, n_steps
        )
        positions = x + metric.to_parameters(z)
        return Particles(positions, momenta, forces, target.log_densities(positions))

    def _tune_length(
        self, start: Particles, end: Particles, acceptance: Array, time: float
    ) -> None:
        """Climb the mean square of the change in the squared distance from the centre.

        It is divided here by the root of the time, or else the length could drift up for no gain.
        """
        moved = acceptance > 0
        centre = start.positions.mean(axis=0)
        before = self.metric.to_axes(start.positions[moved] - centre)
        after = self.metric.to_axes(end.positions[moved] - centre)
        change = (after**2 - before**2).sum(axis=1)
        rate_of_change = 2 * (after * end.momenta[moved]).sum(axis=1)
        slope = acceptance[moved] @ (2 * change * rate_of_change * time - change**2 / 2)
        if np.isfinite(slope**2) and slope != 0:
            # As in RMSProp, the slope is measured against its recent size.
            self._mean_square_slope += (slope**2 - self._mean_square_slope) * 0.1
            self._longest *= np.exp(0.025 * slope / np.sqrt(self._mean_square_slope))
            self._longest = float(np.clip(self._longest, _SHORTEST, _LONGEST))


def _is_accurate(start: Particles, end: Particles) -> NDArray[np.bool_]:
    return abs(end.energies - start.energies) < DIVERGENCE


def _would_step_back(end: Particles, back: Particles) -> NDArray[np.bool_]:
    """The move back is made in shorter steps, and so retraces this one, only if it diverges too."""
    return ~_is_accurate(end, back)
