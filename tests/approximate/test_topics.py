from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import digamma, gammaln, logsumexp, softmax
from sklearn.decomposition import LatentDirichletAllocation

import course_lib as cl
from course_lib.approximate import documents


def corpus(n_documents, seed=0, length=30):
    """Three topics, each with six words of its own."""
    rng = np.random.default_rng(seed)
    topics = np.kron(np.eye(3), np.full(6, 1 / 6))
    return rng.multinomial(length, rng.dirichlet([0.3] * 3, n_documents) @ topics), topics


def unfinished(*arguments, **options):
    with pytest.warns(cl.ConvergenceWarning, match="max_passes") as caught:
        fit = cl.topic_model(*arguments, **options)
    assert len(caught) == 1 and not fit.converged
    return fit


def coordinate_ascent_sweep(counts, lam, alpha, eta):
    log_beta = digamma(lam) - digamma(lam.sum(axis=1, keepdims=True))
    updated = np.full_like(lam, eta)
    for row in counts:
        gamma = np.ones(len(lam))
        for _ in range(100):
            phi = softmax(digamma(gamma)[:, None] + log_beta, axis=0)
            gamma = alpha + phi @ row
        updated += softmax(digamma(gamma)[:, None] + log_beta, axis=0) * row
    return updated


def test_the_whole_corpus_and_step_one_is_coordinate_ascent(monkeypatch):
    monkeypatch.setattr(documents, "TOLERANCE", 0)
    counts, _ = corpus(8)
    lam = start = np.random.default_rng(1).gamma(2, 1, (3, 18))
    for _ in range(2):
        lam = coordinate_ascent_sweep(counts, lam, 0.4, 0.2)
    options = {"proportion_prior": 0.4, "word_prior": 0.2, "forgetting_rate": 0, "start": start}
    fit = unfinished(counts, 3, 0, batch_size=8, max_passes=2, **options)
    assert fit.concentrations == pytest.approx(lam)


def test_one_topic_gives_the_exact_posterior_and_evidence():
    counts, _ = corpus(300)
    fit = cl.topic_model(counts, 1, 0, word_prior=0.5, batch_size=300)
    a = 0.5 + counts.sum(axis=0)
    evidence = gammaln(a).sum() - gammaln(a.sum()) - 18 * gammaln(0.5) + gammaln(9)
    assert fit.concentrations[0] == pytest.approx(a)
    assert fit.elbo(counts) == pytest.approx(evidence)
    assert fit.history[-1] * counts.sum() == pytest.approx(evidence)


def test_minibatches_are_scaled_up_to_the_corpus():
    counts, _ = corpus(60)
    # Steps of 1/t average the minibatches' estimates, and one pass sees each document once.
    fit = unfinished(counts, 1, 0, batch_size=10, delay=0, forgetting_rate=1, max_passes=1)
    assert fit.concentrations[0] == pytest.approx(1 + counts.sum(axis=0))


def test_the_elbo_is_below_the_evidence_summed_over_every_assignment():
    counts = np.array([[2, 1, 0], [0, 1, 2]])
    rows, words = [0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2]

    def log_polya(table):
        size = table.shape[1]
        each = gammaln(table + 0.5).sum(axis=1) - gammaln(table.sum(axis=1) + size / 2)
        return np.sum(each + gammaln(size / 2) - size * gammaln(0.5))

    terms = []
    for z in product(range(2), repeat=6):
        by_document, by_topic = np.zeros((2, 2)), np.zeros((2, 3))
        np.add.at(by_document, (rows, z), 1)
        np.add.at(by_topic, (z, words), 1)
        terms.append(log_polya(by_document) + log_polya(by_topic))
    assert logsumexp(terms) - 4 < cl.topic_model(counts, 2, 0).elbo(counts) < logsumexp(terms)


def test_the_elbo_is_scikit_learns_but_only_our_perplexity_ignores_grouping():
    counts, _ = corpus(40)
    theirs = LatentDirichletAllocation(3, random_state=0).fit(counts)
    ours = cl.TopicModel(theirs.components_, 1 / 3, 1 / 3)
    assert ours.elbo(counts) == pytest.approx(theirs.score(counts), rel=1e-3)
    few, many = counts[:2], np.tile(counts[:2], (150, 1))
    assert ours.perplexity(few) == pytest.approx(ours.perplexity(many), rel=1e-12)
    assert theirs.perplexity(few) > 1.5 * theirs.perplexity(many)


