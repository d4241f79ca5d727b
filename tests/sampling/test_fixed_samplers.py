"""Slice sampling, HMC and NUTS, with fixed settings."""

import numpy as np
import pytest
from joint_distribution import LEVEL, joint_distribution_p_value

import course_lib as cl


def draw_prior(rng):
    return rng.normal(size=2)


def simulate(theta, rng):
    return rng.poisson(np.exp(theta))


def posterior(counts, prior_weight=1):
    def log_density(theta):
        return counts @ theta - np.exp(theta).sum() - prior_weight * theta @ theta / 2

    return log_density, lambda theta: counts - np.exp(theta) - prior_weight * theta


STEPS = {
    "slice": lambda f, g, x, rng: cl.slice_sample(f, x, 1, rng=rng),
    "hmc": lambda f, g, x, rng: cl.hmc(f, g, x, 1, 0.6, 2, rng),
    "nuts": lambda f, g, x, rng: cl.nuts(f, g, x, 1, 0.6, rng),
}


@pytest.mark.parametrize("name", STEPS)
def test_the_joint_distribution_is_kept_and_a_wrong_prior_is_caught(name):
    def p_value(prior_weight, n_steps):
        def step(theta, counts, rng):
            return STEPS[name](*posterior(counts, prior_weight), theta, rng).draws[0]

        return joint_distribution_p_value(draw_prior, simulate, step, rng=0, n_steps=n_steps)

    assert p_value(1, 30) > LEVEL > p_value(3, 15)


def test_leapfrog_is_reversible_and_follows_the_exact_oscillator():
    x, p = cl.leapfrog(lambda x: -x, [1, 0], [0, 2], 0.001, 1000)
    assert x == pytest.approx([np.cos(1), 2 * np.sin(1)], abs=1e-5)
    assert p == pytest.approx([-np.sin(1), 2 * np.cos(1)], abs=1e-5)
    back, _ = cl.leapfrog(lambda x: -x, x, -p, 0.001, 1000)
    assert back == pytest.approx([1, 0], abs=1e-10)


def test_nuts_sees_a_u_turn_between_two_subtrees():
    start = np.random.default_rng(0).normal(size=200)
    chain = cl.nuts(lambda x: -x @ x / 2, lambda x: -x, start, 100, step_size=0.4, rng=0)
    assert (chain.n_evaluations - 1) / 100 <= 15


@pytest.mark.parametrize("name", ["hmc", "nuts"])
def test_an_unstable_step_is_reported_and_never_accepted(name):
    chain = STEPS[name](lambda x: -1e6 * x @ x, lambda x: -2e6 * x, [0.001], 0)
    assert chain.divergent.all() and chain.draws[0] == [0.001] and chain.acceptance_rate == 0


@pytest.mark.parametrize("flat", [lambda x: 0, lambda x: x[0], lambda x: -(x[0] ** 2)])
def test_an_improper_target_does_not_hang_the_slice_sampler(flat):
    with pytest.raises(ValueError, match="improper"):
        cl.slice_sample(flat, [0, 0], 100, rng=0)


def test_the_slice_sampler_takes_nan_for_impossible_and_leaves_its_arguments_alone():
    def log_density(x):
        value = 2 * np.log(x) - x  # NaN below 0, and of shape (1,)
        x[:] = -1
        return value

    start = np.array([1.0])
    draws = cl.slice_sample(log_density, start, 3000, width=3, rng=0).draws[:, 0]
    assert start == [1] and abs(draws.mean() - 3) < 5 * cl.monte_carlo_error(draws)
