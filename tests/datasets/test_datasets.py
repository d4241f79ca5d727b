from collections import Counter

import numpy as np
import pytest

import course_lib as cl
from course_lib import datasets


def test_penguins_keep_every_complete_record():
    penguins = datasets.load_penguins()
    assert Counter(penguins["species"]) == {"Adelie": 146, "Chinstrap": 68, "Gentoo": 119}
    assert set(penguins["sex"]) == {"female", "male"}
    assert np.isfinite(penguins["body_mass_g"]).all()


def test_stackloss_gives_its_textbook_regression():
    days = datasets.load_stackloss()
    X = np.column_stack([np.ones(21), *(days[name] for name in days.dtype.names[1:])])
    assert cl.least_squares(X, days["stack_loss"]) == pytest.approx(
        [-39.9197, 0.7156, 1.2953, -0.1521], abs=5e-5
    )


def test_engel_gives_its_textbook_regression():
    households = datasets.load_engel()
    w = cl.least_squares(cl.polynomial_basis(households["income"], 1), households["food"])
    assert w == pytest.approx([147.475, 0.4852], rel=1e-4)


def test_each_load_is_a_fresh_copy():
    datasets.load_anes96()["age"][:] = 0
    voters = datasets.load_anes96()
    assert len(voters) == 944
    assert voters["age"].min() >= 18


def test_rat_tumours_give_their_published_fit():
    groups = datasets.load_rat_tumours()[:70]
    fit = cl.HierarchicalBetaBinomial().update(groups["tumours"], groups["rats"]).maximum_likelihood
    assert (fit.a, fit.b) == pytest.approx((2.3048, 14.080), rel=1e-4)
