"""A Gaussian mean, whose posterior is known, fitted rightly and with the usual mistakes."""

import numpy as np
import pytest
from scipy.stats import binomtest
from support import autoregression

import course_lib as cl

N = 4
STD = (1 + N) ** -0.5


def simulate(rng):
    theta = rng.normal()
    return theta, rng.normal(theta, 1, N)


def fit_with(shift=0.0, stretch=1.0):
    return lambda y, rng: rng.normal(y.sum() / (1 + N) + shift * STD, stretch * STD, 19)


def log_likelihood(thetas, y):
    return -np.sum((y - thetas) ** 2, axis=1) / 2


def test_the_exact_posterior_passes():
    result = cl.simulation_based_calibration(simulate, fit_with(), 2000, rng=0)
    assert result.ranks.shape == (2000, 1) and result.counts.shape == (1, 20)
    assert result.p_values[0] > 1e-6
    assert abs(result.counts - 100).max() < 60


@pytest.mark.parametrize(
    ("mistake", "low_end", "high_end"),
    [({"stretch": 0.5}, 1, 1), ({"stretch": 2}, -1, -1), ({"shift": 0.8}, 1, -1)],
)
def test_each_mistake_fails_with_its_own_shape(mistake, low_end, high_end):
    result = cl.simulation_based_calibration(simulate, fit_with(**mistake), 1000, rng=0)
    assert result.p_values[0] < 1e-6
    assert np.sign(result.counts[0, [0, -1]] - 50).tolist() == [low_end, high_end]


def test_ignoring_the_data_is_caught_only_by_a_quantity_that_uses_them():
    result = cl.simulation_based_calibration(
        simulate,
        lambda y, rng: rng.normal(size=19),
        400,
        quantities=lambda thetas, y: np.column_stack([thetas, log_likelihood(thetas, y)]),
        rng=0,
    )
    assert result.p_values[0] > 1e-6 > result.p_values[1]


@pytest.mark.parametrize(("length", "passes"), [(19, False), (1900, True)])
def test_a_chain_is_thinned_over_its_whole_length(length, passes):
    def fit(y, rng):
        return y.sum() / (1 + N) + STD * autoregression(rng, 0.95, (1, length))[..., None]

    assert (cl.simulation_based_calibration(simulate, fit, 500, rng=0).p_values[0] > 1e-6) == passes


def test_ties_in_a_whole_number_parameter_are_broken_at_random():
    def simulate_coin(rng):
        rigged = rng.random() < 0.5
        return rigged, rigged or rng.random() < 0.5

    def fit(heads, rng):
        return rng.random(19) < (2 / 3 if heads else 0)

    assert cl.simulation_based_calibration(simulate_coin, fit, 1000, rng=0).p_values[0] > 1e-6


def test_ranks_count_the_draws_below_the_truth():
    draws = [[1, 10], [2, 20], [3, 30]]
    result = cl.simulation_based_calibration(
        lambda rng: ([2.5, 0], None), lambda data, rng: draws, 2, n_draws=3
    )
    assert result.ranks.tolist() == [[2, 0], [2, 0]]
    assert result.counts.tolist() == [[0, 0, 2, 0], [2, 0, 0, 0]]


@pytest.mark.parametrize("zeros", [0, 3, 10, 20])
def test_with_one_draw_the_p_value_is_the_binomial_test(zeros):
    ranks = (np.arange(20) >= zeros).astype(int)[:, None]
    assert cl.Calibration(ranks, 1).p_values == pytest.approx([binomtest(zeros, 20).pvalue])


@pytest.mark.parametrize("n", [10, 300])
def test_uniform_ranks_are_rejected_no_more_often_than_the_p_value_says(n):
    ranks = np.random.default_rng(0).integers(20, size=(n, 4000))
    assert 0.005 < np.mean(cl.Calibration(ranks, 19).p_values < 0.1) < 0.1


def test_the_seed_decides_the_ranks():
    first, again, other = (
        cl.simulation_based_calibration(simulate, fit_with(), 30, rng=seed) for seed in (1, 1, 2)
    )
    assert (first.ranks == again.ranks).all() and (first.ranks != other.ranks).any()
    assert repr(first).startswith("30 simulations")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"simulate": lambda rng: rng.normal()}, "simulate must return a pair"),
        ({"simulate": lambda rng: (np.nan, 0)}, "simulate contains NaN"),
        ({"simulate": lambda rng: ([], 0)}, "at least one parameter"),
        ({"fit": lambda y, rng: np.full(19, np.nan)}, "fit contains NaN"),
        ({"fit": lambda y, rng: np.zeros((19, 2))}, r"shape \(draws, 1\)"),
        ({"fit": lambda y, rng: np.zeros(5)}, "only 5 draws"),
        ({"quantities": lambda thetas, y: thetas.sum()}, "quantities was given 20 rows"),
        ({"quantities": lambda thetas, y: np.ones((20, 1 + (y[0] > 0)))}, "same number"),
        ({"n_simulations": 0}, "n_simulations"),
        ({"n_draws": 2.5}, "n_draws"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        cl.simulation_based_calibration(**{"simulate": simulate, "fit": fit_with()} | change)
