"""The run that gives a notebook its marks, and the checks that may put them in doubt."""

from collections.abc import Iterable
from functools import partial

from nbformat import NotebookNode

from course_lib.teaching.grading import (
    other_forms,
    providers,
    shared_state,
    skipped_checks,
    solved,
    unrepaired,
    worked_for_them,
)
from course_lib.teaching.grading.judge import Runner
from course_lib.teaching.grading.sandbox.materials import Materials


def run_for_marks(
    notebook: NotebookNode,
    runner: Runner,
    materials: Materials | None,
    solutions: Iterable[NotebookNode] = (),
) -> None:
    """With the set's `solutions`, fewer marks are left in doubt."""
    run = partial(runner.run, materials=materials)
    shared_state.run_and_compare(notebook, runner, materials)
    other_forms.compare(notebook, run, solutions)
    solved.note_doubts(notebook)
    providers.note_doubts(notebook)
    worked_for_them.note_doubts(notebook, run)
    skipped_checks.note_doubts(notebook)
    unrepaired.compare(notebook, run)
