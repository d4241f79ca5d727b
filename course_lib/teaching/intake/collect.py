"""From an LMS's bulk download to `submitted/`. Every file that arrives stays in `downloaded/`."""

from contextlib import suppress
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from shlex import join, quote
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks, times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.lateness import how_to_trust_flags
from course_lib.teaching.gradebook.listed_holds import list_contradictions
from course_lib.teaching.gradebook.lms_due_dates import (
    doubt_about_due_date,
    note_late_rows,
    other_due_dates,
)
from course_lib.teaching.gradebook.lms_entries import remember_entries
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.rosters import remember_class_if_it_fits
from course_lib.teaching.gradebook.worksheets import KeptWorksheet, keep_worksheet, worksheets_of
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.collected import Collected
from course_lib.teaching.intake.collection_log import Collection, log_collection
from course_lib.teaching.intake.doubts import Doubts, not_handed_in, reasons_of
from course_lib.teaching.intake.handing_in import (
    note_work_by_hand,
    stamp_listed_time,
    time_handed_in,
)
from course_lib.teaching.intake.history import History, MayBeAGroup, download_key
from course_lib.teaching.intake.late_flags import LateFlags, note_flags
from course_lib.teaching.intake.misdirected import OtherSets
from course_lib.teaching.intake.namesakes import note_namesakes
from course_lib.teaching.intake.other_times import remark_on_unflagged_copy
from course_lib.teaching.intake.placing import Placing
from course_lib.teaching.intake.reading import Reader, students_with_work
from course_lib.teaching.intake.receipts import Receipt, label, last_receipt, sender
from course_lib.teaching.intake.strays import Strays
from course_lib.teaching.intake.timing import Timing
from course_lib.teaching.intake.unnamed import note_unnamed
from course_lib.teaching.intake.worksheet import (
    Worksheet,
    claim_early_rows,
    follow_rows,
)
from course_lib.teaching.intake.zones import remark_on_assuming, remember_zone, zone_to_assume
from course_lib.teaching.lms.download import open_download
from course_lib.teaching.lms.interface import Vendor
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import read_roster, read_worksheet


def collect(
    course: Course,
    name: str,
    download: Path,
    worksheet: Path | None = None,
    *,
    lms_has_due_date: bool = False,
    zone: tzinfo | None = None,
) -> Collected:
    """Place each student's latest attempt. The download or the LMS's `worksheet` gives the times.

    They are in `zone`, or else in the last place that was given.
    """
    course.require_set(name)
    result = Collected()
    with (
        open_download(download) as entries,
        TemporaryDirectory() as scratch,
        open_gradebook(course) as gradebook,
    ):
        try:
            reader = Reader(name, download, entries, result)
            sheet = _read_sheet(course, gradebook, name, reader.vendor, worksheet, zone)
            collector = _Collector(course, gradebook, name, reader.vendor, result)
            students = reader.unpack(course, gradebook, Path(scratch))
        except CourseError:
            if worksheet:
                with suppress(CourseError):  # the mistake may be the set's name, so none is given
                    keep_worksheet(course, gradebook, read_roster(worksheet))
            raise
        vendor, dated = reader.vendor, reader.dated
        note_unnamed(gradebook, name, reader.unnamed)
        OtherSets(course, gradebook, name).note_unnamed(reader.unnamed)
        note_namesakes(course, gradebook, name, students)
        if vendor.flags_late_work:
            collector.weigh_late_flags(students, dated, lms_has_due_date)
        if sheet:
            remember_zone(gradebook, name, sheet.zone, is_assumed=not zone)
            if not zone:
                result.notes.append(("everyone", remark_on_assuming(sheet.zone)))
            collector.enter_rows(sheet, students, dated)
        collector.look_for_groups(students)
        if vendor.gives_times:
            result.notes += Timing(course, gradebook, name, students).enter(zone)
        for student, arrivals in sorted(students.items()):
            collector.receive(student, arrivals, dated)
        if sheet:
            remember_class_if_it_fits(course, gradebook, sheet.roster, name)
            remember_entries(course, gradebook, sheet.roster, name)
            collector.compare_due_dates(sheet, dated)
        collector.review()
        collector.ask_for_times()
        arrived = [*reader.unnamed, *(file for theirs in students.values() for file in theirs)]
        digests = sorted({(file.container or file).digest for file in arrived})
        contents = [dated, sorted(entry.path for entry in entries), digests]
        done = Collection(
            _as_typed(name, download, worksheet, lms_has_due_date, zone),
            download=files.digest(repr(contents).encode()),
            worksheet=files.digest(worksheet.read_bytes()) if worksheet else "",
            has_zone=bool(zone),
        )
        log_collection(course, gradebook, name, done)
    return result


def _as_typed(
    name: str, download: Path, worksheet: Path | None, lms_has_due_date: bool, zone: tzinfo | None
) -> str:
    """The command, without the folders of its files."""
    words = ["course", "collect", name, download.name or "."]
    words += ["--worksheet", worksheet.name] if worksheet else []
    words += ["--time-zone", times.zone_name(zone)] if zone else []
    return join([*words, "--lms-has-due-date"] if lms_has_due_date else words)


def _read_sheet(
    course: Course,
    gradebook: Gradebook,
    name: str,
    vendor: Vendor,
    path: Path | None,
    zone: tzinfo | None,
) -> Worksheet | None:
    if not path:
        if zone and not vendor.gives_times:
            raise CourseError(
                f"{vendor.name}'s download has no times, so --worksheet and --time-zone go together"
            )
        return None
    gradebook.update_or_create_assignment(name)  # which is to hold the extensions
    roster = read_worksheet(path, vendor)
    if roster.objection:
        _hold_as_groups(course, gradebook, name, roster.objection)
        raise CourseError(f"{path} is refused, and nothing was collected: {roster.objection}")
    return Worksheet(course, gradebook, name, roster, zone or zone_to_assume(gradebook, name))


