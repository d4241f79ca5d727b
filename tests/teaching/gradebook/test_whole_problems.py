"""A marker reads a whole problem, and any answer may point to a cell that the student added."""

import json
from copy import deepcopy

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from quiz import HALF_RIGHT, RIGHT, SOLUTION, cells, labelled
from support import ROOT

from course_lib.teaching import notebooks
from course_lib.teaching.gradebook.graded_copies import bases
from course_lib.teaching.grading.marked_questions import questions_for_markers
from course_lib.teaching.grading.rebuild import blank_form, rebuild
from course_lib.teaching.grading.run_with import run_with
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.sets.present_editions import present_editions


def text(source, name):
    return labelled(new_markdown_cell(source), name)


def code(name, points=None):
    return labelled(new_code_cell(SOLUTION.format("")), name, solution=True, points=points)


def prose(name):
    return labelled(new_markdown_cell(SOLUTION.format("")), name, solution=True, points=2)


def form_of(source):
    return blank_form(new_notebook(cells=source))


def seen(form, added=None, below="", **answers):
    work = deepcopy(form)
    for cell in work.cells:
        cell.source = answers.get(notebooks.grade_id(cell), cell.source)
    if added:
        work.cells.insert([cell.id for cell in work.cells].index(below) + 1, added)
    return bases(rebuild(work, form), json.dumps(work))


def held(then, now):
    return {name for name in then if not then[name].is_test and then[name].change_to(now[name], 1)}


@pytest.mark.parametrize(
    ("above", "part", "below", "expected"),
    [
        ("## Heights", "(b) Why?", "## Next", range(1, 6)),
        ("## Heights", "### (b) Why?", "## Next", range(1, 6)),
        ("## Problem 1", "### Why?", "## Problem 2", range(1, 6)),
        ("## Problem 1", "### Why?", "Be brief.", range(1, 8)),
        ("## Heights", "## Why?", "## Next", range(3, 6)),
        ("Print it.", "Why?", "Next.", range(3, 6)),
    ],
)
def test_a_problem_runs_from_its_heading_to_the_next(above, part, below, expected):
    source = [text("# Quiz", "title"), text(above, "ask"), code("a", 2), text(part, "part")]
    source += [prose("b"), code("check"), text(below, "next"), prose("c")]
    assert problem_span(source, 4) == expected


PARTS = [
    *cells(),
    text("## Heights\n(a) Print the mean.", "ask"),
    code("a", 2),
    text("(b) What does it show? Check that.", "part"),
    prose("b"),
    code("check"),
    text("## Hand in\nUpload it.", "bye"),
]
ANSWERS = dict(size=RIGHT, written="See the end.", a="print(1)", b="Much.", check="print(2)")


@pytest.mark.parametrize("changed", ["a", "b", "check"])
def test_a_change_anywhere_in_a_problem_holds_its_marks_and_no_other(changed):
    form = form_of(PARTS)
    assert held(seen(form, **ANSWERS), seen(form, **ANSWERS | {changed: "other"})) == {"a", "b"}


@pytest.mark.parametrize("kind", [new_code_cell, new_markdown_cell])
@pytest.mark.parametrize("below", ["size", "size_test", "a", "b", "bye"])
def test_an_added_cell_holds_every_mark_wherever_it_is(kind, below):
    form = form_of(PARTS)
    then, now = (seen(form, kind(each), below, **ANSWERS) for each in ("x = 1", "x = 2"))
    assert held(then, now) == {"written", "a", "b"}


def test_a_helper_of_a_tested_answer_holds_no_prose():
    form, answers = form_of(cells()), dict(size="def size(x):\n    return h(x)", written="So.")
    helpers = (new_code_cell(f"def h(x):\n    return {each}") for each in ("x", "abs(x)"))
    assert not held(*(seen(form, helper, "size", **answers) for helper in helpers))


