"""The short check cell that students get, on its way through every command."""

import json

import nbformat
import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.utils import compute_checksum
from quiz import RIGHT, TEST, Quiz

from course_lib.checks import CheckFailed
from course_lib.teaching import notebooks
from course_lib.teaching.grading.rebuild import blank_form, rebuild
from course_lib.teaching.handing_out import trust
from course_lib.teaching.handing_out.check import check as check_notebook
from course_lib.teaching.handing_out.editions import by_name
from course_lib.teaching.handing_out.work import Work
from course_lib.teaching.packed_checks import packed, unpacked

CELL = '''\
# Check problem 1.
def _check():
    from course_lib.checks import CheckFailed, Problem

    def only_for_hidden_parts(rng):
        return dict(x=rng.random())

    def two():
        """A # in a string,

        and a blank line."""
        return dict(x=2.0)  # a remark

    problem = Problem(
        "size",
        globals(),
        reread={},
        hints={"unshown": ("None " "lists this."), "halved": "Ünhalve it.", "last": "Nor this."},
    )
    problem.example("two", two(), 2.0, halved=1.0)
    ### BEGIN HIDDEN TESTS
    problem.compare_with(abs)
    ### END HIDDEN TESTS
    return problem.result()


_check()'''


def test_the_cell_is_short_and_holds_only_what_the_examples_need():
    cell = packed(CELL)
    assert cell.splitlines()[:2] == ["# Check problem 1.", "from course_lib.checks import Problem"]
    assert len(cell.splitlines()) == 4 and "halve" not in cell and packed(cell) == cell
    inside = unpacked(cell)
    assert '"""A # in a string,\n\n        and a blank line."""' in inside
    for text in ("unshown", "lists this", "Nor this", "remark", "only_for", "compare_with"):
        assert text not in inside
    exec(cell, {"size": abs})
    with pytest.raises(CheckFailed, match="Ünhalve it"):
        exec(cell, {"size": lambda x: x / 2})


def test_hints_stay_if_their_names_may_be_computed():
    cell = packed(CELL.replace("halved=1.0", '**{"la" + "st": 1.0}'))
    with pytest.raises(CheckFailed, match="Nor this"):
        exec(cell, {"size": lambda x: x / 2})


def test_magics_stay_outside_and_plain_tests_stay_as_they_are():
    assert packed(f"%matplotlib inline\n{CELL}").splitlines()[1] == "%matplotlib inline"
    assert packed("assert size(2) == 2  # simple") == "assert size(2) == 2  # simple"


def test_a_damaged_cell_says_so():
    with pytest.raises(CheckFailed, match="has been changed"):
        exec(packed(CELL)[:-9] + '")', {"size": abs})


@pytest.fixture(scope="module")
def quiz(tmp_path_factory):
    return Quiz.new(tmp_path_factory.mktemp("packed"))


def test_the_checksum_is_that_of_the_packed_cell(quiz):
    check = notebooks.read_notebook(quiz.course.notebook("release", "quiz")).cells[3]
    assert check.source.splitlines()[-1].startswith('Problem.check("size", globals(), "')
    assert check.metadata.nbgrader.checksum == compute_checksum(check)


PLAIN = notebooks.visible(TEST.format(reference="abs", parts=(1, 3)))
EDITIONS = {
    "present": packed(PLAIN),
    "earlier": packed(PLAIN.replace('"two"', '"a pair"')),
    "unpacked": PLAIN,
    "earlier and unpacked": PLAIN.replace('"two"', '"a pair"'),
}


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize("has_metadata", [True, False])
@pytest.mark.parametrize("typed", ["", "import math"])
def test_only_what_was_typed_in_a_check_is_the_students(quiz, edition, has_metadata, typed):
    submitted = notebooks.tidy(from_dict(json.loads(quiz.attempt())))
    check = submitted.cells[3]
    check.source = EDITIONS[edition]
    check.metadata.nbgrader.checksum = compute_checksum(check)
    check.source = f"{typed}\n{check.source}".strip()
    if not has_metadata:
        for number, cell in enumerate(submitted.cells):
            cell.metadata, cell.id = from_dict({}), f"other-{number}"
    source, blank = (
        notebooks.read_notebook(quiz.course.notebook(step, "quiz"))
        for step in ("source", "release")
    )
    rebuilt = rebuild(submitted, blank_form(source))
    code = [cell.source for cell in rebuilt.cells if cell.cell_type == "code"]
    assert code == ["UNIT = 1", RIGHT, *filter(None, [typed]), source.cells[3].source]
    assert not [note for note in notebooks.notes(rebuilt) if "differs" in note]

    carried = Work.of(submitted, by_name(blank), {}).below
    assert [cell.source for cells in carried.values() for cell in cells] == [*filter(None, [typed])]


def test_a_student_can_check_a_notebook_that_lost_its_metadata(quiz, tmp_path_factory, monkeypatch):
    notebook = json.loads(quiz.attempt())
    for cell in notebook["cells"]:
        cell["metadata"] = {}
    monkeypatch.chdir(home := tmp_path_factory.mktemp("home"))
    (home / "quiz.ipynb").write_text(json.dumps(notebook))
    said = []
    assert check_notebook(home / "quiz.ipynb", said.append)
    assert "✓ size passes its visible check." in said


def test_check_finds_a_file_that_only_a_packed_check_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "two.txt").write_text("2")
    check = packed(TEST.format(reference="abs", parts=(1, 1)).replace("2.0)", "read('two.txt'))"))
    nbformat.write(new_notebook(cells=[new_code_cell(check)]), path := tmp_path / "quiz.ipynb")
    assert trust.plan(path).set_files.shared == ("two.txt",)
