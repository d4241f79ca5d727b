import numpy as np
import pytest
from joint_distribution import LEVEL, joint_distribution_p_value

import course_lib as cl


@pytest.mark.parametrize("fault", [None, "stale values", "variance for standard deviation"])
def test_only_the_right_sweep_keeps_the_joint_distribution(fault):
    """In the model μ ~ N(0, 1), θ ~ N(μ, 1), y ~ N(θ, 9)."""

    def step(start, y, rng):
        def mu(x, rng):
            spread = 0.5 if fault == "variance for standard deviation" else 0.5**0.5
            return rng.normal(x[1] / 2, spread)

        def theta(x, rng):
            centre = start[0] if fault == "stale values" else x[0]
            return rng.normal(0.9 * centre + 0.1 * y, 0.9**0.5)

        return cl.gibbs([mu, theta], start, 1, rng).draws[-1]

    p = joint_distribution_p_value(
        lambda rng: rng.normal(size=2).cumsum(),
        lambda x, rng: rng.normal(x[1], 3),
        step,
        rng=0,
        statistics=lambda x, y: [*x, x[1] - x[0], y - x[1]],
        n_steps=60,
    )
    assert (p > LEVEL) == (fault is None)


def test_each_block_sees_the_newest_values_and_the_start_is_unchanged():
    def middle(x, rng):
        x *= 2  # a careless function
        return x[0]

    start = np.zeros(3)
    chain = cl.gibbs(
        [lambda x, rng: x[1] + [1, 2], middle], start, 2, blocks=[[0, -1], slice(1, 2)]
    )
    assert chain.draws.tolist() == [[1, 2, 2], [3, 6, 4]] and not start.any()
    assert chain.acceptance_rate == 1 and chain.n_evaluations == 4


def zero(x, rng):
    return 0


@pytest.mark.parametrize(
    ("conditionals", "blocks", "message"),
    [
        (zero, None, "list of functions"),
        ([zero], None, "give blocks"),
        ([zero], [0], "leave out parameter 1"),
        ([zero], [0, 1], "2 blocks"),
        ([zero, zero], [0, 2], "indices"),
        ([zero], [[0, 1]], "returned 1 values, not 2"),
        ([zero, lambda x, rng: np.nan], None, r"conditionals\[1\] contains NaN"),
    ],
)
def test_bad_input_is_refused(conditionals, blocks, message):
    with pytest.raises(ValueError, match=message):
        cl.gibbs(conditionals, [0, 0], 3, blocks=blocks)
