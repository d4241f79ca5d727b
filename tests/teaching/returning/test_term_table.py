"""Most of these need no grading: the remarks show whose work is in which row."""

import shutil

import pytest
from quiz import Quiz
from support import table, zipped

from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.terms import extend, set_terms
from course_lib.teaching.times import read_zoned_time

MOODLE = "{1}_{0}_assignsubmission_file/work.ipynb"
BRIGHTSPACE = "{0}-900 - {1} - Jan 20, 2025 900 PM/work.ipynb"
CANVAS = "{1}_{0}_5_work.ipynb"


@pytest.fixture(scope="module")
def two_sets(released_quiz, tmp_path_factory):
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("term") / "course"))
    (quiz.root / "solutions/retake").mkdir()
    shutil.copy(quiz.course.notebook("source", "quiz"), quiz.course.notebook("source", "retake"))
    quiz.run("release retake")
    return quiz.root


@pytest.fixture
def term(two_sets, tmp_path):
    return Quiz(shutil.copytree(two_sets, tmp_path / "course"))


def collect(term, name, layout, students, emails=None):
    zipped(term.root / "a.zip", {layout.format(*who): term.attempt() for who in students.items()})
    options = ""
    if emails:
        lines = ["Identifier,Full name,Email address,Grade,Last modified (submission)"]
        lines += [f"Participant {n},{students.get(n, 'Ann Lee')},{emails[n]},,-" for n in emails]
        (term.root / "sheet.csv").write_text("\n".join(lines))
        options = "--worksheet sheet.csv --time-zone UTC"
    term.run(f"collect {name} a.zip {options}")


def roster(term, *names):
    lines = [f"Participant {90 + n},{name},,-" for n, name in enumerate(names)]
    header = "Identifier,Full name,Grade,Last modified (submission)"
    (term.root / "class.csv").write_text("\n".join([header, *lines]))
    return "--roster class.csv"


def export(term, options=""):
    said = term.run(f"export --all --output term.csv {options}")
    return said, {row["student"]: row for row in table(term.root / "term.csv")}


def sets_by_row(term):
    return {
        student: [name for name in ("quiz", "retake") if f"{name}: Not graded" in row["remark"]]
        for student, row in export(term)[1].items()
    }


def test_marks_meet_in_one_row_and_a_total_needs_them_all(term):
    collect(term, "quiz", MOODLE, {11: "Ann Lee", 12: "Bo Li"})
    collect(term, "retake", MOODLE, {12: "Ann Lee"})
    term.run("grade quiz")
    term.run("grade retake")
    term.mark(5, student="Ann-Lee-11")
    term.mark(1, student="Bo-Li-12")
    said, rows = export(term)
    assert [rows["Ann-Lee-12"][key] for key in ("quiz", "retake", "total")] == ["9", "", ""]
    assert "retake, Ann-Lee-12: Awaits a mark" in said and "only the name connects" in said
    with term.course.gradebook() as gradebook:
        gradebook.find_grade("written", "retake", "retake", "Ann-Lee-12").manual_score = 2.5
        gradebook.db.commit()
    assert [list(row.values()) for row in export(term)[1].values()] == [
        ["Ann-Lee-12", "Ann Lee", "9", "6.5", "15.5", "20", ""],
        ["Bo-Li-12", "Bo Li", "5", "", "", "20", "retake: Nothing was handed in."],
    ]


def test_namesakes_stay_apart_and_say_so_until_they_are_identified(term):
    collect(term, "quiz", MOODLE, {11: "Ann Lee", 12: "Ann Lee"})
    collect(term, "retake", MOODLE, {21: "Ann Lee"})
    said, rows = export(term)
    assert len(rows) == 3
    assert "Ann-Lee-21 of retake: may also be Ann-Lee-11 of quiz, Ann-Lee-12 of quiz." in said
    term.run("identify quiz Ann-Lee-12 a@example.org")
    term.run("identify retake Ann-Lee-21 A@example.org")
    assert sets_by_row(term) == {"Ann-Lee-11": ["quiz"], "Ann-Lee-21": ["quiz", "retake"]}


