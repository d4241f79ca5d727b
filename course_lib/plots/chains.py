"""Pictures of the draws that `course_lib.sample` returns."""

from collections.abc import Sequence
from typing import Any, Protocol

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from course_lib.plots.style import COLOURS

_MOST_PARAMETERS = 12
_MOST_POINTS = 2000
_CHAIN_COLOURS = [COLOURS[role] for role in ("posterior", "prior", "likelihood", "map")]


class Draws(Protocol):
    """What these figures need of `course_lib.Chains`."""

    @property
    def by_name(self) -> dict[str, NDArray[np.float64]]: ...

    @property
    def divergent(self) -> NDArray[np.bool_]: ...


def trace_plot(chains: Draws, names: Sequence[str] | None = None) -> Figure:
    """For each parameter, the first four chains against time, and every chain's histogram.

    Parameters
    ----------
    chains : what `course_lib.sample` returns
    names : sequence of str, optional
        Up to twelve parameters to show. By default, the first five.
    """
    shown = _chosen(chains, names)
    figure, rows = plt.subplots(
        len(shown),
        2,
        figsize=(6.4, 0.6 + 1.15 * len(shown)),
        sharey="row",
        width_ratios=[5, 1],
        squeeze=False,
        layout="constrained",
    )
    for (trace, histogram), (name, draws) in zip(rows, shown.items()):
        for ax in trace, histogram:
            ax.set_prop_cycle(color=_CHAIN_COLOURS)
        trace.plot(draws[: len(_CHAIN_COLOURS)].T, linewidth=0.5, alpha=0.7)
        trace.set_ylabel(name, parse_math=False)
        edges = np.histogram_bin_edges(draws, bins=30)
        for chain in draws:
            histogram.hist(chain, edges, histtype="step", orientation="horizontal", linewidth=0.8)
        histogram.set_xticks([])
    rows[-1, 0].set_xlabel("draw")
    rows[-1, 1].set_xlabel("count")
    return figure


def pair_plot(chains: Draws, names: Sequence[str] | None = None) -> Figure:
    """Each pair of parameters, with crosses where a trajectory diverged, and their histograms.

    Parameters
    ----------
    chains : what `course_lib.sample` returns
    names : sequence of str, optional
        Up to twelve parameters to show. By default, the first five.
    """
    shown = {name: draws.ravel() for name, draws in _chosen(chains, names).items()}
    divergent, n = chains.divergent.ravel(), len(shown)
    some = slice(None, None, 1 + len(divergent) // _MOST_POINTS)
    side = min(6.4, 2.4 * n) if n <= 5 else 1.3 * n
    figure, grid = plt.subplots(
        n, n, figsize=(side, side), sharex="col", squeeze=False, layout="constrained"
    )
    for i, (y_name, y) in enumerate(shown.items()):
        for j, (x_name, x) in enumerate(shown.items()):
            ax: Any = grid[i, j]
            if j > i:
                ax.set_axis_off()
            elif j == i:
                ax.hist(x, bins=30, color=COLOURS["posterior"])
                ax.set_yticks([])
            else:
                ax.scatter(x[some], y[some], s=3, alpha=0.3, lw=0, color=COLOURS["posterior"])
                ax.scatter(x[divergent], y[divergent], s=16, marker="x", lw=1, color="black")
                ax.tick_params(labelleft=j == 0)
            grid[-1, j].set_xlabel(x_name, parse_math=False)
        grid[i, 0].set_ylabel(y_name if i else "count", parse_math=False)
    return figure


def _chosen(chains: Draws, names: Sequence[str] | None) -> dict[str, NDArray[np.float64]]:
    draws = chains.by_name
    if names is None:
        names = list(draws)[:5]
    elif isinstance(names, str):
        names = [names]
    if unknown := [name for name in names if name not in draws]:
        raise ValueError(f"names has {unknown[0]!r}, but the first are {list(draws)[:5]}")
    if not 1 <= len(names) <= _MOST_PARAMETERS:
        raise ValueError(f"names must have from 1 to {_MOST_PARAMETERS} names, not {len(names)}")
    return {name: draws[name] for name in names}
