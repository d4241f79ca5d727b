"""What a set's problems are called, and finding the one that an instructor means."""

import re

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.names import label_key
from course_lib.teaching.sets.problem_set import ProblemSet, cell_key, split_key
from course_lib.teaching.sets.sections import Section, sections

#: An export's other columns, on either side of the problems'.
COLUMNS_BEFORE, COLUMNS_AFTER = ("student", "name"), ("late_penalty", "total", "out_of", "remark")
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
        if title in (*COLUMNS_BEFORE, *COLUMNS_AFTER):
            title += "_problem"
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
    return find_section(problem_set, wanted).keys


def find_section(problem_set: ProblemSet, wanted: str) -> Section:
    """The same, with the heading. A cell that is named by itself has none."""
    described = descriptions(problem_set)
    for key, column in columns(problem_set).items():
        if wanted in (key, column, described[key]):
            return Section(keys=[key])
    headed = sections(problem_set.name, problem_set.forms)
    named = [(each, [each.heading]) for each in headed]
    named += [(Section(keys=[key]), _names(c)) for key, c in marked_cells(problem_set).items()]
    shortened = [(each, _short_names(each.heading)) for each in headed]
    fitting = _fitting(wanted, named) or _fitting(wanted, shortened)
    if len(fitting) == 1:
        return fitting[0]
    fault = "several problems" if fitting else "no problem"
    offered = [key for each in fitting for key in each.keys] or list(described)
    raise CourseError(
        f"{problem_set.name} has {fault} called {wanted!r}; give the title, or the name in "
        "brackets, of one of these:" + "".join(f"\n  {described[key]}" for key in offered)
    )


def _fitting(wanted: str, named: list[tuple[Section, list[str]]]) -> list[Section]:
    """Those that go by this name, each once. A cell gives way to a heading above it."""
    found: list[Section] = []
    for section, names in named:
        if not label_key(wanted) or label_key(wanted) not in map(label_key, names):
            continue
        around = [other for other in found if set(section.keys) <= set(other.keys)]
        if not any(other.keys == section.keys or not section.heading for other in around):
            found.append(section)
    return found


def _names(cell: NotebookNode) -> list[str]:
    grade_id = cell.metadata.nbgrader.grade_id
    return [grade_id, grade_id.removesuffix("_test"), cell.metadata.title]


def _short_names(heading: str) -> list[str]:
    numbered = _NUMBERED.fullmatch(heading)
    return list(numbered.group("label", "number", "rest")) if numbered else []
