import warnings

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import course_lib as cl


def gaussian(mean, std, correlation):
    """Its two functions take one point or many."""
    d = len(mean)
    correlations = (1 - correlation) * np.eye(d) + correlation
    inverse = np.linalg.inv(correlations)

    def log_density(x):
        z = (x - mean) / std
        return -np.sum(z @ inverse * z, axis=-1) / 2

    def gradient(x):
        return -((x - mean) / std) @ inverse / std

    return log_density, gradient, correlations


def quietly(*arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = cl.black_box_vi(*arguments, **options)
    assert [each.category for each in caught] == [cl.ConvergenceWarning] * bool(fit.problems)
    return fit


@pytest.mark.parametrize("family", ["full", "diagonal"])
@pytest.mark.parametrize("correlation", [0, 0.6, 0.999])
@pytest.mark.parametrize(
    ("mean", "std"),
    [
        ([5, -2, 300], [0.03, 1, 30]),
        ([1, 1e7, -40], [1e-6, 1e6, 1]),
        (np.arange(20), np.geomspace(1e-3, 1, 20)),
    ],
)
def test_gaussians_need_no_tuning(mean, std, correlation, family):
    mean, std = np.array(mean), np.array(std)
    log_density, gradient, correlations = gaussian(mean, std, correlation)
    fit = quietly(log_density, 0 * mean, 0, gradient, family=family, vectorized=True)
    assert fit.converged
    assert (fit.mean - mean) / std == pytest.approx(0, abs=0.02)
    if family == "full":
        assert fit.covariance / np.outer(std, std) == pytest.approx(correlations, abs=0.02)
        log_z = np.log(std).sum() - multivariate_normal(cov=correlations).logpdf(0 * mean)
        assert fit.elbo == pytest.approx(log_z, abs=0.01)
        assert fit.problems == []
    else:
        expected = std / np.sqrt(np.diag(np.linalg.inv(correlations)))
        assert fit.covariance == pytest.approx(np.diag(expected**2), rel=0.01, abs=0)


@pytest.mark.parametrize("has_gradient", [True, False])
def test_one_point_at_a_time_gives_the_same_fit(has_gradient):
    log_density, gradient, _ = gaussian(np.array([3, -1]), np.array([0.01, 10]), 0.5)
    fit = cl.black_box_vi(log_density, [0, 0], 0, gradient if has_gradient else None)
    assert fit.mean == pytest.approx([3, -1], rel=0.02)
    assert fit.std == pytest.approx([0.01, 10], rel=0.01)
    assert np.corrcoef(fit.sample(10_000, 1).T)[0, 1] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("start", [0, -30, 30])
def test_the_log_of_a_gamma_variable_has_a_known_best_gaussian(start):
    # The ELBO is a m − b exp(m + s²/2) + log s, which is highest at s² = 1/a.
    a, b = 4, 50
    fit = quietly(
        lambda x: a * x - b * np.exp(x), start, 0, lambda x: a - b * np.exp(x), vectorized=True
    )
    assert fit.converged
    assert fit.mean == pytest.approx([np.log(a / b) - 1 / (2 * a)], abs=0.03)
    assert fit.std == pytest.approx([a**-0.5], rel=0.08)


def test_a_corner_is_no_obstacle():
    fit = quietly(lambda x: -abs(x).sum(axis=1), [3, 1], 0, lambda x: -np.sign(x), vectorized=True)
    assert fit.converged
    assert fit.std == pytest.approx(np.sqrt(np.pi / 2), rel=0.1)


def test_k_hat_rejects_a_diagonal_fit_to_correlated_parameters():
    # The weights' true shape is 0.99 here, but one estimate of it may stray below 0.7.
    log_density, gradient, _ = gaussian(np.zeros(2), np.ones(2), 0.99)
    options = {"family": "diagonal", "vectorized": True}
    fits = [quietly(log_density, [1, 1], seed, gradient, **options) for seed in range(15)]
    assert all(fit.converged for fit in fits)
    assert np.median([fit.pareto_k for fit in fits]) > 0.7
    assert all(("Pareto k" in "".join(fit.problems)) == (fit.pareto_k > 0.7) for fit in fits)


def test_k_hat_accepts_a_posterior_that_is_very_nearly_gaussian():
    # A Pareto tail fitted to these almost equal weights would have a large shape.
    fit = quietly(lambda x: 1000 * (x - np.exp(x)), 1, 0, vectorized=True)
    assert fit.pareto_k < 0.3 and fit.problems == []


def test_it_says_when_the_draws_were_too_few():
    options = {"vectorized": True, "tolerance": 1e-7, "max_draws": 256}
    fit = quietly(lambda x: -np.sum(x**4, axis=1), [1, 1], 0, **options)
    assert not fit.converged and "max_draws" in fit.problems[0]


def test_it_says_when_a_parameter_has_a_bound():
    fit = quietly(lambda x: np.where(x > 0, -x, -np.inf), 1, 0, vectorized=True)
    assert not fit.converged and "bound" in fit.problems[0]


def test_a_log_density_with_the_wrong_sign_is_caught():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises((ValueError, cl.ConvergenceWarning), match="sign"):
            cl.black_box_vi(lambda x: x**2, 0, 0, lambda x: 2 * x, vectorized=True)


def test_it_says_when_the_gradient_is_undefined():
    fit = quietly(
        lambda x: -(x**2) / 2, 0, 0, lambda x: np.where(x < 0.6, -x, np.nan), vectorized=True
    )
    assert not fit.converged


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gradient": lambda x: -x}, "gradient does not match"),
        ({"log_density": lambda x: -(x[0] ** 2)}, "improper"),
        ({"log_density": lambda x: np.nan}, "at start"),
        ({"start": [0, np.nan]}, "start"),
        ({"start": np.zeros(1001)}, "up to 1,000"),
        ({"family": "dense"}, "family"),
        ({"max_draws": 10}, "max_draws"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        cl.black_box_vi(**{"log_density": lambda x: -x @ x, "start": [0, 0], "rng": 0} | change)
