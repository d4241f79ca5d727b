"""An answer whose time goes on sweeps or on parameters is as slow in its visible checks."""

import pytest
from problem_cells import cells, run

from course_lib.checks import definitions


def defined(name, problem):
    with definitions.collecting() as collected:
        run("source", name, problem, cells("source", name)[problem].source)
    return collected[0]


@pytest.mark.parametrize(
    ("name", "problem", "cost"),
    [
        ("ps8", "robust_line", lambda n, **_: n),
        ("ps8", "robust_line", lambda x, n, **_: n * len(x)),
        ("ps9", "count_filter", lambda y, n, **_: n * len(y)),
        ("ps10", "sample_order", lambda n, **_: n),
        ("ps12", "new_dishes", lambda m, n, **_: m * n),
    ],
)
def test_no_hidden_part_is_much_more_work_than_the_visible_checks(name, problem, cost):
    definition = defined(name, problem)
    visible = sum(cost(**example.arguments) for example in definition.examples)
    for part in definition.parts:
        assert sum(cost(**case) for case in part.inputs(problem)) < 1.9 * visible


def test_robust_line_leaves_time_to_build_scipy_distributions_in_every_sweep():
    """Three of them take up to 1.4 ms, and a part should need under a third of its 10 s."""
    definition = defined("ps8", "robust_line")
    visible = [example.arguments for example in definition.examples]
    for cases in [visible, *(part.inputs("robust_line") for part in definition.parts)]:
        assert sum(case["n"] for case in cases) * 1.4e-3 < 10 / 3


def test_no_hidden_model_has_more_parameters_than_a_visible_one():
    definition = defined("ps10", "sample_order")
    hidden = [case for part in definition.parts for case in part.inputs("sample_order")]
    visible = [example.arguments for example in definition.examples]
    assert max(case["max_order"] for case in hidden) == max(case["max_order"] for case in visible)
