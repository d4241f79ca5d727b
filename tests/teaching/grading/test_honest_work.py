"""Right answers that are written in unexpected ways, and the causes that are named for others."""

import json
from textwrap import indent

import pytest
from nbformat.v4 import new_code_cell
from support import CONTAINED, ROOT, attempt

from course_lib.checks.reference import uses_reference
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate
from course_lib.teaching.grading.grade import grade
from course_lib.teaching.grading.judge import Runner, Settings
from course_lib.teaching.grading.rebuild import blank_form, rebuild
from course_lib.teaching.grading.sandbox.process import Limits
from course_lib.teaching.returning.feedback import write_feedback

COURSE = Course(ROOT)
# The introduction, the imports, and the question, answer and test of bayes_rule, worth 3.
FORM = blank_form(notebooks.read_notebook(COURSE.notebook("source", "ps2")))
del FORM.cells[5:]
RIGHT = simulate.model_answers(COURSE, "ps2")["bayes_rule"]
HELPER = RIGHT.replace("def bayes_rule", "def helper")
CALLS_HELPER = "def bayes_rule(*given):\n    return helper(*given)"


@pytest.fixture(scope="module")
def one_problem():
    """Gives the marks, the notes and the hints for an answer below some cells."""
    limits = Limits(seconds=4, memory_mb=300, disk_mb=8)
    runner = Runner(Settings(ROOT, "a secret", limits, CONTAINED))

    def graded(*cells, check=lambda test: test):
        submitted = notebooks.read_notebook(COURSE.notebook("release", "ps2"))
        del submitted.cells[5:]
        submitted.cells[4].source = check(submitted.cells[4].source)
        if cells:
            submitted.cells[3].source = cells[-1]
            submitted.cells[3:3] = map(new_code_cell, cells[:-1])
        runner.run(notebook := rebuild(submitted, FORM))
        parts = notebooks.report(notebook.cells[-1])["parts"]
        marks = sum(part["marks"] for part in parts if part["passed"])
        return marks, notebooks.notes(notebook), " ".join(part["hint"] for part in parts)

    return graded


def starting_with(body):
    head, _, rest = RIGHT.partition("\n")
    return f"{head}\n{indent(body, '    ')}\n{rest}"


WAYS = {
    "module": [
        f"%%writefile mine.py\nimport numpy as np\n{HELPER}",
        "from mine import helper",
        CALLS_HELPER,
    ],
    "appended": [
        "%%writefile 'mine.py'\nimport numpy as np",
        "%%writefile -a mine.py\n" + HELPER,
        "%run mine.py",
        CALLS_HELPER,
    ],
    "package": [
        "import absent",
        "!mkdir -p tools/deep",
        f"%%file tools/deep/mine.py\nimport numpy as np\n{HELPER}",
        "from tools.deep.mine import helper\n" + CALLS_HELPER,
    ],
    "time": [HELPER, "def bayes_rule(*given):\n    %time both = helper(*given)\n    return both"],
    "time-value": [HELPER, "def bayes_rule(*given):\n    x = %time helper(*given)\n    return x"],
    "folders": [
        starting_with(
            "import os, shutil\nos.makedirs('figs/a')\nnp.save('figs/a/x', prior)\n"
            "shutil.move('figs/a/x.npy', 'x.npy')\nshutil.rmtree('figs')"
        )
    ],
    "copies": [
        starting_with(
            "import shutil\nnp.memmap('a', mode='w+', shape=3).flush()\n"
            "shutil.copy('a', 'b'), shutil.copy2('b', 'c')"
        )
    ],
    "display": [
        starting_with(
            "from matplotlib_inline.backend_inline import set_matplotlib_formats\n"
            "set_matplotlib_formats('svg')\ndisplay(0, display_id=True).update(1)"
        )
    ],
    "data": ["import course_lib as cl", starting_with("cl.datasets.load_engel()")],
}


@pytest.mark.parametrize("way", WAYS)
def test_full_marks_and_no_remark(one_problem, way):
    assert one_problem(*WAYS[way])[:2] == (3, [])


