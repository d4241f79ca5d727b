"""A blank goes to a marker if its answer may be in another answer's cell."""

import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell, new_notebook
from own_sets import answer, plain_test, text, written
from quiz import SOLUTION

from course_lib.teaching import notebooks
from course_lib.teaching.grading.rebuild import blank_form, rebuild

STARTER = "# Put the number of sides in n.\n"


@pytest.mark.parametrize(
    ("name", "source", "awaits"),
    [
        ("a", "(a) Before. (b) After.", True),
        ("other", "Q2b: After.", True),
        ("other", "Q21: After.", False),
        ("n", "n = 6\n# It is the belief\n# after the data.", True),
        ("n", "n = 6\nprint('It is the belief after the data.')", True),
        ("n", 'n = 6  # Because / is "true division" in Python 3.', True),
        ("n", "n = 6\nprint(f'It is {n} because dice have {n} sides')", True),
        ("n", "n = 6  # 因为骰子有六个面", True),
        ("n", "n = 6  # np.mean(np.sum(rolls, axis=0))", False),
        ("n", f"{STARTER}n = 6  # a die", False),
    ],
)
def test_prose_in_another_answer(name, source, awaits):
    cells = [text("## Question 1"), written("other", 1), text("## Question 2")]
    cells += [answer("n", STARTER + SOLUTION.format("n = 6")), plain_test("t", "assert n", 1)]
    cells += [text("(a) Prior?"), written("a", 1), text("(b) Posterior?"), written("b", 1)]
    work = from_dict(form := blank_form(new_notebook(cells=cells)))
    next(cell for cell in work.cells if notebooks.grade_id(cell) == name).source = source
    assert (rebuild(work, form).cells[-1].source != form.cells[-1].source) == awaits


@pytest.mark.parametrize(("place", "awaits"), [(1, False), (4, True)])
def test_a_cell_that_they_added_to_the_problem_above_its_test(place, awaits):
    cells = [text("## Question 1"), written("other", 1), text("## Question 2")]
    cells += [answer("n", SOLUTION.format("n = 6")), plain_test("t", "assert n", 1)]
    cells.append(answer("plot", SOLUTION.format("plot(n)"), 2))
    work = from_dict(form := blank_form(new_notebook(cells=cells)))
    work.cells.insert(place, new_code_cell("plot(6)"))
    assert (rebuild(work, form).cells[-1].source != form.cells[-1].source) == awaits
