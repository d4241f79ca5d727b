"""A set's due date and late penalty, and students' extensions."""

from datetime import UTC, datetime, timedelta

from nbgrader.api import Gradebook, SubmittedAssignment

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind

#: Takes the place of a percentage that a copy of the course left behind.
LOST = "lost"


def set_terms(gradebook: Gradebook, name: str, due: datetime | None, percent: float | None) -> str:
    """Change whichever is given, and describe the terms that result."""
    assignment = Course.assignment(gradebook, name)
    if percent and not (due or assignment.duedate):
        raise CourseError(f"a late penalty needs a due date: add --due {times.EXAMPLE}")
    if due:
        assignment.duedate = times.stored(due)
        records.write(gradebook, Kind.DUE_ZONE, name, content=times.zone_name(due.tzinfo or UTC))
        # nbgrader counts extensions from the due date, and these must not move with it.
        for submission in assignment.submissions:
            if until := _fixed_deadline(gradebook, submission):
                record_extension(
                    gradebook, submission, until, is_extended_by_hand(gradebook, submission)
                )
    if percent is not None:
        records.write(gradebook, Kind.PENALTY, name, content=percent)
    gradebook.db.commit()
    if not assignment.duedate:
        return "no due date"
    terms, stored = f"due {times.show(assignment.duedate)}", penalty_percent(gradebook, name)
    if stored == LOST:
        return f"{terms}; its late penalty is unknown, so give --late-penalty"
    return f"{terms}, less {stored:g}% of the mark for each day late" if stored else terms


def note_if_lost(course: Course, gradebook: Gradebook, name: str) -> None:
    """If another gradebook graded the set, it may have had a penalty. The caller commits."""
    is_known = any(each.name == name and each.submissions for each in gradebook.assignments)
    was_graded = bool(course.students("autograded", name))
    if was_graded and not is_known and penalty_percent(gradebook, name) is None:
        records.write(gradebook, Kind.PENALTY, name, content=LOST)


def penalty_percent(gradebook: Gradebook, name: str) -> float | str | None:
    """The percentage for each day late, `LOST`, or None if none was given."""
    return records.read(gradebook, Kind.PENALTY, name)


def deadline(gradebook: Gradebook, submission: SubmittedAssignment) -> datetime | None:
    """The student's own deadline, in UTC."""
    if not (due := submission.assignment.duedate):
        return None
    if until := _fixed_deadline(gradebook, submission):
        return max(until, due)
    return later_by(gradebook, submission.name, due, submission.extension or timedelta(0))


def later_by(gradebook: Gradebook, name: str, due: datetime, more: timedelta) -> datetime:
    """In UTC. Whole days keep the due date's time of day, even if the clocks change meanwhile."""
    if not more.days or not (zone := records.read(gradebook, Kind.DUE_ZONE, name)):
        return due + more
    local, days = due.replace(tzinfo=UTC).astimezone(times.read_zone(zone)), timedelta(more.days)
    return times.stored(local + days) + (more - days)


def extend(gradebook: Gradebook, name: str, student: str, until: float | datetime) -> datetime:
    """Move a student's deadline by some days, or to a time. Returns the deadline, in UTC."""
    if not (due := Course.assignment(gradebook, name).duedate):
        raise CourseError(f"{name} has no due date: run `course release {name} --due TIME`")
    if isinstance(until, datetime) and times.stored(until) < due:
        raise CourseError(f"that is before the due date, {times.show(due)}")
    submission = _submission(gradebook, name, student)
    more = times.stored(until) if isinstance(until, datetime) else timedelta(days=until)
    record_extension(gradebook, submission, more, by_hand=True)
    gradebook.db.commit()
    return more if isinstance(more, datetime) else later_by(gradebook, name, due, more)


def offer_extension(gradebook: Gradebook, name: str, student: str, until: datetime | None) -> bool:
    """Follow the LMS's extension, until a time in UTC, or its lack. The caller commits.

    It is kept even if it ends before the due date, which may yet be corrected. Returns False if
    one that was entered by hand stays.
    """
    submission = Course.submission(gradebook, name, student)
    if submission and is_extended_by_hand(gradebook, submission):
        return False
    if until:
        submission = submission or _submission(gradebook, name, student)
        record_extension(gradebook, submission, until, by_hand=False)
    elif submission:
        record_extension(gradebook, submission, timedelta(0), by_hand=False)
    return True


def record_extension(
    gradebook: Gradebook, submission: SubmittedAssignment, more: timedelta | datetime, by_hand: bool
) -> None:
    """Store an extension by a length of time, or until a time in UTC. The caller commits."""
    until = None
    if isinstance(more, datetime):
        until, due = more.isoformat(), submission.assignment.duedate
        more = max(more - due, timedelta(0)) if due else timedelta(0)
    submission.extension = more or None
    content = {"until": until, "seconds": more.total_seconds(), "by_hand": by_hand}
    records.write(
        gradebook, Kind.EXTENSION, submission.name, submission.student_id, content=content
    )


def _submission(gradebook: Gradebook, name: str, student: str) -> SubmittedAssignment:
    Course.assignment(gradebook, name)
    gradebook.update_or_create_student(student)
    return gradebook.update_or_create_submission(name, student)


def _record(gradebook: Gradebook, submission: SubmittedAssignment) -> dict[str, object] | None:
    """Our record of the extension, unless nbgrader has been given another since."""
    record = records.read(gradebook, Kind.EXTENSION, submission.name, submission.student_id)
    seconds = (submission.extension or timedelta(0)).total_seconds()
    return record if record and record["seconds"] == seconds else None


def _fixed_deadline(gradebook: Gradebook, submission: SubmittedAssignment) -> datetime | None:
    record = _record(gradebook, submission)
    return datetime.fromisoformat(str(record["until"])) if record and record["until"] else None


def is_extended_by_hand(gradebook: Gradebook, submission: SubmittedAssignment) -> bool:
    record = _record(gradebook, submission)
    return bool(record["by_hand"] if record else submission.extension)
