"""What a marker needs for each cell that is marked by hand: question, model answer and rubric."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nbformat import NotebookNode

from course_lib.teaching import files, notebooks
from course_lib.teaching.grading.questions import (
    is_heading,
    is_text,
    what_is_asked,
)
from course_lib.teaching.sets import rubric_text
from course_lib.teaching.sets.problem_set import ProblemSet, cell_key
from course_lib.teaching.sets.rubric_text import Item, RubricText

#: The text and the marks of each of a rubric's items.
Weights = Sequence[tuple[str, float]]
NOT_UNDERSTOOD = "its table is not understood: each row needs an item, and marks of 0 or more"


@dataclass(frozen=True)
class Rubric:
    """That of one cell. With no `items`, the marker types a mark."""

    key: str  # the `cell_key`
    cell: str  # the grade id
    points: float
    model_answer: NotebookNode | None  # without delimiters or rubric; a task has none
    notes: str  # Markdown, for markers only
    items: tuple[Item, ...]  # they add up to `points`
    fault: str  # why the author's items cannot be ticked, and so are left in the notes
    weights: Weights  # of the author's items, even then

    @property
    def digest(self) -> str:
        """Changes with the items."""
        return files.digest(json.dumps(self.weights).encode())[:12]


@dataclass(frozen=True)
class Question:
    """Cells that are marked together, as no text parts them: some code, say, and its discussion."""

    stem: str
    title: str
    cells: list[NotebookNode]  # the question as students see it: Markdown, and code that is given
    background: list[NotebookNode]  # such cells from further up, under the same heading
    rubrics: list[Rubric]


def questions(problem_set: ProblemSet) -> list[Question]:
    """Those that are marked by hand, in the set's order."""
    return [question for stem in problem_set.stems for question in _questions(problem_set, stem)]


def rubrics(problem_set: ProblemSet) -> dict[str, Rubric]:
    """By `cell_key`."""
    return {rubric.key: rubric for each in questions(problem_set) for rubric in each.rubrics}


def with_unread_tables(problem_set: ProblemSet) -> list[str]:
    """The `cell_key` of each cell that has no items, unless they are in a table that is faulty."""
    return [
        rubric.key
        for question in questions(problem_set)
        if any(rubric.fault == NOT_UNDERSTOOD for rubric in question.rubrics)
        for rubric in question.rubrics
        if not rubric.weights
    ]


def is_for_a_marker(cell: NotebookNode) -> bool:
    return notebooks.is_task(cell) or (notebooks.is_answer(cell) and notebooks.is_graded(cell))


def _questions(problem_set: ProblemSet, stem: str) -> Iterator[Question]:
    cells = problem_set.sources[stem].cells
    by_cell = _rubrics(problem_set.name, stem, cells)
    about = {notebooks.grade_id(cell): cell.metadata for cell in problem_set.forms[stem].cells}
    every = [asked for asked in what_is_asked(cells) if is_for_a_marker(cells[asked.place])]
    for asked in (asked for asked in every if asked.place == asked.first):
        together = (cells[other.place] for other in every if other.first == asked.place)
        names = [cell.metadata.nbgrader.grade_id for cell in together]
        nearest = asked.nearest or asked.text
        above = asked.text
        if not any(map(is_heading, cells[: asked.place])):  # nothing shows where a topic begins
            above = [place for place in range(asked.place) if is_text(cells[place])]
        first = about[names[0]]
        is_code_and_text = len(names) > 1 and first.title.endswith((" (code)", " (text)"))
        title = (first.heading if is_code_and_text else first.title) or names[0]
        yield Question(
            stem,
            f"{stem}: {title}" if len(problem_set.stems) > 1 else title,
            cells=[_as_students_see(cells[place]) for place in nearest],
            background=[_as_students_see(cells[place]) for place in above if place not in nearest],
            rubrics=[by_cell[name] for name in names],
        )


_Cells = list[NotebookNode]


def _as_students_see(cell: NotebookNode) -> NotebookNode:
    return _with_source(cell, notebooks.visible(cell.source))


def _with_source(cell: NotebookNode, source: str) -> NotebookNode:
    copy = NotebookNode(cell, source=source)
    if cell.cell_type == "code":
        copy.outputs = []
    return copy


def _rubrics(name: str, stem: str, cells: _Cells) -> dict[str, Rubric]:
    """By grade id. One cell's rubric may hold the items of others."""
    marked = {cell.metadata.nbgrader.grade_id: cell for cell in filter(is_for_a_marker, cells)}
    texts: dict[str, list[RubricText]] = defaultdict(list)
    items: dict[str, list[Item]] = defaultdict(list)
    faults = {}
    for owner, text in _texts(cells):
        named = {cell or owner for cell, _ in text.items}
        if unknown := sorted(named - marked.keys()):
            faults[owner] = f"it names {unknown[0]!r}, which is no manually graded cell's id"
        elif text.has_unread_table and not text.items:
            faults[owner] = NOT_UNDERSTOOD
        for grade_id in {owner, *named}:
            texts[grade_id].append(text)
        for grade_id, item in text.items:
            items[grade_id or owner].append(item)
    found = {}
    for grade_id, cell in marked.items():
        points, worth = notebooks.points(cell), sum(item.marks for item in items[grade_id])
        fault = faults.get(grade_id, "")
        if items[grade_id] and not math.isclose(worth, points):
            fault = f"its items add up to {worth:g}, and the cell's points are {points:g}"
        answer, _ = rubric_text.split(cell.source, cell.cell_type == "code")
        notes = [text.whole if fault else text.notes for text in texts[grade_id]]
        found[grade_id] = Rubric(
            key=cell_key(name, stem, grade_id),
            cell=grade_id,
            points=points,
            model_answer=None if notebooks.is_task(cell) else _with_source(cell, answer),
            notes="\n\n".join(filter(None, notes)),
            items=() if fault else tuple(items[grade_id]),
            fault=fault,
            weights=[(item.text, item.marks) for item in items[grade_id]],
        )
    return found


def _texts(cells: _Cells) -> Iterator[tuple[str, RubricText]]:
    """Each rubric, with the grade id of the cell that it is in, or whose question it is in."""
    waiting = []
    for cell in cells:
        if is_for_a_marker(cell) or (is_text(cell) and "BEGIN MARK SCHEME" in cell.source):
            waiting.append(rubric_text.split(cell.source, cell.cell_type == "code")[1])
        if is_for_a_marker(cell):
            yield from ((cell.metadata.nbgrader.grade_id, text) for text in waiting)
        if notebooks.is_marked(cell):
            waiting = []
