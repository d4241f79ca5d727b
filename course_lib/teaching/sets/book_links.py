"""A set's links to the book, some of whose pages the course may leave out."""

import re
from collections.abc import Container
from pathlib import Path

from course_lib.errors import CourseError
from course_lib.publishing import contents

_LINK = re.compile(r"\[(?P<text>[^\]\n]+)\]\(/course/(?P<address>book/[^)\s]+)[^)]*\)")
_OMITTED = " (omitted from this course)"


def omitted_pages(root: Path) -> frozenset[str]:
    """A fault in `_toc.yml` is for the book's build to report, and stops no grading."""
    try:
        return frozenset(contents.omitted_pages(root))
    except CourseError:
        return frozenset()


def linked_pages(text: str) -> set[str]:
    return {_page(link["address"]) for link in _LINK.finditer(text)}


def unlinked(text: str, omitted: Container[str]) -> str:
    """With plain text for each link to an omitted page."""
    return _LINK.sub(
        lambda link: link["text"] + _OMITTED if _page(link["address"]) in omitted else link[0], text
    )


def to_reread(sections: dict[str, str], omitted: Container[str]) -> dict[str, str]:
    """Titles and their addresses within book/, less those in omitted pages."""
    return {title: at for title, at in sections.items() if _page(f"book/{at}") not in omitted}


def without_links(text: str) -> str:
    """What is the same whichever pages are left out."""
    return _LINK.sub(r"\g<text>", text).replace(_OMITTED, "")


def _page(address: str) -> str:
    return address.partition("#")[0].removesuffix(".html")
