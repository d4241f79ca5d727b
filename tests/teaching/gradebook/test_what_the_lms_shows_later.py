"""A later download or worksheet may show that a penalty is wrong.

Nobody writes an answer, so the work earns 4. It is due at noon on the 20th, and a day costs 10%.
"""

import shutil
from datetime import UTC, datetime

import pytest
from quiz import Quiz
from support import zipped

from course_lib.teaching.gradebook.extending import grant_extension
from course_lib.teaching.gradebook.lms_due_dates import keep_due_date
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.gradebook.terms import set_terms
from course_lib.teaching.intake.collect import collect
from course_lib.teaching.times import read_zone

ANN, BOB = "Ann-Lee-11", "Bob-Ray-12"
HELD = "held"


def january(day, *time):
    return datetime(2025, 1, day, *time, tzinfo=UTC)


def worksheet(quiz, status="", ann="21 09:00"):
    """The `status` is Bob's, who hands in 45 hours after the course's due date."""
    (quiz.root / "sheet.csv").write_text(
        "Identifier,Full name,Status,Last modified (submission),Grade\n"
        f"11,Ann Lee,Submitted for grading,2025-01-{ann},\n"
        f"12,Bob Ray,Submitted for grading - {status} - Graded,2025-01-22 09:00,\n"
    )
    return quiz.root / "sheet.csv"


def download(quiz, sheet, day=25, zone="UTC"):
    work = (quiz.root / "work").read_bytes()
    entries = {
        f"{who}_assignsubmission_file/quiz.ipynb": work for who in ("Ann Lee_11", "Bob Ray_12")
    }
    path = zipped(quiz.root / "a.zip", entries, (2025, 1, day, 9, 0, 0))
    return str(collect(quiz.course, "quiz", path, sheet, zone=sheet and read_zone(zone)))


def totals(quiz):
    with open_gradebook(quiz.course) as gradebook:
        return [
            HELD if each.held else each.total for each in Standings(quiz.course, gradebook, "quiz")
        ]


def move_due_date(quiz, *when):
    with open_gradebook(quiz.course) as gradebook:
        set_terms(gradebook, "quiz", january(*when), 10)


def extend(quiz, who, until):
    with open_gradebook(quiz.course) as gradebook:
        grant_extension(quiz.course, gradebook, "quiz", who, until)


@pytest.fixture(scope="module")
def graded(released_quiz, tmp_path_factory):
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("term") / "course"))
    move_due_date(quiz, 20, 12)
    (quiz.root / "work").write_bytes(quiz.attempt(written=""))
    download(quiz, worksheet(quiz))
    quiz.run("grade quiz")
    return quiz.root


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("1 day 21 hours late", [3.6, 3.2]),
        ("1 day 20 hours late", [3.6, 3.2]),  # an hour's difference, which changes no penalty
        ("1 day late", [HELD, HELD]),
        ("21 hours late", [HELD, HELD]),
        ("2 days 1 hour late", [HELD, HELD]),
        ("1 min 5 secs late - Extension granted until: 2025-01-22 08:59", [3.6, 3.6]),
    ],
)
def test_one_late_row_holds_the_penalties_that_would_differ(term, status, expected):
    download(term, worksheet(term, status), day=26)
    assert totals(term) == expected


def test_dates_that_agree_to_the_minute_hold_nothing_even_when_one_is_moved(term):
    move_due_date(term, 21, 9, 1, 59)
    assert "due date" not in download(term, worksheet(term, "23 hours 59 mins late"))
    assert totals(term) == [4, 3.6]
    move_due_date(term, 23, 12)
    assert totals(term) == [4, 4]


def test_the_lmss_due_date_is_taken_or_declined_once_for_the_class(term):
    assert "is 2025-01-21 12:00 UTC" in download(term, worksheet(term, "21 hours late"))
    move_due_date(term, 21, 12)
    assert totals(term) == [4, 3.6]
    move_due_date(term, 20, 12)
    with open_gradebook(term.course) as gradebook:
        keep_due_date(term.course, gradebook, "quiz")
    assert totals(term) == [3.6, 3.2]
    download(term, worksheet(term, "2 hours late"), day=26)
    assert totals(term) == [HELD, HELD]


