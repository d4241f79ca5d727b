"""Whether the lack of a late flag shows that an upload was on time.

An LMS flags nothing in an assignment that has no due date, and a set may have several assignments.
So a flag, or the instructor's word, speaks only for the downloads of one assignment.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from nbgrader.api import Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.lms.upload import Upload


@dataclass(frozen=True)
class _Download:
    flags: dict[str, bool]  # by `_key`
    is_confirmed: bool  # by the instructor, to be of an assignment that has the due date
    dated: str  # the latest date in its zip, or "" for a folder

    @property
    def late(self) -> list[int]:
        """The numbers of the files that it flags."""
        return [_number(key) for key, is_late in self.flags.items() if is_late]

    @property
    def _students(self) -> set[str]:
        return {key.partition("/")[0] for key in self.flags}

    def follows(self, other: "_Download") -> bool:
        """A later download of an assignment has its students, and the files not since replaced.

        A shared file alone does not show it, since a student can hand one in to two assignments.
        """
        share_a_file = any(not key.endswith("/") for key in self.flags.keys() & other.flags.keys())
        return share_a_file and 2 * len(self._students & other._students) > len(other._students)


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
    new, known = _Download(flags, is_confirmed, dated), _read(gradebook, name)
    if new not in known:
        records.write(gradebook, Kind.LATE_FLAGS, name, content=list(map(asdict, [*known, new])))


class LateFlags:
    """Those of the set `name`."""

    def __init__(self, gradebook: Gradebook, name: str) -> None:
        downloads = _read(gradebook, name)
        self._on_time: set[str] = set()
        self._after_late_work: set[str] = set()
        for download in (each for each in downloads if each.is_confirmed or each.late):
            same = _and_those_that_follow(download, downloads)
            # The assignment may have been given its due date only after an earlier download.
            since = [each for each in same if not _is_before(each, download, downloads)]
            unflagged = {key for each in since for key, late in each.flags.items() if not late}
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


def _is_before(one: _Download, other: _Download, as_collected: list[_Download]) -> bool:
    if one.dated and other.dated and one.dated != other.dated:
        return one.dated < other.dated
    return as_collected.index(one) < as_collected.index(other)


def _number(key: str) -> int:
    return int(key.partition("/")[2] or 0)


def _key(upload: Upload) -> str:
    return f"{upload.id}/{upload.attachment}"


def _read(gradebook: Gradebook, name: str) -> list[_Download]:
    return [_Download(**each) for each in records.read(gradebook, Kind.LATE_FLAGS, name) or []]
