"""Work that is not where the set expects it still runs in its own order, or reaches a marker."""

import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_notebook
from own_sets import answer, plain_test, text, written
from quiz import SOLUTION, labelled

from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading.rebuild import blank_form, rebuild


def given(name, source="x = 1"):
    return labelled(code(source), name)


def form_of(cells):
    return blank_form(new_notebook(cells=cells))


def cell_of(notebook, name):
    return next(cell for cell in notebook.cells if notebooks.grade_id(cell) == name)


def awaits_a_marker(work, form, name="why"):
    return nbgrader_internals.score(cell_of(rebuild(work, form), name)) is None


def names_made(work, form):
    """By running the student's cells and the given ones from the top, past any blank."""
    names = {}
    for cell in rebuild(work, form).cells:
        if cell.cell_type == "code" and not notebooks.is_test(cell):
            exec(cell.source.replace("raise NotImplementedError()", "pass"), names)
    return names


def by_hand(is_code, name="why"):
    return answer(name, SOLUTION.format("pass"), 3) if is_code else written(name, 3)


@pytest.mark.parametrize("is_code", [False, True])
@pytest.mark.parametrize("mine", [text, code])
@pytest.mark.parametrize("place", [2, 3, 4, 5])
def test_work_anywhere_under_its_question_is_no_final_zero(is_code, mine, place):
    first = [text("## Why"), given("a"), given("b", "y = 2"), by_hand(is_code)]
    form = form_of([text("# Set"), *first, text("## How"), written("how", 1)])
    work = from_dict(form)
    assert not awaits_a_marker(work, form)
    work.cells.insert(place, mine("mine"))
    assert awaits_a_marker(work, form)


@pytest.mark.parametrize("is_code", [False, True])
def test_work_in_a_copy_of_another_answers_cell_is_no_final_zero(is_code):
    form = form_of([text("## How"), by_hand(is_code, "how"), text("## Why"), by_hand(is_code)])
    work = from_dict(form)
    work.cells[1].source = "first"
    assert not awaits_a_marker(work, form)
    work.cells.append(from_dict({**work.cells[1], "id": "copy", "source": "second"}))
    assert awaits_a_marker(work, form)
    assert notebooks.text_of(cell_of(rebuild(work, form), "how")).startswith("first")


def test_code_whose_grade_id_was_changed_is_no_final_zero():
    above = [answer("n", SOLUTION.format("n = 1")), plain_test("t", "assert n", 1), text("## Why")]
    work = form_of([*above, by_hand(True, "old")])
    work.cells[-1].source = "print(n)"
    assert awaits_a_marker(work, form_of([*above, by_hand(True)]))


def test_a_helper_of_another_answer_leaves_a_blank_blank():
    above = [text("## Both"), answer("n", SOLUTION.format("n = 1")), plain_test("t", "assert n", 1)]
    work = from_dict(form := form_of([*above, by_hand(True)]))
    work.cells.insert(1, code("helper = 1"))
    assert not awaits_a_marker(work, form)


@pytest.mark.parametrize("points", [None, 3])
@pytest.mark.parametrize("starter", ["rate = 2", "def rate():\n    return 2"])
def test_an_answer_below_its_blank_has_the_starter_code(starter, points):
    blank = f"{starter}\ndef f():\n    ### BEGIN SOLUTION\n    pass\n    ### END SOLUTION"
    work = from_dict(form := form_of([text("## F"), answer("f", blank, points)]))
    work.cells.append(code("def f():\n    return rate"))
    assert names_made(work, form)["f"]()


def test_a_given_cell_that_the_student_repeats_runs_again():
    form = form_of([given("data", "xs = [1, 2]"), answer("n", SOLUTION.format("n = 3"))])
    work = from_dict(form)
    work.cells[1:1] = [code("xs.pop()"), code("xs = [1, 2]")]
    assert names_made(work, form)["xs"] == [1, 2]


def test_a_copy_of_a_cell_that_uses_the_reference_is_dropped():
    source = "from course_lib import Beta"
    work = from_dict(form := form_of([given("beta", source), by_hand(True)]))
    work.cells.append(code(source))
    assert [cell.source for cell in rebuild(work, form).cells].count(source) == 1


def test_a_problem_that_moves_to_the_top_keeps_its_given_code():
    def problem(n):
        return [text(f"## {n}"), given(f"g{n}", f"x = {n}"), answer(f"a{n}", SOLUTION.format(""))]

    one, two = problem(1), problem(2)
    work = form_of([*one, *two])
    work.cells[2].source, work.cells[5].source = "first = x", "second = x"
    names = names_made(work, form_of([*two, *one]))
    assert (names["first"], names["second"]) == (1, 2)


@pytest.mark.parametrize("is_code", [False, True])
@pytest.mark.parametrize(("mine", "place"), [(text, 0), (text, 2), (text, 7), (code, 7)])
def test_work_far_from_its_question_is_no_final_zero(is_code, mine, place):
    first = [text("## N"), answer("n", SOLUTION.format("n = 1")), plain_test("t", "assert n", 1)]
    last = [text("## How"), written("how", 1)]
    work = from_dict(form := form_of([*first, text("## Why"), by_hand(is_code), *last]))
    work.cells[-1].source = "Like so."
    work.cells.insert(2, code("scratch = 1"))
    assert not awaits_a_marker(work, form)
    work.cells.insert(place + (place > 2), mine("because so"))
    assert awaits_a_marker(work, form)
    assert "because" in notebooks.text_of(cell_of(rebuild(work, form), "why"))


def two_written_problems():
    cells = [text("## Problem 1\nHow?"), written("how", 1), text("## Problem 2\nWhy?")]
    return form_of([text("# Set"), text("Answer both."), *cells, written("why", 3)])


@pytest.mark.parametrize("has_labels", [False, True])
def test_work_in_place_of_its_question_and_blank_reaches_its_marker(has_labels):
    work = from_dict(form := two_written_problems())
    work.cells[3].source = "Like so."
    work.cells[4:] = [text("because")]
    if not has_labels:
        work.cells = [text(cell.source) for cell in work.cells]
    assert "because" in notebooks.text_of(cell_of(rebuild(work, form), "why"))


@pytest.mark.parametrize(
    ("label", "is_shown"), [("## Problem 2", True), ("Q2:", True), ("Problem 21", False)]
)
def test_work_under_its_number_in_another_answer_is_no_final_zero(label, is_shown):
    work = from_dict(form := two_written_problems())
    work.cells[3].source = f"Like so, in 2 steps.\n\n{label}\nbecause"
    assert awaits_a_marker(work, form) == is_shown
