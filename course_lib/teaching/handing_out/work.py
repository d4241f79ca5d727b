"""Telling what a student did in a notebook from what its edition gave them."""

import ast
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from textwrap import indent
from typing import Self

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode, from_dict

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading import check_cells
from course_lib.teaching.grading.carried import is_notice
from course_lib.teaching.grading.matching import Matching, same_text
from course_lib.teaching.grading.questions import is_heading
from course_lib.teaching.handing_out.editions import Cells, name_of
from course_lib.teaching.packed_checks import is_packed

#: Stands for the top of the notebook, where the name of a cell is expected.
TOP = ""


@dataclass
class Work:
    """All that is the student's in one notebook, by the name of the set's cell that it is at."""

    #: The student's own cells below each of the set's, in the notebook's order.
    below: dict[str, list[NotebookNode]] = field(default_factory=lambda: {TOP: []})
    answers: Cells = field(default_factory=dict)
    #: Their edited copies of given code and of tests, where the correction changes nothing.
    edits: Cells = field(default_factory=dict)
    #: What they typed or pasted into the set's text.
    remarks: Cells = field(default_factory=dict)
    #: The names of its edition's tests.
    tests: set[str] = field(default_factory=set)
    #: For each cell of its edition, the names of all that are under the same heading.
    sections: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, notebook: NotebookNode, blank: Cells, new: Cells) -> Self:
        """The work in a `notebook` that began as `blank`, and is to be carried into `new`.

        Code that is the same in both stays as the student left it, and so earns the same marks.
        """
        roles = _roles(notebook.cells, blank)
        main = {name: _main_version(name, blank[name], notebook.cells, roles) for name in blank}
        work, above = cls(tests={name for name in blank if notebooks.is_test(blank[name])}), TOP
        section: list[str] = []
        for each, cell in blank.items():
            section = [] if is_heading(cell) else section
            section.append(each)
            work.sections[each] = section
        for position, (cell, name) in enumerate(zip(notebook.cells, roles)):
            if name is None:
                work.below[above].append(cell)
                continue
            is_main, previous = position == main[name], above
            if is_main:
                work.below[above := name] = []
            stays = _may_stay(cell, blank[name], new.get(name))
            if stays and not is_main and not notebooks.is_test(blank[name]):
                work.below[above].append(cell)
            elif stays and is_main and not notebooks.is_answer(blank[name]):
                if not same_text(cell.source, blank[name].source):
                    work.edits[name] = cell
            elif not (added := _added(cell, blank[name])):
                continue
            elif is_main and notebooks.is_answer(blank[name]):
                work.answers[name] = added
            elif is_main and blank[name].cell_type != "code":
                work.remarks[name] = added
            else:  # a check must come after what was typed in it
                work.below[previous if notebooks.is_test(blank[name]) else above].append(added)
        return work


def _roles(cells: list[NotebookNode], blank: Cells) -> list[str | None]:
    """Which of the set's cells each one is. The grader's rules, and then some for edited cells."""
    matching = Matching(from_dict({"cells": list(blank.values())}), cells)
    if not matching.is_of_this_set():
        raise CourseError("none of its cells belongs to this set")
    names = {name_of(cell): name for name, cell in blank.items()}
    roles = [names.get(role or "") for role in matching.roles]
    for i, (cell, name) in enumerate(zip(cells, roles)):
        # Blank written answers are all alike, so their places must tell them apart.
        if name and _is_written(blank[name]) and same_text(cell.source, blank[name].source):
            roles[i] = name if notebooks.grade_id(cell) else None

    def free(ours: NotebookNode, places: range) -> list[int]:
        alike = (i for i in places if cells[i].cell_type == ours.cell_type)
        return [i for i in alike if roles[i] is None and not is_notice(cells[i])]

    for name, ours in blank.items():
        if name not in roles and not notebooks.is_answer(ours):
            edited = [i for i in free(ours, range(len(cells))) if _holds_most_of(cells[i], ours)]
            if edited:
                roles[edited[0]] = name
    for above, (name, ours) in zip(blank, list(blank.items())[1:]):
        if name not in roles and above in roles and notebooks.is_answer(ours):
            start = roles.index(above) + 1
            end = next((i for i in range(start, len(cells)) if roles[i]), len(cells))
            if filled := [i for i in free(ours, range(start, end)) if cells[i].source.strip()]:
                roles[filled[0]] = name
    return roles


