"""The moves against the exact posterior, and against the joint distribution."""

from collections import Counter
from math import factorial

import numpy as np
import pytest
from joint_distribution import LEVEL, joint_distribution_p_value
from scipy import stats
from scipy.integrate import quad
from scipy.special import poch, softmax
from sympy.utilities.iterables import multiset_partitions

import course_lib as cl
from course_lib.nonparametric.mixture import moves
from course_lib.nonparametric.mixture.model import with_points
from course_lib.nonparametric.mixture.sampler import iterate

X = np.array([[-1.5, 0.3], [-1, -0.4], [0, 0.2], [0.4, 1.5], [1.6, 1], [2, -1]])
PRIOR = cl.NormalWishart([0.2, 0], 0.5, 4, [[2, 0.5], [0.5, 1.5]])
MOVES = {
    "collapsed": lambda *state: moves.collapsed_gibbs(*state, points=range(6)),
    "slice": moves.slice_step,
    "split or merge": moves.split_or_merge,
    "all": iterate,
}


def log_marginal(points):
    """One point at a time, by SciPy's multivariate t."""
    m, count, nu, scatter, total = PRIOR.mean, 0.5, 4, PRIOR.scatter, 0
    for x in points:
        shape = scatter * (count + 1) / (count * (nu - 1))
        total += stats.multivariate_t.logpdf(x, m, shape, nu - 1)
        scatter = scatter + count / (count + 1) * np.outer(x - m, x - m)
        m, count, nu = (count * m + x) / (count + 1), count + 1, nu + 1
    return total


@pytest.fixture(scope="module")
def exact():
    """All the partitions, and their posterior probabilities when α = 1.5."""
    partitions, log_p = np.zeros((203, 6), int), np.zeros(203)
    for row, blocks in enumerate(multiset_partitions(6)):
        for k, block in enumerate(blocks):
            partitions[row, block] = k
            log_p[row] += np.log(1.5 * factorial(len(block) - 1)) + log_marginal(X[block])
    return partitions, softmax(log_p)


def key(labels):
    return (labels[:, None] == labels).tobytes()


@pytest.mark.parametrize("name", MOVES)
def test_each_move_keeps_the_posterior_over_all_203_partitions(exact, name):
    partitions, p = exact
    rng, model = np.random.default_rng(0), with_points(PRIOR, X)
    starts = partitions[rng.choice(203, 1200, p=p)]
    ends = [MOVES[name](model, labels, 1.5, rng) for labels in starts]
    assert np.mean([key(a) != key(b) for a, b in zip(starts, ends)]) > 0.2
    seen = Counter(map(key, ends))
    counts, rare = np.array([seen[key(labels)] for labels in partitions]), 1200 * p < 5
    pooled = [np.append(x[~rare], x[rare].sum()) for x in (counts, 1200 * p)]
    assert stats.chisquare(*pooled).pvalue > LEVEL
    sizes = [labels.max() for labels in ends]
    assert abs(np.mean(sizes) - p @ partitions.max(axis=1)) < 5 * stats.sem(sizes)


def test_the_whole_sampler_matches_the_posterior_over_all_203_partitions(exact):
    partitions, p = exact
    fit = cl.dirichlet_process_mixture(X, 0, concentration=1.5, prior=PRIOR, n_draws=400)
    seen = Counter(map(key, fit.draws.reshape(-1, 6)))
    shares = np.array([seen[key(labels)] for labels in partitions]) / 1600
    independent = np.sqrt(2 * p * (1 - p) / (np.pi * 1600)).sum()  # their expected total error
    assert abs(shares - p).sum() < 1.7 * independent
    error = fit.cluster_counts.mean() - p @ (partitions.max(axis=1) + 1)
    assert abs(error) < 5 * cl.monte_carlo_error(fit.cluster_counts)


def test_the_concentration_matches_quadrature():
    rng, chain = np.random.default_rng(0), [1.0]
    for _ in range(4000):
        chain.append(moves.draw_concentration(chain[-1], 2, 4, rng))
    area, first = (quad(lambda a, k=k: a**k * np.exp(-a) / poch(a, 4), 0, 60)[0] for k in (2, 3))
    assert abs(np.mean(chain) - first / area) < 5 * cl.monte_carlo_error(chain)


@pytest.mark.parametrize("broken", [False, True])
def test_the_joint_distribution(broken, monkeypatch):
    if broken:  # the split's proposal probability is left out of the acceptance ratio
        monkeypatch.setattr(moves, "_log_proposal", lambda side, log_odds: 0.0)
    prior = cl.NormalWishart([0], 1, 4, [[4]])

    def draw_prior(rng):
        alpha = rng.gamma(1)
        return alpha, cl.chinese_restaurant(8, alpha, rng)

    def simulate(state, rng):
        spread = np.sqrt(4 / rng.chisquare(4, 8))
        return rng.normal(rng.normal(0, spread)[state[1]], spread[state[1]])

    def step(state, x, rng):
        (alpha, labels), model = state, with_points(prior, x[:, None])
        labels = moves.split_or_merge(model, iterate(model, labels, alpha, rng), alpha, rng)
        return moves.draw_concentration(alpha, labels.max() + 1, 8, rng), labels

    def statistics(state, x):
        alpha, labels = state
        return alpha, labels.max(), np.bincount(labels).max(), x[labels == labels[0]].std()

    p = joint_distribution_p_value(
        draw_prior, simulate, step, 0, statistics=statistics, n_chains=60, n_steps=20
    )
    assert (p < LEVEL) == broken
