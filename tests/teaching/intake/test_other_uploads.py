"""Uploads beside the notebook, or in other downloads, that put it in doubt."""

import json
from datetime import datetime

import pytest
from nbformat.v4 import new_code_cell, new_notebook
from quiz import HALF_RIGHT, RIGHT
from support import zipped

from course_lib.teaching import times
from course_lib.teaching.gradebook.aliases import Aliases
from course_lib.teaching.gradebook.basis import was_graded_by
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.handing_out.given import back_up

MOODLE = "Ann Lee_7_assignsubmission_file/"


@pytest.fixture
def zip_of(tmp_path):
    return lambda entries: zipped(tmp_path / "upload.zip", entries).read_bytes()


def held(said):
    """The students whom `collect` lists as in doubt."""
    lines = (line for line in said.splitlines() if "`course accept " in line)
    return {who.split()[0] for line in lines for who in line.split(":")[0].split(";")}


def with_cell(notebook, place, source):
    cells = (parsed := json.loads(notebook))["cells"]
    cells.insert(place, dict(cell_type="code", id="own", metadata={}, source=source, outputs=[]))
    return json.dumps(parsed).encode()


def test_an_archive_that_may_hold_another_version(quiz, zip_of):
    half = quiz.attempt(HALF_RIGHT)
    two = zip_of({"quiz.ipynb": quiz.attempt(), "quiz-Copy1.ipynb": half})
    others = {"two.zip": two, "a.7z": b"7z", "cut.zip": two[:99], "a.tar.gz": b"gz"}
    others |= {"plots.zip": zip_of({"a.png": b"PNG"})}
    uploads = {}
    for student, (name, content) in enumerate(others.items(), 1):
        uploads[f"s_{student}_{student}0_{name}"] = content
        uploads[f"s_{student}_{student}1_quiz.ipynb"] = half
    assert held(quiz.collect(uploads)) == {"1", "2", "3", "4"}
    said = quiz.collect({MOODLE + "quiz.ipynb": half, MOODLE + "final.zip": two})
    assert "'final.zip' came with the notebook" in said


def test_an_archive_from_an_earlier_submission_holds_nothing(quiz):
    ann = "1-901 - Ann Lee - Jan {}, 2025 900 PM/{}".format
    assert not held(quiz.collect({ann(19, "a.7z"): b"7z", ann(20, "quiz.ipynb"): quiz.attempt()}))


def test_versions_that_differ_by_a_deleted_or_moved_cell(quiz):
    plain = quiz.attempt()
    above, below = (with_cell(plain, place, "abs = float") for place in (2, 6))
    pairs = [(above, plain), (above, below), (with_cell(plain, 2, ""), plain)]
    uploads = {
        f"Ann Lee_{student}_assignsubmission_file/{name}.ipynb": content
        for student, pair in enumerate(pairs, 1)
        for name, content in zip(["quiz", "final"], pair)
    }
    assert held(quiz.collect(uploads)) == {"Ann-Lee-1", "Ann-Lee-2"}


def test_a_module_of_the_students_own(quiz, zip_of):
    importing, packaged = (quiz.attempt(f"from {m} import size") for m in ("mine", "own.mine"))
    writing = with_cell(importing, 2, f"%%writefile mine.py\n{RIGHT}")
    helpers = json.dumps(new_notebook(cells=[new_code_cell("def helper(x):\n    return x")]))
    uploads = {
        "1": {"mine-1.py": RIGHT, "quiz.ipynb": importing},
        "2": {"a.zip": zip_of({"quiz.ipynb": importing, "mine.py": RIGHT})},
        "3": {"a.zip": zip_of({"quiz.ipynb": packaged, "own/mine.py": RIGHT})},
        "4": {"code.zip": zip_of({"mine.py": RIGHT}), "quiz.ipynb": importing},
        "5": {"size.py": RIGHT, "quiz.ipynb": quiz.attempt("")},
        "6": {"mine.py": RIGHT, "quiz.ipynb": writing},
        "7": {"quiz.py": RIGHT, "quiz.ipynb": quiz.attempt()},
        "8": {"helpers.ipynb": helpers, "quiz.ipynb": quiz.attempt("%run ./helpers.ipynb")},
        "9": {"a.zip": zip_of({"quiz.ipynb": quiz.attempt(""), "src/size.py": RIGHT})},
        "10": {"a.zip": zip_of({"quiz/quiz.ipynb": quiz.attempt(""), "start.py": RIGHT})},
    }
    said = quiz.collect(
        {
            f"s_{student}_{student}{order}_{name}": content
            for student, theirs in uploads.items()
            for order, (name, content) in enumerate(theirs.items())
        }
    )
    assert held(said) == set("1234589") and "the student's own mine, from 'mine-1.py'" in said


