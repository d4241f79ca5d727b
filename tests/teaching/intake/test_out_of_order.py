"""Downloads, worksheets and backups that are older than what the course already has."""

import shutil
from dataclasses import replace
from datetime import datetime

import pytest
from quiz import HALF_RIGHT, RIGHT
from support import table, zipped

from course_lib.teaching import files, times
from course_lib.teaching.intake.receipts import last_receipt, write_receipt

TERMS = "release quiz --due '2025-01-10 23:59 UTC' --late-penalty 10"
ANN, FOLDER = "Ann-Lee-7", "Ann Lee_7_assignsubmission_file/"
SUBMITTED = "Submitted for grading"


def day(number):
    return (2025, 1, number, 9, 0, 0)


def worksheet(quiz, status, modified):
    """Writes Ann's row, and gives the options that collect it."""
    when = f"{modified} January 2025, 10:00 AM" if modified else "-"
    header = "Identifier,Full name,Status,Grade,Last modified (submission)"
    (quiz.root / "sheet.csv").write_text(f'{header}\nParticipant 7,Ann Lee,"{status}",,"{when}"')
    return "--worksheet sheet.csv --time-zone UTC"


def collect(quiz, on, options="", code=RIGHT, name="quiz.ipynb", **more):
    entries = {name: quiz.attempt(code, written="")} | more
    printed = quiz.collect({FOLDER + k: v for k, v in entries.items()}, options, dated=day(on))
    quiz.run("grade quiz")
    return printed


def as_if_collected_on(quiz, number):
    with quiz.course.gradebook() as gradebook:
        receipt = last_receipt(gradebook, "quiz", ANN)
        earlier = replace(receipt, collected=f"2025-01-{number:02}T12:00:00")
        write_receipt(quiz.course, gradebook, "quiz", ANN, earlier)


def filled_in(quiz):
    quiz.run("export quiz --into sheet.csv --output out.csv")
    return [row["Grade"] for row in table(quiz.root / "out.csv")]


def test_accepting_a_stray_file_does_not_accept_a_draft(quiz):
    collect(quiz, 5)
    collect(quiz, 6, **{"notes.pdf": b"%PDF"})
    quiz.run("accept quiz 7")
    quiz.run(f"confirm quiz written {ANN}")  # the stray file may answer the blank
    worksheet(quiz, "Draft (not submitted)", 6)
    assert filled_in(quiz) == []
    quiz.run("accept quiz 7")
    assert filled_in(quiz) == ["4"]


def test_accepting_a_draft_does_not_accept_later_changes(quiz, monkeypatch):
    collect(quiz, 5, worksheet(quiz, "Draft (not submitted)", 4))
    as_if_collected_on(quiz, 5)
    with monkeypatch.context() as patch:
        patch.setattr(times, "now", lambda: datetime(2025, 1, 6))
        quiz.run("accept quiz 7")
    assert filled_in(quiz) == ["4"]
    options = worksheet(quiz, "Draft (not submitted)", 8)
    assert filled_in(quiz) == []
    collect(quiz, 9, options)
    assert "as a draft" in quiz.total(ANN)


@pytest.mark.parametrize(("status", "held"), [("No submission", "removed"), ("Reopened", "reopen")])
def test_the_worksheet_speaks_for_a_student_who_is_not_in_the_download(quiz, status, held):
    collect(quiz, 5)
    other = {"Bo Ray_8_assignsubmission_file/quiz.ipynb": quiz.attempt()}
    quiz.collect(other, worksheet(quiz, status, None), dated=day(3))
    assert quiz.total(ANN) == 4  # that was before she handed in
    quiz.collect(other, worksheet(quiz, status, None), dated=day(7))
    assert held in quiz.total(ANN)


@pytest.mark.parametrize("order", [(30, 10), (10, 30, 20)])
def test_a_later_upload_holds_the_mark_in_whatever_order_it_is_collected(quiz, order):
    for attachment in order:
        if attachment == 30:
            entry = {"ann_1_30_quiz.pdf": b"%PDF"}
        else:
            entry = {f"ann_1_{attachment}_quiz.ipynb": quiz.attempt(f"{RIGHT}  # {attachment}", "")}
        quiz.collect(entry | {"bo_2_5_quiz.ipynb": quiz.attempt()})
    quiz.run("grade quiz")
    assert "'quiz.pdf' came later" in quiz.total()
    quiz.hand_in(40, written="")
    quiz.run("grade quiz")
    assert "may be in 'quiz.pdf'" in quiz.total()


