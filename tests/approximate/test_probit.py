import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_ndtr, logsumexp, softmax
from scipy.stats import norm

from course_lib.approximate import probit


@pytest.mark.parametrize(("m", "v"), [(0, 1), (2, 0.1), (-3, 9), (-60, 1), (50, 1)])
def test_the_tilted_moments_and_the_site_against_quadrature(m, v):
    f, step = np.linspace(-100, 100, 20_001, retstep=True)
    log_tilted = norm.logpdf(f, m, v**0.5) + log_ndtr(f)
    mean = softmax(log_tilted) @ f
    variance = softmax(log_tilted) @ (f - mean) ** 2
    assert_allclose(probit.log_normaliser(m, v), logsumexp(log_tilted) + np.log(step), atol=1e-9)
    g, h = probit.slope_and_curvature(m, v)
    assert_allclose([m + v * g, v - v**2 * h], [mean, variance])
    site = [1 / variance - 1 / v, mean / variance - m / v]
    assert_allclose(probit.matching_site(m, v), site, atol=1e-9)


def test_a_site_has_a_precision_from_0_to_1_however_far_out():
    m = np.geomspace(1, 1e12, 50) * [[-1], [1]]
    for v in (0, 1, 1e18):
        tau, nu = probit.matching_site(m, v)
        assert (tau >= 0).all() and (tau <= 1 + 1e-12).all() and np.isfinite(nu).all()
