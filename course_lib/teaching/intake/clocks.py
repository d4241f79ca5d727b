"""The times that a download gives its attempts, on the LMS's clock, which names no zone."""

from datetime import datetime, tzinfo

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.receipts import Receipt


def known_times(gradebook: Gradebook, name: str, student: str) -> dict[str, str]:
    """In UTC, by the `clock` of each of a student's uploads that has been read in a zone."""
    return records.read(gradebook, Kind.CLOCKS, name, student) or {}


def read_clock(clock: str, zone: tzinfo) -> datetime:
    """Raises a `CourseError` in the hour in which the clocks change."""
    return times.read_time(f"{datetime.fromisoformat(clock):%Y-%m-%d %H:%M}", zone)


def remember_time(
    gradebook: Gradebook, name: str, student: str, clock: str, when: datetime | None
) -> None:
    """Replace what the `clock` was taken to mean; with None, forget it. The caller commits."""
    known = {key: utc for key, utc in known_times(gradebook, name, student).items() if key != clock}
    if when:
        known[clock] = times.stored(when).isoformat()
    records.write(gradebook, Kind.CLOCKS, name, student, content=known)


def time_of_work(gradebook: Gradebook, name: str, student: str, work: Receipt) -> datetime | None:
    """In UTC: that of its latest notebook, if those of all are known."""
    clocks = [piece.upload.clock for piece in work.pieces.values() or [work]]
    known = known_times(gradebook, name, student) if all(clocks) else {}
    if not all(clock in known for clock in clocks):
        return None
    return max(datetime.fromisoformat(known[clock]) for clock in clocks)
