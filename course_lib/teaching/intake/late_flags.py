"""What late flags and the order of uploads show of when an upload came.

An LMS flags nothing in an assignment that has no due date, and a set may have several assignments.
So a flag, or the instructor's word, speaks only for the downloads of one assignment.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import permutations
from math import inf

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.history import Dated
from course_lib.teaching.lms.upload import Upload


@dataclass(frozen=True)
class _Download(Dated):
    flags: dict[str, bool]  # by `_key`
    is_confirmed: bool  # by the instructor, to be of an assignment that has the due date
    dated: str
    collected: str = field(compare=False)
    due: str = field(default="", compare=False)  # the course's, when it was collected

    @property
    def late(self) -> list[int]:
        """The numbers of the files that it flags."""
        return [_number(key) for key, is_late in self.flags.items() if is_late]

    @property
    def unflagged(self) -> set[int]:
        return set(map(_number, self.flags)).difference(self.late)

    @property
    def students(self) -> set[str]:
        return set(map(_student, self.flags))

    def follows(self, other: "_Download") -> bool:
        """A later download of an assignment has its students, and the files not since replaced.

        A shared file alone does not show it, since a student can hand one in to two assignments.
        """
        share_a_file = any(not key.endswith("/") for key in self.flags.keys() & other.flags.keys())
        return share_a_file and 2 * len(self.students & other.students) > len(other.students)


def note_flags(
    gradebook: Gradebook,
    name: str,
    uploads: Iterable[Upload],
    dated: str = "",
    *,
    is_confirmed: bool = False,
) -> None:
    """Keep the flags of one download. The caller commits."""
    flags = {_key(upload): upload.late for upload in uploads}
    due = str(Course.due_date(gradebook, name))
    new = _Download(flags, is_confirmed, dated, times.now().isoformat(), due)
    if new not in (known := _read(gradebook, name)):
        records.write(gradebook, Kind.LATE_FLAGS, name, content=list(map(asdict, [*known, new])))


class LateFlags:
    """Those of the set `name`."""

    def __init__(self, gradebook: Gradebook, name: str) -> None:
        self._downloads = downloads = _read(gradebook, name)
        self._kept = records.read(gradebook, Kind.KEPT_DESPITE_FLAGS, name) or {}
        self._on_time: set[str] = set()
        self._after_late_work: set[str] = set()
        for download in (each for each in downloads if each.is_confirmed or each.late):
            same = _and_those_that_follow(download, downloads)
            # The assignment may have been given its due date only after an earlier download.
            since = [each for each in same if not each.is_before(download)]
            unflagged = _unflagged_with_a_due_date(since)
            # The LMS numbers files as they come. So one that came after another assignment's late
            # file, and is not flagged, shows that this assignment has a later due date.
            elsewhere = [
                number
                for other in downloads
                if other not in same and download not in _and_those_that_follow(other, downloads)
                for number in other.late
            ]
            if elsewhere and not download.is_confirmed:
                later = {key for key in unflagged if _number(key) > min(elsewhere)}
                self._after_late_work |= later
                unflagged -= later
            self._on_time |= unflagged

    def show_on_time(self, upload: Upload) -> bool:
        return not upload.late and _key(upload) in self._on_time

    def on_time_of(self, sender: Upload) -> list[int]:
        """The numbers of all that student's files that have been shown as on time."""
        return sorted(_number(key) for key in self._on_time if _student(key) == sender.id)

    def moves_of_due_date(self, due: datetime | None) -> list[str]:
        """Names each download that took back most flags, unless the `due` date was kept since."""
        return [name for name, _ in self._moves_from(due) if name not in self.overruled(due)]

    def overruled(self, due: datetime | None) -> list[str | int]:
        """The moves despite which the `due` date was kept, and the files that they unflagged."""
        return list(self._kept.get(str(due), []))

    def to_overrule(self, due: datetime | None) -> list[str | int]:
        """The same, if it were kept now. No move explains a file that came after a flagged one."""
        if not (moves := self._moves_from(due)):
            return []
        moved = [after for _, after in moves]
        numbers = {n for each in moved for n in each.unflagged if n < min(each.late, default=inf)}
        for each in self._downloads:
            if each not in moved and any(map(each.is_before, moved)):
                numbers -= each.unflagged
        return [*sorted({name for name, _ in moves}), *sorted(numbers)]

    def _moves_from(self, due: datetime | None) -> list[tuple[str, _Download]]:
        """Those that the course's date has not followed."""
        return [(name, at) for name, at, then in self._moves if then in (str(due), str(None), "")]

    @cached_property
    def _moves(self) -> list[tuple[str, _Download, str]]:
        """Each one's name and download, and the course's due date when the flags were collected."""
        found = []
        for before, after in permutations(self._downloads, 2):
            if before.is_before(after) and after.follows(before):
                flagged = {key for key in after.flags if before.flags.get(key)}
                lost = {_student(key) for key in flagged if not after.flags[key]}
                if len(lost) > 1 and 2 * len(lost) > len(set(map(_student, flagged))):
                    found.append((" ".join(sorted(lost)), after, before.due))
        return found

    def came_after(self, number: int, due: datetime) -> datetime:
        """A time in UTC that the file of this number is known to have come after.

        That is the `due` date if an earlier file is flagged, or the time of a download without it.
        """
        bounds = [due] if any(n < number for each in self._downloads for n in each.late) else []
        bounds += [
            when for when, last, later in self._absences if last < number and number in later
        ]
        return max(bounds, default=datetime.min)

    @cached_property
    def _absences(self) -> list[tuple[datetime, int, set[int]]]:
        """For each download: a time before it, its last number, and its assignment's numbers."""
        found = []
        for download in self._downloads:
            same = _and_those_that_follow(download, self._downloads)
            numbers = {_number(key) for each in same for key in each.flags}
            with suppress(ValueError):  # a folder has no date
                when = datetime.fromisoformat(download.dated) - times.MOST_AHEAD_OF_UTC
                last = max(map(_number, download.flags))
                found.append((min(when, download.made_by), last, numbers))
        return found

    def doubt(self, upload: Upload) -> str:
        """Why an upload that is not flagged may be late, if these do not show it to be on time."""
        if _key(upload) in self._after_late_work:
            return (
                f"{upload.lms} does not flag a file that came after a late one, so that download "
                "may be of an assignment with a later due date."
            )
        return (
            f"{upload.lms} flags no file as late in that download, so it may not have the due date."
        )


