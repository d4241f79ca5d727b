from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm, skewnorm
from support import reference

import course_lib as cl
from course_lib.gp.kernel import Kernel
from course_lib.kernels import RBF, Linear, Matern

pytestmark = pytest.mark.filterwarnings("error")


def fit(X, y, variance=4.0, **settings):
    return cl.GaussianProcessClassifier(RBF(1.0, variance), **settings).update(X, y)


def noisy(n, dimensions=1):
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (n, dimensions))
    return X, np.sign(2 * np.sin(2 * X[:, 0]) + rng.normal(size=n))


def textbook_ep(K, y, sweeps=60):
    """One site at a time, in function space, with the tilted moments by quadrature."""
    tau, nu, z = np.zeros(len(y)), np.zeros(len(y)), np.linspace(-10, 10, 401)
    for i in np.tile(np.arange(len(y)), sweeps):
        covariance = np.linalg.solve(np.eye(len(y)) + K * tau, K)
        v = 1 / (1 / covariance[i, i] - tau[i])
        m = v * (covariance[i] @ nu / covariance[i, i] - nu[i])
        f = m + np.sqrt(v) * z
        weights = np.exp(-(z**2) / 2) * norm.cdf(y[i] * f)
        mean = np.average(f, weights=weights)
        variance = np.average((f - mean) ** 2, weights=weights)
        tau[i], nu[i] = 1 / variance - 1 / v, mean / variance - m / v
    return covariance @ nu, np.diag(covariance)


@pytest.mark.parametrize(("name", "log_evidence"), [("n3", -1.956091), ("n20", -10.960854)])
def test_the_defaults_match_gpy(name, log_evidence):
    case = reference("ep_probit")["cases"][name]
    kernel = RBF(case["lengthscale"], case["variance"])
    ours, theirs = cl.GaussianProcessClassifier(kernel).update(case["x"], case["y"]), case["gpy_ep"]
    assert ours.converged and round(ours.log_evidence, 6) == log_evidence
    assert ours.log_evidence == pytest.approx(theirs["log_evidence"], abs=1e-10)
    for prefix, x in [("", case["x"]), ("test_", case["x_test"])]:
        assert_allclose(ours.predict_latent(x).mean, theirs[f"{prefix}mean"], atol=2e-7)
        assert_allclose(ours.predict_latent(x).variance, theirs[f"{prefix}variance"], atol=2e-7)
    assert_allclose(ours.predict_probability(case["x_test"]), theirs["test_probability"], atol=1e-7)


@pytest.mark.parametrize("kernel", [RBF(1, 4), Matern(1, 4), Linear(2) + 1])
def test_matches_the_textbook_algorithm_over_several_blocks(kernel):
    X, y = noisy(70, 2)
    X[1], X[3], y[2], y[3] = X[0], X[2], 1, -1
    latent = cl.GaussianProcessClassifier(kernel).update(X, y).predict_latent(X)
    assert_allclose([latent.mean, latent.variance], textbook_ep(kernel(X), y, 12), atol=1e-5)


@pytest.mark.parametrize("variance", [1e-8, 1, 1e6, 1e20])
@pytest.mark.parametrize("label", [-1, 1])
def test_one_observation_is_exact(variance, label):
    one = fit([0.3], [label], variance)
    exact = skewnorm(label * variance**0.5, scale=variance**0.5)
    latent = one.predict_latent([0.3])
    assert_allclose([latent.mean[0], latent.variance[0]], exact.stats(), rtol=1e-9)
    assert one.log_evidence == pytest.approx(np.log(0.5), abs=1e-12)


def test_chained_updates_equal_one_and_change_nothing():
    X, y = noisy(30)
    first = fit(X[:10], y[:10])
    before = first.log_evidence
    chained, whole = first.update([], []).update(X[10:], y[10:] > 0), fit(X, y)
    assert chained.log_evidence == pytest.approx(whole.log_evidence, abs=1e-12)
    assert_allclose(chained.predict_probability(X), whole.predict_probability(X), atol=1e-12)
    assert first.log_evidence == before


def test_order_and_damping_do_not_move_the_fixed_point():
    X, y = noisy(40)
    expected = fit(X, y).predict_latent(X).mean
    for other in (fit(X[::-1], y[::-1]), fit(X, y, damping=0.5)):
        assert_allclose(other.predict_latent(X).mean, expected, atol=1e-6)


def test_labels_and_inputs_in_any_form():
    x, y = [0, 1, 3, 4], np.array([1, 1, -1, 1])
    expected = fit(np.array(x, float)[:, None], y).predict_probability([2])
    for labels in (y > 0, (y > 0).astype(int), list(y), y[:, None], pd.Series(y > 0)):
        assert_array_equal(fit(pd.Series(x), labels).predict_probability([2]), expected)


