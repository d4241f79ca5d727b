"""A course of format 1 opens with the same marks.

format_1.zip is a simulated term that version 0.1.0 ran, with what it then exported. In `quiz`:

    1 on time          2 late, with --until     3 an override and extra credit
    4 answered anew after marking               5 not marked
    6 resubmitted, and not graded               7 cleared away, and so with no time
    8 regraded by nbgrader                      9 late, with no time
    10 no notebook     11 late, with --days     12 autograded/ deleted

In `unflagged` Canvas flagged nobody, and in `moodle` the time came from a worksheet.
"""

import os
import shutil
from datetime import datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from nbgrader.utils import compute_checksum
from quiz import HALF_RIGHT, Quiz, cells
from support import table, zipped

from course_lib.teaching import files
from course_lib.teaching.demo import markers
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.former_finality import was_final
from course_lib.teaching.gradebook.opening import FORMAT, open_gradebook
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.gradebook.terms import extend
from course_lib.teaching.intake.handing_in import is_timed
from course_lib.teaching.intake.receipts import last_receipt


@pytest.fixture
def old(tmp_path):
    ZipFile(Path(__file__).with_name("format_1.zip")).extractall(tmp_path)
    return Quiz(tmp_path)


def marks(path):
    return [{k: v for k, v in row.items() if k != "remark"} for row in table(path)]


def totals(quiz):
    return {student: row["total"] for student, row in quiz.rows().items() if row["total"]}


FINAL = {"1": "9", "2": "7.2", "3": "7.5", "8": "9", "11": "6.3"}


def test_it_exports_what_it_did_and_no_old_file_changes(old):
    before = {p: p.read_bytes() for p in old.root.rglob("*") if p.is_file() and p.suffix != ".db"}
    for name in ("quiz", "unflagged", "moodle"):
        old.run(f"export {name} --output now.csv")
        assert marks(old.root / "now.csv") == marks(old.root / f"exported-{name}.csv")
    assert totals(old) == FINAL and old.rows()["7"]["written"] == "5"
    assert {path: path.read_bytes() for path in before} == before
    old.run("feedback quiz")
    assert "Well put." in (old.root / "feedback/3/quiz/quiz.html").read_text("utf-8")


def test_what_it_left_unmarked_or_held_goes_to_a_marker(old):
    assert "marker-1.html: 2 answers" in old.run("mark quiz")
    page = old.root / "marking/quiz/marker-1.html"
    old.run(f"mark quiz --import {markers.mark(old.course, 'quiz', page, {'4': 1, '5': 0.5})}")
    assert [old.rows()[student]["written"] for student in "45"] == ["6", "3"]


@pytest.mark.parametrize("by_formgrader", [False, True])
def test_regrading_keeps_the_final_marks_and_holds_the_doubtful(old, by_formgrader):
    if by_formgrader:
        assert old.formgrader().autograde("quiz", "*")["success"]
    else:
        assert "secret" not in old.run("grade quiz")
    assert totals(old) == FINAL
    assert all("Resolve it" in old.total(student) for student in ("4", "6", "12"))
    old.run("release quiz --due '2025-01-21 12:00 UTC'")
    assert (old.total("2"), old.total("11")) == (7.2, 7.2)


def test_only_finished_work_keeps_the_benefit_of_a_missing_flag(old):
    with old.course.gradebook() as gradebook:
        assert gradebook.find_grade("written", "unflagged", "unflagged", "2").manual_score is None
    printed = old.run("export unflagged --output now.csv")
    assert "1 simulated: Taken as on time" in printed
    assert "2 simulated: Awaits a mark for 'written'. Canvas flags no file as late" in printed


def test_a_copy_that_lost_its_hidden_folder_holds_late_work_and_says_so(old):
    shutil.rmtree(old.root / ".course")
    assert totals(old).keys() == FINAL.keys() - {"2", "11"}
    assert "--late-penalty" in old.total("2")
    assert "secret .course/secret is lost" in old.run("release quiz --late-penalty 10")
    assert totals(old) == FINAL


