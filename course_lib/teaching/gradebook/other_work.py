"""A student's files that may hold an answer beside the notebooks, as a scan may.

A mark that is given by hand is given to these too, so one that arrives later holds it.
"""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import (
    Grading,
    Outdated,
    is_marked_by_hand,
    read_grading,
    write_grading,
)
from course_lib.teaching.gradebook.former_files import FormerFiles
from course_lib.teaching.gradebook.marks import grades_of
from course_lib.teaching.gradebook.outlines import kept_outline
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.folders import tag
from course_lib.teaching.intake.history import Download, FoundBeside, History
from course_lib.teaching.intake.other_files import files_beside
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.submitted import submitted_notebooks


class OtherWork:
    """That of one student on the set `name`."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str, student: str) -> None:
        self._course, self._gradebook, self._name, self._student = course, gradebook, name, student
        self._whose = gradebook, name, student
        self._set = course.set_if_present(name) or kept_outline(gradebook, name)

    def digests(self) -> set[str]:
        own = {file.digest for file in self._files() if file.may_be_other_work}
        return own.union(FormerFiles.read(*self._whose).work)

    def doubt(self, grading: Grading, waived: Collection[str]) -> str:
        """Why marks must wait until what has arrived is noted, or ""."""
        grades = grades_of(self._gradebook.find_submission(self._name, self._student)).items()
        if not any(is_marked_by_hand(g) and (g.extra_credit or k not in waived) for k, g in grades):
            return ""
        if not (new := _new(self._files(), grading)):
            return ""
        return (
            f"Marks that were given by hand may not allow for {new[-1].upload.file!r}: run "
            f"`course grade {self._name}`, and look at them again."
        )

    def note(self) -> None:
        """Hold the marks that were given without what has arrived since. The caller commits."""
        if not (grading := read_grading(*self._whose)):
            return
        present = self._files()
        self._note_times(_new(present, grading))
        if new := [[file.upload.file, tag(file.digest)] for file in _new(present, grading)]:
            outdated = dict(grading.outdated)
            submission = Course.submission(*self._whose)
            for key, grade in grades_of(submission).items() if submission else ():
                if is_marked_by_hand(grade):
                    outdated[key] = Outdated.of(grade, grading.basis_of(grade))
                    grade.needs_manual_grade = True
            cells = {k: replace(b, arrived=[*b.arrived, *new]) for k, b in grading.cells.items()}
            grading = replace(grading, cells=cells, outdated=outdated)
        seen = sorted({*grading.files, *(file.digest for file in present)})
        write_grading(*self._whose, replace(grading, seen=seen))

    def _note_times(self, new: list[Arrival]) -> None:
        """Nothing else shows when a file came that was put in the folder by hand."""
        folder = self._course.set_folder("submitted", self._name, self._student)
        for file in (each for each in new if not each.upload.lms):
            saved = (folder / (file.container or file).upload.file).stat().st_mtime
            when = min(times.stored(datetime.fromtimestamp(saved, UTC)), times.now())
            found = FoundBeside(file.digest, file.upload.file, when.isoformat())
            History(self._course, *self._whose).add(found)

    def _files(self) -> list[Arrival]:
        """Those in the folder, and the latest upload of each name since format 1."""
        downloads = History(self._course, *self._whose).of(Download)
        former = FormerFiles.read(*self._whose)
        found = [
            file
            for download in downloads
            for file in download.files
            if not any(download.is_before(each) and _replaces(each, file) for each in downloads)
            if not former.include(file)
        ]
        folder = self._course.set_folder("submitted", self._name, self._student)
        if self._set and folder.is_dir():
            graded = submitted_notebooks(self._course, self._name, self._student, self._set)
            found += files_beside(
                folder, len(graded), self._set, Released(self._course, self._gradebook, self._name)
            )
        return found


def _new(present: list[Arrival], grading: Grading) -> list[Arrival]:
    """A file that was there is not new, even if the set has since dropped its own copy of it."""
    seen = {*grading.seen, *grading.files}
    return list(
        {f.digest: f for f in present if f.may_be_other_work and f.digest not in seen}.values()
    )


def _replaces(download: Download, file: Arrival) -> bool:
    return any(each.upload.file == file.upload.file for each in download.files)
