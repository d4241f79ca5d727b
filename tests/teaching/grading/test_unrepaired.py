"""No mark that a notebook earns as it stands is lost to our repairs without being held."""

import json
import os
import random
import textwrap
from contextlib import suppress

import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_notebook
from nbgrader.utils import compute_checksum
from own_sets import Homework, answer, plain_test, text
from quiz import HALF_RIGHT, RIGHT, SOLUTION, labelled
from running import marks, runner

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading import as_released, read_only, unrepaired
from course_lib.teaching.grading.rebuild import blank_form, rebuild

CELLS = [
    labelled(code("import math\nxs = [4, 16]"), "set_up"),
    code("xs = [x / 2 for x in xs]\nk = 2"),
    text("## Total"),
    answer("total", SOLUTION.format("total = sum(xs)")),
    plain_test("total_test", "assert total == 10", 1),
    text("## Scale"),
    labelled(code("xs = xs + [1]\nk = k + 1"), "more"),
    answer(
        "scale",
        "rate = 1\ndef scale(x):\n" + textwrap.indent(SOLUTION.format("return k * x"), "    "),
    ),
    plain_test("scale_test", "assert scale(len(xs)) == 9", 2),
]
ANSWERS = {"total": "total = sum(xs)", "scale": "rate = 1\ndef scale(x):\n    return k * x * rate"}
SCRATCH = ["xs = [0]", "k = 5", "total = 0", "xs.pop()", "print(xs)", "import os", "rate = 2"]


@pytest.fixture
def homework(released_quiz, tmp_path):
    homework = Homework.within(released_quiz, tmp_path / "course")
    homework.put({"hw.ipynb": CELLS})
    homework.run("release hw")
    return homework


def finished(homework):
    return notebooks.parse_notebook(homework.work("hw", **ANSWERS), "hw.ipynb")


def hand_in(homework, student, notebook):
    homework.put({"hw.ipynb": json.dumps(notebook)}, homework.root / f"submitted/{student}/hw")


def test_a_mark_that_a_repair_cost_is_held_until_it_is_entered(homework):
    split, below, wrong = (finished(homework) for _ in range(3))
    split.cells[6].source = "xs = xs + [1]"
    split.cells.insert(7, code("k = k + 1"))
    below.cells[4].source += "\ntotal = None"
    wrong.cells[3].source = "total = 11"
    wrong.cells[4].source += "\nprint(total)"
    for student, notebook in dict(split=split, below=below, wrong=wrong).items():
        hand_in(homework, student, notebook)

    said = homework.run("grade hw")
    assert "'scale_test' earns 0, but 2 just as" in said
    assert "'total_test' earns 0, but 1" in homework.total("below")
    assert homework.total("wrong") == 2
    homework.run("confirm hw")
    assert "enter its mark in formgrader" in homework.total("split")

    homework.give(2, "hw", "scale_test", "split")
    homework.give(0, "hw", "total_test", "below")
    assert homework.formgrader().autograde("hw", "split")["success"]
    assert (homework.total("split"), homework.total("below")) == (3, 2)


def test_nbgraders_route_holds_it_too_and_a_problem_may_lack_its_set_up(quiz):
    for student, first, last in [("1", RIGHT, "size = None"), ("2", HALF_RIGHT, "pass")]:
        notebook = notebooks.parse_notebook(quiz.attempt(first, written=""), "quiz.ipynb")
        notebook.cells[3].source += f"\n{last}"
        del notebook.cells[0]
        quiz.collect({f"ann_{student}_1_quiz.ipynb": json.dumps(notebook).encode()})
        assert quiz.formgrader().autograde("quiz", student)["success"]
    assert "but 4 just as it was handed in" in quiz.total("1")
    assert quiz.total("2") == 1


