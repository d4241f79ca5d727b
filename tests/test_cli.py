import re
import shutil
import sys

import nbformat
import pytest
from support import ROOT

from course_lib.cli import _parser, main
from course_lib.teaching.demo import simulate


def test_check_passes_right_work_anywhere_and_leaves_it_unchanged(course, monkeypatch, capsys):
    notebook = simulate.fill_in(
        course.notebook("release", "ps1"), simulate.model_answers(course, "ps1")
    )
    for cell in notebook.cells:
        cell.metadata.clear()
    path = course.root.parent / "my ps1 (1).ipynb"
    path.write_text(nbformat.writes(notebook), encoding="utf-8-sig", newline="\r\n")
    before = path.read_bytes()
    monkeypatch.chdir(path.parent)
    assert main(["check", path.name]) == 0
    assert "5 of 5 problems pass" in capsys.readouterr().out
    assert path.read_bytes() == before


def test_check_fails_wrong_work_with_hints(course, capsys):
    answers = simulate.answers_in(ROOT / "demo/ps1.py") | {"which_die": "def which_die(:"}
    assert main(["check", str(simulate.submit(course, "ps1", "me", answers))]) == 1
    printed = capsys.readouterr().out
    for part in ("pulled towards 0", "SyntaxError", "no function which_die", "YOUR ANSWER HERE"):
        assert part in printed
    assert len(re.findall(r"(?m)^✗ map_weights .* pulled towards 0", printed)) == 1
    assert "Expected" not in printed and "Hidden tests remain" in printed


def test_checking_a_submission_runs_none_of_it_outside_the_sandbox(course):
    path = simulate.submit(course, "ps1", "eve", {})
    notebook = nbformat.read(path, as_version=4)
    for place in (1, 4):  # the imports, and a check
        notebook.cells[place].source = "import sys\nsys.ran_here = True"
    nbformat.write(notebook, path)
    assert main(["check", str(path)]) == 1
    assert not hasattr(sys, "ran_here")


def test_grade_and_feedback_work_from_a_subfolder(course, monkeypatch, capsys):
    simulate.submit(course, "ps1", "007", {})
    monkeypatch.chdir("solutions")
    assert main(["grade", "ps1/"]) == main(["feedback", "ps1"]) == 0
    assert "007 0 / 18" in " ".join(capsys.readouterr().out.split())
    assert (course.root / "feedback/007/ps1/ps1.html").is_file()


def test_release_does_not_overwrite_work(course, capsys):
    path = course.notebook("release", "ps1")
    shutil.copy(path, copy := path.with_name("mine.ipynb"))
    assert main(["release", "ps1"]) == 0
    assert copy.exists()
    nbformat.write(simulate.fill_in(path, {"which_die": "# an evening's work"}), path)
    assert main(["release", "ps1"]) == 2
    assert "has been edited" in capsys.readouterr().err
    assert "an evening's work" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("marker", "cause"),
    [("### BEGIN HIDDEN TESTS", "hidden tests outside"), ("### END SOLUTION", "solution")],
)
def test_release_refuses_a_mistyped_marker(course, capsys, marker, cause):
    source, released = (course.notebook(step, "ps1") for step in ("source", "release"))
    before = released.read_bytes()
    source.write_text(source.read_text("utf-8").replace(marker, "#", 1), "utf-8")
    assert main(["release", "ps1"]) == 2
    assert cause in capsys.readouterr().err
    assert released.read_bytes() == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("grade ps99", "no problem set 'ps99'; the sets are: ps1, ps2, ps3"),
        ("grade ps1", "nothing to grade"),
        ("feedback ps1", "nothing has been graded"),
        ("report ps1", "nothing has been graded"),
        ("export ps1 --output a.csv", "nothing has been handed in"),
        ("export ps2 --output a.csv", "run `course release ps2`"),
        ("export ps1 --into missing.csv --output a.csv", "missing.csv: No such file"),
        ("export ps1 --into gradebook.db --output a.csv", "lacks the header"),
        ("collect ps1 missing.zip", "missing.zip: No such file"),
        ("collect ps1 gradebook.db", "is not a zip"),
        ("bundle a.zip ps99", "no problem set"),
        ("bundle ps1 ps2", "must end in .zip"),
        ("bundle gradebook.db", "did not make it"),
        ("release ps1 --due tomorrow", "must end in a time zone"),
        ("release --due 2027-01-01T10:00Z", "for one set"),
        ("release ps1 --late-penalty 10", "needs a due date"),
        ("accept ps1 nobody", "no student 'nobody'"),
        ("init gradebook.db", "would overwrite gradebook.db"),
        ("check missing.ipynb", "No such file"),
        ("check nbgrader_config.py", "is not a notebook"),
    ],
)
def test_a_users_mistake_gets_one_sentence(course, capsys, command, cause):
    assert main(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    "command", ["grad ps1", "export ps1", "release ps1 --late-penalty 200", "grade ps1 ps2"]
)
def test_a_mistyped_command_gets_one_sentence(capsys, command):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert "--help" in line


def test_help_has_an_example_of_every_command_and_each_needs_a_course(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"(?m)^  course (.*)", _parser().format_help())
    (commands,) = (action.choices for action in _parser()._actions if action.choices)
    assert set(commands) == {example.split()[0] for example in examples}
    for example in (e for e in examples if not e.startswith(("init", "check"))):
        assert "this is not a course" in run(example, 2)
    assert not list(tmp_path.iterdir())


def test_init_overwrites_nothing(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    run("init .")
    assert "Wrote 0 files" in run("init .")
    (tmp_path / "_toc.yml").write_text("mine")
    (tmp_path / "LICENSE").unlink()
    assert "would overwrite _toc.yml" in run("init .", 2)
    assert (tmp_path / "_toc.yml").read_text() == "mine" and not (tmp_path / "LICENSE").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "** 2) ** 0.5",
            "** 2)",
            "earns 0 of 3 in spread_test, on values near 0: This is a variance",
        ),
        ('"points": 3', '"points": 2', "is worth 2, but its parts add up to 3"),
        ("3.0, variance=9.0", "4.0, variance=9.0", "fails a visible check in spread_test"),
    ],
)
def test_release_refuses_a_solution_short_of_full_marks(course, run, old, new, cause):
    (source := course.notebook("source", "quiz")).parent.mkdir()
    source.write_text((ROOT / "docs/example.ipynb").read_text("utf-8").replace(old, new), "utf-8")
    assert cause in run("release quiz", 2)
    assert not course.notebook("release", "quiz").exists()
