"""Where the demo's simulated, partly right student departs from the solution of ps6."""

import numpy as np
from scipy import stats


def survival(shape, rate, times, failed, horizons):
    return (1 + horizons / (rate + times.sum())) ** -(shape + len(times))


def average_interval(y, m, probability):
    scale = y.std(ddof=1) * np.sqrt((1 + 1 / len(y)) / m)
    return stats.t.interval(probability, len(y) - 1, y.mean(), scale)