def _hold_as_groups(course: Course, gradebook: Gradebook, name: str, objection: str) -> None:
    """What was collected before the worksheet showed it to be the work of groups."""
    where = course, gradebook, name
    for student in (each for each in students_of(*where) if sender(*where, each)):
        history = History(course, gradebook, name, student)
        history.add(MayBeAGroup(f"It may be a group's: {objection}."))
        history.commit()


class _Collector:
    def __init__(
        self, course: Course, gradebook: Gradebook, name: str, vendor: Vendor, result: Collected
    ) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._vendor, self._result = vendor, result
        self._set = course.problem_set(name)
        self._placed: dict[str, Receipt] = {}  # whose work is in this download
        self._other_sets = OtherSets(course, gradebook, name)
        self._concerned: dict[str, Upload] = {}  # whose history it has a bearing on
        self._lacking: dict[str, list[str]] = {}  # the stems that were said to be missing

    def weigh_late_flags(
        self, students: dict[str, list[Arrival]], dated: str, is_confirmed: bool
    ) -> None:
        gradebook, name = self._gradebook, self._name
        uploads = [file.upload for theirs in students.values() for file in theirs]
        note_flags(gradebook, name, uploads, dated, is_confirmed=is_confirmed)
        gradebook.db.commit()
        flags = LateFlags(gradebook, name)
        unclear = [upload for upload in uploads if not (upload.late or flags.show_on_time(upload))]
        if unclear and Course.due_date(gradebook, name):
            remark = f"{flags.doubt(unclear[0])} {how_to_trust_flags(name)}"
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
        claim_early_rows(*where, arrivals[0].upload, self._worksheets)
        placing = Placing(*where, dated)
        placing.take_in(arrivals)
        if self._vendor.gives_times:
            stamp_listed_time(*where)
        if placing.is_new:
            self._result.new.append(student)
        elif any(not file.fault for file in arrivals):
            self._result.unchanged.append(student)
        notes = placing.notes + self._other_sets.note_work(student, arrivals)
        receipt = placing.receipt
        if receipt and (missing := self._missing(receipt)):
            self._lacking[student] = missing
            notes.append(not_handed_in(missing))
        if receipt:
            self._placed[student] = receipt
        self._result.notes += [(label(student, arrivals[0].upload), note) for note in notes]

    def enter_rows(self, sheet: Worksheet, students: dict[str, list[Arrival]], dated: str) -> None:
        """Everyone's, whether their work is in this download, in another, or yet to come."""
        sheet.keep((theirs[0].upload for theirs in students.values()), dated)
        have_work = students_with_work(self._course, self._gradebook, self._name)
        for student in sorted({*have_work, *students}):
            arrivals = students.get(student, [])
            last = last_receipt(self._gradebook, self._name, student)
            if upload := arrivals[0].upload if arrivals else last and last.upload:
                self._concerned[student] = upload
                fault = sheet.enter(student, upload, dated, download_key(dated, arrivals))
                if fault and any(not file.fault for file in arrivals):
                    remark = f"The worksheet gives no time: {fault}."
                    self._result.notes.append((label(student, upload), remark))

    @cached_property
    def _worksheets(self) -> list[KeptWorksheet]:
        return worksheets_of(self._course, self._gradebook, self._name)

    def compare_due_dates(self, sheet: Worksheet, dated: str) -> None:
        gradebook, name = self._gradebook, self._name
        note_late_rows(self._course, gradebook, sheet.roster, name, dated, sheet.zone)
        due = self._course.assignment(gradebook, name).duedate
        for other in other_due_dates(gradebook, name):
            self._result.notes.append(("everyone", doubt_about_due_date(name, due, other)))

    def review(self) -> None:
        """Say what now follows from each student's whole history."""
        present = self._course.students("submitted", self._name)
        by_hand = [each for each in present if not last_receipt(self._gradebook, self._name, each)]
        strays = Strays(self._course, self._gradebook, self._name)
        for student in sorted({*self._concerned, *by_hand}):
            where = self._course, self._gradebook, self._name, student
            upload = self._concerned.get(student)
            notes = list(follow_rows(*where)) if upload else []
            note_work_by_hand(*where)
            self._gradebook.db.commit()
            doubts = Doubts(*where, strays)
            if student in present:
                with suppress(CourseError):  # grading will say what is wrong with the folder
                    listed = doubts.open()
                    notes += [f"{each} {doubts.advice([each])}" for each in reasons_of(listed)]
                    doubts.note_listed(listed, self._lacking.get(student, []))
            else:  # each of their files has been listed as not placed
                doubts.note_listed(doubt for doubt in doubts.open() if doubt.later)
            self._result.notes += [(label(student, upload), note) for note in notes]
        if by_hand:
            reasons = list_contradictions(self._course, self._gradebook, self._name, by_hand)
            self._result.notes += reasons

    def ask_for_times(self) -> None:
        for student, receipt in self._placed.items():
            where = self._course, self._gradebook, self._name, student
            if receipt.upload.late and not time_handed_in(*where):
                remark = (
                    f"{self._vendor.late_flag}. Enter its time with `course handed-in {self._name} "
                    f"{quote(student)} TIME`.{remark_on_unflagged_copy(*where)}"
                )
                self._result.notes.append((label(student, receipt.upload), remark))

    def _missing(self, receipt: Receipt) -> list[str]:
        """The notebooks that carry marks, and that nothing was collected for."""
        return [
            stem
            for stem, form in self._set.forms.items()
            if receipt.pieces and stem not in receipt.pieces
            if any(map(notebooks.points, form.cells))
        ]
