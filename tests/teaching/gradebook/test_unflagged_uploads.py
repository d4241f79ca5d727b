"""Canvas shows an extension only by not flagging an upload that came after the due date.

Nobody writes an answer, so the work earns 4. It is due at noon on the 20th, and a day costs 10%.
"""

import shutil
from datetime import UTC, datetime

import pytest
from quiz import Quiz
from support import zipped

from course_lib.teaching.gradebook.extending import deny_extension, grant_extension, keep_deadline
from course_lib.teaching.gradebook.lateness import Deadline
from course_lib.teaching.gradebook.lms_due_dates import keep_due_date
from course_lib.teaching.gradebook.missing_work import MissingWork
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.people import Person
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
    late = [CY, "di_LATE_4_22", "flo_LATE_6_23"]  # so the class's date is in no doubt
    download(term, 22, ANN, *late), download(term, 29, ANN, *late, "bob_2_30", "ed_5_31")
    change(term, grant_extension, "1", 1), change(term, deny_extension, "2")
    assert penalty(term, "1") == 0
    assert "may have come after the deadline" in penalty(term)
    assert "may have come after the deadline" in penalty(term, "5")
    change(term, grant_extension, "2", 10)  # which ends after the download was made
    assert penalty(term) == 0
    change(term, grant_extension, "2", 3)
    assert "may have come after the deadline" in penalty(term)


@pytest.mark.parametrize("others", [[], ["ed_LATE_5_22"]])
def test_a_download_in_which_every_flag_has_vanished_shows_nothing_of_new_work(term, others):
    download(term, 22, ANN, CY, *others)
    download(term, 29, ANN, "bob_2_30", *(each.replace("_LATE", "") for each in [CY, *others]))
    assert "may not have the due date" in penalty(term)
    assert penalty(term, "1") == 0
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
    assert all("due date may have moved" in penalty(term, student) for student in "234")
    assert penalty(term, "1") == 0
    with open_gradebook(term.course) as gradebook:
        set_terms(gradebook, "quiz", datetime(2025, 1, 22, 12, tzinfo=UTC), 10)
    assert [penalty(term, student) for student in "1234"] == [0, 0.8, 0, 0]
    download(term, 27, ANN, "cy_3_21", "di_4_22", "bob_2_23", "ed_5_24", "flo_LATE_6_25")
    assert "due date may have moved" in penalty(term, "5")  # a second time


def test_keeping_the_due_date_settles_vanished_flags_for_the_class(term):
    late = [CY, "di_LATE_4_22", "ed_LATE_5_23", "bob_LATE_2_24", "flo_LATE_6_25"]
    download(term, 25, ANN, *late)
    for student, day in [("1", 19), ("3", 21), ("2", 24), ("6", 24)]:
        change(term, enter_time, student, january(day))
    download(term, 26, ANN, "cy_3_21", "di_4_22", "ed_5_23", "bob_LATE_2_24", "flo_6_25")
    assert "`course release quiz --keep-due-date`" in penalty(term)
    with open_gradebook(term.course) as gradebook:
        keep_due_date(term.course, gradebook, "quiz")
    assert [penalty(term, student) for student in "132"] == [0, 0.4, 1.6]
    assert "`course handed-in quiz 4 TIME`" in penalty(term, "4")
    assert "gives more time" in penalty(term, "6")  # it came after a file that is still flagged


@pytest.mark.parametrize(
    ("first", "second", "has_moved"),
    [
        ([CY, "di_LATE_4_22"], ["cy_3_30", "di_4_31"], True),  # both resubmit
        ([], ["cy_3_30", "di_4_31"], True),  # it moves before anyone is flagged
        ([CY], ["cy_3_21"], False),
        ([], ["cy_3_30", "di_4_31", "ed_LATE_5_32", "flo_LATE_6_33"], False),
    ],
)
def test_half_of_the_late_students_with_no_flag_put_the_due_date_in_doubt(
    term, first, second, has_moved
):
    download(term, 22, ANN, *first), download(term, 26, ANN, *second, "bob_LATE_2_40")
    change(term, enter_time, "2", january(24))
    if has_moved:
        assert all("may have moved" in penalty(term, student) for student in "23")
        change(term, grant_extension, "3", 7), change(term, grant_extension, "4", 7)
    assert [penalty(term, student) for student in "123"] == [0, 1.6, 0]


def test_a_kept_due_date_asks_for_the_time_of_all_after_the_last_file_that_met_it(term):
    first = [ANN, "flo_6_11", "gus_7_12", "bob_2_13"]
    download(term, 19, ANN), download(term, 22, *first)
    download(term, 27, *first, "cy_3_21", "di_4_22", "ed_LATE_5_23")
    said = penalty(term, "3")
    assert "such as 3 and 4" in said and said.index("course extend") < said.index("--keep-due-date")
    with open_gradebook(term.course) as gradebook:
        keep_due_date(term.course, gradebook, "quiz")
    assert penalty(term, "1") == 0 and "last upload that met it" in penalty(term, "6")
    for excused in "45":  # the one is known to be late, and the other is flagged
        change(term, enter_time, excused, january(20))
        assert "last upload that met it" in penalty(term, "6")
    change(term, enter_time, "7", january(20))
    assert penalty(term, "6") == 0 and "`course handed-in quiz 2 TIME`" in penalty(term)
    change(term, enter_time, "2", january(21))
    assert penalty(term) == 0.4


