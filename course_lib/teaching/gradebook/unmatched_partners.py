"""Partners who fit nobody who handed a set in, and yet may have done so under another id."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from shlex import quote

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.gradebook.partners import Team, Teams
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.names import search_key


@dataclass(frozen=True)
class Unmatched:
    who: str  # as it was typed
    team: Team
    may_be: list[Member]
    doubt: str


class UnmatchedPartners:
    """Those of the set `name`."""

    def __init__(self, gradebook: Gradebook, in_set: ClassList, teams: Teams, name: str) -> None:
        self._gradebook, self._in_set, self._teams, self._name = gradebook, in_set, teams, name

    @cached_property
    def all(self) -> list[Unmatched]:
        found = []
        for team in (team for team in self._teams.all if not team.doubt):
            for who, member in zip(team.entered, team.members, strict=True):
                if may_be := self._may_be(who, member, team):
                    doubt = self._in_set.doubt(who, [member])
                    doubt = doubt or f"{who!r} fits nobody who has handed {self._name} in"
                    found.append(Unmatched(who, team, may_be, doubt))
        return found

    def held(self, student: str) -> str:
        """Why it is not known whose work counts for this student, or ""."""
        if not (unmatched := self._by_student.get(student)):
            return ""
        return (
            f"A partnership may concern them: {unmatched.doubt}. "
            "`course partners` says how to settle that."
        )

    def advice(self, unmatched: Unmatched) -> str:
        who = quote(unmatched.who)
        return (
            f"Try `course partners --roster LMS.csv`, or run `course partners {who} --undo` and "
            f"enter other ids. If they have not handed {self._name} in, run "
            f"`course partners {who} --absent {self._name}`."
        )

    def note_absent(self, partners: list[str]) -> None:
        """Record that none of the work so far collected for the set is these partners'."""
        entered = [who for team in self._teams.all for who in team.entered]
        present = [member.student for member in self._in_set.members if member.is_present]
        ruled_out = dict(self._ruled_out)
        for who in partners:
            if not (theirs := [each for each in entered if self._in_set.are_the_same(each, who)]):
                raise CourseError(
                    f"{who!r} has no partner for {self._name}; `course partners` lists them"
                )
            member, *others = self._in_set.find(who, for_this_set=True)
            if member.is_present and not others:
                raise CourseError(
                    f"{who!r} is {member.label}, who is among the students of {self._name}"
                )
            ruled_out |= dict.fromkeys(theirs, present)
        records.write(self._gradebook, Kind.ABSENT_PARTNERS, self._name, content=ruled_out)
        self._gradebook.db.commit()

    @cached_property
    def _ruled_out(self) -> dict[str, list[str]]:
        return records.read(self._gradebook, Kind.ABSENT_PARTNERS, self._name) or {}

    def _may_be(self, who: str, member: Member, team: Team) -> list[Member]:
        if member.is_present:
            return []
        ruled_out = set(self._ruled_out.get(who, []))
        return [
            each
            for each in self._in_set.members
            if each.is_present and each.student not in ruled_out and each not in team.members
            if not each.differs_from(member)
            if not (member.is_known and self._teams.of(each.student))
            if not self._would_have_fitted(who, each) or _is_alike(who, each)
        ]

    def _would_have_fitted(self, who: str, member: Member) -> bool:
        """Whether we know the member by a name or an id of the kind that `who` is."""
        if " " in who:
            return bool(member.person.name)
        if "@" in who:
            return any("@" in value for _, value in member.person.ids)
        # The LMS's own number and the university's look alike, so go by another that did fit.
        return any(
            other.is_known and _have_one_form(who, typed) and _is_known_alike(other, member)
            for team in self._teams.all
            for typed, other in zip(team.entered, team.members, strict=False)
            if other.person.has_id(typed)
        )

    @cached_property
    def _by_student(self) -> dict[str, Unmatched]:
        """It concerns the team, all whom it may mean, and any who share a mark with those."""
        concerned = {}
        for unmatched in self.all:
            for member in unmatched.may_be:
                team = self._teams.of(member.student)
                for each in team.members if team else [member]:
                    concerned[each.student] = unmatched
        return concerned | {m.student: each for each in self.all for m in each.team.members}


def _have_one_form(one: str, other: str) -> bool:
    """Whether both are numbers of about one length, or both are usernames."""
    if one.isdecimal() and other.isdecimal():
        return abs(len(one) - len(other)) <= 1
    return not (one.isdecimal() or other.isdecimal() or "@" in other)


def _is_known_alike(one: Member, other: Member) -> bool:
    """Whether we have every kind of id for the other that we have for the one."""
    return {kind for kind, _ in one.person.ids} <= {kind for kind, _ in other.person.ids}


def _is_alike(who: str, member: Member) -> bool:
    """Whether it may be their name or username, shortened or misspelt."""
    if who.isdecimal():
        return False
    known = [*member.spellings, *(search_key(value) for _, value in member.person.ids)]
    words = [key for word in who.split() if len(key := search_key(word)) > 2]
    has_word = any(word in each for word in words for each in known)
    return has_word or bool(get_close_matches(search_key(who), known, cutoff=0.8))
