"""The variational mixture's numbers, against exact and outside values."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import entr, gammaln, logsumexp
from support import reference

import course_lib as cl

PRIOR = cl.NormalWishart([1, -2], 0.3, 3.5, [[2, 0.5], [0.5, 4]])


def log_evidence_of_one_gaussian(X):
    """By the product rule, one Student-t predictive at a time."""
    mean, count, nu, scatter = PRIOR.mean, PRIOR.count, PRIOR.degrees_of_freedom, PRIOR.scatter
    total = 0
    for x in X:
        shape = scatter * (count + 1) / (count * (nu - 1))
        total += stats.multivariate_t.logpdf(x, mean, shape, nu - 1)
        scatter = scatter + count / (count + 1) * np.outer(x - mean, x - mean)
        mean, count, nu = (count * mean + x) / (count + 1), count + 1, nu + 1
    return total


@pytest.mark.parametrize(
    ("name", "elbo"), [("K1", -561.6748), ("K2", -436.0473), ("K6_sparse", -443.2979)]
)
def test_old_faithful(name, elbo):
    data = reference("old_faithful")
    X, known = stats.zscore(np.c_[data["eruptions"], data["waiting"]]), data["fits"][name]
    prior = cl.NormalWishart([0, 0], 1, 2, np.eye(2))
    fit = cl.variational_mixture(X, known["K"], concentration=known["alpha0"], prior=prior)
    assert fit.elbo == pytest.approx(elbo, abs=1e-4)
    assert fit.weights == pytest.approx(known["weights"], abs=1e-4)
    assert fit.means == pytest.approx(np.array(known["means"]), abs=1e-3)
    covariances = np.array(known["W_inverse"]) / np.array(known["nu"])[:, None, None]
    assert fit.covariances == pytest.approx(covariances, abs=1e-3)


@pytest.mark.parametrize("n", [1, 12])
def test_one_component_is_exact(n):
    X = np.random.default_rng(0).normal(5, [1, 30], (n + 1, 2))
    fit = cl.variational_mixture(X[:n], 1, prior=PRIOR)
    assert fit.elbo == pytest.approx(log_evidence_of_one_gaussian(X[:n]))
    assert fit.log_predictive(X[n:]) == pytest.approx(log_evidence_of_one_gaussian(X) - fit.elbo)


def test_the_elbo_is_below_the_sum_over_all_assignments():
    X = np.random.default_rng(0).normal(0, 3, (5, 2))
    terms = []
    for z in map(np.array, product([0, 1], repeat=5)):
        log_prior = gammaln(1 + np.bincount(z, minlength=2)).sum() - gammaln(7)
        terms.append(log_prior + sum(log_evidence_of_one_gaussian(X[z == k]) for k in (0, 1)))
    fit = cl.variational_mixture(X, 2, concentration=1, prior=PRIOR)
    assert max(terms) - 1e-9 <= fit.elbo < logsumexp(terms)


def test_the_elbo_of_soft_responsibilities_matches_its_definition():
    rng = np.random.default_rng(0)
    X, r = rng.normal(0, 3, (6, 2)), rng.dirichlet([1, 1, 1], 6)
    with pytest.warns(cl.ConvergenceWarning, match="max_iterations"):
        fit = cl.variational_mixture(X, 3, concentration=2, prior=PRIOR, start=r, max_iterations=1)
    assert not fit.converged
    # If q(θ) is the best for r, then E[log p(X, z, θ)] − log q(θ) is the same at every θ.
    r, weights = fit.responsibilities, rng.dirichlet([1, 1, 1])
    sizes = r.sum(axis=0)
    total = entr(r).sum() + sizes @ np.log(weights) + stats.dirichlet.logpdf(weights, [2, 2, 2])
    total -= stats.dirichlet.logpdf(weights, 2 + sizes)
    for k, size in enumerate(sizes):
        mu, V = rng.normal(size=2), np.diag(rng.uniform(1, 3, 2))
        total += r[:, k] @ stats.multivariate_normal.logpdf(X, mu, V)
        total += stats.multivariate_normal.logpdf(mu, PRIOR.mean, V / 0.3)
        total += stats.invwishart.logpdf(V, 3.5, PRIOR.scatter)
        total -= stats.multivariate_normal.logpdf(mu, fit.means[k], V / (0.3 + size))
        total -= stats.invwishart.logpdf(V, 3.5 + size, fit.covariances[k] * (3.5 + size))
    assert fit.elbo == pytest.approx(total)


@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize("prior", [None, PRIOR])
@pytest.mark.parametrize("concentration", [0.001, 3])
def test_coordinate_ascent_never_lowers_the_elbo(concentration, prior, rounded):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2)) + 3 * rng.integers(2, size=(60, 2))
    X, start = X.round() if rounded else X, rng.dirichlet(np.ones(5), 60)
    settings = dict(concentration=concentration, prior=prior, tolerance=1e-5)
    elbos = cl.variational_mixture(X, 5, start=start, **settings).elbos
    assert len(elbos) > 3 and np.diff(elbos).min() > -1e-8


def test_the_learnt_prior_gives_the_same_elbo_when_it_is_passed_back():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(60, 2)) + 8 * rng.integers(2, size=(60, 1))) * [1e-3, 50] + 7
    fit = cl.variational_mixture(X, 3)
    again = cl.variational_mixture(X, 3, prior=fit.prior, start=fit.responsibilities)
    assert again.elbo == pytest.approx(fit.elbo, abs=1e-3)
    assert fit.assign(X) == pytest.approx(fit.responsibilities, abs=1e-3)
