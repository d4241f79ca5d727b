"""Points under a tempered posterior, prior × likelihood^β, and a Metropolis step for all at once.

Shared by tempered SMC and parallel tempering.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array

Function = Callable[[Array], Any]


@dataclass(frozen=True, eq=False)
class Population:
    """A row for each point, with the two log densities there."""

    points: Array
    log_prior: Array
    log_likelihood: Array

    def take(self, rows: NDArray[np.intp]) -> "Population":
        """The points in these rows, which may repeat."""
        return Population(self.points[rows], self.log_prior[rows], self.log_likelihood[rows])

    def log_density(self, beta: float | Array) -> Array:
        """At β = 0 this is the prior, even where the likelihood is zero."""
        return self.log_prior + beta * np.where(beta > 0, self.log_likelihood, 0)


class TemperedModel:
    """The caller's log prior and log likelihood, checked at every call."""

    def __init__(self, log_prior: Function, log_likelihood: Function, vectorized: bool) -> None:
        self._functions = {"log_prior": log_prior, "log_likelihood": log_likelihood}
        for name, function in self._functions.items():
            if not callable(function):
                raise ValueError(f"{name} must be a function, not {type(function).__name__}")
        self._vectorized = vectorized
        self.n_evaluations = 0

    def evaluate(self, points: Array) -> Population:
        """The likelihood is asked for only where the prior is positive."""
        log_prior = self._call("log_prior", points)
        log_prior[np.isnan(log_prior)] = -np.inf  # such as the logarithm of a negative scale
        inside = log_prior > -np.inf
        log_likelihood = np.full(len(points), -np.inf)
        if inside.any():
            log_likelihood[inside] = self._call("log_likelihood", points[inside])
            self.n_evaluations += int(inside.sum())
        for name, values in [("log_prior", log_prior), ("log_likelihood", log_likelihood)]:
            if not values.max() < np.inf:
                i = np.argmin(values < np.inf)
                raise ValueError(
                    f"{name} is {values[i]} at {points[i]}, which the prior allows; "
                    "it must be finite, or -inf where the density is zero"
                )
        return Population(points, log_prior, log_likelihood)

    def metropolis_step(
        self, current: Population, steps: Array, beta: float | Array, rng: np.random.Generator
    ) -> tuple[Population, NDArray[np.bool_]]:
        """Propose to add `steps`, drawn from a symmetric distribution. Also says who moved."""
        proposed = self.evaluate(current.points + steps)
        log_ratio = proposed.log_density(beta) - current.log_density(beta)
        moved = -rng.standard_exponential(len(steps)) < log_ratio  # the log of a uniform draw
        after = Population(
            np.where(moved[:, None], proposed.points, current.points),
            np.where(moved, proposed.log_prior, current.log_prior),
            np.where(moved, proposed.log_likelihood, current.log_likelihood),
        )
        return after, moved

    def _call(self, name: str, points: Array) -> Array:
        function, n = self._functions[name], len(points)
        points = points.copy()  # The function might change its argument.
        with np.errstate(all="ignore"):
            if self._vectorized:
                values = np.array(function(points), dtype=float)
            else:
                values = np.array([np.ravel(function(point)) for point in points], dtype=float)
        if values.size != n:
            raise ValueError(
                f"{name} must return one number for each point, but gave {values.size} for {n} "
                f"points, with vectorized={self._vectorized}"
            )
        return values.reshape(n)


def ladder(inverse_temperatures: ArrayLike) -> Array:
    """Checked values of β, in rising order and ending at 1."""
    name = "inverse_temperatures"
    betas = np.sort(inputs.unit_interval(inputs.vector(inverse_temperatures, name), name))
    if len(betas) == 0 or betas[-1] < 1 - 1e-12:
        raise ValueError(f"{name} must include 1, which is the posterior")
    betas[-1] = 1
    if (np.diff(betas) == 0).any():
        raise ValueError(f"{name} must all differ")
    return betas
