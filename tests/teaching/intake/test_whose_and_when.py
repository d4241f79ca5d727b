"""Zones, namesakes and second ids, mostly with Brightspace, whose download has only names."""

import csv
import json
import shutil
from datetime import UTC, datetime

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from quiz import HALF_RIGHT, Quiz
from support import table, zipped

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.contradictions import contradictions
from course_lib.teaching.gradebook.doubtful_deadlines import DoubtfulDeadlines
from course_lib.teaching.gradebook.listed import Listed
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.handing_in import time_handed_in

ANN, TORONTO, LONDON = "Lee-Ann-12", "--time-zone America/Toronto", "--time-zone Europe/London"
HEADER = ["OrgDefinedId", "Last Name", "First Name", "quiz Points Grade", "End-of-Line Indicator"]


def at(time, file="quiz.ipynb", who="12-900 - Lee, Ann"):
    return f"{who} - {time}/{file}"


def time_of(quiz, name="quiz"):
    with open_gradebook(quiz.course) as gradebook:
        return time_handed_in(quiz.course, gradebook, name, ANN)


def doubts(quiz):
    with open_gradebook(quiz.course) as gradebook:
        return " ".join(Doubts(quiz.course, gradebook, "quiz", ANN).reasons())


def put(quiz, student, time):
    path = quiz.course.notebook("submitted", "quiz", student)
    path.parent.mkdir(parents=True)
    path.write_bytes(quiz.attempt(HALF_RIGHT))
    quiz.run(f'handed-in quiz {student} "{time} UTC"')


@pytest.mark.parametrize("time", ["11.59pm", "11.59 p.m.", "11,59 PM"])
def test_minutes_after_a_full_stop_are_not_dropped(time):
    with pytest.raises(CourseError, match="write it as"):
        times.read_zoned_time(f"2027-01-20 {time} Europe/London")


def test_a_corrected_zone_is_withdrawn_wherever_it_was_assumed(quiz):
    shutil.copytree(quiz.root / "solutions/quiz", quiz.root / "solutions/next")
    work = {at("Jan 20, 2025 900 PM"): quiz.attempt()}
    quiz.collect(work, LONDON)
    quiz.run("collect next download.zip")
    assert "other downloads of next" in quiz.collect(work, TORONTO)
    assert time_of(quiz, "next") is None
    assert time_of(quiz) == datetime(2025, 1, 21, 2)


def test_downloads_in_two_zones(quiz):
    first = quiz.attempt(HALF_RIGHT)
    quiz.collect({at("Jan 20, 2025 300 PM"): first}, TORONTO)
    quiz.run(f'handed-in quiz {ANN} "2025-01-19 12:00 UTC"')
    quiz.collect({at("Jan 20, 2025 800 PM"): first}, LONDON)  # the same attempt
    assert time_of(quiz) == datetime(2025, 1, 19, 12) and not doubts(quiz)
    quiz.collect({at("Jan 20, 2025 500 PM"): quiz.attempt()}, TORONTO)  # two hours later
    assert "17:00 may have come later" in doubts(quiz)


@pytest.mark.parametrize(
    ("other", "why"),
    [
        (at("Nov 2, 2025 110 AM"), "the clocks or the time zone changed"),
        (at("Nov 3, 2025 900 AM", "quiz-checkpoint.ipynb"), "has other answers"),
    ],
)
def test_an_attempt_that_may_be_the_later_is_not_passed_over(quiz, other, why):
    taken = {at("Nov 2, 2025 150 AM"): quiz.attempt(HALF_RIGHT)}
    quiz.collect(taken | {other: quiz.attempt()}, TORONTO)
    assert why in doubts(quiz)


def test_work_put_in_by_hand_keeps_its_time_however_often_it_is_uploaded(quiz):
    put(quiz, ANN, "2025-01-19 12:00")
    for day in (21, 22):
        quiz.collect({at(f"Jan {day}, 2025 900 PM"): quiz.attempt(HALF_RIGHT)}, TORONTO)
    assert time_of(quiz) == datetime(2025, 1, 19, 12)


