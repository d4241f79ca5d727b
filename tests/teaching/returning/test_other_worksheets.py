"""Worksheets that are old, another set's or only a roster, and folders that no row names.

Nobody writes an answer, so the work earns 4. It is a day late, which costs 10%.
"""

import csv
import shutil

import pytest
from quiz import Quiz
from support import table, zipped

from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.people import Person
from course_lib.teaching.gradebook.standing import Standings

ANN, CY = "Ann-Lee-11", "Cy-Fox-3"  # his folder has his id of an earlier set
SUBMITTED, LATE = "Submitted for grading", "21 January 2025, 9:00 AM"
EXTENDED = " - Extension granted until: 22 January 2025, 12:00 PM"
NAMES = {1: "Ann Lee", 2: "Bob Ray", 3: "Cy Fox"}
ROWS = {11: [SUBMITTED, LATE], 12: [SUBMITTED, LATE], 13: ["No submission", "-"]}
LATER = [SUBMITTED, "28 January 2025, 9:00 AM"]  # than the download
DRAFT, WITH_EXTENSION = ["Draft (not submitted)", LATE], [SUBMITTED + EXTENDED, LATE]
CYS_EXTENSION = {13: ["No submission" + EXTENDED, "-"]}


def worksheet(quiz, rows):
    header = ["Identifier", "Full name", "Username", "Status", "Last modified (submission)"]
    with (quiz.root / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [[*header, "Grade"]]
            + [[n, NAMES[n % 10], f"u{n % 10}", *row, ""] for n, row in rows.items()]
        )
    return "sheet.csv"


def collect(quiz, rows=ROWS, day=25, name="quiz", senders=(11, 12)):
    work = (quiz.root / "work").read_bytes()
    entries = {f"{NAMES[n % 10]}_{n}_assignsubmission_file/quiz.ipynb": work for n in senders}
    zipped(quiz.root / "a.zip", entries, dated=(2025, 1, day, 9, 0, 0))
    quiz.run(f"collect {name} a.zip --worksheet {worksheet(quiz, rows)} --time-zone UTC")


def outcome(quiz, student=ANN):
    with open_gradebook(quiz.course) as gradebook:
        standing = Standings(quiz.course, gradebook, "quiz").of(student)
    return standing.held or f"{standing.total:g}"


def uploaded(quiz, rows):
    quiz.run(f"export quiz --into {worksheet(quiz, rows)} --output up.csv")
    return {row["Full name"].split()[0]: row["Grade"] for row in table(quiz.root / "up.csv")}


def in_the_term(quiz, rows):
    quiz.run(f"export --all --roster {worksheet(quiz, rows)} --output term.csv")
    return next(row["quiz"] for row in table(quiz.root / "term.csv") if row["student"] == ANN)


@pytest.fixture(scope="module")
def graded(released_quiz, tmp_path_factory):
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("term") / "course"))
    quiz.run('release quiz --due "2025-01-20 12:00 UTC" --late-penalty 10')
    (quiz.root / "work").write_bytes(quiz.attempt(written=""))
    collect(quiz)
    for student in (CY, "mailed"):
        (folder := quiz.root / f"submitted/{student}/quiz").mkdir(parents=True)
        (folder / "quiz.ipynb").write_bytes(quiz.attempt(written=""))
        (folder / "timestamp.txt").write_text("2025-01-21 09:00:00 UTC")
    quiz.run("grade quiz")
    return quiz.root


@pytest.fixture
def term(graded, tmp_path):
    return Quiz(shutil.copytree(graded, tmp_path / "course"))


@pytest.mark.parametrize("row", [LATER, DRAFT, WITH_EXTENSION])
def test_a_roster_holds_what_filling_it_in_would(term, row):
    assert in_the_term(term, ROWS | {11: row}) == ""
    term.run(f"extend quiz {ANN} --days 1" if row is WITH_EXTENSION else f"accept quiz {ANN}")
    assert outcome(term) in ("3.6", "4")


def test_a_roster_from_before_anyone_handed_in_holds_nothing(term):
    assert in_the_term(term, dict.fromkeys(ROWS, ROWS[13])) == "3.6"


