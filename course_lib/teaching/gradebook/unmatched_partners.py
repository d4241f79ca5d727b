"""Partners who fit nobody who handed a set in, and yet may be in the class under another id."""

from dataclasses import dataclass
from functools import cached_property
from shlex import quote

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.likeness import is_alike, may_mean
from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.gradebook.partners import Team, Teams
from course_lib.teaching.gradebook.records import Kind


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
        advice = (
            f"Try `course partners --roster LMS.csv`, or run `course partners {who} --undo` and "
            "enter other ids."
        )
        if not all(each.has_handed_in for each in unmatched.may_be):
            return advice
        return (
            f"{advice} If they have not handed {self._name} in, run "
            f"`course partners {who} --absent {self._name}`."
        )

    def note_absent(self, partners: list[str]) -> None:
        """Record that none of the work so far collected for the set is these partners'."""
        entered = [who for team in self._teams.all for who in team.entered]
        ruled_out = dict(self._ruled_out)
        for who in partners:
            if not (theirs := [each for each in entered if self._in_set.are_the_same(each, who)]):
                raise CourseError(
                    f"{who!r} has no partner for {self._name}; `course partners` lists them"
                )
            ruled_out |= dict.fromkeys(theirs, self._in_set.others_than(who))
        records.write(self._gradebook, Kind.ABSENT_PARTNERS, self._name, content=ruled_out)
        self._gradebook.db.commit()

    @cached_property
    def _ruled_out(self) -> dict[str, list[str]]:
        return records.read(self._gradebook, Kind.ABSENT_PARTNERS, self._name) or {}

    def _may_be(self, who: str, member: Member, team: Team) -> list[Member]:
        if member.has_handed_in:
            return []
        ruled_out = set(self._ruled_out.get(who, []))
        return [
            each
            for each in self._in_set.members
            if each.is_present or (not member.is_known and self._matters_though_absent(who, each))
            if each.student not in ruled_out and each not in team.members
            if not each.differs_from(member)
            if not (member.is_known and self._teams.of(each.student))
            if may_mean(who, each, self._teams)
        ]

    def _matters_though_absent(self, who: str, member: Member) -> bool:
        """They may be left with another partner's mark, or be plainly the one who was meant."""
        return bool(self._teams.of(member.student)) or is_alike(who, member)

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
