"""Other times that may count for the work, when its files did not all come at once.

The very same notebooks may have come earlier, and a scan or a PDF later. Only a person can tell
whether such a file is work, so a time that they enter settles the matter.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import first_graded
from course_lib.teaching.intake import clocks, handing_in
from course_lib.teaching.intake.attempts import is_same
from course_lib.teaching.intake.history import Download, History, Resent
from course_lib.teaching.intake.late_flags import LateFlags
from course_lib.teaching.intake.receipts import Receipt, latest_receipt
from course_lib.teaching.intake.uploads import Versions

#: A time in UTC, and the reason why it may count.
OtherTime = tuple[datetime, str]


class OtherTimes:
    """Those of one student's work on the set `name`."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str, student: str) -> None:
        self._where, self._whose = (course, gradebook, name, student), (gradebook, name, student)
        self._history, self._work = History(*self._where), latest_receipt(*self._where)
        self._downloads = self._history.of(Download)

    def earlier(self) -> Iterator[OtherTime]:
        """When the very same notebooks were first in hand; `datetime.min` if that is unknown."""
        for first in filter(None, self._first_copies()):
            when = "before then" if first == datetime.min else f"at {times.show(first)}"
            yield first, f"But the very same work had been handed in {when}"

    def later(self, flags: LateFlags) -> Iterator[OtherTime]:
        """The latest at which each file that followed the notebooks may have come."""
        collected = (self._work.pieces.values() or [self._work]) if self._work else []
        pieces = [Versions(self._downloads, piece) for piece in collected]
        weighed = handing_in.other_work_when_timed(*self._whose)
        bounds: dict[str, list[OtherTime]] = {}
        for download in self._downloads:
            for file in download.files:
                is_later = all(each.order_of(file) > 0 for each in pieces)
                if is_later and file.may_be_other_work and file.digest not in weighed:
                    when = self._latest_time(download, download.receipt(file), flags)
                    reason = f"{file.upload.file!r} came after the notebook, and may be late work"
                    bounds.setdefault(file.digest, []).append((when, reason))
        yield from map(min, bounds.values())

    def _latest_time(self, download: Download, file: Receipt, flags: LateFlags) -> datetime:
        if flags.show_on_time(file.upload):
            return datetime.min
        if known := clocks.known_times(*self._whose).get(file.upload.clock):
            return datetime.fromisoformat(known)
        return handing_in.worksheet_rows(*self._where).time_of(download) or download.made_by

    def _first_copies(self) -> Iterator[datetime | None]:
        if entered := handing_in.entered_time(*self._where):
            if not handing_in.is_time_by_command(*self._whose, entered):
                for each in self._history.of(Resent):
                    if each.time == entered.isoformat(timespec="seconds"):
                        yield datetime.fromisoformat(each.first)
            return
        if not (work := self._work):
            return
        if work.upload.clock:
            attempts = [
                replace(download, files=[file for file in download.files if not file.fault])
                for download in self._downloads
            ]
            yield clocks.time_of_work(clocks.known_times(*self._whose), attempts, work)
        else:
            yield handing_in.worksheet_rows(*self._where).first_time
        graded = first_graded(*self._whose, work.digest)
        listed = handing_in.time_handed_in(*self._where)
        if graded and listed and graded < min(listed, datetime.fromisoformat(work.collected)):
            yield datetime.min


def remark_on_unflagged_copy(course: Course, gradebook: Gradebook, name: str, student: str) -> str:
    """For whoever is to enter the time of flagged work: a sentence, after a space, or ""."""
    where = course, gradebook, name, student
    work, downloads = latest_receipt(*where), History(*where).of(Download)
    if not work or not work.upload.late:
        return ""
    unflagged = [file for each in downloads for file in each.files if not file.upload.late]
    has_copies = all(
        any(file.digest == piece.digest and not is_same(file, piece) for file in unflagged)
        for piece in work.pieces.values() or [work]
        if piece.upload.late
    )
    if not has_copies:
        return ""
    return " An earlier attempt, which is not flagged, has the very same work."
