"""A rebuilt notebook's tests meet what they would in the student's own notebook."""

import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_notebook
from own_sets import answer, plain_test, text
from quiz import SOLUTION, labelled

from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.rebuild import blank_form, rebuild

BODY = "    ### BEGIN SOLUTION\n    pass\n    ### END SOLUTION"


def given(source, name="given"):
    return labelled(code(source), name)


def function(name, grade_id=None, starter=""):
    return answer(grade_id or name, f"{starter}def {name}():\n{BODY}")


def value(name):
    return answer(name, SOLUTION.format("pass"))


def check(condition, name="test"):
    return plain_test(name, f"assert {condition}", 1)


class Work:
    """A student's copy of a set. `cells` is theirs to edit."""

    def __init__(self, *cells):
        self.form = blank_form(new_notebook(cells=list(cells)))
        self.cells = from_dict(self.form).cells
        for cell in self.cells:
            if not notebooks.is_labelled(cell):
                cell.metadata.released = as_released.stamp(cell.source)

    def copy_of(self, place, source, **fields):
        return from_dict({**self.cells[place], "id": "copy", "source": source, **fields})

    def marks(self):
        names, marks = {}, []
        for cell in rebuild(from_dict({"cells": self.cells}), self.form).cells:
            if cell.cell_type == "code":
                cell.outputs = []
                try:
                    exec(cell.source, names)
                except Exception:
                    cell.outputs = [from_dict({"output_type": "error"})]
            if notebooks.is_test(cell):
                marks.append(nbgrader_internals.score(cell))
        return marks


@pytest.mark.parametrize("place", [1, 3, None])
@pytest.mark.parametrize("source", ["root = math.sqrt(4)", "import os\nroot = math.sqrt(4)"])
def test_read_only_code_runs_below_the_plain_cell_that_it_needs(source, place):
    work = Work(code("import math"), given(source), value("n"), check("n == 2"))
    work.cells[2].source = "n = root"
    cell = work.cells.pop(1)
    if place:
        work.cells.insert(place, cell)
    assert work.marks() == [1]


def test_given_data_replaces_scratch_work_above_it():
    work = Work(given("import math", "imports"), given("xs = [1, 2]"), value("n"), check("n == 2"))
    work.cells[2].source = "n = len(xs)"
    work.cells[1:1] = [code("xs = [0]")]
    work.cells[0:0] = [code("math.pi")]
    assert work.marks() == [1]


@pytest.mark.parametrize("kind", [given, code])
@pytest.mark.parametrize(
    ("edited", "n"),
    [
        ("k = 2\nx = x / k\nprint(x)", 4),
        ("import os\nk = 2\nprint(x)\nx = x / k  # halve", 4),
        ("k = 2\nx = x / k\ny = x + 1", 4),
    ],
)
def test_given_code_that_the_student_added_to_runs_once(kind, edited, n):
    work = Work(given("x = 8", "x"), kind("k = 2\nx = x / k"), value("n"), check(f"n == {n}"))
    work.cells[1].source, work.cells[2].source = edited, "n = x"
    assert work.marks() == [1]


@pytest.mark.parametrize(
    "edited",
    [
        "k = 3\nxs = [x for x in range(k)]",
        "k = 2\nxs = [x for x in range(k)]\nxs += [5]",
        "k = 2\nxs = [x for x in range(k)]\nxs[0] = 5\nxs.reverse()\nrandom.shuffle(xs)",
        "k = 2\nunit = 0\nxs = [x for x in range(k)]",
        "from math import pi as k\nif True:\n    xs = []",
        "random.seed(2)\nk = 2",
    ],
)
def test_a_read_only_cell_keeps_its_values_and_what_was_added_to_it(edited):
    first = given("import random\nunit = 1", "first")
    cell = given("random.seed(1)\nk = 2\nxs = [x for x in range(k)]")
    same = "(unit, k, xs, random.random()) == (1, 2, [0, 1], random.Random(1).random())"
    work = Work(first, cell, value("n"), check(f"n == 2 and {same}"))
    added = "import math\ndef root(k):\n    return math.sqrt(k)\nfours = [x for x in [4]]"
    work.cells[1].source, work.cells[2].source = f"{edited}\n{added}", "n = root(fours[0])"
    assert work.marks() == [1]


def test_what_follows_a_change_in_a_plain_cell_is_worked_out_from_it():
    work = Work(code("k = 2\nxs = [1] * k"), value("n"), check("n == k == 3"))
    work.cells[0].source, work.cells[1].source = "k = 3\nxs = [1] * k", "n = len(xs)"
    assert work.marks() == [1]


def test_a_plain_cell_that_the_student_altered_runs_as_they_have_it():
    work = Work(given("x = 8"), code("k = 2\nx = x / k"), value("n"), check("n == 2"))
    work.cells[1].source, work.cells[2].source = "k = 4\nx = x / k", "n = x"
    assert work.marks() == [1]


@pytest.mark.parametrize("is_split", [False, True])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_deleted_or_earlier_test_meets_the_helpers_below_its_answer(is_deleted, is_split):
    work = Work(function("f"), check("f() == 1"), text("Next"), value("n"), check("True", "next"))
    work.cells[0].source, helper = "def f():\n    return helper()", "def helper():\n    return 1"
    test = work.cells.pop(1)
    work.cells.insert(1, work.copy_of(0, helper) if is_split else code(helper))
    work.cells.insert(3, code("helper = None"))
    if not is_deleted:
        work.cells.insert(0, test)
    assert work.marks() == [1, 1]


