"""A partner's row, a namesake's, or an earlier one, may show that a mark cannot be final.

Nobody writes an answer, so the work earns 4. It is a day late, which costs 10%.
"""

import csv
import shutil

import pytest
from quiz import Quiz
from support import table, zipped

from course_lib.teaching.gradebook import partners
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.extending import deny_extension
from course_lib.teaching.gradebook.missing_work import MissingWork
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.people import Person
from course_lib.teaching.gradebook.standing import Standings

ANN, BOB = "Ann-Lee-11", "Bob-Ray-12"
SUBMITTED, LATE = "Submitted for grading", "21 January 2025, 9:00 AM"
EXTENDED = " - Extension granted until: 22 January 2035, 12:00 PM"
NAMES = {11: "Ann Lee", 12: "Bob Ray", 13: "Cy Fox", 14: "Di Orr"}
ROWS = {11: [SUBMITTED, LATE], 12: [SUBMITTED, LATE], 13: ["No submission", "-"]}
LATER = [SUBMITTED, "28 January 2025, 9:00 AM"]  # than the download


def worksheet(quiz, rows):
    with (quiz.root / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["Identifier", "Full name", "Status", "Last modified (submission)", "Grade"]]
            + [[number, NAMES[number], *row, ""] for number, row in rows.items()]
        )


def collect(quiz, rows=ROWS, day=25, senders=(11, 12)):
    worksheet(quiz, rows)
    work = (quiz.root / "work").read_bytes()
    entries = {f"{NAMES[n]}_{n}_assignsubmission_file/quiz.ipynb": work for n in senders}
    quiz.collect(entries, "--worksheet sheet.csv --time-zone UTC", dated=(2025, 1, day, 9, 0, 0))


def join(quiz, partner):
    """With Ann, as `course partners --set quiz` does, but with no report."""
    with open_gradebook(quiz.course) as gradebook:
        in_set = ClassList(quiz.course, gradebook, "quiz")
        partners.join(gradebook, in_set, "quiz", ["11", str(partner)])
        gradebook.db.commit()


def outcome(quiz):
    """Why Ann has no final mark in any export, or else the mark."""
    with open_gradebook(quiz.course) as gradebook:
        standing = Standings(quiz.course, gradebook, "quiz").of(ANN)
    return standing.held or f"{standing.total:g}"


def uploaded(quiz, rows):
    worksheet(quiz, rows)
    quiz.run("export quiz --into sheet.csv --output up.csv")
    return {row["Full name"].split()[0]: row["Grade"] for row in table(quiz.root / "up.csv")}


@pytest.fixture(scope="module")
def graded(released_quiz, tmp_path_factory):
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("term") / "course"))
    quiz.run('release quiz --due "2025-01-20 12:00 UTC" --late-penalty 10')
    (quiz.root / "work").write_bytes(quiz.attempt(written=""))
    collect(quiz, ROWS | {14: [SUBMITTED + EXTENDED, "-"]}, senders=(11, 12, 14))
    quiz.run("grade quiz")
    return quiz.root


def test_a_partners_draft_of_the_same_answers_lifts_no_penalty_until_it_is_accepted(term):
    join(term, 12)
    term.run(f"handed-in quiz {BOB} '2025-01-20 09:00 UTC'")
    assert uploaded(term, ROWS | {12: ["Draft (not submitted)", LATE]}) == {}
    term.run(f"accept quiz {BOB}")
    assert outcome(term) == "4"


def test_a_partners_extension_that_the_filled_in_worksheet_lacks_holds_the_mark(term):
    join(term, 13)
    assert uploaded(term, {13: ROWS[13]}) == {"Cy": "3.6"}
    collect(term, ROWS | {13: ["No submission" + EXTENDED, "-"]}, day=26)
    assert outcome(term) == "4"
    assert uploaded(term, ROWS) == {"Bob": "3.6"}


def test_worksheets_that_disagree_on_a_partners_extension_hold_the_mark(term):
    join(term, 12), term.run("partners --set quiz --use 11")
    collect(term, ROWS | {12: [SUBMITTED + EXTENDED, LATE]})
    assert "disagree on an extension" in outcome(term)


@pytest.mark.parametrize("partner", [12, 13])
def test_a_partners_upload_that_only_the_collected_worksheet_shows_holds_the_mark(term, partner):
    join(term, partner), term.run("partners --set quiz --use 11")
    collect(term, ROWS | {partner: LATER})
    assert "download it again" in outcome(term)


def test_a_row_in_one_sections_worksheet_holds_a_partner_in_another(term):
    join(term, 13)
    assert uploaded(term, {11: LATER}) == {}
    assert uploaded(term, {12: ROWS[12], 13: ROWS[13]}) == {"Bob": "3.6"}


def test_collecting_the_old_files_again_does_not_hide_a_resubmission(term):
    assert uploaded(term, {11: LATER}) == {}
    collect(term)
    assert "after it was collected" in outcome(term)


def test_filling_in_an_older_worksheet_does_not_hide_a_resubmission(term):
    assert uploaded(term, {11: LATER}) == {}
    assert uploaded(term, {11: ROWS[11]}) == {}
    assert "after it was collected" in outcome(term)
    term.run(f"accept quiz {ANN}")
    assert outcome(term) == "3.6"


def test_collecting_the_old_files_again_does_not_hide_an_extension(term):
    assert uploaded(term, {11: [SUBMITTED + EXTENDED, LATE]}) == {}
    collect(term)
    assert "leaves out an extension" in outcome(term)
    collect(term, day=26)
    assert outcome(term) == "3.6"


