"""The Indian buffet process, a prior on tables of binary features: the book's chapter 25.

Reference: Griffiths and Ghahramani (2011).
"""

from collections import Counter

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaln, digamma, gammaln

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.nonparametric.processes import Seed

MOST_CUSTOMERS = 10**6
MOST_ENTRIES = 10**8


def indian_buffet(n: int, concentration: float, rng: Seed = None) -> NDArray[np.int64]:
    """A random table of zeros and ones, with a row per customer and a column per dish.

    Customer i = 1, 2, … takes a dish that m others have taken with probability m / i, and then
    Poisson(concentration / i) new dishes.

    Parameters
    ----------
    n : int
        At most a million, and the table's expected size at most 100 million entries.
    concentration : float
        The mean number of dishes that each customer takes.
    rng : seed or Generator

    Returns
    -------
    array of shape (n, n_dishes)
        The dishes are in the order in which they were first taken. There may be none.

    Examples
    --------
    >>> Z = indian_buffet(20, concentration=3, rng=0)
    >>> len(Z), bool(Z.any(axis=0).all())
    (20, True)
    """
    n = inputs.count(n, "n", most=MOST_CUSTOMERS)
    concentration = inputs.positive(concentration, "concentration")
    if n * expected_dishes(n, concentration) > MOST_ENTRIES:
        raise ValueError(f"n and concentration would give a table of over {MOST_ENTRIES:,} entries")
    rng = np.random.default_rng(rng)
    new = rng.poisson(concentration / np.arange(1, n + 1))
    Z = np.zeros((n, new.sum()), dtype=np.int64)
    popularity = np.zeros(new.sum())
    tried = 0
    for i in range(n):
        Z[i, :tried] = rng.random(tried) < popularity[:tried] / (i + 1)
        Z[i, tried : tried + new[i]] = 1
        tried += new[i]
        popularity += Z[i]
    return Z


def expected_dishes(n: int, concentration: float) -> float:
    """The mean number of columns of :func:`indian_buffet`: concentration × (1 + 1/2 + ⋯ + 1/n).

    Examples
    --------
    >>> round(expected_dishes(3, concentration=6), 6)
    11.0
    """
    return inputs.positive(concentration, "concentration") * harmonic(inputs.count(n, "n"))


def buffet_log_probability(Z: ArrayLike, concentration: float) -> float:
    """The log probability that :func:`indian_buffet` gives the columns of `Z`, in any order.

    Parameters
    ----------
    Z : array of shape (n, n_dishes)
        Zeros and ones. Columns that are all zero are ignored.
    concentration : float

    Examples
    --------
    >>> round(buffet_log_probability([[1]], concentration=1), 6)  # Poisson(1) gives 1
    -1.0
    """
    Z = inputs.numbers(Z, "Z")
    if Z.ndim != 2 or not np.isin(Z, [0, 1]).all():
        raise ValueError("Z must be a table of zeros and ones, with a row per customer")
    concentration = inputs.positive(concentration, "concentration")
    Z = Z[:, Z.any(axis=0)]
    repeats = Counter(column.tobytes() for column in Z.T == 1)
    log_rates = np.log(concentration) + log_column_rates(Z)
    log_orderings = gammaln(np.array(list(repeats.values())) + 1)
    return float(log_rates.sum() - log_orderings.sum() - concentration * harmonic(len(Z)))


def log_column_rates(Z: Array) -> Array:
    """log[(m − 1)! (n − m)! / n!] for each column, of which m of the n entries are ones."""
    m = Z.sum(axis=0)
    return np.asarray(betaln(m, len(Z) - m + 1))


def harmonic(n: int) -> float:
    """1 + 1/2 + ⋯ + 1/n."""
    return float(digamma(n + 1) - digamma(1))
