"""If the files leave more than one time possible, the instructor says which counts."""

from datetime import datetime

import pytest
from quiz import HALF_RIGHT
from support import zipped

from course_lib.teaching import times

ON = "1-901 - Ann Lee - Jan {}, 2025 900 AM/{}".format
ZONE = "--time-zone UTC"
#: The student, the options, the notebook's name, and the scan's if it is late or on time.
DOWNLOADS = {
    "Canvas": (
        "1",
        "--lms-has-due-date",
        "ann_1_10_quiz.ipynb",
        {True: "ann_LATE_1_20_proof.pdf", False: "ann_1_20_proof.pdf"},
    ),
    "Brightspace": (
        "Ann-Lee-1",
        ZONE,
        ON(18, "quiz.ipynb"),
        {True: ON(22, "proof.pdf"), False: ON(19, "proof.pdf")},
    ),
}


@pytest.fixture(autouse=True)
def _due_on_the_20th(quiz):
    quiz.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")


@pytest.mark.parametrize("is_late", [True, False])
@pytest.mark.parametrize("lms", DOWNLOADS)
def test_accepting_a_late_scan_does_not_make_it_on_time(quiz, lms, is_late):
    student, options, notebook, scans = DOWNLOADS[lms]
    quiz.collect({notebook: quiz.attempt(written="See my scan.")}, options)
    quiz.run("grade quiz"), quiz.mark(6, student=student)
    quiz.collect({scans[is_late]: b"%PDF"}, options)
    quiz.run(f"accept quiz {student}"), quiz.mark(6, student=student)
    if is_late:
        assert "'proof.pdf' came after the notebook" in quiz.total(student)
        quiz.run(f"handed-in quiz {student} '2025-01-22 09:00 UTC'")
    assert quiz.total(student) == (8 if is_late else 10)


def test_a_time_that_was_entered_before_the_scan_came_is_asked_for_again(quiz):
    entering = "handed-in quiz 1 '2025-01-21 09:00 UTC'"
    quiz.collect({"ann_LATE_1_10_quiz.ipynb": quiz.attempt()})
    quiz.run(entering), quiz.run("grade quiz"), quiz.mark(6)
    quiz.collect({"ann_LATE_1_20_proof.pdf": b"%PDF"})
    quiz.run("accept quiz 1"), quiz.mark(6)
    assert "course handed-in" in quiz.total()
    quiz.run(entering)
    assert quiz.total() == 9


def test_work_that_was_filed_by_hand_is_not_made_late_by_its_upload(quiz, monkeypatch):
    (path := quiz.course.notebook("submitted", "quiz", "Ann-Lee-1")).parent.mkdir(parents=True)
    path.write_bytes(work := quiz.attempt()), path.with_name("proof.pdf").write_bytes(b"%PDF")
    with monkeypatch.context() as earlier:
        earlier.setattr(times, "now", lambda: datetime(2025, 1, 19))
        quiz.run("grade quiz")
    quiz.mark(6, student="Ann-Lee-1")
    quiz.collect({ON(22, "quiz.ipynb"): work, ON(22, "proof.pdf"): b"%PDF"}, ZONE)
    assert "the very same work had been handed in" in quiz.total("Ann-Lee-1")


def test_a_second_assignment_with_a_later_due_date_makes_nobody_on_time(quiz):
    work = quiz.attempt(written="")
    quiz.collect({"a_1_10_quiz.ipynb": work, "b_LATE_2_20_quiz.ipynb": work})
    second = {"c_3_15_quiz.ipynb": work, "d_4_30_quiz.ipynb": work, "e_LATE_5_40_quiz.ipynb": work}
    quiz.collect(second), quiz.run("grade quiz")
    rows = quiz.rows()
    assert rows["1"]["total"] == rows["3"]["total"] == "4"
    assert "an assignment with a later due date" in rows["4"]["remark"]
    quiz.collect(second, "--lms-has-due-date")
    assert quiz.total("4") == 4


def test_a_flag_does_not_speak_for_a_download_from_before_it(quiz):
    quiz.collect(
        {"a_1_10_quiz.ipynb": quiz.attempt(written=""), "b_2_20_quiz.ipynb": quiz.attempt()}
    )
    quiz.collect({"a_LATE_1_30_draws.csv": b"1,2", "b_LATE_2_20_quiz.ipynb": quiz.attempt()})
    quiz.run("grade quiz")
    assert "may not have the due date" in quiz.total()


