"""Checking that our repairs to a notebook cost it no marks, by running it without them too.

To put an untidy notebook in order, `rebuild` has to guess what the student meant. If a test gives
the notebook more just as they left it, the guess may be wrong, and the mark is held.

Our plain tests and read-only cells run in place of theirs. What they made of those lines may then
act a second time, so the notebook is tried without that too.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell

from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import as_released, check_cells, read_only
from course_lib.teaching.grading.edition import Edition
from course_lib.teaching.grading.handed_in import HandedIn, cells_within_limits
from course_lib.teaching.grading.judge import role_of
from course_lib.teaching.grading.matching import Matching, same_text
from course_lib.teaching.grading.providers import Providers
from course_lib.teaching.grading.sandbox.watch import Interrupted
from course_lib.teaching.grading.sandbox.wire import Role


def attach(
    rebuilt: NotebookNode,
    submitted: NotebookNode,
    form: NotebookNode,
    editions: Sequence[Edition],
    *,
    gives_marks: bool = False,
) -> None:
    """Keep the unrepaired code in the metadata of `rebuilt`, for `compare`, where it differs.

    If it `gives_marks`, as it must where none can be held, what plain tests read keeps our values.
    """
    cells = [_unlabelled_if_pasted(cell, editions) for cell in cells_within_limits(submitted)]
    handed_in = HandedIn.of(Matching(form, cells))
    matching = Matching(form, handed_in.cells)
    versions = [[cell for cell in rebuilt.cells if cell.cell_type == "code"]]
    for whole in (True, False):
        version = list(_code(handed_in, matching, whole=whole, our_values=gives_marks))
        if _as_run(version) not in map(_as_run, versions):
            versions.append(version)
    if unrepaired := [list(_with_set_up(version, matching)) for version in versions[1:]]:
        rebuilt.metadata.course.unrepaired = from_dict(unrepaired)


def compare(graded: NotebookNode, run: Callable[[NotebookNode], object]) -> None:
    """Give each test that would have earned more that mark, as its `metadata.unrepaired`.

    If the run fails, each test that lost marks is `metadata.not_compared`.
    """
    for cells in graded.metadata.get("course", {}).pop("unrepaired", []):
        _compare_with(cells, graded, run)


def _compare_with(
    cells: list[NotebookNode], graded: NotebookNode, run: Callable[[NotebookNode], object]
) -> None:
    tests = filter(notebooks.is_test, graded.cells)
    failed = {notebooks.grade_id(t): t for t in tests if _score(t) < notebooks.points(t)}
    if not failed:
        return
    unrepaired = from_dict({"metadata": {}, "cells": cells})
    try:
        run(unrepaired)
    except CourseError as error:
        if isinstance(error.__cause__, Interrupted):
            raise
        for test in failed.values():
            test.metadata.not_compared = True
        return
    for copy in filter(notebooks.is_test, unrepaired.cells):
        if test := failed.get(notebooks.grade_id(copy)):
            with suppress(CourseError):  # its last line gave no possible mark
                if _score(copy) > test.metadata.get("unrepaired", _score(test)):
                    test.metadata.unrepaired = _score(copy)


def _unlabelled_if_pasted(cell: NotebookNode, editions: Sequence[Edition]) -> NotebookNode:
    """Given code from another notebook keeps its labels, and so passes for an earlier edition's."""
    if cell.cell_type != "code" or notebooks.is_answer(cell) or notebooks.is_test(cell):
        return cell
    released = as_released.original(cell)
    texts = (text for edition in editions for text in edition.texts)
    if released is None or any(same_text(released, text) for text in texts):
        return cell
    return new_code_cell(cell.source)


