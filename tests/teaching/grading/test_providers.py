"""No repair gives a student marks for the set's own code, or for a function that they borrowed."""

import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_notebook, new_output
from nbgrader.utils import determine_grade
from own_sets import answer, plain_test, text
from quiz import RIGHT, SOLUTION
from running import runner

from course_lib.teaching import notebooks
from course_lib.teaching.grading import solved, unrepaired, worked_for_them
from course_lib.teaching.grading.marking_run import run_for_marks
from course_lib.teaching.grading.matching import Matching
from course_lib.teaching.grading.providers import Providers
from course_lib.teaching.grading.rebuild import blank_form, rebuild

WRONG = "def size(x):\n    return x"
OURS = "def size(x):\n    y = -x\n    return max(x, y)"
ANSWER, TEST, GIVEN, NEXT = 1, 2, 4, 5


def form_with(given, starter=""):
    size = "def size(x):\n    ### BEGIN SOLUTION\n    return abs(x)\n    ### END SOLUTION"
    first = [text("## Size"), answer("size", size), plain_test("t", "assert size(-1) == 1", 4)]
    second = [answer("z", starter + SOLUTION.format("z = 2")), plain_test("u", "assert z == 2", 1)]
    return blank_form(new_notebook(cells=[*first, text("## Use it"), code(given), *second]))


def graded(source, edit, given=OURS, starter=""):
    """The first test's mark, whether it is held, and the notes."""
    work = from_dict(form := form_with(given, starter))
    work.cells[ANSWER].source = source or form.cells[ANSWER].source
    edit(work.cells)
    unrepaired.attach(notebook := rebuild(work, form), work, form, [])
    worked_for_them.attach(notebook, work, form)
    run_for_marks(notebook, runner(), None)
    test = next(cell for cell in notebook.cells if notebooks.grade_id(cell) == "t")
    is_held = bool(solved.doubt(test) or test.metadata.get("unrepaired"))
    return determine_grade(test)[0], is_held, " ".join(notebooks.notes(notebook))


def copy_test(cells):
    passed = [new_output("stream", text="")]
    cells.append(from_dict({**cells[TEST], "id": "copy", "outputs": passed}))


def delete_test(cells):
    del cells[TEST]


def move_answer(cells):
    cells.append(cells.pop(ANSWER))


def comment(cells):
    cells[GIVEN].source = OURS.replace("    y =", "    # negated\n    y =")


def lose_labels(cells):
    comment(cells)
    cells[:] = [(code if c.cell_type == "code" else text)(c.source) for c in cells]


def redo_at_the_end(cells):
    cells.append(code(RIGHT))
    copy_test(cells)


@pytest.mark.parametrize(
    ("source", "edit"),
    [
        (WRONG, copy_test),
        (WRONG, delete_test),
        (None, comment),
        (None, lose_labels),
        (WRONG + " -", move_answer),
        (RIGHT.replace("size", "sise"), move_answer),
        (WRONG, move_answer),
    ],
)
def test_the_sets_later_version_earns_nothing(source, edit):
    assert graded(source, edit)[:2] == (0, False)


@pytest.mark.parametrize(("source", "edit"), [(RIGHT, move_answer), (WRONG, redo_at_the_end)])
def test_their_own_version_below_it_is_final(source, edit):
    assert graded(source, edit)[:2] == (4, False)


@pytest.mark.parametrize(
    ("source", "next_answer", "mark"),
    [
        (None, OURS, 0),
        (WRONG, OURS.replace("-x", "0 - x"), 0),
        (WRONG, f"{OURS}\n{RIGHT}", 4),
    ],
)
def test_the_starter_code_of_a_later_answer_earns_nothing(source, next_answer, mark):
    def edit(cells):
        cells[NEXT].source = f"{next_answer}\nz = 2"
        copy_test(cells)

    assert graded(source, edit, given="k = 1", starter=f"{OURS}\n")[:2] == (mark, False)


