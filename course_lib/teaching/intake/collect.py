"""From an LMS's bulk download to `submitted/`. Every file that arrives stays in `downloaded/`."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import notebooks, times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.lateness import doubt_about_flags, how_to_trust_flags
from course_lib.teaching.gradebook.lms_entries import remember_entries
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.rosters import remember_class_if_it_fits
from course_lib.teaching.intake import clocks
from course_lib.teaching.intake.arrivals import Arrival, Unpacker
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.handing_in import enter_clocks, stamp_listed_time, time_handed_in
from course_lib.teaching.intake.history import History, MayBeAGroup, download_key
from course_lib.teaching.intake.placing import Placing
from course_lib.teaching.intake.receipts import Receipt, label, last_receipt, sender
from course_lib.teaching.intake.worksheet import (
    Worksheet,
    claim_early_rows,
    follow_rows,
    known_zone,
    remember_zone,
)
from course_lib.teaching.listing import listing
from course_lib.teaching.lms.download import Entry, open_download
from course_lib.teaching.lms.interface import Vendor
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import read_worksheet, vendor_of_download

_KEPT = "; it is kept in downloaded/"


@dataclass
class Collected:
    """Who has a new notebook, whose is as it was, and what needs a look."""

    new: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    unplaced: list[tuple[str, str]] = field(default_factory=list)
    refused: list[tuple[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"Collected {len(self.new)} new, and found {len(self.unchanged)} unchanged."
            + listing("Collected, with something to know", self.notes)
            + listing("Not placed", self.unplaced)
            + listing("Refused", self.refused)
        )


def collect(
    course: Course,
    name: str,
    download: Path,
    worksheet: tuple[Path, tzinfo] | None = None,
    *,
    lms_has_due_date: bool = False,
    zone: tzinfo | None = None,
) -> Collected:
    """Place each student's latest attempt. The LMS's `worksheet`, in its zone, gives the times.

    If the download itself gives them, they are in `zone`, or else in the last that was given.
    """
    course.require_set(name)
    result = Collected()
    with (
        open_download(download) as everything,
        TemporaryDirectory() as scratch,
        open_gradebook(course) as gradebook,
    ):
        if not (entries := _worth_reading(everything, result)):
            raise _nothing_to_collect(download, name, result)
        vendor, sheet = _choose_vendor(download, entries), None
        entries = [
            e for e in entries if vendor.fits(e.parts) or e.parts[-1] not in vendor.own_files
        ]
        if zone and not vendor.gives_times:
            raise CourseError(
                f"{vendor.name}'s download has no times, so --worksheet and --time-zone go together"
            )
        if worksheet:
            gradebook.update_or_create_assignment(name)  # which is to hold the extensions
            roster = read_worksheet(worksheet[0], vendor)
            if roster.objection:
                _hold_as_groups(course, gradebook, name, roster.objection)
                raise CourseError(
                    f"{worksheet[0]} is refused, and nothing was collected: {roster.objection}"
                )
            sheet = Worksheet(course, gradebook, name, roster, worksheet[1])
        collector = _Collector(course, gradebook, name, vendor, result)
        students = collector.unpack(entries, Path(scratch))
        if not collector.is_of_this_set(students):
            raise _nothing_to_collect(download, name, result)
        collector.weigh_late_flags(students, lms_has_due_date)
        dated = max(entry.dated for entry in entries)
        if sheet:
            remember_zone(gradebook, name, sheet.zone)
            collector.enter_rows(sheet, students, dated)
        collector.look_for_groups(students)
        if vendor.gives_times:
            collector.enter_times(students, zone)
        for student, arrivals in sorted(students.items()):
            collector.receive(student, arrivals, dated)
        if sheet:
            remember_class_if_it_fits(course, gradebook, sheet.roster, name)
            remember_entries(course, gradebook, sheet.roster, name)
        collector.review()
        collector.ask_for_times()
    return result


def _hold_as_groups(course: Course, gradebook: Gradebook, name: str, objection: str) -> None:
    """What was collected before the worksheet showed it to be the work of groups."""
    for student in records.students_with(gradebook, Kind.RECEIPT, name):
        history = History(course, gradebook, name, student)
        history.add(MayBeAGroup(f"It may be a group's: {objection}."))
        history.commit()


def _worth_reading(entries: list[Entry], result: Collected) -> list[Entry]:
    kept = []
    for entry in entries:
        if entry.points_outside:
            result.refused.append((repr(entry.path), "it is a link, or points outside the folder"))
        elif entry.parts and not entry.is_litter:
            kept.append(entry)
    return kept


def _choose_vendor(download: Path, entries: list[Entry]) -> Vendor:
    try:
        return vendor_of_download([entry.parts for entry in entries])
    except CourseError as error:
        raise CourseError(
            f"{download} is refused, and nothing was collected: {error}; see docs/lms.md"
        ) from error


def _nothing_to_collect(download: Path, name: str, result: Collected) -> CourseError:
    reasons = result.refused + result.unplaced
    example = "; for instance, {}: {}".format(*reasons[0]) if reasons else ""
    return CourseError(
        f"{download} holds no notebook of {name} to collect, or is mostly another set's"
        + example.removesuffix(_KEPT)
    )


class _Collector:
    def __init__(
        self, course: Course, gradebook: Gradebook, name: str, vendor: Vendor, result: Collected
    ) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._vendor, self._result = vendor, result
        self._set = course.problem_set(name)
        self._placed: dict[str, Receipt] = {}  # whose work is in this download
        self._concerned: dict[str, Upload] = {}  # whose history it has a bearing on
        self._have_work = {
            *course.students("submitted", name),
            *records.students_with(gradebook, Kind.RECEIPT, name),
        }

    def unpack(self, entries: list[Entry], scratch: Path) -> dict[str, list[Arrival]]:
        """The files of each student. Nothing is written to the course yet."""
        # A name may change between downloads, and the id that it was filed under must not.
        known = {
            (who.lms, who.id): student
            for student in self._have_work
            if (who := sender(self._course, self._gradebook, self._name, student))
        }
        unpacker = Unpacker(self._set, scratch)
        students: dict[str, list[Arrival]] = defaultdict(list)
        for entry in entries:
            try:
                file, *more = self._unpack_one(entry, unpacker)
            except CourseError as error:
                self._result.unplaced.append((repr(entry.path), str(error)))
                continue
            if file.fault and not (file.is_data and file.unpacked):
                kept = _KEPT if file.unpacked else ""
                self._result.unplaced.append((repr(entry.path), file.fault + kept))
            who = file.upload
            student = known.setdefault((who.lms, who.id), self._vendor.student_id(who))
            students[student] += [file, *more]
        return students

    def _unpack_one(self, entry: Entry, unpacker: Unpacker) -> list[Arrival]:
        if not self._vendor.fits(entry.parts):
            raise CourseError(
                f"its name is not {self._vendor.name}'s, so it does not say whose it is"
            )
        return unpacker.unpack(entry, self._vendor.identify(entry.parts))

    def is_of_this_set(self, students: dict[str, list[Arrival]]) -> bool:
        """Another set's download must not pass for later uploads, and hold everyone's mark."""
        with_attempts = {
            student for student, theirs in students.items() if any(not f.fault for f in theirs)
        }
        with_other_notebooks = {
            student
            for student, theirs in students.items()
            if any(file.upload.file.lower().endswith(".ipynb") for file in theirs)
        } - with_attempts
        if len(with_other_notebooks) > max(len(with_attempts), 1):
            return False
        if with_attempts or self._have_work & students.keys():
            return True
        return self._may_be_latecomers([file for theirs in students.values() for file in theirs])

    def _may_be_latecomers(self, files: list[Arrival]) -> bool:
        """Whether files that are no attempts, such as PDFs, may be more students' work on this set.

        A name that has work under another number shows that they are another assignment's.
        """
        where = self._course, self._gradebook, self._name
        senders = filter(None, (sender(*where, student) for student in self._have_work))
        names = set() if self._vendor.ids_last_all_term else {who.name for who in senders}
        if not self._have_work or any(file.upload.name in names for file in files):
            return False
        return any(
            file.is_unreadable_notebook or not file.upload.file.lower().endswith(".ipynb")
            for file in files
        )

    def weigh_late_flags(self, students: dict[str, list[Arrival]], is_confirmed: bool) -> None:
        """An LMS that has no due date flags nothing, so one flag shows that it has."""
        gradebook, name = self._gradebook, self._name
        if not self._vendor.flags_late_work or records.read(gradebook, Kind.LATE_FLAGS, name):
            return
        if is_confirmed or any(file.upload.late for theirs in students.values() for file in theirs):
            records.write(gradebook, Kind.LATE_FLAGS, name, content=True)
            gradebook.db.commit()
        elif any(each.name == name and each.duedate for each in gradebook.assignments):
            remark = f"{doubt_about_flags(self._vendor)} {how_to_trust_flags(name)}"
            self._result.notes.append(("everyone", remark))

    def look_for_groups(self, students: dict[str, list[Arrival]]) -> None:
        """Only a worksheet can show that odd names are people's."""
        if records.read(self._gradebook, Kind.ZONE, self._name):  # one has
            return
        names = {student: theirs[0].upload.name for student, theirs in students.items()}
        doubtful = self._vendor.may_be_groups(set(names.values()))
        for student in (student for student in names if names[student] in doubtful):
            history = History(self._course, self._gradebook, self._name, student)
            reason = f"{names[student]!r} may be a group; collecting with --worksheet will show."
            history.add(MayBeAGroup(reason))
            history.commit()

    def receive(self, student: str, arrivals: list[Arrival], dated: str) -> None:
        where = self._course, self._gradebook, self._name, student
        self._concerned[student] = arrivals[0].upload
        claim_early_rows(*where, arrivals[0].upload)
        placing = Placing(*where, dated)
        placing.take_in(arrivals)
        if self._vendor.gives_times:
            stamp_listed_time(*where)
        if placing.is_new:
            self._result.new.append(student)
        elif any(not file.fault for file in arrivals):
            self._result.unchanged.append(student)
        notes, receipt = placing.notes, placing.receipt
        if receipt and (missing := self._missing(receipt)):
            notes.append(f"Not handed in: {', '.join(missing)}.")
        if receipt:
            self._placed[student] = receipt
        self._result.notes += [(label(student, arrivals[0].upload), note) for note in notes]

    def enter_rows(self, sheet: Worksheet, students: dict[str, list[Arrival]], dated: str) -> None:
        """Everyone's, whether their work is in this download, in another, or yet to come."""
        for student in sorted({*self._have_work, *students}):
            arrivals = students.get(student, [])
            last = last_receipt(self._gradebook, self._name, student)
            if upload := arrivals[0].upload if arrivals else last and last.upload:
                self._concerned[student] = upload
                fault = sheet.enter(student, upload, dated, download_key(dated, arrivals))
                if fault and any(not file.fault for file in arrivals):
                    remark = f"The worksheet gives no time: {fault}."
                    self._result.notes.append((label(student, upload), remark))
        sheet.keep_early_rows(self._concerned, dated)

    def enter_times(self, students: dict[str, list[Arrival]], given: tzinfo | None) -> None:
        """Only a zone that is `given` changes a time that has been read before."""
        gradebook, name, notes = self._gradebook, self._name, self._result.notes
        zone = given or known_zone(gradebook, name)
        # An offset that was right for one download is wrong once the clocks have changed.
        if not zone or not (given or times.is_of_a_place(zone)):
            if any(self._untimed(*each) for each in students.items()):
                remark = (
                    f"{self._vendor.name}'s times name no zone. Collect again with --time-zone, "
                    "such as America/Toronto; until then, a mark is held if a late penalty could "
                    "apply."
                )
                notes.append(("everyone", remark))
            return
        if given:
            self._withdraw_corrected_zones(students, given)
            remember_zone(gradebook, name, given)
        has_new_times = False
        for student, arrivals in sorted(students.items()):
            shown = (
                {f.upload.clock for f in arrivals} if given else self._untimed(student, arrivals)
            )
            has_new_times |= bool(shown)
            for fault in enter_clocks(gradebook, name, student, shown, zone, is_assumed=not given):
                remark = f"An attempt has no time, so use `course handed-in` if it counts: {fault}."
                notes.append((label(student, arrivals[0].upload), remark))
        if has_new_times and not given:
            notes.append(("everyone", f"Times were read in {zone}, the last --time-zone given."))

    def _untimed(self, student: str, arrivals: list[Arrival]) -> set[str]:
        """The clocks of these uploads that have not yet been read as a time."""
        known = clocks.known_times(self._gradebook, self._name, student)
        return {file.upload.clock for file in arrivals} - known.keys()

    def _withdraw_corrected_zones(self, students: dict[str, list[Arrival]], given: tzinfo) -> None:
        """A zone that proves wrong for this download may be so wherever else it was assumed."""
        gradebook, wrong = self._gradebook, set()
        shown = {who: {file.upload.clock for file in theirs} for who, theirs in students.items()}
        for student in students:
            read = clocks.readings(gradebook, self._name, student)
            wrong |= clocks.corrected_zones(read, shown[student], given)
        affected = clocks.forget_assumed(gradebook, wrong) if wrong else []
        elsewhere = [
            (name, who) for name, who in affected if name != self._name or who not in shown
        ]
        for name, student in elsewhere:
            stamp_listed_time(self._course, gradebook, name, student)
        if sets := ", ".join(dict.fromkeys(name for name, _ in elsewhere)):
            remark = (
                f"The former zone was assumed for other downloads of {sets}: collect them again."
            )
            self._result.notes.append(("everyone", remark))

    def review(self) -> None:
        """Say what now follows from each student's whole history."""
        for student, upload in sorted(self._concerned.items()):
            where = self._course, self._gradebook, self._name, student
            notes = list(follow_rows(*where))
            if self._course.set_folder("submitted", self._name, student).is_dir():
                doubts = Doubts(*where)
                notes += [f"{reason} {doubts.advice}" for reason in doubts.reasons()]
            self._result.notes += [(label(student, upload), note) for note in notes]

    def ask_for_times(self) -> None:
        remark = f"{self._vendor.late_flag}. Review it, and enter the time: course handed-in."
        for student, receipt in self._placed.items():
            where = self._course, self._gradebook, self._name, student
            if receipt.upload.late and not time_handed_in(*where):
                self._result.notes.append((label(student, receipt.upload), remark))

    def _missing(self, receipt: Receipt) -> list[str]:
        """The notebooks that carry marks, and that nothing was collected for."""
        return [
            f"{stem}.ipynb"
            for stem, form in self._set.forms.items()
            if receipt.pieces and stem not in receipt.pieces
            if any(map(notebooks.points, form.cells))
        ]
