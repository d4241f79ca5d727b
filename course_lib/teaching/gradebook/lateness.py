"""Whether work is late, and the penalty. Nothing here writes to the gradebook."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from shlex import quote

from nbgrader.api import Gradebook, SubmittedAssignment
from nbgrader.plugins import LateSubmissionPlugin

from course_lib.teaching import nbgrader_internals, times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records, terms
from course_lib.teaching.gradebook.basis import read_grading, was_graded_by
from course_lib.teaching.gradebook.clock_changes import deadlines_by_zone
from course_lib.teaching.gradebook.doubtful_deadlines import Doubt, DoubtfulDeadlines
from course_lib.teaching.gradebook.lms_due_dates import doubt_about_due_date, other_due_dates
from course_lib.teaching.gradebook.members import filed_under
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.handing_in import is_timed, time_handed_in
from course_lib.teaching.intake.history import Download, History, has_other_work_since
from course_lib.teaching.intake.other_times import OtherTimes, remark_on_unflagged_copy
from course_lib.teaching.intake.receipts import Receipt, last_receipt, read_receipt
from course_lib.teaching.intake.submitted import submitted_digests
from course_lib.teaching.listing import command, counted
from course_lib.teaching.lms.vendors import vendor_of

_DAY = timedelta(days=1).total_seconds()
_HALF_A_YEAR = timedelta(days=183)


class DailyPenalty(LateSubmissionPlugin):
    """Takes the set's percentage off the score, for each day that has begun since the deadline."""

    percent: float | None = None

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        if self.percent is None:  # nbgrader's own penalty_method, which is "none" unless it was set
            return super().late_submission_penalty(student_id, score, total_seconds_late)
        return score * min(1, self.percent / 100 * math.ceil(total_seconds_late / _DAY))


@dataclass(frozen=True)
class Lateness:
    """`penalty` is None if it depends on something that nobody has given."""

    penalty: float | None = 0.0
    remark: str = ""
    handed_in: datetime | None = None
    deadline: datetime | None = None  # the student's own


