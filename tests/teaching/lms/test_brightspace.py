import csv
import shutil
from datetime import datetime, timedelta
from zipfile import ZipFile

import pytest
from quiz import HALF_RIGHT, RIGHT, Quiz, cells
from support import table

from course_lib.errors import CourseError
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake.handing_in import time_handed_in
from course_lib.teaching.lms.simulated import SIMULATED, Enrolled
from course_lib.teaching.lms.vendors import read_roster, vendor_of_download

COLUMN = "quiz Points Grade <Numeric MaxPoints:10 Weight:5 Category:Sets>"
GRADES = [
    ["OrgDefinedId", "Username", "Last Name", "First Name", COLUMN, "End-of-Line Indicator"],
    ["#001", "#zoe", "Roy-Núñez, Jr.", "Zoë", "", "#"],
    ["#002", "#alee", "Lee", "Ann", "", "#"],
    ["#003", "#alee2", "Lee", "Ann", "", "#"],
]
ZOE, ANN = "Zoë-Roy-Núñez-Jr-11", "Ann-Lee-12"
ZOES_LAST = "11-900 - Zoë Roy-Núñez, Jr. - Jan 21, 2025 120 AM/"
ANNS = "12-900 - Ann Lee - Jan 20, 2025 1159 PM - "


def identify(path):
    return vendor_of_download([path.split("/"), ["index.html"]]).identify(path.split("/"))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Jan 2, 2027 120 AM", "2027-01-02T01:20"),
        ("Jan 2, 2027 1205 AM", "2027-01-02T00:05"),
        ("Jan 2, 2027 1205 PM", "2027-01-02T12:05"),
        ("Sept. 26, 2026 0741 PM", "2026-09-26T19:41"),
        ("20 January, 2027 11_59\u202fpm", "2027-01-20T23:59"),
        ("Jan 20, 2027 2359", "2027-01-20T23:59"),
    ],
)
def test_the_time_in_a_name(written, meant):
    assert identify(f"1-2 - Ann Lee - {written}/ps1.ipynb").clock == f"{meant}:00"


@pytest.mark.parametrize("written", ["Feb 30, 2027 120 AM", "Jan 2, 2027 1320 PM", "1-2-2027 120"])
def test_one_unreadable_time_refuses_the_download(written):
    paths = [[f"1-2 - Ann Lee - {time}", "ps1.ipynb"] for time in ("Jan 2, 2027 120 AM", written)]
    with pytest.raises(CourseError, match="has no time like"):
        vendor_of_download(paths)


@pytest.mark.parametrize("between", ["/", " - "])
@pytest.mark.parametrize("name", ["Ann Lee", "Zoë Roy - Núñez, Jr.", "王小明"])
@pytest.mark.parametrize(
    "file", ["ps1 - Copy.ipynb", "a_1_2_b.ipynb", "7-2 - Bo Li - Jan 1, 2027 100 AM - ps1.ipynb"]
)
def test_a_student_cannot_confuse_whose_file_it_is(between, name, file):
    upload = identify(f"all/1-2 - {name} - Jan 20, 2027 1159 PM{between}{file}")
    assert (upload.id, upload.name, upload.file) == ("1", name, file)
    assert upload.clock == "2027-01-20T23:59:00"


def download(quiz):
    return {
        "index.html": "<html></html>",
        ZOES_LAST + "quiz - final.ipynb": quiz.attempt(),
        "11-900 - Zoë Roy-Núñez, Jr. - Jan 20, 2025 900 PM/quiz.ipynb": quiz.attempt(HALF_RIGHT),
        ANNS + "quiz.ipynb": quiz.attempt(written="So."),
    }


