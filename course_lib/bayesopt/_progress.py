"""Printing a line for each evaluation of a search."""

import time

import numpy as np

from course_lib._terminal import is_watched
from course_lib.bayesopt.search import Search

_QUIET_SECONDS = 5


class Progress:
    """Prints always, never, or (if `wanted` is None) when someone is watching a slow search."""

    def __init__(self, wanted: bool | None, budget: int, n_resumed: int) -> None:
        self._wanted, self._budget, self._n_shown = wanted, budget, n_resumed
        self._start = time.monotonic()

    def show(self, search: Search) -> None:
        """Print the evaluations that have not been printed yet."""
        if self._is_due():
            for i in range(self._n_shown, len(search.steps)):
                print(self._line(search, i), flush=True)
            self._n_shown = len(search.steps)

    def _is_due(self) -> bool:
        if self._wanted is not None:
            return self._wanted
        return is_watched() and time.monotonic() - self._start > _QUIET_SECONDS

    def _line(self, search: Search, i: int) -> str:
        step, best = search.steps[i], np.fmax.reduce(search.values[: i + 1])
        count = f"{i + 1:>{len(str(self._budget))}}/{self._budget}"
        outcome = "failed" if np.isnan(step.value) else f"{step.value:.6g}"
        leader = "none" if np.isnan(best) else f"{best:.6g}"
        x = ", ".join(f"{v:.16g}" if v.is_integer() else f"{v:.4g}" for v in step.x.tolist())
        return f"{count}  {outcome:>12}  best {leader:<12}  at {x}"
