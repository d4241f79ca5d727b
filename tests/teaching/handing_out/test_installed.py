"""The wheel and the bundle, in environments of their own that borrow only our dependencies."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect
from support import CONTAINED, ROOT, SETS, attempt, secrets_in, serving, shell_in, table, zipped

from course_lib.publishing.execution import RUNS
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate
from course_lib.teaching.handing_out.template import course_files

KEPT = SETS[:2]
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # pip reads the latter inverted


def environment(folder):
    """Makes one, and returns a function that runs a shell command in it."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    path = os.pathsep.join([str(folder / "bin"), sysconfig.get_path("scripts"), os.environ["PATH"]])

    def shell(command, cwd, status=0):
        env = os.environ | OFFLINE | {"PATH": path}
        done = subprocess.run(command, shell=True, cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
        return done.stdout + done.stderr

    return shell


@pytest.fixture(scope="module")
def installed(site, tmp_path_factory):
    """The course that the manual's first commands lay out, and a shell with the wheel installed."""
    home = tmp_path_factory.mktemp("installed")
    shell = environment(home / "venv")
    shell(f"python -m pip wheel --no-deps -w dist '{ROOT}'", home)
    shell("python -m pip install --no-deps --ignore-installed dist/*.whl", home)
    assert str(home) in shell("python -c 'import course_lib; print(course_lib.__file__)'", home)
    assert "this is not a course" in shell("course demo", home, 2)
    init, cd, *_ = shell_in("docs/running-a-term.md")
    shell(init, home)
    root = home / cd.removeprefix("cd ")
    # The chapters have just been run, with this very library.
    shutil.copytree(site.parent / RUNS, root / "_build" / RUNS)
    # Other tests take every chapter and every set; here the first part and its sets will do.
    toc = (root / "_toc.yml").read_text("utf-8")
    later = toc[toc.index('  - caption: "Part II:') : toc.index("  - caption: Reference")]
    (root / "_toc.yml").write_text(toc.replace(later, ""), "utf-8")
    for name in set(SETS) - set(KEPT):
        shutil.rmtree(root / "solutions" / name)
    return root, shell, shell("course demo", root)


@pytest.fixture(scope="module")
def term(installed):
    """Runs the rest of the manual's commands, on simulated downloads."""
    root, shell, _ = installed
    with (root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Judge.sandbox = {CONTAINED}\n")
    course = Course(root)
    by_hand = ["investigation", "investigation_text", "written"]
    answers = simulate.model_answers(course, "ps1")
    code = attempt(course, {cell: text for cell, text in answers.items() if cell not in by_hand})
    zipped(
        root / "submissions.zip", {"ann_1001_1_ps1.ipynb": code, "bo_LATE_1004_2_ps1.ipynb": code}
    )
    zipped(
        root / "moodle.zip", {"Cy_7_assignsubmission_file/ps2.ipynb": attempt(course, {}, "ps2")}
    )
    (root / "canvas.csv").write_text("Student,ID,Section,ps1 (1)\nAnn,1001,A,\nBo,1004,A,\n")
    (root / "worksheet.csv").write_text(
        'Identifier,Grade,Last modified (submission)\nParticipant 7,,"3 June 2027, 1:00 PM"\n'
    )
    for command in shell_in("docs/running-a-term.md")[2:]:
        shell(command.replace('"2027-', '"2025-'), root)  # so that today's date cannot matter
    return course


def test_the_demo_goes_the_whole_way(installed):
    root, _, printed = installed
    opened = re.findall(r"file://(\S+)", printed)
    assert [Path(path).suffix for path in opened] == [".html", ".zip", *[".html"] * 3, ".csv"]
    assert all(Path(path).is_file() and Path(path).is_relative_to(root) for path in opened)
    assert table(opened[-1])[0]["ps1 (901)"] == "30"


def test_the_wheel_has_the_changelogs_newest_version(installed):
    root, shell, _ = installed
    newest = re.search(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1]
    assert shell("course --version", root.parent) == f"course {newest}\n"
    assert [wheel.name.split("-")[1] for wheel in root.parent.glob("dist/*.whl")] == [newest]


def test_the_manuals_term(installed, term):
    # Bo is 33 hours late, and has a day's extension.
    assert [row["ps1 (1)"] for row in table(term.root / "marks.csv")] == ["18", "16.2"]
    assert str(term.timestamp("ps2", "Cy-7")) == "2027-06-03 12:00:00"
    installed[1]("git init -q", term.root)
    untracked = installed[1]("git status -suall", term.root).splitlines()
    written = {"course-files.json", *(path.as_posix() for path in course_files(ROOT))}
    dropped = {f"solutions/{name}/{name}.ipynb" for name in SETS if name not in KEPT}
    assert {line[3:] for line in untracked} == written - dropped


def test_the_manuals_new_problem(installed, term):
    root, shell, _ = installed
    for command in shell_in("docs/writing-problems.md"):
        shell(command, root)
    for student, body in {"right": "** 0.5", "variance": ""}.items():
        answer = f"def spread(v, p): return (p @ (v - p @ v) ** 2) {body}"
        simulate.submit(term, "quiz", student, {"spread": answer})
    shell("course grade quiz && course report quiz && course export quiz --output quiz.csv", root)
    assert [row["total"] for row in table(root / "quiz.csv")] == ["3", "0"]
    assert "This is a variance" in (root / "reports/quiz.html").read_text("utf-8")
    for step in ("solutions", "exercises"):
        shutil.rmtree(root / step / "quiz")


@pytest.mark.skipif(not CONTAINED, reason="there is no sandbox here")
def test_the_wheels_solutions_are_closed_to_students_code(installed, term, tmp_path):
    root, shell, _ = installed
    (secret,) = root.parent.glob("venv/**/_template/solutions/ps1/ps1.ipynb")
    peek = {"which_die": f"open({str(secret)!r}).read()"}
    (tmp_path / "ps1.ipynb").write_bytes(attempt(term, peek))
    assert "Permission denied" in shell("course check ps1.ipynb", tmp_path, 1)


def test_the_bundle_holds_the_chosen_set_and_no_secret(installed, term):
    with ZipFile(term.root / "week1.zip") as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    assert {name.split("/")[1] for name in contents} == {
        *("README.md", "LICENSE", "start.py", "pyproject.toml", "requirements.txt"),
        *("constraints.txt", "course_lib", "book", "handouts"),
    }
    (handout,) = (name for name in contents if re.search(r"ps\d", name))
    assert contents[handout] == (ROOT / "exercises/ps1/ps1.ipynb").read_bytes()
    text = b"".join(v for k, v in contents.items() if "mathjax" not in k)
    assert secrets_in(text.decode(errors="ignore")) == []
    assert b"sphinx" not in contents["bayesian-learning/requirements.txt"]


def test_a_students_week(installed, term, tmp_path, visit):
    ZipFile(term.root / "week1.zip").extractall(tmp_path)
    home = tmp_path / "bayesian-learning"
    shell, (start, check) = environment(home / ".venv"), shell_in("book/problem-sets.md")
    lines = shell(check, home, 1).splitlines()
    assert sum("not answered yet" in line for line in lines) == 5
    assert lines[-1].startswith("Hidden tests remain")

    (mine := home / "exercises/ps1/ps1.ipynb").write_bytes(work := attempt(term, "Because."))
    installed[1]("course bundle week2.zip ps1 ps2", term.root)
    ZipFile(term.root / "week2.zip").extractall(tmp_path)
    printed = shell(check, home)
    assert "5 of 5 problems pass" in printed and "New: exercises/ps2" in printed
    assert "Installing" not in printed and mine.read_bytes() == work

    # JupyterLab's own files lie with the packages that this environment borrows.
    borrowed = {"JUPYTERLAB_DIR": f"{sys.prefix}/share/jupyter/lab"}
    with serving([sys.executable, *start.split()[1:]], home, tmp_path, borrowed) as address:
        page = visit(address(""))
        expect(page.locator(".jp-DirListing-itemText")).to_have_text(["ps1", "ps2"])
        page.goto(address("course/book/problem-sets.html"))
        expect(page.locator("article h1")).to_contain_text("Doing a problem set")


def test_the_steps_for_a_hosted_notebook(installed, term, tmp_path, monkeypatch):
    steps = re.search(
        r"```text\n(.*?)```", (ROOT / "book/problem-sets.md").read_text("utf-8"), re.S
    )
    shutil.copy(term.root / "week1.zip", tmp_path / "bundle.zip")
    shell = environment(tmp_path / "hosted")
    # Without this, pip would take our own installation for the hosted one's.
    monkeypatch.setenv("PIP_IGNORE_INSTALLED", "1")
    notebook = notebooks.parse_notebook(attempt(term, "Because."), "ps1.ipynb")
    notebook.cells.insert(0, nbformat.v4.new_code_cell(re.sub(r"(?m)^ +", "", steps[1])))
    nbformat.write(notebook, tmp_path / "ps1.ipynb")
    shell("python -m ipykernel install --prefix . --name hosted", tmp_path)
    for name, value in (OFFLINE | {"JUPYTER_PATH": str(tmp_path / "share/jupyter")}).items():
        monkeypatch.setenv(name, value)
    where = {"metadata": {"path": tmp_path}}
    NotebookClient(notebook, kernel_name="hosted", resources=where).execute()
    assert str([cell.get("outputs") for cell in notebook.cells]).count("✓") == 5
    assert "stopped" not in shell("course check ps1.ipynb", tmp_path)


def test_a_git_url_installs_the_same_course(tmp_path):
    shell = environment(tmp_path / "venv")
    listed = shell("git ls-files --cached --others --exclude-standard", ROOT).splitlines()
    for name in (name for name in listed if (ROOT / name).exists()):
        (tmp_path / "origin" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "origin" / name)
    commit = "git -c user.name=test -c user.email=test@example.org commit -qm all"
    shell(f"git init -q && git add . && {commit}", tmp_path / "origin")
    url = (tmp_path / "origin").as_uri()
    shell(f"python -m pip install --no-deps --ignore-installed git+{url}", tmp_path)
    shutil.rmtree(tmp_path / "origin")
    shell("course init new", tmp_path)
    for path in course_files(ROOT):
        assert (tmp_path / "new" / path).read_bytes() == (ROOT / path).read_bytes()
