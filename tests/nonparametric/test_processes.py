from collections import Counter

import numpy as np
import pytest
from scipy import stats
from scipy.special import poch

import course_lib as cl

SETTINGS = [(0.5, 0), (4, 0), (2, 0.5), (-0.2, 0.7)]


@pytest.mark.parametrize(("alpha", "discount"), SETTINGS)
def test_the_mean_number_of_tables_matches_its_formula(alpha, discount):
    if discount:
        formula = alpha / discount * (poch(alpha + discount, 50) / poch(alpha, 50) - 1)
    else:
        formula = sum(alpha / (alpha + i) for i in range(50))
    assert cl.expected_tables(50, alpha, discount=discount) == pytest.approx(formula)
    rng = np.random.default_rng(0)
    seen = [cl.chinese_restaurant(50, alpha, rng, discount=discount).max() + 1 for _ in range(800)]
    assert abs(np.mean(seen) - formula) < 5 * stats.sem(seen)


@pytest.mark.parametrize(("alpha", "discount"), [(1.5, 0), (0.5, 0.4)])
def test_seatings_have_their_stated_probabilities(alpha, discount):
    rng = np.random.default_rng(1)
    seen = Counter(
        tuple(cl.chinese_restaurant(4, alpha, rng, discount=discount)) for _ in range(3000)
    )
    p = np.exp([cl.partition_log_probability(z, alpha, discount=discount) for z in seen])
    assert len(seen) == 15 and p.sum() == pytest.approx(1)
    assert stats.chisquare([*seen.values()], 3000 * p).pvalue > 1e-6


@pytest.mark.parametrize(("alpha", "discount"), [(3, 0), (2, 0.3)])
def test_draws_from_a_broken_stick_use_as_many_atoms_as_the_restaurant_has_tables(alpha, discount):
    rng = np.random.default_rng(2)
    weights = np.array([cl.stick_breaking(500, alpha, rng, discount=discount) for _ in range(500)])
    used = np.sum(1 - (1 - weights) ** 10, axis=1)
    assert abs(used.mean() - cl.expected_tables(10, alpha, discount=discount)) < 5 * stats.sem(used)


def test_edges():
    assert len(cl.chinese_restaurant(0, 1)) == len(cl.stick_breaking(0, 1)) == 0
    assert cl.expected_tables(0, 1) == 0 and cl.expected_tables(1, 0, discount=0.5) == 1
    assert cl.expected_tables(99, 2, discount=1e-14) == pytest.approx(cl.expected_tables(99, 2))
    assert cl.partition_log_probability(["b", "a", "b"], 1) == pytest.approx(np.log(1 / 6))


@pytest.mark.parametrize("f", [cl.stick_breaking, cl.chinese_restaurant, cl.expected_tables])
@pytest.mark.parametrize(
    ("n", "alpha", "discount", "message"),
    [
        (5, 0, 0, "concentration"),
        (5, -0.5, 0.5, "concentration"),
        (5, 1, 1, "discount"),
        (10**9, 1, 0, "whole number"),
    ],
)
def test_bad_input_is_named(f, n, alpha, discount, message):
    with pytest.raises(ValueError, match=message):
        f(n, alpha, discount=discount)