def test_only_a_later_download_takes_back_a_late_flag(marked):
    marked.run(TERMS)
    work = marked.attempt()
    marked.collect({"ann_LATE_1_1_quiz.ipynb": work}, dated=(2027, 2, 2, 0, 0, 0))
    for date in (1, 2):
        marked.collect({"ann_1_1_quiz.ipynb": work}, dated=(2027, 2, date, 0, 0, 0))
        assert "says LATE" in marked.total()
    marked.collect({"ann_1_1_quiz.ipynb": work}, dated=(2027, 2, 3, 0, 0, 0))
    assert marked.total() == 9


@pytest.mark.parametrize("restored", [True, False])
def test_an_earlier_attempt_does_not_come_back(marked, restored):
    submitted = marked.root / "submitted"
    backup = shutil.copytree(submitted, marked.root / "backup")
    marked.hand_in(2, HALF_RIGHT)
    shutil.rmtree(submitted)
    if restored:
        shutil.copytree(backup, submitted)
        marked.run("grade quiz", 1)
        assert "collect it again" in marked.total()
    assert "earlier attempt" in marked.hand_in(1)
    assert "collect it again" in marked.total()
    marked.hand_in(2, HALF_RIGHT)
    marked.run("grade quiz")
    assert marked.total() == 1 + 5


@pytest.mark.parametrize("fatal", ["quiz.ipynb", ".receipt.json"])
def test_a_collection_that_is_cut_short_holds_the_mark(marked, monkeypatch, fatal):
    marked.run(TERMS), marked.run("handed-in quiz 1 '2025-01-09 12:00 UTC'")
    marked.collect({"ann_1_1_quiz.ipynb": marked.attempt()}, "--lms-has-due-date")
    late, write = {"ann_LATE_1_2_quiz.ipynb": marked.attempt(HALF_RIGHT)}, files.write

    def write_until_fatal(path, content):
        if path.name == fatal:
            raise SystemExit
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(files, "write", write_until_fatal)
        marked.collect(late)
    marked.run("grade quiz", 1)
    assert "collect it again" in marked.total()
    marked.collect(late), marked.run("grade quiz")
    assert "says LATE" in marked.total()


def test_a_fresh_worksheet_does_not_date_an_old_download(quiz):
    quiz.run(TERMS)
    collect(quiz, 9)
    as_if_collected_on(quiz, 9)
    collect(quiz, 9, worksheet(quiz, SUBMITTED, 12))
    assert "changed after" in quiz.total(ANN)
    collect(quiz, 13, worksheet(quiz, SUBMITTED, 12))  # she handed the same file in again
    assert quiz.total(ANN).startswith("Late by 2 days. But the very same work")


def test_an_old_worksheet_does_not_date_a_fresh_download(quiz):
    quiz.run(TERMS)
    collect(quiz, 9, code=HALF_RIGHT)
    assert "an earlier attempt" in collect(quiz, 13, worksheet(quiz, SUBMITTED, 7))
    assert "unknown" in quiz.total(ANN)


def test_an_old_worksheet_does_not_take_an_extension_away(quiz):
    quiz.run(TERMS)
    extended = f"{SUBMITTED} - Extension granted until: Monday, 13 January 2025, 11:59 PM"
    collect(quiz, 15, worksheet(quiz, extended, 12))
    collect(quiz, 13, worksheet(quiz, SUBMITTED, 12))
    assert quiz.total(ANN) == 4
    collect(quiz, 15, worksheet(quiz, SUBMITTED, 12))
    assert "disagree on an extension" in quiz.total(ANN)
    collect(quiz, 15, code=f"{RIGHT}  # again")
    assert "disagree on an extension" in quiz.total(ANN)
    collect(quiz, 15, worksheet(quiz, extended, 13), code=f"{RIGHT}  # again")
    assert quiz.total(ANN) == 4


