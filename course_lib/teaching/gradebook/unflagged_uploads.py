"""Uploads that the LMS does not flag as late, though they are known to have come after a deadline.

Such an LMS gives no times and shows no extensions, so this is the only sign of one.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.attempts import identity
from course_lib.teaching.intake.handing_in import entered_time
from course_lib.teaching.intake.history import History
from course_lib.teaching.intake.late_flags import LateFlags
from course_lib.teaching.intake.receipts import Receipt, last_receipt


class UnflaggedUploads:
    """Those of the set `name`. Times are in UTC. Reading them changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name

    @cached_property
    def flags(self) -> LateFlags:
        return LateFlags(self._gradebook, self._name)

    def signs_of_more_time(self, student: str, deadline: datetime) -> Iterator[tuple[str, str]]:
        """The subject of each, and a clause. They outlast the attempt that showed them."""
        history = self._history(student)
        explained = self.flags.overruled(Course.due_date(self._gradebook, self._name))
        for file in history.lost_late_flags():
            if int(file.upload.attachment or 0) not in explained:
                clause = f"{file.upload.lms} no longer flags {student} as late"
                yield f"flag {identity(file)}", clause
        if receipt := history.last_upload():  # format 1 has no history, and its marks stay final
            for number in self.flags.on_time_of(receipt.upload):
                if number not in explained and self._came_after(number, deadline):
                    clause = f"{receipt.upload.lms} did not flag a late upload of {student}"
                    yield f"unflagged {number}", clause

    def may_be_after(self, student: str, receipt: Receipt, deadline: datetime) -> bool:
        """Whether the lack of a flag on this work shows only that it met the LMS's own deadline."""
        if any(file.digest in receipt.digests for file in self._history(student).lost_late_flags()):
            return True
        numbers = (int(piece.upload.attachment or 0) for piece in receipt.of_each_notebook)
        return bool(receipt.seen) and self._came_after(max(numbers), deadline)

    def _came_after(self, number: int, deadline: datetime) -> bool:
        due = Course.due_date(self._gradebook, self._name) or deadline
        if self.flags.came_after(number, due) >= deadline:
            return True
        return deadline > due and any(n < number and at > deadline for n, at in self._timed)

    @cached_property
    def _timed(self) -> list[tuple[int, datetime]]:
        """The number of each flagged upload whose time was entered, and that time."""
        where, found = (self._gradebook, self._name), []
        for student in records.students_with(self._gradebook, Kind.TIME, self._name):
            receipt = last_receipt(*where, student)
            if receipt and receipt.upload.late:
                with suppress(CourseError):  # an unreadable time holds that student's mark
                    if when := entered_time(self._course, *where, student):
                        found.append((int(receipt.upload.attachment or 0), when))
        return found

    def _history(self, student: str) -> History:
        return History(self._course, self._gradebook, self._name, student)
