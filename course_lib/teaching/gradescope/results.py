"""The contents of Gradescope's `results.json`."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from nbformat import NotebookNode

from course_lib.checks.answers import STOPPED
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.gradebook.marks import Waiver
from course_lib.teaching.gradescope.packed_set import PackedSet
from course_lib.teaching.grading import solved
from course_lib.teaching.grading.outcome import by_notebook
from course_lib.teaching.handing_out.check import has_only_hidden_tests, unanswered, verdict
from course_lib.teaching.returning import wording
from course_lib.teaching.sets.problem_set import cell_key

Entry = dict[str, Any]
_NOW, _LATER = "visible", "after_due_date"


def not_graded() -> Entry:
    """It has no score, so that a failure of the machine cannot pass for a mark of 0."""
    return _page("The autograder failed, so this has no mark yet. Please tell your instructor.")


def unreadable(packed: PackedSet, why: str) -> Entry:
    wanted = ", ".join(f"{stem}.ipynb" for stem in packed.stems)
    reason = why if why.endswith("?") else f"{why}."
    message = f"Your upload could not be graded: {reason}\nSave {wanted}, and upload again."
    return _page(message) | {"score": 0, "tests": []}


def graded(
    packed: PackedSet,
    checked: Mapping[str, NotebookNode],
    marked: Mapping[str, NotebookNode],
    remarks: list[str],
) -> Entry:
    """The notebooks, by stem: `checked` ran with the visible checks alone, `marked` with all."""
    tests, unchecked = [], []
    for stem, notebook in checked.items():
        for cell in filter(notebooks.is_test, notebook.cells):
            if has_only_hidden_tests(cell):  # Gradescope would show it as passed, even if blank
                unchecked.append(f"“{_title(packed, stem, cell)}” has a test that is all hidden.")
                continue
            passed, message = verdict(cell)
            name = f"{_title(packed, stem, cell)}: visible checks"
            tests.append(_test(name, 0, 0, message, _NOW, passed=passed))
    for stem, form in packed.forms.items():
        for cell in filter(notebooks.is_marked, marked.get(stem, form).cells):
            tests += _marks(packed, stem, cell, was_handed_in=stem in marked)
    early = _notes(packed, checked)
    if _was_stopped(checked, "total_time"):
        early.append("The visible checks ran out of time. The hidden tests are given longer.")
    if late := [note for note in _notes(packed, marked) if note not in early]:
        tests.append(_test("Further notes", 0, 0, "\n".join(late), _LATER, passed=False))
    lines = [
        "The visible checks carry no marks. You will see your marks after the deadline.",
        *unchecked,
        *remarks,
        *(f"{stem}.ipynb was not handed in." for stem in packed.stems if stem not in marked),
        *early,
        *by_notebook({stem: _warnings(notebook) for stem, notebook in checked.items()}),
    ]
    return _page("\n".join(dict.fromkeys(lines))) | {"tests": tests}


def _page(output: str) -> Entry:
    """Gradescope would take the message for HTML, and it may quote the student."""
    return dict(output=output, output_format="text", visibility=_NOW, stdout_visibility="hidden")


def _test(
    name: str, score: float, out_of: float, output: str, visibility: str, *, passed: bool
) -> Entry:
    return dict(
        name=name,
        score=score,
        max_score=out_of,
        status="passed" if passed else "failed",
        output=output,
        visibility=visibility,
    )


def _title(packed: PackedSet, stem: str, cell: NotebookNode) -> str:
    title = cell.metadata.get("title") or notebooks.grade_id(cell) or ""
    return f"{stem}: {title}" if len(packed.stems) > 1 else title


def _marks(
    packed: PackedSet, stem: str, cell: NotebookNode, *, was_handed_in: bool
) -> Iterator[Entry]:
    """An entry for each part of a test, or one for all of it if it has no parts or is waived."""
    title, points = _title(packed, stem, cell), notebooks.points(cell)
    if waiver := packed.waivers.get(cell_key(packed.name, stem, notebooks.grade_id(cell) or "")):
        points = 0 if waiver is Waiver.DROPPED else points
        yield _test(title, points, points, waiver.remark, _LATER, passed=True)
        return
    if not notebooks.is_test(cell):  # it is marked by hand, in Gradescope
        return
    if not was_handed_in:
        yield _test(title, 0, points, f"{stem}.ipynb was not handed in.", _LATER, passed=False)
        return
    if more := cell.metadata.get("unrepaired"):  # no mark can be held here
        output = "Your notebook earns this when it is run just as you handed it in."
        yield _test(title, more, points, output, _LATER, passed=more >= points)
        return
    score, report = nbgrader_internals.score(cell) or 0, notebooks.report(cell)
    if (meant := solved.marks_meant(cell)) is not None:
        score = meant
    if report and math.isclose(score, sum(p["earned"] for p in report["parts"]), abs_tol=1e-9):
        for part in report["parts"]:
            name, hint = f"{title}: {part['kind']}", _hint(packed, part, report["reread"])
            yield _test(name, part["earned"], part["marks"], hint, _LATER, passed=part["passed"])
    else:  # its error is not quoted, since that could show a hidden input
        passed = score >= points and not notebooks.first_error(cell)
        output = "Passed." if passed else "Your code did not pass all the tests."
        yield _test(title, score, points, output, _LATER, passed=passed)


def _hint(packed: PackedSet, part: Mapping[str, Any], reread: Mapping[str, str]) -> str:
    if part["passed"]:
        return "Passed."
    lines = [part["values"], wording.retold(part["hint"]) or "Not all of the results were right."]
    if part["mistake"] == "memory":
        lines.append(_less_memory(packed))
    if reread:
        lines.append(f"Reread: {'; '.join(reread)}.")
    return "\n".join(filter(None, lines))


def _less_memory(packed: PackedSet) -> str:
    """What to add when code has run out of memory, if it had less than in `course check`."""
    here, usual = packed.limits.memory_mb, packed.usual_memory_mb
    if here >= usual:
        return ""
    return (
        f"It had {here} MB here, and the course allows {usual}. "
        "If that would be enough, tell your instructor."
    )


def _notes(packed: PackedSet, work: Mapping[str, NotebookNode]) -> list[str]:
    notes = by_notebook({stem: wording.notes_on(notebook) for stem, notebook in work.items()})
    for stem, notebook in work.items():
        notes += [  # no mark can be held here
            f"“{_title(packed, stem, cell)}” earns {cell.metadata.in_kernel} when its test shares "
            "your notebook's variables, as in Jupyter. Please ask your instructor to check it."
            for cell in notebook.cells
            if "in_kernel" in cell.metadata
        ]
        notes += [  # the reason is not given, since it may quote what a hidden test ran
            f"The mark of “{_title(packed, stem, cell)}” is in doubt. Please ask your instructor "
            "to check it."
            for cell in filter(notebooks.is_test, notebook.cells)
            if solved.doubt(cell) and solved.marks_meant(cell) is None
        ]
        if any("not_compared" in cell.metadata for cell in notebook.cells):
            notes.append(
                f"{stem}.ipynb lost marks once it was put in order, and could not be tried as you "
                "handed it in. Please ask your instructor to check it."
            )
    if _was_stopped(work, "memory"):
        notes.append(f"Some of your code ran out of memory. {_less_memory(packed)}".strip())
    return notes


def _was_stopped(work: Mapping[str, NotebookNode], limit: str) -> bool:
    """Whether any cell, or any function that a check called, passed that limit of `STOPPED`."""
    errors = (notebooks.first_error(cell) for notebook in work.values() for cell in notebook.cells)
    return any(error.ename == limit or STOPPED[limit] in error.evalue for error in errors if error)


def _warnings(notebook: NotebookNode) -> list[str]:
    warnings = list(unanswered(notebook))
    if any("asked" not in cell.metadata for cell in filter(notebooks.is_marked, notebook.cells)):
        warnings.append(
            "Your notebook may be of an earlier edition of the set, and is graded on the present "
            "one. Please check that you have the latest."
        )
    return warnings
