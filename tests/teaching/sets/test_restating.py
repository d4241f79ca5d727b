"""Sets whose problems are dropped, moved or reweighted, or whose chapters are left out."""

import shutil
from copy import deepcopy
from zipfile import ZipFile

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from quiz import CONFIG, HALF_RIGHT, SOLUTION, Quiz, cells, labelled
from support import ROOT

from course_lib.teaching import notebooks
from course_lib.teaching.grading.questions import questions
from course_lib.teaching.sets.restating import lasting, restate


@pytest.fixture
def ps1():
    return notebooks.read_notebook(ROOT / "solutions/ps1/ps1.ipynb")


def text(notebook):
    return "\n".join(notebooks.visible(cell.source) for cell in notebook.cells)


def named(notebook, grade_id):
    return next(cell for cell in notebook.cells if notebooks.grade_id(cell) == grade_id)


def without(notebook, name):
    return new_notebook(cells=[c for c in deepcopy(notebook.cells) if not c.id.startswith(name)])


def test_a_set_that_is_right_stays_as_it_is(ps1):
    before = deepcopy(ps1)
    assert restate([ps1]) == [] and ps1 == before


def test_dropping_a_problem(ps1):
    assert restate([short := without(ps1, "which_die")]) == []
    assert "worth 27 marks: 15 for four functions, which" in text(short)
    assert named(short, "map_weights_question").source.startswith("## Problem 3. Ridge")
    assert named(short, "map_weights_test").source.startswith("# Run this cell to check problem 3.")
    assert "your formula from problem 3 " in text(short) and "Problem 7" not in text(short)


def test_dropping_the_investigation_takes_it_out_of_the_instructions(ps1):
    restate([short := without(ps1, "investigation")])
    assert "investigation" not in text(short) and "answers are marked by hand" in text(short)
    assert lasting(short.cells)[0].source == lasting(ps1.cells)[0].source


def test_a_reference_to_a_dropped_problem_is_reported_and_changes_no_question(ps1):
    (doubt,) = restate([short := without(ps1, "map_weights")])
    assert "investigation_question" in doubt and "from an omitted problem to" in text(short)
    assert questions(short).items() <= questions(ps1).items()


def test_correcting_a_reference_does_change_the_question(ps1):
    before, asked = questions(ps1), named(ps1, "investigation_question")
    asked.source = asked.source.replace("problem 4", "problem 5")
    assert questions(ps1)["investigation"] != before["investigation"]


def test_a_second_problem_of_the_same_number(ps1):
    ps1.cells[5:5] = [new_markdown_cell("## Problem 3. Ours")]
    restate([ps1])
    headings = [c.source.split(".")[0] for c in ps1.cells if c.source.startswith("## Problem")]
    assert headings == [f"## Problem {number}" for number in range(1, 9)]


def test_reweighting(ps1):
    before, test = questions(ps1), named(ps1, "logistic_objective_test")
    test.source = test.source.replace('"ordinary data", 2', '"ordinary data", 0.5')
    for name, points in [("logistic_objective_test", 1.5), ("investigation", 1), ("written", 10)]:
        named(ps1, name).metadata.nbgrader.points = points
    restate([ps1])
    for words in [
        "30.5 marks: 16.5 for five functions, which are marked automatically, 4 for an "
        "investigation of real data, and 10 for a written answer. From",
        "The objective (1.5 marks)",
        "- ordinary data (0.5)\n- very large margins (1)\n\n",
        "**In the code cell** (1 mark):",
        "Review a report (10 marks)",
    ]:
        assert words in text(ps1)
    assert "Each part is worth" not in text(ps1) and questions(ps1) == before


def test_numbers_may_run_on_through_several_notebooks(ps1):
    first, second = new_notebook(cells=ps1.cells[:5]), new_notebook(cells=ps1.cells[8:])
    assert restate([second, first]) == []
    assert second.cells[0].source.startswith("## Problem 2.") and "worth 27 marks" in text(first)


def test_another_courses_notebook_is_left_alone():
    asked = new_markdown_cell("## Problem 8. Odds (3 marks)\nAs in problem 2.")
    foreign = new_notebook(cells=[asked, cells()[-1]])
    before = deepcopy(foreign)
    assert restate([foreign]) == [] and foreign == before


def test_marks_stand_and_students_see_nothing_stale(tmp_path, monkeypatch):
    set_up, question, size, test, why, written = cells()
    opening = labelled(new_markdown_cell("# Quiz\nIt is worth 12 marks."), "opening")
    first = labelled(new_markdown_cell("## Problem 1. Easy (2 marks)"), "first")
    easy = labelled(new_markdown_cell(SOLUTION.format("Yes.")), "easy", solution=True, points=2)
    question.source = "## Problem 2. Size (4 marks)\n[Read](/course/book/part3/evidence.html#a)"
    why.source = "## Problem 3. Why (6 marks)\nExplain problem 2."
    (tmp_path / "solutions/quiz").mkdir(parents=True)
    (tmp_path / "nbgrader_config.py").write_text(CONFIG)
    quiz = Quiz(tmp_path)
    quiz.write([opening, set_up, first, easy, question, size, test, why, written])
    quiz.run("release quiz"), quiz.hand_in(1, HALF_RIGHT), quiz.run("grade quiz"), quiz.mark(5)
    assert quiz.total() == 6

    quiz.write([opening, set_up, why, written, question, size, test])
    (tmp_path / "_toc.yml").write_text("root: book/index")
    (tmp_path / "_config.yml").write_text("title: Odds and Ends")
    (tmp_path / "site").mkdir()
    monkeypatch.setattr("course_lib.publishing.build.current_book", lambda _: tmp_path / "site/a")
    quiz.run("release quiz")
    said = quiz.run("bundle week.zip")
    assert "quiz needs what _toc.yml leaves out: chapter 12" in said
    assert "rename their bayesian-learning/" in said
    with ZipFile(tmp_path / "week.zip") as bundle:
        assert bundle.read("odds-and-ends/README.md").startswith(b"# Odds and Ends\n")
        (given,) = (bundle.read(n).decode() for n in bundle.namelist() if n.endswith("quiz.ipynb"))
    assert "worth 10 marks" in given and "Problem 1. Why" in given and "/course/" not in given

    quiz.run("grade quiz"), quiz.run("feedback quiz")
    assert quiz.total() == 6
    page = (tmp_path / "feedback/1/quiz/quiz.html").read_text(encoding="utf-8")
    assert "Problem 1. Why" in page and "Problem 3" not in page and "evidence.html" not in page


def test_marks_lost_with_the_given_code_of_a_dropped_problem_are_held(quiz):
    set_up, question, size, test, _, written = cells()
    first = labelled(new_markdown_cell("## Problem 1. Why (6 marks)"), "first")
    helper = labelled(new_code_cell("def larger(a, b):\n    return max(a, b)"), "helper")
    question.source = "## Problem 2. Size (4 marks)"
    (quiz.root / "gradebook.db").unlink()
    shutil.rmtree(quiz.root / "exercises")
    quiz.write([set_up, first, helper, written, question, size, test])
    quiz.run("release quiz")
    quiz.hand_in(1, "def size(x):\n    return larger(x, -x)")
    quiz.write([set_up, question, size, test])
    quiz.run("release quiz"), quiz.run("grade quiz")
    assert "another edition" in str(quiz.total())
