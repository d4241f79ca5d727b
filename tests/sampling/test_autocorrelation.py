"""Against the theory of an autoregression, for which ρₜ = ρᵗ and τ = (1 + ρ) / (1 − ρ)."""

import numpy as np
import pytest
from support import autoregression

from course_lib.sampling.autocorrelation import (
    autocorrelation,
    autocorrelation_time,
    effective_size_for_mean,
)


@pytest.mark.parametrize("rho", [-0.5, 0, 0.5, 0.95])
@pytest.mark.parametrize("shape", [(400_000,), (4, 100_000)])
def test_an_autoregression(rho, shape):
    x = 1e6 + autoregression(np.random.default_rng(0), rho, shape)
    assert autocorrelation(x)[:6] == pytest.approx(rho ** np.arange(6), abs=0.015)
    assert autocorrelation_time(x) == pytest.approx((1 + rho) / (1 - rho), rel=0.2)
    assert effective_size_for_mean(x) == pytest.approx(400_000 * (1 - rho) / (1 + rho), rel=0.2)


def test_the_transform_gives_the_direct_sums():
    x = np.random.default_rng(0).normal(size=51)
    sums = np.correlate(x - x.mean(), x - x.mean(), "full")[50:]
    assert autocorrelation(x) == pytest.approx(sums / sums[0])


def test_chains_that_disagree_are_worth_little():
    x = np.random.default_rng(0).normal([[0], [0], [0], [5]], size=(4, 1000))
    assert effective_size_for_mean(x) < 10 < 2000 < effective_size_for_mean(x[:3])


@pytest.mark.parametrize("x", [[], [1, 2], [3] * 9, [1, 2, np.nan, 4], np.ones((2, 9, 2))])
def test_bad_input_is_named(x):
    with pytest.raises(ValueError, match=r"^x "):
        autocorrelation_time(x)
