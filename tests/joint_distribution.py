"""A test that a sampler leaves the posterior unchanged (Geweke 2004, "Getting it right").

There are two ways to draw parameters and data from a model's joint distribution. One draws from
the prior and then simulates. The other starts there, and alternates a step of the sampler with a
fresh simulation. They agree if the sampler is right. We run many short chains of the second kind.
They are independent and need no warm-up, so the test does not rely on how well they mix.

    p = joint_distribution_p_value(draw_prior, simulate, step, rng=0)
    assert p > LEVEL    # and for a broken control, p < LEVEL
"""

import numpy as np
from scipy import stats

LEVEL = 1e-6


def joint_distribution_p_value(
    draw_prior, simulate, step, rng, *, statistics=None, n_chains=50, n_steps=40
):
    """A bound on the chance that a correct sampler strays as far from the joint distribution.

    Parameters
    ----------
    draw_prior : function (rng) -> parameters
    simulate : function (parameters, rng) -> data
    step : function (parameters, data, rng) -> parameters
        One or more transitions that should leave the posterior given `data` unchanged. It is
        called `n_chains * n_steps` times. Weak data let the chains travel, and show faults best.
    rng : seed or Generator
    statistics : function (parameters, data) -> numbers, optional
        What to compare, in location and in spread. By default each parameter, the mean of the
        data, and each parameter's difference from that mean. Give your own if the parameters vary
        in length or the data are no array; the log likelihood is a sensitive one. Avoid
        indicators of rare events.
    """
    rng = np.random.default_rng(rng)
    statistics = statistics or _parameters_and_data

    direct = []
    for _ in range(n_chains * n_steps):
        parameters = draw_prior(rng)
        direct.append(np.ravel(statistics(parameters, simulate(parameters, rng))).astype(float))

    by_sampler, moved = [], False
    for _ in range(n_chains):
        parameters = draw_prior(rng)
        for _ in range(n_steps):
            data = simulate(parameters, rng)
            before = np.ravel(statistics(parameters, data)).astype(float)
            parameters = step(parameters, data, rng)
            by_sampler.append(np.ravel(statistics(parameters, data)).astype(float))
            moved = moved or not np.array_equal(before, by_sampler[-1])
    assert moved, "the sampler never moved, which leaves every distribution unchanged"

    p_values = []
    for expected, got in zip(np.transpose(direct), np.transpose(by_sampler)):
        assert not np.isnan([expected, got]).any(), "a statistic is NaN"
        # Ranks are bounded, so their averages are nearly Gaussian whatever the model's tails.
        ranks = stats.rankdata([expected, got]).reshape(2, -1) / (2 * len(got))
        for values in (ranks, abs(ranks - 0.5)):
            if np.ptp(values) > 0:
                p_values.append(_compare(values[0], values[1].reshape(n_chains, n_steps)))
    return min(1.0, len(p_values) * min(p_values))


def _compare(independent, chains):
    """A two-sided t test of equal means, in which each chain's average is one observation."""
    averages = chains.mean(axis=1)
    variance = independent.var(ddof=1) / len(independent) + averages.var(ddof=1) / len(averages)
    t = (averages.mean() - independent.mean()) / np.sqrt(variance)
    return 2 * stats.t.sf(abs(t), len(averages) - 1)


def _parameters_and_data(parameters, data):
    parameters, centre = np.ravel(parameters), np.mean(data)
    return np.hstack([parameters, centre, parameters - centre])
