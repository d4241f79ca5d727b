"""Laying a student's work out in the new edition of a set."""

from itertools import combinations, count
from textwrap import indent

import nbformat
from nbformat import NotebookNode, from_dict

from course_lib.teaching import notebooks
from course_lib.teaching.grading.carried import text_digest
from course_lib.teaching.grading.matching import same_text
from course_lib.teaching.grading.statements import may_interact, provides_for
from course_lib.teaching.handing_out.editions import Cells, by_name
from course_lib.teaching.handing_out.work import TOP, Work


def combine(works: dict[str, Work]) -> tuple[Work, dict[str, list[NotebookNode]]]:
    """The work of several files as one. Where they differ on an answer, the first file's counts.

    Also returns the other answers, as text, by the name of the answer.
    """
    (_, combined), *others = works.items()
    set_aside: dict[str, list[NotebookNode]] = {}
    for filename, work in others:
        for name, answer in work.answers.items():
            if not same_text(combined.answers.setdefault(name, answer).source, answer.source):
                caption = f"Your other answer, from `{filename}`. It is not graded."
                set_aside.setdefault(name, []).append(_as_text(caption, answer))
        for name, remark in work.remarks.items():
            combined.remarks[name] = _joined(combined.remarks.get(name, remark), remark)
        for name, edit in work.edits.items():
            if not same_text(combined.edits.setdefault(name, edit).source, edit.source):
                caption = f"Your other copy of this cell, from `{filename}`. It is not run."
                set_aside.setdefault(name, []).append(_as_text(caption, edit))
        present = {cell.source for cells in combined.below.values() for cell in cells}
        for name, cells in work.below.items():
            missing = [cell for cell in cells if cell.source not in present]
            # They go first, so that the first file's definitions have the last word.
            combined.below[name] = missing + combined.below.get(name, [])
    return combined, set_aside


def carry(
    work: Work,
    set_aside: dict[str, list[NotebookNode]],
    new: NotebookNode,
    notice: NotebookNode,
    *,
    reorder: bool,
    through: set[str],
) -> NotebookNode:
    """The edition `new`, with `work` in it. `through` are those that the work has been in.

    With `reorder`, the cells take the set's order, unless the student's code relies on theirs.
    """
    ours = by_name(new)
    filled, order = _filled(work, ours), _students_order(work, ours)
    if reorder and not _relies_on_order(work, order, ours):
        order = list(ours)
    below: dict[str, list[NotebookNode]] = {name: [] for name in [TOP, *order]}
    unmarked = _places_not_marked(order, ours)

    above, aside = TOP, []
    for name in dict.fromkeys([*work.below, *work.answers]):
        above = name if name in below else above
        if name in work.tests:  # what ran after it runs after any test that joins or replaces it
            above = _past_new_tests(above, work, order, ours)
        if name in below:
            below[above] += work.below.get(name, [])
        else:
            own = [work.remarks.get(name), work.answers.get(name), *work.below.get(name, [])]
            in_problem = _place_in_problem(work.sections.get(name, []), above, order)
            for cell in filter(None, own):
                if cell.cell_type != "code" and in_problem is not None:
                    below[in_problem].append(cell)
                else:  # another answer may call it, or a marker may need it
                    below[above].append(_left_over(cell))
        aside += [(unmarked[above], cell) for cell in set_aside.get(name, [])]
    for place, cell in aside:
        below[place].append(cell)
    below[unmarked[TOP]].insert(0, notice)

    ids = (candidate for n in count(1) if (candidate := f"yours-{n}") not in ours)
    cells = [_own(cell, next(ids)) for cell in below[TOP]]
    for name in order:
        cells += [filled[name], *(_own(cell, next(ids)) for cell in below[name])]
    carried = from_dict({**new, "cells": cells})
    editions = sorted({*through, text_digest(cell.source for cell in new.cells)})
    for cell in carried.cells:  # or the grader would take the answers for ones to this edition
        cell.metadata.carried = editions
    return carried


def _students_order(work: Work, ours: Cells) -> list[str]:
    """A cell that their notebook lacks follows the one that it follows in the set."""
    order = [TOP, *(name for name in work.below if name in ours)]
    for above, name in zip([TOP, *ours], ours):
        if name not in order:
            order.insert(order.index(above) + 1, name)
    return order[1:]


def _place_in_problem(section: list[str], above: str, order: list[str]) -> str | None:
    """The cell below which to put prose whose own is removed, or None if its whole section is."""
    if not (left := [name for name in order if name in section]):
        return None
    return above if above in left else [TOP, *order][order.index(left[0])]


def _past_new_tests(above: str, work: Work, order: list[str], ours: Cells) -> str:
    """The last of the new tests that directly follow the cell `above`, or else that cell."""
    for name in order[[TOP, *order].index(above) :]:
        if name in work.below or not notebooks.is_test(ours[name]):
            break
        above = name
    return above


