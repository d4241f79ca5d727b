"""Reading a download: which vendor's it is, whose each file is, and whether it is of the set.

Nothing is written to the course.
"""

from collections import defaultdict
from pathlib import Path

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.arrivals import Arrival, Unpacker
from course_lib.teaching.intake.collected import Collected
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.intake.released import Released
from course_lib.teaching.lms.download import Entry
from course_lib.teaching.lms.interface import Vendor
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import vendor_of_download

_KEPT = "; it is kept in downloaded/"


def students_with_work(course: Course, gradebook: Gradebook, name: str) -> set[str]:
    collected = records.students_with(gradebook, Kind.RECEIPT, name)
    return {*course.students("submitted", name), *collected}


class Reader:
    """Of the download at `path`, for the set `name`. What it leaves out goes in the `result`.

    `unpack` fills `unnamed` with the files whose names do not say whose they are.
    """

    def __init__(self, name: str, path: Path, entries: list[Entry], result: Collected) -> None:
        self._name, self._path, self._result = name, path, result
        self.unnamed: list[Arrival] = []
        if not (entries := self._worth_reading(entries)):
            raise self._nothing_to_collect()
        self.vendor = vendor = self._choose_vendor(entries)
        self._entries = [
            e for e in entries if vendor.fits(e.parts) or e.parts[-1] not in vendor.own_files
        ]

    @property
    def dated(self) -> str:
        return max(entry.dated for entry in self._entries)

    def unpack(
        self, course: Course, gradebook: Gradebook, scratch: Path
    ) -> dict[str, list[Arrival]]:
        """The files of each student."""
        have_work = students_with_work(course, gradebook, self._name)
        senders = {s: who for s in have_work if (who := sender(course, gradebook, self._name, s))}
        # A name may change between downloads, and the id that it was filed under must not.
        known = {(who.lms, who.id): student for student, who in senders.items()}
        released = Released(course, gradebook, self._name)
        unpacker = Unpacker(course.problem_set(self._name), released, scratch)
        students: dict[str, list[Arrival]] = defaultdict(list)
        for entry in self._entries:
            if arrivals := self._unpack_one(entry, unpacker):
                who = arrivals[0].upload
                student = known.setdefault((who.lms, who.id), self.vendor.student_id(who))
                students[student] += arrivals
        names = set() if self.vendor.ids_last_all_term else {who.name for who in senders.values()}
        if not _is_of_this_set(students, have_work, names):
            raise self._nothing_to_collect()
        return students

    def _worth_reading(self, entries: list[Entry]) -> list[Entry]:
        kept = []
        for entry in entries:
            if entry.points_outside:
                why = "it is a link, or points outside the folder"
                self._result.refused.append((repr(entry.path), why))
            elif entry.parts and not entry.is_litter:
                kept.append(entry)
        return kept

    def _choose_vendor(self, entries: list[Entry]) -> Vendor:
        try:
            return vendor_of_download([entry.parts for entry in entries])
        except CourseError as error:
            raise CourseError(
                f"{self._path} is refused, and nothing was collected: {error}; see docs/lms.md"
            ) from error

    def _unpack_one(self, entry: Entry, unpacker: Unpacker) -> list[Arrival]:
        try:
            if not self.vendor.fits(entry.parts):
                raise CourseError(
                    f"its name is not {self.vendor.name}'s, so it does not say whose it is"
                )
            upload = self.vendor.identify(entry.parts)
        except CourseError as error:
            self._result.unplaced.append((repr(entry.path), str(error)))
            self.unnamed += unpacker.unpack(entry, Upload("", "", "", entry.path))
            return []
        file, *more = unpacker.unpack(entry, upload)
        if file.fault and not (file.is_data and file.unpacked):
            kept = _KEPT if file.unpacked else ""
            self._result.unplaced.append((repr(entry.path), file.fault + kept))
        return [file, *more]

    def _nothing_to_collect(self) -> CourseError:
        reasons = self._result.refused + self._result.unplaced
        example = "; for instance, {}: {}".format(*reasons[0]) if reasons else ""
        return CourseError(
            f"{self._path} holds no notebook of {self._name} to collect, or is mostly another set's"
            + example.removesuffix(_KEPT)
        )


def _is_of_this_set(
    students: dict[str, list[Arrival]], have_work: set[str], names: set[str]
) -> bool:
    """Another set's download must not pass for later uploads, and hold everyone's mark.

    The `names` have work already, so under another number they show another assignment.
    """
    with_attempts = {s for s, theirs in students.items() if any(not f.fault for f in theirs)}
    with_notebooks = {s for s, theirs in students.items() if any(map(_is_notebook, theirs))}
    if len(with_notebooks - with_attempts) > max(len(with_attempts), 1):
        return False
    if with_attempts or have_work & students.keys():
        return True
    # Files that are no attempts, such as PDFs, may be more students' work on this set.
    files = [file for theirs in students.values() for file in theirs]
    if not have_work or any(file.upload.name in names for file in files):
        return False
    return any(file.is_unreadable_notebook or not _is_notebook(file) for file in files)


def _is_notebook(file: Arrival) -> bool:
    return file.upload.file.lower().endswith(".ipynb")
