"""Magics that change Python's state are carried out, or count as skipped."""

import pytest
from running import graded, marks, problem, run

OLD, NEW = (f"%%writefile mine.py\ndef f(x): return {value}" for value in ("+x", "-x"))


@pytest.mark.parametrize(
    ("first", "last", "is_reloaded"),
    [
        ("%autoreload 2", "", True),
        ("%autoreload 1\n%aimport mine", "", True),
        ("", "%autoreload", True),
        ("%autoreload 1", "", False),
        ("%autoreload 2\n%aimport -mine", "", False),
        ("", "", False),
    ],
)
def test_autoreload_does_as_ipythons_manual_says(first, last, is_reloaded):
    cells = [OLD, f"%load_ext autoreload\n{first}", "from mine import f", NEW, last]
    assert marks(run(*filter(None, cells), problem("x=1", "lambda x: -x"))) == [2 * is_reloaded]


def test_aimport_and_env_work():
    theirs = "%aimport os\nk = 3\n%env A=1\n%set_env B $k\nb = %env B"
    assert marks(run(theirs, graded("assert (os.environ['A'], b) == ('1', '3')"))) == [2]


def test_a_setting_or_an_extension_that_code_can_see_counts_as_skipped():
    harmless = ["%config InlineBackend.figure_format = 'retina'", "%load_ext line_profiler"]
    acting = ["%config InlineBackend.rc = {'lines.linewidth': 3}", "%load_ext mine"]
    cells = run(OLD, *harmless, *acting).cells[1:]
    skips = [cell.metadata.get("found", {}).get("skipped", {}) for cell in cells]
    assert [any(each.values()) for each in skips] == [False, False, True, True]
