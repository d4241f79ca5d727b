"""Coordinate ascent for a Gaussian mixture: the algorithm of the book's section 21.6."""

from collections.abc import Iterator
from dataclasses import dataclass

from course_lib._numerics.inputs import Array
from course_lib.approximate.mixture import updates
from course_lib.approximate.mixture._empirical_bayes import improve_prior
from course_lib.approximate.mixture.updates import Model

_EMPTY = 1e-10  # a component's share of the points


@dataclass(frozen=True, eq=False)
class State:
    """Responsibilities of shape (components, n), the factors that they imply, and the ELBO."""

    model: Model
    r: Array
    q: updates.Factors
    elbo: float


@dataclass(frozen=True, eq=False)
class Ascent:
    """The data, of shape (d, n). The prior is learnt too, unless `least_variances` is None."""

    X: Array
    least_variances: Array | None

    def sweeps(self, model: Model, r: Array) -> Iterator[State]:
        """Alternate the updates, from the responsibilities r, for as long as the caller asks."""
        while True:
            seen = updates.statistics(self.X, r, model.rounding)
            if self.least_variances is not None:
                model = improve_prior(model, seen, self.least_variances)
            q = updates.update_factors(model, seen)
            yield State(model, r, q, updates.elbo(model, q, r))
            r = updates.update_responsibilities(self.X, q, model.rounding)
            if not (occupied := r.sum(axis=1) > _EMPTY).all():
                r = r[occupied]

    def run(
        self, model: Model, r: Array, tolerance: float, max_iterations: int
    ) -> tuple[State, list[float], bool]:
        """Sweep until the gain is under `tolerance` a point.

        Returns the last state, every ELBO, and whether it converged.
        """
        elbos: list[float] = []
        for state in self.sweeps(model, r):
            elbos.append(state.elbo)
            converged = len(elbos) > 1 and elbos[-1] - elbos[-2] < tolerance * self.X.shape[1]
            if converged or len(elbos) == max_iterations:
                break
        return state, elbos, converged
