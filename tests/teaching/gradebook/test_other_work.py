"""A scan beside the notebook is part of what a mark by hand was given to."""

import pytest
from marking_pages import Team
from quiz import HALF_RIGHT, cells

from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.standing import Standings

ANN = "Ann-Lee-11"


def outcome(quiz, student):
    with open_gradebook(quiz.course) as gradebook:
        standing = Standings(quiz.course, gradebook, "quiz").of(student)
    return standing.held or f"{standing.total:g}"


def upload(quiz, day, work, scan):
    folder = "Ann Lee_11_assignsubmission_file"
    entries = {f"{folder}/quiz.ipynb": work, f"{folder}/scan.pdf": scan}
    quiz.collect(entries, dated=(2025, 1, day, 9, 0, 0))


def test_only_another_scan_holds_the_mark_of_a_resubmission(quiz):
    upload(quiz, 3, quiz.attempt(HALF_RIGHT), b"first"), quiz.run("grade quiz")
    quiz.mark(1, student=ANN)
    upload(quiz, 5, work := quiz.attempt(), b"first"), quiz.run("grade quiz")
    assert outcome(quiz, ANN) == "5"
    for day, scan in [(7, b"second"), (9, b"third"), (11, b"second")]:
        upload(quiz, day, work, scan), quiz.run(f"accept quiz {ANN}")
        assert "was marked before 'scan.pdf' arrived" in outcome(quiz, ANN)
        quiz.mark(6, student=ANN)
    assert outcome(quiz, ANN) == "10"


@pytest.mark.parametrize("is_imported_first", [False, True])
def test_a_scan_in_the_folder_holds_a_mark_from_an_earlier_page(quiz, is_imported_first):
    team = Team(quiz.root)
    team.hand_in(1, written="Apples"), team.run("grade quiz"), team.run("mark quiz")
    marks = team.save("Bo", team.entry("Apples", 1))
    (team.root / "submitted/1/quiz/ann.pdf").write_bytes(b"scan")
    if is_imported_first:
        team.take(marks)
        assert "may not allow for 'ann.pdf'" in outcome(team, "1")
    team.run("grade quiz")
    if not is_imported_first:
        assert "before 'ann.pdf' arrived" in team.take(marks, status=1)
    team.run("mark quiz")
    assert "ann.pdf" not in team.page().read_text()
    team.take(team.save("Bo", team.entry("Apples", 6)))
    assert outcome(team, "1") == "10"


def test_a_scan_that_was_replaced_and_is_sent_again_holds_the_mark(quiz):
    def send(number, scan):
        quiz.collect({f"ann_1_{number}_scan-{number}.pdf": scan}), quiz.run("accept quiz 1")

    quiz.hand_in(1), quiz.run("grade quiz"), send(2, b"right"), send(3, b"wrong"), quiz.mark(0)
    send(4, b"wrong")
    assert outcome(quiz, "1") == "4"
    send(5, b"right")
    assert "before 'scan-5.pdf' arrived" in outcome(quiz, "1")


def test_full_marks_outlast_a_scan_until_it_is_replaced(marked):
    marked.mark(6)
    for scan, expected in [(b"first", "10"), (b"second", "before 'ann.pdf' arrived")]:
        (marked.root / "submitted/1/quiz/ann.pdf").write_bytes(scan)
        marked.run("accept quiz 1")
        assert expected in outcome(marked, "1")


@pytest.mark.parametrize("is_page_new", [False, True])
def test_lowering_full_marks_takes_a_page_from_after_the_scan(quiz, is_page_new):
    team = Team(quiz.root)
    team.hand_in(1, written="Apples"), team.run("grade quiz"), team.run("mark quiz")
    team.take(team.save("Bo", first := team.entry("Apples", 6)))
    (team.root / "submitted/1/quiz/ann.pdf").write_bytes(b"scan")
    team.run("accept quiz 1")
    if is_page_new:  # on which two markers disagree
        team.run("mark quiz --all")
        saved = [team.save(who, team.entry("Apples", n)) for who, n in [("Bo", 3), ("Cy", 4)]]
        team.take(*saved, status=1)
    else:
        team.take(team.save("Bo", team.entry("Apples", 3, after=first)))
    assert ("Markers disagree" if is_page_new else "before 'ann.pdf'") in outcome(team, "1")


@pytest.mark.parametrize("name", ["sheet.pdf", "sheet.txt"])
def test_a_sheet_of_the_set_is_work_only_once_it_is_filled_in(quiz, name):
    source = cells()
    source[4].source += f" Put it on `{name}`."
    quiz.write(source)
    for edition in (b"blank", b"corrected"):
        (quiz.root / "solutions/quiz" / name).write_bytes(edition)
        quiz.run("release quiz")
    quiz.hand_in(1), quiz.run("grade quiz"), quiz.mark(1), quiz.run("confirm quiz")
    for sheet, expected in [(b"blank", "5"), (b"filled in", f"may not allow for {name!r}")]:
        (quiz.root / "submitted/1/quiz" / name).write_bytes(sheet)
        assert expected in outcome(quiz, "1")


def test_a_file_that_the_set_no_longer_gives_has_not_arrived(quiz):
    (quiz.root / "solutions/quiz/notes.txt").write_text("Hints")
    source = cells()
    source[1].source += " See `notes.txt`."
    quiz.write(source), quiz.run("release quiz"), quiz.hand_in(1)
    (quiz.root / "submitted/1/quiz/notes.txt").write_text("Hints")
    quiz.run("grade quiz"), quiz.mark(6)
    (quiz.root / "solutions/quiz/notes.txt").unlink()
    quiz.write(cells()), quiz.run("grade quiz")
    assert outcome(quiz, "1") == "10"


def test_partners_have_the_same_answers_only_with_the_same_scans(marked):
    work = marked.course.notebook("submitted", "quiz", "1").read_bytes()
    marked.collect({"bob_2_2_scan.pdf": b"scan", "bob_2_3_quiz.ipynb": work})
    marked.run("partners 1 2"), marked.run("grade quiz")
    assert "work that differs" in outcome(marked, "2")
    (marked.root / "submitted/1/quiz/scan.pdf").write_bytes(b"scan")
    marked.run("accept quiz 1"), marked.mark(5)
    assert outcome(marked, "2") == "9"


@pytest.mark.parametrize("is_graded_since", [False, True])
def test_one_accept_covers_a_partners_scan(quiz, is_graded_since):
    quiz.collect({"ann_1_1_quiz.ipynb": quiz.attempt(written=""), "bob_2_2_scan.pdf": b"scan"})
    quiz.run("partners 1 2")
    for command in ["grade quiz", "partners --set quiz --use 1"][:: -1 if is_graded_since else 1]:
        said = quiz.run(command)
    assert "`course accept quiz 1`" in said
    assert "Not accepted" not in quiz.run("accept quiz 1")


def test_feedback_names_the_scan_that_a_mark_is_for(quiz):
    quiz.collect({"ann_1_1_proof.pdf": b"%PDF", "ann_1_2_quiz.ipynb": quiz.attempt(written="")})
    quiz.run("grade quiz"), quiz.mark(5), quiz.run("feedback quiz")
    page = (quiz.root / "feedback/1/quiz/quiz.html").read_text("utf-8")
    assert "We also have proof.pdf" in page and "Not answered" not in page
