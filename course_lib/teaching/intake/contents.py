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
from course_lib.teaching.intake.written_files import is_written, written_by
from course_lib.teaching.lms.download import Entry

NOTEBOOK = re.compile(r"(?i)\.ipynb(\.json|\.txt)?$")
_ARCHIVE = re.compile(r"(?i)\.(zipx?|7z|rar|tar|t[gbx]z|tar\.\w+|ipynb\.\w?\wz2?)$")
_PICTURE = re.compile(r"(?i)\.(jpe?g|jfif|png|hei[cf]|avif|webp|gif|bmp|tiff?|svg|eps|pdf)$")
_PAGE = re.compile(r"(?i)\.(html?|docx?|odt|rtf|pages|pptx?|tex)$")
_DATA = re.compile(r"(?i)\.([ct]sv|np[yz]|mat|h5|hdf5|parquet|pkl|pyc)$")
_EARLIER_SAVE = re.compile(
    r"(?:^|/)(?:\.ipynb_checkpoints/[^/]+-checkpoint\.ipynb|backups/[^/]+-saved-[^/]+\.bak)$"
)
#: What the bundle holds besides the sets, and what installing it adds.
_OF_THE_BUNDLE = re.compile(
    r"""(?:^|/)(?:
        (?:course_lib|site-packages|book/_\w+|[^/]+\.egg-info)/
        | book/.*\.(?:html|js|inv)$
        | (?:book/book\.pdf|LICENSE|start\.py|pyproject\.toml|requirements\.txt|constraints\.txt)$
        | handouts/(?:latest\.txt|[^/]+/originals\.zip)$
    )""",
    re.VERBOSE,
)
#: A call that saves a plot, and the file's name if that is written out.
_SAVING = re.compile(r"""(?m)^[^#\n]*\b(?:savefig|imsave)\(\s*(?:r?["']([^"'\n]+)["'])?""")
_MADE_BY_MATPLOTLIB = b"Software\0Matplotlib"  # in the header of a PNG
_MOST_FILES = 30  # a folder may hold thousands as data, and one is enough to hold a mark
_MOST_BYTES_OF_DATA = 10**6  # in a file that a person may have typed or may read


def folder_of(entry: Entry) -> str:
    return dirname("/".join(entry.parts))


def is_data(path: str) -> bool:
    """Whether a file of this name can hold neither code nor a written answer."""
    return bool(_DATA.search(path))


def is_picture_or_page(path: str) -> bool:
    """Such a file can hold a written answer, but no code that anyone would run."""
    return bool(_PICTURE.search(path) or _PAGE.search(path))


def is_earlier_save(path: str) -> bool:
    """Whether this is a copy of a notebook that Jupyter or `start.py` made."""
    return bool(_EARLIER_SAVE.search(path))


def is_archive(path: str) -> bool:
    return bool(_ARCHIVE.search(path) and not _OF_THE_BUNDLE.search(path))


def modules_in(entry: Entry) -> set[str]:
    """The names by which it could be imported, unless it is the bundle's."""
    is_theirs = not (entry.is_litter or entry.is_link or _OF_THE_BUNDLE.search(entry.path))
    return names_of_module(entry.path) if is_theirs else set()


def may_hold_work(entries: list[Entry], given: Collection[str]) -> list[Entry]:
    """Any file but the bundle's, an earlier save, large data, or what a notebook saved.

    `given` has the digests of the set's own files.
    """
    entries = [entry for entry in entries if not (entry.is_litter or entry.is_link)]
    tops = [dirname(entry.path) for entry in entries if entry.parts[-1:] == ["start.py"]]
    ours = {join(top, "README.md") for top in tops}  # elsewhere, one is the student's own
    entries = [e for e in entries if not (e.path in ours or _OF_THE_BUNDLE.search(e.path))]
    data = [e for e in entries if is_data(e.path) and e.size <= _MOST_BYTES_OF_DATA]
    entries = [e for e in entries if not (is_data(e.path) or is_earlier_save(e.path))]
    theirs = [entry for entry in entries if NOTEBOOK.search(entry.path)]
    if any(_PICTURE.search(entry.path) for entry in entries) and (saved := _saved_by(theirs)):
        entries = [entry for entry in entries if not _is_plot(entry, saved)]
    folders = {"", *map(folder_of, theirs)}
    first = [e for e in entries if folder_of(e) in folders or modules_in(e) or is_archive(e.path)]
    rest = (e for e in _without(entries, first) if files.digest(_content(e)) not in given)
    return [*first, *islice(rest, _MOST_FILES), *_own_data(data, theirs, given)]


def _own_data(data: list[Entry], theirs: list[Entry], given: Collection[str]) -> list[Entry]:
    """What is neither the set's nor written by one of their notebooks, from the top folder down."""
    if not (data := [entry for entry in data if not entry.path.endswith(".pyc")]):
        return []
    written = {pattern for _, cells in _cells_of(theirs) for pattern in written_by(cells)}
    data = [entry for entry in data if not is_written(entry.path, written)]
    data.sort(key=lambda entry: (len(entry.parts), entry.path))
    return list(islice((e for e in data if files.digest(_content(e)) not in given), _MOST_FILES))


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
    """Those of each notebook that can be read."""
    for entry in entries:
        with suppress(CourseError):
            yield entry, notebooks.parse_notebook(_content(entry), "it").cells


def _is_plot(entry: Entry, saved: set[str]) -> bool:
    if not _PICTURE.search(entry.path):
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
