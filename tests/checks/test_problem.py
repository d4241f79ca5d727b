import json
import sys
import warnings

import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_output

import course_lib as cl
from course_lib.checks import CheckFailed, Problem, timing
from course_lib.checks.compare import Tolerance
from course_lib.checks.results import MIME_TYPE
from course_lib.datasets import load_engel
from course_lib.teaching.handing_out.check import verdict


def spread(answer, hidden=False):
    """A problem that asks for a standard deviation."""
    hints = {"variance": "This is a variance.", "bessel": "Divide by n."}
    problem = Problem("spread", {"spread": answer}, reread={"Spread": "a.html#b"}, hints=hints)
    problem.example("two numbers", dict(x=[0.0, 6.0]), 3.0, variance=9.0)
    if hidden:
        problem.compare_with(np.std, variance=np.var, bessel=lambda x: np.std(x, ddof=1))
        problem.part("small numbers", 2, lambda rng: dict(x=rng.normal(size=5)))
        problem.part("huge numbers", 1, lambda rng: dict(x=777e6 + 1e3 * rng.normal(size=5)))
    return problem.result()


def test_a_failure_shows_the_input_both_results_the_hint_and_the_section():
    with pytest.raises(CheckFailed) as failure:
        spread(np.var)
    assert [" ".join(line.split()) for line in str(failure.value).splitlines()] == [
        "✗ spread fails on two numbers.",
        "Input x = [0, 6]",
        "Expected 3",
        "Got 9",
        "Hint This is a variance.",
        "Reread Spread",
    ]


def test_an_exception_is_shown_with_its_line():
    def answer(x):
        return x[5]

    with pytest.raises(CheckFailed, match=r"IndexError(.|\n)*in answer: return x\[5\]"):
        spread(answer)


def test_marks_are_split_and_reach_nbgrader_as_a_plain_number():
    marks = spread(lambda x: np.sqrt(np.mean(x**2) - np.mean(x) ** 2), hidden=True)
    shown = marks._repr_mimebundle_()
    assert shown["text/plain"] == "2.0"
    assert [part["passed"] for part in shown[MIME_TYPE]["parts"]] == [True, False]
    assert spread(None, hidden=True)._repr_mimebundle_()["text/plain"] == "0.0"


def test_a_mistake_is_named_only_if_it_explains_the_passed_parts_too():
    assert spread(np.var, hidden=True).report.parts[1].mistake == "variance"
    mixed = spread(lambda x: np.var(x) if x[0] > 100 else np.std(x), hidden=True)
    assert (mixed, mixed.report.parts[1].mistake) == (2, "")


def test_printing_warning_and_overwriting_the_input_cost_nothing(capsys):
    def answer(x):
        print("noise", file=sys.stderr)
        warnings.warn("noise", stacklevel=1)
        result, x[:] = np.std(x), np.log(0)
        return result

    assert spread(answer, hidden=True) == 3
    assert "noise" not in "".join(capsys.readouterr())


