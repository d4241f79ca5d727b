"""A student's code does the same once it has been carried into a corrected edition."""

import json
from contextlib import suppress
from copy import deepcopy

import pytest
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_notebook
from own_sets import answer, plain_test, text

from course_lib.teaching import notebooks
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
REWORDED = [OLD[0] | {"source": "The set"}, *OLD[1:]]
SWAPPED = [*OLD[:2], *OLD[4:], *OLD[2:4]]
TOTAL = "def total():\n    return sum(xs)"


def scale(value):
    return f"def scale():\n    return {value}"


def dumps(cells):
    return json.dumps(new_notebook() | {"cells": cells}).encode()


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
    (mine := tmp_path / "hw.ipynb").write_bytes(dumps(cells))
    assert correct(mine, {"old": dumps(OLD), "new": dumps(new)}, "old")

    names = {"seen": []}
    for cell in notebooks.read_notebook(mine).cells:
        with suppress(SyntaxError):  # prose, or the notice
            exec(cell.source, names)
    assert names["seen"] == [20, expected]
