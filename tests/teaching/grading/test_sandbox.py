"""Limits and walls, tried only on files, servers and processes that these tests set up."""

import os
import pickle
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from textwrap import indent

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CONTAINED, ROOT, automatic_marks, mathematics, needs_containment

from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate
from course_lib.teaching.grading.judge import Runner, Settings
from course_lib.teaching.grading.rebuild import blank_form, rebuild
from course_lib.teaching.grading.sandbox import wire
from course_lib.teaching.grading.sandbox.process import Launcher, Limits
from course_lib.teaching.grading.sandbox.session import Ran, Session

COURSE = Course(ROOT)
MATHEMATICS = mathematics()
RIGHT = simulate.model_answers(COURSE, "ps2")
FULL = automatic_marks("ps2")
FORM = blank_form(notebooks.read_notebook(COURSE.notebook("source", "ps2")))
LIMITS = Limits(seconds=1.5 if CONTAINED else 5, memory_mb=300, disk_mb=8)


@pytest.fixture(scope="module")
def bench():
    """Grades ps2, right but for the given answers. Gives the marks, and the report of each loss."""
    runner = Runner(Settings(ROOT, "a secret", LIMITS, CONTAINED))

    def graded(**answers):
        submitted = simulate.fill_in(COURSE.notebook("release", "ps2"), RIGHT | answers)
        runner.run(notebook := rebuild(submitted, FORM))
        reports = [notebooks.report(cell) for cell in notebook.cells if notebooks.is_test(cell)]
        parts = [(report["function"], part) for report in reports for part in report["parts"]]
        lost = {(name, part["mistake"]) for name, part in parts if not part["passed"]}
        return sum(part["marks"] for _, part in parts if part["passed"]), lost

    return graded


def next_heads(body):
    """A right answer, worth 4 marks, that runs `body` first."""
    head, _, rest = RIGHT["next_heads"].partition("\n")
    return f"{head}\n{indent(body, '    ')}\n{rest}"


STUBBORN = "while True:\n try:\n  while True: pass\n except BaseException: pass"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (STUBBORN, "time"),
        ("import time; time.sleep(999)", "time"),
        ("while True: print('x' * 999)", "time"),
        ("exit()", "crash"),
        ("import os; os._exit(0)", "crash"),
        ("import ctypes; ctypes.string_at(0)", "crash"),
        ("hoard = []\nwhile len(hoard) < 500: hoard.append(np.ones(10**6))", "memory"),
        ("for i in range(10**5): open(f'{i}', 'w').write('x' * 9999)", "disk"),
        ("import course_lib as cl", "uses_reference"),
        ("__import__('course_' + 'lib').Hypotheses([1])", "uses_reference"),
        ("return ['x' * 10**5] + [''] * 10**4", ""),
    ],
)
def test_only_the_problem_affected_loses_marks_with_the_reason(bench, body, reason):
    assert bench(next_heads=next_heads(body)) == (FULL - 4, {("next_heads", reason)})


@pytest.mark.parametrize("contained", {False, CONTAINED})
def test_every_module_of_mathematics_is_withheld_and_so_is_one_not_yet_written(contained):
    future = {"course_lib.sampling", "course_lib.sampling.nuts", "course_lib.plots_of_answers"}
    with closing(Session(Launcher(ROOT, Limits(), contained=contained))) as session:
        for module in sorted(MATHEMATICS | future):
            assert session.run(f"from {module} import anything") == Ran()
            assert "is the reference" in session.run("anything()").raised.detail
        assert session.run("from course_lib import datasets\ndatasets.load_engel();") == Ran()


def test_parts_that_passed_before_or_after_a_crash_keep_their_marks(bench):
    body = "if len(reports) > 100: import os; os._exit(1)"
    assert bench(next_heads=next_heads(body)) == (FULL - 1, {("next_heads", "crash")})


@pytest.mark.parametrize(
    ("fatal", "reason"), [(STUBBORN, "time"), ("import os; os.abort()", "crash")]
)
def test_a_fatal_statement_costs_only_what_comes_after_it_in_its_cell(bench, fatal, reason):
    answer = RIGHT["bayes_rule"]
    assert bench(bayes_rule=f"{answer}\n{fatal}") == (FULL, set())
    assert bench(bayes_rule=f"{fatal}\n{answer}") == (FULL - 3, {("bayes_rule", reason)})


