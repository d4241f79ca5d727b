import numpy as np
import pytest
from scipy import stats
from scipy.special import logit

import course_lib as cl

GAUSSIAN = stats.norm(0, 1)


def test_a_linear_gaussian_model_is_adjusted_exactly_whatever_the_tolerance_and_units():
    def readings(theta, rng):
        a, b = rng.normal(theta, 1, (2, len(theta)))
        return np.column_stack([1e-12 * a, 1e12 * b, 3e12 * b, 0 * a + 0.1])

    observed = [1e-12, 2e12, 6e12, 0.1]
    rough = cl.rejection_abc(readings, GAUSSIAN, observed, 4000, n_keep=4000, vectorized=True)
    before = rough.draws.copy()
    exact = stats.norm(1, 3**-0.5)
    assert stats.kstest(cl.regression_adjust(rough).draws[:, 0], exact.cdf).statistic < 0.08
    assert stats.kstest(rough.draws[:, 0], exact.cdf).statistic > 0.4
    assert np.array_equal(rough.draws, before)


def test_the_weights_enter_the_regression():
    def reading(theta, rng):
        return rng.normal(theta, 1)

    rough = cl.abc_smc(reading, GAUSSIAN, 2, 300, tolerance=1, vectorized=True)
    gap, theta = rough.summaries[:, 0] - 2, rough.draws[:, 0]
    slope, _ = np.polyfit(gap, theta, 1, w=rough.weights**0.5)
    assert cl.regression_adjust(rough).draws[:, 0] == pytest.approx(theta - slope * gap)


@pytest.mark.parametrize(
    ("prior", "summary", "truth"),
    [
        (stats.uniform(2, 4), lambda x: logit((x - 2) / 4), 2.5),
        (stats.expon(1), lambda x: np.log(x - 1), 1.2),
        (stats.weibull_max(2, loc=3), lambda x: np.log(3 - x), 2.0),
    ],
)
def test_bounded_parameters_are_adjusted_on_the_log_or_logit_scale(prior, summary, truth):
    rough = cl.rejection_abc(lambda x, rng: summary(x), prior, summary(truth), 500, n_keep=400)
    assert cl.regression_adjust(rough).draws == pytest.approx(truth)


def test_extrapolation_is_reported():
    rough = cl.rejection_abc(lambda x, rng: x, GAUSSIAN, 9, 500, n_keep=100)
    with pytest.warns(cl.SamplingWarning, match="extrapolates"):
        assert len(cl.regression_adjust(rough).problems) == 1


def test_what_cannot_be_adjusted_is_refused():
    whole = cl.rejection_abc(lambda n, rng: n, stats.poisson(3), 3, 500, n_keep=100)
    with pytest.raises(ValueError, match="whole-number"):
        cl.regression_adjust(whole)
    wide = cl.rejection_abc(lambda x, rng: rng.normal(x, 1, 20), GAUSSIAN, [0] * 20, 60, n_keep=60)
    with pytest.raises(ValueError, match="at least 105"):
        cl.regression_adjust(wide)
