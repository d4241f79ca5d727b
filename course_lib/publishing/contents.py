"""Which pages a course keeps in its `_toc.yml`, and which it leaves out."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from course_lib.errors import CourseError

TOC = "_toc.yml"
#: The number and the labels of each page of the whole book. The module `outline` writes it.
OUTLINE = Path(__file__).with_name("outline.json")
_SUFFIX = re.compile(r"\.(md|ipynb|rst)$")


@cache
def whole_book() -> dict[str, Any]:
    return json.loads(OUTLINE.read_text(encoding="utf-8"))


def chapter_number(page: str) -> int | None:
    """The one that it has in the whole book."""
    return whole_book().get(page, {}).get("number")


def read_toc(root: Path) -> dict[str, Any]:
    """Without the parts that have no chapter left, which Jupyter Book would refuse."""
    try:
        toc = yaml.safe_load((root / TOC).read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise CourseError(f"{root / TOC} cannot be read: {error}") from None
    if not isinstance(toc, dict):
        raise CourseError(f"{root / TOC} lists no pages")
    if isinstance(parts := toc.get("parts"), list):
        toc["parts"] = [part for part in parts if not _is_empty(part)]
    return {key: value for key, value in toc.items() if value is not None and value != []}


def _is_empty(part: Any) -> bool:
    return isinstance(part, dict) and not part.get("chapters") and "file" not in part


def listed(toc: Any) -> Iterator[str]:
    """The names of the pages, and the patterns of `glob` entries, in order."""
    if isinstance(toc, list):
        for entry in toc:
            yield from listed(entry)
    elif isinstance(toc, dict):
        for key, value in toc.items():
            if key in ("root", "file", "glob"):
                yield _SUFFIX.sub("", str(value)).removeprefix("./")
            else:
                yield from listed(value)


def omitted_pages(root: Path) -> dict[str, Path | None]:
    """The pages that the course leaves out, each with its file if that is still there."""
    if not (root / TOC).exists():
        return {}
    kept = list(listed(read_toc(root)))
    pages: dict[str, Path | None] = dict.fromkeys(whole_book())
    for path in sorted(root.glob("book/**/*.*")):
        name = path.relative_to(root).with_suffix("").as_posix()
        if _SUFFIX.search(path.name) and "/." not in name:
            pages[name] = path
    return {
        name: path
        for name, path in pages.items()
        if not any(name == entry or fnmatch(name, entry) for entry in kept)
        and not (path and re.search(rb'(?m)^\s*["\':]?orphan"?:', path.read_bytes()))
    }


def describe(page: str) -> str:
    number = chapter_number(page)
    return f"chapter {number} ({page})" if number else page
