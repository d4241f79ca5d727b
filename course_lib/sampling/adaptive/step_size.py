"""Tuning the step size by dual averaging (chapter 17).

Follows Hoffman and Gelman (2014), "The no-U-turn sampler", section 3.2, with their constants.
"""

import math


class DualAveraging:
    """Seeks the step size at which the acceptance probability averages `wanted`."""

    def __init__(self, step_size: float, wanted: float) -> None:
        self.step_size = step_size  # to try next
        self._wanted, self._count, self._shortfall = wanted, 0, 0.0
        self._log_centre = self._log_average = math.log(step_size)

    def update(self, acceptance: float) -> None:
        """Shorten the step if too little has been accepted so far, and lengthen it if too much."""
        self._count += 1
        t = self._count
        self._shortfall += (self._wanted - acceptance - self._shortfall) / (t + 10)
        log_step = self._log_centre - math.sqrt(t) / 0.05 * self._shortfall
        log_step = min(max(log_step, -200), 200)  # No step is too long for a flat target.
        self._log_average += (log_step - self._log_average) * t**-0.75
        self.step_size = math.exp(log_step)

    @property
    def average(self) -> float:
        """The step size to keep: an average of those tried, with most weight on the latest."""
        return math.exp(self._log_average)
