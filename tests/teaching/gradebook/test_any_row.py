"""Any row that may be a team's holds its mark, whichever command read it, and whenever.

Nobody writes an answer, so the work earns 4. It is a day late, which costs 10%. Ann's came through
the set's first assignment, which numbers the class from 11, and Di's through the second, from 21.
Bob uploaded only data, and Cy's work was filed by hand. No worksheet has been read.
"""

import os
import random
import shutil
from contextlib import chdir, suppress
from datetime import UTC, datetime

import pytest
from quiz import Quiz
from support import table, zipped

from course_lib.cli import main
from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.gradebook import partners
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.extending import deny_extension
from course_lib.teaching.gradebook.missing_work import MissingWork
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.people import People
from course_lib.teaching.gradebook.shared_work import SharedWork
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.gradebook.terms import set_terms
from course_lib.teaching.intake.accepting import accept
from course_lib.teaching.intake.collect import collect
from course_lib.teaching.intake.handing_in import enter_time
from course_lib.teaching.lms.vendors import read_roster
from course_lib.teaching.returning.checking_rows import keep_roster
from course_lib.teaching.returning.fill_in import fill_in

ANN, BOB, CY, DI = "Ann-Lee-11", "Bob-Ray-12", "u3@x.edu", "Di-Orr-24"
NAMES = {1: "Ann Lee", 2: "Bob Ray", 3: "Cy Fox", 4: "Di Orr", 5: "Ed Poe", 6: "Ann Lee"}
NOTHING, LATE = "No submission,-", "Submitted,21 January 2025 9:00"
LATER = "Submitted,28 January 2025 9:00"  # than the download
DRAFT = "Draft (not submitted),21 January 2025 9:00"
EXTENSION = " - Extension granted until: 22 January 2025 12:00,"
EXTENDED = NOTHING.replace(",", EXTENSION)
FIRST = {11: LATE, 12: LATE, 13: NOTHING, 14: NOTHING, 15: NOTHING}
SECOND = {21: NOTHING, 22: NOTHING, 23: NOTHING, 24: LATE, 25: NOTHING}
FILES = {11: "ipynb", 12: "csv"}
IN_TIME = LATE.replace(",", EXTENSION)


def worksheet(quiz, rows, names=NAMES):
    lines = ["Identifier,Full name,Email address,Status,Last modified (submission),Grade"]
    lines += [f"{n},{names[n % 10]},u{n % 10}@x.edu,{row}," for n, row in rows.items()]
    (path := quiz.root / "sheet.csv").write_text("\n".join(lines))
    return path


def download(quiz, files, sheet=None, zone=UTC, day=25):
    work = (quiz.root / "work").read_bytes()
    entries = {
        f"{NAMES[n % 10]}_{n}_assignsubmission_file/quiz.{kind}": work if kind == "ipynb" else b"%"
        for n, kind in files.items()
    }
    path = zipped(quiz.root / "a.zip", entries, (2025, 1, day, 9, 0, 0))
    collect(quiz.course, "quiz", path, sheet, zone=sheet and zone)


def by_collect(quiz, rows, names=NAMES):
    download(quiz, FILES if 11 in rows else {24: "ipynb"}, worksheet(quiz, rows, names))


def by_refused_collect(quiz, rows):
    with pytest.raises(CourseError, match="--time-zone"):
        download(quiz, FILES, worksheet(quiz, rows), zone=None)


def by_export(quiz, rows):
    """The marks that are written, by name."""
    with suppress(CourseError):  # no row may fit
        fill_in(quiz.course, "quiz", worksheet(quiz, rows), quiz.root / "up.csv")
        return {row["Full name"]: row["Grade"] for row in table(quiz.root / "up.csv")}


def by_roster(quiz, rows):
    with open_gradebook(quiz.course) as gradebook:
        keep_roster(quiz.course, gradebook, read_roster(worksheet(quiz, rows)))


