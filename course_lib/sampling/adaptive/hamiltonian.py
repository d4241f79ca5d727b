"""What the two samplers that follow the gradient share (chapter 17).

One step size seldom suits a whole posterior. So after warm-up, a move whose energy error is large
is made again in shorter steps. To keep detailed balance, that counts only if the move back would
be made in shorter steps too. This is a simple form of the delayed rejection of Modi, Barnett and
Carpenter, "Delayed rejection Hamiltonian Monte Carlo for sampling multiscale distributions".
"""

import numpy as np

from course_lib._numerics.inputs import Array
from course_lib.sampling.adaptive.metric import Metric
from course_lib.sampling.adaptive.samplers import Iteration, Sampler
from course_lib.sampling.adaptive.step_size import DualAveraging
from course_lib.sampling.target import Target

#: Each step of a move that is made again is divided into this many.
N_SUBSTEPS = 4
#: If its energy error is still beyond this, it counts as divergent.
LARGE_ERROR = 4.0


class HamiltonianSampler(Sampler):
    """A sampler with a step size, which it tunes."""

    _ACCEPTANCE = 0.8

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        super().__init__(target, rng)
        self.use_metric(self.metric)

    def use_metric(self, metric: Metric) -> None:
        self.metric = metric
        for_a_standard_normal = len(self.target.start) ** -0.25
        self._tuner = DualAveraging(for_a_standard_normal, self._ACCEPTANCE)

    @property
    def step_size(self) -> float:
        return self._tuner.step_size if self.is_tuning else self._tuner.average

    @property
    def max_depth(self) -> int:
        """With a good metric, few trajectories need 2⁸ steps. Tuning makes do with 2⁶."""
        return 6 if self.is_tuning else 8

    def evaluate(self, positions: Array) -> Iteration:
        log_densities = self.target.log_densities(positions)
        gradients = self.target.gradients(positions)
        log_densities[~np.isfinite(gradients).all(axis=1)] = -np.inf
        return Iteration(positions, log_densities, gradients, np.zeros(len(positions), dtype=bool))
