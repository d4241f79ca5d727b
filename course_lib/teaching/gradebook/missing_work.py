"""Whether a set of which nothing was collected from someone can safely count as 0."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.lms_due_dates import other_due_dates
from course_lib.teaching.gradebook.lms_entries import Entry, read_entries
from course_lib.teaching.gradebook.members import Member, spellings
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.people import Person
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.shared_work import SharedWork
from course_lib.teaching.gradebook.unflagged_uploads import UnflaggedUploads
from course_lib.teaching.intake.collection_log import forgotten_collections
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.history import History, WorksheetRow
from course_lib.teaching.intake.misfiled import Stray
from course_lib.teaching.intake.receipts import Receipt, last_receipt, last_receipts
from course_lib.teaching.intake.strays import Strays
from course_lib.teaching.intake.zones import known_zone

_SMALLEST_SECTION = 3  # students; fewer may well all have handed nothing in


class MissingWork:
    """That of the set `name`. Reading it changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._due = course.assignment(gradebook, name).duedate
        self._own = OwnDeadlines(course, gradebook, name)
        self._shared = SharedWork(course, gradebook, name)
        self._strays = Strays(course, gradebook, name, self._own.in_set)
        self._entries = list(read_entries(gradebook, name))
        self._other_due_dates = other_due_dates(gradebook, name)
        self._unflagged = UnflaggedUploads(course, gradebook, name, self._own)
        self._forgotten = forgotten_collections(course, gradebook)

    def is_missing(self, person: Person) -> bool:
        """Whether nothing at all is filed under them. An extension alone gives them an id."""
        student = person.students.get(self._name)
        if not student:
            return True
        team = self._own.teams.of(student)
        students = {student, *(member.student for member in (team.members if team else []))}
        return not any(map(self._shared.handed_in, students))

    def why_not_zero(self, person: Person) -> str:
        """A clause, or "" if nothing stands in the way."""
        if len(theirs := self._members(person)) != 1:
            return "it is unclear who they are"
        return next(self._objections(theirs[0]), "")

    def has_entry(self, person: Person) -> bool:
        """Whether a file of the LMS's has had a cell for their mark."""
        return any(e.may_be_of(member) for member in self._members(person) for e in self._entries)

    def _members(self, person: Person) -> list[Member]:
        members = self._own.in_set.members
        theirs = [m for m in members if m.person.students.items() & person.students.items()]
        return theirs or [m for m in members if m.person.ids & person.ids]

    def _objections(self, member: Member) -> Iterator[str]:
        if self._forgotten:
            yield self._forgotten
        if member in self._with_work:
            yield f"they may be {member.label}"
        yield from self._objections_in(member, self._entries_of(member))
        if self._may_have_groups:
            yield "they may share the mark of a group"
        team = [member]
        for each in self._own.teams.all:
            if any(self._may_be(member, other) for other in each.members):
                team += each.members
                if any(self._may_be(a, b) for a in each.members for b in self._with_work):
                    yield "they may share a partner's mark (see `course partners`)"
        for stray in self._strays.of(team) + self._unclaimed_work:
            yield (
                f"{stray} may be their work (move it to submitted/STUDENT/{self._name}/, or if it "
                "is no submission, enter the 0 yourself)"
            )
        for partner in team[1:]:
            entries = [each for each in self._entries_of(partner) if not each.excuse]
            for objection in self._objections_in(partner, entries):
                yield f"they may share the mark of {partner.label}, and {objection}"
        if not self._due:
            yield f"the set has no due date (give one with `course release {self._name} --due`)"
            return
        if other := self._set_collected_instead:
            yield (
                f"{self._name} was never collected, as {other} was (collect it, or if all its work "
                "came by hand, enter the 0 yourself)"
            )
        if moved := self._unflagged.doubt_about_due_date:
            yield moved
        for shown in (each for each in self._other_due_dates if each.is_open):
            yield f"the LMS's due date is {shown} (see `course release {self._name} --due`)"
        due = max([self._due, *(each.latest for each in self._other_due_dates)])
        until = max(end for each in team for end in self._deadlines(each, due))
        if until == datetime.max:
            yield "the LMS's file has an extension that cannot be read"
        elif until > times.now():
            yield f"they may have until {times.show(until)}"
        else:
            early = (what for when, what in self._collections(team) if when < until)
            yield from (f"they had until {times.show(until)}, and {what}" for what in early)

    def _objections_in(self, member: Member, entries: list[Entry]) -> Iterator[str]:
        """Those in the LMS's files."""
        for entry in entries:
            if entry.objection:
                yield entry.objection
            if (section := entry.section) in self._uncollected_sections:
                advice = "collect that section's zip"
                yield f"nothing was collected from anyone in {section!r} ({advice})"
        for row in (each for each in self._own.rows.all_of(member) if each.shows_work):
            advice = "collect a new zip with its worksheet"
            yield f"{row.lms}'s file shows work that was not collected ({advice})"

    def _deadlines(self, member: Member, due: datetime) -> Iterator[datetime]:
        """Every one that is theirs, or may be."""
        yield due
        for other in self._own.in_set.members:
            if other.is_present and other not in self._with_work and self._may_be(member, other):
                yield self._own.of(other.student, due)
        for match in self._own.accommodations.matches:
            holders = [match.member] if match.member else match.may_be
            if any(self._may_be(member, holder) for holder in holders):
                yield self._own.under(match.accommodation, due)
        yield from filter(None, self._own.listed_extensions(member))
        zone = known_zone(self._gradebook, self._name)
        for row in self._own.rows.all_of(member):
            if clock := times.read_clock(row.extension):
                yield times.latest(clock, zone or UTC) + (
                    timedelta() if zone else times.MOST_BEHIND_UTC
                )
            elif row.extension:
                yield datetime.max

    def _entries_of(self, member: Member) -> list[Entry]:
        """Failing their own, those under their name, since an e-mail address may change."""
        own = [entry for entry in self._entries if entry.may_be_of(member)]
        return own or [entry for entry in self._entries if spellings(entry.name) & member.spellings]

    @staticmethod
    def _may_be(member: Member, other: Member) -> bool:
        return member is other or not member.differs_from(other)

    def _collections(self, team: list[Member]) -> list[tuple[datetime, str]]:
        """Each time after which their work may have gone uncollected, and a clause that says so.

        A download may be of one section, so the last that had each classmate's work counts.
        """
        found = []
        if self._receipts:
            oldest = min(
                map(self._oldest_of_a_classmate, team), key=lambda each: each.downloaded_by
            )
            what = f"the last download with work of {oldest.upload.name!r} is from before then"
            advice = "collect a new zip, or if that student has left, give a fresh --roster"
            found.append((oldest.downloaded_by, f"{what} ({advice})"))
        if when := records.read(self._gradebook, Kind.EXCHANGE_COLLECTED, self._name):
            what = "the exchange was last collected before then (collect it again)"
            found.append((datetime.fromisoformat(when), what))
        return found

    def _oldest_of_a_classmate(self, member: Member) -> Receipt:
        """Whoever is not in the LMS's last file with this member has left, or is in another part.

        If that leaves nobody, everyone counts.
        """
        files = {entry.file for entry in self._entries_of(member)}
        for author, student, receipt in self._receipts:
            is_listed = not files or any(each.file in files for each in self._entries_of(author))
            if is_listed and not self._is_removed(student, receipt):
                return receipt
        return self._receipts[0][-1]

    @cached_property
    def _receipts(self) -> list[tuple[Member, str, Receipt]]:
        """Each with its author and their id. The one that was downloaded longest ago is first."""
        found = [
            (member, student, receipt)
            for member in self._own.in_set.members
            for student in (member.student, *member.aliases)
            if member.is_present and (receipt := self._last_upload(student))
        ]
        return sorted(found, key=lambda each: each[-1].downloaded_by)

    def _last_upload(self, student: str) -> Receipt | None:
        """It need not be a notebook."""
        whose = self._gradebook, self._name, student
        return last_receipt(*whose) or History(self._course, *whose).last_upload()

    def _is_removed(self, student: str, receipt: Receipt) -> bool:
        """Whether a worksheet that came with a later download shows no work of theirs."""
        rows = History(self._course, self._gradebook, self._name, student).of(WorksheetRow)
        newest = max(rows, key=lambda row: row.dated, default=None)
        return bool(newest and not newest.modified and newest.dated > receipt.dated)

    @cached_property
    def _set_collected_instead(self) -> str:
        """If this set's work was all filed by hand: one that came from an LMS or the exchange."""
        if self._was_collected(self._name):
            return ""
        sets = (assignment.name for assignment in self._gradebook.assignments)
        return next(filter(self._was_collected, sets), "")

    def _was_collected(self, name: str) -> bool:
        return bool(
            self._course.downloaded(name).is_dir()
            or last_receipts(self._gradebook, name)
            or records.read(self._gradebook, Kind.EXCHANGE_COLLECTED, name)
        )

    @cached_property
    def _uncollected_sections(self) -> set[str]:
        sections = {entry.section for entry in self._entries if entry.section}
        return set(filter(self._is_uncollected, sections))

    def _is_uncollected(self, section: str) -> bool:
        theirs = [entry for entry in self._entries if entry.section == section]
        has_work = (entry.may_be_of(member) for entry in theirs for member in self._with_work)
        return len(theirs) >= _SMALLEST_SECTION and not any(has_work)

    @cached_property
    def _unclaimed_work(self) -> list[Stray]:
        return self._strays.of_nobody()

    @cached_property
    def _with_work(self) -> list[Member]:
        present = (member for member in self._own.in_set.members if member.is_present)
        return [m for m in present if any(map(self._shared.handed_in, [m.student, *m.aliases]))]

    @cached_property
    def _may_have_groups(self) -> bool:
        where = self._course, self._gradebook, self._name
        return any(Doubts(*where, member.student).may_be_a_group for member in self._with_work)
