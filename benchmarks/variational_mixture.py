"""Time `variational_mixture` beside scikit-learn's `BayesianGaussianMixture`, on one thread.

Both get the same model, with scikit-learn's default prior, and keep their other defaults. Its
`lower_bound_` omits constants, so both fits are scored by the full ELBO of their responsibilities.
Ours is also timed with its own default prior, whose ELBO is that of another model.
"""

import time
import warnings
from functools import partial

import numpy as np
from sklearn.mixture import BayesianGaussianMixture
from timing import best_times, machine

import course_lib as cl

ROWS, COLUMNS, COMPONENTS = 100_000, 10, 10


def simulate(n_clusters: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Clusters of random shapes, whose centres have the standard deviation `spread`."""
    labels = rng.integers(n_clusters, size=ROWS)
    X = rng.normal(size=(ROWS, COLUMNS))
    for k in range(n_clusters):
        shape = np.eye(COLUMNS) + 0.2 * rng.normal(size=(COLUMNS, COLUMNS))
        X[labels == k] = X[labels == k] @ shape + rng.normal(0, spread, COLUMNS)
    return X


def compare(X: np.ndarray) -> str:
    prior = cl.NormalWishart(X.mean(axis=0), 1, COLUMNS, np.cov(X.T))
    fit = partial(cl.variational_mixture, X, COMPONENTS, concentration=1 / COMPONENTS, prior=prior)
    peer = BayesianGaussianMixture(
        n_components=COMPONENTS,
        weight_concentration_prior_type="dirichlet_distribution",
        random_state=0,
    )
    ours, default, theirs = best_times(
        fit,
        partial(cl.variational_mixture, X, COMPONENTS),
        partial(peer.fit, X),
        rounds=2,
        clock=time.process_time,
    )
    their_elbo = fit(start=peer.predict_proba(X), max_iterations=1).elbo
    return (
        f"  ours {ours:.2f} s, ELBO {fit().elbo:,.1f}; with the default prior {default:.2f} s\n"
        f"  scikit-learn {theirs:.2f} s, ELBO {their_elbo:,.1f}, {peer.n_iter_} iterations\n"
        f"  ratio {theirs / ours:.2f}×; with the default prior {theirs / default:.2f}×"
    )


def main() -> None:
    print(machine())
    warnings.simplefilter("ignore")  # One sweep has not converged, and scikit-learn may not.
    rng = np.random.default_rng(0)
    for name, n_clusters, spread in [
        ("ten clusters, well apart", 10, 5),
        ("ten clusters that overlap", 10, 1.2),
        ("five clusters, so five spare components", 5, 5),
    ]:
        print(f"{ROWS:,} × {COLUMNS}, {name}")
        print(compare(simulate(n_clusters, spread, rng)), flush=True)


if __name__ == "__main__":
    main()
