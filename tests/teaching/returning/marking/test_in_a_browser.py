import html
import json
import re

import pytest
from marking_pages import RUBRIC, STUDENTS, set_cells
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

FULL = "Storage.prototype.setItem = () => { throw new DOMException('full', 'QuotaExceededError') }"


@pytest.fixture
def open_page(team, visit):
    """Each call is another computer. No page may raise an error or ask the network for anything."""
    pages = []

    def open_page(name="marker-1", **options):
        pages.append(visit(team.page(name).as_uri(), offline=True, **options))
        return pages[-1]

    yield open_page
    assert [fault for page in pages for fault in page.faults] == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, path, key="s"):
    with page.expect_download() as download:
        press(page, key)
        if page.is_visible("#naming"):
            press(page, *"Ann", "Enter")
    download.value.save_as(path)
    return path.name


def student_on(page):
    work = page.inner_text("#work")
    return next(each for each, (_, text) in STUDENTS.items() if text and text[:5] in work)


def test_two_markers_share_a_class_by_keyboard(team, open_page):
    team.run("mark quiz --markers 2")
    files = []
    for number, (name, ticks) in enumerate([("Ann", "13"), ("Bob", "123")], start=1):
        page = open_page(f"marker-{number}")
        page.fill("#marker", name)
        press(page, "Enter")
        assert "Say why" in page.inner_text("#question") and page.is_visible("#model math")
        for is_first in (True, False):
            if student_on(page) == "51001":
                assert page.is_visible("#work mfrac")
                expect(page.locator("#work img")).to_have_js_property("naturalWidth", 64)
            press(page, *ticks)
            if is_first:
                press(page, "c")
                page.keyboard.type(rf"{name} asks: is $\sqrt{{x}}$ real?")
                expect(page.locator(".preview msqrt")).to_be_visible()
                press(page, "Control+Enter")
            else:
                press(page, "r", "1", "Enter")
        if not page.is_visible("#finished"):
            page.wait_for_function("() => document.querySelector('#work img').naturalWidth > 100")
            press(page, *"1,5", "Enter")
        assert re.fullmatch(r"(\d) of \1 marked", page.inner_text("#count"))
        assert page.title() == f"quiz: marker {number}"
        files.append(saved(page, team.root / f"{name}.json", key="Enter"))
        assert not re.search("5100[1-5]\\b|alphaann", (team.root / files[-1]).read_text())
    assert "Entered 5 marks.\n" in team.take(*files)

    team.run("feedback quiz")
    team.run("report quiz")
    rows = team.rows()
    for number, name, score in [(1, "Ann", 3.5), (2, "Bob", 6)]:
        for word in team.written_on(f"marker-{number}"):
            (student,) = [s for s, (_, text) in STUDENTS.items() if word in (text or "")]
            assert float(rows[student]["total"]) == 4 + score + (1.5 if word == "Apples" else 0)
            feedback = team.root / f"feedback/{student}/quiz/quiz.html"
            assert f"{name} asks" in html.unescape(feedback.read_text())
            assert team.ticks(student) == {"written": ([True, name == "Bob", True], 0)}
    report = (team.root / "reports/quiz.html").read_text()
    assert all(figure in report for figure in ("3.50 / 6", "6.00 / 6", "−42%", "+42%"))


def test_only_a_mark_in_range_is_taken_and_scrolling_changes_none(open_page):
    page = open_page(width=390)
    score, position = page.locator(".score"), page.locator("#position")
    press(page, "Enter")
    assert "no mark" in page.inner_text("#message") and "Answer 1" in position.inner_text()
    press(page, "1", "+", "3")
    expect(score).to_have_value("4")
    for typed in ("35", "-1", "1e0", "two"):
        press(page, "m", *typed, "Enter")
        assert "from 0 to 6" in page.inner_text("#parts") and "Answer 1" in position.inner_text()
        press(page, "Escape")
        expect(score).to_have_value("4")
    score.click()
    page.mouse.wheel(0, -200)
    press(page, "ArrowUp", "Escape")
    expect(score).to_have_value("4")
    press(page, "a", "+")
    expect(score).to_have_value("6")
    press(page, "x", "1", "1")
    expect(score).to_have_value("")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_no_work_is_lost_between_tabs_pages_and_computers(team, open_page):
    page = open_page()
    first = student_on(page)
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    press(other_tab, "ArrowRight", "2")
    second = student_on(other_tab)
    expect(page.locator("#count")).to_have_text("1 of 5 marked")
    other_tab.close()
    press(page, "1", "c", *"Unfinis")
    team.run("mark quiz")
    page.reload()
    press(page, "ArrowLeft")
    expect(page.locator("#parts textarea")).to_have_value("Unfinis")
    older = saved(page, team.root / "older.json")
    team.take(older)

    elsewhere = open_page()
    elsewhere.set_input_files("#file", team.page())
    expect(elsewhere.locator("#message")).to_contain_text("not a file of marks")
    elsewhere.set_input_files("#file", team.root / older)
    expect(elsewhere.locator("#count")).to_have_text("2 of 5 marked")
    press(elsewhere, "3", "r")
    elsewhere.click("#reusable >> text=Reword")
    elsewhere.fill("#wording", "Finished.")
    elsewhere.click("#reword-all")
    elsewhere.focus("#answer")
    team.take(saved(elsewhere, team.root / "newer.json"), older)
    assert [team.stored(first), team.stored(second)] == [(3.5, "Finished."), (2.5, None)]