def test_addresses_follow_a_change_of_name_and_part_namesakes(term):
    collect(term, "quiz", MOODLE, {11: "Ann Lee", 12: "Bo Li"}, {11: "a@x.org", 12: "b@x.org"})
    collect(term, "retake", MOODLE, {21: "Ann Lee", 22: "Bo Wu"}, {21: "c@x.org", 22: "b@x.org"})
    assert sets_by_row(term) == {
        "Ann-Lee-11": ["quiz"],
        "Ann-Lee-21": ["retake"],
        "Bo-Wu-22": ["quiz", "retake"],
    }


def test_a_namesake_who_is_only_in_the_worksheet_prevents_a_match_by_name(term):
    collect(term, "quiz", MOODLE, {11: "Ann Lee"}, {11: "a@x.org", 12: "c@x.org"})
    collect(term, "retake", MOODLE, {21: "Ann Lee"})
    assert sets_by_row(term) == {"Ann-Lee-11": ["quiz"], "Ann-Lee-21": ["retake"]}


def test_a_roster_parts_namesakes_who_never_handed_in_the_same_set(term):
    collect(term, "quiz", MOODLE, {11: "Ann Lee"})
    collect(term, "retake", MOODLE, {21: "Ann Lee"})
    assert "--roster" in export(term, roster(term, "Bo Li"))[0]
    assert len(export(term, roster(term, "Ann Lee", "Ann Lee"))[1]) == 2


def test_a_change_of_name_is_pointed_out(term):
    collect(term, "quiz", MOODLE, {11: "Bo Li"})
    collect(term, "retake", MOODLE, {21: "Bo Wu"})
    assert "Bo-Li-11 of quiz: may also be Bo-Wu-21 of retake." in export(term)[0]


@pytest.mark.parametrize(("bo_later", "rows"), [(1, 3), (31, 2)])
def test_numbers_that_last_for_others_part_namesakes(term, bo_later, rows):
    others = {2: "Cy Roy", 3: "Di Fox"}
    collect(term, "quiz", BRIGHTSPACE, {1: "Bo Li", 11: "Ann Lee"} | others)
    later = {number + bo_later - 1: name for number, name in ({1: "Bo Li"} | others).items()}
    collect(term, "retake", BRIGHTSPACE, later | {12: "Ann Lee"})
    assert len(export(term)[1]) == rows + len(others)


def test_lasting_ids_decide_whatever_the_names(term):
    collect(term, "quiz", CANVAS, {1: "leeann", 2: "leeann"})
    collect(term, "retake", CANVAS, {2: "wuann"})
    assert sets_by_row(term) == {"1": ["quiz"], "2": ["quiz", "retake"]}


def grades(term, mark):
    header = "OrgDefinedId,Last Name,First Name,retake Points Grade,End-of-Line Indicator"
    (term.root / "class.csv").write_text(f"{header}\n#01,Lee,Ann,,#\n#02,Li,Bo,{mark},#")
    return "--roster class.csv"


def test_a_missing_set_counts_as_zero_only_on_request_and_beyond_doubt(term):
    def bo(options=""):
        row = export(term, f"--missing-as-zero {options}")[1]["Bo-Li-2"]
        return row["retake"] or row["remark"]

    collect(term, "quiz", BRIGHTSPACE, {1: "Ann Lee", 2: "Bo Li"})
    collect(term, "retake", BRIGHTSPACE, {1: "Ann Lee"})
    assert "no due date" in bo()
    with term.course.gradebook() as gradebook:
        gradebook.update_or_create_assignment("retake", duedate="2025-01-21 00:00")
    said, rows = export(term)
    assert rows["Bo-Li-2"]["retake"] == "" and "--missing-as-zero" in said
    assert bo() == "0"
    assert "is excused" in bo(grades(term, "Exempt")) and "is excused" in bo()
    assert "has the mark '7'" in bo(grades(term, "7"))
    assert bo(grades(term, "")) == "0"
    term.run("partners 'Ann Lee' 'Robert Li' --set retake")
    assert "Not counted as 0" in bo()
    term.run("partners 'Ann Lee' --set retake --undo")
    with term.course.gradebook() as gradebook:
        extend(gradebook, "retake", "Bo-Li-2", 36500)
    assert "may have until 2124" in bo()
    with term.course.gradebook() as gradebook:
        extend(gradebook, "retake", "Bo-Li-2", 1)
    assert bo() == "0"


