import numpy as np
import pandas as pd
import pytest

import course_lib as cl

METHODS = ["multinomial", "stratified", "systematic"]
WEIGHTS = np.array([0.0, 0.07, 0.48, 0.0, 0.14, 0.31, 0.0])
with np.errstate(divide="ignore"):
    LOG_WEIGHTS = np.log(WEIGHTS)

TAKE_LOG_WEIGHTS = [
    cl.normalize_weights,
    cl.effective_size_of_weights,
    cl.pareto_k,
    lambda log_weights: cl.pareto_smooth(log_weights)[0],
    *[lambda log_weights, m=m: cl.resample(log_weights, 9, 0, m) for m in METHODS],
]


@pytest.mark.parametrize("shift", [0, -1e5, 1e5])
def test_an_added_constant_changes_nothing(shift):
    assert cl.normalize_weights(LOG_WEIGHTS + shift) == pytest.approx(WEIGHTS)
    assert cl.effective_size_of_weights(LOG_WEIGHTS + shift) == pytest.approx(1 / sum(WEIGHTS**2))


@pytest.mark.parametrize("function", TAKE_LOG_WEIGHTS)
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([0, np.nan, 1], "NaN"),
        ([0, np.inf], "infinite"),
        ([-np.inf, -np.inf], "all -inf"),
        ([], "empty"),
        (np.zeros((3, 3)), "one-dimensional"),
    ],
)
def test_bad_log_weights_are_refused_by_name(function, bad, message):
    with pytest.raises(ValueError, match=f"log_weights.*{message}"):
        function(bad)


@pytest.mark.parametrize("function", TAKE_LOG_WEIGHTS)
def test_any_kind_of_input_gives_the_same_and_is_left_alone(function):
    original = np.random.default_rng(0).normal(size=200)
    given = original.copy()
    expected = function(given)
    assert np.array_equal(given, original)
    given.flags.writeable = False
    for form in [given, list(given), given[:, None], pd.Series(given, index=range(200, 0, -1))]:
        assert function(form) == pytest.approx(expected)


@pytest.mark.parametrize("method", METHODS)
def test_resampling_is_unbiased_and_never_chooses_a_weight_of_zero(method):
    rng, n, repeats = np.random.default_rng(0), 10, 1500
    counts = np.array(
        [np.bincount(cl.resample(LOG_WEIGHTS, n, rng, method), minlength=7) for _ in range(repeats)]
    )
    assert (counts.sum(axis=1) == n).all()
    multinomial_variance = n * WEIGHTS * (1 - WEIGHTS)
    error = abs(counts.mean(axis=0) - n * WEIGHTS)
    assert (error <= 5 * np.sqrt(multinomial_variance / repeats)).all()
    furthest = abs(counts - n * WEIGHTS).max()
    if method == "multinomial":
        assert counts.var(axis=0) == pytest.approx(multinomial_variance, rel=0.3)
    else:
        assert furthest < {"systematic": 1, "stratified": 2}[method]


def test_an_unknown_method_or_a_bad_count_is_refused():
    with pytest.raises(ValueError, match="method must be one of"):
        cl.resample([0, 0], 2, 0, "residual")
    with pytest.raises(ValueError, match="n must be a whole number"):
        cl.resample([0, 0], 2.5, 0)
