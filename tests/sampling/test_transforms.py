import numpy as np
import pytest

import course_lib as cl

#: Each transform, and the entries of x whose density is meant.
CASES = [
    (cl.Unconstrained(2), [0, 1]),
    (cl.Positive(), [0]),
    (cl.Interval(-2, 5, size=3), [0, 1, 2]),
    (cl.Simplex(2), [0]),
    (cl.Simplex(4), [0, 1, 2]),
    (cl.Ordered(1), [0]),
    (cl.Ordered(4), [0, 1, 2, 3]),
    (cl.Stacked(cl.Simplex(3), cl.Stacked(cl.Positive(), cl.Ordered(2))), [0, 1, 3, 4, 5]),
]


def differences(f, u):
    return np.array([(f(u + h) - f(u - h)) / 2e-6 for h in 1e-6 * np.eye(len(u))])


@pytest.mark.parametrize(("transform", "free"), CASES)
def test_inverse_jacobian_and_gradient_against_finite_differences(transform, free):
    points = np.random.default_rng(0).normal(size=(2, 3, transform.free_size))
    points.flags.writeable = False
    assert transform.unconstrain(transform.constrain(points)) == pytest.approx(points)

    k = np.arange(1, transform.size + 1)
    log_density = transform.wrap_log_density(lambda x: np.sin(k * x).sum(axis=-1))
    gradient = transform.wrap_gradient(lambda x: k * np.cos(k * x))
    for u, value, slope in zip(points[0], log_density(points[0]), gradient(points[0])):
        expected = np.linalg.slogdet(differences(transform.constrain, u)[:, free]).logabsdet
        assert transform.log_jacobian(u) == pytest.approx(expected, abs=1e-6)
        assert value == pytest.approx(np.sin(k * transform.constrain(u)).sum() + expected, abs=1e-6)
        assert slope == pytest.approx(differences(log_density, u), abs=1e-5)
        assert gradient(u) == pytest.approx(slope)


def test_a_dirichlet_is_sampled_with_its_known_means():
    a, simplex = np.array([0.7, 2, 4]), cl.Simplex(3)
    log_density = simplex.wrap_log_density(lambda x: (a - 1) @ np.log(x))
    chain = cl.metropolis(log_density, simplex.unconstrain([0.2, 0.3, 0.5]), 4000, 1.5, rng=0)
    x = simplex.constrain(chain.draws[None])
    assert (abs(x[0].mean(axis=0) - a / a.sum()) < 6 * cl.monte_carlo_error(x)).all()


def test_far_coordinates_keep_their_digits_and_a_finite_jacobian():
    assert cl.Interval(-1, 0).constrain(100) == pytest.approx(-np.exp(-100), rel=1e-9, abs=0)
    assert cl.Interval(0, 1).log_jacobian(1000) == pytest.approx(-1000)
    assert cl.Simplex(3).log_jacobian([1000, 0]) == pytest.approx(-2000)


def test_one_wild_row_leaves_the_others_alone_and_a_column_of_results_is_accepted():
    log_density = cl.Positive().wrap_log_density(lambda x: -x)
    assert log_density([[0], [np.nan]]) == pytest.approx([-1, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.Positive().unconstrain(0), "positive"),
        (lambda: cl.Interval(0, 1).unconstrain(1), "strictly between"),
        (lambda: cl.Simplex(2).unconstrain([0.5, 0.6]), "sum to 1"),
        (lambda: cl.Simplex(2).unconstrain([0, 1]), "positive"),
        (lambda: cl.Ordered(2).unconstrain([1, 1]), "increasing"),
        (lambda: cl.Simplex(3).constrain([1, 2, 3]), "length 2"),
        (lambda: cl.Positive().constrain(np.nan), "NaN"),
        (lambda: cl.Interval(1, 1), "high − low"),
        (lambda: cl.Interval(0, np.inf), "high"),
        (lambda: cl.Simplex(1), "size"),
        (lambda: cl.Stacked(cl.Positive), "transforms"),
        (lambda: cl.Positive(2).wrap_log_density(lambda x: x)([0, 0]), "one number"),
        (lambda: cl.Simplex(3).wrap_gradient(lambda x: x[:2])([0, 0]), "gradient must"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