@pytest.fixture(scope="module")
def graded(released_quiz, tmp_path_factory):
    """Ann's 10 marks are a day late, and so are the 7 in the folder `bo`."""
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("late") / "course"))
    quiz.run('release quiz --due "2025-01-20 23:59 UTC" --late-penalty 10')
    quiz.run("waive quiz written --full-marks")
    quiz.collect({at("Jan 21, 2025 900 AM"): quiz.attempt()}, LONDON)
    put(quiz, "bo", "2025-01-21 09:00")
    quiz.run("grade quiz")
    return quiz.root


@pytest.fixture
def term(graded, tmp_path):
    return Quiz(shutil.copytree(graded, tmp_path / "course"))


def fill(term, *ids_of_anns):
    rows = [[f"#{number}", "Lee", "Ann", "", "#"] for number in ids_of_anns]
    with (term.root / "grades.csv").open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, ["#bo", "Li", "Bo", "", "#"], *rows])
    term.run("export quiz --into grades.csv --output upload.csv")
    return {row["OrgDefinedId"] for row in table(term.root / "upload.csv")} - {"#bo"}


def test_a_namesake_in_another_sections_file_gets_no_mark_and_no_extension(term, capsys):
    assert fill(term, "002") == {"#002"}
    assert not fill(term, "003")
    term.run('extend quiz "Lee, Ann" --days 1', status=2)
    assert "several students are called 'Lee, Ann'" in capsys.readouterr().err


def test_a_namesake_who_has_no_id_counts(term):
    assert not fill(term, "002", "")


def test_more_time_under_another_id_counts_or_holds_the_penalty(term):
    fill(term, "002")
    with term.course.gradebook() as gradebook:
        gradebook.add_student("002")
    term.run("extend quiz 002 --days 1")
    rows = term.rows()
    assert rows[ANN]["total"] == "10"  # the file shows that 002 is hers
    assert rows["bo"]["total"] == "6.3"
    term.run("extend quiz bo --days 1")
    (term.root / "submitted/bo").rename(term.root / "submitted/bli")
    with open_gradebook(term.course) as gradebook:
        where = term.course, gradebook, "quiz"
        deadlines = DoubtfulDeadlines(*where, OwnDeadlines(*where))
        ((until, _),) = deadlines.of("bli", datetime(2025, 1, 20, 23, 59))
    assert until == datetime(2025, 1, 21, 23, 59)


def test_an_extension_that_the_worksheet_no_longer_has_holds_the_mark(term):
    with open_gradebook(term.course) as gradebook:
        terms.offer_extension(gradebook, "quiz", "bo", datetime(2025, 1, 23, 9))
        standing = Standings(term.course, gradebook, "quiz").of("bo")
    assert standing.total == 7
    for until, is_held in [("", True), ("2025-01-21 08:00", True), ("2025-01-23 09:00", False)]:
        row = Listed("Moodle", "", "", until, may_be_due_date=False)
        assert bool(contradictions(row, standing, UTC)) == is_held


def test_an_extension_by_a_name_that_proves_to_be_shared_holds_both_late_marks(term):
    term.run('extend quiz "Ann Lee" --days 1')
    term.collect({at("Jan 21, 2025 800 AM", who="13-900 - Lee, Ann"): term.attempt()})
    term.run("grade quiz")
    assert all("could be any of" in term.total(each) for each in (ANN, "Lee-Ann-13"))
    term.run(f"extend quiz {ANN} --days 1")
    assert (term.total(ANN), term.total("Lee-Ann-13")) == (10, 9)


