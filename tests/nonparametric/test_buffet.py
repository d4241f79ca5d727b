from collections import Counter

import numpy as np
import pytest
from scipy import stats

import course_lib as cl


def within_five_errors(draws, expected):
    return np.all(abs(np.mean(draws, axis=0) - expected) < 5 * stats.sem(draws))


def test_numbers_of_dishes_in_all_and_per_customer():
    rng = np.random.default_rng(0)
    tables = [cl.indian_buffet(8, 2.5, rng) for _ in range(1000)]
    expected = 2.5 * sum(1 / i for i in range(1, 9))
    assert cl.expected_dishes(8, 2.5) == pytest.approx(expected)
    in_all = np.array([Z.shape[1] for Z in tables])
    each = np.array([Z.sum(axis=1) for Z in tables])
    assert within_five_errors(in_all, expected)
    assert within_five_errors((in_all - expected) ** 2, expected)
    assert within_five_errors(each, 2.5)
    assert within_five_errors((each - 2.5) ** 2, 2.5)


def test_probabilities_match_frequencies():
    rng = np.random.default_rng(1)
    n = 2000
    seen = Counter(tuple(sorted(map(tuple, cl.indian_buffet(3, 0.8, rng).T))) for _ in range(n))
    for columns, times in seen.most_common(20):
        p = np.exp(cl.buffet_log_probability(np.reshape(columns, (-1, 3)).T, 0.8))
        assert stats.binomtest(times, n, p).pvalue > 1e-7


def test_order_and_empty_columns_do_not_matter():
    Z = cl.indian_buffet(6, 3, rng=0)
    other = np.column_stack([Z[::-1, ::-1], np.zeros(6)])
    assert cl.buffet_log_probability(other, 2) == pytest.approx(cl.buffet_log_probability(Z, 2))


def test_no_customers():
    assert cl.indian_buffet(0, 1).shape == (0, 0)
    assert cl.expected_dishes(0, 1) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.indian_buffet(2.5, 1), "n must"),
        (lambda: cl.indian_buffet(3, 0), "concentration"),
        (lambda: cl.indian_buffet(10**6, 1e6), "entries"),
        (lambda: cl.buffet_log_probability([[2]], 1), "zeros and ones"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
