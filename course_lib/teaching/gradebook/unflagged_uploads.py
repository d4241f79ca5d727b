"""What the lack of a late flag shows, in an LMS that gives no times and shows no extensions.

A file may have no flag though it is known to have come after the course's due date. That is the
only sign of an extension there, or of another due date.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records, terms
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.attempts import identity
from course_lib.teaching.intake.handing_in import entered_time
from course_lib.teaching.intake.history import (
    Download,
    FoundBeside,
    History,
    PutInByHand,
    ThroughExchange,
)
from course_lib.teaching.intake.late_flags import LateFlags
from course_lib.teaching.intake.receipts import latest_receipt
from course_lib.teaching.listing import command
from course_lib.teaching.lms.upload import Upload


class _Timed(NamedTuple):
    """A time that was entered, and the numbers of the files between which it lies."""

    time: datetime
    first: int  # it came no later
    last: int  # it came no earlier


class UnflaggedUploads:
    """Those of the set `name`. Times are in UTC. Only `keep_due_date` changes anything."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str, own: OwnDeadlines) -> None:
        self._course, self._gradebook, self._name, self._own = course, gradebook, name, own
        self._due = Course.due_date(gradebook, name) or datetime.max
        kept = records.read(gradebook, Kind.KEPT_DESPITE_FLAGS, name) or {}
        #: If this due date was kept: despite whose files, and those that the LMS's date explains.
        self._kept = kept.get(str(self._due), {"students": [], "files": []})

    @cached_property
    def flags(self) -> LateFlags:
        return LateFlags(self._gradebook, self._name)

    def is_on_time(self, student: str, deadline: datetime, upload: Upload) -> bool:
        """Whether the LMS shows that a file of theirs or a partner's met the student's deadline.

        If the file is known to have come after the course's due date, it met only a later deadline
        in the LMS. That shows nothing if the instructor has set another, or may yet. If they have
        overruled the LMS's deadline, the same goes for any file that is not known to be in time.
        """
        if not self.flags.show_on_time(upload):
            return False
        is_by_hand = self._is_deadline_by_hand(student)
        if not (is_by_hand or self._kept["students"] or self.doubt_about_due_date):
            return True
        history, number = self._history(upload.id), _number(upload)
        if _was_in_hand(history, number, deadline):
            return True
        if self._kept["students"] or (is_by_hand and deadline <= self._due):
            # A time may have been entered to excuse an upload that is known to have come later.
            return any(
                number <= each.first and not self._came_after(each.first, deadline, self.flags)
                for each in self._timed
                if each.time <= deadline
            ) and not self._came_after(number, deadline, self.flags)
        lost_a_flag = any(_number(file.upload) <= number for file in history.lost_late_flags())
        return not (lost_a_flag or self._came_after(number, self._due, self.flags))

    def how_to_settle(self, student: str, deadline: datetime) -> str:
        """For a file that has no flag, and yet is not `is_on_time`: the rest of a sentence."""
        if self.doubt_about_due_date:
            return f"the course's due date. And {self.doubt_about_due_date}"
        advice = (
            f"the deadline that was entered or kept, {times.show(deadline)}: enter its time with "
            f"{command('handed-in', self._name, student, 'TIME')}"
        )
        if self._kept["students"]:
            advice += ". The time of the class's last upload that met it settles all earlier ones"
        return advice

    def _is_deadline_by_hand(self, student: str) -> bool:
        """Whether it was entered or kept, for them or for a partner."""
        team = {student, *(member.student for member in self._own.with_partners(student))}
        ids = (alias for each in team for alias in self._own.aliases.of(each))
        overruled = (terms.overruled(self._gradebook, self._name, each) for each in ids)
        is_kept = any(each is not None for each in overruled)
        return is_kept or any(self._own.entered(each, self._due) for each in team)

    @cached_property
    def doubt_about_due_date(self) -> str:
        """Why the LMS's may not be the course's, and what to do, as a clause; or ""."""
        if not self._let_off:
            return ""
        return (
            f"the LMS does not flag the late work of {len(self._let_off)} students, such as "
            f"{' and '.join(sorted(self._let_off)[:2])} (if they have extensions there, enter "
            "those with `course extend`; if they have none, its due date may have moved: follow "
            f"it with `course release {self._name} --due TIME`, or count them all as late with "
            f"`course release {self._name} --keep-due-date`)"
        )

    def keep_due_date(self) -> bool:
        """Let the course's stand. Returns whether there was a doubt. The caller commits."""
        if self._let_off:
            files = self.flags.unflagged().keys() - self.flags.singled_out()
            kept = {
                "students": sorted({*self._kept["students"], *self._let_off}),
                "files": sorted({*self._kept["files"], *files}),
            }
            where = self._gradebook, Kind.KEPT_DESPITE_FLAGS, self._name
            records.write(*where, content={str(self._due): kept})
        return bool(self._let_off)

    @cached_property
    def _let_off(self) -> set[str]:
        """The students with late work that has no flag, if they are too many for extensions.

        That is at least two, and half of those who had late work by the time of some download,
        unless the course gives them all more time. Any for whom the date was kept are left out.
        """
        if (due := self._due) == datetime.max:
            return set()
        flags = LateFlags(self._gradebook, self._name, due)

        def is_after(number: int, student: str, deadline: datetime) -> bool:
            is_late = self._came_after(number, deadline, flags)
            return is_late and not _was_in_hand(self._history(student), number, deadline)

        singled_out = flags.singled_out()  # by extensions, since no other due date explains them
        unflagged = {
            number: who
            for number, who in flags.unflagged().items()
            if number not in singled_out and is_after(number, who, due)
        }
        late, kept = flags.flagged() | unflagged, set(self._kept["students"])
        found = set(unflagged.values()) - kept
        theirs = ((n, who) for n, who in unflagged.items() if who in found)
        if any(is_after(n, who, self._own.of(who, due)) for n, who in theirs):
            for last in flags.last_numbers():
                so_far = {who for number, who in late.items() if number <= last} - kept
                if len(so_far & found) >= max(2, len(so_far) / 2):
                    return found
        return set()

    def signs_of_more_time(self, student: str, deadline: datetime) -> Iterator[tuple[str, str]]:
        """The subject of each, and a clause. They outlast the attempt that showed them."""
        history = self._history(student)
        for file in history.lost_late_flags():
            if not self._is_explained(history, _number(file.upload)):
                clause = f"{file.upload.lms} no longer flags {student} as late"
                yield f"flag {identity(file)}", clause
        if receipt := history.last_upload():  # format 1 has no history, and its marks stay final
            for number in self.flags.on_time_of(receipt.upload):
                is_late = self._came_after(number, deadline, self.flags)
                if is_late and not self._is_explained(history, number):
                    clause = f"{receipt.upload.lms} did not flag a late upload of {student}"
                    yield f"unflagged {number}", clause

    def _is_explained(self, history: History, flagged: int) -> bool:
        """Whether a move of the due date accounts for that file's lack of a flag.

        It does if the file met the course's present date, or if that was kept despite the file or
        a later one.
        """
        theirs = (_number(file.upload) for each in history.of(Download) for file in each.files)
        is_kept = any(number >= flagged and number in self._kept["files"] for number in theirs)
        return is_kept or _was_in_hand(history, flagged, self._due)

    def _came_after(self, number: int, deadline: datetime, flags: LateFlags) -> bool:
        if flags.came_after(number, self._due) >= deadline:
            return True
        return any(each.last <= number and each.time > deadline for each in self._timed)

    @cached_property
    def _timed(self) -> list[_Timed]:
        """That of work which also came another way, or after the last download, is no file's."""
        found = []
        for student in records.students_with(self._gradebook, Kind.TIME, self._name):
            history = self._history(student)
            uploads = [file.upload for each in history.of(Download) for file in each.files]
            if not (last := max(uploads, key=_number, default=None)):
                continue
            with suppress(CourseError):  # an unreadable time holds that student's mark
                when = entered_time(self._course, self._gradebook, self._name, student)
                by_other_routes = (FoundBeside, PutInByHand, ThroughExchange)
                has_other = self._own.teams.of(student) or any(
                    isinstance(fact, by_other_routes) for fact in history
                )
                is_of_a_file = when and not has_other and when <= (history.downloaded_by or when)
                if when and (last.late or is_of_a_file):
                    first = 0 if last.late else self._first_copy(student, history)
                    found.append(_Timed(when, first, _number(last)))
        return found

    def _first_copy(self, student: str, history: History) -> int:
        """The number of their first upload of any notebook that counts, or 0."""
        work = latest_receipt(self._course, self._gradebook, self._name, student)
        sent = (file for each in history.of(Download) for file in each.files)
        return min(
            (_number(f.upload) for f in sent if work and f.digest in work.digests), default=0
        )

    def _history(self, student: str) -> History:
        return History(self._course, self._gradebook, self._name, student)


def _was_in_hand(history: History, number: int, deadline: datetime) -> bool:
    """Whether a download had that file by then. Format 1 has none, and its marks stay final."""
    made = (
        each.made_by
        for each in history.of(Download)
        if any(_number(file.upload) == number for file in each.files)
    )
    return min(made, default=datetime.min) <= deadline


def _number(upload: Upload) -> int:
    return int(upload.attachment or 0)
