"""A judge or a view gives a result the same verdict as a list, a tuple or an array."""

import json

import numpy as np
import pytest

from course_lib.checks import Problem
from course_lib.checks.forms import form_of, in_form
from course_lib.checks.judges import judging


def marks(result, judge, cases=2, solution=None):
    """With a `solution`, that is judged first, as in grading."""

    def judged(result):
        problem = Problem("f", {"f": lambda: result}, reread={}, hints={"wrong": "It is wrong."})
        problem.part("all", 1, lambda rng: {}, cases, judge)
        return problem.result()

    if solution is None:
        return judged(result)
    with judging(None) as trial:
        assert judged(solution) == 1
    with judging(json.loads(json.dumps(trial.learnt()))):
        return judged(result)


@pytest.mark.parametrize("form", [list, tuple, np.array])
@pytest.mark.parametrize(
    ("is_right", "solution", "wrong"),
    [
        (lambda got: got.sum() == 4, np.array([1, 1, 2]), [1, 3, 5]),
        (lambda got: got.sum() == 4, [1, 1, 2], [1, 3, 5]),
        (lambda got: np.sum(got == 1) == 2, np.array([1, 1, 2]), [1, 3, 5]),
        (lambda got: not np.any(got == 0), np.array([1, 1]), [0, 0]),
        (lambda got: max(2 * got) < 3, np.array([1]), [2]),
        (lambda got: got.count(1) == 2, [1, 1, 2], [1, 3, 5]),
        (lambda got: (0, 1) in got and (1, 2) in got, [(0, 1), (1, 2)], [(0, 0), (1, 0)]),
        (lambda got: sorted(got[0] + got[1]) == [0, 1], ([0], [1]), ([0, 0], [0, 1])),
    ],
)
def test_the_form_of_a_result_costs_and_earns_nothing(form, is_right, solution, wrong):
    def judge(got):
        return None if is_right(got) else "wrong"

    assert [marks(form(got), judge, solution=solution) for got in (solution, wrong)] == [1, 0]


@pytest.mark.parametrize(
    ("solutions", "given", "expected"),
    [
        ([([1], np.ones(1), 2)], [np.array([3]), [4], 5], ([3], np.array([4]), 5)),
        ([[[1], np.ones(1)]], (np.array([3]), [4]), [[3], np.array([4])]),
        ([{"a": [(1, 2)]}], {"a": np.array([[3, 4], [5, 6]])}, {"a": [(3, 4), (5, 6)]}),
        ([[], np.ones(1)], [3], np.array([3])),
        ([[1], np.ones(1)], [3], [3]),
        ([np.ones(1)], [[1], "a"], [np.array([1]), "a"]),
        ([[1]], 3, 3),
        ([np.arange(2)], [], np.arange(0)),
    ],
)
def test_each_place_takes_the_form_that_the_solution_has_there(solutions, given, expected):
    assert repr(in_form(given, form_of(solutions))) == repr(expected)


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
