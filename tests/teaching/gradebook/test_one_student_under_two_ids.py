"""Work that comes by e-mail is filed by hand, under any id that the LMS's file has for its author.

Nobody writes an answer, so right code earns 4 and half-right code 1. A day late costs 10%.
"""

import shutil
from datetime import datetime

import pytest
from quiz import HALF_RIGHT, RIGHT, Quiz
from support import table

from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines

ANN, BOB, CY = "Ann-Lee-11", "Bob-Ray-12", "13"
SHEET = """\
Identifier,Full name,Email address,Last modified (submission),Grade
Participant 11,Ann Lee,ann@x.edu,"20 January 2025, 9:00 AM",
Participant 12,Bob Ray,bob@x.edu,"21 January 2025, 9:00 AM",
Participant 13,Cy Fox,cy@x.edu,-,
Participant 14,Di Orr,di@x.edu,-,
Participant 15,Ed Poe,ed@x.edu,-,
"""


def file_by_hand(quiz, student, name="quiz", time="2025-01-21 09:00 UTC"):
    (folder := quiz.root / "submitted" / student / name).mkdir(parents=True)
    (folder / f"{name}.ipynb").write_bytes(quiz.attempt(RIGHT, ""))
    (folder / "timestamp.txt").write_text(time)


def add_earlier_set(quiz):
    (quiz.root / "solutions/first").mkdir()
    shutil.copy(quiz.root / "solutions/quiz/quiz.ipynb", quiz.root / "solutions/first/first.ipynb")


@pytest.fixture(scope="module")
def graded(released_quiz, tmp_path_factory):
    """Ann uploads, and then e-mails better work. Bob uploads a day late, and Cy e-mails as late."""
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("term") / "course"))
    quiz.run('release quiz --due "2025-01-20 12:00 UTC" --late-penalty 10')
    (quiz.root / "sheet.csv").write_text(SHEET)
    work = quiz.attempt(HALF_RIGHT, "")
    uploaders = "Ann Lee_11", "Bob Ray_12", "Flo Day_16"  # Flo is in no worksheet, and has no time
    entries = {f"{who}_assignsubmission_file/quiz.ipynb": work for who in uploaders}
    quiz.collect(entries, "--worksheet sheet.csv --time-zone UTC")
    file_by_hand(quiz, "ann@x.edu", time="2025-01-20 11:00 UTC")
    file_by_hand(quiz, CY)
    quiz.run("grade quiz")
    return quiz.root


def final(quiz):
    return {student: float(row["total"]) for student, row in quiz.rows().items() if row["total"]}


def test_two_submissions_of_one_student_are_held_until_one_is_left(term):
    term.run("export --all --output term.csv")
    assert {row["student"] for row in table(term.root / "term.csv") if row["total"]} == {BOB, CY}
    shutil.rmtree(term.root / "submitted" / ANN)
    assert final(term) == {"ann@x.edu": 4, BOB: 0.9, CY: 3.6}
    term.run("export quiz --into sheet.csv --output up.csv")
    assert table(term.root / "up.csv")[0]["Grade"] == "4"


def test_an_extension_counts_under_the_id_of_an_earlier_sets_folder(term):
    with term.course.gradebook() as gradebook:
        gradebook.add_student("bob@x.edu")  # as grading that folder would
    term.run("extend quiz bob@x.edu --days 1")
    assert term.total(BOB) == 1


def test_a_collected_folder_that_is_renamed_has_one_mark_and_keeps_its_extension(term):
    term.run(f"extend quiz {BOB} --days 1")
    (term.root / "submitted" / BOB).rename(term.root / "submitted/bob")
    assert "filed under bob" in str(term.total(BOB))
    with open_gradebook(term.course) as gradebook:
        deadline = OwnDeadlines(term.course, gradebook, "quiz").of("bob", datetime(2025, 1, 20, 12))
    assert deadline == datetime(2025, 1, 21, 12)
    assert "bob has until 2025-01-20 18:00" in term.run("extend quiz bob --days 0.25")


def test_an_accommodation_follows_folders_that_are_named_by_participant_numbers(term):
    add_earlier_set(term)
    file_by_hand(term, "3", "first")
    term.run("identify first 3 cy@x.edu"), term.run("accommodate cy@x.edu --days 1")
    assert term.total(CY) == 4


def test_a_partners_work_is_found_under_their_participant_number(term):
    term.run("partners bob@x.edu cy@x.edu")
    assert final(term) == {}


def test_a_namesake_in_another_sections_worksheet_is_not_taken_for_them(term):
    header = SHEET.splitlines()[0]
    term.run("handed-in quiz 16 '2025-01-21 09:00 UTC'")
    (term.root / "other.csv").write_text(
        f"{header}\n12,Bob Ray,bob@x.edu,-,\n17,Flo Day,f@x.edu,-,"
    )
    term.run("accommodate f@x.edu --days 1")
    term.run("export quiz --into other.csv --output up.csv")
    assert "An accommodation may be theirs" in str(term.total("Flo-Day-16"))


def test_undoing_a_sets_partners_makes_and_breaks_no_other_team(term):
    term.run("partners bob@x.edu di@x.edu"), term.run("partners bob@x.edu ed@x.edu --set quiz")
    term.run("partners ed@x.edu --set quiz --undo")
    assert final(term) == {BOB: 0.9, CY: 3.6}


def test_a_penalty_that_has_lost_its_due_date_holds_the_marks(term):
    with term.course.gradebook() as gradebook:  # as `nbgrader db assignment add quiz` does
        gradebook.update_or_create_assignment("quiz", duedate=None)
    assert "no due date" in str(term.total(BOB))


def test_work_that_is_filed_under_another_id_does_not_hide_a_scan(term):
    term.collect({"Di Orr_14_assignsubmission_file/proof.pdf": b"%PDF"})
    file_by_hand(term, "di@x.edu")
    term.run("grade quiz")
    assert "move submitted/di@x.edu/quiz/ to submitted/Di-Orr-14/quiz/" in term.total("di@x.edu")