def test_a_notebook_that_joins_an_old_one_is_not_passed_over(quiz):
    collect(quiz, 5, code=HALF_RIGHT, name="quiz (1).ipynb")
    added = {"quiz.ipynb": quiz.attempt(written="")}
    collect(quiz, 9, code=HALF_RIGHT, name="quiz (1).ipynb", **added)
    assert "'quiz.ipynb' came later" in quiz.total(ANN)


def test_an_old_gradebook_does_not_forget_a_later_upload(marked):
    backup = (gradebook := marked.root / "gradebook.db").read_bytes()
    marked.collect({"ann_1_2_quiz.pdf": b"%PDF"})
    gradebook.write_bytes(backup)
    assert "came later" in marked.total()


def test_a_name_is_not_taken_for_the_namesake_who_has_handed_in(marked):
    marked.run(TERMS)
    with marked.course.gradebook() as gradebook:
        gradebook.add_student("2", last_name="ann", lms_user_id="2")
    marked.run("extend quiz ann --days 1", 2)


def test_no_feedback_page_outlives_the_work_that_it_is_about(marked):
    page = marked.root / "feedback/1/quiz/quiz.html"
    marked.run("feedback quiz")
    marked.run("grade quiz")
    assert page.exists()
    marked.hand_in(2, HALF_RIGHT)
    marked.run("grade quiz")
    assert not page.parent.exists()  # or nbgrader's generate_feedback would skip the student


def test_a_worksheet_may_be_collected_before_the_set_is_in_the_gradebook(quiz):
    (quiz.root / "gradebook.db").unlink()
    extended = f"{SUBMITTED} - Extension granted until: Monday, 13 January 2025, 11:59 PM"
    collect(quiz, 15, worksheet(quiz, extended, 14))
    quiz.run(TERMS)
    assert quiz.total(ANN) == 3.6


def test_a_notebook_taken_out_of_another_upload_survives_the_next_download(quiz):
    collect(quiz, 5, code=HALF_RIGHT)
    collect(quiz, 7, code=HALF_RIGHT, **{"fixed.7z": b"7z"})
    quiz.course.notebook("submitted", "quiz", ANN).write_bytes(quiz.attempt(written=""))
    quiz.run("accept quiz 7")
    collect(quiz, 9, code=HALF_RIGHT, **{"fixed.7z": b"7z"})
    quiz.run(f"confirm quiz written {ANN}")  # the archive may answer the blank too
    assert quiz.total(ANN) == 4


def test_a_blank_in_place_of_work_holds_the_mark(marked):
    marked.hand_in(2, "", "")
    marked.run("grade quiz")
    assert "is blank, and replaced an attempt" in marked.total()


def test_a_document_in_the_notebooks_zip_may_hold_the_written_answer(quiz, tmp_path):
    for student, written in [("1", ""), ("2", "Because.")]:
        inside = {"quiz.ipynb": quiz.attempt(written=written), "answers.pdf": b"%PDF"}
        archive = zipped(tmp_path / "work.zip", inside).read_bytes()
        quiz.collect({f"s_{student}_{student}_work.zip": archive})
    quiz.run("grade quiz")
    quiz.mark(6, student="2")
    assert "may be in 'work.zip/answers.pdf'" in quiz.total("1") and quiz.total("2") == 10


@pytest.mark.parametrize("is_unpacked", [False, True])
def test_a_late_flag_that_is_taken_back_holds_the_penalty_of_an_entered_time(marked, is_unpacked):
    marked.run("release quiz --due '2025-01-10 12:00 UTC' --late-penalty 10")
    work = marked.attempt()
    marked.collect({"ann_LATE_1_1_quiz.ipynb": work}, dated=(2027, 2, 2, 0, 0, 0))
    marked.run("handed-in quiz 1 '2025-01-11 09:00 UTC'")
    if is_unpacked:
        (folder := marked.root / "unpacked").mkdir()
        (folder / "ann_1_1_quiz.ipynb").write_bytes(work)
        marked.run("collect quiz unpacked")
    else:
        marked.collect({"ann_1_1_quiz.ipynb": work}, dated=(2027, 2, 3, 0, 0, 0))
    assert "no longer flags" in marked.total()
    marked.run("extend quiz 1 --keep")
    assert marked.total() == 8.1
