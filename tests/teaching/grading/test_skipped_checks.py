"""A plain test that rests on what the sandbox skips is refused, and no other."""

import pytest
from own_sets import Homework, answer, plain_test
from quiz import SOLUTION
from running import given, graded, marks, notebook_of, problem, run, runner
from support import CONTAINED

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading import skipped_checks, solved, worked_for_them
from course_lib.teaching.grading.sandbox import commands

GIVEN = """
import os, sys
files = !ls
print(files)
def run():
    out = !python mine.py
    return out
count = len(run())
open("out.csv", "w").write("stale")
"""


def tried(*tests, above=GIVEN):
    """The first cell is one that students may edit."""
    solution = run(above, "f = abs", *map(graded, tests))
    assert set(marks(solution)) == {2}
    blank = notebook_of([above, "", *map(graded, tests)])
    skipped_checks.refuse(skipped_checks.learn(solution, blank, runner().run, None))


@pytest.mark.parametrize(
    ("source", "named", "sign"),
    [
        ("%%bash\ngrep -q 1 out.csv", "%%bash", "may change"),
        ("!find . -name '*.csv' -delete\nassert open('out.csv').read()", "!find", "may change"),
        ("!cd out && rm -f absent\nassert f(1)", "!rm", "may change"),
        ("!rm -f log.{txt,csv}\nassert f(1)", "!rm", "may change"),
        ("out = %sx diff a b\nassert f(1) and not out", "!diff", "output"),
        ("assert f(1) and count == 0", "!python", "output"),
        ("!echo > out.csv\nassert f(1) and open('out.csv').read()", "!echo", "may change"),
        pytest.param(
            "assert f(1) and os.system('grep -q sum out.csv') != 0",
            "os.system",
            "status",
            marks=pytest.mark.skipif(not CONTAINED, reason="with no sandbox, it runs"),
        ),
    ],
)
def test_a_check_that_would_be_skipped_is_named(source, named, sign):
    with pytest.raises(CourseError, match=f"rest on .*{named}.* as .*{sign}"):
        tried(source)


def test_a_skip_above_a_test_that_a_blank_passes_is_named():
    with pytest.raises(CourseError, match=r"rest on !make.* as a blank"):
        tried("assert True", above="!make")


def test_other_commands_are_allowed():
    lines = [
        "!rm -f a",
        "%env X=1",
        "%prun -q f(2)",
        "%reset_selective -f b",
        "!ls",
        "!rm -f {f.__name__}",
    ]
    tried(*(f"assert f(1)\n{line}" for line in [*lines, "os.system('rm -f a');"]))


def test_free_marks_below_harmless_commands_are_allowed():
    above = (
        "%matplotlib inline\n!pip install -q 'numpy>1' > /dev/null 2>&1\n!python --version\n"
        "import sys\n!{sys.executable} -m pip install scipy\n!wget -q a.csv\ngpu = !nvidia-smi\n"
        "!rm -f absent\n!cp ~nobody_at_all/a .\n!pip install -q numpy | tail -1\n"
        "get_ipython().run_cell_magic('timeit', '', 'abs(1)')"
    )
    tried("assert True", above=above)


def test_marks_lost_after_a_skip_that_is_not_harmless_are_in_doubt():
    def doubt(theirs, name="log"):
        notebook = notebook_of([f"!touch log\n{theirs}", graded(f"open('{name}', 'x').close()")])
        notebook = solved.stamped(notebook, {"test": known})
        runner().run(notebook)
        worked_for_them.note_doubts(notebook, runner().run)
        skipped_checks.note_doubts(notebook)
        return solved.doubt(notebook.cells[-1])

    known = {"rests_on": "", "passes_without": []}
    assert "skipped !rm" in doubt("!rm log") and not doubt("!rm log", "other")
    assert "skipped !mkdir" in doubt("!mkdir -p out/{a,b}", "out/a/log")
    assert "rest on !find" in doubt(
        "def open(*_):\n    !find . -delete\n    return __import__('io').StringIO()"
    )
    assert "skipped !mkdir" in doubt("!cd . && mkdir new", "new/log")
    assert "skipped !unzip" in doubt("!unzip log", "e/log")
    assert not doubt("!unzip -qo bundle.zip\n%pip install -q --no-deps ./bayesian-learning")
    assert not doubt("!jupyter nbconvert --to pdf ps1.ipynb")
    everyday = (
        "!pip install a\n%load_ext b\n!wget c -O log\n!rm -r sample_data\n%history\n"
        "get_ipython().run_cell_magic('bash', '', 'pip install a\\nls')"
    )
    assert not doubt(everyday)


