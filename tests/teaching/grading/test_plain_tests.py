"""Tests that do not use `Problem`: nbgrader's marks, with the reference for the tests alone."""

import shutil

import pytest
from nbgrader.preprocessors import Execute
from running import given, graded, marks, notebook_of, problem, run

from course_lib.teaching import notebooks
from course_lib.teaching.grading.judge import Materials
from course_lib.teaching.grading.problem_cells import use_problem

ANSWERS = '''
import logging, sys, warnings
import numpy as np
from scipy import stats
def sort(items): items.sort()
def ones(n): return (1 for _ in range(n))
def letters(text): return set(text)
def belief(): return stats.beta(2, 3)
def first_line(): return open("data/lines.txt").readline()
def ask(): return int(input("How many? "))
def noisy(x): return np.log(x)
def square(x):
    """
    >>> square(3)
    9
    """
    return x * x
def total(n): return sum(square(i) for i in range(n))
def depth(n): return n and 1 + depth(n - 1)
def draw():
    import matplotlib.pyplot as plt
    plt.plot([1, 2]); plt.title("Up")
class Counter:
    count = 0
    def add(self): self.count += 1
class Refused(Exception): pass
timing = %timeit -o -n1 -r1 square(1)
raise NotImplementedError()
left_below_the_stub = 1
'''
CASE = "import unittest\nclass T(unittest.TestCase):\n    def test(self): assert square(2) == 4\n"
#: Each test, and its mark out of 2. They run in this order, in one notebook.
TESTS = {
    "l = [3, 1]; sort(l); assert l == [3, 1]": 0,
    "assert l == [1, 3]": 2,
    "assert timing.average > 0": 2,
    "assert left_below_the_stub": 0,
    "assert list(ones(2)) == [1, 1]": 2,
    "assert letters('aba') == {'a', 'b'}": 2,
    "assert belief().mean() == 0.4": 2,
    "c = Counter(); c.add(); assert c.count == 1 and isinstance(c, Counter)": 2,
    "assert first_line() == 'one\\n'": 2,
    "from helper import UNIT\nassert UNIT == 1": 2,
    "reached = 1\nassert False\nreached = 2": 0,
    "assert reached == 1": 2,
    "0.5": 0.5,
    "assert _ == 0.5": 2,
    "1;  # hidden": 2,
    "0": 0,
    "-1": 2,
    "False": 2,
    "'1'": 2,
    "np.float64(0.5)": 2,
    "if True:\n    1": 2,
    "print(1)": 2,
    "display(1)": 2,
    "from IPython.display import display, Markdown\ndisplay(Markdown('*a*'))\n1.5": 1.5,
    "print('!', file=sys.stderr)\n1": 0,
    "noisy(0)": 0,
    "noisy(0);": 0,
    "with np.errstate(all='ignore'):\n    noisy(0)": 2,
    "warnings.warn('old', DeprecationWarning)": 0,
    "logging.warning('one')": 0,
    "logging.warning('two')": 0,
    "%%capture\nnoisy(-1)\n1": 2,
    "%%capture out\nprint(square(3))\nnoisy(0)": 2,
    "assert out.stdout == '9\\n' and 'divide by zero' in out.stderr": 2,
    "%%capture --no-stdout out\nprint(1)": 2,
    "assert out.stdout == ''": 2,
    "1.25": 1.25,
    "assert In[-2] == _i == '1.25' and Out[len(In) - 2] == 1.25 and 'def total' in In[1]": 2,
    "from IPython.display import clear_output\nnoisy(0)\nclear_output()": 2,
    "noisy(0)\nclear_output(wait=True)\nprint(1)": 2,
    "noisy(0)\nclear_output(wait=True)": 0,
    "from multiprocessing.pool import ThreadPool\nwith ThreadPool() as pool:\n"
    "    assert pool.map(square, [2, 3]) == [4, 9]": 2,
    "from multiprocessing.dummy import Pool\npool = Pool(2)\nlater = pool.map_async(square, [2])\n"
    "pool.close(); pool.join()\nassert later.get() == [4]": 2,
    "%%time\n1": 1,
    "%time assert square(2) == 5": 0,
    "%timeit -n 1 -r 1 square(None)": 0,
    "%timeit -n1 -r1 square(1)": 2,
    "%matplotlib inline\nimport matplotlib.pyplot as plt": 2,
    "draw()\nassert plt.gca().get_title() == 'Up'": 2,
    "assert not plt.get_fignums()": 2,
    "draw(); plt.show()\nassert not plt.get_fignums()": 2,
    "ask()": 0,
    "from unittest import mock\nwith mock.patch('builtins.input', lambda _: '3'):\n"
    "    assert ask() == 3": 2,
    "with mock.patch('__main__.square') as fake:\n    total(3)\nassert fake.call_count == 3": 2,
    "kept = square\ndel square\ntry:\n    total(1)\nexcept NameError:\n    pass\n"
    "else:\n    assert False\nfinally:\n    square = kept": 2,
    "import inspect\nassert 'x * x' in inspect.getsource(square)": 2,
    "import doctest\nassert doctest.testmod() == (0, 1)": 2,
    CASE + "T().test()": 2,
    "unittest.main(argv=[''], exit=False);": 0,
    "with T().assertRaises(Refused):\n    raise Refused": 2,
    "np.testing.assert_allclose(square(np.arange(3)), [0, 1, 5])": 0,
    "import pandas as pd\nassert pd.read_csv('data/lines.txt').one.tolist() == ['two']": 2,
    "assert pd.Timestamp(0, tz='Asia/Tokyo').hour == 9": 2,
    "import pickle\nassert pickle.loads(pickle.dumps(c)).count == 1": 2,
    "import sqlite3\nsqlite3.connect('a.db').execute('create table t (x)');": 2,
    "import shutil\nshutil.copyfile('helper.py', 'copy.txt');": 2,
    "assert depth(900) == 900": 2,
    "import threadpoolctl\nthreadpoolctl.threadpool_info();": 2,
    "from tqdm.auto import trange\nassert sum(trange(3)) == 3": 2,
    "import IPython\nIPython.get_ipython().run_line_magic('matplotlib', 'inline')": 2,
    "get_ipython().user_ns['made'] = 1\nassert get_ipython().user_global_ns['made'] == made": 2,
    "get_ipython().push({'a': 1})\nget_ipython().ex('b = a')\nget_ipython().ev('b')": 1,
    "%precision 2\nnp.float64(1 / 3)": 0.33,
    "assert str(np.ones(1) / 3) == '[0.33]'\n2 / 3": 0.67,
    "%precision\n0.125": 0.125,
    "np.float64(0.25)": 2,
    "import sympy\nsympy.init_printing()": 2,
    "%cd /home/ann/course\n!mkdir helper.py/figs\n1": 1,
    "out = 'figs'\n!mkdir -p {out} $out/a\nopen('figs/a/b.py', 'w').write('b = 1');": 2,
    "%run figs/a/b\nb": 1,
    "!touch p.txt q.txt && cp -r figs more\n!mv *.txt more\n%rm -f more/p.txt 2>/dev/null\n"
    "import os\nassert sorted(os.listdir('more')) == ['a', 'copy.txt', 'q.txt']": 2,
    "!rm -rf more\nassert not os.path.exists('more')": 2,
    "%prun -q -l 3 assert square(2) == 5": 0,
    "__builtins__.abs(-1)": 1,
    "__file__": 0,
    "assert __name__ == '__main__'": 2,
    "sys.exit(0)": 0,
    "def broken(:": 0,
    "": 2,
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "set/data").mkdir(parents=True)
    (tmp_path / "set/data/lines.txt").write_text("one\ntwo\n")
    (tmp_path / "set/helper.py").write_text("UNIT = 1")
    return tmp_path / "set"