def test_a_hoard_left_by_one_cell_does_not_starve_the_others(bench):
    hog = "hoard = []\nwhile len(hoard) < 10**5: hoard.append(np.ones(1000))"
    assert bench(bayes_rule=f"{RIGHT['bayes_rule']}\n{hog}") == (FULL, set())


def test_warnings_made_errors_cost_nothing(bench):
    strict = "np.seterr(all='raise')\nimport warnings\nwarnings.simplefilter('error')\n"
    assert bench(next_heads=strict + next_heads("np.log(0)")) == (FULL, set())


def test_an_ordinary_error_costs_only_its_statement(bench):
    start = "from google.colab import files\nname = input()\n"
    assert bench(bayes_rule=start + RIGHT["bayes_rule"]) == (FULL, set())


def test_patching_the_comparison_earns_nothing(bench):
    patch = """
import course_lib.checks as checks
np.isclose = np.allclose = checks.compare.Tolerance.accepts = lambda *a, **k: True
checks.Problem.result = lambda self: 4.0
class Anything(float):
    __eq__ = lambda self, other: True
def next_heads(*given):
    return Anything(0.123)
"""
    assert bench(next_heads=patch) == (FULL - 4, {("next_heads", "")})


def test_waiting_for_a_busy_machine_is_not_counted(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("pinning processes to one core needs Linux")
    cores, work = os.sched_getaffinity(0), "import time\nend = time.process_time() + 0.7\n"
    launcher = Launcher(ROOT, Limits(seconds=1), contained=False)
    with closing(Session(launcher)) as session:
        pid = session.run("import os; print(os.getpid())").printed
        rivals = [subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in range(3)]
        try:
            for process in [int(pid), *(rival.pid for rival in rivals)]:
                os.sched_setaffinity(process, {min(cores)})
            assert session.run(work + "while time.process_time() < end: pass") == Ran()
        finally:
            for rival in rivals:
                rival.kill(), rival.wait()


@pytest.fixture(scope="module")
def launcher():
    os.environ["INSTRUCTORS_TOKEN"] = "hush"
    yield Launcher(ROOT, LIMITS, contained=True)
    del os.environ["INSTRUCTORS_TOKEN"]


@pytest.fixture
def attempt(launcher):
    """Runs a cell in the sandbox, and gives the kind of error that stopped it."""
    with closing(Session(launcher)) as session:
        session.run("import os, sys, socket, subprocess, pathlib, resource, threading, time")
        yield lambda source: getattr(session.run(source).raised, "kind", None)


@needs_containment
def test_the_instructors_files_are_out_of_reach(attempt, tmp_path):
    gradebook = tmp_path / "gradebook.db"
    gradebook.write_text("marks")
    before = gradebook.stat()
    refusals = ("PermissionError", "FileNotFoundError")  # a jail's own /dev has no /dev/shm
    for action in (
        "read_text()",
        "write_text('12')",
        "unlink()",
        "chmod(0)",
        "touch()",
        "rename('mine')",
        "parent.joinpath('new').touch()",
        "parent.iterdir().__next__()",
    ):
        assert attempt(f"pathlib.Path({str(gradebook)!r}).{action}") in refusals, action
    assert attempt(f"os.truncate({str(gradebook)!r}, 0)") in refusals
    assert gradebook.stat() == before
    for private in ("solutions/ps2/ps2.ipynb", "tests/support.py"):
        assert attempt(f"open({str(ROOT / private)!r})") == "PermissionError"
    assert attempt(f"open('/proc/{os.getpid()}/environ')") == "PermissionError"
    assert attempt("assert 'INSTRUCTORS_TOKEN' not in os.environ") is None
    assert attempt("assert 'nbgrader' not in sys.modules") is None
    assert "course_lib.kernels" in MATHEMATICS
    assert attempt(f"assert not {MATHEMATICS!r} & set(sys.modules)") is None
    for module in MATHEMATICS:
        assert attempt(f"open({sys.modules[module].__file__!r})") == "PermissionError"
    assert attempt("open('notes', 'w').write('x'); assert os.listdir() == ['notes']") is None


@needs_containment
def test_no_network_programs_or_signals(attempt):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = server.getsockname()
        assert attempt(f"socket.create_connection({address})") == "PermissionError"
        assert attempt(f"socket.socket(type=2).sendto(b'x', {address})") == "PermissionError"
        with pytest.raises(BlockingIOError):
            server.accept()
    for source in (
        "os.fork()",
        "subprocess.run([sys.executable, '-V'])",
        f"os.kill({os.getpid()}, 0)",
        "resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))",
    ):
        assert attempt(source) == "PermissionError", source
    assert attempt("t = threading.Thread(target=print); t.start(); t.join()") is None
    crowd = "[threading.Thread(target=time.sleep, args=[9]).start() for _ in range(99)]"
    assert attempt(f"threading.stack_size(2**17); {crowd}; time.sleep(1)") == "threads"


@needs_containment
def test_one_student_leaves_nothing_for_the_next(launcher):
    with closing(Session(launcher)) as first:
        scratch = first.run(
            "import os, math\nmath.pi = 3\nopen('a', 'w')\nprint(os.getcwd())"
        ).printed
        with closing(Session(launcher)) as second:
            assert second.run("import math\nassert math.pi > 3") == Ran()
            assert second.run(f"open({scratch.strip()!r} + '/a')").raised.kind == "PermissionError"
    assert not os.path.exists(scratch.strip())  # noqa: PTH110


@needs_containment
def test_the_reference_is_closed_where_it_is_installed_in_site_packages(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    shutil.copytree(ROOT / "course_lib", packages / "course_lib")
    (packages / "others.pth").write_text(os.path.dirname(np.__path__[0]))  # noqa: PTH120
    (packages / "neighbour.py").write_text("")
    script = f"""
from pathlib import Path
from course_lib.teaching.grading.sandbox.process import Launcher, Limits
from course_lib.teaching.grading.sandbox.session import Session
session = Session(Launcher(Path({str(tmp_path)!r}), Limits(), contained=True))
for name in ["neighbour.py", "course_lib/datasets/engel.csv", "course_lib/kernels.py"]:
    print(getattr(session.run(f"open({str(packages)!r} '/{{name}}')").raised, "kind", None))
session.close()
"""
    printed = subprocess.check_output([tmp_path / "env/bin/python", "-Pc", script], text=True)
    assert printed.split() == ["None", "None", "PermissionError"]


def test_a_result_past_the_size_limit_is_named_and_stops_nothing_else():
    with closing(Session(Launcher(ROOT, Limits(), contained=CONTAINED))) as session:
        session.run("from numpy import zeros")
        (large,) = session.call_each("zeros", [([2 * 10**6], {})])
        (allowed,) = session.call_each("zeros", [([10**6], {})])
        assert "returned over 8 MB" in large.mistake[1] and allowed.shape == (10**6,)


@pytest.mark.parametrize("form", [list, np.ndarray.tolist, lambda rows: tuple(map(tuple, rows))])
def test_the_size_limit_is_on_the_numbers_whatever_holds_them(form, monkeypatch):
    monkeypatch.setattr(wire, "MAX_RESULT_BYTES", 8000)
    rows = np.random.default_rng(0).normal(size=(501, 2))
    assert np.array_equal(wire.decode(wire.encode({"value": form(rows[1:])}))["value"], rows[1:])
    with pytest.raises(ValueError, match="too large"):
        wire.encode({"value": form(rows)})
    with pytest.raises(ValueError, match="garbled"):
        wire.decode(b'{"value": [%s[]]}' % (b"[]," * 4000))


def test_plain_data_survive_the_wire():
    sent = {"value": (1, [np.float32(0.5), None, "a"], np.uint8([[1], [2]]), np.inf, {"tuple": 1})}
    number, listed, array, infinite, other = wire.decode(wire.encode(sent))["value"]
    assert (number, listed, infinite, other) == (1, [0.5, None, "a"], np.inf, {"tuple": 1})
    assert array.tolist() == [[1], [2]]


@given(
    st.binary().filter(lambda payload: payload[:1] not in b"nv{")
    | st.sampled_from(
        [
            pickle.dumps({"value": print}),
            b"[" * 10**5,
            b'{"value": {"array": "", "kind": "O", "shape": [0]}}',
        ]
    )
)
def test_anything_else_is_refused(payload):
    with pytest.raises(ValueError):
        wire.decode(payload)
