"""Marks lost to the grader's versions, or to a leftover blank, are not final. Slips are."""

import sys
import warnings

import numpy as np
import pytest
import quiz
from nbformat import from_dict
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_notebook, new_output
from own_sets import answer, plain_test
from running import given, marks, runner

from course_lib.checks import Problem, removals
from course_lib.teaching import notebooks
from course_lib.teaching.grading import (
    newer_syntax,
    overwritten,
    printouts,
    solved,
    worked_for_them,
)
from course_lib.teaching.grading.marking_run import run_for_marks
from course_lib.teaching.grading.rebuild import blank_form, rebuild
from course_lib.teaching.packed_checks import packed

FORM = blank_form(new_notebook(cells=quiz.cells(set_up="import math, numpy as np")))
ANSWER, CHECK = 2, 3
PASSED = new_output("stream", text="✓ size passes its visible check. The marks come from")
RAN = new_output("stream", text="")
NESTED = quiz.RIGHT + '\nprint(f"{ {"a": 1}["a"] }")'
STUB = "def size(x):\n    # see my own cell\n    raise NotImplementedError()"
needs_new_numpy = pytest.mark.skipif(hasattr(np, "trapz"), reason="this NumPy removes nothing")


def size(expression):
    return f"def size(x):\n    return {expression}"


def failed(message):
    return new_output("error", ename="CheckFailed", evalue=message, traceback=[])


def plain_form(test, set_up="import numpy as np", solution=None):
    cells = quiz.cells(set_up=set_up)
    cells[CHECK] = plain_test("size_test", test, 4)
    if solution:
        cells[ANSWER].source = quiz.SOLUTION.format(solution)
    return blank_form(new_notebook(cells=cells))


def graded(
    source, check=None, *, above="", below="", python=None, form=FORM, as_theirs=None, saw=""
):
    """The mark, and why it is held. If the `check` has an output, the cells above have run too."""
    work = from_dict(form)
    work.cells[ANSWER].source = source or form.cells[ANSWER].source
    work.cells[CHECK].source = as_theirs or packed(form.cells[CHECK].source)
    work.metadata.language_info = from_dict({"version": python})
    work.cells[ANSWER].outputs = [new_output("stream", text=saw)] if saw else []
    if check:
        work.cells[CHECK].outputs = [check]
        work.cells[ANSWER].execution_count = work.cells[CHECK].execution_count = 1
    work.cells.insert(CHECK + 1, code(below) if isinstance(below, str) else below)
    work.cells.insert(ANSWER, code(above, execution_count=1 if check else None))
    worked_for_them.attach(notebook := rebuild(work, form), work, form)
    run_for_marks(notebook, runner(), None)
    return marks(notebook)[0], solved.doubt(next(filter(notebooks.is_test, notebook.cells)))


@needs_new_numpy
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (size("np.trapz([abs(x), abs(x)])"), "numpy.trapz"),
        ("from numpy import trapz\n" + size("trapz([abs(x), abs(x)])"), "numpy.trapz"),
        (size("float(np.abs([x]))"), "an array of one element"),
        (
            "def size(x):\n    a = np.ones(1)\n    a[0] = np.abs([x])\n    return a[0]",
            "one element",
        ),
    ],
)
def test_what_an_older_numpy_allows_is_held(source, cause):
    mark, doubt = graded(source)
    assert mark == 0 and cause in doubt


@pytest.mark.parametrize(
    ("source", "check"),
    [
        (size("math.fabs(np.array([x, x]))"), None),
        ("def size(x):\n    a = np.ones(1)\n    a[0] += np.abs([x, x])", None),
        (size("np.absolut(x)"), None),
        (size("np.trapz(x)"), failed("AttributeError: module 'numpy' has no attribute 'trapz'")),
        (size("x if x > 0 else 1 / 0"), PASSED),
        (size("x"), PASSED),
        (size("abs(x"), None),
        ("import absent\n" + size("absent.size(x)"), None),
        (STUB, PASSED),
        ("import course_lib as cl\n" + size("cl.Beta(1, 1).a"), PASSED),
    ],
)
def test_a_slip_is_final(source, check):
    mark, doubt = graded(source, check)
    assert mark < 4 and not doubt


