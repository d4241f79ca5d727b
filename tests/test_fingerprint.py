"""A submission is regraded when the grader or the reference changes, and not otherwise."""

import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT

from course_lib import _fingerprint
from course_lib._fingerprint import GRADER, library_fingerprint


def test_the_fingerprint_follows_what_grading_imports(tmp_path, monkeypatch):
    script = """import sys
from course_lib import *
from course_lib import datasets, plots
from course_lib.teaching.grading import submission
from course_lib.teaching.grading.sandbox import server
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("course_lib")), sep="\\n")
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT)
    used = {Path(line).relative_to(ROOT / "course_lib") for line in printed.splitlines()}
    used -= {Path("teaching", part, "__init__.py") for part in ("", "gradebook", "intake")}  # empty
    compiled = shutil.ignore_patterns("__pycache__")
    library = shutil.copytree(ROOT / "course_lib", tmp_path / "course_lib", ignore=compiled)
    monkeypatch.setattr(_fingerprint, "files", lambda package: library)

    seen = [library_fingerprint(GRADER)]

    def noticed(name):
        with (library / name).open("a") as file:
            file.write("\n")
        seen.append(library_fingerprint(GRADER))
        return seen[-1] != seen[-2]

    assert [name for name in [*used, "datasets/co2.csv"] if not noticed(name)] == []
    unused = ["cli/intake.py", "publishing/build.py", "teaching/lms/__init__.py"]
    unused.append("teaching/returning/export.py")
    assert [name for name in unused if noticed(name)] == []