@pytest.mark.parametrize("label", ["set_up", "helper", None])
def test_given_code_that_was_pasted_from_another_notebook_gives_no_final_zero(quiz, label):
    pasted = code("from math import fabs")
    if label:
        labelled(pasted, label)
        pasted.metadata.nbgrader.checksum = compute_checksum(pasted)
    else:
        pasted.metadata.released = as_released.stamp(pasted.source)
    attempt = quiz.attempt("def size(x):\n    return fabs(x)", written="")
    notebook = notebooks.parse_notebook(attempt, "quiz.ipynb")
    notebook.cells.insert(1, from_dict({**pasted, "id": "pasted"}))
    quiz.collect({"ann_1_1_quiz.ipynb": json.dumps(notebook).encode()})
    quiz.run("grade quiz")
    assert "but 4 just as it was handed in" in quiz.total()


@pytest.mark.parametrize(
    ("line", "is_merged", "mark", "held_at"),
    [
        ("print(add(xs))", False, 4, None),
        ("shown = add(xs)", False, 0, 4),
        ("add(xs)", True, 0, 4),
        ("print(add(xs))", True, 0, 4),
    ],
)
def test_a_line_of_a_test_that_acts_twice_gives_no_final_zero(line, is_merged, mark, held_at):
    test = plain_test("test", "add(xs)\nassert xs == [1]", 4)
    cells = [labelled(code("xs = []"), "set_up"), answer("add", SOLUTION.format("pass")), test]
    work = from_dict(form := blank_form(new_notebook(cells=cells)))
    work.cells[1].source = "def add(xs):\n    xs.append(1)"
    work.cells[2].source = test.source.replace("add(xs)", line)
    if is_merged:
        work.cells[1].source += "\n" + work.cells.pop().source
    unrepaired.attach(rebuilt := rebuild(work, form), work, form, [])
    runner().run(rebuilt)
    unrepaired.compare(rebuilt, runner().run)
    assert (marks(rebuilt), rebuilt.cells[-1].metadata.get("unrepaired")) == ([mark], held_at)


@pytest.mark.parametrize(("gives_marks", "more"), [(False, 4), (True, None)])
def test_a_looser_tolerance_in_a_read_only_cell_earns_no_mark(gives_marks, more):
    test = plain_test("test", "assert abs(n - 1) < TOL", 4)
    cells = [labelled(code("TOL = 1e-6"), "set_up"), answer("n", SOLUTION.format("pass")), test]
    work = from_dict(form := blank_form(new_notebook(cells=cells)))
    work.cells[0].source, work.cells[1].source = "TOL = 0.5", "n = 1.25"
    unrepaired.attach(rebuilt := rebuild(work, form), work, form, [], gives_marks=gives_marks)
    runner().run(rebuilt)
    unrepaired.compare(rebuilt, runner().run)
    assert (marks(rebuilt), rebuilt.cells[-1].metadata.get("unrepaired")) == ([0], more)


def edited_set_up(added, solution, test, *, gives_marks):
    """The rebuilt notebook, once run, of a student who added to a read-only cell."""
    set_up = labelled(code("import math\nxs = (1, 2)\nfor i in xs:\n    pass"), "set_up")
    cells = [set_up, answer("f", SOLUTION.format("pass")), test]
    work = from_dict(form := blank_form(new_notebook(cells=cells)))
    work.cells[0].source = f"# My copy\n{work.cells[0].source}{added}"
    work.cells[1].source = f"def f(x):\n    return {solution}"
    unrepaired.attach(rebuilt := rebuild(work, form), work, form, [], gives_marks=gives_marks)
    runner().run(rebuilt)
    return rebuilt


@pytest.mark.parametrize("gives_marks", [False, True])
@pytest.mark.parametrize("start", ["", "from course_lib.checks import Problem\nProblem\n"])
def test_a_converted_read_only_variable_gives_no_final_zero(start, gives_marks):
    test = plain_test("test", f"{start}assert f(0) == math.prod(xs) + 1", 4)
    rebuilt = edited_set_up("\nxs = list(xs)", "len(xs + [x])", test, gives_marks=gives_marks)
    unrepaired.compare(rebuilt, runner().run)
    assert (marks(rebuilt), rebuilt.cells[-1].metadata.get("unrepaired")) == ([0], 4)


