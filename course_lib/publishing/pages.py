"""A page of the book as a notebook, and the numbers that its text takes from its code."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from myst_nb.core.read import (
    MystMetadataParsingError,
    is_myst_markdown_notebook,
    read_myst_markdown_notebook,
)
from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.publishing.contents import omitted_pages

#: MyST's role for an expression whose value goes into the text.
COMPUTED = re.compile(r"\{eval\}`([^`]+)`")

#: For each stretch of a page, from one code cell to the next, the text of each expression.
#: Stretch 0 comes before any code, and stretch n begins with the caption of code cell n.
Numbers = list[dict[str, str]]


def as_notebook(source: str) -> NotebookNode | None:
    """A page's cells, or None if it is plain Markdown."""
    if not is_myst_markdown_notebook(source):
        return None
    return read_myst_markdown_notebook(source, add_source_map=True)


def figure_options(cell: NotebookNode, part: str) -> dict[str, str]:
    """What a code cell says about its "figure" or its "image"."""
    return cell.metadata.get("mystnb", {}).get(part, {})


def expression_in(role: re.Match[str]) -> str:
    """The Python in an ``{eval}`` role, on one line."""
    return " ".join(line.strip() for line in role[1].splitlines())


@dataclass(frozen=True)
class Page:
    """A MyST Markdown notebook. Its `name` is its path in the course, without the suffix."""

    name: str
    path: Path
    source: str
    notebook: NotebookNode

    @classmethod
    def read(cls, root: Path, path: Path) -> "Page | None":
        """The page at `path`, or None if it is plain Markdown."""
        name = path.relative_to(root).with_suffix("").as_posix()
        try:
            source = path.read_text(encoding="utf-8-sig")
            notebook = as_notebook(source)
        except (UnicodeDecodeError, MystMetadataParsingError) as error:
            raise CourseError(f"{name}.md cannot be read: {' '.join(str(error).split())}") from None
        return cls(name, path, source, notebook) if notebook else None

    @cached_property
    def code_cells(self) -> list[NotebookNode]:
        return [cell for cell in self.notebook.cells if cell.cell_type == "code"]

    @cached_property
    def code_lines(self) -> list[int]:
        """The line of the file on which each code cell opens."""
        starts = zip(self.notebook.cells, self.notebook.metadata.source_map)
        return [line for cell, line in starts if cell.cell_type == "code"]

    def line_in_file(self, cell: int, line_in_cell: int) -> int:
        """Where a line of a code cell is, given that the cell's options come before its code."""
        lines, opening = self.source.split("\n"), self.code_lines[cell]
        first = self.code_cells[cell].source.partition("\n")[0]
        return lines.index(first, opening) + line_in_cell

    def expressions(self) -> list[dict[str, int]]:
        """For each stretch of the page, its expressions and the line of each."""
        found: list[dict[str, int]] = [{} for _ in range(len(self.code_cells) + 1)]
        for role in COMPUTED.finditer(self.source):
            found[self._stretch(role)][expression_in(role)] = self._line(role)
        return found

    def filled_in(self, numbers: Numbers) -> str:
        """The source with each expression's value in its place, or "?" if the run stopped short."""
        return COMPUTED.sub(
            lambda role: numbers[self._stretch(role)].get(expression_in(role), "?"), self.source
        )

    def _line(self, role: re.Match[str]) -> int:
        return self.source.count("\n", 0, role.start()) + 1

    def _stretch(self, role: re.Match[str]) -> int:
        return bisect_left(self.code_lines, self._line(role))


def find_pages(root: Path, names: Sequence[str] = ()) -> list[Page]:
    """The book's notebooks: all that it keeps, or those that `names` give by path or file name."""
    paths = sorted(path for path in root.glob("book/**/[!.]*.md") if not _is_hidden(path, root))
    pages = [page for path in paths if (page := Page.read(root, path))]
    chosen = []
    for name in names:
        ending = f"/{Path(name).as_posix().removesuffix('.md').lstrip('/')}.md"
        matches = [
            page
            for page in pages
            if page.path.as_posix().endswith(ending) or page.path == Path(name).resolve()
        ]
        if not matches:
            known = ", ".join(page.path.stem for page in pages)
            raise CourseError(f"there is no chapter {name!r}; those with code are: {known}")
        chosen += [page for page in matches if page not in chosen]
    omitted = omitted_pages(root)
    return chosen if names else [page for page in pages if page.name not in omitted]


def _is_hidden(path: Path, root: Path) -> bool:
    return any(part.startswith(".") for part in path.relative_to(root).parts)
