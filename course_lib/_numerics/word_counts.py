"""Sparse counts of words, and sums over the words of many documents at once."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array

# So much is taken at a time, which keeps working memory the same for a corpus of any size.
_ENTRIES, _DOCUMENTS = 2**14, 256


def word_counts(value: Any, name: str) -> sparse.csr_array:
    """A row for each document and a column for each word. A CSR matrix is not copied."""
    if not sparse.issparse(value):
        if not (type(value) is np.ndarray and value.dtype.kind in "biu"):
            value = inputs.numbers(value, name)
        elif value.dtype.kind == "b":
            value = value.astype(np.int8)
    if value.ndim != 2 or value.shape[1] == 0:
        raise ValueError(
            f"{name} must have a row per document and a column per word, not shape {value.shape}"
        )
    counts = sparse.csr_array(value)
    for first in range(0, counts.nnz, _ENTRIES):
        inputs.whole_numbers(counts.data[first : first + _ENTRIES], name)
    return counts


def blocks(counts: sparse.csr_array) -> Iterator[sparse.csr_array]:
    """The documents in order, some at a time. With no documents, there is one empty block."""
    for first in range(0, max(counts.shape[0], 1), _DOCUMENTS):
        yield counts[first : first + _DOCUMENTS]


def document_of_each_entry(counts: sparse.csr_array) -> np.ndarray:
    return np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))


class Allocator:
    """Shares each count among the topics, in proportion to document weight × word weight.

    The shares φ are never formed. A sparse matrix has a row for each entry of `counts`, which holds
    that word's K weights in its document's K columns. One product with it gives every normaliser,
    and one with its transpose gives every document's total for every topic.
    """

    def __init__(self, counts: sparse.csr_array, entry_weights: Array) -> None:
        n_entries, n_topics = entry_weights.shape
        self._counts, self._entry_weights = counts, entry_weights
        self._documents = document_of_each_entry(counts)
        columns = self._documents[:, None] * n_topics + np.arange(n_topics)
        self._matrix = sparse.csr_array(
            (entry_weights.ravel(), columns.ravel(), np.arange(n_entries + 1) * n_topics),
            shape=(n_entries, counts.shape[0] * n_topics),
        )
        self._transpose = self._matrix.T

    def totals(self, document_weights: Array) -> Array:
        """Σ_v n_dv φ_dvk, of shape (documents, topics)."""
        normalisers = self._matrix @ document_weights.ravel()
        sums = self._transpose @ (self._counts.data / normalisers)
        return document_weights * sums.reshape(document_weights.shape)

    def only(self, kept: np.ndarray) -> "Allocator":
        """The same, for the documents that the mask `kept` picks."""
        return Allocator(self._counts[kept], self._entry_weights[kept[self._documents]])


def relative_exp(logs: Array) -> Array:
    """exp of each row, up to a factor, and never so small that a product of two underflows."""
    return np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -300))
