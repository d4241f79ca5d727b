"""For the instructor: hidden inputs on which a student's code fails, and what came of them."""

import unicodedata
from collections.abc import Iterator
from textwrap import indent
from typing import Any

from nbformat import NotebookNode

from course_lib.checks.failures import Failure
from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.marks import Mark
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.problems import descriptions, find_problem, marked_cells
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.grading.inspection import Error, Inspected, inspect
from course_lib.teaching.grading.sandbox.watch import Interrupted
from course_lib.teaching.intake.students import find_student
from course_lib.teaching.listing import counted
from course_lib.teaching.returning.reruns import grader_as_it_was, no_copy
from course_lib.teaching.sets.problem_set import ProblemSet, cell_key

_MOST_SHOWN = 2  # of the failures of one part, unless all are asked for
_PASSES_NOW = "Run again, it passed. Does the code depend on chance, on the clock or on its speed?"


def explain(
    course: Course,
    name: str,
    who: str,
    problem: str | None = None,
    *,
    sandbox: bool = True,
    in_full: bool = False,
) -> str:
    """Run the graded copy again, and describe its failures, or one problem's. Nothing is stored."""
    with open_gradebook(course) as gradebook:
        found = find_student(course, gradebook, name, who)
        standings = Standings(course, gradebook, name)
        student = standings.with_copies(standings.of(found))
        if not student.copies:
            raise CourseError(_printable(f"{student.label}: {student.ungraded or no_copy(name)}"))
        grader = grader_as_it_was(course, gradebook, name, sandbox=sandbox)
    tests = _tests_to_explain(grader.problem_set, problem)
    most = None if in_full else _MOST_SHOWN
    paragraphs = [f"{name}, {student.label}"]
    has_lost_marks = False
    for stem, graded in student.copies.items():
        keys = [cell_key(name, stem, notebooks.grade_id(cell) or "") for cell in graded.cells]
        if problem and tests.keys().isdisjoint(keys):
            continue
        if notebooks.was_not_handed_in(graded):
            paragraphs.append(f"{stem}.ipynb was not handed in.")
            continue
        try:
            inspected = inspect(grader, stem, graded, in_full=in_full)
        except Interrupted as why:
            raise CourseError(f"{why}; put that right, and run the command again") from why
        for place, (key, cell, result) in enumerate(zip(keys, graded.cells, inspected)):
            if problem and tests.keys().isdisjoint(keys[place:]):
                break  # no cell further down can be the cause
            if key in tests:
                mark = student.marks[key]
                has_lost_marks |= (mark.automatic or 0) < mark.out_of
                paragraphs.append("\n".join(_test(tests[key], mark, cell, result, most)).rstrip())
            elif result.errors and not notebooks.is_test(cell):
                start = cell.source.strip().partition("\n")[0][:60]
                stopped = indent(_error(result.errors[0]), "    ")
                paragraphs.append(f"The cell that starts {start!r} stopped:\n{stopped}")
    if has_lost_marks:
        paragraphs.insert(0, "These inputs carry the whole class's marks, so do not pass them on.")
    else:
        paragraphs.append(f"No automatic mark was lost{' on this problem' if problem else ''}.")
    return _printable("\n\n".join(paragraphs))


def _tests_to_explain(problem_set: ProblemSet, problem: str | None) -> dict[str, str]:
    """What each is called, by its `cell_key`."""
    cells, described = marked_cells(problem_set), descriptions(problem_set)
    keys = find_problem(problem_set, problem) if problem else list(cells)
    tests = {key: described[key] for key in keys if notebooks.is_test(cells[key])}
    if problem and not tests:
        raise CourseError(f"{problem!r} is marked by hand, so it has no tests to explain")
    return tests


def _test(
    title: str, mark: Mark, test: NotebookNode, result: Inspected, most: int | None
) -> Iterator[str]:
    automatic = mark.automatic or 0
    changed = "" if mark.score in (None, automatic) else f", which now counts as {mark.score:g}"
    yield f"{title}: {automatic:g} / {mark.out_of:g}{changed}"
    report = notebooks.report(test)
    for part in report["parts"] if report else []:
        yield from _part(part, result, most)
    for error in result.errors[:most]:
        yield indent(_error(error), "    ")
    yield from _the_rest(len(result.errors), most)
    if not report and not result.errors and automatic < mark.out_of:
        first = notebooks.first_error(test)
        yield f"    {first.ename}: {_PASSES_NOW}" if first else "    Its last line gave that mark."


def _part(part: dict[str, Any], result: Inspected, most: int | None) -> Iterator[str]:
    earned = part["marks"] if part["passed"] else part.get("earned", 0)
    heading = (
        f"  {'✓' if part['passed'] else '✗'} {part['kind']} ({earned:.3g} / {part['marks']:g})"
    )
    yield " ".join(filter(None, [heading, part.get("values"), part["hint"]]))
    if part["passed"] or part["mistake"] == "blank" or part["kind"] not in result.failures:
        return
    failures = sorted(result.failures[part["kind"]], key=lambda failure: failure.size)
    if not failures:
        yield f"    {_PASSES_NOW}"
    # Those that the heading speaks of come first, and of those the smallest.
    failures.sort(key=lambda failure: not failure.bears_out(part["mistake"], part["hint"]))
    inputs = result.cases[part["kind"]]
    for number, failure in enumerate(failures[:most], start=1):
        yield f"\n    Failure {number} of {len(failures)}, among {counted(inputs, 'input')}"
        if failure.hint and inputs > 1:  # only a judge gives a marked input a hint of its own
            yield "      The judge takes the inputs in turn; its verdict may rest on earlier ones."
        yield indent("\n".join(_failure(failure)), "      ")
    yield from _the_rest(len(failures), most)
    yield ""


def _the_rest(failures: int, most: int | None) -> Iterator[str]:
    if most is not None and failures > most:
        yield f"\n    And {counted(failures - most, 'more failure')}, which --full shows."


def _failure(failure: Failure) -> Iterator[str]:
    yield _row("Input", failure.call.removeprefix("import numpy as np\n\n"))
    if failure.is_abridged:
        yield _row("", f"It has {failure.size:,} numbers; --full prints them.")
    for piece in failure.pieces:
        if piece.name:
            yield f"{'✓' if piece.right else '✗'} {piece.name}"
        rows = {"Expected": piece.expected, "Got": piece.got, "": piece.remark}
        yield from (_row(label, text) for label, text in rows.items() if text)
    rows = {"Judge": failure.hint, "Stopped": failure.error}
    yield from (_row(label, text) for label, text in rows.items() if text)


def _error(error: Error) -> str:
    values = (
        f"\n  {code} = {indent(text, '    ').lstrip()}" for code, text in error.values.items()
    )
    return error.traceback + "".join(values)


def _row(label: str, text: str) -> str:
    return f"{label:<9}{indent(text, ' ' * 9).lstrip()}"


def _printable(text: str) -> str:
    """With an escape, such as \\x1b, for each character that a terminal would act on."""
    return "".join(
        sign
        if sign == "\n" or unicodedata.category(sign) not in ("Cc", "Cf", "Cs", "Zl", "Zp")
        else sign.encode("unicode_escape").decode()
        for sign in text
    )
