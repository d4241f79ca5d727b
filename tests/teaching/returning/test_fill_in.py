"""`course export --into`."""

import csv
import io
import re
import shutil
from pathlib import Path

import pytest
from importers import MoodleAssignment, canvas_import
from support import mark, table

from course_lib.teaching.course import Course

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,ps10 (90),Problem Set 1: MAP (91),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,30.00,(read only)
"Lee, Ann",1,00017,ann,"A, B",7.50,{0},75.00
"Lee, Ann",02,00018,ann2,A,,{1},
"Müller, Jörg",3,00019,jm,A,EX,,
=1+1,4,00020,ex,A,,EX,
"Cut, Short",5,00021,cs,A,,12.00,
"Paper, Only",6,00022,po,A,,,
"Absent, Al",7,00023,aa,A,,,
"By, Hand",8,00024,007,A,,{2},
"""
FOR_CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Problem Set 1: MAP (91)\r
"Lee, Ann",1,00017,ann,"A, B",28.5\r
"Lee, Ann",02,00018,ann2,A,19\r
"By, Hand",8,00024,007,A,0\r
"""
MOODLE = """\
\ufeffIdentifier,"Full name",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (grade)","Feedback comments"
"Participant 11","Zoë O'Neil",Submitted,{0},30.00,Yes,-,"two
lines, ""quoted""."
"Participant 12","Lo Cked",Submitted,5.00,30.00,No,"Friday, 22 January 2027, 9:15 AM",
"Participant 13","Someone Else",Submitted,,30.00,Yes,-,
"Participant 14","Al Absent","No submission",,30.00,Yes,-,"""
# The marks are 18 + 6 + 4.5; 10 + 6 + 3, from demo/ps1.py; and 0 for a blank.


@pytest.fixture
def course(marked_class, tmp_path, monkeypatch):
    monkeypatch.chdir(root := shutil.copytree(marked_class, tmp_path / "course"))
    return Course(root)


@pytest.fixture
def fill(marked_class, course, run):
    def fill(content, options="", status=0):
        Path("lms.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        printed = run(f"export ps1 --into lms.csv --output out.csv {options}", status)
        assert Path("out.csv").exists() == (status == 0)
        return printed

    return fill


def resaved(text, comma=False, encoding="utf-8", gaps=False, **dialect):
    rows = list(csv.reader(io.StringIO(text)))
    if comma:
        rows = [[re.sub(r"^(\d+)\.", r"\1,", cell) for cell in row] for row in rows]
    if gaps:
        rows = [["Marks, winter"], [], *rows[:4], [""] * 8, *rows[4:], [], [""] * 8]
    csv.writer(saved := io.StringIO(), **dialect).writerows(rows)
    return saved.getvalue().encode(encoding)


def test_canvas_gets_the_final_marks_of_the_set_and_nothing_else(fill):
    printed = fill(CANVAS.format("", "18.00", ""))
    assert Path("out.csv").read_bytes() == FOR_CANVAS.encode()
    for line in [
        "02 leeann: 19 replaces the file's '18.00'",
        "3 müllerjörg: Awaits a mark for",
        "4 =1+1: The student is excused",
        "5 cutshort: Not graded: ps1.ipynb is cut short",
        "The file's '12.00' stays",
        "6 paperonly: Not graded: no notebook",
        "7 'Absent, Al': No work",
        "@<b>x: The student has no row",
        "In Canvas, upload it",
    ]:
        assert line in printed


RESAVED = [
    dict(),
    dict(delimiter=";", comma=True, encoding="utf-8-sig"),
    dict(delimiter=";", lineterminator="\r"),
    dict(comma=True, quoting=csv.QUOTE_ALL),
    dict(delimiter="\t", encoding="cp1252", gaps=True),
]


@pytest.mark.parametrize("how", RESAVED, ids=str)
def test_canvas_keeps_what_was_entered_since_its_export(fill, how):
    text = CANVAS.replace(",02,", ",2,")  # spreadsheets drop leading zeros
    fill(resaved(text.format("", "", "").replace("By, Hand", "Bÿ, Hand"), **how))
    since = {(1, 90): "9", (2, 90): "4", (5, 91): "15", (7, 91): "EX", ("maximum", 91): "31"}
    ours = {(1, 91): "28.5", (2, 91): "19", (8, 91): "0"}
    assert canvas_import(Path("out.csv").read_bytes(), since) == since | ours
    assert "Bÿ, Hand" in Path("out.csv").read_text("utf-8")


def test_the_model_of_canvas_shows_the_harm_of_a_whole_export():
    after = canvas_import(CANVAS.format(1, 2, 3).encode(), {(1, 90): "9", (2, 90): "4"})
    assert (after[1, 90], after[2, 90]) == ("7.50", "")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Student,ID,ps1 (5)", "Ann,1"),
        ("ID,ps1 (5),Section,student", "1,,A,Ann"),
        ("Student,ID,SIS User ID,Section,ps1 (5)", "Ann,1,17,A"),
        ("Student,ID,SIS Login ID,Section,Notes,ps1 (5),Override Score", "Ann,1,ann,A,old,,50"),
        ("LastName,FirstName,ID,SIS User ID,SIS Login ID,Root Account,Section,ps1 (5)", "L,A,1"),
    ],
)
def test_canvas_can_import_whichever_identity_columns_there_were(fill, header, row):
    fill(f"{header}\n{row}\n")
    assert canvas_import(Path("out.csv").read_bytes(), {}) == {(1, 5): "28.5"}
    assert not {"Notes", "Override Score"} & set(table("out.csv")[0])


