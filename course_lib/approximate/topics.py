"""Latent Dirichlet allocation, by stochastic variational inference.

Follows the chapter "Stochastic variational inference", and Hoffman, Blei, Wang and Paisley (2013).
"""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import digamma

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib._numerics.word_counts import blocks, document_of_each_entry, word_counts
from course_lib.approximate.documents import LocalFit, dirichlet_kl, expected_log, fit_documents
from course_lib.approximate.warning import ConvergenceWarning

_MOST_NUMBERS = 10**8


@dataclass(frozen=True, eq=False)
class TopicModel:
    """A Dirichlet distribution over the words of each topic.

    Its methods take counts of shape (documents, words), dense or sparse, with the columns that it
    was fitted to.

    Attributes
    ----------
    concentrations : ndarray of shape (topics, words)
        The Dirichlets' parameters λ.
    proportion_prior, word_prior : float
        The pseudo-counts α and η.
    history : ndarray of shape (passes,)
        The ELBO per word in each pass, with each document scored when it was visited.
    converged : bool
        Whether that had levelled off. Another seed may reach another local maximum.
    """

    concentrations: Array
    proportion_prior: float
    word_prior: float
    history: Array = field(default_factory=lambda: np.empty(0))
    converged: bool = False

    @property
    def topics(self) -> Array:
        """The mean probability of each word in each topic, of shape (topics, words)."""
        return self.concentrations / self.concentrations.sum(axis=1, keepdims=True)

    def top_words(self, vocabulary: ArrayLike, n: int = 8) -> list[list[str]]:
        """The `n` most probable words of each topic, given the word of each column."""
        words, n_words = np.asarray(vocabulary), self.concentrations.shape[1]
        if words.shape != (n_words,):
            raise ValueError(f"vocabulary must list {n_words} words, not have shape {words.shape}")
        order = np.argsort(-self.concentrations, axis=1, kind="stable")
        return words[order[:, : inputs.count(n, "n", least=1)]].tolist()

    def proportions(self, counts: Any) -> Array:
        """Each document's mean proportions of the topics, of shape (documents, topics)."""
        log_topics = expected_log(self.concentrations)
        parts = blocks(self._checked(counts, "counts"))
        gamma = np.concatenate([self._fit(part, log_topics).gamma for part in parts])
        return gamma / gamma.sum(axis=1, keepdims=True)

    def elbo(self, counts: Any) -> float:
        """A lower bound on the log marginal likelihood of the documents' sequences of words.

        It is for the training corpus, since it includes the topics' divergence from their prior.
        """
        log_topics = expected_log(self.concentrations)
        parts = blocks(self._checked(counts, "counts"))
        local = sum(self._fit(part, log_topics).bounds.sum() for part in parts)
        return float(local - dirichlet_kl(self.concentrations, self.word_prior).sum())

    def log_likelihoods(self, counts: Any, given: Any = None) -> Array:
        """The log probability of each held-out document's words, with the mean `topics`.

        Without `given`, this is a lower bound. With it, the score is by document completion:
        `given` counts other words of the same documents, from which their proportions are found.
        """
        counts, topics = self._checked(counts, "counts"), self.topics
        if given is None:
            log_topics = np.log(topics)
            return np.concatenate([self._fit(part, log_topics).bounds for part in blocks(counts)])

        given = self._checked(given, "given")
        if given.shape != counts.shape:
            raise ValueError(f"given has {given.shape[0]} rows but counts has {counts.shape[0]}")
        log_topics, scores = expected_log(self.concentrations), []
        for part, seen in zip(blocks(counts), blocks(given)):
            gamma, documents = self._fit(seen, log_topics).gamma, document_of_each_entry(part)
            theta = gamma / gamma.sum(axis=1, keepdims=True)
            p = np.sum(theta[documents] * topics.T[part.indices], axis=1)
            scores.append(np.bincount(documents, part.data * np.log(p), len(theta)))
        return np.concatenate(scores)

    def perplexity(self, counts: Any, given: Any = None) -> float:
        """exp(−Σ `log_likelihoods` / number of words). Lower is better.

        A document's score does not depend on which others are scored with it.
        """
        counts = self._checked(counts, "counts")
        if (n_words := counts.data.sum(dtype=float)) == 0:
            raise ValueError("counts has no words, so it has no perplexity")
        return float(np.exp(-self.log_likelihoods(counts, given).sum() / n_words))

    def _fit(self, counts: sparse.csr_array, log_topics: Array) -> LocalFit:
        return fit_documents(counts, log_topics.T[counts.indices], self.proportion_prior)

    def _checked(self, value: Any, name: str) -> sparse.csr_array:
        counts, n_words = word_counts(value, name), self.concentrations.shape[1]
        if counts.shape[1] != n_words:
            raise ValueError(f"{name} has {counts.shape[1]} columns, but there are {n_words} words")
        return counts


