"""`sample` gives the right posterior, by each of its three methods, or says that it has not."""

import numpy as np
import pytest
from scipy import special, stats
from support import reference

import course_lib as cl
from course_lib.datasets import load_rat_tumours

METHODS = ["slice", "nuts", "chees"]


def sample(method, log_density, gradient, start, **options):
    gradient = None if method == "slice" else gradient
    return cl.sample(log_density, start, 0, gradient, vectorized=method == "chees", **options)


def assert_moments(draws, mean, std, error=0):
    """Within four combined Monte Carlo errors of a simulated reference, or five of an exact one."""
    n_errors = 4 if np.any(error) else 5
    allowed = n_errors * np.hypot(cl.monte_carlo_error(draws), error)
    assert (abs(draws.mean(axis=(0, 1)) - mean) < allowed).all()
    squares = (draws - mean) ** 2
    # A reference with that error in its mean has about three times as much in its variance.
    allowed = 5 * np.hypot(cl.monte_carlo_error(squares), 3 * error * np.asarray(std))
    assert (abs(squares.mean(axis=(0, 1)) - np.square(std)) < allowed).all()


def eight_schools(y, sigma, centred=False):
    """In z (or θ, if centred), μ and log τ."""

    def log_density(x):
        mu, tau = x[..., 8:9], np.exp(x[..., 9:])
        z = (x[..., :8] - mu) / tau if centred else x[..., :8]
        log_prior = -(mu**2) / 50 - np.log1p(tau**2 / 25) + (1 - 8 * centred) * x[..., 9:]
        return log_prior[..., 0] - (z**2 + ((y - mu - tau * z) / sigma) ** 2).sum(axis=-1) / 2

    def gradient(x):
        mu, tau = x[..., 8:9], np.exp(x[..., 9:])
        z = (x[..., :8] - mu) / tau if centred else x[..., :8]
        pull = (y - mu - tau * z) / sigma**2
        if centred:
            first, for_mu, for_tau = pull - z / tau, z / tau, z**2 - 1
        else:
            first, for_mu, for_tau = tau * pull - z, pull, tau * pull * z
        for_mu = for_mu.sum(axis=-1, keepdims=True) - mu / 25
        for_tau = for_tau.sum(axis=-1, keepdims=True) + 1 - 2 * tau**2 / (25 + tau**2)
        return np.concatenate([first, for_mu, for_tau], axis=-1)

    return log_density, gradient


SCHOOLS = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])


@pytest.mark.filterwarnings("ignore::course_lib.SamplingWarning")  # a rare divergence
@pytest.mark.parametrize("method", ["nuts", "chees"])
def test_the_eight_schools_are_posteriordbs(method):
    known = reference("posteriordb")["posteriors"]["eight_schools-eight_schools_noncentered"]
    x = sample(method, *eight_schools(*SCHOOLS), np.zeros(10)).draws
    mu, tau = x[..., 8:9], np.exp(x[..., 9:])
    draws = np.concatenate([mu + tau * x[..., :8], mu, tau], axis=-1)
    assert_moments(draws, known["mean"], known["sd"], np.array(known["mcse_mean"]))


@pytest.mark.parametrize("method", METHODS)
def test_childrens_scores_are_posteriordbs(method):
    known = reference("posteriordb")["posteriors"]["kidiq-kidscore_momiq"]
    y = np.array(known["data"]["kid_score"])
    X = np.column_stack([np.ones(len(y)), known["data"]["mom_iq"]])

    def log_density(x):
        errors, variance = y - x[..., :2] @ X.T, np.exp(2 * x[..., 2])
        log_prior = x[..., 2] - np.log1p(variance / 2.5**2)
        return log_prior - len(y) * x[..., 2] - (errors**2).sum(axis=-1) / variance / 2

    def gradient(x):
        errors, variance = y - x[..., :2] @ X.T, np.exp(2 * x[..., 2:])
        for_sigma = (errors**2).sum(axis=-1, keepdims=True) / variance + 1 - len(y)
        for_sigma -= 2 * variance / (2.5**2 + variance)
        return np.concatenate([errors @ X / variance, for_sigma], axis=-1)

    chains = sample(method, log_density, gradient, [0, 0, 0])
    draws = np.concatenate([chains.draws[..., :2], np.exp(chains.draws[..., 2:])], axis=-1)
    assert chains.problems == []
    assert_moments(draws, known["mean"], known["sd"], np.array(known["mcse_mean"]))


