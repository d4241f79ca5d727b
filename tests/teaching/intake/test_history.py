"""Holds, times and extensions follow from all that was collected, in whatever order."""

import shutil
from datetime import datetime
from itertools import permutations

import pytest
from quiz import HALF_RIGHT, RIGHT, Quiz
from support import table

from course_lib.teaching import times
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.folders import Folders
from course_lib.teaching.intake.handing_in import time_handed_in

ANN, FILE = "Ann-Lee-7", "Ann Lee_7_assignsubmission_file/quiz.ipynb"


def january(day):
    return datetime(2025, 1, day, 12)


def set_due(quiz, day):
    with open_gradebook(quiz.course) as gradebook:
        terms.set_terms(gradebook, "quiz", datetime.fromisoformat(f"{january(day)}Z"), 10)


def worksheet(quiz, modified, until=None, status="Submitted"):
    status += f" - Extension granted until: {january(until)}" if until else ""
    row = f"7,Ann Lee,{status},,{january(modified) if modified else '-'}"
    header = "Identifier,Full name,Status,Grade,Last modified (submission)"
    (quiz.root / "sheet.csv").write_text(f"{header}\n{row}")
    return "--worksheet sheet.csv --time-zone UTC"


def collect(quiz, day, options="", entries=None):
    quiz.collect(entries or {FILE: quiz.attempt()}, options, dated=january(day).timetuple()[:6])


def doubts(quiz, student="1"):
    with open_gradebook(quiz.course) as gradebook:
        return " ".join(Doubts(quiz.course, gradebook, "quiz", student).reasons())


def time(quiz, student=ANN):
    with open_gradebook(quiz.course) as gradebook:
        return time_handed_in(quiz.course, gradebook, "quiz", student)


def deadline(quiz):
    with open_gradebook(quiz.course) as gradebook:
        return terms.deadline(gradebook, gradebook.find_submission("quiz", ANN))


@pytest.mark.parametrize("order", [[(14, 13), (16, 10)], [(16, 10), (14, 13)]])
def test_an_old_worksheet_with_a_new_zip_does_not_move_the_time_back(quiz, order):
    for downloaded, modified in order:
        collect(quiz, downloaded, worksheet(quiz, modified))
    assert (time(quiz), doubts(quiz, ANN)) == (january(13), "")


@pytest.mark.parametrize("order", [(13, 10), (10, 13)])
def test_two_times_for_one_folder_hold_the_mark(quiz, order):
    (path := quiz.root / "folder" / FILE).parent.mkdir(parents=True)
    path.write_bytes(quiz.attempt())
    for modified in order:
        quiz.run(f"collect quiz folder {worksheet(quiz, modified)}")
    assert time(quiz) == january(13) and "worksheets disagree" in doubts(quiz, ANN)


def test_a_corrected_time_zone_applies_to_every_row(quiz):
    options = worksheet(quiz, 10)
    collect(quiz, 14, options.replace(" UTC", "=-05:00"))
    collect(quiz, 14, options)
    assert (time(quiz), doubts(quiz, ANN)) == (january(10), "")


@pytest.mark.parametrize("order", [(1, 2, 3), (1, 3, 2), (3, 2, 1)])
def test_a_second_blank_does_not_lift_the_hold_on_the_first(quiz, order):
    for attachment in order:
        quiz.hand_in(attachment, *(() if attachment == 1 else ("", "")))
    assert "is blank, and replaced an attempt" in doubts(quiz)


@pytest.mark.parametrize("name", ["why.pdf", "why.ipynb"])
def test_a_written_answer_in_another_file_outlasts_a_resubmission_of_the_code(quiz, name):
    other = b"%PDF" if name == "why.pdf" else quiz.attempt("")
    quiz.collect({f"ann_1_1_{name}": other, "ann_1_2_quiz.ipynb": quiz.attempt(HALF_RIGHT, "")})
    quiz.hand_in(3, RIGHT, "")
    assert name in doubts(quiz)
    quiz.hand_in(4)
    assert doubts(quiz) == ""


