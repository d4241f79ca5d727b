"""A judge or a view gives a result the same verdict as a list, a tuple or an array."""

import numpy as np
import pytest

from course_lib.checks import Problem


def marks(result, judge, cases=2):
    problem = Problem("f", {"f": lambda: result}, reread={}, hints={"wrong": "It is wrong."})
    problem.part("all", 1, lambda rng: {}, cases, judge)
    return problem.result()


@pytest.mark.parametrize("form", [list, tuple, np.array])
@pytest.mark.parametrize(
    "is_right",
    [
        lambda got: got.sum() == 4,
        lambda got: max(got - 1) == 1,
        lambda got: np.sum(got == 1) == 2,
        lambda got: got.count(1) == 2,
    ],
)
def test_the_form_of_a_result_costs_and_earns_nothing(form, is_right):
    def judge(got):
        return None if is_right(got) else "wrong"

    assert (marks(form([1, 1, 2]), judge), marks(form([1, 3, 5]), judge)) == (1, 0)


@pytest.mark.parametrize("form", [list, tuple])
def test_a_judge_may_insist_on_a_type(form):
    def judge(got):
        return None if isinstance(got, form) and sum(got) == 3 else "wrong"

    results = form([1, 2]), form([1, 3]), np.array([1, 2])
    assert [marks(result, judge) for result in results] == [1, 0, 0]


def test_each_value_of_a_tuple_keeps_its_kind():
    def judge(got):
        return None if got[1][got[0]].sum() == 0.5 else "wrong"

    assert marks(([0], [0.5]), judge) == 1


def test_a_judge_that_remembers_is_not_talked_out_of_a_mistake():
    seen = []
    assert marks([1], lambda got: seen.append(got) or (len(seen) == 2 and "wrong")) == 0


def test_a_view_that_assumes_an_array():
    problem = Problem("f", {"f": lambda: [1, 3]}, reread={})
    problem.example("two numbers", {}, 2.0, view=lambda got: got.mean())
    assert problem.result() is None


@pytest.mark.parametrize(
    ("is_right", "right", "wrong"),
    [
        (lambda got: got and got[0] < 1, [0], [1]),
        (lambda got: all(isinstance(each, int) for each in got), [1, 2], [1, 2.5]),
        (lambda got: sorted(got + got) == [1, 1], [1], [2]),
        (lambda got: isinstance(got[0], int), (1, 0.5), (1.5, 0.5)),
    ],
)
def test_a_judge_that_is_written_for_lists_gets_them(is_right, right, wrong):
    def judge(got):
        return None if is_right(got) else "wrong"

    assert (marks(right, judge), marks(wrong, judge)) == (1, 0)


def with_arrays(result, judge):
    (part,) = marks(result, judge).report.parts
    assert part.passed
    return part.with_arrays


def test_a_list_that_passes_is_tried_as_an_array():
    def judge(got):
        return "wrong" if max(2 * got) > 3 else None

    assert [with_arrays(result, judge) for result in ([1], [2], np.ones(1))] == [True, False, True]
    assert with_arrays([1], lambda got: got.clear()) is None


@pytest.mark.parametrize("is_wrong", [lambda calls: calls > 2, lambda calls: calls == 3])
def test_a_judge_that_counts_its_calls_is_not_taken_to_fail_an_array(is_wrong):
    seen = []
    assert with_arrays([1], lambda got: seen.append(got) or is_wrong(len(seen))) is None
