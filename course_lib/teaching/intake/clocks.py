"""The times that a download gives its attempts, on the LMS's clock, which names no zone."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import permutations, product

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake import attempts
from course_lib.teaching.intake.arrivals import Arrival, own_files
from course_lib.teaching.intake.history import Download
from course_lib.teaching.intake.receipts import Receipt
from course_lib.teaching.intake.uploads import Doubt

# Between the clocks of two zones
_LEAST_SHIFT, _WIDEST_SHIFT = timedelta(minutes=15), times.MOST_AHEAD_OF_UTC + times.MOST_BEHIND_UTC


@dataclass(frozen=True)
class Reading:
    """What the `clock` of an upload was taken to mean."""

    utc: str  # "" if it is no one time in the past
    zone: str
    is_assumed: bool  # the zone was the last one given, and did not come with this download


def readings(gradebook: Gradebook, name: str, student: str) -> dict[str, Reading]:
    """By the `clock` of each of a student's uploads that has been read in a zone."""
    stored = records.read(gradebook, Kind.CLOCKS, name, student) or {}
    return {clock: Reading(**fields) for clock, fields in stored.items()}


def write_readings(gradebook: Gradebook, name: str, student: str, read: dict[str, Reading]) -> None:
    """The caller commits."""
    content = {clock: asdict(reading) for clock, reading in read.items()}
    records.write(gradebook, Kind.CLOCKS, name, student, content=content)


def known_times(gradebook: Gradebook, name: str, student: str) -> dict[str, str]:
    """In UTC, by `clock`."""
    read = readings(gradebook, name, student)
    return {clock: reading.utc for clock, reading in read.items() if reading.utc}


def read_clock(clock: str, zone: tzinfo) -> datetime:
    """Raises a `CourseError` in the hour in which the clocks change."""
    return times.read_time(f"{datetime.fromisoformat(clock):%Y-%m-%d %H:%M}", zone)


def corrected_zones(read: dict[str, Reading], shown: Collection[str], given: tzinfo) -> set[str]:
    """The zones in which a clock that is `shown` again was taken for another time."""
    return {
        reading.zone
        for clock, reading in read.items()
        if clock in shown
        and _may_mean(clock, reading.zone) != _may_mean(clock, times.zone_name(given))
    }


def forget_assumed(gradebook: Gradebook, zones: Collection[str]) -> list[tuple[str, str]]:
    """Forget each time for which one of these was assumed, in any set. The caller commits.

    Returns the set and the student of each.
    """
    affected = []
    for name, student in records.keys(gradebook, Kind.CLOCKS):
        read = readings(gradebook, name, student)
        kept = {c: each for c, each in read.items() if not (each.is_assumed and each.zone in zones)}
        if kept != read:
            write_readings(gradebook, name, student, kept)
            affected.append((name, student))
    return affected


def time_of_work(
    known: dict[str, str], downloads: list[Download], work: Receipt
) -> datetime | None:
    """In UTC: that of its latest notebook, if all are among the `known_times`.

    A notebook is as early as the first upload of the very same file, unless other work has come
    since. Then the first copy that came with that, or after it, counts; or failing one, the last.
    """
    uploads = [file for download in downloads for file in download.files if file.upload.clock]

    def clocks_of(digest: str) -> list[str]:
        return [file.upload.clock for file in uploads if file.digest == digest]

    pieces = work.of_each_notebook
    copies = [[piece.upload.clock, *clocks_of(piece.digest)] for piece in pieces]
    firsts = list(map(min, copies))
    added = max((min(clocks_of(f.digest)) for f in own_files(uploads)), default="")
    if added > max(firsts):
        since = (clock for each in copies for clock in each if clock >= added)
        firsts.append(min(since, default=max(piece.upload.clock for piece in pieces)))
    if not all(clock in known for clock in firsts):
        return None
    return max(datetime.fromisoformat(known[clock]) for clock in firsts)


def moved_attempts(
    read: dict[str, Reading], earlier: list[Arrival], later: list[Arrival]
) -> Iterator[tuple[Arrival, Arrival]]:
    """Each file of an `earlier` download that a `later` has only at another time, as `read`.

    The two clocks differ as those of two zones do.
    """
    shown = {(file.digest, file.upload.clock) for file in later}
    for old, new in product(earlier, later):
        was, now = old.upload.clock, new.upload.clock
        if old.digest != new.digest or (old.digest, was) in shown or not {was, now} <= read.keys():
            continue
        shift = abs(datetime.fromisoformat(now) - datetime.fromisoformat(was))
        may_be_zones = shift <= _WIDEST_SHIFT and not shift % _LEAST_SHIFT
        if may_be_zones and not _may_mean(was, read[was].zone) & _may_mean(now, read[now].zone):
            yield old, new


def describe_move(old: Arrival, new: Arrival) -> str:
    was, now = (
        f"{datetime.fromisoformat(file.upload.clock):%Y-%m-%d %H:%M}" for file in (old, new)
    )
    return f"{new.upload.file!r} is of {was} in one download and of {now} in another"


def doubts_about_zones(
    read: dict[str, Reading], downloads: list[Download], pieces: Collection[Receipt]
) -> Iterator[Doubt]:
    for one, other in permutations(downloads, 2):
        if one.is_before(other) and any(one.find(piece) or other.find(piece) for piece in pieces):
            for old, new in moved_attempts(read, one.files, other.files):
                yield Doubt(
                    f"moved {attempts.identity(old)} {attempts.identity(new)}",
                    f"{describe_move(old, new)}, so a time zone may be wrong: collect that zip "
                    "again with the right --time-zone.",
                )


def doubts_about_order(
    read: dict[str, Reading], downloads: list[Download], pieces: Collection[Receipt]
) -> Iterator[Doubt]:
    """Uploads are put in order by their clocks, which fails across zones or when they go back."""
    meant = {clock: _may_mean(clock, reading.zone) for clock, reading in read.items()}
    taken = [piece.upload.clock for piece in pieces if piece.upload.clock in meant]
    for file in (file for download in downloads for file in download.files):
        clock = file.upload.clock
        if file.is_data or clock not in meant:
            continue
        if any(clock < ours and max(meant[clock]) > min(meant[ours]) for ours in taken):
            yield Doubt(
                f"clock {attempts.identity(file)}",
                f"{file.upload.file!r} of {datetime.fromisoformat(clock):%Y-%m-%d %H:%M} may have "
                "come later than the notebook, since the clocks or the time zone changed.",
            )


def _may_mean(clock: str, zone: str) -> set[datetime]:
    """In UTC. There are two in the hour in which the clocks change."""
    when = datetime.fromisoformat(clock).replace(tzinfo=times.read_zone(zone))
    return {times.stored(when.replace(fold=fold)) for fold in (0, 1)}
