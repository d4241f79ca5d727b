"""Work on one set that was uploaded to the LMS's assignment for another."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.grading.matching import Matching
from course_lib.teaching.intake.arrivals import Arrival, Unpacker, cells_in, is_too_much
from course_lib.teaching.intake.attempts import identity
from course_lib.teaching.intake.contents import NOTEBOOK, may_hold_work
from course_lib.teaching.intake.folders import kept_name
from course_lib.teaching.intake.released import Released
from course_lib.teaching.lms.download import Entry, open_download
from course_lib.teaching.lms.upload import Upload


@dataclass(frozen=True)
class Misdirected:
    student: str  # their id in the set that it came with
    upload: Upload
    path: str  # within the course
    digest: str  # of the notebook, if that is in a zip
    stem: str
    work: str = ""  # see `Arrival.work`
    answered: list[str] = field(default_factory=list)  # the grade ids

    def is_replaced_by(self, piece: Arrival | None) -> bool:
        """Whether that answers as much, and came later: an LMS's numbers rise across sets."""
        if not piece or piece.upload.lms != self.upload.lms:
            return False
        if piece.answers is not None and not piece.answers.keys() >= set(self.answered):
            return False
        ours, theirs = self.upload.attachment, piece.upload.attachment
        return bool(ours and theirs) and int(ours) < int(theirs)


def read_misdirected(gradebook: Gradebook, name: str) -> list[Misdirected]:
    """The work on the set `name` that came with any other."""
    stored = records.read(gradebook, Kind.MISDIRECTED, name) or []
    return [Misdirected(**each | {"upload": Upload(**each["upload"])}) for each in stored]


class OtherSets:
    """Those besides `name` that students may have. One serves for a whole download."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._no_work: set[str] = set()  # digests, such as of the blanks that everyone has

    def note_work(self, student: str, arrivals: list[Arrival]) -> list[str]:
        """Keep which of a student's files are work on one of them. Returns remarks."""
        remarks, course, gradebook = [], self._course, self._gradebook
        folder = (course.downloaded(self._name) / student).relative_to(course.root)
        ours = {file.digest for file in arrivals if file.answers is not None}
        ours.update(digest for file in arrivals for digest in file.inside)
        uploads = (file.container or file for file in arrivals)  # a zip may have any set's folder
        for file in {identity(file): file for file in uploads}.values():
            path = (folder / kept_name(file.upload.file, file.digest)).as_posix()
            for other, work in self._work_in(file, ours):
                answered = sorted(work.answers or {})
                found = Misdirected(
                    student, file.upload, path, work.digest, work.stem, work.work, answered
                )
                if found not in (known := read_misdirected(gradebook, other)):
                    content = [asdict(each) for each in [*known, found]]
                    records.write(gradebook, Kind.MISDIRECTED, other, content=content)
                    gradebook.db.commit()
                remarks.append(f"{work.upload.file!r} is work on {other}, and may hold that mark.")
        return list(dict.fromkeys(remarks))

    def _work_in(self, file: Arrival, ours: set[str]) -> Iterator[tuple[str, Arrival]]:
        for upload, content in _notebooks_in(file):
            digest = files.digest(content)
            if digest in ours or digest in self._no_work:
                continue
            if not (found := list(self._as_work(upload, content))):
                self._no_work.add(digest)
            yield from found

    def _as_work(self, upload: Upload, content: bytes) -> Iterator[tuple[str, Arrival]]:
        if not (cells := cells_in(content)):
            return
        entry = Entry("", len(content), "", False, lambda: content)
        for outline, released in self._sets:
            if any(Matching(form, cells).is_of_this_set() for form in outline.forms.values()):
                with TemporaryDirectory() as scratch:
                    theirs = Unpacker(outline, released, Path(scratch)).unpack(entry, upload)
                yield from ((outline.name, work) for work in theirs if work.answers)

    @cached_property
    def _sets(self) -> list[tuple[Outline, Released]]:
        course, gradebook, found = self._course, self._gradebook, []
        for name in (each for each in course.sets() if each != self._name):
            is_recorded = records.read(gradebook, Kind.EDITIONS, name)
            if is_recorded or course.set_folder("release", name).is_dir():
                with suppress(CourseError):  # a faulty set holds up no other
                    outline = Outline.of(course.problem_set(name))
                    found.append((outline, Released(course, gradebook, name)))
        return found


def _notebooks_in(file: Arrival) -> Iterator[tuple[Upload, bytes]]:
    """The file, if it is named as a notebook; or those in it, if it is a zip."""
    if not file.unpacked or file.is_data:
        return
    if NOTEBOOK.search(file.upload.file):
        yield file.upload, file.unpacked.read_bytes()
    elif file.upload.file.lower().endswith(".zip"):
        with suppress(CourseError), open_download(file.unpacked) as entries:
            theirs = may_hold_work([e for e in entries if NOTEBOOK.search(e.path)], given=())
            for entry in [] if is_too_much(theirs) else theirs:
                with suppress(CourseError):
                    upload = replace(file.upload, file=f"{file.upload.file}/{entry.path}")
                    yield upload, entry.read()
