import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, gammaln, log_expit

import course_lib as cl

both_ways = pytest.mark.parametrize("with_gradient", [False, True])


def fit(log_density, start, gradient, with_gradient):
    return cl.laplace_approximation(log_density, start, gradient if with_gradient else None)


@both_ways
@pytest.mark.parametrize("correlation", [0, 0.999999])
@pytest.mark.parametrize(
    ("mean", "std"),
    [([1, 2, 3], [1, 1, 1]), ([3e-8, 5, -2e9], [1e-9, 1, 1e8]), ([1e6, 0, -40], [1e-2, 1e5, 1e-4])],
)
def test_a_gaussian_is_recovered_at_any_scale(mean, std, correlation, with_gradient):
    mean, std = np.array(mean), np.array(std)
    R = correlation + (1 - correlation) * np.eye(3)
    P = np.linalg.inv(R)
    found = fit(
        lambda x: 7 - (x - mean) / std @ P @ ((x - mean) / std) / 2,
        [0, 0, 0],
        lambda x: -P @ ((x - mean) / std) / std,
        with_gradient,
    )
    assert (found.mean - mean) / std == pytest.approx(0, abs=1e-4)
    assert found.covariance / np.outer(std, std) == pytest.approx(R, abs=1e-4)
    volume = np.log(std).sum() + np.linalg.slogdet(2 * np.pi * R)[1] / 2
    assert found.log_evidence == pytest.approx(7 + volume, abs=1e-4)


@both_ways
@pytest.mark.parametrize("rate", [1e-9, 1, 1e9])
@pytest.mark.parametrize("shape", [1.2, 6, 1e6])
def test_a_gamma_density_gives_stirlings_formula(shape, rate, with_gradient):
    a = shape - 1
    found = fit(lambda x: a * np.log(x) - rate * x, 1, lambda x: a / x - rate, with_gradient)
    assert found.mean == pytest.approx([a / rate], rel=1e-5, abs=0)
    assert found.std == pytest.approx([a**0.5 / rate], rel=1e-3, abs=0)
    stirling = a * np.log(a) - a + np.log(2 * np.pi * a) / 2
    assert found.log_evidence == pytest.approx(stirling - shape * np.log(rate), abs=1e-3)
    assert stirling == pytest.approx(gammaln(shape), abs=1 / (12 * a) + 1e-6)


@both_ways
@pytest.mark.parametrize("start", [0, 1])
def test_logistic_regression_on_raw_features(start, with_gradient):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(300, 3))
    y = np.where(rng.random(300) < expit(Z.sum(axis=1)), 1, -1)
    X = np.column_stack([np.ones(300), Z * [1e-5, 3, 1e5] + [0, 2000, 0]])
    found = fit(
        lambda w: log_expit(y * (X @ w)).sum(),
        np.full(4, start),
        lambda w: X.T @ (y * expit(-y * (X @ w))),
        with_gradient,
    )
    w = cl.logistic_regression(X, y)
    covariance = np.linalg.inv(X.T * expit(X @ w) * expit(-X @ w) @ X)
    assert (found.mean - w) / found.std == pytest.approx(0, abs=1e-5)
    assert found.covariance == pytest.approx(covariance, rel=1e-3, abs=0)


def test_a_curved_valley_and_a_start_between_two_modes():
    found = cl.laplace_approximation(
        lambda x: -100 * (x[1] - x[0] ** 2) ** 2 - (1 - x[0]) ** 2, [-1.2, 1]
    )
    assert found.mean == pytest.approx([1, 1], abs=1e-4)
    assert found.covariance == pytest.approx(np.linalg.inv([[802, -400], [-400, 200]]), rel=1e-3)
    found = cl.laplace_approximation(lambda x: -((x**2 - 1) ** 2), 0)
    assert (abs(found.mean[0]), found.covariance[0, 0]) == pytest.approx((1, 1 / 8), rel=1e-4)


def test_a_distant_start_in_a_heavy_tail_and_a_large_constant():
    found = cl.laplace_approximation(lambda x: -np.log1p((x - 5) ** 2) - 1e9, 1e7)
    assert (found.mean[0], found.covariance[0, 0]) == pytest.approx((5, 0.5), rel=1e-2)


NO_MODE = {
    "constant": (lambda x: 0.0, [1]),
    "linear": (lambda x: x[0], [1]),
    "wrong sign": (lambda x: x @ x, [1, 2]),
    "saddle": (lambda x: x[0] ** 2 - x[1] ** 2, [0, 0]),
    "unused parameter": (lambda x: -(x[0] ** 2), [1, 1]),
    "only a sum is known": (lambda x: -((x[0] + 3 * x[1] - 1) ** 2), [1, 1]),
    "only a product is known": (lambda x: -((x[0] * x[1] - 2) ** 2), [1, 1]),
    "separable classes": (lambda x: log_expit(x[0] * np.array([1, 2])).sum(), [0]),
    "levels off": (lambda x: -np.exp(-x[0]) - x[1] ** 2, [0, 1]),
    "edge": (lambda x: stats.expon.logpdf(x[0]), [1]),
    "curved edge": (lambda x: -((x[0] + 1) ** 2) if x[0] >= 0 else -np.inf, [1]),
    "pole": (lambda x: -np.log(x[0]) / 2 - x[0], [1]),
    "corner": (lambda x: -abs(x[0] - 0.3), [1]),
    "flat top": (lambda x: -(x[0] ** 4), [1]),
    "funnel": (lambda x: -x[1] - x[0] ** 2 * np.exp(-2 * x[1]) / 2, [1, 0]),
}


@pytest.mark.parametrize("case", NO_MODE)
def test_it_says_when_there_is_no_proper_mode(case):
    with pytest.raises(ValueError, match="no proper mode"):
        cl.laplace_approximation(*NO_MODE[case])


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="gradient does not match"):
        cl.laplace_approximation(lambda x: -x @ x, [1, 2], lambda x: -x)
    with pytest.raises(ValueError, match="gradient may be inaccurate"):
        cl.laplace_approximation(lambda x: -x @ x, [0, 0], lambda x: -x)
    with pytest.raises(ValueError, match="at start"):
        cl.laplace_approximation(lambda x: np.log(x[0]), -1)


def test_draws_have_its_moments():
    P = np.array([[2.0, 1], [1, 1]])
    draws = cl.laplace_approximation(lambda x: x[0] - x @ P @ x / 2, [0, 0]).sample(40_000, rng=0)
    assert draws.mean(axis=0) == pytest.approx([1, -1], abs=0.05)
    assert np.cov(draws.T) == pytest.approx(np.linalg.inv(P), abs=0.1)
