import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import course_lib as cl

KINDS = ["bulk", "tail", "mean"]
SIZES = [partial(cl.effective_sample_size, kind=kind) for kind in KINDS]
DIAGNOSTICS = [cl.rhat, cl.monte_carlo_error, *SIZES]


@pytest.fixture(scope="module")
def az():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pytest.importorskip("arviz")


def autoregressive(rng, shape, correlation):
    return lfilter([1], [1, -correlation], rng.normal(size=shape))


CASES = {
    "independent": lambda rng, shape: rng.normal(size=shape),
    "slow": lambda rng, shape: autoregressive(rng, shape, 0.98),
    "antithetic": lambda rng, shape: autoregressive(rng, shape, -0.9),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
    "apart": lambda rng, shape: rng.normal(size=shape) + np.arange(shape[0])[:, None],
    "repeats": lambda rng, shape: rng.normal(size=shape).repeat(3, axis=1)[:, : shape[1]],
    "rounded": lambda rng, shape: autoregressive(rng, shape, 0.5).round(1),
    "counts": lambda rng, shape: rng.poisson(3, shape),
    "binary": lambda rng, shape: rng.permuted(np.indices(shape)[1] % 2, axis=1),
}


@pytest.mark.parametrize("case", CASES)
def test_values_are_those_of_arviz(az, case):
    rng = np.random.default_rng(0)
    for shape in [(4, 500), (3, 101), (1, 333), (2, 10), (2, 13), (3, 7), (8, 5), (2, 4)]:
        x = CASES[case](rng, shape)
        for kind in KINDS:
            assert cl.effective_sample_size(x, kind) == pytest.approx(az.ess(x, method=kind), 1e-9)
        assert cl.monte_carlo_error(x) == pytest.approx(az.mcse(x, method="mean"), 1e-9)
        if len(x) > 1 and shape[1] >= 10:
            with np.errstate(invalid="ignore"):
                expected = az.rhat(x, method="rank")
            assert cl.rhat(x) == pytest.approx(expected, 1e-9)


def test_a_rare_event_that_one_chain_misses_is_no_stuck_chain(az):
    x = np.zeros((4, 200))
    x[0, 17] = x[1, 150] = x[2, [3, 90]] = 1
    for kind in KINDS:
        assert cl.effective_sample_size(x, kind) == pytest.approx(az.ess(x, method=kind))


def test_the_effective_size_of_an_autoregression_is_as_theory_says():
    x = autoregressive(np.random.default_rng(0), (4, 20_000), 0.6)
    assert cl.effective_sample_size(x, "mean") == pytest.approx(x.size * 0.4 / 1.6, rel=0.2)


def test_rhat_sees_a_drift_in_one_chain_and_unequal_spreads():
    x = np.random.default_rng(0).normal(size=(4, 2000))
    assert cl.rhat(x[0]) < 1.02 < 1.2 < cl.rhat(x[0] + np.linspace(0, 5, 2000))
    assert cl.rhat(x * [[1], [1], [1], [5]]) > 1.1


@pytest.mark.parametrize("value", [0, 0.1, -1e-300, 1e308])
@pytest.mark.parametrize("shape", [(1, 101), (4, 100)])
def test_constant_draws_are_worth_one_draw(value, shape):
    x = np.full(shape, value)
    assert [size(x) for size in SIZES] == [1, 1, 1]
    assert cl.rhat(x) == cl.monte_carlo_error(x) == np.inf


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
@pytest.mark.parametrize("stuck", [[0.0], [0.7], [30.0], [0.1, 0.2, 0.3, 0.4]])
def test_with_a_stuck_chain_each_chain_counts_as_one_draw(stuck, scale):
    x = np.random.default_rng(0).normal(size=(4, 500))
    x[:, 0] = stuck[0]  # they may all have started there
    x[: len(stuck)] = np.array(stuck)[:, None]
    assert [size(scale * x) for size in SIZES] == [4, 4, 4]
    assert cl.monte_carlo_error(scale * x) / scale == pytest.approx(x.std(ddof=1) / 2)
    assert cl.rhat(scale * x) > 1.01


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**-60, 2.0**1020])
def test_the_units_do_not_matter(scale):
    x = autoregressive(np.random.default_rng(0), (4, 200), 0.5)
    for diagnostic in [cl.rhat, *SIZES]:
        assert diagnostic(scale * x) == pytest.approx(diagnostic(x))
    assert cl.monte_carlo_error(scale * x) / scale == pytest.approx(cl.monte_carlo_error(x))


@pytest.mark.parametrize("diagnostic", DIAGNOSTICS)
def test_shapes_and_types_and_an_input_left_unchanged(diagnostic):
    x = np.random.default_rng(0).normal(size=(3, 51, 2))
    x[:, :, 1] = 7
    x.flags.writeable = False
    first = x[:, :, 0]
    assert type(diagnostic(first)) is float
    assert diagnostic(x) == pytest.approx([diagnostic(first), diagnostic(x[:, :, 1])])
    assert diagnostic(x[:, :, :1]).shape == (1,)
    assert diagnostic(first.tolist()) == pytest.approx(diagnostic(pd.DataFrame(first)))
    assert diagnostic(first[0]) == diagnostic(first[:1])
    assert diagnostic(first > 0) == diagnostic((first > 0).astype(float))


@pytest.mark.parametrize("diagnostic", DIAGNOSTICS)
@pytest.mark.parametrize(
    "x", [1.0, [], np.ones((100, 2)), np.ones((0, 9)), np.ones((4,) * 4), [1, 2, 3, np.nan]]
)
def test_bad_draws_are_refused(diagnostic, x):
    with pytest.raises(ValueError, match=r"^x "):
        diagnostic(x)


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="kind"):
        cl.effective_sample_size(np.arange(10), kind="median")
