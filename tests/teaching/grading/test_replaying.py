"""After a crash the cells run again in a new process, which is the grader's doing."""

from dataclasses import replace

from running import graded, marks, run, runner


def test_a_slow_cell_is_charged_once(monkeypatch):
    launcher = runner(10).launcher
    monkeypatch.setattr(launcher, "limits", replace(launcher.limits, total_seconds=1.5))
    notebook = run("import os, time\ntime.sleep(0.5)", *["os._exit(1)"] * 5, graded("assert time"))
    assert marks(notebook) == [2]
