"""Running pages: side by side, on one thread, and only when something that they use has changed."""

import json
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from small_book import cell, small_book
from support import ROOT

from course_lib.publishing.cache import Cache
from course_lib.publishing.execution import RUNS, Execution
from course_lib.publishing.pages import find_pages


def execute(root, say=print, **options):
    pages = find_pages(root)
    with closing(Execution(root, root / "_build", pages, say, **options)) as execution:
        return {page.path.stem: execution.result(page.name) for page in pages}


def wait_for(name):
    return f"while not Path({name!r}).exists():\n    time.sleep(0.05)"


def test_pages_run_side_by_side_and_a_failure_is_told_before_the_rest_finish(tmp_path):
    start = "import time\nfrom pathlib import Path\n"
    small_book(
        tmp_path,
        slow=cell(f"{start}Path('begun').touch()\n{wait_for('told')}"),
        wrong=cell(f"{start}{wait_for('begun')}\nassert 1 > 2", ":tags: [remove-cell]\n"),
    )

    def say(line):
        if line.startswith("FAILED"):
            (tmp_path / "book/told").write_text(line)

    runs = execute(tmp_path, say, jobs=2, timeout=120)
    assert not runs["slow"].failure
    line = (tmp_path / "book/wrong.md").read_text().splitlines().index("assert 1 > 2") + 1
    told = (tmp_path / "book/told").read_text()
    assert f"book/wrong.md:{line}: AssertionError: assert 1 > 2" in told


def test_a_page_has_one_thread_and_none_of_the_users_settings(tmp_path, monkeypatch):
    (startup := tmp_path / "ipython/profile_default/startup").mkdir(parents=True)
    (startup / "mine.py").write_text("mine = 1")
    (spec := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    (spec / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "Another"}))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    monkeypatch.setenv("MPLBACKEND", "pdf")
    code = """import matplotlib.pyplot as plt, threadpoolctl
assert {pool["num_threads"] for pool in threadpoolctl.threadpool_info()} <= {1}
assert "mine" not in globals()
plt.plot([1, 2]), plt.show();"""
    small_book(tmp_path, page=cell(code))
    (run,) = execute(tmp_path).values()
    assert not run.failure and "image/png" in run.outputs[0][0].data


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (cell("import os\nos._exit(1)"), "the kernel died"),
        (cell("import time\nwhile True:\n    time.sleep(1)"), "took over 5 s"),
        ("It is {eval}`1 / 3`.", "neither text nor a whole number"),
        ("It is {eval}`1 +`.", "SyntaxError"),
    ],
    ids=["dies", "loops", "unformatted", "mistyped"],
)
def test_a_failure_names_its_cause(tmp_path, text, cause):
    small_book(tmp_path, page=text)
    failure = execute(tmp_path, timeout=5 if "True" in text else 120)["page"].failure
    assert failure.startswith("book/page.md:") and cause in failure


RUN_ALL = """
from pathlib import Path
from course_lib.publishing.execution import Execution
from course_lib.publishing.pages import find_pages
root, pages = Path.cwd(), find_pages(Path.cwd())
execution = Execution(root, root / "_build", pages, print)
assert not any(execution.result(page.name).failure for page in pages)
"""


def test_a_page_is_rerun_only_when_something_that_it_uses_has_changed(tmp_path, monkeypatch):
    library = shutil.copytree(ROOT / "course_lib", tmp_path / "library/course_lib")
    (package := tmp_path / "library/extra-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (package / "top_level.txt").write_text("extra\n")
    (tmp_path / "library/extra.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(library.parent))
    root = tmp_path / "course"
    small_book(
        root,
        ridge=cell("import course_lib\nw = course_lib.ridge([1], [2], 1)"),
        data=cell("import course_lib.datasets\ncourse_lib.datasets.load_engel();"),
        own=cell("import extra, glob, mine\nn = len([*map(open, glob.glob('tables/*'))])"),
    )
    (root / "book/tables").mkdir()
    (root / "book/tables/b.csv").touch()
    (root / "book/mine.py").touch()
    subprocess.run([sys.executable, "-c", RUN_ALL], cwd=root, check=True)
    monkeypatch.syspath_prepend(library.parent)
    cache = Cache(root, root / "_build" / RUNS)
    cache._library = library.resolve()  # this process has imported the original

    def rerun_after(*changes):
        """The pages whose runs these changes spoil. The changes are then undone."""
        before = {path: path.read_bytes() if path.exists() else None for path, _ in changes}
        for path, text in changes:
            with path.open("a") as file:
                file.write(text)
        spoilt = {page.path.stem for page in find_pages(root) if not cache.load(page)}
        for path, content in before.items():
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content)
        return spoilt

    def module(name):
        (path,) = library.rglob(name)
        return path, "# edited\n"

    unused = [module("collect.py"), module("kernels.py"), module("parsing.py"), module("co2.csv")]
    assert rerun_after(*unused, (root / "book/own.md", "More prose.")) == set()
    assert rerun_after(module("qr.py"), (root / "book/tables/a.csv", "1")) == {"ridge", "own"}
    assert rerun_after(module("engel.csv"), (root / "book/tables/b.csv", "2")) == {"data", "own"}
    assert rerun_after((root / "book/mine.py", "#")) == {"own"}
    (package / "METADATA").write_text("Name: extra\nVersion: 2\n")
    assert rerun_after((root / "book/data.md", "It is {eval}`1`.")) == {"own", "data"}


def test_other_vector_instructions_rerun_a_page(tmp_path, monkeypatch):
    small_book(tmp_path, page=cell("x = 1"))
    execute(tmp_path)
    monkeypatch.setattr("course_lib.publishing.cache.vector_instructions", lambda: ["another"])
    said = []
    execute(tmp_path, said.append)
    assert said[0].split() == ["running", "book/page"]


def test_a_file_that_is_edited_during_a_run_is_not_taken_as_run(tmp_path):
    code = "import pathlib\npath = pathlib.Path('n.txt')\npath.write_text(path.read_text() + '1')"
    small_book(tmp_path, page=cell(code))
    (tmp_path / "book/n.txt").touch()
    execute(tmp_path), execute(tmp_path)
    assert (tmp_path / "book/n.txt").read_text() == "11"
