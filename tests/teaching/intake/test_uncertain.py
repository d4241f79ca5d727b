"""Where the order of uploads, their time or their sender is uncertain, the mark is held."""

import json
import shutil
from zipfile import ZipFile

import pytest
from nbformat.v4 import new_markdown_cell
from quiz import HALF_RIGHT, RIGHT
from support import table, zipped

from course_lib.teaching import notebooks
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake.doubts import Doubts

ANN, FILE = "Ann-Lee-7", "Ann Lee_7_assignsubmission_file/quiz.ipynb"
TERMS = "release quiz --due '2025-01-10 12:00 UTC' --late-penalty 10"


def at(day, hour=9):
    return (2025, 1, day, hour, 0, 0)


def worksheet(quiz, modified, status="Submitted", zone="UTC", who="7,Ann Lee"):
    header = "Identifier,Full name,Status,Grade,Last modified (submission)"
    (quiz.root / "sheet.csv").write_text(f"{header}\n{who},{status},,{modified}")
    return f"--worksheet sheet.csv --time-zone={zone}"


def filled_in(quiz):
    quiz.run("export quiz --into sheet.csv --output out.csv")
    return [row["Grade"] for row in table(quiz.root / "out.csv")]


def test_unpacked_downloads_have_no_order(quiz):
    for code in (RIGHT, HALF_RIGHT):
        ZipFile(zipped(quiz.root / "a.zip", {FILE: quiz.attempt(code, "")})).extractall(
            quiz.root / "a"
        )
        quiz.run("collect quiz a")
    quiz.run("grade quiz")
    assert "either may be the later" in quiz.total(ANN)
    quiz.run("accept quiz 7")
    assert quiz.total(ANN) == 1


def test_a_later_download_with_an_earlier_attachment(marked):
    marked.collect({"ann_1_0_quiz.ipynb": marked.attempt(HALF_RIGHT)}, dated=(2027, 3, 1, 0, 0, 0))
    assert "either may be the later" in marked.total()


@pytest.mark.parametrize("kind", ["huge", "cut short", "json"])
def test_another_notebook_in_the_zip_is_not_passed_over(marked, monkeypatch, tmp_path, kind):
    work = marked.attempt()
    name, content, why = {
        "huge": ("final.ipynb", work + b" " * 10**6, "it is over 1 MB"),
        "cut short": ("final.ipynb", work[:500], "it is not a notebook"),
        "json": ("quiz.ipynb.json", work, "it holds 2 notebooks"),
    }[kind]
    monkeypatch.setattr(notebooks, "MAX_MEGABYTES", 1)
    inside = {"quiz.ipynb": marked.attempt(HALF_RIGHT), name: content}
    marked.collect({"ann_1_2_work.zip": zipped(tmp_path / "w.zip", inside).read_bytes()})
    marked.run("grade quiz")
    assert why in marked.total()


def test_a_notebook_that_a_browser_called_json_is_found_in_a_zip(marked, tmp_path):
    inside = {"quiz.ipynb": marked.attempt("", ""), "quiz.ipynb.json": marked.attempt(HALF_RIGHT)}
    marked.collect({"ann_1_2_work.zip": zipped(tmp_path / "w.zip", inside).read_bytes()})
    marked.run("grade quiz")
    assert marked.total() == 1 + 5


def test_a_notebook_put_beside_the_collected_one_is_not_passed_over(marked):
    (path := marked.root / "submitted/1/quiz/by e-mail.ipynb").write_bytes(
        marked.attempt(HALF_RIGHT)
    )
    assert "also holds 'by e-mail.ipynb'" in marked.total()
    path.unlink()
    assert marked.total() == 9


def test_a_change_between_download_and_collection_is_noticed(quiz):
    quiz.collect({FILE: quiz.attempt(written="")}, worksheet(quiz, "2025-01-07 10:00"), dated=at(5))
    quiz.run("grade quiz")
    assert "changed after the download" in quiz.total(ANN)


def test_an_older_worksheet_does_not_take_back_a_change(quiz):
    def collect(code, downloaded, modified):
        options = worksheet(quiz, f"2025-01-{modified:02} 08:00")
        quiz.collect({FILE: quiz.attempt(code, "")}, options, dated=at(downloaded))

    collect("", 2, 9), collect("", 2, 2), collect(HALF_RIGHT, 5, 5)
    quiz.run("grade quiz")
    assert "changed after the download" in quiz.total(ANN)
    collect(RIGHT, 9, 9), quiz.run("grade quiz")
    assert quiz.total(ANN) == 4


def test_into_notices_a_change_of_minutes_and_an_extension_of_hours(quiz):
    quiz.run(TERMS)
    options = worksheet(quiz, "2025-01-11 09:00", zone="-05:00")
    quiz.collect({FILE: quiz.attempt(written="")}, options, dated=at(11, 10))
    quiz.run("grade quiz"), quiz.run("extend quiz 7 --days 1")
    assert filled_in(quiz) == ["3.6"]
    for until, grades in [("07:00", ["3.6"]), ("10:00", [])]:
        worksheet(
            quiz, "2025-01-11 09:00", f"Submitted - Extension granted until: 2025-01-11 {until}"
        )
        assert filled_in(quiz) == grades
    worksheet(quiz, "2025-01-11 09:05")
    assert filled_in(quiz) == []