def outcome(quiz, student=ANN):
    with open_gradebook(quiz.course) as gradebook:
        standing = Standings(quiz.course, gradebook, "quiz").of(student)
    return standing.held or f"{standing.total:g}"


def join_ann(quiz, partner):
    """Her work counts, with its own time, whenever a partner's file came."""
    with open_gradebook(quiz.course) as gradebook:
        partners.join(gradebook, ClassList(quiz.course, gradebook, "quiz"), "quiz", [ANN, partner])
        team = partners.Teams(gradebook, ClassList(quiz.course, gradebook, "quiz"), "quiz").of(ANN)
        SharedWork(quiz.course, gradebook, "quiz").choose(team, ANN)
        enter_time(quiz.course, gradebook, "quiz", ANN, datetime(2025, 1, 21, 9, tzinfo=UTC))


def let_stand(quiz, student=ANN):
    """The first time lists the doubts."""
    with open_gradebook(quiz.course) as gradebook:
        assert accept(quiz.course, gradebook, "quiz", student).remaining
        accept(quiz.course, gradebook, "quiz", student)


@pytest.fixture(scope="module")
def graded(released_quiz, tmp_path_factory):
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path_factory.mktemp("term") / "course"))
    (quiz.root / "work").write_bytes(quiz.attempt(written=""))
    download(quiz, FILES), download(quiz, {24: "ipynb"})
    (folder := quiz.root / "submitted" / CY / "quiz").mkdir(parents=True)
    (folder / "quiz.ipynb").write_bytes(quiz.attempt("size = abs", written=""))
    with open_gradebook(quiz.course) as gradebook:
        set_terms(gradebook, "quiz", datetime(2025, 1, 20, 12, tzinfo=UTC), 10)
        for student in (ANN, DI):
            enter_time(
                quiz.course, gradebook, "quiz", student, datetime(2025, 1, 21, 9, tzinfo=UTC)
            )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(times, "now", lambda: datetime(2025, 1, 19))
        quiz.run("grade quiz")
    return quiz.root


def test_an_ordinary_term_holds_nothing(term):
    by_roster(term, dict.fromkeys(FIRST, NOTHING))
    by_collect(term, FIRST), by_collect(term, SECOND), join_ann(term, "u5@x.edu")
    download(term, FILES, worksheet(term, FIRST), day=31)
    by_export(term, {16: LATER})  # a namesake in another section
    assert outcome(term) == "3.6"
    assert by_export(term, FIRST) == {"Ann Lee": "3.6", "Cy Fox": "4", "Ed Poe": "3.6"}


@pytest.mark.parametrize("give", [by_collect, by_refused_collect, by_export, by_roster])
def test_an_extension_in_the_other_assignment_holds_a_late_mark(term, give):
    give(term, FIRST | {14: EXTENDED})
    assert "leaves out an extension" in outcome(term, DI)


def test_later_work_in_the_other_assignments_collected_worksheet_holds_the_mark(term):
    by_collect(term, SECOND | {21: "Submitted,23 January 2025 9:00"})  # before either download
    assert "changed in Moodle" in outcome(term)
    let_stand(term)
    assert outcome(term) == "3.6"


@pytest.mark.parametrize(("row", "why"), [(DRAFT, "a draft"), (LATER, "changed in Moodle")])
def test_a_roster_from_before_the_first_download_counts(quiz, row, why):
    (quiz.root / "work").write_bytes(quiz.attempt(written=""))
    by_roster(quiz, {11: row}), download(quiz, {11: "ipynb"}), quiz.run("grade quiz")
    assert why in outcome(quiz)


