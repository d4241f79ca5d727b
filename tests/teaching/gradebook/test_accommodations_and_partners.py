"""The quiz is out of 10, and a day late costs 10%. All the work is graded once, and shared."""

import csv
import json
import re
import shutil
from zipfile import ZipFile

import pytest
from nbformat.v4 import new_code_cell
from quiz import HALF_RIGHT, Quiz
from support import table, zipped

DUE = '--due "2025-01-20 12:00 UTC" --late-penalty 10'
ANN, BOB = "Ann-Lee-11", "Bob-Ray-12"
#: Ann is two days late, with 4 + 6. Bob is on time, with 1 + 2. Cy hands nothing in.
ROWS = {
    11: ["Ann Lee", "ann@x.edu", "Submitted for grading", "21 January 2025, 6:00 PM"],
    12: ["Bob Ray", "bob@x.edu", "Submitted for grading", "20 January 2025, 9:00 AM"],
    13: ["Cy Fox", "cy@x.edu", "No submission", "-"],
}
EXTENDED = " - Extension granted until: 21 January 2025, 12:00 PM"
WITH_TIMES = "--worksheet sheet.csv --time-zone UTC"


def worksheet(quiz, rows=ROWS):
    header = ["Identifier", "Full name", "Email address", "Status", "Last modified (submission)"]
    lines = [[f"Participant {number}", *row, ""] for number, row in rows.items()]
    with (quiz.root / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*header, "Grade"], *lines])


def moodle(quiz, work, options=WITH_TIMES, day=25):
    entries = {f"{who}_assignsubmission_file/quiz.ipynb": text for who, text in work.items()}
    return quiz.collect(entries, options, dated=(2025, 1, day, 9, 0, 0))


def totals(quiz, *students):
    rows = quiz.rows()
    return [float(rows[student]["total"]) for student in students]


def uploaded(quiz, file="sheet.csv"):
    quiz.run(f"export quiz --into {file} --output up.csv")
    rows = table(quiz.root / "up.csv")
    return {row.get("Full name") or row["ID"]: row.get("Grade") or row["quiz (7)"] for row in rows}


@pytest.fixture(scope="module")
def week_one(released_quiz, tmp_path_factory):
    """Ann's accommodation is entered before there is a gradebook."""
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("term") / "course"))
    (quiz.root / "gradebook.db").unlink()
    assert "fits nobody so far" in quiz.run("accommodate ANN@x.edu --days 1")
    quiz.run(f"release quiz {DUE}")
    worksheet(quiz)
    said = moodle(quiz, {"Ann Lee_11": quiz.attempt(), "Bob Ray_12": quiz.attempt(HALF_RIGHT)})
    assert f"{ANN} has until 2025-01-21 12:00" in said
    quiz.run("grade quiz")
    quiz.mark(6, student=ANN)
    quiz.mark(2, student=BOB)
    return quiz.root


@pytest.fixture
def term(week_one, tmp_path):
    return Quiz(shutil.copytree(week_one, tmp_path / "course"))


def test_an_accommodation_is_replaced_and_withdrawn_under_any_name(term):
    assert totals(term, ANN, BOB) == [9, 3]
    assert "replaces the 1 day" in term.run('accommodate "Lee, Ann" --days 2')
    assert term.total(ANN) == 10
    assert "no accommodations" in term.run(f"accommodate {ANN} --undo")
    assert term.total(ANN) == 8


def test_the_later_of_an_extension_and_an_accommodation_counts(term):
    worksheet(term, ROWS | {11: [*ROWS[11][:2], ROWS[11][2] + EXTENDED, ROWS[11][3]]})
    moodle(term, {"Ann Lee_11": term.attempt()}, day=26)
    assert uploaded(term)["Ann Lee"] == "9"
    assert "gives more time" in term.run(f"extend quiz {ANN} --days 0.1")
    assert term.total(ANN) == 9
    term.run(f"extend quiz {ANN} --days 2")
    assert term.total(ANN) == 10


