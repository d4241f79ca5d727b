"""The autograder, in a folder laid out as Gradescope lays out /autograder."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from quiz import HALF_RIGHT, Quiz, cells, labelled
from support import needs_containment

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.gradescope.grading import run_autograder
from course_lib.teaching.gradescope.packed_set import PackedSet
from course_lib.teaching.gradescope.results import graded
from course_lib.teaching.gradescope.upload import locate_work
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.intake.submitted import locate

PLAIN = """\
assert size(3) == 3
### BEGIN HIDDEN TESTS
assert size(-987) == int(open("expected.txt").read())
### END HIDDEN TESTS"""
#: It tries to read what is hidden, and to show the hidden inputs in an error.
PRYING = """\
def size(x):
    for path in {paths}:
        try:
            open(path)
        except OSError:
            continue
        return 0
    if x < 0:
        raise ValueError(f"I was given {{x}}")
    return x"""


@pytest.fixture(scope="module")
def autograder(released_quiz, tmp_path_factory):
    """The quiz with a plain test added, what the command printed, and the unzipped files."""
    folder = tmp_path_factory.mktemp("gradescope")
    quiz = Quiz(shutil.copytree(released_quiz, folder / "course"))
    (quiz.root / "solutions/quiz/expected.txt").write_text("987")
    usual = cells(set_up="def unused():\n    import filelock")
    quiz.write([*usual[:4], labelled(new_code_cell(PLAIN), "plain", points=2), *usual[4:]])
    quiz.run("release quiz")
    printed = quiz.run("gradescope quiz --output autograder.zip")
    with ZipFile(quiz.root / "autograder.zip") as archive:
        archive.extractall(folder / "source")
    return quiz, printed, folder / "source"


@pytest.fixture
def home(autograder, tmp_path):
    shutil.copytree(autograder[2], tmp_path / "source", copy_function=os.link)
    (tmp_path / "submission").mkdir()
    return tmp_path


def results(home):
    return json.loads((home / "results/results.json").read_text())


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_the_zip_has_both_scripts_and_no_model_answer(autograder):
    quiz, printed, source = autograder
    with ZipFile(quiz.root / "autograder.zip") as archive:
        for name in ("setup.sh", "run_autograder"):
            assert archive.getinfo(name).external_attr >> 16 & 0o111
    assert "return abs(x)" not in (source / "set.json").read_text()
    assert "\nfilelock==" in (source / "library/requirements.txt").read_text()
    assert "autograder points: 6\n" in printed and "the other 6 marks" in printed


@needs_containment
def test_marks_are_by_part_and_nothing_hidden_shows_before_the_deadline(autograder, home):
    paths = [str(home / "source" / name) for name in ("set.json", "files/expected.txt")]
    upload = autograder[0].attempt(PRYING.format(paths=paths))
    (home / "submission/my quiz (1).ipynb").write_bytes(upload)
    script(home / "python/bin/python", f'exec "{sys.executable}" "$@"')
    environment = os.environ | {"AUTOGRADER": str(home)}
    subprocess.run(["bash", home / "source/run_autograder"], env=environment, check=True)

    page = results(home)
    now = [test for test in page["tests"] if test["visibility"] == "visible"]
    later = [test for test in page["tests"] if test["visibility"] == "after_due_date"]
    assert [(test["status"], test["max_score"]) for test in now] == [("passed", 0)] * 2
    marks = [(test["score"], test["max_score"]) for test in later if test["max_score"]]
    assert marks == [(1, 1), (0, 3), (0, 2)]
    assert "negative numbers" in later[1]["name"] and "ValueError" in later[1]["output"]
    assert "ValueError" not in page["output"] and "edition" not in page["output"]
    assert "I was given" not in json.dumps(page) and "987" not in json.dumps(page)


@pytest.mark.parametrize(
    ("uploads", "why"),
    [
        ({}, "empty"),
        ({"quiz.ipynb": b'{"cells": ['}, "cut short"),
        ({"<b>.pdf": b"%PDF\xff"}, "<b>.pdf is not a notebook, but a PDF.\n"),
        ({"quiz.zip": b"PK\x03\x04\xbd"}, "but a zip"),
        ({"quiz.py": b"x = 1"}, "quiz.py is not a notebook.\n"),
        ({"quiz.pdf": b"%PDF", "quiz.py": b"x = 1"}, "no .ipynb file"),
        ({"quiz.ipynb": b'{"cells": []}'}, "another notebook?\n"),
        ({"a.ipynb": b"{}", "b.ipynb": b"{}"}, "rename the one to grade"),
    ],
)
def test_an_unreadable_upload_gets_a_message(home, uploads, why):
    for name, content in uploads.items():
        (home / "submission" / name).write_bytes(content)
    run_autograder(home)
    page = results(home)
    assert why in page["output"]
    assert (page["score"], page["visibility"], page["output_format"]) == (0, "visible", "text")


def test_a_notebook_in_an_unzipped_folder_is_known_by_its_path(home):
    packed, folder = PackedSet.read(home / "source/set.json"), home / "submission"
    script(inner := folder / "work/quiz.ipynb", "")
    assert locate(folder, packed) == ({"quiz": inner}, [])
    script(folder / "old/quiz.ipynb", "")
    with pytest.raises(CourseError, match=r"'old/quiz\.ipynb', 'work/quiz\.ipynb'"):
        locate(folder, packed)


