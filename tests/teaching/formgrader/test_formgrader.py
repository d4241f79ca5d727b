"""Formgrader and JupyterLab on one server, with no network, on a course that 0.1.0 stored."""

import base64
import json
import re
import sys
from io import BytesIO
from zipfile import ZipFile

import pytest
from nbformat.v4 import new_code_cell
from PIL import Image
from playwright.sync_api import expect
from quiz import Quiz
from support import ROOT, serving

WRITTEN = r"""**Because** $\frac{a}{b} < 1$: ![](attachment:sketch.png)
<img src=x onerror="window.ran=1">

| n | mean |
| - | - |
| 1 | $\mu$ |"""
CODE = """\
import matplotlib.pyplot as plt
plt.plot([1, 2])
plt.show()
def size(x):
    return x"""


@pytest.fixture(scope="module")
def formgrader(browser, tmp_path_factory):
    """The course, with `address`, which is a function from a path to its URL."""
    root = tmp_path_factory.mktemp("course")
    ZipFile(ROOT / "tests/teaching/gradebook/format_1.zip").extractall(root)
    quiz = Quiz(root)
    command = [sys.executable, "-m", "course_lib.cli", "lab"]
    with serving(command, quiz.root, tmp_path_factory.mktemp("lab")) as quiz.address:
        yield quiz


def open_page(quiz, visit, path):
    page = visit(quiz.address("api/status"))  # which logs in
    page.goto(quiz.address(f"formgrader/{path}"))
    return page


def marking_page(quiz, visit, student, name="quiz"):
    with quiz.course.gradebook() as gradebook:
        submission = gradebook.find_submission_notebook(name, name, student).id
    page = open_page(quiz, visit, f"submissions/{submission}/")
    page.wait_for_function("formgrader.grades?.loaded && formgrader.comments.loaded")
    return page


def stored(quiz, student):
    with quiz.course.gradebook() as gradebook:
        return gradebook.find_grade("written", "quiz", "quiz", student).manual_score


def saving(page):
    return page.expect_response(lambda response: response.request.method == "PUT")


def test_lists_show_the_names_that_came_with_the_uploads(formgrader, visit):
    receipt = json.loads((formgrader.root / "submitted/1/quiz/.receipt.json").read_text())
    name = receipt["upload"]["name"]
    with formgrader.course.gradebook() as gradebook:
        gradebook.update_or_create_student("1", last_name=None, first_name=None)
        gradebook.update_or_create_student("2", last_name="Second", first_name="Student")
    for path, cells in [
        ("manage_students", "td.name"),
        ("manage_submissions/quiz", "td.student-name"),
        ("gradebook/quiz/quiz", "td.name a.name-shown"),
    ]:
        page = open_page(formgrader, visit, path)
        expect(page.locator(cells).first).to_be_attached()
        names = page.locator(cells).all_text_contents()
        assert {name, "Second, Student"} <= set(names) and "None" not in "".join(names)
    page = marking_page(formgrader, visit, "1")
    page.locator(".glyphicon.name-hidden").click()
    expect(page.locator("a.name-shown")).to_have_text(name)


def test_only_a_typed_mark_in_range_is_stored(formgrader, visit):
    page = marking_page(formgrader, visit, "5")
    score, here = page.locator("#written"), page.url.partition("?")[0]
    score.click(), page.keyboard.type("3")
    page.mouse.wheel(0, -120), page.mouse.wheel(0, -120), page.keyboard.press("ArrowUp")
    with saving(page):
        page.keyboard.press("Tab")
    assert stored(formgrader, "5") == 3

    for typed, cause, leave in [
        ("55", "55 is not between 0 and 6", lambda: page.keyboard.press("Control+.")),
        ("-1", "-1 is not between 0 and 6", page.get_by_role("link", name="Next").click),
        ("2,5", "not a number", score.blur),
    ]:
        score.fill(typed), leave()
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(score).to_have_value("3")
        assert stored(formgrader, "5") == 3
    with saving(page):
        score.fill("2.5"), score.blur()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert stored(formgrader, "5") == 2.5 and page.url.startswith(here)


