"""Which upload is the work, when was it handed in, and when is either in doubt."""

from io import BytesIO
from zipfile import ZipFile

import pytest
from quiz import HALF_RIGHT, RIGHT
from support import zipped

from course_lib.teaching import notebooks

TERMS = "release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10"
MOODLE = "Ann Lee_7_assignsubmission_file/"


def zip_of(entries):
    with ZipFile(packed := BytesIO(), "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return packed.getvalue()


def page(quiz, student="1"):
    quiz.run("feedback quiz")
    return (quiz.root / "feedback" / student / "quiz/quiz.html").read_text("utf-8")


def test_a_zip_with_one_notebook_of_the_set_is_graded(marked):
    inside = {
        "my work/exercises/quiz/quiz.ipynb": marked.attempt(HALF_RIGHT),
        "my work/exercises/quiz/.ipynb_checkpoints/quiz-checkpoint.ipynb": marked.attempt(),
        "my work/handouts/quiz/quiz.ipynb": marked.attempt("", ""),
        "__MACOSX/._quiz.ipynb": b"\0",
        "my work/notes.ipynb": b'{"cells": []}',
    }
    marked.collect({"ann_1_2_quiz.zip": zip_of(inside)})
    marked.run("grade quiz")
    assert marked.total() == 1 + 5
    assert "graded is quiz.zip/my work/exercises/quiz/quiz.ipynb" in page(marked)
    assert len(list(marked.root.glob("downloaded/quiz/1/*-quiz.zip"))) == 1


@pytest.mark.parametrize("kind", ["pdf", "two", "broken", "other set", "huge", "typed"])
def test_any_other_later_upload_holds_the_mark_until_it_is_accepted(marked, monkeypatch, kind):
    two = {"a.ipynb": marked.attempt(), "b.ipynb": marked.attempt(HALF_RIGHT)}
    entry, content = {
        "pdf": ("2_quiz.pdf", b"%PDF"),
        "two": ("2_quiz.zip", zip_of(two)),
        "broken": ("2_quiz.zip", zip_of(two)[:99]),
        "other set": ("2_ps2.ipynb", b'{"cells": []}'),
        "huge": ("2_quiz.ipynb", marked.attempt() + b" " * 10**6),
        "typed": ("link.html", b"<a>my notebook</a>"),
    }[kind]
    monkeypatch.setattr(notebooks, "MAX_MEGABYTES", 1)
    assert "came later than the notebook" in marked.collect({f"ann_1_{entry}": content})
    marked.collect({f"ann_1_{entry}": content})
    assert "came later than the notebook" in marked.run("grade quiz")
    assert "course accept" in marked.total() and "not final" in page(marked)
    marked.run("accept quiz ann"), marked.mark(5)
    marked.collect({f"ann_1_{entry}": content})
    assert marked.total() == 9
    marked.collect({"ann_1_3_again.pdf": b"%PDF again"})
    assert "again.pdf" in marked.total()
    marked.hand_in(4, HALF_RIGHT)
    marked.collect({"ann_1_3_again.pdf": b"%PDF again"})
    marked.run("grade quiz"), marked.mark(5)
    assert marked.total() == 1 + 5


def test_work_taken_by_hand_from_a_later_upload_needs_its_own_time(marked):
    marked.run(TERMS)
    marked.run("handed-in quiz 1 '2025-01-20 11:00 UTC'")
    marked.collect({"ann_LATE_1_2_quiz.rar": b"Rar!"})
    marked.course.notebook("submitted", "quiz", "1").write_bytes(marked.attempt(HALF_RIGHT))
    marked.run("accept quiz 1"), marked.run("grade quiz")
    assert "is not the one that was timed" in marked.total()


def test_in_moodle_a_file_is_later_if_its_download_is(quiz):
    def collect(day, entries):
        named = {MOODLE + name: content for name, content in entries.items()}
        return quiz.collect(named, dated=(2025, 1, day, 0, 0, 0))

    first = {"quiz.ipynb": quiz.attempt(), "plot.png": b"PNG"}
    assert "came later" not in collect(2, first) + collect(3, first) + collect(1, {"a.pdf": b"a"})
    assert "'more.pdf' came later" in collect(4, first | {"more.pdf": b"b"})
    assert "'quiz.7z' came later" in collect(5, {"quiz.7z": b"c"})


def test_another_sets_download_holds_nobody(marked):
    entries = {f"s_{n}_1{n}_ps2.ipynb": b'{"cells": []}' for n in (1, 2, 3)}
    zipped(marked.root / "other.zip", entries | {"s_4_14_quiz.ipynb": marked.attempt()})
    marked.run("collect quiz other.zip", 2)
    assert marked.total() == 9 and len(marked.rows()) == 1


def test_the_choice_among_several_files(quiz):
    blank, work, half = quiz.attempt("", ""), quiz.attempt(), quiz.attempt(HALF_RIGHT)
    corrected = "quiz-corrected-2027-01-05-3f2a1b.ipynb"
    uploads = {
        "1": ({corrected: blank, "quiz.ipynb": work}, 9),
        "2": ({corrected: work, "quiz.ipynb": blank}, 9),
        "3": ({"quiz.ipynb": half, "final.ipynb": work}, 9),
        "4": ({"quiz.ipynb": work, "quiz-checkpoint.ipynb": half}, 9),
        "5": ({corrected: work, "quiz.ipynb": half}, "either may be the later"),
        "6": ({"a.ipynb": work, "b.ipynb": quiz.attempt("")}, "answers size, which 'b.ipynb'"),
        "7": ({"why.jpg": b"JFIF", "quiz.ipynb": quiz.attempt(RIGHT, "")}, "may be in 'why.jpg'"),
        "8": ({"plot.png": b"PNG", "quiz.ipynb": work}, 9),
    }
    quiz.collect(
        {
            f"s_{student}_{student}{order}_{name}": content
            for student, (theirs, _) in uploads.items()
            for order, (name, content) in enumerate(theirs.items())
        }
    )
    quiz.run("grade quiz")
    for student, (_, expected) in uploads.items():
        quiz.mark(5, student=student)
        total = quiz.total(student)
        assert total == 9 if expected == 9 else expected in total
    assert "graded is quiz.ipynb" in page(quiz) and f"graded is {corrected}" in page(quiz, "2")


def test_with_no_order_two_different_notebooks_hold_the_mark(quiz):
    entries = {"quiz.ipynb": quiz.attempt(HALF_RIGHT), "quiz final.ipynb": quiz.attempt()}
    assert "either may be the later" in quiz.collect({MOODLE + k: v for k, v in entries.items()})


@pytest.mark.parametrize("evidence", ["another's flag", "the instructor"])
def test_no_late_flag_means_on_time_only_if_the_lms_knew_the_date(marked, evidence):
    marked.run(TERMS)
    entries = {"ann_1_1_quiz.ipynb": marked.attempt()}
    assert "--lms-has-due-date" in marked.collect(entries)
    assert "Canvas flags no file as late" in marked.total()
    if evidence == "the instructor":
        marked.collect(entries, "--lms-has-due-date")
    else:
        marked.collect(entries | {"bo_LATE_2_2_quiz.pdf": b""})
    assert marked.total() == 9


def test_a_flag_speaks_only_for_downloads_of_the_same_assignment(quiz):
    def collect(*names):
        return quiz.collect({f"{name}_quiz.ipynb": quiz.attempt() for name in names})

    quiz.run(TERMS)
    collect("ann_1_1", "bo_2_2", "cy_3_3", "di_LATE_4_6")
    quiz.run("grade quiz"), quiz.mark(5)
    assert "flags no file" not in collect("ann_1_5", "bo_2_2", "cy_3_3")
    assert quiz.total() == 9
    assert "flags no file" in collect("ann_1_7", "di_4_6")  # he hands the same file in again
    assert "flags no file" in quiz.total()
    quiz.run("collect quiz download.zip --lms-has-due-date")
    assert quiz.total() == 9


def test_the_worksheet_gives_drafts_and_extensions_and_yields_to_the_instructor(quiz):
    days = iter(range(23, 31))

    def collect(status, time="22 January 2025, 1:00 PM"):
        header = "Identifier,Full name,Status,Grade,Last modified (submission)"
        (quiz.root / "sheet.csv").write_text(
            f'{header}\nParticipant 7,Ann Lee,"{status}",,"{time}"'
        )
        work = {MOODLE + "quiz.ipynb": quiz.attempt(written="")}
        return quiz.collect(
            work, "--worksheet sheet.csv --time-zone UTC", dated=(2025, 1, next(days), 0, 0, 0)
        )

    def total():
        return quiz.total("Ann-Lee-7")

    quiz.run(TERMS)
    assert "Moodle has it as a draft" in collect("Draft (not submitted)")
    quiz.run("grade quiz")
    assert "as a draft" in total()
    collect(submitted := "Submitted for grading")
    assert total() == 2.8
    collect(f"{submitted} - Extension granted until: Wednesday, 22 January 2025, 12:00 PM")
    assert total() == 3.6
    assert "disagree on an extension" in collect(submitted)
    quiz.run("accept quiz 7")
    assert total() == 2.8

    quiz.run("handed-in quiz 7 '2025-01-21 11:00 UTC'")
    assert "The time that was entered, 2025-01-21 11:00 UTC, stays" in collect(submitted)
    assert total() == 3.6
    quiz.run("extend quiz 7 --days 1")
    collect(submitted)
    assert total() == 4
