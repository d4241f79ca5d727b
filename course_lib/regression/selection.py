"""Which features matter, by Bayesian model averaging over their subsets (section 12.7).

References: Bishop (2006), Pattern Recognition and Machine Learning, section 3.4.
"""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from course_lib._numerics import columns, inputs
from course_lib._numerics.inputs import Array
from course_lib._numerics.least_squares import triangulate
from course_lib.exact.hypotheses import Hypotheses
from course_lib.regression.bayesian import BayesianLinearRegression

MAX_FEATURES = 16


def inclusion_probabilities(
    X: ArrayLike,
    y: ArrayLike,
    prior_precision: ArrayLike,
    noise_variance: float,
    prior_inclusion: ArrayLike = 0.5,
) -> Array:
    """The posterior probability that each feature is relevant, by weighing all 2ᵈ subsets.

    Parameters
    ----------
    X : array_like, shape (n, d)
        At most 16 features.
    y : array_like, shape (n,)
    prior_precision : float or array_like, shape (d,)
        Of the weight of a relevant feature. That of any other is exactly 0.
    noise_variance : float
    prior_inclusion : float or array_like, shape (d,)
        The prior probability that a feature is relevant. Give an intercept 1.

    Examples
    --------
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> inclusion_probabilities(X, [2, 2, -2, -2], 1, 1).round(2)
    array([1.  , 0.31])
    """
    names = columns.names_of(X)
    prior_precision = columns.by_feature(
        columns.along_features(prior_precision), names, "prior_precision"
    )
    prior_inclusion = columns.by_feature(
        columns.along_features(prior_inclusion), names, "prior_inclusion"
    )
    X, y = inputs.examples(X, y)
    d = X.shape[1]
    if d > MAX_FEATURES:
        raise ValueError(f"X has {d} features; over {MAX_FEATURES}, there are too many subsets")
    alpha = inputs.positive_each(prior_precision, "prior_precision", d, "a row of X")
    inclusion = inputs.unit_interval(prior_inclusion, "prior_inclusion")
    inclusion = inputs.one_each(inclusion, "prior_inclusion", d, "a row of X")

    subsets = np.array(list(product([False, True], repeat=d)))
    prior = Hypotheses(
        subsets.astype(int), np.where(subsets, inclusion, 1 - inclusion).prod(axis=1)
    )
    model = BayesianLinearRegression(alpha, noise_variance)
    R, z, _ = triangulate(X, y)  # d rows, which give every subset the same relative evidence
    # A column of zeros leaves its weight with no effect, which is to leave the feature out.
    log_evidences = [model.update(np.where(used, R, 0.0), z).log_evidence for used in subsets]
    return np.atleast_1d(prior.update(log_evidences).mean)
