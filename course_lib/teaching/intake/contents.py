"""Which files may be work, of all that a student has zipped or left in their folder."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from posixpath import dirname, join, normpath

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.intake.own_modules import names_of_module
from course_lib.teaching.lms.download import Entry

NOTEBOOK = re.compile(r"(?i)\.ipynb(\.json|\.txt)?$")
_ARCHIVE = re.compile(r"(?i)\.(zipx?|7z|rar|tar|t[gbx]z|tar\.\w+|ipynb\.\w?\wz2?)$")
_PICTURE = re.compile(r"(?i)\.(jpe?g|jfif|png|hei[cf]|avif|webp|gif|bmp|tiff?|svg)$")
_DOCUMENT = re.compile(r"(?i)\.(pdf|docx?|odt|rtf|pages|pptx?|tex|md|txt|zip|7z|rar)$")
#: What the bundle holds besides the sets, and what installing it adds.
_OF_THE_BUNDLE = re.compile(
    r"""(?:^|/)(?:
        (?:course_lib|site-packages|book/_\w+)/
        | (?:book/book\.pdf|README\.md|start\.py|requirements\.txt|constraints\.txt)$
        | handouts/(?:latest\.txt|[^/]+/originals\.zip)$
    )""",
    re.VERBOSE,
)
#: A call that saves a plot, and the file's name if that is written out.
_SAVING = re.compile(r"""(?m)^[^#\n]*\b(?:savefig|imsave)\(\s*(?:r?["']([^"'\n]+)["'])?""")
_MADE_BY_MATPLOTLIB = b"Software\0Matplotlib"  # in the header of a PNG
_MOST_PICTURES = 30  # a folder may hold thousands as data, and one is enough to hold a mark


def folder_of(entry: Entry) -> str:
    return dirname("/".join(entry.parts))


def is_write_up(path: str) -> bool:
    """Whether this is a scan or a document, which may hold an answer in whatever folder it lies."""
    is_of_that_kind = _PICTURE.search(path) or _DOCUMENT.search(path)
    return bool(is_of_that_kind and not NOTEBOOK.search(path) and not _OF_THE_BUNDLE.search(path))


def is_archive(path: str) -> bool:
    return bool(_ARCHIVE.search(path) and not _OF_THE_BUNDLE.search(path))


def modules_in(entry: Entry) -> set[str]:
    """The names by which it could be imported, unless it is the bundle's."""
    is_theirs = not (entry.is_litter or entry.is_link or _OF_THE_BUNDLE.search(entry.path))
    return names_of_module(entry.path) if is_theirs else set()


def may_hold_work(entries: list[Entry], given: Collection[str]) -> list[Entry]:
    """Notebooks, Python files, write-ups, and what lies at the top or beside a notebook; but no
    plot that one saved.

    `given` has the digests of the set's own files.
    """
    entries = [entry for entry in entries if not (entry.is_litter or entry.is_link)]
    theirs = [e for e in entries if NOTEBOOK.search(e.path)]
    folders = {"", *map(folder_of, theirs)}
    found = [e for e in entries if folder_of(e) in folders or is_write_up(e.path) or modules_in(e)]
    if any(is_write_up(entry.path) for entry in found) and (saved := _saved_by(theirs)):
        found = [entry for entry in found if not _is_plot(entry, saved)]
    pictures = [e for e in found if folder_of(e) not in folders and _PICTURE.search(e.path)]
    own = (entry for entry in pictures if files.digest(_content(entry)) not in given)
    return [*_without(found, pictures), *islice(own, _MOST_PICTURES)]


def _without(entries: list[Entry], others: list[Entry]) -> list[Entry]:
    paths = {entry.path for entry in others}
    return [entry for entry in entries if entry.path not in paths]


def _saved_by(entries: list[Entry]) -> set[str]:
    """The paths at which these notebooks save plots; their folder, where the path is computed."""
    paths = set()
    for entry, cells in _cells_of(entries):
        code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
        paths |= {normpath(join(folder_of(entry), name)) for name in _SAVING.findall(code)}
    return paths


def _cells_of(entries: list[Entry]) -> Iterator[tuple[Entry, list[NotebookNode]]]:
    """Those of each of the student's own notebooks that can be read."""
    for entry in (each for each in entries if not _OF_THE_BUNDLE.search(each.path)):
        with suppress(CourseError):
            yield entry, notebooks.parse_notebook(_content(entry), "it").cells


def _is_plot(entry: Entry, saved: set[str]) -> bool:
    if not is_write_up(entry.path):
        return False
    if normpath(entry.path) in saved:
        return True
    return entry.path.lower().endswith(".png") and _MADE_BY_MATPLOTLIB in _content(entry)[:200]


def _content(entry: Entry) -> bytes:
    """Nothing, if it is too large or cannot be read."""
    with suppress(CourseError):
        if entry.size <= notebooks.MAX_MEGABYTES * 10**6:
            return entry.read()
    return b""