@pytest.mark.parametrize(
    ("imports", "call", "refused"),
    [
        ("import course_lib", "course_lib.datasets.load_engel()", False),
        ("import course_lib as cl", "[cl.datasets.load_engel() for _ in x]", False),
        ("import course_lib.datasets", "course_lib.datasets.load_engel()", False),
        ("import course_lib.datasets as data", "data.load_engel()", False),
        ("from course_lib import datasets", "datasets.load_engel()", False),
        ("from course_lib.datasets import load_engel", "load_engel()", False),
        ("import course_lib as cl", "cl.datasets.load_engel(), cl.ridge(x, x)", True),
        ("import course_lib.datasets", "course_lib.ridge(x, x)", True),
        ("import course_lib as cl", "getattr(cl, 'ridge')(x, x)", True),
        ("from course_lib import datasets, ridge", "ridge(x, x)", True),
        ("import course_lib.regression.linear as linear", "linear.ridge(x, x)", True),
    ],
)
def test_data_are_open_and_mathematics_is_not_in_any_style_of_import(imports, call, refused):
    for source in (f"{imports}\ndef f(x):\n    {call}", f"def f(x):\n    {imports}\n    {call}"):
        exec(source, namespace := {})
        assert uses_reference(namespace["f"]) == refused, source


@pytest.mark.parametrize(
    "check",
    [
        lambda test: f"{RIGHT}\n{test}",
        lambda test: f"{test}\n%matplotlib inline\n{RIGHT}",
        lambda test: test.replace("\nProblem.check", f"\n{RIGHT}\nProblem.check"),
        lambda test: RIGHT,
    ],
)
def test_an_answer_typed_in_the_check_cell(one_problem, check):
    marks, notes, _ = one_problem(check=check)
    assert marks == 3 and "typed in the test cell 'bayes_rule_test'" in notes[0]


def test_an_import_typed_in_the_check_cell(one_problem):
    marks, notes, _ = one_problem(starting_with("math.pi"), check=lambda t: f"import math\n{t}")
    assert (marks, len(notes)) == (3, 1)


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ("import time; time.sleep(99)", "ran out of time"),
        ("np.ones(10**9)", "ran out of memory"),
        ("import os; os._exit(1)", "crashed Python"),
        ("type Vector = list[", "SyntaxError in the grader's Python"),
        ("import google_colab\nfrom no_numba import jit\n@jit", "google_colab and no_numba"),
    ],
)
def test_the_first_cause_is_named(one_problem, trouble, cause):
    cells = [f"# Tools\n{trouble}\n{HELPER}", "second = helper", CALLS_HELPER]
    marks, (note,), hints = one_problem(*cells[:2], cells[2].replace("helper", "second"))
    assert marks == 0 and cause in note and "'# Tools'" in note and note in hints


def test_an_absent_package_that_the_answer_itself_imports(one_problem):
    _, (note,), _ = one_problem(starting_with("import no_torch"))
    assert "bayes_rule imports no_torch, which the grader lacks" in note


@pytest.mark.parametrize(
    "leak",
    [
        "__import__('x' + str(prior[0])[2:])",
        "raise NameError(f\"name 'x{str(prior[0])[2:]}' is not defined\")",
        "raise SyntaxError(prior)",
    ],
)
def test_no_hidden_input_gets_out_through_a_cause(one_problem, leak):
    marks, notes, hints = one_problem("from absent import *", starting_with(leak))
    assert marks == 0 and notes
    assert not any(map(str.isdigit, " ".join([*notes, hints])))


@pytest.mark.parametrize(
    "hoard",
    [
        "for i in range(5): os.makedirs(f'a/{i}'); open(f'a/{i}/f', 'w').write('x' * 1900000)",
        "for i in range(300): os.makedirs(f'a/{i}')",
        "for i in range(3000): os.mkdir('a'); os.chdir('a')",
    ],
)
def test_the_disk_limits_hold_in_folders_and_all_is_cleared(
    one_problem, hoard, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    marks, _, hints = one_problem(starting_with(f"import os\n{hoard}"))
    assert marks == 0 and hints.count("too many files") == 3
    assert list(tmp_path.iterdir()) == []


def test_the_cause_reaches_the_summary_the_feedback_and_check(course, run):
    answer = "def which_die(*given):\n    return no_torch.ones(1)"
    notebook = notebooks.parse_notebook(attempt(course, {"which_die": answer}), "ps1")
    notebook.cells.insert(2, new_code_cell("import no_torch"))
    picture = "![](data:image/png;base64," + "QUJD" * 999 + ") shows it."
    notebook.cells[-1].source = picture
    path = simulate.submit(course, "ps1", "ada", {})
    path.write_text(json.dumps(notebook))
    summary = str(grade(course, "ps1"))
    page = write_feedback(course, "ps1").pages[0].read_text("utf-8")
    for text in (summary, page, run(f"check '{path}'", 1)):
        assert "imports no_torch, which the grader lacks" in text
    assert "has a picture" in summary
    assert "QUJDQUJD" not in page and " shows it." in page
