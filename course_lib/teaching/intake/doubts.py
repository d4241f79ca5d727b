"""Doubts that the notebook in `submitted/` is the work to mark. Each holds the mark.

None is stored: they follow from the student's history, less what the instructor has accepted.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from shlex import quote

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.members import filed_under
from course_lib.teaching.gradebook.outlines import kept_outline
from course_lib.teaching.grading.questions import questions
from course_lib.teaching.intake import attempts, clocks, handing_in
from course_lib.teaching.intake.history import (
    Accepted,
    Download,
    History,
    MayBeAGroup,
    PutInByHand,
    Shown,
    ThroughExchange,
    WorksheetRow,
)
from course_lib.teaching.intake.other_files import doubts_about_folder
from course_lib.teaching.intake.receipts import (
    Receipt,
    latest_receipt,
)
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.restored import doubts_about_restored_work
from course_lib.teaching.intake.rows import state_subject
from course_lib.teaching.intake.strays import Strays
from course_lib.teaching.intake.submitted import submitted_digests
from course_lib.teaching.intake.unweighed import doubts_about_unweighed
from course_lib.teaching.intake.uploads import Doubt, doubts_about_uploads
from course_lib.teaching.intake.zones import doubt_about_zone
from course_lib.teaching.sets.problem_set import joint_digest

_GROUP = "group"


def not_handed_in(stems: Collection[str]) -> str:
    return f"Not handed in: {', '.join(f'{stem}.ipynb' for stem in stems)}."


def reasons_of(doubts: Iterable[Doubt]) -> list[str]:
    return sorted({doubt.reason for doubt in doubts})


class Doubts:
    """Those about one student's work, as things stand when this is made.

    `present` has the digests of the notebooks in `submitted/`, and `pieces` the receipts of those
    that were collected, by stem. `work` names the uploads that those came in.
    """

    def __init__(
        self,
        course: Course,
        gradebook: Gradebook,
        name: str,
        student: str,
        strays: Strays | None = None,
    ) -> None:
        self._strays = strays or Strays(course, gradebook, name)
        self._course, self._gradebook, self._whose = course, gradebook, (name, student)
        self._where = course, gradebook, name, student
        self._history = History(*self._where)
        self._set = course.set_if_present(name) or kept_outline(gradebook, name)
        self.present = submitted_digests(course, name, student, self._set)
        self._receipt = receipt = latest_receipt(*self._where)
        self._rows = handing_in.worksheet_rows(*self._where)
        self.pieces: dict[str, Receipt] = {}
        if receipt and self._set:
            self.pieces = receipt.by_stem(self._set.stems, self.present)
        pieces = receipt.of_each_notebook if receipt else []
        self.work = " ".join(sorted(map(attempts.identity, pieces)))

    def reasons(self) -> list[str]:
        return reasons_of(self.open())

    def for_partners(self, is_after_due: bool) -> list[Doubt]:
        """The open ones that hold a shared mark, though it is for a partner's work.

        `is_after_due` says whether that work may be, since only then can a deadline matter.
        """
        doubts = self._unsettled(self._about_the_lms())
        return doubts + self.about_the_deadline() if is_after_due else doubts

    def about_the_deadline(self) -> list[Doubt]:
        """The open ones, for work under another id that may be after the due date."""
        return self._unsettled(list(self._about_the_extension(is_needed=True)))

    def advice(self, reasons: Collection[str]) -> str:
        name, student = self._whose
        accept = f"run `course accept {name} {quote(student)}`."
        if {*reasons} <= {doubt.reason for doubt in self._about_misfiled_work()}:
            return f"If not, {accept}"  # each says where its file is
        folder = f"submitted/{student}/{name}/"
        if (self._receipt or self._history.of(Download)) and not self.other_work:
            folder = f"downloaded/{name}/{student}/"
        return f"Look in {folder}, then {accept}"

    @property
    def other_work(self) -> list[str]:
        """Names each file that may be work and was put beside the notebooks, accepted or not."""
        return sorted({doubt.subject for doubt in self._about_the_folder()})

    @property
    def accepted_of_work(self) -> frozenset[str]:
        """The subjects of the doubts despite which the instructor let this work stand."""
        ending = self.against_work("")
        subjects = {each.removesuffix(ending) for each in self._accepted() if each.endswith(ending)}
        # A row with no time is known by its download, and `export` is given none.
        timeless = {
            state_subject(row.state, "")
            for row in self._history.of(WorksheetRow)
            if not row.modified and state_subject(row.state, row.dated) in subjects
        }
        return frozenset(subjects | timeless)

    def note_listed(self, doubts: Iterable[Doubt], missing: Collection[str] = ()) -> None:
        """Let `accept` cover what the instructor has been shown. `missing` has notebooks' stems."""
        listed = list(doubts)
        if missing:
            listed += [doubt for stem, doubt in self.missing().items() if stem in missing]
        for doubt in listed:
            self._history.add(Shown(self.work, self.topic(doubt)))
        self._gradebook.db.commit()

    def note_shown(self, doubts: Collection[Doubt]) -> None:
        """The same, for doubts that come from a partner, or from rows outside their history."""
        for doubt in doubts:
            self._history.add(Shown(self.work, doubt.subject, True, doubt.reason))
        self._gradebook.db.commit()

    def topic(self, doubt: Doubt) -> str:
        """Its subject, without the work that it is against."""
        return doubt.subject.removesuffix(self.against_work(""))

    @property
    def may_be_a_group(self) -> bool:
        return any(self._about_groups()) and _GROUP not in self._accepted()

    def does_without(self, stem: str, work: str) -> bool:
        """Whether the `work`, a joint digest, was accepted though it lacks the notebook `stem`."""
        return self.lacks(stem, work) <= self._accepted()

    def lacks(self, stem: str, work: str) -> set[str]:
        """Each question is named, since one that comes later may have been answered elsewhere."""
        form = self._set.forms.get(stem) if self._set else None
        asked = questions(form).values() if form else []
        return {f"{work} lacks {what}" for what in [stem, *asked]}

    def missing(self) -> dict[str, Doubt]:
        """By stem, for each notebook that is not there, and has not been done without."""
        stems = self._set.stems if self._set and self.present else []
        return {
            stem: Doubt(" ".join(sorted(self.lacks(stem, ""))), not_handed_in([stem]))
            for stem in stems
            if stem not in self.present and not self.does_without(stem, joint_digest(self.present))
        }

    def accept_the_folder(self) -> None:
        """Let the notebooks stand, whatever else lies in `submitted/`. The caller commits."""
        doubts = [*self._about_the_folder(), *self._about_misfiled_work()]
        if subjects := [doubt.subject for doubt in doubts]:
            self._history.add(Accepted(times.now().isoformat(), self.work, subjects))

    def _accepted(self) -> set[str]:
        return self._history.accepted()

    def open(self) -> list[Doubt]:
        return self._unsettled(
            [
                *self._about_the_lms(),
                *self._about_the_extension(),
                *self._about_the_notebooks(),
                *self._about_misfiled_work(),
            ]
        )

    def _unsettled(self, doubts: list[Doubt]) -> list[Doubt]:
        accepted = self._accepted()
        return [doubt for doubt in doubts if doubt.subject not in accepted]

    def _about_the_lms(self) -> list[Doubt]:
        """These hold a whole team. Any doubt belongs here, unless it is only about notebooks."""
        about_work = [*self._rows.doubts_about_state(), *self._about_a_time_after_the_download()]
        if not self._receipt and (downloaded_by := self._history.downloaded_by):
            about_work += self._rows.doubts_without_a_receipt(downloaded_by)
        if self._set:
            read, downloads = self._readings
            about_work += clocks.doubts_about_zones(read, downloads, self.pieces.values())
        return [
            *map(self._of_this_work, about_work),
            *self._about_groups(),
            *self._about_the_zone(),
        ]

    def _about_the_notebooks(self) -> list[Doubt]:
        """Which of this student's files are their work. Choosing a partner's work settles that."""
        about_work = list(self._about_a_time_of_unknown_origin())
        read, downloads = self._readings
        if self._receipt:
            about_work += doubts_about_unweighed(*self._where[1:], self._receipt, downloads)
        if self._set:
            about_work += doubts_about_uploads(downloads, self.pieces, self._set)
            about_work += clocks.doubts_about_order(read, downloads, self.pieces.values())
        return [
            *map(self._of_this_work, about_work),
            *self._about_work_by_hand(),
            *self._about_restored_work(),
            *self._about_the_folder(),
        ]

    @property
    def _readings(self) -> tuple[dict[str, clocks.Reading], list[Download]]:
        return clocks.readings(self._gradebook, *self._whose), self._history.of(Download)

    def _of_this_work(self, doubt: Doubt) -> Doubt:
        """Accepting it for one attempt does not accept it for the next."""
        return replace(doubt, subject=self.against_work(doubt.subject))

    def against_work(self, subject: str) -> str:
        return f"{subject} against {self.work}"

    def _about_groups(self) -> Iterator[Doubt]:
        if not self._history.of(WorksheetRow):  # the worksheet of a group assignment is refused
            yield from (Doubt(_GROUP, fact.reason) for fact in self._history.of(MayBeAGroup))

    def _about_work_by_hand(self) -> Iterator[Doubt]:
        for fact in self._history.of(PutInByHand):
            if fact.digest in self.present.values():
                continue
            for stem, piece in self.pieces.items():
                is_its_place = stem == fact.stem or fact.stem not in self.present
                if is_its_place and self.present.get(stem) == piece.digest:
                    yield Doubt(
                        f"by hand {fact.digest}",
                        f"{piece.upload.file!r} replaced a notebook that was put in by hand, "
                        "which may be the later.",
                    )

    def _about_restored_work(self) -> Iterator[Doubt]:
        collected = {piece.digest for piece in self.pieces.values()}
        if by_hand := {stem: d for stem, d in self.present.items() if d not in collected}:
            is_stamped = handing_in.is_time_from_timestamp(self._gradebook, *self._whose)
            is_stamped &= not collected
            yield from doubts_about_restored_work(
                self._history, by_hand, self._accepted(), is_stamped
            )

    def _about_a_time_after_the_download(self) -> Iterator[Doubt]:
        """The LMS shows the time of the latest attempt, which may not have been collected."""
        receipt, entered = self._receipt, handing_in.entered_time(*self._where)
        if not (receipt and receipt.seen and entered):
            return
        is_as_collected = set(self.present.values()) <= set(receipt.digests)
        if is_as_collected and datetime.fromisoformat(receipt.seen) < entered <= times.now():
            yield Doubt(
                f"entered late {entered}",
                f"The time that was entered, {times.show(entered)}, is after this work was "
                "downloaded: correct it, or download the later attempt.",
            )

    def _about_the_folder(self) -> list[Doubt]:
        if not self._set:
            return []
        name, student = self._whose
        folder = self._course.set_folder("submitted", name, student)
        downloaded = self._course.downloaded(name) / student
        released = Released(self._course, self._gradebook, name)
        sent = self._history.of(ThroughExchange)
        return doubts_about_folder(folder, self.present, self._set, released, downloaded, sent)

    def _about_misfiled_work(self) -> Iterator[Doubt]:
        """A partner's too. Accepting it for one of them does so for all."""
        name, student = self._whose
        team = self._strays.team_of(student)
        for stray in self._strays.of(team):
            histories = (History(*self._where[:3], each) for each in filed_under(team))
            subject = f"misfiled {stray.digest}"
            if not any(subject in history.accepted() for history in histories):
                reason = f"{stray} may be later work on {name}"
                if stray.is_anybodys:
                    reason += (
                        ", and theirs, since anonymous work may be anybody's until a worksheet "
                        "with names or `course identify` says whose"
                    )
                yield Doubt(subject, f"{reason}: if so, move it to submitted/{student}/{name}/.")

    def _about_the_extension(self, *, is_needed: bool = False) -> Iterator[Doubt]:
        """It `is_needed` for a partner's work, whenever their own came."""
        if not self._history.of(WorksheetRow):
            return
        name, _ = self._whose
        due = Course.due_date(self._gradebook, name)
        submission = self._course.submission(self._gradebook, *self._whose)
        if not due or (submission and terms.is_extended_by_hand(self._gradebook, submission)):
            return
        handed_in = handing_in.time_handed_in(*self._where)
        if is_needed or not handed_in or handed_in > due:
            yield from self._rows.doubts_about_extension(due)
            yield from self._rows.doubts_about_due_date(due)
        listed = max(self._rows.extension or due, due)
        if submission and terms.deadline(self._gradebook, submission) != listed:
            yield Doubt(  # as when an older gradebook is restored
                f"deadline {listed}",
                f"The gradebook lacks the worksheet's deadline, {times.show(listed)}; "
                "collect with --worksheet again.",
            )

    def _about_the_zone(self) -> Iterator[Doubt]:
        name, _ = self._whose
        if self._history.of(WorksheetRow) and (reason := doubt_about_zone(self._gradebook, name)):
            yield Doubt(reason, reason)

    def _about_a_time_of_unknown_origin(self) -> Iterator[Doubt]:
        listed = self._rows.time
        if listed and handing_in.is_of_unknown_origin(self._gradebook, *self._whose):
            entered = handing_in.entered_time(*self._where)
            submission = self._course.submission(self._gradebook, *self._whose)
            deadline = terms.deadline(self._gradebook, submission) if submission else datetime.min
            if entered and entered != listed and deadline and max(entered, listed) > deadline:
                yield Doubt(f"entered {listed}", handing_in.remark_on_times(entered, listed))
