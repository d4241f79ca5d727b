"""Giving everyone the marks for a flawed problem, or dropping it."""

import pytest
from nbformat.v4 import new_code_cell
from own_sets import written
from quiz import HALF_RIGHT, Quiz, cells, labelled
from support import nbgrader, table

from course_lib.teaching.gradebook.marks import Waiver
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.gradebook.waivers import changed_since_waived, waive


def mark_and_maximum(quiz, student="1"):
    row = quiz.rows()[student]
    return float(row["total"]), float(row["out_of"])


def test_a_waiver_comes_before_the_penalty_outlasts_new_work_and_can_be_undone(marked):
    marked.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    marked.run("waive quiz written --full-marks")
    again = marked.attempt(HALF_RIGHT, "Another answer.")
    marked.collect({"ann_LATE_1_2_quiz.ipynb": again, "bo_2_3_quiz.ipynb": marked.attempt()})
    marked.run("grade quiz"), marked.run("handed-in quiz 1 '2025-01-21 13:00 UTC'")
    assert mark_and_maximum(marked) == pytest.approx((0.8 * (1 + 6), 10))
    assert mark_and_maximum(marked, "2") == (10, 10)
    assert "out of 4" in marked.run("waive quiz Why --drop")
    assert mark_and_maximum(marked) == pytest.approx((0.8, 4))
    marked.run("waive quiz written --undo")
    assert "handed in anew" in marked.total() and "Awaits a mark" in marked.total("2")


def test_every_route_knows_of_a_dropped_problem(marked, capsys):
    marked.run("waive quiz size --drop")
    (marked.root / "in.csv").write_text("Student,ID,quiz (7)\nPoints Possible,,10\nAnn,1,\n")
    marked.run("export quiz --into in.csv --output out.csv", 2)
    assert "but 6 here, without what was dropped" in capsys.readouterr().err
    assert "was dropped" in marked.run("export quiz --into in.csv --output out.csv --rescale")
    assert [row["quiz (7)"] for row in table(marked.root / "out.csv")] == ["8.33"]

    nbgrader(marked.root, "export")
    (row,) = table(marked.root / "grades.csv")
    assert (float(row["score"]), float(row["max_score"])) == (5, 6)

    marked.run("feedback quiz"), marked.run("report quiz")
    page = (marked.root / "feedback/1/quiz/quiz.html").read_text("utf-8")
    assert "5 / 6" in page and "This problem was dropped" in page
    assert "waived: dropped" in (marked.root / "reports/quiz.html").read_text("utf-8")


def test_extra_credit_stays_with_full_marks(marked):
    marked.mark(2, extra_credit=1)
    marked.run("waive quiz written --full-marks")
    assert marked.total() == 4 + 6 + 1
    marked.run("waive quiz written --drop")
    assert marked.total() == 4


def test_a_waiver_does_not_lapse_unnoticed(marked):
    marked.run("waive quiz size --full-marks")
    source = cells()
    source[3].metadata.nbgrader.grade_id = "size_check"
    marked.write(source)
    marked.run("grade quiz")
    assert "course waive quiz size_test --undo" in marked.total()
    marked.run("feedback quiz")
    assert "not final" in (marked.root / "feedback/1/quiz/quiz.html").read_text("utf-8")
    marked.run("waive quiz size_test --undo")
    assert marked.total() == 9


def test_a_waiver_from_before_the_set_was_removed_holds_the_mark(marked):
    with open_gradebook(marked.course) as gradebook:
        waive(marked.course, gradebook, "quiz", "written", Waiver.FULL_MARKS)
        gradebook.remove_assignment("quiz")
    marked.run("release quiz"), marked.run("grade quiz"), marked.mark(5)
    assert "removed from the gradebook" in str(marked.total())
    marked.run("waive quiz written --full-marks")
    assert marked.total() == 4 + 6


def test_what_is_refused(marked, capsys):
    marked.run("waive quiz written --drop")
    for command, why in [
        ("sise --drop", "Size [size]\n  Why [written]"),
        ("size --undo", "nothing to undo"),
        ("size --drop", "no marks at all"),
    ]:
        marked.run(f"waive quiz {command}", 2)
        assert why in capsys.readouterr().err
    assert mark_and_maximum(marked) == (4, 4)


def test_a_cell_added_under_a_waived_heading_does_not_count_unnoticed(marked):
    marked.run("waive quiz Why --full-marks")
    marked.write([*cells(), written("more", 2)])
    marked.run("grade quiz"), marked.mark(1, "more"), marked.run("confirm quiz")
    assert "changed since it was waived" in str(marked.total())
    marked.run("waive quiz Why --full-marks")
    assert marked.total() == 4 + 6 + 2
    marked.run("waive quiz more --undo")
    assert marked.total() == 4 + 6 + 1


@pytest.mark.parametrize(
    ("points", "is_split", "is_changed"),
    [((4, 6), True, True), ((1, 9), False, True), ((1, 6), False, False), ((8, 12), False, False)],
)
def test_part_of_a_cell_that_was_waived_by_name_does_not_count_unnoticed(
    quiz, points, is_split, is_changed
):
    source = cells(parts=(0.5, points[0] - 0.5), written=points[1])
    if is_split:
        source.insert(4, labelled(new_code_cell("assert size(-2) == 2"), "negative", points=3))
    with open_gradebook(quiz.course) as gradebook:
        waive(quiz.course, gradebook, "quiz", "size_test", Waiver.FULL_MARKS)
        quiz.write(source)
        outline = Outline.of(Quiz(quiz.root).course.problem_set("quiz"))
        assert bool(changed_since_waived(gradebook, outline)) == is_changed
