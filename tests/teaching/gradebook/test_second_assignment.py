"""A set may have a second assignment in Moodle, which numbers the class anew: Ann is 11 and 21.

Nobody writes an answer, so the work earns 4. Ann's is a day late, which costs 10%.
"""

import shutil

import pytest
from quiz import Quiz
from support import table

from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.standing import Standings

ANN, CY = "Ann-Lee-11", "u3@x.edu"  # his work was filed by hand, with no time
NAMES = {1: "Ann Lee", 2: "Bob Ray", 3: "Cy Fox", 4: "Ann Lee"}
NOTHING, LATE = "No submission,-", "Submitted,21 January 2025 9:00"
LATER = "Submitted,28 January 2025 9:00"  # than the download
EXTENDED = "No submission - Extension granted until: 22 January 2025 12:00,-"
ROWS = {11: LATE, 12: NOTHING, 13: NOTHING}


def worksheet(quiz, rows, names=NAMES):
    lines = ["Identifier,Full name,Email address,Status,Last modified (submission),Grade"]
    lines += [f"{n},{names[n % 10]},u{n % 10}@x.edu,{row}," for n, row in rows.items()]
    (quiz.root / "sheet.csv").write_text("\n".join(lines))
    return "sheet.csv"


def collect(quiz, files, rows=None, day=25):
    work = (quiz.root / "work").read_bytes()
    entries = {
        f"{NAMES[n % 10]}_{n}_assignsubmission_file/quiz.{kind}": work if kind == "ipynb" else b"%"
        for n, kind in files.items()
    }
    options = f"--worksheet {worksheet(quiz, rows)} --time-zone UTC" if rows else ""
    quiz.collect(entries, options, dated=(2025, 1, day, 9, 0, 0))


def file_by_hand(quiz, student):
    (folder := quiz.root / "submitted" / student / "quiz").mkdir(parents=True)
    shutil.copy(quiz.root / "work", folder / "quiz.ipynb")


def outcome(quiz, student=ANN):
    with open_gradebook(quiz.course) as gradebook:
        standing = Standings(quiz.course, gradebook, "quiz").of(student)
    return standing.held or f"{standing.total:g}"


def uploaded(quiz, rows, names=NAMES):
    quiz.run(f"export quiz --into {worksheet(quiz, rows, names)} --output up.csv")
    return {row["Full name"]: row["Grade"] for row in table(quiz.root / "up.csv")}


@pytest.fixture(scope="module")
def graded(released_quiz, tmp_path_factory):
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("term") / "course"))
    quiz.run('release quiz --due "2025-01-20 12:00 UTC" --late-penalty 10')
    (quiz.root / "work").write_bytes(quiz.attempt(written=""))
    collect(quiz, {11: "ipynb"}, ROWS)
    file_by_hand(quiz, CY)
    quiz.run("grade quiz")
    return quiz.root


def test_work_of_the_same_name_with_no_row_holds_the_mark_until_it_is_identified(term):
    collect(term, {21: "ipynb"})
    assert uploaded(term, ROWS) == {}
    term.run("identify quiz Ann-Lee-21 other@x.edu")
    assert outcome(term) == "3.6"


def test_the_attempt_that_was_removed_gets_no_mark(term):
    collect(term, {21: "ipynb"})
    shutil.rmtree(term.root / "submitted" / ANN)
    assert "filed under Ann-Lee-21" in outcome(term)


@pytest.mark.parametrize("rows", [ROWS, ROWS | {14: NOTHING}])
def test_a_folder_that_is_named_for_the_student_holds_their_mark(term, rows):
    assert uploaded(term, rows) == {"Ann Lee": "3.6"}
    file_by_hand(term, "lee-ann-2")
    assert "lee-ann-2" in outcome(term)
    shutil.rmtree(term.root / "submitted/lee-ann-2")
    assert outcome(term) == "3.6"


