"""Clustering by a Dirichlet-process mixture of Gaussians: the book's chapter 24.

References: Escobar and West (1995); Neal (2000).
"""

import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import inputs
from course_lib._numerics.cluster_moments import ClusterMoments
from course_lib._numerics.inputs import Array
from course_lib.approximate.mixture.prior import NormalWishart
from course_lib.approximate.warning import ConvergenceWarning
from course_lib.nonparametric.mixture import moves
from course_lib.nonparametric.mixture.default_prior import default_prior, informative_columns
from course_lib.nonparametric.mixture.model import with_points
from course_lib.nonparametric.mixture.start import greedy_partition
from course_lib.nonparametric.partitions import consensus_partition, disagreement
from course_lib.nonparametric.processes import Labels, Seed, as_labels

MOST_COLUMNS = 100
MOST_CONCENTRATION = 500
MOST_STORED = 5 * 10**8
FEWEST_DRAWS = 20
DISAGREEMENT_LIMIT = 0.1
COLLAPSED_POINTS = 3


@dataclass(frozen=True, eq=False)
class DirichletProcessMixture:
    """Partitions drawn from the posterior, and one that stands for them all."""

    #: The :func:`consensus_partition` of the draws, shape (n,). Cluster 0 is the largest.
    labels: Labels
    #: Shape (chains, draws, n). A cluster's number means nothing outside its own draw.
    draws: NDArray[np.int32] = field(repr=False)
    #: The concentration α at each draw, shape (chains, draws).
    concentrations: Array = field(repr=False)
    #: How far the chains differ about which points belong together. Aim for under 0.1.
    disagreement: float
    #: Whether they agree well enough to trust `labels`. The numbers of tiny clusters mix more
    #: slowly, so give `cluster_counts` to :func:`rhat` before you report its distribution.
    converged: bool

    @property
    def n_clusters(self) -> int:
        """The number of clusters in `labels`."""
        return int(self.labels.max()) + 1

    @property
    def cluster_counts(self) -> NDArray[np.int32]:
        """The number of clusters in each draw, however small, with shape (chains, draws)."""
        return self.draws.max(axis=2) + 1


def dirichlet_process_mixture(
    X: ArrayLike,
    rng: Seed = None,
    *,
    concentration: float | None = None,
    prior: NormalWishart | None = None,
    n_draws: int = 250,
    n_warmup: int = 50,
    n_chains: int = 4,
    start: ArrayLike | None = None,
) -> DirichletProcessMixture:
    """Cluster the rows of X with a mixture of Gaussians, without fixing how many there are.

    Each iteration reseats all the points by a slice step, reseats a few by collapsed Gibbs
    sampling, and proposes one split or merge. If the chains disagree, the result has
    ``converged=False`` and a :class:`ConvergenceWarning` says so.

    The clusters are Gaussian, so a skewed or curved group is covered by several, and a column with
    only a few distinct values may get a cluster for each. The default prior lets a cluster's centre
    vary widely in every column, which makes each cluster costly when there are many. So clusters
    that differ in only one or two directions of dozens may be merged, with no warning. Drop the
    idle columns then, or compare with :func:`variational_mixture`, which learns that spread.

    Parameters
    ----------
    X : array of shape (n, d), or (n,) for one column
        At most 100 columns.
    rng : seed or Generator
    concentration : float, optional
        α, at most 500. By default it is learnt, under the prior Gamma(1, 1).
    prior : NormalWishart, optional
        In the units of X. The default is set from the data (empirical Bayes): it expects clusters
        of the shape that a pilot search finds, whatever each column's units and origin. It ignores
        a column that is constant, or a linear function of earlier ones.
    n_draws, n_warmup, n_chains : int
        Each chain keeps `n_draws` iterations, after discarding `n_warmup`.
    start : labels of shape (n,), optional
        A partition for every chain to start from. By default each makes its own greedy search.

    Examples
    --------
    >>> X = [0.1, 0.0, 0.3, 0.2, 0.1, 9.0, 9.2, 9.1]
    >>> dirichlet_process_mixture(X, rng=0, n_chains=2).labels
    array([0, 0, 0, 0, 0, 1, 1, 1])
    """
    X = inputs.matrix(X, "X")
    n_draws = inputs.count(n_draws, "n_draws", least=2, most=10**6)
    n_warmup = inputs.count(n_warmup, "n_warmup", most=10**6)
    n_chains = inputs.count(n_chains, "n_chains", least=1, most=100)
    _check_size(X, n_chains * n_draws)
    if concentration is not None:
        concentration = inputs.positive(concentration, "concentration")
        if concentration > MOST_CONCENTRATION:
            raise ValueError(f"concentration must be at most {MOST_CONCENTRATION}")
    first = None if start is None else as_labels(start, "start")
    if first is not None and len(first) != len(X):
        raise ValueError(f"start has {len(first)} labels but X has {len(X)} rows")
    if not isinstance(prior, NormalWishart | None):
        raise ValueError(f"prior must be a NormalWishart, not {type(prior).__name__}")
    rng = np.random.default_rng(rng)

    if prior is None:
        X = informative_columns(X)
        if X.shape[1] == 0:  # all the points are the same
            X = np.zeros((len(X), 1))
        prior = default_prior(X, rng)
    model = with_points(prior, X)

    draws = np.empty((n_chains, n_draws, len(X)), dtype=np.int32)
    concentrations = np.empty((n_chains, n_draws))
    for chain in range(n_chains):
        alpha = 1.0 if concentration is None else concentration
        labels = greedy_partition(model, alpha, rng) if first is None else first
        for step in range(-n_warmup, n_draws):
            labels = iterate(model, labels, alpha, rng)
            if concentration is None:
                alpha = moves.draw_concentration(alpha, labels.max() + 1, len(X), rng)
            if step >= 0:
                draws[chain, step], concentrations[chain, step] = labels, alpha

    difference = disagreement(draws)
    problem = _problem(difference, n_draws)
    if problem:
        warnings.warn(problem, ConvergenceWarning, stacklevel=2)
    return DirichletProcessMixture(
        consensus_partition(draws), draws, concentrations, difference, not problem
    )


def iterate(
    model: ClusterMoments, labels: Labels, concentration: float, rng: np.random.Generator
) -> Labels:
    """One iteration of the sampler."""
    labels = moves.slice_step(model, labels, concentration, rng)
    points = rng.integers(model.n, size=COLLAPSED_POINTS)
    labels = moves.collapsed_gibbs(model, labels, concentration, rng, points)
    return moves.split_or_merge(model, labels, concentration, rng)


def _check_size(X: Array, n_kept: int) -> None:
    n, d = X.shape
    if n == 0:
        raise ValueError("X must have at least one row")
    if d > MOST_COLUMNS:
        raise ValueError(
            f"X has {d:,} columns, and each cluster has a full covariance matrix; "
            f"reduce them to {MOST_COLUMNS} or fewer"
        )
    if n * n_kept > MOST_STORED:
        raise ValueError(
            f"{n_kept:,} draws for the {n:,} rows of X are over {MOST_STORED:,} labels; "
            "lower n_draws, or use variational_mixture"
        )


def _problem(difference: float, n_draws: int) -> str:
    if n_draws < FEWEST_DRAWS:
        return f"{n_draws} draws are too few to tell whether a chain has converged; raise n_draws"
    if difference > DISAGREEMENT_LIMIT:
        return (
            "the chains have not converged: they disagree about which points belong together "
            f"({difference:.2f}, against a limit of {DISAGREEMENT_LIMIT}); raise n_warmup and "
            "n_draws, and look at co_clustering(fit.draws) for the points in doubt"
        )
    return ""