def test_columns_are_matched_by_name_and_data_are_copied():
    X, y = noisy(20, 2)
    table = pd.DataFrame(X.copy(), columns=["a", "b"])
    assert_array_equal(
        fit(table, y).predict_probability(table[["b", "a"]]), fit(X, y).predict_probability(X)
    )
    first = fit(X, y)
    expected = first.update([[0, 0]], [1]).log_evidence
    X[:] = 0
    assert first.update([[0, 0]], [1]).log_evidence == expected


def test_separable_data_reach_a_limit_as_the_variance_grows():
    x = np.linspace(-3, 3, 80)
    fits = [fit(x, x > 0, variance) for variance in (1e6, 1e9, 1e12, 1e20)]
    for each in fits:
        assert each.converged and ((each.predict_probability(x) > 0.5) == (x > 0)).all()
        assert each.log_evidence == pytest.approx(fits[-1].log_evidence, abs=1e-3)
        assert_allclose(each.predict_probability(x), fits[-1].predict_probability(x), atol=1e-3)


@pytest.mark.parametrize("variance", [1e6, 1e10, 1e12])
def test_noisy_labels_with_a_large_variance(variance):
    X, y = noisy(150)
    large = fit(X, y, variance)
    assert large.converged and large.log_evidence < fit(X, y).log_evidence
    assert np.mean((large.predict_probability(X) > 0.5) == (y > 0)) > 0.8


@pytest.mark.parametrize("variance", [1, 1e6, 1e12, 1e20])
@pytest.mark.parametrize(("ones", "zeros"), [(50, 50), (75, 25)])
def test_contrary_labels_at_one_point_against_quadrature(variance, ones, zeros):
    f, step = np.linspace(-3, 3, 2001, retstep=True)
    joint = norm.pdf(f, 0, variance**0.5) * norm.cdf(f) ** ones * norm.sf(f) ** zeros
    same = fit(np.zeros(100), [1] * ones + [0] * zeros, variance)
    assert same.log_evidence == pytest.approx(np.log(joint.sum() * step), abs=0.01)
    exact = np.average(norm.cdf(f), weights=joint)
    assert same.predict_probability([0]) == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("variance", [1, 1e6, 1e12])
@pytest.mark.parametrize("x", [np.zeros(100), np.linspace(0, 5, 100)], ids=["same", "apart"])
def test_a_single_class(variance, x):
    ones, zeros = fit(x, np.ones(100), variance), fit(x, np.zeros(100), variance)
    assert ones.converged and (ones.predict_probability(x) > 0.9).all()
    assert_allclose(zeros.predict_probability(x), 1 - ones.predict_probability(x), atol=1e-9)
    assert ones.predict_probability([100]) == pytest.approx(0.5)


def test_no_data_leave_the_prior():
    prior = fit([], [])
    assert prior.log_evidence == 0 and prior.converged and prior.n_sweeps == 0
    assert_array_equal(prior.predict_latent([1, 2]).variance, [4, 4])
    assert_array_equal(prior.predict_probability([1]), [0.5])
    assert fit([0], [1]).predict_probability([]).shape == (0,)


def test_a_point_with_no_prior_variance_is_a_coin_flip():
    prior = cl.GaussianProcessClassifier(Linear())
    for x in ([0, 0], [0, 2]):
        assert prior.update(x, [1, 0]).log_evidence == pytest.approx(np.log(0.25))
    assert prior.update([0], [1]).predict_latent([3]).variance == pytest.approx(9)


def test_a_fit_that_has_not_converged_says_so():
    with pytest.warns(cl.ConvergenceWarning, match="max_sweeps") as caught:
        short = fit(*noisy(30), max_sweeps=1)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert not short.converged and "not converged" in repr(short)


@dataclass(frozen=True)
class Indefinite(Kernel):
    def evaluate(self, X, Z):
        return 1 + abs(X - Z.T)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit([0, 1], [1, 2]), "y must be coded"),
        (lambda: fit([0, 1], [1]), "X has 2 rows"),
        (lambda: fit([0, np.nan], [1, 0]), "X contains NaN"),
        (lambda: fit([0], [1]).predict_latent([[0, 1]]), "X has 2 columns"),
        (lambda: fit(np.zeros(10_001), np.ones(10_001)), "limit"),
        (lambda: fit([0], [1], damping=0), "damping"),
        (lambda: fit([0], [1], max_sweeps=0), "max_sweeps"),
        (lambda: fit(*noisy(150), 1e18), "rounding"),
        (lambda: cl.GaussianProcessClassifier(RBF), "kernel"),
        (lambda: cl.GaussianProcessClassifier(Indefinite()).update([0, 1], [0, 1]), "definite"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
