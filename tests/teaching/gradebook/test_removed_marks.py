"""What a marker entered does not vanish with its cell, or with the id that it was filed under."""

import pytest
from nbgrader.api import Grade
from own_sets import plain_test
from quiz import HALF_RIGHT, cells

from course_lib.teaching.gradebook.removed_marks import put_by


def renamed():
    source = cells()
    source[3].metadata.nbgrader.grade_id = "size_check"
    source[5].metadata.nbgrader.grade_id = "reason"
    return source


def test_an_override_is_given_up_only_for_a_student_who_is_named(marked):
    marked.mark(3, "size_test")
    source = renamed()
    source[1].source += " Mind the sign."
    marked.write(source), marked.hand_in(2, HALF_RIGHT), marked.run("grade quiz")
    marked.mark(5, "reason")
    assert "Still held" in marked.run("confirm quiz")
    assert "'size_test' was marked by hand with 3" in str(marked.total())
    assert "No longer held" in marked.run("confirm quiz size_test 1")
    assert marked.total() == 1 + 5


def test_extra_credit_is_awaited_even_under_a_waiver(marked):
    marked.mark(5, extra_credit=2)
    marked.write(renamed()), marked.run("grade quiz"), marked.mark(5, "reason")
    assert "extra credit of 2" in str(marked.total())
    marked.run("waive quiz reason --full-marks")
    assert "extra credit of 2" in str(marked.total())
    marked.mark(6, "reason", extra_credit=2), marked.run("confirm quiz written 1")
    assert marked.total() == 4 + 6 + 2


def test_a_grade_id_that_returns_does_not_undo_a_later_mark(marked):
    marked.write(renamed()), marked.run("grade quiz"), marked.mark(2, "reason")
    marked.write(cells()), marked.run("grade quiz")
    assert "may have changed since it was marked" in str(marked.total())


def test_an_override_holds_the_mark_though_no_cell_takes_the_place_of_its_own(marked):
    marked.mark(3, "size_test")
    marked.write([cell for cell in cells() if cell.id != "size_test"])
    said = marked.run("grade quiz")
    assert "course confirm quiz size_test 1" in said
    assert "the set no longer has it" in str(marked.total())


def test_splitting_an_overridden_test_holds_more_than_the_part_that_keeps_its_id(marked):
    marked.mark(3, "size_test")
    source = cells(parts=(0.5, 0.5))
    source.insert(4, plain_test("negative", "assert size(-2) == 2", 3))
    marked.write(source)
    said = marked.run("grade quiz")
    assert "1 ann held 5 / 6 held" in " ".join(said.split()) and "course mark" not in said
    assert "Next, settle" in said
    marked.mark(1, "size_test")
    assert "part of it may now be in 'negative'" in str(marked.total())
    marked.run("confirm quiz size_test 1")
    assert marked.total() == 1 + 3 + 5


def test_an_override_and_extra_credit_follow_the_file_to_another_id(marked):
    marked.mark(3, "size_test"), marked.mark(5, extra_credit=1)
    (marked.root / "submitted/1").rename(marked.root / "submitted/2")
    marked.run("grade quiz"), marked.mark(5, student="2")
    assert str(marked.total("2")).count("when it was filed under 1") == 2
    marked.mark(3, "size_test", "2"), marked.run("confirm quiz written 2")
    assert marked.total("2") == 3 + 5


def test_a_resubmission_does_not_hand_an_override_to_a_classmate_with_the_same_file(marked):
    same = (marked.root / "submitted/1/quiz/quiz.ipynb").read_bytes()
    marked.collect({"bo_2_7_quiz.ipynb": same}, "--lms-has-due-date")
    marked.run("grade quiz"), marked.mark(5, student="2"), marked.mark(3, "size_test")
    marked.collect({"ann_1_8_quiz.ipynb": marked.attempt(HALF_RIGHT)}, "--lms-has-due-date")
    assert marked.total("2") == 4 + 5


@pytest.mark.parametrize(
    ("automatic", "manual", "extra", "expected"),
    [(1, 0, None, True), (4, 4, None, False), (None, 3, 0, False), (None, 3, 1, True)],
)
def test_a_mark_that_repeats_the_automatic_one_is_no_override(automatic, manual, extra, expected):
    grade = Grade(auto_score=automatic, manual_score=manual, extra_credit=extra)
    assert put_by(grade, None, None)["is_exception"] == expected
