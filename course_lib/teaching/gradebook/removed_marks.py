"""What a marker entered for a cell that the set no longer has, and the cells that take its place.

Those are held until someone enters it there, or gives it up for that student.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from shlex import quote
from typing import Any

from nbgrader.api import Grade, Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import Basis, Grading, Outdated
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.sets.problem_set import split_key


@dataclass(frozen=True)
class Lost:
    """What of a removed cell's marks no longer counts."""

    cell: str
    score: float | None
    extra_credit: float | None

    def __str__(self) -> str:
        parts = [] if self.score is None else [f"{self.score:g}"]
        parts += [f"extra credit of {self.extra_credit:g}"] if self.extra_credit else []
        return f"{self.cell!r} was marked by hand with {' and '.join(parts)}"


class RemovedMarks:
    """One student's, on the set `name`."""

    def __init__(self, gradebook: Gradebook, name: str, student: str) -> None:
        self._gradebook, self._whose = gradebook, (name, student)
        self._kept = records.read(gradebook, Kind.REMOVED_CELLS, name, student) or {"marks": {}}

    def lost_to(self, cell: str, grades: Mapping[str, Grade], grading: Grading) -> list[Lost]:
        """What would go unnoticed if the mark of `cell` were final."""
        found = []
        for key, fields in self._kept["marks"].items():
            heirs = [each for each in grades if _takes_place_of(each, key, fields, grading)]
            if cell not in heirs or fields.get("given_up"):
                continue
            score, extra_credit = fields["entered"]
            if grades[cell].manual_score is not None or grades[cell].auto_score is None:
                score = None  # a marker has given the new mark, or will
            elif any(grades[each].manual_score is not None for each in heirs):
                then = Outdated.from_fields(fields).basis
                if not (then and _are_for_one_answer(then, grading.cells[cell])):
                    score = None  # it has been entered, and this cell is another problem's
            if any(grades[each].extra_credit for each in heirs):
                extra_credit = None
            if score is not None or extra_credit:
                found.append(Lost(key, score, extra_credit))
        return found

    def doubt(self, cell: str, lost: list[Lost]) -> str:
        name, student = self._whose
        return (
            f"{'; '.join(map(str, lost))}, and the set now has {cell!r} in its place. Enter that "
            f"in formgrader, or to give it up run `course confirm {name} {quote(cell)} "
            f"{quote(student)}`."
        )

    def give_up(self, lost: list[Lost]) -> None:
        """The caller commits."""
        for each in lost:
            self._kept["marks"][each.cell]["given_up"] = True
        records.write(self._gradebook, Kind.REMOVED_CELLS, *self._whose, content=self._kept)


def put_by(mark: Outdated, grading: Grading | None) -> dict[str, Any]:
    """What to store of a mark whose cell is removed. The grade ids tell which cells come later."""
    beside = [split_key("", key)[1] for key in grading.cells] if grading else []
    return asdict(mark) | {"beside": beside}


def taken_back(key: str, fields: dict[str, Any], others: Mapping[str, Any]) -> Outdated:
    """The mark of a cell that returns. It is held if the answer had another in the meantime."""
    mark = Outdated.from_fields(fields)
    for other in others.values():
        later = Outdated.from_fields(other)
        if split_key("", key)[1] in other["beside"] or later.entered == mark.entered:
            continue
        if mark.basis and later.basis and _are_for_one_answer(mark.basis, later.basis):
            return replace(mark, basis=None)
    return mark


def _takes_place_of(cell: str, removed: str, fields: dict[str, Any], grading: Grading) -> bool:
    """Any new cell of its kind may, since question and answer can change along with the id."""
    then, now = Outdated.from_fields(fields).basis, grading.cells.get(cell)
    stem, grade_id = split_key("", cell)
    if now and grade_id not in fields["beside"]:
        return not then or then.is_test == now.is_test
    return bool(
        then and now and stem == split_key("", removed)[0] and _are_for_one_answer(then, now)
    )


def _are_for_one_answer(one: Basis, other: Basis) -> bool:
    if one.is_test and other.is_test and one.context == other.context:  # the same code is above
        return True
    return (one.question, one.is_test) == (other.question, other.is_test)