def test_a_resubmission_that_leaves_answered_code_blank(quiz):
    quiz.hand_in(1)
    assert "answers size, which 'quiz.ipynb' leaves blank" in quiz.hand_in(2, "", "So.")


def test_the_backup_of_a_correction_is_no_second_attempt(quiz, zip_of, tmp_path):
    (tmp_path / "quiz.ipynb").write_bytes(old := quiz.attempt(HALF_RIGHT))
    backup = back_up(tmp_path, "quiz.ipynb", old).relative_to(tmp_path).as_posix()
    folder = zip_of({"quiz/quiz.ipynb": quiz.attempt(), f"quiz/{backup}": old})
    said = quiz.collect({"a_1_1_quiz.zip": folder})
    assert "Collected 1 new" in said and not held(said)


def test_a_later_file_may_also_hold_the_blank_answer(quiz):
    said = quiz.collect({"a_1_1_quiz.ipynb": quiz.attempt(written=""), "a_1_2_why.pdf": b"%PDF"})
    assert "'why.pdf' came later" in said and "is blank, and may be in 'why.pdf'" in said


def test_a_download_from_an_account_in_another_zone(quiz, capsys):
    def download(time):
        return {f"1-901 - Ann Lee - Jan {time}/quiz.ipynb": work}

    work, later = quiz.attempt(), (2025, 1, 23, 0, 0, 0)
    toronto = "--time-zone America/Toronto"
    quiz.collect(download("20, 2025 1130 PM"), toronto, dated=(2025, 1, 22, 0, 0, 0))
    zipped(quiz.root / "london.zip", download("21, 2025 430 AM"), dated=later)
    quiz.run("collect quiz london.zip", 2)
    assert "may not be in America/Toronto" in capsys.readouterr().err
    assert "a time zone may be wrong" in quiz.run(f"collect quiz london.zip {toronto}")
    assert not held(quiz.run("collect quiz london.zip --time-zone Europe/London"))


def test_one_name_in_two_downloads_may_be_one_student(quiz):
    def collect(*numbers):
        quiz.collect({f"Ann Lee_{n}_assignsubmission_file/quiz.ipynb": work for n in numbers})
        with open_gradebook(quiz.course) as gradebook:
            in_set = ClassList(quiz.course, gradebook, "quiz")
            return Aliases(quiz.course, gradebook, in_set, "quiz").doubt("Ann-Lee-7")

    work = quiz.attempt()
    assert not collect(7)
    assert "may be one student's" in collect(8)
    assert not collect(7, 8) and not collect(8)


def test_work_that_was_graded_before_the_deadline_needs_no_time(quiz, monkeypatch):
    due = datetime(2025, 1, 20, 12)
    quiz.run(f"release quiz --due '{due} UTC' --late-penalty 10")
    (path := quiz.course.notebook("submitted", "quiz", "ann")).parent.mkdir(parents=True)
    path.write_bytes(quiz.attempt(written=""))
    with monkeypatch.context() as earlier:
        earlier.setattr(times, "now", lambda: datetime(2025, 1, 19))
        quiz.run("grade quiz")
    quiz.run("grade quiz")
    assert quiz.total("ann") == 4
    path.write_bytes(quiz.attempt(HALF_RIGHT, ""))
    quiz.run("grade quiz")
    with open_gradebook(quiz.course) as gradebook:
        assert not was_graded_by(gradebook, "quiz", "ann", due)
