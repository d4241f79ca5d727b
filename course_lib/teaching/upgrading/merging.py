"""Add the package's changes to a file of settings or references that the course has edited.

Each function takes the file as the package gave it, as the course has it, and as the package now
has it. Where both have changed one thing, the course's stays. Merging twice changes nothing more.
"""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from course_lib.publishing.contents import listed

_ABSENT = object()
_BIBTEX_ENTRY = re.compile(r"@\w+\s*[{(]\s*([^,\s]+)\s*,")


def _yaml() -> YAML:
    yaml = YAML()  # which keeps comments
    yaml.preserve_quotes, yaml.width = True, 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _load(text: str) -> dict[str, Any]:
    try:
        settings = _yaml().load(text) or {}
    except YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    if not isinstance(settings, dict):
        raise ValueError("it holds no settings")
    return settings


def _dump(settings: dict[str, Any], original: str) -> str:
    if settings == _load(original):
        return original
    _yaml().dump(settings, text := StringIO())
    return text.getvalue()


def _config(given: str, theirs: str, ours: str) -> str:
    return _dump(_merged(_load(given), _load(theirs), _load(ours)), theirs)


def _merged(given: Any, theirs: Any, ours: Any) -> Any:
    if ours == given:
        return theirs
    if isinstance(theirs, dict) and isinstance(ours, dict):
        given = given if isinstance(given, dict) else {}
        for key in [*ours, *given]:
            value = _merged(*(each.get(key, _ABSENT) for each in (given, theirs, ours)))
            if value is _ABSENT:
                theirs.pop(key, None)
            else:
                theirs[key] = value
        return theirs
    if isinstance(theirs, list) and isinstance(ours, list):
        given = given if isinstance(given, list) else []
        for item in given:
            if item in theirs and item not in ours:
                theirs.remove(item)
        theirs.extend([item for item in ours if item not in given and item not in theirs])
        return theirs
    return ours if theirs == given else theirs


def left_out(pages: list[str], toc: str) -> list[str]:
    """Those of `pages` that a table of contents does not list."""
    entries = list(listed(_load(toc)))
    return [page for page in pages if not any(fnmatch(page, entry) for entry in entries)]


def pages_in(toc: str) -> list[str]:
    return list(listed(_load(toc)))


def _toc(given: str, theirs: str, ours: str) -> str:
    """New pages go after the page that they follow in ours. A shortened course gets none."""
    toc = _load(theirs)
    chapters = list(
        listed([part for part in _load(given).get("parts", []) if part.get("numbered")])
    )
    if left_out(chapters, theirs):
        return theirs
    new = left_out(left_out(pages_in(ours), given), theirs)
    earlier: list[str] = []
    for part in _load(ours).get("parts", []):
        pages = list(listed(part))
        if toc.get("parts") and set(pages) <= set(new):
            _insert(part, [toc["parts"]], earlier)
        else:
            for index, page in enumerate(pages):
                if page in new:
                    _insert({"file": page}, list(_chapter_lists(toc)), earlier + pages[:index])
        earlier += pages
    return _dump(toc, theirs)


def _chapter_lists(toc: dict[str, Any]) -> Iterator[list[Any]]:
    for owner in [toc, *(toc.get("parts") or [])]:
        if isinstance(owner, dict) and isinstance(owner.get("chapters"), list):
            yield owner["chapters"]


def _insert(new: Any, lists: list[list[Any]], earlier: list[str]) -> None:
    """Put `new` after the entry that holds the last of the `earlier` pages, or else at the end."""
    for page in reversed(earlier):
        for entries in lists:
            for index, entry in enumerate(entries):
                if any(fnmatch(page, name) for name in listed(entry)):
                    entries.insert(index + 1, new)
                    return
    if lists:
        lists[-1].append(new)


def _ignored(given: str, theirs: str, ours: str) -> str:
    known = {*given.splitlines(), *theirs.splitlines()}
    return _followed_by(theirs, [line for line in ours.splitlines() if line not in known], "\n")


def _references(given: str, theirs: str, ours: str) -> str:
    """The chapters may cite any of our entries, so all that are missing are added."""
    keys = {key.lower() for key in _BIBTEX_ENTRY.findall(theirs)}
    missing = [
        entry.strip()
        for entry in re.split(r"(?m)^(?=@)", ours)
        if (found := _BIBTEX_ENTRY.match(entry)) and found[1].lower() not in keys
    ]
    return _followed_by(theirs, missing, "\n\n")


def _followed_by(text: str, additions: list[str], separator: str) -> str:
    return separator.join([text.rstrip("\n"), *additions]) + "\n" if additions else text


MERGERS: dict[str, Callable[[str, str, str], str]] = {
    "_config.yml": _config,
    "_toc.yml": _toc,
    ".gitignore": _ignored,
    "book/references.bib": _references,
}


def merge(path: str, given: str, theirs: bytes, ours: bytes) -> bytes:
    """Keeps their line ends. Raises ValueError if their file cannot be read."""
    text = theirs.decode("utf-8-sig", errors="surrogateescape").replace("\r\n", "\n")
    merged = MERGERS[path](given, text, ours.decode().replace("\r\n", "\n"))
    if merged == text:
        return theirs
    line_end = "\r\n" if b"\r\n" in theirs else "\n"
    return merged.replace("\n", line_end).encode(errors="surrogateescape")
