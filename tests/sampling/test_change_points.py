from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from joint_distribution import LEVEL, joint_distribution_p_value
from scipy import stats
from scipy.special import gammaln, softmax
from support import reference

import course_lib as cl
from course_lib.sampling import change_points

DAYS = cl.datasets.load_coal()["day"]
WINDOW, GREENS_PRIOR = (0, 40907), cl.Gamma(1, 200)


def errors_from(expected, draws):
    """How many Monte Carlo errors each column's mean is from its expected value."""
    return abs(draws.mean(axis=0) - expected) / cl.monte_carlo_error(draws[None])


@pytest.fixture
def no_jacobian(monkeypatch):
    monkeypatch.setattr(change_points, "_log_jacobian", lambda *rates: 0.0)


@pytest.fixture(scope="module")
def coal():
    return cl.sample_change_points(DAYS, WINDOW, GREENS_PRIOR, 20_000, thin=5, rng=0)


def test_the_coal_posterior_for_one_to_six_changes(coal):
    k = coal.n_changes[(coal.n_changes >= 1) & (coal.n_changes <= 6)]
    indicators = k[:, None] == np.arange(1, 7)
    assert errors_from([0.058, 0.250, 0.296, 0.233, 0.118, 0.045], indicators).max() < 5
    assert cl.monte_carlo_error(indicators[None]).max() < 0.01
    assert coal.probabilities[0] == 0


def test_the_coal_dates_and_the_mean_day_of_a_single_change(coal):
    known = reference("coal")
    assert DAYS.tolist() == known["days_since_1851"]
    only_change = coal.positions[coal.n_changes == 1, :1]
    assert errors_from(known["mean_change_day_given_k1"], only_change) < 5


def test_the_coal_dates_keep_their_tie():
    assert len(DAYS) == 191
    assert len(set(DAYS)) == 190


def test_ties_and_events_at_both_ends_match_quadrature():
    times, a, b = np.array([0, 0, 1, 1, 1, 2, 10]), 2.5, 1.5

    def log_evidence(n, length):
        return a * np.log(b) - gammaln(a) + gammaln(a + n) - (a + n) * np.log(b + length)

    cut = np.arange(0.005, 10, 0.01)
    before = np.searchsorted(times, cut)
    given_cut = np.exp(log_evidence(before, cut) + log_evidence(7 - before, 10 - cut))
    one_change = np.mean(stats.beta.pdf(cut / 10, 2, 2) * given_cut)
    exact = softmax([log_evidence(7, 10), np.log(0.7 * one_change)])[1]

    chain = cl.sample_change_points(
        times - 3, (-3, 7), cl.Gamma(a, b), 20_000, mean_changes=0.7, max_changes=1
    )
    assert errors_from(exact, chain.n_changes[:, None]) < 5


def prior_draws():
    return cl.sample_change_points(DAYS, (-100, 50_000), cl.Gamma(2, 5), 20_000, prior_only=True)


def test_without_the_likelihood_the_prior_comes_back():
    chain, k = prior_draws(), np.arange(7)
    assert errors_from(stats.poisson.pmf(k, 3), chain.n_changes[:, None] == k).max() < 5
    assert errors_from(2 / 5, chain.rate_at([0, 20_000])).max() < 5
    # The second and fourth of five sorted uniforms are Beta(2, 4) and Beta(4, 2).
    two = (chain.positions[chain.n_changes == 2, :2] + 100) / 50_100
    assert errors_from([1 / 3, 2 / 3, 1 / 7, 10 / 21], np.hstack([two, two**2])).max() < 5


def test_the_prior_does_not_come_back_without_the_jacobian(no_jacobian):
    assert errors_from(3, prior_draws().n_changes[:, None]) > 10