def test_mending_a_function_of_a_shipped_set_keeps_the_mark_of_its_essay():
    form = blank_form(nbformat.read(ROOT / "solutions/ps1/ps1.ipynb", 4))
    first, *_, essay = (notebooks.grade_id(c) for c in form.cells if notebooks.is_answer(c))
    then, now = (seen(form, **{first: each, essay: "So."}) for each in (HALF_RIGHT, RIGHT))
    assert essay not in held(then, now)


@pytest.mark.parametrize(
    ("work", "automatic"),
    [
        (dict(), 0),
        (dict(a="print(1)"), 0),
        (dict(check="print(2)"), None),
        (dict(added=new_code_cell("print(2)"), below="check"), None),
    ],
)
def test_an_answer_is_blank_only_if_the_cells_that_share_its_marks_are(work, automatic):
    found = seen(form_of(PARTS), size=RIGHT, **work)
    assert (found["b"].automatic, found["written"].automatic) == (automatic, 0)


def test_given_code_below_an_answer_is_what_it_was_run_with():
    def given(source):
        problem = [text("## Mean\nWrite it.", "ask"), code("a", 2), new_code_cell(source)]
        return run_with(new_notebook(cells=[*cells(), *problem]), {})

    then, now = given("print(mean(x) + 1)"), given("print(mean(x))")
    assert then["a"] != now["a"] and then["written"] == now["written"]


def test_a_figure_in_a_file_is_part_of_the_question_that_shows_it():
    form = form_of([*cells(), text("## Graph\nWhich are independent? ![](g.png)", "q"), prose("b")])
    then, now = (questions_for_markers(form, {"g.png": each}) for each in ("red", "blue"))
    assert {name for name in then if then[name] != now[name]} == {"b"}


def test_marks_lost_under_another_model_answer_are_held_until_confirmed(marked):
    def correct(model):
        source = cells()
        source[-1].source = SOLUTION.format(model)
        marked.write(source)

    marked.mark(1)
    before = marked.total()
    correct("So.\n\n**Rubric**\n\nBe kind.")
    assert marked.total() == before
    correct("Not so.")
    assert "before its model answer changed" in str(marked.total())
    marked.run("grade quiz")
    assert "before its model answer changed" in str(marked.total())
    marked.run("confirm quiz")
    assert marked.total() == before


def test_a_comment_is_part_of_a_model_answer_unless_it_is_the_rubric(quiz):
    def digests(model):
        answer = code("a", 2)
        answer.source = SOLUTION.format(model)
        quiz.write([text("## Mean\nPrint it.", "ask"), answer])
        problem_set = quiz.course.problem_set("quiz")
        return present_editions(problem_set, problem_set.files())["quiz"].model("a")

    first = digests("print(mean)  # about 3.7")
    assert first != digests("print(mean)  # about 7.3")
    assert first == digests("print(mean)  # about 3.7\n#\n# Rubric: be kind.")


@pytest.mark.parametrize("heading", ["## Evenness", "## Q2.", "## Problem 2.1"])
def test_a_subheading_does_not_part_a_discussion_from_its_code(heading):
    source = [*cells()[:4], text(heading, "ask"), code("a"), text("### 2. Discussion", "part")]
    form = form_of([*source, prose("b")])
    assert held(seen(form, a="print(1)", b="So."), seen(form, a="print(2)", b="So.")) == {"b"}


def test_a_model_answer_includes_its_picture_and_needs_a_regrade_before_marking(quiz):
    source = cells()
    source[-1].source = SOLUTION.format("![](model.png)")
    (picture := quiz.root / "solutions/quiz/model.png").write_bytes(b"one")
    quiz.write(source), quiz.hand_in(1), quiz.run("grade quiz"), quiz.mark(0)
    assert quiz.total() == 4
    picture.write_bytes(b"another")
    assert "model answer changed" in quiz.total()
    quiz.run("mark quiz", status=2)
