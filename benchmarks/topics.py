"""Time ten topics on the addresses beside scikit-learn's online LDA, on one thread.

Both have the same priors, minibatches of up to 128, and their own default step sizes. The
paragraphs are shuffled first, because scikit-learn takes them in the order given. Both sets of
topics are scored by the same code, on paragraphs that neither has seen.
"""

import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from timing import best_times, machine

import course_lib as cl
from course_lib._numerics.inputs import Array
from course_lib.datasets import load_address_counts

N_TOPICS, SEEDS = 10, range(3)
Method = Callable[[sparse.csr_array, int, int], Array]


def ours(counts: sparse.csr_array, passes: int, seed: int) -> Array:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cl.ConvergenceWarning)  # The passes are fixed.
        return cl.topic_model(counts, N_TOPICS, seed, max_passes=passes, tolerance=0).concentrations


def theirs(counts: sparse.csr_array, passes: int, seed: int) -> Array:
    model = LatentDirichletAllocation(
        N_TOPICS, learning_method="online", max_iter=passes, random_state=seed
    )
    return model.fit(counts).components_


def peak_megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare_fits(train: sparse.csr_array, test: Array, given: Array) -> None:
    runs: list[tuple[str, Method, int]] = [
        ("scikit-learn", theirs, 10),
        ("topic_model", ours, 10),
        ("topic_model", ours, 4),
    ]
    calls = [partial(method, train, passes, 0) for _, method, passes in runs]
    times = best_times(*calls, rounds=2, clock=time.process_time)
    print(f"{train.shape[0]:,} paragraphs; held-out perplexities, averaged over {len(SEEDS)} seeds")
    print(f"{'':14}{'passes':>7}{'seconds':>9}{'speed':>7}{'by the bound':>14}{'completion':>12}")
    for (name, method, passes), seconds in zip(runs, times):
        prior = 1 / N_TOPICS
        fits = [cl.TopicModel(method(train, passes, seed), prior, prior) for seed in SEEDS]
        bound = np.mean([fit.perplexity(test) for fit in fits])
        completion = np.mean([fit.perplexity(test - given, given) for fit in fits])
        speed = times[0] / seconds
        print(f"{name:14}{passes:7}{seconds:9.2f}{speed:6.1f}×{bound:14.0f}{completion:12.0f}")


def compare_growth(counts: sparse.csr_array) -> None:
    """Time and memory, with the corpus once and ten times over."""
    tenfold = sparse.vstack([counts] * 10, format="csr")
    print("\nOne pass of topic_model; memory is the peak beyond the counts themselves")
    print(f"{'documents':>10}{'seconds':>9}{'MB':>7}")
    for corpus in (counts, tenfold):
        call = partial(ours, corpus, 1, 0)
        (seconds,) = best_times(call, rounds=1, clock=time.process_time)
        print(f"{corpus.shape[0]:10,}{seconds:9.2f}{peak_megabytes(call):7.1f}")


def main() -> None:
    print(machine())
    rng = np.random.default_rng(0)
    counts = rng.permutation(load_address_counts()[0])
    train, test = sparse.csr_array(counts[:2500], dtype=float), counts[2500:]
    compare_fits(train, test, given=rng.binomial(test, 0.5))
    compare_growth(train)


if __name__ == "__main__":
    main()
