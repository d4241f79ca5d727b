"""Work that was filed by hand, but not in its set's folder."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook
from quiz import HALF_RIGHT, SOLUTION, cells, labelled
from support import table, zipped

from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.people import identify
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.intake.collect import collect
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.elsewhere import sets_named


def put(quiz, name, content):
    (path := quiz.root / "submitted" / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.fixture
def term(marked):
    """With a second set, that has nothing in common with the first."""
    other = cells()
    for cell in other:
        cell.source = cell.source.replace("size", "width").replace("Size", "Width")
        cell.id = cell.metadata.nbgrader.grade_id = cell.id.replace("size", "width")
    (marked.root / "solutions/next").mkdir()
    first = (source := marked.course.notebook("source", "quiz")).read_bytes()
    marked.write(other)
    shutil.move(source, marked.course.notebook("source", "next"))
    source.write_bytes(first)
    with open_gradebook(marked.course) as gradebook:
        gradebook.add_assignment("next")
    return marked


def test_an_earlier_attempt_does_not_stand_until_it_is_accepted(term):
    put(term, "1/copy.ipynb", term.attempt()), put(term, "1/blank.ipynb", term.attempt("", ""))
    put(term, "quiz/2/quiz.ipynb", term.attempt(HALF_RIGHT)), put(term, "1/notes.txt", b"Hello")
    put(term, "1/next/next.ipynb", term.course.notebook("source", "next").read_bytes())
    assert reasons(term) == []
    places = ["1/quiz.ipynb", "1/Quiz 2/a.ipynb", "quiz/1/a.ipynb", "1/next/next.ipynb"]
    for place in (places := [*places, "ann_quiz.ipynb"]):
        put(term, place, term.attempt(HALF_RIGHT))
    put(term, "1/quiz.pdf", b"%PDF")
    found = {reason.split("'")[1].removeprefix("submitted/") for reason in reasons(term)}
    assert found == {*places, "1/quiz.pdf"}
    term.run("grade quiz"), term.run("accept quiz 1")
    assert term.total() == 9


def test_it_does_not_count_as_nothing(term):
    def marks():
        said = term.run("export --all --missing-as-zero --output term.csv")
        return {row["student"]: row["quiz"] for row in table(term.root / "term.csv")}, said

    term.run("release quiz --due '2025-01-10 12:00 UTC' --late-penalty 0")
    for student in ("1", "bo", "cy", "di"):
        put(term, f"{student}/next/next.ipynb", b"{}")
    put(term, "bo/quiz.ipynb", term.attempt()), put(term, "quiz/cy/quiz.ipynb", term.attempt())
    found, said = marks()
    assert found == {"1": "9", "bo": "", "cy": "", "di": "0"}
    assert "'submitted/bo/quiz.ipynb' may be their work" in said and "enter the 0 yourself" in said
    put(term, "unknown.ipynb", term.attempt(HALF_RIGHT))
    found, said = marks()
    assert found["di"] == "" and "'submitted/unknown.ipynb': move it" in said


def test_files_that_were_added_to_a_download_under_names_of_their_own(term):
    def marks():
        term.run("export --all --missing-as-zero --output term.csv")
        return {row["student"]: row["quiz"] for row in table(term.root / "term.csv")}

    term.run("release quiz --due '2025-01-10 12:00 UTC' --late-penalty 0")
    for student in ("1", "bo", "cy"):
        put(term, f"{student}/next/next.ipynb", b"{}")
    anns, work = {"ann_1_1_quiz.ipynb": term.attempt()}, term.attempt(HALF_RIGHT)
    term.collect(anns | {"notes.pdf": b"%PDF", "from bo.pdf": b"%PDF 2"})
    assert marks() == {"1": "9", "bo": "", "cy": "0"}
    term.collect(anns | {"by e-mail.ipynb": work})
    assert marks() == {"1": "9", "bo": "", "cy": ""}
    put(term, "bo/quiz/quiz.ipynb", work)
    assert marks()["cy"] == "0"
    term.collect(anns | {"ann, again.ipynb": term.attempt(written="Since.")})
    assert "'ann, again.ipynb' may be later work" in term.total()


@pytest.fixture
def collect_next(term):
    """The set `next` must not take a notebook of `quiz` for its own."""

    def collect_next(uploads):
        others = {f"s_{n}_{n}0_next.ipynb": theirs for n in (7, 8, 9)}
        return str(collect(term.course, "next", zipped(term.root / "next.zip", uploads | others)))

    lab = [labelled(new_markdown_cell(SOLUTION.format("Thus.")), "lab", solution=True, points=5)]
    nbformat.write(new_notebook(cells=lab), term.course.notebook("source", "next"))
    theirs = term.course.notebook("source", "next").read_bytes()
    return collect_next


def reasons(quiz):
    with open_gradebook(quiz.course) as gradebook:
        return Doubts(quiz.course, gradebook, "quiz", "1").reasons()


def held(quiz, student="1"):
    with open_gradebook(quiz.course) as gradebook:
        return Standings(quiz.course, gradebook, "quiz").of(student).held


def test_work_that_was_uploaded_to_another_sets_assignment(term, collect_next):
    term.run("release quiz --due '2025-01-10 12:00 UTC' --late-penalty 0")
    work = term.attempt(HALF_RIGHT)
    said = collect_next({"ann_1_0_quiz.ipynb": work, "bo_2_3_next.ipynb": work})
    assert "is work on quiz" in said and term.total() == 9  # hers is the earlier
    collect_next({"ann_1_5_quiz.ipynb": work})
    assert "'downloaded/next/1/" in term.total()
    said = term.run("export --all --missing-as-zero --output term.csv")
    marks = {row["student"]: row["quiz"] for row in table(term.root / "term.csv")}
    assert (marks["2"], marks["7"]) == ("", "0") and "'downloaded/next/2/" in said


def test_a_copy_of_a_replaced_attempt_is_harmless_only_if_it_came_earlier(term, collect_next):
    term.hand_in(10, HALF_RIGHT)
    collect_next({"ann_1_5_quiz.ipynb": term.attempt()})
    assert "may be later work" not in str(reasons(term))
    collect_next({"ann_1_15_quiz-1.ipynb": term.attempt()})
    assert "may be later work" in str(reasons(term))


def test_a_partner_who_has_no_folder_may_have_sent_the_work_astray(term, collect_next):
    term.run("partners 1 2")
    collect_next({"bo_2_3_quiz.ipynb": term.attempt()})  # which is what Ann handed in
    assert held(term) == ""
    collect_next({"bo_2_4_quiz.ipynb": term.attempt(HALF_RIGHT)})
    put(term, "2/quiz.ipynb", term.attempt(written="Since."))
    assert "'downloaded/next/2/" in held(term) and "'submitted/2/quiz.ipynb'" in held(term, "2")
    term.run("accept quiz 1"), term.run("accept quiz 1")  # the first lists them
    assert held(term) == held(term, "2") == ""


@pytest.mark.parametrize("place", ["ALee/quiz.pdf", "alee/next/quiz.pdf", "Ann-21/next/quiz.pdf"])
def test_it_may_lie_under_any_id_or_name_of_the_students(term, place):
    with open_gradebook(term.course) as gradebook:
        identify(term.course, gradebook, "quiz", "1", "alee")
    put(term, "bo/next/quiz.pdf", b"%PDF of another student")
    put(term, "alee/next/next, after quiz.pdf", b"%PDF of another set")
    assert held(term) == ""
    put(term, place, b"%PDF")
    assert repr(f"submitted/{place}") in held(term)


def test_a_scan_that_is_named_for_the_set_may_come_with_another(term, collect_next):
    collect_next({"ann_1_2_next_using_quiz.pdf": b"%PDF", "ann_1_3_quiz.csv": b"1,2"})
    assert held(term) == ""
    scans = zipped(term.root / "a.zip", {"quiz/page.jpg": b"2", "next/page.jpg": b"3"})
    uploads = {"ann_1_4_Quiz-1.pdf": b"1", "ann_1_5_all.zip": scans.read_bytes()}
    collect_next(uploads | {"quiz from ann.pdf": b"4"})
    assert held(term).count("may be later work") == 3
    put(term, "1/quiz/scan.pdf", b"1")
    assert "Quiz-1.pdf" not in held(term)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("ps2/ps1.pdf", "ps1"),
        ("ps2/Problem Set 1 (2).pdf", "ps1"),
        ("ps2/ps2.zip/ps1/scan.pdf", "ps1"),
        ("ps2/ps2_using_ps1.pdf", "ps2"),
        ("ps10/ps10.pdf", "ps10"),
        ("ps1/ps10.pdf", "ps10"),
        ("ann/ps1 and ps2.pdf", "ps1 ps2"),
        ("quiz/quiz 2.pdf", "quiz2"),
        ("ann/steps1.pdf", ""),
    ],
)
def test_which_sets_a_path_names(path, expected):
    assert sets_named(path, ["ps1", "ps2", "ps10", "quiz", "quiz2"]) == set(expected.split())


@pytest.mark.parametrize("anonymous", ["quiz", "next"])
def test_if_either_set_is_anonymous_it_may_be_anybodys(quiz, anonymous):
    def student(name, number):
        who = ["Ann Lee", "Bo Ray"][number % 2] if name != anonymous else "Participant"
        return f"{who} {number}".replace(" ", "-"), f"{who}_{number}_assignsubmission_file"

    def send(name, uploads):
        entries = {f"{student(name, n)[1]}/{file}": each for (n, file), each in uploads.items()}
        collect(quiz.course, name, zipped(quiz.root / "a.zip", entries))

    def are_held():
        with open_gradebook(quiz.course) as gradebook:
            both = (student("quiz", number)[0] for number in (10, 11))
            return [bool(Doubts(quiz.course, gradebook, "quiz", each).reasons()) for each in both]

    lab = [labelled(new_markdown_cell(SOLUTION.format("Thus.")), "lab", solution=True, points=5)]
    (source := quiz.course.notebook("source", "next")).parent.mkdir()
    nbformat.write(new_notebook(cells=lab), source)
    with open_gradebook(quiz.course) as gradebook:
        gradebook.add_assignment("next")
    anns, bos = quiz.attempt(HALF_RIGHT), quiz.attempt(written="Since.")
    send("quiz", {(10, "quiz.ipynb"): anns, (11, "quiz.ipynb"): bos})
    labs = {(number, "next.ipynb"): source.read_bytes() for number in (30, 31, 33)}
    send("next", labs | {(31, "quiz.ipynb"): bos})
    assert are_held() == [False, False]  # it is the work that counts
    send("next", labs | {(30, "quiz.ipynb"): quiz.attempt()})
    assert are_held() == [True, True]
    with open_gradebook(quiz.course) as gradebook:
        for name, number in [("quiz", 10), ("next", 30)]:
            identify(quiz.course, gradebook, name, student(name, number)[0], "alee")
        identify(quiz.course, gradebook, "quiz", student("quiz", 11)[0], "bray")
    assert are_held() == [True, False]
