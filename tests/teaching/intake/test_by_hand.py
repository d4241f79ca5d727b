"""Work that reaches `submitted/` with no LMS: put there by hand, or by nbgrader's exchange."""

import pytest
from quiz import HALF_RIGHT, RIGHT
from support import table

from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake.accepting import accept
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.handing_in import copy_time, note_work_by_hand

TERMS = "release quiz --due '2025-01-10 12:00 UTC' --late-penalty 10"
ON_TIME, LATE = "2025-01-10 11:00:00.123456 UTC", "2025-01-10 13:00:00.123456 UTC"


def put(quiz, files, student="ann"):
    for name, content in files.items():
        path = quiz.root / "submitted" / student / "quiz" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def test_other_files_in_the_folder_put_the_notebook_in_doubt(quiz):
    blank, half, work = (quiz.attempt(code, "") for code in ("", HALF_RIGHT, RIGHT))
    folders = {
        "copy": ({"quiz.ipynb": blank, "quiz-Copy1.ipynb": work}, "is blank"),
        "deeper": ({"quiz.ipynb": half, "final/quiz.ipynb": work}, "either may be the later"),
        "photo": ({"quiz.ipynb": work, "why.jpg": b"JFIF"}, "may be in 'why.jpg'"),
    }
    harmless = {"blank.ipynb": blank, "earlier.ipynb": work, "a.csv": "1"}
    harmless |= {".ipynb_checkpoints/quiz-checkpoint.ipynb": half, "timestamp.txt": ON_TIME}
    put(quiz, harmless | {"quiz.ipynb": quiz.attempt(), "Untitled.ipynb": '{"cells": []}'})
    for student, (files, _) in folders.items():
        put(quiz, files, student)
    quiz.run("grade quiz")
    quiz.mark(5, student="ann")
    rows = quiz.rows()
    assert rows["ann"]["total"] == "9"
    for student, (_, why) in folders.items():
        assert why in rows[student]["remark"] and f"submitted/{student}/" in rows[student]["remark"]
    quiz.run("accept quiz deeper")
    assert quiz.total("deeper") == 1
    put(quiz, {"quiz.ipynb": blank}, "deeper"), quiz.run("grade quiz")
    assert "is blank" in quiz.total("deeper")


def test_collecting_from_the_exchange_again_does_not_undo_an_entered_time(quiz):
    quiz.run(TERMS)
    from_the_exchange = {"quiz.ipynb": quiz.attempt(written=""), "timestamp.txt": LATE}
    put(quiz, from_the_exchange)
    quiz.run("handed-in quiz ann '2025-01-10 11:00 UTC'")
    put(quiz, from_the_exchange)  # as `nbgrader collect --update` does, since its time is later
    quiz.run("grade quiz")
    assert quiz.total("ann") == 4


def test_a_timestamp_that_goes_back_to_an_earlier_time_holds_the_mark(quiz):
    quiz.run(TERMS)
    for stamp in (ON_TIME, LATE, ON_TIME):
        put(quiz, {"quiz.ipynb": quiz.attempt(written=""), "timestamp.txt": stamp})
        quiz.run("grade quiz")
    assert "course handed-in" in str(quiz.total("ann"))
    quiz.run("handed-in quiz ann '2025-01-10 11:00 UTC'")
    assert quiz.total("ann") == 4


def test_an_extension_in_the_worksheet_holds_the_penalty_on_work_sent_by_e_mail(quiz):
    quiz.run(TERMS)
    (quiz.root / "sheet.csv").write_text(
        "Identifier,Email address,Status,Grade,Last modified (submission)\n"
        "7,Ann@example.org,No submission - Extension granted until: 2025-01-12 12:00,,-\n"
    )
    work, ann = quiz.attempt(written=""), "ann@example.org"
    others = {"Bo Wu_8_assignsubmission_file/quiz.ipynb": work}
    quiz.collect(others, "--worksheet sheet.csv --time-zone UTC")
    put(quiz, {"quiz.ipynb": work, "timestamp.txt": LATE}, ann), quiz.run("grade quiz")
    assert "extension in Moodle, until '2025-01-12 12:00" in str(quiz.total(ann))
    quiz.run(f"extend quiz {ann} --days 2")
    assert quiz.total(ann) == 4