@pytest.mark.parametrize("completing", [False, True])
def test_a_document_scores_the_same_alone_and_among_others(completing):
    fit = cl.topic_model(corpus(50)[0], 4, 0)
    counts, given = corpus(300, seed=1)[0], corpus(300, seed=2)[0]
    together = fit.log_likelihoods(counts, given if completing else None)
    for i in [0, 1, 100, 256, 299]:
        alone = fit.log_likelihoods(counts[[i]], given[[i]] if completing else None)
        assert alone == pytest.approx([together[i]], rel=1e-12)


def test_held_out_scores_meet_their_exact_values_when_topics_share_no_words():
    fit = cl.TopicModel(np.array([[3e6, 1e6, 1e-9], [1e-9, 1e-9, 1e6]]), 1.0, 1.0)
    # Under a uniform θ, two words of the first topic and one of the second have probability 1/12.
    assert fit.log_likelihoods([[1, 1, 1]]) == pytest.approx([np.log(3 / 4 * 1 / 4 / 12)])
    assert fit.perplexity([[0, 0, 2]], given=[[1, 1, 1]]) == pytest.approx(5 / 2)


def test_it_recovers_planted_topics():
    counts, topics = corpus(400)
    fits = [cl.topic_model(counts, 3, seed) for seed in range(3)]
    best = max(fits, key=lambda fit: fit.history[-1])
    gaps = abs(best.topics[:, None] - topics).sum(axis=2)
    assert best.converged and gaps[linear_sum_assignment(gaps)].max() < 0.25


def test_empty_documents_unused_words_and_more_topics_than_documents():
    counts = [[3, 0, 1, 0], [0, 0, 0, 0], [0, 0, 2, 5]]
    fit = cl.topic_model(counts, 7, 0)
    assert fit.concentrations[:, 1] == pytest.approx(1 / 7)
    assert fit.concentrations.sum() == pytest.approx(4 + 11)
    assert fit.proportions(counts)[1] == pytest.approx(1 / 7)
    assert fit.log_likelihoods(counts)[1] == pytest.approx(0, abs=1e-12)
    assert 4 < fit.perplexity([[0, 2, 0, 0]]) < np.inf
    assert fit.proportions(np.zeros((0, 4))).shape == (0, 7)
    unfinished(counts, 2, 0, batch_size=1, max_passes=1)  # a minibatch with no words


def test_tiny_pseudo_counts_lose_no_words():
    counts, _ = corpus(10)
    fit = cl.topic_model(counts, 5, 0, proportion_prior=1e-6, word_prior=1e-6)
    assert fit.concentrations.sum(axis=0) == pytest.approx(counts.sum(axis=0) + 5e-6)


@pytest.mark.parametrize(
    "form",
    [
        *(sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.lil_matrix, pd.DataFrame),
        *(np.ndarray.tolist, np.float32, np.uint8),
    ],
)
def test_every_form_of_the_counts_gives_the_same_fit(form):
    counts, _ = corpus(10)
    expected = cl.topic_model(counts, 2, 0)
    fit = cl.topic_model(form(counts), 2, 0)
    assert fit.concentrations == pytest.approx(expected.concentrations)
    assert fit.perplexity(form(counts)) == pytest.approx(expected.perplexity(counts))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"counts": [[1, -1]]}, "counts must be whole"),
        ({"counts": sparse.csr_array([[0.5, 1]])}, "counts must be whole"),
        ({"counts": sparse.csr_array([[np.nan, 1]])}, "counts contains NaN"),
        ({"counts": [1, 2]}, "a row per document"),
        ({"counts": [["tax"]]}, "counts must be"),
        ({"counts": [[0, 0]]}, "no words"),
        ({"n_topics": 0}, "n_topics"),
        ({"n_topics": 10**7}, "n_topics"),
        ({"word_prior": 0}, "word_prior"),
        ({"forgetting_rate": 2}, "forgetting_rate"),
        ({"start": [[1, 1]]}, "start"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        cl.topic_model(**{"counts": [[1, 2]], "n_topics": 2} | change)


def test_scoring_refuses_another_vocabulary():
    fit = cl.topic_model([[1, 2]], 2, 0)
    with pytest.raises(ValueError, match="3 columns"):
        fit.perplexity([[1, 2, 3]])
    with pytest.raises(ValueError, match="given has 2 rows"):
        fit.perplexity([[1, 2]], given=[[1, 2], [3, 4]])
    with pytest.raises(ValueError, match="vocabulary"):
        fit.top_words(["tax"])
