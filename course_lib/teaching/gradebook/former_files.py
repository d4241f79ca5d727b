"""The files that a student had sent under format 1, which kept no history.

Its marks are taken to allow for them all.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import read_grading, write_grading
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.arrivals import Arrival, Unpacker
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

    @classmethod
    def read(cls, gradebook: Gradebook, name: str, student: str) -> Self:
        return cls(**records.read(gradebook, Kind.FORMER_FILES, name, student) or {})

    def include(self, file: Arrival) -> bool:
        """If it was not kept, as when it was too large, only its date can tell."""
        if file_name(file.upload.file) not in self.names.values():
            with suppress(ValueError):
                later_by = datetime.fromisoformat(file.dated) - datetime.fromisoformat(self.dated)
                if later_by <= _ONE_DOWNLOAD:
                    return True
        return file.digest in self.names


def note_former_files(course: Course, gradebook: Gradebook, name: str, student: str) -> None:
    """The caller commits."""
    whose, receipt = (gradebook, name, student), last_receipt(gradebook, name, student)
    kept, folder = course.downloaded(name) / student, course.set_folder("submitted", name, student)
    paths = [path for path in kept.glob("[!.]*-*") if path.suffix != ".time"]
    names = {digest: _as_sent(path.name) for digest, path in _by_digest(paths).items()}
    seen, work = set(_by_digest(list(folder.rglob("[!.]*")))), set()
    beside: list[Arrival] = []
    with suppress(CourseError):  # the set is gone, or is being edited
        problem_set, released = course.problem_set(name), Released(course, gradebook, name)
        if folder.is_dir():
            beside = files_beside(folder, 1, problem_set, released)
        if names.keys() - {receipt and receipt.digest}:
            with open_download(kept) as entries, TemporaryDirectory() as scratch:
                unpacker = Unpacker(problem_set, released, Path(scratch))
                for entry in (each for each in entries if kept / each.path in paths):
                    sent = unpacker.unpack(entry, Upload("", "", "", _as_sent(entry.path)))
                    names |= {file.digest: file_name(file.upload.file) for file in sent}
                    work |= {file.digest for file in sent if file.may_be_other_work}
    former = FormerFiles(names, sorted(work), receipt.dated if receipt else "")
    records.write(gradebook, Kind.FORMER_FILES, name, student, content=asdict(former))
    if grading := read_grading(*whose):
        seen |= {file.digest for file in beside}
        others = sorted(work | {file.digest for file in beside if file.may_be_other_work})
        cells = {key: replace(basis, other_files=others) for key, basis in grading.cells.items()}
        write_grading(*whose, replace(grading, cells=cells, seen=sorted(seen)))


def _by_digest(paths: list[Path]) -> dict[str, Path]:
    found = {}
    for path in paths:
        with suppress(CourseError):  # it is a folder, or too large
            found[files.digest(notebooks.read_bytes(path))] = path
    return found


def _as_sent(kept_name: str) -> str:
    return kept_name.partition("-")[2]
