"""A `Problem` in the grader gives the mark that it would give beside the student's code."""

import ast
from unittest.mock import Mock

import numpy as np
import pytest
from running import given, marks, problem, run

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading import shared_code
from course_lib.teaching.packed_checks import packed

SET_UP = given("import numpy as np\nrng = np.random.default_rng(0)\nnp.random.seed(1)")


def in_one_namespace(*cells):
    """The marks in a kernel, where a cell stops at its first error."""
    names, earned = {"__name__": "__main__"}, []
    for cell in cells:
        *body, last = ast.parse(getattr(cell, "source", cell) or "pass").body
        is_test = not isinstance(cell, str) and notebooks.is_test(cell)
        try:
            exec(ast.unparse(body), names)
            value = (eval if is_test else exec)(ast.unparse(last), names)
        except Exception:
            value = 0
        earned += [value] * is_test
    return earned


@pytest.fixture(autouse=True)
def global_generator_is_left_alone():
    state = np.random.get_state()  # noqa: NPY002
    yield
    np.random.set_state(state)  # noqa: NPY002


def check(expected, *cells):
    assert marks(run(SET_UP, *cells)) == in_one_namespace(SET_UP, *cells) == expected


CLASS = "class Box:\n    def __init__(self, n): self.n = n\n"


@pytest.mark.parametrize(
    ("above", "made", "below", "used"),
    [
        ("rng.random(3)", "data = rng.random(4)", "", "data.sum()"),
        ("np.random.rand()", "data = np.random.rand(4)", "kept = data", "data.sum()"),
        ("rng.random()", "data = rng.random()\ndef get(): return data", "", "get()"),
        ("rng.random()", CLASS + "box = Box(rng.random())", "", "box.n"),
        ("", "data = np.arange(4.0)", "data -= 1", "data.sum()"),
        ("", "data = [1, 2]", "data = [5]", "sum(data)"),
        ("def g(): raise NotImplementedError", "n = 1\nprint(g())\nn = 2", "", "n"),
        ("def g(xs): xs.pop()", "xs = [1, 2]\ng(xs)\nn = len(xs)", "", "n"),
    ],
)
def test_a_right_answer_has_the_data_that_the_test_has(above, made, below, used):
    test = problem("x=rng.random()", f"lambda x: x * {used}")
    check([2], above, given(made), below, f"def f(x): return x * {used}", test)


def test_the_students_value_never_becomes_the_references():
    test = problem("x=rng.random()", "lambda x: x * data.sum()", before="spoil(data)")
    spoil = "def spoil(x):\n    x[:] = 0\n    return x"
    cells = given("data = np.ones(2)"), spoil, "data[:] = 0\ndef f(x): return 0.0"
    assert marks(run(SET_UP, *cells, test)) == [0]


def test_a_variable_that_the_test_does_not_use_stays_the_students():
    test = problem("x=rng.random()", "lambda x: x")
    check([0], given("unit = 1"), "unit = 2\ndef f(x): return x * unit", test)


def test_what_a_test_hides_in_the_name_of_a_given_variable_is_not_sent():
    first = problem("x=1", "abs", before="### BEGIN HIDDEN TESTS\nn = 7\n### END HIDDEN TESTS")
    second = problem("x=1", "lambda x: n + m")
    cells = given("n, m = 0, 0"), "m = 1\ndef f(x): return n", first, second
    assert marks(run(*cells)) == [0, 0]


def calling(answer, lines):
    return f"f = abs\n{answer}", problem("x=1", "abs", before=lines)


@pytest.mark.parametrize(
    ("made", "change", "changed"),
    [
        ("np.ones(2)", "x /= 2", "x.tolist() == [0.5, 0.5]"),
        ("np.ones(2)", "x.shape = 2, 1", "x.shape == (2, 1)"),
        ("[3, (1,), abs]", "x.reverse()", "x == [abs, (1,), 3]"),
        ("{1: [np.ones(1)]}", "x[1][0] += 1; x[2] = {5}", "x[1][0] == 2 and x[2] == {5}"),
        ("np.random.default_rng(0)", "x.random()", "x.random() == rng.random(2)[1]"),
    ],
)
def test_a_test_sees_what_a_call_did_to_its_argument(made, change, changed):
    check([2], *calling(f"def g(x): {change}", f"x = {made}\ng(x)\nassert {changed}"))


