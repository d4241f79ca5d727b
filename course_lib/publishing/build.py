"""Run Jupyter Book so that any warning fails the build."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import yaml

from course_lib._fingerprint import library_fingerprint
from course_lib.errors import CourseError
from course_lib.publishing import contents
from course_lib.publishing.lecture_map import problem_numbers
from course_lib.publishing.title import course_title

#: How the extension hears the number of pages to run at once, and marks its lines of progress.
JOBS, PROGRESS = "COURSE_BUILD_JOBS", "[course] "
# As in `course`, skip an optional import that takes seconds, and look for garbage less often.
_JUPYTER_BOOK = (
    "import gc, sys; sys.modules['rfc3987_syntax'] = None; gc.set_threshold(100_000)\n"
    "from jupyter_book.cli.main import main; main()"
)
_STAMP = "html.stamp"
#: What Sphinx knew after the last build that had no warning, and what that build was made with.
_SOUND, _MADE_WITH = ".doctrees-sound", "made-with.stamp"
_TOOLS = (
    *("jupyter-book", "myst-nb", "myst-parser", "sphinx", "sphinx-exercise", "sphinx-proof"),
    *("sphinx-book-theme", "pydata-sphinx-theme", "sphinxcontrib-bibtex"),
)
_FAULT = re.compile(r"\b(WARNING|ERROR|CRITICAL): ")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def build_book(root: Path, say: Callable[[str], None] = print, jobs: int | None = None) -> Path:
    """Build the book of the course at `root`, and return its front page.

    Pages that have changed are run, `jobs` at a time; by default, one to a core. The others are
    not read again.
    """
    say("Building the book")
    course_title(root)  # Jupyter Book would meet a fault in _config.yml with a traceback
    toc = contents.read_toc(root)
    for page, path in contents.omitted_pages(root).items():
        if path:
            say(f"  left out  {page}, which is not in {contents.TOC}")
    build, stamp, made_with = root / "_build", _stamp(root), _made_with(root)
    _keep_only_what_is_sound(build, made_with)
    (build / contents.TOC).write_text(yaml.safe_dump(toc, sort_keys=False), encoding="utf-8")

    lines, strict = [], ["--warningiserror", "--nitpick", "--keep-going"]
    options = ["--toc", str((build / contents.TOC).absolute()), *strict]
    with subprocess.Popen(
        [sys.executable, "-u", "-c", _JUPYTER_BOOK, "build", str(root), *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1", JOBS: str(jobs or 0)},
    ) as process:
        for line in process.stdout or ():
            lines.append(_COLOUR.sub("", line))
            if line.startswith(PROGRESS):
                say(f"  {line.removeprefix(PROGRESS).rstrip()}")
    log = build / "build.log"
    log.write_text("".join(lines), encoding="utf-8")

    if process.returncode:
        faults = [line for line in lines if _FAULT.search(line)] or lines[-20:]
        raise CourseError(f"the book did not build:\n{''.join(faults)}The whole log is {log}")
    shutil.rmtree(build / _SOUND, ignore_errors=True)
    shutil.copytree(build / ".doctrees", build / _SOUND)
    (build / _SOUND / _MADE_WITH).write_text(made_with)
    (build / _STAMP).write_text(stamp)
    return build / "html" / "index.html"


def current_book(root: Path, say: Callable[[str], None] = print) -> Path:
    """The book's front page, built anew unless the last build was whole and of these sources."""
    page, stamp = root / "_build" / "html" / "index.html", root / "_build" / _STAMP
    if page.exists() and stamp.exists() and stamp.read_text() == _stamp(root):
        return page
    return build_book(root, say)


def _keep_only_what_is_sound(build: Path, made_with: str) -> None:
    """Sphinx warns only about the pages that it reads afresh, so it must forget a failed build."""
    last = build / _SOUND / _MADE_WITH
    reusable = last.exists() and last.read_text() == made_with
    whole = all((build / name).exists() for name in (_STAMP, ".doctrees", "html/searchindex.js"))
    (build / _STAMP).unlink(missing_ok=True)
    if not (reusable and whole):
        for stale in ("html", ".doctrees"):
            shutil.rmtree(build / stale, ignore_errors=True)
        if reusable:
            shutil.copytree(build / _SOUND, build / ".doctrees")
        else:
            for stale in (_SOUND, "jupyter_execute"):
                shutil.rmtree(build / stale, ignore_errors=True)
    build.mkdir(exist_ok=True)


def _made_with(root: Path) -> str:
    """Changes with all that the site is made from, except the text of its pages."""
    digest = hashlib.sha256(f"{root} {[*map(version, _TOOLS)]} {problem_numbers(root)}".encode())
    digest.update(library_fingerprint(["publishing"]).encode())
    for path in _sources(root):
        digest.update(bytes(path) + (b"" if path.suffix == ".md" else path.read_bytes()))
    return digest.hexdigest()


def _sources(root: Path) -> list[Path]:
    paths = [*root.glob("_*.yml"), *(root / "book").rglob("*")]
    return sorted(path for path in paths if path.is_file())


def _stamp(root: Path) -> str:
    texts = (path.read_bytes() for path in _sources(root))
    others = f"{library_fingerprint(['publishing'])} {problem_numbers(root)}"
    return hashlib.sha256(others.encode() + b"".join(texts)).hexdigest()
