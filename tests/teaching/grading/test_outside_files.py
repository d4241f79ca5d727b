"""A mark depends on each file that its tests read, wherever that lies."""

import hashlib

import pytest
from quiz import HALF_RIGHT, cells
from running import given, marks, problem, run


def read_by(notebook):
    return notebook.metadata.get("course", {}).get("outside_files", {})


def test_correcting_a_file_outside_the_set_holds_marks_until_they_are_regraded(quiz, capsys):
    (file := quiz.root / "sign.txt").write_text("1")
    reference = f"lambda x: abs(x) * int(open({str(file)!r}).read())"
    quiz.write(cells(reference=reference))
    quiz.hand_in(1, HALF_RIGHT, ""), quiz.run("grade quiz")
    file.write_text("-1")
    assert "sign.txt, which a test read, has changed" in quiz.total()
    quiz.run("grade quiz", 2)
    assert "must earn full marks" in capsys.readouterr().err
    file.write_text("+1")
    quiz.run("grade quiz")
    assert quiz.total() == 1
    file.unlink()  # as when the course is copied to another machine
    assert quiz.total() == 1


@pytest.mark.parametrize("way", ["absolute", "upwards", "import"])
def test_each_student_is_judged_by_the_file_as_it_is(tmp_path, way):
    file, before = tmp_path / "unit.py", ""
    reference = f"lambda x: int(open('{'../' * 30 if way == 'upwards' else ''}{file}').read()[4:])"
    if way == "import":
        before = f"import sys\nsys.path.append('{tmp_path}')\nimport unit"
        reference = "lambda x: unit.n"
    for text, mark in ("n = 1", 2), ("n = -1", 0), ("n = -1", 0):
        if not file.exists() or file.read_text() != text:
            file.write_text(text)
        graded = run("f = abs", problem("x=1", reference, before=before))
        assert marks(graded) == [mark]
        assert read_by(graded) == {str(file): hashlib.sha256(text.encode()).hexdigest()}


def test_packages_and_what_the_cells_write_do_not_count(tmp_path):
    log = f"open('{tmp_path}/log', 'a').close(); open('{tmp_path}/log').close()"
    reads = given(f"import numpy as np\nopen(np.__file__).close(); {log}")
    assert read_by(run(reads, "f = abs", problem("x=1", "abs"))) == {}
