import numpy as np
import pytest
from scipy import stats

import course_lib as cl

PRIOR = cl.NormalInverseGamma(mean=1, count=0.4, shape=2, scale=0.7)


@pytest.mark.parametrize("n", [0, 1, 4, 1000])
def test_the_elbo_rises_and_stays_below_the_evidence(n):
    y = np.random.default_rng(n).normal(3, 2, n)
    fit, exact = cl.variational_normal(y, PRIOR), PRIOR.update(y)
    assert fit.converged
    assert (np.diff(fit.elbos) > -1e-9).all()
    assert 0 < exact.log_evidence - fit.elbo < 1 / (2 * exact.shape)
    assert fit.mu.mean == pytest.approx(exact.mean)
    assert fit.precision.mean == pytest.approx(exact.precision.mean)
    assert fit.mu.variance == pytest.approx(exact.variance * (1 - 1 / exact.shape))


def test_the_elbo_has_its_constants():
    y = np.array([0.5, 2, 2.5])
    fit = cl.variational_normal(y, PRIOR)
    mu, beta = np.linspace(-3, 6, 300), np.linspace(1e-3, 12, 500)[:, None]
    log_q = stats.norm.logpdf(mu, fit.mu.mean, fit.mu.std)
    log_q = log_q + stats.gamma.logpdf(beta, fit.precision.shape, scale=1 / fit.precision.rate)
    log_joint = stats.norm.logpdf(y[:, None, None], mu, beta**-0.5).sum(axis=0)
    log_joint += stats.norm.logpdf(mu, 1, (0.4 * beta) ** -0.5)
    log_joint += stats.gamma.logpdf(beta, 2, scale=1 / 0.7)
    assert fit.elbo == pytest.approx(np.average(log_joint - log_q, weights=np.exp(log_q)), abs=1e-4)


def test_stopping_early_and_an_improper_prior_are_reported():
    with pytest.warns(cl.ConvergenceWarning, match="max_iterations"):
        assert not cl.variational_normal([1, 5], PRIOR, max_iterations=2).converged
    with pytest.raises(ValueError, match="prior must be a proper"):
        cl.variational_normal([1, 5], cl.NormalInverseGamma.reference())
