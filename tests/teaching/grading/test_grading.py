"""A simulated class, graded once with real nbgrader."""

import html
import shutil
from zipfile import ZipFile

import nbformat
import pytest
from support import ROOT, SETS, automatic_marks, nbgrader, secrets, table

from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate
from course_lib.teaching.demo.term import BLANK, PARTLY_RIGHT, RIGHT, run_class, scratch_course
from course_lib.teaching.grading.grade import grade
from course_lib.teaching.handing_out.release import release
from course_lib.teaching.returning.feedback import write_feedback

MARKUP = "<script>document.title = 'hacked'</script><img src='x.png'>"
IN_THE_DEMO = SETS[:1]  # test_installed.py has two, and test_every_set.py grades them all


@pytest.fixture(scope="module")
def graded_class(tmp_path_factory):
    """The demo, run on one set, in a course whose own gradebook lies elsewhere."""
    home = tmp_path_factory.mktemp("demo")
    course = scratch_course(Course(ROOT), home / "course")
    for name in SETS:
        if name not in IN_THE_DEMO:
            shutil.rmtree(course.set_folder("source", name))
    shutil.copytree(ROOT / "demo", course.root / "demo")
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.CourseDirectory.db_url = {f'sqlite:///{home}/real.db'!r}\n")
    said = []
    run_class(Course(course.root), said.append)
    return Course(course.root / "_build/demo"), " ".join("\n".join(said).split())


def test_the_demo_prints_the_marks_and_leaves_the_real_course_alone(graded_class):
    scratch, printed = graded_class
    for name, told in zip(IN_THE_DEMO, printed.split(": releasing")[1:], strict=True):
        full = automatic_marks(name)
        assert f"simulated_right {full:g} / {full:g} to mark to mark" in told
        assert f"simulated_blank 0 / {full:g} 0 / {30 - full:g} 0 / 30" in told
    # By hand, from demo/ps1.py: overflow costs 1, ignoring the prior mean 3, and a blank 4.
    assert "simulated_partly_right 10 / 18" in printed
    real = scratch.root.parents[1]
    assert [path.name for path in real.parent.iterdir()] == ["course"]
    assert {p.name for p in real.iterdir()} == {"_build", "demo", "nbgrader_config.py", "solutions"}


@pytest.mark.parametrize("name", IN_THE_DEMO)
def test_the_demo_fills_in_the_lms_files(graded_class, name):
    lms = graded_class[0].root / "lms" / name
    marks = {row["ID"]: row[f"{name} (901)"] for row in table(lms / "marks.csv")}
    # Work that is unmarked, has no notebook or is excused has no row.
    assert [*marks] == ["1001", "1002", "1003", "1004", "1005"]
    # Right; blank; two days late.
    assert [marks["1001"], marks["1003"], marks["1004"]] == ["30", "0", "24"]
    assert len(ZipFile(lms / "feedback.zip").namelist()) == 6


@pytest.mark.parametrize("name", IN_THE_DEMO)
def test_no_secret_reaches_feedback(graded_class, name):
    scratch, _ = graded_class
    assert {path.name for path in scratch.folder("feedback").glob(f"*/{name}/*")} <= {
        f"{name}.html",
        "timestamp.txt",
    }
    for student in (BLANK, PARTLY_RIGHT, RIGHT):
        page = scratch.notebook("feedback", name, student).with_suffix(".html")
        text = html.unescape(page.read_text("utf-8"))
        submitted = scratch.notebook("submitted", name, student)
        own = "\n".join(cell.source for cell in nbformat.read(submitted, as_version=4).cells)
        assert [line for line in secrets(name) if line in text and line not in own] == []


def test_nbgraders_own_commands_leak_nothing_and_give_our_feedback(course):
    for stray in ("answers.py", "rubric.pdf", "notes.nb", ".secret", "old/key.txt"):
        (course.folder("source") / "ps1" / stray).parent.mkdir(exist_ok=True)
        (course.folder("source") / "ps1" / stray).write_text("the answers")
    nbgrader(course.root, "generate_assignment", "ps1", "--force")
    right = simulate.model_answers(course, "ps1")
    submitted = simulate.submit(course, "ps1", "ada", right)
    assert "Success" in nbgrader(course.root, "validate", str(submitted))
    assert "FAILED ON 8" in nbgrader(course.root, "validate", "exercises/ps1/ps1.ipynb")
    nbgrader(course.root, "autograde", "ps1")
    nbgrader(course.root, "generate_feedback", "ps1")
    given = [*course.folder("release").rglob("*"), *course.folder("feedback").rglob("*")]
    assert [path.name for path in given if path.is_file()] == ["ps1.ipynb", "ps1.html"]
    page = html.unescape((course.folder("feedback") / "ada/ps1/ps1.html").read_text("utf-8"))
    assert "18 / 18</strong> so far" in page
    assert [line for line in secrets("ps1") if line in page and line not in str(right)] == []


def test_regrading_keeps_manual_marks_and_feedback_shows_text_as_text(course, visit):
    student = "zoë o'neil [2]"
    answers = simulate.answers_in(ROOT / "demo/ps1.py") | {"written": MARKUP}
    simulate.submit(course, "ps1", student, answers)
    grade(course, "ps1")
    with course.gradebook() as gradebook:
        gradebook.find_grade("written", "ps1", "ps1", student).manual_score = 4.5
        gradebook.find_comment("written", "ps1", "ps1", student).manual_comment = f"Good. {MARKUP}"
        gradebook.db.commit()
    release(course, "ps1")
    assert "4 / 18 4.5 / 12 8.5 / 30" in " ".join(str(grade(course, "ps1")).split())

    page = visit(write_feedback(course, "ps1").pages[0].as_uri(), width=390)
    text = page.locator("body").inner_text()
    assert text.count(MARKUP.partition("<img")[0]) == 2
    for part in ("8.5 / 30", "very large margins", "exponential overflows", "Reread Chapter 1"):
        assert part in text
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.faults == []