def test_worksheets_that_disagree_on_an_extension_hold_the_mark(quiz, tmp_path):
    set_due(quiz, 10)
    for number, order in enumerate(permutations([None, 12, 15])):
        copy = Quiz(shutil.copytree(quiz.root, tmp_path / str(number)))
        for until in order:
            collect(copy, 16, worksheet(copy, 14, until))
        assert deadline(copy) == january(15) and "disagree on an extension" in doubts(copy, ANN)


def test_accepting_covers_only_the_worksheets_seen_so_far(quiz):
    set_due(quiz, 10)
    collect(quiz, 16, worksheet(quiz, 14, 15)), collect(quiz, 16, worksheet(quiz, 14, 12))
    quiz.run("accept quiz 7")
    collect(quiz, 16, worksheet(quiz, 14, 12))
    assert (deadline(quiz), doubts(quiz, ANN)) == (january(15), "")
    collect(quiz, 17, worksheet(quiz, 14))
    assert "disagree on an extension" in doubts(quiz, ANN)
    quiz.run("extend quiz 7 --days 1")
    assert (deadline(quiz), doubts(quiz, ANN)) == (january(11), "")


def test_an_extension_outlasts_a_corrected_due_date(quiz):
    set_due(quiz, 20)
    collect(quiz, 16, worksheet(quiz, 14, 15))
    assert deadline(quiz) == january(20)
    set_due(quiz, 10)
    assert (deadline(quiz), doubts(quiz, ANN)) == (january(15), "")


def test_a_row_counts_though_it_came_before_any_of_the_students_work(quiz):
    set_due(quiz, 10)
    other = {"Bo Ray_8_assignsubmission_file/quiz.ipynb": quiz.attempt()}
    collect(quiz, 16, worksheet(quiz, None, 15, "No submission"), other)
    collect(quiz, 14)
    assert deadline(quiz) == january(15) and "removed" in doubts(quiz, ANN)
    collect(quiz, 18, worksheet(quiz, 17, 15))
    assert doubts(quiz, ANN) == ""


def test_an_old_gradebook_does_not_lose_an_extension_unnoticed(quiz):
    set_due(quiz, 10)
    collect(quiz, 13, worksheet(quiz, 12)), quiz.run("grade quiz")
    backup = (gradebook := quiz.root / "gradebook.db").read_bytes()
    collect(quiz, 16, worksheet(quiz, 12, 15))
    gradebook.write_bytes(backup)
    assert "lacks the worksheet's deadline" in quiz.total(ANN)


def test_an_interruption_loses_no_hold(quiz, monkeypatch):
    def interrupt(*arguments):
        raise SystemExit

    quiz.hand_in(1)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Folders, "write", interrupt)
        quiz.hand_in(2, "", "")
    assert "is blank" in doubts(quiz)
    quiz.hand_in(2, "", "")
    assert "is blank" in doubts(quiz)


def restore(quiz, backup):
    shutil.rmtree(quiz.root / "submitted")
    shutil.copytree(backup, quiz.root / "submitted")


@pytest.mark.parametrize("first", ["entered", "listed"])
def test_restoring_submitted_does_not_undo_a_corrected_time(quiz, tmp_path, first):
    collect(quiz, 15, worksheet(quiz, 14) if first == "listed" else "")
    if first == "entered":
        quiz.run(f"handed-in quiz 7 '{january(14)} UTC'")
    backup = shutil.copytree(quiz.root / "submitted", tmp_path / "backup")
    quiz.run(f"handed-in quiz 7 '{january(11)} UTC'")
    restore(quiz, backup)
    assert time(quiz) == january(11)
    (quiz.root / f"submitted/{ANN}/quiz/timestamp.txt").write_text(f"{january(12)} UTC")
    assert time(quiz) == january(12)


@pytest.mark.parametrize("how", ["restored", "collected again"])
def test_a_notebook_that_was_put_in_by_hand_and_graded_is_not_lost_unnoticed(marked, tmp_path, how):
    backup = shutil.copytree(marked.root / "submitted", tmp_path / "backup")
    marked.course.notebook("submitted", "quiz", "1").write_bytes(marked.attempt(HALF_RIGHT))
    marked.run("grade quiz")
    assert marked.total() == 1 + 5
    if how == "restored":
        restore(marked, backup)
    else:
        shutil.rmtree(marked.root / "submitted")
        marked.hand_in(1)
    assert "put in by hand" in doubts(marked)
    marked.run("grade quiz"), marked.run("accept quiz 1")
    assert doubts(marked) == ""


