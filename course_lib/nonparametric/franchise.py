"""The Chinese restaurant franchise, by which groups share clusters: the book's chapter 25.

It is the partition that a hierarchical Dirichlet process gives. Reference: Teh et al. (2006).
"""

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import inputs
from course_lib.nonparametric.processes import MOST_CUSTOMERS, Labels, Seed, chinese_restaurant


def chinese_restaurant_franchise(
    sizes: ArrayLike, concentration: float, top_concentration: float, rng: Seed = None
) -> list[Labels]:
    """The dish of each customer in each of several restaurants that share one menu.

    Customers choose tables by a Chinese restaurant process in each restaurant. The tables of all
    the restaurants then choose dishes by one more.

    Parameters
    ----------
    sizes : array of shape (n_groups,)
        The number of customers in each restaurant: at most ten million in all.
    concentration : float
        Within a restaurant. The larger it is, the more alike the restaurants are.
    top_concentration : float
        For the menu. The larger it is, the more dishes there are.
    rng : seed or Generator

    Returns
    -------
    list of arrays, of shapes (sizes[0],), (sizes[1],), …
        Dishes are numbered from 0, and a number means the same dish in every restaurant.

    Examples
    --------
    >>> dishes = chinese_restaurant_franchise([5, 3], 2, 1, rng=0)
    >>> [len(group) for group in dishes]
    [5, 3]
    """
    sizes = inputs.whole_numbers(sizes, "sizes")
    if sizes.sum() > MOST_CUSTOMERS:
        raise ValueError(f"sizes must sum to at most {MOST_CUSTOMERS:,}")
    concentration = inputs.positive(concentration, "concentration")
    top_concentration = inputs.positive(top_concentration, "top_concentration")
    rng = np.random.default_rng(rng)

    tables, n_tables = [], 0
    for size in sizes:
        seating = chinese_restaurant(int(size), concentration, rng)
        tables.append(n_tables + seating)
        n_tables += len(np.unique(seating))
    dish_of_table = chinese_restaurant(n_tables, top_concentration, rng)
    return [dish_of_table[seating] for seating in tables]