def test_a_wrong_zone_holds_work_that_seems_on_time_until_it_is_corrected(term):
    move_due_date(term, 22, 12)
    extend(term, ANN, january(22, 12))
    download(term, sheet := worksheet(term, "2 hours late"))
    assert totals(term) == [4, HELD]
    download(term, sheet, zone="America/Toronto")
    assert totals(term) == [4, 3.6]


def test_a_filled_in_worksheet_holds_every_export_until_a_later_download(term):
    worksheet(term, "21 hours late")
    assert "Wrote 0" in term.run("export quiz --into sheet.csv --output up.csv")
    download(term, worksheet(term))
    assert totals(term) == [HELD, HELD]
    download(term, worksheet(term, "1 day 21 hours late"), day=26)
    download(term, worksheet(term, "21 hours late"))
    assert totals(term) == [3.6, 3.2]


def test_lateness_that_is_taken_back_holds_penalties_until_the_due_date_is_settled(term):
    download(term, worksheet(term, "1 day 21 hours late"), day=26)
    assert "2025-01-22 09:00 UTC or later" in download(term, worksheet(term), day=27)
    download(term, worksheet(term), day=28)
    assert totals(term) == [HELD, HELD]
    move_due_date(term, 22, 12)
    assert totals(term) == [4, 4]
    move_due_date(term, 20, 12)
    with open_gradebook(term.course) as gradebook:
        keep_due_date(term.course, gradebook, "quiz")
    assert totals(term) == [3.6, 3.2]


def test_an_extension_by_hand_settles_only_those_that_the_lms_has_shown(term):
    extend(term, BOB, 1)
    download(term, worksheet(term, "Extension granted until: 2025-01-23 12:00"), day=26)
    assert totals(term) == [3.6, HELD]
    extend(term, BOB, 1)
    assert totals(term) == [3.6, 3.6]


def test_an_unchanged_notebook_does_not_take_the_time_of_a_later_change(term):
    download(term, worksheet(term, ann="27 09:00"), day=28)
    assert totals(term) == [HELD, 3.2]
    term.run(f"handed-in quiz {ANN} '2025-01-21 09:00 UTC'")
    assert totals(term) == [3.6, 3.2]


def test_nor_does_one_that_is_sent_again(quiz):
    move_due_date(quiz, 20, 12)
    work = quiz.attempt(written="")
    sent = [("1-9 - Ann Lee", 19), ("1-9 - Ann Lee", 23), ("2-9 - Bob Ray", 23)]
    entries = {f"{who} - Jan {day}, 2025 900 AM/quiz.ipynb": work for who, day in sent}
    quiz.collect(entries, "--time-zone UTC")
    quiz.run("grade quiz")
    assert totals(quiz) == [4, 2.8]


def test_whoever_enters_the_time_of_flagged_work_is_told_of_an_unflagged_copy(quiz):
    work = quiz.attempt()
    quiz.collect({"ann_1_1_quiz.ipynb": work})
    said = quiz.collect({"ann_LATE_1_2_quiz.ipynb": work, "bob_LATE_2_3_quiz.ipynb": work})
    assert said.count("the very same work") == 1


def test_taking_an_extension_back_restores_the_lmss(term):
    download(term, worksheet(term, "Extension granted until: 2025-01-21 12:00"), day=26)
    for more, total in [("--days 5", 4), ("--days 0", 3.6), ("--none", 3.2), ("--days 0", 3.6)]:
        term.run(f"extend quiz {BOB} {more}")
        assert totals(term) == [3.6, total]


def test_keeping_a_deadline_changes_none(term):
    extend(term, BOB, 1)
    download(term, worksheet(term, "Extension granted until: 2025-01-23 12:00"), day=26)
    assert "--keep" in term.total(BOB)
    term.run(f"extend quiz {BOB} --keep")
    assert totals(term) == [3.6, 3.6]
