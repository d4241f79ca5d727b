import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal
from support import reference

import course_lib as cl
from course_lib.datasets import load_nile

LEVEL = cl.LinearStateSpace(1000, 500**2, transition_covariance=1469.1, noise_covariance=15099)
FLOW = load_nile()["flow"]


def by_one_gaussian(model, y):
    """Every state's mean and covariance, and the log likelihood, all at once."""
    T, d = len(y), len(model.initial_mean)
    power = [np.linalg.matrix_power(model.transition_matrix, k) for k in range(T)]
    sums = np.block([[power[abs(t - s)] * (s <= t) for s in range(T)] for t in range(T)])
    shocks = block_diag(model.initial_covariance, *[model.transition_covariance] * (T - 1))
    m, S = sums[:, :d] @ model.initial_mean, sums @ shocks @ sums.T
    seen = ~np.isnan(y.ravel())
    H = np.kron(np.eye(T), model.observation_matrix)[seen]
    C = H @ S @ H.T + np.kron(np.eye(T), model.noise_covariance)[seen][:, seen]
    gain, values = np.linalg.solve(C, H @ S).T, y.ravel()[seen]
    after = (S - gain @ H @ S).reshape(T, d, T, d)[range(T), :, range(T)]
    mean = (m + gain @ (values - H @ m)).reshape(T, d)
    return mean, after, multivariate_normal(H @ m, C).logpdf(values)


def test_the_nile_has_its_known_log_likelihood():
    assert cl.kalman_filter(LEVEL, FLOW).log_likelihood == pytest.approx(-639.7117155, abs=1e-7)


def test_the_nile_has_the_moments_that_statsmodels_finds():
    nile = reference("nile")
    assert FLOW.tolist() == nile["y"]
    assert load_nile()["year"].tolist() == list(range(nile["first_year"], 1971))
    for name, method in [("filtered", cl.kalman_filter), ("smoothed", cl.kalman_smoother)]:
        found = method(LEVEL, FLOW)
        assert found.mean == pytest.approx(nile[f"{name}_mean"], rel=1e-9)
        assert found.variance == pytest.approx(nile[f"{name}_variance"], rel=1e-8)


@pytest.mark.parametrize("known_part", [False, True])
def test_vector_states_and_missing_values_agree_with_one_large_gaussian(known_part):
    rng = np.random.default_rng(0)
    A, (S, Q) = rng.normal(size=(3, 3)) / 2, (B @ B.T for B in rng.normal(size=(2, 3, 3)))
    if known_part:  # The first entry is a known constant, so no covariance has an inverse.
        A[0], S[0], S[:, 0], Q[0], Q[:, 0] = [1, 0, 0], 0, 0, 0, 0
    model = cl.LinearStateSpace([1, 2, 3], S, Q, [[1, 0.4], [0.4, 2]], A, rng.normal(size=(2, 3)))
    y = rng.normal(size=(8, 2))
    y[0, 1] = y[3] = y[5, 0] = y[7] = np.nan

    mean, covariance, log_likelihood = by_one_gaussian(model, y)
    smoothed, filtered = cl.kalman_smoother(model, y), cl.kalman_filter(model, y)
    assert smoothed.mean == pytest.approx(mean, abs=1e-8)
    assert smoothed.covariance == pytest.approx(covariance, abs=1e-8)
    assert filtered.log_likelihood == pytest.approx(log_likelihood)
    assert filtered.log_likelihoods[[3, 7]].tolist() == [0, 0]
    for t in range(8):
        mean, covariance, _ = by_one_gaussian(model, y[: t + 1])
        assert filtered.mean[t] == pytest.approx(mean[t], abs=1e-8)
        assert filtered.variance[t] == pytest.approx(covariance[t].diagonal(), abs=1e-8)


@pytest.mark.parametrize(
    "y",
    [
        [900, None, 1100],
        [[900], [np.nan], [1100]],
        pd.Series([900, pd.NA, 1100], dtype="Int64", index=[5, 6, 7]),
        pd.DataFrame({"flow": pd.array([900, pd.NA, 1100], dtype="Float64")}),
        np.ma.masked_equal([900, -1, 1100], -1),
    ],
)
def test_every_way_of_marking_a_gap_is_understood(y):
    mean, _, _ = by_one_gaussian(LEVEL, np.array([900, np.nan, 1100]))
    assert cl.kalman_smoother(LEVEL, y).mean == pytest.approx(mean[:, 0])


def test_with_nothing_observed_the_prior_spreads():
    found = cl.kalman_filter(cl.LinearStateSpace(3, 1, 2, 5), [np.nan] * 3)
    assert (found.mean.tolist(), found.variance.tolist()) == ([3, 3, 3], [1, 3, 5])
    assert found.log_likelihood == 0


def test_a_very_vague_prior_gives_the_running_average():
    found = cl.kalman_filter(cl.LinearStateSpace(0, 1e18, 0, 1), [1, 2, 6])
    assert found.mean == pytest.approx([1, 1.5, 3])
    assert found.variance == pytest.approx([1, 1 / 2, 1 / 3])


def test_smoothing_does_not_depend_on_units():
    units = np.array([1e-6, 1e6])
    model = cl.LinearStateSpace([0, 0], *[np.diag(units**2)] * 3)
    found = cl.kalman_smoother(model, np.outer([1, 3, 2], units))
    alone = cl.kalman_smoother(cl.LinearStateSpace(0, 1, 1, 1), [1, 3, 2])
    assert found.mean / units == pytest.approx(np.column_stack([alone.mean] * 2))


@pytest.mark.parametrize(
    ("changes", "y", "message"),
    [
        ({"noise_covariance": -1}, [1], "noise_covariance must not"),
        ({"initial_covariance": [[1, 2], [2, 1]]}, [1], "initial_covariance must not"),
        ({"transition_covariance": [[1, 0.5], [0, 1]]}, [1], "transition_covariance must be sym"),
        ({"transition_matrix": [1, 1]}, [1], "transition_matrix must be a number or"),
        ({"observation_matrix": [1, 1, 1]}, [1], "observation_matrix must have a column"),
        ({"initial_covariance": 0, "noise_covariance": 0}, [1], "variance of zero"),
        ({"transition_matrix": 1e100}, [np.nan] * 5, "overflows"),
        ({}, [[1, 2]], "y has 2 values at each time"),
        ({}, [1, np.inf], "y contains an infinite"),
        ({}, ["1"], "y must be"),
        ({}, [], "y must have"),
    ],
)
def test_bad_input_is_named(changes, y, message):
    good = {"initial_mean": [0, 0], "observation_matrix": [1, 0]}
    good |= {"initial_covariance": 1, "transition_covariance": 1, "noise_covariance": 1}
    with pytest.raises(ValueError, match=message):
        cl.kalman_filter(cl.LinearStateSpace(**good | changes), y)
