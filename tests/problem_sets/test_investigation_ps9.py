"""The numbers in ps9's model answers, and other choices of a student's."""

from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest
from problem_cells import cells
from scipy import integrate, special, stats

import course_lib as cl

SOURCE = cells("source", "ps9")
NEW_YEARS = np.arange("1851", "1964", dtype="datetime64[Y]") - np.datetime64("1850-12-31")
COUNTS = np.histogram(cl.datasets.load_coal()["day"], NEW_YEARS.astype(int))[0]
TAUS = [0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5]


@pytest.fixture(scope="module")
def model():
    """The names that the model investigation leaves behind."""
    namespace = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plt, "show", lambda: plt.close("all"))
        for key in ["setup", "count_filter", "investigation_data", "investigation"]:
            exec(SOURCE[key].source, namespace)
    return namespace


def quotes(*phrases):
    return all(phrase in SOURCE["investigation_text"].source for phrase in phrases)


@cache
def exact(tau):
    """The log-likelihood, by a backward recursion on a grid."""
    x, spacing = np.linspace(-5, 4, 601, retstep=True)
    move = spacing * stats.norm.pdf(x[:, None], x, tau) if tau else np.eye(len(x))
    future = np.ones(len(x))
    for likelihood in stats.poisson.pmf(COUNTS[::-1, None], np.exp(x)):
        future = likelihood * (move @ future)
    return np.log(spacing * stats.norm.pdf(x, 1, 1) @ future)


def filter_with(n, tau, rng):
    """A student's other choice: multinomial resampling, when the effective size halves."""
    return cl.particle_filter(
        lambda n, rng: rng.normal(1, 1, n),
        lambda x, t, rng: rng.normal(x, tau),
        lambda count, x, t: count * x - np.exp(x) - special.gammaln(count + 1),
        COUNTS,
        n,
        method="multinomial",
        rng=rng,
    ).log_likelihood


def test_the_given_data(model):
    assert model["y"].tolist() == COUNTS.tolist()
    assert (len(COUNTS), COUNTS.sum()) == (112, 191)
    assert model["taus"] == TAUS
    assert model["exact_constant"] == pytest.approx(exact(0))


def test_the_numbers_in_the_model_answer():
    assert max(TAUS, key=exact) == 0.15
    assert [tau for tau in TAUS if exact(tau) > exact(0.15) - 1] == [0.1, 0.15, 0.2]
    assert quotes(
        f"log-likelihood of about −{-exact(0.15):.0f}",
        f"at −{-exact(0):.1f}",
        f"constant rate is about {exact(0.15) - exact(0):.0f}",
        f"forty years average about {COUNTS[:40].mean():.0f}",
        f"later years average about {COUNTS[40:].mean():.0f}",
    )


def test_the_model_runs_are_good_only_where_the_state_moves(model):
    errors = model["runs"] - [exact(tau) for tau in TAUS]
    assert np.median(abs(errors[:, 3:])) < 0.5
    assert np.median(errors[:, 0]) < -5
    assert errors[:, :2].std(axis=0).max() > errors[:, 3:].std(axis=0).max()
    assert model["combined"] == pytest.approx(np.log(np.exp(model["runs"]).mean(axis=0)))


@pytest.mark.parametrize("n", [500, 2000])
def test_other_filters_find_the_same(n):
    rng = np.random.default_rng(n)
    still, drifting = (
        np.array([filter_with(n, tau, rng) for _ in range(9)]) - exact(tau) for tau in (0, 0.15)
    )
    assert np.median(still) < -4
    assert abs(np.median(drifting)) < 1
    assert still.std() > 2 * drifting.std()


def test_the_share_that_a_stage_keeps():
    def moment(power, beta=0.3, later=0.5):
        def integrand(theta):
            weight = np.exp(-(later - beta) * theta**2 / 2)
            return weight**power * stats.norm.pdf(theta, 0, beta**-0.5)

        return integrate.quad(integrand, -20, 20)[0]

    assert moment(1) ** 2 / moment(2) == pytest.approx((1 - (1 - 0.3 / 0.5) ** 2) ** 0.5)


def test_the_number_of_stages():
    d, beta, stages = 250_000, 0.001, 0
    while beta < 1:
        beta, stages = beta / (1 - np.sqrt(1 - 0.5 ** (2 / d))), stages + 1
    assert rf"\approx {stages / d**0.5:.1f}\sqrt{{d}}" in SOURCE["written"].source