def _and_those_that_follow(first: _Download, downloads: list[_Download]) -> list[_Download]:
    found = [first]
    for download in found:  # which grows meanwhile
        found += [each for each in downloads if each not in found and each.follows(download)]
    return found


def _unflagged_with_a_due_date(downloads: list[_Download]) -> set[str]:
    """If every flag vanishes, the due date may have been cleared, and that download shows nothing.

    But if only one student had any, they were more likely given an extension for those files.
    """
    found: set[str] = set()
    for each in downloads:
        keys = {key for key, is_late in each.flags.items() if not is_late}
        before = (other for other in downloads if other.is_before(each))
        flagged = {key for other in before for key, is_late in other.flags.items() if is_late}
        lost = set(map(_student, flagged)) & each.students
        if lost and not (each.late or each.is_confirmed):
            keys &= flagged if len(lost) == 1 else set()
        found |= keys
    return found


def _student(key: str) -> str:
    return key.partition("/")[0]


def _number(key: str) -> int:
    return int(key.partition("/")[2] or 0)


def _key(upload: Upload) -> str:
    return f"{upload.id}/{upload.attachment}"


def _read(gradebook: Gradebook, name: str) -> list[_Download]:
    return [_Download(**each) for each in records.read(gradebook, Kind.LATE_FLAGS, name) or []]