@pytest.mark.parametrize(
    ("partner", "rows", "give"),
    [
        (BOB, {12: LATER}, by_collect),
        (BOB, {12: LATER}, by_export),
        (CY, {13: LATER}, by_export),
        (BOB, {12: DRAFT}, by_collect),
    ],
)
def test_so_does_the_row_of_a_partner_who_uploaded_no_notebook(term, partner, rows, give):
    join_ann(term, partner)
    assert outcome(term) == "3.6"
    give(term, FIRST | rows)
    assert "Of the partner" in outcome(term)
    with open_gradebook(term.course) as gradebook:
        for _ in range(2):  # the first time may only list it
            accept(term.course, gradebook, "quiz", ANN)
    assert outcome(term) == "3.6"


@pytest.mark.parametrize("number", [11, 12])
def test_and_their_own_or_a_partners_under_a_new_name(term, number):
    join_ann(term, BOB)
    rows = FIRST | {number: LATE.replace(",", EXTENSION)}
    by_collect(term, rows, NAMES | {number % 10: "Robin Wu"})
    assert "leaves out an extension" in outcome(term)


def test_work_with_no_time_is_in_hand_only_from_when_it_was_graded(term):
    by_roster(term, FIRST | {13: "Submitted,18 January 2025 9:00"})
    assert outcome(term, CY) == "4"
    by_roster(term, FIRST | {13: LATE})  # which is before the last download
    assert "changed in Moodle" in outcome(term, CY)


def test_work_in_a_worksheet_that_fits_nobody_stands_in_the_way_of_a_0(term):
    def why_not_zero():
        with open_gradebook(term.course) as gradebook:
            ed = People(term.course, gradebook).of("first", "u5@x.edu")
            return MissingWork(term.course, gradebook, "quiz").why_not_zero(ed)

    (term.root / "solutions/first").mkdir()
    shutil.copy(term.course.notebook("source", "quiz"), term.course.notebook("source", "first"))
    (term.root / "submitted/u5@x.edu/first").mkdir(parents=True)
    by_export(term, FIRST)
    assert not why_not_zero()
    assert by_export(term, {35: LATE}) is None
    assert "work that was not collected" in why_not_zero()


@pytest.mark.parametrize("seed", range(int(os.environ.get("COURSE_EXAMPLES", 3))))
def test_filling_in_once_or_twice_gives_the_marks_of_a_plain_export(term, seed):
    def any_rows():
        rows = rng.choice([FIRST, SECOND])
        changed = rng.sample(sorted(rows), 2)
        return rows | {n: rng.choice([EXTENDED, EXTENDED, LATER, DRAFT]) for n in changed}

    rng = random.Random(seed)
    if partner := rng.choice([None, BOB, CY]):
        join_ann(term, partner)
    for _ in range(rng.randint(1, 2)):
        rng.choice([by_collect, by_export, by_roster])(term, any_rows())
    written = by_export(term, rows := any_rows())
    with open_gradebook(term.course) as gradebook:
        totals = {s.student: s.total for s in Standings(term.course, gradebook, "quiz")}
    assert by_export(term, rows) == written
    with_a_row = {1: ANN, 2: BOB, 3: CY} if 11 in rows else {3: CY, 4: DI}
    final = {NAMES[n]: totals[who] for n, who in with_a_row.items() if totals[who] is not None}
    assert {name: float(mark) for name, mark in written.items()} == final


@pytest.mark.parametrize(
    ("old", "new", "day"),
    [(IN_TIME, LATE, 25), (IN_TIME, NOTHING, 25), (LATE, IN_TIME, 26), (LATE, DRAFT, 26)],
)
def test_an_old_worksheet_settles_nothing_whichever_zip_it_comes_with(term, old, new, day):
    by_collect(term, FIRST | {11: old}), by_roster(term, FIRST | {11: new})
    download(term, FILES, worksheet(term, FIRST | {11: old}), day=day)
    assert "Moodle" in outcome(term)


@pytest.mark.parametrize("give", [by_collect, by_roster])
def test_nor_does_a_row_that_may_be_older_bring_back_an_extension(term, give):
    by_collect(term, FIRST | {11: IN_TIME}), by_roster(term, FIRST)
    give(term, FIRST | {11: IN_TIME, 15: EXTENDED})
    assert "no longer has the extension" in outcome(term)
    let_stand(term)
    assert outcome(term) == "4"


