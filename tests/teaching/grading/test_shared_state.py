"""A `Problem` that shares state with the notebook is held if a kernel would mark it otherwise."""

from textwrap import indent

import pytest
from nbformat.v4 import new_code_cell
from own_sets import Homework, answer
from quiz import SOLUTION, labelled
from running import given, graded, marks, notebook_of, problem, runner
from support import ROOT

from course_lib.checks import seeds
from course_lib.teaching import notebooks
from course_lib.teaching.grading import shared_state
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.self_contained import is_self_contained
from course_lib.teaching.grading.shared_code import of_each

SET_UP = given("import numpy as np\nrng = np.random.default_rng(0)")
UNSORTED = problem("x=1", "abs", before="f(1)\nassert data == [2, 1]")


def outcome(*cells, materials=None):
    """The last test's mark, and how a kernel's differs."""
    shared_state.run_and_compare(notebook := notebook_of([SET_UP, *cells]), runner(), materials)
    return marks(notebook)[-1], notebook.cells[-1].metadata.pop("in_kernel", None)


@pytest.mark.parametrize(
    ("body", "other"),
    [("data.sort()", "less"), ("sorted(data)", None), ("np.log(0)", None)],
)
def test_an_assertion_on_a_given_variable(body, other):
    cells = given("data = [2, 1]"), f"def f(x):\n    {body}\n    return x"
    assert outcome(*cells, UNSORTED) == (2, other)


def test_an_assertion_on_a_given_function_that_the_student_rewrote():
    test = problem("x=1", "abs", before="xs = [1]\ng(xs)\nassert xs")
    assert outcome(given("def g(xs): pass"), "f = abs\ndef g(xs): xs.pop()", test) == (2, "less")


def test_data_that_a_test_cell_draws():
    first, test = problem("x=1", "abs", before="n = rng.random()"), problem("x=1", "lambda x: n")
    assert outcome("rng.random()\ndef f(x): return n", first, test) == (0, "more")


def test_a_variable_of_the_students_that_has_a_given_ones_name():
    cells = given("y = 0"), "rng.random()", given("data = rng.random()")
    test = problem("x=1", "lambda x: data")
    assert outcome(*cells, "y = data\ndef f(x): return y", test) == (0, "more")


def test_an_answer_that_is_right_on_only_some_inputs_is_not_held():
    with seeds.secret("a secret"):
        hidden = seeds.generator("f/all").random()
    test = problem("x=rng.random()", "lambda x: k * x", cases=1)
    assert outcome(given("k = 1"), f"def f(x): return x * (x != {hidden})", test) == (0, None)


def test_a_function_that_calls_the_library_back_holds_nothing():
    test = problem(
        "g=lambda: polynomial_basis([0.5], k)[0, 1]",
        "lambda g: 0.5",
        before="from course_lib import polynomial_basis",
    )
    assert outcome(given("k = 1"), "def f(g): return g()", test) == (2, None)


def in_a_function(test):
    body = test.source.replace("problem.result()", "return problem.result()")
    return graded(f"def _check():\n{indent(body, '    ')}\n_check()")


@pytest.mark.parametrize(("above", "inside"), [("import survey", ""), ("", "import survey")])
def test_data_in_a_module_of_the_set(above, inside, tmp_path):
    (tmp_path / "survey.py").write_text("waits = [1, 2]")
    work = "import survey\nsurvey.waits.append(3)\ndef f(x): return sum(survey.waits)"
    test = in_a_function(problem("x=1", "lambda x: sum(survey.waits)", before=inside))
    materials = Materials(tmp_path, ("survey.py",))
    assert outcome(given(above), work, test, materials=materials) == (0, "more")


@pytest.mark.parametrize(
    ("ban", "body", "other"),
    [
        ("np.fabs = None", "np.fabs(x)", "less"),
        ("from unittest import mock\nmock.patch('numpy.fabs', None).start()", "np.fabs(x)", "less"),
        ("np.fabs = None", "abs(x)", None),
    ],
)
def test_a_function_that_the_test_bans(ban, body, other):
    test = in_a_function(problem("x=1", "abs", before=ban))
    assert outcome(f"def f(x): return {body}", test) == (2, other)