def test_both_follow_a_student_to_a_set_with_other_ids(term):
    term.run(f"accommodate {ANN} --days 2")
    shutil.copytree(term.root / "solutions/quiz", term.root / "solutions/next")
    work = {"Bob Ray_11": term.attempt(), "Ann Lee_22": term.attempt()}
    for who, text in work.items():
        (folder := term.root / f"in/{who}_assignsubmission_file").mkdir(parents=True)
        (folder / "quiz.ipynb").write_bytes(text)
    term.run("partners ann@x.edu cy@x.edu")
    assert f"{ANN}: Ann-Lee-22" in term.run("collect next in")
    term.run("export --all --output term.csv")
    rows = table(term.root / "term.csv")
    assert [(row["name"], row["quiz"]) for row in rows] == [
        ("Ann Lee", "10"),
        ("Bob Ray", "3"),
        ("Cy Fox", "10"),
    ]
    assert "Nothing was handed in" not in rows[2]["remark"]


def test_one_that_fits_nobody_holds_only_the_marks_that_it_could_change(term):
    term.run('accommodate "Anne Lee" --days 2')
    assert "fits nobody" in term.total(ANN) and term.total(BOB) == 3
    assert "fits nobody" in term.run("export quiz --output marks.csv")
    term.run('accommodate "Anne Lee" --absent quiz')
    assert term.total(ANN) == 9


def test_one_for_a_student_who_handed_nothing_in_holds_nothing(term):
    term.run('accommodate "Cy Fox" --days 5')
    assert term.total(ANN) == 9


def test_a_namesake_who_turns_up_later_holds_the_mark(term, capsys):
    term.run('accommodate "Ann Lee" --days 2')
    worksheet(term, ROWS | {14: ["Ann Lee", "lee@x.edu", "No submission", "-"]})
    assert uploaded(term) == {"Bob Ray": "3"}
    assert "could be any of" in term.total(ANN)
    term.run('accommodate "Ann Lee" --days 3', status=2)
    assert "give an id" in capsys.readouterr().err
    term.run('accommodate "Ann Lee" --undo')
    term.run("accommodate lee@x.edu --days 2")
    assert term.total(ANN) == 8


def test_a_partner_who_handed_nothing_in_gets_the_mark_and_the_feedback(term):
    term.run('partners "Ann Lee" cy@x.edu')
    assert term.total("Cy-Fox-13") == 9
    assert uploaded(term) == {"Ann Lee": "9", "Bob Ray": "3", "Cy Fox": "9"}
    term.run("feedback quiz --pack pack.zip")
    with ZipFile(term.root / "pack.zip") as pack:
        page = pack.read("Cy Fox_13_assignsubmission_file_quiz-feedback.html").decode()
    assert "feedback for Cy Fox" in page and "9 / 10" in page and "ccommodation" not in page
    assert "Cy-Fox-13 in quiz" in term.run("partners cy@x.edu --set quiz --undo")
    assert set(term.rows()) == {ANN, BOB}
    assert not (term.root / "feedback/Cy-Fox-13/quiz").exists()


def test_a_team_has_the_latest_deadline_of_its_members(term):
    term.run("accommodate ann@x.edu --undo")
    term.run("partners 11 13 --set quiz")
    worksheet(term, ROWS | {13: [*ROWS[13][:2], ROWS[13][2] + EXTENDED, "-"]})
    assert uploaded(term) == {"Bob Ray": "3"}  # the penalty leaves out Cy's extension
    moodle(term, {"Ann Lee_11": term.attempt()}, day=26)
    assert uploaded(term)["Cy Fox"] == "9"
    assert totals(term, ANN, "Cy-Fox-13") == [9, 9]
    term.run("accommodate cy@x.edu --days 2")
    assert totals(term, ANN, "Cy-Fox-13") == [10, 10]


def test_a_partners_upload_that_was_not_collected_holds_both(term):
    term.run("partners ann@x.edu cy@x.edu")
    worksheet(term, ROWS | {13: [*ROWS[13][:2], *ROWS[11][2:]]})
    assert uploaded(term) == {"Bob Ray": "3"}


def test_a_participant_number_is_no_partner_for_the_term(term):
    term.run("partners ann@x.edu 13")
    assert uploaded(term) == {}
    term.run("partners 13 --absent quiz")
    assert uploaded(term) == {"Ann Lee": "9", "Bob Ray": "3"}


def test_different_work_is_held_until_one_is_chosen_and_again_if_the_other_resubmits(term):
    term.run("partners ann@x.edu bob@x.edu")
    assert "--use" in term.total(ANN) and "--use" in term.total(BOB)
    term.run("partners --set quiz --use bob@x.edu")
    assert totals(term, ANN, BOB) == [3, 3]
    term.run("partners --set quiz --use ann@x.edu")
    assert totals(term, ANN, BOB) == [9, 9]
    moodle(term, {"Bob Ray_12": term.attempt(written="Anew.")}, "", day=27)
    assert "--use" in term.total(ANN)
    term.run("partners bob@x.edu --undo")
    assert term.total(ANN) == 9 and "course grade" in term.total(BOB)


