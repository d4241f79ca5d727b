"""A mark by hand is given to the output beside an answer too, and to what the answer points to."""

import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from quiz import HALF_RIGHT, RIGHT, SOLUTION, cells, labelled

from course_lib.teaching.demo import simulate
from course_lib.teaching.gradebook.graded_copies import bases
from course_lib.teaching.grading.rebuild import blank_form, rebuild
from course_lib.teaching.grading.run_with import run_with


def source(**changes):
    """After `written` comes `discussion`, which is read together with the code `table`."""
    return [
        *cells(**changes),
        labelled(new_markdown_cell("## Table\nPrint some sizes, and discuss them."), "ask"),
        labelled(new_code_cell(SOLUTION.format("")), "table", solution=True),
        labelled(new_markdown_cell(SOLUTION.format("")), "discussion", solution=True, points=6),
    ]


def seen(code=RIGHT, added=None, place=0):
    form = blank_form(new_notebook(cells=source()))
    work = blank_form(new_notebook(cells=source()))
    answers = dict(size=code, written="See the end.", table="print(size(-1))", discussion="Even.")
    for cell in work.cells:
        cell.source = answers.get(cell.id, cell.source)
    if added:
        work.cells.insert(place, added)
    return bases(rebuild(work, form), json.dumps(work))


def held(then, now, score=1):
    return {cell for cell in ("written", "discussion") if then[cell].change_to(now[cell], score)}


def photo(data):
    return new_markdown_cell("![](attachment:p)", attachments={"p": {"image/png": data}})


def test_earlier_code_bears_only_on_prose_that_is_read_with_output():
    assert held(seen(HALF_RIGHT), seen(RIGHT)) == {"discussion"}
    assert held(seen(), seen(added=new_code_cell(""), place=6)) == set()


@pytest.mark.parametrize(
    ("kind", "place"), [(photo, 0), (photo, 99), (new_markdown_cell, 3), (new_markdown_cell, 99)]
)
def test_an_answer_may_point_to_a_cell_that_the_student_added(kind, place):
    first, same, other = (seen(added=kind(text), place=place) for text in ("AAAA", "AAAA", "BBBB"))
    assert not held(first, same)
    assert "written" in held(seen(), first) and "written" not in held(seen(), first, score=6)
    assert "written" in held(first, other, score=6)


def test_a_name_at_the_top_is_no_work():
    assert not held(seen(), seen(added=new_markdown_cell("Ann Lee")))


def test_partners_have_the_same_answers_only_with_the_same_pictures(marked):
    work = json.loads(marked.attempt())
    work["cells"].insert(0, photo("AAAA"))
    marked.collect({"bob_2_2_quiz.ipynb": json.dumps(work).encode()})
    marked.run("partners 1 2"), marked.run("grade quiz")
    assert "work that differs" in str(marked.total("2"))


@pytest.mark.parametrize(
    ("changes", "is_same"),
    [
        (dict(set_up="UNIT = 2"), False),
        (dict(set_up="UNIT = 1  # a metre"), True),
        (dict(parts=(2, 2)), True),
    ],
)
def test_only_given_code_is_what_an_answer_was_run_with(changes, is_same):
    then, now = (run_with(new_notebook(cells=each), {}) for each in (source(), source(**changes)))
    assert (then == now) == is_same


def test_marks_lost_on_faulty_data_are_held_though_their_edition_has_the_right_data(quiz):
    data = quiz.root / "solutions/quiz/data.txt"
    ask = labelled(new_markdown_cell("## Show\nPrint `data.txt`."), "ask")
    show = labelled(new_code_cell(SOLUTION.format("")), "show", solution=True, points=6)
    data.write_text("1.6"), quiz.write([ask, show]), quiz.run("release quiz")
    answers = {"show": "print(open('data.txt').read())"}
    work = json.dumps(simulate.fill_in(quiz.course.notebook("release", "quiz"), answers)).encode()
    quiz.collect({"ann_1_1_quiz.ipynb": work, "bob_2_2_quiz.ipynb": work})
    data.write_text("16"), quiz.run("grade quiz"), quiz.mark(1, "show"), quiz.mark(6, "show", "2")
    data.write_text("1.6"), quiz.run("grade quiz")
    assert "marked before the given code or the set's files changed" in str(quiz.total())
    assert quiz.total("2") == 6
    quiz.run("confirm quiz")
    assert quiz.total() == 1
