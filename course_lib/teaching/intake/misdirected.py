"""Work on one set that was uploaded to the LMS's assignment for another, or submitted with it."""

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
from course_lib.teaching.intake.elsewhere import may_be_work, sets_named
from course_lib.teaching.intake.folders import kept_name
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.unnamed import note_unnamed
from course_lib.teaching.lms.download import Entry, open_download
from course_lib.teaching.lms.upload import Upload


@dataclass(frozen=True)
class Misdirected:
    student: str  # their id in the set that it came with
    upload: Upload
    path: str  # within the course, or in nbgrader's exchange
    digest: str  # of the notebook, if that is in a zip
    stem: str
    work: str = ""  # see `Arrival.work`
    answered: list[str] = field(default_factory=list)  # the grade ids
    sent: str = ""  # in UTC, if it came through the exchange

    def is_replaced_by(self, piece: Arrival | None) -> bool:
        """Whether that answers as much, and came later: an LMS's numbers rise across sets."""
        if not piece or piece.upload.lms != self.upload.lms:
            return False
        if piece.answers is not None and not piece.answers.keys() >= set(self.answered):
            return False
        if self.sent:
            return self.sent < piece.dated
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
        self._names = {name, *course.sets(), *(each.name for each in gradebook.assignments)}
        #: Digests, such as of the blanks that everyone has, each with the sets that its path named.
        self._no_work: set[tuple[str, frozenset[str]]] = set()

    def note_work(
        self, student: str, arrivals: list[Arrival], place: Path | None = None, sent: str = ""
    ) -> list[str]:
        """Keep which of a student's files are work on one of them. Returns remarks.

        They are in `downloaded/`, or in a `place` in the exchange, with the time `sent`.
        """
        remarks, course, gradebook = [], self._course, self._gradebook
        folder = (course.downloaded(self._name) / student).relative_to(course.root)
        for file, other, work in self._work_among(arrivals):
            kept = folder / kept_name(file.upload.file, file.digest)
            path = (place / file.upload.file if place else kept).as_posix()
            answered = sorted(work.answers or {})
            found = Misdirected(
                student, file.upload, path, work.digest, work.stem, work.work, answered, sent
            )
            if found not in (known := read_misdirected(gradebook, other)):
                content = [asdict(each) for each in [*known, found]]
                records.write(gradebook, Kind.MISDIRECTED, other, content=content)
                gradebook.db.commit()
            what = f"{'is' if work.answers else 'may be'} work on {other}"
            remarks.append(f"{work.upload.file!r} {what}, and may hold that mark.")
        return list(dict.fromkeys(remarks))

    def note_unnamed(self, arrivals: list[Arrival]) -> None:
        """The same, for files whose names do not say whose they are."""
        for _, other, work in self._work_among(arrivals):
            note_unnamed(self._gradebook, other, [work])

    def _work_among(self, arrivals: list[Arrival]) -> Iterator[tuple[Arrival, str, Arrival]]:
        """Each upload that has some, the set, and the file as that set reads it."""
        ours = {file.digest for file in arrivals if file.answers is not None}
        ours.update(file.digest for file in arrivals if file.is_data or file.changed)
        ours.update(digest for file in arrivals for digest in file.inside)
        uploads = (file.container or file for file in arrivals)  # a zip may have any set's folder
        for file in {identity(file): file for file in uploads}.values():
            if not file.unpacked:  # so only its name tells
                unread = (outline.name for outline, _ in self._sets)
                yield from ((file, name, file) for name in unread if self._may_be_work(file, name))
            for upload, content in _files_in(file):
                names = sets_named(f"{self._name}/{upload.file}", self._names) - {self._name}
                digest = files.digest(content)
                if digest in ours or (digest, names) in self._no_work:
                    continue
                if not (found := list(self._as_work(upload, content, names))):
                    self._no_work.add((digest, names))
                yield from ((file, other, work) for other, work in found)

    def _as_work(
        self, upload: Upload, content: bytes, names: frozenset[str]
    ) -> Iterator[tuple[str, Arrival]]:
        """It is read for each set that has its cells, or whose name is among those in its path."""
        cells = cells_in(content) if NOTEBOOK.search(upload.file) else None
        entry = Entry("", len(content), "", False, lambda: content)
        for outline, released in self._sets if names or cells else []:
            name, forms = outline.name, outline.forms.values()
            if name in names or (cells and any(Matching(f, cells).is_of_this_set() for f in forms)):
                with TemporaryDirectory() as scratch:
                    theirs = Unpacker(outline, released, Path(scratch)).unpack(entry, upload)
                yield from ((name, work) for work in theirs if self._may_be_work(work, name))

    def _may_be_work(self, file: Arrival, name: str) -> bool:
        return may_be_work(file, name, self._name, self._names)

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


def _files_in(file: Arrival) -> Iterator[tuple[Upload, bytes]]:
    """What may be work in it, if it is a zip that can be unpacked; or else the file itself."""
    if not file.unpacked or file.is_data:
        return
    if file.upload.file.lower().endswith(".zip"):
        with suppress(CourseError), open_download(file.unpacked) as entries:
            theirs = may_hold_work([e for e in entries if NOTEBOOK.search(e.path)], given=())
            rest = [e for e in may_hold_work(entries, given=()) if not NOTEBOOK.search(e.path)]
            for entry in (e for some in (theirs, rest) if not is_too_much(some) for e in some):
                with suppress(CourseError):
                    upload = replace(file.upload, file=f"{file.upload.file}/{entry.path}")
                    yield upload, entry.read()
            if not (is_too_much(theirs) or is_too_much(rest)):
                return
    yield file.upload, file.unpacked.read_bytes()