def test_newer_syntax_is_held_even_if_an_earlier_version_is_tested():
    mark, doubt = graded(NESTED, above=quiz.HALF_RIGHT)
    assert mark == 4 or "newer than the grader's Python" in doubt


def test_an_unknown_syntax_error_is_held_only_if_their_python_may_be_newer():
    assert "SyntaxError" in graded(size("abs?(x)"), failed("wrong"), python="3.99.0")[1]
    assert graded(quiz.HALF_RIGHT, PASSED, above="x = (", python="3.11.2") == (1, "")


def test_a_package_that_they_had_is_held():
    assert "imports absent" in graded("import absent\n" + size("absent.f(x)"), failed("wrong"))[1]


def test_an_import_in_a_later_cell_is_named_and_held():
    mark, doubt = graded(size("fabs(x)"), PASSED, below="from math import fabs")
    assert mark == 0 and "needs fabs, from the later cell that starts 'from math" in doubt


@pytest.mark.parametrize("form", [FORM, plain_form("assert size(2) == 2")])
def test_a_wrong_value_is_held_only_if_the_present_check_passed(form):
    assert "passed in the saved notebook" in graded(size("-x"), PASSED, form=form)[1]
    other = packed(form.cells[CHECK].source.replace("2", "0"))
    assert graded(size("-x"), PASSED, form=form, as_theirs=other)[1] == ""


def test_less_partial_credit_than_they_saw_is_held():
    form = plain_form("2 * (size(1) == 1) + 2 * (size(-1) == 1)")
    for seen, is_held in [("4", True), ("2", False)]:
        shown = new_output("execute_result", data={"text/plain": seen})
        mark, doubt = graded(size("x"), shown, form=form)
        assert (mark, bool(doubt)) == (2, is_held)


HIDDEN = "### BEGIN HIDDEN TESTS\nassert ys == [2]\n### END HIDDEN TESTS"


@pytest.mark.parametrize(
    ("source", "above", "is_held"),
    [
        ("import absent\nys = [2]", "", True),
        ("ys = [3]", "[].gone()", True),
        ("ys[0] *= deleted", "", True),
        ("ys = [k]", "k = 1\nk += deleted", True),
        ("ys.pop()", "ys.append(deleted)", True),
        ("ys = [3]", "z = deleted\nnp.sum(z)", True),
        ("ys = [3]\nprint(ys, deleted)", "", True),
        ("ys = [3]", "import absent\nopen('mine.csv', 'w').close()", True),
        ("ys = [3]", "import absent\nimport os", False),
        ("ys = [3]", "from google.colab import drive\ndrive.mount('/content/drive')", False),
        ("ys = [3] * os.EX_OK", "import absent\nimport os", True),
        ("ys = [3]", "import course_lib as cl\ncl.Beta(1, 1)", False),
        (None, "import absent", False),
        (None, "import absent\nys[0] = 2", True),
    ],
)
def test_a_cell_that_ran_only_for_them_holds_what_a_plain_test_lost(source, above, is_held):
    form = plain_form(HIDDEN, "import numpy as np\nys = [1]", "ys = [2]")
    mark, doubt = graded(source, RAN, above=above, form=form)
    assert (mark, "it ran in the saved notebook" in doubt, bool(doubt)) == (0, is_held, is_held)


def raised(kind, line=1):
    arrow = f"\x1b[0;32m----> {line}\x1b[0;31m \x1b[0mcode"
    return new_output("error", ename=kind, evalue="", traceback=[arrow])


def ran(source, *outputs):
    return code(source, execution_count=1, outputs=list(outputs))


