"""A student's files that may hold an answer beside the notebooks, as a scan may.

A mark that is given by hand is given to these too, so one that arrives later holds it, unless it
is full marks and no file is replaced.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import (
    Basis,
    Grading,
    Outdated,
    is_marked_by_hand,
    read_grading,
    write_grading,
)
from course_lib.teaching.gradebook.former_files import FormerFiles
from course_lib.teaching.gradebook.marks import grades_of, is_unmarked_blank
from course_lib.teaching.gradebook.outlines import kept_outline
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.arrivals import Arrival, own_files
from course_lib.teaching.intake.folders import tag
from course_lib.teaching.intake.history import Download, FoundBeside, History, latest_files
from course_lib.teaching.intake.other_files import files_beside
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.submitted import submitted_notebooks


@dataclass(frozen=True)
class _Files:
    present: list[Arrival]  # those in the folder, and the latest upload of each name since format 1
    own: list[Arrival]  # those of them to which an answer may point
    latest: list[Arrival]  # the other work in the last download that had any
    current: list[str]  # the digests of that, and of the other work in the folder

    def new_to(self, grading: Grading) -> list[Arrival]:
        """Those that were never there, and those that had been replaced and are sent again.

        A file that was there is not new, even if the set has since dropped its own copy of it.
        """
        seen, then = {*grading.seen, *grading.files}, grading.other_work.get("other_files", [])
        new = [file for file in self.own if file.digest not in seen]
        again = [file for file in self.latest if file.digest not in {*then, *grading.files}]
        return list({file.digest: file for file in new + again}.values())


class OtherWork:
    """That of one student on the set `name`."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str, student: str) -> None:
        self._course, self._gradebook, self._name, self._student = course, gradebook, name, student
        self._whose = gradebook, name, student
        self._set = course.set_if_present(name) or kept_outline(gradebook, name)

    def digests(self) -> set[str]:
        own = {file.digest for file in self._own_files().own}
        return own.union(FormerFiles.read(*self._whose).work)

    def doubt(self, grading: Grading, waived: Collection[str]) -> str:
        """Why marks must wait until what has arrived is noted, or a blank is marked; or ""."""
        grades = grades_of(self._gradebook.find_submission(self._name, self._student))
        counting = {key: g for key, g in grades.items() if g.extra_credit or key not in waived}
        has_marks = any(map(is_marked_by_hand, counting.values()))
        if has_marks and (new := self._files().new_to(grading)):
            return (
                f"Marks that were given by hand may not allow for {new[-1].upload.file!r}: run "
                f"`course grade {self._name}`, and look at them again."
            )
        for key, basis in grading.cells.items():
            if not basis.is_test and key not in waived and is_unmarked_blank(grades[key]):
                return self._about_a_blank(key, grading)
        return ""

    def _about_a_blank(self, key: str, grading: Grading) -> str:
        """It may be in a partner's file that is not yet noted. `Doubts` covers their own."""
        for files in self._partners_files():
            for file in (each for each in files.new_to(grading) if not each.is_data):
                return (
                    f"{key!r} is blank, and may be in a partner's {file.upload.file!r}: mark it, "
                    f"after `course grade {self._name}`."
                )
        return ""

    def note(self, unseen: Sequence[Arrival] = ()) -> None:
        """Hold the marks that were given without what has arrived since. The caller commits.

        The `unseen` files are such too, though they came under format 1.
        """
        if not (grading := read_grading(*self._whose)):
            return
        files = self._files()
        if new := files.new_to(grading):
            self._note_times({f.digest for f in new if not f.upload.lms})
        if new or unseen:
            grading = self._with_arrivals(grading, [*unseen, *new], files.current)
        seen = sorted({*grading.files, *(file.digest for file in files.present)})
        write_grading(*self._whose, replace(grading, seen=seen))

    def _with_arrivals(self, grading: Grading, new: list[Arrival], current: list[str]) -> Grading:
        names = [[file.upload.file, tag(file.digest)] for file in new]
        cells = {
            key: replace(basis, arrived=[*basis.arrived, *names], other_files=current)
            for key, basis in grading.cells.items()
        }
        return replace(grading, cells=cells, outdated=self._outdated(grading, cells))

    def _outdated(self, grading: Grading, cells: dict[str, Basis]) -> dict[str, Outdated]:
        """Flags each mark that does not stand on the new basis of its cell."""
        outdated, submission = dict(grading.outdated), Course.submission(*self._whose)
        for key, grade in grades_of(submission).items() if submission else ():
            then, now = grading.basis_of(grade), cells.get(key)
            stands = then and now and then.is_still(now, grade.manual_score)
            if is_marked_by_hand(grade) and not stands:
                outdated[key] = Outdated.of(grade, then)
                grade.needs_manual_grade = True
        return outdated

    def _note_times(self, digests: Collection[str]) -> None:
        """Nothing else shows when a file came that was put in the folder by hand."""
        folder = self._course.set_folder("submitted", self._name, self._student)
        for file in (each for each in self._in_the_folder() if each.digest in digests):
            when = times.last_changed(folder / (file.container or file).upload.file)
            found = FoundBeside(file.digest, file.upload.file, when.isoformat())
            History(self._course, *self._whose).add(found)

    def _files(self) -> _Files:
        """With those of any partners over whose work this was chosen."""
        each = [self._own_files(), *self._partners_files()]
        return _Files(
            [file for files in each for file in files.present],
            [file for files in each for file in files.own],
            [file for files in each for file in files.latest],
            sorted({digest for files in each for digest in files.current}),
        )

    def _partners_files(self) -> list[_Files]:
        where = self._course, self._gradebook, self._name
        partners = records.read(self._gradebook, Kind.CHOSEN, self._name, self._student) or {}
        return [OtherWork(*where, partner)._own_files() for partner in partners]

    def _own_files(self) -> _Files:
        downloads = History(self._course, *self._whose).of(Download)
        former, beside = FormerFiles.read(*self._whose), self._in_the_folder()
        uploaded = [
            file
            for download in downloads
            for file in download.files
            if not any(download.is_before(each) and _replaces(each, file) for each in downloads)
            if not former.include(file)
        ]
        own = own_files([*(file for each in downloads for file in each.files), *beside])
        # A scan may replace a scan, but data or a changed file of the set does not.
        scans = latest_files(downloads, {file.digest for file in own if file.may_be_other_work})
        rest = latest_files(downloads, {file.digest for file in own if not file.may_be_other_work})
        digests = {file.digest for file in own}
        current = {file.digest for file in scans} or set(former.work)
        current |= {file.digest for file in rest + beside if file.digest in digests}
        has_replaced = any(file.digest in digests for file in uploaded)
        present = uploaded + beside
        return _Files(
            present,
            [file for file in present if file.digest in digests],
            scans + rest if has_replaced else [],
            sorted(current),
        )

    def _in_the_folder(self) -> list[Arrival]:
        folder = self._course.set_folder("submitted", self._name, self._student)
        if not self._set or not folder.is_dir():
            return []
        graded = submitted_notebooks(self._course, self._name, self._student, self._set)
        released = Released(self._course, self._gradebook, self._name)
        return files_beside(folder, len(graded), self._set, released)


def _replaces(download: Download, file: Arrival) -> bool:
    return any(each.upload.file == file.upload.file for each in download.files)
