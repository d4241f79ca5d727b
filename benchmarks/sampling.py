"""`cl.sample` beside NumPyro's NUTS and emcee, each at its defaults, on one core.

Needs numpyro and emcee. The measure is the least effective sample size, of the parameters and of
their squared deviations. Time and gradients count the warm-up. Each figure is a median over seeds.
"""

import argparse
import os
import time
import warnings
from typing import Any, NamedTuple

import emcee
import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer import MCMC, NUTS
from posteriors import Posterior, eight_schools, logistic_regression
from threadpoolctl import threadpool_limits
from timing import machine

import course_lib as cl

LENGTHS = dict(num_warmup=1000, num_samples=1000, progress_bar=False)


class Result(NamedTuple):
    per_second: float
    per_gradient: float
    n_divergent: float


def result(draws: Any, seconds: float, n_gradients: float, n_divergent: float) -> Result:
    draws = np.asarray(draws, dtype=float)
    squares = (draws - draws.mean(axis=(0, 1))) ** 2
    size = min(np.min(cl.effective_sample_size(x, kind="mean")) for x in (draws, squares))
    return Result(size / seconds, size / n_gradients, n_divergent)


def ours(posterior: Posterior, seed: int, vectorized: bool) -> Result:
    start, began = np.zeros(posterior.dimensions), time.process_time()
    chains = cl.sample(
        posterior.log_density,
        start,
        seed,
        posterior.gradient,
        vectorized=vectorized,
        progress=False,
    )
    seconds = time.process_time() - began
    return result(chains.draws, seconds, chains.n_evaluations, chains.divergent.sum())


def numpyro_from_cold(posterior: Posterior, seed: int) -> Result:
    """As its manual runs it: four chains of 1,000 draws, each after 1,000 of warm-up."""
    jax.clear_caches()
    starts, began = random_starts(posterior, seed), time.process_time()
    mcmc = MCMC(kernel(posterior), num_chains=4, chain_method="sequential", **LENGTHS)
    mcmc.run(jax.random.PRNGKey(seed), init_params=starts)
    draws = np.asarray(mcmc.get_samples(group_by_chain=True))
    seconds = time.process_time() - began
    return result(draws, seconds, np.nan, mcmc.get_extra_fields()["diverging"].sum())


def numpyro_compiled(posterior: Posterior, seed: int) -> Result:
    """The same run, with all of it compiled before the clock starts."""

    @jax.jit
    def one_chain(key: Any, start: Any) -> tuple[Any, Any, Any]:
        mcmc, fields = MCMC(kernel(posterior), **LENGTHS), ("num_steps", "diverging")
        mcmc.warmup(key, init_params=start, extra_fields=fields, collect_warmup=True)
        n_steps = mcmc.get_extra_fields()["num_steps"].sum()
        mcmc.run(mcmc.post_warmup_state.rng_key, extra_fields=fields)
        kept = mcmc.get_extra_fields()
        return mcmc.get_samples(), n_steps + kept["num_steps"].sum(), kept["diverging"].sum()

    keys, starts = jax.random.split(jax.random.PRNGKey(seed), 4), random_starts(posterior, seed)
    jax.block_until_ready(one_chain(keys[0], starts[0]))
    began = time.process_time()
    runs = jax.block_until_ready([one_chain(key, start) for key, start in zip(keys, starts)])
    seconds = time.process_time() - began
    draws, n_steps, n_divergent = zip(*runs)
    return result(draws, seconds, int(sum(n_steps)), int(sum(n_divergent)))


def kernel(posterior: Posterior) -> NUTS:
    return NUTS(potential_fn=lambda x: -posterior.log_density(x, jnp))


def random_starts(posterior: Posterior, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).uniform(-2, 2, (4, posterior.dimensions))


def ensemble(posterior: Posterior, seed: int) -> Result:
    """Four walkers a dimension, vectorized, with the first half of 4,000 steps dropped."""
    d, began = posterior.dimensions, time.process_time()
    sampler = emcee.EnsembleSampler(4 * d, d, posterior.log_density, vectorize=True)
    sampler.random_state = np.random.RandomState(seed).get_state()
    sampler.run_mcmc(np.random.default_rng(seed).normal(0, 0.1, (4 * d, d)), 4000)
    seconds = time.process_time() - began
    return result(sampler.get_chain(discard=2000).swapaxes(0, 1), seconds, np.nan, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--no-emcee", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", cl.SamplingWarning)
    print(machine())
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before JAX starts its threads
    for posterior in logistic_regression(), eight_schools():
        runs: dict[str, list[Result]] = {}
        for seed in range(arguments.seeds):
            found = {
                "NumPyro, compiled": numpyro_compiled(posterior, seed),
                "NumPyro, from cold": numpyro_from_cold(posterior, seed),
                "ours, vectorized": ours(posterior, seed, vectorized=True),
                "ours": ours(posterior, seed, vectorized=False),
            }
            if seed == 0 and not arguments.no_emcee:
                found["emcee, one seed"] = ensemble(posterior, seed)
            for name, each in found.items():
                runs.setdefault(name, []).append(each)
        print(f"\n{posterior.name:22} a second  (least to most)  a gradient  runs that diverged")
        for name, results in runs.items():
            speed, efficiency, divergent = np.array(results).T
            print(
                f"{name:22} {np.median(speed):8.0f}  {speed.min():6.0f} to {speed.max():<6.0f}"
                f"{np.median(efficiency):11.3f}  {np.count_nonzero(divergent)} of {len(results)}"
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