def test_a_notebook_may_be_as_early_as_a_zip_that_held_it_among_others(quiz, tmp_path):
    work = quiz.attempt(written="")
    both = zipped(tmp_path / "a.zip", {"quiz.ipynb": work, "copy.ipynb": quiz.attempt(HALF_RIGHT)})
    quiz.collect({ON(19, "a.zip"): both.read_bytes(), ON(22, "quiz.ipynb"): work}, ZONE)
    quiz.run("grade quiz")
    assert "handed in by 2025-01-19 09:00" in quiz.total("Ann-Lee-1")


def test_a_late_scan_from_a_partner_holds_the_shared_mark(quiz):
    quiz.collect({"ann_1_10_quiz.ipynb": quiz.attempt(), "bo_LATE_2_20_proof.pdf": b"%PDF"})
    quiz.run("partners 1 2"), quiz.run("grade quiz"), quiz.run("partners --set quiz --use 1")
    quiz.mark(6)
    assert "'proof.pdf' came after the notebook" in quiz.total("2")
    quiz.run("handed-in quiz 1 '2025-01-22 09:00 UTC'")
    assert quiz.total("1") == quiz.total("2") == 8


def test_a_partners_scan_is_not_covered_by_a_time_from_before_the_choice(quiz):
    work = quiz.attempt()
    theirs = {"bo_LATE_2_20_proof.pdf": b"%PDF", "bo_LATE_2_21_quiz.ipynb": work}
    quiz.collect({"ann_LATE_1_10_quiz.ipynb": work} | theirs)
    quiz.run("partners 1 2"), quiz.run("handed-in quiz 1 '2025-01-21 09:00 UTC'")
    quiz.run("grade quiz"), quiz.run("partners --set quiz --use 1"), quiz.mark(6)
    assert "'proof.pdf' came after the notebook" in quiz.total()


@pytest.mark.parametrize("is_timed_by_hand", [False, True])
def test_a_scan_that_is_filed_by_hand_does_not_take_the_notebooks_time(quiz, is_timed_by_hand):
    quiz.collect({"ann_1_10_quiz.ipynb": quiz.attempt()}, "--lms-has-due-date")
    (quiz.root / "submitted/1/quiz/proof.pdf").write_bytes(b"%PDF")
    if is_timed_by_hand:
        quiz.run("handed-in quiz 1 '2025-01-22 09:00 UTC'")
    quiz.run("grade quiz"), quiz.mark(6)
    if is_timed_by_hand:
        assert quiz.total() == 8
    else:
        assert "may be late work" in quiz.total()


def test_a_timestamp_covers_the_files_that_were_filed_with_it(quiz):
    (path := quiz.course.notebook("submitted", "quiz", "1")).parent.mkdir(parents=True)
    path.write_bytes(quiz.attempt()), path.with_name("proof.pdf").write_bytes(b"%PDF")
    path.with_name("timestamp.txt").write_text("2025-01-19 09:00 UTC")
    quiz.run("grade quiz"), quiz.mark(6)
    assert quiz.total() == 10


def test_a_later_upload_that_is_not_flagged_is_a_sign_of_more_time(quiz):
    work = quiz.attempt(written="")
    quiz.collect({"ann_LATE_1_10_quiz.ipynb": work})
    quiz.run("handed-in quiz 1 '2025-01-22 09:00 UTC'")
    quiz.collect({"ann_1_20_quiz.ipynb": work}, "--lms-has-due-date"), quiz.run("grade quiz")
    assert "gives more time" in quiz.total()


def test_a_flag_that_is_taken_back_does_not_meet_a_deadline_that_was_entered(quiz):
    quiz.collect({"ann_LATE_1_10_quiz.ipynb": (work := quiz.attempt(written=""))})
    quiz.collect({"ann_1_10_quiz.ipynb": work}, "--lms-has-due-date", dated=(2027, 1, 22, 9, 0, 0))
    quiz.run("grade quiz")
    assert quiz.total() == 4
    quiz.run("extend quiz 1 --none")
    assert "course handed-in" in quiz.total()


def test_a_scan_counts_in_whatever_order_it_is_collected(quiz):
    quiz.collect({"ann_LATE_1_10_quiz.ipynb": (work := quiz.attempt())})
    quiz.run("handed-in quiz 1 '2025-01-21 09:00 UTC'")
    quiz.collect({"ann_LATE_1_30_quiz.ipynb": work})
    quiz.collect({"ann_LATE_1_20_proof.pdf": b"%PDF"})
    quiz.run("grade quiz"), quiz.mark(6)
    assert "may be late work" in quiz.total()


