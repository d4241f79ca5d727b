import numpy as np
import pytest
from scipy import stats

import course_lib as cl
from course_lib.sampling.tempered import TemperedModel


def log_normal(x, mean, std):
    return -(((x - mean) / std) ** 2 + np.log(2 * np.pi * std**2)) / 2


def run(log_likelihood, prior_std=1.0, d=1, **settings):
    return cl.tempered_smc(
        lambda x: log_normal(x, 0, prior_std).sum(axis=1),
        log_likelihood,
        lambda n, rng: rng.normal(0, prior_std, (n, d)),
        **{"vectorized": True} | settings,
    )


def test_the_eight_schools_have_their_known_log_evidence():
    y, sigma = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])

    def log_prior(x):  # Eight standardised effects, then μ and τ.
        spread = np.where(x[:, 9] > 0, -np.log1p(x[:, 9] ** 2 / 25), -np.inf)
        return -np.sum(x[:, :8] ** 2, axis=1) / 2 - x[:, 8] ** 2 / 50 + spread

    def log_likelihood(x):
        return log_normal(y, x[:, [8]] + x[:, [9]] * x[:, :8], sigma).sum(axis=1)

    def draw_prior(n, rng):
        mu, tau = rng.normal(0, 5, n), abs(5 * rng.standard_cauchy(n))
        return np.column_stack([rng.normal(size=(n, 8)), mu, tau])

    found = cl.tempered_smc(log_prior, log_likelihood, draw_prior, 8000, vectorized=True)
    assert found.log_evidence == pytest.approx(-31.31135, abs=0.07)
    assert found.draws[:, 8:].mean(axis=0) == pytest.approx([4.3968, 3.5977], abs=0.25)
    assert found.problems == []


def test_two_modes_of_unlike_widths_get_their_shares():
    centres, widths = np.array([-2.0, 1.0]), np.array([0.02, 0.2])
    masses = stats.norm.pdf(centres, 0, np.hypot(2, widths))
    found = run(lambda x: np.logaddexp(*log_normal(x, centres, widths).T), 2, n_particles=8000)
    assert np.mean(found.draws < -1) == pytest.approx(masses[0] / masses.sum(), abs=0.08)
    assert found.log_evidence == pytest.approx(np.log(masses.sum()), abs=0.15)


def test_a_vague_prior_and_unlike_scales_need_no_tuning():
    widths = np.array([1e-3, 1, 1e3])
    found = run(lambda x: log_normal(5, x, widths).sum(axis=1), 1e6, d=3, n_particles=1000)
    assert found.log_evidence == pytest.approx(3 * log_normal(5, 0, 1e6), abs=1.0)
    assert found.draws.std(axis=0) == pytest.approx(widths, rel=0.15)
    assert found.effective_size[:-1] == pytest.approx(500, rel=0.01)


def calibration_p_value():
    """If the draws are the posterior's, the truth falls anywhere among them."""
    rng, ranks = np.random.default_rng(0), []
    for truth in rng.normal(size=150):
        y = rng.normal(truth, 0.3)
        found = run(lambda x, y=y: log_normal(y, x, 0.3), n_particles=100, n_moves=6, rng=rng)
        ranks.append(np.mean(abs(found.draws - y) < abs(truth - y)))
    return stats.kstest(ranks, "uniform").pvalue


def test_it_is_calibrated_but_not_if_its_moves_ignore_the_likelihood(monkeypatch):
    assert calibration_p_value() > 1e-6
    step = TemperedModel.metropolis_step

    def towards_the_prior(self, particles, steps, beta, rng):
        return step(self, particles, steps, 0, rng)

    monkeypatch.setattr(TemperedModel, "metropolis_step", towards_the_prior)
    assert calibration_p_value() < 1e-6


def test_a_likelihood_that_is_zero_over_most_of_the_prior():
    found = run(lambda x: np.log(1.0 * (x > 1.5)), n_particles=10_000)
    assert found.log_evidence == pytest.approx(stats.norm.logsf(1.5), abs=0.2)
    assert found.draws.min() > 1.5


def test_functions_of_one_point_are_not_asked_outside_the_prior():
    def log_likelihood(theta):
        assert 0 < theta[0] < 1
        return 3 * np.log(theta)

    found = cl.tempered_smc(
        lambda theta: np.log(theta[0]) + np.log(1 - theta[0]),
        log_likelihood,
        lambda n, rng: rng.beta(2, 2, n),
        400,
    )
    assert found.draws.mean() == pytest.approx(5 / 7, abs=0.05)
    assert found.log_evidence == pytest.approx(np.log(1 / 5), abs=0.27)


def test_given_temperatures_are_used_and_too_few_are_reported():
    found = run(lambda x: -(x**2), inverse_temperatures=[0, 0.3, 1])
    assert found.inverse_temperatures.tolist() == [0.3, 1]
    with pytest.warns(cl.SamplingWarning, match="effective size of only"):
        found = run(lambda x: -1e8 * x**2, inverse_temperatures=[1])
    assert found.problems


def test_a_whole_number_parameter_ends_and_is_reported():
    with pytest.warns(cl.SamplingWarning, match="hardly moved"):
        cl.tempered_smc(
            lambda x: stats.poisson.logpmf(x, 5),
            lambda x: -x / 10,
            lambda n, rng: rng.poisson(5, n),
            100,
            vectorized=True,
        )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"log_likelihood": lambda x: np.log(x - 0.01)}, "log_likelihood is nan at"),
        ({"log_likelihood": lambda x: np.log(0 * x)}, "-inf at all 2000 draws"),
        ({"log_likelihood": lambda x: x.sum()}, "one number for each point"),
        ({"log_prior": lambda x: np.log(x - 0.5)}, "draw_prior gave"),
        ({"draw_prior": lambda n, rng: rng.random((2, n))}, "2000 rows"),
        ({"inverse_temperatures": [0.1, 0.5]}, "must include 1"),
        ({"inverse_temperatures": [1, 10]}, "between 0 and 1"),
        ({"n_particles": 1}, "n_particles"),
    ],
)
def test_bad_input_is_named(changes, message):
    good = {"log_prior": np.zeros_like, "log_likelihood": np.zeros_like}
    good |= {"draw_prior": lambda n, rng: rng.random(n), "vectorized": True}
    with pytest.raises(ValueError, match=message):
        cl.tempered_smc(**good | changes)
