"""The built book in a real browser, opened from disk as a reader would."""

import pytest
from playwright.sync_api import expect
from support import CHAPTERS, PAGES, THOROUGH

# A page takes seconds to typeset, so as a rule one chapter stands for each part, and one
# self-test for them all.
LAST_OF_EACH_PART = {name.split("/")[0]: name for name in CHAPTERS}.values()
OUTSIDE_THE_PARTS = [name for name in PAGES if not name.startswith("part")]
SAMPLE = [*OUTSIDE_THE_PARTS, *LAST_OF_EACH_PART, "part5/self-test"]
TEXT = "article :is(p, td, pre, figcaption, text, label)"
RAW_TEX = """() => {
  const article = document.querySelector("article").cloneNode(true);
  article.querySelectorAll("pre, code, script, style, mjx-container").forEach((e) => e.remove());
  const broken = document.querySelectorAll("mjx-merror, mjx-mtext[style*='color: red']");
  return [...(article.textContent.match(/.{0,20}(\\$|\\\\[a-zA-Z(\\[]).{0,20}/g) ?? []),
          ...[...broken].map((e) => e.closest("mjx-container").textContent)];
}"""
# After a change of size or theme: let the page redraw, and skip to the end of its transitions.
AT_REST = """async () => {
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  document.getAnimations().forEach((animation) => animation.finish());
}"""
# The least contrast, as WCAG defines it, between some text and whatever lies behind it.
CONTRAST = """(selector) => {
  const rgba = (text) => text.match(/[\\d.]+/g).map(Number);
  const luminance = (colour) => colour.slice(0, 3)
    .map((c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0) + 0.05;
  const behind = (e) => {
    const colour = rgba(getComputedStyle(e).backgroundColor);
    return (colour[3] ?? 1) > 0.5 ? colour : behind(e.parentElement);
  };
  return Math.min(...[...document.querySelectorAll(selector)].map((e) => {
    const ratio = luminance(rgba(getComputedStyle(e).color)) / luminance(behind(e));
    return Math.max(ratio, 1 / ratio);
  }));
}"""
# Formulas and tables that reach past the edge of a phone, and do not say that they scroll.
CUT_OFF = """() => [...document.querySelectorAll("article :is(mjx-math, table)")]
  .filter((e) => e.getBoundingClientRect().right > 390 && !e.closest(".scrolls"))
  .map((e) => e.parentElement.textContent.slice(0, 80))"""
DEAD_LINKS = """() => [...document.querySelectorAll("main a[href^='#']")]
  .map((link) => decodeURIComponent(link.hash.slice(1)))
  .filter((id) => id && !document.getElementById(id))"""
UNFOLD = """() => {
  document.querySelectorAll("details").forEach((e) => (e.open = true));
  document.querySelectorAll(".toggle-hidden .toggle-button").forEach((e) => e.click());
}"""
# Controls that do not change their picture when moved, or do not restore it when moved back.
IDLE_CONTROLS = """() => [...document.querySelectorAll(".explore-controls > *")]
.filter((control) => {
  const picture = control.closest("figure").querySelector(".explore-panels");
  const slider = control.querySelector("[type=range]");
  const start = slider ? slider.value : control.querySelector(":checked");
  const show = (setting) => {
    if (slider) Object.assign(slider, { value: setting }).dispatchEvent(new Event("input"));
    else setting.click();
    return picture.innerHTML;
  };
  const before = show(start);
  const other = slider
    ? (start === slider.max ? 0 : slider.max)
    : control.querySelector("input:not(:checked)");
  return show(other) === before || show(start) !== before;
}).map((control) => control.textContent)"""


@pytest.fixture
def read(site, visit):
    def read(name, **options):
        page = visit((site / "book" / f"{name}.html").as_uri(), reduced_motion="reduce", **options)
        page.evaluate("window.MathJax?.startup?.promise")
        return page

    return read


@pytest.fixture(scope="module")
def window(site, visit_and_stay):
    return visit_and_stay((site / "book/index.html").as_uri(), width=390, reduced_motion="reduce")


@pytest.mark.parametrize("name", PAGES if THOROUGH else SAMPLE)
def test_a_page_in_the_light_and_in_the_dark(window, site, name):
    """Laying out takes most of the time, so each page is loaded once, on the narrowest screen."""
    page = window
    page.goto("about:blank")  # which is quick to lay out anew
    page.faults.clear()
    page.emulate_media(color_scheme="light")
    page.goto((site / "book" / f"{name}.html").as_uri())
    page.evaluate("window.MathJax?.startup?.promise")
    assert page.evaluate("document.documentElement.dataset.theme") == "light"
    assert page.evaluate(CONTRAST, TEXT) >= 4.5
    assert page.evaluate(DEAD_LINKS) == []
    if name in CHAPTERS:
        check_that_every_control_changes_its_figure(page)
        check_figures_exercises_and_download(page, site, name)
    check_on_a_phone_in_the_dark(page)
    assert page.faults == []


def check_on_a_phone_in_the_dark(page):
    page.evaluate(UNFOLD)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function("document.documentElement.dataset.theme === 'dark'")
    page.evaluate(AT_REST)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(RAW_TEX) == []
    assert page.evaluate(CONTRAST, TEXT) >= 4.5


def check_that_every_control_changes_its_figure(page):
    """Keys and the mouse work alike in every figure, and are tried on the sample book."""
    sizes = page.locator("figure.explore").evaluate_all("all => all.map((e) => e.innerHTML.length)")
    assert sizes and sum(sizes) < 1_500_000
    assert page.evaluate(IDLE_CONTROLS) == []


def check_figures_exercises_and_download(page, site, name):
    alts = page.locator("article img").evaluate_all("all => all.map((image) => image.alt)")
    assert len(alts) == page.locator("figure:has(img):has(figcaption)").count() >= 6
    assert all(len(alt.split()) > 5 for alt in alts)
    folded = page.locator("div.solution.toggle-hidden").count()
    assert page.locator("div.exercise").count() == folded >= 4
    link = page.locator("a.btn-download-notebook-button").evaluate("link => link.href")
    assert link == (site / "_sources/book" / f"{name}.ipynb").as_uri()


@pytest.mark.parametrize("name", ["index", CHAPTERS[0]] if THOROUGH else CHAPTERS[:1])
def test_the_contents_and_the_search_lead_on_from_each_depth_of_folder(read, name):
    page = read(name, width=390, color_scheme="dark")
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"
    notation = page.locator(".bd-sidebar-primary").get_by_role("link", name="Notation")
    expect(notation).not_to_be_in_viewport()
    page.locator("button.primary-toggle:visible").click()
    notation.click()
    expect(page.locator("article h1")).to_contain_text("Notation")
    assert page.faults == []

    page = read(name)
    last = page.locator(".bd-sidebar-secondary .toc-h2 > a").last
    last.click()
    expect(page.locator(f"{last.get_attribute('href')} > h2")).to_be_in_viewport()
    page.locator(".search-button-field:visible").click()
    expect(page.locator("input[type=search]:visible")).to_be_focused()
    page.locator("input[type=search]:visible").fill("marginalisation")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href*='notation.html']").first.click()
    expect(page.locator("article h1")).to_contain_text("Notation")
    assert page.faults == []


def test_the_api_reference_links_to_its_source(read):
    page = read("api", width=390)
    page.locator("[id='course_lib.ridge'] .viewcode-link").click()
    expect(page.locator("#ridge")).to_contain_text("def ridge(")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.faults == []