def test_someone_who_may_be_another_row_gets_no_zero(term):
    collect(term, "quiz", MOODLE, {11: "Bo Li"})
    collect(term, "retake", MOODLE, {21: "Bo Wu"})
    row = export(term, "--missing-as-zero")[1]["Bo-Li-11"]
    assert row["retake"] == "" and "since they may be Bo-Wu-21 of retake" in row["remark"]


def bos_zero(term, options="", name="retake"):
    """His 0 for a set that is long overdue, or why he has none."""
    with term.course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(name, duedate="2025-01-21 00:00")
    rows = export(term, f"--missing-as-zero {options}")[1].values()
    row = next(row for row in rows if row["student"] in ("2", "Bo-Li-12"))
    return row[name] or row["remark"]


def test_a_set_gets_no_zero_while_only_the_others_have_been_collected(term):
    collect(term, "quiz", CANVAS, {1: "leeann", 2: "libo"})
    (by_email := term.course.notebook("submitted", "retake", "1")).parent.mkdir()
    by_email.write_bytes(term.attempt())
    assert "retake was never collected" in bos_zero(term)
    collect(term, "retake", CANVAS, {3: "roycy"})
    assert bos_zero(term) == "0"


@pytest.mark.parametrize(("status", "more"), [("Reopened", ""), ("Submitted", ",Group")])
def test_work_that_only_the_worksheet_shows_gets_no_zero(term, status, more):
    def bo(status, more=""):
        header = f"Identifier,Full name,Grade,Status,Last modified (submission){more}"
        rows = ["21,Bayes Club,,Submitted,-", f"22,Bo Li,,{status}"]
        if more:
            rows = [f"22,Bo Li,,{status},Bayes Club"]
        (term.root / "class.csv").write_text("\n".join([header, *rows]))
        return bos_zero(term, "--roster class.csv")

    collect(term, "quiz", MOODLE, {12: "Bo Li"})
    collect(term, "retake", MOODLE, {21: "Bayes Club"})
    assert bo("No submission,-") == "0"
    assert "shows work" in bo(f"{status},20 January 2025 9:00 AM", more)
    assert "shows work" in bo("No submission,-")  # which may be the first file again


def test_no_zero_comes_of_a_download_from_before_the_deadline(term):
    def download(day):
        entries = {CANVAS.format(1, "leeann"): term.attempt()}
        zipped(term.root / "a.zip", entries, dated=(2025, 1, day, 9, 0, 0))
        term.run("collect retake a.zip")
        return bos_zero(term)

    collect(term, "quiz", CANVAS, {2: "libo"})
    assert "collect a new zip" in download(19)
    assert download(21) == "0"
    with term.course.gradebook() as gradebook:
        extend(gradebook, "retake", "2", 3)
    assert "collect a new zip" in bos_zero(term)


def test_one_sections_roster_does_not_vouch_for_a_zero_in_another(term):
    def said(row):
        (term.root / "class.csv").write_text(f"Student,ID,quiz (6),retake (7)\n{row}")
        return export(term, "--missing-as-zero --roster class.csv")[0]

    collect(term, "quiz", CANVAS, {1: "leeann", 2: "libo"})
    collect(term, "retake", CANVAS, {1: "leeann"})
    assert bos_zero(term) == "0"
    assert "excused" in said("Ann Lee,1,,") and "excused" not in said("Bo Li,2,,")


