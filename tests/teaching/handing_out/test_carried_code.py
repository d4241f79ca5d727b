"""A student's code does the same once it has been carried into a corrected edition."""

import json
from contextlib import suppress
from copy import deepcopy

import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_notebook
from own_sets import answer, plain_test, text, written

from course_lib.teaching import notebooks
from course_lib.teaching.gradebook.graded_copies import bases
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.handing_out.corrections import correct

GIVEN = "def clean(x):\n    return x\nxs = [4, 16]\nk = 2\nm = 2 * k"
OLD = [
    text("Teh set"),
    code(GIVEN),
    answer("total", "def total():\n    raise NotImplementedError()"),
    plain_test("total_test", "seen.append(total())", 1),
    answer("scale", "rate = 3\ndef scale():\n    raise NotImplementedError()"),
    plain_test("scale_test", "seen.append(scale())", 1),
]
REWORDED = [from_dict(OLD[0] | {"source": "The set"}), *OLD[1:]]
SWAPPED = [*OLD[:2], *OLD[4:], *OLD[2:4]]
TOTAL = "def total():\n    return sum(xs)"


def scale(value):
    return f"def scale():\n    return {value}"


def dumps(cells, **metadata):
    return json.dumps(new_notebook(metadata=metadata) | {"cells": cells}).encode()


def carried(folder, cells, old, new, **metadata):
    (mine := folder / "hw.ipynb").write_bytes(dumps(cells))
    assert correct(mine, {"old": dumps(old), "new": dumps(new, **metadata)}, "old")
    return notebooks.read_notebook(mine)


def seen_in(notebook):
    names = {"seen": []}
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        with suppress(SyntaxError):  # the notice
            exec(cell.source, names)
    return names["seen"]


@pytest.mark.parametrize(
    ("new", "typed", "added", "expected"),
    [
        (REWORDED, {}, {5: [scale("rate")]}, 3),
        (REWORDED, {4: scale("len(xs)")}, {4: ["xs.pop()", GIVEN]}, 2),
        (REWORDED, {1: GIVEN.replace("return x", "return -x"), 4: scale("clean(1)")}, {}, -1),
        (REWORDED, {1: GIVEN.replace("k = 2", "k = 5"), 4: scale("m")}, {}, 10),
        (REWORDED, {3: f"{OLD[3].source}\nxs = [7]", 4: scale("xs[0]")}, {}, 7),
        (SWAPPED, {2: f"from math import floor\n{TOTAL}", 4: scale("floor(1.5)")}, {}, 1),
        (SWAPPED, {4: scale("half(8)")}, {4: ["def half(x):\n    return x / 2"]}, 4),
    ],
    ids=["starter", "reloaded", "helper", "setting", "below a test", "import", "own cell"],
)
def test_the_tests_see_the_same_results(tmp_path, new, typed, added, expected):
    cells = deepcopy(OLD)
    for place, source in ({2: TOTAL} | typed).items():
        cells[place].source = source
    for place, sources in added.items():
        cells[place:place] = map(code, sources)
    assert seen_in(carried(tmp_path, cells, OLD, new)) == [20, expected]


WHY = [text("Why?"), written("why", 1)]
AGAIN = plain_test("again", "seen.append(+total())", 1)


@pytest.mark.parametrize(
    ("new", "expected"),
    [([*OLD[:4], *WHY], [20]), ([*OLD[:4], AGAIN, *WHY], [20, 20]), ([*OLD[:3], AGAIN], [20])],
    ids=["dropped", "a test added", "a test replaced"],
)
def test_the_code_of_a_dropped_problem_stays_below_earlier_tests(tmp_path, new, expected):
    cells = deepcopy(old := [*OLD[:4], *WHY, *OLD[4:]])
    cells[2].source, cells[6].source = TOTAL, f"xs = []\n{scale(1)}"
    notebook = carried(tmp_path, cells, old, new)
    assert seen_in(notebook) == expected
    rebuilt = rebuild(notebook, new_notebook(cells=new))
    assert "xs = []" in [cell.source[:7] for cell in rebuilt.cells]
    assert not [note for note in notebooks.notes(rebuilt) if "'why'" in note]


def test_starter_code_stays_above_the_answer_that_uses_it(tmp_path):
    cells = deepcopy(old := [*OLD[:2], OLD[4], *OLD[2:4]])
    cells[3].source = "def total():\n    return rate"
    assert seen_in(carried(tmp_path, cells, old, OLD[:5])) == [3]


def test_the_notice_says_where_a_removed_problem_may_be(tmp_path):
    (cells := deepcopy(OLD))[4].source = scale(1)
    manifest = {"notebooks": ["hw", "more"], "files": {}}
    notice = carried(tmp_path, cells, OLD, OLD[:4], course={"manifest": manifest}).cells[0].source
    assert "now in `more.ipynb`, copy your answer there" in notice


PARTS = [*OLD[:4], text("## Why\n(a) Why?"), written("a", 1), text("(b) How?"), written("b", 1)]


def graded_both_ways(folder, old, new, **answers):
    """The old file, and the carried one."""
    old = deepcopy(old)
    for cell in old:
        cell.metadata.released = as_released.stamp(cell.source)
    cells = deepcopy(old)
    for cell in cells:
        cell.source = answers.get(cell.id, cell.source)
    both = new_notebook(cells=cells), carried(folder, cells, old, new)
    return [rebuild(each, new_notebook(cells=new)) for each in both]


@pytest.mark.parametrize("answers", [dict(a="Apples", b="Bananas"), dict(b="Bananas")])
def test_a_marker_sees_the_answer_to_a_part_that_was_merged_into_another(tmp_path, answers):
    for graded in graded_both_ways(tmp_path, PARTS, PARTS[:6], **answers):
        place = [cell.id for cell in graded.cells].index("a")
        assert graded.cells[place].source != PARTS[5].source  # a blank would go to no marker
        assert any("Bananas" in graded.cells[i].source for i in problem_span(graded.cells, place))


def test_the_answer_to_a_dropped_problem_fills_no_blank(tmp_path):
    old = [*PARTS[:6], text("## How\nHow?"), PARTS[7]]
    for graded in graded_both_ways(tmp_path, old, old[:6], b="Bananas"):
        assert [cell.source for cell in graded.cells if cell.id == "a"] == [PARTS[5].source]


def test_the_notice_is_no_change_to_an_answer(tmp_path):
    (cells := deepcopy(OLD))[2].source = TOTAL
    both = new_notebook(cells=cells), carried(tmp_path, cells, OLD, REWORDED)
    forms = new_notebook(cells=OLD), new_notebook(cells=REWORDED)
    then, now = (bases(rebuild(each, form), str(each)) for each, form in zip(both, forms))
    assert not then["total_test"].change_to(now["total_test"])
