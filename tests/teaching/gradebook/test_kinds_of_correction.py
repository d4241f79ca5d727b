"""Which edits of a solution bear on a mark that is given by hand, and which must not."""

from copy import deepcopy

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from quiz import SOLUTION, cells, labelled

from course_lib.teaching.gradebook.graded_copies import bases
from course_lib.teaching.grading.edition import Edition
from course_lib.teaching.grading.marked_questions import is_same_question, questions_for_markers
from course_lib.teaching.grading.rebuild import blank_form
from course_lib.teaching.sets.present_editions import present_editions

HIDDEN = "### BEGIN HIDDEN TESTS\nassert size(4) == 4\n### END HIDDEN TESTS"


def text(name, source):
    return labelled(new_markdown_cell(source), name)


def answer(kind, name, given="", model="So", points=None):
    return labelled(kind(given + SOLUTION.format(model)), name, solution=True, points=points)


def source():
    return [
        text("intro", "# Quiz\nGive the mean as a fraction."),
        labelled(new_code_cell("data = [1, 2]"), "set_up"),
        text("first", "## Problem 1\nWrite `size` for the mean."),
        *cells()[2:4],
        labelled(new_code_cell(f"data = [-3]\nassert size(-3) == 3\n{HIDDEN}"), "plain", points=1),
        text("ask", "## Problem 2\nDo as the comments say, with the mean."),
        labelled(new_code_cell("n = 3  # for the mean"), "given"),
        answer(new_code_cell, "calc", "# Print the mean.\n"),
        answer(new_markdown_cell, "written", "The mean:\n", "So.\n\n**Rubric**\n\nBe kind.", 6),
        text("below", "In your answer above, give the mean."),
        answer(new_code_cell, "check", "# Check the mean.\n"),
        text("next", "## Problem 3\nSay why the mean exists."),
        answer(new_markdown_cell, "last", points=1),
        text("bye", "Say what the mean is for."),
    ]


def edited(*edits):
    found = {cell.id: cell for cell in source()}
    for name, old, new in edits:
        assert old in found[name].source
        found[name].source = found[name].source.replace(old, new)
    return list(found.values())


def held(then, now):
    """Those whose question is another, and those whose lost marks are held in an old edition."""
    forms = [blank_form(new_notebook(cells=each)) for each in (then, now)]
    asked, editions = [*map(questions_for_markers, forms)], [Edition.of(f, {}) for f in forms]
    names = ["written", "last"]
    return (
        [name for name in names if not is_same_question(asked[0][name], asked[1][name])],
        [name for name in names if editions[0].changes_to(editions[1], name)],
    )


@pytest.mark.parametrize("name", ["ask", "given", "calc", "written", "below", "check"])
def test_all_that_students_see_in_a_problem_is_its_question(name):
    assert held(source(), edited((name, "mean", "mode"))) == (["written"], ["written"])


def test_text_after_the_last_answer_is_its_question_even_with_no_headings():
    then, now = (
        [c for c in each if not c.source.startswith("## ")]
        for each in (source(), edited(("bye", "mean", "mode")))
    )
    assert held(then, now) == (["last"], ["last"])


@pytest.mark.parametrize("name", ["intro", "first"])
def test_prose_outside_it_is_not(name):
    assert held(source(), edited((name, "mean", "mode"))) == ([], [])


@pytest.mark.parametrize("note", ["Erratum: n is 4.", "## Erratum\nn is 4."])
@pytest.mark.parametrize("place", [0, 6, 12, 15])
def test_a_note_may_come_or_go_outside_a_question(note, place):
    (noted := source()).insert(place, new_markdown_cell(note))
    assert held(source(), noted) == held(noted, source()) == ([], [])


@pytest.mark.parametrize(
    ("edit", "expected"),
    [(("plain", "data", "cases"), ["written"]), (("plain", "size(4) == 4", "size(5) == 5"), [])],
)
def test_a_test_that_overwrote_their_data_makes_another_edition(edit, expected):
    assert held(source(), edited(edit)) == ([], expected)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("plain", "-3) == 3", "-2) == 2"), ["written"]),
        (("plain", "4) == 4", "5) == 5"), []),
        (("size_test", "cases=2", "cases=3"), []),
    ],
)
def test_what_they_see_of_a_plain_test_in_the_problem_is_its_question(edit, expected):
    then, now = ([cell for cell in each if cell.id != "ask"] for each in (source(), edited(edit)))
    assert held(then, now) == (expected, expected)


def edition(quiz, source):
    quiz.write(source)
    problem_set = quiz.course.problem_set("quiz")
    return present_editions(problem_set, problem_set.files())["quiz"]


@pytest.mark.parametrize(("points", "rubric"), [(8, "kind"), (6, "sure of the variance")])
def test_prose_above_may_not_change_with_the_points_or_the_rubric(quiz, points, rubric):
    def changes(*edits):
        now = edited(("written", "kind", rubric), *edits)
        now[9].metadata.nbgrader.points = points
        return then.changes_to(edition(quiz, now), "written")

    then = edition(quiz, source())
    assert not changes()
    assert "rubric or points" in changes(("intro", "fraction", "fraction, and the variance"))[0]


@pytest.mark.parametrize(("name", "model"), [("last", ""), ("calc", "print(2)")])
def test_a_model_answer_counts_though_it_is_empty_or_has_no_points(quiz, name, model):
    marked = "written" if name == "calc" else name
    then, now = (edition(quiz, s).model(marked) for s in (source(), edited((name, "So", model))))
    assert then and now and then != now


@pytest.mark.parametrize(
    ("edits", "printed", "is_held"),
    [
        ([("plain", "data", "cases")], "1.5", True),
        ([("plain", "assert size(4) == 4", "data.clear()")], "nan", True),
        ([("plain", "data", "cases")], "-3", False),
        ([("size_test", "cases=2", "cases=3")], "a random number", False),
        ([], "a random number", False),
    ],
)
def test_lost_marks_are_held_if_a_corrected_test_alters_the_output(edits, printed, is_held):
    def basis(source, printed):
        graded = new_notebook(cells=deepcopy(source))
        graded.cells[8].outputs = [new_output("stream", text=printed)]
        return bases(graded, "the same file")["written"]

    then, now = basis(source(), "-3"), basis(edited(*edits), printed)
    assert then.is_still(now, score=2) != is_held and then.is_still(now, score=6)
