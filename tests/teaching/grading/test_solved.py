"""What the solution shows of a test decides a student's mark, or holds it."""

from math import inf, nan

import pytest
from own_sets import Homework, answer
from quiz import SOLUTION
from running import given, graded, marks, notebook_of, run, runner

from course_lib.checks.judges import Judging
from course_lib.errors import CourseError
from course_lib.teaching.grading import other_forms, solved

TWO_PROBLEMS = """
def _check():
    from course_lib.checks import Problem
    problems = [Problem(name, globals(), reread={}, hints={"no": "No."}) for name in "fg"]
    problems[0].example("one", {}, 1, view=len)
    problems[1].example("one", {}, 1, view=len)
    ### BEGIN HIDDEN TESTS
    problems[0].part("all", 1, lambda rng: {}, 1, lambda got: max(2 * got) > 3 and "no")
    problems[1].part("all", 1, lambda rng: {}, 1, lambda got: (0, 1) not in got and "no")
    ### END HIDDEN TESTS
    return sum(problem.result() or 0 for problem in problems)
_check()
"""
ANSWER = "import numpy as np\ndef f(): return {}\ndef g(): return {}"


def test_each_judge_of_a_cell_reads_the_solutions_form(released_quiz, tmp_path):
    homework = Homework.within(released_quiz, tmp_path / "course")
    solution = answer("f", SOLUTION.format(ANSWER.format("np.ones(1)", [(0, 1)])))
    homework.put({"hw.ipynb": [solution, graded(TWO_PROBLEMS)]})
    results = dict(ann=([2], [(0, 0)]), bo=([1], "np.array([[0, 1]])"), cy=("[np.nan]", [(0, 1)]))
    homework.run("release hw")
    for student, result in results.items():
        work = homework.work("hw", f=ANSWER.format(*result))
        homework.put({"hw.ipynb": work.decode()}, homework.root / f"submitted/{student}/hw")
    homework.run("grade hw")
    assert "one verdict on the result as it came" in homework.total("ann")
    assert homework.total("bo") == 2
    assert "passed a result with a NaN" in homework.total("cy")


@pytest.mark.parametrize(
    ("is_right", "solution", "theirs", "expected"),
    [
        ("np.all(r[1:] != r[:-1])", "[0, 1, 0]", "np.array([0, 0, 1])", "held"),
        ("(0, 1) in r", "np.array([[0, 1]])", "[(0, 0)]", "held"),
        ("all(0 < x for x in r)", "[1, 2]", "np.array([[1], [2]])", 2),
        ("r.sum() == 2", "np.ones(2)", "[1, 1]", 2),
        ("np.sum(r == 1) == 2", "np.ones(2)", "[1, 1]", 2),
    ],
)
def test_a_verdict_on_a_converted_result_is_checked(is_right, solution, theirs, expected):
    def notebook(result):
        test = (
            "import numpy as np\nfrom course_lib.checks import Problem\n"
            "problem = Problem('f', globals(), reread={}, hints={'no': 'No.'})\n"
            f"problem.part('all', 2, lambda rng: {{}}, 1, lambda r: not ({is_right}) and 'no')\n"
            "problem.result()"
        )
        return notebook_of([f"import numpy as np\ndef f(): return {result}", graded(test)])

    runner().run(ours := notebook(solution))
    runner().run(work := solved.stamped(notebook(theirs), solved.learn(ours)))
    other_forms.compare(work, runner().run, [ours])
    assert ("held" if solved.doubt(work.cells[-1]) else marks(work)[0]) == expected


@pytest.mark.parametrize(
    ("solution", "theirs", "is_held"),
    [
        (1.0, inf, True),
        (-inf, inf, True),
        (nan, -inf, True),
        (-inf, -inf, False),
        (inf, 1.0, False),
    ],
)
def test_a_pass_on_a_non_finite_value_that_the_solution_lacks(solution, theirs, is_held):
    (ours := Judging(None)).verdict("part", lambda _: None, [solution])
    (judging := Judging(ours.learnt())).verdict("part", lambda _: None, [theirs])
    assert bool(judging.passed_non_finite) == is_held


def after(solution, theirs):
    """What is known of a test whose last line is `x`, and that test as graded."""
    cells = [given("import numpy as np"), graded("x")]
    known = solved.learn(run(cells[0], f"x = {solution}", cells[1]))
    set_up, test = solved.stamped(notebook_of(cells), known).cells
    return known, run(set_up, f"x = {theirs}", test).cells[-1]


@pytest.mark.parametrize(
    ("solution", "theirs", "meant"),
    [
        ("np.float64(2)", "np.float64(0)", 0),
        ("2.0", "np.float32(0.5)", 0.5),
        ("2", "np.array(1)", 1),
        ("2", "np.array([0])", 0),
        ("2", "np.float64('nan')", 0),
        ("2", "-2", 0),
        ("2.0", "float('nan')", 0),
        ("2", "np.float64('inf')", 0),
        ("2.0", "np.int64(2)", None),
        ("np.float64(0.3)", "np.float64(0.3)", None),
    ],
)
def test_a_number_that_nbgrader_takes_for_full_marks_is_in_doubt(solution, theirs, meant):
    known, test = after(solution, theirs)
    assert solved.marks_meant(test) == meant and bool(solved.doubt(test)) == (meant is not None)
    if solution == "np.float64(2)":
        with pytest.raises(CourseError, match=r"float\(\.\.\.\)"):
            solved.refuse_numpy_marks(known)
    else:
        solved.refuse_numpy_marks(known)


@pytest.mark.parametrize(
    ("solution", "theirs", "is_held"),
    [
        ("2", "np.array([0, 0])", True),
        ("np.float64(0.4)", "0.4", True),
        ("2", "0.4", False),
        ("'a'", "2", False),
        ("True", "np.False_", True),
        ("np.True_", "False", True),
        ("np.ones(2) == 1", "np.arange(2) == 1", True),
        ("True", "np.True_", False),
        ("False", "False", False),
        ("dict(fit=True)", "dict(fit=False)", False),
    ],
)
def test_a_last_line_that_is_read_otherwise_than_the_solutions(solution, theirs, is_held):
    _, test = after(solution, theirs)
    solved.note_doubts(notebook_of([test]))
    assert bool(solved.doubt(test)) == is_held


def test_arithmetic_on_a_result_is_refused_with_the_reason(released_quiz, tmp_path, capsys):
    homework = Homework.within(released_quiz, tmp_path / "course")
    test = TWO_PROBLEMS.replace("result() or 0", "result() / 1")
    test = test.replace("Problem(name,", "Problem('f',").replace("(0, 1) not in", "1 not in")
    homework.put(
        {"hw.ipynb": [answer("f", SOLUTION.format(ANSWER.format([1], [(0, 1)]))), graded(test)]}
    )
    homework.run("release hw", status=2)
    assert "problem.result() is None there" in capsys.readouterr().err