def test_the_lms_file_is_never_written_over(marked_class, course, run):
    Path("lms.csv").write_text(text := CANVAS.format("", "", ""), "utf-8")
    Path("link.csv").symlink_to("lms.csv")
    for template, output in [("lms.csv", "source/../lms.csv"), ("link.csv", "lms.csv")]:
        Path("source").mkdir(exist_ok=True)
        assert "would be lost" in run(f"export ps1 --into {template} --output {output}", 2)
    assert Path("lms.csv").read_text("utf-8") == text


@pytest.mark.parametrize("how", RESAVED, ids=str)
def test_moodle_is_filled_in_where_the_name_agrees(fill, how):
    printed = fill(resaved(MOODLE.format("").lstrip("\ufeff"), **how))
    assert "Lo-Cked-12: The student is locked" in printed
    assert "Not-Them-13: The student has the participant id of 'Someone Else'" in printed
    moodle = MoodleAssignment()
    moodle.upload_worksheet(Path("out.csv").read_bytes())
    assert (moodle.grades, moodle.comments) == ({11: 24.25}, {11: 'two\nlines, "quoted".'})


def test_moodle_keeps_what_was_entered_since_even_if_told_to_overwrite(fill):
    moodle = MoodleAssignment()
    moodle.enter(13, 7)
    fill(moodle.worksheet({11: "Zoë O'Neil", 13: "Not Marked"}))
    for participant in (11, 13):
        moodle.enter(participant, 20, "See me.")
    moodle.upload_worksheet(Path("out.csv").read_bytes(), allow_updating=True)
    assert (moodle.grades, moodle.comments) == ({11: 24.25, 13: 20}, {11: "See me.", 13: "See me."})


def test_moodle_takes_marks_before_feedback_and_a_regrade_from_a_fresh_worksheet(fill, course, run):
    def upload(moodle, worksheet):
        assert "before you upload any feedback" in fill(worksheet)
        moodle.upload_worksheet(Path("out.csv").read_bytes())
        return moodle.grades

    run("feedback ps1 --pack back.zip")
    moodle, out_of_order, names = MoodleAssignment(), MoodleAssignment(), {11: "Zoë O'Neil"}
    first = moodle.worksheet(names)
    out_of_order.upload_feedback("back.zip")
    assert upload(out_of_order, first) == {}
    assert upload(out_of_order, out_of_order.worksheet(names)) == {11: 24.25}

    assert upload(moodle, first) == {11: 24.25}
    moodle.upload_feedback("back.zip")
    mark(course, {"Zoë-ONeil-11": 5})
    assert upload(moodle, first) == {11: 24.25}
    assert upload(moodle, moodle.worksheet(names)) == {11: 29}


def test_extra_credit_that_moodle_would_skip_is_listed(fill, course):
    with course.gradebook() as gradebook:
        for student in ("1", "Zoë-ONeil-11"):
            gradebook.find_grade("written", "ps1", "ps1", student).extra_credit = 7
        gradebook.db.commit()
    assert "Moodle would skip 31.25 out of 30" in fill(MOODLE.format(""))
    assert table("out.csv") == []
    fill(CANVAS.format("", "", ""))
    assert canvas_import(Path("out.csv").read_bytes(), {})[1, 91] == "35.5"


def test_a_group_worksheet_fits_only_folders_that_were_made_by_hand(fill):
    # With anonymous marking there is no name to show that 11 is the id of a group.
    header = "Identifier,Username,Group,Grade\nParticipant 11,,Owls,\n"
    assert "submit in groups" in fill(header, status=2)
    assert "submit in groups" in fill(header + "Participant 15,007,Owls,\n")
    assert [(row["Identifier"], row["Grade"]) for row in table("out.csv")] == [
        ("Participant 15", "0")
    ]


@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        (CANVAS, "30.00", "100.00", "the maximum is 100 in lms.csv but 30 here"),
        (CANVAS, "ps10", "PS 1 resit", "several columns for ps1; choose with --column"),
        (CANVAS, "Set 1", "Set 11", "no column for ps1"),
        (CANVAS, "Student,", "Name,", "lacks the header"),
        (CANVAS, '"By, Hand"', '"By, Hand', "line 11 of lms.csv is not CSV"),
        (MOODLE, "Participant 1", "Participant 9", "another assignment's worksheet"),
        (MOODLE, "Status", "Grade", "2 columns called 'Grade'"),
        (MOODLE, "30.00,No", "20.00,No", "one number as the maximum"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_that_does_not_fit_is_refused(fill, text, old, new, cause):
    assert cause in fill(text.format("", "", "").replace(old, new), status=2)


def test_a_chosen_column_rescaled_and_a_file_without_points_possible(fill):
    fill(CANVAS.format("", "", ""), "--column 90 --rescale")
    assert [row["ps10 (90)"] for row in table("out.csv")] == ["9.5", "6.33", "0", "0"]
    fill("Student,ID,Section,ps1 (5)\nAnn,1\nTwice,02,A,\nTwice,02,B,\n")
    assert [row["ps1 (5)"] for row in table("out.csv")] == ["28.5"]


@pytest.mark.parametrize("option", ["", "--rescale"])
def test_marks_are_not_rescaled_to_a_maximum_of_0(fill, option):
    said = fill("Student,ID,Section,ps1 (5)\nPoints Possible,,,0\nAnn,1,A,\n", option, status=2)
    assert "the maximum is 0" in said and "--rescale" not in said