def test_a_scan_that_is_filed_under_a_partner_is_timed_too(quiz):
    uploads = dict.fromkeys(["ann_1_10_quiz.ipynb", "bo_2_20_quiz.ipynb"], quiz.attempt())
    quiz.collect(uploads, "--lms-has-due-date"), quiz.run("partners 1 2")
    (quiz.root / "submitted/2/quiz/proof.pdf").write_bytes(b"%PDF")
    quiz.run("grade quiz"), quiz.run("partners --set quiz --use 1"), quiz.mark(6)
    assert "may be late work" in quiz.total()


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_partners_scan_holds_a_mark_that_was_given_before_it(quiz, by_hand):
    uploads = dict.fromkeys(["ann_1_10_quiz.ipynb", "bo_2_20_quiz.ipynb"], quiz.attempt())
    quiz.collect(uploads, "--lms-has-due-date"), quiz.run("partners 1 2"), quiz.run("grade quiz")
    quiz.run(choosing := "partners --set quiz --use 1"), quiz.mark(0)
    if by_hand:
        (quiz.root / "submitted/2/quiz/proof.pdf").write_bytes(b"%PDF")
    else:
        quiz.collect({"bo_2_30_proof.pdf": b"%PDF"}, "--lms-has-due-date")
    assert "--use" in quiz.total()
    quiz.run(choosing), quiz.run("handed-in quiz 1 '2025-01-19 09:00 UTC'")
    assert "was marked before 'proof.pdf' arrived" in quiz.total()
    quiz.mark(6), quiz.run(choosing), quiz.run("grade quiz")
    assert quiz.total("2") == 10


def test_a_partners_scans_are_weighed_as_the_authors_own(quiz):
    def send(number, scan):
        quiz.collect({f"bo_2_{number}_proof.pdf": scan}, "--lms-has-due-date")
        quiz.run("partners --set quiz --use 1"), quiz.run("grade quiz")
        return quiz.total()

    first = {"ann_1_10_quiz.ipynb": quiz.attempt(written=""), "bo_2_11_draws.csv": b"1"}
    quiz.collect(first, "--lms-has-due-date")
    quiz.run("partners 1 2"), quiz.run("handed-in quiz 1 '2025-01-19 09:00 UTC'")
    assert "is blank, but may be in 'proof.pdf'" in send(20, b"%PDF one")
    for number, scan in [(30, b"%PDF two"), (40, b"%PDF one")]:
        quiz.mark(6), quiz.run("accept quiz 1"), quiz.run("accept quiz 1")  # the first lists it
        assert quiz.total() == 10
        assert "was marked before 'proof.pdf' arrived" in send(number, scan)


@pytest.mark.parametrize("lms", DOWNLOADS)
def test_the_chosen_notebook_may_have_come_earlier_from_a_partner(quiz, lms):
    work, draft = quiz.attempt(written=""), quiz.attempt(HALF_RIGHT, "")
    if lms == "Canvas":  # the time of her copy is unknown, and his is entered before the choice
        quiz.collect({"ann_LATE_1_10_quiz.ipynb": work, "bo_LATE_2_20_quiz.ipynb": work})
        quiz.collect({"ann_LATE_1_30_quiz.ipynb": draft})
        ann, bo = "1", "2"
        quiz.run("handed-in quiz 2 '2025-01-23 09:00 UTC'")
    else:
        his = "2-901 - Bo Ray - Jan 23, 2025 900 AM/quiz.ipynb"
        quiz.collect({ON(19, "quiz.ipynb"): work, ON(24, "quiz.ipynb"): draft, his: work}, ZONE)
        ann, bo = "Ann-Lee-1", "Bo-Ray-2"
    quiz.run(f"partners {ann} {bo}"), quiz.run("grade quiz")
    quiz.run(f"partners --set quiz --use {bo}")
    assert "a partner may have handed the very same work in" in quiz.total(ann)
    quiz.run(f"handed-in quiz {bo} '2025-01-21 09:00 UTC'")
    assert quiz.total(ann) == 3.6


def test_a_late_scan_is_on_time_if_a_partner_sent_it_in_time(quiz):
    hers = {ON(19, "quiz.ipynb"): quiz.attempt(), ON(22, "proof.pdf"): b"%PDF"}
    quiz.collect(hers | {"2-901 - Bo Ray - Jan 19, 2025 900 AM/proof.pdf": b"%PDF"}, ZONE)
    quiz.run("partners Ann-Lee-1 Bo-Ray-2"), quiz.run("grade quiz")
    quiz.run("accept quiz Ann-Lee-1"), quiz.run("partners --set quiz --use Ann-Lee-1")
    quiz.mark(6, student="Ann-Lee-1")
    assert quiz.total("Bo-Ray-2") == 10