def test_an_answer_is_rendered_near_the_top_and_marked_from_the_keyboard(formgrader, visit):
    notebook = json.loads(formgrader.attempt(CODE, WRITTEN))
    Image.new("RGB", (30, 20), "red").save(sketch := BytesIO(), "PNG")
    picture = {"image/png": base64.b64encode(sketch.getvalue()).decode()}
    notebook["cells"][-1]["attachments"] = {"sketch.png": picture}
    formgrader.collect({"new_20_99_quiz.ipynb": json.dumps(notebook)})
    formgrader.run("grade quiz")

    page = marking_page(formgrader, visit, "20")
    answer = page.locator(".nbgrader_cell", has=page.locator("#written")).locator(".panel-body")
    expect(answer).to_be_in_viewport(ratio=1)
    expect(answer.locator("strong")).to_have_text("Because")
    assert answer.locator("mfrac").count() == answer.locator("td math").count() == 1
    assert answer.locator("img").evaluate("picture => picture.naturalWidth") == 30
    assert "compare_with" not in page.locator("main").inner_text()
    expect(page.locator(".total")).to_have_text(["1 / 4", "to mark"])

    page.keyboard.press("Tab"), page.keyboard.type("4")
    page.keyboard.press("Tab"), page.keyboard.press("Tab")
    expect(page.locator("#written-comment")).to_be_focused()
    expect(page.locator(".total").last).to_have_text("4 / 6")
    page.locator("summary", has_text="Size").click()
    expect(page.get_by_alt_text("A plot")).to_be_visible()
    assert page.evaluate("window.ran") is None and page.faults == []

    here = page.url.partition("?")[0]
    page.locator("#written-comment").fill("Well put.")
    page.keyboard.press("Control+.")
    # Formgrader may set off twice, which would abort a wait for one navigation.
    expect(page).not_to_have_url(re.compile(re.escape(here)))
    with formgrader.course.gradebook() as gradebook:
        assert gradebook.find_comment("written", "quiz", "quiz", "20").comment == "Well put."
    assert stored(formgrader, "20") == 4


@pytest.mark.parametrize("folder", ["submitted", "downloaded", "autograded", "exercises"])
def test_jupyterlab_cannot_rewrite_students_work(formgrader, visit, folder):
    (file := formgrader.root / folder / "spare/spare.ipynb").parent.mkdir(parents=True)
    file.write_bytes(before := formgrader.attempt())
    address = formgrader.address(f"api/contents/{folder}/spare/spare.ipynb")
    requests, is_work = visit("about:blank").request, folder != "exercises"
    model = requests.get(address).json()
    assert model["writable"] != is_work  # JupyterLab autosaves only what is writable
    model["content"]["metadata"]["language_info"] = {"name": "python"}
    assert requests.put(address, data=model).ok
    model["content"]["cells"][0]["source"] = "A slip of the fingers"
    assert requests.put(address, data=model).ok != is_work
    assert (file.read_bytes() == before) == is_work


def test_a_mark_that_is_changed_after_a_correction_waits_to_be_confirmed(formgrader, visit):
    formgrader.collect({"new_21_99_quiz.ipynb": formgrader.attempt()}, "--lms-has-due-date")
    formgrader.run("grade quiz")
    source = formgrader.course.notebook("source", "quiz")
    notebook = json.loads(before := source.read_text())
    blank = next(cell for cell in notebook["cells"] if cell["id"] == "size")
    blank["source"] = "import cmath\n" + "".join(blank["source"])
    source.write_text(json.dumps(notebook))
    page = marking_page(formgrader, visit, "21")
    for mark in (2, 3):
        with saving(page):
            page.locator("#written").fill(str(mark)), page.locator("#written").blur()
        assert stored(formgrader, "21") == mark
    assert "another edition of 'written'" in formgrader.total("21")
    source.write_text(before)


