"""The deadlines that may or may not be a student's. A mark that they would change waits on them."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from itertools import chain
from shlex import quote

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records, terms
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.unflagged_uploads import UnflaggedUploads
from course_lib.teaching.intake.handing_in import worksheet_rows
from course_lib.teaching.intake.history import History, WorksheetRow
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.intake.submitted import submitted_digest
from course_lib.teaching.intake.worksheet import early_extensions, unread_extensions
from course_lib.teaching.listing import command

#: A deadline, and what to do about it.
Doubt = tuple[datetime, str]


class DoubtfulDeadlines:
    """Those of the set `name`, in UTC. Reading them changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str, own: OwnDeadlines) -> None:
        self._course, self._gradebook, self._name, self._own = course, gradebook, name, own
        self.unflagged = UnflaggedUploads(course, gradebook, name, own)

    def of(self, student: str, due: datetime) -> Iterator[Doubt]:
        if moved := self.unflagged.doubt_about_due_date:
            yield datetime.max, f"But {moved}."
        yield from self._extensions_of_namesakes(student, due)
        yield from self._unmatched_accommodations(student, due)
        team, where = self._team(student), (self._gradebook, self._name)
        overruled = {subject for each in team for subject in terms.overruled(*where, each) or ()}
        for subject, doubt in self._to_settle(student, due, self._own.of(student, due)):
            if subject not in overruled:
                yield doubt

    def subjects(self, student: str, due: datetime) -> list[str]:
        """Names those that `course extend` would settle now. It settles none that comes later.

        It covers every unflagged file so far, since any may yet prove to be late.
        """
        return [subject for subject, _ in self._to_settle(student, due, datetime.min)]

    def _to_settle(
        self, student: str, due: datetime, deadline: datetime
    ) -> Iterator[tuple[str, Doubt]]:
        """Each with its subject, which is its end if that is known."""
        for doubt in chain(
            self._extensions_despite_one_by_hand(student),
            self._extensions_in_some_worksheets(student, due),
            self._extensions_of_nobody(student, due),
            self._extensions_of_unlisted_partners(student, due),
        ):
            yield doubt[0].isoformat(), doubt
        yield from self._signs_in_the_lms(student, deadline)

    def replacements(self, student: str, due: datetime) -> Iterator[Doubt]:
        """Those that would count in place of theirs, and so may be earlier too."""
        for member in self._own.with_partners(student):
            for entry, reason in self._own.accommodations.may_replace(member):
                yield self._own.if_replaced(student, due, member, entry), reason
            for entry in self._own.accommodations.of(member):
                listed = self._own.extended(member.student, due)
                if entry.only and listed > self._own.under(entry, due):
                    reason = (
                        f"{member.label} has until {times.show(listed)}, which is longer than was "
                        f"entered for {entry.who!r}: enter the deadline that counts with "
                        f"{command('extend', self._name, member.student, '--until', 'TIME')}."
                    )
                    yield self._own.if_replaced(student, due, member, entry), reason

    def about_extension(self, student: str, due: datetime) -> str:
        """Why the extension that they or a partner have may not be the one that counts, or ""."""
        for holder, _, reason in self._under_shared_names:
            if holder in self._team(student):
                return reason
        for each in sorted(self._team(student)):
            if len(self._own.entered(each, due)) > 1:
                return (
                    f"{each} has different extensions under different names: enter the one that "
                    f"counts with `course extend {self._name} {quote(each)}`."
                )
        return ""

    def _extensions_despite_one_by_hand(self, student: str) -> Iterator[Doubt]:
        gradebook, name = self._gradebook, self._name
        for each in sorted(self._team(student)):
            if not self._own.by_hand(ids := self._own.aliases.of(each)):
                continue
            listed = (worksheet_rows(self._course, gradebook, name, alias) for alias in ids)
            ends = [end for rows in listed for end in rows.extensions]
            if not ends and not sender(self._course, gradebook, name, each):
                _, longest = early_extensions(self._own.rows.collected(each, None))
                ends = [longest] if longest else []
            for end in ends:
                reason = f"Since the deadline of {each} was entered, a worksheet gives until"
                yield end, f"{reason} {times.show(end)}: {self._how_to_settle(each)}"

    def _extensions_of_unlisted_partners(self, student: str, due: datetime) -> Iterator[Doubt]:
        """A partner who has no row in the LMS's file may be a slip for anyone who has no work."""
        in_set = self._own.in_set
        for partner in self._own.with_partners(student):
            if partner.is_known or not in_set.is_unlisted(partner):
                continue
            for member in (each for each in in_set.members if not each.has_handed_in):
                _, listed = self._own.listed_extensions(member)
                reason = (
                    f"Their partner {partner.person.name!r} may be {member.label}, who has more "
                    f"time: enter the partners anew, or {self._how_to_settle(student)}"
                )
                yield max(self._own.extended(member.student, due), listed or due), reason

    def _unmatched_accommodations(self, student: str, due: datetime) -> Iterator[Doubt]:
        accommodations = self._own.accommodations
        for member in self._own.with_partners(student):
            for match in accommodations.in_doubt(member):
                reason = f"{match.accommodation.kind.capitalize()} may be theirs: {match.doubt}."
                until = self._own.under(match.accommodation, due)
                yield until, f"{reason} {accommodations.advice(match)}"

    def _extensions_in_some_worksheets(self, student: str, due: datetime) -> Iterator[Doubt]:
        for member in self._own.with_partners(student):
            _, longest = self._own.listed_extensions(member)
            if longest and longest > self._own.of(student, due):
                reason = f"Only some worksheets give {member.label} until {times.show(longest)}"
                yield longest, f"{reason}: {self._how_to_settle(student)}"

    def _signs_in_the_lms(self, student: str, deadline: datetime) -> Iterator[tuple[str, Doubt]]:
        """That it gave them or a partner more time, with no clear end. Each has its subject."""
        where = self._course, self._gradebook, self._name
        uploads = {student: sender(*where, student)}
        uploads |= {member.student: member.upload for member in self._own.with_partners(student)}
        advice = self._how_to_settle(student)
        for each, upload in uploads.items():
            for alias in self._own.aliases.of(each):
                for subject, sign in self.unflagged.signs_of_more_time(alias, deadline):
                    yield subject, (datetime.max, f"{sign}, so gives more time: {advice}")
            ids = self._own.aliases.of(each)
            rows = [row for alias in ids for row in History(*where, alias).of(WorksheetRow)]
            for text, until in unread_extensions(rows or self._own.rows.collected(each, upload)):
                reason = f"A worksheet gives {each} until {text!r}, which is not one clear time"
                yield f"unread {text}", (until, f"{reason}: {advice}")

    def _extensions_of_namesakes(self, student: str, due: datetime) -> Iterator[Doubt]:
        for holder, namesakes, reason in self._under_shared_names:
            if namesakes & self._team(student):
                yield self._own.extended(holder, due), reason

    @cached_property
    def _under_shared_names(self) -> list[tuple[str, set[str], str]]:
        """Who has an extension by a name that has since proved to fit several, those, and why."""
        found = []
        for holder in records.students_with(self._gradebook, Kind.EXTENDED_AS, self._name):
            who = records.read(self._gradebook, Kind.EXTENDED_AS, self._name, holder)
            if len(namesakes := self._own.in_set.find(who, for_this_set=True)) > 1:
                reason = (
                    f"An extension went to {holder}, but {self._own.in_set.doubt(who, namesakes)}: "
                    f"enter it by id with `course extend`, and if it is another's, take it back "
                    f"from {holder} with --days 0."
                )
                found.append((holder, {member.student for member in namesakes}, reason))
        return found

    def _extensions_of_nobody(self, student: str, due: datetime) -> Iterator[Doubt]:
        """Those under an id that has no work in this set, and may be another of the student's."""
        for holder in self._without_work:
            until = self._own.of(holder, due)
            if until > self._own.of(student, due) and self._may_be_one_person(student, holder):
                reason = f"The extension for {holder!r} fits nobody who handed {self._name} in"
                withdraw = f"`course extend {self._name} {quote(holder)} --days 0`"
                advice = (
                    f"withdraw it with {withdraw}, and enter an id from submitted/; or if it is "
                    f"another's, run `course extend {self._name} {quote(student)} --keep`."
                )
                yield until, f"{reason}: {advice}"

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
        members = self._own.in_set.members
        if any(each.person.has_id(student) and each.person.has_id(other) for each in members):
            return True
        in_set = (each for each in members if each.is_present)
        present = {who: each for each in in_set for who in [each.student, *each.aliases]}
        ours, theirs = present[student], present[other]
        if ours.lists & theirs.lists:  # one file of the LMS's has a row for each
            return False
        is_stranger = ours.upload and other in self._extended_strangers
        is_unidentified = not ours.upload and not ours.differs_from(theirs)
        return bool(is_stranger or is_unidentified or ours.spellings & theirs.spellings)

    def _digests_of_work(self, student: str) -> set[str]:
        """As it is in `submitted/`, as it was graded, and as it was timed."""
        digests = {submitted_digest(self._course, self._name, student)}
        if grading := read_grading(self._gradebook, self._name, student):
            digests.add(grading.file)
        if timed := records.read(self._gradebook, Kind.TIME, self._name, student):
            digests.add(timed["file"])
        return digests - {""}

    def _how_to_settle(self, student: str) -> str:
        extend = "extend", self._name, student
        return (
            f"enter the deadline with {command(*extend, '--until', 'TIME')}, or let the present "
            f"one stand with {command(*extend, '--keep')}."
        )

    def _team(self, student: str) -> set[str]:
        return {student, *(member.student for member in self._own.with_partners(student))}
