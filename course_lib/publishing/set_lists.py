"""Keep the book's lists of problem sets true when a course leaves out chapters or sets."""

import re
from pathlib import Path

from course_lib.publishing import contents

PAGES = ("book/index", "book/schedule")
_SET = re.compile(r"`(ps\d+)`")
_LINKED_PAGE = re.compile(rb"\]\(/course/(book/[^)\s#]+)\.html")


def with_remarks(source: str, root: Path) -> str:
    """Say which sets the course lacks, and which link to a chapter that it leaves out."""
    if not (root / "solutions").is_dir():
        return source
    omitted = {
        page.encode() for page in contents.omitted_pages(root) if contents.chapter_number(page)
    }

    def remarked(found: re.Match[str]) -> str:
        paths = list((root / "solutions" / found[1]).glob("*.ipynb"))
        if not paths:
            return f"{found[0]} (omitted)"
        linked = {page for path in paths for page in _LINKED_PAGE.findall(path.read_bytes())}
        return f"{found[0]} (needs an omitted chapter)" if linked & omitted else found[0]

    return _SET.sub(remarked, source)
