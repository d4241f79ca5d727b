"""Validate and formgrader, in a real JupyterLab on the loopback address."""

import shutil
import sys

import pytest
from playwright.sync_api import expect
from support import ROOT, serving

from course_lib.teaching.demo import simulate
from course_lib.teaching.grading.grade import grade

PATIENCE = 120_000


@pytest.fixture
def lab(browser, course, tmp_path):
    """A function from a path to its address, on a server started in the course."""
    with serving([sys.executable, "-m", "course_lib.cli", "lab"], course.root, tmp_path) as address:
        yield address


def test_validate_shows_the_hint(course, lab, visit):
    slips = simulate.answers_in(ROOT / "demo/ps1.py")
    simulate.submit(course, "ps1", "ada", simulate.model_answers(course, "ps1") | slips)
    page = visit(lab("lab/tree/submitted/ada/ps1/ps1.ipynb"))
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for(timeout=PATIENCE)
    page.get_by_text("Validate", exact=True).click()
    dialog = page.locator(".jp-Dialog")
    expect(dialog).to_contain_text("map_weights fails on the general case", timeout=PATIENCE)
    expect(dialog.get_by_text("fails on").first).to_be_in_viewport()


def test_formgrader_grades_takes_a_mark_and_writes_our_feedback(course, lab, visit):
    markup = "<img src=x onerror='window.hacked = 1'> ![](x.png) [a](javascript:b)\n\n</div><b>"
    answers = simulate.model_answers(course, "ps1") | {"written": markup}
    answers["which_die"] += f"\nprint({markup!r})\nraise ValueError({markup!r})"
    simulate.submit(course, "ps1", "ada", answers)
    grade(course, "ps1")
    page = visit(lab("lab"))
    page.get_by_role("menuitem", name="Nbgrader").click(timeout=PATIENCE)
    page.get_by_role("menuitem", name="Formgrader").click()
    expect(page.frame_locator("iframe").locator("tbody")).to_contain_text("ps1", timeout=PATIENCE)

    with course.gradebook() as gradebook:
        submission = gradebook.find_submission_notebook("ps1", "ps1", "ada").id
    page.goto(lab(f"formgrader/submissions/{submission}/"), wait_until="networkidle")
    assert page.locator("main").text_content().count(markup) == 2  # printed and raised
    assert page.evaluate("window.hacked") is None
    assert page.locator("img[src^=x], a[href^=javascript\\:b]").count() == 0
    entries = {"#investigation": "3", "#investigation_text": "3", "#written": "5"}
    for field, text in (entries | {"#written-comment": "Well argued."}).items():
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(field).fill(text)
            page.locator(field).blur()

    for button in ("autograde", "generate-feedback"):
        page.goto(lab("formgrader/manage_submissions/ps1"))
        page.locator(f"td.{button} a").click()
        expect(page.locator(".modal-title")).to_have_text("Success", timeout=PATIENCE)
    feedback = (course.folder("feedback") / "ada/ps1/ps1.html").read_text("utf-8")
    assert "29 / 30" in feedback and "Well argued." in feedback
    assert "compare_with" not in feedback


def test_a_problems_link_opens_the_rendered_section(site, course, lab, visit):
    shutil.copytree(site, course.root / "_build/html")
    page = visit(lab("lab/tree/exercises/ps1/ps1.ipynb"))
    with page.expect_popup(timeout=PATIENCE) as popup:
        page.get_by_role("link", name="Chapter 1: Regularised").first.click(timeout=PATIENCE)
    expect(popup.value.locator("#sec-logistic ~ h2")).to_be_in_viewport(timeout=PATIENCE)
    expect(popup.value.locator("mjx-container").first).to_be_attached(timeout=PATIENCE)