def test_the_same_answers_are_marked_once_and_are_as_late_as_the_first(quiz):
    quiz.run(f"release quiz {DUE}")
    quiz.run('partners "Ann Lee" "Bob Ray" 3')
    work = {
        "leeann_LATE_1_7_quiz.ipynb": quiz.attempt(),
        "raybob_2_8_quiz.ipynb": quiz.attempt() + b"\n",
    }
    quiz.collect(work)
    quiz.run("grade quiz")
    assert "1 answer," in quiz.run("mark quiz")
    quiz.mark(5)
    (quiz.root / "canvas.csv").write_text(
        'Student,ID,quiz (7)\n"Lee, Ann",1,\n"Ray, Bob",2,\n"Fox, Cy",3,'
    )
    assert uploaded(quiz, "canvas.csv") == {"1": "9", "2": "9", "3": "9"}
    assert "3 Fox, Cy: feedback/3/quiz/quiz.html" in quiz.run("feedback quiz --pack pack.zip")
    quiz.mark(4, student="2")
    assert "different marks" in quiz.total("3")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("accommodate ann@x.edu", "goes together"),
        ("accommodate bob@x.edu --undo", "has no accommodation"),
        ("accommodate ann@x.edu --absent quiz", "among the students"),
        ('accommodate "Anne Lee" --days 1 --roster sheet.csv', "is it .*Ann"),
        ('partners ann@x.edu "Ann Lee"', "the same student"),
        ("partners ann@x.edu", "from 2 to"),
        ("partners ann@x.edu --undo", "has no partner"),
    ],
)
def test_what_is_refused(term, capsys, command, cause):
    term.run(command, status=2)
    assert re.search(cause, capsys.readouterr().err)


def in_the_term_table(quiz):
    quiz.run("export --all --output term.csv")
    return {row["name"]: row["quiz"] for row in table(quiz.root / "term.csv")}


def test_what_the_worksheet_held_is_held_in_every_export(term):
    term.run("partners ann@x.edu cy@x.edu")
    draft = [*ROWS[12][:2], "Draft (not submitted)", ROWS[12][3]]
    worksheet(term, ROWS | {12: draft, 13: [*ROWS[13][:2], *ROWS[11][2:]]})
    assert uploaded(term) == {}
    assert in_the_term_table(term) == {"Ann Lee": "", "Bob Ray": "", "Cy Fox": ""}
    assert "as a draft" in term.total(BOB)
    term.run(f"accept quiz {BOB}")
    assert term.total(BOB) == 3
    worksheet(term)
    assert list(uploaded(term)) == ["Bob Ray"]  # this one may be from before Cy's upload
    term.run(f"accept quiz {ANN}")
    assert uploaded(term) == in_the_term_table(term)


def test_a_worksheet_that_is_collected_replaces_the_one_that_was_filled_in(term):
    worksheet(term, ROWS | {12: [*ROWS[12][:2], "Draft (not submitted)", ROWS[12][3]]})
    assert uploaded(term) == {"Ann Lee": "9"}
    worksheet(term)
    moodle(term, {"Bob Ray_12": term.attempt(HALF_RIGHT)}, day=26)
    assert "as a draft" in term.total(BOB)  # that was the first worksheet again
    worksheet(term, ROWS | {13: [*ROWS[13][:2], ROWS[13][2] + EXTENDED, "-"]})
    moodle(term, {"Bob Ray_12": term.attempt(HALF_RIGHT)}, day=27)
    assert term.total(BOB) == 3


def test_an_absent_partners_extension_that_is_withdrawn_holds_the_mark(term):
    term.run("accommodate ann@x.edu --undo")
    term.run("partners ann@x.edu cy@x.edu")
    worksheet(term, ROWS | {13: [*ROWS[13][:2], ROWS[13][2] + EXTENDED, "-"]})
    moodle(term, {"Ann Lee_11": term.attempt()}, day=26)
    worksheet(term)
    moodle(term, {"Ann Lee_11": term.attempt()}, day=27)
    assert "course extend" in str(term.total(ANN))
    term.run(f"extend quiz {ANN} --keep")
    assert totals(term, ANN, "Cy-Fox-13") == [8, 8]