def test_a_roster_is_read_in_the_column_that_was_chosen_for_the_set(term):
    collect(term, "quiz", CANVAS, {2: "libo"})
    collect(term, "retake", CANVAS, {1: "leeann"})
    text = "Student,ID,Homework 2 (7)\nAnn Lee,1,\nBo Li,2,"
    (term.root / "class.csv").write_text(text)
    term.run("export retake --into class.csv --column 'Homework 2' --output up.csv")
    (term.root / "class.csv").write_text(text.replace("Homework 2", "Second try") + "EX")
    assert "is excused" in bos_zero(term, "--roster class.csv")


def test_every_column_that_may_be_the_sets_counts_until_one_is_chosen(marked):
    (marked.root / "class.csv").write_text("Student,ID,quiz (6),quiz survey (7)\nAnn Lee,1,,EX")
    row = export(marked, "--roster class.csv")[1]["1"]
    assert row["total"] == "" and "under 'quiz survey (7)'" in row["remark"]
    marked.run("export quiz --into class.csv --column quiz --output up.csv")
    assert export(marked, "--roster class.csv")[1]["1"]["total"] == "9"


def test_a_roster_excuses_from_a_set_that_has_left_the_course(marked):
    shutil.rmtree(marked.root / "solutions/quiz")
    (marked.root / "class.csv").write_text("Student,ID,quiz (6)\nAnn Lee,1,EX")
    assert "is excused" in export(marked, "--roster class.csv")[1]["1"]["remark"]


def test_an_extension_does_not_rule_out_that_a_folder_made_by_hand_is_theirs(term):
    collect(term, "quiz", CANVAS, {2: "libo"})
    (term.root / "submitted/bli/retake").mkdir(parents=True)
    (term.root / "submitted/bli/retake/retake.ipynb").write_bytes(term.attempt())
    assert "may be bli" in bos_zero(term)
    with term.course.gradebook() as gradebook:
        extend(gradebook, "retake", "2", 1)
    assert "may be bli" in bos_zero(term)


def test_work_under_a_sets_former_name_gets_no_zero(term):
    collect(term, "retake", CANVAS, {1: "leeann", 2: "libo"})
    collect(term, "quiz", CANVAS, {1: "leeann", 2: "libo"})
    (term.root / "solutions/retake").rename(term.root / "solutions/second")
    term.run("release second")
    collect(term, "second", CANVAS, {1: "leeann"})
    assert "under retake" in bos_zero(term, name="second")


def test_a_partner_keeps_the_id_under_which_they_uploaded(term):
    collect(term, "quiz", BRIGHTSPACE, {1: "Ann Lee", 2: "Bo Li"})
    collect(term, "retake", BRIGHTSPACE, {1: "Ann Lee"})
    term.run("partners 'Ann Lee' 'Bo Li' --set retake")
    assert list(export(term, grades(term, ""))[1]) == ["Ann-Lee-1", "Bo-Li-2"]


def test_a_set_that_was_never_released_is_blank(term):
    (term.root / "submitted/ann/extra").mkdir(parents=True)
    (term.root / "solutions/retake").rename(term.root / "solutions/extra")
    row = export(term)[1]["ann"]
    assert (row["extra"], row["total"], row["out_of"]) == ("", "", "")
    assert "course release extra" in row["remark"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [("", "nothing has been handed in"), ("--into a.csv", "one set at a time")],
)
def test_what_is_refused(term, capsys, options, cause):
    term.run(f"export --all --output term.csv {options}", status=2)
    assert cause in capsys.readouterr().err


def test_an_excused_students_work_is_in_no_total(marked):
    (marked.root / "class.csv").write_text("Student,ID,quiz (6)\nAnn Lee,1,EX")
    row = export(marked, "--roster class.csv")[1]["1"]
    assert row["total"] == "" and "is excused" in row["remark"] and "has 9" in row["remark"]
    (marked.root / "class.csv").write_text("Student,ID,quiz (6)\nAnn Lee,1,")
    assert export(marked, "--roster class.csv")[1]["1"]["total"] == "9"


