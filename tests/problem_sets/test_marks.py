"""Test the tests: run each problem's own test cell on right, blank and wrong answers."""

import re
import tomllib
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from problem_cells import COURSE, PROBLEMS, cells, every_problem, run

from course_lib.checks import CheckFailed, Problem, seeds
from course_lib.teaching import notebooks
from course_lib.teaching.demo import simulate

ANSWERS = Path(__file__).parent / "answers"
WRONG = {name: tomllib.loads((ANSWERS / f"{name}.toml").read_text()) for name in COURSE.sets()}


def points(name, problem):
    return cells("source", name)[f"{problem}_test"].metadata.nbgrader.points


def second_answer(name, problem):
    return simulate.answers_in(ANSWERS / f"{name}.py")[problem]


@every_problem
def test_right_answers_earn_full_marks_whatever_the_seed(name, problem):
    model, second = cells("source", name)[problem].source, second_answer(name, problem)
    for seed, answer in [("another course", model), ("", second)]:
        with seeds.secret(seed):
            assert run("source", name, problem, answer) == points(name, problem)
        assert run("release", name, problem, answer) is None


def nudged(rng, value):
    """`value`, a few last bits away. A function has what it takes and returns nudged.

    Whole numbers stay as they are, since they may be labels, counts or probabilities of 0 and 1.
    """
    if callable(value):
        return lambda *arguments: nudged(rng, value(*nudged(rng, arguments)))
    if isinstance(value, tuple | list):
        return type(value)(nudged(rng, item) for item in value)
    if np.asarray(value).dtype != float:
        return value
    steps = rng.integers(-4, 5, np.shape(value)) * (value != np.round(value))
    return value * (1 + steps * np.finfo(float).eps)


@every_problem
def test_no_mark_depends_on_the_last_bit(name, problem):
    elsewhere = partial(nudged, np.random.default_rng(0))
    model, second = cells("source", name)[problem].source, second_answer(name, problem)
    for secret, answer in [("one", model), ("two", second)]:
        with seeds.secret(secret):
            assert run("source", name, problem, answer, elsewhere) == points(name, problem)
        assert run("release", name, problem, answer, elsewhere) is None


def test_nudging_exposes_a_tie():
    def marks(answer):
        problem = Problem("best", {"best": answer}, reread={})
        problem.compare_with(np.argmax)
        problem.part("ties", 1, lambda rng: dict(scores=np.full(3, rng.random())))
        return problem.result()

    assert marks(np.argmax) == 1
    assert marks(nudged(np.random.default_rng(0), np.argmax)) == 0


@every_problem
def test_the_blank_earns_nothing(name, problem):
    blank = cells("release", name)[problem].source
    assert run("source", name, problem, blank) == 0
    with pytest.raises(CheckFailed, match="not answered yet"):
        run("release", name, problem, blank)


@every_problem
def test_remembered_outputs_earn_nothing(name, problem):
    """An answer that knows the visible examples by heart, and otherwise guesses one of them."""
    answer = f"""{cells("source", name)[problem].source}
solve, known, learning = {problem}, {{}}, True

def {problem}(*arguments):
    key = repr([a for a in arguments if not callable(a)])
    if learning:
        known[key] = solve(*arguments)
    return known.get(key, [*known.values()][-1])

{cells("release", name)[f"{problem}_test"].source}
learning = False
"""
    assert run("source", name, problem, answer) == 0


@pytest.mark.usefixtures("recwarn")  # the wrong answers overflow and divide by zero
@pytest.mark.parametrize(
    ("name", "problem", "mistake"),
    [(name, problem, mistake) for name, problem in PROBLEMS for mistake in WRONG[name][problem]],
)
def test_wrong_answers_lose_marks_and_get_their_hint(name, problem, mistake):
    wrong = WRONG[name][problem][mistake]
    right = second_answer(name, problem)
    assert right.count(wrong["edit"][0]) == 1
    answer = right.replace(*wrong["edit"])
    marks = run("source", name, problem, answer)
    if "at_most" in wrong:  # a random answer that is only just wrong in some of the parts
        assert marks <= wrong["at_most"]
    else:
        assert marks == pytest.approx(wrong["marks"], abs=0.005)  # so a third may be written 0.33
    assert marks < points(name, problem)
    hints = {part.mistake: part.hint for part in marks.report.parts}
    assert mistake in hints or mistake.startswith("_")
    if wrong.get("visible", True):
        with pytest.raises(CheckFailed) as failure:
            run("release", name, problem, answer)
        if f"{mistake}=" in notebooks.visible(cells("source", name)[f"{problem}_test"].source):
            assert hints[mistake] in " ".join(str(failure.value).split())


@every_problem
def test_each_problem_has_three_named_mistakes_under_test(name, problem):
    assert sum(not mistake.startswith("_") for mistake in WRONG[name][problem]) >= 3


@every_problem
def test_the_question_lists_the_parts_that_are_marked(name, problem):
    marks = run("source", name, problem, cells("release", name)[problem].source)
    question = cells("source", name)[f"{problem}_question"].source
    assert f"({points(name, problem):g} marks)" in question
    assert all(f"- {part.kind} ({part.marks:g})" in question for part in marks.report.parts)


@every_problem
def test_the_question_states_its_accuracy(name, problem):
    question = cells("source", name)[f"{problem}_question"].source
    assert re.search(r"(?m)(^|[.?!] )\*\*Accuracy\*\*", question)


def is_marked_by_hand(cell, cell_type):
    return cell.cell_type == cell_type and notebooks.is_answer(cell) and notebooks.is_graded(cell)


@pytest.mark.parametrize("name", COURSE.sets())
def test_the_shape_of_a_set(name):
    source = cells("source", name)
    tests = [source[f"{problem}_test"] for at, problem in PROBLEMS if at == name]
    transfer = [cell for cell in tests if "transfer" in cell.metadata.get("tags", [])]

    def worth(some):
        return sum(cell.metadata.nbgrader.points for cell in some)

    assert worth(filter(notebooks.is_marked, source.values())) == pytest.approx(30)
    assert len(tests) >= 4
    assert worth(transfer) >= worth(tests) / 2
    for key in ("written", "investigation_text"):
        assert is_marked_by_hand(source[key], "markdown")
        assert "**Rubric**" in source[key].source
    assert not any(cell.get("outputs") for cell in source.values())


@pytest.mark.parametrize("name", COURSE.sets())
def test_the_investigation_draws_a_plot_and_is_then_discussed(name, monkeypatch):
    source = cells("source", name)
    assert is_marked_by_hand(source["investigation"], "code")
    assert list(source).index("investigation") < list(source).index("investigation_text")
    monkeypatch.chdir(COURSE.notebook("source", name).parent)
    monkeypatch.setattr(plt, "show", lambda: None)
    namespace = {}
    with plt.rc_context():
        for cell in notebooks.read_notebook(COURSE.notebook("source", name)).cells:
            if cell.cell_type == "code" and not notebooks.is_test(cell):
                plt.close("all")
                exec(re.sub(r"(?m)^%.*", "", cell.source), namespace)
            if notebooks.grade_id(cell) == "investigation":
                break
        drawn = [axes for number in plt.get_fignums() for axes in plt.figure(number).axes]
        plt.close("all")
    assert any(axes.has_data() for axes in drawn)
