from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import course_lib as cl
from course_lib.sampling.abc._proposal import Proposal

FLAT = stats.uniform(0, 1)


def heads(theta, rng):
    return rng.binomial(10, theta)


def assert_averages(result, values, exact):
    """Within five standard errors of self-normalised importance sampling."""
    mean = result.weights @ values
    error = np.sqrt(result.weights**2 @ (values - mean) ** 2)
    assert abs(mean - exact) <= 5 * error


def test_the_gamma_poisson_posterior_and_its_summaries():
    def total(rate, rng):
        return rng.poisson(8 * rate)

    result = cl.abc_smc(total, stats.gamma(2, scale=10), 20, 2000, tolerance=0, vectorized=True)
    exact, rate = stats.gamma(22, scale=1 / 8.1), result.draws[:, 0]
    assert_averages(result, rate, exact.mean())
    assert_averages(result, (rate - exact.mean()) ** 2, exact.var())
    assert result.std[0] == pytest.approx(exact.std(), rel=0.15)
    assert np.ravel(result.credible_interval(0.8)) == pytest.approx(exact.interval(0.8), abs=0.2)
    assert result.problems == ()
    assert "2,000 draws" in repr(result)
    assert result.n_simulations < 0.5 * 2000 / stats.nbinom(2, 0.1 / 8.1).pmf(20)  # rejection's


@pytest.mark.filterwarnings("ignore:The effective sample size")
def test_calibration_holds_with_the_weights_and_fails_without():
    """The truth and a draw from the posterior must be equally far out in the prior, on average."""

    def counted(theta, rng):
        return np.round(rng.normal(theta, 3))

    rng, prior = np.random.default_rng(0), stats.norm(0, 1)
    right, broken = [], []
    for truth in rng.normal(size=120):
        result = cl.abc_smc(
            counted, prior, counted(truth, rng), 300, tolerance=1, vectorized=True, rng=rng
        )
        squares = result.draws[:, 0] ** 2
        right.append(result.weights @ squares)
        broken.append(squares.mean())
    # Averaged over data sets from the prior, the posterior is the prior, whose E[θ²] is 1.
    assert stats.ttest_1samp(right, 1).pvalue > 1e-6
    assert stats.ttest_1samp(broken, 1).pvalue < 1e-6


@pytest.mark.parametrize("vectorized", [True, False])
def test_a_whole_number_parameter(vectorized):
    def seen(n, rng):
        assert np.asarray(n).dtype.kind == "i"
        return rng.binomial(n, 0.3)

    result = cl.abc_smc(seen, stats.poisson(12), 6, tolerance=0, vectorized=vectorized)
    unseen = result.draws[:, 0] - 6  # by Poisson thinning, Poisson with mean 12 × 0.7
    assert_averages(result, unseen, 8.4)
    assert_averages(result, (unseen - 8.4) ** 2, 8.4)


def test_a_whole_number_beside_a_continuous_parameter():
    def counts(n, p, rng):
        return np.column_stack([rng.binomial(n, p), rng.binomial(n, p)])

    prior = [stats.randint(1, 31), stats.beta(2, 2)]
    result = cl.abc_smc(counts, prior, [5, 8], 1500, tolerance=0, vectorized=True)
    n, p = np.meshgrid(np.arange(1, 31), np.linspace(0.0005, 0.9995, 1000))
    grid = p * (1 - p) * stats.binom.pmf(5, n, p) * stats.binom.pmf(8, n, p)
    for f in [lambda n, p: n, lambda n, p: p, lambda n, p: n * p, lambda n, p: 1.0 * (n < 12)]:
        assert_averages(result, f(*result.draws.T), np.average(f(n, p), weights=grid))


def test_tolerances_fall_even_if_most_distances_tie():
    def rarely(theta, rng):
        return rng.binomial(2, theta / 5)

    result = cl.abc_smc(rarely, FLAT, 2, tolerance=0, vectorized=True)
    assert [g.tolerance for g in result.generations] == [np.inf, 2, 1, 0]
    assert_averages(result, result.draws[:, 0], 3 / 4)


@pytest.mark.parametrize("observed", [12, 6.5])
def test_a_tolerance_that_cannot_be_met_ends_and_says_so(observed):
    with pytest.warns(cl.SamplingWarning, match="0.1 was not met within 30,000") as caught:
        result = cl.abc_smc(
            heads, FLAT, observed, 200, tolerance=0.1, max_proposals=30_000, vectorized=True
        )
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert result.tolerance == result.distances.max() == (2 if observed == 12 else 0.5)
    assert result.n_simulations <= 30_000


def test_without_a_tolerance_the_limit_is_no_problem_unless_nothing_was_learnt():
    assert cl.abc_smc(heads, FLAT, 6.5, 200, max_proposals=9000, vectorized=True).problems == ()
    with pytest.warns(cl.SamplingWarning, match="from the prior"):
        cl.abc_smc(heads, FLAT, 7, 200, max_proposals=200)


def test_parameters_and_summaries_on_very_different_scales():
    units = np.array([1e-9, 1e9])

    def readings(a, b, rng):
        return rng.normal(np.column_stack([a, b]) / units, 0.5) * units[::-1]

    prior = [stats.norm(0, unit) for unit in units]
    result = cl.abc_smc(readings, prior, [1e9, -1e-9], tolerance=0.15, vectorized=True)
    for values, mean in zip((result.draws / units).T, [0.8, -0.8]):
        assert_averages(result, values, mean)
        assert_averages(result, (values - mean) ** 2, 0.2)


def test_a_population_may_collapse_onto_one_whole_number():
    def simulate(n, theta, rng):
        return np.column_stack([n, heads(theta, rng)])

    prior = [stats.randint(0, 5), FLAT]
    result = cl.abc_smc(simulate, prior, [3, 7], tolerance=0, scale=[0.01, 1], vectorized=True)
    assert set(result.generations[-2].draws[:, 0]) == set(result.draws[:, 0]) == {3}
    assert_averages(result, result.draws[:, 1], 8 / 12)


def test_a_population_may_collapse_onto_a_point_or_a_line():
    point = cl.abc_smc(lambda x, rng: x, FLAT, 0.3, 100, tolerance=0, vectorized=True)
    assert set(point.draws[:, 0]) == {0.3}
    line = cl.abc_smc(lambda x, y, rng: x + y, [FLAT] * 2, 1, 300, tolerance=1e-6, vectorized=True)
    assert_averages(line, line.draws[:, 0], 0.5)
    assert_averages(line, (line.draws[:, 0] - 0.5) ** 2, 1 / 12)


def test_the_proposal_has_the_density_that_it_reports_even_from_one_point():
    prior = [stats.randint(0, 9), stats.norm(5, 1)]
    particles = cl.rejection_abc(lambda n, x, rng: n, prior, 0, 100, tolerance=99)
    particles = replace(particles, draws=np.tile([3.0, 5.0], (100, 1)))
    proposal = Proposal(particles)
    draws = proposal.sample(20_000, np.random.default_rng(0))
    assert draws[:, 1] == pytest.approx(5)
    steps = np.arange(-20, 21)
    density = np.exp(proposal.log_density(np.column_stack([3 + steps, np.full(41, 5.0)])))
    for step, probability in zip(steps[18:23], density[18:23] / density.sum()):
        assert (
            stats.binomtest(int(np.sum(draws[:, 0] == 3 + step)), 20_000, probability).pvalue > 1e-6
        )


@pytest.mark.parametrize("change", [{"quantile": 1}, {"n_particles": 1}, {"max_proposals": 10}])
def test_bad_settings_are_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        cl.abc_smc(heads, FLAT, 7, **change)
