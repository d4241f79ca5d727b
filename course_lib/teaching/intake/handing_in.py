"""When work was handed in: as the instructor or timestamp.txt says, or else the LMS."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, times
from course_lib.teaching.course import TIMESTAMP, Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import first_graded
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake import clocks
from course_lib.teaching.intake.history import (
    Download,
    History,
    PutInByHand,
    Stamped,
    has_other_work_since,
)
from course_lib.teaching.intake.receipts import Receipt, is_superseded, latest_receipt
from course_lib.teaching.intake.rows import Rows
from course_lib.teaching.intake.submitted import submitted_digests, submitted_notebooks
from course_lib.teaching.sets.problem_set import joint_digest


@dataclass(frozen=True)
class TimeEntry:
    """When the work was given its time, in UTC. That covers the files that were in hand then."""

    recorded: datetime = datetime.min  # by `course handed-in`, or from timestamp.txt
    entered: datetime = datetime.min  # by the command only
    is_shared: bool = False  # whether the work had been chosen over a partner's


def time_handed_in(
    course: Course, gradebook: Gradebook, name: str, student: str
) -> datetime | None:
    """In UTC, if it is known. The time of an earlier file is not that of the present one."""
    where = course, gradebook, name, student
    return entered_time(*where) or _listed_time(*where)


def _listed_time(course: Course, gradebook: Gradebook, name: str, student: str) -> datetime | None:
    """The time that the LMS gives, in the download or in its worksheets.

    It does not count if the very same notebooks had come another way, and been graded by then,
    and no other work has come since.
    """
    where = course, gradebook, name, student
    work = latest_receipt(*where)
    if work and work.upload.clock:
        known = clocks.known_times(gradebook, name, student)
        listed = clocks.time_of_work(known, History(*where).of(Download), work)
    else:
        listed = worksheet_rows(*where).time
    if work and listed and (graded := first_graded(gradebook, name, student, work.digest)):
        was_in_hand = graded < min(listed, datetime.fromisoformat(work.collected))
        if was_in_hand and not has_other_work_since(History(*where).of(Download), graded):
            return None
    return listed


def worksheet_rows(course: Course, gradebook: Gradebook, name: str, student: str) -> Rows:
    where = course, gradebook, name, student
    return Rows(History(*where), latest_receipt(*where), records.read(gradebook, Kind.ZONE, name))


def entered_time(course: Course, gradebook: Gradebook, name: str, student: str) -> datetime | None:
    """The time that someone gave, with `course handed-in`, in timestamp.txt or through nbgrader.

    A timestamp.txt that goes back to an earlier value may be from a backup. So it cannot undo
    `course handed-in`; and against another timestamp.txt, the time is unknown.
    """
    stamped, record = (
        course.timestamp(name, student),
        records.read(gradebook, Kind.TIME, name, student),
    )
    stamps = History(course, gradebook, name, student).of(Stamped)
    former = {datetime.fromisoformat(stamp.time) for stamp in stamps}
    if stamped and stamped not in former:
        return stamped
    if record:
        recorded = datetime.fromisoformat(record["time"])
        present = sorted(submitted_digests(course, name, student).values())
        if stamped == recorded:
            return recorded
        if set(present) <= set(record["files"]):
            return None if stamped and record.get("copied") else recorded
        # The notebooks may have been restored along with their time.
        return stamped if stamped and Stamped(stamped.isoformat(), present) in stamps else None
    submission = course.submission(gradebook, name, student)
    return submission.timestamp if submission and submission.timestamp not in former else None


def enter_time(
    course: Course, gradebook: Gradebook, name: str, student: str, when: datetime
) -> None:
    """Record the time that the instructor gives."""
    path, utc = _path(course, name, student), times.stored(when).replace(microsecond=0)
    if not path.parent.is_dir():
        raise CourseError(f"no notebook of {name} has been collected from {student}")
    require_past(gradebook, name, when)
    with suppress(CourseError):  # an unreadable time is simply replaced
        copy_time(course, gradebook, name, student)  # to know it, if the exchange brings it back
    _record(course, gradebook, name, student, utc, by_hand=True)
    gradebook.db.commit()
    _write_stamp(path, utc)


def require_past(gradebook: Gradebook, name: str, when: datetime) -> None:
    if when > (now := datetime.now(UTC)):
        due = Course.due_date(gradebook, name)
        if due and due < times.stored(now):  # before that, someone is only trying things out
            raise CourseError(f"{times.show(times.stored(when))} is still in the future")


def enter_clocks(
    gradebook: Gradebook, name: str, student: str, shown: Set[str], zone: tzinfo, is_assumed: bool
) -> list[str]:
    """Read the times that are `shown` in a student's download. Returns why any cannot be."""
    faults, read = [], clocks.readings(gradebook, name, student)
    for clock in sorted(shown):
        utc = ""
        try:
            when = clocks.read_clock(clock, zone)
            require_past(gradebook, name, when)
        except CourseError as error:
            faults.append(str(error))
        else:
            utc = times.stored(when).isoformat()
        read[clock] = clocks.Reading(utc, times.zone_name(zone), is_assumed)
    clocks.write_readings(gradebook, name, student, read)
    gradebook.db.commit()
    return faults


