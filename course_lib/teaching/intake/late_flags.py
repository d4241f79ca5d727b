"""What late flags and the order of uploads show of when an upload came.

An LMS flags nothing in an assignment that has no due date, and a set may have several assignments.
So a flag, or the instructor's word, speaks only for the downloads of one assignment.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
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

    @cached_property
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
    """Keep the flags of one download. The caller commits.

    A folder may hold two, and so one file with and without a flag. That counts as one taken back.
    """
    in_order = sorted(uploads, key=lambda upload: upload.late)
    due, known = str(Course.due_date(gradebook, name)), _read(gradebook, name)
    for place, each in enumerate([in_order, in_order[::-1]]):
        flags = {_key(upload): upload.late for upload in each}
        collected = times.now() + timedelta(microseconds=place)
        if (new := _Download(flags, is_confirmed, dated, collected.isoformat(), due)) not in known:
            known.append(new)
            records.write(gradebook, Kind.LATE_FLAGS, name, content=list(map(asdict, known)))


class LateFlags:
    """Those of the set `name`.

    Given a `due` date, only the flags that may be by it are signs, and only in their assignment.
    """

    def __init__(self, gradebook: Gradebook, name: str, due: datetime | None = None) -> None:
        self._downloads = downloads = _read(gradebook, name)
        self._flagging, self._due = [each for each in downloads if each.late], due
        if due:
            every = LateFlags(gradebook, name)
            self._flagging = [each for each in self._flagging if every._may_flag_by(each, due)]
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
        """By the LMS's own deadline for that student, which need not be the one that counts."""
        return not upload.late and _key(upload) in self._on_time

    def on_time_of(self, sender: Upload) -> list[int]:
        """The numbers of all that student's files that have been shown as on time."""
        return sorted(_number(key) for key in self._on_time if _student(key) == sender.id)

    def flagged(self) -> dict[int, str]:
        """Each file that has had a flag, by its number, and whose it is."""
        keys = (key for each in self._flagging for key, is_late in each.flags.items() if is_late)
        return {_number(key): _student(key) for key in keys}

    def unflagged(self) -> dict[int, str]:
        """The same for those that were last shown as on time, or with a flag taken back."""
        return {
            _number(key): _student(key)
            for each in self._downloads
            for key, is_late in each.flags.items()
            if not is_late and (key in self._on_time or _number(key) in self._taken_back)
            if not any(other.flags.get(key) and each.is_before(other) for other in self._downloads)
        }

    def last_numbers(self) -> set[int]:
        """That of the newest file in each download."""
        return {max(map(_number, each.flags), default=0) for each in self._downloads}

    def singled_out(self) -> set[int]:
        """The files whose lack of a flag no one move of the due date explains.

        Meanwhile an earlier file had a flag, or one that has since lost it.
        """
        return {
            number
            for each in self._flagging
            for number in each.unflagged
            if number > min(each.late) or not self._taken_back.isdisjoint(each.late)
        }

    def came_after(self, number: int, due: datetime) -> datetime:
        """A time in UTC that the file of this number is known to have come after.

        That is the `due` date if an earlier file is flagged or its own flag was taken back, or the
        time of a download without it.
        """
        is_late = number in self._taken_back or number in self._after_a_flag
        bounds = [due] if is_late else []
        bounds += [
            when for when, last, later in self._absences if last < number and number in later
        ]
        return max(bounds, default=datetime.min)

    def _may_flag_by(self, download: _Download, due: datetime) -> bool:
        """Not if the course's date was then earlier, unless the LMS's had already moved."""
        if download.due in ("", "None") or (then := datetime.fromisoformat(download.due)) >= due:
            return True
        earlier = (number for number in download.unflagged if number < min(download.late))
        return sum(self.came_after(number, then) >= then for number in earlier) > 1

    @cached_property
    def _after_a_flag(self) -> set[int]:
        """The files that are numbered after a flagged one."""
        found = set()
        for download in self._flagging:
            same, first = _and_those_that_follow(download, self._downloads), min(download.late)
            keys = (key for each in (same if self._due else self._downloads) for key in each.flags)
            found |= {number for number in map(_number, keys) if number > first}
        return found

    @cached_property
    def _taken_back(self) -> set[int]:
        """The files shown with no flag, after they or an earlier one of the student's had one."""
        found = set()
        for before in self._flagging:
            keys = sorted((key for key in before.flags if before.flags[key]), key=_number)
            first = {_student(key): _number(key) for key in reversed(keys)}
            for after in filter(before.is_before, self._downloads):
                keys = [key for key, is_late in after.flags.items() if not is_late]
                found |= {_number(k) for k in keys if _number(k) >= first.get(_student(k), inf)}
        return found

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
