"""What each cell that carries marks is called, after the heading above it."""

import re
from collections.abc import Iterator

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.headings import headings

_HEADING = re.compile(r"#+ (.+?)(?: \(\S+ marks?\))?$", re.MULTILINE)
_PROBLEM = re.compile(r"##+ (?:Problem|Question|Exercise) \d")


def heading_of(cell: NotebookNode) -> str:
    """The heading with which a cell begins, less any "(3 marks)"; or "".

    If the cell holds one such as "## Problem 1", as below the notebook's title, it is that one.
    """
    if cell.cell_type != "markdown":
        return ""
    inner = [] if notebooks.is_marked(cell) else headings(cell.source)
    problems = (each["line"] for each in inner if _PROBLEM.match(each["line"]))
    found = _HEADING.match(next(problems, cell.source))
    return found[1] if found else ""


def add_titles(form: NotebookNode) -> None:
    """Give each marked cell its `metadata.heading`, and a `metadata.title` of its own."""
    for heading, cells in _by_heading(form):
        for cell, ending in zip(cells, _endings(cells)):
            cell.metadata.heading = heading
            cell.metadata.title = heading + ending if heading else ""


def _by_heading(form: NotebookNode) -> Iterator[tuple[str, list[NotebookNode]]]:
    heading = ""
    marked: list[NotebookNode] = []
    for cell in form.cells:
        if heading_of(cell):
            yield heading, marked
            heading, marked = heading_of(cell), []
        if notebooks.is_marked(cell):
            marked.append(cell)
    yield heading, marked


def _endings(cells: list[NotebookNode]) -> list[str]:
    """What tells apart the marked cells under one heading."""
    kinds = ["code" if cell.cell_type == "code" else "text" for cell in cells]
    if sorted(kinds) == ["code", "text"] and not any(map(notebooks.is_task, cells)):
        return [f" ({kind})" for kind in kinds]
    return ["", *(f" (part {number})" for number in range(2, len(cells) + 1))]
