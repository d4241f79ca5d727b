"""A mark is held if a judge for arrays gave it to a list only because that is no array."""

import pytest
from own_sets import Homework, answer
from quiz import SOLUTION
from running import graded, run, runner

from course_lib.teaching.grading import judged_lists

TEST = """
from course_lib.checks import Problem
problem = Problem("f", globals(), reread={{}}, hints={{"wrong": "It is wrong."}})
problem.example("one", {{}}, 1, view=len)
### BEGIN HIDDEN TESTS
problem.part("all", 2, lambda rng: {{}}, 1, lambda got: None if {} else "wrong")
### END HIDDEN TESTS
problem.result()
"""
FOR_ARRAYS = "max(2 * got) < 3"


@pytest.mark.parametrize("rule", ["len(got + got) == 2", "isinstance(got, list)", "got.count(2)"])
def test_a_judge_for_lists_holds_nothing(rule):
    notebook, solution = (run("def f(): return [2]", graded(TEST.format(rule))) for _ in range(2))
    judged_lists.compare(notebook, [solution], runner().run)
    assert "fails_as_array" not in notebook.cells[-1].metadata


def test_a_wrong_list_is_held_and_a_right_one_is_not(released_quiz, tmp_path):
    homework = Homework.within(released_quiz, tmp_path / "course")
    solution = answer("f", SOLUTION.format("import numpy as np\ndef f(): return np.ones(1)"))
    homework.put({"hw.ipynb": [solution, graded(TEST.format(FOR_ARRAYS))]})
    homework.run("release hw")
    for student, result in [("ann", [2]), ("bo", [1])]:
        work = homework.work("hw", f=f"def f(): return {result}")
        homework.put({"hw.ipynb": work.decode()}, homework.root / f"submitted/{student}/hw")
    homework.run("grade hw")
    assert "its judge fails as an array" in homework.total("ann")
    assert homework.total("bo") == 2