@pytest.mark.parametrize(("listed", "is_held"), [("21 13:00", False), ("20 11:00", True)])
def test_a_time_of_unknown_origin_is_held_if_a_worksheet_contradicts_it(old, listed, is_held):
    def row():
        old.run("export moodle --output now.csv")
        return table(old.root / "now.csv")[0]

    work = old.course.notebook("submitted", "moodle", "Simulated-7").read_bytes()
    zipped(old.root / "a.zip", {"Simulated_7_assignsubmission_file/moodle.ipynb": work})
    header = "Identifier,Grade,Last modified (submission)"
    (old.root / "a.csv").write_text(f"{header}\n7,,2025-01-{listed}")
    old.run("collect moodle a.zip --worksheet a.csv --time-zone UTC")
    assert row()["total"] == ("" if is_held else "3.2")
    assert ("the worksheet has 2025-01-20 11:00" in row()["remark"]) == is_held
    old.run("accept moodle Simulated-7")
    assert row()["total"] == "3.2"


def test_a_later_format_is_refused(old, capsys):
    with open_gradebook(old.course) as gradebook:
        records.write(gradebook, records.Kind.FORMAT, content=FORMAT + 1)
        gradebook.db.commit()
    old.run("export quiz --output now.csv", 2)
    assert "newer version" in capsys.readouterr().err


@pytest.mark.parametrize("parts", [(1, 3), (2, 2)])
def test_lost_marks_outlast_a_correction_of_only_the_prose(old, parts):
    work, source = old.attempt(HALF_RIGHT, ""), cells(parts)
    source[1].source += " Mind the sign."
    old.write(source)  # before the first command, which migrates
    old.collect({"new_21_99_quiz.ipynb": work}, "--lms-has-due-date")
    old.run("grade quiz")
    if parts == (1, 3):
        assert old.total("21") == 1
    else:
        assert "another edition of 'size_test'" in old.total("21")


def test_a_restored_gradebook_does_not_mark_answers_that_were_graded_since(old, marked_quiz):
    for step in ("submitted", "autograded"):
        shutil.copytree(marked_quiz / step, old.root / step, dirs_exist_ok=True)
    assert "new or has changed" in str(old.total("1"))


def held(quiz, student):
    with open_gradebook(quiz.course) as gradebook:
        return Standings(quiz.course, gradebook, "quiz").of(student).held


@pytest.mark.parametrize(
    ("name", "hours_later", "is_held"),
    [("quiz.zip", 0, True), ("a.pdf", 9, True), ("a.pdf", 0, False)],
)
def test_an_upload_that_it_passed_over_holds_only_a_mark_that_was_not_final(
    old, name, hours_later, is_held
):
    content = b"%PDF"
    if name.endswith(".zip"):
        zipped(old.root / name, {"quiz.ipynb": old.attempt(HALF_RIGHT)})
        content = (old.root / name).read_bytes()
    for student in "15":
        path = old.root / f"downloaded/quiz/{student}/{files.digest(content)[:12]}-{name}"
        path.write_bytes(content)
        os.utime(path, (0, path.stat().st_mtime + 3600 * hours_later))
    os.utime(old.root / "gradebook.db", (0, path.stat().st_mtime))  # marks may have come since
    assert not held(old, "1") and "upgrade" not in held(old, "4")
    assert (name in held(old, "5")) == is_held


@pytest.mark.parametrize("is_a_slow_copy", [False, True])
def test_a_scan_that_came_after_the_last_change_to_the_gradebook_holds_a_mark(old, is_a_slow_copy):
    (scan := old.root / f"downloaded/quiz/1/{files.digest(b'1')[:12]}-a.pdf").write_bytes(b"1")
    for path in scan.parent.iterdir() if is_a_slow_copy else [scan]:
        os.utime(path, (0, path.stat().st_mtime + 3600))
    assert ("marked before 'a.pdf' arrived" in held(old, "1")) != is_a_slow_copy


def test_a_scan_is_for_a_marker_to_read_unless_the_mark_was_final(old):
    for student in "15":
        (old.root / f"downloaded/quiz/{student}/{files.digest(b'1')[:12]}-a.pdf").write_bytes(b"1")
    with open_gradebook(old.course) as gradebook:
        bases = [read_grading(gradebook, "quiz", student).cells["written"] for student in "15"]
    assert [[*basis.files_to_read.values()] for basis in bases] == [[], ["a.pdf"]]


