"""Collecting from nbgrader's exchange."""

import shutil
from datetime import datetime

import pytest
from nbformat import writes
from nbformat.v4 import new_markdown_cell, new_notebook
from nbgrader.exchange import ExchangeError
from quiz import HALF_RIGHT, RIGHT, SOLUTION, labelled

from course_lib.teaching import times
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake.doubts import Doubts


@pytest.fixture
def submit(quiz, tmp_path):
    """Puts student 1's files in the exchange, as handed in on that day of January 2025."""
    with (quiz.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n")

    def submit(day, answers, into="quiz"):
        time = f"2025-01-{day} 11:00:00.000000 UTC"
        folder = tmp_path / f"exchange/quiz/inbound/1+{into}+{time}+random"
        for name, code in answers.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(code if type(code) is bytes else quiz.attempt(code, ""))
        (folder / "timestamp.txt").write_text(time)
        (folder / "submission_secret.txt").write_text(f"secret {day}")
        return folder

    return submit


def total_once_collected(quiz):
    quiz.collect_exchange()
    quiz.run("grade quiz")
    return quiz.total()


def test_the_latest_work_is_taken_at_the_time_that_it_first_came(quiz, submit):
    quiz.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    submit(19, {"quiz.ipynb": HALF_RIGHT})
    assert total_once_collected(quiz) == 1
    submit(20, {"quiz.ipynb": RIGHT}), submit(22, {"quiz.ipynb": RIGHT})
    assert total_once_collected(quiz) == 4


def test_work_in_a_folder_is_not_dropped(quiz, submit):
    submit(19, {"quiz.ipynb": "", "work/quiz.ipynb": RIGHT})
    assert "blank" in total_once_collected(quiz)


def test_work_that_came_another_way_is_not_replaced(quiz, submit):
    submit(19, {"quiz.ipynb": HALF_RIGHT})
    quiz.hand_in(1, RIGHT, "")
    assert "also holds 'quiz from the exchange.ipynb'" in total_once_collected(quiz)
    (quiz.root / "submitted/1/quiz/quiz from the exchange.ipynb").unlink()
    assert total_once_collected(quiz) == 4


def test_a_notebook_that_was_mended_and_timed_by_hand_stays(quiz, submit):
    submit(19, {"quiz.ipynb": HALF_RIGHT})
    total_once_collected(quiz)
    (quiz.root / "submitted/1/quiz/quiz.ipynb").write_bytes(quiz.attempt(RIGHT, ""))
    quiz.run("handed-in quiz 1 '2025-01-19 10:00 UTC'")
    assert total_once_collected(quiz) == 4


def test_a_collection_before_the_deadline_gives_nobody_a_zero(quiz, submit, monkeypatch):
    with quiz.course.gradebook() as gradebook:
        gradebook.update_or_create_assignment("quiz", duedate="2025-01-20 12:00")
        gradebook.add_student("2"), gradebook.add_submission("quiz", "2")
    submit(19, {"quiz.ipynb": RIGHT})
    for day, said in [(19, "exchange was last collected before"), (21, "Counted as 0")]:
        with monkeypatch.context() as patch:
            patch.setattr(times, "now", lambda day=day: datetime(2025, 1, day, 12))
            quiz.collect_exchange()
        assert said in quiz.run("export --all --missing-as-zero --output term.csv")


def doubts(quiz):
    with open_gradebook(quiz.course) as gradebook:
        return " ".join(Doubts(quiz.course, gradebook, "quiz", "1").reasons())


def test_a_blank_in_place_of_an_attempt_holds_the_mark(quiz, submit):
    submit(18, {"quiz.ipynb": RIGHT}), submit(19, {"quiz.ipynb": ""})
    quiz.collect_exchange()
    assert "is blank, and replaced an attempt" in doubts(quiz)
    submit(20, {"quiz.ipynb": HALF_RIGHT})
    quiz.collect_exchange()
    assert not doubts(quiz)


def test_a_notebook_that_was_copied_over_the_collected_one_is_not_replaced(quiz, submit):
    submit(18, {"quiz.ipynb": ""})
    quiz.collect_exchange()
    submit(19, {"quiz.ipynb": HALF_RIGHT})
    path, mailed = quiz.root / "submitted/1/quiz/quiz.ipynb", quiz.attempt(RIGHT, "")
    path.write_bytes(mailed)
    quiz.collect_exchange()
    assert path.read_bytes() == mailed and "either may be the later" in doubts(quiz)


def test_a_time_that_was_entered_hides_no_resubmission(quiz, submit):
    submit(18, {"quiz.ipynb": HALF_RIGHT})
    quiz.collect_exchange()
    submit(19, {"quiz.ipynb": RIGHT})
    quiz.run("handed-in quiz 1 '2025-01-19 11:00 UTC'")
    quiz.collect_exchange()
    assert "quiz from the exchange.ipynb" in doubts(quiz)


@pytest.mark.parametrize("written, scan, said", [("So.", "", "answers written"), ("", "a", "scan")])
def test_an_earlier_submission_may_answer_a_blank(quiz, submit, tmp_path, written, scan, said):
    submit(18, {"quiz.ipynb": RIGHT})
    (first,) = tmp_path.glob("exchange/quiz/inbound/*")
    (first / "quiz.ipynb").write_bytes(quiz.attempt(RIGHT, written))
    if scan:
        (first / "scan.pdf").write_text(scan)
    submit(19, {"quiz.ipynb": RIGHT})
    quiz.collect_exchange()
    assert said in doubts(quiz)


def test_a_penalty_that_only_another_file_brings_waits_for_a_time(quiz, submit, tmp_path):
    quiz.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    submit(19, {"quiz.ipynb": RIGHT}), submit(22, {"quiz.ipynb": RIGHT})
    (max(tmp_path.glob("exchange/quiz/inbound/*")) / "Untitled.ipynb").write_text(
        writes(new_notebook())
    )
    assert "handed in by 2025-01-19 11:00" in total_once_collected(quiz)
    quiz.run("handed-in quiz 1 '2025-01-22 11:00 UTC'")
    assert quiz.total() == 3.2


def test_a_scan_is_put_beside_work_that_came_another_way_and_keeps_its_time(quiz, submit, tmp_path):
    quiz.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    quiz.collect({"ann_1_1_quiz.ipynb": quiz.attempt(RIGHT, "")}, "--lms-has-due-date")
    submit(22, {"quiz.ipynb": RIGHT})
    (max(tmp_path.glob("exchange/quiz/inbound/*")) / "proof.pdf").write_bytes(b"%PDF")
    said = total_once_collected(quiz)
    assert "may be in 'proof from the exchange.pdf'" in said and "may be late work" in said


def test_grading_does_not_settle_the_time_of_a_late_scan(quiz, submit):
    quiz.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    quiz.collect({"bo_2_1_quiz.ipynb": quiz.attempt(), "ann_LATE_1_2_proof.pdf": b"%PDF"})
    submit(19, {"quiz.ipynb": RIGHT})
    assert "may be late work" in total_once_collected(quiz)


def test_a_backup_with_answers_holds_a_blank_notebook(quiz, submit):
    submit(19, {"quiz.ipynb": "", "backups/quiz-saved-2025-01-18-1.bak": RIGHT})
    quiz.collect_exchange()
    assert "is blank" in doubts(quiz)


def test_a_notebook_that_is_replaced_before_grading_does_not_keep_the_time(quiz, submit):
    quiz.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    submit(19, {"quiz.ipynb": HALF_RIGHT})
    quiz.collect_exchange()
    (quiz.root / "submitted/1/quiz/quiz.ipynb").write_bytes(quiz.attempt(RIGHT, ""))
    assert "changed by hand" in total_once_collected(quiz)


def test_a_module_that_only_an_earlier_submission_had_holds_the_mark(quiz, submit, tmp_path):
    submit(18, {"quiz.ipynb": "from mine import size"})
    (max(tmp_path.glob("exchange/quiz/inbound/*")) / "mine.py").write_text(RIGHT)
    submit(19, {"quiz.ipynb": "from mine import size"})
    quiz.collect_exchange()
    assert "imports the student's own mine" in doubts(quiz)


def test_a_resubmission_that_changes_only_data_is_collected(quiz, submit):
    notebook = quiz.attempt()
    submit(18, {"quiz.ipynb": notebook, "results.csv": b"0"})
    submit(19, {"quiz.ipynb": notebook, "results.csv": b"1"})
    quiz.collect_exchange()
    assert [p.read_bytes() for p in quiz.root.glob("submitted/1/quiz/*.csv")] == [b"1"]


def test_the_last_scan_stays_with_a_resubmission_that_has_none(quiz, submit):
    for day, scan in [(17, {"old.pdf": b"old"}), (18, {"new.pdf": b"new"}), (19, {})]:
        submit(day, {"quiz.ipynb": quiz.attempt(RIGHT, "See the scan."), **scan})
    quiz.collect_exchange()
    assert [p.read_bytes() for p in quiz.root.glob("submitted/1/quiz/*.pdf")] == [b"new"]
    assert not doubts(quiz)


def test_a_later_file_that_came_without_a_notebook_holds_the_mark(quiz, submit):
    submit(18, {"quiz.ipynb": quiz.attempt(HALF_RIGHT)}), submit(19, {"quiz.py": RIGHT.encode()})
    quiz.collect_exchange()
    assert "'quiz.py' came later than the notebook" in doubts(quiz)


def test_a_submission_may_answer_a_blank_in_later_work_from_elsewhere(quiz, submit):
    submit(18, {"quiz.ipynb": quiz.attempt(HALF_RIGHT, ""), "proof.pdf": b"%PDF"})
    quiz.hand_in(1, RIGHT, "")
    quiz.run("handed-in quiz 1 '2025-01-19 11:00 UTC'")
    quiz.collect_exchange()
    assert "may be in 'proof from the exchange.pdf'" in doubts(quiz)


@pytest.mark.parametrize("day, is_held", [(17, False), (19, True)])
def test_work_that_came_with_another_set_outlasts_its_resubmission(quiz, submit, day, is_held):
    (quiz.root / "solutions/essay").mkdir()
    cell = labelled(new_markdown_cell(SOLUTION.format("Thus.")), "essay", solution=True, points=5)
    quiz.course.notebook("source", "essay").write_text(writes(new_notebook(cells=[cell])))
    submit(18, {"quiz.ipynb": HALF_RIGHT})
    submit(day, {"quiz.ipynb": RIGHT}, into="essay"), submit(20, {"a.pdf": b"%PDF"}, into="essay")
    quiz.collect_exchange(), quiz.collect_exchange("essay")
    assert ("may be later work on quiz" in doubts(quiz)) == is_held


@pytest.mark.parametrize("is_chosen", [True, False])
def test_an_earlier_attempt_is_replaced_again_unless_it_was_chosen(quiz, submit, is_chosen):
    first, last = submit(18, {"quiz.ipynb": HALF_RIGHT}), submit(19, {"quiz.ipynb": RIGHT})
    quiz.collect_exchange()
    folder = shutil.copytree(first, quiz.root / "submitted/1/quiz", dirs_exist_ok=True)
    if is_chosen:
        quiz.run("handed-in quiz 1 '2025-01-18 11:00 UTC'")
    quiz.collect_exchange()
    kept = (first if is_chosen else last) / "quiz.ipynb"
    assert (folder / "quiz.ipynb").read_bytes() == kept.read_bytes()


def test_collecting_only_what_came_before_the_due_date_is_refused(quiz, submit):
    submit(19, {"quiz.ipynb": RIGHT})
    with (quiz.root / "nbgrader_config.py").open("a") as config:
        config.write("c.ExchangeCollect.before_duedate = True\n")
    with pytest.raises(ExchangeError, match="own deadline"):
        quiz.collect_exchange()