def test_a_disagreement_below_a_plain_test_holds_it():
    form = plain_form(HIDDEN.replace("ys", "size(2)"))
    assert "'size(1)' raised" in graded(size("[].gone()"), RAN, below=ran("size(1)"), form=form)[1]
    assert graded(size("[].gone()"), RAN, below="size(1)", form=form) == (0, "")


@pytest.mark.parametrize("points", [0, 1])
def test_a_visible_test_that_disagrees_holds_the_hidden_one(points):
    form = plain_form(HIDDEN.replace("ys", "size(2)"))
    form.cells.insert(CHECK, plain_test("seen", "assert size(2)", points))
    work = from_dict(form)
    work.cells[ANSWER].source, work.cells[CHECK].execution_count = size("[].gone()"), 1
    worked_for_them.attach(notebook := rebuild(work, form), work, form)
    run_for_marks(notebook, runner(), None)
    assert "'seen' passed in the saved notebook" in solved.doubt(notebook.cells[CHECK + 1])


@pytest.mark.parametrize("test", ["assert ys == [2]", HIDDEN])
def test_a_variable_that_is_set_below_its_test_is_no_blank(test):
    form = plain_form(test, solution="ys = [2]")
    assert graded(None, RAN, below=ran("ys = [2]"), form=form)[1]
    assert graded(None, RAN, below=ran("zs = [2]"), form=form) == (0, "")


@pytest.mark.parametrize(
    ("error", "is_held"),
    [
        (raised("NotImplementedError"), True),
        (raised("AttributeError", line=2), True),
        (raised("AttributeError"), False),
    ],
)
def test_a_saved_error_excuses_only_the_same_one(error, is_held):
    form = plain_form(HIDDEN, "ys = [1]", "ys = [2]")
    assert bool(graded("ys.pop()", below=ran("ys.gone()\nys.x", error), form=form)[1]) == is_held


def test_a_check_that_failed_for_them_excuses_only_the_same_error():
    assert "had no such error" in graded(size("[].gone()"), failed("✗ size fails on two."))[1]
    assert graded(size("[].gone()"), failed("AttributeError: no gone")) == (0, "")
    form = plain_form("assert size(2) == 2")
    assert graded(size("-x"), raised("AssertionError"), form=form) == (0, "")


def test_a_name_that_only_hidden_inputs_need_is_held_if_they_had_it():
    source = size("x if x > 0 else fabs(x)")
    assert "had fabs" in graded(source, PASSED, below=ran("from math import fabs"))[1]
    assert graded(source, PASSED, below=ran("from math import sin")) == (1, "")


@pytest.mark.parametrize(
    "cell",
    [
        "import os\nos.chdir('/content/drive/MyDrive')\nimport numpy as np\nscale = 1",
        "%reset -f\n%debug\n!git clone theirs\nscale = 1",
        "scale = 1\nname = input()\nd = np.loadtxt('mine.txt')\nnp.random.gone()",
    ],
)
def test_a_wrong_value_is_final_beside_a_cell_that_the_function_does_not_need(cell):
    assert graded(size("scale * np.float64(x)"), PASSED, above=cell) == (1, "")


@pytest.mark.parametrize("line", ["scale = np.loadtxt('mine.txt')", "scale = !make scale"])
def test_a_global_that_a_helper_reads_is_held(line):
    helper = "def scaled(x):\n    return x if x > 0 else x * len(scale)\nscale = [1]"
    assert graded(size("scaled(x)"), PASSED, above=f"{helper}\n{line}")[1]


def test_a_file_that_a_skipped_command_may_have_made_is_held():
    source = size("float(open('theirs/size.txt').read())")
    assert "skipped !git" in graded(source, above="!git clone theirs")[1]
    assert graded(source) == (0, "")


