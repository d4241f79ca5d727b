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
    """The same, with the heading. A cell that is named by itself has none.

    An exact id comes first, and then a heading or its "Problem 4". Any looser name must mean the
    same cells in every reading.
    """
    described, cells = descriptions(problem_set), marked_cells(problem_set)
    for key, column in columns(problem_set).items():
        if wanted in (key, column, described[key]):
            return Section(keys=[key])
    headed = sections(problem_set.name, problem_set.forms)
    named = [(each, [each.heading, *_short_names(each.heading)]) for each in headed]
    named += [(Section(keys=[key]), _names(cell)) for key, cell in cells.items()]
    fitting = (
        [Section(keys=[key]) for key, cell in cells.items() if wanted in _ids(cell)]
        or _outermost([each for each in headed if _is_heading(wanted, each.heading)])
        or [each for each, names in named if label_key(wanted) in {*map(label_key, names)} - {""}]
    )
    if fitting and all(each.keys == fitting[0].keys for each in fitting):
        return fitting[0]
    fault = "several problems" if fitting else "no problem"
    offered = [each.heading for each in fitting if len(each.keys) > 1]
    offered += [described[key] for each in fitting for key in each.keys] or described.values()
    raise CourseError(
        f"{problem_set.name} has {fault} called {wanted!r}; give the title, or the name in "
        "brackets, of one of these:" + "".join(f"\n  {each}" for each in dict.fromkeys(offered))
    )


def _is_heading(wanted: str, heading: str) -> bool:
    """Whether it is the very heading, or its word and number with a space between."""
    numbered = _NUMBERED.fullmatch(heading)
    is_label = numbered and " " in wanted and label_key(wanted) == label_key(numbered["label"])
    return wanted == heading or bool(is_label)


def _outermost(found: list[Section]) -> list[Section]:
    return [each for each in found if not any({*each.keys} < {*other.keys} for other in found)]


def _ids(cell: NotebookNode) -> list[str]:
    grade_id = cell.metadata.nbgrader.grade_id
    return [grade_id, grade_id.removesuffix("_test")]


def _names(cell: NotebookNode) -> list[str]:
    """A title that is only the heading stands for all the cells under that."""
    title = cell.metadata.title
    return _ids(cell) if not title or title == cell.metadata.heading else [*_ids(cell), title]


def _short_names(heading: str) -> list[str]:
    numbered = _NUMBERED.fullmatch(heading)
    return list(numbered.group("label", "number", "rest")) if numbered else []