def test_the_time_of_an_ungraded_notebook_that_was_replaced_by_hand_is_unknown(old):
    work = old.attempt(HALF_RIGHT)
    for student in "12":  # with no time, and with one
        old.course.notebook("submitted", "quiz", student).write_bytes(work)
    with open_gradebook(old.course) as gradebook:
        for whose in ((gradebook, "quiz", student) for student in "12"):
            assert not is_timed(*whose, last_receipt(*whose), {files.digest(work)})


def test_a_new_extension_across_a_change_of_the_clocks_waits_for_the_zone(old):
    due = datetime(2024, 11, 1, 3, 59)  # Toronto's clocks went back on the 3rd
    with old.course.gradebook() as gradebook:
        gradebook.find_assignment("quiz").duedate = due
        gradebook.db.commit()
    when = due + timedelta(days=3, minutes=30)
    for student in ("1", "11"):
        (old.root / f"submitted/{student}/quiz/timestamp.txt").write_text(f"{when} UTC")
    with old.course.gradebook() as gradebook:
        gradebook.find_submission("quiz", "11").extension = timedelta(days=3)
        gradebook.db.commit()
    with open_gradebook(old.course) as gradebook:
        extend(gradebook, "quiz", "1", 3)
    assert "clocks changed" in held(old, "1") and not held(old, "11")


def test_a_flag_that_is_taken_back_since_holds_the_mark_despite_an_earlier_extension(old):
    work = old.course.notebook("submitted", "quiz", "11").read_bytes()
    with open_gradebook(old.course) as gradebook:
        attachment = last_receipt(gradebook, "quiz", "11").upload.attachment
    old.collect({f"simulated_11_{attachment}_quiz.ipynb": work})
    assert "no longer flags" in held(old, "11")
    old.run("extend quiz 11 --days 1")
    assert not held(old, "11")


def test_a_time_of_unknown_origin_holds_nothing_if_either_is_in_time(old):
    work = old.course.notebook("submitted", "moodle", "Simulated-7").read_bytes()
    zipped(old.root / "a.zip", {"Simulated_7_assignsubmission_file/moodle.ipynb": work})
    header = "Identifier,Grade,Last modified (submission)"
    (old.root / "a.csv").write_text(f"{header}\n7,,2025-01-20 11:00")
    collect = "collect moodle a.zip --worksheet a.csv --time-zone UTC"
    assert old.run(collect).count("the worksheet has") == 1
    old.run("extend moodle Simulated-7 --days 5")
    assert "the worksheet has" not in old.run(collect)


@pytest.mark.parametrize("is_cleared_away", [False, True])
def test_a_question_that_was_replaced_before_the_upgrade_holds_its_marks(old, is_cleared_away):
    source = cells()
    source[4].source = "## Why\nProve the triangle inequality."
    old.write(source)
    for step in ("submitted", "autograded") if is_cleared_away else ():
        shutil.rmtree(old.root / step / "1")
    assert "'written' was marked before the question" in held(old, "1")
    old.run("confirm quiz written")
    assert "question" not in held(old, "1")


def test_work_on_a_replaced_question_is_held_if_it_is_first_marked_after_the_upgrade(old):
    work = nbformat.read(path := old.course.notebook("submitted", "quiz", "5"), 4)
    work.cells[4].source = "## Why\nProve the triangle inequality."
    work.cells[4].metadata.nbgrader.checksum = compute_checksum(work.cells[4])
    nbformat.write(work, path)
    graded = nbformat.read(copy := old.course.notebook("autograded", "quiz", "5"), 4)
    graded.metadata.course.handed_in = files.digest(path.read_bytes())
    nbformat.write(graded, copy)
    held(old, "5"), old.mark(0, student="5")
    assert "another edition of 'written'" in held(old, "5")


def test_cells_that_a_student_moved_or_added_make_no_other_question(old):
    path = old.course.notebook("autograded", "quiz", "1")
    graded = nbformat.read(path, 4)
    graded.cells.insert(0, graded.cells.pop(4))
    graded.cells.insert(5, nbformat.v4.new_markdown_cell("## My notes", id="student-0"))
    nbformat.write(graded, path)
    assert not held(old, "1")