@needs_new_numpy
def test_a_removed_name_is_held_though_a_test_catches_it():
    form = plain_form("try:\n    mark = size(4)\nexcept Exception:\n    mark = 0\nmark")
    assert "numpy.trapz" in graded(size("np.trapz([x, x])"), form=form)[1]
    assert "numpy.trapz" in graded(size("0"), above="np.trapz", form=form)[1]
    assert graded(size("np.absolut(x)"), form=form) == (0, "")
    either = "try:\n    np.trapz\nexcept AttributeError:\n    assert size(1) == 1"
    assert graded(size("0"), form=plain_form(either)) == (0, "")


@pytest.mark.parametrize(
    "source",
    [
        'f"{r["low"]:.2f}"',
        "f'{'\\n'.join(rows)!r:>{widths['a']}} {{'",
        'f"{f"{x = }"}" "more"',
        'f"{x +\n 1}"',
        "%time x = 1\ntype Pair[T] = tuple[T, T]",
        "def first[T: list[int]](x: T): ...",
    ],
)
def test_newer_syntax_is_told_from_a_slip(source):
    """Python 3.13 accepts each, magics aside."""
    assert newer_syntax.is_newer(source) == (sys.version_info < (3, 12))
    assert not newer_syntax.is_newer(source + "\nx = (")


@pytest.mark.parametrize("source", ['f"{x"', 'f"{x y}"', 'f"{}"', 'f"x}"', 'f"{x!2f}"', '"a"b"'])
def test_a_broken_string_is_not_newer_syntax(source):
    assert not newer_syntax.is_newer(source)


@pytest.mark.parametrize("place", ["above", "below"])
@pytest.mark.parametrize(
    "stub",
    [
        STUB,
        'def size(x):\n    """Mine is nearby."""\n    ...',
        "def size(x):\n    # nothing but a comment",
        "%%time\ndef size(x: float):\n    pass\nprint('see my own cell')",
    ],
)
def test_a_stub_gives_way_to_the_answer(stub, place):
    assert graded(stub, **{place: quiz.RIGHT}) == (4, "")


def test_the_rest_of_a_stubs_cell_still_runs():
    assert graded(f"from math import fabs\n{STUB}", above=size("fabs(x)")) == (4, "")


def test_not_answered_is_held_if_the_function_is_written_too():
    begun = "def size(x):\n    y = x\n    raise NotImplementedError()"
    assert "not answered" in graded(begun, below=quiz.RIGHT)[1]
    assert "not answered" in graded(f"{quiz.RIGHT}\n{STUB}")[1]
    assert graded(begun, below=STUB) == (0, "")


@pytest.mark.parametrize("category", [DeprecationWarning, RuntimeWarning])
def test_a_check_tells_of_a_deprecation(category, capsys):
    def size(x):
        warnings.warn("`trapz` is deprecated", category, stacklevel=1)
        return x

    problem = Problem("size", {"size": size}, reread={})
    problem.example("two", dict(x=2.0), 2.0)
    with pytest.warns(category):
        problem.result()
    assert (removals.ADVICE in capsys.readouterr().out) == (category is DeprecationWarning)


def test_a_package_that_the_answer_does_not_use_holds_nothing():
    hosted = "from google.colab import drive\ndrive.mount('/content/drive')"
    assert graded(size("x"), PASSED, above=hosted) == (1, "")
    mark, doubt = graded(size("drive.size(x)"), RAN, above=hosted)
    assert mark == 0 and "google" in doubt


@pytest.mark.parametrize(
    "helper",
    [
        "C = {'k': 0}\ndef fill():\n    C['k'] = math.no_longer_there()\nfill()",
        "C = {'k': 0}\ndef fill(d):\n    d['k'] = math.no_longer_there()\nprint(fill(C))",
        "def fill():\n    global C\n    C = {'k': math.no_longer_there()}\nfill()",
    ],
)
def test_any_failed_call_may_have_changed_a_variable_that_the_function_reads(helper):
    mark, doubt = graded(size("x if x > 0 else -x * C['k']"), PASSED, above=helper)
    assert mark == 1 and "ran in the saved notebook" in doubt


