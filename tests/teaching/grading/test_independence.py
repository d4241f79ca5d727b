"""A mark depends on no other student, set or problem that the grader has met."""

import os
import random
import sys

import numpy as np
import pytest
from running import given, graded, marks, problem, run
from support import ROOT

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading.judge import role_of
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.sandbox.wire import Role
from course_lib.teaching.grading.traces import may_leave_traces


@pytest.mark.parametrize("names", [(), ("log.txt",)])
def test_what_our_cells_write_reaches_the_cells_below_and_no_further(tmp_path, monkeypatch, names):
    (folder := tmp_path / "set").mkdir()
    (folder / "log.txt").write_text("")
    monkeypatch.chdir(folder)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for _ in range(2):
        writes = given("with open('log.txt', 'a') as log: log.write('a')")
        test = problem("x=1", "lambda x: written", before="written = len(open('log.txt').read())")
        materials = Materials(folder, names) if names else None
        assert marks(run(writes, "def f(x): return 1", test, materials=materials)) == [2]
    assert (folder / "log.txt").read_text() == "" and list(tmp_path.iterdir()) == [folder]


def test_a_file_that_is_not_the_sets_is_named_if_a_test_needed_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "unit.txt").write_text("1")
    reads = given("unit = int(open('unit.txt').read())")
    with pytest.raises(CourseError, match=r"\(unit.txt\), and the grader has only the set's own"):
        run(reads, "def f(x): return 1", problem("x=1", "lambda x: x * unit"))


def test_a_module_in_an_inner_folder_is_fresh_for_each_student(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/tally.py").write_text("seen = []")
    before = "import sys\nsys.path.append('lib')\nimport tally\ntally.seen.append(1)\n"
    for _ in range(2):
        test = problem("x=1", "abs", before=before + "assert tally.seen == [1]")
        assert marks(run("f = abs", test, materials=Materials(tmp_path, ("lib/tally.py",)))) == [2]


def test_settings_of_the_process_last_for_one_notebook():
    def state():
        drawn = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
        return drawn, np.geterr(), np.get_printoptions(), dict(os.environ), sys.getrecursionlimit()

    sets = given(
        "import os, random, sys, numpy as np\nrandom.seed(5); np.random.seed(5)\n"
        "np.seterr(all='raise'); np.set_printoptions(precision=1)\n"
        "os.environ['UNIT'] = '1'; sys.setrecursionlimit(4321)"
    )
    before = state()
    test = problem("x=1", "abs", before="assert np.geterr()['over'] == 'raise'")
    assert marks(run(sets, "f = abs", test)) == [2]
    assert state() == before


def test_a_given_cell_that_forgot_to_seed_draws_alike_on_both_sides():
    draws = given("import numpy as np\ndrawn = np.random.normal()")
    assert marks(run(draws, "def f(x): return drawn", problem("x=1", "lambda x: drawn"))) == [2]


def test_every_student_gets_the_same_draws_from_a_global_generator():
    second = np.random.RandomState(3).rand(2)[1]
    for _ in range(2):
        first = problem("x=np.random.rand()", "abs", cases=1, before="np.random.seed(3)")
        later = problem("x=1", "abs", before=f"assert np.random.rand() == {second}")
        assert marks(run("f = abs", first, later)) == [2, 2]


def test_two_problems_with_the_same_names_have_their_own_cases():
    test = graded(
        "def marked(x):\n    problem = Problem('f', globals(), reread={})\n"
        "    problem.compare_with(abs)\n    problem.part('all', 1, lambda rng: dict(x=x), 1)\n"
        "    return problem.result()\nfloat(marked(1) + marked(-1))"
    )
    assert [marks(run(answer, test)) for answer in ("f = abs", "f = float")] == [[2], [1]]


def test_so_do_two_cells_with_the_same_text():
    cells = given("n = 1"), problem("x=n", "abs"), given("n = -1"), problem("x=n", "abs")
    assert marks(run("f = float", *cells)) == [2, 0]


@pytest.mark.parametrize(
    "change, as_it_was",
    [
        ("np.UNIT = 1", "not hasattr(np, 'UNIT')"),
        ("kind = cl.Beta\nkind.UNIT = 1", "not hasattr(cl.Beta, 'UNIT')"),
        ("setattr(np, 'UNIT', 1)", "not hasattr(np, 'UNIT')"),
        ("np.typecodes['UNIT'] = 'd'", "'UNIT' not in np.typecodes"),
        ("import csv\ncsv.register_dialect('u')", "'u' not in csv.list_dialects()"),
        ("mpl.rc('hist', bins=3)", "mpl.rcParams['hist.bins'] == 10"),
    ],
)
def test_so_does_a_change_to_a_module(change, as_it_was):
    imports = "import course_lib as cl, matplotlib as mpl" + ", csv" * ("csv" in change)
    before = f"{imports}\nassert {as_it_was}\n{change}"
    later = problem("x=1", "abs", before=f"assert not ({as_it_was})")
    for answer, mark in ("f = abs", 2), ("f = float", 0):
        assert marks(run(answer, problem("x=-1", "abs", before=before), later)) == [mark, 2]


def test_a_broken_test_is_reported_from_a_fork_too():
    with pytest.raises(CourseError, match="itself failed: ZeroDivisionError"):
        run("f = abs", problem("x=1", "abs", before="import os\n1 / 0"))


def test_our_own_sets_need_no_fork():
    for path in (ROOT / "solutions").glob("*/*.ipynb"):
        cells = [c for c in notebooks.read_notebook(path).cells if c.cell_type == "code"]
        ours = tuple(cell.source for cell in cells if role_of(cell) is not Role.STUDENT)
        assert not may_leave_traces(ours), path.name
