"""What one run of a Markov chain returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics.inputs import Array


@dataclass(frozen=True, eq=False)
class Chain:
    """One run of a sampler with fixed settings. Nothing has been dropped as warm-up.

    Attributes
    ----------
    draws : array of shape (draws, dimensions)
        The state after each step.
    acceptance : array of shape (draws,)
        The probability with which each step's proposal was accepted.
    n_evaluations : int
        Of the gradient, if the sampler uses one, and otherwise of the log density.
    divergent : Boolean array of shape (draws,)
        Whether each step's trajectory diverged. Only Hamiltonian samplers have trajectories.
    """

    draws: Array
    acceptance: Array
    n_evaluations: int
    divergent: NDArray[np.bool_]

    @property
    def acceptance_rate(self) -> float:
        """The expected share of proposals that were accepted."""
        return float(self.acceptance.mean())