@pytest.mark.parametrize(
    ("constant", "is_held"),
    [
        ("k = 1 / 2", False),
        ("k, j = -1e9, np.log(2 * np.pi)", False),
        ("k = np.ones(1)", True),
        ("k = np.random.gamma(2)", True),
        ("ks = [1]\nk = max(ks)", True),
    ],
)
def test_a_computed_constant_is_no_state(constant, is_held):
    below = ran("np.loadtxt('mine.csv')")
    assert bool(graded(f"{constant}\n{size('x + 0 * k')}", below=below)[1]) == is_held


def hidden(visible, rest):
    return f"{visible}\n### BEGIN HIDDEN TESTS\n{rest}\n### END HIDDEN TESTS"


def test_a_check_that_fails_only_in_the_graded_run_is_held():
    form = plain_form(hidden("assert size(-1) == 1", "pass"), "ys = [1]")
    form.cells.insert(CHECK + 1, form.cells[CHECK])
    form.cells[CHECK] = plain_test("first", hidden("pass", "print(ys.append(2))"), 1)
    work = from_dict(form)
    work.cells[ANSWER].source, work.cells[CHECK + 1].execution_count = size("abs(x) * len(ys)"), 1
    worked_for_them.attach(notebook := rebuild(work, form), work, form)
    run_for_marks(notebook, runner(), None)
    assert "passed in the saved notebook" in solved.doubt(notebook.cells[CHECK + 1])


@pytest.mark.parametrize("change", ["assert ks.pop() == 1", "list.clear(ks)"])
def test_a_variable_of_theirs_that_a_hidden_call_changes_is_held(change):
    form = plain_form(hidden("pass", f"{change}\nassert size(3) == 3"))
    assert "changes ks" in graded("ks = [1]\n" + size("abs(x) * len(ks)"), form=form)[1]


def test_a_variable_of_theirs_that_a_hidden_test_overwrites_is_held():
    form = plain_form(hidden("pass", "for n in [2]:\n    assert all(size(k) == k for k in [3])"))
    assert "changes n" in graded("n = 1\n" + size("abs(x) * n"), form=form)[1]
    assert graded("n = k = 2\n" + size("abs(x) * k"), form=form) == (0, "")
    form = plain_form(hidden("pass", "from math import sqrt\nassert size([4]) == 2"))
    assert "changes sqrt" in graded("from numpy import sqrt\n" + size("sqrt(x)"), form=form)[1]
    assert graded("from math import sqrt\n" + size("sqrt(x)"), form=form) == (0, "")


@pytest.mark.parametrize(
    ("below", "is_held"),
    [
        (ran("from math import *"), True),
        (code("from math import *"), False),
        (ran("%time fabs = abs"), True),
        (ran("def f():\n    global fabs\n    fabs = abs\nf()"), True),
        (ran("from math import fabs\n1 / 0", raised("ZeroDivisionError", line=2)), True),
        (ran("1 / 0\nfrom math import fabs", raised("ZeroDivisionError")), False),
    ],
)
def test_a_name_from_any_later_statement_that_ran_is_held(below, is_held):
    assert bool(graded(size("x if x > 0 else fabs(x)"), PASSED, below=below)[1]) == is_held


def test_a_misspelt_name_is_final_below_an_import_of_everything():
    assert graded(size("x if x > 0 else fbas(x)"), PASSED, above="from math import *") == (1, "")


@pytest.mark.parametrize("line", ["from mine import size", "%run mine.py"])
def test_a_blank_is_held_if_a_file_of_theirs_may_have_filled_it(line):
    work = from_dict(FORM)
    work.cells.insert(CHECK, ran(line))
    worked_for_them.attach(notebook := rebuild(work, FORM), work, FORM)
    run_for_marks(notebook, runner(), None)
    assert "it ran in the saved notebook" in solved.doubt(notebook.cells[CHECK + 1])


