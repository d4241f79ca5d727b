"""Fitting a Gaussian mixture by variational Bayes: the book's sections 21.6 to 21.9."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import inputs, standardising
from course_lib._numerics.inputs import Array
from course_lib.approximate.mixture._search import search
from course_lib.approximate.mixture.ascent import Ascent
from course_lib.approximate.mixture.prior import NormalWishart
from course_lib.approximate.mixture.result import VariationalMixture
from course_lib.approximate.mixture.updates import Model, statistics, update_factors
from course_lib.approximate.warning import ConvergenceWarning

# Below this concentration, an empty component's responsibilities are about e⁻²⁰ at most.
_SPARSE = 0.05
# With fewer points, the learnt prior can drift for thousands of sweeps and gain almost nothing.
_FEWEST_POINTS = 100


def variational_mixture(
    X: ArrayLike,
    n_components: int,
    rng: int | np.random.Generator = 0,
    *,
    concentration: float = 0.01,
    prior: NormalWishart | None = None,
    start: ArrayLike | None = None,
    n_starts: int = 3,
    tolerance: float = 1e-7,
    max_iterations: int = 2000,
) -> VariationalMixture:
    """Cluster the rows of X with at most `n_components` Gaussians, switching spare ones off.

    Coordinate ascent finds only a local optimum. So it is run from several starts, and components
    are deleted and split while that raises the ELBO. With thousands of points, the starts are
    compared on a random subset.

    Parameters
    ----------
    X : array_like of shape (n, d)
    n_components : int
        The most clusters that there may be, up to 1,000.
    rng : int or Generator
    concentration : float
        Each parameter of the Dirichlet prior on the weights.
    prior : NormalWishart, optional
        The prior of each component. If it is given, the data are modelled exactly as they are.
        By default it is centred on the data, and its other parameters are chosen to maximise the
        ELBO, so the labels do not depend on any column's units or origin. Columns that are
        constant or linear in others are then left out, and a column with many ties is taken to
        have been rounded: the log likelihood is averaged over the rounding error. If the
        whole data set has been repeated, the search for clusters uses one copy.
    start : array_like of shape (n, n_components), optional
        Responsibilities from which to run plain coordinate ascent, with no search.
    n_starts : int
        The number of starts. The second has a single component, and the rest are random.
    tolerance : float
        Stop when a sweep raises the ELBO by less than this for each point, counting at least 100.
    max_iterations : int
        The most sweeps of the final ascent. Stopping there gives a `ConvergenceWarning`.

    Examples
    --------
    >>> fit = variational_mixture([1.0, 1.2, 0.9, 1.1, 0.8, 7.1, 6.8, 7.0, 7.3], n_components=5)
    >>> fit.labels
    array([0, 0, 0, 0, 0, 1, 1, 1, 1])
    >>> fit.weights.round(2)
    array([0.55, 0.44, 0.  , 0.  , 0.  ])
    """
    X = inputs.matrix(X, "X")
    if len(X) == 0:
        raise ValueError("X must have at least one row")
    n_components = inputs.count(n_components, "n_components", least=1, most=1000)
    concentration = inputs.positive(concentration, "concentration")
    n_starts = inputs.count(n_starts, "n_starts", least=1, most=10_000)
    tolerance = inputs.positive(tolerance, "tolerance") * max(1, _FEWEST_POINTS / len(X))
    max_iterations = inputs.count(max_iterations, "max_iterations", least=1)
    generator = np.random.default_rng(rng)

    Z, centre, scale = standardising.standardise(X)
    if prior is None:
        columns = standardising.informative(Z)
        ascent, model = _with_default_prior(Z[columns], n_components, concentration)
    else:
        if not isinstance(prior, NormalWishart) or len(prior.mean) != len(Z):
            raise ValueError(f"prior must be a NormalWishart for the {len(Z)} columns of X")
        columns, scale = np.arange(len(Z)), np.where(scale > 0, scale, 1)
        ascent = Ascent(Z, least_variances=None)
        model = Model(
            n_components,
            concentration,
            (prior.mean - centre) / scale,
            prior.count,
            prior.degrees_of_freedom,
            prior.scatter / np.outer(scale, scale),
            rounding=np.zeros(len(Z)),
        )

    try:
        if start is not None:
            r = _checked_start(start, (len(X), n_components)).T
        else:
            model, r = search(ascent, model, n_starts, generator)
            if concentration > _SPARSE:
                r = _padded(r, n_components)
        state, elbos, converged = ascent.run(model, r, tolerance, max_iterations)
    except np.linalg.LinAlgError:
        raise ValueError(
            "a component's scatter is singular to working precision; give a prior whose mean is "
            "nearer to the data, or whose scatter is larger"
        ) from None
    if not converged:
        warnings.warn(
            f"the ELBO was still rising after {max_iterations} sweeps; raise max_iterations, or "
            "lower n_components or concentration",
            ConvergenceWarning,
            stacklevel=2,
        )
    log_jacobian = -len(X) * np.log(scale[columns]).sum()
    model = _in_original_units(state.model, centre, scale, columns)
    r = _by_size(_padded(state.r, n_components))
    return _result(X, model, r, columns, np.array(elbos) + log_jacobian, converged)


def _with_default_prior(Z: Array, n_components: int, concentration: float) -> tuple[Ascent, Model]:
    """The ascent that learns the prior, and a first guess at that prior."""
    d = len(Z)
    rounding, least_variances = standardising.granularity(Z)
    model = Model(n_components, concentration, np.zeros(d), 0.1, d + 2, np.eye(d), rounding)
    return Ascent(Z, least_variances if d else None), model


def _checked_start(start: ArrayLike, shape: tuple[int, int]) -> Array:
    r = inputs.distribution(start, "start")
    if r.shape != shape:
        raise ValueError(f"start must have shape {shape}, not {r.shape}")
    return r


def _padded(r: Array, n_components: int) -> Array:
    """With a row of zeros for each empty component."""
    return np.pad(r, [(0, n_components - len(r)), (0, 0)])


def _by_size(r: Array) -> Array:
    """The components, from most points to fewest. Ties go to the one with the earlier point."""
    members = r.argmax(axis=0) == np.arange(len(r))[:, None]
    return r[np.lexsort([members.argmax(axis=1), -members.sum(axis=1)])]


def _in_original_units(
    model: Model, centre: Array, scale: Array, columns: NDArray[np.intp]
) -> Model:
    """The model for every column of X. In one that was left out, the prior has no scatter."""
    back = np.diag(scale)[:, columns]
    return model._replace(
        mean=centre + back @ model.mean,
        scatter=back @ model.scatter @ back.T,
        rounding=back**2 @ model.rounding,
    )


def _result(
    X: Array, model: Model, r: Array, columns: NDArray[np.intp], elbos: Array, converged: bool
) -> VariationalMixture:
    q = update_factors(model, statistics(np.ascontiguousarray(X.T), r, model.rounding))
    scatter = model.scatter[np.ix_(columns, columns)]
    return VariationalMixture(
        labels=r.argmax(axis=0),
        responsibilities=r.T,
        weights=q.concentrations / q.concentrations.sum(),
        means=q.means,
        covariances=q.scatters / q.degrees_of_freedom[:, None, None],
        elbos=elbos,
        converged=converged,
        prior=NormalWishart(
            model.mean[columns], model.prior_count, model.degrees_of_freedom, scatter
        ),
        columns=columns,
        _q=replace(q, means=q.means[:, columns], scatters=q.scatters[:, columns][:, :, columns]),
        _rounding=model.rounding[columns],
    )