def grade(quiz):
    quiz.run("grade quiz"), quiz.mark(6, student=ANN)


def export(quiz, *row):
    """What `--into` prints for a worksheet that was not collected, and the marks that it writes."""
    worksheet(quiz, *row)
    printed = quiz.run("export quiz --into sheet.csv --output out.csv")
    return printed, [line["Grade"] for line in table(quiz.root / "out.csv")]


def test_collecting_a_zip_again_does_not_hide_a_resubmission(quiz, monkeypatch):
    entries, dated = {FILE: quiz.attempt()}, (2025, 1, 10, 9, 0, 0)
    monkeypatch.setattr(times, "now", lambda: datetime(2025, 1, 10, 9, 5))
    quiz.collect(entries, worksheet(quiz, 9), dated=dated)
    grade(quiz)
    monkeypatch.setattr(times, "now", lambda: january(12))
    quiz.collect(entries, dated=dated)
    assert export(quiz, 10)[1] == []
    quiz.collect(entries, worksheet(quiz, 10), dated=dated)
    assert "changed after the download" in doubts(quiz, ANN) and time(quiz) == january(9)


def test_accepting_a_draft_covers_no_change_that_was_not_shown(quiz):
    collect(quiz, 8, worksheet(quiz, 7, None, "Draft")), grade(quiz)
    quiz.run("accept quiz 7")
    assert export(quiz, 7, None, "Draft")[1] == ["10"]
    for day in (10, 11):
        printed, marks = export(quiz, day)
        assert marks == [] and "after it was collected" in printed
        quiz.run("accept quiz 7")
        assert export(quiz, day)[1] == ["10"]


def test_accepting_a_draft_covers_no_extension_that_was_not_shown(quiz):
    set_due(quiz, 10)
    collect(quiz, 14, worksheet(quiz, 13, 11, "Draft")), grade(quiz)
    quiz.run("accept quiz 7")
    printed, marks = export(quiz, 13, 15, "Draft")
    assert marks == [] and "leaves out an extension" in printed
    quiz.run("accept quiz 7")
    assert export(quiz, 13, 15, "Draft")[1] == ["8"]


@pytest.mark.parametrize("entered_for, day", [("this file", 10), ("the earlier file", 12)])
def test_a_time_stays_with_a_notebook_put_in_by_hand_that_then_arrives(quiz, entered_for, day):
    collect(quiz, 9, worksheet(quiz, 8), {FILE: quiz.attempt(HALF_RIGHT)})
    work, enter = quiz.attempt(), f"handed-in quiz 7 '{january(10)} UTC'"
    quiz.run(enter)
    quiz.course.notebook("submitted", "quiz", ANN).write_bytes(work)
    if entered_for == "this file":
        quiz.run(enter)
    collect(quiz, 14, worksheet(quiz, 12), {FILE: work})
    assert (time(quiz), doubts(quiz, ANN)) == (january(day), "")


def test_an_old_worksheet_with_a_new_zip_does_not_bring_back_an_extension(quiz):
    set_due(quiz, 10)
    collect(quiz, 14, worksheet(quiz, 13, 15)), collect(quiz, 16, worksheet(quiz, 13))
    quiz.run("accept quiz 7")
    collect(quiz, 18, worksheet(quiz, 13, 15))
    assert "disagree on an extension" in doubts(quiz, ANN)


def test_an_old_worksheet_with_a_new_zip_does_not_hide_a_return_to_draft(quiz):
    for day, status in [(14, "Submitted"), (16, "Draft"), (18, "Submitted")]:
        collect(quiz, day, worksheet(quiz, 13, None, status))
    assert "a draft" in doubts(quiz, ANN)
    collect(quiz, 20, worksheet(quiz, 19))
    assert doubts(quiz, ANN) == ""
