"""Priors on weights and on partitions: the book's chapters 24 and 25.

With no discount these belong to the Dirichlet process, and with one to the Pitman–Yor process.

References: Sethuraman (1994); Aldous (1985); Pitman and Yor (1997).
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array

#: The cluster of each point, numbered from 0 with no gaps.
Labels = NDArray[np.intp]
Seed = int | np.random.Generator | None

MOST_CUSTOMERS = 10**7


def stick_breaking(
    n_weights: int, concentration: float, rng: Seed = None, *, discount: float = 0.0
) -> Array:
    """The first weights of a random distribution on infinitely many atoms.

    Piece k = 1, 2, … takes a fraction Beta(1 − discount, concentration + k discount) of what is
    left of a stick of length 1.

    Parameters
    ----------
    n_weights : int
        How many pieces to break off, at most ten million.
    concentration : float
        Greater than ``-discount``. The larger it is, the smaller the pieces.
    rng : seed or Generator
    discount : float
        At least 0 and less than 1.

    Returns
    -------
    array of shape (n_weights,)
        They are not normalised: one minus their sum is the weight of all the other atoms.

    Examples
    --------
    >>> weights = stick_breaking(200, concentration=2, rng=0)
    >>> round(float(weights.sum()), 6)
    1.0
    """
    n_weights = inputs.count(n_weights, "n_weights", most=MOST_CUSTOMERS)
    concentration, discount = _parameters(concentration, discount)
    k = np.arange(1, n_weights + 1)
    fractions = np.random.default_rng(rng).beta(1 - discount, concentration + k * discount)
    left = np.cumprod(np.append(1.0, 1 - fractions))[:-1]
    return fractions * left


def chinese_restaurant(
    n: int, concentration: float, rng: Seed = None, *, discount: float = 0.0
) -> Labels:
    """A random partition: the table of each of `n` customers, numbered in order of opening.

    With K tables in use, a customer joins one of m people with weight m − discount, or opens
    another with weight concentration + K discount.

    Parameters
    ----------
    n : int
        At most ten million.
    concentration, rng, discount
        As for :func:`stick_breaking`.

    Examples
    --------
    >>> tables = chinese_restaurant(100, concentration=2, rng=0)
    >>> tables.shape, int(tables[0])
    ((100,), 0)
    """
    n = inputs.count(n, "n", most=MOST_CUSTOMERS)
    concentration, discount = _parameters(concentration, discount)
    tables: list[int] = []
    # A weight of m − discount is 1 for each customer who joined the table, and 1 − discount for
    # the one who opened it. Choosing among those takes the same time however many tables there are.
    joined: list[int] = []
    n_tables = 0
    for seated, uniform in enumerate(np.random.default_rng(rng).random(n).tolist()):
        position = uniform * (seated + concentration)
        among_openers = (position - len(joined)) / (1 - discount)
        if seated == 0 or among_openers >= n_tables:
            table = n_tables
            n_tables += 1
        else:
            table = joined[int(position)] if among_openers < 0 else int(among_openers)
            joined.append(table)
        tables.append(table)
    return np.array(tables, dtype=np.intp)


def expected_tables(n: int, concentration: float, *, discount: float = 0.0) -> float:
    """The mean number of tables that `n` customers occupy in :func:`chinese_restaurant`.

    With concentration α and no discount it is the sum of α / (α + i) for i = 0, …, n − 1.
    With a discount d it is (α / d) [(α + d)ₙ / (α)ₙ − 1], where (x)ₙ = x (x + 1) ⋯ (x + n − 1).

    Examples
    --------
    >>> round(expected_tables(3, concentration=1), 4)  # 1 + 1/2 + 1/3
    1.8333
    """
    n = inputs.count(n, "n", most=MOST_CUSTOMERS)
    concentration, discount = _parameters(concentration, discount)
    if n == 0:
        return 0.0
    totals = concentration + np.arange(1, n)
    if discount == 0:
        return float(1 + np.sum(concentration / totals))
    # The first customer is taken out of the ratio, so that α may be zero and d tiny.
    growth = np.expm1(np.sum(np.log1p(discount / totals)))
    return float(1 + (concentration + discount) * (growth / discount))


def partition_log_probability(
    labels: ArrayLike, concentration: float, *, discount: float = 0.0
) -> float:
    """The log probability that :func:`chinese_restaurant` groups its customers as `labels` does.

    Only the sizes of the groups matter, and not their names or order.

    Examples
    --------
    >>> round(float(np.exp(partition_log_probability([0, 0, 1], concentration=1))), 4)
    0.1667
    """
    sizes = np.bincount(as_labels(labels, "labels"))
    concentration, discount = _parameters(concentration, discount)
    opening = np.log(concentration + discount * np.arange(1, len(sizes)))
    joining = gammaln(sizes - discount) - gammaln(1 - discount)
    totals = np.log(concentration + np.arange(1, sizes.sum()))
    return float(opening.sum() + joining.sum() - totals.sum())


def as_labels(value: ArrayLike, name: str) -> Labels:
    """Names of groups, in numbers or in words, as 0, 1, … in order of first appearance."""
    names = np.asarray(value)
    if names.dtype.kind == "O" and all(isinstance(item, str) for item in names.flat):
        names = names.astype(str)
    if names.dtype.kind not in "USiu" or names.ndim != 1:
        names = inputs.vector(value, name)
    _, first, labels = np.unique(names, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[labels]


def _parameters(concentration: float, discount: float) -> tuple[float, float]:
    if not 0 <= (discount := inputs.number(discount, "discount")) < 1:
        raise ValueError(f"discount must be at least 0 and less than 1, but is {discount:g}")
    if discount == 0:
        return inputs.positive(concentration, "concentration"), discount
    if (concentration := inputs.number(concentration, "concentration")) <= -discount:
        raise ValueError(
            f"concentration must be greater than minus the discount, but is {concentration:g}"
        )
    return concentration, discount