def test_a_partners_upload_that_is_too_large_to_keep_holds_both(term, monkeypatch):
    term.run("partners ann@x.edu cy@x.edu")
    monkeypatch.setattr("course_lib.teaching.notebooks.MAX_MEGABYTES", 1)
    large = {"Cy Fox_13_assignsubmission_file/quiz.ipynb": term.attempt() + b" " * 10**6}
    term.collect(large | {"Ann Lee_11_assignsubmission_file/quiz.ipynb": term.attempt()})
    assert "--use" in str(term.total(ANN))
    term.run("partners --set quiz --use ann@x.edu")
    assert "may be late work" in term.total(ANN)
    term.run(f"handed-in quiz {ANN} '2025-01-21 18:00 UTC'")
    assert totals(term, ANN, "Cy-Fox-13") == [9, 9]


def test_an_accommodation_is_not_lost_with_a_change_of_address(term):
    shutil.copytree(term.root / "solutions/quiz", term.root / "solutions/next")
    term.run(f"release next {DUE}")
    worksheet(term, {21: ["Ann Lee", "lee@x.edu", *ROWS[11][2:]]})
    entries = {"Ann Lee_21_assignsubmission_file/quiz.ipynb": term.attempt(written="")}
    zipped(term.root / "next.zip", entries)
    term.run(f"collect next next.zip {WITH_TIMES}"), term.run("grade next")
    term.run("export next --output next.csv")
    (row,) = table(term.root / "next.csv")
    assert not row["total"] and "An accommodation may be theirs" in row["remark"]


def test_an_extension_in_the_repeated_hour_holds_a_late_mark_until_it_is_entered(term):
    term.run("release quiz --due '2025-11-01 12:00 UTC'")
    status = "Submitted for grading - Extension granted until: 2 November 2025, 1:30 AM"
    worksheet(term, {12: [*ROWS[12][:2], status, ROWS[12][3]]})
    options = "--worksheet sheet.csv --time-zone America/Toronto"
    moodle(term, {"Bob Ray_12": term.attempt(HALF_RIGHT)}, options, day=26)
    term.run(f"handed-in quiz {BOB} '2025-11-02 06:00 UTC'")  # between the two times
    assert "after this work was downloaded" in term.total(BOB)
    term.run(f"accept quiz {BOB}")  # the zip is dated before that
    assert "not one clear time" in term.total(BOB)
    term.run(f"extend quiz {BOB} --until '2025-11-02 01:30 -05:00'")
    assert term.total(BOB) == 3


def test_a_new_mark_on_the_copy_that_was_not_chosen_holds_both(marked):
    marked.collect({"bo_2_2_quiz.ipynb": marked.attempt()})
    marked.run("grade quiz"), marked.run("partners 1 2"), marked.mark(4, student="2")
    marked.run("partners --set quiz --use 1")
    assert marked.total("2") == 4 + 5
    marked.mark(6, student="2")
    assert "--use" in str(marked.total("2"))
    marked.mark(6)
    assert marked.total("2") == 4 + 6


def test_partners_who_each_type_their_own_name_have_the_same_answers(quiz):
    quiz.run("release quiz"), quiz.run("partners 1 2")

    def signed(name):
        work = json.loads(quiz.attempt())
        work["cells"].insert(0, new_code_cell(f"NAME = {name!r}"))
        return json.dumps(work).encode()

    quiz.collect({"ann_1_1_quiz.ipynb": signed("Ann"), "bo_2_2_quiz.ipynb": signed("Bo")})
    quiz.run("grade quiz")
    quiz.mark(5)
    assert quiz.total("1") == quiz.total("2") == 4 + 5


@pytest.mark.parametrize("is_given_first", [True, False])
def test_an_override_on_the_unused_one_of_different_copies_holds_both(term, is_given_first):
    def choose():
        return term.run(f"partners --set quiz --use {ANN}")

    term.run("partners ann@x.edu bob@x.edu")
    if not is_given_first:
        choose()
    term.mark(4, "size_test", BOB, extra_credit=1)
    assert "another mark for 'size_test'" in (choose() if is_given_first else term.total(ANN))
    if is_given_first:
        choose()
    else:
        term.mark(None, "size_test", ANN, extra_credit=1)
    assert term.total(BOB) == pytest.approx(0.9 * (10 if is_given_first else 11))
