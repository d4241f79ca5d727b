from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joint_distribution import LEVEL, joint_distribution_p_value
from scipy import stats

import course_lib as cl
from course_lib.nonparametric import _feature_model as model
from course_lib.nonparametric._feature_rows import update_rows
from course_lib.nonparametric.latent_features import sweep

SHORT = {"n_draws": 4, "n_warmup": 12, "n_chains": 1}
PRIOR = model.Prior(max_features=1000, noise_scale=1.0, baseline_ratio=0.5)
may_warn = pytest.mark.filterwarnings("ignore::course_lib.ConvergenceWarning")


def planted(seed):
    rng = np.random.default_rng(seed)
    Z = np.tile(np.indices((2, 2, 2)).reshape(3, -1).T, (2, 1))
    weights = np.repeat(np.eye(3), 8, axis=1)
    return Z, weights, Z @ weights + rng.normal(0, 0.1, (16, 24))


def columns(Z):
    return sorted(map(tuple, Z.T))


def simulate(state, rng, noise_sd=1.0):
    n, n_features = state.Z.shape
    weights = rng.normal(0, np.sqrt(state.ratio), (n_features, 2))
    baseline = rng.normal(0, np.sqrt(PRIOR.baseline_ratio), 2)
    return noise_sd * (baseline + state.Z @ weights + rng.normal(size=(n, 2)))


def statistics(state, X):
    Z = state.Z
    fit = model.regress(X, state, PRIOR)
    singletons = np.sum(Z.sum(axis=0) == 1)
    hyperparameters = state.ratio, state.concentration
    return Z.shape[1], Z.sum(), Z[0].sum(), singletons, fit.log_evidence, *hyperparameters


def test_the_whole_sweep_passes_a_joint_distribution_test():
    def draw_prior(rng):
        concentration = rng.exponential()
        Z = cl.indian_buffet(3, concentration, rng).astype(float)
        return model.State(Z, PRIOR.ratio_scale / rng.exponential(), concentration)

    p = joint_distribution_p_value(
        draw_prior,
        lambda state, rng: simulate(state, rng, rng.exponential(size=2) ** -0.5),
        lambda state, X, rng: sweep(X, state, PRIOR, rng),
        rng=0,
        statistics=statistics,
        n_steps=25,
    )
    assert p > LEVEL


def singletons_first(X, state, prior, rng):
    """Broken: the last row's singletons are deleted before its shared features are drawn."""
    kept = state.Z[:-1].any(axis=0)
    return update_rows(X[::-1], replace(state, Z=state.Z[::-1, kept]), prior, rng)


@pytest.mark.parametrize(("update", "right"), [(update_rows, True), (singletons_first, False)])
def test_the_rows_alone_pass_and_a_broken_control_fails(update, right):
    def step(state, X, rng):
        state = update(X, state, PRIOR, rng)
        return state if right else replace(state, Z=state.Z[::-1])

    p = joint_distribution_p_value(
        lambda rng: model.State(cl.indian_buffet(2, 3, rng).astype(float), 4.0, 3.0),
        simulate,
        step,
        rng=0,
        statistics=statistics,
        n_steps=25,
    )
    assert (p > LEVEL) == right


def test_the_stored_order_of_features_does_not_matter(monkeypatch):
    # Row 0 fits with both features or with neither. Visited in their stored order, one of these
    # two tables would nearly always gain a feature, and the other lose one.
    monkeypatch.setattr("course_lib.nonparametric._feature_rows.BLOCK", 1)
    rng = np.random.default_rng(0)
    X = np.array([[0.0], [0.0]])
    totals = []
    for Z in ([[1.0, 0], [1, 1]], [[0.0, 1], [1, 1]]):
        state = model.State(np.array(Z), 1e4, 1e-9)
        draws = [update_rows(X, state, PRIOR, rng).Z.sum() for _ in range(100)]
        totals.append(draws)
    assert stats.ttest_ind(*totals).pvalue > 1e-6


def test_the_evidence_is_that_of_a_multivariate_t():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5, 3))
    differences = []
    for ratio in [0.5, 3, 20]:
        Z = cl.indian_buffet(5, 2, rng).astype(float)
        shape = np.eye(5) + PRIOR.baseline_ratio + ratio * Z @ Z.T
        exact = stats.multivariate_t(shape=shape, df=2).logpdf(X.T).sum()
        differences.append(model.regress(X, model.State(Z, ratio, 1), PRIOR).log_evidence - exact)
    assert np.ptp(differences) < 1e-9


@may_warn
@pytest.mark.parametrize("seed", range(2))
def test_planted_features_are_recovered_at_the_defaults(seed):
    Z, weights, X = planted(seed)
    fit = cl.latent_features(X, rng=seed)
    assert columns(fit.assignments) == columns(Z)
    assert abs(fit.baseline + fit.assignments @ fit.weights - Z @ weights).max() < 0.3
    assert abs(fit.fitted - Z @ weights).max() < 0.3
    assert 0.005 < fit.noise_variance.mean() < 0.03
    assert fit.rhat < 1.3


@may_warn
def test_units_and_origins_do_not_matter():
    _, _, X = planted(0)
    units = np.geomspace(1e-9, 1e9, 24)
    fit = cl.latent_features(X, rng=0, **SHORT)
    other = cl.latent_features(pd.DataFrame((X + 1000) * units), rng=0, **SHORT)
    assert columns(other.assignments) == columns(fit.assignments)
    np.testing.assert_allclose(other.fitted / units - 1000, fit.fitted, atol=1e-6)
    np.testing.assert_allclose(other.noise_variance / units**2, fit.noise_variance, rtol=1e-5)


@may_warn
def test_a_constant_column_is_all_baseline():
    _, _, X = planted(0)
    fit = cl.latent_features(np.column_stack([X, np.full(16, 0.1)]), rng=0, **SHORT)
    without = cl.latent_features(X, rng=0, **SHORT)
    assert columns(fit.assignments) == columns(without.assignments)
    assert fit.baseline[-1] == 0.1 and not fit.weights[:, -1].any()


@may_warn
def test_duplicates_without_noise():
    Z, weights, _ = planted(0)
    fit = cl.latent_features(Z @ weights, rng=0, n_draws=4, n_chains=2)
    assert columns(fit.assignments) == columns(Z)


@pytest.mark.parametrize("X", [[[1, 2, 3]], [[1, 2, 3]] * 5, [7]])
def test_one_distinct_row_has_no_features(X):
    fit = cl.latent_features(X, rng=0)
    assert fit.converged and fit.assignments.shape == (len(X), 0)
    np.testing.assert_array_equal(fit.baseline, np.ravel(X[0]))


def test_short_chains_say_that_they_have_not_converged():
    with pytest.warns(cl.ConvergenceWarning, match="n_warmup") as caught:
        fit = cl.latent_features(planted(0)[2], rng=0, n_warmup=0, n_draws=4, n_chains=2)
    assert not fit.converged and len(caught) == 1


def test_meeting_the_limit_on_features_is_reported():
    with pytest.warns(cl.ConvergenceWarning, match="max_features"):
        fit = cl.latent_features(planted(0)[2], rng=0, max_features=2, **SHORT)
    assert not fit.converged and fit.n_features.max() == 2


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, np.nan]], {}, "NaN"),
        (np.zeros((0, 2)), {}, "one row"),
        ([0, 1e200], {}, "rescale"),
        ([1, 2], {"concentration": 0}, "concentration"),
        ([1, 2], {"n_draws": 1}, "n_draws"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(ValueError, match=message):
        cl.latent_features(X, **options)