@pytest.mark.parametrize(
    ("source", "place", "line", "is_held"),
    [
        (WRONG, TEST, "from math import fabs as size", True),
        (WRONG, TEST, "from theirs import *", True),
        (WRONG + " -", ANSWER, "from theirs import *", True),
        (RIGHT, ANSWER, "from theirs import *", False),
        (RIGHT, TEST, "from math import *", False),
        ("from theirs import size", ANSWER, "", False),
    ],
)
def test_an_import_that_replaces_their_def_is_held(source, place, line, is_held):
    def edit(cells):
        cells.insert(place, code(line))
        cells.insert(0, code("open('theirs.py', 'w').write('size = abs');"))

    assert graded(source, edit, given="k = 1")[:2] == (4, is_held)


def test_a_broken_answer_is_final_though_the_sets_later_version_ran():
    assert graded(WRONG + " -", lambda c: c[GIVEN].update(execution_count=1))[:2] == (0, False)


def test_their_version_that_may_not_have_run_is_held():
    assert graded(f"1 / 0\n{WRONG}", move_answer)[:2] == (4, True)


@pytest.mark.parametrize(
    ("edit", "is_held"),
    [
        (lambda cells: cells[NEXT].update(source="size = abs\nz = 2"), True),
        (lambda cells: cells.insert(NEXT, code("size = abs")), True),
        (lambda cells: cells[NEXT].update(source=f"{RIGHT}\nz = 2"), False),
        (lambda cells: cells.insert(TEST + 1, code("size = abs")), False),
    ],
)
def test_a_function_that_a_later_problem_borrows_is_held(edit, is_held):
    assert graded(None, edit, given="k = 1")[:2] == (4, is_held)


def test_the_notes_say_where_the_answer_was():
    said = graded(None, lambda cells: cells[GIVEN].update(source=f"k = 1\n{RIGHT}"), "k = 1")
    assert said == (4, False, "The answer 'size' is in a cell that the set gives.")
    said = graded(RIGHT, lambda cells: cells.insert(ANSWER, code(f"%%writefile a.py\n{WRONG}")))
    assert said == (4, False, "")


@pytest.mark.parametrize(
    ("given", "line", "is_held"),
    [
        ("k = 1", "from math import fabs as size", True),
        ("k = 1", "size = abs", True),
        ("k = 1", "from theirs import *", True),
        ("k = 1", RIGHT, False),
        ("size = abs", "", False),
    ],
)
def test_a_borrowed_function_is_held_if_the_tests_are_below_both_answers(given, line, is_held):
    form = form_with(given)
    form.cells.insert(NEXT, form.cells.pop(TEST))
    work = from_dict(form)
    work.cells[NEXT - 1].source = f"{line}\nz = 2"
    work.cells.insert(0, code("open('theirs.py', 'w').write('size = abs');"))
    run_for_marks(notebook := rebuild(work, form), runner(), None)
    test = next(cell for cell in notebook.cells if notebooks.grade_id(cell) == "t")
    assert (determine_grade(test)[0], bool(solved.doubt(test))) == (4, is_held)


def test_a_function_that_a_magic_replaces_is_held():
    def edit(cells):
        cells.insert(TEST, code("%run theirs.py"))
        cells.insert(0, code("open('theirs.py', 'w').write('size = abs');"))

    assert graded(WRONG, edit, given="k = 1")[:2] == (4, True)


@pytest.mark.parametrize(
    ("place", "line"), [(TEST + 1, "size = abs"), (NEXT + 1, "size = id(size)")]
)
def test_code_below_a_hint_and_a_wrapper_borrow_nothing(place, line):
    form = form_with("k = 1")
    form.cells.insert(TEST, text("Now run the check."))
    work = from_dict(form)
    work.cells.insert(place, code(line))
    assert not Providers(Matching(form, work.cells), "t").borrowed_at(place + 1)