def _may_stay(cell: NotebookNode, old: NotebookNode, new: NotebookNode | None) -> bool:
    """Whether it is their copy of code that has not been corrected. A test must still be whole."""
    if not new or {cell.cell_type, old.cell_type, new.cell_type} != {"code"}:
        return False
    return old.source == new.source and (not notebooks.is_test(old) or old.source in cell.source)


def _is_written(cell: NotebookNode) -> bool:
    return notebooks.is_answer(cell) and cell.cell_type != "code"


def _holds_most_of(cell: NotebookNode, ours: NotebookNode) -> bool:
    lines = list(filter(None, map(str.strip, ours.source.splitlines())))
    return sum(line in cell.source for line in lines) > len(lines) / 2


def _main_version(
    name: str, ours: NotebookNode, cells: list[NotebookNode], roles: list[str | None]
) -> int | None:
    """The position of the cell that the new edition's takes the place of."""
    versions = [i for i, role in enumerate(roles) if role == name]
    if notebooks.is_test(ours):
        return max(
            [i for i in versions if ours.source in cells[i].source] or versions, default=None
        )
    versions = (
        [i for i in versions if notebooks.grade_id(cells[i])]
        or [i for i in versions if ours.id in (cells[i].get("id"), cells[i].metadata.get("id"))]
        or versions
    )
    if notebooks.is_answer(ours):
        versions = [i for i in versions if _added(cells[i], ours)] or versions
    return min(versions, default=None)


def _added(cell: NotebookNode, ours: NotebookNode) -> NotebookNode | None:
    """A cell of what the student put into their version of `ours`, if anything."""
    given = ours.get("attachments") or {}
    pictures = {k: v for k, v in (cell.get("attachments") or {}).items() if k not in given}
    if same_text(cell.source, ours.source) and not pictures:
        return None
    if notebooks.is_answer(ours):
        return cell
    edited = cell.source
    if is_packed(ours.source) and ours.source.splitlines()[-1] not in edited:
        edited, _ = check_cells.split(edited, ours.source)  # it may hold another edition's check
    passages = _new_passages(ours.source, edited, is_code=cell.cell_type == "code")
    if not passages and not pictures:
        return None
    if cell.cell_type == "code":
        return from_dict({"cell_type": "code", "source": _runnable(passages)})
    text = "\n\n".join(passages)
    return from_dict({"cell_type": cell.cell_type, "source": text, "attachments": pictures})


def _new_passages(given: str, edited: str, *, is_code: bool) -> list[str]:
    """The runs of lines that were added or changed."""
    old, new = ([line.rstrip() for line in text.splitlines()] for text in (given, edited))
    passages = []
    for kind, i, j, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        passage = "\n".join(new[start:end])
        if not is_code:  # a paragraph is one line, and the student may have typed at its end
            for line in old[i:j]:
                passage = passage.replace(line, "", 1)
        if kind != "equal" and passage.strip():
            passages.append(passage.strip("\n") if is_code else passage.strip())
    return passages


def _runnable(passages: list[str]) -> str:
    """The passages as one cell. Any that cannot run outside the set's cell become comments."""
    if _is_whole(together := "\n".join(passages)):
        return together
    return "\n".join(text if _is_whole(text) else indent(text, "# ") for text in passages)


def _is_whole(code: str) -> bool:
    try:
        ast.parse(TransformerManager().transform_cell(code))
    except (SyntaxError, ValueError):
        return False
    return not code[0].isspace()
