"""How problems and cells are named to people, and found by what people type."""

import pytest
from own_sets import Homework, answer, plain_test, text, written
from quiz import CONFIG, SOLUTION, labelled

from course_lib.errors import CourseError
from course_lib.teaching.gradebook.problems import descriptions, find_problem
from course_lib.teaching.sets.rubrics import questions

CODE = SOLUTION.format("x = 1")
CELLS = [
    text("## Problem 1. Odds (2 marks)"),
    answer("odds", CODE),
    plain_test("odds_test", "assert x == 1", 2),
    text("## Problem 10: A study"),
    answer("plot", CODE, points=1),
    written("says", 1),
    text("## Problem 2 Proofs"),
    written("first", 1),
    written("second", 1),
]


@pytest.fixture
def hw(tmp_path):
    (tmp_path / "nbgrader_config.py").write_text(CONFIG)
    (hw := Homework(tmp_path)).put({"hw.ipynb": CELLS})
    return hw


def test_cells_under_one_heading_are_told_apart(hw):
    problem_set = hw.course.problem_set("hw")
    assert list(descriptions(problem_set).values()) == [
        "Problem 1. Odds [odds]",
        "Problem 10: A study (code) [plot]",
        "Problem 10: A study (text) [says]",
        "Problem 2 Proofs [first]",
        "Problem 2 Proofs (part 2) [second]",
    ]
    assert questions(problem_set)[0].title == "Problem 10: A study"


def test_a_problem_is_found_by_any_name_that_it_goes_by(hw):
    problem_set = hw.course.problem_set("hw")
    for wanted in ("Problem 1", "problem1", "1", "Odds", "odds_test", "Problem 1. Odds [odds]"):
        assert find_problem(problem_set, wanted) == ["odds_test"]
    for wanted in ("Problem 10", "a study", "Problem 10: A study"):
        assert find_problem(problem_set, wanted) == ["plot", "says"]
    assert find_problem(problem_set, "Problem 10: A study (text)") == ["says"]
    for wanted in ("Problem", "Problem 3", ""):
        with pytest.raises(CourseError, match="no problem called"):
            find_problem(problem_set, wanted)


def test_a_number_that_two_problems_share_is_refused(hw):
    hw.put({"hw.ipynb": [*CELLS, text("## Problem 1. Again"), written("again", 1)]})
    with pytest.raises(CourseError, match=r"several.*\n.*\[odds\]\n.*\[again\]$"):
        find_problem(hw.course.problem_set("hw"), "Problem 1")


@pytest.mark.parametrize(
    "cell, named",
    [
        (plain_test("open", "### BEGIN HIDDEN TESTS\nassert x", 1), "the cell 'open'"),
        (answer("open", "### BEGIN SOLUTION\nx = 1"), "the cell 'open'"),
        (labelled(text("=== BEGIN MARK SCHEME ===\nSo."), "open"), "the cell 'open'"),
        (text("Say why.\n" + CODE), "the cell that starts 'Say why.'"),
    ],
)
def test_a_fault_in_a_region_names_its_notebook_and_cell(hw, capsys, cell, named):
    hw.put({"more.ipynb": [written("other", 1), cell]})
    hw.run("release hw", 2)
    said = capsys.readouterr().err
    assert named in said and "more.ipynb" in said


def test_a_heading_covers_its_subheadings_and_no_other_problem(hw):
    headings = dict(
        a="# Homework 1\n## Problem 1. Odds\nProve it.\n## Hint\nTry.",
        b="### Discussion\n```python\n# Simulate\n```",
        c="---\n## Evidence",
        d="### Discussion",
        e="## Part 2\n### Question 2",
        f="### Question 3",
    )
    cells = [cell for name in headings for cell in (text(headings[name]), written(name, 1))]
    hw.put({"hw.ipynb": cells})
    problem_set = hw.course.problem_set("hw")
    for wanted, found in {"1": "ab", "Odds": "ab", "Evidence": "cd", "Question 2": "e"}.items():
        assert find_problem(problem_set, wanted) == [*found]
    for wanted in ("Discussion", "2"):
        with pytest.raises(CourseError, match="several"):
            find_problem(problem_set, wanted)


def test_a_headings_number_is_not_taken_for_a_like_grade_id(hw):
    first = [text("## Problem 1. Odds"), written("problem2", 1), written("odds", 1)]
    second = [text("## Problem 2"), written("problem3", 1)]
    hw.put({"hw.ipynb": [*first, *second, text("### Problem 2 (b)"), written("b", 1)]})
    problem_set = hw.course.problem_set("hw")
    assert find_problem(problem_set, "problem 2") == ["problem3", "b"]
    assert find_problem(problem_set, "problem2") == ["problem2"]
    assert find_problem(problem_set, "problem 1: odds") == ["problem2", "odds"]
    for wanted in ("Problem2", "Odds"):
        with pytest.raises(CourseError, match="several"):
            find_problem(problem_set, wanted)
