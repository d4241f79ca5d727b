"""A student's deadline for a set: the latest that they or a partner were given in any way."""

from datetime import datetime

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.accommodations import Accommodation, Accommodations
from course_lib.teaching.gradebook.aliases import Aliases
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.kept_rows import KeptRows
from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.gradebook.partners import Teams
from course_lib.teaching.gradebook.unmatched_partners import UnmatchedPartners
from course_lib.teaching.intake.worksheet import early_extensions


class OwnDeadlines:
    """Those of the set `name`, in UTC. Reading them changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self.in_set = ClassList(course, gradebook, name)
        self.aliases = Aliases(course, gradebook, self.in_set, name)
        self.rows = KeptRows(course, gradebook, name, self.in_set, self.aliases)
        self.teams = Teams(gradebook, self.in_set, name)
        self.accommodations = Accommodations(gradebook, self.in_set, self.teams, name)
        self.unmatched = UnmatchedPartners(gradebook, self.in_set, self.teams, name)

    def of(self, student: str, due: datetime) -> datetime:
        theirs = (self._of_member(member, due) for member in self.with_partners(student))
        return max([self.extended(student, due), *theirs])

    def if_replaced(
        self, student: str, due: datetime, member: Member, by: Accommodation
    ) -> datetime:
        """The same, if this entry took the place of the one of its kind that the `member` has."""
        team = self.with_partners(student)
        return max(self._of_member(each, due, by if each is member else None) for each in team)

    def _of_member(
        self, member: Member, due: datetime, new: Accommodation | None = None
    ) -> datetime:
        entries, ids = self.accommodations.of(member), self.aliases.of(member.student)
        where = self._gradebook, self._name
        if new:
            entries = [new, *(each for each in entries if each.only != new.only)]
        if new and new.only:  # only a withdrawal leaves the LMS's
            ids = [
                s for s in ids if new.is_withdrawal and not terms.has_more_time_by_hand(*where, s)
            ]
        deadlines = [self.under(each, due) for each in entries]
        deadlines += (terms.extended(*where, each, due) for each in self._counting(ids))
        if not any(each.only for each in entries):
            deadlines.append(self.listed_extensions(member)[0] or due)
        return max([due, *deadlines])

    def by_hand(self, ids: list[str]) -> list[str]:
        """Those of one person's ids under which a deadline was entered."""
        return [each for each in ids if terms.is_entered_by_hand(self._gradebook, self._name, each)]

    def _counting(self, ids: list[str]) -> list[str]:
        """An entry under one id overrides the LMS under all."""
        return (len(ids) > 1 and self.by_hand(ids)) or ids

    def under(self, accommodation: Accommodation, due: datetime) -> datetime:
        return accommodation.deadline(self._gradebook, self._name, due)

    def is_from_worksheet(
        self, deadline: datetime | None, student: str, member: Member | None = None
    ) -> bool:
        """Whether the deadline is an extension that was read in this student's own row."""
        if deadline == Course.assignment(self._gradebook, self._name).duedate:
            return False
        if member and self.listed_extensions(member)[0] == deadline:
            return True
        submission = Course.submission(self._gradebook, self._name, student)
        if not submission or terms.is_extended_by_hand(self._gradebook, submission):
            return False
        return terms.deadline(self._gradebook, submission) == deadline

    def listed_extensions(self, member: Member) -> tuple[datetime | None, datetime | None]:
        """The sure one and the longest, if they handed nothing in, and so have no history."""
        if member.upload and not member.upload.file:
            return early_extensions(self.rows.collected(member.student, member.upload))
        return None, None

    def extended(self, student: str, due: datetime) -> datetime:
        ids = self._counting(self.aliases.of(student))
        return max(terms.extended(self._gradebook, self._name, each, due) for each in ids)

    def entered(self, student: str, due: datetime) -> set[datetime]:
        """The ends of the extensions that the instructor has given them, under any name."""
        where = self._gradebook, self._name
        ids = [
            each for each in self.aliases.of(student) if terms.has_more_time_by_hand(*where, each)
        ]
        return {terms.extended(*where, each, due) for each in ids} | {
            self.under(match.accommodation, due)
            for match in self.accommodations.matches
            if match.accommodation.only and match.member and match.member.student == student
        }

    def with_partners(self, student: str) -> list[Member]:
        if (team := self.teams.of(student)) and not team.doubt:
            return team.members
        if not self.accommodations:  # so the class need not be read
            return []
        return [each for each in self.in_set.members if each.is_present and each.student == student]
