"""A copy of our code that only a formatter has touched is ours."""

import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell, new_notebook
from own_sets import answer, plain_test
from quiz import SOLUTION

from course_lib.teaching import notebooks
from course_lib.teaching.grading import as_released, formatting
from course_lib.teaching.grading.matching import same_text
from course_lib.teaching.grading.rebuild import blank_form, rebuild


@pytest.mark.parametrize(
    ("ours", "theirs", "is_same"),
    [
        ("f(u'a',.5,1E3) #why", 'f(\n    "a",\n    0.5,\n    1e3,\n)  # why', True),
        ("def f():\n  ''' Do it. '''", 'def f():\n    """Do it."""', True),
        ("%time f()\nx = !ls\ny=1", "%time f()\nx = !ls\ny = 1", True),
        ("%time f(1)", "%time f(2)", False),
        ("x = 1", "x = 1.0", False),
        ("x = 'a b'", "x = 'ab'", False),
        ("x = 1  # n = ?", "x = 1  # n = 5", False),
    ],
)
def test_only_layout_may_differ(ours, theirs, is_same):
    assert same_text(ours, theirs) == is_same


def test_a_formatted_test_gets_no_note():
    cells = [answer("n", SOLUTION.format("n = 1")), plain_test("t", "assert n==1,'no'", 1)]
    work = from_dict(form := blank_form(new_notebook(cells=cells)))
    work.cells[1].metadata.nbgrader.checksum = "of the released text"
    work.cells[1].source = 'assert n == 1, "no"'
    assert not notebooks.notes(rebuild(work, form))


def test_a_formatted_cell_of_an_earlier_edition_is_untouched():
    cell = new_code_cell("xs = [1, 2]", metadata={"released": as_released.stamp("xs=[1,2]")})
    formatting.undo(work := new_notebook(cells=[cell]), ["xs=[1,3]", "xs=[1, 2]", "xs=[1,2]"])
    assert as_released.is_untouched(work.cells[0])
