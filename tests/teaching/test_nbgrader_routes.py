"""nbgrader's exchange, and its ways of entering a time."""

import sys
from contextlib import chdir
from datetime import datetime
from fnmatch import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeFetchAssignment, ExchangeFetchFeedback, ExchangeSubmit
from playwright.sync_api import expect
from quiz import HALF_RIGHT, RIGHT
from support import serving
from traitlets.config import Config

from course_lib.errors import CourseError
from course_lib.teaching.nbgrader_internals import ignoring_all_but

ENDINGS = [".ipynb", "timestamp.txt", "secret.txt"]
tails = st.sampled_from([ending[i:] for ending in ENDINGS for i in range(len(ending) + 1)])


@given(st.text("ab.pt", max_size=2), tails)
def test_the_ignore_list_lets_through_just_the_endings(start, tail):
    name = (start + tail) or "x"
    is_ignored = any(fnmatch(name, glob) for glob in ignoring_all_but(ENDINGS))
    assert is_ignored == (name.startswith(".") or not name.endswith(tuple(ENDINGS)))


@pytest.mark.parametrize("by_course", [False, True])
def test_a_round_of_the_exchange(quiz, tmp_path, by_course):
    (home := tmp_path / "home").mkdir()
    (exchange := tmp_path / "exchange").mkdir()
    with (quiz.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Exchange.root = {str(exchange)!r}\n")
    (quiz.root / "solutions/quiz/answers.py").write_text("the answers")

    def student(action):
        config = Config({"Exchange": {"root": str(exchange), "cache": str(home / "cache")}})
        layout = CourseDirectory(course_id="quiz", assignment_id="quiz", student_id="ada")
        with chdir(home):
            action(coursedir=layout, authenticator=Authenticator(), config=config).start()

    def instructor(action, *arguments, **options):
        result = getattr(quiz.formgrader(), action)("quiz", *arguments, **options)
        assert result["success"], result

    instructor("generate_assignment"), instructor("release_assignment")
    quiz.run("release quiz --due '2099-01-01 12:00 UTC' --late-penalty 10")
    student(ExchangeFetchAssignment)
    for code, total in [(HALF_RIGHT, 1), (RIGHT, 4)]:
        (home / "quiz/quiz.ipynb").write_bytes(quiz.attempt(code, ""))
        student(ExchangeSubmit)
        instructor("collect")
        if by_course:
            quiz.run("grade quiz"), quiz.run("feedback quiz")
        else:
            instructor("autograde", "ada", force=False)
            instructor("generate_feedback", force=False)
        assert quiz.total("ada") == total
        instructor("release_feedback")
        student(ExchangeFetchFeedback)
        assert f"<strong>{total} / 10" in max(home.glob("quiz/feedback/*/*")).read_text("utf-8")
    given_out = [*exchange.rglob("*"), *home.rglob("*"), *(quiz.root / "feedback").rglob("*")]
    assert "answers.py" not in {path.name for path in given_out}


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2025-01-20 12:00:00.25 UTC", "2025-01-20 12:00:00.25"),
        ("2025-01-20 12:00:00", "2025-01-20 12:00"),
        ("2025-01-20 12:00:00 -0500", "2025-01-20 17:00"),
        ("2025-01-20T12:00 America/Toronto", "2025-01-20 17:00"),
        ("2025-01-20T12:00 EST", "2025-01-20 17:00"),
        ("2025-07-20 12:00:00 EDT", None),
        ("2025-01-20T12:00 UTC-5", None),
    ],
)
def test_nbgrader_reads_a_time_rightly_or_not_at_all(marked, text, utc):
    (marked.root / "submitted/1/quiz/timestamp.txt").write_text(text)
    with marked.course.gradebook() as gradebook:
        if utc:
            due = gradebook.update_or_create_assignment("quiz", duedate=text).duedate
            assert due == marked.course.timestamp("quiz", "1") == datetime.fromisoformat(utc)
        else:
            with pytest.raises(CourseError, match="not a date and time"):
                gradebook.update_or_create_assignment("quiz", duedate=text)
            assert "timestamp.txt does not hold a date" in marked.total()


def test_formgraders_pages_store_only_what_the_commands_would(marked, tmp_path, visit):
    marked.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    marked.run("extend quiz 1 --until '2025-01-23 12:00 UTC'")
    marked.run("handed-in quiz 1 '2025-01-23 13:00 UTC'")
    command = [sys.executable, "-m", "course_lib.cli", "lab"]
    with serving(command, marked.root, tmp_path) as address:
        page = visit(address("formgrader/manage_assignments"))
        page.locator("td.edit a").click()
        page.locator("input.modal-duedate").fill("2025-01-21T23:59")
        for zone, cause in {"EST": "'EST' is not", "UTC-5": "5' is not", "": "needs a"}.items():
            page.locator("input.modal-timezone").fill(zone)
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_role("alert").last).to_contain_text(cause)
        page.locator("input.modal-timezone").fill("America/Toronto")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("td.duedate")).to_contain_text("2025-01-22 04:59")
        assert marked.total() == 8.1

        # A page that was opened before a resubmission must not mark it.
        with marked.course.gradebook() as gradebook:
            submission = gradebook.find_submission_notebook("quiz", "quiz", "1").id
        page.goto(address(f"formgrader/submissions/{submission}/"))
        expect(score := page.locator("input#written")).to_have_value("5")
        marked.hand_in(2, written="For another reason.")
        marked.run("grade quiz")
        marked.run("handed-in quiz 1 '2025-01-23 11:00 UTC'")
        score.fill("6"), score.blur()
        expect(page.get_by_role("alert").last).to_contain_text("reload the page")
        assert "handed in anew" in marked.total()
        page.reload()
        expect(score).to_have_value("5")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            score.fill("3"), score.blur()
        assert marked.total() == 7
    # 23:59 in Toronto, whose clocks have gone forward by then.
    assert "until 2025-03-23 03:59 UTC" in marked.run("extend quiz 1 --days 60")
