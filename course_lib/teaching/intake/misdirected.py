"""Work on one set that was uploaded to the LMS's assignment for another."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.arrivals import Arrival, Unpacker
from course_lib.teaching.intake.attempts import identity
from course_lib.teaching.intake.contents import NOTEBOOK, is_archive
from course_lib.teaching.intake.folders import kept_name
from course_lib.teaching.intake.receipts import Receipt
from course_lib.teaching.intake.released import Released
from course_lib.teaching.lms.download import Entry
from course_lib.teaching.lms.upload import Upload


@dataclass(frozen=True)
class Misdirected:
    student: str  # their id in the set that it came with
    upload: Upload
    path: str  # within the course
    digest: str  # of the notebook, if that is in a zip
    stem: str
    work: str = ""  # see `Arrival.work`

    def is_before(self, piece: Receipt | None) -> bool:
        """Whether the LMS shows that. Its numbers rise from one assignment to the next."""
        if not piece or piece.upload.lms != self.upload.lms:
            return False
        ours, theirs = self.upload.attachment, piece.upload.attachment
        return bool(ours and theirs) and int(ours) < int(theirs)


def read_misdirected(gradebook: Gradebook, name: str) -> list[Misdirected]:
    """The work on the set `name` that came with any other."""
    stored = records.read(gradebook, Kind.MISDIRECTED, name) or []
    return [Misdirected(**each | {"upload": Upload(**each["upload"])}) for each in stored]


def note_misdirected(
    course: Course, gradebook: Gradebook, name: str, student: str, arrivals: list[Arrival]
) -> list[str]:
    """Keep which of a student's files for the set `name` are work on another. Returns remarks."""
    remarks = []
    folder = (course.downloaded(name) / student).relative_to(course.root)
    uploads = (file.container or file for file in arrivals)  # a zip may have any set's folder
    for file in {identity(file): file for file in uploads}.values():
        path = (folder / kept_name(file.upload.file, file.digest)).as_posix()
        for other, work in _as_work_on_others(course, gradebook, name, file):
            found = Misdirected(student, file.upload, path, work.digest, work.stem, work.work)
            if found not in (known := read_misdirected(gradebook, other)):
                content = [asdict(each) for each in [*known, found]]
                records.write(gradebook, Kind.MISDIRECTED, other, content=content)
                gradebook.db.commit()
            remarks.append(f"{work.upload.file!r} is work on {other}, and may hold that mark.")
    return list(dict.fromkeys(remarks))


def _as_work_on_others(
    course: Course, gradebook: Gradebook, name: str, file: Arrival
) -> Iterator[tuple[str, Arrival]]:
    may_be_work = NOTEBOOK.search(file.upload.file) or is_archive(file.upload.file)
    if not (may_be_work and file.unpacked) or file.answers is not None or file.is_data:
        return
    entry = Entry("", file.unpacked.stat().st_size, "", False, file.unpacked.read_bytes)
    for other in (each for each in course.sets() if each != name):
        # A faulty set holds up no other.
        with suppress(CourseError), TemporaryDirectory() as scratch:
            released = Released(gradebook, other)
            unpacker = Unpacker(course.problem_set(other), released, Path(scratch))
            theirs = unpacker.unpack(entry, file.upload)
            yield from ((other, work) for work in theirs if work.answers or work.inside)
