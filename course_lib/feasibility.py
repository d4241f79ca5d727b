"""Where a function's evaluation is likely to succeed (chapter 14)."""

from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_ndtr

from course_lib._inputs import Array
from course_lib.surrogate import TunedProcess

# Even odds would be too bold. The objective's surrogate learns nothing from a failure, so a
# region that fails keeps its promise, and the search would go on probing its edge.
_MARGIN, _CAUTION = 0.95, 10


class Feasibility:
    """A second regression, on +1 for each success and −1 for each failure.

    Failures that gather in a region bend it down there. Failures at random pass for noise,
    which lowers it everywhere alike.
    """

    def __init__(self, bounds: ArrayLike, log_scale: ArrayLike) -> None:
        self._labels = TunedProcess(bounds, log_scale, warp=False)
        self._seen, self._usual = 0, 1.0

    def given(self, xs: Array, worked: NDArray[np.bool_]) -> Self:
        """The belief after the whole history, of which it has seen the start."""
        if worked.all():
            return self
        new, after = slice(self._seen, None), copy(self)
        after._labels = self._labels.update(xs[new], np.where(worked[new], 1, -1))
        after._seen = len(xs)
        after._usual = float(np.median(after._labels.predict_latent(xs[worked]).mean))
        return after

    def log_weight(self, X: Array) -> Array:
        """What to add to the log expected improvement, for each row of X."""
        if not self._seen:
            return np.zeros(len(X))
        label = self._labels.predict_latent(X)
        spread = np.sqrt(label.variance + self._labels.noise_variance)
        return _CAUTION * log_ndtr((label.mean - _MARGIN) / spread)

    def is_promising(self, X: Array) -> NDArray[np.bool_]:
        """Whether each row of X is nearly as likely to succeed as a typical success was."""
        if not self._seen:
            return np.ones(len(X), dtype=bool)
        return self._labels.predict_latent(X).mean > self._usual - 0.25
