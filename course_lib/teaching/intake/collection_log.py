"""Each `course collect` is noted in the gradebook and in `downloaded/`, so a restore shows.

A gradebook from before a collection lacks what that taught it. A download may hold work on any
set, and its time zone serves for others, so every mark waits until it is collected again.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from uuid import uuid4

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind

_FILE = "collections.json"


@dataclass(frozen=True)
class Collection:
    """One run of the command."""

    command: str
    download: str  # a digest
    worksheet: str  # a digest, or "" for none
    has_zone: bool
    time: str = field(default_factory=lambda: times.show(times.now()))
    id: str = field(default_factory=lambda: uuid4().hex)

    def repeats(self, earlier: "Collection") -> bool:
        """Whether it was given all that the earlier one was. The zone may be a corrected one."""
        return (
            self.download == earlier.download
            and earlier.worksheet in ("", self.worksheet)
            and (self.has_zone or not earlier.has_zone)
        )


def log_collection(course: Course, gradebook: Gradebook, name: str, done: Collection) -> None:
    """The gradebook comes first, so that an interruption does not look like a restore."""
    known = records.read(gradebook, Kind.COLLECTIONS) or []
    records.write(gradebook, Kind.COLLECTIONS, content=[*known, done.id])
    gradebook.db.commit()
    path = course.downloaded(name) / _FILE
    log = [*(each for each in _read(path) if not done.repeats(each)), done]
    files.write(path, json.dumps([asdict(each) for each in log], indent=1).encode())


def forgotten_collections(course: Course, gradebook: Gradebook) -> str:
    """A clause on those of any set that the gradebook does not know, or "" if there are none."""
    logs = {path: _read(path) for path in sorted(course.downloaded("").glob(f"*/{_FILE}"))}
    # Read second, since a collection may be ending meanwhile.
    known = set(records.read(gradebook, Kind.COLLECTIONS) or [])
    lost = [(path, each) for path, log in logs.items() for each in log if each.id not in known]
    if not lost:
        return ""
    lost.sort(key=lambda pair: pair[1].time)
    commands = " and ".join(f"`{each.command}` of {each.time}" for _, each in lost)
    paths = dict.fromkeys(path.relative_to(course.root).as_posix() for path, _ in lost)
    return (
        f"the gradebook lacks {commands}, as when an older one is restored (collect the same files "
        f"again; if they are gone, collect new ones and delete {' and '.join(paths)})"
    )


def _read(path: Path) -> list[Collection]:
    if not path.exists():
        return []
    try:
        return [Collection(**fields) for fields in json.loads(path.read_bytes())]
    except (ValueError, TypeError) as error:
        raise CourseError(f"{path} is damaged; delete it") from error
