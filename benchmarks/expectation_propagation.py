"""Time Gaussian-process classification of 1,000 points beside GPy's EP, on one thread.

Both run at their defaults, with the same fixed kernel. GPy stops at a looser tolerance than ours.
Our time depends on the kernel matrix's numerical rank, which is low with one input and full with
ten, so there are two cases. Most of GPy's time goes on a rank-one update for each site.
"""

import time
from functools import partial

import GPy
import numpy as np
from timing import best_times, machine

import course_lib as cl
from course_lib._numerics.inputs import Array

N = 1000
VARIANCE = 4.0
LENGTHSCALES = {1: 1.0, 10: 3.0}  # by the number of inputs


def ours(X: Array, y: Array) -> tuple[float, Array]:
    kernel = cl.kernels.RBF(LENGTHSCALES[X.shape[1]], VARIANCE)
    fit = cl.GaussianProcessClassifier(kernel).update(X, y)
    assert fit.converged
    return fit.log_evidence, fit.predict_probability(X[:100] + 0.1)


def theirs(X: Array, y: Array) -> tuple[float, Array]:
    kernel = GPy.kern.RBF(X.shape[1], VARIANCE, LENGTHSCALES[X.shape[1]])
    fit = GPy.models.GPClassification(X, y[:, None].astype(float), kernel=kernel)
    return float(fit.log_likelihood()), fit.predict(X[:100] + 0.1)[0].ravel()


def main() -> None:
    print(f"{machine()}; GPy {GPy.__version__}")
    print("inputs  ours (s)  GPy (s)  ratio  our log evidence       GPy's  gap in probability")
    rng = np.random.default_rng(0)
    for dimensions in LENGTHSCALES:
        X = rng.normal(size=(N, dimensions))
        y = 2 * np.sin(2 * X[:, 0]) + X[:, -1] + rng.normal(size=N) > 0
        (our_evidence, our_p), (their_evidence, their_p) = ours(X, y), theirs(X, y)
        np.testing.assert_allclose(our_evidence, their_evidence, atol=0.01)
        np.testing.assert_allclose(our_p, their_p, atol=0.01)
        calls = partial(ours, X, y), partial(theirs, X, y)
        our_time, their_time = best_times(*calls, rounds=2, clock=time.process_time)
        print(
            f"{dimensions:6}{our_time:10.2f}{their_time:9.2f}{their_time / our_time:7.1f}"
            f"{our_evidence:18.6f}{their_evidence:12.6f}{abs(our_p - their_p).max():20.1e}"
        )


if __name__ == "__main__":
    main()