def shown(warning, file="/tmp/ipykernel_7/12.py"):
    return new_output("stream", name="stderr", text=f"{file}:2: {warning}\n  code\n")


WARNS = "import warnings\ndef size(x):\n    warnings.warn('old', {})\n    return x"


@pytest.mark.parametrize("form", [FORM, plain_form(hidden("pass", "assert size(-1) == 1"))])
def test_a_warning_about_versions_is_held_unless_they_had_it_too(form):
    source = WARNS.format("DeprecationWarning")
    assert "a package's version" in graded(source, form=form)[1]
    assert not graded(source, form=form, below=ran("1", shown("DeprecationWarning: old")))[1]
    assert not graded(WARNS.format("RuntimeWarning"), form=form)[1]


def test_a_warning_that_cannot_reach_the_test_holds_nothing():
    warns = "import warnings\nwarnings.warn('old', FutureWarning)"
    form = plain_form(hidden("pass", "assert size(-1) == 1"))
    assert graded(size("x"), above=warns) == (1, "")
    assert graded(size("x"), below=warns, form=form) == (0, "")
    assert graded(size("x"), form=plain_form("assert size(-1) == 1", warns)) == (0, "")
    with warnings.catch_warnings(action="ignore"):
        assert graded(size("x") + "\nlabel = '\\sigma'", form=form) == (0, "")


def test_a_chained_assignment_is_held_though_warnings_are_ignored():
    if int(pytest.importorskip("pandas").__version__.partition(".")[0]) < 3:
        pytest.skip("this pandas carries out the assignment")
    set_up = "import pandas, warnings\nwarnings.simplefilter('ignore')"
    form = plain_form(hidden("pass", "assert df.v[0] == 2"), set_up)
    source = "df = pandas.DataFrame({'v': [1]})\ndf['v'][0] = 2"
    assert "df['v'][0] = 2" in graded(source, form=form)[1]


@pytest.mark.parametrize(("file", "is_held"), [("12.py", True), ("site-packages/a.py", False)])
def test_a_change_that_was_only_foretold_for_them_is_held(file, is_held):
    form = plain_form(hidden("pass", "assert size(-1) == 1"))
    assert bool(graded(size("x"), shown("FutureWarning: soon", file), form=form)[1]) == is_held


def test_a_check_that_was_formatted_or_added_to_is_evidence():
    form = plain_form("assert size(2)==2,'no'")
    for theirs in ('assert size(2) == 2, "no"', 'assert size(2) == 2, "no"  # mine\nassert 1'):
        assert "passed in the saved" in graded(size("-x"), PASSED, form=form, as_theirs=theirs)[1]


@pytest.mark.parametrize(
    "catching",
    [
        "try:\n    mark = size(-4)\nexcept Exception:\n    pass",
        "from contextlib import suppress\nwith suppress(Exception):\n    mark = size(-4)",
        "import unittest\ndef test():\n    assert size(-4) == 4\n"
        "mark = 4 * unittest.FunctionTestCase(test).run().wasSuccessful()",
    ],
)
def test_an_error_that_a_test_catches_counts_as_if_raised(catching):
    form = plain_form(hidden("pass", f"mark = 0\n{catching}\nmark"))
    assert "had fabs" in graded(size("fabs(x)"), form=form, below=ran("from math import fabs"))[1]
    source = "def size(x):\n    import absent"
    assert "imports absent" in graded(source, RAN, form=form)[1]
    assert graded(size("fbas(x)"), RAN, form=form) == (0, "")


def test_an_error_that_a_test_expects_holds_nothing():
    form = plain_form(
        hidden("try:\n    size('a')\nexcept TypeError:\n    pass", "assert size(-1) > 0")
    )
    assert graded(size("+x"), RAN, form=form) == (0, "")


