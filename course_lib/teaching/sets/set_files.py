"""Who gets each of the other files in a set's folder.

A file goes to students only if their copy of a notebook names it, or a module that they get does.
"""

import hashlib
import os
import posixpath
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.sets.mentions import Folder, Text, leads_through

MAX_MEGABYTES, MAX_FILES = 200, 2000
_PLOTS = (".png", ".jpg", ".svg", ".pdf")


@dataclass(frozen=True)
class SetFiles:
    """Each is given by its POSIX path within `folder`."""

    folder: Path
    shared: tuple[str, ...] = ()  # go to students, and to the grader
    for_tests: tuple[str, ...] = ()  # only hidden tests name them, so they go to the grader alone
    for_solution: tuple[str, ...] = ()  # only the solution names them, so they stay
    unnamed: tuple[str, ...] = ()
    linked_folders: tuple[str, ...] = ()  # that are named, and are never followed

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of the files that grading uses."""
        self._require_within_bounds()
        digests = {}
        for path in (*self.shared, *self.for_tests):
            with (self.folder / path).open("rb") as file:
                digests[path] = hashlib.file_digest(file, "sha256").hexdigest()
        return digests

    def digests_for_solution(self, code: Iterable[str]) -> list[str]:
        """Of those that stay and that this code names, but for plots that it may have saved."""
        if not self.for_solution:
            return []
        texts = [Text(source, is_code=True) for source in code]
        named = sorted(_named(self.folder, Folder(self.for_solution), texts))
        paths = (self.folder / path for path in named if not path.lower().endswith(_PLOTS))
        return [files.digest(path.read_bytes()) for path in paths if path.is_file()]

    def require_no_answers(self, delimiters: Collection[str]) -> None:
        """Refuse to give out a file that has a region to be cleared, or a solution notebook."""
        self._require_within_bounds()
        for path in self.shared:
            content = (self.folder / path).read_bytes()
            signs = [*delimiters, *(['"solution": true'] if path.endswith(".ipynb") else [])]
            for sign in signs:
                if sign.encode() in content:
                    raise CourseError(
                        f"{path} would go to students, since their notebook names it or its "
                        f"folder, but it holds {sign}; only the set's notebooks are cleared"
                    )

    def _require_within_bounds(self) -> None:
        used = [*self.shared, *self.for_tests]
        for path in [*self.linked_folders, *used]:
            if path in self.linked_folders or not _is_plainly_inside(self.folder, path):
                raise CourseError(f"{path} is a link; put a copy of what it leads to in its place")
        size = sum((self.folder / path).stat().st_size for path in used)
        if len(used) > MAX_FILES or size > MAX_MEGABYTES * 10**6:
            raise CourseError(
                f"the notebooks name {len(used):,} files of {size / 10**6:,.0f} MB in all, and "
                f"the limit is {MAX_FILES:,} files and {MAX_MEGABYTES} MB"
            )


def sort_files(
    folder: Path,
    never: Collection[str],
    for_students: Iterable[NotebookNode],
    for_grader: Iterable[NotebookNode] = (),
    solutions: Iterable[NotebookNode] = (),
) -> SetFiles:
    """By which cells name them. `never` are the solution notebooks, which are not such files."""
    paths, links = _walk(folder)
    paths -= set(never)
    if not paths and not links:
        return SetFiles(folder)
    index, texts = Folder(paths), [*map(_text, for_students)]
    shared = _named(folder, index, texts)
    texts += map(_text, for_grader)
    for_tests = _named(folder, index, texts) - shared
    for_solution = _named(folder, index, [*map(_text, solutions)]) - shared - for_tests
    unnamed = paths - shared - for_tests - for_solution
    texts += filter(None, (_module(folder, path) for path in shared | for_tests))
    linked = {link for link in links if any(leads_through(text, link) for text in texts)}
    groups = shared, for_tests, for_solution, unnamed, linked
    return SetFiles(folder, *(tuple(sorted(group)) for group in groups))


def _text(cell: NotebookNode) -> Text:
    return Text(cell.source, cell.cell_type == "code")


def _named(folder: Path, index: Folder, texts: list[Text]) -> set[str]:
    """What the texts name, and what the modules among those name in turn."""
    found: set[str] = set()
    waiting = list(texts)
    while waiting:
        for path in index.named_by(waiting.pop()) - found:
            found.add(path)
            if module := _module(folder, path):
                waiting.append(module)
    return found


def _module(folder: Path, path: str) -> Text | None:
    if not path.endswith(".py") or not _is_plainly_inside(folder, path):
        return None
    code = (folder / path).read_text("utf-8-sig", errors="replace")
    return Text(code, is_code=True, within=posixpath.dirname(path))


def _walk(folder: Path) -> tuple[set[str], set[str]]:
    """The files, and the links to folders. Hidden ones and Python's caches are left out."""
    paths, links = set(), set()
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        for name in [*folders, *names]:
            path = Path(parent, name)
            if name in names and not name.startswith("."):
                paths.add(path.relative_to(folder).as_posix())
            elif name in folders and path.is_symlink():
                links.add(path.relative_to(folder).as_posix())
    return paths, links


def _is_plainly_inside(folder: Path, path: str) -> bool:
    return (folder / path).is_file() and not (folder / path).is_symlink()
