"""The diagnostics that draws must pass, and what to say when they don't (chapters 16 and 17).

The thresholds are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics.inputs import Array
from course_lib.sampling import diagnostics

LARGEST_RHAT = 1.01
FEWEST_EFFECTIVE_DRAWS = 400
FEWEST_DRAWS_TO_JUDGE = 10


class Convergence(NamedTuple):
    """Each has a value for each parameter."""

    rhat: Array
    bulk_size: Array
    tail_size: Array

    @classmethod
    def of(cls, draws: Array) -> "Convergence":
        """Of draws of shape (chains, draws, dimensions). NaN if there are too few to judge."""
        if draws.shape[1] < FEWEST_DRAWS_TO_JUDGE:
            return cls(*np.full((3, draws.shape[2]), np.nan))
        return cls(
            np.asarray(diagnostics.rhat(draws)),
            np.asarray(diagnostics.effective_sample_size(draws, "bulk")),
            np.asarray(diagnostics.effective_sample_size(draws, "tail")),
        )

    @property
    def effective_size(self) -> Array:
        return np.minimum(self.bulk_size, self.tail_size)

    @property
    def passes(self) -> bool:
        agree = self.rhat <= LARGEST_RHAT
        return bool((agree & (self.effective_size >= FEWEST_EFFECTIVE_DRAWS)).all())


def of_convergence(found: Convergence, names: Sequence[str], has_gradient: bool) -> list[str]:
    """Sentences on a high R̂ and on too few effective draws."""
    if np.isnan(found.rhat).all():
        return ["There are too few draws to judge. Raise n_draws."]
    problems = []
    if (disagree := found.rhat > LARGEST_RHAT).any():
        problems.append(
            f"The chains disagree on {_listed(names, disagree)}: R-hat is up to "
            f"{found.rhat.max():.3f}, and should be at most {LARGEST_RHAT}. Look at a trace plot. "
            "If the chains are in different modes, try tempered_smc; if they drift, check that "
            "the posterior is proper; if they stick, as in a hierarchical model, try a non-centred "
            "parameterisation; otherwise raise n_draws."
        )
    if (too_few := found.effective_size < FEWEST_EFFECTIVE_DRAWS).any():
        remedy = "reparameterise the model" if has_gradient else "give a gradient"
        problems.append(
            f"There are too few effective draws of {_listed(names, too_few)}: as few as "
            f"{found.effective_size.min():.0f}, where {FEWEST_EFFECTIVE_DRAWS} are needed. "
            f"Raise n_draws, or {remedy}."
        )
    return problems


def of_divergences(divergent: NDArray[np.bool_]) -> list[str]:
    if not divergent.any():
        return []
    return [
        f"{divergent.sum()} of {divergent.size} trajectories were divergent, even with shorter "
        "steps, so part of the posterior may be missing. See where in a pair plot. Try a "
        "non-centred parameterisation, and transform any parameter that has a bound."
    ]


def of_undefined_points(count: int, last_failure: str) -> list[str]:
    if count == 0:
        return []
    cause = f"raised an error ({last_failure})" if last_failure else "was NaN or +inf"
    return [
        f"log_density {cause} at {count} proposed points, which were taken to be impossible. "
        "If they are, return -inf there; if not, the draws leave them out."
    ]


def of_interruption(was_warming_up: bool, n_draws: int) -> list[str]:
    if was_warming_up:
        return [
            "Sampling was interrupted during warm-up. These draws show where the chains had got "
            "to, and are not draws from the posterior. Run it again."
        ]
    return [f"Sampling was interrupted after {n_draws} draws in each chain."]


def _listed(names: Sequence[str], chosen: NDArray[np.bool_]) -> str:
    found = [name for name, is_chosen in zip(names, chosen) if is_chosen]
    if len(found) > 4:
        return f"{', '.join(found[:3])} and {len(found) - 3} more"
    return ", ".join(found)
