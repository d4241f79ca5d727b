"""The cells that a student added. Any answer may point to one, wherever it is."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import pictures
from course_lib.teaching.grading.carried import is_notice
from course_lib.teaching.grading.draft import Draft
from course_lib.teaching.grading.questions import digest, indented_words, is_prose
from course_lib.teaching.grading.statements import names_set, statements


def is_added(cell: NotebookNode) -> bool:
    """Whether, in a graded copy, it is the student's own, and they wrote in it."""
    return notebooks.is_own(cell) and bool(cell.source.strip()) and not is_notice(cell)


def absorbed(draft: Draft) -> list[str]:
    """The digests of those that became part of an answer, and so are no cells of a graded copy."""
    matching, found = draft.matching, []
    for i in sorted(draft.absorbed - draft.retired):
        cell, role = matching.theirs[i], matching.roles[i]
        is_copy = role and cell.cell_type != "code" and i != matching.versions(role)[0]
        if (not role or is_copy) and matching.addition(i):
            found.append(text_digest(cell))
    return found


def digests(graded: NotebookNode) -> set[str]:
    """Of all but the helpers of tested code. Above the first answer, a cell is a name or such."""
    cells = graded.cells
    below = dropwhile(
        lambda at: not (notebooks.is_answer(cells[at]) or notebooks.is_marked(cells[at])),
        range(len(cells)),
    )
    kept = (cells[at] for at in below if is_added(cells[at]) and not _is_helper(cells, at))
    return {*map(text_digest, kept), *graded.metadata.get("course", {}).get("absorbed", [])}


def text_digest(cell: NotebookNode) -> str:
    text = pictures.without_data(notebooks.text_of(cell))
    return digest(indented_words(text) if cell.cell_type == "code" else text.split())


def _is_helper(cells: Sequence[NotebookNode], place: int) -> bool:
    """Whether it is between a question and its test, and defines what the answer there calls."""
    bounds = [at for at, cell in enumerate(cells) if is_prose(cell) or notebooks.is_marked(cell)]
    start = max((at + 1 for at in bounds if at < place), default=0)
    stop = min((at for at in bounds if at > place), default=None)
    if cells[place].cell_type != "code" or stop is None or not notebooks.is_test(cells[stop]):
        return False
    answers = "\n".join(cell.source for cell in cells[start:stop] if notebooks.is_answer(cell))
    called = set(re.findall(r"(\w+)\(", answers))
    return any(names_set(each) & called for each in statements(cells[place].source))
