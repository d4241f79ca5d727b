"""A mark is final only for the answer and the tests that it was given under."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from quiz import HALF_RIGHT, RIGHT, SOLUTION, Quiz, cells, labelled
from support import nbgrader, table

TERMS = "release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10"


def by_course(quiz):
    quiz.run("grade quiz")


def by_formgrader(quiz):
    result = quiz.formgrader().autograde("quiz", "1")
    assert result["success"], result


def from_scratch(quiz):
    shutil.rmtree(quiz.root / "autograded")
    by_course(quiz)


every_route = pytest.mark.parametrize("regrade", [by_course, by_formgrader, from_scratch])


@every_route
def test_a_written_mark_is_held_while_the_answer_is_another(marked, regrade):
    marked.hand_in(2, written="On second thoughts.")
    assert "new or has changed" in marked.total()
    for _ in range(2):
        regrade(marked)
        assert "'written' was handed in anew after it was marked" in marked.total()
    marked.hand_in(3, HALF_RIGHT, "Because.\n")
    regrade(marked)
    assert marked.total() == 1 + 5


@every_route
def test_an_override_is_held_when_the_code_is_another(marked, regrade):
    marked.mark(1, "size_test")
    regrade(marked)
    assert marked.total() == 1 + 5
    marked.hand_in(2, RIGHT + "  # mended")
    regrade(marked)
    assert "'size_test' was handed in anew" in marked.total()
    marked.mark(1, "size_test")
    assert marked.total() == 1 + 5
    marked.mark(None, "size_test")
    assert marked.total() == 4 + 5


def test_nbgraders_command_holds_the_mark_and_exports_a_blank(marked):
    marked.hand_in(2, written="On second thoughts.")
    nbgrader(marked.root, "autograde", "quiz", "--force")
    nbgrader(marked.root, "export")
    assert [row["score"] for row in table(marked.root / "grades.csv")] == [""]
    assert "handed in anew" in marked.total()


def test_extra_credit_is_a_manual_mark_too(marked):
    marked.mark(None, "size_test", extra_credit=1)
    assert marked.total() == 5 + 5
    marked.hand_in(2, HALF_RIGHT)
    by_course(marked)
    assert "'size_test' was handed in anew" in marked.total()


def test_another_picture_under_the_same_name_is_another_answer(marked):
    def hand_in(attachment, picture):
        notebook = json.loads(marked.attempt(written="![](attachment:image.png)"))
        notebook["cells"][-1]["attachments"] = {"image.png": {"image/png": picture}}
        marked.collect({f"ann_1_{attachment}_quiz.ipynb": json.dumps(notebook)})
        by_course(marked)

    hand_in(2, "AAAA")
    marked.mark(6)
    assert marked.total() == 10
    hand_in(3, "BBBB")
    assert "handed in anew" in marked.total()


def test_a_graded_copy_that_was_edited_is_not_believed(marked):
    marked.hand_in(2, HALF_RIGHT)
    by_course(marked)
    notebook = nbformat.read(path := marked.course.notebook("autograded", "quiz", "1"), 4)
    notebook.cells[3].outputs = []  # to nbgrader, a test with no output has passed
    nbformat.write(notebook, path)
    assert marked.total() == 1 + 5
    by_course(marked)
    assert marked.total() == 1 + 5


@pytest.mark.parametrize("regrade", [by_course, by_formgrader])
def test_a_slip_in_a_corrected_test_grades_nobody(marked, regrade, capsys):
    marked.write(cells(reference="lambda x: -x"))
    with pytest.raises(AssertionError) as refusal:
        regrade(marked)
    assert "solution must earn full marks" in f"{refusal.value}{capsys.readouterr().err}"
    assert "has been corrected" in marked.total()
    marked.write(cells())
    assert marked.total() == 9
    assert marked.course.notebook("autograded", "quiz", "1").exists()


@pytest.mark.parametrize("regrade", [by_course, by_formgrader])
def test_corrections_hold_marks_until_they_are_graded(marked, regrade):
    marked.write(cells(set_up="UNIT = 2"))
    assert "has been corrected" in marked.total()
    marked.write(cells(parts=(2, 3)))
    regrade(marked)
    assert (marked.total(), marked.rows()["1"]["out_of"]) == (5 + 5, "11")
    marked.write(cells(parts=(2, 3), written=12))
    regrade(marked)
    assert "was marked out of 6, and is now out of 12" in marked.total()


def test_releasing_a_correction_says_that_it_needs_a_regrade(marked):
    assert "course grade" not in marked.run("release quiz")
    marked.write(cells(parts=(2, 2)))
    assert "holds 1 mark until you run `course grade quiz`" in marked.run("release quiz")


def test_an_override_is_held_when_the_corrected_test_says_otherwise(marked):
    marked.hand_in(2, HALF_RIGHT)
    by_course(marked)
    marked.mark(2, "size_test")
    marked.write(cells(parts=(3, 1)))
    by_course(marked)
    assert "'size_test' has another automatic mark" in marked.total()


def test_cells_come_and_go_and_manual_marks_stay(marked):
    erratum = labelled(new_markdown_cell("Erratum: x is real."), "erratum")
    marked.write([erratum, *cells()])
    assert marked.total() == 9
    marked.run("release quiz")
    by_course(marked)
    assert marked.total() == 9

    more = labelled(new_code_cell("assert size(0) == 0"), "zero_test", points=2)
    marked.write([*cells()[:4], more, *cells()[4:]])
    assert marked.formgrader().generate_assignment("quiz")["success"]
    by_formgrader(marked)
    assert (marked.total(), marked.rows()["1"]["out_of"]) == (11, "12")

    with marked.course.gradebook() as gradebook:
        gradebook.find_comment("written", "quiz", "quiz", "1").manual_comment = "Well put."
        gradebook.db.commit()
    marked.write(cells()[:4])
    by_course(marked)
    assert (marked.total(), marked.rows()["1"]["out_of"]) == (4, "4")
    marked.write(cells())
    by_course(marked)
    assert marked.total() == 9
    marked.run("feedback quiz")
    assert "Well put." in (marked.root / "feedback/1/quiz/quiz.html").read_text("utf-8")


def test_a_copy_without_hidden_files_has_the_same_marks_and_secret(marked, tmp_path):
    marked.run(TERMS)
    marked.run("handed-in quiz 1 '2025-01-23 13:00 UTC'")
    marked.run("extend quiz 1 --until '2025-01-22 12:00 UTC'")
    copy = Quiz(shutil.copytree(marked.root, tmp_path / "b", ignore=shutil.ignore_patterns(".*")))
    assert copy.total() == marked.total() == 7.2
    assert "secret .course/secret was missing" in copy.run("grade quiz")
    secrets = {(quiz.root / ".course/secret").read_text() for quiz in (marked, copy)}
    assert len(secrets) == 1
    copy.run("release quiz --due '2025-01-10 12:00 UTC'")
    for folder in ("submitted", "autograded", "downloaded"):
        shutil.rmtree(copy.root / folder)
        assert copy.total() == 7.2


def test_git_ignores_the_secret(quiz):
    subprocess.run(["git", "init", "-q"], check=True, cwd=quiz.root)
    listed = subprocess.check_output(["git", "status", "-suall"], text=True, cwd=quiz.root)
    assert (quiz.root / ".course/secret").exists() and ".course" not in listed


def test_work_that_is_cleared_away_ungraded_leaves_no_final_mark(marked):
    marked.hand_in(2, HALF_RIGHT)
    shutil.rmtree(marked.root / "submitted")
    assert "collect it again" in marked.total()


def test_another_file_in_a_cleared_folder_does_not_inherit_the_time(marked):
    marked.run(TERMS)
    marked.run("handed-in quiz 1 '2025-01-20 11:00 UTC'")
    shutil.rmtree(marked.root / "submitted")
    marked.hand_in(1)
    assert marked.total() == 9
    shutil.rmtree(marked.root / "submitted")
    marked.collect({"ann_LATE_1_2_quiz.ipynb": marked.attempt(HALF_RIGHT)})
    by_course(marked)
    assert "says LATE, but not when" in marked.total()


def test_reading_marks_changes_nothing(marked):
    marked.run(TERMS)
    marked.run("handed-in quiz 1 '2025-01-23 13:00 UTC'")
    before = (marked.root / "gradebook.db").read_bytes()
    assert marked.total() == 5.4
    marked.run("feedback quiz"), marked.run("report quiz")
    assert (marked.root / "gradebook.db").read_bytes() == before


def test_a_locked_gradebook_gets_one_sentence(marked, capsys):
    marked.run(TERMS)
    with (marked.root / "nbgrader_config.py").open("a") as config:
        config.write('c.CourseDirectory.db_url = "sqlite:///gradebook.db?timeout=0.1"\n')
    for kind in ("IMMEDIATE", "EXCLUSIVE"):
        with closing(sqlite3.connect(marked.root / "gradebook.db")) as other:
            other.execute(f"BEGIN {kind}")
            capsys.readouterr()
            marked.run("extend quiz 1 --days 1", 2)
            (sentence,) = capsys.readouterr().err.splitlines()
            assert "another program has it locked" in sentence


def test_the_report_does_not_rank_a_problem_from_its_blanks(quiz):
    entries = {f"s_{n}_{n}_quiz.ipynb": quiz.attempt(HALF_RIGHT, n * "So.") for n in range(3)}
    quiz.collect(entries)
    quiz.run("grade quiz"), quiz.run("report quiz")
    page = (quiz.root / "reports/quiz.html").read_text("utf-8")
    ranked, rest = page.partition('id="problems"')[2].split("</table>", 1)
    assert "Size" in ranked and "Why" not in ranked
    assert "Not ranked until it is marked: Why (2 of 3 to mark)" in rest


def test_release_takes_plain_cells_and_marks_in_tenths(quiz):
    for text in ("A plain cell.", "A plain cell, reworded."):
        quiz.write([new_markdown_cell(text), *cells(parts=(1.1, 2.2))])
        quiz.run("release quiz")
    quiz.hand_in(1, written="")
    by_course(quiz)
    assert quiz.total() == 3.3
    released = quiz.course.notebook("release", "quiz")
    released.write_text(released.read_text("utf-8").replace("reworded", "with my notes"), "utf-8")
    quiz.run("release quiz", 2)


@pytest.mark.parametrize("by_nbgrader", [False, True])
def test_a_picture_in_a_solution_does_not_go_to_students(quiz, by_nbgrader):
    source = cells()
    source[-1].source = "![](attachment:the%20axes.png)\n" + SOLUTION.format(
        "![](attachment:a.png)"
    )
    source[-1].attachments = {"the axes.png": {"image/png": "QVhFUw=="}}
    source[-1].attachments["a.png"] = {"image/png": "U0VDUkVU"}
    quiz.write(source)
    if by_nbgrader:
        assert quiz.formgrader().generate_assignment("quiz")["success"]
    else:
        quiz.run("release quiz")
    released = quiz.course.notebook("release", "quiz").read_text("utf-8")
    assert "QVhFUw==" in released and "U0VDUkVU" not in released


def test_taking_a_set_away_changes_no_mark_and_ends_no_hold(marked):
    def without_the_set():
        kept = (marked.root / "solutions/quiz").rename(marked.root / "last year")
        marked.run("export --all --output term.csv")
        kept.rename(marked.root / "solutions/quiz")
        (row,) = table(marked.root / "term.csv")
        return row["quiz"] or row["remark"]

    assert without_the_set() == "9"
    marked.run("waive quiz size --full-marks")
    source = cells()
    source[1].source, source[4].source = "## Size\nRound up.", "## Why\nProve it."
    marked.write(source), marked.run("release quiz")
    marked.collect({"ann_1_2_quiz.pdf": b"%PDF"})
    for reason in ("since it was waived", "before the question changed", "came later"):
        assert reason in without_the_set()