def test_the_solution_is_not_accused_of_typing_in_its_tests(autograder):
    quiz, _, source = autograder
    solution = notebooks.read_notebook(quiz.course.notebook("source", "quiz"))
    rebuilt = rebuild(solution, PackedSet.read(source / "set.json").forms["quiz"])
    assert notebooks.notes(rebuilt) == []


@pytest.mark.parametrize(
    ("limit", "at_once", "said"),
    [("memory", True, "350 MB"), ("memory", False, "350 MB"), ("total_time", True, "longer")],
)
def test_a_limit_that_is_lower_here_is_explained(autograder, limit, at_once, said):
    packed = PackedSet.read(autograder[2] / "set.json")
    checked, marked = (new_notebook(cells=[new_code_cell("x = big()")]) for _ in range(2))
    for notebook in [marked, checked] if at_once else [marked]:
        notebook.cells[0].outputs = [new_output("error", ename=limit, evalue="")]
    page = graded(packed, {"quiz": checked}, {"quiz": marked}, [])
    assert (said in page["output"]) == at_once
    later = [test["visibility"] for test in page["tests"] if said in test["output"]]
    assert later == ([] if at_once else ["after_due_date"])


def test_a_test_that_is_all_hidden_is_not_shown_as_passed(autograder):
    checked = new_notebook(cells=[labelled(new_code_cell("# Hidden."), "unseen", points=1)])
    page = graded(PackedSet.read(autograder[2] / "set.json"), {"quiz": checked}, {}, [])
    assert "visible" not in {test["visibility"] for test in page["tests"]}
    assert "“unseen” has a test that is all hidden" in page["output"]


def test_with_no_sandbox_nothing_runs_and_there_is_no_score(autograder, home, monkeypatch):
    (home / "submission/quiz.ipynb").write_bytes(autograder[0].attempt(HALF_RIGHT))
    monkeypatch.setattr(contain, "unavailable", lambda: "this is a test")
    with pytest.raises(CourseError, match="cannot be contained"):
        run_autograder(home)
    assert not {"score", "tests"} & results(home).keys()


def test_setup_installs_the_course_only_into_its_own_python(home):
    """The installers are stand-ins that note their arguments: the real ones take minutes."""
    for name in ("bin/apt-get", "bin/python3", "python/bin/python"):
        script(home / name, f'echo {name} "$@" >> "{home}/calls"')
    environment = os.environ | {"AUTOGRADER": str(home), "PATH": f"{home}/bin:{os.defpath}"}
    subprocess.run(["bash", home / "source/setup.sh"], env=environment, check=True)
    calls = (home / "calls").read_text().splitlines()
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    assert f"bin/python3 fetch_python.py {version} {home}/python" in calls
    installer, course = (call for call in calls if "pip install" in call)
    assert "--target" in installer
    assert course.startswith("python/bin/python") and course.endswith("./library")
    assert (home / "source").stat().st_mode & 0o077 == 0


def test_the_containers_recipe_has_the_library_and_nothing_of_the_course(autograder):
    quiz, _, source = autograder
    (folder := quiz.root / "_build/container").mkdir(parents=True)
    (folder / "stale.py").touch()
    assert "docker build -t course _build/container" in quiz.run("container")
    names = {path.name for path in folder.iterdir()}
    assert names == {"Dockerfile", *(path.name for path in (source / "library").iterdir())}
    assert (folder / "course_lib/cli/__init__.py").is_file() and not list(folder.rglob("*.ipynb"))


@pytest.mark.parametrize(
    ("named", "graded_file", "said"),
    [
        (("", ""), "quiz-Copy1.ipynb", "more answers"),
        ((HALF_RIGHT, ""), "quiz.ipynb", "earn nothing"),
        ((HALF_RIGHT, "So."), "quiz.ipynb", "and not 'quiz-Copy1.ipynb'"),
    ],
)
def test_work_in_a_copy_is_not_passed_over(autograder, home, named, graded_file, said):
    quiz, folder = autograder[0], home / "submission"
    (folder / "quiz.ipynb").write_bytes(quiz.attempt(*named))
    (folder / "quiz-Copy1.ipynb").write_bytes(quiz.attempt())
    paths, remarks = locate_work(folder, PackedSet.read(home / "source/set.json"))
    assert paths == {"quiz": folder / graded_file} and said in remarks[-1]


def test_a_waived_written_answer_gets_its_marks(quiz):
    quiz.run("waive quiz written --full-marks")
    printed = quiz.run("gradescope quiz --output autograder.zip")
    assert "points: 10\n" in printed and "none for written" in printed
    with ZipFile(quiz.root / "autograder.zip") as archive:
        packed = PackedSet.read(Path(archive.extract("set.json", quiz.root)))
    assert [test["score"] for test in graded(packed, {}, {}, [])["tests"]] == [0, 6]


def test_a_test_that_reads_a_file_outside_the_set_is_refused(quiz, capsys):
    (quiz.root / "sign.txt").write_text("1")
    quiz.write(cells(reference="open('../../sign.txt').read() and abs"))
    quiz.run("gradescope quiz --output autograder.zip", status=2)
    assert "(../../sign.txt), and the grader has only the set's own" in capsys.readouterr().err


@needs_containment
def test_a_repair_costs_no_marks(autograder, home):
    notebook = notebooks.parse_notebook(autograder[0].attempt(), "quiz.ipynb")
    notebook.cells[4].source += "\nsize = size(-2)"  # the repair runs this above the test
    (home / "submission/quiz.ipynb").write_text(json.dumps(notebook))
    run_autograder(home)
    assert sum(test["score"] for test in results(home)["tests"]) == 6