class Deadline:
    """Works out penalties on the marks as they now stand, with whichever plug-in is configured."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._plugin = nbgrader_internals.late_plugin(course.config, course.layout, name)
        self.own = OwnDeadlines(course, gradebook, name)
        self._doubtful = DoubtfulDeadlines(course, gradebook, name, self.own)
        self._other_due_dates = other_due_dates(gradebook, name)
        self._is_penalty_lost = False
        if isinstance(self._plugin, DailyPenalty):
            percent = terms.penalty_percent(gradebook, name)
            if isinstance(percent, str):
                self._is_penalty_lost = True
            else:
                self._plugin.percent = percent

    def assess(self, submission: SubmittedAssignment, score: float | None = None) -> Lateness:
        """The penalty is on `score`, which by default is nbgrader's total."""
        student, due = submission.student_id, submission.assignment.duedate
        if not due and self._is_penalty_lost:
            return Lateness(
                None,
                f"{self._name} was graded with another gradebook, which had any due date, "
                "extensions, waivers and overrides. Restore that gradebook.db, or run `course "
                f"release {self._name}` with --due and --late-penalty, or with --late-penalty 0.",
            )
        if not due and isinstance(self._plugin, DailyPenalty) and self._plugin.percent:
            return Lateness(  # nbgrader's commands can remove the date
                None,
                f"{self._name} has a late penalty but no due date: run `course release "
                f"{self._name}` with --due TIME, or with --late-penalty 0.",
            )
        lateness = self._against(due and self.own.of(student, due), submission, score)
        if not due or lateness.penalty is None:
            return lateness
        rivals = list(self._deadlines_by_the_lms(student, due))
        rivals += deadlines_by_zone(self._gradebook, self._name, self.own, student, due)
        rivals += self._doubtful.replacements(student, due)
        if reason := self._doubtful.about_extension(student, due):
            rivals.append((due, reason))
        for until, reason in rivals:
            if self._against(until, submission, score).penalty != lateness.penalty:
                return replace(lateness, penalty=None, remark=reason)
        if reason := next(self._about_other_times(submission, lateness, score), ""):
            return self._awaiting_a_time(student, lateness, reason)
        if lateness.penalty:
            for until, reason in self._doubtful.of(student, due):
                if (self._against(until, submission, score).penalty or 0) < lateness.penalty:
                    return replace(lateness, penalty=None, remark=f"{lateness.remark} {reason}")
            if self._is_implausibly_late(submission, lateness):
                remark = (
                    f"{lateness.remark} The due date, {times.show(due)}, may have the wrong year: "
                    f"correct it with `course release {self._name} --due TIME`, or let it stand "
                    f"with `course extend {self._name} {quote(student)} --keep`."
                )
                return replace(lateness, penalty=None, remark=remark)
        return lateness

    def _deadlines_by_the_lms(self, student: str, due: datetime) -> Iterator[Doubt]:
        """If its due date is not the course's, that has moved, or all its times are misread."""
        for other in self._other_due_dates:
            reason, own = doubt_about_due_date(self._name, due, other), self.own.of(student, due)
            for theirs in (other.earliest, other.latest):
                yield self.own.of(student, theirs), reason
                if not self.own.is_from_worksheet(own, student):
                    yield own + (theirs - due), reason

    def given_other_copies(
        self, lateness: Lateness, author: str, partners: list[str], score: float
    ) -> Lateness:
        """The `partners` may once have sent the author's notebooks, though their work differs."""
        if not (lateness.penalty and partners):
            return lateness
        submission = self._gradebook.find_submission(self._name, author)
        for when, why in self._other_times(author, lateness).earlier_from(partners):
            if self._penalty_at(when, submission, lateness, score) < lateness.penalty:
                return self._awaiting_a_time(author, lateness, why)
        return lateness

    def _about_other_times(
        self, submission: SubmittedAssignment, lateness: Lateness, score: float | None
    ) -> Iterator[str]:
        """Why the work may deserve another penalty than this."""
        student, penalty = submission.student_id, lateness.penalty or 0
        if not self._would_be_penalised(submission):
            return
        others, team = self._other_times(student, lateness), self.own.teams.of(student)
        ids = self.own.aliases.of(student)
        partners = [each for each in filed_under(team.members if team else []) if each not in ids]
        for when, why in others.later(partners):
            if self._penalty_at(when, submission, lateness, score) > penalty:
                yield why
        for when, why in others.earlier(set(ids) - {student}) if penalty else ():
            if self._penalty_at(when, submission, lateness, score) < penalty:
                yield why

    def _other_times(self, student: str, lateness: Lateness) -> OtherTimes:
        deadline = lateness.deadline or datetime.max
        is_on_time = partial(self._doubtful.unflagged.is_on_time, student, deadline)
        return OtherTimes(self._course, self._gradebook, self._name, student, is_on_time)

    def _penalty_at(
        self,
        when: datetime,
        submission: SubmittedAssignment,
        lateness: Lateness,
        score: float | None,
    ) -> float:
        if not lateness.deadline or when <= lateness.deadline:
            return 0
        seconds = (when - lateness.deadline).total_seconds()
        return self._for_late_work(submission, seconds, score)[0] or 0

    def _awaiting_a_time(self, student: str, lateness: Lateness, why: str) -> Lateness:
        advice = f"enter the time that counts with {self._handed_in(student)}"
        return replace(lateness, penalty=None, remark=f"{lateness.remark} {why}: {advice}.".strip())

    def _handed_in(self, student: str) -> str:
        return command("handed-in", self._name, student, "TIME")

    def _is_implausibly_late(self, submission: SubmittedAssignment, lateness: Lateness) -> bool:
        handed_in, deadline = lateness.handed_in, lateness.deadline
        if not handed_in or not deadline or handed_in - deadline < _HALF_A_YEAR:
            return False
        return not terms.is_due_date_confirmed(self._gradebook, submission)

    def _against(
        self, due: datetime | None, submission: SubmittedAssignment, score: float | None
    ) -> Lateness:
        where = self._course, self._gradebook, self._name, submission.student_id
        handed_in, how = time_handed_in(*where), self._handed_in(submission.student_id)
        if not handed_in:
            penalty, remark = self._without_a_time(submission, read_receipt(*where), due)
        elif due and handed_in > due:
            seconds = (handed_in - due).total_seconds()
            penalty, remark = self._for_late_work(submission, seconds, score)
        elif self._may_have_another_year(submission, handed_in):
            penalty = None
            remark = (
                f"It is flagged as late, yet {times.show(handed_in)} is long before the due date: "
                f"correct the year with {how} or `course release {self._name} --due TIME`."
            )
        else:
            penalty, remark = 0.0, ""
        if penalty is not None and due and self._was_replaced_by_hand(submission, due):
            earlier = f", which was handed in at {times.show(handed_in)}" if handed_in else ""
            penalty = None
            remark = (
                f"The notebook was changed by hand, and is not the one that was timed{earlier}: "
                f"enter its time with {how}, even if that is the same."
            )
        elif penalty and self._was_timed_with_more(submission.student_id):
            penalty = None
            remark += (
                " That may be for a notebook that the set no longer has: enter the time of the "
                f"rest with {how}, even if that is the same."
            )
        return Lateness(penalty, remark, handed_in, due)

    def _may_have_another_year(self, submission: SubmittedAssignment, handed_in: datetime) -> bool:
        due = submission.assignment.duedate
        if not due or due - handed_in < _HALF_A_YEAR or not self._would_be_penalised(submission):
            return False
        receipt = read_receipt(self._course, self._gradebook, self._name, submission.student_id)
        return bool(receipt and receipt.upload.late)

    def _was_timed_with_more(self, student: str) -> bool:
        """Whether the time is that of more notebooks than were graded."""
        whose = self._gradebook, self._name, student
        if not (grading := read_grading(*whose)):
            return False
        present = len(submitted_digests(self._course, self._name, student))
        if entered := records.read(self._gradebook, Kind.TIME, self._name, student):
            return bool(entered["file"] != grading.file and len(entered["files"]) > max(present, 1))
        if (receipt := last_receipt(*whose)) and receipt.digest == grading.file:
            present = len(receipt.digests)  # submitted/ may have been cleared away
        return any(
            len({file.stem for file in download.files if not file.fault}) > max(present, 1)
            for download in History(self._course, *whose).of(Download)
        )

    def _was_replaced_by_hand(self, submission: SubmittedAssignment, due: datetime) -> bool:
        """Whether the graded files may have come at another time, and the penalty depends on it."""
        if due > times.now() or not self._would_be_penalised(submission):
            return False
        whose = self._gradebook, self._name, submission.student_id
        grading = read_grading(*whose)
        return bool(grading and not is_timed(*whose, last_receipt(*whose), grading.files))

    def _for_late_work(
        self, submission: SubmittedAssignment, seconds: float, score: float | None
    ) -> tuple[float | None, str]:
        remark = f"Late by {counted(math.ceil(seconds / _DAY), 'day')}."
        if self._is_penalty_lost:
            return None, (
                f"{remark} The penalty was lost with .course/ or gradebook.db: give it again with "
                f"`course release {self._name} --late-penalty PERCENT`, or 0 for none."
            )
        score = max(submission.score if score is None else score, 0)
        penalty = self._plugin.late_submission_penalty(submission.student_id, score, seconds)
        return round(min(max(penalty or 0, 0), score), 2), remark

    def _without_a_time(
        self, submission: SubmittedAssignment, receipt: Receipt | None, due: datetime | None
    ) -> tuple[float | None, str]:
        vendor = vendor_of(receipt.upload) if receipt else None
        flagged = bool(receipt and receipt.upload.late)
        came_in_time = receipt and due and datetime.fromisoformat(receipt.collected) <= due
        if came_in_time and (due != submission.assignment.duedate or not flagged):
            return 0.0, ""
        whose = self._gradebook, self._name, submission.student_id
        if due and not came_in_time and was_graded_by(*whose, due):
            downloads = History(self._course, *whose).of(Download)
            if not (receipt and has_other_work_since(downloads, due)):
                return 0.0, ""
        matters = due and self._would_be_penalised(submission)
        if receipt and vendor and vendor.flags_late_work and not flagged:
            return (
                self._unflagged(submission.student_id, receipt, due)
                if matters and due
                else (0.0, "")
            )
        unknown = vendor.late_flag if vendor and flagged else "The time of handing in is unknown"
        if not matters:
            return 0.0, f"{unknown}. No late penalty is set." if flagged else ""
        how = self._handed_in(submission.student_id)
        if vendor and vendor.roster.time_column:
            how = f"`course collect --worksheet` or {how}"
        elif vendor and vendor.gives_times:
            how = f"`course collect {self._name} ZIP --time-zone ZONE` or {how}"
        where = self._course, self._gradebook, self._name, submission.student_id
        return None, f"{unknown}: enter it with {how}.{remark_on_unflagged_copy(*where)}"

    def _unflagged(self, student: str, receipt: Receipt, due: datetime) -> tuple[float | None, str]:
        unflagged = self._doubtful.unflagged
        unclear = [
            piece.upload
            for piece in receipt.of_each_notebook
            if datetime.fromisoformat(piece.collected) > due
            if not unflagged.is_on_time(student, due, piece.upload)
        ]
        if not unclear:
            return 0.0, ""
        if any(map(unflagged.flags.show_on_time, unclear)):
            lms, rest = receipt.upload.lms, unflagged.how_to_settle(student, due)
            return None, f"{lms} does not flag it, but it may have come after {rest}."
        doubt = unflagged.flags.doubt(receipt.upload)
        if (
            records.read(self._gradebook, Kind.PRESUMED_ON_TIME, self._name, student)
            == receipt.digest
        ):
            return 0.0, f"Taken as on time, as before the upgrade. {doubt}"
        return None, f"{doubt} {how_to_trust_flags(self._name)}"

    def _would_be_penalised(self, submission: SubmittedAssignment) -> bool:
        student, marks, a_year = submission.student_id, max(submission.max_score, 1), 365 * _DAY
        return self._is_penalty_lost or bool(
            self._plugin.late_submission_penalty(student, marks, a_year)
        )


def how_to_trust_flags(name: str) -> str:
    return (
        f"If it has the due date, run `course collect {name} ZIP --lms-has-due-date`; "
        "if not, give it the date and download again."
    )
