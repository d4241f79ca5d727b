"""Canvas shows an extension only by not flagging an upload that came after the due date.

Nobody writes an answer, so the work earns 4. It is due at noon on the 20th, and a day costs 10%.
"""

import shutil
from datetime import UTC, datetime

import pytest
from quiz import Quiz
from support import zipped

from course_lib.teaching.gradebook.extending import deny_extension, grant_extension
from course_lib.teaching.gradebook.lateness import Deadline
from course_lib.teaching.gradebook.lms_due_dates import keep_due_date
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.terms import set_terms
from course_lib.teaching.intake.collect import collect
from course_lib.teaching.intake.handing_in import enter_time

ANN, CY = "ann_1_10", "cy_LATE_3_21"


def download(quiz, day, *uploads):
    """Each upload has answers of its own."""
    entries = {
        f"{each}_quiz.ipynb": quiz.attempt(f"size = abs  # {each.split('_')[-1]}", "")
        for each in uploads
    }
    collect(quiz.course, "quiz", zipped(quiz.root / "a.zip", entries, (2025, 1, day, 9, 0, 0)))


def change(quiz, how, student, *more):
    with open_gradebook(quiz.course) as gradebook:
        how(quiz.course, gradebook, "quiz", student, *more)


def penalty(quiz, student="2"):
    """Or why it is unknown."""
    with open_gradebook(quiz.course) as gradebook:
        gradebook.update_or_create_student(student)
        submission = gradebook.update_or_create_submission("quiz", student)
        found = Deadline(quiz.course, gradebook, "quiz").assess(submission, 4)
    return found.remark if found.penalty is None else found.penalty


def january(day):
    return datetime(2025, 1, day, 9, tzinfo=UTC)


@pytest.fixture(scope="module")
def graded(released_quiz, tmp_path_factory):
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("term") / "course"))
    with open_gradebook(quiz.course) as gradebook:
        set_terms(gradebook, "quiz", datetime(2025, 1, 20, 12, tzinfo=UTC), 10)
    return quiz.root


@pytest.mark.parametrize(
    ("first", "second", "is_a_sign"),
    [
        ([CY, "bob_LATE_2_20"], [CY, "bob_2_20"], True),  # the flag is taken back
        ([], [CY, "bob_2_30"], True),  # it is numbered after a late file
        (["di_4_11"], ["di_4_11", "bob_2_20", CY], True),  # the first download lacked it
        (["bob_2_20"], [CY, "bob_2_20"], False),
    ],
)
def test_a_sign_of_an_extension_outlasts_a_resubmission(term, first, second, is_a_sign):
    download(term, 22 if first else 19, ANN, *first), download(term, 23, ANN, *second)
    assert penalty(term) == 0
    download(term, 27, ANN, CY, "bob_LATE_2_40")
    change(term, enter_time, "2", january(26))
    assert "gives more time" in penalty(term) if is_a_sign else penalty(term) == 2.4
    change(term, grant_extension, "2", 5)
    assert penalty(term) == 0.4


def test_an_unflagged_file_does_not_meet_an_entered_deadline_that_it_came_after(term):
    change(term, grant_extension, "5", 1)  # before any work of theirs came
    download(term, 22, ANN, CY), download(term, 29, ANN, CY, "bob_2_30", "ed_5_31")
    change(term, deny_extension, "1"), change(term, deny_extension, "2")
    assert penalty(term, "1") == 0
    assert "may have come after the deadline" in penalty(term)
    assert "may have come after the deadline" in penalty(term, "5")
    change(term, grant_extension, "2", 3)
    assert penalty(term) == 0
    change(term, enter_time, "3", january(22)), download(term, 30, ANN, CY, "di_LATE_4_25")
    change(term, enter_time, "4", january(24))
    assert "may have come after the deadline" in penalty(term)


@pytest.mark.parametrize("others", [[], ["ed_LATE_5_22"]])
def test_a_download_in_which_every_flag_has_vanished_shows_nothing_of_new_work(term, others):
    download(term, 22, ANN, CY, *others)
    download(term, 29, ANN, "bob_2_30", *(each.replace("_LATE", "") for each in [CY, *others]))
    assert penalty(term, "1") == 0 and "may not have the due date" in penalty(term)
    assert "may not have the due date" in penalty(term, "3") if others else penalty(term, "3") == 0


def test_an_upload_that_is_no_notebook_is_a_sign_too(term):
    files = {f"{CY}_quiz.ipynb": term.attempt(), "bob_2_30_quiz.pdf": b"%PDF"}
    collect(term.course, "quiz", zipped(term.root / "a.zip", files, (2025, 1, 27, 9, 0, 0)))
    (folder := term.root / "submitted/2/quiz").mkdir(parents=True)
    (folder / "quiz.ipynb").write_bytes(term.attempt())
    change(term, enter_time, "2", january(26))
    assert "gives more time" in penalty(term)


def test_when_most_flags_vanish_the_rest_wait_for_the_due_date(term):
    download(term, 25, ANN, "cy_LATE_3_21", "di_LATE_4_22", "bob_LATE_2_23")
    change(term, enter_time, "2", january(24))
    assert penalty(term) == 1.6
    download(term, 26, ANN, "cy_3_21", "di_4_22", "bob_LATE_2_23")
    assert "due date may have moved" in penalty(term)
    with open_gradebook(term.course) as gradebook:
        set_terms(gradebook, "quiz", datetime(2025, 1, 22, 12, tzinfo=UTC), 10)
    assert penalty(term) == 0.8


def test_keeping_the_due_date_settles_vanished_flags_for_the_class(term):
    late = [CY, "di_LATE_4_22", "ed_LATE_5_23", "bob_LATE_2_24", "flo_LATE_6_25"]
    download(term, 25, ANN, *late)
    for student, day in [("3", 21), ("2", 24), ("6", 24)]:
        change(term, enter_time, student, january(day))
    download(term, 26, ANN, "cy_3_21", "di_4_22", "ed_5_23", "bob_LATE_2_24", "flo_6_25")
    assert "`course release quiz --keep-due-date`" in penalty(term)
    with open_gradebook(term.course) as gradebook:
        keep_due_date(gradebook, "quiz")
    assert [penalty(term, student) for student in "132"] == [0, 0.4, 1.6]
    assert "`course handed-in quiz 4 TIME`" in penalty(term, "4")
    assert "gives more time" in penalty(term, "6")  # it came after a file that is still flagged
