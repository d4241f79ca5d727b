"""The numbers in the model answers of ps12, and other choices of a student's."""

from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest
from problem_cells import cells
from scipy import stats

import course_lib as cl

RATS = cl.datasets.load_rat_tumours()
COUNTS = np.column_stack([RATS["tumours"], RATS["rats"] - RATS["tumours"]])


def quotes(key, *phrases):
    return all(phrase in cells("source", "ps12")[key].source for phrase in phrases)


@cache
def posterior(alpha, pieces=100, sweeps=2500):
    """The mean number of clusters, and the chance of 10 or more tumours in a new group of 20.

    Nothing is collapsed: a Gibbs sampler draws the weights and rates of a large finite mixture.
    """
    rng = np.random.default_rng(0)
    pieces = max(pieces, 30 * alpha)
    z, kept = rng.integers(3, size=len(RATS)), []
    for _ in range(sweeps):
        weights = rng.dirichlet(alpha / pieces + np.bincount(z, minlength=pieces))
        rates = rng.beta(*(1 + np.bincount(z, column, pieces) for column in COUNTS.T))
        totals = np.cumsum(weights * np.exp(COUNTS @ np.log([rates, 1 - rates])), axis=1)
        z = np.argmax(totals > rng.random((len(z), 1)) * totals[:, -1:], axis=1)
        kept.append([len(set(z)), weights @ stats.binom.sf(9, 20, rates)])
    return np.mean(kept[sweeps // 10 :], axis=0)


def test_the_model_chains_find_the_posterior(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    model = {}
    for key in ["setup", "reseat_group", "investigation_data", "investigation"]:
        exec(cells("source", "ps12")[key].source, model)
    for alpha, chain in model["chains"].items():
        clusters, chance = posterior(alpha)
        assert np.mean([len(set(z)) for z in chain]) == pytest.approx(clusters, abs=2.5)
        chances = [model["surprise"](z, alpha) for z in chain]
        assert np.mean(chances) == pytest.approx(chance, abs=0.01)


@pytest.mark.parametrize(
    ("alpha", "clusters", "chance", "phrase"),
    [
        (1, 4, 0.01, "about {} clusters, and the probability is about {}."),
        (10, 12, 0.07, "about {}, and it is about {}."),
        (15, 16, 0.1, "about {} clusters and a probability of about {},"),
    ],
)
def test_the_model_answer_on_the_rats(alpha, clusters, chance, phrase):
    assert quotes("investigation_text", phrase.format(clusters, chance))
    assert posterior(alpha)[0] == pytest.approx(clusters, abs=1.2)
    assert posterior(alpha)[1] == pytest.approx(chance, abs=0.008)


@pytest.mark.parametrize("alpha", [10, 15])
def test_a_new_cluster_gives_most_of_the_probability(alpha):
    new = alpha / (alpha + len(RATS)) * stats.betabinom.sf(9, 20, 1, 1)
    assert quotes("investigation_text", f" {new:.3f}")
    assert new > 0.7 * posterior(alpha)[1]
    assert np.max(RATS["tumours"] / RATS["rats"]) == 9 / 24


def test_the_written_answer_on_lone_customers():
    alpha, d, rng = 2, 0.6, np.random.default_rng(0)
    seatings = [cl.chinese_restaurant(20, alpha, rng, discount=d) for _ in range(2000)]
    alone = [np.sum(np.bincount(z) == 1) for z in seatings]

    def expected(N):
        return N * (alpha + d * cl.expected_tables(N - 1, alpha, discount=d)) / (alpha + N - 1)

    assert np.mean(alone) == pytest.approx(expected(20), abs=6 * stats.sem(alone))
    share = expected(10**5) / cl.expected_tables(10**5, alpha, discount=d)
    assert quotes("written", rf"$d \approx {share:.1f}$")
