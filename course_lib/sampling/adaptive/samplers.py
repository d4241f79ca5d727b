"""What `sample` asks of a sampler, which advances several chains with one metric."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics.inputs import Array
from course_lib.sampling.adaptive.metric import Metric, unit_metric
from course_lib.sampling.slice import MOST_WIDTHS, slice_step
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
        # A chain that is still low down has a vast slice. One leap across it could land where
        # rounding has made nonsense of the log density, as in a difference of two huge numbers.
        most = 2 if self.is_tuning else MOST_WIDTHS
        positions, log_densities = [], []
        for x, log_p in zip(now.positions, now.log_densities):
            for axis in axes:
                x, log_p, _ = slice_step(self.target.log_density, x, log_p, axis, self.rng, most)
            positions.append(x)
            log_densities.append(log_p)
        return Iteration(np.array(positions), np.array(log_densities), None, now.divergent)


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
