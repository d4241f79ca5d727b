"""The cells that a marker reads to mark one by hand: those of its whole problem."""

import re
from collections.abc import Sequence

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.questions import NUMBER, PREAMBLE, is_prose, what_is_asked
from course_lib.teaching.headings import headings

_PART = re.compile(r"(?i)#+ +(part\b|\(?([a-z]|[ivx]+)[.)]|.*\b(answers?|response|solution)\b)")


def problem_span(cells: Sequence[NotebookNode], place: int) -> range:
    """Those of the problem whose marked cell is at `place`, in a form or a graded copy.

    A heading may be only a part's, so it never cuts off what follows the marks before.
    """
    least = _with_no_heading(cells, place)
    headed = _under_heading(cells, place) or least
    return range(min(headed.start, least.start), max(headed.stop, least.stop))


def _under_heading(cells: Sequence[NotebookNode], place: int) -> range | None:
    """From its heading to the next. Subheadings of a numbered problem, and "(b)", are within it."""
    every = [
        (at, len(each["hashes"]), each["line"])
        for at, cell in enumerate(cells)
        if is_prose(cell)
        for each in headings(cell.source)
    ]
    tops = [each for each in every if each[1] == 1 and not PREAMBLE.match(each[2])]
    if len(tops) == 1 and not NUMBER.match(tops[0][2]):  # the notebook's title
        every.remove(tops[0])
    over: list[tuple[int, int, str]] = []  # the innermost first
    for heading in reversed(every):
        if heading[0] <= place and (not over or heading[1] < over[-1][1]):
            over.append(heading)
    over = [each for each in over if not PREAMBLE.match(each[2])]
    if not over:
        return None
    numbered = [each for each in over if NUMBER.match(each[2])]
    start, depth, _ = (numbered or [each for each in over if not _PART.match(each[2])] or over)[0]
    later = (at for at, other, _ in every if at > place and other <= depth)
    return range(start, min(later, default=len(cells)))


def _with_no_heading(cells: Sequence[NotebookNode], place: int) -> range:
    """From the marks before it to the next prose or marks. A task's work may follow more prose."""
    every = what_is_asked(cells)
    first = next(asked.first for asked in every if asked.place == place)
    last = max(asked.place for asked in every if asked.first == first)
    start = max((asked.place + 1 for asked in every if asked.place < first), default=0)
    while notebooks.is_own(cells[start]):  # they follow the problem before
        start += 1

    def ends(cell: NotebookNode) -> bool:
        if notebooks.is_task(cells[last]):
            return notebooks.is_task(cell) or (is_prose(cell) and bool(headings(cell.source)))
        return is_prose(cell) or notebooks.is_marked(cell)

    later = (at for at in range(last + 1, len(cells)) if ends(cells[at]))
    return range(start, next(later, len(cells)))