def test_no_mark_is_stored_under_a_model_answer_that_was_not_graded_with(formgrader, visit):
    formgrader.collect({"new_23_97_quiz.ipynb": formgrader.attempt()}, "--lms-has-due-date")
    formgrader.run("grade quiz")
    source = formgrader.course.notebook("source", "quiz")
    notebook = json.loads(before := source.read_text())
    model = next(cell for cell in notebook["cells"] if cell["id"] == "written")
    model["source"] = "".join(model["source"]).replace("SOLUTION\n", "SOLUTION\nNot so.\n", 1)
    source.write_text(json.dumps(notebook))
    page = marking_page(formgrader, visit, "23")
    with saving(page):
        page.locator("#written").fill("0"), page.keyboard.press("Tab")
    source.write_text(before)
    expect(page.get_by_role("alert")).to_contain_text("model answer has changed")
    assert stored(formgrader, "23") is None


def test_the_page_names_a_scan_and_a_cell_that_ran_only_for_the_student(formgrader, visit):
    notebook = json.loads(formgrader.attempt())
    notebook["cells"].append(new_code_cell("open('my-data.csv')", execution_count=3))
    uploads = {"new_24_95_proof.pdf": b"%PDF", "new_24_96_quiz.ipynb": json.dumps(notebook)}
    formgrader.collect(uploads, "--lms-has-due-date"), formgrader.run("grade quiz")
    page = marking_page(formgrader, visit, "24")
    expect(page.get_by_text("The student also sent 'proof.pdf'")).to_be_visible()
    expect(page.get_by_text("In the grader")).to_contain_text("FileNotFoundError")


def test_extra_credit_does_not_let_a_held_mark_stand(formgrader, visit):
    for number, words in [(101, "No idea."), (102, "Because.")]:
        upload = {f"new_25_{number}_quiz.ipynb": formgrader.attempt(written=words)}
        formgrader.collect(upload, "--lms-has-due-date"), formgrader.run("grade quiz")
        if number == 101:
            formgrader.mark(1, student="25")
    page = marking_page(formgrader, visit, "25")
    extra = page.locator("#written_extra_credit")
    with saving(page):
        extra.fill("0.5"), extra.blur()
    expect(page.get_by_role("alert")).to_contain_text("is held")
    assert "handed in anew" in formgrader.total("25")
    with saving(page):
        page.get_by_role("button", name="Resolve").click()
    with saving(page):
        extra.fill("0.5"), extra.blur()
    assert formgrader.total("25") == 4 + 1 + 0.5


def test_a_page_that_is_out_of_date_stores_no_mark(formgrader, visit):
    formgrader.collect({"new_22_98_quiz.ipynb": formgrader.attempt()}, "--lms-has-due-date")
    formgrader.run("grade quiz"), formgrader.mark(2, student="22")
    page = marking_page(formgrader, visit, "22")
    formgrader.mark(5, student="22")  # as another marker does
    with saving(page):
        page.locator("#written_extra_credit").fill("1"), page.keyboard.press("Tab")
    assert formgrader.total("22") == 4 + 5
    expect(page.get_by_role("alert")).to_contain_text("has been changed since")

    first = (copy := formgrader.course.notebook("autograded", "quiz", "22")).read_bytes()
    formgrader.collect({"new_22_99_quiz.ipynb": formgrader.attempt(written="Better.")})
    formgrader.run("grade quiz")
    copy.write_bytes(first)  # as when a newer gradebook and submitted/ are copied into the course
    page = marking_page(formgrader, visit, "22")
    with saving(page):
        page.locator("#written").fill("1"), page.keyboard.press("Tab")
    assert "handed in anew" in str(formgrader.total("22"))
    expect(page.get_by_role("alert")).to_contain_text("another attempt")
