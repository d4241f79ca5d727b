"""Running a graded notebook again, for feedback, in a process that sees nothing hidden.

The process that was graded met hidden inputs, so nothing that it printed, drew or raised may reach
the student. This one gets their cells, the visible part of ours, and inputs that carry no marks.
"""

from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from nbformat import NotebookNode

from course_lib.checks.answers import Raised
from course_lib.checks.failures import traceback_of
from course_lib.checks.marker import Arguments, Mistake
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading.judge import role_of
from course_lib.teaching.grading.outputs import Outputs
from course_lib.teaching.grading.practices import practices_of
from course_lib.teaching.grading.sandbox.session import Session
from course_lib.teaching.grading.sandbox.wire import Role
from course_lib.teaching.grading.submission import Grader, materials

#: For each cell: its "outputs", a test's "failures" by part, or the "error" of its visible part.
Findings = list[dict[str, Any]]

_NEVER_CALLED = ("blank", "undefined", "uses_reference", "total_time")
_LEEWAY, _LEAST_SECONDS = 2, 1.0  # a call may take twice its share of a part's time, or a second


def is_worth_it(graded: NotebookNode) -> bool:
    """Whether a test failed, or a cell of the student's had something to show."""
    theirs = list(filter(_is_students_code, graded.cells))
    if not theirs or notebooks.was_not_handed_in(graded):
        return False
    tests = filter(notebooks.is_test, graded.cells)
    return any(cell.get("outputs") for cell in theirs) or any(map(_has_failed, tests))


def rerun(grader: Grader, stem: str, graded: NotebookNode) -> Findings:
    """Every cell is run, since the choice of those that had output could spell out a hidden input.

    Raises `Interrupted` if the machine fails the code.
    """
    shared = materials(replace(grader.set_files, for_tests=()))
    runner = grader.settings.runner()
    runner.expect(graded, shared)
    with closing(Session(runner.launcher, shared)) as session:
        return list(map(_Rerun(grader, stem, session).run, graded.cells))


class _Rerun:
    def __init__(self, grader: Grader, stem: str, session: Session) -> None:
        self._session, self._seconds = session, grader.settings.limits.seconds
        self._practices, self._outputs = practices_of(grader, stem), Outputs()
        self._run = partial(session.run, like_nbgrader=self._practices.tests.has_plain_ones)

    def run(self, cell: NotebookNode) -> dict[str, Any]:
        if cell.cell_type != "code":
            return {}
        role, source = role_of(cell), notebooks.visible(cell.source)
        if role is Role.TEST:
            return self._test(cell, source)
        plots = self._outputs.room_for_plots(role) if role is Role.STUDENT else 0
        return {"outputs": self._outputs.of(self._run(source, role, most_plots=plots))}

    def _test(self, test: NotebookNode, visible: str) -> dict[str, Any]:
        practice = self._practices.of(test)
        if practice is None:
            raised = self._run(visible, Role.TEST).raised
            return {"error": traceback_of(raised) if raised else ""}
        tests = self._practices.tests
        with tests.sharing(test, self._session, hidden=False), tests.in_folder():
            found = practice.failures(partial(self._call, practice.name), _failed_parts(test))
        return {"failures": {kind: asdict(failure) for kind, failure in found.items()}}

    def _call(self, name: str, arguments: Arguments, calls: int) -> Any:
        seconds = min(max(_LEEWAY * self._seconds / calls, _LEAST_SECONDS), self._seconds)
        self._session.look_up(name)  # this replaces a process that was stopped
        self._session.restart_clock(seconds)
        (got,) = self._session.call_each(name, [(list(arguments.values()), {})])
        if isinstance(got, Raised) and got.kind == "time":
            return replace(got, cause=f"It was still running on this input after {seconds:.2g} s.")
        return got


def _failed_parts(test: NotebookNode) -> dict[str, Mistake]:
    """The mistake, or "", and the hint of each failed part on which the function was called."""
    parts = (notebooks.report(test) or {}).get("parts", [])
    return {
        part["kind"]: (part["mistake"], part["hint"])
        for part in parts
        if not part["passed"] and part["mistake"] not in _NEVER_CALLED
    }


def _has_failed(test: NotebookNode) -> bool:
    if notebooks.report(test):
        return bool(_failed_parts(test))
    error = notebooks.first_error(test)
    return error is not None and error.ename != "NotImplementedError"


def _is_students_code(cell: NotebookNode) -> bool:
    if notebooks.is_answer(cell) and nbgrader_internals.is_as_released(cell):
        return False
    return cell.cell_type == "code" and role_of(cell) is Role.STUDENT
