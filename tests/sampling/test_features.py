from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from joint_distribution import LEVEL, joint_distribution_p_value
from scipy.special import softmax

import course_lib as cl
from course_lib.sampling import features

PLANT = cl.datasets.load_stackloss()
RAW = np.column_stack([PLANT[name] for name in PLANT.dtype.names[1:]])
X = np.column_stack([np.ones(21), (RAW - RAW.mean(axis=0)) / RAW.std(axis=0)])
Y = PLANT["stack_loss"] / 10
BEFORE = [1, 0.5, 0.5, 0.5]


def errors_from(expected, draws):
    """How many Monte Carlo errors each column's mean is from its expected value."""
    return abs(draws.mean(axis=0) - expected) / cl.monte_carlo_error(draws[None])


@pytest.fixture
def no_occam_factor(monkeypatch):
    """Forget the normalising constant of the proposal's density."""
    right = features._Regressions._birth

    def wrong(*arguments):
        birth = right(*arguments)
        return replace(birth, log_bayes_factor=birth.log_bayes_factor - np.log(birth.std))

    monkeypatch.setattr(features._Regressions, "_birth", wrong)


@pytest.mark.parametrize(("sigma", "start"), [(0.3, False), (0.5, True)])
def test_the_exact_inclusion_probabilities_of_chapter_12(sigma, start):
    exact = cl.inclusion_probabilities(X, Y, 1, sigma**2, BEFORE)
    chain = cl.sample_features(X, Y, 1, sigma**2, 10_000, prior_inclusion=BEFORE, start=start)
    assert errors_from(exact[2:], chain.included[:, 2:]).max() < 5
    assert chain.inclusion_probabilities == pytest.approx(exact, abs=0.035)
    assert np.array_equal(chain.included, chain.weights != 0)


def test_the_weights_have_the_moments_of_the_model_average():
    alpha = np.array([0.5, 2, 1, 3])
    subsets = np.array([(1, *row) for row in product([0, 1], repeat=3)])
    fits = [cl.BayesianLinearRegression(alpha, 0.5).update(X * used, Y) for used in subsets]
    p = softmax([fit.log_evidence for fit in fits])
    means = subsets * [fit.mean for fit in fits]
    squares = means**2 + subsets * [np.diag(fit.covariance) for fit in fits]
    w = cl.sample_features(X, Y, alpha, 0.5, 10_000, prior_inclusion=BEFORE).weights
    assert errors_from(np.r_[p @ means, p @ squares], np.hstack([w, w**2])).max() < 5


def prior_draws(inclusion):
    return cl.sample_features(np.empty((0, 2)), [], 9, 1, 4000, prior_inclusion=inclusion)


@pytest.mark.parametrize("inclusion", [[0.2, 0.7], [0.5, 0.5]])
def test_with_no_data_the_prior_comes_back(inclusion):
    # At one half every jump is accepted, and a fixed number of them would miss half the subsets.
    chain, (p, q) = prior_draws(inclusion), inclusion
    draws = np.column_stack([chain.included, chain.included.all(axis=1), chain.weights**2])
    assert errors_from([p, q, p * q, p / 9, q / 9], draws).max() < 5


def test_the_prior_does_not_come_back_with_a_wrong_ratio(no_occam_factor):
    assert errors_from([0.2, 0.7], prior_draws([0.2, 0.7]).included).min() > 10


def joint_p_value():
    design = np.array([[1.0, 0.9, 0.2], [0.8, 1.0, -0.5]])

    def draw_prior(rng):
        return rng.normal(0, 0.25, 3) * (rng.random(3) < 0.4)

    def simulate(w, rng):
        return rng.normal(design @ w, 0.3)

    def step(w, y, rng):
        chain = cl.sample_features(
            design, y, 16, 0.09, 1, prior_inclusion=0.4, start=w != 0, n_warmup=0, rng=rng
        )
        return chain.weights[0]

    def statistics(w, y):
        return *w, np.count_nonzero(w), np.sum((y - design @ w) ** 2)

    return joint_distribution_p_value(
        draw_prior, simulate, step, 0, statistics=statistics, n_steps=15
    )


def test_joint_distribution():
    assert joint_p_value() > LEVEL


def test_joint_distribution_fails_with_a_wrong_ratio(no_occam_factor):
    assert joint_p_value() < LEVEL


def test_identical_features_on_a_huge_scale_share_the_probability():
    twins = np.column_stack([X[:, 1], X[:, 1]]) * 1e9
    chain = cl.sample_features(twins, Y - Y.mean(), 1, 0.1, 4000)
    exact = cl.inclusion_probabilities(twins, Y - Y.mean(), 1, 0.1)
    assert errors_from(exact, chain.included).max() < 5
    assert chain.included.any(axis=1).all()


def test_more_features_than_examples_or_than_can_be_enumerated():
    # Orthogonal features are independent in the posterior, so each can be solved alone.
    wide, y = np.eye(20, 24), np.linspace(0, 4, 20)
    exact = [cl.inclusion_probabilities(column, y, 1, 1) for column in wide.T]
    chain = cl.sample_features(wide, y, 1, 1, 400, n_warmup=10)
    assert errors_from(np.sum(exact), chain.included.sum(axis=1, keepdims=True)) < 5


def test_certain_features_stay_put_and_are_matched_by_name():
    frame = pd.DataFrame(X[:, :2], columns=["one", "air"])
    before = pd.Series({"air": 0, "one": 1})
    chain = cl.sample_features(frame, Y, 1, 1, 20, prior_inclusion=before, start=[False, True])
    assert chain.inclusion_probabilities.tolist() == [1, 0]
    assert chain.jump_rate == 0


@pytest.mark.parametrize(
    "bad",
    [
        {"y": Y[1:]},
        {"X": X * np.nan},
        {"prior_precision": 0},
        {"noise_variance": -1},
        {"n_draws": 0},
        {"prior_inclusion": 2},
        {"start": [True, False]},
        {"start": 0.5},
        {"n_warmup": -1},
    ],
)
def test_bad_input_is_named(bad):
    good = {"X": X, "y": Y, "prior_precision": 1, "noise_variance": 1, "n_draws": 5}
    with pytest.raises(ValueError, match=next(iter(bad))):
        cl.sample_features(**good | bad)
