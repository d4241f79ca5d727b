"""One simulated class, graded once, and each way of getting its marks out."""

import html
import shutil
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from support import attempt, mark, nbgrader, secrets, table, zipped

from course_lib.teaching.course import Course

MARKS = ("28.5", "19", "0")  # 18 + 6 + 4.5; 10 + 6 + 3, from demo/ps1.py; and a blank


@pytest.fixture
def course(marked_class, tmp_path, monkeypatch):
    monkeypatch.chdir(root := shutil.copytree(marked_class, tmp_path / "course"))
    return Course(root)


def test_marks_by_problem(marked_class, course, run):
    run("export ps1 --output all.csv")
    rows = {row["student"]: row for row in table("all.csv")}
    assert [rows[who]["total"] for who in ("1", "02", "007", "3", "5", "6")] == [*MARKS, "", "", ""]
    assert (rows["3"]["map_weights"], rows["3"]["written"], rows["5"]["map_weights"]) == (
        "2",
        "",
        "",
    )
    assert rows["4"]["name"] == "'=1+1" and "'@<b>x" in rows
    assert "not a .csv file" in run("export ps1 --output gradebook.db", 2)
    Path("canvas.csv").write_text("Student,ID,Section,ps1 (5)\nAnn,1,A,\n", "utf-8")
    assert "would be lost" in run("export ps1 --output canvas.csv", 2)


def test_correcting_a_test_holds_the_marks_and_correcting_the_prose_does_not(
    marked_class, course, run
):
    source = course.notebook("source", "ps1")
    for old, new, written in [
        ("about three hours", "an evening", 8),
        ("The exponential", "exp", 0),
    ]:
        source.write_text(source.read_text("utf-8").replace(old, new), "utf-8")
        assert f"Wrote {written} final" in (printed := run("export ps1 --output all.csv"))
    assert "1 leeann: Not graded: the set has been corrected" in printed


def test_nbgrader_export_leaves_unfinished_marks_blank(marked_class, course):
    with course.gradebook() as gradebook:
        gradebook.add_student("absent", last_name="Smith, =Jr")
    nbgrader(course.root, "export")
    rows = {row["student_id"]: row for row in table("grades.csv")}
    assert [rows[who]["score"] for who in ("1", "02", "007")] == [*MARKS]
    assert {rows[w][k] for w in ("3", "5", "absent") for k in ("raw_score", "score")} == {""}
    assert rows["absent"]["last_name"] == "Smith, =Jr"


def test_a_resubmission_is_held_until_it_is_graded_and_marked_again(marked_class, course, run):
    def total():
        run("export ps1 --output all.csv")
        return next((r["total"], r["remark"]) for r in table("all.csv") if r["student"] == "1")

    run(f"collect ps1 {zipped('again.zip', {'leeann_1_50_ps1-1.ipynb': attempt(course, 'No.')})}")
    assert total() == (
        "",
        "Not graded: the notebook is new or has changed; run `course grade ps1`.",
    )
    run("grade ps1", 1)
    assert total()[0] == "" and "or Resolve it" in total()[1]
    mark(course, {"1": 45})
    assert total()[0] == "" and "45 out of 6" in total()[1]
    mark(course, {"1": 4.5})
    assert total() == ("28.5", "")


def test_feedback_is_packed_under_the_names_that_each_lms_reads(marked_class, course, run):
    assert "5 cutshort: Not graded" in run("feedback ps1 --pack back.zip")
    pages = {
        name: ZipFile("back.zip").read(name).decode() for name in ZipFile("back.zip").namelist()
    }
    assert len(pages) == 9 and "007/ps1-feedback.html" in pages
    assert "24.25 / 30" in pages["Zoë ONeil_11_assignsubmission_file_ps1-feedback.html"]
    link = '<a href="http://localhost:8888/course/book/part1/'
    assert link in pages["Zoë ONeil_11_assignsubmission_file_ps1-feedback.html"]
    nbformat.validate(notebook := nbformat.reads(pages["leeann_02_2_ps1-feedback.ipynb"], 4))
    page = html.unescape("".join(cell.source for cell in notebook.cells))
    assert "19 / 30" in page and 'Reread <a href="/course/book/' in page and "_build" not in page
    assert [
        line for line in secrets("ps1") if line in html.unescape(pages["007/ps1-feedback.html"])
    ] == []
    assert "did not make it" in run("feedback ps1 --pack all.zip", 2)


def test_the_report(marked_class, course, run, visit):
    page = visit(run("report ps1").split()[-1], width=390)
    text = page.locator("body").inner_text()
    assert "11 handed in, 9 graded, 8 with a final mark" in text
    # Automatic marks: two of 18, two of 10, and five blanks.
    assert "9 students. Median 0.0, mean 6.2." in text
    assert page.locator("svg").first.locator("rect + text").all_text_contents() == ["5", "2", "2"]
    ticks = page.locator("svg").first.locator("path + text").all_text_contents()
    assert ticks == [str(mark) for mark in range(0, 19, 2)]
    problems = page.locator("#problems td:first-child").all_inner_texts()
    assert "One weight under a Laplace prior" in problems[0]
    assert "Review a report (1 of 9 to mark)" in page.locator(".unmarked").last.inner_text()
    mistakes = page.locator("#mistakes tr:has(td)").all_inner_texts()
    assert [row.split()[-1] for row in mistakes] == ["2", "2"]
    assert "Revisit Chapter 2: Ridge regression" in "".join(mistakes)
    review = page.locator("#review").inner_text()
    assert "@<b>x" in review and "cut short" in review and "leeann" not in review
    assert "3 müllerjörg" in page.locator("#to-mark").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.faults == []
