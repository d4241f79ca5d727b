import itertools
import tracemalloc

import numpy as np
import pytest

import course_lib as cl
from course_lib.datasets import load_nile

Q, R = 1469.1, 15099
LEVEL = cl.LinearStateSpace(1000, 500**2, Q, R)
FLOW = load_nile()["flow"].astype(float)
NILE = {
    "draw_initial": lambda n, rng: rng.normal(1000, 500, n),
    "draw_next": lambda x, t, rng: x + Q**0.5 * rng.standard_normal(len(x)),
    "log_likelihood": lambda y, x, t: -((y - x) ** 2 / R + np.log(2 * np.pi * R)) / 2,
    "y": FLOW,
}


def run(**changes):
    return cl.particle_filter(**NILE | changes)


def errors_from(expected, draws):
    return (np.mean(draws) - expected) / np.std(draws, ddof=1) * len(draws) ** 0.5


def test_the_niles_likelihood_is_estimated_without_bias():
    rng = np.random.default_rng(0)
    logs = np.array([run(rng=rng).log_likelihood for _ in range(80)])
    assert abs(errors_from(1, np.exp(logs + 639.7117155))) < 5
    assert logs.std() < 0.6


@pytest.mark.parametrize(
    ("method", "resample_below"), [("systematic", 0.7), ("stratified", 1), ("multinomial", 1)]
)
def test_three_particles_are_unbiased_for_a_hidden_coin_but_their_logarithm_is_not(
    method, resample_below
):
    y, heads = [1, 1, np.nan, 0], np.array([0.15, 0.9])  # The coin changes with probability 0.2.
    exact = 0
    for a, b, c, d in itertools.product([0, 1], repeat=4):
        path = 0.5 * np.prod(np.where([a == b, b == c, c == d], 0.8, 0.2))
        exact += path * heads[a] * heads[b] * (1 - heads[d])
    coin = {
        "draw_initial": lambda n, rng: rng.integers(2, size=n),
        "draw_next": lambda x, t, rng: x ^ (rng.random(len(x)) < 0.2),
        "log_likelihood": lambda y, x, t: np.log(heads[x] if y else 1 - heads[x]),
    }
    settings = {"method": method, "resample_below": resample_below, "rng": np.random.default_rng(1)}
    logs = [run(**coin, y=y, n_particles=3, **settings).log_likelihood for _ in range(600)]
    assert abs(errors_from(exact, np.exp(logs))) < 5
    assert errors_from(np.log(exact), logs) < -5


@pytest.mark.parametrize("gaps", [[], [0, *range(20, 35), 60, 99]])
def test_the_moments_are_kalmans_with_and_without_missing_years(gaps):
    y = FLOW.copy()
    y[gaps] = np.nan
    found, exact = run(y=y, n_particles=20_000), cl.kalman_filter(LEVEL, y)
    assert abs((found.mean - exact.mean) / exact.variance**0.5).max() < 0.2
    assert found.variance == pytest.approx(exact.variance, rel=0.25)
    assert found.log_likelihood == pytest.approx(exact.log_likelihood, abs=0.4)
    assert not found.log_likelihoods[gaps].any()
    assert found.weights @ found.states == pytest.approx(found.mean[-1])


def test_without_resampling_the_weights_degenerate():
    assert run(resample_below=0).effective_size[-1] < 10 < run().effective_size.min()


def test_a_vector_state_with_partly_missing_rows():
    y = np.array([[1, np.nan], [np.nan, np.nan], [0.5, -1]])
    found = cl.particle_filter(
        lambda n, rng: rng.normal(size=(n, 2)),
        lambda x, t, rng: rng.normal(x),
        lambda y, x, t: -np.nansum((y - x) ** 2 + np.log(2 * np.pi), axis=1) / 2,
        y,
        40_000,
    )
    exact = cl.kalman_filter(cl.LinearStateSpace([0, 0], 1, 1, 1), y)
    assert found.mean == pytest.approx(exact.mean, abs=0.05)
    assert found.log_likelihood == pytest.approx(exact.log_likelihood, abs=0.05)
    with pytest.raises(ValueError, match="leave out the values of y that are NaN"):
        run(y=y, log_likelihood=lambda y, x, t: x - y.sum())


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_one_bad_log_weight_is_an_error_that_says_when(value):
    def log_likelihood(y, x, t):
        return np.where((np.arange(len(x)) == 7) & (t == 3), value, 0)

    with pytest.raises(ValueError, match=rf"log_likelihood is {value} for y\[3\]"):
        run(log_likelihood=log_likelihood, allow_zero=True)


def test_all_particles_impossible_is_an_error_or_a_likelihood_of_zero():
    bounded = {"log_likelihood": lambda y, x, t: np.log(1.0 * (abs(y - x) < 300))}
    assert np.isfinite(run(**bounded, y=[1000, 1100]).mean).all()
    with pytest.raises(ValueError, match=r"y\[1\] is impossible under every particle"):
        run(**bounded, y=[1000, 9000, 1000])
    found = run(**bounded, y=[1000, 9000, 1000], allow_zero=True)
    assert found.log_likelihood == -np.inf
    assert np.isnan(found.mean).tolist() == [False, True, True]


def test_a_far_outlier_does_not_underflow_and_shows_in_the_effective_size():
    found = run(y=[1000, 1e6, 1000])
    assert np.isfinite(found.log_likelihood)
    assert found.effective_size[1] < 2


def test_the_history_traces_each_particle_back_even_if_states_change_in_place():
    def count_up(x, t, rng):
        x += 100
        return x

    first = np.arange(20)
    history = cl.particle_filter(
        lambda n, rng: first,
        count_up,
        lambda y, x, t: np.sin(x * t),
        np.zeros(6),
        20,
        resample_below=1,
        keep_history=True,
    ).history
    for time in [3, -1]:
        paths = np.take_along_axis(history.states[: time % 6 + 1], history.ancestors(time), axis=1)
        assert (np.diff(paths, axis=0) == 100).all()
        assert len(set(paths[0])) < 20
    assert first.tolist() == list(range(20))


def test_memory_does_not_grow_with_the_series():
    peaks = []
    for repeats in [1, 5]:
        tracemalloc.start()
        run(y=np.tile(FLOW[:30], repeats), n_particles=10_000)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_particles": 0}, "n_particles"),
        ({"resample_below": 50}, "resample_below"),
        ({"method": "best"}, "method"),
        ({"draw_initial": lambda n, rng: rng.normal()}, "draw_initial must return shape"),
        ({"draw_next": lambda x, t, rng: None}, "draw_next must return an array"),
        ({"draw_next": lambda x, t, rng: x[:, None]}, "draw_next must return shape"),
        ({"draw_next": lambda x, t, rng: x * np.nan}, "draw_next returned a state that is NaN"),
        ({"log_likelihood": lambda y, x, t: x.sum()}, "one value for each"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        run(**changes)