def test_a_browser_that_stores_nothing_says_so_and_still_saves(team, open_page):
    page = open_page()
    assert not page.is_visible("#storage-warning")
    page.evaluate(f"() => {{ {FULL} }}")
    student = student_on(page)
    press(page, "0", "Enter")
    assert page.is_visible("#storage-warning")
    team.take(saved(page, team.root / "marks.json"))
    assert team.stored(student) == (0, None)


def test_the_instructor_settles_a_disagreement(team, open_page):
    ann = team.save("Ann", team.entry("Dates", 3, "Ann's.", ticked=[0]))
    team.take(ann, team.save("Bob", team.entry("Dates", 5, "Bob's.", ticked=[0, 1])), status=1)
    page = open_page("disagreements")
    assert "Ann gives 3, for item 1." in page.inner_text("#parts")
    assert "Bob gives 5, for items 1 and 2." in page.inner_text("#parts")
    assert page.locator(".item mark").all_inner_texts() == ["Ticked only by Bob"]
    page.click("text=Take 3")
    press(page, "m", "Enter")
    assert "import the file" in page.inner_text("#finished")
    press(page, "Escape")
    expect(page.locator("#answer")).to_be_focused()
    team.take(saved(page, team.root / "settled.json"))
    assert "course mark quiz --import" in page.inner_text("#message")
    assert team.stored("51004") == (3, "Ann's.")
    assert team.ticks("51004") == {"written": ([True, False, False], 0)}


def test_changes_are_undone_even_after_a_save(team, open_page):
    page = open_page()
    student, score = student_on(page), page.locator(".score")
    press(page, "2", "u", "s")
    assert "no marks to save" in page.inner_text("#message")
    press(page, "1", "Shift+A", "c", *"$5 < $6", "Escape")
    assert not page.is_visible(".preview")
    press(page, "a", "n", *"Odd", "Enter")
    assert "by Ann: “Odd”" in team.take(saved(page, team.root / "first.json"))
    press(page, "ArrowRight", "u", "u", "Control+z")
    expect(score).to_have_value("3")
    press(page, "u")
    assert "Odd" not in team.take(saved(page, team.root / "second.json"))
    assert team.stored(student) == (3, None)


def test_one_key_keeps_a_mark_when_only_other_cells_changed(team, open_page):
    team.take(team.save("Ann", team.entry("Dates", 3.5, "Hm.", ticked=[0, 2])))
    work = json.loads(team.work("Dates"))
    place = next(i for i, cell in enumerate(work["cells"]) if cell["id"] == "written")
    work["cells"].insert(place + 1, new_code_cell("x = 1\n" * 60))
    team.collect({"deltadee_51004_2_quiz.ipynb": json.dumps(work).encode()})
    team.run("grade quiz")
    team.run("mark quiz")
    page = open_page()
    while student_on(page) != "51004":
        assert not page.is_visible("#more-work")
        press(page, "ArrowRight")
    assert "only other cells changed" in page.inner_text("#parts")
    assert "with changes only in other cells" in team.total("51004")
    expect(page.locator("#more-work")).to_be_visible()
    strip, column = (page.locator(each).bounding_box() for each in ("#more-work", "#answer"))
    assert strip["width"] == pytest.approx(column["width"], abs=20)  # less any scroll bar
    assert strip["y"] + strip["height"] == pytest.approx(column["y"] + column["height"], abs=1)
    assert not page.is_visible("#work .source")
    press(page, "v", "k")
    assert page.is_visible("#work .source") and page.inner_text("#work .source") == "Dates"
    team.take(saved(page, team.root / "kept.json"))
    team.mark(0, "plot", "51004")  # the new cell might have been meant for it
    assert team.total("51004") == 7.5 and team.stored("51004") == (3.5, "Hm.")
    assert team.ticks("51004") == {"written": ([True, False, True], 0)}


def test_a_comment_or_a_half_mark_does_not_pass_old_ticks_off_as_a_mark_by_the_new_rubric(
    team, open_page
):
    page = open_page()
    student = student_on(page)
    press(page, "1")
    team.write(set_cells(RUBRIC.replace("sign | 3", "sign | 1").replace("2½", "4½")))
    team.run("mark quiz")
    page.reload()
    if student_on(page) != student:
        press(page, "ArrowLeft")
    press(page, "c", *"Good", "Escape", "+")
    said = team.take(saved(page, team.root / "Ann.json"), status=1)
    assert "Ann gives 3.5, the changed rubric, on Ann's ticks, gives 1.5." in said


def test_only_an_action_on_the_mark_overrules_someone_elses(team, open_page):
    page = open_page()
    student = student_on(page)
    press(page, "1", "c", *"Wy?", "Escape")
    team.mark(5, student=student), team.run("mark quiz --all")
    page.reload()
    press(page, "ArrowRight", "r")
    page.click("#reusable >> text=Reword")
    page.fill("#wording", "Why?")
    page.click("#reword-all")
    page.focus("#answer")
    saved(page, team.root / "Ann.json")
    press(page, "u", "ArrowLeft")
    assert "formgrader gives 5, Ann gives 3" in team.take(
        saved(page, team.root / "a.json"), status=1
    )
    press(page, "+")
    team.take(saved(page, team.root / "b.json"))
    assert team.stored(student)[0] == 3.5
