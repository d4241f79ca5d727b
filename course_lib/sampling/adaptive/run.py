"""The chains as they run: where they are, and the draws that are being kept."""

import numpy as np

from course_lib._numerics.inputs import Array
from course_lib.sampling.adaptive.progress import Progress
from course_lib.sampling.adaptive.samplers import Iteration, Sampler


class Run:
    """Whenever it is interrupted, `kept` holds whole iterations of the present stage."""

    def __init__(self, sampler: Sampler, start: Iteration, progress: Progress) -> None:
        self.sampler, self.now, self._progress = sampler, start, progress
        self.kept: list[Iteration] = []
        self.n_discarded = 0

    def discard(self) -> None:
        """Count the iterations so far as warm-up."""
        self.n_discarded, self.kept = self.n_discarded + len(self.kept), []
        self.sampler.target.n_undefined = 0

    def advance(self, until: int) -> None:
        """Go on until that many iterations are kept."""
        while len(self.kept) < until:
            self.now = self.sampler.step(self.now)
            self.sampler.target.check_is_proper(self.now.positions)
            self.kept.append(self.now)
            if self.sampler.is_tuning:
                self._progress.show(f"warming up: {self.n_discarded + len(self.kept)} iterations")
            else:
                self._progress.show(f"sampling: {len(self.kept)} of {until} draws in each chain")

    def stacked(self, field: str) -> Array:
        """A field of the kept iterations, with chains on the first axis and draws on the second."""
        return np.stack([getattr(each, field) for each in self.kept], axis=1)