@pytest.mark.parametrize(("body", "mark"), [("return x / 2", 2), ("x /= 2; return x + 0", 0)])
def test_an_answer_that_must_not_change_its_argument(body, mark):
    lines = "x = np.ones(2)\ng(x=x)\nassert (x == 1).all()"
    check([mark], *calling(f"def g(x): {body}", lines))


@pytest.mark.parametrize(("body", "mark"), [("x * counts[1]", 2), ("x * counts[0]", 0)])
def test_the_result_of_work_in_place_is_not_undone(body, mark):
    update = "def update(counts, toss):\n    counts[toss] += 1\n    return counts"
    tosses = given("counts = np.ones(2)\nfor toss in [1, 1, 0]:\n    counts = update(counts, toss)")
    test = problem("x=rng.random()", "lambda x: x * counts[1]")
    check([mark], update, tosses, f"def f(x): return {body}", test)


def test_a_result_may_be_the_argument_itself():
    check([0], *calling("def g(x): return x", "x = [1]\nassert g(x) is not x"))


@pytest.mark.parametrize(
    ("body", "caught", "mark"),
    [
        ("np.linalg.cholesky([[-1]])", "ValueError", 2),
        ("np.linalg.cholesky([[-1]])", "np.linalg.LinAlgError", 2),
        ("np.ones(1).sum(axis=3)", "IndexError", 2),
        ("b'\\xff'.decode()", "ValueError", 2),
        ("raise Refused(1, 2)", "Refused", 2),
        ("raise ValueError", "np.linalg.LinAlgError", 0),
    ],
)
def test_an_exception_keeps_its_classes(body, caught, mark):
    lines = f"try: g()\nexcept {caught} as e: assert 'in g' not in str(e)\nelse: assert False"
    check([mark], given("class Refused(KeyError): pass"), *calling(f"def g(): {body}", lines))


def test_so_does_that_of_a_function_that_is_called_back():
    answer = "def f(g):\n    try: g()\n    except IndexError: return 1"
    check([2], answer, problem("g=lambda: np.ones(1).sum(axis=3)", "lambda g: 1"))


def test_a_function_that_is_called_back_has_its_parameters_but_keeps_its_defaults():
    answer = "import inspect\ndef h(g): return str(inspect.signature(g)), g.__code__.co_argcount"
    lines = "assert h(lambda x, a=7, *, k: 0) == ('(x, a=Ellipsis, *, k)', 2)"
    assert marks(run(*calling(answer, lines))) == [2]


@pytest.mark.parametrize(
    "line",
    ["x is not None", "'x' in globals()", "globals().get('x')", "globals()['x']", "callable(x)"],
)
def test_an_undefined_variable_is_not_there(line):
    check([0], *calling("", f"assert {line}"))
    check([2], *calling("def x(): pass", f"assert {line}"))


def test_a_hidden_import_leaves_the_students_name_alone():
    hidden = "### BEGIN HIDDEN TESTS\nfrom math import e\n### END HIDDEN TESTS"
    (shared,) = shared_code.of_each((hidden,))
    session = Mock()
    with shared.around(session, has_plain_tests=False, hidden=True):
        pass
    session.run.assert_not_called()


def test_a_misspelt_name_in_a_hidden_test_costs_no_marks():
    hidden = "### BEGIN HIDDEN TESTS\nif f(1) == 1: tolerence\n### END HIDDEN TESTS\n"
    with pytest.raises(CourseError, match=r"itself failed.*tolerence"):
        run(SET_UP, *calling("", hidden))


@pytest.mark.parametrize(
    "top", ["from math import fabs", "fabs = np.fabs", "def fabs(x): return abs(x)"]
)
def test_an_answer_may_use_what_its_check_cell_defines(top):
    test = problem("x=-1", "abs", before=top)
    check([2], "def f(x): return fabs(x)", test)
    test.source = packed(
        f"from course_lib.checks import Problem\n{top}\np = Problem('f', globals(), reread={{}})\n"
        "p.example('one', dict(x=-1), 1)\np.result()"
    )
    assert marks(run(SET_UP, "def f(x): return fabs(x)", test)) == [2]


def test_a_test_does_not_import_the_answer_for_a_student():
    assert marks(run(problem("x=-1", "abs", before="from math import fabs as f"))) == [0]
