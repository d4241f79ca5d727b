"""List the small edits of right answers that still earn full marks in the course's own sets.

Each problem's model answer and second answer are edited in every way that `mutation.py` knows.
Optional arguments name the sets or the problems to try. It needs Linux.
"""

import ast
import os
import resource
import signal
import sys
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
from mutation import mutants
from scipy import special
from threadpoolctl import threadpool_limits

from course_lib.checks import answers, definitions, seeds
from course_lib.checks.definitions import Definition
from course_lib.checks.forms import MALFORMED
from course_lib.checks.marker import Arguments, Part, expected_of
from course_lib.checks.plain_data import leaves
from course_lib.checks.portable import is_portable
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate

ROOT = Path(__file__).parents[1]
IMPORTS = {"np": np, "special": special}  # what a set's first cell gives
SECRETS = 3  # a mutant survives if it earns full marks under any of them
MEMORY = 2 * 2**30  # bytes of address space
Case = tuple[Part, Arguments, Any]  # the last is the expected result, unless the part has a judge


class OutOfTime(BaseException):
    """Not an `Exception`, which an answer or a judge might catch."""


def defined_by(cell: CodeType) -> Definition:
    with definitions.collecting() as collected:
        exec(cell, dict(IMPORTS))
    return collected[0]


def problems() -> Iterator[tuple[str, CodeType, dict[str, str]]]:
    """Each problem's set, its test cell and its two right answers."""
    course = Course(ROOT)
    for name in course.sets():
        models = simulate.model_answers(course, name)
        seconds = simulate.answers_in(ROOT / "tests/problem_sets/answers" / f"{name}.py")
        notebook = notebooks.read_notebook(course.notebook("source", name))
        for test in filter(notebooks.is_test, notebook.cells):
            cell = compile(test.source, name, "exec")
            problem = defined_by(cell).name
            yield name, cell, {"model": models[problem], "second": seconds[problem]}


class HiddenCases:
    """Those of a course with this secret."""

    def __init__(self, cell: CodeType, secret: str) -> None:
        self.cell, self.secret = cell, secret
        self.kept = list(self.drawn())
        given = leaves([arguments for _, arguments, _ in self.kept])
        # A judge, or a function that is called back, may remember its calls.
        self.are_shared = not any(part.judge for part, _, _ in self.kept) and all(
            is_portable(value) for value in given if callable(value)
        )

    def __iter__(self) -> Iterator[Case]:
        return iter(self.kept) if self.are_shared else self.drawn()

    def drawn(self) -> Iterator[Case]:
        test = defined_by(self.cell)
        for part in test.parts_as_marked():
            with seeds.secret(self.secret):
                inputs = part.inputs(test.name)
            reference = None if part.judge else test.reference
            for arguments in inputs:
                expected = expected_of(reference, arguments) if reference else None
                yield part, arguments, expected


def passes(test: Definition, answer: Any, case: Case) -> bool:
    part, arguments, expected = case
    got = answers.call(answer, arguments, quiet=True)
    if got is None or isinstance(got, answers.Raised):
        return False
    if not part.judge:
        return test.tolerance.accepts(got, expected)
    try:
        return not part.judge(got, *arguments.values())
    except MALFORMED:
        return False


def earns_full_marks(test: Definition, source: str, cases: HiddenCases, seconds: float) -> bool:
    """It stops at the first case that fails, or after so many seconds of processor time."""
    namespace = dict(IMPORTS)
    exec(source, namespace)
    try:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            return all(passes(test, namespace[test.name], case) for case in cases)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except OutOfTime:
        return False


def try_mutants(test: Definition, source: str, courses: list[HiddenCases]) -> dict[str, bool]:
    """Whether each mutant of a right answer earns full marks in some course."""
    start = time.process_time()
    assert all(earns_full_marks(test, source, cases, 60) for cases in courses), test.name
    seconds = 0.1 + 3 * (time.process_time() - start) / len(courses)
    return {
        mutant: any(earns_full_marks(test, mutant, cases, seconds) for cases in courses)
        for mutant in mutants(source)
    }


def stop(*_: object) -> None:
    raise OutOfTime


def difference(source: str, mutant: str) -> str:
    lines = zip(ast.unparse(ast.parse(source)).splitlines(), mutant.splitlines())
    old, new = next((old, new) for old, new in lines if old != new)
    return f"  - {old.strip()}\n  + {new.strip()}"


def main(chosen: set[str]) -> None:
    counts: Counter[bool] = Counter()
    # LAPACK writes its complaints straight to the descriptor, so the report goes to a copy of it.
    report = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    say = partial(print, file=report)
    for name, cell, sources in problems():
        test = defined_by(cell)
        if chosen and not chosen & {name, test.name}:
            continue
        courses = [HiddenCases(cell, f"course {i}") for i in range(SECRETS)]
        for kind, source in sources.items():
            fates = try_mutants(test, source, courses)
            counts.update(fates.values())
            say(f"{name} {test.name}, {kind}: {sum(fates.values())} of {len(fates)} survive")
            for mutant in filter(fates.get, fates):
                say(difference(source, mutant))
    say(f"{counts.total()} mutants: {counts[False]} caught, {counts[True]} survive")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, stop)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main(set(sys.argv[1:]))
