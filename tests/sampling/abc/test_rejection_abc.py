import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import reference

import course_lib as cl
from course_lib import datasets

FLAT, GAUSSIAN = stats.uniform(0, 1), stats.norm(0, 1)
METHODS = [cl.rejection_abc, cl.abc_smc]


def heads(theta, rng):
    return rng.binomial(10, theta)


def reading(theta, rng):
    return rng.normal(theta, 1)


@pytest.mark.parametrize("vectorized", [True, False])
def test_exact_matching_gives_the_conjugate_posterior_and_its_marginal_likelihood(vectorized):
    n = 20_000
    result = cl.rejection_abc(heads, stats.beta(2, 3), 7, n, tolerance=0, vectorized=vectorized)
    assert stats.kstest(result.draws[:, 0], stats.beta(9, 6).cdf).pvalue > 1e-6
    assert stats.binomtest(len(result.draws), n, stats.betabinom(10, 2, 3).pmf(7)).pvalue > 1e-6
    assert result.problems == ()


def test_a_tolerance_gives_the_posterior_of_an_interval():
    result = cl.rejection_abc(heads, FLAT, 7, tolerance=2, vectorized=True)

    def cdf(theta):
        return np.mean([stats.beta.cdf(theta, 1 + k, 11 - k) for k in range(5, 10)], axis=0)

    assert stats.kstest(result.draws[:, 0], cdf).pvalue > 1e-6
    assert stats.kstest(result.draws[:, 0], stats.beta(8, 4).cdf).pvalue < 1e-6


def test_the_nearest_are_kept_with_their_ties():
    assert len(cl.rejection_abc(reading, GAUSSIAN, 1, vectorized=True).draws) == 1000
    tied = cl.rejection_abc(heads, FLAT, 7, 11_000, n_keep=1500, vectorized=True)
    assert tied.tolerance == 1
    assert stats.binomtest(len(tied.draws), 11_000, 3 / 11).pvalue > 1e-6


def test_rounding_does_not_break_a_tie():
    def fraction(theta, rng):
        return heads(theta, rng) / 10

    result = cl.rejection_abc(fraction, FLAT, 0.3, 2000, tolerance=0.1, vectorized=True)
    assert set(result.summaries[:, 0]) == {0.2, 0.3, 0.4}


def test_a_tolerance_that_nothing_meets_is_an_error():
    with pytest.raises(ValueError, match=r"tolerance of 0\.5: the nearest was 2 away"):
        cl.rejection_abc(heads, FLAT, 12, 1000, tolerance=0.5)


def test_few_draws_are_reported():
    with pytest.warns(cl.SamplingWarning, match="only 5"):
        cl.rejection_abc(reading, GAUSSIAN, 1, 500)


def test_the_units_of_the_summaries_do_not_matter():
    def run(units):
        def simulate(a, b, rng):
            return np.column_stack([reading(a, rng), rng.binomial(1, b / 4), 0 * a]) * units

        observed = np.array([1, 1, 0]) * units
        return cl.rejection_abc(simulate, [GAUSSIAN, FLAT], observed, 10_000, vectorized=True)

    assert np.array_equal(run(np.ones(3)).draws, run(np.array([1e9, 1e-9, 5])).draws)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("failure", [np.nan, [np.inf, 0]])
def test_failed_simulations_are_rejected_and_reported(method, failure):
    def simulate(theta, rng):
        return failure if theta > 0.6 else [heads(theta, rng), 0]

    with pytest.warns(cl.SamplingWarning, match="NaN or infinity in") as caught:
        result = method(simulate, FLAT, [5, 0], 4000 if method is METHODS[0] else 200, tolerance=0)
    assert len(caught) == len(result.problems) == 1
    assert result.draws.max() <= 0.6
    exact = stats.beta(6, 6).expect(ub=0.6, conditional=True)
    assert abs(result.mean[0] - exact) < 6 * result.std[0] / result.effective_size**0.5


@pytest.mark.parametrize("method", METHODS)
def test_inputs_are_left_alone_and_a_seed_repeats(method):
    def overwriting(theta, rng):
        theta[:] = heads(theta, rng)
        return theta

    observed = pd.Series([7])
    first = method(overwriting, (FLAT,), observed, 2000, tolerance=3, vectorized=True, rng=3)
    second = method(heads, FLAT, 7, 2000, tolerance=3, vectorized=True, rng=3)
    assert np.array_equal(first.draws, second.draws)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prior": []}, "prior must have"),
        ({"prior": stats.beta}, "SciPy distribution"),
        ({"prior": cl.Beta(1, 1)}, "SciPy distribution"),
        ({"prior": stats.norm([0, 1], 1)}, "SciPy distribution"),
        ({"prior": stats.multivariate_normal([0, 0])}, "SciPy distribution"),
        ({"prior": stats.norm(0, -1)}, "not valid"),
        ({"observed": np.nan}, "observed contains NaN"),
        ({"observed": []}, "at least one summary"),
        ({"observed": [1, 2]}, r"must return shape \(2,\)"),
        ({"simulate": 3}, "must be a function"),
        ({"simulate": lambda theta, rng: None}, "returned None"),
        ({"simulate": lambda theta, rng: "many"}, "array of numbers"),
        ({"simulate": lambda theta, rng: np.nan}, "NaN or infinity"),
        ({"simulate": lambda theta, rng: 1.0, "vectorized": True}, r"shape \(100, 1\)"),
        ({"tolerance": -1}, "tolerance must not be negative"),
        ({"scale": 0}, "scale must be positive"),
        ({"scale": [1, 1]}, "scale has 2 values"),
    ],
)
def test_bad_input_is_named(method, change, message):
    given = {"simulate": reading, "prior": GAUSSIAN, "observed": 1, "tolerance": 9} | change
    arguments = [given.pop(name) for name in ["simulate", "prior", "observed"]]
    with pytest.raises(ValueError, match=message):
        method(*arguments, 100, **given)


def test_tolerance_and_n_keep_exclude_each_other():
    with pytest.raises(ValueError, match="not both"):
        cl.rejection_abc(heads, FLAT, 7, tolerance=1, n_keep=10)


def test_the_influenza_counts_are_the_published_ones():
    days, published = datasets.load_influenza(), reference("influenza")
    for column in ["in_bed", "convalescent"]:
        assert days[column].tolist() == published[column]
