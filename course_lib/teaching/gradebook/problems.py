"""What a set's problems are called, and finding the one that an instructor means."""

import re
from collections.abc import Callable

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.names import label_key
from course_lib.teaching.sets.problem_set import ProblemSet, cell_key, split_key

_NUMBERED = re.compile(r"(?P<label>(?:[^\W\d]+ ?)?(?P<number>\d+(?:\.\d+)*[a-z]?))\b(?P<rest>.*)")


def marked_cells(problem_set: ProblemSet) -> dict[str, NotebookNode]:
    """The blank form of each cell that carries marks, by its `cell_key`."""
    return {
        cell_key(problem_set.name, stem, cell.metadata.nbgrader.grade_id): cell
        for stem, form in problem_set.forms.items()
        for cell in filter(notebooks.is_marked, form.cells)
    }


def columns(problem_set: ProblemSet) -> dict[str, str]:
    """The title of each marked cell's column in an export, by its `cell_key`."""
    cells, titles = marked_cells(problem_set), {}
    for key in cells:
        short = key.removesuffix("_test")
        stem, title = split_key(problem_set.name, key if short in cells else short)
        titles[key] = f"{stem}/{title}" if len(problem_set.stems) > 1 else title
    return titles


def descriptions(problem_set: ProblemSet) -> dict[str, str]:
    """Each marked cell as commands name it, such as "Problem 4. Odds [odds]", by its `cell_key`."""
    column, found = columns(problem_set), {}
    for key, cell in marked_cells(problem_set).items():
        title = cell.metadata.title
        found[key] = f"{title} [{column[key]}]" if title else column[key]
    return found


def find_problem(problem_set: ProblemSet, wanted: str) -> list[str]:
    """The `cell_key` of the cell with this column, grade id or title; or of all under a heading.

    A heading such as "Problem 4. Odds" is also found by "Problem 4", "4" or "Odds".
    """
    described = descriptions(problem_set)
    for key, column in columns(problem_set).items():
        if wanted in (key, column, described[key]):
            return [key]
    fitting = _fitting(problem_set, wanted, _names) or _fitting(problem_set, wanted, _short_names)
    if len(fitting) == 1:
        return fitting[0]
    fault = "several problems" if fitting else "no problem"
    offered = [key for keys in fitting for key in keys] or list(described)
    raise CourseError(
        f"{problem_set.name} has {fault} called {wanted!r}; give the title, or the name in "
        "brackets, of one of these:" + "".join(f"\n  {described[key]}" for key in offered)
    )


def _fitting(
    problem_set: ProblemSet, wanted: str, names_of: Callable[[NotebookNode], list[str]]
) -> list[list[str]]:
    """The cells that go by this name, grouped by problem."""
    found: dict[tuple[str, str], list[str]] = {}
    for key, cell in marked_cells(problem_set).items():
        stem, grade_id = split_key(problem_set.name, key)
        if label_key(wanted) and label_key(wanted) in map(label_key, names_of(cell)):
            found.setdefault((stem, cell.metadata.heading or grade_id), []).append(key)
    return list(found.values())


def _names(cell: NotebookNode) -> list[str]:
    grade_id = cell.metadata.nbgrader.grade_id
    return [grade_id, grade_id.removesuffix("_test"), cell.metadata.heading, cell.metadata.title]


def _short_names(cell: NotebookNode) -> list[str]:
    numbered = _NUMBERED.fullmatch(cell.metadata.heading)
    return list(numbered.group("label", "number", "rest")) if numbered else []
