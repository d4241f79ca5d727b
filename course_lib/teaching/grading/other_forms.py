"""Checking a judge's verdict on a result that was converted to the solution's form.

A conversion can blind a judge, so the result is also judged as it came. Judges may keep state, so
that takes a run of its own. If the judge raises an error there, the first verdict stands.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy

from nbformat import NotebookNode, from_dict

from course_lib.teaching import notebooks
from course_lib.teaching.grading import solved
from course_lib.teaching.grading.judge import code_cells

Run = Callable[[NotebookNode], object]


def compare(graded: NotebookNode, run: Run, solutions: Iterable[NotebookNode] = ()) -> None:
    """A test whose judge gives the two forms different verdicts gets `metadata.doubt`."""
    cells = code_cells(graded)
    if not any(map(_verdicts, cells)):
        return
    again = from_dict({"metadata": {}, "cells": deepcopy(cells)})
    for cell in again.cells:
        cell.metadata.as_it_came = True
    run(again)
    for test, other in zip(cells, again.cells, strict=True):
        converted, as_it_came = _verdicts(test), _verdicts(other)
        differing = {part for part in converted if as_it_came.get(part) == (not converted[part])}
        if differing and all(converted[part] for part in differing):
            differing -= _rejecting_the_form(other, run, solutions)
        if differing:
            test.metadata.doubt = (
                "its judge gives one verdict on the result as it came, and another on the same "
                "numbers in the solution's lists or arrays"
            )


def _rejecting_the_form(
    test: NotebookNode, run: Run, solutions: Iterable[NotebookNode]
) -> set[str]:
    """The parts that even the solution fails, when its results take the form that `test` met."""
    name, forms = test.metadata.nbgrader.grade_id, test.metadata.found.get("judged", {})
    for solution in solutions:
        for place, cell in enumerate(solution.cells):
            if notebooks.grade_id(cell) == name and cell.source == test.source:
                run(control := solved.stamped(solution, {name: {"judged": forms}}))
                verdicts = _verdicts(control.cells[place])
                return {part for part in verdicts if not verdicts[part]}
    return set()


def _verdicts(test: NotebookNode) -> dict[str, bool]:
    """Whether each part passed, of those whose results had another form than the solution's."""
    return test.metadata.get("found", {}).get("in_another_form", {})
