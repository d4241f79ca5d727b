import numpy as np
import pytest
from joint_distribution import LEVEL, joint_distribution_p_value
from scipy import stats
from scipy.special import betaln

import course_lib as cl

pytestmark = pytest.mark.filterwarnings("error")
UNIFORM = stats.uniform()


def coin(theta):
    """Three heads and a tail."""
    return 3 * np.log(theta) + np.log1p(-theta)


@pytest.mark.parametrize("vectorized", [False, True])
def test_draws_and_evidence_are_those_of_the_conjugate_posterior(vectorized):
    found = cl.rejection_sample(coin, UNIFORM, coin(0.75), 4000, 0, vectorized=vectorized)
    assert found.draws.shape == (4000, 1) and found.problems == ()
    assert stats.kstest(found.draws[:, 0], stats.beta(4, 2).cdf).pvalue > LEVEL
    assert found.log_evidence_error < 0.02
    assert found.log_evidence == pytest.approx(betaln(4, 2), abs=5 * found.log_evidence_error)


@pytest.mark.parametrize("power", [1, 0.05])
def test_joint_distribution_which_fails_with_a_flattened_likelihood(power):
    def step(theta, heads, rng):
        def log_likelihood(x):
            return power * (heads * np.log(x) + (6 - heads) * np.log1p(-x))

        return cl.rejection_sample(log_likelihood, UNIFORM, 0, 1, rng, vectorized=True).draws[0, 0]

    p = joint_distribution_p_value(
        lambda rng: rng.random(),
        lambda theta, rng: rng.binomial(6, theta),
        step,
        0,
        statistics=lambda theta, heads: [theta, theta - heads / 6],
        n_chains=50,
        n_steps=6,
    )
    assert (p > LEVEL) == (power == 1)


@pytest.mark.parametrize("n_draws", [1, 1000])
def test_an_envelope_that_is_too_low_is_noticed(n_draws):
    with pytest.raises(ValueError, match="envelope is too low"):
        cl.rejection_sample(coin, UNIFORM, coin(0.75) - 0.01, n_draws, 0)


def test_an_envelope_that_touches_everywhere_accepts_everything():
    found = cl.rejection_sample(lambda x: -(x**2) / 2, stats.norm(), np.log(2 * np.pi) / 2, 10, 0)
    assert found.acceptance_rate == 1


@pytest.mark.parametrize(("log_density", "log_bound"), [(lambda x: -np.inf, 0), (coin, 1000)])
def test_it_ends_if_nothing_is_accepted(log_density, log_bound):
    with pytest.raises(ValueError, match="None of 3,000 proposals"):
        cl.rejection_sample(log_density, UNIFORM, log_bound, 1, 0, max_proposals=3000)


def test_it_ends_by_default_too():
    with pytest.raises(ValueError, match="None of 200,000 proposals"):
        cl.rejection_sample(lambda x: -np.inf, UNIFORM, 0, 1, 0)


def test_the_draws_so_far_are_kept_at_the_limit():
    with pytest.warns(cl.SamplingWarning, match="short of the 1,000"):
        found = cl.rejection_sample(coin, UNIFORM, 0, 1000, 0, max_proposals=2500)
    assert found.n_proposals == 2500 and len(found.problems) == 1
    assert found.acceptance_rate == pytest.approx(1 / 20, abs=0.022)


@pytest.mark.parametrize("log_bound", [np.nan, np.inf, [0, 1]])
def test_a_bad_bound_is_named(log_bound):
    with pytest.raises(ValueError, match="log_bound"):
        cl.rejection_sample(coin, UNIFORM, log_bound, 1, 0)
