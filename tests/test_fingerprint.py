"""A submission is regraded when the grader or the reference changes, and not otherwise."""

import subprocess
import sys
from pathlib import Path

from support import ROOT

from course_lib import _fingerprint
from course_lib._fingerprint import GRADER, covered_files, library_fingerprint


def test_the_fingerprint_follows_what_grading_imports():
    script = """import sys
from course_lib import *
from course_lib import datasets, plots
from course_lib.teaching.grading import submission
from course_lib.teaching.grading.sandbox import server
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("course_lib")), sep="\\n")
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT)
    package = ROOT / "course_lib"
    used = {Path(line).relative_to(package).as_posix() for line in printed.splitlines()}
    used -= {f"teaching/{part}__init__.py" for part in ("", "gradebook/", "intake/")}  # empty
    covered = set(covered_files(GRADER))
    assert {*used, "datasets/co2.csv"} - covered == set()
    unused = {"cli/intake.py", "publishing/build.py", "teaching/lms/__init__.py"}
    unused.add("teaching/returning/export.py")
    assert all((package / name).is_file() for name in unused) and not unused & covered


def test_it_changes_with_the_files_that_it_covers_and_no_others(tmp_path, monkeypatch):
    covered = ["beta.py", "datasets/co2.csv", "teaching/files.py", "teaching/grading/deep/a.py"]
    others = ["cli/intake.py", "teaching/returning/export.py", "datasets/__pycache__/a.pyc"]
    for name in covered + others:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("before")
    monkeypatch.setattr(_fingerprint, "files", lambda package: tmp_path)

    def is_noticed(name):
        before = library_fingerprint(GRADER)
        (tmp_path / name).write_text("after")
        return library_fingerprint(GRADER) != before

    assert list(filter(is_noticed, covered + others)) == covered
