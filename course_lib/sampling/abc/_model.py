"""The user's prior and simulator, checked, behind methods that work on many draws at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array

#: The most simulations that one call of a vectorised simulator is asked for.
BATCH = 50_000


class Prior:
    """Independent parameters, each with a SciPy distribution."""

    def __init__(self, prior: Any) -> None:
        self._parts = list(prior) if isinstance(prior, list | tuple) else [prior]
        if not self._parts:
            raise ValueError("prior must have at least one distribution")
        self.bounds = np.array([_support(part) for part in self._parts])
        self.whole = np.array([hasattr(part, "logpmf") for part in self._parts])

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """Shape (n, d)."""
        columns = [part.rvs(size=n, random_state=rng) for part in self._parts]
        draws = inputs.numbers(np.column_stack(columns), "a draw from prior")
        if (draws[:, self.whole] % 1).any():
            raise ValueError("a discrete prior must give whole numbers; rescale them in simulate")
        return draws

    def log_density(self, draws: Array) -> Array:
        """Shape (n,); −inf outside the support."""
        total = np.zeros(len(draws))
        for part, whole, column in zip(self._parts, self.whole, draws.T):
            total += part.logpmf(column) if whole else part.logpdf(column)
        return total


def _support(part: Any) -> Array:
    try:
        ends = np.array(part.support(), dtype=float)
    except (AttributeError, TypeError):
        ends = np.empty(0)
    if ends.shape != (2,) or not hasattr(part, "rvs"):
        raise ValueError(
            "prior must be a SciPy distribution of one number, such as scipy.stats.norm(0, 1), "
            f"or a list with one for each parameter, not {type(part).__name__}"
        )
    if np.isnan(ends).any():
        raise ValueError("prior has a distribution whose arguments are not valid")
    return ends


class Model:
    """A prior, a simulator and the observed summaries. It counts the simulations."""

    def __init__(
        self, simulate: Callable[..., ArrayLike], prior: Any, observed: ArrayLike, vectorized: bool
    ) -> None:
        if not callable(simulate):
            raise ValueError(f"simulate must be a function, not {type(simulate).__name__}")
        self.prior = Prior(prior)
        self.observed = inputs.vector(observed, "observed").copy()
        if not self.observed.size:
            raise ValueError("observed must hold at least one summary")
        self._simulate, self._vectorized = simulate, vectorized
        self.n_simulations = self.n_failed = 0

    def simulate(self, draws: Array, rng: np.random.Generator) -> Array:
        """Summaries of shape (n, k), for draws of shape (n, d)."""
        summaries = np.empty((len(draws), len(self.observed)))
        # astype copies, so that a simulator cannot change the draws.
        columns = [c.astype(int if whole else float) for c, whole in zip(draws.T, self.prior.whole)]
        if self._vectorized:
            for start in range(0, len(draws), BATCH):
                batch = [column[start : start + BATCH] for column in columns]
                summaries[start : start + BATCH] = self._call(batch, len(batch[0]), rng)
        else:
            for i, parameters in enumerate(zip(*columns)):
                summaries[i] = self._call([value.item() for value in parameters], 1, rng)[0]
        self.n_simulations += len(draws)
        self.n_failed += int((~np.isfinite(summaries).all(axis=1)).sum())
        return summaries

    def _call(self, parameters: list[Any], n: int, rng: np.random.Generator) -> Array:
        returned = self._simulate(*parameters, rng)
        if returned is None:
            raise ValueError("simulate returned None; for a simulation that fails, return NaN")
        try:
            result = np.asarray(returned, dtype=float)
        except (TypeError, ValueError) as error:
            raise ValueError(f"simulate must return an array of numbers: {error}") from None
        k = len(self.observed)
        if self._vectorized:
            if result.shape == (n, k) or (k == 1 and result.shape == (n,)):
                return result.reshape(n, k)
        elif result.size == k:
            return result.reshape(1, k)
        elif result.size == 1 and np.isnan(result).all():
            return np.full((1, k), np.nan)
        wanted = (n, k) if self._vectorized else (k,)
        raise ValueError(
            f"simulate must return shape {wanted}, to match observed, but returned {result.shape}"
        )

    def failures(self) -> list[str]:
        """A sentence about the simulations that gave no numbers, if there were any."""
        if not self.n_failed:
            return []
        return [
            f"simulate returned NaN or infinity in {self.n_failed:,} of {self.n_simulations:,} "
            "simulations. They were rejected, which is right only if they could not have "
            "matched the data."
        ]
