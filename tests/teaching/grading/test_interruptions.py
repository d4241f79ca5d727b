"""The machine's failures are retried, or leave no mark. Only our own processes are signalled."""

import math
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from running import graded, notebook_of
from support import CONTAINED, ROOT, needs_containment

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading.forking import in_a_fork
from course_lib.teaching.grading.judge import Runner, Settings
from course_lib.teaching.grading.sandbox import blame, callbacks
from course_lib.teaching.grading.sandbox.process import Launcher, Limits
from course_lib.teaching.grading.sandbox.session import Ran, Session
from course_lib.teaching.grading.sandbox.watch import GuestProcess, Interrupted, Stopped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="signals and limits differ")
ANSWER = "import os\ndef answer(during):\n    during(os.getpid())\n    return 7"


@pytest.fixture(scope="module")
def runner():
    return Runner(Settings(ROOT, limits=Limits(seconds=2), contained=CONTAINED))


def error_of_test(runner, monkeypatch, during, answer=ANSWER):
    """Grades an answer on a test that calls `during` with the id of the answer's process."""
    monkeypatch.setattr(math, "during", during, raising=False)
    source = "from course_lib.checks import Problem\nProblem  # so that this runs in the grader\n"
    source += "import math\ntry:\n    got = answer(lambda pid: math.during(pid))\n"
    test = new_code_cell(source + "except Exception:\n    got = 0\nassert got == 7")
    test.metadata.nbgrader = {"grade": True, "grade_id": "test"}
    runner.run(notebook := new_notebook(cells=[new_code_cell(answer), test]))
    return notebooks.first_error(notebook.cells[-1])


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGSTOP"])
def test_a_process_that_is_signalled_once_is_tried_again(runner, monkeypatch, name):
    if name == "SIGHUP" and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        pytest.skip("under nohup, this signal does nothing")
    seen = []

    def during(pid):
        seen.append(pid)
        if len(seen) == 1:
            os.kill(pid, getattr(signal, name))

    assert error_of_test(runner, monkeypatch, during) is None
    assert len(set(seen)) == 2


@needs_containment
def test_so_is_one_whose_server_is_killed(runner, monkeypatch):
    servers = []

    def during(pid):
        servers.append(psutil.Process(pid).parent())
        if len(servers) == 1:
            assert servers[0].ppid() == os.getpid()
            servers[0].kill()
            psutil.wait_procs([servers[0]])

    assert error_of_test(runner, monkeypatch, during) is None
    assert len(set(servers)) == 2


def test_time_for_which_a_process_is_suspended_is_not_the_students():
    with closing(Session(Launcher(ROOT, Limits(seconds=1), contained=CONTAINED))) as session:
        process = psutil.Process(int(session.run("import os, time; print(os.getpid())").printed))
        process.suspend()
        (resuming := threading.Timer(0.75, process.resume)).start()
        assert session.run("time.sleep(0.75)").raised is None
        resuming.join()


def test_nor_is_time_for_which_the_grader_is(runner, monkeypatch):
    clock, calls = time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 200 * (len(calls) > 150))
    answer = "def answer(during):\n    for _ in range(200): during(0)\n    return 7"
    assert error_of_test(runner, monkeypatch, calls.append, answer) is None
    assert len(calls) == 200


@pytest.mark.parametrize(("worked", "ending"), [(0.1, Stopped), (10, Interrupted)])
def test_calls_back_that_are_slow_on_a_busy_machine_cost_nothing(monkeypatch, worked, ending):
    guest = SimpleNamespace(clock=0, refund=id, send=id)
    counted = callbacks.Callbacks(now := time.thread_time())
    for _ in range(100):
        counted.answer(guest, {})
    guest.clock = 121
    monkeypatch.setattr(time, "thread_time", lambda: now + worked)
    with pytest.raises(ending):
        counted.answer(guest, {})


def test_the_killing_of_a_fork_of_the_grader_is_no_fault_of_the_notebook():
    with pytest.raises(Interrupted, match="was killed"):
        in_a_fork(lambda: signal.raise_signal(signal.SIGKILL))


def test_one_that_is_killed_every_time_gets_no_mark(runner, monkeypatch):
    with pytest.raises(CourseError, match=r"killed from outside.*no fault of the notebook"):
        error_of_test(runner, monkeypatch, lambda pid: os.kill(pid, signal.SIGKILL))


@pytest.mark.parametrize(
    "own", ["os.kill(os.getpid(), 9)", "import signal; signal.raise_signal(15)", "os.abort()"]
)
def test_code_that_kills_itself_gets_a_mark(runner, monkeypatch, own):
    answer = ANSWER.replace("return 7", own)
    assert error_of_test(runner, monkeypatch, id, answer).ename == "AssertionError"


def test_with_no_sandbox_too():
    with closing(Session(Launcher(ROOT, Limits(), contained=False))) as session:
        assert session.run("import os\nos.kill(os.getpid(), 9)").raised.kind == "crash"
        os.kill(int(session.run("print(os.getpid())").printed), signal.SIGTERM)
        with pytest.raises(Interrupted):
            session.run("pass")


@needs_containment
@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_machine_with_less_memory_than_the_limit(kind):
    launcher = Launcher(ROOT, Limits(memory_mb=2000), contained=True)
    with closing(Session(launcher)) as session:
        assert session.run("import numpy; numpy.empty(150_000_000);") == Ran()
        assert session.run("numpy.empty(300_000_000)").raised.kind == "memory"
        server = psutil.Process(int(session.run("import os; print(os.getppid())").printed))
    server.rlimit(getattr(psutil, kind), (server.memory_info().vms + 500 * 10**6,) * 2)
    with closing(Session(launcher)) as session:
        assert session.run("import numpy; 1 / 0").raised.kind == "ZeroDivisionError"
        with pytest.raises(Interrupted, match="less memory"):
            session.run("numpy.empty(150_000_000)")


def test_a_want_of_memory_that_a_test_catches_gives_no_mark(runner, monkeypatch):
    monkeypatch.setattr(
        GuestProcess, "shortage", property(lambda _: "less memory", lambda *_: None), raising=False
    )
    catching = "try:\n    f()\nexcept Exception:\n    pass\n"
    source = "def f():\n    raise MemoryError"
    runner.run(notebook_of([source, graded(catching + "2")]))
    with pytest.raises(CourseError, match="less memory"):
        runner.run(notebook_of([source, graded(catching + "1")]))


def test_a_grader_with_no_memory_to_spare_stops(runner, monkeypatch):
    monkeypatch.setattr(blame, "can_reserve", lambda memory: False)
    with pytest.raises(CourseError, match="leaves the grader less"):
        runner.run(notebook_of(["1"]))


def test_a_full_disk(runner, monkeypatch):
    answer = ANSWER.replace("return 7", "raise OSError(28, 'No space left on device')")
    assert error_of_test(runner, monkeypatch, id, answer).ename == "AssertionError"
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4096))
    assert error_of_test(runner, monkeypatch, id) is None
    with pytest.raises(CourseError, match="less room"):
        error_of_test(runner, monkeypatch, id, answer)
