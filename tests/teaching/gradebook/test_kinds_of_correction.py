"""Which edits of a solution bear on a mark that is given by hand, and which must not."""

from copy import deepcopy

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from quiz import SOLUTION, cells, labelled

from course_lib.teaching.gradebook.basis import Basis
from course_lib.teaching.gradebook.graded_copies import bases
from course_lib.teaching.grading.edition import Edition, released_text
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


@pytest.mark.parametrize(("question", "is_held"), [("Sum `data`.", True), ("Add 1 and 2.", False)])
def test_an_earlier_test_may_give_a_tested_problem_its_data(question, is_held):
    later = [text("sum", f"## Problem 4\n{question}"), answer(new_code_cell, "total")]
    later.append(labelled(new_code_cell("assert total"), "total_test", points=1))
    then, now = (
        Edition.of(blank_form(new_notebook(cells=deepcopy([*cells, *later]))), {})
        for cells in (source(), edited(("plain", "data = [-3]", "data = [5]")))
    )
    assert bool(then.changes_to(now, "total_test")) == is_held


def test_the_indentation_of_code_in_a_question_is_part_of_it():
    then, now = (
        edited(("ask", "mean.", f"mean.\n```\nfor x in xs:\n    pass\n{indent}k += 1\n```"))
        for indent in ("", "    ")
    )
    assert held(then, now) == (["written"], ["written"])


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
        ([("size_test", "def _check", "data = [0]\ndef _check")], "0", True),
        ([("size_test", "two", "2")], "a random number", False),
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


@pytest.mark.parametrize(
    ("test", "old"), [("size_test", "def _check"), ("plain", "assert size(-3)")]
)
def test_any_test_may_overwrite_a_variable_that_only_the_student_defines(test, old):
    then, now = (edited((test, old, f"{name} = theirs[1:]\n{old}")) for name in ("theirs", "ours"))
    assert held(then, now) == ([], ["written"])
    released = blank_form(new_notebook(cells=deepcopy(then)))
    for cell in released.cells:
        cell.source = released_text(cell)
    edition = Edition.of(blank_form(new_notebook(cells=then)), {})
    assert Edition.of(released, {}).problems == edition.problems


@pytest.mark.parametrize("line", ["assert theirs.pop()", "del theirs[0]", "assert centre(theirs)"])
def test_a_test_may_change_a_variable_without_assigning_to_it(line):
    then, now = (edited(("plain", "data = [-3]", first)) for first in (line, "assert theirs"))
    assert held(then, now) == ([], ["written"])


@pytest.mark.parametrize(
    ("name", "text"), [("below", "text below the answer"), ("calc", "the question")]
)
def test_full_marks_outlast_only_a_change_below_the_answer(name, text):
    def basis(source):
        question = questions_for_markers(blank_form(new_notebook(cells=source)))["written"]
        return Basis("file", "words", "context", 6, None, question)

    then, now = basis(source()), basis(edited((name, "mean", "mode")))
    assert then.reworded(now, 5) == text
    assert then.is_still(now, 6) == (name == "below")


@pytest.mark.parametrize("above", [[], [answer(new_code_cell, "plot")]])
def test_the_mark_scheme_of_a_task_is_its_model_answer_but_for_its_items(quiz, above):
    def model(mean, marks):
        scheme = f"It is {mean}.\n\n| item | marks |\n| - | - |\n| a | {marks} |\n| b | 2 |"
        task = text("task", f"Find it.\nBEGIN MARK SCHEME\n{scheme}\nEND MARK SCHEME")
        task.metadata.nbgrader.update(task=True, points=6)
        return edition(quiz, [*above, task]).model("task")

    assert model("2/3", 3) == model("2/3", 4) != model("1/3", 4)


def test_a_closing_line_holds_only_lost_marks_and_a_withdrawn_demand_holds_them_too(quiz):
    def write(intro, end, rubric="kind"):
        why = answer(new_markdown_cell, "written", "", f"So.\n\n**Rubric**\n\nBe {rubric}.", 6)
        quiz.write(
            [
                text("intro", f"# Quiz\n{intro}"),
                text("ask", "## Problem 1\nFind the mean."),
                why,
                text("bye", end),
            ]
        )
        quiz.run("release quiz")

    write("Give variances too.", "Hand in by Friday.")
    work = quiz.attempt(code=None)
    quiz.collect({"ann_1_1_quiz.ipynb": work, "bob_2_2_quiz.ipynb": work})
    quiz.run("grade quiz"), quiz.mark(4), quiz.mark(6, student="2")
    write("Give no variance.", "Hand in by Friday.", "content with the mean")
    assert "both the prose and the model answer, rubric or points" in quiz.total()
    write("Give variances too.", "Hand in by Monday."), quiz.run("grade quiz")
    assert "before text below the answer changed" in quiz.total()
    assert quiz.total("2") == 6
