"""Who works with whom, on one set or all term.

Partners are stored under what the instructor typed, and matched afresh with each set's students.
Someone who is entered for a set, even alone, is out of their team of the term for that set.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.gradebook.records import Kind

_LARGEST_TEAM = 20


def read_partners(gradebook: Gradebook, name: str = "") -> list[list[str]]:
    """The teams that were entered for a set, or with "" for the term."""
    return records.read(gradebook, Kind.PARTNERS, name) or []


def join(gradebook: Gradebook, in_set: ClassList, name: str, partners: list[str]) -> None:
    """Enter a team for a set, or with "" for the term. The caller commits."""
    if not 2 <= len(partners) <= _LARGEST_TEAM:
        raise CourseError(f"name from 2 to {_LARGEST_TEAM} partners; a full name needs quotes")
    for who in partners:
        in_set.require_usable(who)
    for one, other in combinations(partners, 2):
        if in_set.are_the_same(one, other):
            raise CourseError(f"{one!r} and {other!r} are the same student")
    kept = []
    for team in read_partners(gradebook, name):
        if not (shared := _among(in_set, team, partners)):
            kept.append(team)
        elif shared != team:
            raise CourseError(
                f"{' and '.join(map(repr, team))} are partners for {name or 'the term'} already; "
                "first take that back with --undo"
            )
    records.write(gradebook, Kind.PARTNERS, name, content=[*kept, partners])


def part(gradebook: Gradebook, in_set: ClassList, name: str, partners: list[str]) -> None:
    """Break up these students' teams, for a set or with "" for the term. The caller commits."""
    stored = read_partners(gradebook, name)
    teams = [team for team in stored if len(team) > 1 and _among(in_set, team, partners)]
    kept = [team for team in stored if team not in teams]
    if name:  # their team of the term must not take its place
        parted = [who for team in teams for who in team]
        alone = [who for who in partners if not _among(in_set, [who], parted)]
        entered = [who for team in kept for who in team]
        for team in read_partners(gradebook):
            leaving = team if _among(in_set, team, alone) else _among(in_set, team, parted)
            kept += [[who] for who in leaving if not _among(in_set, [who], entered)]
    if kept == stored:
        raise CourseError(
            f"{partners[0]!r} has no partner for {name or 'the term'}; `course partners` lists them"
        )
    records.write(gradebook, Kind.PARTNERS, name, content=kept)


def _among(in_set: ClassList, team: list[str], others: list[str]) -> list[str]:
    return [who for who in team if any(in_set.are_the_same(who, other) for other in others)]


@dataclass(eq=False)
class Team:
    """If there is a `doubt` about who is in it, `members` has all who may be."""

    entered: list[str]
    members: list[Member] = field(default_factory=list)
    doubt: str = ""


class Teams:
    """Those of the set `name`."""

    def __init__(self, gradebook: Gradebook, in_set: ClassList, name: str) -> None:
        self._in_set = in_set
        self._of_set, self._of_term = read_partners(gradebook, name), read_partners(gradebook)

    @cached_property
    def all(self) -> list[Team]:
        teams = [self._team(entered, for_this_set=True) for entered in self._of_set]
        taken = {member for team in teams for member in team.members}
        for entered in self._of_term:
            free = [who for who in entered if not taken.issuperset(self._in_set.find(who))]
            teams.append(self._team(free, for_this_set=False))
        teams = [team for team in teams if len(team.entered) > 1]
        places = Counter(member.student for team in teams for member in team.members)
        for team in teams:
            if twice := [each.label for each in team.members if places[each.student] > 1]:
                team.doubt = team.doubt or f"{twice[0]} is entered as a partner twice"
        return teams

    def of(self, student: str) -> Team | None:
        return self._by_student.get(student)

    @cached_property
    def _by_student(self) -> dict[str, Team]:
        return {member.student: team for team in self.all for member in team.members}

    def _team(self, entered: list[str], for_this_set: bool) -> Team:
        team = Team(entered)
        for who in entered:
            found = self._in_set.find(who, for_this_set=for_this_set)
            team.members += found
            if len(found) > 1:
                team.doubt = self._in_set.doubt(who, found)
        return team