def test_the_extension_of_a_partner_whose_work_was_filed_by_hand_holds_the_mark(term):
    folder = "Cy-Fox-13"
    (term.root / f"submitted/{folder}/quiz").mkdir(parents=True)
    shutil.copy(term.root / "work", term.root / f"submitted/{folder}/quiz/quiz.ipynb")
    collect(term, ROWS | {13: ["No submission" + EXTENDED, "-"]}, day=26)
    join(term, folder), term.run("partners --set quiz --use 11")
    term.run(f"handed-in quiz {ANN} '2025-01-21 09:00 UTC'")
    assert "course extend" in outcome(term)
    term.run(f"extend quiz {ANN} --days 1")
    assert outcome(term) == "4"


def test_work_with_no_time_needs_the_extension_within_which_it_was_collected(term):
    assert uploaded(term, {14: [SUBMITTED + EXTENDED, LATE]}) == {"Di": "4"}
    assert uploaded(term, {14: [SUBMITTED, LATE]}) == {}


def test_a_set_that_is_renamed_counts_once_in_the_term(term):
    def columns():
        term.run("export --all --output term.csv")
        return {"quiz", "first"} & table(term.root / "term.csv")[0].keys()

    (term.root / "solutions/quiz").rename(term.root / "solutions/first")
    assert columns() == {"quiz"}
    term.run("collect first download.zip")
    assert columns() == {"first"}


def test_a_match_by_name_is_forgotten_once_the_name_proves_to_be_shared(quiz):
    def fill_in(*rows):
        header = "OrgDefinedId,Last Name,First Name,quiz Points Grade"
        (quiz.root / "grades.csv").write_text("\n".join([header, *rows]))
        quiz.run("export quiz --into grades.csv --output up.csv")

    names = ["1-9 - Ann Lee", "2-9 - Bob Ray"]
    quiz.collect({f"{who} - Jan 21, 2025 900 AM/quiz.ipynb": quiz.attempt() for who in names})
    fill_in("#701,Lee,Ann,")  # another section's Ann Lee, who handed nothing in
    fill_in("#801,Lee,Ann,", "#802,Ray,Bob,")
    quiz.run("export --all --output term.csv")
    assert [row["OrgDefinedId"] for row in table(quiz.root / "term.csv")] == ["", "802"]
    assert "could be any of" in quiz.run("accommodate 701 --days 2")


def deny(quiz, who):
    with open_gradebook(quiz.course) as gradebook:
        deny_extension(quiz.course, gradebook, "quiz", who)


def test_a_denial_overrules_only_the_extensions_that_the_lms_has_shown(term):
    rows = ROWS | {11: [SUBMITTED + EXTENDED, LATE]}
    deny(term, ANN)
    collect(term, rows, day=26)
    assert "was entered, a worksheet gives" in outcome(term)
    deny(term, ANN)
    assert outcome(term) == uploaded(term, rows)["Ann"] == "3.6"


def test_an_extension_that_only_an_export_shows_after_a_denial_can_be_declined(term):
    deny(term, ANN)
    assert uploaded(term, {11: [SUBMITTED + EXTENDED, LATE]}) == {}
    term.run(f"accept quiz {ANN}")
    assert outcome(term) == "3.6"


@pytest.mark.parametrize(("typed", "why"), [("Cy Foxe", "A partnership"), ("31", "more time")])
def test_a_mistyped_partner_may_be_someone_who_has_only_an_extension(term, typed, why):
    join(term, typed)
    collect(term, ROWS | {13: ["No submission" + EXTENDED, "-"]}, day=26)
    assert why in outcome(term)


def test_a_partners_uncollected_work_stands_in_the_way_of_a_0(term, monkeypatch):
    def why_not_zero():
        with open_gradebook(term.course) as gradebook:
            return MissingWork(term.course, gradebook, "quiz").why_not_zero(cy)

    cy = Person({"first": "Cy-Fox-3"}, ["Cy Fox"], set())
    (term.root / "solutions/first").mkdir()
    shutil.copy(term.root / "solutions/quiz/quiz.ipynb", term.root / "solutions/first/first.ipynb")
    zipped(term.root / "a.zip", {"Cy Fox_3_assignsubmission_file/first.ipynb": term.attempt()})
    term.run("collect first a.zip")
    monkeypatch.setitem(NAMES, 15, "Ed Poe")
    uploaded(term, ROWS | {15: LATER})
    assert not why_not_zero()
    term.run("partners 'Cy Fox' 'Ed Poe'")
    assert "work that was not collected" in why_not_zero()


def test_a_partner_who_handed_nothing_in_can_be_denied_an_extension(term):
    collect(term, ROWS | {13: ["No submission" + EXTENDED, "-"]}, day=26), join(term, 13)
    assert outcome(term) == "4"
    for option, expected in [("--none", "3.6"), ("--days 0", "4")]:
        term.run(f"extend quiz 'Cy Fox' {option}")
        assert outcome(term) == expected


def test_grade_lists_what_a_partners_row_shows_with_a_command_that_settles_it(term):
    collect(term, ROWS | {13: ["Draft (not submitted)", LATE]}, day=26), join(term, 13)
    assert f"`course accept quiz {ANN}`" in term.run("grade quiz")
    assert "Not accepted" not in term.run(f"accept quiz {ANN}")
    assert outcome(term) == "3.6"


def test_a_longer_extension_in_the_lms_does_not_silently_replace_one_entered_ahead(term):
    deny(term, "Cy Fox")
    collect(term, ROWS | {13: [SUBMITTED + EXTENDED, LATE]}, day=26, senders=(11, 12, 13))
    term.run("grade quiz")
    assert "longer than was entered" in str(term.total("Cy-Fox-13"))
    deny(term, "Cy-Fox-13")
    assert term.total("Cy-Fox-13") == 3.6