def test_an_odd_name_may_be_a_groups(quiz):
    names = ["Owls_42", "Tisch 3_43", "Night Herons_44"]
    work = {f"{n}_assignsubmission_file/quiz.ipynb": quiz.attempt(written="") for n in names}
    quiz.collect(work), quiz.run("grade quiz")
    assert all("may be a group" in row["remark"] for row in quiz.rows().values())
    quiz.run("feedback quiz --pack pack.zip")
    assert ZipFile(quiz.root / "pack.zip").namelist() == []
    quiz.collect(work, worksheet(quiz, "2025-01-07 10:00", who="42,Owls"))
    quiz.collect(work), quiz.run("accept quiz 44")
    assert (quiz.total("Owls-42"), quiz.total("Night-Herons-44")) == (4, 4)


def test_a_refused_worksheet_holds_what_was_collected_without_it(quiz):
    quiz.collect({FILE: quiz.attempt(written="")}), quiz.run("grade quiz")
    (quiz.root / "a.csv").write_text("Identifier,Group,Grade,Last modified (submission)\n7,A,,-")
    quiz.run("collect quiz download.zip --worksheet a.csv --time-zone UTC", 2)
    assert "may be a group's" in quiz.total(ANN)


def test_a_waiver_lifts_a_doubt_about_that_answer_alone(quiz):
    quiz.collect({"a_1_1_why.jpg": b"JFIF", "a_1_2_quiz.ipynb": quiz.attempt(written="")})
    quiz.run("grade quiz"), quiz.run("waive quiz size --full-marks")
    assert "may be in 'why.jpg'" in quiz.total()
    quiz.run("waive quiz written --drop")
    assert quiz.total() == 4


def test_each_worksheet_is_read_in_its_own_zone(quiz):
    """Two teachers, whose profiles are five hours apart, download the same work."""
    quiz.run(TERMS)
    work = {FILE: quiz.attempt(written="")}
    quiz.collect(work, worksheet(quiz, "2025-01-10 11:00", zone="Europe/London"), dated=at(11))
    quiz.collect(work, worksheet(quiz, "2025-01-10 06:00", zone="America/Toronto"), dated=at(12))
    quiz.run("grade quiz")
    assert quiz.total(ANN) == 4
    quiz.collect(work, worksheet(quiz, "2025-01-10 06:00", zone="-08:00"), dated=at(12))
    assert quiz.total(ANN) != 4


def test_the_earliest_due_date_in_a_worksheet_may_be_an_override(quiz):
    """It is when each of two classes has its own."""
    quiz.run(TERMS)
    (quiz.root / "sheet.csv").write_text(
        "Identifier,Status,Grade,Last modified (submission),Due date\n"
        "7,Submitted,,2025-01-11 09:00,2025-01-12 12:00\n"
        "8,Submitted,,2025-01-11 09:00,2025-01-13 12:00\n"
        "9,Submitted,,2025-01-10 09:00,2025-01-12 12:00\n"
    )
    work = {FILE.replace("7", number): quiz.attempt(written="") for number in "789"}
    quiz.collect(work, dated=at(14)), quiz.run("grade quiz")
    quiz.run("handed-in quiz 7 '2025-01-11 09:00 UTC'")
    assert filled_in(quiz) == []
    quiz.collect(work, "--worksheet sheet.csv --time-zone UTC", dated=at(14))
    assert "later than the course's" in str(quiz.total(ANN))
    assert filled_in(quiz) == ["4", "4"]
    quiz.run("accept quiz 7")
    assert quiz.total(ANN) == 4
    quiz.run("extend quiz 7 --none")
    assert quiz.total(ANN) == 3.6


def test_an_extension_is_not_given_to_the_id_that_a_student_had_in_another_set(quiz, capsys):
    quiz.collect({FILE: quiz.attempt()}), quiz.run("grade quiz")
    shutil.copytree(quiz.root / "solutions/quiz", quiz.root / "solutions/next")
    quiz.run(TERMS.replace("quiz", "next"))
    quiz.run(f"extend next {ANN} --days 2", 2)
    assert "another id for each set" in capsys.readouterr().err


def test_a_name_at_the_top_does_not_hide_that_the_answer_may_be_in_a_pdf(quiz):
    work = json.loads(quiz.attempt(written=""))
    work["cells"].insert(0, new_markdown_cell("Ann Lee"))
    quiz.collect({"ann_1_1_why.pdf": b"%PDF", "ann_1_2_quiz.ipynb": json.dumps(work).encode()})
    quiz.run("grade quiz")
    quiz.mark(0)
    assert "why.pdf" in quiz.total()


def test_a_full_stop_for_a_first_name_is_no_hidden_file(quiz):
    quiz.collect({FILE.replace("Ann", "."): quiz.attempt()})
    assert quiz.course.students("submitted", "quiz") == ["Lee-7"]


def test_a_place_is_remembered_as_the_zone_until_another_is_given(quiz):
    def collect(name, *zone, status=0):
        quiz.run(" ".join([f"collect {name} a.zip --worksheet sheet.csv", *zone]), status)
        with open_gradebook(quiz.course) as gradebook:
            return Doubts(quiz.course, gradebook, "quiz", ANN).reasons()

    shutil.copytree(quiz.root / "solutions/quiz", quiz.root / "solutions/next")
    zipped(quiz.root / "a.zip", {FILE: quiz.attempt()}, at(11))
    worksheet(quiz, "2025-01-10 06:00")
    collect("next", "--time-zone UTC"), collect("quiz", status=2)
    collect("next", "--time-zone America/Toronto")
    assert collect("quiz") == [] and quiz.course.timestamp("quiz", ANN).hour == 11
    assert "taken to be in America/Toronto" in collect("next", "--time-zone Europe/London")[0]
    collect("quiz", status=2)
    assert collect("quiz", "--time-zone Europe/London") == []
    assert quiz.course.timestamp("quiz", ANN).hour == 6