def test_the_marks_are_those_of_a_real_kernel_under_nbgrader(folder, tmp_path):
    stock = notebook_of([ANSWERS, *map(graded, TESTS)])
    place = {"metadata": {"path": str(shutil.copytree(folder, tmp_path / "stock"))}}
    Execute().preprocess(stock, place)
    materials = Materials(folder, ("data/lines.txt",), ("helper.py",))
    ours = run(ANSWERS, *map(graded, TESTS), materials=materials)
    assert dict(zip(TESTS, marks(stock))) == TESTS
    assert dict(zip(TESTS, marks(ours))) == TESTS


def test_a_time_out_costs_one_test_and_keeps_the_state_and_the_files(folder):
    notebook = run(
        "import os\nos.remove('helper.py')\ndef spin():\n    while True: pass",
        graded("first = open('data/lines.txt').read()"),
        graded("second = 'hush'\nspin()\nsecond = 0", "slow"),
        "import os\nseen = os.listdir()",
        graded("assert (first, second, seen) == ('one\\ntwo\\n', 'hush', [])"),
        materials=Materials(folder, ("helper.py",), ("data/lines.txt",)),
        seconds=1,
    )
    assert marks(notebook) == [2, 0, 2]
    assert notebooks.notes(notebook) == ["In the test 'slow', the code ran out of time."]


