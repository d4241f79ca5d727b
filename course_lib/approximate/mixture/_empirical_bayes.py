"""Raising the ELBO by changing the prior, which is variational EM: the book's section 21.8.

The columns are standardised. The prior's mean stays at zero, and its scatter stays diagonal.
"""

import numpy as np

from course_lib._numerics.inputs import Array
from course_lib.approximate.mixture.updates import (
    Factors,
    Model,
    Statistics,
    log_gamma_ratio,
    update_factors,
)

# The degrees of freedom may be d + 2 times any of these.
_MULTIPLES = np.array([1.0, 2, 4, 8, 16])


def improve_prior(model: Model, seen: Statistics, least_variances: Array) -> Model:
    """A prior under which the same responsibilities have an ELBO at least as high.

    Its guess at a component's variances is at least `least_variances`. With no such limit, a
    component of identical points would raise the ELBO without end.
    """
    q = update_factors(model, seen)
    d, nu = len(model.mean), q.degrees_of_freedom
    # Given q, the best count and variances have closed forms.
    offsets = (q.whiteners @ (q.means - model.mean)[:, :, None])[:, :, 0]
    expected_distances = d / q.counts + nu * (offsets**2).sum(axis=1)
    count = min(1.0, d / expected_distances.mean())
    expected_precisions = nu[:, None] * (q.whiteners**2).sum(axis=1)
    variances = np.maximum(1 / expected_precisions.mean(axis=0), least_variances)

    model = model._replace(prior_count=count, scatter=np.zeros((d, d)))
    nu_0 = _best_degrees_of_freedom(update_factors(model, seen), seen.sizes, variances)
    return model._replace(degrees_of_freedom=nu_0, scatter=np.diag(nu_0 * variances))


def _best_degrees_of_freedom(from_data: Factors, sizes: Array, variances: Array) -> float:
    """Compare the terms of the ELBO that depend on ν₀. It is high if the components are alike."""
    d = len(variances)
    eigenvalues = np.linalg.eigvalsh(from_data.scatters / np.sqrt(np.outer(variances, variances)))
    nu_0 = (d + 2) * _MULTIPLES[:, None]  # a row for each candidate, a column for each component
    nu = nu_0 + sizes
    log_determinants = np.log(nu_0[:, :, None] + np.maximum(eigenvalues, 0)).sum(axis=2)
    terms = log_gamma_ratio(nu, nu_0, d) + (nu_0 * d * np.log(nu_0) - nu * log_determinants) / 2
    return float(nu_0[terms.sum(axis=1).argmax(), 0])
