"""What the solution's run shows of each test, and the marks that this puts in doubt."""

import math
import re
from collections.abc import Mapping
from typing import Any

from nbformat import NotebookNode, from_dict

from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import overwritten

#: What is known of the tests of one notebook, by grade id.
Solved = Mapping[str, Mapping[str, Any]]

_NUMPY_NUMBER = re.compile(r"(?:np\.(?:float|u?int)\d+|array)\(\[*([^\[\],]+)\]*(?:, dtype=\w+)?\)")
_BOOLEANS = re.compile(r"(?:True|False|np\.|array|[\W_])+")


def learn(solution: NotebookNode) -> Solved:
    """From a solution that has been run, and has earned full marks."""
    cells = [cell for cell in solution.cells if cell.cell_type == "code"]
    return {
        test.metadata.nbgrader.grade_id: {
            "judged": test.metadata.get("found", {}).get("judged", {}),
            # Its last line is meant as the mark, and not merely shown.
            "ends_in_marks": _is_all_marks(test, _number(_shown(test))),
            "ends_in_numpy_marks": _is_all_marks(test, _numpy_number(test)),
            "ends_in_true": _truth(test) is True,
            "overwritten": sorted(overwritten.used_for(test, cells)),
        }
        for test in filter(notebooks.is_test, solution.cells)
    }


def stamped(form: NotebookNode, solved: Solved) -> NotebookNode:
    """A copy whose tests have what is known of them as `metadata.solved`."""
    copy = from_dict(form)
    for test in filter(notebooks.is_test, copy.cells):
        if known := solved.get(test.metadata.nbgrader.grade_id):
            test.metadata.solved = from_dict(known)
    return copy


def refuse_numpy_marks(solved: Solved) -> None:
    for cell, known in solved.items():
        if known["ends_in_numpy_marks"]:
            raise CourseError(
                f"the test cell {cell} ends in a NumPy number, for which nbgrader gives full marks "
                "whatever its value: put its last line in float(...), or if that is no mark, end "
                "it with a semicolon"
            )


def marks_meant(test: NotebookNode) -> float | None:
    """The partial credit that a graded test worked out, if it gave full marks all the same."""
    known = test.metadata.get("solved", {})
    if not (known.get("ends_in_marks") or known.get("ends_in_numpy_marks")):
        return None
    if (number := _numpy_number(test)) is None:
        number = _number(_shown(test))
        if number is None or number >= 0:  # nbgrader takes that as it is
            return None
    if _is_all_marks(test, number) or not nbgrader_internals.score(test):
        return None
    return number if 0 < number < notebooks.points(test) else 0


def doubt(test: NotebookNode) -> str:
    """Why a graded test's mark may be wrong, or ""."""
    if (meant := marks_meant(test)) is not None:
        return (
            f"its test ends in {_shown(test)}, for which nbgrader gives full marks, "
            f"and seems to mean {meant:g}"
        )
    if test.metadata.get("found", {}).get("passed_non_finite"):
        return "its judge passed a result with a NaN or an infinity, unlike the solution's"
    return test.metadata.get("doubt", "")


def note_doubts(graded: NotebookNode) -> None:
    """A test whose last line may have been misread gets the reason as `metadata.doubt`."""
    for test in filter(notebooks.is_test, graded.cells):
        if reason := _misread(test):
            test.metadata.doubt = reason


def _misread(test: NotebookNode) -> str:
    """Whether its last line says otherwise than its mark, or is read unlike the solution's."""
    known = test.metadata.get("solved")
    if not known or not notebooks.points(test) or notebooks.first_error(test):
        return ""
    number, score = _number(_shown(test)), nbgrader_internals.score(test)
    if score and known.get("ends_in_true") and _truth(test) is False:
        return "its test ends in False, which nbgrader gives full marks, and the solution's in True"
    if known.get("ends_in_marks") or known.get("ends_in_numpy_marks"):
        if score and number is None and _numpy_number(test) is None:
            return "its test should end in the mark, and gave full marks as it ends in no number"
    elif number is not None and number == score and not _is_all_marks(test, number):
        return "its test ends in a number that was taken for the mark, unlike the solution's"
    return ""


def _is_all_marks(test: NotebookNode, number: float | None) -> bool:
    points = notebooks.points(test)
    return points > 0 and number is not None and math.isclose(number, points, rel_tol=1e-6)


def _shown(test: NotebookNode) -> str:
    values = (out for out in test.get("outputs", []) if out.output_type == "execute_result")
    return next(("".join(value.data.get("text/plain", "")) for value in values), "")


def _truth(test: NotebookNode) -> bool | None:
    """If it ends in a boolean, or in an array, list or tuple of them, whether all are true."""
    shown = _shown(test)
    values = re.findall("True|False", shown) if _BOOLEANS.fullmatch(shown) else []
    return "False" not in values if values else None


def _numpy_number(test: NotebookNode) -> float | None:
    found = _NUMPY_NUMBER.fullmatch(_shown(test))
    return _number(found[1]) if found else None


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
