"""The files that a student had sent under format 1, which kept no history.

Its marks are taken to allow for them all, unless one came after the gradebook last changed.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import read_grading, write_grading
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.arrivals import Arrival, Unpacker, own_files
from course_lib.teaching.intake.folders import tag
from course_lib.teaching.intake.other_files import files_beside
from course_lib.teaching.intake.receipts import last_receipt
from course_lib.teaching.intake.released import Released
from course_lib.teaching.lms.download import open_download
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import file_name

_ONE_DOWNLOAD = timedelta(minutes=1)  # within which a student's files are all dated


@dataclass(frozen=True)
class FormerFiles:
    """Those that were collected."""

    names: dict[str, str] = field(default_factory=dict)  # by digest
    work: list[str] = field(default_factory=list)  # the digests of those that may be other work
    dated: str = ""  # the notebook's date in its download
    #: The name and tag of each in `work`, for a marker to read, unless the mark was final.
    unread: list[list[str]] = field(default_factory=list)

    @classmethod
    def read(cls, gradebook: Gradebook, name: str, student: str) -> Self:
        return cls(**records.read(gradebook, Kind.FORMER_FILES, name, student) or {})

    @property
    def other_work(self) -> dict[str, Any]:
        """As that of a `Grading`, for work that is graded for the first time."""
        return dict(arrived=self.unread, other_files=self.work)

    def include(self, file: Arrival) -> bool:
        """If it was not kept, as when it was too large, only its date can tell."""
        if file_name(file.upload.file) not in self.names.values():
            with suppress(ValueError):
                later_by = datetime.fromisoformat(file.dated) - datetime.fromisoformat(self.dated)
                if later_by <= _ONE_DOWNLOAD:
                    return True
        return file.digest in self.names


def note_former_files(
    course: Course,
    gradebook: Gradebook,
    name: str,
    student: str,
    last_marked: float,
    is_final: bool,
) -> list[Arrival]:
    """Returns those that surely came after every mark. The caller commits.

    `last_marked` is the time at which the gradebook's file was last changed.
    """
    whose, receipt = (gradebook, name, student), last_receipt(gradebook, name, student)
    kept, folder = course.downloaded(name) / student, course.set_folder("submitted", name, student)
    paths = [path for path in kept.glob("[!.]*-*") if path.suffix != ".time"]
    names = {digest: _as_sent(path.name) for digest, path in _by_digest(paths).items()}
    seen = set(_by_digest(list(folder.rglob("[!.]*"))))
    beside: list[Arrival] = []
    sent: list[Arrival] = []
    early: set[str] = set()
    with suppress(CourseError):  # the set is gone, or is being edited
        problem_set, released = course.problem_set(name), Released(course, gradebook, name)
        if folder.is_dir():
            beside = files_beside(folder, 1, problem_set, released)
        if names.keys() - {receipt and receipt.digest}:
            # Copying a folder may give its files new times, but then much the same ones.
            first = min(path.stat().st_mtime for path in paths)
            limit = max(last_marked, first) + _ONE_DOWNLOAD.total_seconds()
            with open_download(kept) as entries, TemporaryDirectory() as scratch:
                unpacker = Unpacker(problem_set, released, Path(scratch))
                for entry in (each for each in entries if kept / each.path in paths):
                    inside = unpacker.unpack(entry, Upload("", "", "", _as_sent(entry.path)))
                    sent += inside
                    if (kept / entry.path).stat().st_mtime <= limit:
                        early |= {file.digest for file in inside}
    names |= {file.digest: file_name(file.upload.file) for file in sent}
    work = {file.digest: file for file in own_files(sent)}
    unread = [] if is_final else [[file.upload.file, tag(d)] for d, file in work.items()]
    former = FormerFiles(names, sorted(work), receipt.dated if receipt else "", unread)
    records.write(gradebook, Kind.FORMER_FILES, name, student, content=asdict(former))
    if not (grading := read_grading(*whose)):
        return []
    seen |= {file.digest for file in beside}
    late = {d: file for d, file in work.items() if d not in early | seen and not file.is_data}
    others = sorted({*work, *(file.digest for file in own_files(beside))} - late.keys())
    cells = {
        key: replace(basis, arrived=unread, other_files=others)
        for key, basis in grading.cells.items()
    }
    write_grading(*whose, replace(grading, cells=cells, seen=sorted(seen)))
    return list(late.values())


def _by_digest(paths: list[Path]) -> dict[str, Path]:
    found = {}
    for path in paths:
        with suppress(CourseError):  # it is a folder, or too large
            found[files.digest(notebooks.read_bytes(path))] = path
    return found


def _as_sent(kept_name: str) -> str:
    return kept_name.partition("-")[2]
