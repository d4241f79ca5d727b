"""What passes between a `Problem` and an answer: results, and the functions that it is given."""

from textwrap import indent

import numpy as np
import pytest
from running import given, hint, marks, notebook_of, problem, run, runner

from course_lib.checks import answers, in_sandbox
from course_lib.errors import CourseError
from course_lib.teaching.grading.sandbox import callbacks

IMPORTS = "import collections, fractions, numpy as np, scipy.stats\nclass Hush: pass\n"


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("(x for _ in 'a')", "a generator"),
        ("map(abs, [x])", "an iterator"),
        ("{x}", "a set"),
        ("[x, {x}]", "a set"),
        ("Hush()", "an object of your own class"),
        ("lambda: x", "a function"),
        ("scipy.stats.norm(x)", "a SciPy distribution"),
        ("{1: x}", "a dict with keys that are not text"),
        ("{'a': x}.values()", "a dict's keys, values or items"),
        ("np.array([Hush()])", "an object of your own class"),
        ("fractions.Fraction(x)", None),
        ("collections.deque([x])", None),
        ("np.float32(x)", None),
    ],
)
def test_a_result_that_cannot_cross_is_named_alike_in_a_kernel_and_in_grading(result, words):
    answer = f"{IMPORTS}def f(x): return {result}"
    exec(answer, kernel := {"__name__": "__main__"})
    in_kernel = answers.call(kernel["f"], {"x": 2}, quiet=True)
    notebook = run(answer, problem("x=2", "lambda x: x"))
    if words:
        assert hint(notebook).startswith(f"Your function returned {words}; ")
        assert in_kernel.mistake[1] == hint(notebook)
    else:
        assert marks(notebook) == [2] and in_kernel == 2


def test_an_answer_cannot_choose_the_words():
    answer = "from course_lib.checks.plain_data import *\ndef f(x): raise NotPlainData(x)"
    assert "hush" not in hint(run(answer, problem("x='hush'", "len")))


def test_no_case_of_a_batch_sees_what_the_answer_did_to_another():
    answer = "def f(x):\n    x += 1\n    return x"
    test = problem("x=shared", "lambda x: x + 1", before="shared = np.zeros(2)")
    assert marks(run(answer, test)) == [2]


def test_a_marked_function_runs_in_the_sandbox_with_only_what_it_names():
    before = """
import os
from scipy import stats
hush = "hush"
def scaled(x): return stats.norm.logpdf(x) * np.pi
def shifted(by):
    @in_sandbox
    def g(x):
        "a density"
        return scaled(x) + by, os.getpid()
    return g
"""
    answer = """
import os
def f(g):
    assert g.__doc__ == "a density" and "hush" not in g.__globals__ and g(0)[1] == os.getpid()
    return g(1)[0]
"""
    test = problem("g=shifted(rng.normal())", "lambda g: g(1)[0]", before=before)
    assert marks(run(answer, test)) == [2]
    assert in_sandbox(hint) is hint


@pytest.mark.parametrize(
    "body", ["cl.Beta(1, x).mean", "prior.mean", "inner()", "rng.normal()", "everything", "unknown"]
)
def test_one_that_would_carry_too_much_is_the_authors_error(body):
    before = (
        "import course_lib as cl\nprior = cl.Beta(1, 1)\neverything = globals()\n"
        "def inner():\n    from course_lib import ridge"
    )
    test = problem(f"g=in_sandbox(lambda x: {body})", "lambda g: 0", before=before)
    with pytest.raises(CourseError, match="is marked in_sandbox, but"):
        run("def f(g): return 0", test)


def test_calling_back_takes_none_of_the_students_time():
    before = """
import time
def slow(x):
    end = time.thread_time() + 0.3
    while time.thread_time() < end: pass
    return x.sum()
"""
    answer = "import numpy as np\ndef f(g): return sum(g(np.ones(10**5)) for _ in range(5))"
    assert marks(run(answer, problem("g=slow", "lambda g: 5e5", 1, before), seconds=1)) == [2]


@pytest.mark.parametrize("x", ["0.5", "np.arange(3.0)", "np.eye(2)", "[1, 2]"])
def test_a_callback_gets_its_argument_and_keeps_its_state(x):
    before = "seen = []\ndef g(x):\n    seen.append(x)\n    return np.sum(x) * len(seen)"
    answer = f"import numpy as np\ndef f(g): return [g({x}) for _ in range(2)]"
    once = np.sum(eval(x))
    assert marks(run(answer, problem("g=g", f"lambda g: [{once}, {2 * once}]", 1, before))) == [2]


def test_an_endless_loop_over_a_callback_ends(monkeypatch):
    monkeypatch.setattr(callbacks, "_MOST_CALLS", 1000)
    notebook = run("def f(g):\n    while True: g(1.0)", problem("g=abs", "lambda g: 0"))
    assert "kept on calling the function" in hint(notebook)


def test_large_cases_reach_every_student_whole_and_in_order():
    test = "x=rng.normal(size=rng.choice([10, 20_000, 50_000]))", "np.sum", 12
    spoiler = "def f(x):\n    total = x.sum()\n    x[:] = 0\n    return total"
    tiring = "calls = []\ndef f(x):\n    calls.append(1)\n    return x.sum() + (len(calls) == 12)"
    earned = [marks(run(answer, problem(*test))) for answer in (spoiler, tiring, spoiler)]
    assert earned == [[2], [0], [2]]