@pytest.mark.parametrize("row", [DRAFT, WITH_EXTENSION])
def test_a_row_that_may_be_older_lifts_no_hold(term, row):
    assert uploaded(term, ROWS | {11: row}) == uploaded(term, ROWS) == {"Bob": "3.6"}
    assert "Another worksheet" in outcome(term)
    term.run(f"accept quiz {ANN}")
    assert outcome(term) == "3.6"


def test_an_old_worksheet_that_is_collected_with_the_old_zip_lifts_no_hold(term):
    uploaded(term, ROWS | {11: WITH_EXTENSION})
    collect(term, day=24)
    assert "leaves out an extension" in outcome(term)


def test_a_fresh_worksheet_lifts_the_hold_of_an_early_one_but_not_the_reverse(term):
    early = {11: ROWS[13], 12: [SUBMITTED, "19 January 2025, 9:00 AM"]}
    assert "Ann" not in uploaded(term, early)
    assert "Ann" in uploaded(term, ROWS)
    assert "Ann" not in uploaded(term, ROWS | {11: ROWS[13]})  # she has removed it
    assert "Ann" not in uploaded(term, early | {11: ROWS[11]})  # Bob's row shows its age


def test_a_worksheet_whose_rows_show_its_age_hides_no_work_from_a_zero(term):
    uploaded(term, ROWS | {12: LATER, 13: LATER})
    uploaded(term, ROWS)
    with open_gradebook(term.course) as gradebook:
        rows = OwnDeadlines(term.course, gradebook, "quiz").rows
        assert any(row.shows_work for row in rows.all_of(Member(Person({}, [], set()), "u3")))


@pytest.mark.parametrize("give", [collect, uploaded])
@pytest.mark.parametrize("student", [CY, "mailed"])
def test_an_extension_reaches_a_folder_that_is_not_named_for_its_row(term, give, student):
    if student != CY:
        shutil.rmtree(term.root / "submitted" / CY)
        term.run("identify quiz mailed u3")
    give(term, ROWS | CYS_EXTENSION)
    assert "extension" in outcome(term, student)
    term.run(f"extend quiz {student} --days 1")
    assert outcome(term, student) == "4"


def test_later_work_in_a_collected_worksheet_holds_a_folder_made_by_hand(term):
    collect(term, ROWS | {13: ROWS[11]})
    assert outcome(term, CY) == "3.6"
    collect(term, ROWS | {13: LATER})
    assert "changed in Moodle" in outcome(term, CY)
    term.run(f"accept quiz {CY}")
    uploaded(term, ROWS | {13: LATER})
    assert outcome(term, CY) == "3.6"


def test_a_folder_is_filled_in_under_the_id_that_it_was_given(term):
    shutil.rmtree(term.root / "submitted" / CY)
    term.run("identify quiz mailed u3")
    assert uploaded(term, ROWS)["Cy"] == "3.6"


def test_a_folder_named_for_a_login_does_not_let_another_sets_worksheet_pass(term, capsys):
    (term.root / "submitted/mailed").rename(term.root / "submitted/u3")
    (term.root / "solutions/retake").mkdir()
    shutil.copy(term.course.notebook("source", "quiz"), term.course.notebook("source", "retake"))
    collect(term, {21: ROWS[11], 23: ROWS[13]}, name="retake", senders=[21])
    term.run("export quiz --into sheet.csv --output up.csv", status=2)
    assert "is that of retake" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["accommodate", "partners"])
def test_a_roster_for_an_arrangement_holds_marks_too(term, command):
    assert "a draft" in term.run(f"{command} --roster {worksheet(term, ROWS | {11: DRAFT})}")
    assert "a draft" in outcome(term)


def test_a_worksheet_that_was_filled_in_for_one_set_is_refused_for_another(term, capsys):
    for name in ("talk", "viva"):
        (term.root / "solutions" / name).mkdir()
        shutil.copy(term.course.notebook("source", "quiz"), term.course.notebook("source", name))
        (term.root / "submitted/u1" / name).mkdir(parents=True)
        with term.course.gradebook() as gradebook:
            gradebook.add_assignment(name)

    def export(name, number, status=0):
        sheet = worksheet(term, {number: ROWS[13]})
        term.run(f"export {name} --into {sheet} --output up.csv", status)

    export("talk", 21), export("viva", 21, status=2)
    assert "is that of talk" in capsys.readouterr().err
    export("talk", 31), export("viva", 21)  # the first was the mistake