@pytest.mark.parametrize(("method", "d"), [("slice", 6), ("nuts", 20), ("chees", 40)])
def test_strong_correlations_and_scales_a_thousandfold_apart_from_a_poor_start(method, d):
    rng = np.random.default_rng(d)
    std, mean = rng.permutation(np.geomspace(0.01, 10, d)), rng.normal(0, 100, d)
    lags = abs(np.subtract.outer(np.arange(d), np.arange(d)))
    precision = np.linalg.inv(0.99**lags * np.outer(std, std))

    def gradient(x):
        return (mean - x) @ precision

    chains = sample(method, lambda x: (gradient(x) * (x - mean)).sum(-1) / 2, gradient, np.zeros(d))
    assert chains.problems == []
    assert_moments(chains.draws, mean, std)


@pytest.mark.parametrize("method", METHODS)
def test_a_start_beside_an_exponential_wall(method):
    shape, scale = 50, np.array([100, 0.1])  # Each of exp(scale · x) is Gamma(shape).
    chains = sample(
        method,
        lambda x: (shape * scale * x - np.exp(scale * x)).sum(axis=-1),
        lambda x: scale * (shape - np.exp(scale * x)),
        [3, 3],
    )
    assert chains.problems == []
    mean, variance = special.digamma(shape), special.polygamma(1, shape)
    assert_moments(chains.draws, mean / scale, np.sqrt(variance) / scale)


def test_a_uniform_target_from_its_corner_without_a_gradient():
    chains = cl.sample(lambda x: 0 if ((x >= 0) & (x <= 1)).all() else -np.inf, [0, 0, 0], rng=0)
    assert chains.problems == []
    assert_moments(chains.draws, 0.5, stats.uniform.std())


@pytest.mark.filterwarnings("ignore::course_lib.SamplingWarning")  # so few draws
@pytest.mark.parametrize("seed", range(4))
def test_warm_up_does_not_leap_to_where_rounding_spoils_the_density(seed):
    """The rat tumours, as usually written. Beyond a log count of 33 this is noise, and huge."""
    rats = load_rat_tumours()
    y, n = rats["tumours"], rats["rats"]

    def log_density(x):
        a, b = special.expit([x[0], -x[0]]) * np.exp(x[1])
        log_likelihood = special.betaln(a + y, b + n - y) - special.betaln(a, b)
        return log_likelihood.sum() + np.log(a * b) - 2.5 * x[1]

    assert np.median(cl.sample(log_density, [0, 0], seed, n_draws=20).draws[..., 1]) < 5


def test_more_parameters_than_a_dense_metric_is_kept_for():
    std = np.geomspace(0.01, 10, 301)
    options = dict(vectorized=True, n_chains=4, n_draws=100)
    with pytest.warns(cl.SamplingWarning):  # so few draws
        chains = cl.sample(
            lambda x: -((x / std) ** 2).sum(axis=1) / 2,
            std * 50,
            0,
            lambda x: -x / std**2,
            **options,
        )
    assert chains.pooled.std(axis=0) == pytest.approx(std, rel=0.5)


def test_a_funnel_is_reported_in_one_warning():
    with pytest.warns(cl.SamplingWarning) as warnings:
        chains = sample("chees", *eight_schools(*SCHOOLS, centred=True), np.zeros(10), n_draws=150)
    assert len(warnings) == 1 and str(warnings[0].message).splitlines() == chains.problems


@pytest.mark.parametrize("method", ["nuts", "chees"])
def test_a_second_mode_far_from_the_start_is_noticed(method):
    def log_density(x):
        return np.logaddexp(-((x - 8) ** 2) / 2, -((x + 8) ** 2) / 2)[..., 0]

    with pytest.warns(cl.SamplingWarning, match="disagree on x"):
        sample(method, log_density, lambda x: 8 * np.tanh(8 * x) - x, [8], n_draws=100)


@pytest.mark.parametrize(
    ("method", "slope"), [("slice", 0), ("slice", 1), ("nuts", 0), ("chees", 0)]
)
def test_an_improper_target_is_refused(method, slope):
    with pytest.raises(ValueError, match="improper"):
        sample(method, lambda x: slope * x[..., 0], lambda x: np.full_like(x, slope), [0])
