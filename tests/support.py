"""Helpers that several test modules share."""

import csv
import json
import os
import re
import socket
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from zipfile import ZipFile, ZipInfo

import pytest

import course_lib
from course_lib.teaching import notebooks
from course_lib.teaching.demo import simulate
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.names import natural_order

ROOT = Path(__file__).parents[1]
REFERENCE = Path(os.environ.get("COURSE_REFERENCE", ROOT.parent / "shared/reference"))
CONTAINED = not contain.unavailable()
needs_containment = pytest.mark.skipif(
    not CONTAINED and not os.environ.get("COURSE_NO_SKIPS"), reason=f"{contain.unavailable()}"
)
#: Whether to take every case where one or two usually stand for the rest.
THOROUGH = bool(os.environ.get("COURSE_THOROUGH"))
SETS = sorted((path.parent.name for path in ROOT.glob("solutions/*/*.ipynb")), key=natural_order)
PAGES = re.findall(r"book/([\w/-]+)", (ROOT / "_toc.yml").read_text())
CHAPTERS = [name for name in PAGES if name.startswith("part") and not name.endswith("self-test")]
NOTEBOOKS = [name for name in PAGES if b"{code-cell}" in (ROOT / f"book/{name}.md").read_bytes()]


def reference(name):
    """Outside values, which are not kept in the project."""
    if not (path := REFERENCE / f"{name}.json").exists():
        pytest.skip("no reference data: set COURSE_REFERENCE")
    return json.loads(path.read_bytes())


def unavailable(reason):
    """Skip a test that this machine cannot run, or fail it where everything must run."""
    (pytest.fail if os.environ.get("COURSE_NO_SKIPS") else pytest.skip)(reason)


def mathematics():
    """The names of the library's modules of mathematics: all but those that are something else."""
    others = ("checks", "datasets", "plots", "publishing", "teaching")
    others += ("cli", "errors", "_fingerprint", "_machine", "_terminal", "_workspace")
    found = walk_packages(course_lib.__path__, "course_lib.")
    return {import_module(m.name).__name__ for m in found if m.name.split(".")[1] not in others}


def autoregression(rng, rho, shape):
    """Chains along the last axis, of standard Gaussians whose neighbours have correlation `rho`."""
    from scipy.signal import lfilter

    noise = rng.normal(size=shape)
    noise[..., 1:] *= (1 - rho**2) ** 0.5
    return lfilter([1], [1, -rho], noise)


def nbgrader(folder, *arguments):
    """Run one of nbgrader's own commands, and return what it printed."""
    # As in `course`, skip an optional import that takes seconds.
    start = "import sys; sys.modules['rfc3987_syntax'] = None\n"
    start += "from nbgrader.apps.nbgraderapp import main; main()"
    command = [sys.executable, "-c", start, *arguments]
    # As if the environment were active, since an unconfigured nbgrader runs `alembic`.
    env = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def secrets(name):
    """The telling lines of a set's solutions, hidden tests and rubric."""
    hidden, public = set(), ""
    for cell in notebooks.read_notebook(ROOT / "solutions" / name / f"{name}.ipynb").cells:
        pieces = re.split(r"### (?:BEGIN|END) (?:SOLUTION|HIDDEN TESTS)", cell.source)
        public += "".join(pieces[::2])
        hidden |= {line.strip() for piece in pieces[1::2] for line in piece.splitlines()}
    # Any code might hold a short line, an import, a bare `with` or a figure's legend.
    common = ("from", "with", "fig.legend")
    telling = {line for line in hidden if len(line) > 45 and not line.startswith(common)}
    return {line for line in telling if line not in public}


def secrets_in(text):
    """The secrets of any set that a long text holds."""
    lines, words = [line for name in SETS for line in secrets(name)], set(text.split())
    # Searching is slow, and a line cannot be there unless all its inner words are.
    return [line for line in lines if words.issuperset(line.split()[1:-1]) and line in text]


def automatic_marks(name):
    """What a set's test cells are worth."""
    cells = notebooks.read_notebook(ROOT / "solutions" / name / f"{name}.ipynb").cells
    return sum(cell.metadata.nbgrader.points for cell in cells if notebooks.is_test(cell))


def attempt(course, answers=None, name="ps1"):
    """The bytes of a notebook. Text stands for the model answers with that written answer."""
    if isinstance(answers, str):
        answers = simulate.model_answers(course, name) | {"written": answers}
    return json.dumps(simulate.fill_in(course.notebook("release", name), answers or {})).encode()


def zipped(path, entries, dated=(2027, 1, 21, 9, 0, 0)):
    with ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(ZipInfo(name, dated), content)
    return Path(path)


def mark(course, scores, name="ps1"):
    """Give written marks as formgrader does, and full marks to an investigation that was done."""
    with course.gradebook() as gradebook:
        for student, score in scores.items():
            grade = gradebook.find_grade("written", name, name, student)
            grade.manual_score, grade.needs_manual_grade = score, False
            for other in grade.notebook.grades:
                if other.name.startswith("investigation") and other.auto_score is None:
                    other.manual_score, other.needs_manual_grade = other.max_score, False
        gradebook.db.commit()


def table(path, **dialect):
    with Path(path).open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def shell_in(page):
    """The commands in a page's unindented `sh` blocks."""
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / page).read_text("utf-8"))
    return "".join(blocks).splitlines()


@contextmanager
def serving(command, folder, scratch, env=()):
    """Starts JupyterLab on the loopback address, and yields a function from a path to its URL."""
    private = {f"JUPYTER_{kind}_DIR": str(scratch / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--no-browser", "--ip=127.0.0.1", "--LabApp.news_url=None"]
    options.append("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
    options.append("--LabApp.extension_manager=readonly")
    # Two servers that start together would both find the usual port free.
    with socket.create_server(("127.0.0.1", 0)) as unused:
        options.append(f"--port={unused.getsockname()[1]}")
    with (scratch / "lab.log").open("w") as log:
        env = os.environ | private | dict(env)
        server = subprocess.Popen(command + options, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        about = scratch / "RUNTIME" / f"jpserver-{server.pid}.json"
        while not (about.exists() and about.read_text().endswith("}")):
            assert server.poll() is None, (scratch / "lab.log").read_text()
            time.sleep(0.2)
        info = json.loads(about.read_text())
        yield lambda path: f"{info['url']}{path}?token={info['token']}"
    finally:
        server.terminate()
        server.wait(30)
