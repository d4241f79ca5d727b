"""A notebook's numbered problems, as in "## Problem 3. Which die? (3 marks)"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nbformat import NotebookNode

from course_lib.teaching import notebooks

HEADING = re.compile(
    r"\A\s*(?P<level>#+) Problem (?P<number>\d+)(?=[.:]?(?:\s|$))(?P<title>.*?)"
    r"(?: \((?P<marks>[\d.]+) marks?\))? *$",
    re.MULTILINE,
)
TOTAL = re.compile(r"(?<=It is worth )(?P<total>[\d.]+) marks?(?P<shares>: .*?)?(?=\.(?:\s|$))")


@dataclass(frozen=True)
class Numbered:
    """A problem, from its heading to the last of its cells that carries marks."""

    number: int  # as its heading has it
    title: str
    places: range
    marked: list[NotebookNode]


def numbered_problems(cells: Sequence[NotebookNode]) -> list[Numbered]:
    """There are none in a notebook that is not written as the course's own sets are."""
    prose = {place: c.source for place, c in enumerate(cells) if c.cell_type == "markdown"}
    is_ours = any(map(notebooks.tested_function, cells)) or any(map(TOTAL.search, prose.values()))
    has_marks = any(found["marks"] for found in map(HEADING.match, prose.values()) if found)
    return headed_problems(cells) if is_ours and has_marks else []


def headed_problems(cells: Sequence[NotebookNode]) -> list[Numbered]:
    """Those of any notebook, whether or not their headings state marks."""
    prose = {place: c.source for place, c in enumerate(cells) if c.cell_type == "markdown"}
    headings = {place: found for place, text in prose.items() if (found := HEADING.match(text))}
    depth = min((len(heading["level"]) for heading in headings.values()), default=1)
    ends = [place for place, text in prose.items() if re.match(rf"\s*#{{1,{depth}}} ", text)]
    problems = []
    for start, heading in headings.items():
        if start in ends:
            end = min((place for place in ends if place > start), default=len(cells))
            marked = [place for place in range(start, end) if notebooks.is_marked(cells[place])]
            places = range(start, max(marked, default=start) + 1)
            number, title = int(heading["number"]), heading["title"]
            problems.append(Numbered(number, title, places, [cells[place] for place in marked]))
    return problems


def without_number(cell: NotebookNode) -> NotebookNode:
    """A copy in which a problem's heading has lost its number, and keeps any marks."""
    if cell.cell_type != "markdown" or not (found := HEADING.match(cell.source)):
        return cell
    start, end = found.span("number")
    return NotebookNode(cell, source=cell.source[:start] + cell.source[end:])


def problem_at(place: int, problems: Sequence[Numbered]) -> Numbered | None:
    return next((problem for problem in problems if place in problem.places), None)
