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
    has_due_date: bool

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
    gradebook: Gradebook, name: str, uploads: Iterable[Upload], *, is_confirmed: bool = False
) -> None:
    """Keep the flags of one download. The caller commits."""
    flags = {_key(upload): upload.late for upload in uploads}
    new, known = _Download(flags, is_confirmed or any(flags.values())), _read(gradebook, name)
    if new not in known:
        records.write(gradebook, Kind.LATE_FLAGS, name, content=list(map(asdict, [*known, new])))


class LateFlags:
    """Those of the set `name`."""

    def __init__(self, gradebook: Gradebook, name: str) -> None:
        downloads = _read(gradebook, name)
        trusted = [each for each in downloads if each.has_due_date]
        for download in trusted:  # which grows meanwhile
            trusted += [
                each for each in downloads if each not in trusted and each.follows(download)
            ]
        self._on_time = {key for each in trusted for key, late in each.flags.items() if not late}

    def show_on_time(self, upload: Upload) -> bool:
        return _key(upload) in self._on_time


def _key(upload: Upload) -> str:
    return f"{upload.id}/{upload.attachment}"


def _read(gradebook: Gradebook, name: str) -> list[_Download]:
    return [_Download(**each) for each in records.read(gradebook, Kind.LATE_FLAGS, name) or []]
