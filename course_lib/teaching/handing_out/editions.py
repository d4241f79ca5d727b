"""Comparing the blank editions of a set with each other, and with a student's notebook."""

import json
from collections.abc import Iterable

from nbformat import NotebookNode, from_dict

from course_lib.teaching import files, notebooks
from course_lib.teaching.grading.carried import UNKNOWN, carried_through, text_digest
from course_lib.teaching.grading.matching import answers

#: The cells of an edition by name, in order.
Cells = dict[str, NotebookNode]


def read_blank(content: bytes, name: str) -> NotebookNode:
    """A blank notebook, with an id on every cell."""
    blank = notebooks.parse_notebook(content, name)
    for position, cell in enumerate(blank.cells):
        cell.setdefault("id", files.digest(f"{position} {cell.source}".encode())[:12])
    blank.nbformat_minor = max(blank.nbformat_minor, 5)  # the first to have ids
    return blank


def name_of(cell: NotebookNode) -> str:
    return notebooks.grade_id(cell) or cell.id


def by_name(blank: NotebookNode) -> Cells:
    return {name_of(cell): cell for cell in blank.cells}


def by_new_name(old: NotebookNode, new: Cells) -> Cells:
    """The cells of `old`. One that was only given another id goes by its name in `new`."""
    cells, old_names = {}, by_name(old)
    for name, cell in old_names.items():
        if name not in new:
            unclaimed = (other for other in new if other not in old_names and other not in cells)
            name = next((other for other in unclaimed if _is_renamed(cell, new[other])), name)
        cells[name] = cell
    return cells


def _is_renamed(old: NotebookNode, new: NotebookNode) -> bool:
    if notebooks.is_answer(old):
        # Every written answer has the same blank, so only a function can be recognised.
        return notebooks.is_answer(new) and answers(old, new)
    if tested := notebooks.tested_function(old):
        return tested == notebooks.tested_function(new)
    return _content(old) == _content(new)


def same_cell(one: NotebookNode, other: NotebookNode) -> bool:
    """Whether a student could tell no difference between two blank cells."""
    points = [cell.metadata.get("nbgrader", {}).get("points") for cell in (one, other)]
    return _content(one) == _content(other) and points[0] == points[1]


def same_edition(one: Cells, other: Cells) -> bool:
    return list(one) == list(other) and all(same_cell(one[name], other[name]) for name in one)


def likeness(blank: NotebookNode, notebook: NotebookNode) -> tuple[int, ...]:
    """Greatest for the edition that `notebook` was made from.

    Only the notebook can tell, since an editor may have saved an old edition over a new one.
    The best evidence comes first: nbgrader's checksums, then whole cells, then single lines.
    """
    fixed = [cell for cell in blank.cells if not notebooks.is_answer(cell)]
    evidence = [
        (checksums(blank.cells), checksums(notebook.cells)),
        (set(map(_content, fixed)), set(map(_content, notebook.cells))),
        (_lines(fixed), _lines(notebook.cells)),
    ]
    return tuple(len(ours & theirs) - len(ours - theirs) for ours, theirs in evidence)


def checksums(cells: Iterable[NotebookNode]) -> set[str]:
    """What nbgrader noted in these cells when it released them."""
    named = filter(notebooks.grade_id, cells)
    return {str(cell.metadata.nbgrader.get("checksum")) for cell in named} - {"None"}


def worked_in(notebook: NotebookNode, blank: NotebookNode) -> set[str]:
    """The editions that its work has been in. The last is `blank`, if its checksums show that."""

    def stamps(cells: list[NotebookNode]) -> set[str]:
        plain = {str(cell.get("metadata", {}).get("released")) for cell in cells} - {"None"}
        return checksums(cells) | plain

    is_sure = stamps(blank.cells) and stamps(blank.cells) == stamps(notebook.cells)
    own = text_digest(cell.source for cell in blank.cells) if is_sure else UNKNOWN
    return carried_through(notebook.cells) | {own}


def clear_answers(old: NotebookNode, new: NotebookNode) -> None:
    """Undo any work in the blank `old`: cells of one checksum were released with one text."""
    for cell in filter(notebooks.is_answer, old.cells):
        twin = by_name(new).get(name_of(cell))
        if twin and checksums([cell]) & checksums([twin]):
            cell.source = twin.source


def recover_blank(notebook: NotebookNode, new: NotebookNode) -> NotebookNode:
    """Stands in for the lost blank of `notebook`: its unedited cells, and else those of `new`."""
    # Importing nbgrader takes seconds, and a hosted Jupyter may not have it.
    from course_lib.teaching.nbgrader_internals import is_as_released

    cells, new_cells = {}, by_name(new)
    for cell in notebook.cells:
        if name := notebooks.grade_id(cell):
            emptied = from_dict({**cell, "source": ""})
            cells[name] = cell if is_as_released(cell) else new_cells.get(name, emptied)
        elif cell.get("id") in new_cells:
            cells[cell.id] = new_cells[cell.id]
    return from_dict({**new, "cells": list(cells.values())})


def _content(cell: NotebookNode) -> str:
    # Editors differ on the spacing at the ends of lines and cells.
    lines = [line.rstrip() for line in cell.source.strip().splitlines()]
    return json.dumps([cell.cell_type, lines, cell.get("attachments") or {}], sort_keys=True)


def _lines(cells: Iterable[NotebookNode]) -> set[str]:
    return {line.rstrip() for cell in cells for line in cell.source.splitlines()}