def stamp_listed_time(course: Course, gradebook: Gradebook, name: str, student: str) -> None:
    """Put the LMS's time where nbgrader looks for it, unless another was entered."""
    where, path = (course, gradebook, name, student), _path(course, name, student)
    if entered_time(*where) or not path.parent.is_dir():
        return
    history, when = History(*where), _listed_time(*where)
    if submission := course.submission(gradebook, name, student):
        submission.timestamp = when
    if when:
        history.add(Stamped(when.isoformat(), [], by_hand=False))
        history.commit()
        _write_stamp(path, when)
    else:
        gradebook.db.commit()
        path.unlink(missing_ok=True)


def remark_on_times(entered: datetime, listed: datetime) -> str:
    return (
        f"The time that was entered, {times.show(entered)}, stays; the worksheet has "
        f"{times.show(listed)}. To change it: course handed-in."
    )


def note_work_by_hand(course: Course, gradebook: Gradebook, name: str, student: str) -> None:
    """Note any notebook that is not as collected, lest it be lost unseen. The caller commits."""
    where = course, gradebook, name, student
    if is_superseded(*where):
        return
    history, receipt = History(*where), latest_receipt(*where)
    for stem, digest in submitted_digests(course, name, student).items():
        if not receipt or digest not in receipt.digests:
            saved = times.last_changed(submitted_notebooks(course, name, student)[stem])
            # A file's date may be that of the student's last save, so any other time is better.
            has_time = _path(course, name, student).exists() and is_timed(
                *where[1:], receipt, {digest}
            )
            history.add(PutInByHand(stem, digest, "" if has_time else saved.isoformat()))


def remark_on_late_flag(course: Course, gradebook: Gradebook, name: str, student: str) -> str:
    """What to say if the LMS flags the work as late, and the time that was entered is not."""
    where = course, gradebook, name, student
    receipt, when = latest_receipt(*where), entered_time(*where)
    due = Course.due_date(gradebook, name)
    if not (receipt and receipt.upload.late and when and due and when <= due):
        return ""
    return (
        f"That is not after the due date, {times.show(due)}, though {receipt.upload.lms} flags the "
        "work as late. It now counts as on time: if that is a slip, enter the time again."
    )


def is_of_unknown_origin(gradebook: Gradebook, name: str, student: str) -> bool:
    """Format 1 did not say whether a time came from a worksheet or from the instructor."""
    record = records.read(gradebook, Kind.TIME, name, student)
    return bool(record) and record["by_hand"] is None


