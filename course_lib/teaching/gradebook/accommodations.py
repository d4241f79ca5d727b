"""More time for a student on every set of the term, or on one that they have yet to hand in.

One is stored under what the instructor typed, and matched afresh with each set's students.
So is a withdrawal, as one of 0 days.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from shlex import quote

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.gradebook import records, terms
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.likeness import may_mean
from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.gradebook.partners import Teams
from course_lib.teaching.gradebook.records import Kind


@dataclass(frozen=True)
class Accommodation:
    who: str
    days: float
    #: For each set that they are said not to have handed in: the students who had by then.
    others: dict[str, list[str]] = field(default_factory=dict)
    only: str = ""  # the set, if it is an extension for that alone
    until: str = ""  # in UTC, in place of `days`
    after: list[str] = field(default_factory=list)  # the ids whose extensions were entered before

    @property
    def is_withdrawal(self) -> bool:
        return not (self.days or self.until)

    @property
    def kind(self) -> str:
        return "an extension" if self.only else "an accommodation"

    def deadline(self, gradebook: Gradebook, name: str, due: datetime) -> datetime:
        """That for the set `name`, in UTC."""
        if self.until:
            return max(datetime.fromisoformat(self.until), due)
        return terms.later_by(gradebook, name, due, timedelta(days=self.days))

    @property
    def length(self) -> str:
        return "1 day" if self.days == 1 else f"{self.days:g} days"


def read_accommodations(
    gradebook: Gradebook, in_set: ClassList, name: str = ""
) -> list[Accommodation]:
    """Those for every set, and those for the set `name` alone.

    Each replaces any earlier one of its kind, even if their names proved only later to be one
    student's.
    """
    stored = (_read(gradebook, only) for only in dict.fromkeys(["", name]))
    latest: dict[object, Accommodation] = {}
    for each in (each for of_a_kind in stored for each in _granted(of_a_kind)):
        found = in_set.find(each.who, for_this_set=bool(each.only))
        latest[each.only, found[0] if len(found) == 1 else each.who] = each
    return list(latest.values())


def grant(gradebook: Gradebook, everyone: ClassList, who: str, days: float) -> list[Accommodation]:
    """Enter one, and return any that it replaces."""
    everyone.require_usable(who)
    theirs, rest = _split(gradebook, everyone, who)
    _write(gradebook, [*rest, Accommodation(who, days)])
    return theirs


def withdraw(gradebook: Gradebook, everyone: ClassList, who: str) -> list[Accommodation]:
    theirs, rest = _split(gradebook, everyone, who)
    if not theirs:
        raise _has_none(who)
    _write(gradebook, [*rest, Accommodation(who, 0)])
    return theirs


def extend_ahead(
    gradebook: Gradebook, in_set: ClassList, name: str, who: str, until: float | datetime
) -> Accommodation:
    """Enter an extension for someone who has no id in the set yet, in place of any earlier."""
    in_set.require_usable(who)
    theirs, rest = _split(gradebook, in_set, who, name)
    if not until and not theirs:
        raise CourseError(f"there is no student {who!r} with an extension for {name}")
    return _enter_extension(gradebook, rest, name, who, until)


def _enter_extension(
    gradebook: Gradebook, rest: list[Accommodation], name: str, who: str, until: float | datetime
) -> Accommodation:
    new = Accommodation(
        who, 0, only=name, after=terms.students_with_more_time_by_hand(gradebook, name)
    )
    if isinstance(until, datetime):
        new = replace(new, until=times.stored(until).isoformat())
    else:
        new = replace(new, days=until)
    _write(gradebook, [*rest, new], name)
    return new


def replace_extensions(
    gradebook: Gradebook, in_set: ClassList, name: str, ids: list[str], *, is_withdrawal: bool
) -> None:
    """Remove the entries of a student whose deadline has now been set by id.

    `ids` are all that they go by, their id in the set first.
    """
    rest = [
        replace(each, after=[other for other in each.after if other not in ids])
        for each in _read(gradebook, name)
        if not any(in_set.are_the_same(each.who, who) for who in ids)
    ]
    if is_withdrawal:
        _enter_extension(gradebook, rest, name, ids[0], 0)
    else:
        _write(gradebook, rest, name)


def note_absent(gradebook: Gradebook, in_set: ClassList, name: str, who: str) -> None:
    """Record that none of the work so far collected for a set is this student's."""
    theirs = [each for only in ("", name) for each in _split(gradebook, in_set, who, only)[0]]
    if not theirs:
        raise CourseError(
            f"{who!r} has no accommodation, and no extension that awaits their {name}"
        )
    others = {name: in_set.others_than(who)}
    for only in ("", name):
        noted = [
            replace(each, others=each.others | others) if each in theirs else each
            for each in _read(gradebook, only)
        ]
        _write(gradebook, noted, only)


@dataclass(frozen=True)
class Match:
    """Whom an accommodation means in one set."""

    accommodation: Accommodation
    member: Member | None  # None if it fits several
    may_be: list[Member]  # the others who cannot be ruled out
    doubt: str
    is_of_a_partner: bool = False  # whether the doubt is about who a partner is


