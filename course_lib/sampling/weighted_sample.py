"""Independent draws with weights, and the estimates that they give.

Follows the chapter "Monte Carlo", in its section on importance sampling.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.sampling.weights import effective_size_of_weights, resample


@dataclass(frozen=True, eq=False, repr=False)
class WeightedSample:
    """What `importance_sample` and `rejection_sample` return.

    Attributes
    ----------
    draws : array of shape (n, dimensions)
    weights : array of shape (n,)
        They sum to 1, and every estimate of an expectation uses them. They are equal after
        rejection sampling.
    log_weights : array of shape (n,)
        The logarithms of the raw weights, neither smoothed nor normalised.
    log_evidence, log_evidence_error : float
        The log of an estimate of the target's normalising constant, and its standard error. It is
        the log marginal likelihood if the log density is log prior plus log likelihood, with no
        constant left out.
    pareto_k : float
        k̂ for the raw weights.
    n_proposals : int
        How many draws from the proposal it took.
    problems : tuple of str
        Reasons not to trust the sample; empty if none was found.
    """

    draws: Array
    weights: Array
    log_weights: Array
    log_evidence: float
    log_evidence_error: float
    pareto_k: float
    n_proposals: int
    problems: tuple[str, ...]

    @property
    def effective_size(self) -> float:
        """Roughly how many draws from the target these are worth, judged by the raw weights."""
        return effective_size_of_weights(self.log_weights)

    @property
    def acceptance_rate(self) -> float:
        """The share of the proposals that were kept. Importance sampling keeps them all."""
        return len(self.draws) / self.n_proposals

    @property
    def mean(self) -> Array:
        """The estimate of the target's mean, of shape (dimensions,)."""
        return self.expectation(self.draws)

    @property
    def std(self) -> Array:
        """The estimate of each parameter's standard deviation under the target."""
        return np.sqrt(self.expectation((self.draws - self.mean) ** 2))

    def expectation(self, values: ArrayLike) -> Any:
        """Σ w g(θ), from `values` of g at the draws, of shape (n,) or (n, m)."""
        weights, g = self._with_weight(values)
        return weights @ g

    def standard_error(self, values: ArrayLike) -> Any:
        """√(Σ w² (g(θ) − estimate)²), the Monte Carlo error of `expectation(values)`.

        It tends to be too small if `pareto_k` is above 0.5.
        """
        weights, g = self._with_weight(values)
        return np.sqrt(weights**2 @ (g - weights @ g) ** 2)

    def resample(self, n: int, rng: int | np.random.Generator | None = None) -> Array:
        """`n` equally weighted draws, with repeats, in random order: shape (n, dimensions)."""
        rng = np.random.default_rng(rng)
        with np.errstate(divide="ignore"):
            chosen = resample(np.log(self.weights), n, rng)
        return self.draws[rng.permutation(chosen)]

    def __repr__(self) -> str:
        summary = (
            f"{len(self.draws):,} draws from {self.n_proposals:,} proposals\n"
            f"effective sample size {self.effective_size:,.0f}, Pareto k {self.pareto_k:.2f}\n"
            f"log evidence {self.log_evidence:.3f} ± {self.log_evidence_error:.3f}"
        )
        return "\n".join([summary, *(f"Problem: {problem}" for problem in self.problems)])

    def _with_weight(self, values: ArrayLike) -> tuple[Array, Array]:
        """The positive weights and their values. Outside the target's support g may be NaN."""
        g, n = np.asarray(values), len(self.draws)
        if g.ndim not in (1, 2) or len(g) != n:
            raise ValueError(f"values must have shape ({n},) or ({n}, m), not {g.shape}")
        positive = self.weights > 0
        return self.weights[positive], inputs.numbers(g[positive], "values")
