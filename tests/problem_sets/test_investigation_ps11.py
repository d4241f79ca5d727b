"""The numbers in ps11's model answers, other choices of a student's, and the updates themselves."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from problem_cells import cells
from scipy import integrate, optimize, special, stats

import course_lib as cl

SOURCE = cells("source", "ps11")
FUNCTIONS = ["probit_cavi", "cluster_step", "advi_gradient", "noisy_label_sweep"]


@pytest.fixture(scope="module")
def model():
    """The names that the model answers leave behind."""
    namespace = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plt, "show", lambda: plt.close("all"))
        for key in ["setup", *FUNCTIONS, "investigation_data", "investigation"]:
            exec(SOURCE[key].source, namespace)
    return namespace


def quotes(*phrases, key="investigation_text"):
    return all(phrase in SOURCE[key].source for phrase in phrases)


def slope(f, x):
    return np.array([f(x + step) - f(x - step) for step in 1e-5 * np.eye(len(x))]) / 2e-5


def log_posterior(w, a):
    return special.log_ndtr(a * w).sum() - w**2 / 2


def moments(a):
    def terms(w):
        return np.exp(log_posterior(w, a)) * w ** np.arange(3)

    total, first, second = integrate.quad_vec(terms, -2, 6, epsabs=0, points=[0, 1, 2, 3])[0]
    return first / total, np.sqrt(second / total - (first / total) ** 2)


def test_the_numbers_of_the_investigation(model):
    signed = [model["y"] * X[:, 0] for X in model["features"]]
    means, sds = np.transpose([moments(a) for a in signed])
    assert model["exact_means"] == pytest.approx(means, abs=1e-5)
    assert model["exact_sds"] == pytest.approx(sds, abs=1e-5)

    mean_field, ep = (np.transpose(model["fits"][method]) for method in ["mean field", "EP"])
    # Coordinate ascent for this model stops at the posterior mode.
    modes = [optimize.minimize_scalar(lambda w, a=a: -log_posterior(w, a)).x for a in signed]
    assert mean_field[0] == pytest.approx(modes, abs=1e-3)
    assert mean_field[0] == pytest.approx(means, abs=0.1)
    assert ep[0] == pytest.approx(means, abs=0.1)
    assert ep[1] == pytest.approx(sds, rel=0.03)
    assert quotes("to within 0.1", "within 3%")

    assert mean_field[1] == pytest.approx([120**-0.5] * 5)
    ratios = 120**-0.5 / sds
    assert (np.diff(means) > 0).all()
    assert (np.diff(ratios) < 0).all()
    assert quotes(f"{ratios[0]:.0%} of the exact", f"{ratios[-1]:.0%} for body", f"{120**-0.5:.3f}")


def test_fewer_sweeps_tell_the_same_story(model):
    y = model["y"]
    for X, exact in zip(model["features"], model["exact_means"], strict=True):
        assert model["probit_cavi"](X, y, 1, np.zeros(1), 100)[0] == pytest.approx(exact, abs=0.1)
        a, sites = y * X[:, 0], np.zeros((2, len(y)))
        for _ in range(3):
            sites = model["noisy_label_sweep"](a[:, None], *sites, 0)
        assert sites[1] @ a / (1 + sites[0] @ a**2) == pytest.approx(exact, abs=0.1)
    assert quotes("100 of coordinate ascent and 3 of EP", "within 0.1")


def test_the_sweep_reaches_the_librarys_ratings(model):
    winners, losers = [0, 1, 2, 0, 0], [1, 2, 0, 2, 1]
    A, sites = np.eye(3)[winners] - np.eye(3)[losers], np.zeros((2, 5))
    for _ in range(20):
        sites = model["noisy_label_sweep"](A, *sites, 0)
    mean = np.linalg.solve(np.eye(3) + A.T * sites[0] @ A, sites[1] @ A)
    assert mean == pytest.approx(cl.rate_players(winners, losers).mean, abs=1e-4)


def test_the_elbo_is_level_where_the_cluster_steps_stop(model):
    counts = np.array([[3, 0, 1], [0, 2, 2], [4, 1, 0], [1, 3, 1]])

    def elbo(x):  # with the local factors at their best, α = 1.5 and η = 0.7
        gamma, lam = x[:2], x[2:].reshape(2, 3)
        log_pi, *log_beta = (special.digamma(a) - special.digamma(a.sum()) for a in [gamma, *lam])
        documents = special.logsumexp(log_pi + counts @ np.transpose(log_beta), axis=1).sum()
        entropy = sum(stats.dirichlet.entropy(a) for a in [gamma, *lam])
        return documents + 0.5 * log_pi.sum() - 0.3 * np.sum(log_beta) + entropy

    factors = np.ones(2), np.array([[3.0, 1, 1], [1, 3, 1]])
    for _ in range(200):
        factors = model["cluster_step"](counts, 4, *factors, 1.5, 0.7, 0.8)
    assert slope(elbo, np.concatenate(factors, axis=None)) == pytest.approx(0, abs=1e-5)


def test_the_gradient_is_that_of_the_elbo_for_fixed_draws(model):
    eps, x = np.array([[0.3], [-1.2], [1.7]]), np.array([0.4, -0.6])

    def elbo(x):
        q = stats.lognorm(np.exp(x[1]), scale=np.exp(x[0]))
        theta = q.ppf(stats.norm.cdf(eps))
        return np.mean(stats.gamma.logpdf(theta, 3) - q.logpdf(theta))

    found = model["advi_gradient"](lambda theta: 2 / theta - 1, x[:1], x[1:], eps)
    assert np.ravel(found) == pytest.approx(slope(elbo, x), abs=1e-6)


def test_the_gaussians_closest_to_a_sharp_peak():
    theta = np.linspace(-25, 25, 10_001)
    p = special.softmax(-abs(theta))

    def q(variance):
        return special.softmax(-(theta**2) / (2 * variance))

    def best(divergence):
        return optimize.minimize_scalar(divergence, bounds=(1, 3)).x

    reverse = best(lambda variance: stats.entropy(q(variance), p))
    assert reverse == pytest.approx(np.pi / 2, abs=1e-3)
    assert best(lambda variance: stats.entropy(p, q(variance))) == pytest.approx(2, abs=1e-3)
    formula = -np.log(2 * np.pi * np.e * 1.3) / 2 + np.log(2) + np.sqrt(1.3 * 2 / np.pi)
    assert stats.entropy(q(1.3), p) == pytest.approx(formula, abs=1e-4)
    assert quotes(rf"\pi/2 \approx {reverse:.2f}", "$s^2 = 2$", key="written")
