"""What a marker's mark rests on outside its problem, since any answer may point there.

That is all that the student wrote in the set's notebooks, but for a name, code that sets things up
or serves a tested function, and the answers of other problems.
"""

import re
from collections.abc import Iterator, Sequence

from nbformat import NotebookNode

from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import pictures
from course_lib.teaching.grading.added import is_added, text_digest
from course_lib.teaching.grading.questions import digest, is_prose
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.grading.statements import (
    globals_read,
    names_provided,
    names_set,
    statements,
)

_Cells = Sequence[NotebookNode]

_LABEL = re.compile(
    r"(?i)[\W_]*(?:(?:full|student|group|team|my|your) )?(?:names?|authors?|partners?|students?"
    r"|collaborators?|members|id|number|e-?mail|date|section)[*_ ]*:.{0,80}"
)
_IDENTIFIER = re.compile(r"\S+@\S+|\b[A-Za-z]{0,3}\d{5,}\b|\b(?:and|[Bb]y|van|von|de)\b")


def for_the_set(graded: NotebookNode) -> set[str]:
    """The digests of what bears on the marks of every notebook."""
    cells, found = graded.cells, set(_noted(graded, "appended"))
    spans = (problem_span(cells, at) for at, c in enumerate(cells) if notebooks.is_marked(c))
    in_a_problem, first = set().union(*spans), _first_answer(cells)
    for at, cell in enumerate(cells):
        if not is_written_in(cell) or (notebooks.is_answer(cell) and at in in_a_problem):
            continue
        found.update(cell.metadata.get("pictures", []))
        if at < first:
            found.update(_opening_words(cell, cells))
        elif not (_tested_beside(cells, at) or _only_serves_answers(cells, at)):
            found.add(text_digest(cell))
    return found


def for_its_notebook(graded: NotebookNode) -> set[str]:
    """The digests of what may be part of one problem's answer, and yet answer a neighbour."""
    cells, found = graded.cells, set(_noted(graded, "absorbed"))
    for at in range(_first_answer(cells), len(cells)):
        cell = cells[at]
        is_note = cell.cell_type != "code" and not notebooks.is_marked(cell)
        if (is_note and is_written_in(cell)) or (is_added(cell) and not _is_helper(cells, at)):
            found.add(text_digest(cell))
    return found


def places(graded: NotebookNode) -> list[int]:
    """Those of the cells that an answer may point to: added ones, and any with a picture."""
    cells = graded.cells
    found = [at for at, cell in enumerate(cells) if cell.metadata.get("pictures")]
    if added := [at for at, cell in enumerate(cells) if is_added(cell)]:
        counting = for_the_set(graded) | for_its_notebook(graded)
        for at in added:
            if counting & {text_digest(cells[at]), *_opening_words(cells[at], cells)}:
                found.append(at)
    return sorted(set(found))


def is_written_in(cell: NotebookNode) -> bool:
    if notebooks.is_answer(cell):
        return not nbgrader_internals.is_as_released(cell)
    return is_added(cell)


def _noted(graded: NotebookNode, key: str) -> list[str]:
    return graded.metadata.get("course", {}).get(key, [])


def _first_answer(cells: _Cells) -> int:
    """Its place, or 0 if the notebook asks nothing."""
    asks = (notebooks.is_answer(cell) or notebooks.is_marked(cell) for cell in cells)
    return next((at for at, is_asking in enumerate(asks) if is_asking), 0)


def _opening_words(cell: NotebookNode, cells: _Cells) -> Iterator[str]:
    """A digest of a cell above the first answer, unless it has only code, names and our lines."""
    if cell.cell_type == "code":
        return
    ours = {line.strip() for each in cells if is_prose(each) for line in each.source.split("\n")}
    lines = (line.strip() for line in pictures.without_data(notebooks.text_of(cell)).split("\n"))
    if own := [line for line in lines if line not in ours and not _is_a_name(line)]:
        yield digest(" ".join(own).split())


def _is_a_name(line: str) -> bool:
    """As "Partner: bo", "Ann Lee and Bo Li (1004567)" or an empty line."""
    words = re.sub(r"[-#*_.,&()'’]", " ", _IDENTIFIER.sub(" ", line)).split()
    is_only_names = len(words) != 1 and all(each.isalpha() and each[0].isupper() for each in words)
    return is_only_names or bool(_LABEL.fullmatch(line))


def _tested_beside(cells: _Cells, place: int) -> list[str]:
    """If it is code between a question and its test, the answers there."""
    bounds = [at for at, cell in enumerate(cells) if is_prose(cell) or notebooks.is_marked(cell)]
    start = max((at + 1 for at in bounds if at < place), default=0)
    stop = min((at for at in bounds if at > place), default=None)
    if cells[place].cell_type != "code" or stop is None or not notebooks.is_test(cells[stop]):
        return []
    return [cell.source for cell in cells[start:stop] if notebooks.is_answer(cell)]


def _is_helper(cells: _Cells, place: int) -> bool:
    """Whether it defines what a tested answer beside it calls."""
    called = set(re.findall(r"(\w+)\(", "\n".join(_tested_beside(cells, place))))
    return any(names_set(each) & called for each in statements(cells[place].source))


def _only_serves_answers(cells: _Cells, place: int) -> bool:
    """Whether it is code that does nothing but provide names for the tested answers below."""
    own = statements(cells[place].source) if cells[place].cell_type == "code" else []
    if not own or not all(map(names_provided, own)):
        return False
    below = {code for at in range(place + 1, len(cells)) for code in _tested_beside(cells, at)}
    read = {name for code in below for each in statements(code) for name in globals_read(each)}
    return any(names_provided(each) & read for each in own)