def test_no_note_holds_a_hidden_test_or_its_exception():
    tests = ["assert 0, 'hush'", "hush()", "import hush", "import sys; sys.stderr.write('hush')"]
    notebook = run("from absent import *", *map(graded, tests), "raise OSError(sys.hush)")
    assert notebooks.notes(notebook) and "hush" not in str(notebooks.notes(notebook))


def test_the_sets_files_are_fresh_and_do_not_count_against_the_limits(folder):
    names = tuple(f"data/{i}.txt" for i in range(250))
    for name in names:
        (folder / name).write_text("ours")
    answer = "found = open('data/7.txt').read()\nopen('data/7.txt', 'w').write('theirs')"
    for _ in range(2):
        cells = answer, "open('new', 'w')", graded("assert found == 'ours'")
        notebook = run(*cells, materials=Materials(folder, names))
        assert marks(notebook) == [2] and not any(map(notebooks.first_error, notebook.cells))


def test_a_problem_uses_the_files_of_its_own_set_and_leaves_none(tmp_path):
    before = "import helper\nextra = int(open('extra.txt').read())"
    for unit in (1, 2):
        (folder := tmp_path / str(unit)).mkdir()
        (folder / "helper.py").write_text(f"UNIT = {unit}")
        (folder / "extra.txt").write_text("10")
        test = problem("x=1", "lambda x: helper.UNIT + extra", before=before)
        materials = Materials(folder, (), ("helper.py", "extra.txt"))
        assert marks(run(f"def f(x): return {unit + 10}", test, materials=materials)) == [2]
        assert len(list(folder.iterdir())) == 2


COMPARES = "assert abs(f(2, 6) - cl.Beta(2, 6).mean) < 1e-9"


@pytest.mark.parametrize(
    "set_up",
    [
        [given("import course_lib as cl")],
        ["import course_lib as cl"],
        [graded("import course_lib as cl")],
        [given("import course_lib.exact.beta as cl")],
    ],
)
def test_a_plain_test_compares_with_the_reference(set_up):
    answer = "def f(a, b): return a / (a + b)\ndef each(): yield f(1, 1)"
    with_generator = "assert list(each()) == [cl.Beta(1, 1).mean]"
    assert marks(run(*set_up, answer, graded(COMPARES), graded(with_generator)))[-2:] == [2, 2]


def test_every_public_name_can_be_used_by_a_test():
    names = "from course_lib import *\nassert isinstance(Beta(1, 1).update([1]), Beta)"
    search = "assert maximize(lambda x: -x[0] ** 2, [(-1, 1)], 4, rng=0).value <= 0"
    kernel = "from course_lib import kernels\nGaussianProcess(kernels.RBF(), 1).update([0], [1])"
    assert marks(run(graded(names), graded(search), graded(kernel))) == [2, 2, 2]


