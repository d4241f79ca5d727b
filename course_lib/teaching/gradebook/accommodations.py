"""More time for a student on every set of the term.

One is stored under what the instructor typed, and matched afresh with each set's students.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from shlex import quote

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.class_list import ClassList, Member
from course_lib.teaching.gradebook.records import Kind


@dataclass(frozen=True)
class Accommodation:
    who: str
    days: float
    #: For each set that they are said not to have handed in: the students who had by then.
    others: dict[str, list[str]] = field(default_factory=dict)

    @property
    def length(self) -> str:
        return "1 day" if self.days == 1 else f"{self.days:g} days"


def read_accommodations(gradebook: Gradebook) -> list[Accommodation]:
    return [Accommodation(**each) for each in records.read(gradebook, Kind.ACCOMMODATIONS) or []]


def grant(gradebook: Gradebook, everyone: ClassList, who: str, days: float) -> list[Accommodation]:
    """Enter one, and return any that it replaces."""
    everyone.require_usable(who)
    theirs, rest = _split(gradebook, everyone, who)
    _write(gradebook, [*rest, Accommodation(who, days)])
    return theirs


def withdraw(gradebook: Gradebook, everyone: ClassList, who: str) -> list[Accommodation]:
    theirs, rest = _require(gradebook, everyone, who)
    _write(gradebook, rest)
    return theirs


def note_absent(gradebook: Gradebook, in_set: ClassList, name: str, who: str) -> None:
    """Record that none of the work so far collected for a set is this student's."""
    theirs, rest = _require(gradebook, in_set, who)
    found = in_set.find(who)
    if len(found) == 1 and found[0].is_present:
        raise CourseError(f"{who!r} is {found[0].label}, who is among the students of {name}")
    present = {name: [member.student for member in in_set.members if member.is_present]}
    _write(gradebook, [*rest, *(replace(each, others=each.others | present) for each in theirs)])


@dataclass(frozen=True)
class Match:
    """Whom an accommodation means in one set."""

    accommodation: Accommodation
    member: Member | None  # None if it fits several
    may_be: list[Member]  # the others who cannot be ruled out
    doubt: str
    is_of_a_partner: bool = False  # whether the doubt is about who a partner is

    @property
    def is_for_someone_absent(self) -> bool:
        return bool(self.member and not self.member.is_present)


class Accommodations:
    """As they apply to the set `name`."""

    def __init__(self, gradebook: Gradebook, in_set: ClassList, name: str) -> None:
        self._all, self._in_set, self._name = read_accommodations(gradebook), in_set, name

    def __bool__(self) -> bool:
        return bool(self._all)

    @cached_property
    def matches(self) -> list[Match]:
        return list(map(self._match, self._all))

    def days(self, member: Member) -> float:
        return max((m.accommodation.days for m in self.matches if m.member is member), default=0)

    def in_doubt(self, member: Member) -> Iterator[Match]:
        """Those that may or may not be this member's."""
        for match in self.matches:
            if member in match.may_be:
                yield match
            elif not member.is_known and match.is_for_someone_absent and match.member is not member:
                who, partner = match.accommodation.who, member.person.name
                doubt = f"{who!r} may be their partner {partner!r}, who fits nobody so far"
                yield replace(match, doubt=doubt, is_of_a_partner=True)

    def advice(self, match: Match) -> str:
        if match.is_of_a_partner:
            return "Try `course partners --roster LMS.csv`, or enter that partner by another id."
        who = quote(match.accommodation.who)
        return (
            "Try `course accommodate --roster LMS.csv`, or withdraw it and enter another id. "
            f"If they have not handed {self._name} in, run "
            f"`course accommodate {who} --absent {self._name}`."
        )

    def _match(self, accommodation: Accommodation) -> Match:
        found = self._in_set.find(accommodation.who)
        doubt = self._in_set.doubt(accommodation.who, found)
        member, may_be = (found[0], []) if len(found) == 1 else (None, found)
        if member and not member.is_present:  # or they are, under another name or id
            present = (each for each in self._in_set.members if each.is_present)
            may_be = [each for each in present if not each.differs_from(member)]
        ruled_out = accommodation.others.get(self._name, [])
        may_be = [each for each in may_be if each.student not in ruled_out]
        if may_be and not doubt:
            doubt = f"{accommodation.who!r} fits nobody who has handed {self._name} in"
        return Match(accommodation, member, may_be, doubt)


def _split(
    gradebook: Gradebook, everyone: ClassList, who: str
) -> tuple[list[Accommodation], list[Accommodation]]:
    """This student's, and the rest."""
    stored = read_accommodations(gradebook)
    theirs = [each for each in stored if everyone.are_the_same(each.who, who)]
    return theirs, [each for each in stored if each not in theirs]


def _require(
    gradebook: Gradebook, everyone: ClassList, who: str
) -> tuple[list[Accommodation], list[Accommodation]]:
    theirs, rest = _split(gradebook, everyone, who)
    if not theirs:
        raise CourseError(f"{who!r} has no accommodation; `course accommodate` lists them")
    return theirs, rest


def _write(gradebook: Gradebook, accommodations: list[Accommodation]) -> None:
    records.write(gradebook, Kind.ACCOMMODATIONS, content=list(map(asdict, accommodations)))
    gradebook.db.commit()