class Accommodations:
    """As they apply to the set `name`."""

    def __init__(self, gradebook: Gradebook, in_set: ClassList, teams: Teams, name: str) -> None:
        self._all = read_accommodations(gradebook, in_set, name)
        self._entries = [*_read(gradebook, ""), *_read(gradebook, name)]  # each kind in its order
        self._in_set, self._teams, self._name = in_set, teams, name

    def __bool__(self) -> bool:
        return bool(self._all) or any(each.after for each in self._entries)

    @cached_property
    def matches(self) -> list[Match]:
        return list(map(self._match, self._all))

    def of(self, member: Member) -> list[Accommodation]:
        return [match.accommodation for match in self.matches if match.member is member]

    def in_doubt(self, member: Member) -> Iterator[Match]:
        """Those that may or may not be this member's."""
        for match in self.matches:
            if member in match.may_be:
                yield match
            elif self._may_be_absent_partner(match, member):
                partner = member.label
                if not member.is_known:
                    partner = f"{member.person.name!r}, who fits nobody so far"
                doubt = f"{match.accommodation.who!r} may be their partner {partner}"
                yield replace(match, doubt=doubt, is_of_a_partner=True)

    def may_replace(self, member: Member) -> Iterator[tuple[Accommodation, str]]:
        """The later entries that may or may not take the place of this member's, and why.

        A withdrawal under another name may have been meant only for a duplicate.
        """
        for match in self.in_doubt(member):
            if self._is_later(entry := match.accommodation, member):
                reason = f"{entry.kind.capitalize()} may replace theirs: {match.doubt}."
                yield entry, f"{reason} {self.advice(match)}"
        for entry in self._entries:
            if not entry.is_withdrawal or not self._is_later(entry, member):
                continue
            if self._in_set.find(entry.who, for_this_set=bool(entry.only)) == [member]:
                yield entry, self._about_withdrawal(entry)

    def _about_withdrawal(self, entry: Accommodation) -> str:
        command = f"extend {self._name}" if entry.only else "accommodate"
        undo = "--days 0" if entry.only else "--undo"
        return (
            f"{entry.kind.capitalize()} was withdrawn for {entry.who!r}, who has an earlier one "
            f"under another name: run `course {command} {quote(entry.who)}` with the days that "
            f"count, or with {undo}."
        )

    def _is_later(self, entry: Accommodation, member: Member) -> bool:
        """Whether the member has one of its kind, and this was entered since."""
        before = self._entries[: self._entries.index(entry)]
        is_after_one = any(each.only == entry.only and each in before for each in self.of(member))
        return is_after_one or not {member.student, *member.aliases}.isdisjoint(entry.after)

    def advice(self, match: Match) -> str:
        if match.is_of_a_partner:
            return "Try `course partners --roster LMS.csv`, or enter both by ids that fit."
        who = quote(match.accommodation.who)
        if match.accommodation.only:
            extend = f"course extend {self._name} {who}"
            return (
                f"Try `course accommodate --roster LMS.csv` or `course identify`, or run "
                f"`{extend} --days 0` and enter another id. If they have not handed {self._name} "
                f"in, run `{extend} --absent`."
            )
        return (
            f"Try `course accommodate --roster LMS.csv`, or withdraw it and enter another id. "
            f"If they have not handed {self._name} in, run "
            f"`course accommodate {who} --absent {self._name}`."
        )

    def _may_be_absent_partner(self, match: Match, partner: Member) -> bool:
        """That neither has handed anything in does not tell them apart."""
        holder = match.member
        if not holder or holder is partner or holder.has_handed_in or partner.has_handed_in:
            return False
        if not partner.is_known:
            return True
        who = match.accommodation.who
        return not partner.differs_from(holder) and may_mean(who, partner, self._teams)

    def _match(self, accommodation: Accommodation) -> Match:
        found = self._in_set.find(accommodation.who, for_this_set=bool(accommodation.only))
        doubt = self._in_set.doubt(accommodation.who, found)
        member, may_be = (found[0], []) if len(found) == 1 else (None, found)
        if member and not member.has_handed_in:  # or they have, under another name or id
            with_work = (each for each in self._in_set.members if each.has_handed_in)
            may_be = [each for each in with_work if not each.differs_from(member)]
            if self._teams.of(member.student):  # so it is no more in doubt than who that partner is
                may_be = [each for each in may_be if may_mean(accommodation.who, each, self._teams)]
        ruled_out = accommodation.others.get(self._name, [])
        may_be = [each for each in may_be if each.student not in ruled_out]
        if may_be and not doubt:
            doubt = f"{accommodation.who!r} fits nobody who has handed {self._name} in"
        return Match(accommodation, member, may_be, doubt)


def _split(
    gradebook: Gradebook, everyone: ClassList, who: str, only: str = ""
) -> tuple[list[Accommodation], list[Accommodation]]:
    """What this student has been granted, and everyone else's entries."""
    stored = _read(gradebook, only)
    theirs = [each for each in stored if everyone.are_the_same(each.who, who)]
    return _granted(theirs), [each for each in stored if each not in theirs]


def _granted(entries: list[Accommodation]) -> list[Accommodation]:
    return [each for each in entries if not each.is_withdrawal]


def _has_none(who: str) -> CourseError:
    return CourseError(f"{who!r} has no accommodation; `course accommodate` lists them")


def _read(gradebook: Gradebook, only: str) -> list[Accommodation]:
    stored = records.read(gradebook, Kind.ACCOMMODATIONS, only) or []
    return [Accommodation(**each) for each in stored]


def _write(gradebook: Gradebook, accommodations: list[Accommodation], only: str = "") -> None:
    records.write(gradebook, Kind.ACCOMMODATIONS, only, content=list(map(asdict, accommodations)))
    gradebook.db.commit()
