import numpy as np
import pytest
from scipy import stats

import course_lib as cl


def test_chances_of_sharing_a_dish_within_and_between_restaurants():
    rng = np.random.default_rng(0)
    draws = [cl.chinese_restaurant_franchise([3, 2], 1.5, 4, rng) for _ in range(1200)]
    within = sum(first[0] == first[2] for first, _ in draws)
    between = sum(first[2] == second[1] for first, second in draws)
    assert stats.binomtest(int(between), 1200, 1 / 5).pvalue > 1e-6
    assert stats.binomtest(int(within), 1200, 1 / 2.5 + 1.5 / 2.5 / 5).pvalue > 1e-6


def test_empty_restaurants():
    assert [len(group) for group in cl.chinese_restaurant_franchise([0, 2, 0], 1, 1)] == [0, 2, 0]


@pytest.mark.parametrize(
    ("arguments", "name"),
    [(([-1], 1, 1), "sizes"), (([10**7] * 2, 1, 1), "sizes"), (([1], 1, 0), "top_concentration")],
)
def test_bad_input(arguments, name):
    with pytest.raises(ValueError, match=name):
        cl.chinese_restaurant_franchise(*arguments)
