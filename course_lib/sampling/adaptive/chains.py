"""What `sample` returns."""

import textwrap
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from course_lib._numerics.inputs import Array
from course_lib.sampling.adaptive.problems import FEWEST_DRAWS_TO_JUDGE, Convergence
from course_lib.sampling.diagnostics import monte_carlo_error

_MOST_ROWS = 40


@dataclass(frozen=True, eq=False, repr=False)
class Chains:
    """Draws from a posterior, without their warm-up. It prints as a table.

    `course_lib.plots` has `trace_plot` and `pair_plot` for it, and
    ``arviz.from_dict(posterior=chains.by_name)`` takes it into ArviZ 0.x.

    Attributes
    ----------
    draws : array of shape (chains, draws, dimensions)
    problems : list of sentences
        Empty if every diagnostic passes.
    names : list of the parameters' names
    divergent : Boolean array of shape (chains, draws)
    method : str
    n_warm_up : int
        The iterations that were discarded from each chain.
    n_evaluations : int
        Of the gradient if there is one, and otherwise of the log density. It counts the warm-up.
    """

    draws: Array
    problems: list[str]
    names: list[str]
    divergent: NDArray[np.bool_]
    method: str
    n_warm_up: int
    n_evaluations: int
    _convergence: Convergence

    @property
    def pooled(self) -> Array:
        """All the draws, with shape (chains × draws, dimensions)."""
        return self.draws.reshape(-1, self.draws.shape[2])

    @property
    def by_name(self) -> dict[str, Array]:
        """Each parameter's draws, with shape (chains, draws)."""
        return {name: self.draws[:, :, i] for i, name in enumerate(self.names)}

    def summary(self) -> dict[str, Array]:
        """The columns of the printed table, each with a value for each parameter."""
        errors = np.full(len(self.names), np.nan)
        if self.draws.shape[1] >= FEWEST_DRAWS_TO_JUDGE:
            errors = np.asarray(monte_carlo_error(self.draws))
        low, high = np.quantile(self.pooled, [0.05, 0.95], axis=0)
        return {
            "mean": self.pooled.mean(axis=0),
            "std": self.pooled.std(axis=0),
            "5%": low,
            "95%": high,
            "MC error": errors,
            "bulk ESS": self._convergence.bulk_size,
            "tail ESS": self._convergence.tail_size,
            "R-hat": self._convergence.rhat,
        }

    def __repr__(self) -> str:
        n_chains, n_draws, d = self.draws.shape
        lines = [f"{n_chains} chains of {n_draws} draws, by {self.method}", *self._table()]
        if d > _MOST_ROWS:
            lines.append(f"and {d - _MOST_ROWS} more parameters: see summary()")
        for problem in self.problems:
            lines.append(textwrap.fill(problem, 76, initial_indent="! ", subsequent_indent="  "))
        return "\n".join(lines)

    def _table(self) -> list[str]:
        summary = self.summary()
        rows = [["", *summary]]
        for name, values in zip(self.names[:_MOST_ROWS], zip(*summary.values())):
            mean, std, low, high, error, bulk, tail, rhat = values
            located = [_to_precision(value, std) for value in (mean, std, low, high)]
            rows.append(
                [name, *located, f"{error:.2g}", f"{bulk:.0f}", f"{tail:.0f}", f"{rhat:.3f}"]
            )
        widths = [max(map(len, column)) for column in zip(*rows)]
        return [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in rows
        ]


def _to_precision(value: float, std: float) -> str:
    """With the digits that show `std` to two or three figures."""
    if not 1e-4 < std < 1e6:
        digits = 3 + np.log10(max(abs(value) / std, 1)) if std > 0 else 6
        return f"{value:.{int(digits)}g}"
    return f"{value:.{max(0, 1 - int(np.floor(np.log10(std / 3))))}f}"
