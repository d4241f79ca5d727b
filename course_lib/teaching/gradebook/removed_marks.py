"""What a marker entered for a cell that the set has since removed or split."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from secrets import token_hex
from typing import Any

from nbgrader.api import Grade, Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import Basis, Grading, Outdated
from course_lib.teaching.gradebook.lost_marks import Lost, entered
from course_lib.teaching.gradebook.marks import is_exception, override_of
from course_lib.teaching.gradebook.records import Kind

_ADVICE = "Enter in formgrader whatever should still count, and then"


def read_removed(gradebook: Gradebook, name: str, student: str) -> dict[str, dict[str, Any]]:
    """The removed `cells`, their `marks` and `comments`, and the `split` ones, by `cell_key`.

    For each removed cell, `beside` has the points that the set's cells had then.
    """
    stored = records.read(gradebook, Kind.REMOVED_CELLS, name, student) or {}
    return {
        part: stored.get(part, {}) for part in ("cells", "beside", "marks", "comments", "split")
    }


def removed_marks(
    gradebook: Gradebook, name: str, student: str, grades: Mapping[str, Grade], grading: Grading
) -> Iterator[Lost]:
    """Every override and extra credit; and any other mark, if a blank may have taken its place."""
    kept = read_removed(gradebook, name, student)
    for key, fields in kept["marks"].items():
        given = entered(*fields["entered"]) or "a mark that was never settled"
        what = f"{key!r} was marked by hand with {given}"
        if fields["is_exception"]:
            yield Lost(fields["id"], key, f"{what}, and the set no longer has it", _ADVICE, True)
            continue
        for cell in new_blanks(grades, grading, fields["beside"]):
            blank = f"{what}, and {cell!r}, which is blank, may have taken its place"
            advice = f"Mark it with `course mark {name}`, or to count it as 0"
            yield Lost(f"{fields['id']} {grades[cell].id}", cell, blank, advice)
    for key, fields in kept["split"].items():
        what = (
            f"{key!r} was marked by hand with {fields['score']:g} out of {fields['points']:g}, and "
            f"part of it may now be in {' or '.join(map(repr, fields['into']))}"
        )
        yield Lost(fields["id"], key, what, _ADVICE, True)


def new_blanks(
    grades: Mapping[str, Grade], grading: Grading, points: Mapping[str, float]
) -> Iterator[str]:
    """The unmarked blanks that are new, or have more than these points."""
    for key in _grown(grading.cells, points):
        now, is_unmarked = grading.cells[key], key in grades and grades[key].manual_score is None
        if is_unmarked and not now.is_test and now.automatic is not None:
            yield key


def note_splits(
    gradebook: Gradebook,
    name: str,
    student: str,
    grades: Mapping[str, Grade],
    earlier: Grading,
    cells: Mapping[str, Basis],
) -> None:
    """Overridden cells that change while another of their kind grows. The caller commits."""
    grown = _grown(cells, points_of(earlier))
    for key, then in earlier.cells.items():
        if key not in cells or (score := override_of(grades[key])) is None:
            continue
        now = cells[key]
        into = [cell for cell in grown if cell != key and cells[cell].is_test == now.is_test]
        if into and (now.points < then.points or now.automatic != then.automatic):
            kept = read_removed(gradebook, name, student)
            kept["split"][key] = dict(id=token_hex(6), score=score, points=then.points, into=into)
            records.write(gradebook, Kind.REMOVED_CELLS, name, student, content=kept)


def put_by(grade: Grade, basis: Basis | None, grading: Grading | None) -> dict[str, Any]:
    """What to store of a mark whose cell is removed."""
    beside = points_of(grading) if grading else {}
    more = dict(id=token_hex(6), is_exception=is_exception(grade), beside=beside)
    return asdict(Outdated.of(grade, basis)) | more


def taken_back(key: str, fields: dict[str, Any], others: Mapping[str, Any]) -> Outdated:
    """The mark of a cell that returns. It is held if one that stood in for it had another."""
    mark = Outdated.from_fields(fields)
    if any(
        key not in each["beside"] and each["entered"] != mark.entered for each in others.values()
    ):
        return replace(mark, basis=None)
    return mark


def points_of(grading: Grading) -> dict[str, float]:
    return {key: basis.points for key, basis in grading.cells.items()}


def _grown(cells: Mapping[str, Basis], points: Mapping[str, float]) -> list[str]:
    """Those that are new, or have more than these points."""
    return [key for key, basis in cells.items() if basis.points > points.get(key, 0)]
