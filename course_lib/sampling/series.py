"""A series of observations, which may have gaps."""

from typing import Any

import numpy as np

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array


def observations(y: Any) -> Array:
    """A copy of shape (times,) or (times, p), with NaN wherever a value is missing or masked."""
    try:
        if hasattr(y, "isna") and hasattr(y, "to_numpy"):  # pandas has its own missing value.
            y = y.astype(object).to_numpy(na_value=np.nan)
        masked: Any = np.ma.asarray(y)
        if masked.dtype.kind not in "biufO":
            raise TypeError(f"its dtype is {masked.dtype}")
        series = np.array(masked.astype(float).filled(np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must be a regular array of real numbers: {error}") from None
    inputs.numbers(series[~np.isnan(series)], "y")
    if series.ndim > 2 or series.size == 0:
        raise ValueError(f"y must have a value or a row for each time, not shape {series.shape}")
    if series.ndim == 2 and series.shape[1] > 1:
        return series
    return series.reshape(-1)
