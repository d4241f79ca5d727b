"""The points and the base distribution together, in the form that the sampler's moves use."""

import numpy as np

from course_lib._numerics.cluster_moments import ClusterMoments
from course_lib._numerics.inputs import Array
from course_lib.approximate.mixture.prior import NormalWishart

# Further out, in units of the prior's scatter, rounding would swamp a cluster's own.
FURTHEST = 1e6


def with_points(prior: NormalWishart, X: Array) -> ClusterMoments:
    """The model of X, of shape (n, d), in which every cluster's Gaussian is drawn from `prior`."""
    if X.shape[1] != len(prior.mean):
        raise ValueError(f"X has {X.shape[1]} columns but the prior has {len(prior.mean)}")
    model = ClusterMoments(X, prior.mean, prior.count, prior.degrees_of_freedom, prior.scatter)
    if np.any(abs(model.whitened) > FURTHEST):
        raise ValueError(
            "X lies over a million of the prior's widths from its mean; "
            "give the prior in the units of X"
        )
    return model
