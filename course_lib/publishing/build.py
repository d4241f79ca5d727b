"""Run Jupyter Book so that any warning fails the build."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from course_lib._fingerprint import library_fingerprint
from course_lib.errors import CourseError

_JUPYTER_BOOK = [sys.executable, "-u", "-c", "from jupyter_book.cli.main import main; main()"]
_STAMP = "html.stamp"
_PROGRESS = re.compile(r"([\w.-]+): (Executing notebook|Using cached notebook)")
_FAULT = re.compile(r"\b(WARNING|ERROR|CRITICAL|\w*Warning): ")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def build_book(root: Path, say: Callable[[str], None] = print) -> Path:
    """Build the book of the course at `root`, and return its front page."""
    # Matplotlib announces a slow first scan of the fonts on stderr. Get it over with here,
    # where it is not taken for a chapter's warning.
    import matplotlib.font_manager  # noqa: F401

    say("Building the book")
    build, stamp = root / "_build", _stamp(root)
    (build / _STAMP).unlink(missing_ok=True)
    # Sphinx warns only about the pages that it reads afresh, so keep nothing but cell outputs.
    for stale in ("html", ".doctrees", "jupyter_execute"):
        shutil.rmtree(build / stale, ignore_errors=True)
    build.mkdir(exist_ok=True)

    lines = []
    with subprocess.Popen(
        [*_JUPYTER_BOOK, "build", str(root), "--warningiserror", "--nitpick", "--keep-going"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1"},
    ) as process:
        for line in process.stdout or ():
            lines.append(_COLOUR.sub("", line))
            if page := _PROGRESS.search(lines[-1]):
                say(f"  {'running  ' if page[2].startswith('Exec') else 'unchanged'} {page[1]}")
    log = build / "build.log"
    log.write_text("".join(lines), encoding="utf-8")

    if process.returncode:
        faults = [line for line in lines if _FAULT.search(line)] or lines[-20:]
        for report in sorted(build.glob("html/reports/**/*.log")):
            ending = _COLOUR.sub("", report.read_text(encoding="utf-8")).strip().splitlines()[-1]
            faults.append(f"{report.name.removesuffix('.err.log')}: {ending}\n")
        raise CourseError(f"the book did not build:\n{''.join(faults)}The whole log is {log}")
    (build / _STAMP).write_text(stamp)
    return build / "html" / "index.html"


def current_book(root: Path, say: Callable[[str], None] = print) -> Path:
    """The book's front page, built anew unless the last build was whole and of these sources."""
    page, stamp = root / "_build" / "html" / "index.html", root / "_build" / _STAMP
    if page.exists() and stamp.exists() and stamp.read_text() == _stamp(root):
        return page
    return build_book(root, say)


def _stamp(root: Path) -> str:
    sources = [*root.glob("_*.yml"), *(root / "book").rglob("*")]
    texts = (path.read_bytes() for path in sorted(sources) if path.is_file())
    return hashlib.sha256(library_fingerprint().encode() + b"".join(texts)).hexdigest()
