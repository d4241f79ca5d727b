"""Knowing our cells of an earlier edition by their text, where they have lost their metadata."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.edition import Edition, released_text, spaced
from course_lib.teaching.grading.handed_in import cells_within_limits, counts
from course_lib.teaching.grading.matching import Matching

_ALIKE = 0.5  # the share of their words that two versions of a cell have in common


def relabelled(
    submitted: NotebookNode, form: NotebookNode, known: Sequence[Edition]
) -> NotebookNode:
    """A copy in which each such cell is stamped as unedited, with the id of our present version.

    The present edition is first. The stamps are no evidence of which edition was answered.
    """
    earlier = {spaced(text) for edition in known for text in edition.beyond(known[0])}
    if not earlier:
        return submitted
    matching = Matching(form, cells_within_limits(submitted))
    old = [
        i
        for i, (cell, role) in enumerate(zip(matching.theirs, matching.roles))
        if not as_released.has_checksum(cell) and not notebooks.is_answer(cell)
        if spaced(cell.source) in earlier
        if not (role and notebooks.is_answer(matching.ours[role]))
    ]
    roles = list(matching.roles)
    for _, i, name in sorted(_candidates(matching, old), key=lambda each: -each[0]):
        if not roles[i] and name not in roles:
            roles[i] = name
    has_lost_all = not any(map(as_released.has_checksum, matching.theirs))
    cells = [NotebookNode(cell) for cell in submitted.cells]
    theirs = list(filter(counts, cells))
    for i in old:
        cell = theirs[i]
        # Code that the set has dropped stays theirs, since they may have typed it and may need it.
        if roles[i] or (has_lost_all and cell.cell_type != "code"):
            cell.metadata = NotebookNode(cell.metadata, released=as_released.stamp(cell.source))
        if roles[i]:
            cell.id = roles[i]
    return NotebookNode(submitted, cells=cells)


def _candidates(matching: Matching, old: list[int]) -> Iterator[tuple[float, int, str]]:
    """How alike each `old` cell is to each of ours that they lack, and that it may have become."""
    names, roles = list(matching.ours), matching.roles
    for i in (i for i in old if not roles[i]):
        cell = matching.theirs[i]
        above = next((names.index(role) for role in reversed(roles[:i]) if role), -1)
        below = next((names.index(role) for role in roles[i:] if role), len(names))
        for place, (name, ours) in enumerate(matching.ours.items()):
            if name in roles or notebooks.is_answer(ours) or ours.cell_type != cell.cell_type:
                continue
            words = cell.source.split(), released_text(ours).split()
            likeness = SequenceMatcher(None, *words, autojunk=False).ratio()
            is_in_its_place = above < place < below
            if likeness >= _ALIKE or (is_in_its_place and cell.cell_type != "code"):
                yield likeness, i, name
