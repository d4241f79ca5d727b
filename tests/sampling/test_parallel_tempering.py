import numpy as np
import pytest
from joint_distribution import LEVEL, joint_distribution_p_value
from scipy import stats

import course_lib as cl
from course_lib.sampling import parallel_tempering as module

CENTRES, WIDTHS = np.array([-2.0, 1.0]), np.array([0.05, 0.15])
TWO_MODES = {
    "log_prior": lambda x: -(x**2) / 8,
    "log_likelihood": lambda x: np.logaddexp(*(-(((x - CENTRES) / WIDTHS) ** 2) / 2).T),
    "start": -2,
    "n_draws": 4000,
    "inverse_temperatures": np.geomspace(0.002, 1, 6),
    "vectorized": True,
}


def run(**changes):
    return cl.parallel_tempering(**TWO_MODES | changes)


def test_two_modes_get_their_shares_from_a_start_in_the_lesser():
    masses = WIDTHS * stats.norm.pdf(CENTRES, 0, np.hypot(2, WIDTHS))
    found = run()
    assert np.mean(found.draws < -1) == pytest.approx(masses[0] / masses.sum(), abs=0.08)
    assert found.acceptance == pytest.approx(0.44, abs=0.2)
    assert found.problems == []


@pytest.mark.filterwarnings("ignore::course_lib.SamplingWarning")
def test_gewekes_test_passes_but_not_if_every_swap_is_accepted(monkeypatch):
    betas = np.array([0, 0.2, 1])

    def step(theta, y, rng):
        precision = 1 + 4 * betas  # The hotter chains start from their own exact targets.
        start = rng.normal(4 * betas * y / precision, precision**-0.5)[:, None]
        start[-1] = theta
        densities = (lambda x: -(x**2) / 2), (lambda x: -2 * (y - x) ** 2)
        settings = {"n_warmup": 0, "vectorized": True, "rng": rng}
        return cl.parallel_tempering(*densities, start, 2, betas, **settings).draws[-1, 0]

    model = (lambda rng: rng.normal()), (lambda theta, rng: rng.normal(theta, 0.5))
    assert joint_distribution_p_value(*model, step, 0, n_steps=20) > LEVEL
    monkeypatch.setattr(module, "_swap_probabilities", lambda *_: np.ones(2))
    assert joint_distribution_p_value(*model, step, 0, n_steps=20) < LEVEL


def test_warm_up_finds_each_parameters_scale():
    scales = np.array([1e-3, 1e3])
    found = cl.parallel_tempering(
        lambda x: -np.sum((x / scales) ** 2) / 2, lambda x: 0, [0, 0], 1500, [1, 0.5]
    )
    assert found.draws.std(axis=0) == pytest.approx(scales, rel=0.2)


def test_when_every_swap_succeeds_a_round_trip_ends_every_other_sweep():
    found = run(log_likelihood=np.zeros_like, n_draws=200, inverse_temperatures=[0.1, 0.5, 1])
    assert found.swap_rates == pytest.approx(1)
    assert 96 <= found.round_trips <= 100


def test_a_chain_at_the_prior_may_go_where_the_likelihood_is_zero():
    half = {"log_likelihood": lambda x: np.log(1.0 * (x < 0)), "inverse_temperatures": [0, 1]}
    found = run(**half, n_draws=2000)
    assert found.draws.max() < 0
    assert np.mean(found.all_draws[0] > 0) == pytest.approx(0.5, abs=0.13)


def test_a_gap_in_the_ladder_is_reported():
    with pytest.warns(cl.SamplingWarning, match="between 0 and 0.5"):
        found = run(
            log_likelihood=lambda x: -1e12 * (x + 2) ** 2,
            inverse_temperatures=[0, 0.5, 1],
            n_draws=200,
        )
    assert found.round_trips < 10


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"log_prior": np.zeros_like, "log_likelihood": np.zeros_like}, "improper"),
        ({"log_prior": np.log}, "zero at start"),
        ({"log_likelihood": np.log}, "log_likelihood is nan"),
        ({"start": np.zeros((2, 1))}, "a row for each of the 6 chains"),
        ({"inverse_temperatures": [0.5, 0.5, 1]}, "must all differ"),
        ({"step_size": 0}, "step_size"),
        ({"n_draws": 0}, "n_draws"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        run(**changes)