def test_a_lost_mark_is_in_doubt_if_the_notebook_cannot_be_run_as_handed_in():
    def fail(notebook):
        raise CourseError("the test cell itself failed")

    rebuilt = edited_set_up(
        "\nxs = 0", "0", plain_test("test", "assert f(0)", 4), gives_marks=False
    )
    unrepaired.compare(rebuilt, fail)
    assert rebuilt.cells[-1].metadata.not_compared
    assert "unrepaired" not in rebuilt.cells[-1].metadata


@pytest.mark.parametrize(
    "added", ["\nys = []\nys.extend(xs)", "\nys = []\nfor i in xs:\n    ys += [i]"]
)
def test_an_addition_that_only_reads_the_given_data_runs(added):
    test = plain_test("test", "assert f(0) == [1, 2]", 4)
    assert marks(edited_set_up(added, "ys", test, gives_marks=False)) == [4]


def test_an_addition_after_a_semicolon_runs():
    cell = labelled(code("xs = [1]"), "set_up")
    copy = read_only.EditedCopy("xs = [1]; n = len(xs); m = n", cell, {"set_up": cell})
    assert copy.additions() == "n = len(xs)\nm = n"


def edit(cells, rng):
    """One of the things that students do to a notebook."""
    place = rng.choice([i for i, cell in enumerate(cells) if cell.cell_type == "code"])
    cell, elsewhere = cells[place], rng.randrange(len(cells) + 1)
    lines = cell.source.split("\n")
    cut = rng.randrange(len(lines) + 1)
    match rng.choice(["scratch", "type", "move", "copy", "paste", "delete", "split"]):
        case "scratch":
            cells.insert(elsewhere, code(rng.choice(SCRATCH)))
        case "type":
            cell.source = "\n".join([*lines[:cut], rng.choice(SCRATCH), *lines[cut:]])
        case "move":
            cells.insert(elsewhere, cells.pop(place))
        case "copy":
            cells.insert(elsewhere, from_dict({**cell, "id": f"copy-{rng.random()}"}))
        case "paste":
            cells.insert(elsewhere, code(cell.source))
        case "delete":
            del cells[place]
        case "split" if 0 < cut < len(lines):
            cell.source = "\n".join(lines[:cut])
            cells.insert(place + 1, code("\n".join(lines[cut:])))


def seen_to_pass(cells):
    """When every cell is run from the top. What was typed below a failing test still runs."""
    names, passed = {}, set()
    tests = {cell.source: notebooks.grade_id(cell) for cell in CELLS if notebooks.is_test(cell)}
    for cell in (cell for cell in cells if cell.cell_type == "code"):
        for piece in cell.source.split("\n") if notebooks.is_test(cell) else [cell.source]:
            with suppress(Exception):
                exec(piece, names)
                passed.update(tests[line] for line in piece.split("\n") if line in tests)
    return passed


def test_a_test_that_the_student_saw_pass_gives_no_final_zero(homework):
    rng, expected = random.Random(0), {}
    for student in map(str, range(int(os.environ.get("COURSE_EXAMPLES", 30)))):
        notebook = finished(homework)
        for _ in range(rng.randint(1, 3)):
            edit(notebook.cells, rng)
        hand_in(homework, student, notebook)
        expected[student] = seen_to_pass(notebook.cells)
    homework.run("grade hw")
    rows = homework.rows()
    final = [student for student in expected if rows[student]["total"]]
    columns = {"total_test": "total_problem", "scale_test": "scale"}
    lost = [(who, t) for who in final for t in expected[who] if rows[who][columns[t]] == "0"]
    assert lost == []
    assert len(final) > 0.8 * len(expected)
