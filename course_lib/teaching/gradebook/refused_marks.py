"""What markers said that an import did not enter, and in whose place another mark would count."""

import hmac
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from nbgrader.api import Grade, Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import Basis, read_grading
from course_lib.teaching.gradebook.lost_marks import Lost, unsettled
from course_lib.teaching.gradebook.markers import Marking, read_markings
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.removed_marks import new_blanks, read_removed

_HALF = 8
TAG_LENGTH = 2 * _HALF


@dataclass(frozen=True)
class Refusal:
    """A marker's mark, or with no `score` their clearing of one."""

    version: str
    marker: str
    score: float | None
    had: float | None  # the gradebook's manual score at the time
    why: str
    basis: Basis | None  # what it was given on, if that is known

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return replace(cls(**fields), basis=fields["basis"] and Basis(**fields["basis"]))

    def is_open(self, grade: Grade, marking: Marking | None) -> bool:
        """Whether the mark is as it was, or is a second opinion that was given without this one."""
        if marking and self.version in marking.seen:
            return False
        if grade.manual_score == self.had:
            return True
        if not marking or marking.score != grade.manual_score:
            return False
        return self.score is not None and (not self.basis or self.basis.is_still(marking.basis))

    def against(
        self, name: str, cell: str, grades: Mapping[str, Grade], others: Iterable[str]
    ) -> Iterator[Lost]:
        """The marks that differ from it. If its `cell` is gone or "", the `others` may be it."""
        answer = repr(cell) if cell else "a renamed or removed answer"
        said = f"cleared {answer}" if self.score is None else f"gave {answer} {self.score:g}"
        for key in [cell] if cell in grades else others:
            manual = grades[key].manual_score
            present = grades[key].auto_score if manual is None else manual
            if present not in (None, self.score):
                what = f"{self.marker} {said}, which was not imported"
                if key != cell:
                    blank = ", which is blank," if manual is None else ""
                    what += f", and {key!r}{blank} may have taken its place"
                advice = (
                    f"{self.why} Mark it with `course mark {name}`, or to go on with {present:g}"
                )
                yield Lost(f"{self.version} {grades[key].id}", key, what, advice)


def answer_tag(salt: str, student: str, cell: str) -> str:
    """The start of the key of every version of an answer, even one of which there is no record.

    Its second half signs the first, which shows whose it is, but only to one who has the `salt`.
    """
    start = _signed(salt, student, cell)
    return start + _signed(salt, student, start)


def _signed(salt: str, student: str, text: str) -> str:
    message = json.dumps(["answer", student, text]).encode()
    return hmac.new(salt.encode(), message, "sha256").hexdigest()[:_HALF]


def keep_refused(
    gradebook: Gradebook, name: str, student: str, cell: str, refusal: Refusal
) -> None:
    """With no `student`, the `cell` is an `answer_tag`. The caller commits."""
    kept = records.read(gradebook, Kind.REFUSED_MARKS, name, student) or {}
    kept.setdefault(cell, {}).setdefault(refusal.version, asdict(refusal))
    records.write(gradebook, Kind.REFUSED_MARKS, name, student, content=kept)


def refused_marks(
    gradebook: Gradebook, name: str, student: str, grades: Mapping[str, Grade]
) -> list[Lost]:
    """Those that nobody has settled."""
    whose = gradebook, name, student
    refusals, tagged = _read_refusals(*whose), list(_by_tag(*whose, grades))
    if not (refusals or tagged) or not (grading := read_grading(*whose)):
        return []
    markings, found = read_markings(*whose), list[Lost]()
    by_hand = [key for key, basis in grading.cells.items() if key in grades and not basis.is_test]
    for cell, refusal in tagged:
        if not any(refusal.version in marking.seen for marking in markings.values()):
            found += refusal.against(name, cell, grades, by_hand)
    for cell, refusal in refusals:
        if cell not in grades or refusal.is_open(grades[cell], markings.get(cell)):
            blanks = new_blanks(grades, grading, read_removed(*whose)["beside"].get(cell, {}))
            found += refusal.against(name, cell, grades, blanks)
    return unsettled(*whose, found)


def never_entered(gradebook: Gradebook, name: str) -> Iterator[tuple[str, str, Refusal]]:
    """Every mark that was refused or is in dispute, after its student and its cell."""
    for student in filter(None, records.students_with(gradebook, Kind.REFUSED_MARKS, name)):
        yield from ((student, *each) for each in _read_refusals(gradebook, name, student))
    for student in records.students_with(gradebook, Kind.MARKINGS, name):
        for cell, fields in records.read(gradebook, Kind.MARKINGS, name, student).items():
            if (marking := Marking.from_fields(fields)).is_disputed:
                why, basis = "Markers disagreed.", marking.basis
                for each in marking.assessments:
                    refusal = Refusal(each.history[-1], each.marker, each.score, None, why, basis)
                    yield student, cell, refusal


def _by_tag(
    gradebook: Gradebook, name: str, student: str, cells: Iterable[str]
) -> Iterator[tuple[str, Refusal]]:
    """Their marks that no import could place, each after its cell, or "" if that is gone."""
    if by_tag := _read_refusals(gradebook, name, ""):
        salt = (records.read(gradebook, Kind.MARKING_PAGES, name) or {}).get("salt", "")
        known = {answer_tag(salt, student, cell): cell for cell in cells}
        for tag, refusal in by_tag:
            if tag[_HALF:] == _signed(salt, student, tag[:_HALF]):
                yield known.get(tag, ""), refusal


def _read_refusals(gradebook: Gradebook, name: str, student: str) -> list[tuple[str, Refusal]]:
    kept = records.read(gradebook, Kind.REFUSED_MARKS, name, student) or {}
    return [(cell, Refusal.from_fields(each)) for cell in kept for each in kept[cell].values()]
