import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtr

import course_lib as cl

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("rate", [cl.rate_players, cl.filter_ratings])


def by_quadrature(winners, losers, prior_variance=1.0):
    """For three players: the mean, the covariance, the log evidence, and P(0 beats 2)."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(50)
    skills = np.reshape(np.meshgrid(*[nodes * prior_variance**0.5] * 3), (3, -1))
    joint = np.prod(np.meshgrid(*[weights / weights.sum()] * 3), axis=0).ravel()
    joint *= ndtr(skills[winners] - skills[losers]).prod(axis=0)
    p = joint / joint.sum()
    covariance = np.cov(skills, aweights=p, ddof=0)
    return skills @ p, covariance, np.log(joint.sum()), p @ ndtr(skills[0] - skills[2])


@both
def test_one_game_is_exact_and_who_never_played_keeps_the_prior(rate):
    ratings = rate([0], [1], players=range(3), prior_variance=2)
    mean, covariance, log_evidence, _ = by_quadrature([0], [1], 2)
    assert_allclose([ratings.mean, ratings.variance], [mean, np.diag(covariance)], atol=1e-7)
    assert ratings.log_evidence == pytest.approx(log_evidence)
    assert (ratings.mean[2], ratings.variance[2]) == pytest.approx((0, 2))


@pytest.mark.parametrize(
    ("winners", "losers"),
    [([0, 1], [1, 2]), ([0, 1, 2], [1, 2, 0]), ([0, 0, 0, 0, 1, 2], [1, 1, 2, 2, 2, 1])],
    ids=["chain", "cycle", "unbeaten"],
)
def test_ep_against_quadrature(winners, losers):
    ratings = cl.rate_players(winners, losers)
    mean, covariance, log_evidence, probability = by_quadrature(winners, losers)
    assert ratings.converged
    assert_allclose(ratings.mean, mean, atol=0.005)
    assert_allclose(ratings.covariance, covariance, atol=0.02)
    assert ratings.log_evidence == pytest.approx(log_evidence, abs=0.02)
    assert ratings.win_probability(0, 2) == pytest.approx(probability, abs=0.005)


def test_only_filtering_depends_on_the_order():
    games = np.array([[0, 1, 2], [1, 2, 0]])
    assert_allclose(cl.rate_players(*games).mean, 0, atol=1e-6)
    forwards, backwards = cl.filter_ratings(*games), cl.filter_ratings(*games[:, ::-1])
    assert abs(forwards.mean - backwards.mean).max() > 0.1


@both
@pytest.mark.parametrize("prior_variance", [1, 1e6, 1e12])
def test_a_long_unbeaten_run(rate, prior_variance):
    ratings = rate(["A"] * 200, ["B"] * 200, prior_variance=prior_variance)
    assert ratings.converged and ratings.win_probability("A", "B") > 0.95
    assert ratings.mean[0] == pytest.approx(-ratings.mean[1]) and (ratings.variance > 0).all()


@both
def test_no_games(rate):
    ratings = rate([], [], ["A", "B"])
    assert ratings.log_evidence == 0 and ratings.win_probability("A", "B") == 0.5
    assert_array_equal(ratings.std, [1, 1])
    assert rate([], []).players == ()


@both
def test_names_in_any_form(rate):
    expected = rate([1, 2], [0, 1]).mean
    for form in (list, np.array, pd.Series, pd.Categorical, pd.DataFrame, iter):
        ratings = rate(form(["bb", "cc"]), form(["aa", "bb"]))
        assert ratings.players == ("aa", "bb", "cc")
        assert_array_equal(ratings.mean, expected)
    assert rate("bb", "aa").players == ("aa", "bb")
    assert_allclose(rate([1, 2], [0, 1], [2, 1, 0]).mean, expected[::-1], atol=1e-12)


def test_a_fit_that_has_not_converged_says_so():
    with pytest.warns(cl.ConvergenceWarning, match="max_sweeps") as caught:
        ratings = cl.rate_players([0, 1, 2], [1, 2, 0], max_sweeps=1)
    assert len(caught) == 1 and not ratings.converged


@both
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [2]), "winners has 2"),
        (([0], [0]), "same game"),
        (([0], [np.nan]), "losers must hold"),
        (([None], [1]), "winners must hold"),
        (([0], ["1"]), "all text or all numbers"),
        (([[0, 1]], [[2, 3]]), "one-dimensional"),
        (([0], [1], [0]), "not in players"),
        (([0], [1], [0, 1, 1]), "twice"),
    ],
)
def test_bad_games(rate, arguments, message):
    with pytest.raises(ValueError, match=message):
        rate(*arguments)


def test_other_bad_input():
    with pytest.raises(ValueError, match="prior_variance"):
        cl.filter_ratings([0], [1], prior_variance=0)
    with pytest.raises(ValueError, match="limits"):
        cl.rate_players([0], [1], range(5001))
    with pytest.raises(ValueError, match="no rating"):
        cl.rate_players([0], [1]).win_probability(0, 2)