def topic_model(
    counts: Any,
    n_topics: int,
    rng: int | np.random.Generator | None = None,
    *,
    proportion_prior: float | None = None,
    word_prior: float | None = None,
    batch_size: int = 128,
    delay: float = 64.0,
    forgetting_rate: float | None = None,
    max_passes: int = 100,
    tolerance: float = 2e-3,
    start: ArrayLike | None = None,
) -> TopicModel:
    """Find topics in a corpus, one minibatch of documents at a time.

    Step t = 1, 2, … has size (t + delay)^(−forgetting_rate). With the whole corpus as the minibatch
    and a rate of 0, this is coordinate ascent.

    Parameters
    ----------
    counts : array or sparse matrix of shape (documents, words)
        How often each word occurs in each document. A CSR matrix is used without a copy.
    n_topics : int
    rng : seed or Generator
        For the first topics, and the order of the documents in each pass.
    proportion_prior, word_prior : float
        The pseudo-counts α, of each topic in a document, and η, of each word in a topic. By default
        each is 1 / n_topics, as in scikit-learn.
    batch_size : int
        The most documents in a minibatch.
    delay : float
        It keeps the first steps short. Otherwise the first few minibatches fix the topics.
    forgetting_rate : float from 0 to 1
        The Robbins–Monro conditions need more than 0.5. By default it is 0.6, or 0 if one minibatch
        holds the whole corpus, since there is then no noise to average away.
    max_passes : int
    tolerance : float
        It stops once the ELBO per word changes by less than this in two passes running. If
        `max_passes` comes first, it raises a `ConvergenceWarning`.
    start : array of shape (n_topics, words), optional
        The first `concentrations`. By default they are random, and near 1.

    Examples
    --------
    >>> counts = [[9, 5, 0, 0], [7, 4, 0, 0], [0, 0, 3, 8], [0, 0, 4, 9]]
    >>> fit = topic_model(counts, n_topics=2, rng=0)
    >>> sorted(fit.top_words(["tax", "debt", "army", "navy"], 2))
    [['navy', 'army'], ['tax', 'debt']]
    """
    counts = word_counts(counts, "counts")
    n_documents, n_words = counts.shape
    if (length := counts.data.sum(dtype=float)) == 0:
        raise ValueError("counts has no words to learn from")
    n_topics = inputs.count(
        n_topics, "n_topics", least=1, most=min(10_000, _MOST_NUMBERS // n_words)
    )
    alpha = _pseudo_count(proportion_prior, "proportion_prior", n_topics)
    eta = _pseudo_count(word_prior, "word_prior", n_topics)
    n_batches = -(-n_documents // inputs.count(batch_size, "batch_size", least=1))
    delay, rate = inputs.non_negative(delay, "delay"), _rate(forgetting_rate, n_batches)
    max_passes = inputs.count(max_passes, "max_passes", least=1, most=100_000)
    tolerance = inputs.non_negative(tolerance, "tolerance")
    rng = np.random.default_rng(rng)
    lam = _first_topics(start, (n_topics, n_words), rng)

    history: list[float] = []
    t, converged = 0, False
    while len(history) < max_passes and not converged:
        local_terms = 0.0
        for rows in np.array_split(rng.permutation(n_documents), n_batches):
            expected_counts, bound = _local_step(counts[rows], lam, alpha)
            lam_hat = eta + n_documents / len(rows) * expected_counts
            t += 1
            step = (t + delay) ** -rate
            lam = (1 - step) * lam + step * lam_hat
            local_terms += bound
        history.append((local_terms - dirichlet_kl(lam, eta).sum()) / length)
        converged = len(history) > 2 and bool(abs(np.diff(history[-3:])).max() < tolerance)

    if not converged:
        warnings.warn(
            f"the ELBO had not levelled off by pass {max_passes}. Raise max_passes; or, if the "
            "result's history goes up and down, raise batch_size or forgetting_rate",
            ConvergenceWarning,
            stacklevel=2,
        )
    return TopicModel(lam, alpha, eta, np.array(history), converged)


def _local_step(batch: sparse.csr_array, lam: Array, alpha: float) -> tuple[Array, float]:
    """Σ_d n_dv φ_dvk, of shape (topics, words), and the documents' terms of the ELBO."""
    expected_counts, bound = np.zeros_like(lam), 0.0
    log_totals = digamma(lam.sum(axis=1))
    for part in blocks(batch):
        # E[log β] is needed only for the words that occur.
        words, places = np.unique(part.indices, return_inverse=True)
        fit = fit_documents(part, (digamma(lam.T[words]) - log_totals)[places], alpha)
        for topic, shares in zip(expected_counts, fit.shares.T):
            topic += np.bincount(part.indices, shares, len(topic))
        bound += fit.bounds.sum()
    return expected_counts, bound


def _pseudo_count(value: float | None, name: str, n_topics: int) -> float:
    if value is None:
        return 1 / n_topics
    if not 1e-8 <= (result := inputs.positive(value, name)) <= 1e8:
        raise ValueError(f"{name} must lie between 1e-8 and 1e8, but is {result:g}")
    return result


def _rate(value: float | None, n_batches: int) -> float:
    if value is None:
        return 0.6 if n_batches > 1 else 0.0
    return float(inputs.unit_interval(inputs.number(value, "forgetting_rate"), "forgetting_rate"))


def _first_topics(
    start: ArrayLike | None, shape: tuple[int, int], rng: np.random.Generator
) -> Array:
    if start is None:
        return rng.gamma(100, 1 / 100, shape)  # Topics that began equal would stay equal.
    lam = inputs.numbers(start, "start")
    if lam.shape != shape or not (lam > 0).all():
        raise ValueError(f"start must hold positive numbers, in shape {shape}")
    return lam