@pytest.mark.parametrize("error", [ValueError, SystemExit, lambda x: type(x, (KeyError,), {})()])
def test_an_exception_cannot_carry_a_hidden_input_out(error, capsys):
    def answer(x):
        raise error(str(int(x[0]) // 10**5))

    marks = spread(answer, hidden=True)
    shown = json.dumps(marks._repr_mimebundle_()) + capsys.readouterr().out
    assert marks == 0
    assert "7770" not in shown and "7769" not in shown


def helper(x):
    return cl.least_squares(np.ones(len(x)), x)


def test_an_answer_may_not_call_the_reference():
    def imports_it(x):
        from course_lib import ridge

        return np.std(x - ridge(x**0, x, 0))

    for answer in (imports_it, lambda x: np.std([v - helper(x) for v in x])):
        marks = spread(answer, hidden=True)
        assert (marks, marks.report.parts[0].mistake) == (0, "uses_reference")
    assert spread(lambda x: load_engel and np.std(x), hidden=True) == 3


@pytest.mark.parametrize("got", [[1, 2], (1.0, 2.0), np.float32([[1], [2]])])
def test_any_container_of_the_right_numbers_will_do(got):
    assert Tolerance().accepts(got, np.array([1.0, 2.0]))


@pytest.mark.parametrize(
    ("got", "hint"),
    [
        (None, "return statement"),
        (0.2, "wrong shape"),
        (np.array([[0.2, 0.7], [0.2, 0.7]]), "wrong shape"),
        (["0.2", "0.7"], "real number"),
        ([0.2, np.nan], "NaN"),
        ([-0.2, -0.7], "sign"),
        (np.log([0.2, 0.7]), "is the logarithm"),
        ([0.04, 0.49], "the square of"),
        ([0.8, 0.3], "one minus"),
        ([2, 7], "same factor"),
        ([0.2001, 0.6999], "close"),
    ],
)
def test_general_slips(got, hint):
    expected = np.array([0.2, 0.7])
    assert not Tolerance().accepts(got, expected)
    assert hint in Tolerance().diagnose(got, expected)


def marks_on_five_numbers(answer, reference, **options):
    problem = Problem("f", {"f": answer}, reread={}, **options)
    problem.compare_with(reference)
    problem.part("all", 1, lambda rng: dict(x=rng.random(5)))
    return problem.result()


def test_a_reference_that_sorts_its_input_does_not_do_so_for_the_answer():
    def median(x):
        x.sort()
        return x[2]

    assert marks_on_five_numbers(lambda x: x[2], median) == 0
    assert marks_on_five_numbers(np.median, median) == 1


def test_results_too_small_for_the_default_tolerance_are_refused():
    def likelihood(x):
        return 1e-20 * x.prod()

    for reference in (
        likelihood,
        lambda x: (x.sum(), likelihood(x)),
        lambda x: [0, likelihood(x)],
        lambda x: likelihood(x) * (x[0] > 0.5),
        lambda x: 1e-20 * x[x > 0.9],
    ):
        with pytest.raises(ValueError, match="0 would pass"):
            marks_on_five_numbers(reference, reference)
    assert marks_on_five_numbers(lambda x: 0, likelihood, absolute=0) == 0
    assert marks_on_five_numbers(lambda x: 0, lambda x: (x - x.mean()).sum()) == 1


@pytest.mark.parametrize("clean", [abs, np.square, lambda error: max(error, 0), lambda error: 0])
def test_the_rounding_errors_of_a_true_0_are_not_refused(clean):
    def reference(x):
        return x.sum(), clean((x - x.mean()).sum())

    assert marks_on_five_numbers(lambda x: (x.sum(), 0), reference) == 1


def test_infinity_passes_for_nan_only_in_naming_a_mistake():
    assert marks_on_five_numbers(lambda x: (1, np.nan), lambda x: (1, np.nan)) == 1
    assert marks_on_five_numbers(lambda x: (1, np.inf), lambda x: (1, np.nan)) == 0
    problem = Problem("f", {"f": lambda: (1, np.inf)}, reread={}, hints={"over": "It overflows."})
    problem.example("one", {}, (1, 2), over=(1, np.nan))
    with pytest.raises(CheckFailed, match="It overflows"):
        problem.result()


def test_a_real_result_may_have_a_complex_type():
    assert marks_on_five_numbers(lambda x: x + 1e-17j, abs) == 1
    assert marks_on_five_numbers(lambda x: x + 1e-3j, abs) == 0


def test_an_empty_list_is_an_array_of_no_rows():
    assert marks_on_five_numbers(lambda x: [], lambda x: np.empty((0, 2))) == 1
    assert marks_on_five_numbers(lambda x: [], abs) == 0


@pytest.mark.parametrize(
    ("clock", "processor", "warns"), [(4, 4, True), (1, 1, False), (9, 1, False), (1, 9, False)]
)
def test_a_check_warns_of_a_slow_answer(clock, processor, warns, monkeypatch, capsys):
    calls = []
    monkeypatch.setattr(timing.time, "perf_counter", lambda: clock * len(calls))
    monkeypatch.setattr(timing.time, "process_time", lambda: processor * len(calls))
    problem = Problem("size", {"size": lambda x: calls.append(x) or x}, reread={})
    problem.example("two", dict(x=2.0), 2.0)
    problem.result()
    printed = capsys.readouterr().out
    cell = new_code_cell("_check()", metadata={"nbgrader": {}})
    cell.outputs = [new_output("stream", text=printed)]
    passed, in_the_terminal = verdict(cell)
    assert passed
    for said in (printed, in_the_terminal):
        assert ("slow: these checks took 4 s." in said) == warns
