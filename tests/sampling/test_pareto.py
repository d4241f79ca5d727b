import numpy as np
import pytest
from scipy import stats

import course_lib as cl

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("n", [21, 100, 4000])
@pytest.mark.parametrize("efficiency", [1.0, 0.3])
def test_shape_and_smoothed_weights_are_those_of_arviz(n, efficiency):
    az = pytest.importorskip("arviz")
    rng = np.random.default_rng(n)
    for log_weights in [
        rng.normal(size=n),
        10 * rng.normal(size=n) - 5000,
        0.7 * rng.exponential(size=n),
        np.log(rng.random(n)),
        np.where(np.arange(n) % 2, rng.normal(size=n), -np.inf),
    ]:
        with np.errstate(over="ignore"):
            expected, expected_k = az.psislw(log_weights.copy(), reff=efficiency)
        smoothed, k = cl.pareto_smooth(log_weights, efficiency)
        assert k == pytest.approx(float(expected_k), abs=1e-9)
        np.testing.assert_allclose(smoothed, expected, atol=1e-8)


@pytest.mark.parametrize("k", [-0.5, 0.0, 0.5, 1.0])
def test_the_shape_of_a_known_tail_is_recovered(k):
    weights = stats.genpareto(k).rvs(200_000, random_state=0)
    standard_error = (1 + abs(k)) / np.sqrt(3 * np.sqrt(len(weights)))
    assert cl.pareto_k(np.log(weights)) == pytest.approx(k, abs=5 * standard_error)


@pytest.mark.parametrize("n", [1, 2, 5, 20, 21, 1000])
def test_equal_weights_have_no_tail(n):
    rounding = 1e-14 * np.random.default_rng(0).standard_t(2, size=n)
    for log_weights in [np.full(n, -3.0), rounding - 3]:
        smoothed, k = cl.pareto_smooth(log_weights)
        assert k == pytest.approx(0, abs=1e-9)
        assert np.exp(smoothed) == pytest.approx(np.full(n, 1 / n))


@pytest.mark.parametrize("others", [np.log(0.5), -np.inf])
def test_ties_among_the_largest_weights_raise_no_alarm(others):
    for n_largest in [*range(5, 140), 1000]:
        smoothed, k = cl.pareto_smooth(np.where(np.arange(2000) < n_largest, 0, others))
        assert -np.inf < k < 0.5
        assert np.exp(smoothed).sum() == pytest.approx(1)


@pytest.mark.parametrize("n", [3, 10, 20, 1000])
def test_without_a_tail_to_fit_only_a_dominant_weight_raises_the_alarm(n):
    first = np.arange(n) == 0
    assert 0 < cl.pareto_k(np.where(first, 0.5, 0)) < 0.5
    for others in [-50, -5000, -np.inf]:
        assert cl.pareto_k(np.where(first, 0, others)) == pytest.approx(1)


@pytest.mark.parametrize("spread", [30, 300, 1000, 1e6])
def test_weights_of_wildly_different_sizes_raise_the_alarm_without_overflow(spread):
    smoothed, k = cl.pareto_smooth(spread * np.random.default_rng(0).normal(size=4000))
    assert 0.7 < k < np.inf
    assert np.exp(smoothed).sum() == pytest.approx(1)
