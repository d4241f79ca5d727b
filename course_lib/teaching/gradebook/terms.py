"""A set's due date and late penalty, and students' extensions."""

from collections.abc import Iterable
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
        note_due_zone(gradebook, name, assignment.duedate, times.zone_name(due.tzinfo or UTC))
        # nbgrader counts extensions from the due date, and these must not move with it.
        for submission in assignment.submissions:
            align_extension(gradebook, submission)
    if percent is not None:
        records.write(gradebook, Kind.PENALTY, name, content=percent)
    gradebook.db.commit()
    if not assignment.duedate:
        return "no due date"
    terms, stored = f"due {times.show(assignment.duedate)}", penalty_percent(gradebook, name)
    if stored == LOST:
        return f"{terms}; its late penalty is unknown, so give --late-penalty"
    return f"{terms}, less {stored:g}% of the mark for each day late" if stored else terms


def note_due_zone(gradebook: Gradebook, name: str, due: datetime, zone: str) -> None:
    """`due` is in UTC. The caller commits."""
    records.write(gradebook, Kind.DUE_ZONE, name, content={due.isoformat(): zone})


def due_zone(gradebook: Gradebook, name: str) -> str | None:
    """That in which the present due date was given. nbgrader's own commands keep none."""
    zones = records.read(gradebook, Kind.DUE_ZONE, name)
    due = Course.due_date(gradebook, name) if zones else None
    return zones.get(due.isoformat()) if due else None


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
    due = submission.assignment.duedate
    return due and extended(gradebook, submission.name, submission.student_id, due)


def extended(gradebook: Gradebook, name: str, student: str, due: datetime) -> datetime:
    """The same, even if nbgrader has no submission of theirs."""
    more, _ = _extension(gradebook, name, student)
    return max(more, due) if isinstance(more, datetime) else later_by(gradebook, name, due, more)


def students_with_extensions(gradebook: Gradebook, name: str) -> list[str]:
    """Those of whom we have a record, which outlasts nbgrader's removal of a set or a student."""
    students = records.students_with(gradebook, Kind.EXTENSION, name)
    return [student for student in students if _extension(gradebook, name, student)[0]]


def later_by(gradebook: Gradebook, name: str, due: datetime, more: timedelta) -> datetime:
    """In UTC. Whole days keep the due date's time of day, even if the clocks change meanwhile."""
    if not more.days or not (zone := due_zone(gradebook, name)):
        return due + more
    return later_in(zone, due, more)


def later_in(zone: str, due: datetime, more: timedelta) -> datetime:
    local, days = due.replace(tzinfo=UTC).astimezone(times.read_zone(zone)), timedelta(more.days)
    return times.stored(local + days) + (more - days)


def extend(gradebook: Gradebook, name: str, student: str, until: float | datetime) -> datetime:
    """Move a student's deadline by some days, or to a time. Returns the deadline, in UTC.

    Even 0 days overrule the LMS.
    """
    due = due_date_to_extend(gradebook, name, until)
    submission = _submission(gradebook, name, student)
    more = times.stored(until) if isinstance(until, datetime) else timedelta(days=until)
    record_extension(gradebook, submission, more, by_hand=True)
    if not more:
        confirm_due_date(gradebook, submission)
    gradebook.db.commit()
    return more if isinstance(more, datetime) else later_by(gradebook, name, due, more)


def take_back(gradebook: Gradebook, name: str, student: str, listed: datetime | None) -> None:
    """Put the LMS's extension, or its lack, in place of one by hand. The caller commits."""
    if is_entered_by_hand(gradebook, name, student):
        submission = _submission(gradebook, name, student)
        record_extension(gradebook, submission, listed or timedelta(0), by_hand=False)


def due_date_to_extend(gradebook: Gradebook, name: str, until: float | datetime) -> datetime:
    if not (due := Course.assignment(gradebook, name).duedate):
        raise CourseError(f"{name} has no due date: run `course release {name} --due TIME`")
    if isinstance(until, datetime) and times.stored(until) < due:
        raise CourseError(f"that is before the due date, {times.show(due)}")
    return due


def confirm_due_date(gradebook: Gradebook, submission: SubmittedAssignment) -> None:
    """Let it count for this student, however late their work is. The caller commits."""
    whose = Kind.DUE_CONFIRMED, submission.name, submission.student_id
    records.write(gradebook, *whose, content=str(submission.assignment.duedate))