@pytest.mark.parametrize(
    ("set_up", "factor"),
    [("", "SCALE"), ("", "scale()"), ("", "globals().get('SCALE')"), ("k = scale()", "k")],
)
def test_a_reference_that_uses_the_students_work_is_worked_out_for_each(set_up, factor):
    for scale in (2, 3):
        work = f"SCALE = {scale}\ndef scale(): return SCALE\ndef f(x): return x * SCALE"
        test = problem("x=rng.random()", f"lambda x: x * {factor}")
        assert marks(run(work, given(set_up), test)) == [2]


def test_a_function_in_a_list_remembers_nothing_of_another_student():
    counter = "def counter():\n    calls = iter(range(9))\n    return lambda: next(calls)"
    for _ in range(2):
        test = problem("gs=[counter()]", "lambda gs: 0", before=counter)
        assert marks(run("def f(gs): return gs[0]()", test)) == [2]


@pytest.mark.parametrize(
    "answer", ["def f(x): return 5", "def f(x): raise NotImplementedError", ""]
)
def test_an_answer_that_fails_the_tests_own_call_earns_nothing(answer):
    assert marks(run(answer, problem("x=1", "abs", before="assert f(1) == 1"))) == [0]


def test_a_broken_test_gives_no_mark_wherever_it_has_problem_from():
    test = problem("x=1", "lambda x: x.shape")
    test.source = test.source.replace("from course_lib.checks import Problem, in_sandbox", "")
    with pytest.raises(CourseError, match="itself failed"):
        run(given("from course_lib.checks import Problem"), "f = abs", test)


@pytest.mark.parametrize("ending", ["{}\nprint('Done')", "marks = {}", "np.mean([{}])"])
def test_a_test_that_drops_its_marks_is_refused(ending):
    test = problem("x=1", "abs")
    test.source = test.source.replace("problem.result()", ending.format("problem.result()"))
    with pytest.raises(CourseError, match="full marks to any answer"):
        run("f = abs", test)


@pytest.mark.parametrize(
    ("function", "body"),
    [
        ("lambda x: 1 / x", "return g(np.float64(0)) == np.inf"),
        ("lambda x, y: x / y", "return g(np.int64(1), y=np.int64(0)) == np.inf"),
        ("lambda x: 1 / x", "try: g(0.0)\n    except ZeroDivisionError: return True"),
        ("np.linalg.inv", "try: g([[0]])\n    except np.linalg.LinAlgError: return True"),
        ("abs", "return g.__name__ == 'abs'"),
    ],
)
def test_a_function_that_is_called_back_behaves_as_in_a_kernel(function, body):
    answer = f"import numpy as np\ndef f(g):\n    {body}"
    assert marks(run(answer, problem(f"g={function}", "lambda g: True"))) == [2]


USES = """
import copy, functools, inspect, numpy as np
from concurrent.futures import ThreadPoolExecutor
def f(g):
    class Holder:
        kept = g
    held = copy.deepcopy({"g": g, g: 1})
    return [
        held["g"](2.0), {g: 1}[g], functools.lru_cache(g)(2.0), functools.wraps(g)(lambda: 0)(),
        *np.vectorize(g)([1.0, 2.0]), *ThreadPoolExecutor(2).map(g, [1.0, 2.0]), Holder.kept(2.0),
        inspect.isfunction(g), Holder().kept is g,
        inspect.isfunction(g) and held["g"] is g and len(inspect.signature(g).parameters),
    ]
"""


@pytest.mark.parametrize(
    "function",
    [
        "lambda x: x + 1",
        "lambda x, /, y=3, *rest, z=4, **more: x * y + z",
        "functools.wraps(lambda x, y: 0)(lambda *x: 2 * x[0])",
        "functools.partial(pow, 3)",
        "np.sin",
    ],
)
def test_it_can_be_copied_wrapped_and_stored_as_in_a_kernel(function):
    """The reference is the same code, given the original."""
    body = USES.replace("def f", "def reference")
    assert marks(run(USES, problem(f"g={function}", "reference", 1, before=body))) == [2]


def test_it_has_the_parameters_of_the_original():
    answer = "def f(g): return g.__code__.co_argcount, g(1, z=5), g(1, 2, 9, w=1), g(x=2)"
    function = "lambda x, y=3, *rest, z=4, **more: x * y + z + len(rest) + len(more)"
    assert marks(run(answer, problem(f"g={function}", "lambda g: (2, 8, 8, 10)"))) == [2]


@pytest.mark.parametrize(("attribute", "sharing"), [("__self__", {1: True}), ("slip", {})])
def test_an_attribute_that_only_the_original_has_puts_the_mark_in_doubt(attribute, sharing):
    test = problem("g=abs", "lambda g: 1")
    test.source = f"def _check():\n{indent(test.source, '    ')}\n_check()".replace(
        "problem.result", "return problem.result"
    )
    assert runner().run(notebook_of([f"def f(g): return g.{attribute}", test])) == sharing


def test_an_answer_may_change_an_array_that_the_library_made_read_only():
    case = "p=cl.Hypotheses([0, 1], rng.dirichlet([1, 1])).probabilities"
    test = problem(case, "lambda p: 2 * p", before="import course_lib as cl")
    assert marks(run("def f(p):\n    p *= 2\n    return p", test)) == [2]
