"""What students get: linked to the book, and free of secrets."""

import html
import re

import pytest
from support import ROOT, SETS, secrets, secrets_in

from course_lib.teaching import notebooks
from course_lib.teaching.packed_checks import unpacked


def text_of(path):
    return "\n".join(unpacked(cell.source) for cell in notebooks.read_notebook(path).cells)


@pytest.mark.parametrize("name", SETS)
def test_no_secret_reaches_the_exercises(name):
    source, released = (ROOT / at / name / f"{name}.ipynb" for at in ("solutions", "exercises"))
    assert len(secrets(name)) > 50
    assert all(line in text_of(source) for line in secrets(name))
    assert [line for line in secrets(name) if line in text_of(released)] == []
    assert not re.search("Rubric|HIDDEN|BEGIN SOLUTION", released.read_text("utf-8"))
    assert not re.search(r"Rubric|HIDDEN|\.compare_with\(|\.part\(", text_of(released))


@pytest.mark.parametrize("name", SETS)
def test_a_check_cell_is_a_few_lines_and_shows_no_hint(name):
    cells = notebooks.read_notebook(ROOT / "exercises" / name / f"{name}.ipynb").cells
    checks = [cell.source for cell in cells if notebooks.is_test(cell)]
    assert checks
    assert all(len(check.splitlines()) <= 4 and "hints=" not in check for check in checks)


def test_no_secret_reaches_the_site(site):
    kinds = (".html", ".md", ".ipynb", ".txt", ".py")
    files = [path for path in site.rglob("*") if path.suffix in kinds]
    text = "".join(
        text_of(path) if path.suffix == ".ipynb" else path.read_text("utf-8") for path in files
    )
    text += html.unescape(re.sub(r"</?span[^>]*>", "", text))
    assert "def least_squares(" in text
    assert secrets_in(text) == []
    assert not [
        path for path in files if {"solutions", "tests", "demo"} & {*path.relative_to(site).parts}
    ]


@pytest.mark.parametrize("name", SETS)
def test_links_lead_to_the_sections_that_they_name(site, name):
    text = text_of(ROOT / "exercises" / name / f"{name}.ipynb")
    links = re.findall(r"Chapter (\d+): ([^\]\"]+)\W+(?:course/book/)?(\S+html)#([\w-]+)", text)
    assert len(links) == len(re.findall(r"part\d+/\S+\.html#", text)) > 10
    for chapter, title, page, anchor in links:
        after = (site / "book" / page).read_text("utf-8").split(f'id="{anchor}"')[1]
        heading = re.sub("<[^>]+>", "", re.search(r"<h\d>(.*?)<a class", after)[1])
        number = re.search(
            r'<h1><span class="section-number">(\d+)', (site / "book" / page).read_text("utf-8")
        )[1]
        assert number == chapter
        assert html.unescape(heading).replace("’", "'").endswith(title)


def test_the_lecture_map_lists_every_problem_and_no_other():
    cells = re.findall(
        r"\| ([\d., ]+) \|$", (ROOT / "book/lecture-map.md").read_text("utf-8"), re.M
    )
    assert set(", ".join(cells).split(", ")) == {
        f"{name[2:]}.{number}"
        for name in SETS
        for number in re.findall(
            r"## Problem (\d+)", text_of(ROOT / f"exercises/{name}/{name}.ipynb")
        )
    }
