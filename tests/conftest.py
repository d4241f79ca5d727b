import os
import shlex
import shutil
from functools import cache

import pytest
import quick_gradebooks
from filelock import FileLock
from hypothesis import settings
from support import CONTAINED, ROOT, unavailable

from course_lib.cli import main
from course_lib.publishing.build import build_book
from course_lib.teaching.course import Course
from course_lib.teaching.demo.term import scratch_course
from course_lib.teaching.grading import judge
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.grading.sandbox.process import Launcher, require_containment
from course_lib.teaching.handing_out.release import release

SHARED = ["graded_class", "odd_class", "bench", "launcher", "marked_class", "installed"]
SHARED += [
    "one_problem",
    "runner",
    "class_to_mark",
    "marked_quiz",
    "returned_class",
    "book_with_terms",
    "sample",
    "autograder",
    "every_set",
]


quick_gradebooks.install()
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep the tests that share a costly fixture in one process, and the site's tests till last."""
    for item in items:
        if shared := [name for name in SHARED if name in item.fixturenames]:
            item.add_marker(pytest.mark.xdist_group(shared[0]))
    items.sort(key=lambda item: "site" in item.fixturenames)


@pytest.fixture(scope="session")
def site(tmp_path_factory, testrun_uid):
    """The folder of the built book. The first process to want it builds it."""
    done = tmp_path_factory.getbasetemp().parent / f"site-{testrun_uid}"
    with FileLock(f"{done}.lock"):
        if not done.exists():
            build_book(ROOT)
            done.touch()
    return ROOT / "_build/html"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        unavailable("no Chromium here: install it, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a page. Its `faults` collect script errors and requests that fail or leave."""
    yield from visits(browser)


@pytest.fixture(scope="module")
def visit_and_stay(browser):
    """The same, but the window stays open for the module's other tests: a new one is slow."""
    yield from visits(browser)


def visits(browser):
    contexts = []

    def visit(url, width=1280, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.faults = []

        def refuse(route):
            page.faults.append(f"outside request: {route.request.url}")
            route.abort()

        home = "/".join(url.split("/")[:3]) + "/"
        contexts[-1].route(lambda to: to.startswith("http") and not to.startswith(home), refuse)
        page.on("pageerror", lambda error: page.faults.append(f"script error: {error}"))
        page.on("console", lambda note: note.type == "error" and page.faults.append(note.text))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Making a gradebook is slow, so tests copy this course."""
    course = scratch_course(Course(ROOT), tmp_path_factory.mktemp("released") / "course")
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Judge.sandbox = {CONTAINED}\n")
    release(course, "ps1")
    return course.root


def shared_launcher(private, limits, contained):
    if contained:
        require_containment()
    return launcher_for(limits, contained, contain.has_landlock())


@cache
def launcher_for(limits, contained, has_landlock):
    return Launcher(ROOT, limits, contained=contained)


@pytest.fixture(scope="session", autouse=True)
def one_sandbox_for_all_courses():
    """Its server takes a second to start, and a fork of that server next to nothing."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(judge, "Launcher", shared_launcher)
        yield


@pytest.fixture
def course(released, tmp_path, monkeypatch):
    """A scratch course with ps1 released, as the working directory."""
    monkeypatch.chdir(root := shutil.copytree(released, tmp_path / "a course"))
    return Course(root)


@pytest.fixture
def run(capsys):
    """Runs a `course` command, checks its exit status, and returns what it printed."""

    def run(command, status=0):
        capsys.readouterr()
        code = main(shlex.split(command))
        printed = capsys.readouterr()
        assert code == status, printed
        if status == 2:
            (sentence,) = printed.err.splitlines()
            return sentence
        return printed.out

    return run