def copy_time(
    course: Course, gradebook: Gradebook, name: str, student: str, by_hand: bool | None = True
) -> None:
    """Take a time that only timestamp.txt has into the gradebook. The caller commits."""
    when = entered_time(course, gradebook, name, student)
    record = records.read(gradebook, Kind.TIME, name, student)
    if when and not (record and record["time"] == when.isoformat()):
        _record(course, gradebook, name, student, when, by_hand, copied=True)
    elif submission := course.submission(gradebook, name, student):
        submission.timestamp = time_handed_in(course, gradebook, name, student)


def is_timed(
    gradebook: Gradebook, name: str, student: str, receipt: Receipt | None, digests: Set[str]
) -> bool:
    """Whether what is known of the time is about these files, and not ones that they replaced."""
    record = records.read(gradebook, Kind.TIME, name, student)
    if record:
        return digests <= set(record["files"])
    if not receipt:
        return True
    stand_ins = records.read(gradebook, Kind.STANDS_IN, name, student) or {}
    return digests <= {*receipt.digests, *stand_ins.get(receipt.digest, [])}


def let_stand_in(
    course: Course, gradebook: Gradebook, name: str, student: str, receipt: Receipt
) -> None:
    """Take the files in `submitted/` for those of the `receipt`. The caller commits."""
    content = {receipt.digest: sorted(submitted_digests(course, name, student).values())}
    records.write(gradebook, Kind.STANDS_IN, name, student, content=content)


def is_time_from_timestamp(gradebook: Gradebook, name: str, student: str) -> bool:
    record = records.read(gradebook, Kind.TIME, name, student)
    return bool(record and record.get("copied"))


def is_time_by_command(gradebook: Gradebook, name: str, student: str, when: datetime) -> bool:
    """Whether this is the time that was last given to `course handed-in`."""
    record = records.read(gradebook, Kind.TIME, name, student)
    return bool(record) and record["time"] == when.isoformat() and not record.get("copied")


def read_time_entry(gradebook: Gradebook, name: str, student: str) -> TimeEntry:
    if not (record := records.read(gradebook, Kind.TIME, name, student)):
        return TimeEntry()
    recorded = datetime.fromisoformat(record["recorded"])
    return TimeEntry(recorded, datetime.min if record["copied"] else recorded, record["is_shared"])


def is_time_entered_for(gradebook: Gradebook, name: str, student: str, digest: str) -> bool:
    """Whether the notebook with this digest was in `submitted/` when the time was entered."""
    record = records.read(gradebook, Kind.TIME, name, student)
    return bool(record) and digest in record["files"]


def forget_time(course: Course, gradebook: Gradebook, name: str, student: str) -> None:
    """A new attempt must not inherit the time of the last."""
    _path(course, name, student).unlink(missing_ok=True)
    records.write(gradebook, Kind.TIME, name, student, content=None)
    if submission := course.submission(gradebook, name, student):
        submission.timestamp = None
    gradebook.db.commit()


def _write_stamp(path: Path, utc: datetime) -> None:
    files.write(path, f"{utc:%Y-%m-%d %H:%M:%S} UTC".encode())


def _record(
    course: Course,
    gradebook: Gradebook,
    name: str,
    student: str,
    utc: datetime,
    by_hand: bool | None,
    copied: bool = False,
) -> None:
    digests = submitted_digests(course, name, student)
    content = {
        "time": utc.isoformat(),
        "by_hand": by_hand,
        "copied": copied,  # from timestamp.txt, and not given with `course handed-in`
        "file": joint_digest(digests),
        "files": sorted(digests.values()),
        "recorded": times.now().isoformat(),
        "is_shared": records.read(gradebook, Kind.CHOSEN, name, student) is not None,
    }
    records.write(gradebook, Kind.TIME, name, student, content=content)
    stamp = Stamped(utc.isoformat(), sorted(digests.values()))
    History(course, gradebook, name, student).add(stamp)
    if submission := course.submission(gradebook, name, student):
        submission.timestamp = utc


def _path(course: Course, name: str, student: str) -> Path:
    return course.set_folder("submitted", name, student) / TIMESTAMP
