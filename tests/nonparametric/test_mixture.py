import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import course_lib as cl

QUICK = {"n_draws": 30, "n_warmup": 5, "n_chains": 1}
THREE = [[0, 0], [10, 0], [0, 10]]
# So short a chain may be in doubt about a few points.
short = pytest.mark.filterwarnings("ignore::course_lib.ConvergenceWarning")


def blobs(centres, sizes, spread=1, seed=0):
    truth = np.repeat(np.arange(len(centres)), sizes)
    means = np.reshape(centres, (len(centres), -1))[truth]
    return np.random.default_rng(seed).normal(means, spread), truth


def test_the_defaults_find_unequal_clusters():
    X, truth = blobs(THREE, [1500, 100, 15])
    fit = cl.dirichlet_process_mixture(X, rng=0)
    assert fit.converged and adjusted_rand_score(truth, fit.labels) > 0.98


@short
@pytest.mark.parametrize(
    ("X", "truth"),
    [
        blobs([[0, 0]], 300),
        blobs([[0] * 15], 100),
        blobs(np.random.default_rng(1).normal(0, 2, (3, 30)), 100),
        blobs([0, 12, 1000], 60),
        blobs([[0, 0], [0, 3], [0, 6]], 80, spread=[10, 0.25]),
        blobs([[10 * i, 10 * j] for i in range(4) for j in range(4)], 25),
        [np.repeat(part, 4, axis=0) for part in blobs(THREE, 25)],
        [part.round() for part in blobs([0, 24], 200, spread=2)],
        blobs(THREE, 20, spread=0),
        blobs([[1, 2]], 30, spread=0),
        blobs([[1, 2]], 1),
    ],
)
def test_evident_clusters_are_found(X, truth):
    labels = cl.dirichlet_process_mixture(X, 1, **QUICK).labels
    assert np.mean(cl.co_clustering(labels) == cl.co_clustering(truth)) > 0.97


@short
@pytest.mark.parametrize(
    ("centres", "spreads"),
    [([[0, 0], [1.5, 0], [30, 0]], [0.1, 0.1, 5]), (8 * np.eye(30)[:3], [1, 1, 1])],
    ids=["tight neighbours beside a wide cluster", "a difference in 3 of 30 columns"],
)
def test_clusters_that_a_search_with_one_width_misses_are_found(centres, spreads):
    X, truth = blobs(centres, 50, spread=np.repeat(spreads, 50)[:, None])
    assert adjusted_rand_score(truth, cl.dirichlet_process_mixture(X, 1, **QUICK).labels) > 0.95


@short
def test_units_origins_and_redundant_columns_change_nothing():
    X, _ = blobs([[0, 0], [5, 0], [0, 5]], 40)
    labels = cl.dirichlet_process_mixture(X, 0, **QUICK).labels
    table = pd.DataFrame(X * [1e-9, 1e7] + [1e-5, -1e11]).assign(same=0.1, total=X.sum(axis=1))
    assert np.array_equal(cl.dirichlet_process_mixture(table, 0, **QUICK).labels, labels)


def test_a_chain_that_has_not_converged_says_so():
    X, _ = blobs([[0, 0]], 300)
    with pytest.warns(cl.ConvergenceWarning, match="not converged") as caught:
        fit = cl.dirichlet_process_mixture(
            X, 0, concentration=1, start=range(300), n_warmup=0, n_draws=20
        )
    assert not fit.converged and len(caught) == 1
    with pytest.warns(cl.ConvergenceWarning, match="too few"):
        assert not cl.dirichlet_process_mixture(X, 0, n_warmup=0, n_draws=2).converged


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([], {}, "at least one row"),
        ([1, np.nan], {}, "X contains NaN"),
        (np.eye(101), {}, "101 columns"),
        ([1, 2], {"concentration": 0}, "concentration"),
        ([1, 2], {"start": [0]}, "start has 1"),
        ([1, 2], {"prior": 3}, "NormalWishart"),
        ([1, 2], {"prior": cl.NormalWishart([0, 0], 1, 2, np.eye(2))}, "columns"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        cl.dirichlet_process_mixture(X, **options)