def _left_over(cell: NotebookNode) -> NotebookNode:
    """Labelled, so that the grader does not take it for an answer to a question nearby."""
    return from_dict({**cell, "metadata": {**cell.get("metadata", {}), "left_over": True}})


def _relies_on_order(work: Work, order: list[str], ours: Cells) -> bool:
    """Whether the set's order would swap the student's code with code that shares a name."""
    code: dict[str, list[str]] = {name: [] for name in [TOP, *order]}
    above = TOP
    for name, below in work.below.items():
        above = name if name in code else above  # work at a removed cell joins that above it
        cells = filter(None, [work.answers.get(name), work.edits.get(name), *below])
        code[above] += [cell.source for cell in cells if cell.cell_type == "code"]
    given = {n: c.source for n, c in ours.items() if c.cell_type == "code" and n in work.below}
    other = list(ours)
    return any(
        provides_for(given.get(first, ""), later)
        or any(may_interact(earlier, later) for earlier in code[first])
        for first, second in combinations(order, 2)
        if other.index(first) > other.index(second)
        for later in code[second]
    )


def _places_not_marked(order: list[str], ours: Cells) -> dict[str, str]:
    """For each cell, a near one below which the grader never looks for a written answer.

    It looks from the last of the set's code above a written answer to the set's next cell.
    """
    searched, since_code = set(), [TOP]
    for name in order:
        since_code = [name] if ours[name].cell_type == "code" else [*since_code, name]
        if ours[name].cell_type != "code" and notebooks.is_answer(ours[name]):
            searched.update(since_code)
    place = next((name for name in [TOP, *order] if name not in searched), TOP)
    places = {}
    for name in [TOP, *order]:
        places[name] = place = place if name in searched else name
    return places


def _filled(work: Work, ours: Cells) -> Cells:
    """The set's cells, with the student's answers and remarks in them."""
    answers, remarks = dict(work.answers), dict(work.remarks)
    for above, (name, cell) in zip(ours, list(ours.items())[1:]):
        is_blank_prose = notebooks.is_answer(cell) and cell.cell_type != "code"
        if is_blank_prose and name not in answers and above in remarks:
            answers[name] = remarks.pop(above)  # it was answered in the question's cell
    filled = {}
    for name, cell in ours.items():
        if name in answers and notebooks.is_answer(cell):
            filled[name] = from_dict({**_own(answers[name], cell.id), "metadata": cell.metadata})
        elif name in work.edits:
            filled[name] = from_dict({**cell, "source": work.edits[name].source})
        elif (typed := answers.get(name) or remarks.get(name)) and cell.cell_type == "code":
            filled[name] = from_dict({**cell, "source": f"{cell.source}\n{_commented(typed)}"})
        else:
            filled[name] = _joined(cell, typed) if typed else cell
    return filled


def _commented(cell: NotebookNode) -> str:
    return indent(cell.source, "# ")


def _joined(cell: NotebookNode, more: NotebookNode) -> NotebookNode:
    """`cell`, with the text and pictures of `more` after its own."""
    joined = from_dict(cell)
    if more.source not in cell.source:
        joined.source = f"{cell.source}\n\n{more.source}"
    if more.get("attachments"):
        joined.attachments = from_dict({**more.attachments, **(cell.get("attachments") or {})})
    return joined


def _as_text(caption: str, answer: NotebookNode) -> NotebookNode:
    text = f"````python\n{answer.source}\n````" if answer.cell_type == "code" else answer.source
    fields = {"cell_type": "markdown", "source": f"*{caption}*\n\n{text}"}
    return from_dict({**fields, "attachments": answer.get("attachments")})


def _own(cell: NotebookNode, cell_id: str) -> NotebookNode:
    """A valid cell that claims to be none of the set's. Editors bend the format's rules."""
    own = from_dict(dict(cell_type=cell.cell_type, id=cell_id, metadata={}, source=cell.source))
    if cell.cell_type == "code":
        own.update(execution_count=None, outputs=[])
    ours = ("nbgrader", "id", "deletable")
    metadata = {key: value for key, value in cell.get("metadata", {}).items() if key not in ours}
    extras = {key: cell.get(key) for key in ("attachments", "outputs", "execution_count")}
    for key, value in {**extras, "metadata": metadata}.items():
        if value and _is_valid(richer := from_dict({**own, key: value})):
            own = richer
    return own


def _is_valid(cell: NotebookNode) -> bool:
    try:
        nbformat.validate(cell, ref=f"{cell.cell_type}_cell", version=4, version_minor=5)
    except nbformat.ValidationError:
        return False
    return True
