"""ps1 begins like ps10, ps11 and ps12. None may pass for another, and they sort by number."""

import json
import shutil
from itertools import permutations
from zipfile import ZipFile

import pytest
from quiz import CONFIG, HALF_RIGHT, RIGHT, Quiz, cells
from support import ROOT, SETS, table, zipped

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate
from course_lib.teaching.grading.matching import Matching
from course_lib.teaching.handing_out.bundle import bundle
from course_lib.teaching.handing_out.start import hand_out
from course_lib.teaching.lms.vendors import read_roster
from course_lib.teaching.names import label_key
from course_lib.teaching.sets.recognising import is_named_for

NAMES = ["ps1", "ps2", "ps10"]


@pytest.fixture
def term(tmp_path):
    """Each set is the quiz, with a function of its own: `size_1`, `size_2` and `size_10`."""
    (tmp_path / "nbgrader_config.py").write_text(CONFIG)
    for name in NAMES:
        notebook = dict(nbformat=4, nbformat_minor=5, metadata={}, cells=cells())
        (path := tmp_path / f"solutions/{name}/{name}.ipynb").parent.mkdir(parents=True)
        path.write_text(json.dumps(notebook).replace("size", f"size_{name[2:]}"))
    return Quiz(tmp_path)


def work(term, name, code):
    function = f"size_{name[2:]}"
    answers = {function: code.replace("size", function)}
    return json.dumps(simulate.fill_in(term.course.notebook("release", name), answers)).encode()


def test_a_term_keeps_its_sets_apart_and_in_order(term, capsys):
    printed = term.run("release")
    assert printed.index("ps1.ipynb") < printed.index("ps2.ipynb") < printed.index("ps10.ipynb")
    term.run("grade ps", 2)
    assert "the sets are: ps1, ps2, ps10" in capsys.readouterr().err

    half, right = work(term, "ps1", HALF_RIGHT), work(term, "ps10", RIGHT)
    uploads = {
        "ps1": {"a_1_1_ps1 (1).ipynb": half, "b_2_2_ps1.ipynb": half, "b_2_3_ps10.ipynb": right},
        "ps10": {"a_1_4_ps10.ipynb": right},
    }
    (term.root / "lms.csv").write_text("Student,ID,PS10 (1),Problem Set 1 (10)\nA,1,,\nB,2,,\n")
    for name, column, mark in [("ps1", "Problem Set 1 (10)", "1"), ("ps10", "PS10 (1)", "4")]:
        zipped(term.root / "a.zip", uploads[name])
        term.run(f"collect {name} a.zip"), term.run(f"grade {name}")
        term.run(f"export {name} --into lms.csv --output out.csv")
        assert [(row["ID"], row[column]) for row in table(term.root / "out.csv")] == [("1", mark)]
    term.run("mark ps1 --all")
    assert [path.name for path in term.root.glob("marking/*")] == ["ps1"]
    (term.root / "ps1.ipynb").write_bytes(right)
    assert "size_10" in term.run("check ps1.ipynb")
    assert "size_10" not in term.run("check ps1", 1)


def test_a_student_gets_the_sets_that_were_bundled_in_order(term, capsys):
    (book := term.root / "book").mkdir()
    home = term.root / "student/bayesian-learning"
    for names, new in [(["ps10", "ps2"], ["ps2", "ps10"]), (["ps1"], ["ps1"])]:
        bundle(term.course, names, lambda: book, path := term.root / f"{names[0]}.zip")
        with ZipFile(path) as archive:
            archive.extractall(home.parent)
        capsys.readouterr(), hand_out(home)
        expected = [f"New: exercises/{name}/{name}.ipynb" for name in new]
        assert capsys.readouterr().out.splitlines() == expected
    assert sorted(path.stem for path in home.glob("exercises/*/*.ipynb")) == sorted(NAMES)


def test_file_names():
    files = ["ps1", "PS1 (1)", "ps1-2", "ps1_0", "ps10", "ps11 (1)", "ps12-1", "ps1-corrected"]
    assert [file for file in files if is_named_for("ps1", f"{file}.ipynb")] == files[:4]
    assert not any(is_named_for("ps11", f"{file}.ipynb") for file in files[:5])
    assert label_key("ps11") not in map(label_key, ["ps1 (1)", "ps1-1", "ps1.1"])
    assert label_key("Part 1.2") == label_key("part_1_2")


@pytest.mark.parametrize("title", ["ps10", "Problem Set 11", "PS 1.2", "ps1b", "Steps 1"])
def test_another_column_is_not_taken_for_that_of_ps1(tmp_path, title):
    (path := tmp_path / "a.csv").write_text(f"Student,ID,{title} (1)\nA,1,\n")
    with pytest.raises(CourseError, match="no column for ps1"):
        read_roster(path).mark_column("ps1", None)


@pytest.mark.parametrize(("name", "title"), [("warmup", "Warm-up"), ("warm_up", "Warmup: means")])
def test_a_column_may_part_the_words_of_a_name_otherwise(tmp_path, name, title):
    (path := tmp_path / "a.csv").write_text(f"Student,ID,Swarm up (1),{title} (2)\nA,1,,\n")
    assert read_roster(path).mark_column(name, None) == 3


def test_no_set_of_the_course_can_pass_for_another():
    """It would if two sets had a problem of the same name."""
    assert Course(ROOT).sets() == SETS
    released = {s: notebooks.read_notebook(ROOT / f"exercises/{s}/{s}.ipynb") for s in SETS}
    pairs = permutations(SETS, 2)
    assert not [
        (a, b) for a, b in pairs if Matching(released[a], released[b].cells).is_of_this_set()
    ]


def test_a_dropped_set_is_never_bundled(released_quiz, tmp_path, monkeypatch):
    quiz = Quiz(shutil.copytree(released_quiz, tmp_path / "course"))
    shutil.copytree(quiz.root / "exercises/quiz", quiz.root / "exercises/dropped")
    (book := tmp_path / "book").mkdir()
    monkeypatch.setattr("course_lib.publishing.build.current_book", lambda root: book / "index")
    quiz.run("bundle all.zip")
    with ZipFile(quiz.root / "all.zip") as archive:
        notebooks = [name for name in archive.namelist() if name.endswith(".ipynb")]
    assert [name.split("/")[-2] for name in notebooks] == ["quiz"]
    quiz.run("bundle one.zip dropped", status=2)