@pytest.mark.parametrize(
    ("test", "source", "names"),
    [
        ("xs = [1]", "xs = sorted(xs)\nv = xs[0]", {"xs"}),
        ("for n in [1]: pass", "n += 1\nv = n", {"n"}),
        ("xs.append(1)", "v = []\nv.extend(xs)", {"xs"}),
        ("xs[0] = 1\ndel n", "v = xs[n]", {"xs", "n"}),
        ("for n in [1]: pass", "for n in xs:\n    v = n", set()),
        ("import numpy as np\nnp.testing.assert_equal(xs, 1)", "v = np.sum(xs)", set()),
    ],
)
def test_names_that_a_hidden_part_changes(test, source, names):
    cells = [given("import numpy as np\nxs, n = [2], 0"), plain_test("t", hidden("pass", test), 1)]
    cells += [answer("a", source), plain_test("u", "assert v", 1)]
    assert overwritten.used_for(cells[-1], cells) == names


def test_a_name_that_the_solution_too_takes_from_a_hidden_part_holds_nothing():
    form = plain_form(hidden("pass", "k = 2\nassert size(1) == 2"), "k = 1")
    solution = from_dict(form)
    solution.cells[ANSWER].source = size("k * x")
    assert "changes k" in graded(size("k + x"), form=form)[1]
    assert graded(size("k + x"), form=solved.stamped(form, solved.learn(solution))) == (0, "")


@pytest.mark.parametrize(
    ("source", "saw", "is_held"),
    [
        ("ys = [3]\nprint(ys)", "[2]\n", True),
        ("ys = [3]\nys", "[3]\n", False),
        ("ys = [3 + np.random.rand()]\nprint(ys)", "[3]\n", False),
    ],
)
def test_another_printout_is_a_disagreement(source, saw, is_held):
    form = plain_form(HIDDEN, solution="ys = [2]")
    assert ("another result" in graded(source, saw=saw, form=form)[1]) == is_held


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        ("[np.float64(0.30000001), np.True_]", "[0.3,\n True]", True),
        ("0  a\ndtype: object", "0  a\ndtype: str", True),
        ("<Figure size 640x480 with 1 Axes>\nint", "<a plot>\n<class 'int'>", True),
        ("{'a', 'b'}", "{'b', 'a'}", True),
        ("['name']", "[]", False),
        ("2  0.0", "2 -3.0", False),
    ],
)
def test_printouts_are_compared_but_for_their_style(one, other, is_alike):
    assert printouts.is_alike(one, other) == is_alike


@pytest.mark.parametrize(
    ("source", "is_held"),
    [
        (size("math.later(x)"), True),
        ("from itertools import later\n" + size("later(x)"), True),
        ("import statistics as st\n" + size("st.mean([x], later=1)"), True),
        ("from pathlib import Path\n" + size("Path().later()"), True),
        (size("np.sum(x, later=1)"), False),
        (size("x.later()"), False),
    ],
)
def test_what_a_newer_standard_library_may_have_is_held(source, is_held):
    assert bool(graded(source, python="3.99.0")[1]) == is_held
    assert graded(source, python="3.11.2") == (0, "")


@pytest.mark.parametrize(("rest", "is_told"), [("ys = [9]", True), ("zs = [9]", False)])
def test_a_marker_is_told_of_output_that_a_hidden_test_has_altered(rest, is_told):
    work = from_dict(form := plain_form(hidden("pass", rest)))
    work.cells[ANSWER].source = "ys = [2]"
    work.cells.append(code("print(ys)", outputs=[new_output("stream", text="[2]\n")]))
    worked_for_them.attach(notebook := rebuild(work, form), work, form)
    run_for_marks(notebook, runner(), None)
    assert ("another result" in str(worked_for_them.notes_for_markers(notebook.cells))) == is_told