def test_a_flag_that_goes_with_the_courses_own_move_is_no_sign_of_more_time(term):
    download(term, 22, ANN, "bob_LATE_2_20", CY)
    with open_gradebook(term.course) as gradebook:
        set_terms(gradebook, "quiz", datetime(2025, 1, 24, 12, tzinfo=UTC), 10)
    download(term, 25, ANN, "bob_2_20", "cy_3_21", "di_LATE_4_30")
    download(term, 27, ANN, "bob_LATE_2_40", "cy_3_21", "di_LATE_4_30")
    change(term, enter_time, "2", january(26))
    assert penalty(term) == 0.8


@pytest.mark.parametrize(("name", "is_held"), [("results.csv", True), ("draws.csv", False)])
def test_late_data_counts_for_the_time_unless_the_notebook_writes_it(term, name, is_held):
    work = term.attempt("size = abs\nopen('draws.csv', 'w')", "See my results.")
    files = {f"{ANN}_quiz.ipynb": work, f"ann_LATE_1_20_{name}": b"1,2"}
    collect(term.course, "quiz", zipped(term.root / "a.zip", files, (2025, 1, 27, 9, 0, 0)))
    assert "may be late work" in penalty(term, "1") if is_held else penalty(term, "1") == 0


def test_missing_work_is_not_0_while_the_due_date_is_in_doubt(term):
    download(term, 22, ANN, CY, "di_LATE_4_22")
    download(term, 26, ANN, "cy_3_21", "di_4_22", "bob_LATE_2_40")
    with open_gradebook(term.course) as gradebook:
        person = Person({"quiz": "1"}, [], set())
        objections = MissingWork(term.course, gradebook, "quiz")
        assert any("moved" in each for each in objections._objections(*objections._members(person)))


def test_a_resubmission_does_not_meet_a_deadline_that_was_kept(term):
    download(term, 22, ANN, CY, "bob_LATE_2_20"), download(term, 23, ANN, CY, "bob_2_20")
    change(term, keep_deadline, "2"), download(term, 26, ANN, CY, "bob_2_30")
    assert "may have come after the deadline" in penalty(term)


def test_an_unflagged_scan_does_not_meet_an_entered_deadline(term):
    download(term, 22, ANN, CY, "bob_2_11")
    files = {f"{CY}_quiz.ipynb": term.attempt(), f"{ANN}_quiz.ipynb": term.attempt()}
    files["bob_2_30_scan.pdf"] = b"%PDF"
    collect(term.course, "quiz", zipped(term.root / "a.zip", files, (2025, 1, 27, 9, 0, 0)))
    assert penalty(term) == 0
    change(term, grant_extension, "2", 1)
    assert "may be late work" in penalty(term)


def test_a_late_time_for_an_unflagged_file_is_a_sign_of_an_extension(term):
    download(term, 26, ANN, "bob_2_20", CY), change(term, enter_time, "2", january(22))
    assert "gives more time" in penalty(term)
    change(term, keep_deadline, "2")
    assert penalty(term) == 0.8


def test_one_file_with_and_without_a_flag_has_lost_it(term):
    download(term, 26, ANN, "bob_LATE_2_20", "bob_2_20", CY)
    change(term, enter_time, "2", january(22))
    assert "gives more time" in penalty(term)


def test_flags_still_count_when_the_due_date_is_brought_forward(term):
    download(term, 22, ANN, CY, "di_LATE_4_22")
    download(term, 26, ANN, "cy_3_21", "di_4_22", "bob_LATE_2_40")
    with open_gradebook(term.course) as gradebook:
        set_terms(gradebook, "quiz", datetime(2025, 1, 19, 12, tzinfo=UTC), 10)
    assert "may have moved" in penalty(term, "3")


def test_an_absent_partners_accommodation_holds_no_other_late_student(term):
    download(term, 26, ANN, "bob_LATE_2_20"), change(term, enter_time, "2", january(22))
    term.run("partners 1 9"), term.run("accommodate 9 --days 1")
    assert penalty(term) == 0.8


def test_files_that_follow_a_flagged_one_show_no_other_due_date(term):
    download(term, 23, ANN, "bob_LATE_2_11", "cy_3_12", "di_4_13", "ed_5_14")
    change(term, enter_time, "2", january(21))
    assert [penalty(term, student) for student in "12345"] == pytest.approx([0, 0.4, 0, 0, 0])


def test_a_student_who_is_denied_an_extension_needs_a_time(term):
    download(term, 27, ANN, "bob_2_20", CY)
    change(term, deny_extension, "2")
    assert "`course handed-in quiz 2 TIME`" in penalty(term) and penalty(term, "1") == 0