def test_another_sections_download_does_not_vouch_for_a_zero(term):
    def download(day, *student):
        entries = {CANVAS.format(*student): term.attempt()}
        zipped(term.root / "a.zip", entries, dated=(2025, 1, day, 9, 0, 0))
        term.run("collect retake a.zip")

    collect(term, "quiz", CANVAS, {2: "libo"})
    download(19, 1, "leeann"), download(22, 3, "foxcy")
    assert "'leeann' is from before then" in bos_zero(term)
    download(22, 1, "leeann")
    assert bos_zero(term) == "0"
    rows = "Ann Lee,1,A,\nCy Fox,3,A,\nBo Li,2,B,\nDi Wu,4,B,\nEd Ng,5,B,"
    (term.root / "class.csv").write_text(f"Student,ID,Section,retake (7)\n{rows}")
    assert "anyone in 'B'" in bos_zero(term, "--roster class.csv")


def test_a_student_who_has_left_stands_in_the_way_of_no_zero(term):
    collect(term, "quiz", CANVAS, {2: "libo"})
    for day, *student in [(19, 1, "leeann"), (22, 3, "foxcy")]:
        entries = {CANVAS.format(*student): term.attempt()}
        zipped(term.root / "a.zip", entries, dated=(2025, 1, day, 9, 0, 0))
        term.run("collect retake a.zip")
    for ann, expected in [("Ann Lee,1,", "'leeann' is from before then"), ("", "0")]:
        (term.root / "class.csv").write_text(f"Student,ID,retake (7)\nCy Fox,3,\nBo Li,2,\n{ann}")
        found = bos_zero(term, "--roster class.csv")
        assert expected in found if ann else found == expected


def test_an_accommodations_days_keep_the_time_of_day_against_a_zero(term):
    collect(term, "quiz", CANVAS, {2: "libo"})
    collect(term, "retake", CANVAS, {1: "leeann"})
    with term.course.gradebook() as gradebook:
        set_terms(gradebook, "retake", read_zoned_time("2036-10-31 12:00 America/Toronto"), None)
    term.run("accommodate 2 --days 3")
    assert "until 2036-11-03 17:00" in export(term, "--missing-as-zero")[1]["2"]["remark"]


def test_a_download_of_one_latecomers_pdf_keeps_them_from_a_zero(term):
    collect(term, "quiz", MOODLE, {12: "Bo Li"})
    collect(term, "retake", MOODLE, {21: "Ann Lee"})
    zipped(term.root / "essay.zip", {"Ann Lee_31_assignsubmission_file/essay.pdf": b"%PDF"})
    term.run("collect retake essay.zip", status=2)
    zipped(term.root / "late.zip", {"Bo Li_22_assignsubmission_file/work.pdf": b"%PDF"})
    term.run("collect retake late.zip")
    row = export(term, "--missing-as-zero")[1]["Bo-Li-22"]
    assert row["retake"] == "" and "files are in downloaded" in row["remark"]


def test_an_identified_folder_is_not_joined_to_the_login_that_it_is_named_like(term):
    collect(term, "quiz", CANVAS, {2: "leebo"})
    (term.root / "submitted/lee/retake").mkdir(parents=True)
    (term.root / "submitted/lee/retake/retake.ipynb").write_bytes(term.attempt())
    term.run("identify retake lee alee2")
    rows = "Ann Lee,1,alee2,\nBo Lee,2,lee,"
    (term.root / "class.csv").write_text(f"Student,ID,SIS Login ID,quiz (6)\n{rows}")
    term.run("export quiz --into class.csv --output up.csv")
    assert sets_by_row(term) == {"2": ["quiz"], "lee": ["retake"]}
    with term.course.gradebook() as gradebook:
        (bo,) = ClassList(term.course, gradebook, "retake").find("2")
    assert not bo.is_present


