"""Time the bootstrap filter on the Nile beside `particles` at its defaults, on one thread."""

import time
import tracemalloc
from collections.abc import Callable

import numpy as np
import particles
from particles import distributions, state_space_models
from timing import best_times, machine

import course_lib as cl
from course_lib._numerics.inputs import Array
from course_lib.datasets import load_nile

N_PARTICLES = 100_000
Q, R = 1469.1, 15099


class LocalLevel(state_space_models.StateSpaceModel):
    def PX0(self) -> distributions.Normal:
        return distributions.Normal(1000, 500)

    def PX(self, t: int, xp: Array) -> distributions.Normal:
        return distributions.Normal(xp, Q**0.5)

    def PY(self, t: int, xp: Array, x: Array) -> distributions.Normal:
        return distributions.Normal(x, R**0.5)


def theirs(y: Array) -> float:
    run = particles.SMC(fk=state_space_models.Bootstrap(ssm=LocalLevel(), data=y), N=N_PARTICLES)
    run.run()
    return run.logLt


def ours(y: Array) -> float:
    """Both resample systematically, when the effective size falls below half."""
    return cl.particle_filter(
        lambda n, rng: rng.normal(1000, 500, n),
        lambda x, t, rng: x + rng.normal(0, Q**0.5, len(x)),
        lambda y, x, t: -((y - x) ** 2) / (2 * R) - np.log(2 * np.pi * R) / 2,
        y,
        N_PARTICLES,
    ).log_likelihood


def peak_megabytes(method: Callable[[Array], float], y: Array) -> float:
    tracemalloc.start()
    method(y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    print(machine())
    y = load_nile()["flow"].astype(float)
    exact = cl.kalman_filter(cl.LinearStateSpace(1000, 500**2, Q, R), y).log_likelihood
    methods = {"particle_filter": ours, "particles": theirs}
    # This first run also compiles the peer's resampling, so that is not timed.
    estimates = [method(y) for method in methods.values()]
    np.testing.assert_allclose(estimates, exact, atol=0.2)
    times = best_times(lambda: ours(y), lambda: theirs(y), clock=time.process_time)

    print(f"{N_PARTICLES:,} particles; the exact log likelihood is {exact:.2f}")
    print(f"{'':16}{'estimate':>10}{'seconds':>9}{'MB, 100 years':>15}{'MB, 1,000 years':>17}")
    for (name, method), estimate, seconds in zip(methods.items(), estimates, times):
        short, long = (peak_megabytes(method, np.tile(y, repeats)) for repeats in (1, 10))
        print(f"{name:16}{estimate:10.2f}{seconds:9.3f}{short:15.1f}{long:17.1f}")
    print(f"{times[1] / times[0]:.1f}× as fast")


if __name__ == "__main__":
    main()
