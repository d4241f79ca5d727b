"""A student's deadline for a set: the latest that they or a partner were given in any way."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from shlex import quote

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records, terms
from course_lib.teaching.gradebook.accommodations import Accommodation, Accommodations
from course_lib.teaching.gradebook.aliases import Aliases
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.gradebook.partners import Teams
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.unmatched_partners import UnmatchedPartners
from course_lib.teaching.intake.history import History
from course_lib.teaching.intake.receipts import last_receipt, sender
from course_lib.teaching.intake.submitted import submitted_digest
from course_lib.teaching.intake.worksheet import (
    early_extensions,
    extension_under_another_number,
    unclaimed_extension,
    unread_extensions,
)

_HOW_TO_SETTLE = "enter the deadline with `course extend`, or --days 0."


class OwnDeadlines:
    """Those of the set `name`, in UTC. Reading them changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self.in_set = ClassList(course, gradebook, name)
        self.accommodations = Accommodations(gradebook, self.in_set, name)
        self.aliases = Aliases(course, gradebook, self.in_set, name)
        self.teams = Teams(gradebook, self.in_set, name)
        self.unmatched = UnmatchedPartners(gradebook, self.in_set, self.teams, name)

    def of(self, student: str, due: datetime) -> datetime:
        deadlines = [self._extended(student, due)]
        for member in self._with_partners(student):
            deadlines += (self.under(each, due) for each in self.accommodations.of(member))
            deadlines.append(self._extended(member.student, due))
            deadlines.append(self._listed_extensions(member)[0] or due)
        return max(deadlines)

    def under(self, accommodation: Accommodation, due: datetime) -> datetime:
        return accommodation.deadline(self._gradebook, self._name, due)

    def is_from_worksheet(
        self, deadline: datetime | None, student: str, member: Member | None = None
    ) -> bool:
        """Whether the deadline is an extension that was read in this student's own row."""
        if deadline == Course.assignment(self._gradebook, self._name).duedate:
            return False
        if member and self._listed_extensions(member)[0] == deadline:
            return True
        submission = Course.submission(self._gradebook, self._name, student)
        if not submission or terms.is_extended_by_hand(self._gradebook, submission):
            return False
        return terms.deadline(self._gradebook, submission) == deadline

    def in_doubt(self, student: str, due: datetime) -> Iterator[tuple[datetime, str]]:
        """Each later deadline that may or may not be theirs, and what to do about it."""
        yield from self._extensions_of_namesakes(student, due)
        for member in self._with_partners(student):
            for match in self.accommodations.in_doubt(member):
                reason = f"{match.accommodation.kind.capitalize()} may be theirs: {match.doubt}."
                until = self.under(match.accommodation, due)
                yield until, f"{reason} {self.accommodations.advice(match)}"
            _, longest = self._listed_extensions(member)
            if longest and longest > self.of(student, due) and not self._is_settled(student):
                reason = f"Only some worksheets give {member.label} until {times.show(longest)}"
                yield longest, f"{reason}: {_HOW_TO_SETTLE}"
        if self._is_settled(student):
            return
        where = self._course, self._gradebook, self._name
        uploads = {student: sender(*where, student)}
        uploads |= {member.student: member.upload for member in self._with_partners(student)}
        for each, upload in uploads.items():
            is_by_hand = each != student and not upload  # `Doubts` covers the student's own
            if is_by_hand and (end := unclaimed_extension(self._gradebook, self._name, each)):
                reason = f"A worksheet gives their partner {each} until {times.show(end)}"
                yield end, f"{reason}: {_HOW_TO_SETTLE}"
            receipt = last_receipt(self._gradebook, self._name, each)
            if receipt and History(*where, each).has_lost_late_flag(receipt):
                reason = f"{receipt.upload.lms} no longer flags {each} as late, so gives more time"
                yield datetime.max, f"{reason}: {_HOW_TO_SETTLE}"
            for text, until in unread_extensions(*where, each, upload):
                reason = f"A worksheet gives {each} until {text!r}, which is not one clear time"
                yield until, f"{reason}: {_HOW_TO_SETTLE}"
        yield from self._extensions_in_other_assignments(student)
        for holder, until in self._extensions_of_nobody(student, due):
            reason = f"The extension for {holder!r} fits nobody who handed {self._name} in"
            withdraw = f"`course extend {self._name} {quote(holder)} --days 0`"
            yield until, f"{reason}: withdraw it with {withdraw}, and enter an id from submitted/."

    def doubt_about_extension(self, student: str) -> str:
        """Why the extension that they or a partner have may be a namesake's, or ""."""
        for holder, _, reason in self._under_shared_names:
            if holder in self._team(student):
                return reason
        return ""

    def _extensions_in_other_assignments(self, student: str) -> Iterator[tuple[datetime, str]]:
        """The LMS may have a second assignment for the set, as for late work."""
        if not records.students_with(self._gradebook, Kind.EARLY_ROWS, self._name):
            return  # so the class need not be read
        own = [each for each in self.in_set.members if each.is_present and each.student == student]
        for member in self._with_partners(student) or own:
            if end := extension_under_another_number(self._gradebook, self._name, member):
                reason = f"Another assignment's worksheet gives {member.label} until"
                yield end, f"{reason} {times.show(end)}: {_HOW_TO_SETTLE}"

    def _extensions_of_namesakes(
        self, student: str, due: datetime
    ) -> Iterator[tuple[datetime, str]]:
        for holder, namesakes, reason in self._under_shared_names:
            if namesakes & self._team(student):
                yield self._extended(holder, due), reason

    @cached_property
    def _under_shared_names(self) -> list[tuple[str, set[str], str]]:
        """Who has an extension by a name that has since proved to fit several, those, and why."""
        found = []
        for holder in records.students_with(self._gradebook, Kind.EXTENDED_AS, self._name):
            who = records.read(self._gradebook, Kind.EXTENDED_AS, self._name, holder)
            if len(namesakes := self.in_set.find(who, for_this_set=True)) > 1:
                reason = (
                    f"An extension went to {holder}, but {self.in_set.doubt(who, namesakes)}: "
                    f"enter it by id with `course extend`, and if it is another's, give {holder} "
                    "--days 0."
                )
                found.append((holder, {member.student for member in namesakes}, reason))
        return found

    def _extensions_of_nobody(self, student: str, due: datetime) -> Iterator[tuple[str, datetime]]:
        """Those under an id that has no work in this set, and may be another of the student's."""
        for holder in self._without_work:
            until = self.of(holder, due)
            if until > self.of(student, due) and self._may_be_one_person(student, holder):
                yield holder, until

    @cached_property
    def _extended_strangers(self) -> list[str]:
        """Ids that no download has shown, such as logins in nbgrader's own list."""
        course, gradebook = self._course, self._gradebook
        sets = [assignment.name for assignment in gradebook.assignments]
        return [
            each.student_id
            for each in course.assignment(gradebook, self._name).submissions
            if each.extension and not read_grading(gradebook, self._name, each.student_id)
            if not course.set_folder("submitted", self._name, each.student_id).is_dir()
            if not any(sender(course, gradebook, name, each.student_id) for name in sets)
        ]

    @cached_property
    def _without_work(self) -> list[str]:
        """The ids that the gradebook has for this set, though no work is filed under them."""
        with_work = {
            *self._course.students("submitted", self._name),
            *records.students_with(self._gradebook, Kind.RECEIPT, self._name),
        }
        submissions = Course.assignment(self._gradebook, self._name).submissions
        extended = terms.students_with_extensions(self._gradebook, self._name)
        return sorted({*extended, *(each.student_id for each in submissions)} - with_work)

    def _may_be_one_person(self, student: str, other: str) -> bool:
        """As when a folder is renamed, or work comes by e-mail for one set and not the next."""
        if self._digests_of_work(student) & self._digests_of_work(other):
            return True
        members = self.in_set.members
        if any(each.person.has_id(student) and each.person.has_id(other) for each in members):
            return True
        in_set = (each for each in members if each.is_present)
        present = {who: each for each in in_set for who in [each.student, *each.aliases]}
        ours, theirs = present[student], present[other]
        if ours.lists & theirs.lists:  # one file of the LMS's has a row for each
            return False
        is_stranger = ours.upload and other in self._extended_strangers
        return bool(is_stranger or ours.spellings & theirs.spellings)

    def _digests_of_work(self, student: str) -> set[str]:
        """As it is in `submitted/`, as it was graded, and as it was timed."""
        digests = {submitted_digest(self._course, self._name, student)}
        if grading := read_grading(self._gradebook, self._name, student):
            digests.add(grading.file)
        if timed := records.read(self._gradebook, Kind.TIME, self._name, student):
            digests.add(timed["file"])
        return digests - {""}

    def _listed_extensions(self, member: Member) -> tuple[datetime | None, datetime | None]:
        """The sure one and the longest, if they handed nothing in: their rows are kept aside."""
        if member.upload and not member.upload.file:
            return early_extensions(self._gradebook, self._name, member.upload)
        return None, None

    def _is_settled(self, student: str) -> bool:
        """Whether the instructor has entered an extension for one of the team."""
        team = self._team(student)
        submissions = (Course.submission(self._gradebook, self._name, each) for each in team)
        return any(s and terms.is_extended_by_hand(self._gradebook, s) for s in submissions)

    def _extended(self, student: str, due: datetime) -> datetime:
        ids = self.aliases.of(student)
        return max(terms.extended(self._gradebook, self._name, each, due) for each in ids)

    def _team(self, student: str) -> set[str]:
        return {student, *(member.student for member in self._with_partners(student))}

    def _with_partners(self, student: str) -> list[Member]:
        if (team := self.teams.of(student)) and not team.doubt:
            return team.members
        if not self.accommodations:  # so the class need not be read
            return []
        return [each for each in self.in_set.members if each.is_present and each.student == student]
