"""Extensions that come before the work, or outlast nbgrader's rows.

Canvas's student 1 has 4 + 5, and hands in an hour late, which costs 10%.
"""

import shutil

import pytest
from quiz import Quiz

from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.terms import extend, set_terms
from course_lib.teaching.times import read_zoned_time, show

DUE = "2025-01-20 12:00 UTC"


@pytest.fixture(scope="module")
def late_quiz(marked_quiz, tmp_path_factory):
    quiz = Quiz(shutil.copytree(marked_quiz, tmp_path_factory.mktemp("late") / "course"))
    with open_gradebook(quiz.course) as gradebook:
        set_terms(gradebook, "quiz", read_zoned_time(DUE), 10)
    quiz.run("handed-in quiz 1 '2025-01-20 13:00 UTC'")
    return quiz.root


@pytest.fixture
def late(late_quiz, tmp_path):
    return Quiz(shutil.copytree(late_quiz, tmp_path / "course"))


def deadline(quiz, student):
    with open_gradebook(quiz.course) as gradebook:
        due = gradebook.find_assignment("quiz").duedate
        return show(OwnDeadlines(quiz.course, gradebook, "quiz").of(student, due))


@pytest.mark.parametrize(
    ("who", "more", "file", "student"),
    [
        ("'Bob Ray'", "--days 2", "Bob Ray_7_assignsubmission_file/quiz.ipynb", "Bob-Ray-7"),
        ("7", "--until '2025-01-22 12:00 UTC'", "raybob_7_2_quiz.ipynb", "7"),
    ],
)
def test_an_extension_awaits_the_work(late, who, more, file, student):
    assert "until 2025-01-22 12:00" in late.run(f"extend quiz {who} {more}")
    late.collect({file: late.attempt()})
    assert deadline(late, student) == "2025-01-22 12:00 UTC"
    assert late.total() == 8.1
    late.run(f"extend quiz {student} --days 1")
    assert deadline(late, student) == "2025-01-21 12:00 UTC"


def test_one_that_fits_nobody_holds_the_late_marks_that_it_may_change(late):
    assert "fits nobody" in late.run("extend quiz ann@x.edu --days 1")
    assert "An extension may be theirs" in late.total()
    assert "`course extend quiz ann@x.edu --absent`" in late.total()
    late.run("extend quiz ann@x.edu --absent")
    assert late.total() == 8.1
    (late.root / "lms.csv").write_text('Student,ID,SIS Login ID\n"Lee, Ann",1,ann@x.edu')
    late.run("accommodate --roster lms.csv")
    assert late.total() == 9
    late.run("extend quiz ann@x.edu --days 0")
    assert late.total() == 8.1


def test_an_extension_outlasts_the_removal_of_the_set_from_nbgraders_tables(late):
    with open_gradebook(late.course) as gradebook:
        extend(gradebook, "quiz", "1", 1), extend(gradebook, "quiz", "2", 3)
        gradebook.remove_assignment("quiz")
    late.run(f"release quiz --due '{DUE}'"), late.run("grade quiz"), late.mark(5)
    assert deadline(late, "2") == "2025-01-23 12:00 UTC"
    with open_gradebook(late.course) as gradebook:
        assert students_of(late.course, gradebook, "quiz") == ["1", "2"]
        extend(gradebook, "quiz", "2", 0)
    assert late.total() == 9
    with late.course.gradebook() as gradebook:  # taken back through nbgrader
        gradebook.find_submission("quiz", "1").extension = None
        gradebook.db.commit()
    assert late.total() == 8.1
