"""A corpus of State of the Union addresses, as text and as counts of words."""

import lzma
import re
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray


def load_addresses() -> NDArray[Any]:
    """2,930 paragraphs of US presidents' State of the Union addresses. Public domain.

    They are the paragraphs of at least 40 words from every seventh year, 1792 to 1995, in order.
    Transcribed by the American Presidency Project, University of California, Santa Barbara.

    Columns: ``year``, ``president`` and ``text``.

    Examples
    --------
    >>> paragraphs = load_addresses()
    >>> print(len(paragraphs), paragraphs["year"][0], paragraphs["president"][0])
    2930 1792 George Washington
    """
    return _paragraphs().copy()


def load_address_counts() -> tuple[NDArray[np.int32], NDArray[np.str_]]:
    """How often each of 2,469 words occurs in each paragraph of `load_addresses`.

    A word is a run of three or more letters, in lower case. Left out are stop words such as "the",
    and words that occur in fewer than 10 paragraphs or in more than a fifth of them.

    Returns
    -------
    counts : array of shape (2930, 2469)
        Nearly all are zero, so ``scipy.sparse.csr_array(counts)`` holds them in far less space.
    vocabulary : array of shape (2469,)
        The word of each column, in alphabetical order.

    Examples
    --------
    >>> counts, vocabulary = load_address_counts()
    >>> print(counts.shape, counts.sum(), vocabulary[0])
    (2930, 2469) 102242 abandon
    """
    rows, columns = _occurrences()
    counts = np.zeros((len(_paragraphs()), len(_vocabulary())), dtype=np.int32)
    np.add.at(counts, (rows, columns), 1)
    return counts, np.array(_vocabulary())


@cache
def _paragraphs() -> NDArray[Any]:
    packed = (files(__package__) / "addresses.tsv.xz").read_bytes()
    _header, *lines = lzma.decompress(packed).decode().splitlines()
    # As fixed-width strings, every paragraph would take the space of the longest.
    columns = [("year", np.int64), ("president", "U21"), ("text", object)]
    return np.array([tuple(line.split("\t")) for line in lines], dtype=columns)


@cache
def _vocabulary() -> list[str]:
    return (files(__package__) / "address_words.txt").read_text(encoding="utf-8").split()


@cache
def _occurrences() -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The row and the column of each occurrence of a word of the vocabulary."""
    column_of = {word: column for column, word in enumerate(_vocabulary())}
    found = [
        [column_of[word] for word in re.findall("[a-z]{3,}", text.lower()) if word in column_of]
        for text in _paragraphs()["text"]
    ]
    rows = np.repeat(np.arange(len(found)), [len(columns) for columns in found])
    return rows, np.concatenate(found)
