"""Checking a `Problem` that shares state with the notebook against the mark that a kernel gives.

The grader and the sandbox each have their own variables, where a kernel has one set. So the
notebook is run again with its tests beside the student's code, and a mark that differs is held.

That code can read those tests and forge their results. So the run is without the course's secret,
it gives no mark, and all that is kept of it is whether a test gave more or less.
"""

import math
from collections.abc import Sequence
from copy import deepcopy

from nbformat import NotebookNode, from_dict

from course_lib.checks.answers import RAISED, STOPPED, USES_REFERENCE
from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import outside_files
from course_lib.teaching.grading.judge import Runner, code_cells
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.sandbox.watch import Interrupted

#: What comes of asking the sandbox for another program, or for a package that it cannot read.
_REFUSALS = ("PermissionError", "ModuleNotFoundError")


def run_and_compare(notebook: NotebookNode, runner: Runner, materials: Materials | None) -> None:
    """Run it. A test that gives "more" or "less" in a kernel has that as `metadata.in_kernel`.

    It is "perhaps more" if marks were lost after a call miscarried, and the sandbox cannot tell.
    """
    sharing = runner.run(notebook, materials=materials)
    graded, scores = code_cells(notebook), {}
    if sharing and not outside_files.read_for(notebook):  # the sandbox cannot read those
        runner.run(beside := _copy(graded), materials=materials, trust_tests=False)
        scores = {
            at: _score(beside.cells[at]) for at in sharing if not _was_refused(beside.cells[at])
        }
    for at in sharing.keys() - scores.keys():
        if sharing[at] and not _earns(graded[at], notebooks.points(graded[at])):
            graded[at].metadata.in_kernel = "perhaps more"
    differing = [at for at, score in scores.items() if not _earns(graded[at], score)]
    if not differing:
        return
    # The two runs had different hidden inputs, and an answer may be right on only some.
    control = _copy(graded)
    try:
        runner.run(control, materials=materials, with_secret=False)
        differing = [at for at in differing if not _earns(control.cells[at], scores[at])]
    except CourseError as error:
        if isinstance(error.__cause__, Interrupted):
            raise
    for at in differing:
        graded[at].metadata.in_kernel = "more" if scores[at] > _score(graded[at]) else "less"


def _copy(cells: Sequence[NotebookNode]) -> NotebookNode:
    """Judges in the sandbox know nothing of the solution, so nor do those of the control."""
    copy = from_dict({"metadata": {}, "cells": deepcopy(cells)})
    for cell in copy.cells:
        cell.metadata.pop("solved", None)
    return copy


def _was_refused(test: NotebookNode) -> bool:
    """Whether it met a limit or a rule that a test has only in the sandbox, and so says nothing."""
    error = notebooks.first_error(test)
    if error and error.ename in (*STOPPED, "ReferenceUsed", *_REFUSALS):
        return True
    hints = USES_REFERENCE[1], *(f"{RAISED} {kind}" for kind in _REFUSALS)
    return any(hint in output.get("text", "") for hint in hints for output in test.outputs)


def _earns(test: NotebookNode, score: float) -> bool:
    return math.isclose(_score(test), score, abs_tol=1e-9)


def _score(test: NotebookNode) -> float:
    """A warning costs a `Problem` nothing."""
    outputs = [output for output in test.outputs if output.get("name") != "stderr"]
    try:
        return nbgrader_internals.score(NotebookNode(test, outputs=outputs)) or 0
    except CourseError:  # its last line gave no possible mark
        return 0
