"""Holding the marks that were lost where the grader's run disagrees with the student's.

A plain test shares the whole notebook's state, so any disagreement holds what it lost. So it is
with a `Problem` whose function reads a variable. For any other, only one that reaches the function
does. A blank answer is final, unless other work may stand in for it.
"""

import builtins
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict

from nbformat import NotebookNode, from_dict

from course_lib.teaching import notebooks
from course_lib.teaching.grading import blanks, disagreements, needs, overwritten, printouts
from course_lib.teaching.grading.disagreements import Disagreement
from course_lib.teaching.grading.handed_in import cells_within_limits
from course_lib.teaching.grading.judge import code_cells, has_lost_marks
from course_lib.teaching.grading.matching import Matching, asked_for
from course_lib.teaching.grading.saved_run import SavedRun


def attach(rebuilt: NotebookNode, submitted: NotebookNode, form: NotebookNode) -> None:
    """Keep the evidence in the metadata of `rebuilt`, for `note_doubts`."""
    matching, stamps = Matching(form, cells_within_limits(submitted)), rebuilt.metadata.course
    stamps.saved_run = from_dict(asdict(SavedRun.of(submitted, matching)))
    stamps.written_besides = list(_written_besides(matching))
    stamps.unanswered = list(_unanswered(code_cells(rebuilt), matching))


def note_doubts(graded: NotebookNode, run: Callable[[NotebookNode], object]) -> None:
    """A test whose lost marks may not be the answer's fault gets the reason as `metadata.doubt`."""
    stamps, cells = graded.metadata.get("course", {}), code_cells(graded)
    saved, written = SavedRun(**stamps.pop("saved_run", {})), stamps.pop("written_besides", [])
    unanswered = stamps.pop("unanswered", [])
    found = list(disagreements.of_cells(cells, saved))
    for_markers = [each for each in found if not notebooks.is_test(each.cell)]
    if any(map(needs.is_plain, filter(notebooks.is_test, cells))):  # it may change their variables
        for_markers += printouts.differing(needs.variables_of(cells), cells, saved)
    for each in for_markers:
        each.cell.metadata.disagreement = each.clause
    warned, undecided = list(disagreements.of_warnings(cells, saved)), []
    for test in filter(has_lost_marks, cells):
        if "blank" in disagreements.mistakes(test) and (reason := _about_a_blank(test, written)):
            test.metadata.doubt = reason
            continue
        if notebooks.grade_id(test) in unanswered:
            continue
        above = cells[: cells.index(test) + 1]  # a warning, unlike an error, tells only of its cell
        reaching = found + [each for each in warned if each.cell in above]
        if reason := next(_reasons(test, reaching, cells, saved), ""):
            test.metadata.doubt = reason
        else:
            undecided.append(test)
    tests = (
        list(filter(notebooks.is_test, cells)) if any(map(needs.is_plain, undecided)) else undecided
    )
    if found := list(disagreements.of_checks(tests, cells, saved, run)):
        for test in undecided:
            if reason := next(_reasons(test, found, cells, saved), ""):
                test.metadata.doubt = reason


def notes_for_markers(cells: Iterable[NotebookNode]) -> list[str]:
    """On those of a graded copy's cells that ended worse here than for the student."""
    return [
        f"In the grader, {clause}. Output that depends on that may be missing or wrong. If you "
        "would take marks off for it, flag the answer, so that the instructor can open the "
        "student's notebook."
        for cell in cells
        if (clause := cell.metadata.get("disagreement"))
    ]


def _reasons(
    test: NotebookNode, found: list[Disagreement], cells: list[NotebookNode], saved: SavedRun
) -> Iterator[str]:
    """The test's own come first."""
    yield from (each.clause for each in found if each.cell is test)
    needed, variables = needs.read_through(test, cells), needs.variables_of(cells)
    if needs.is_plain(test) or needs.rests_on_state(needed, cells):
        yield from (e.clause for e in found if e.is_skip or not needs.is_idle(e.cell, cells))
        printed = printouts.differing(needed & variables, cells[: cells.index(test)], saved)
        yield from (each.clause for each in printed)
    found = [each for each in found if not notebooks.is_test(each.cell)]
    yield from (each.clause for each in found if needs.has_lost(each.cell, needed, variables))
    faults = disagreements.faults(test)
    if any(_is_about_a_file(fault.kind) for fault in faults):
        yield from (each.clause for each in found)
    if "undefined" in disagreements.mistakes(test) or any(fault.missing for fault in faults):
        yield from (each.clause for each in found if each.is_skip)
    place = cells.index(test)
    for fault in (fault for fault in faults if fault.missing):
        # The set's own later version of what is tested is no answer.
        is_tested = fault.missing in needs.read_by(test)
        for at, cell in enumerate(cells):
            made = needs.provided(cell, above_line=saved.stopped_at(cell.source))
            may_make = fault.missing in made or ("*" in made and at > place)
            if may_make and (notebooks.is_by_student(cell) or not is_tested):
                had = "had" if fault.missing in made else "may have had"
                yield f"{fault.clause}, and the saved notebook {had} {fault.missing}"
    expected = test.metadata.get("solved", {}).get("overwritten", [])
    for name in sorted(overwritten.used_for(test, cells).difference(expected)):
        yield f"a hidden test changes {name}, which the student's code goes on to use"


def _is_about_a_file(kind: str) -> bool:
    """Or about a package."""
    return issubclass(getattr(builtins, kind, Exception), OSError | ImportError)


def _unanswered(cells: list[NotebookNode], matching: Matching) -> Iterator[str]:
    """The tests whose answers are blank, if no work anywhere sets or changes what they read."""
    ours = [cell.source for cell in matching.ours.values() if cell.cell_type == "code"]
    work = [cell for cell in cells if notebooks.is_by_student(cell) and _is_filled(cell, matching)]
    answers: list[NotebookNode] = []
    is_tested = False
    for cell in cells:
        if notebooks.is_answer(cell):
            answers, is_tested = [cell] if is_tested else [*answers, cell], False
        elif notebooks.is_test(cell):
            is_tested = True
            is_blank = bool(answers) and not any(answer in work for answer in answers)
            if is_blank and not needs.may_answer(work, needs.read_through(cell, cells), ours):
                yield cell.metadata.nbgrader.grade_id


def _is_filled(cell: NotebookNode, matching: Matching) -> bool:
    name = notebooks.grade_id(cell)
    return not blanks.is_blank(cell.source, matching.ours[name].source if name else "")


def _written_besides(matching: Matching) -> Iterator[str]:
    """The functions that they have both left unanswered and written."""
    for name, blank in matching.ours.items():
        for function in asked_for(blank) if notebooks.is_answer(blank) else []:
            sources = [
                cell.source if role == name else matching.own_code(i)
                for i, (cell, role) in enumerate(zip(matching.theirs, matching.roles))
                if role == name or not matching.answers_a_namesake(i, name)
                if not (role and notebooks.is_test(matching.ours[role]))
            ]
            if blanks.is_written_besides(function, sources):
                yield function


def _about_a_blank(test: NotebookNode, written: list[str]) -> str:
    tested = notebooks.tested_function(test) or test.source
    for function in written:
        if re.search(rf"\b{function}\b", tested):
            return f"it counts as not answered, though {function} is also defined elsewhere"
    return ""