def test_marks_do_not_stay_behind_when_a_folder_is_given_its_right_name(quiz):
    put(quiz, {"quiz.ipynb": quiz.attempt(written="")}, "bob"), quiz.run("grade quiz")
    (quiz.root / "submitted/bob").rename(quiz.root / "submitted/ann")
    assert "submitted/ann/" in str(quiz.total("bob"))
    quiz.run("grade quiz")
    assert quiz.total("ann") == 4


@pytest.mark.parametrize(("modified", "grades"), [("08 09:00", ["4"]), ("10 09:00", [])])
def test_into_notices_an_upload_after_work_that_was_put_in_by_hand(quiz, modified, grades):
    def filled_in():
        quiz.run("export quiz --into sheet.csv --output out.csv")
        return [row["Grade"] for row in table(quiz.root / "out.csv")]

    put(quiz, {"quiz.ipynb": quiz.attempt(written="")}, "7"), quiz.run("grade quiz")
    quiz.run("handed-in quiz 7 '2025-01-08 09:00 UTC'")
    header = "Identifier,Status,Grade,Last modified (submission)"
    (quiz.root / "sheet.csv").write_text(f"{header}\n7,Submitted,,2025-01-{modified}")
    assert filled_in() == grades
    quiz.run("accept quiz 7")
    assert filled_in() == ["4"]


def test_files_that_cannot_be_the_work_hold_no_blank(quiz):
    blank, work = quiz.attempt("", ""), quiz.attempt(written="")
    plotting = quiz.attempt(f"{RIGHT}\nplt.savefig('figs/a.png')", "")
    untitled = '{"cells": [{"cell_type": "code", "source": [], "metadata": {}}], "nbformat": 4}'
    folders = {
        "figures": {"quiz.ipynb": plotting, "figs/a.png": b"PNG"},
        "untitled": {"quiz.ipynb": work, "Untitled.ipynb": untitled},
        "untouched": {"quiz.ipynb": blank, "Untitled.ipynb": '{"cells": []}'},
        "copy": {"quiz.ipynb": work, "quiz (1).ipynb": work + b"\n"},
        "report": {"quiz.ipynb": work, "report/why.pdf": b"%PDF"},
    }
    for student, files in folders.items():
        put(quiz, files, student)
    with open_gradebook(quiz.course) as gradebook:
        found = {who: Doubts(quiz.course, gradebook, "quiz", who).reasons() for who in folders}
    assert [who for who, why in found.items() if why] == ["report"]
    assert "A written answer is blank, and may be in 'report/why.pdf'." in found["report"][0]


@pytest.mark.parametrize(
    ("attempts", "is_held"),
    [
        ([(HALF_RIGHT, 1), (RIGHT, 2), (HALF_RIGHT, 1)], True),
        ([(RIGHT, 2), (HALF_RIGHT, 1)], True),  # the earlier was never graded
        ([(HALF_RIGHT, 0), (RIGHT, 0), (HALF_RIGHT, 0)], True),  # no times
        ([(HALF_RIGHT, 1), (RIGHT, 2), (HALF_RIGHT, 3)], False),  # handed in anew
        ([(HALF_RIGHT, 1), (RIGHT, 2), (HALF_RIGHT, 1), (RIGHT, 2)], False),
    ],
)
def test_an_attempt_that_comes_back_after_a_later_one_is_in_doubt(quiz, attempts, is_held):
    work = {code: quiz.attempt(code) for code in (HALF_RIGHT, RIGHT)}
    with open_gradebook(quiz.course) as gradebook:
        where = quiz.course, gradebook, "quiz", "ann"
        for code, day in attempts:
            stamp = {"timestamp.txt": f"2025-01-0{day} 11:00:00 UTC"} if day else {}
            put(quiz, {"quiz.ipynb": work[code]} | stamp)
            copy_time(*where), note_work_by_hand(*where)  # as grading does
        assert ("An earlier attempt" in " ".join(Doubts(*where).reasons())) == is_held
        accept(*where), accept(*where)  # the first lists it
        assert not Doubts(*where).reasons()
