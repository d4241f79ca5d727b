"""Each set, from its release to a student's feedback, through the sandbox."""

import html
import shutil

import pytest
from support import CONTAINED, ROOT, SETS, THOROUGH, automatic_marks, nbgrader, secrets

from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate
from course_lib.teaching.demo.term import scratch_course
from course_lib.teaching.gradebook.marks import read_marks
from course_lib.teaching.grading.grade import grade
from course_lib.teaching.handing_out.release import release
from course_lib.teaching.returning.feedback import write_feedback

STUDENT = "simulated"


def partly_right(course, name):
    """The demo's slips among the model answers. The investigation is slow, and marked by hand."""
    slips = simulate.answers_in(ROOT / "demo" / f"{name}.py")
    return simulate.model_answers(course, name) | slips | {"investigation": "pass"}


def marks_in(course, name):
    with course.gradebook() as gradebook:
        return {cell: mark.automatic for cell, mark in read_marks(gradebook, name, STUDENT).items()}


@pytest.fixture(scope="module")
def every_set(tmp_path_factory):
    course = scratch_course(Course(ROOT), tmp_path_factory.mktemp("every") / "course")
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Judge.sandbox = {CONTAINED}\n")
    course = Course(course.root)
    for name in SETS:
        release(course, name)  # which refuses a set whose model answers lose a mark
        simulate.submit(course, name, STUDENT, partly_right(course, name))
        grade(course, name)
    return course


@pytest.mark.parametrize("name", SETS)
def test_the_committed_release_is_fresh(every_set, name):
    committed = ROOT / "exercises" / name / f"{name}.ipynb"
    assert committed.read_text("utf-8") == every_set.notebook("release", name).read_text("utf-8"), (
        "exercises/ is stale, or has answers in it: run `course release`"
    )


@pytest.mark.parametrize("name", SETS)
def test_the_demos_slips_lose_some_marks_and_their_feedback_has_no_secret(every_set, name):
    assert 0 < sum(filter(None, marks_in(every_set, name).values())) < automatic_marks(name)
    (page,) = write_feedback(every_set, name).pages
    text, own = html.unescape(page.read_text("utf-8")), partly_right(every_set, name)
    assert "Reread" in text
    own = "\n".join(own.values())
    assert [line for line in secrets(name) if line in text and line not in own] == []


def test_an_unconfigured_nbgrader_gives_the_same_marks(every_set, tmp_path):
    """It starts a kernel for each set, so as a rule one stands for them all."""
    taken = SETS if THOROUGH else SETS[:1]
    shutil.copytree(every_set.folder("submitted"), tmp_path / "submitted")
    for name in taken:
        shutil.copytree(every_set.set_folder("source", name), tmp_path / "source" / name)
    for name in set(SETS) - set(taken):
        shutil.rmtree(tmp_path / "submitted" / STUDENT / name)
    (tmp_path / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'stock'")
    for command in ("generate_assignment", "autograde"):
        nbgrader(tmp_path, command, "ps*")
    for name in taken:
        assert marks_in(Course(tmp_path), name) == marks_in(every_set, name)
