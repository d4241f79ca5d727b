"""Making a move again in shorter steps keeps the target, because the move back is checked."""

import numpy as np
import pytest
from joint_distribution import LEVEL
from scipy import stats

from course_lib.sampling.adaptive import chees, nuts
from course_lib.sampling.adaptive.step_size import DualAveraging
from course_lib.sampling.target import Target


def p_value(kind, n_chains, n_steps):
    """Start from exact draws of the log of an exponential, whose right tail is a steep wall."""
    rng = np.random.default_rng(0)
    target = Target(lambda x: (x - np.exp(x))[..., 0], [0], lambda x: 1 - np.exp(x), True)
    sampler = kind(target, rng)
    sampler.is_tuning, sampler._tuner = False, DualAveraging(2.0, wanted=0.8)
    sampler._longest = 8.0
    with np.errstate(all="ignore"):
        now = start = sampler.evaluate(np.log(rng.exponential(size=(n_chains, 1))))
        for _ in range(n_steps):
            now = sampler.step(now)
    assert (now.positions != start.positions).mean() > 0.5
    return stats.kstest(np.exp(now.positions[:, 0]), stats.expon.cdf).pvalue


@pytest.mark.parametrize(
    ("kind", "module", "n_chains", "n_steps"),
    [(nuts.NutsSampler, nuts, 1500, 2), (chees.CheesSampler, chees, 50_000, 10)],
)
def test_the_target_is_kept_but_not_without_the_check(kind, module, n_chains, n_steps, monkeypatch):
    assert p_value(kind, n_chains, n_steps) > LEVEL
    monkeypatch.setattr(module, "_would_step_back", lambda *_: True)
    assert p_value(kind, n_chains, n_steps) < LEVEL
