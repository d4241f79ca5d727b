"""Say on the front page and in the self-tests which chapters a course leaves out."""

import re
from collections.abc import Iterable
from itertools import groupby
from posixpath import dirname
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform

from course_lib.publishing import contents
from course_lib.publishing.references import References

_FRONT_PAGE, _OVERVIEW = "book/index", "what-is-here"
_PARTS = {f"book/part{n}": numeral for n, numeral in enumerate(["I", "II", "III", "IV", "V"], 1)}


def setup(app: Sphinx) -> None:
    app.add_post_transform(_Notes)


class _Notes(SphinxPostTransform):
    default_priority = 3  # before references to omitted chapters become plain text

    def run(self, **options: Any) -> None:
        page, references = self.env.docname, References(self.env)
        omitted = [chapter for chapter in _chapters() if references.omitted(f"/{chapter}")]
        if omitted and page == _FRONT_PAGE:
            self._note_in_overview(omitted)
        elif omitted and page.endswith("/self-test"):
            self._note_at_top([chapter for chapter in omitted if dirname(chapter) == dirname(page)])
            self._mark_questions(omitted)

    def _note_in_overview(self, omitted: list[str]) -> None:
        kept = {dirname(chapter) for chapter in _chapters() if chapter not in omitted}
        text = f"This course omits {_numbered(omitted)}."
        if parts := [numeral for folder, numeral in _PARTS.items() if folder not in kept]:
            text += f" That includes all of {'Parts' if len(parts) > 1 else 'Part'} {_and(parts)}."
        for section in self.document.findall(nodes.section):
            if _OVERVIEW in section["ids"]:
                section.insert(1, _note(f"{text} What follows describes the whole book."))

    def _note_at_top(self, omitted: list[str]) -> None:
        if omitted and (title := self.document.next_node(nodes.title)):
            text = f"This course omits {_numbered(omitted)}. Skip the questions that are so marked."
            title.parent.insert(title.parent.index(title) + 1, _note(text))

    def _mark_questions(self, omitted: list[str]) -> None:
        """A question starts with its number in bold, and its answer links to what it draws on."""
        book = contents.whole_book()
        chapter_of = {label: chapter for chapter in omitted for label in book[chapter]["labels"]}
        needs: dict[nodes.Element, set[str]] = {}
        number = None
        for node in self.document.findall(nodes.Element):
            if isinstance(node, nodes.strong) and re.fullmatch(r"\d+\.", node.astext()):
                number = node
            elif number is not None and isinstance(node, addnodes.pending_xref):
                chapter = chapter_of.get(node["reftarget"].lower())
                if chapter:
                    needs.setdefault(number, set()).add(chapter)
        for start, chapters in needs.items():
            start.append(nodes.Text(f" (Draws on omitted {_numbered(chapters)}.)"))


def _chapters() -> list[str]:
    return [page for page in contents.whole_book() if contents.chapter_number(page)]


def _note(text: str) -> nodes.note:
    return nodes.note("", nodes.paragraph("", text))


def _numbered(chapters: Iterable[str]) -> str:
    """Such as "chapters 3, 4 and 7 to 12"."""
    numbers = sorted(filter(None, map(contents.chapter_number, chapters)))
    pieces = []
    for _, consecutive in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in consecutive]
        pieces += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return f"{'chapters' if len(numbers) > 1 else 'chapter'} {_and(pieces)}"


def _and(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
