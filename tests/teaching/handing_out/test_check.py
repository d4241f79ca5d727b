"""`course check`: what it trusts, and what it warns of."""

import json
import shutil

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from quiz import labelled
from support import CONTAINED, ROOT, attempt, needs_containment

from course_lib.teaching import notebooks
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.handing_out import portability, trust
from course_lib.teaching.handing_out.check import unanswered


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook))
    return path


@pytest.fixture
def right(course):
    return notebooks.parse_notebook(attempt(course, "Because."), "ps1.ipynb")


@needs_containment
@pytest.mark.parametrize(
    ("working_in", "folder"),
    [
        ("a course", "a course/inbox"),
        ("a course/inbox", "a course/inbox"),
        ("a course", "downloads"),
        (".", "downloads"),
        ("downloads", "downloads"),
    ],
)
def test_nothing_that_was_sent_runs_outside_the_sandbox(
    right, run, tmp_path, monkeypatch, working_in, folder
):
    trace, sent = tmp_path / "trace", tmp_path / folder
    write = f"open({str(trace)!r}, 'w').close()"
    right.cells[1].source += f"\n{write}"
    right.cells[4].source = right.cells[4].source.replace("\nProblem.", f"\n{write}\nProblem.")
    path = save(right, sent / "homework.ipynb")
    (sent / "nbgrader_config.py").write_text(write)
    forged = notebooks.read_notebook(ROOT / "solutions/ps1/ps1.ipynb")
    forged.cells[1].source += f"\n{write}"
    for step in ("solutions", "exercises"):
        save(forged, sent / step / "ps1/ps1.ipynb")
    monkeypatch.chdir(tmp_path / working_in)
    assert "5 of 5 problems pass" in run(f"check '{path}'")
    assert not trace.exists()


def test_the_solution_runs_its_hidden_tests_and_a_copy_does_not(course):
    source = course.notebook("source", "ps1")
    copy = shutil.copy(source, course.folder("release") / "copy.ipynb")
    assert ".part(" in str(trust.plan(source).notebook)
    assert not CONTAINED or ".part(" not in str(trust.plan(copy).notebook)


def test_a_notebook_of_no_set_is_refused(course, run):
    test = new_code_cell("assert 1", metadata={"nbgrader": {"grade": True, "grade_id": "t"}})
    save(new_notebook(cells=[test]), course.root / "other.ipynb")
    assert "none of the sets" in run("check other.ipynb", 2)


def test_with_no_sandbox_a_submission_is_refused_unless_opted_out(course, right, run, monkeypatch):
    monkeypatch.setattr(contain, "unavailable", lambda: "this is not Linux")
    path, config = save(right, course.root / "inbox/ps1.ipynb"), course.root / "nbgrader_config.py"
    config.write_text(config.read_text() + "c.Judge.sandbox = True\n")
    assert "cannot be contained" in run("check inbox/ps1.ipynb", 2)
    assert trust.plan(course.notebook("release", "ps1")).trust_tests
    config.write_text(config.read_text() + "c.Judge.sandbox = False\n")
    assert trust.plan(path).trust_tests


def test_a_students_own_check(right, run, tmp_path, monkeypatch):
    folder = tmp_path / "mine/exercises/ps1"
    blank = notebooks.read_notebook(ROOT / "exercises/ps1/ps1.ipynb")
    save(blank, folder / "ps1-corrected-2027-01-05-3f2a1b.ipynb")
    right.cells[4].source = f"{right.cells[3].source}\n{right.cells[4].source}"
    right.cells[3].source, right.cells[-1].source = blank.cells[3].source, " "
    investigation = next(c for c in blank.cells if notebooks.grade_id(c) == "investigation")
    right.cells = [investigation if c.id == investigation.id else c for c in right.cells]
    right.cells.insert(2, new_code_cell("import iniconfig"))
    save(right, folder / "ps1.ipynb")
    monkeypatch.chdir(tmp_path / "mine")
    printed = run("check ps1")
    for part in ("5 of 5", "Your answer to “Problem ", "grader may lack iniconfig"):
        assert part in printed
    assert printed.count("has not been started") == 1 and "stopped" not in printed

    right.cells += [new_code_cell("1")] * 1000
    save(right, folder / "ps1.ipynb")
    assert "grader would refuse" in run("check ps1", 2)


def test_only_imports_that_the_course_does_not_bring_are_warned_of():
    cells = [
        "import json, numpy.linalg, sympy, PIL.Image\n%matplotlib inline",
        "%%writefile mine.py\nimport seaborn",
        "%%time\nimport mine\ndef f():\n    from torch import nn",
    ]
    first, second = portability.warnings(cells)
    assert "seaborn" in first and "torch" in second


@pytest.mark.parametrize(
    ("source", "is_newer"),
    [
        ("type Vector = list[float]", True),
        ('f"{d["key"]}"', True),
        ("f\"{'\\n'.join(x)}\"", True),
        ("f\"{d['key']:>{width}}\\n\" f'''{d['key']}'''", False),
    ],
)
def test_syntax_that_is_newer_than_the_oldest_python(source, is_newer):
    assert portability.has_newer_syntax(source) == is_newer


def test_each_empty_written_answer_is_named():
    cells = [
        labelled(new_markdown_cell(""), "first", solution=True, points=1),
        new_markdown_cell("## Why (2 marks)"),
        new_markdown_cell("YOUR ANSWER HERE"),  # it has lost its metadata
        new_markdown_cell("## How"),
        labelled(new_markdown_cell(" "), "second", solution=True, points=1),
        labelled(new_markdown_cell(""), "third", solution=True, points=1),
    ]
    assert list(unanswered(new_notebook(cells=cells))) == [
        "Your answer to “first” is empty.",
        "Your answer to “Why” is empty, or still says YOUR ANSWER HERE.",
        "Your answer to “How” is empty.",
        "Your answer to “How (part 2)” is empty.",
    ]
