"""What the variational mixture finds at its defaults."""

import numpy as np
import pandas as pd
import pytest

import course_lib as cl

TRIANGLE = [[0, 0], [12, 0], [4, 12]]


def blobs(centres, sizes, std=1, seed=0):
    truth = np.repeat(np.arange(len(centres)), sizes)
    centres = np.reshape(centres, (len(centres), -1))
    noise = np.random.default_rng(seed).normal(size=centres[truth].shape)
    return centres[truth] + np.broadcast_to(std, centres.shape)[truth] * noise, truth


def assert_found(fit, truth):
    table = pd.crosstab(truth, fit.labels).to_numpy()
    assert fit.converged and fit.n_clusters == len(table) == len(set(table.argmax(axis=1)))
    assert table.max(axis=1).sum() >= 0.98 * len(truth)
    assert fit.weights[fit.n_clusters :].sum() < 0.01


CASES = {
    "one cluster": ([[0, 0]], 200),
    "unequal sizes": (TRIANGLE, [500, 50, 10]),
    "unequal widths": ([[0, 0], [25, 0], [0, 40]], 60, [[0.1], [1], [4]]),
    "long and parallel": ([[0, 0], [0, 10], [0, 20]], 100, [20, 1]),
    "seven in a row": (np.arange(7) * 12, 40),
    "one far away": ([[0, 0], [12, 0], [1e4, 1e4]], 50),
    "many columns": (15 * np.eye(3, 12), 30),
    "rare among many": (TRIANGLE, [21_000, 500, 12]),
    "one of identical points": (TRIANGLE, 40, [[0], [1], [1]]),
    "all of identical points": (TRIANGLE, 20, 0),
}


@pytest.mark.parametrize("case", CASES)
def test_evident_clusters_are_found_and_spare_components_switched_off(case):
    X, truth = blobs(*CASES[case])
    assert_found(cl.variational_mixture(X, len(CASES[case][0]) + 3), truth)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_seed_with_no_component_to_spare(seed):
    X, truth = blobs([[12 * i, 12 * j] for i in range(3) for j in range(2)], 25, seed=seed)
    assert_found(cl.variational_mixture(X, 6, rng=seed), truth)


@pytest.mark.parametrize("rounded", [False, True])
def test_labels_do_not_depend_on_units_or_origin(rounded):
    X, _ = blobs([[0, 0, 0], [4, 0, 1], [1, 4, 0]], 60)  # They overlap, so labels are delicate.
    X = X.round() if rounded else X
    fit = cl.variational_mixture(X, 5)
    other = cl.variational_mixture((X + np.array([1e5, -3, 40])) * [1e-9, -2.54, 1e7], 5)
    assert fit.n_clusters > 1 and (fit.labels == other.labels).all()
    assert other.elbo == pytest.approx(fit.elbo - len(X) * np.log(2.54e-2), abs=1e-3)


def test_constant_and_redundant_columns_change_nothing():
    X, truth = blobs(TRIANGLE, 30)
    wider = pd.DataFrame(np.c_[np.full(90, 0.1), X, X.sum(axis=1)])
    fit = cl.variational_mixture(wider, 5)
    assert_found(fit, truth)
    assert list(fit.columns) == [1, 2] and fit.means[:, 0] == pytest.approx(0.1)
    assert fit.elbo == pytest.approx(cl.variational_mixture(X.tolist(), 5).elbo)
    assert (fit.assign(wider).argmax(axis=1) == fit.labels).all()


def test_rounding_or_repeating_the_data_makes_no_new_clusters():
    X, truth = blobs(TRIANGLE, 300)
    assert_found(cl.variational_mixture(X.round().astype(int), 8), truth)
    assert_found(cl.variational_mixture(np.tile(X[::15], (10, 1)), 8), np.tile(truth[::15], 10))


@pytest.mark.parametrize("X", [[3], [[1, 2]], [[1, 2]] * 7, [[1, 2], [3, 5]], [0.1, 0.5, 0.2]])
@pytest.mark.parametrize("concentration", [0.01, 1])
def test_one_point_and_more_components_than_points(X, concentration):
    fit = cl.variational_mixture(X, 4, concentration=concentration)
    assert fit.converged and fit.responsibilities.shape == (len(X), 4)
    assert fit.responsibilities.sum(axis=1) == pytest.approx(1)
    assert np.isfinite(fit.elbo) and np.isfinite(fit.log_predictive(X)).all()
    assert np.isfinite(fit.covariances).all()
    if concentration < 1:
        assert fit.n_clusters == 1 and fit.means[0] == pytest.approx(np.mean(X, axis=0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (dict(X=[]), "at least one row"),
        (dict(X=[1, np.nan]), "X contains NaN"),
        (dict(X=[0, 1e200]), "rescale"),
        (dict(n_components=0), "n_components"),
        (dict(concentration=0), "concentration"),
        (dict(start=[[1, 0]]), "start must have shape"),
        (dict(prior=cl.NormalWishart([0, 0], 1, 2, np.eye(2))), "prior must be"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        cl.variational_mixture(**dict(X=[1, 2, 3], n_components=2) | change)


@pytest.mark.parametrize(
    ("degrees", "scatter", "message"),
    [
        (1, np.eye(2), "degrees_of_freedom"),
        (2, np.ones((2, 2)), "positive definite"),
        (2, [[1, 0.5], [0, 1]], "symmetric"),
        (2, 1, "shape"),
    ],
)
def test_a_bad_prior_is_named(degrees, scatter, message):
    with pytest.raises(ValueError, match=message):
        cl.NormalWishart([0, 0], 1, degrees, scatter)
