"""A plain test whose check the sandbox would skip gives no mark."""

import pytest
from own_sets import Homework, answer, plain_test
from quiz import SOLUTION
from running import given, graded, notebook_of, problem

from course_lib.errors import CourseError
from course_lib.teaching.grading.skipped_checks import refuse

GIVEN = given(
    "files = !ls\ndef run():\n    out = !python mine.py\n    return out\nlines = run()\n"
    "n = !nproc\nn = 2\n!wget data.csv"
)


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("%%bash\ngrep -q 1 out.csv", "%%bash"),
        ("%%capture\n!pytest", "!pytest"),
        ("out = !cat errors.txt\nassert not out", "!cat"),
        ("out = %sx diff a b\nassert not out", "%sx"),
        ("!echo > out.csv\nwrite()\nassert open('out.csv').read()", "!echo"),
        ("for i in 1, 2:\n    %prun assert f(i)", "%prun"),
        ("assert not run()", "!python"),
        ("assert not lines", "!python"),
    ],
)
def test_a_check_that_would_be_skipped_is_named(source, named):
    with pytest.raises(CourseError, match=f"rests on {named},"):
        refuse(notebook_of([GIVEN, graded(source)]), None)


@pytest.mark.parametrize(
    "source",
    [
        "%matplotlib inline\n%load_ext autoreload\n%autoreload 2",
        "!pip install -q 'numpy>1' > /dev/null 2>&1\n!{sys.executable} -m pip install scipy",
        "!mkdir -p a\n!ls a\n%run mine\n%time f()\nt = %timeit -o f()",
        "%%timeit\nf()",
        "assert n % 2 != 1, '%sx'",
    ],
)
def test_other_magics_are_allowed_and_so_are_any_of_the_students(source):
    beside_a_problem = problem("x=1", "abs", before="!nvidia-smi")
    refuse(notebook_of([GIVEN, "out = !python mine.py", beside_a_problem, graded(source)]), None)


def test_such_a_set_is_not_released(released_quiz, tmp_path, capsys):
    homework = Homework.within(released_quiz, tmp_path / "course")
    cells = [answer("f", SOLUTION.format("f = abs")), plain_test("test", "%%bash\nfalse", 2)]
    homework.put({"hw.ipynb": cells})
    homework.run("release hw", status=2)
    assert "write the check in Python" in capsys.readouterr().err