def test_a_resubmission_that_is_no_notebook_holds_the_mark(term):
    collect(term, {21: "pdf", 22: "ipynb"}, {21: LATE, 22: LATE})
    assert "downloaded/quiz/Ann-Lee-21/" in outcome(term)
    shutil.rmtree(term.root / "downloaded/quiz/Ann-Lee-21")
    assert outcome(term) == "3.6"


def test_an_extension_in_the_other_assignment_holds_a_late_mark(term):
    collect(term, {22: "ipynb"}, {21: EXTENDED, 22: LATE})
    assert "Another assignment" in outcome(term)
    term.run(f"extend quiz {ANN} --days 1")
    assert outcome(term) == "4"


def test_a_partners_extension_is_not_lost_when_the_class_is_numbered_anew(term):
    collect(term, {11: "ipynb"}, ROWS | {12: EXTENDED})
    term.run("partners u1@x.edu u2@x.edu")
    collect(term, {24: "ipynb"}, {21: NOTHING, 22: NOTHING, 24: LATE})
    assert "Another assignment" in outcome(term)


def test_later_work_in_the_other_assignment_holds_the_mark(term):
    collect(term, {22: "ipynb"})
    uploaded(term, {21: NOTHING, 22: LATE})
    assert outcome(term) == "3.6"
    uploaded(term, {21: LATER, 22: LATE})
    assert "changed in Moodle" in outcome(term)


def test_a_row_under_a_new_name_holds_the_mark(term):
    uploaded(term, ROWS | {11: LATER}, NAMES | {1: "Ann Lee-Wu"})
    assert "changed in Moodle" in outcome(term)


@pytest.mark.parametrize("is_collected", [False, True])
def test_an_upload_after_the_last_download_holds_work_that_has_no_time(term, is_collected):
    term.run("release quiz --late-penalty 0")
    if is_collected:
        collect(term, {11: "ipynb"}, ROWS | {13: LATER})
    else:
        assert "Cy Fox" not in uploaded(term, ROWS | {13: LATER})
    assert "download it again" in outcome(term, CY)
    term.run(f"accept quiz {CY}")
    assert outcome(term, CY) == "4"


def test_an_extension_is_kept_for_a_partnership_that_is_entered_later(term):
    assert uploaded(term, ROWS | {12: EXTENDED}) == {"Ann Lee": "3.6"}
    term.run("partners u1@x.edu u2@x.edu")
    assert "leaves out an extension" in outcome(term)
    collect(term, {11: "ipynb"}, ROWS | {12: EXTENDED}, day=26)
    assert outcome(term) == "4"


@pytest.mark.parametrize(
    "command", ["export quiz --into {} --output a.csv", "export --all --roster {} --output a.csv"]
)
def test_a_row_is_kept_for_work_that_comes_later(term, command):
    term.run(command.format(worksheet(term, ROWS | {12: EXTENDED})))
    collect(term, {12: "ipynb"}, day=26)
    term.run("grade quiz"), term.run("handed-in quiz Bob-Ray-12 '2025-01-20 09:00 UTC'")
    assert outcome(term, "Bob-Ray-12") == "4"  # though the row says "No submission"
    term.run("handed-in quiz Bob-Ray-12 '2025-01-22 09:00 UTC'")
    assert "leaves out an extension" in outcome(term, "Bob-Ray-12")


def test_so_is_one_of_a_roster_whose_set_cannot_yet_be_told(term):
    term.run(f"export --all --roster {worksheet(term, {22: EXTENDED})} --output a.csv")
    collect(term, {22: "ipynb"})
    term.run("grade quiz"), term.run("handed-in quiz Bob-Ray-22 '2025-01-22 09:00 UTC'")
    assert "leaves out an extension" in outcome(term, "Bob-Ray-22")
    term.run("extend quiz Bob-Ray-22 --days 2")
    assert outcome(term, "Bob-Ray-22") == "4"