def _code(
    handed_in: HandedIn, matching: Matching, *, whole: bool, our_values: bool
) -> Iterator[NotebookNode]:
    """The student's code cells in their order, with our whole test for each copy of a test.

    A test that they lack is tried twice: just below its answer, and at the end. Unless
    `whole`, what may be their version of our statements is left out. So is a test that would
    meet the set's later code in the answer's stead, unless it is their first and gives no mark.
    """
    lacking = _tests_lacking(matching)
    merged = [] if whole else [t for tests in lacking.values() for t in tests if _is_plain(t)]
    for i, (cell, role) in enumerate(zip(matching.theirs, matching.roles)):
        if cell.cell_type != "code" or i + 1 in handed_in.typed_in_tests:
            continue
        ours = matching.ours[role] if role else None
        if ours and notebooks.is_test(ours):
            above, below = handed_in.typed_in_tests.get(i, ("", ""))
            if not whole and _is_plain(ours):
                above, below = map(check_cells.declarations, (above, below))
            is_kept = not our_values and i == matching.versions(role)[0]
            tests = [ours] if is_kept else _meeting_the_answer([ours], matching, i)
            yield from (new_code_cell(above), *tests, new_code_cell(below))
        elif ours and notebooks.is_given(ours) and _is_unchanged(cell, ours):
            yield ours
        elif ours and notebooks.is_given(ours) and i == matching.versions(role)[0]:
            guarded = read_only.read_by_plain_tests(matching.ours) if whole else None
            copy = read_only.EditedCopy(cell.source, ours, matching.ours, guarded)
            if not whole:
                yield from (ours, new_code_cell(check_cells.declarations(copy.additions())))
            elif our_values and not copy.only_adds:
                yield from (ours, new_code_cell(copy.additions()))
            else:
                yield new_code_cell(cell.source)
        else:
            source = cell.source
            for test in merged:
                source = check_cells.without_the_test(source, notebooks.visible(test.source))
            yield new_code_cell(source)
        yield from _meeting_the_answer(lacking.get(role, []), matching, i + 1)
    for tests in lacking.values():
        yield from _meeting_the_answer(tests, matching, len(matching.theirs))


def _meeting_the_answer(
    tests: list[NotebookNode], matching: Matching, place: int
) -> list[NotebookNode]:
    providers = (Providers(matching, test.metadata.nbgrader.grade_id) for test in tests)
    return [test for test, each in zip(tests, providers) if each.replaced_at(place) is None]


def _with_set_up(cells: list[NotebookNode], matching: Matching) -> Iterator[NotebookNode]:
    """A `Problem` needs our read-only code in the grader, whatever they did to their copy."""
    places = {notebooks.grade_id(cell): i for i, cell in enumerate(matching.ours.values())}
    ours, reached = list(matching.ours.values()), 0
    for cell in cells:
        if role_of(cell) is not Role.STUDENT:
            place = places[notebooks.grade_id(cell)]
            for above in ours[reached:place]:
                if above.cell_type == "code" and role_of(above) is Role.GIVEN:
                    yield from_dict({**above, "metadata": {**above.metadata, "grader_only": True}})
            reached = max(reached, place + 1)
        yield cell


def _tests_lacking(matching: Matching) -> dict[str | None, list[NotebookNode]]:
    """By the name of the answer above them."""
    present = {r for r, cell in zip(matching.roles, matching.theirs) if cell.cell_type == "code"}
    lacking: dict[str | None, list[NotebookNode]] = {}
    answer = ""
    for name, cell in matching.ours.items():
        if notebooks.is_answer(cell) and cell.cell_type == "code":
            answer = name
        elif notebooks.is_test(cell) and name not in present:
            lacking.setdefault(answer, []).append(cell)
    return lacking


def _is_plain(test: NotebookNode) -> bool:
    return not notebooks.tested_function(test)


def _is_unchanged(theirs: NotebookNode, ours: NotebookNode) -> bool:
    return same_text(theirs.source, notebooks.visible(ours.source))


def _as_run(cells: list[NotebookNode]) -> list[tuple[str, object]]:
    return [(cell.source.strip(), role_of(cell)) for cell in cells if cell.source.strip()]


def _score(test: NotebookNode) -> float:
    return nbgrader_internals.score(test) or 0