def test_with_its_test_deleted_a_later_variable_is_not_the_answer():
    work = Work(function("slope"), check("slope() == 1"), text("Next"), value("n"))
    work.cells[0].source = "def slope():\n    return 1"
    del work.cells[1]
    work.cells.append(code("slope = 0.5"))
    assert work.marks() == [1]


def test_a_test_of_two_answers_runs_below_both():
    work = Work(function("f"), function("g"), check("f() == g()"))
    work.cells[1].source = "def g():\n    return 1"
    work.cells.append(code("def f():\n    return 1"))
    assert work.marks() == [1]


def test_a_copy_of_a_test_that_was_typed_over_does_not_move_the_test():
    work = Work(value("n"), check("n == 1"), text("Next"), value("m"))
    work.cells[0].source, work.cells[3].source = "n = 1", "n = 2"
    work.cells.append(work.copy_of(1, "assert n == 2"))
    assert work.marks() == [1]


@pytest.mark.parametrize("kind", ["raw", "markdown"])
def test_an_attempt_that_was_turned_into_text_does_not_run(kind):
    work = Work(value("n"), check("n == 1"))
    work.cells[0].source = "n = 1"
    work.cells.insert(1, work.copy_of(0, "n = 2", cell_type=kind))
    assert work.marks() == [1]


def test_a_class_above_its_blank_is_the_answer():
    blank = f"class Die:\n    sides = None\n{SOLUTION.format('pass')}"
    work = Work(answer("die", blank), check("Die.sides == 6"))
    work.cells.insert(0, code("class Die:\n    sides = 6"))
    assert work.marks() == [1]


def test_an_answer_above_its_blank_has_the_starter_code():
    work = Work(function("f", starter="rate = 2\n"), check("f() == 2"))
    work.cells.insert(0, code("def f():\n    return rate"))
    assert work.marks() == [1]


@pytest.mark.parametrize("kind", [given, code])
def test_a_blank_earns_nothing_by_the_version_that_the_set_gives(kind):
    work = Work(kind("def f():\n    return 1  # too slow"), function("f"), check("f() == 1"))
    assert work.marks() == [0]
    work.cells[0].source += "\nprint(f())"
    assert work.marks() == [0]


def test_starter_code_that_the_answer_repeats_runs_once():
    work = Work(given("x = 8"), function("f", starter="x = x / 2\n"), check("f() == 4"))
    work.cells.insert(2, work.copy_of(1, "x = x / 2\ndef f():\n    return x"))
    assert work.marks() == [1]


@pytest.mark.parametrize(
    ("kind", "edited", "n"),
    [
        (given, "xs = [9, 4]\nn = xs[0]\nxs = [math.sqrt(x) for x in xs]", 9),
        (code, "xs = [9, 4]\nn = xs[0]\nxs = [math.sqrt(x) for x in xs]", 9),
        (code, "xs = [9, 4]\nxs.sort()\nxs = [math.sqrt(x) for x in xs]\nn = xs[0]", 2),
        (code, "xs = [9, 4]\nxs = [math.sqrt(x) for x in xs]\nxs = xs[1:]\nn = xs[0]", 2),
        (code, "xs = [9, 4]\n# xs = [math.sqrt(x) for x in xs]\nn = xs[0]", 9),
    ],
)
def test_a_change_within_given_code_takes_effect_where_it_stands(kind, edited, n):
    source = "xs = [9, 4]\nxs = [math.sqrt(x) for x in xs]"
    work = Work(given("import math", "imports"), kind(source), value("m"), check(f"m == {n}"))
    work.cells[1].source, work.cells[2].source = edited, "m = n"
    assert work.marks() == [1]


@pytest.mark.parametrize("read", ["open", "load"])
def test_given_code_runs_though_the_student_pointed_it_at_a_file_of_their_own(read, tmp_path):
    (path := tmp_path / "data.txt").write_text("abc")
    source = f"with {read}({{!r}}) as file:\n    data = file.read()"
    work = Work(given("load = open"), code(source.format(str(path))), value("n"), check("n == 3"))
    work.cells[1].source = source.format(str(tmp_path / "drive" / "data.txt"))
    work.cells[2].source = "n = len(data)"
    assert work.marks() == [1]


@pytest.mark.parametrize("kind", [given, code])
@pytest.mark.parametrize("between", [[], ["m"]])
def test_a_deleted_test_stays_above_the_given_code_that_follows_it(kind, between):
    later = [kind("xs = []"), *map(value, between), check("not xs", "next")]
    work = Work(given("xs = [1, 2]", "data"), value("n"), check("n == len(xs)"), *later)
    work.cells[1].source = "n = 2"
    del work.cells[2]
    assert work.marks() == [1, 1]


@pytest.mark.parametrize("head", ["def f():", "class f:\n  def __bool__(self):"])
@pytest.mark.parametrize("done", [0, 2])
def test_a_blank_earns_nothing_by_another_answer_of_the_same_name(head, done):
    first, second = (answer(name, f"{head}\n{BODY}") for name in ("slow", "fast"))
    work = Work(first, check("f()"), second, check("f()", "next"))
    work.cells[done].source = f"{head}\n    return True"
    assert work.marks() == [done == 0, done == 2]


def test_an_import_at_the_top_of_given_code_runs_before_it():
    work = Work(function("f"), code("n = f()"), check("n == 2"))
    work.cells[0].source = "def f():\n    return math.sqrt(4)"
    work.cells[1].source = "import math\nn = f()"
    assert work.marks() == [1]


def test_starter_code_does_not_undo_the_work_above_its_blank():
    work = Work(text("Write f."), function("f", starter="rate = None\n"), check("f() == 3"))
    work.cells[1:1] = [code("rate = 3"), code("def f():\n    return rate")]
    assert work.marks() == [1]