@pytest.mark.parametrize("seed", range(int(os.environ.get("COURSE_EXAMPLES", 3))))
def test_repeating_a_command_makes_no_held_mark_final(term, seed):
    def run(day, rows):
        download(term, FILES, worksheet(term, rows), day=day) if day else by_export(term, rows)
        return outcome(term) not in ("3.6", "4")

    rng = random.Random(seed)
    if rng.random() < 0.3:
        by_collect(term, SECOND), join_ann(term, "u5@x.edu")
    anns = [rng.choice([LATE, IN_TIME]), *rng.sample([LATE, IN_TIME, NOTHING, DRAFT], 2)]
    commands = [
        (day, FIRST | {11: ann, 15: rng.choice([NOTHING, NOTHING, EXTENDED])})
        for day, ann in zip([25, rng.choice([None, 25, 26]), None], anns, strict=True)
    ]
    held = [run(*each) for each in commands + rng.sample(commands, 2)][2:]
    assert held == sorted(held)


def with_an_extension_under_her_other_id(term):
    download(term, {24: "ipynb", 21: "csv"}, worksheet(term, SECOND | {21: IN_TIME}))
    shutil.rmtree(term.root / "downloaded/quiz/Ann-Lee-21/")
    by_collect(term, FIRST)
    assert outcome(term) == "4"


def test_an_extension_under_another_id_brings_its_doubts_and_yields_to_an_entry(term):
    with_an_extension_under_her_other_id(term)
    by_roster(term, SECOND | {21: LATE})
    assert "no longer has the extension" in outcome(term)
    let_stand(term)
    assert outcome(term) == "4"
    with open_gradebook(term.course) as gradebook:
        deny_extension(term.course, gradebook, "quiz", ANN)
    assert outcome(term) == "3.6"


def test_the_due_date_in_an_absent_partners_row_is_no_extension(term):
    by_collect(term, SECOND)
    header, *rows = (sheet := worksheet(term, FIRST)).read_text().split("\n")
    rows = [f"{row},22 January 2025 12:00" for row in rows]
    sheet.write_text("\n".join([f"{header},Due date", *rows]))
    download(term, FILES, sheet), join_ann(term, "u5@x.edu")
    with open_gradebook(term.course) as gradebook:
        deny_extension(term.course, gradebook, "quiz", ANN)
    assert outcome(term) == "3.6"


def test_a_change_of_extension_holds_no_work_that_met_the_due_date(term):
    with open_gradebook(term.course) as gradebook:
        set_terms(gradebook, "quiz", datetime(2025, 1, 21, 12, tzinfo=UTC), 10)
    by_collect(term, FIRST | {11: IN_TIME}), by_collect(term, FIRST)
    assert outcome(term) == "4"


@pytest.mark.parametrize("folder", ["Ann-Lee", "11"])
def test_with_no_worksheet_a_folder_under_an_uploaders_name_or_number_holds_the_mark(term, folder):
    shutil.copytree(term.root / "submitted" / CY, term.root / "submitted" / folder)
    assert "may be one student's" in outcome(term)


def test_the_notebook_that_counts_is_weighed_against_a_partners_files(quiz):
    work = quiz.attempt("from mine import size", written="")
    quiz.collect({"ann_1_1_quiz.ipynb": work, "bob_2_2_mine.py": b"size = abs"})
    for command in ["grade quiz", "partners 1 2", "partners --set quiz --use 1"]:
        with chdir(quiz.root):
            main(command.split())
    assert "imports the student's own mine" in outcome(quiz, "1")
    with open_gradebook(quiz.course) as gradebook:
        for _ in range(2):  # the first time may only list it
            accept(quiz.course, gradebook, "quiz", "1")
    assert "imports" not in outcome(quiz, "2")
