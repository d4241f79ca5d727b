"""Which of a set's marked cells lie under each heading, its subheadings included."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.titles import heading_of
from course_lib.teaching.headings import headings
from course_lib.teaching.sets.problem_set import cell_key

_PROBLEM = re.compile(r"(?i)(problem|question|exercise|task|part) +\d")


@dataclass(frozen=True)
class Section:
    heading: str = ""
    depth: int = 0  # the number of its #s
    keys: list[str] = field(default_factory=list)  # the `cell_key` of each marked cell


def sections(name: str, forms: Mapping[str, NotebookNode]) -> list[Section]:
    """Those of the set `name` that carry marks, each before its parts."""
    return [each for stem in forms for each in _sections(name, stem, forms[stem]) if each.keys]


def _sections(name: str, stem: str, form: NotebookNode) -> list[Section]:
    """A notebook's title stands only for the cells above the next heading."""
    by_cell = [list(_headings(cell)) for cell in form.cells]
    tops = [each for in_cell in by_cell for each in in_cell if each.depth == 1]
    title = tops[0] if len(tops) == 1 and not _PROBLEM.match(tops[0].heading) else None
    found: list[Section] = []
    above: list[Section] = []
    for cell, in_cell in zip(form.cells, by_cell):
        for new in in_cell:
            # One within a question, such as "## Hint", does not end it before its first marks.
            is_aside = new.heading != heading_of(cell)
            above = [
                each
                for each in above
                if (is_aside and not each.keys) or (each.depth < new.depth and each is not title)
            ]
            above.append(new)
            found.append(new)
        if notebooks.is_marked(cell):
            for each in above:
                each.keys.append(cell_key(name, stem, cell.metadata.nbgrader.grade_id))
    return found


def _headings(cell: NotebookNode) -> Iterator[Section]:
    if cell.cell_type == "markdown":
        for each in headings(notebooks.visible(cell.source)):
            yield Section(heading_of(NotebookNode(cell, source=each["line"])), len(each["hashes"]))
