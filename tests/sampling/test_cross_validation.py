"""Against refitting a conjugate regression without each example, and against ArviZ."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import course_lib as cl

PRIOR = cl.BayesianLinearRegression(prior_precision=0.1, noise_variance=1.0)


def regression(n=60):
    x = np.linspace(-1, 1, n)
    return cl.polynomial_basis(x, 2), 1 + 2 * x + 1.4 * np.sin(7.0 * np.arange(n) ** 2)


def log_likelihoods(X, y, n_draws=4000, seed=0):
    fit = PRIOR.update(X, y)
    w = np.random.default_rng(seed).multivariate_normal(fit.mean, fit.covariance, n_draws)
    return norm.logpdf(y, w @ X.T)


def by_refitting(X, y):
    scores = []
    for i in range(len(y)):
        said = PRIOR.update(np.delete(X, i, axis=0), np.delete(y, i)).predict(X[[i]])
        scores.append(norm.logpdf(y[i], said.mean[0], said.std[0]))
    return np.array(scores)


def test_it_matches_refitting_without_each_example():
    X, y = regression()
    result, exact = cl.leave_one_out(log_likelihoods(X, y, 20_000)), by_refitting(X, y)
    assert result.pointwise == pytest.approx(exact, abs=0.04)
    assert result.elpd == pytest.approx(exact.sum(), abs=0.15)
    assert result.standard_error == pytest.approx(exact.std(ddof=1) * 60**0.5, rel=0.02)

    seen = PRIOR.update(X, y).predict(X)
    optimism = norm.logpdf(y, seen.mean, seen.std).sum() - exact.sum()
    assert optimism > 2  # so an estimate that left nothing out would fail above
    assert result.effective_parameters == pytest.approx(optimism, abs=0.2)


def test_it_matches_arviz():
    X, y = regression(20)
    y[-1] += 12
    values = log_likelihoods(X, y).reshape(4, 1000, 20)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        az = pytest.importorskip("arviz")
        theirs = az.loo(az.from_dict(log_likelihood={"y": values}), pointwise=True, reff=1.0)
        ours = cl.leave_one_out(values)
    assert ours.pointwise == pytest.approx(theirs.loo_i.values)
    assert ours.pareto_k == pytest.approx(theirs.pareto_k.values, abs=1e-6)
    assert ours.effective_parameters == pytest.approx(theirs.p_loo)
    assert ours.largest_safe_k == theirs.good_k
    # ArviZ divides its variance by n, and we by n − 1.
    assert ours.standard_error == pytest.approx(theirs.se * (20 / 19) ** 0.5)


def test_an_influential_example_is_named_in_one_warning():
    X, y = regression()
    X[7], y[7] = [1, 6, 36], -100
    with pytest.warns(cl.SamplingWarning, match="at index 7") as caught:
        result = cl.leave_one_out(log_likelihoods(X, y))
    assert len(caught) == 1 and 7 in result.unreliable
    assert result.pointwise[7] > by_refitting(X, y)[7] + 5


def test_a_likelihood_that_ignores_the_parameters_is_exact_and_raises_no_alarm():
    result = cl.leave_one_out(np.tile([-1, -2000, 3], (500, 1)))
    assert result.pointwise == pytest.approx([-1, -2000, 3])
    assert result.effective_parameters == pytest.approx(0, abs=1e-9)
    assert len(result.unreliable) == 0 and "0 of 3 observations" in repr(result)


def test_models_are_compared_example_by_example():
    X, y = regression()
    curve, level = (cl.leave_one_out(log_likelihoods(Z, y)) for Z in (X, X[:, :1]))
    exact = by_refitting(X, y) - by_refitting(X[:, :1], y)
    assert curve.compare(level) == pytest.approx((exact.sum(), exact.std(ddof=1) * 60**0.5), 0.03)
    assert curve.compare(curve) == (0, 0)
    with pytest.raises(ValueError, match="other has 2 observations"):
        curve.compare(cl.leave_one_out(np.zeros((100, 2))))
    with pytest.raises(ValueError, match="other must be"):
        curve.compare(level.elpd)


def test_chains_lists_and_data_frames_give_the_same_and_are_left_alone():
    values = log_likelihoods(*regression())[:, 28:32]
    values.flags.writeable = False
    expected = cl.leave_one_out(values).pointwise
    for form in [values.reshape(4, 1000, 4), values.tolist(), pd.DataFrame(values)]:
        assert cl.leave_one_out(form).pointwise == pytest.approx(expected)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.zeros(500), "do not sum"),
        (np.zeros((500, 1)), "at least 2 observations"),
        (np.zeros((8, 500)), "at least 100 draws"),
        (np.full((500, 2), np.nan), "NaN"),
        (np.full((500, 2), -np.inf), "infinite"),
    ],
)
def test_bad_input_is_named(values, message):
    with pytest.raises(ValueError, match=f"log_likelihoods.*{message}"):
        cl.leave_one_out(values)
