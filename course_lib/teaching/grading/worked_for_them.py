"""Finding marks that were lost to an error which the student may never have met.

Their Python and packages may differ from the grader's, and their cells may have run in another
order. It takes evidence: their saved outputs, or an error that is known to depend on the version.
"""

import re
import sys
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import asdict

from nbformat import NotebookNode, from_dict

from course_lib.checks import removals
from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import blanks
from course_lib.teaching.grading.causes import Fault
from course_lib.teaching.grading.handed_in import cells_within_limits
from course_lib.teaching.grading.matching import Matching, asked_for
from course_lib.teaching.grading.sandbox.watch import Interrupted
from course_lib.teaching.grading.saved_run import SavedRun


def attach(rebuilt: NotebookNode, submitted: NotebookNode, form: NotebookNode) -> None:
    """Keep the evidence in the metadata of `rebuilt`, for `note_doubts`."""
    matching = Matching(form, cells_within_limits(submitted))
    rebuilt.metadata.course.saved_run = from_dict(asdict(SavedRun.of(submitted, matching)))
    rebuilt.metadata.course.written_besides = list(_written_besides(matching))


def note_doubts(graded: NotebookNode, run: Callable[[NotebookNode], object]) -> None:
    """A test whose lost marks may not be the answer's fault gets the reason as `metadata.doubt`."""
    stamps = graded.metadata.get("course", {})
    if "saved_run" not in stamps:
        return
    saved, written = SavedRun(**stamps.pop("saved_run")), stamps.pop("written_besides")
    unexplained = {}
    for test in filter(_has_lost_marks, graded.cells):
        name = test.metadata.nbgrader.grade_id
        reasons = [_reason(fault, saved, name) for fault in _faults(test)]
        if reason := next(filter(None, reasons), "") or _about_a_blank(test, written):
            test.metadata.doubt = reason
        elif name in saved.passed and _may_be_ours(_faults(test), saved):
            unexplained[name] = test
    for check in _visible_checks(graded, run) if unexplained else []:
        test = unexplained.get(notebooks.grade_id(check))
        if test and _has_failed(check) and (faults := _may_be_ours(_faults(check), saved)):
            test.metadata.doubt = (
                f"its visible check passed in the saved notebook, and here {_clause(faults[0])}"
            )


def _reason(fault: Fault, saved: SavedRun, test: str) -> str:
    """Why the error may be due to the grader's Python or packages, if that is known."""
    theirs = "\n".join(saved.errors.get(cell, "") for cell in (test, fault.source))
    if fault.removed and removals.named(theirs) != fault.removed:
        return _clause(fault)
    if fault.is_newer_syntax and "SyntaxError" not in saved.errors.get(fault.source, ""):
        return _clause(fault)
    is_unreadable = fault.kind == "SyntaxError" and saved.python > list(sys.version_info[:2])
    if (is_unreadable and fault.source in saved.ran) or any(map(saved.imported, fault.absent)):
        return f"{_clause(fault)}, and it ran in the saved notebook"
    return ""


def _may_be_ours(faults: list[Fault], saved: SavedRun) -> list[Fault]:
    """What this Python cannot parse, one that is no newer could not: it was typed afterwards."""
    is_no_newer = bool(saved.python) and saved.python <= list(sys.version_info[:2])
    return [fault for fault in faults if not (is_no_newer and fault.kind == "SyntaxError")]


def _visible_checks(
    graded: NotebookNode, run: Callable[[NotebookNode], object]
) -> list[NotebookNode]:
    """The tests, run as the student has them. If that run fails, as they were graded."""
    copy = from_dict({"metadata": {}, "cells": deepcopy(graded.cells)})
    for test in filter(notebooks.is_test, copy.cells):
        test.source = notebooks.visible(test.source)
    try:
        run(copy)
    except CourseError as error:
        if isinstance(error.__cause__, Interrupted):
            raise
        copy = graded
    return list(filter(notebooks.is_test, copy.cells))


def _written_besides(matching: Matching) -> Iterator[str]:
    """The functions that they have both left unanswered and written."""
    for name, blank in matching.ours.items():
        for function in asked_for(blank) if notebooks.is_answer(blank) else []:
            sources = [
                cell.source if role == name else matching.addition(i)
                for i, (cell, role) in enumerate(zip(matching.theirs, matching.roles))
                if role == name or not matching.answers_a_namesake(i, name)
                if not (role and notebooks.is_test(matching.ours[role]))
            ]
            if blanks.is_written_besides(function, sources):
                yield function


def _about_a_blank(test: NotebookNode, written: list[str]) -> str:
    report, error = notebooks.report(test), notebooks.first_error(test)
    is_blank = bool(report and any(part["mistake"] == "blank" for part in report["parts"]))
    if is_blank or (error and error.ename == "NotImplementedError"):
        tested = notebooks.tested_function(test) or test.source
        for function in written:
            if re.search(rf"\b{function}\b", tested):
                return f"it counts as not answered, though {function} is also defined elsewhere"
    return ""


def _has_lost_marks(cell: NotebookNode) -> bool:
    if not notebooks.is_test(cell):
        return False
    return (nbgrader_internals.score(cell) or 0) < notebooks.points(cell) - 1e-9


def _has_failed(check: NotebookNode) -> bool:
    has_warned = any(output.get("name") == "stderr" for output in check.outputs)
    return has_warned or bool(notebooks.first_error(check) or notebooks.report(check))


def _faults(test: NotebookNode) -> list[Fault]:
    return [Fault(**fault) for fault in test.metadata.get("found", {}).get("faults", [])]


def _clause(fault: Fault) -> str:
    return fault.sentence[0].lower() + fault.sentence[1:].removesuffix(".")