@pytest.mark.parametrize("reference", ["lambda g: len(listing())", "lambda g: 1"])
def test_a_test_that_starts_a_program_holds_nothing(reference):
    before = "import subprocess\ndef listing(): return subprocess.check_output('echo', shell=True)"
    test = in_a_function(problem("g=listing", reference, before=before))
    assert outcome("def f(g): return len(g())", test) == (2, None)


@pytest.mark.parametrize(
    ("function", "body", "expected"),
    [
        ("sum", "g({1, 2})", (0, "more")),
        ("sum", "g({1, 3})", (0, None)),
        ("lambda r: r.stop", "g(range(3))", (0, "more")),
        ("np.sum", "g(np.ones(600_000)) / 200_000", (0, "more")),
        ("np.ndarray.sort", "g(x := np.array([3.0, 1.0])) or x[1]", (0, "more")),
        ("list.pop", "g(x := [0, 0, 0]) + len(x)", (2, "less")),
        ("lambda s: polynomial_basis([*s], 1).sum()", "g({2})", (0, "perhaps more")),
        ("lambda s: polynomial_basis([*s], 1).sum()", "g(range(2))", (2, None)),
    ],
)
def test_a_function_that_is_called_back_without_the_answers_own_argument(function, body, expected):
    test = problem(f"g={function}", "lambda g: 3", before="from course_lib import polynomial_basis")
    assert outcome(f"def f(g): return {body}", in_a_function(test)) == expected


def test_ordinary_calls_back_are_not_compared():
    answer = "def f(g): g([np.nan, np.int32(1)], np.full((2, 2), np.nan), k={'a': (None, 1j)})"
    test = in_a_function(problem("g=lambda *x, k: 0", "lambda g: 3"))
    assert runner().run(notebook_of([SET_UP, answer, test])) == {}


def test_the_shipped_tests_share_nothing():
    for path in ROOT.glob("solutions/*/*.ipynb"):
        cells = notebooks.read_notebook(path).cells
        tests = tuple(cell.source for cell in filter(notebooks.is_test, cells))
        assert not any(shared.has_variables for shared in of_each(tests))
        assert all(is_self_contained(test, {"_check": print, "rng": 0}) for test in tests)
    test = problem("x=np.ones(1)", "abs")
    assert runner().run(notebook_of([SET_UP, "f = 3", test, graded(test.source, "next")])) == {}


def with_an_example(source):
    example = "problem.example('a', dict(x=1), 1)\n### BEGIN HIDDEN TESTS\nproblem.compare"
    source = source.replace("problem.compare", example)
    return graded(source.replace("problem.result", "### END HIDDEN TESTS\nproblem.result"))


def test_the_mark_is_held_until_it_is_entered(released_quiz, tmp_path):
    homework = Homework.within(released_quiz, tmp_path / "course")
    cells = [
        labelled(new_code_cell("data = [2, 1]"), "data"),
        answer("f", SOLUTION.format("f = abs")),
    ]
    homework.put({"hw.ipynb": [*cells, with_an_example(UNSORTED.source)]})
    homework.run("release hw")
    work = homework.work("hw", f="def f(x):\n    data.sort()\n    return x")
    homework.put({"hw.ipynb": work.decode()}, homework.root / "submitted/ann/hw")
    homework.run("grade hw")
    assert "'test' earns 2, but less when" in homework.total("ann")
    homework.give(0, "hw", "test", "ann")
    assert homework.total("ann") == 0


def test_a_set_whose_solution_would_be_held_is_refused(released_quiz, tmp_path, capsys):
    homework = Homework.within(released_quiz, tmp_path / "course")
    solution = answer("f", SOLUTION.format("k = 1\ndef f(x): return k * x"))
    test = problem("x=1", "abs", before="### BEGIN HIDDEN TESTS\nk = f(2)")
    source = test.source.replace("problem = ", "### END HIDDEN TESTS\nproblem = ")
    homework.put({"hw.ipynb": [solution, with_an_example(source)]})
    homework.run("release hw", status=2)
    assert "every mark would be held" in capsys.readouterr().err
