"""A mark that a person entered either counts, or holds the student's until a person looks."""

from collections.abc import Iterable
from dataclasses import dataclass

from nbgrader.api import Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind


@dataclass(frozen=True)
class Lost:
    """One that does not count."""

    id: str
    cell: str  # the `cell_key` by which `course confirm` knows it; the set may no longer have it
    what: str  # a sentence, less its full stop
    advice: str  # what to do before `course confirm`, or in its place
    is_exception: bool = False  # an override or extra credit, which even a waiver leaves in doubt


def entered(score: float | None, extra_credit: float | None) -> str:
    """Such as "3 and extra credit of 1"."""
    parts = [] if score is None else [f"{score:g}"]
    return " and ".join(parts + ([f"extra credit of {extra_credit:g}"] if extra_credit else []))


def unsettled(gradebook: Gradebook, name: str, student: str, lost: Iterable[Lost]) -> list[Lost]:
    if not (lost := list(lost)):
        return []
    settled = records.read(gradebook, Kind.SETTLED, name, student) or []
    return [each for each in lost if each.id not in settled]


def settle(gradebook: Gradebook, name: str, student: str, ids: Iterable[str]) -> None:
    """Note that a person has looked. The caller commits."""
    if ids := set(ids):
        ids.update(records.read(gradebook, Kind.SETTLED, name, student) or [])
        records.write(gradebook, Kind.SETTLED, name, student, content=sorted(ids))
