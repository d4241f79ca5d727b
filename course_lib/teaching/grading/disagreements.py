"""Finding where a notebook ends worse for the grader than it did for the student.

Their Python and packages may differ from the grader's, and their cells may have run in another
order. A blank, a limit and a rule of the course are the same for everyone, and never count.
"""

import sys
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass

from nbformat import NotebookNode, from_dict

from course_lib.checks import removals
from course_lib.checks.answers import STOPPED, TOO_LARGE, USES_REFERENCE
from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading import skipped_checks
from course_lib.teaching.grading.causes import Fault
from course_lib.teaching.grading.sandbox.watch import Interrupted
from course_lib.teaching.grading.saved_run import SavedRun, Verdict

_LIMITS_AND_RULES = {*STOPPED, USES_REFERENCE[0], TOO_LARGE[0], "ReferenceUsed"}


@dataclass(frozen=True)
class Disagreement:
    cell: NotebookNode
    clause: str  # what happened, to follow "earns 0, but"
    is_skip: bool = False


def of_cells(cells: list[NotebookNode], saved: SavedRun) -> Iterator[Disagreement]:
    """Those that the graded run shows by itself."""
    for cell in cells:
        for fault in faults(cell):
            if clause := _about_a_fault(fault, cell, saved):
                yield Disagreement(cell, clause)
    for cell, names in skipped_checks.unlike_the_solutions(cells):
        clause = f"the grader skipped {' and '.join(names)}, which may have changed the result"
        yield Disagreement(cell, clause, is_skip=True)


def of_warnings(cells: list[NotebookNode], saved: SavedRun) -> Iterator[Disagreement]:
    """Where the student's code gave a warning about versions in only one of the two runs."""
    here: set[str] = set()
    for cell in cells:
        for noticed in cell.metadata.get("found", {}).get("warnings", []):
            warning, _, line = noticed.partition("\n")
            here.add(warning)
            owners = [notebooks.is_by_student(each) for each in cells if line in each.source]
            if warning not in saved.warnings and (any(owners) or not owners):
                # The warning's own words may hold a hidden input.
                code = f"the line {line!r:.80}" if line and owners else "the student's code"
                clause = f"{code} gave a warning about a package's version"
                yield Disagreement(cell, f"{clause}, which the saved notebook does not show")
    for cell in cells:
        key = cell.metadata.nbgrader.grade_id if notebooks.is_test(cell) else cell.source
        is_theirs = notebooks.is_test(cell) or notebooks.is_by_student(cell)
        if is_theirs and not here.issuperset(saved.foretold.get(key, [])):
            clause = "a FutureWarning in the saved notebook tells of a change"
            yield Disagreement(cell, f"{clause} that the grader's packages seem to have made")


def of_checks(
    tests: list[NotebookNode],
    cells: list[NotebookNode],
    saved: SavedRun,
    run: Callable[[NotebookNode], object],
) -> Iterator[Disagreement]:
    """Those of the visible parts of some `tests`, which may take another run of the `cells`."""
    names = {notebooks.grade_id(test) for test in tests if _may_be_worse(test, saved)}
    places = [at for at, cell in enumerate(cells) if notebooks.grade_id(cell) in names]
    unclear = [at for at in places if not _shows_its_check(cells[at])]
    again = _visible_checks(cells[: unclear[-1] + 1], run) if unclear else []
    for at in places:
        check, name = (again if at in unclear else cells)[at], cells[at].metadata.nbgrader.grade_id
        if _may_be_worse(check, saved):
            # Only the graded run has the later cells, which a fault may name.
            met = [f for f in faults(cells[at]) if f.kind in {each.kind for each in faults(check)}]
            there = "had no such error" if saved.checks[name]["error"] else "passed"
            here = met[0].clause if met else "it fails"
            clause = f"the visible check of {name!r} {there} in the saved notebook, and here {here}"
            yield Disagreement(cells[at], clause)


