"""What a marker entered does not vanish when its cell gets another grade id."""

from quiz import HALF_RIGHT, cells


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
    assert "No longer counted" in marked.run("confirm quiz size_check 1")
    assert marked.total() == 1 + 5


def test_extra_credit_is_awaited_even_under_a_waiver(marked):
    marked.mark(5, extra_credit=2)
    marked.write(renamed()), marked.run("grade quiz"), marked.mark(5, "reason")
    assert "extra credit of 2" in str(marked.total())
    marked.run("waive quiz reason --full-marks")
    assert "extra credit of 2" in str(marked.total())
    marked.mark(6, "reason", extra_credit=2)
    assert marked.total() == 4 + 6 + 2


def test_a_grade_id_that_returns_does_not_undo_a_later_mark(marked):
    marked.write(renamed()), marked.run("grade quiz"), marked.mark(2, "reason")
    marked.write(cells()), marked.run("grade quiz")
    assert "may have changed since it was marked" in str(marked.total())
