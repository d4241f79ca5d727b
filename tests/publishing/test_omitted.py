"""A course that leaves chapters out of the book, and gives it another title."""

import re
import shutil

import nbformat
import pytest
from small_book import HEAD, cell, small_book
from support import ROOT

from course_lib.errors import CourseError
from course_lib.publishing import contents, lecture_map, outline, set_lists, title
from course_lib.publishing.build import build_book
from course_lib.publishing.pages import find_pages

TOC = """\
format: jb-book
root: book/index
parts:
  - caption: Gone
    numbered: 2
    chapters:
      # - file: book/part1/why-bayes
  - caption: Kept
    numbered: 2
    chapters:
      - file: book/ours
      - file: book/part3/gaussian-processes
  - chapters: [{file: book/part3/self-test}, {file: book/glossary}]
"""
LEFT_OUT = f"""{HEAD}{cell("1 / 0")}
(sec-old)=
## An old section

$$a$$ (first)

$$b$$ (second)

:::{{prf:theorem}} Old
:label: box-old
True.
:::
"""
KEPT = f"""{HEAD}{cell("1 + 1")}
## A section

$$c$$ (third)

:::{{prf:theorem}} New
:label: box-new
True.
:::

See {{ref}}`sec-old`, {{ref}}`my words <sec-old>`, {{eq}}`second`, {{prf:ref}}`box-old`,
{{numref}}`fig-decision-three-losses`, {{eq}}`third` and {{prf:ref}}`box-new`.

Ours has {{ref}}`sec-gp-kernel-trick` and {{eq}}`eq-gp-feature-kernel`.

```{{define}} novelty
Unlike {{ref}}`sec-old`.
```
"""
SELF_TEST = """# Self-test

**1.** Why?

```{dropdown} Answer
See {ref}`sec-jeffreys` and {ref}`sec-occam`.
```

**2.** How?

```{dropdown} Answer
See {eq}`third`.
```
"""
SEEN = (
    "See “An old section” (chapter 1, omitted), my words, (1.2, in an omitted chapter), "
    "Theorem 1.1 (in an omitted chapter), Fig. 4.2 (in an omitted chapter), (13.1) and "
    "Theorem 13.1."
)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Chapter 1's file is there, and chapter 4's is not."""
    small_book(root := tmp_path_factory.mktemp("short"), index="")
    pages = {
        "index": "# Bayesian Learning\n\nOpen `bayesian-learning`.\n\n## What is here\n\nAll.",
        "part3/self-test": SELF_TEST,
        "ours": "# Ours\n\nSee [that](part1/why-bayes.md) and {doc}`part1/why-bayes`.",
        "glossary": "# Glossary\n\n```{book-glossary}\n```",
        "part1/why-bayes": LEFT_OUT,
        "part3/gaussian-processes": KEPT,
    }
    for name, text in pages.items():
        (path := root / f"book/{name}.md").parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    (root / "_toc.yml").write_text(TOC)
    config = root / "_config.yml"
    config.write_text(config.read_text().replace("Bayesian Learning", '"Stat 4: *Odds* & <ends>"'))
    build_book(root, say=lambda line: None)
    return root


def shown(root, page):
    html = (root / f"_build/html/book/{page}.html").read_text(encoding="utf-8")
    return " ".join(re.sub(r"<[^>]+>", "", html).split())


@pytest.mark.xdist_group("omitted")
class TestAShortenedBook:
    def test_references_to_omitted_chapters_are_plain_text(self, course):
        assert SEEN in shown(course, "part3/gaussian-processes")
        assert "Unlike “An old section” (chapter 1, omitted)." in shown(course, "glossary")
        assert "See that and “Page” (chapter 1, omitted)." in shown(course, "ours")
        path = course / "_build/html/_sources/book/part3/gaussian-processes.ipynb"
        assert SEEN in " ".join(" ".join(c.source for c in nbformat.read(path, 4).cells).split())

    def test_chapters_keep_their_numbers_and_an_added_one_follows_them_all(self, course):
        assert "13.1. A section" in shown(course, "part3/gaussian-processes")
        chapters = re.findall(r"- file: book/part", (ROOT / "_toc.yml").read_text())
        assert f"{len(chapters) + 1}. Ours 13. Page" in shown(course, "index")

    def test_references_to_what_only_our_edition_of_a_chapter_has_are_plain_text(self, course):
        where = "(in another edition of chapter 13)"
        seen = f"Ours has “The kernel trick” {where} and an equation {where}."
        assert seen in shown(course, "part3/gaussian-processes")

    def test_an_omitted_chapter_is_neither_run_nor_shipped(self, course):
        assert not list((course / "_build/html").rglob("why-bayes*"))
        assert [page.name for page in find_pages(course)] == ["book/part3/gaussian-processes"]

    def test_the_front_page_and_a_self_test_say_what_is_omitted(self, course):
        whole = "omits chapters 1 to 12 and 14 to 25. That includes all of Parts I, II, IV and V."
        assert whole in shown(course, "index")
        page = shown(course, "part3/self-test")
        assert "This course omits chapters 10 to 12 and 14." in page
        assert "1. (Draws on omitted chapters 10 and 12.) Why?" in page and "2. How?" in page

    def test_the_title_is_the_courses_own(self, course):
        front = shown(course, "index")
        assert "Bayesian Learning" not in front and "Stat 4: *Odds* &amp; &lt;ends&gt;#" in front
        assert "Open stat-4-odds-ends." in front

    def test_a_mistyped_label_still_fails_the_build(self, course):
        (course / "book/ours.md").write_text("# Ours\n\n{ref}`sec-odl` {eq}`secnod`")
        with pytest.raises(CourseError, match=r"(?s)sec-odl.*secnod"):
            build_book(course, say=lambda line: None)


def test_the_outline_is_that_of_the_book():
    is_current = contents.OUTLINE.read_text(encoding="utf-8") == outline.of_whole_book(ROOT)
    assert is_current, "run: python -m course_lib.publishing.outline"


def test_the_lists_of_sets_say_which_are_omitted_or_need_what_is(tmp_path):
    (tmp_path / "_toc.yml").write_text("root: book/index\nchapters:\n- glob: book/part1/*\n")
    for name in ("ps1", "ps12"):
        shutil.copytree(ROOT / "solutions" / name, tmp_path / "solutions" / name)
    said = set_lists.with_remarks("`ps1`, `ps2`, `ps12`", tmp_path)
    assert said == "`ps1`, `ps2` (omitted), `ps12` (needs an omitted chapter)"


def test_the_lecture_map_follows_problems_that_move_or_go(tmp_path):
    cells = [nbformat.v4.new_markdown_cell(f"## Problem {n}. So (1 mark)") for n in (3, 1)]
    (tmp_path / "solutions/ps4").mkdir(parents=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "solutions/ps4/ps4.ipynb")
    rows = "| a | 4.1, 4.2 |\n| b | 4.3, 5.1 |\n"
    assert lecture_map.renumbered(rows, tmp_path) == "| a | 4.2 |\n| b | 4.1 |\n"


@pytest.mark.parametrize(
    "given, folder", [("../Bayes' Rule", "bayes-rule"), ("贝叶斯 1", "贝叶斯-1"), ("?", "course")]
)
def test_any_title_makes_a_safe_folder(given, folder):
    assert title.folder_name(given) == folder
