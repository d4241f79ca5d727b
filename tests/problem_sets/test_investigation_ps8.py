"""The numbers in the model answers of ps8, and other choices of a student's."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from problem_cells import cells
from scipy import special, stats

import course_lib as cl

BUDGETS = cl.datasets.load_engel()
OTHERS = BUDGETS[BUDGETS["income"] < BUDGETS["income"].max()]


@pytest.fixture(scope="module")
def model():
    """The names that the model investigation leaves behind."""
    namespace = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plt, "show", lambda: plt.close("all"))
        for key in ["setup", "without_each", "robust_line", "investigation_data", "investigation"]:
            exec(cells("source", "ps8")[key].source, namespace)
    return namespace


def quotes(key, *phrases):
    return all(phrase in cells("source", "ps8")[key].source for phrase in phrases)


def slope_on_a_grid(budgets, dof):
    """The posterior mean and standard deviation, with no latent precisions and no sampling."""
    slopes = np.linspace(0.41, 0.65, 25)
    heights, sigmas = np.linspace(595, 670, 16), np.geomspace(45, 150, 21)
    height, slope, sigma = (axis[..., None] for axis in np.ix_(heights, slopes, sigmas))
    errors = (budgets["food"] - height - slope * (budgets["income"] - 980)) / sigma
    log_p = np.sum(-(dof + 1) / 2 * np.log1p(errors**2 / dof) - np.log(sigma), axis=-1)
    p = special.softmax(log_p).sum(axis=(0, 2))
    return p @ slopes, np.sqrt(p @ (slopes - p @ slopes) ** 2)


@pytest.mark.parametrize(
    ("dof", "quoted"), [(1000, ["0.487", "0.015", "0.547"]), (4, ["0.557", "0.02", "0.563"])]
)
def test_the_slopes_of_the_model_answer(model, dof, quoted):
    (mean, std), (without, _) = slope_on_a_grid(BUDGETS, dof), slope_on_a_grid(OTHERS, dof)
    slopes, _, _, refitted = model["results"][dof]
    assert [slopes.mean(), slopes.std(), refitted] == pytest.approx([mean, std, without], abs=0.007)
    for exact, text in zip([mean, std, without], quoted):
        assert round(exact, len(text.removeprefix("0."))) == float(text)
    assert quotes("investigation_text", *quoted)


def test_reweighting_fails_for_the_richest_household_under_gaussian_noise(model):
    _, _, sizes, _ = model["results"][1000]
    assert sizes[model["richest"]] < len(model["chain"]) / 10 < np.median(sizes)


def test_what_that_failure_usually_looks_like(model):
    # Exact draws for Gaussian noise, of which ν = 1000 is a close copy.
    X, y, richest = cl.polynomial_basis(model["income"], 1), model["food"], model["richest"]
    centre, (squares,), *_ = np.linalg.lstsq(X, y)
    rng, shape = np.random.default_rng(0), (120, 900)
    sigma = np.sqrt(squares / rng.chisquare(len(y) - 2, shape))
    w = centre + sigma[..., None] * rng.multivariate_normal([0, 0], np.linalg.inv(X.T @ X), shape)
    weights = special.softmax(-stats.t.logpdf(y[richest], 1000, w @ X[richest], sigma), axis=1)
    assert np.median(np.sum(weights * w[..., 1], axis=1)) == pytest.approx(0.52, abs=0.01)
    assert np.mean(1 / np.sum(weights**2, axis=1) < 50) > 0.75


def test_reweighting_works_under_student_t_noise(model):
    slopes, means, sizes, _ = model["results"][4]
    assert sizes.min() > len(slopes) / 2
    assert means[model["richest"]] == pytest.approx(slope_on_a_grid(OTHERS, 4)[0], abs=0.007)
    assert abs(means - slopes.mean()).max() < slopes.std()


@pytest.mark.parametrize("dof", [3, 6])
def test_any_small_dof_resists_the_richest_household(dof):
    (mean, std), (without, _) = slope_on_a_grid(BUDGETS, dof), slope_on_a_grid(OTHERS, dof)
    assert 0.545 < mean < 0.565
    assert 0 < without - mean < 0.01 < std


@pytest.mark.parametrize(
    ("rule", "time", "quoted"),
    [(lambda r: r / (1 + r), 1, "= 1$"), (lambda r: min(1, r), 1 / 2, "= 1/2$")],
    ids=["Barker", "Metropolis"],
)
def test_the_autocorrelation_times_of_the_written_answer(rule, time, quoted):
    a, b = rule(1 / 3), rule(3)
    T, p = np.array([[1 - a, a], [b, 1 - b]]), np.array([0.75, 0.25])
    assert p[0] * a == pytest.approx(p[1] * b)
    both = np.array([p[0] * np.linalg.matrix_power(T, t)[0, 0] for t in range(1, 40)])
    assert 1 + 2 * np.sum(both - p[0] ** 2) / p.prod() == pytest.approx(time)
    assert quotes("written", rf"\tau_\text{{int}} {quoted}")
