"""The local step of latent Dirichlet allocation: each document's topics, given the topics' words.

Follows the chapter "Stochastic variational inference", and Blei, Ng and Jordan (2003). Here γ holds
the parameters of each document's Dirichlet, and φ the probabilities of each word's topic.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln

from course_lib._numerics.inputs import Array
from course_lib._numerics.word_counts import Allocator, document_of_each_entry, relative_exp

#: A document is finished when its γ changes by less than this, on average over the topics.
TOLERANCE = 1e-3
#: The few that take longer are left where they are, which still gives a lower bound.
MAX_ITERATIONS = 100


class LocalFit(NamedTuple):
    """The best factors for some documents."""

    gamma: Array  # (documents, topics)
    shares: Array  # n_dv φ_dvk, with a row for each stored entry of the counts
    bounds: Array  # each document's term of the ELBO


def fit_documents(counts: sparse.csr_array, log_words: Array, prior: float) -> LocalFit:
    """Coordinate ascent on γ and φ.

    `log_words` holds E[log β_kv], with a row for each stored entry of `counts` and a column for
    each topic. `prior` is α.
    """
    gamma = _ascend(counts, relative_exp(log_words), prior)

    documents = document_of_each_entry(counts)
    log_weights = expected_log(gamma)[documents] + log_words
    weights = relative_exp(log_weights)
    totals = weights.sum(axis=1)
    phi = weights / totals[:, None]

    # At the best φ, a word's terms in the ELBO add up to the log of φ's normaliser.
    word_terms = counts.data * (log_weights.max(axis=1) + np.log(totals))
    bounds = np.bincount(documents, word_terms, len(gamma)) - dirichlet_kl(gamma, prior)
    return LocalFit(gamma, counts.data[:, None] * phi, bounds)


def _ascend(counts: sparse.csr_array, word_weights: Array, prior: float) -> Array:
    """γ_dk = α + Σ_v n_dv φ_dvk, where φ_dvk ∝ exp(ψ(γ_dk) + E[log β_kv]).

    Each document starts from equal proportions and stops by itself, so its result does not depend
    on which others are fitted with it.
    """
    allocator = Allocator(counts, word_weights)
    result = np.ones((counts.shape[0], word_weights.shape[1]))
    gamma, rows = result.copy(), np.arange(len(result))
    moving = np.ones(len(rows), dtype=bool)
    for _ in range(MAX_ITERATIONS):
        updated = prior + allocator.totals(np.exp(np.maximum(digamma(gamma), -300)))
        change = abs(updated - gamma).sum(axis=1)
        np.copyto(gamma, updated, where=moving[:, None])
        moving &= change > TOLERANCE * gamma.shape[1]
        if (n_moving := np.count_nonzero(moving)) == 0:
            break
        if len(rows) > 16 and n_moving < len(rows) / 3:  # Set the finished ones aside, for speed.
            result[rows] = gamma
            allocator, gamma, rows = allocator.only(moving), gamma[moving], rows[moving]
            moving = moving[moving]
    result[rows] = gamma
    return result


def expected_log(concentrations: Array) -> Array:
    """E[log θ] under a Dirichlet distribution, for each row of parameters."""
    return digamma(concentrations) - digamma(concentrations.sum(axis=1, keepdims=True))


def dirichlet_kl(concentrations: Array, prior: float) -> Array:
    """KL(Dirichlet(row) ‖ Dirichlet(prior, …, prior)), for each row."""
    size = concentrations.shape[1]
    log_z = gammaln(concentrations).sum(axis=1) - gammaln(concentrations.sum(axis=1))
    log_z_prior = size * gammaln(prior) - gammaln(size * prior)
    excess = np.sum((concentrations - prior) * expected_log(concentrations), axis=1)
    return log_z_prior - log_z + excess