def test_a_name_is_not_taken_for_the_student_who_has_it_in_reverse(quiz, capsys):
    quiz.collect({f"{who}_5_quiz.ipynb": quiz.attempt() for who in ("liwei_1", "weili_2")})
    quiz.run('handed-in quiz "Wei Li" "2025-01-19 12:00 UTC"', status=2)
    assert "could be any of" in capsys.readouterr().err


def test_a_folder_that_has_anothers_id_does_not_give_them_the_mark(term):
    term.run("identify quiz bo 22")
    rows = ["Student,ID,SIS Login ID,quiz (1)", "Bo Wu,21,bo,", "Bo Li,22,bli,"]
    (term.root / "grades.csv").write_text("\n".join(rows))
    term.run("export quiz --into grades.csv --output upload.csv", status=2)
    assert not (term.root / "upload.csv").exists()


def test_a_time_after_the_download_may_be_a_later_attempts(quiz):
    work = {at("Jan 21, 2025 800 AM"): quiz.attempt()}
    quiz.collect(work, LONDON, dated=(2025, 1, 21, 9, 0, 0))
    quiz.run(f'handed-in quiz {ANN} "2025-01-24 10:00 UTC"')
    assert "after this work was downloaded" in doubts(quiz)
    quiz.collect(work, LONDON, dated=(2025, 1, 25, 9, 0, 0))
    assert not doubts(quiz)


def test_attempts_that_differ_only_in_a_helper_cell_are_rivals(quiz):
    def attempt(helper):
        notebook = json.loads(quiz.attempt("def size(x):\n    return helper(x)"))
        notebook["cells"].insert(2, new_code_cell(f"helper = {helper}"))
        return json.dumps(notebook)

    names = {"quiz.ipynb": "float", "final.ipynb": "abs"}
    quiz.collect({at("Jan 20, 2025 900 PM", name): attempt(names[name]) for name in names}, LONDON)
    assert "either may be the later" in doubts(quiz)


def test_a_document_put_beside_collected_work_may_hold_the_written_answer(quiz):
    quiz.collect({at("Jan 20, 2025 900 PM"): quiz.attempt(written="")}, LONDON)
    (quiz.root / "submitted" / ANN / "quiz/why.pdf").write_bytes(b"%PDF")
    assert "may be in 'why.pdf'" in doubts(quiz)


def test_a_notebook_beside_that_of_a_partner_who_was_passed_over_holds_the_mark(term):
    term.run(f"partners {ANN} bo")
    term.run(f"partners --set quiz --use {ANN}")
    (term.root / "submitted/bo/quiz/final.ipynb").write_bytes(term.attempt())
    assert "work that differs" in term.total(ANN)


def test_a_winters_offset_is_not_assumed_in_summer(quiz):
    quiz.collect({at("Jan 20, 2025 900 PM"): quiz.attempt(HALF_RIGHT)}, "--time-zone=-05:00")
    assert "--time-zone" not in quiz.run("collect quiz download.zip")
    assert time_of(quiz) == datetime(2025, 1, 21, 2)
    assert "--time-zone" in quiz.collect({at("Apr 20, 2025 1130 PM"): quiz.attempt()})
    assert time_of(quiz) is None


@pytest.mark.parametrize("name", ["why.ipynb", "why.html", "why.pages", "work.zip"])
def test_any_file_beside_a_zipped_notebook_may_hold_the_written_answer(quiz, tmp_path, name):
    other = json.dumps(new_notebook(cells=[new_markdown_cell("Because.")]))
    inside = {"quiz/quiz.ipynb": quiz.attempt(written=""), f"quiz/{name}": other}
    inside |= {"quiz/x.csv": "1,2", "book/one.ipynb": f"{other} ", "book/_images/a.png": "PNG"}
    upload = zipped(tmp_path / "w.zip", inside).read_bytes()
    quiz.collect({at("Jan 20, 2025 900 PM", "w.zip"): upload})
    assert f"A written answer is blank, and may be in 'w.zip/quiz/{name}'." in doubts(quiz)
