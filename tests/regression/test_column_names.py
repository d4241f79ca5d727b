"""Columns and weights that pandas labels are matched by name, or refused."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import course_lib as cl
from course_lib import BayesianLinearRegression as Model

X = np.array([[1.0, 10], [2, -30], [4, 20], [-3, 50]])
Y = np.array([1.1, 0.2, 4.9, -0.4])
AB = pd.DataFrame(X, columns=["a", "b"])
BA = AB[["b", "a"]]

FITS = {
    "update": lambda X: Model(1, 1).update(X, Y),
    "basis": lambda X: Model(1, 1, basis=lambda x: x ** [1, 2]).update(X, Y),
    "then an array": lambda X: Model(1, 1).update(X, Y).update(np.asarray(X), Y),
    "after an array": lambda X: Model(1, 1).update(np.asarray(X), Y).update(X, Y),
    "evidence": lambda X: cl.maximize_evidence(X, Y),
    "evidence and basis": lambda X: cl.maximize_evidence(X, Y, basis=lambda x: x ** [1, 2]),
}
USES = {
    "predict": lambda fit, X: fit.predict(X).mean,
    "predict_latent": lambda fit, X: fit.predict_latent(X).variance,
    "sample_functions": lambda fit, X: fit.sample_functions(X, 2, rng=0),
    "update": lambda fit, X: fit.update(X, Y).mean,
}


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_fit_matches_columns_by_name(fit, use):
    expected = approx(use(fit(X), X))
    assert use(fit(AB), BA) == expected
    assert use(fit(AB), X) == expected
    for other, cause in [
        (AB[["a"]], r"missing: \['b'\]"),
        (AB.assign(c=1), r"unexpected: \['c'\]"),
        (AB.rename(columns={"b": "c"}), r"missing: \['b'\], unexpected: \['c'\]"),
        (AB[["b", "a", "a"]], r"repeated: \['a'\]"),
    ]:
        with pytest.raises(ValueError, match=cause):
            use(fit(AB), other)


@pytest.mark.parametrize("names", [[0, 1], [False, True], [("a", 1), ("a", 2)], ["a", 3]])
def test_names_need_not_be_words(names):
    table = pd.DataFrame(X, columns=pd.Index(names))
    predicted = Model(1, 1).update(table, Y).predict(table.iloc[:, ::-1])
    assert predicted.mean == approx(X @ np.linalg.solve(X.T @ X + np.eye(2), X.T @ Y))


def test_a_prior_keeps_no_names_from_its_posteriors():
    prior = Model(1, 1)
    assert prior.update(AB, Y).mean == approx(prior.update(BA, Y).mean[::-1])


@pytest.mark.parametrize(
    ("precision", "matrix"),
    [
        (pd.Series({"a": 1, "b": 900}), [[1, 0], [0, 900]]),
        (pd.DataFrame({"a": [2, 1], "b": [900, 2]}, index=["b", "a"]), [[1, 2], [2, 900]]),
    ],
)
def test_a_labelled_prior(precision, matrix):
    prior = Model(precision, 1, prior_mean=pd.Series({"b": 5, "a": 3}))
    expected = np.linalg.solve(X.T @ X + matrix, X.T @ Y + np.dot(matrix, [3, 5]))
    assert prior.update(BA, Y).mean == approx(expected)
    with pytest.raises(ValueError, match=r"prior_mean is labelled.*missing: \['b'\]"):
        Model(precision, 1, prior_mean=pd.Series({"a": 3, "c": 5}))


def test_labelled_weights_centres_and_priors_of_functions():
    w = pd.Series({"a": 0.5, "b": -0.1})
    probability = 1 / (1 + np.exp(-X @ [0.5, -0.1]))
    assert cl.logistic_probability(w, BA) == approx(probability)
    assert cl.logistic_log_likelihood(w, BA, [1, 1, 1, 1]) == approx(np.log(probability).sum())
    assert cl.radial_basis(BA, AB[:2], 30) == approx(cl.radial_basis(X, X[:2], 30))
    found = cl.inclusion_probabilities(
        BA, Y, pd.Series({"a": 1, "b": 900}), 1, pd.Series({"a": 0.2, "b": 0.7})
    )
    assert found[::-1] == approx(cl.inclusion_probabilities(X, Y, [1, 900], 1, [0.2, 0.7]))
    with pytest.raises(ValueError, match="w is labelled"):
        cl.logistic_probability(w, AB.rename(columns={"b": "c"}))
    with pytest.raises(ValueError, match="but the centres have"):
        cl.radial_basis(AB, AB.rename(columns={"b": "c"}), 1)


def test_one_feature_has_one_inclusion_probability():
    assert cl.inclusion_probabilities([1, -1], [2, -2], 1, 1).shape == (1,)