def joint_p_value():
    length, a, b = 2.0, 2.0, 0.5

    def draw_prior(rng):
        k = rng.poisson(2)
        return np.sort(rng.uniform(0, length, 2 * k + 1))[1::2], rng.gamma(a, 1 / b, k + 1)

    def simulate(state, rng):
        segments = zip(pairwise([0, *state[0], length]), state[1])
        return np.hstack([rng.uniform(s, t, rng.poisson(h * (t - s))) for (s, t), h in segments])

    def step(state, times, rng):
        chain = cl.sample_change_points(
            times, (0, length), cl.Gamma(a, b), 1,
            mean_changes=2, start=state[0], n_warmup=5, rng=rng,
        )  # fmt: skip
        return chain.positions[0], chain.rates[0]

    def statistics(state, times):
        changes, rates = state
        lengths = np.diff([0, *changes, length])
        log_likelihood = np.log(rates)[np.searchsorted(changes, times)].sum() - rates @ lengths
        return len(changes), lengths[0], rates[0], np.ptp(np.log(rates)), log_likelihood

    return joint_distribution_p_value(
        draw_prior, simulate, step, 0, statistics=statistics, n_steps=20
    )


def test_joint_distribution():
    assert joint_p_value() > LEVEL


def test_joint_distribution_fails_without_the_jacobian(no_jacobian):
    assert joint_p_value() < LEVEL


def test_a_merge_undoes_a_split_whose_jacobian_is_that_of_finite_differences():
    def split(rate, u):
        return np.array(change_points._split(rate, u, 0.3))

    rate, u, h = 2.5, 0.2, 1e-6
    first, second = split(rate, u)
    assert change_points._merge(first, second, 0.3) == pytest.approx(rate)
    slopes = [split(rate + h, u) - split(rate - h, u), split(rate, u + h) - split(rate, u - h)]
    expected = np.log(abs(np.linalg.det(np.array(slopes) / (2 * h))))
    assert change_points._log_jacobian(rate, first, second) == pytest.approx(expected)


def test_no_events_are_evidence_of_a_low_rate():
    chain = cl.sample_change_points([], (0, 9), cl.Gamma(2, 1), 3000, max_changes=0)
    assert chain.positions.shape == (3000, 0)
    assert chain.jump_rate == 0
    assert errors_from(2 / 10, chain.rate_at(4)) < 5


def test_rate_at_reads_each_step_function():
    nan = np.nan
    positions, rates = np.array([[nan, nan], [1, 3]]), np.array([[5, nan, nan], [6, 7, 8]])
    chain = cl.ChangePointChain((0, 4), np.array([0, 2]), positions, rates, 1.0)
    assert chain.rate_at([4, 0, 1, 2]).tolist() == [[5, 5, 5, 5], [8, 6, 7, 7]]
    assert chain.probabilities.tolist() == [0.5, 0, 0.5]
    with pytest.raises(ValueError, match="window"):
        chain.rate_at(5)


def test_order_type_origin_and_unit_of_the_times_do_not_matter():
    plain = cl.sample_change_points(DAYS, WINDOW, GREENS_PRIOR, 500, n_warmup=0)
    seconds = pd.Series(10**9 + DAYS[::-1] * 86400)
    window = (10**9, 10**9 + 40907 * 86400)
    other = cl.sample_change_points(seconds, window, cl.Gamma(1, 200 * 86400), 500, n_warmup=0)
    assert np.array_equal(other.n_changes, plain.n_changes)
    np.testing.assert_allclose(other.rates * 86400, plain.rates)
    assert seconds.is_monotonic_decreasing


def test_the_vaguest_prior_that_is_allowed_gives_positive_rates():
    chain = cl.sample_change_points([1, 1], (0, 2), cl.Gamma(0.1, 1e-3), 3000, prior_only=True)
    assert np.nanmin(chain.rates) > 0


@pytest.mark.parametrize(
    "bad",
    [
        {"times": [1, np.nan]},
        {"times": [1, 11]},
        {"window": (10, 0)},
        {"window": 10},
        {"rate_prior": (1, 1)},
        {"rate_prior": cl.Gamma(1, 0)},
        {"rate_prior": cl.Gamma(0.001, 0.001)},
        {"n_draws": 0},
        {"n_draws": 10**7},
        {"mean_changes": 0},
        {"max_changes": -1},
        {"start": [3, 3]},
        {"start": [10]},
        {"start": np.linspace(1, 9, 31)},
        {"thin": 0},
    ],
)
def test_bad_input_is_named(bad):
    good = {"times": [1, 2], "window": (0, 10), "rate_prior": cl.Gamma(1, 1), "n_draws": 5}
    with pytest.raises(ValueError, match=next(iter(bad))):
        cl.sample_change_points(**good | bad)