def test_a_canvas_student_goes_by_the_name_and_ids_that_people_know(term):
    collect(term, "quiz", CANVAS, {11: "leeann", 12: "libo"})
    when = "'2025-01-20 12:00 UTC'"
    assert term.run(f"handed-in quiz 'Ann Lee' {when}").startswith("11 handed")
    lines = [
        "Student,ID,SIS Login ID,Section",
        '"Lee, Ann",11,ann@x.edu,A',
        '"Li, Bo",12,bo@x.edu,A',
    ]
    (term.root / "class.csv").write_text("\n".join(lines))
    row = export(term, "--roster class.csv")[1]["12"]
    assert (row["name"], row["SIS Login ID"]) == ("Li, Bo", "bo@x.edu")
    assert term.run(f"handed-in quiz bo@x.edu {when}").startswith("12 handed")


def test_a_file_that_is_filled_in_for_one_set_excuses_from_another(term):
    collect(term, "quiz", CANVAS, {1: "leeann", 2: "libo"})
    collect(term, "retake", CANVAS, {1: "leeann"})
    for cell in ("EX", ""):  # the second file may be the older
        rows = f"Student,ID,quiz (6),retake (7)\nAnn Lee,1,,\nBo Li,2,,{cell}"
        (term.root / "class.csv").write_text(rows)
        term.run("export quiz --into class.csv --output marks.csv")
        assert "is excused" in bos_zero(term)
    assert bos_zero(term, "--roster class.csv") == "0"


def test_a_row_under_a_new_address_keeps_a_student_from_a_zero(term):
    collect(term, "quiz", CANVAS, {2: "libo"})
    collect(term, "retake", CANVAS, {1: "leeann"})
    (term.root / "class.csv").write_text("Student,ID,SIS Login ID,quiz (6)\nBo Li,2,old,")
    term.run("export quiz --into class.csv --output marks.csv")
    (term.root / "class.csv").write_text("Student,ID,SIS Login ID,retake (7)\nBo Li,9,new,EX")
    assert bos_zero(term, "--roster class.csv") != "0"


def test_someone_in_the_lmss_file_who_has_no_work_at_all_is_listed(term):
    collect(term, "quiz", MOODLE, {11: "Ann Lee"})
    said = export(term, roster(term, "Ann Lee", "Cy Dunn"))[0]
    listed = said.partition("but not in the table")[2]
    assert "Cy Dunn" in listed and "Ann Lee" not in listed


def test_an_extension_alone_gives_a_set_no_column(term):
    collect(term, "quiz", CANVAS, {1: "leeann", 2: "libo"})
    term.run("release retake --due '2025-01-20 12:00 UTC'"), term.run("extend retake 2 --days 1")
    rows = export(term, "--missing-as-zero")[1]
    assert set(rows) == {"1", "2"} and "quiz" in rows["2"] and "retake" not in rows["2"]


def test_anonymous_work_may_be_anybodys(term):
    collect(term, "quiz", MOODLE, {11: "Participant"})
    collect(term, "retake", MOODLE, {21: "Ann Lee"})
    _, rows = export(term, "--missing-as-zero")
    assert "they may be Participant-11" in rows["Ann-Lee-21"]["remark"]
    assert "they may be Ann-Lee-21" in rows["Participant-11"]["remark"]


def test_anonymous_work_may_be_that_of_partners_entered_by_name(term):
    term.run("partners 'Ann Lee' 'Bob Ray'")
    collect(term, "quiz", MOODLE, {11: "Participant", 12: "Participant"})
    assert "each mark that they may share is held" in term.run("partners")


def test_anonymous_work_may_have_been_resubmitted_by_hand(term):
    collect(term, "quiz", MOODLE, {11: "Participant", 12: "Participant"})
    (term.root / "submitted/ann/quiz").mkdir(parents=True)
    (term.root / "submitted/ann/quiz/quiz.ipynb").write_bytes(term.attempt())

    def namesakes():
        with term.course.gradebook() as gradebook:
            return ClassList(term.course, gradebook, "quiz").find("ann")[0].namesakes

    assert namesakes() == {"Participant-11", "Participant-12"}
    term.run("identify quiz ann ann@example.edu")
    assert not namesakes()
