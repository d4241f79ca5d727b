"""Reading a student's notebook, and telling its cells apart."""

import html
import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from course_lib.checks.results import MIME_TYPE
from course_lib.errors import CourseError

MAX_MEGABYTES = 50
_IMPORTS_PROBLEM = r"from course_lib\.checks import [(\w\s,]{0,200}?\bProblem\b"
_TEXT_START = '<div style="white-space: pre-wrap">'
#: What is often handed in by mistake, by its first bytes.
_OTHER_FORMATS = {b"%PDF": "a PDF", b"PK\x03\x04": "a zip or an Office document"}


def read_notebook(path: Path) -> NotebookNode:
    """The notebook at `path`, or a `CourseError` that says why it is not one."""
    return parse_notebook(read_bytes(path), path.name)


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise CourseError(f"{path.name} is over {MAX_MEGABYTES} MB; clear its outputs")
        return path.read_bytes()
    except OSError as error:
        raise CourseError(f"cannot read {path}: {error.strerror}") from error


def parse_notebook(content: bytes, name: str) -> NotebookNode:
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        if kind := _OTHER_FORMATS.get(content[:4]):
            raise CourseError(f"{name} is not a notebook, but {kind}") from error
        if content.strip() and b"{" not in content[:100]:
            raise CourseError(f"{name} is not a notebook") from error
        raise CourseError(f"{name} is cut short or is not a notebook: {error}") from error
    try:
        return tidy(nbformat.from_dict(fields))
    except (AttributeError, TypeError, ValueError, RecursionError) as error:
        raise CourseError(f"{name} is not a Jupyter notebook of version 4: {error}") from error


def tidy(notebook: NotebookNode) -> NotebookNode:
    """Editors bend the format's rules on outputs and ids, so ask only for what grading reads."""
    for cell in notebook.cells:
        cell.source = "".join(cell.source).replace("\r\n", "\n").encode(errors="replace").decode()
        cell.metadata = nbformat.from_dict(dict(cell.get("metadata", {})))
        if cell.cell_type not in ("code", "markdown", "raw"):
            raise TypeError(f"a cell is of the type {cell.cell_type!r:.30}")
    return notebook


def grade_id(cell: NotebookNode) -> str | None:
    name = _marking(cell).get("grade_id")
    return name if isinstance(name, str) else None


def is_labelled(cell: NotebookNode) -> bool:
    """Whether it has any of nbgrader's types: an answer, a test, a task or read-only."""
    return any(map(_marking(cell).get, ("grade", "solution", "task", "locked")))


def points(cell: NotebookNode) -> float:
    return float(_marking(cell).get("points") or 0)


def is_task(cell: NotebookNode) -> bool:
    """Whether a marker gives it marks for work that is in other cells."""
    return bool(_marking(cell).get("task"))


def is_own(cell: NotebookNode) -> bool:
    """Whether, in a graded copy, the student added it. `rebuild` gives such cells their ids."""
    return not grade_id(cell) and cell.get("id", "").startswith("student-")


def is_by_student(cell: NotebookNode) -> bool:
    """Whether, in a graded copy, it is an answer or a cell that the student added."""
    return is_own(cell) or is_answer(cell)


def is_test(cell: NotebookNode) -> bool:
    """Whether the grader runs this cell itself. It must never depend on the cell's text."""
    marking = _marking(cell)
    return cell.cell_type == "code" and bool(marking.get("grade")) and not marking.get("solution")


def is_answer(cell: NotebookNode) -> bool:
    """Whether the student is to fill this cell in."""
    return bool(_marking(cell).get("solution"))


def is_graded(cell: NotebookNode) -> bool:
    """Whether this is a test, or an answer that is marked by hand."""
    return bool(_marking(cell).get("grade"))


def is_marked(cell: NotebookNode) -> bool:
    """Whether the cell carries marks, from the grader or from a marker."""
    return bool(_marking(cell).get("grade") or _marking(cell).get("task"))


def is_given(cell: NotebookNode) -> bool:
    """Whether this is read-only code that the set provides, such as its imports."""
    return cell.cell_type == "code" and bool(_marking(cell).get("locked")) and not is_test(cell)


def tested_function(cell: NotebookNode) -> str | None:
    """The function that the cell checks with `course_lib.checks.Problem`, if it does."""
    if cell.cell_type != "code" or not re.search(_IMPORTS_PROBLEM, cell.source):
        return None
    found = re.search(r"""\bProblem(?:\.check)?\(\s*["'](\w+)""", cell.source)
    return found[1] if found else None


def defines(source: str, name: str) -> bool:
    return bool(re.search(rf"(?m)^((def|class) +{name} *[(:]|{name} *=(?!=| *{name}\b))", source))


@lru_cache(maxsize=256)
def visible(source: str) -> str:
    """A cell without its hidden tests and mark scheme. As in nbgrader, whole lines go."""
    kept, end = [], ""
    for line in source.split("\n"):
        if end:
            end = "" if end in line else end
        elif begun := re.search("BEGIN (HIDDEN TESTS|MARK SCHEME)", line):
            end = f"END {begun[1]}"
        else:
            kept.append(line)
    return "\n".join(kept)


def as_text(text: str) -> str:
    """Markdown that shows `text` just as it is. MathJax still typesets what lies between $s."""
    # With no line break or markup character left, no renderer can find an end to the block.
    escaped = re.sub(r"[^\w ,.]|_", lambda found: f"&#{ord(found[0])};", text)
    return f"{_TEXT_START}{escaped}</div>"


def text_of(cell: NotebookNode) -> str:
    """What the student typed, undoing `as_text`."""
    if cell.cell_type == "code" or not cell.source.startswith(_TEXT_START):
        return cell.source
    return html.unescape(cell.source.removeprefix(_TEXT_START).partition("</div>")[0])


def notes(notebook: NotebookNode) -> list[str]:
    """What the grader repaired or noticed."""
    return notebook.metadata.get("course", {}).get("notes", [])


def add_notes(notebook: NotebookNode, more: list[str]) -> None:
    if more:
        every = list(dict.fromkeys([*notes(notebook), *more]))
        notebook.metadata.course = {**notebook.metadata.get("course", {}), "notes": every}


def was_not_handed_in(graded: NotebookNode) -> bool:
    """Whether this is a blank that stands in for a missing notebook."""
    return bool(graded.metadata.get("course", {}).get("missing"))


def _marking(cell: NotebookNode) -> dict[str, Any]:
    marking = cell.metadata.get("nbgrader")
    return marking if isinstance(marking, dict) else {}


def report(cell: NotebookNode) -> dict[str, Any] | None:
    """The `Report` that a graded test cell ended in."""
    results = (out for out in cell.get("outputs", []) if out.output_type == "execute_result")
    return next((result.data.get(MIME_TYPE) for result in results), None)


def first_error(cell: NotebookNode) -> NotebookNode | None:
    return next((out for out in cell.get("outputs", []) if out.output_type == "error"), None)