def test_a_skip_is_excused_only_as_the_solution_met_it():
    def notebook(answer):
        return notebook_of([answer, given("!git clean -f"), problem("x=1", "abs")])

    def doubt(answer):
        runner().run(work := solved.stamped(notebook(answer), known))
        worked_for_them.note_doubts(work, runner().run)
        return solved.doubt(work.cells[-1])

    runner().run(solution := notebook("f = abs\n!make a"))
    known = skipped_checks.learn(solution, notebook(""), runner().run, None)
    known["test"] |= solved.learn(solution)["test"]
    assert not doubt("f = lambda x: made\n!make a")
    assert "skipped !make," in doubt("f = lambda x: made\n!make b")
    assert "skipped !git," in doubt("!touch log\ndef f(x): return open('log', 'x') and x")
    assert not doubt("!make b\ndef f(x): raise NotImplementedError")


def test_a_cell_of_one_line_needs_no_percent_sign():
    lines = ["mkdir figs", "cd figs", "mkdir -p a", "cd ..", "pip install x", "ls", "time y = 1"]
    variables = ["rm = 5", "rm - 1", "run = 3"]
    check = graded("import os\nassert os.path.isdir('figs/a') and (y, _, run) == (1, 4, 3)")
    notebook = run(*lines, *variables, check, graded("pwd", "undefined"))
    assert marks(notebook) == [2, 0]
    assert not any(map(notebooks.first_error, notebook.cells[:-1]))


@pytest.mark.parametrize(
    "line",
    [
        "%xdel data",
        "%reset -f\nimport os",
        "%reset_selective -f ^data$",
        "del data; os.system('rm -f log')",
    ],
)
def test_a_test_can_clear_what_came_before(line):
    check = f"{line}\nassert 'data' not in globals() and os.path.exists('log') == {'%' in line}"
    assert marks(run("import os\ndata = [1]\n!touch log", graded(check))) == [2]


@pytest.mark.parametrize(
    ("cell", "is_kept"),
    [(given("!rm a"), False), (given("!rm a\n!wget a"), True), ("!rm a", True)],
)
def test_a_file_that_may_be_fetched_again_is_not_removed(cell, is_kept):
    test = graded(f"import os\nassert os.path.exists('a') == {is_kept}")
    assert marks(run("!touch a", cell, test)) == [2]


@pytest.mark.parametrize(
    ("script", "line", "check"),
    [
        ("seen = 'mine' in globals()", "s.py", "not seen"),
        ("seen = mine", "-i s", "seen == 1 and __name__ == '__main__'"),
        ("seen = sys.argv", "s.py -i 'a b'", "seen == ['s.py', '-i', 'a b'] != sys.argv"),
        ("seen = __name__; sys.exit(0)", "s.py", "seen == '__main__'"),
    ],
)
def test_a_script_runs_as_in_ipython(script, line, check):
    written = f"%%writefile s.py\nimport sys\n{script}"
    assert marks(run("mine = 1", written, graded(f"%run {line}\nassert {check}"))) == [2]


def test_no_command_changes_a_file_outside_the_folder(tmp_path):
    (inside := tmp_path / "work").mkdir()
    (outside := tmp_path / "kept").write_text("as it was")
    (inside / "a").touch()
    for line in ["rm -r {0}/../kept {0}", "mv {0}/../kept {0}", "cp {0}/a {0}/../kept"]:
        commands.carry_out(line.format(inside).split(), inside)
    assert outside.read_text() == "as it was" and (inside / "a").exists()


def test_such_a_set_is_not_released_but_is_graded_if_it_is_out(
    released_quiz, tmp_path, capsys, monkeypatch
):
    homework = Homework.within(released_quiz, tmp_path / "course")
    cells = [answer("f", SOLUTION.format("f = abs")), plain_test("test", "%%bash\nfalse", 2)]
    homework.put({"hw.ipynb": cells})
    homework.run("release hw", status=2)
    assert "write that step in Python" in capsys.readouterr().err
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(skipped_checks, "refuse", lambda _: None)
        homework.run("release hw")
    work = homework.work("hw", f="f = abs").decode()
    homework.put({"hw.ipynb": work}, homework.root / "submitted/ann/hw")
    homework.run("grade hw")
    assert "seems to rest on %%bash" in homework.total("ann")