@pytest.mark.parametrize(
    "answer",
    [
        "def f(X, y): return cl.least_squares(X, y)",
        "def f(X, y): return least_squares(X, y)",
        "def f(X, y): return solve(X, y)",
        "def f(X, y): return [prior.update([1, 1]).a - 1]",
        "f = least_squares",
        "from course_lib import least_squares as f",
        "import functools\nf = functools.partial(least_squares)",
        "f = eval('lambda X, y: g(X, y)', {'g': least_squares})",
        "open('mine.py', 'w').write('import course_lib as cl\\nf = lambda X, y: cl.ridge(X, y, 0)')"
        "\nfrom mine import f",
    ],
)
def test_the_students_code_cannot_use_it_even_when_a_test_calls(answer):
    set_up = given(
        "import course_lib as cl\nfrom course_lib import least_squares\nprior = cl.Beta(1, 1)\n"
        "def solve(X, y): return cl.least_squares(X, y)"
    )
    plain = graded("assert abs(f([[1.0]], [2.0])[0] - solve([[1.0]], [2.0])[0]) < 1e-9")
    notebook = run(set_up, answer, plain, problem("X=[[1.0]], y=[2.0]", "solve"))
    assert marks(notebook) == [0, 0]
    assert "called course_lib's mathematics" in notebooks.notes(notebook)[0]


def test_the_sets_module_may_use_it_unless_the_student_has_rewritten_that(folder):
    module = "import course_lib as cl\ndef mean(): return cl.Beta(1, 1).mean"
    (folder / "helper.py").write_text(module)
    for answer, mark in [("", 2), (f"%%writefile helper.py\n{module} + 0", 0)]:
        test = graded("import helper\nassert helper.mean() == 0.5")
        assert marks(run(answer, test, materials=Materials(folder, ("helper.py",)))) == [mark]


@pytest.mark.parametrize(
    ("set_up", "test", "expected"),
    [
        ("", "from course_lib.checks import Problem as P\nP('f', {})", True),
        ("", "from course_lib.checks import Problem\nProblem.check('f', globals(), '')", True),
        ("from course_lib.checks import Problem as P", "P('f', {})", True),
        ("from course_lib.checks import *", "p = Problem('f', {})", True),
        ("from course_lib import checks", "checks.Problem('f', {})", True),
        ("import course_lib.checks", "course_lib.checks.Problem('f', {})", True),
        ("import course_lib.checks as c\ndef make(): return c.Problem('f', {})", "make()", True),
        ("from tools import check", "check('f')", True),
        ("import tools", "tools.check('f')", True),
        ("", "Problem('f', globals(), reread={})", True),
        ("import tools", "assert tools.UNIT", False),
        ("from course_lib.checks import Problem", "assert f(1)  # Problem 1", False),
        ("from course_lib.checks import Problem\np = Problem('f', {})", "p = 1\nassert p", False),
        ("from course_lib.checks import agree", "agree(f(1), 1)", False),
        ("from search import Problem", "assert issubclass(Maze, Problem)", False),
    ],
)
def test_which_tests_use_problem(set_up, test, expected):
    tools = "from course_lib.checks import Problem\nUNIT = 1\ndef check(name): Problem(name, {})"
    assert use_problem((set_up, test), (("tools", tools),))[1] == expected


def test_the_students_text_has_no_say_in_where_a_test_runs():
    answer = "from course_lib.checks import Problem as f\nf = lambda: (yield 1)"
    assert marks(run(answer, graded("assert list(f()) == [1]"))) == [2]


def test_a_student_who_repeats_an_import_leaves_it_to_the_tests():
    imports = "from course_lib import Beta"
    answer = f"{imports}\ndef f(): return Beta(1, 1).mean"
    tests = graded("assert Beta(1, 1).mean == 0.5"), graded("assert f() == 0.5")
    assert marks(run(given(imports), answer, *tests)) == [2, 0]
