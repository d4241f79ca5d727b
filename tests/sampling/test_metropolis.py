import numpy as np
import pandas as pd
import pytest
from joint_distribution import LEVEL, joint_distribution_p_value
from scipy.special import betaln, expit
from support import reference

import course_lib as cl


def gaussian(x):
    return -x @ x / 2


def assert_mean(draws, expected):
    assert abs(draws.mean() - expected) < 5.5 * cl.monte_carlo_error(draws)


def poisson_p_value(step):
    """Geweke's test of `step(log_density, rate, rng)`, for one count with a Gamma(2, 2) prior."""

    def given_data(rate, count, rng):
        return step(lambda x: (1 + count) * np.log(x[0]) - 3 * x[0], rate, rng).draws[-1, 0]

    return joint_distribution_p_value(
        lambda rng: rng.gamma(2, 1 / 2),
        lambda rate, rng: rng.poisson(rate),
        given_data,
        rng=0,
        n_steps=25,
    )


@pytest.mark.parametrize("power", [1, 3])
def test_metropolis_keeps_the_joint_distribution_only_with_the_right_target(power):
    p = poisson_p_value(lambda f, x, rng: cl.metropolis(lambda x: power * f(x), x, 3, 1.0, rng))
    assert (p > LEVEL) == (power == 1)


@pytest.mark.parametrize("corrected", [True, False])
def test_a_lopsided_proposal_keeps_the_joint_distribution_only_with_its_correction(corrected):
    def propose(old, rng):
        return old * rng.lognormal()

    def log_proposal(new, old):
        return -np.log(new) - np.log(new / old) ** 2 / 2 if corrected else 0

    p = poisson_p_value(
        lambda f, x, rng: cl.metropolis_hastings(f, propose, log_proposal, x, 2, rng)
    )
    assert (p > LEVEL) == corrected


def test_the_acceptance_rate_on_a_gaussian_is_as_theory_says():
    chain = cl.metropolis(gaussian, 0, 10_000, step_size=2.4, rng=0)
    assert_mean(chain.acceptance, 2 / np.pi * np.arctan(2 / 2.4))
    assert_mean(np.diff(chain.draws[:, 0]) != 0, 2 / np.pi * np.arctan(2 / 2.4))
    assert_mean(chain.draws[:, 0] ** 2, 1)
    assert chain.n_evaluations == 10_001 and not chain.divergent.any()


@pytest.mark.parametrize("height", [0, -1e300, 700.0])
@pytest.mark.parametrize("outside", [-np.inf, np.nan])
def test_it_moves_on_a_uniform_target(height, outside):
    chain = cl.metropolis(lambda x: height if 0 < x[0] < 1 else outside, 0.5, 4000, 0.5, rng=0)
    assert set(chain.acceptance) == {0, 1} and chain.acceptance_rate > 0.5
    assert 0 < chain.draws.min() < 0.02 and 0.98 < chain.draws.max() < 1
    assert_mean(chain.draws[:, 0] < 0.2, 0.2)


@pytest.mark.parametrize(
    ("step_size", "covariance"),
    [(2, [[4, 0], [0, 4]]), ([1, 2], [[1, 0], [0, 4]]), ([[1, 0], [1, 1]], [[1, 1], [1, 2]])],
)
def test_steps_have_the_covariance_asked_for(step_size, covariance):
    steps = np.diff(cl.metropolis(lambda x: 0, [0, 0], 4000, step_size, rng=0).draws, axis=0)
    assert np.cov(steps.T) == pytest.approx(np.array(covariance), abs=0.5)


def test_the_rat_tumours():
    rats = reference("rat_tumours")
    y, n = np.array(rats["y"]), np.array(rats["n"])

    def log_density(u):
        a, b = expit([u[0], -u[0]]) * np.exp(u[1])
        return np.sum(betaln(a + y, b + n - y) - betaln(a, b)) + np.log(a * b) - 2.5 * u[1]

    u = cl.metropolis(log_density, [-1.8, 2.7], 6000, [0.18, 0.6], rng=0).draws
    strength = np.exp(u[:, 1])
    assert_mean((expit(u[:, 0]) * strength + 4) / (strength + 14), rats["grid_means"]["theta71"])


@pytest.mark.parametrize("value", [-np.inf, np.nan, np.inf])
def test_a_start_without_a_positive_finite_density_is_refused(value):
    with pytest.raises(ValueError, match="at start"):
        cl.metropolis(lambda x: value, [0], 10)
    with pytest.raises(ValueError, match="at start"):
        cl.metropolis_hastings(lambda x: value, lambda x, rng: x, lambda a, b: 0, [0], 10)


def test_a_seed_repeats_a_run_whatever_holds_the_start():
    start = np.array([1.0, 2.0])
    start.flags.writeable = False
    first = cl.metropolis(gaussian, start, 20, rng=3).draws
    for same in ([1, 2], pd.Series([1, 2])):
        assert (
            cl.metropolis(gaussian, same, 20, rng=np.random.default_rng(3)).draws == first
        ).all()


def test_a_proposal_that_changes_its_argument_does_no_harm():
    def in_place(x, rng):
        x += rng.standard_normal(1)
        return x

    chain = cl.metropolis_hastings(gaussian, in_place, lambda new, old: 0, 0, 50, rng=1)
    assert (chain.draws == cl.metropolis(gaussian, 0, 50, rng=1).draws).all()


def test_a_move_that_cannot_be_undone_is_rejected():
    def log_proposal(new, old):
        return 0 if new > old else -np.inf

    chain = cl.metropolis_hastings(lambda x: 0, lambda x, rng: x + 1, log_proposal, 0, 5)
    assert not chain.draws.any()


@pytest.mark.parametrize("step_size", [0, -1, np.nan, [1, 2, 3], np.ones((2, 2)), np.eye(3)])
def test_bad_step_sizes_are_refused(step_size):
    with pytest.raises(ValueError, match="step_size"):
        cl.metropolis(gaussian, [0, 0], 10, step_size)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_draws", 0),
        ("propose", None),
        ("propose", lambda x, rng: [1, 2]),
        ("propose", lambda x, rng: np.nan),
        ("log_proposal", lambda new, old: np.nan),
        ("log_proposal", lambda new, old: -np.inf),
        ("log_proposal", lambda new, old: [0, 0]),
    ],
)
def test_bad_arguments_are_named(name, value):
    good = {"propose": lambda x, rng: x + 1, "log_proposal": lambda a, b: 0, "n_draws": 5}
    with pytest.raises(ValueError, match=name):
        cl.metropolis_hastings(gaussian, start=0, **good | {name: value})
