"""Blanks whose answers may be in another of a student's notebooks, as the set has moved them."""

from collections.abc import Iterator, Mapping, Sequence

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.carried import is_notice
from course_lib.teaching.grading.edition import Edition
from course_lib.teaching.grading.questions import what_is_asked
from course_lib.teaching.grading.their_edition import possible_editions


def stamp(
    rebuilt: NotebookNode, submitted: NotebookNode, form: NotebookNode, known: Sequence[Edition]
) -> None:
    """Note in its metadata what the notebook has gained and lost. The present edition is first."""
    present = known[0].problems.keys()
    answers = {notebooks.grade_id(cell) for cell in form.cells}
    written = filter(_is_filled_in, submitted.cells)
    # An answer that the notebook has no place for has become a cell of the student's own.
    has_own = any(notebooks.is_own(cell) and not is_notice(cell) for cell in rebuilt.cells)
    possible = possible_editions(submitted, form, known) if has_own else []
    rebuilt.metadata.course.moves = dict(
        # The marked cells that some edition lacked.
        gained=[name for name in present if any(name not in each.problems for each in known)],
        # The grade ids of their answers that it does not have.
        lost=sorted({str(notebooks.grade_id(cell)) for cell in written} - answers),
        # For each edition that it may be of and that had other marks, the notebooks beside that.
        lost_beside=[each.other_stems for each in possible if each.problems.keys() - present],
    )


def answered_elsewhere(graded: Mapping[str, NotebookNode]) -> Iterator[tuple[str, str, str]]:
    """The stem and grade id of each mark for such a blank, and the stem of the other notebook."""
    moves = {stem: each.metadata.get("course", {}).get("moves") for stem, each in graded.items()}
    moves = {stem: each for stem, each in moves.items() if each}
    for stem, own in moves.items():
        cells = graded[stem].cells
        for other in (other for other in moves if other != stem):
            for asked in what_is_asked(cells):
                if asked.blank is None or _is_filled_in(blank := cells[asked.blank]):
                    continue
                name = cells[asked.place].metadata.nbgrader.grade_id
                if notebooks.grade_id(blank) in moves[other]["lost"] or any(
                    name in own["gained"] or stem not in stems
                    for stems in moves[other]["lost_beside"]
                ):
                    yield stem, name, other


def _is_filled_in(cell: NotebookNode) -> bool:
    return notebooks.is_answer(cell) and not as_released.is_untouched(cell)