def faults(cell: NotebookNode) -> list[Fault]:
    return [Fault(**fault) for fault in cell.metadata.get("found", {}).get("faults", [])]


def _uncaught(test: NotebookNode) -> list[Fault]:
    return [fault for fault in faults(test) if not fault.was_caught]


def mistakes(test: NotebookNode) -> set[str]:
    """What cost each part its marks, or the kind of a plain test's error. "" if it has no name."""
    if report := notebooks.report(test):
        return {part["mistake"] for part in report["parts"] if not part["passed"]}
    kind = error.ename if (error := notebooks.first_error(test)) else ""
    return {"blank" if kind == "NotImplementedError" else kind}


def _about_a_fault(fault: Fault, cell: NotebookNode, saved: SavedRun) -> str:
    is_test = notebooks.is_test(cell)
    theirs = saved.errors.get(cell.metadata.nbgrader.grade_id if is_test else cell.source, "")
    if fault.removed and removals.named(theirs) != fault.removed:
        return fault.clause
    if fault.is_newer_syntax and "SyntaxError" not in theirs:
        return fault.clause
    is_newer = saved.python > list(sys.version_info[:2])
    if fault.is_standard and is_newer and not _is_among(fault, cell, theirs):
        return f"{fault.clause}, perhaps for want of the newer Python that the notebook names"
    # What this Python cannot parse, one that is no newer could not: it was typed afterwards.
    if fault.kind == "SyntaxError" and saved.python and not is_newer:
        return ""
    if any(map(saved.imported, fault.absent)) if is_test else saved.has_run(cell.source):
        return f"{fault.clause}, and it ran in the saved notebook"
    if theirs and not is_test:
        is_earlier = 0 < fault.line < saved.lines.get(cell.source, 0)
        if is_earlier or not _is_among(fault, cell, theirs):
            return f"{fault.clause}, and it had no such error in the saved notebook"
    return ""


def _may_be_worse(test: NotebookNode, saved: SavedRun) -> bool:
    """Than its saved check. If it has hidden parts, they may be the cause."""
    if not (theirs := saved.verdict(test.metadata.nbgrader.grade_id)):
        return False
    if theirs.error:
        return not all(_is_among(fault, test, theirs.error) for fault in _uncaught(test))
    if mistakes(test) <= _LIMITS_AND_RULES:
        return False
    return bool(notebooks.report(test)) or Verdict.of(test).is_worse_than(theirs)


def _shows_its_check(test: NotebookNode) -> bool:
    """Whether it has no hidden part, or raised an error before it came to one."""
    if "BEGIN HIDDEN TESTS" not in test.source:
        return True
    if test.source.lstrip().startswith("%%"):  # all its code is then on the magic's line
        return False
    lines = test.source.partition("BEGIN HIDDEN TESTS")[0].count("\n")
    return any(0 < fault.line <= lines for fault in _uncaught(test))


def _is_among(fault: Fault, cell: NotebookNode, errors: str) -> bool:
    """A fault is named after a standard exception, so a package's own is known by its text."""
    error = notebooks.first_error(cell)
    text = error.evalue.partition("\n")[0] if error and error.ename == fault.kind else ""
    is_syntax = fault.kind == "SyntaxError" and errors.startswith(("IndentationError", "TabError"))
    is_warning = fault.kind == "Warning"  # the error has failed the check already
    return is_syntax or is_warning or fault.kind in errors or bool(text and text in errors)


def _visible_checks(
    cells: list[NotebookNode], run: Callable[[NotebookNode], object]
) -> list[NotebookNode]:
    """The cells, with the tests run as the student has them. If that run fails, as graded."""
    copy = from_dict({"metadata": {}, "cells": deepcopy(cells)})
    for test in filter(notebooks.is_test, copy.cells):
        test.source = notebooks.visible(test.source)
    if copy.cells == cells:
        return cells
    try:
        run(copy)
    except CourseError as error:
        if isinstance(error.__cause__, Interrupted):
            raise
        return cells
    return list(copy.cells)
