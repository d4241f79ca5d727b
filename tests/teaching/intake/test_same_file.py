"""The very same file is as early as it is first known to have been in hand."""

from datetime import datetime

import pytest
from quiz import HALF_RIGHT

from course_lib.teaching import times
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake.handing_in import time_handed_in

ANN, ON = "Ann-Lee-1", "1-901 - Ann Lee - Jan {}, 2025 900 AM/quiz.ipynb".format


def time_after(quiz, uploads):
    quiz.collect({ON(day): content for day, content in uploads.items()}, "--time-zone UTC")
    with open_gradebook(quiz.course) as gradebook:
        return time_handed_in(quiz.course, gradebook, "quiz", ANN)


def test_it_has_the_time_of_its_first_upload(quiz):
    work = quiz.attempt()
    assert time_after(quiz, {19: work, 22: work}) == datetime(2025, 1, 19, 9)
    assert time_after(quiz, {23: quiz.attempt(HALF_RIGHT)}) == datetime(2025, 1, 23, 9)


def test_it_keeps_a_time_that_was_entered(quiz):
    time_after(quiz, {22: (work := quiz.attempt())})
    quiz.run(f"handed-in quiz {ANN} '2025-01-18 10:00 UTC'")
    assert time_after(quiz, {22: work, 23: work}) == datetime(2025, 1, 18, 10)


def test_it_is_on_time_if_it_was_graded_before_the_deadline(quiz, monkeypatch):
    quiz.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    (path := quiz.course.notebook("submitted", "quiz", ANN)).parent.mkdir(parents=True)
    path.write_bytes(work := quiz.attempt(written=""))
    with monkeypatch.context() as earlier:
        earlier.setattr(times, "now", lambda: datetime(2025, 1, 19))
        quiz.run("grade quiz")
    time_after(quiz, {22: work})
    assert quiz.total(ANN) == 4


@pytest.mark.parametrize("scanned, counts", [([19, 22], 19), ([21], 22), ([22], 22), ([23], 22)])
def test_it_is_no_earlier_than_a_copy_that_came_with_new_work(quiz, scanned, counts):
    work = quiz.attempt()
    scans = {ON(day).replace("quiz.ipynb", "proof.pdf"): b"%PDF" for day in scanned}
    quiz.collect({ON(19): work, ON(22): work} | scans, "--time-zone UTC")
    with open_gradebook(quiz.course) as gradebook:
        assert time_handed_in(quiz.course, gradebook, "quiz", ANN) == datetime(2025, 1, counts, 9)


def test_it_loses_a_time_that_was_entered_if_it_comes_again_with_a_scan(quiz):
    quiz.collect({"ann_LATE_1_10_quiz.ipynb": (work := quiz.attempt())})
    quiz.run("handed-in quiz 1 '2025-01-18 10:00 UTC'")
    quiz.collect({"ann_LATE_1_20_proof.pdf": b"%PDF", "ann_LATE_1_21_quiz-1.ipynb": work})
    with open_gradebook(quiz.course) as gradebook:
        assert time_handed_in(quiz.course, gradebook, "quiz", "1") is None


def test_grading_before_the_deadline_does_not_cover_a_later_scan(quiz, monkeypatch):
    quiz.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    with monkeypatch.context() as earlier:
        earlier.setattr(times, "now", lambda: datetime(2025, 1, 19))
        quiz.collect({"ann_1_10_quiz.ipynb": (work := quiz.attempt())})
        quiz.run("grade quiz")
    quiz.mark(6, student="1")
    quiz.collect({"ann_LATE_1_20_proof.pdf": b"%PDF", "ann_LATE_1_21_quiz.ipynb": work})
    assert "course handed-in" in quiz.rows()["1"]["remark"]


def test_it_keeps_an_entered_time_if_the_scan_had_come_by_e_mail_too(quiz):
    (path := quiz.course.notebook("submitted", "quiz", ANN)).parent.mkdir(parents=True)
    path.write_bytes(work := quiz.attempt()), path.with_name("proof.pdf").write_bytes(b"%PDF")
    quiz.run(f"handed-in quiz {ANN} '2025-01-18 10:00 UTC'")
    scan = ON(22).replace("quiz.ipynb", "proof.pdf")
    quiz.collect({ON(22): work, scan: b"%PDF"}, "--time-zone UTC")
    with open_gradebook(quiz.course) as gradebook:
        assert time_handed_in(quiz.course, gradebook, "quiz", ANN) == datetime(2025, 1, 18, 10)


def test_a_penalty_that_only_another_file_brings_waits_for_a_time(quiz):
    quiz.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    work, page = quiz.attempt(), ON(22).replace("quiz.ipynb", "quiz.html")
    quiz.collect({ON(19): work, ON(22): work, page: b"<html>"}, "--time-zone UTC")
    quiz.run("grade quiz"), quiz.mark(6, student=ANN)
    assert "course handed-in" in quiz.total(ANN)
    quiz.run(f"handed-in quiz {ANN} '2025-01-19 09:00 UTC'")
    assert quiz.total(ANN) == 10
