"""Trying a set's tests on its own solution, before they are given out or judge anyone."""

import math
from copy import deepcopy
from dataclasses import replace
from functools import partial

from nbformat import NotebookNode, from_dict
from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.grading import outside_files, skipped_checks, solved
from course_lib.teaching.grading.submission import Grader, materials
from course_lib.teaching.packed_checks import packed


def require_full_marks(gradebook: Gradebook, grader: Grader, *, is_new: bool = False) -> Grader:
    """Grade the solution as a student's would be, unless it has passed this very grader before.

    Returns the grader with what that shows. If the set `is_new`, as it is at release,
    a test whose marks would have to be held is refused.
    """
    problem_set = grader.problem_set
    match records.read(gradebook, Kind.TRIED, problem_set.name):
        case [grader.version, read, tried] if not outside_files.changed(read):
            pass
        case _:
            read, tried = {}, {}
            for stem, source in problem_set.sources.items():
                with problem_set.naming(stem):
                    tried[stem] = _try(notebook := deepcopy(source), stem, grader)
                read |= outside_files.read_for(notebook)
            content = [grader.version, read, tried]
            records.write(gradebook, Kind.TRIED, problem_set.name, content=content)
            gradebook.db.commit()
    for stem in tried if is_new else ():
        with problem_set.naming(stem):
            skipped_checks.refuse(tried[stem])
            solved.refuse_numpy_marks(tried[stem])
    return replace(grader, tried=tried)


def as_last_tried(gradebook: Gradebook, grader: Grader) -> Grader:
    """The grader with what the solution last showed. This runs and stores nothing."""
    match records.read(gradebook, Kind.TRIED, grader.problem_set.name):
        case [_, _, tried]:
            return replace(grader, tried=tried)
    return grader


def _try(notebook: NotebookNode, stem: str, grader: Grader) -> solved.Solved:
    if not (tests := list(filter(notebooks.is_test, notebook.cells))):
        return {}
    solution = NotebookNode(notebook, cells=list(notebook.cells))  # it gets the same outputs
    checks = [_students_check(test) for test in tests]
    for test, check in zip(tests, checks):
        if check:
            notebook.cells.insert(notebook.cells.index(test) + 1, check)
    grader.run(notebook)
    for test, check in zip(tests, checks):
        try:
            _require_passed(test, check)
        except CourseError as error:
            raise CourseError(f"{error}{_advice(notebook, test, grader)}") from error
    given = materials(grader.set_files)
    run = partial(grader.settings.runner().run, materials=given)
    skips = skipped_checks.learn(solution, grader.form(stem), run, given)
    return {
        cell: {**known, **skips.get(cell, {})} for cell, known in solved.learn(solution).items()
    }


def _students_check(test: NotebookNode) -> NotebookNode | None:
    """A `Problem` runs its examples only with no hidden parts. A plain test must not run twice."""
    if not notebooks.tested_function(test):
        return None
    return from_dict({**test, "source": packed(test.source)})


def _advice(notebook: NotebookNode, test: NotebookNode, grader: Grader) -> str:
    """What may lie behind a failure, if the solution works in the instructor's own kernel."""
    if withheld := grader.set_files.for_solution:
        return (
            f". Only the solution names {', '.join(withheld)}, so neither students nor the grader "
            "get that: name it in the question, or in code outside the solution"
        )
    above = [c for c in notebook.cells[: notebook.cells.index(test)] if c.cell_type == "code"]
    errors = " ".join(map(_error, [*above, test]))
    if unnamed := [path for path in grader.set_files.unnamed if path in errors]:
        return (
            f". No cell names {', '.join(unnamed)} in full, so neither students nor the grader get "
            "that: name it in the question, or move it to a folder that the notebook names"
        )
    for cell in above:
        if not notebooks.is_test(cell) and (error := notebooks.first_error(cell)):
            if error.ename == "NotImplementedError":
                break
            return f". An earlier cell stopped {_error(cell)}"
    if "NotImplementedError" in _error(test) + "".join(map(_error, above)):
        return ". Write a solution in the answer's cell, so that the tests can be tried"
    return ""


def _require_passed(test: NotebookNode, check: NotebookNode | None) -> None:
    """`test` is the whole cell, and `check` what students see of it."""
    cell, points = notebooks.grade_id(test), test.metadata.nbgrader.points
    parts = (notebooks.report(test) or {}).get("parts", [])
    if parts and not math.isclose(worth := sum(part["marks"] for part in parts), points):
        raise CourseError(f"{cell} is worth {points:g}, but its parts add up to {worth:g}")
    if not math.isclose(score := nbgrader_internals.score(test) or 0, points):
        failed = (
            " ".join(filter(None, [f"on {part['kind']}:", part["values"], part["hint"]]))
            for part in parts
            if not part["passed"]
        )
        raise CourseError(
            f"its solution must earn full marks, and earns {score:g} of {points:g} in {cell}, "
            f"{next(failed, None) or _error(test)}"
        )
    if "in_kernel" in test.metadata:
        raise CourseError(
            f"its solution earns less in {cell} when that test runs beside it, as in a kernel, so "
            "every mark would be held. Does the test overwrite a variable that the solution uses?"
        )
    if check and notebooks.first_error(check):
        raise CourseError(f"its solution fails a visible check in {cell}, {_error(check)}")


def _error(cell: NotebookNode) -> str:
    error = notebooks.first_error(cell)
    if not error and any(output.get("name") == "stderr" for output in cell.outputs):
        return "with a warning, or other text on stderr"
    return f"with {error.ename}: {error.evalue}".partition("\n")[0] if error else "with no error"
