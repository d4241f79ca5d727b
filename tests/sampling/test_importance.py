import numpy as np
import pytest
from joint_distribution import LEVEL, joint_distribution_p_value
from scipy import stats

import course_lib as cl

pytestmark = pytest.mark.filterwarnings("error")


def gaussian(x):
    return -np.sum(x**2, axis=-1) / 2


def test_the_eight_schools_log_evidence_and_means():
    y = np.array([28, 8, -3, 7, -1, 1, 18, 12])
    sigma = np.array([15, 10, 16, 11, 9, 11, 10, 18])
    mu, tau, offsets = stats.norm(0, 5), stats.halfcauchy(0, 5), stats.norm(np.zeros(8))

    def log_joint(x):
        theta = x[:, :1] + x[:, 1:2] * x[:, 2:]
        schools = offsets.logpdf(x[:, 2:]) + stats.norm.logpdf(y, theta, sigma)
        return mu.logpdf(x[:, 0]) + tau.logpdf(x[:, 1]) + schools.sum(axis=1)

    found = cl.importance_sample(log_joint, [mu, tau, offsets], 100_000, 0, vectorized=True)
    assert found.log_evidence_error < 0.01
    assert found.log_evidence == pytest.approx(-31.31135, abs=5 * found.log_evidence_error)
    by_quadrature = [4.3968, 3.5977]
    assert (abs(found.mean[:2] - by_quadrature) < 5 * found.standard_error(found.draws)[:2]).all()


def test_the_stated_errors_are_the_spread_over_repeats():
    rng, proposal, scores = np.random.default_rng(0), stats.norm(1, 2), []
    for _ in range(300):
        found = cl.importance_sample(gaussian, proposal, 500, rng, vectorized=True, smooth=False)
        squares = found.draws[:, 0] ** 2
        evidence = (found.log_evidence - np.log(2 * np.pi) / 2) / found.log_evidence_error
        scores.append([evidence, (found.expectation(squares) - 1) / found.standard_error(squares)])
    assert np.mean(scores, axis=0) == pytest.approx([0, 0], abs=0.35)
    assert np.std(scores, axis=0) == pytest.approx([1, 1], abs=0.22)


@pytest.mark.parametrize("weighted", [True, False])
def test_joint_distribution_which_fails_without_the_weights(weighted):
    proposal = stats.multivariate_normal(0.5, 4)

    def step(theta, y, rng):
        def log_joint(x):
            return gaussian(x) + gaussian(x - y)

        found = cl.importance_sample(log_joint, proposal, 1500, rng, vectorized=True)
        return found.resample(1, rng)[0] if weighted else found.draws[0]

    def simulate(theta, rng):
        return rng.normal(np.clip(theta, -4, 4))  # Only the control strays so far.

    p = joint_distribution_p_value(
        lambda rng: rng.normal(size=1), simulate, step, 0, n_chains=40, n_steps=5
    )
    assert (p > LEVEL) == weighted


@pytest.mark.parametrize(
    ("proposal", "dimensions"),
    [
        (stats.t(4), 1),
        (stats.multivariate_t([0.0], df=4), 1),
        (stats.multivariate_normal([0, 0], 2), 2),
        (stats.norm([0, 1], [2, 3]), 2),
        ([stats.cauchy(), stats.multivariate_normal([0, 0], 2)], 3),
    ],
)
def test_each_kind_of_proposal_finds_the_gaussian_integral(proposal, dimensions):
    found = cl.importance_sample(gaussian, proposal, 2001, 0)
    assert found.draws.shape == (2001, dimensions)
    exact = dimensions * np.log(2 * np.pi) / 2
    assert found.log_evidence == pytest.approx(exact, abs=5 * found.log_evidence_error)
    at_once = cl.importance_sample(gaussian, proposal, 2001, 0, vectorized=True)
    assert at_once.weights == pytest.approx(found.weights)


def test_proposals_on_whole_numbers_and_on_the_simplex():
    counts = cl.importance_sample(
        stats.poisson(3).logpmf, stats.nbinom(2, 0.4), 4000, 0, vectorized=True
    )
    assert counts.mean == pytest.approx([3], abs=0.2)
    shares = cl.importance_sample(lambda x: np.log(x[0]), stats.dirichlet([1, 1, 1]), 4000, 0)
    assert shares.mean == pytest.approx([0.5, 0.25, 0.25], abs=0.03)


def test_a_perfect_proposal_has_no_problem():
    found = cl.importance_sample(gaussian, stats.norm(), 100, 0)
    assert found.effective_size == pytest.approx(100)
    assert found.log_evidence == pytest.approx(np.log(2 * np.pi) / 2)
    assert found.problems == ()


def test_a_poor_proposal_gives_one_warning():
    with pytest.warns(cl.SamplingWarning, match="Pareto k") as caught:
        found = cl.importance_sample(gaussian, stats.norm(np.full(30, 2)), 2000, 0)
    assert len(caught) == 1 and len(found.problems) == 2
    assert all(problem in repr(found) for problem in found.problems)


def test_draws_outside_the_support_count_for_nothing():
    found = cl.importance_sample(lambda x: gaussian(x) + np.log(x > 0), stats.t(4), 4000, 0)
    with np.errstate(invalid="ignore"):
        roots = np.sqrt(found.draws[:, 0])
    exact = stats.halfnorm.expect(np.sqrt)
    assert found.expectation(roots) == pytest.approx(exact, abs=5 * found.standard_error(roots))
    assert (found.resample(500, 0) > 0).all()
    with pytest.raises(ValueError, match="values must have shape"):
        found.expectation(roots[1:])


def test_a_log_density_that_changes_its_argument_does_no_harm():
    def careless(x):
        x **= 2
        return -x / 2

    expected = cl.importance_sample(gaussian, stats.t(4), 200, 0)
    assert cl.importance_sample(careless, stats.t(4), 200, 0).mean == pytest.approx(expected.mean)


@pytest.mark.parametrize(
    ("log_density", "proposal", "vectorized", "message"),
    [
        (np.log, stats.norm(), False, "log_density is nan at"),
        (lambda x: -np.inf, stats.norm(), False, "-inf at all"),
        (lambda x: None, stats.norm(), False, "real numbers"),
        (lambda x: x, stats.norm([0, 0]), False, "one number"),
        (np.sum, stats.norm(), True, r"shape \(50,\)"),
        (3.0, stats.norm(), False, "log_density must be a function"),
        (gaussian, gaussian, False, "proposal must have"),
        (gaussian, [], False, "proposal must have"),
        (gaussian, stats.norm(np.nan), False, "proposal gave"),
    ],
)
def test_bad_input_is_named(log_density, proposal, vectorized, message):
    with pytest.raises(ValueError, match=message):
        cl.importance_sample(log_density, proposal, 50, 0, vectorized=vectorized)