def test_an_override_in_work_that_was_replaced_is_held_unless_the_mark_was_final(old):
    old.mark(1, "size_test", "4")
    shutil.copy(old.root / "autograded/4/quiz/.stale-marks.json", old.root / "autograded/3/quiz")
    assert not held(old, "3")
    old.mark(6, student="4")
    assert "'size_test' may have changed" in held(old, "4")
    old.mark(1, "size_test", "4")
    assert not held(old, "4")


@pytest.mark.parametrize("attempts", [1, 2])
def test_so_is_one_that_was_given_before_any_written_mark(old, attempts):
    old.mark(1, "size_test", "5")
    if attempts == 2:
        work = old.attempt(HALF_RIGHT)
        (old.root / f"downloaded/quiz/5/{files.digest(work)[:12]}-quiz.ipynb").write_bytes(work)
    assert ("'size_test' may have changed" in held(old, "5")) == (attempts == 2)


@pytest.mark.parametrize("was_kept", [True, False])
def test_a_scan_that_it_had_collected_holds_no_mark(old, was_kept):
    work = old.course.notebook("submitted", "quiz", "1").read_bytes()
    if was_kept:
        (old.root / f"downloaded/quiz/1/{files.digest(b'old')[:12]}-a.pdf").write_bytes(b"old")
    (old.root / "submitted/1/quiz/b.pdf").write_bytes(b"by e-mail")
    assert not held(old, "1")
    with open_gradebook(old.course) as gradebook:
        receipt = last_receipt(gradebook, "quiz", "1")
    dated = datetime.fromisoformat(receipt.dated)
    notebook = {f"simulated_1_{receipt.upload.attachment}_quiz.ipynb": work}
    old.collect(notebook | {"simulated_1_0_a.pdf": b"old"}, dated=dated.timetuple()[:6])
    assert not held(old, "1")
    old.collect({"simulated_1_999_a.pdf": b"new"}, dated=(dated + timedelta(1)).timetuple()[:6])
    assert "may not allow for 'a.pdf'" in held(old, "1")


def test_marks_lost_to_its_grader_become_final_only_after_a_regrade(old):
    graded = nbformat.read(copy := old.course.notebook("autograded", "quiz", "5"), 4)
    (test,) = (cell for cell in graded.cells if cell.id == "size_test")
    test.outputs = [nbformat.v4.new_output("error", ename="OSError", evalue="", traceback=[])]
    nbformat.write(graded, copy)
    with old.course.gradebook() as gradebook:
        gradebook.find_grade("size_test", "quiz", "quiz", "5").auto_score = 0
        gradebook.db.commit()
    old.rows(), old.mark(3, student="5")
    assert "An earlier version graded it" in old.total("5")
    old.run("grade quiz")
    assert old.total("5") == 4 + 3


def test_a_given_cell_that_was_removed_before_the_upgrade_needs_a_regrade(old):
    old.write(cells()[1:])
    assert "corrected since" in old.total("1")


def test_what_counts_as_final_is_what_it_exported_a_total_for(old):
    with open_gradebook(old.course) as gradebook:
        for name in ("quiz", "unflagged", "moodle"):
            for row in table(old.root / f"exported-{name}.csv"):
                assert was_final(old.course, gradebook, name, row["student"]) == bool(row["total"])


def test_a_written_mark_in_unfinished_work_may_be_for_an_earlier_attempt(old):
    (old.root / "downloaded/quiz/9/0123456789ab-quiz.ipynb").write_bytes(old.attempt(written="No."))
    assert "'written' may have changed" in held(old, "9")


def test_a_picture_that_its_grader_left_out_needs_a_regrade(old):
    graded = nbformat.read(copy := old.course.notebook("autograded", "quiz", "5"), 4)
    graded.cells[-1].source = graded.cells[-1].source.replace("Because", "![](attachment:p.png)")
    nbformat.write(graded, copy)
    assert "An earlier version graded it" in held(old, "5")