@pytest.fixture(scope="module")
def graded(released_quiz, tmp_path_factory):
    """Collected with no zone."""
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("brightspace") / "course"))
    quiz.run('release quiz --due "2025-01-20 23:59 America/Toronto" --late-penalty 10')
    said = quiz.collect(download(quiz))
    assert "--time-zone" in said and "index.html" not in said
    quiz.run("grade quiz")
    quiz.mark(6, student=ZOE)
    quiz.mark(3, student=ANN)
    return quiz.root


@pytest.fixture
def term(graded, tmp_path):
    return Quiz(shutil.copytree(graded, tmp_path / "course"))


def fill(term, rows=GRADES, encoding="utf-8-sig", status=0, **dialect):
    with (term.root / "grades.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    said = term.run("export quiz --into grades.csv --output upload.csv", status)
    if status:
        return said, []
    return said, list(csv.reader((term.root / "upload.csv").read_text("utf-8").splitlines()))


def test_marks_wait_for_a_zone_and_a_wrong_zone_can_be_corrected(term):
    assert "--time-zone" in term.total(ZOE)
    term.run("collect quiz download.zip --time-zone America/Vancouver")
    assert (term.total(ZOE), term.total(ANN)) == (9, 6.3)
    term.run("collect quiz download.zip --time-zone America/Toronto")
    assert (term.total(ZOE), term.total(ANN)) == (9, 7)
    assert term.course.timestamp("quiz", ZOE) == datetime(2025, 1, 21, 6, 20)
    term.run(f'handed-in quiz {ZOE} "2025-01-20 12:00 UTC"')
    term.run("collect quiz download.zip")
    assert term.total(ZOE) == 10


def test_a_later_attempt_takes_the_known_zone_and_an_older_zip_does_not_undo_it(quiz):
    def time():
        with open_gradebook(quiz.course) as gradebook:
            return time_handed_in(quiz.course, gradebook, "quiz", ANN)

    first = {ANNS + "quiz.ipynb": quiz.attempt(HALF_RIGHT)}
    later = {"12-900 - Ann Lee - Jul 1, 2025 1000 AM/quiz.ipynb": quiz.attempt()}
    quiz.collect(first, "--time-zone America/Toronto")
    said = quiz.collect(first | later)
    assert "America/Toronto" in said
    assert "of 2025-07-01 10:00 for the work, and not 'quiz.ipynb' of 2025-01-20 23:59" in said
    quiz.collect(first)
    assert time() == datetime(2025, 7, 1, 14)
    twice_that_night = {
        "12-900 - Ann Lee - Nov 2, 2025 130 AM/quiz.ipynb": quiz.attempt(RIGHT, "So.")
    }
    assert "the clocks change" in quiz.collect(twice_that_night)
    assert time() is None


def test_a_shared_name_holds_the_mark_until_the_student_is_identified(term):
    term.run("collect quiz download.zip --time-zone America/Toronto")
    said, table = fill(term)
    header = ["OrgDefinedId", "Username", COLUMN, "End-of-Line Indicator"]
    assert table == [header, ["#001", "#zoe", "9", "#"]]
    assert f"not unique, on lines 3, 4; give their id with `course identify quiz {ANN} ID`" in said
    said, one_section = fill(term, GRADES[:3], "cp1252", delimiter=";")
    assert one_section == table and "not unique in the course" in said
    term.run(f"identify quiz {ANN} 001")  # a slip, which must not put this mark in Zoë's row
    said, after_slip = fill(term)
    assert after_slip == table and "was identified as 'Zoë" in said
    term.run(f"identify quiz {ANN} alee2")
    assert fill(term)[1] == [*table, ["#003", "#alee2", "7", "#"]]


def test_an_export_without_names_or_with_another_maximum_is_refused(term, capsys):
    fill(term, [row[:2] + row[4:] for row in GRADES], status=2)
    assert "with Last Name and First Name" in capsys.readouterr().err
    fill(term, [[cell.replace(":10", ":20") for cell in row] for row in GRADES], status=2)
    assert "the maximum is 20" in capsys.readouterr().err
    fill(term, [[cell.replace("MaxPoints", "Most") for cell in row] for row in GRADES], status=2)
    assert "does not give one number as the maximum" in capsys.readouterr().err


def test_the_term_table_has_the_ids_of_a_partner_who_uploaded_only_another_set(term):
    shutil.copytree(term.root / "solutions/quiz", term.root / "solutions/next")
    (folder := term.root / "in/13-901 - Cy Fox - Jan 27, 2025 900 PM").mkdir(parents=True)
    (folder / "quiz.ipynb").write_bytes(term.attempt())
    term.run("collect next in")
    term.run(f'partners {ZOE} "Cy Fox"')
    fill(term, [*GRADES, ["#004", "#cy", "Fox", "Cy", "", "#"]])
    term.run("export --all --output term.csv")
    (cy,) = (row for row in table(term.root / "term.csv") if row["name"] == "Cy Fox")
    assert (cy["OrgDefinedId"], cy["Username"]) == ("004", "cy")


def test_feedback_is_named_like_the_attempt_that_was_graded(term):
    term.run("feedback quiz --pack feedback.zip")
    with ZipFile(term.root / "feedback.zip") as pack:
        assert set(pack.namelist()) == {f"{at}quiz-feedback.html" for at in (ZOES_LAST, ANNS)}


def test_the_simulated_files_fit_each_other(tmp_path):
    lms, due = SIMULATED["brightspace"], datetime(2025, 1, 20, 23, 59)
    students = [Enrolled("7", "simulated overdue", {"a.ipynb": b""}, late=timedelta(minutes=81))]
    lms.write_download(tmp_path / "a.zip", students, due)
    lms.write_gradebook(tmp_path / "a.csv", students, "ps1", 30)
    with ZipFile(tmp_path / "a.zip") as archive:
        _, path = archive.namelist()
    assert path == "7-901 - simulated overdue - Jan 21, 2025 120 AM/a.ipynb"
    roster = read_roster(tmp_path / "a.csv")
    assert roster.id(roster.find("", identify(path))) == "0000001"
    assert roster.maxima(roster.mark_column("ps1", None)) == {"30"}


def test_a_page_to_send_by_hand_links_to_the_students_own_book(released_quiz, tmp_path):
    quiz, linked = Quiz(shutil.copytree(released_quiz, tmp_path / "course")), cells()
    linked[4].source += " See [Reasons](/course/book/part1/why.html#sec)."
    quiz.write(linked)
    quiz.run("release quiz")
    quiz.run("partners 'Ann Lee' 'Bo Li'")
    quiz.collect({f"{ANNS}quiz.ipynb": quiz.attempt()})
    quiz.run("grade quiz")
    quiz.mark(1, student=ANN)
    assert "feedback/Bo-Li/quiz/quiz.html" in quiz.run("feedback quiz --pack feedback.zip")
    page = (quiz.root / "feedback/Bo-Li/quiz/quiz.html").read_text(encoding="utf-8")
    assert 'href="http://localhost:8888/course/book/part1/why.html#sec"' in page
    assert "_build" not in page


def test_one_name_in_two_assignments_may_be_one_student(term):
    def hand_in(ids):
        entry = f"{ids} - Ann Lee - Jan 22, 2025 900 PM/quiz.ipynb"
        term.collect({entry: term.attempt(HALF_RIGHT)})

    term.run("collect quiz download.zip --time-zone America/Toronto")
    hand_in("21-901")
    assert "may be one student's" in term.total(ANN)
    shutil.rmtree(term.root / "submitted/Ann-Lee-21")
    assert term.total(ANN) == 7
    hand_in("21-901"), hand_in("13-900")
    assert "Ann-Lee-21 may be theirs" in term.total(ANN)
    term.run(f"identify quiz {ANN} alee"), term.run("identify quiz Ann-Lee-21 alee2")
    assert term.total(ANN) == 7  # the third is in her own assignment, and so is a namesake
