"""`sample` as people call it, interrupt it and look at its result."""

import math
import warnings
from itertools import count

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import course_lib as cl
from course_lib.plots import pair_plot, trace_plot

pytestmark = pytest.mark.filterwarnings("ignore::course_lib.SamplingWarning")


def normal(x):
    return -(x**2).sum(axis=-1) / 2


@pytest.fixture(scope="module")
def chains():
    names = ["$a$ & b", "μ"]
    return cl.sample(normal, [0, 0], 0, np.negative, vectorized=True, n_chains=8, names=names)


def test_it_prints_a_table_whose_figures_are_arvizs(chains):
    with warnings.catch_warnings(action="ignore"):
        import arviz
    theirs = arviz.summary(arviz.from_dict(posterior=chains.by_name), round_to="none")
    ours = chains.summary()
    for our_name, name in [("mean", "mean"), ("bulk ESS", "ess_bulk"), ("R-hat", "r_hat")]:
        assert ours[our_name] == pytest.approx(theirs[name].to_numpy())
    title, header, _, row = str(chains).splitlines()
    assert title.startswith("8 chains of 1000 draws") and header.endswith("R-hat")
    assert float(row.split()[1]) == pytest.approx(theirs["mean"]["μ"], abs=0.006)


def test_the_plots_show_the_draws_under_their_names(chains):
    trace, pairs = trace_plot(chains), pair_plot(chains, ["μ", "$a$ & b"])
    assert [ax.get_ylabel() for ax in trace.axes[::2]] == chains.names
    assert list(trace.axes[2].lines[3].get_ydata()) == list(chains.draws[3, :, 1])
    assert list(pairs.axes[2].collections[0].get_offsets()[0]) == list(chains.draws[0, 0, ::-1])
    plt.close("all")
    with pytest.raises(ValueError, match="'sigma'"):
        trace_plot(chains, "sigma")


def test_any_form_of_start_and_seed_gives_the_same_draws():
    def draws(start, rng):
        return cl.sample(normal, start, rng, n_chains=2, n_draws=5).draws.tolist()

    expected = draws(np.array([1.0]), 3)
    assert draws(1, 3) == draws(pd.Series([True]), np.random.default_rng(3)) == expected


@pytest.mark.parametrize(
    "wrong",
    [lambda x: x, lambda x: -2 * x, lambda x: -x * [1, 0], lambda x: -x[::-1], lambda x: -1.01 * x],
)
def test_a_wrong_gradient_is_refused_even_from_the_mode(wrong):
    with pytest.raises(ValueError, match="gradient does not match"):
        cl.sample(normal, [0, 0], 0, wrong)


@pytest.mark.parametrize("scale", [1e-7, 1, 1e7])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_right_gradient_passes_at_any_scale_and_in_single_precision(scale, dtype):
    def log_density(x):
        return -np.sqrt(1 + (x.astype(dtype) / scale) ** 2).sum(axis=-1) - dtype(1000)

    def gradient(x):
        return -x / scale**2 / np.sqrt(1 + (x / scale) ** 2)

    options = dict(vectorized=True, n_chains=8, n_draws=50)
    found = cl.sample(log_density, [scale, 0], 0, gradient, **options)
    assert 0.5 < found.pooled.std() / scale < 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (dict(start=[np.nan]), "start contains NaN"),
        (dict(start=[]), "start must have"),
        (dict(log_density=lambda x: -np.inf), "-inf at start"),
        (dict(log_density=lambda x: -(x**2)), "must return one number"),
        (dict(log_density=lambda x: None), "must return real numbers"),
        (dict(log_density=lambda x: (0.0, -x)), "not a tuple"),
        (dict(log_density=lambda x: -np.sum(x**2), vectorized=True), r"shape \(3,\)"),
        (dict(gradient=lambda x: 0.0), r"gradient must return shape \(2,\)"),
        (dict(gradient=lambda x: x * np.nan), "gradient is not finite"),
        (dict(names=["a", "a"]), "different names"),
        (dict(n_chains=1), "n_chains"),
        (dict(n_draws=10**9), "n_draws"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cl.sample(**dict(log_density=normal, start=[0, 0]) | arguments)


@pytest.mark.parametrize(("log", "cause"), [(math.log, "ValueError"), (np.log, "was NaN")])
def test_points_at_which_the_density_is_undefined_are_reported(log, cause):
    found = cl.sample(lambda x: log(x[0]) - x[0], [1], rng=0, n_draws=20)
    assert found.draws.min() > 0 and cause in found.problems[-1]


def test_a_wall_that_trajectories_hit_is_reported():
    def log_density(x):
        return normal(x) if x[0] > 0 else -np.inf

    found = cl.sample(log_density, [1], 0, np.negative, n_draws=50)
    assert f"{found.divergent.sum()} of 200 trajectories were divergent" in found.problems[0]


def test_ctrl_c_keeps_the_draws_so_far_and_progress_is_shown(capsys):
    whole = cl.sample(normal, [0], rng=0, n_draws=200, progress=True)
    assert "warming up" in capsys.readouterr().out

    def interrupted(after):
        calls = count()

        def log_density(x):
            if next(calls) == after:
                raise KeyboardInterrupt
            return normal(x)

        return cl.sample(log_density, [0], rng=0, n_draws=200)

    part = interrupted(whole.n_evaluations - 2000)
    n = part.draws.shape[1]
    assert 0 < n < 200 and np.array_equal(part.draws, whole.draws[:, :n])
    assert f"interrupted after {n} draws" in part.problems[0]
    early = interrupted(10)
    assert "during warm-up" in early.problems[0] and "during warm-up" in str(early)
    assert capsys.readouterr().out == ""
