"""Holding the marks that were lost where the grader's run disagrees with the student's.

Their Python and packages may differ from the grader's, and their cells may have run in another
order. So a lost mark is held in three cases:

- a cell above it raises here, and ran in the saved notebook;
- its visible check fails here, and passed in the saved notebook;
- it, or a cell above it, meets an error that is known to depend on the version.

It stays final if the answer is blank, or if the saved check fails just as it does here.
"""

import re
import sys
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import asdict

from nbformat import NotebookNode, from_dict

from course_lib.checks import removals
from course_lib.checks.answers import STOPPED, TOO_LARGE, USES_REFERENCE
from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import blanks, needs
from course_lib.teaching.grading.causes import Fault
from course_lib.teaching.grading.handed_in import cells_within_limits
from course_lib.teaching.grading.judge import code_cells
from course_lib.teaching.grading.matching import Matching, asked_for
from course_lib.teaching.grading.sandbox.watch import Interrupted
from course_lib.teaching.grading.saved_run import SavedRun, Verdict

_LIMITS_AND_RULES = (*STOPPED, USES_REFERENCE[0], TOO_LARGE[0], "ReferenceUsed")


def attach(rebuilt: NotebookNode, submitted: NotebookNode, form: NotebookNode) -> None:
    """Keep the evidence in the metadata of `rebuilt`, for `note_doubts`."""
    matching, stamps = Matching(form, cells_within_limits(submitted)), rebuilt.metadata.course
    stamps.saved_run = from_dict(asdict(SavedRun.of(submitted, matching)))
    stamps.written_besides = list(_written_besides(matching))
    stamps.unanswered = list(_unanswered(code_cells(rebuilt), matching))


def note_doubts(graded: NotebookNode, run: Callable[[NotebookNode], object]) -> None:
    """A test whose lost marks may not be the answer's fault gets the reason as `metadata.doubt`."""
    stamps = graded.metadata.get("course", {})
    if "saved_run" not in stamps:
        return
    saved, written = SavedRun(**stamps.pop("saved_run")), stamps.pop("written_besides")
    cells, unanswered = code_cells(graded), stamps.pop("unanswered")
    to_compare: dict[int, Verdict] = {}
    reasons = {}
    for at, test in enumerate(cells):
        if not _has_lost_marks(test):
            continue
        name, mistakes = test.metadata.nbgrader.grade_id, _mistakes(test)
        if "blank" in mistakes and (reason := _about_a_blank(test, written)):
            test.metadata.doubt = reason
        elif mistakes != {"blank"}:
            reasons[at] = next(_reasons(cells[: at + 1], saved, name in unanswered), "")
            if theirs := saved.verdict(name):
                is_excused = name in unanswered or mistakes <= {"blank", *_LIMITS_AND_RULES}
                if reasons[at] if theirs.error else not (reasons[at] or is_excused):
                    to_compare[at] = theirs
    checks = _visible_checks(cells[: max(to_compare) + 1], run) if to_compare else []
    for at, theirs in to_compare.items():
        ours = Verdict.of(checks[at])
        if ours.fails_like(theirs):
            reasons[at] = ""
        elif not theirs.error and (ours.is_worse_than(theirs) or notebooks.report(checks[at])):
            faults = _faults(cells[at]) if _faults(checks[at]) else []
            here = _clause(faults[0]) if faults else "it fails"
            reasons[at] = f"its visible check passed in the saved notebook, and here {here}"
    for at in filter(reasons.get, reasons):
        cells[at].metadata.doubt = reasons[at]


def _reasons(cells: list[NotebookNode], saved: SavedRun, is_unanswered: bool) -> Iterator[str]:
    """The errors that the student may not have met, from the last of `cells`, a test, upwards."""
    test = cells[-1]
    for cell in reversed(cells):
        if cell is not test and notebooks.is_test(cell) and notebooks.tested_function(cell):
            continue  # it leaves nothing for later cells
        for fault in _faults(cell):
            if not (reason := _reason(fault, cell, saved)):
                continue
            if is_unanswered and not needs.may_answer(cell, test):
                continue
            if not fault.missing or needs.may_suffer(cells, cell, fault.line, fault.missing):
                yield reason


def _reason(fault: Fault, cell: NotebookNode, saved: SavedRun) -> str:
    is_test = notebooks.is_test(cell)
    theirs = saved.errors.get(cell.metadata.nbgrader.grade_id if is_test else cell.source, "")
    if fault.removed and removals.named(theirs) != fault.removed:
        return _clause(fault)
    if fault.is_newer_syntax and "SyntaxError" not in theirs:
        return _clause(fault)
    # What this Python cannot parse, one that is no newer could not: it was typed afterwards.
    if fault.kind == "SyntaxError" and [] < saved.python <= list(sys.version_info[:2]):
        return ""
    has_run = any(map(saved.imported, fault.absent)) if is_test else saved.has_run(cell.source)
    return f"{_clause(fault)}, and it ran in the saved notebook" if has_run else ""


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


def _unanswered(cells: list[NotebookNode], matching: Matching) -> Iterator[str]:
    """The tests whose answers are blank, with no other work for them since the test before."""
    work: list[NotebookNode] = []
    is_tested = False
    for cell in cells:
        if notebooks.is_test(cell):
            is_tested = True
            is_asked = any(map(notebooks.is_answer, work))
            if is_asked and not any(_is_work(each, cell, matching) for each in work):
                yield cell.metadata.nbgrader.grade_id
        elif notebooks.is_by_student(cell):
            work, is_tested = [cell] if is_tested else [*work, cell], False


def _is_work(cell: NotebookNode, test: NotebookNode, matching: Matching) -> bool:
    if name := notebooks.grade_id(cell):
        return not blanks.is_blank(cell.source, matching.ours[name].source)
    return needs.may_answer(cell, test)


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


def _mistakes(test: NotebookNode) -> set[str]:
    """What cost each part its marks, or the kind of a plain test's error. "" if it has no name."""
    if report := notebooks.report(test):
        return {part["mistake"] for part in report["parts"] if not part["passed"]} or {""}
    kind = error.ename if (error := notebooks.first_error(test)) else ""
    return {"blank" if kind == "NotImplementedError" else kind}


def _has_lost_marks(cell: NotebookNode) -> bool:
    if not notebooks.is_test(cell):
        return False
    return (nbgrader_internals.score(cell) or 0) < notebooks.points(cell) - 1e-9


def _faults(cell: NotebookNode) -> list[Fault]:
    return [Fault(**fault) for fault in cell.metadata.get("found", {}).get("faults", [])]


def _clause(fault: Fault) -> str:
    return fault.sentence[0].lower() + fault.sentence[1:].removesuffix(".")