def is_due_date_confirmed(gradebook: Gradebook, submission: SubmittedAssignment) -> bool:
    whose = Kind.DUE_CONFIRMED, submission.name, submission.student_id
    return bool(records.read(gradebook, *whose) == str(submission.assignment.duedate))


def offer_extension(gradebook: Gradebook, name: str, student: str, until: datetime | None) -> bool:
    """Follow the LMS's extension, until a time in UTC, or its lack. The caller commits.

    It is kept even if it ends before the due date, which may yet be corrected. Returns False if
    one that was entered by hand stays.
    """
    submission = Course.submission(gradebook, name, student)
    more, by_hand = _extension(gradebook, name, student)
    if by_hand:
        return False
    if until or more or submission:
        submission = submission or _submission(gradebook, name, student)
        record_extension(gradebook, submission, until or timedelta(0), by_hand=False)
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
    content["submission"] = submission.id
    records.write(
        gradebook, Kind.EXTENSION, submission.name, submission.student_id, content=content
    )


def align_extension(gradebook: Gradebook, submission: SubmittedAssignment) -> None:
    """Make nbgrader's column and our record agree on the one that counts. The caller commits."""
    whose = submission.name, submission.student_id
    if submission.extension or records.read(gradebook, Kind.EXTENSION, *whose):
        record_extension(gradebook, submission, *_extension(gradebook, *whose))


def _submission(gradebook: Gradebook, name: str, student: str) -> SubmittedAssignment:
    Course.assignment(gradebook, name)
    gradebook.update_or_create_student(student)
    return gradebook.update_or_create_submission(name, student)


def _extension(gradebook: Gradebook, name: str, student: str) -> tuple[timedelta | datetime, bool]:
    """Its length or its end, and whether it was entered by hand.

    Our record counts unless nbgrader has been given another since. A submission that nbgrader has
    removed and made anew has lost its extension, and was not given another.
    """
    submission = Course.submission(gradebook, name, student)
    theirs = (submission.extension if submission else None) or timedelta(0)
    if record := records.read(gradebook, Kind.EXTENSION, name, student):
        ours = timedelta(seconds=record["seconds"])
        is_same_row = submission and record.get("submission") == submission.id
        if ours == theirs or not (theirs or is_same_row):
            until = record["until"]
            return datetime.fromisoformat(until) if until else ours, record["by_hand"]
    return theirs, bool(theirs)


def overruled(gradebook: Gradebook, name: str, student: str) -> set[str] | None:
    """If their deadline was entered or kept by hand: the subjects of the others known by then."""
    kept = records.read(gradebook, Kind.KEPT_DEADLINE, name, student)
    if not is_entered_by_hand(gradebook, name, student):
        return None if kept is None else set(kept)
    return {*(kept or []), *(records.read(gradebook, Kind.OVERRULED, name, student) or [])}


def overrule(gradebook: Gradebook, name: str, student: str, subjects: Iterable[str]) -> None:
    """The caller commits."""
    records.write(gradebook, Kind.OVERRULED, name, student, content=sorted(set(subjects)))


def keep(gradebook: Gradebook, name: str, student: str, subjects: Iterable[str]) -> None:
    """Let their deadline stand despite these. The caller commits."""
    records.write(gradebook, Kind.KEPT_DEADLINE, name, student, content=sorted(set(subjects)))


def is_entered_by_hand(gradebook: Gradebook, name: str, student: str) -> bool:
    return _extension(gradebook, name, student)[1]


def students_with_more_time_by_hand(gradebook: Gradebook, name: str) -> list[str]:
    students = set(students_with_extensions(gradebook, name))
    students |= {
        s.student_id for s in Course.assignment(gradebook, name).submissions if s.extension
    }
    return sorted(each for each in students if has_more_time_by_hand(gradebook, name, each))


def has_more_time_by_hand(gradebook: Gradebook, name: str, student: str) -> bool:
    """Whether the instructor has given them more time."""
    return all(_extension(gradebook, name, student))


def is_extended_by_hand(gradebook: Gradebook, submission: SubmittedAssignment) -> bool:
    return is_entered_by_hand(gradebook, submission.name, submission.student_id)
