"""Everything that has been learnt of one student's work on one set. Facts are only ever added.

Holds, times and extensions are worked out from the whole history, so they do not depend on the
order in which downloads were collected, or on how often.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, TypeVar

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake import attempts
from course_lib.teaching.intake.arrivals import Arrival, own_files
from course_lib.teaching.intake.receipts import Receipt
from course_lib.teaching.lms.upload import Upload


class Dated:
    """What is known of when a download was made."""

    dated: str  # the latest date in its zip, or "" for a folder
    collected: str  # for the first time, in UTC

    @property
    def made_by(self) -> datetime:
        """It was downloaded no later than this, in UTC."""
        return attempts.latest_time(self.dated, datetime.fromisoformat(self.collected))

    def is_before(self, other: "Dated") -> bool:
        if self.dated and other.dated and self.dated != other.dated:
            return self.dated < other.dated
        return self.collected < other.collected


@dataclass(frozen=True)
class Download(Dated):
    """The student's files in one download."""

    dated: str
    files: list[Arrival]
    collected: str = field(compare=False)
    #: For each stem, a name for that notebook which outlasts any renaming in the set.
    notebooks: dict[str, str] = field(compare=False)
    found: str = field(default="", compare=False)  # the digest of what `submitted/` then held

    @property
    def key(self) -> str:
        return download_key(self.dated, self.files)

    def attempts_at(self, notebook: str) -> list[Arrival]:
        """The one to grade comes last."""
        tries = (f for f in self.files if not f.fault and self.notebooks[f.stem] == notebook)
        return sorted(tries, key=attempts.rank)

    def find(self, wanted: Arrival | Receipt) -> Arrival | None:
        return next((file for file in self.files if attempts.is_same(file, wanted)), None)

    def receipt(self, file: Arrival) -> Receipt:
        return Receipt(
            file.upload, file.digest, file.dated, self.collected, seen=self.made_by.isoformat()
        )


def own_uploads(downloads: list[Download]) -> set[str]:
    """The digests of the `own_files` in them."""
    return {file.digest for file in own_files([f for each in downloads for f in each.files])}


def has_other_work_since(
    downloads: list[Download], when: datetime, in_hand: Iterable[str] = ()
) -> bool:
    """Whether a file that may add to the notebooks was first collected after then, in UTC.

    `in_hand` are the digests of files that had come another way.
    """
    old, new = set(in_hand), set[str]()
    for download in downloads:
        digests = new if datetime.fromisoformat(download.collected) > when else old
        digests.update(file.digest for file in download.files)
    return bool((new - old) & own_uploads(downloads))


def latest_files(downloads: list[Download], digests: Collection[str]) -> list[Arrival]:
    """Of the files with these digests, those in the last download that had any."""
    having = [each for each in downloads if any(file.digest in digests for file in each.files)]
    last = (each for each in having if not any(map(each.is_before, having)))
    return [file for download in last for file in download.files if file.digest in digests]


def download_key(dated: str, arrivals: list[Arrival]) -> str:
    uploads = sorted((file.digest, file.upload.attachment) for file in arrivals)
    return files.digest(repr([dated, uploads]).encode())


@dataclass(frozen=True)
class WorksheetRow:
    """The student's row in one worksheet. Its times are on the LMS's clock, or "" for none."""

    dated: str  # the date of the download that it came with
    download: str  # and the key of the student's files in that
    modified: str
    until: str | None  # the end of an extension; None if it cannot be read
    state: str  # a sentence, if the work does not count as handed in
    gives_time: bool
    zone: str
    collected: str = field(compare=False)
    may_be_due_date: bool = False  # `until` may be the LMS's ordinary due date, and no extension
    unread: str = ""  # the extension as the row has it, if `until` is None

    def is_read_as(self, other: "WorksheetRow") -> bool:
        """Whether they are one row, whichever of the student's files came with it."""
        return replace(self, download=other.download) == other


@dataclass(frozen=True)
class MayBeAGroup:
    reason: str


@dataclass(frozen=True)
class PutInByHand:
    """A notebook was found in `submitted/` that is not the one collected."""

    stem: str
    digest: str
    time: str = field(compare=False)  # of its last change, in UTC; "" if it was given a time


@dataclass(frozen=True)
class Stamped:
    """timestamp.txt has held this time, for the notebooks with these digests."""

    time: str
    files: list[str]
    by_hand: bool = True  # or else it came from the worksheets


@dataclass(frozen=True)
class ThroughExchange:
    """nbgrader's exchange has a submission of this `time`, with files of these digests."""

    time: str
    files: list[str]
    other_work: dict[str, str] = field(compare=False)  # the names of scans and the like, by digest
    collected: str = field(compare=False)  # for the first time, in UTC


@dataclass(frozen=True)
class FoundBeside:
    """A file that may be work, such as a scan, has been in `submitted/` since this `time`."""

    digest: str
    name: str = field(compare=False)
    time: str = field(compare=False)


@dataclass(frozen=True)
class Accepted:
    """The instructor let the `work` stand, despite the doubts with these `subjects`."""

    time: str
    work: str
    subjects: list[str]


@dataclass(frozen=True)
class Shown:
    """A command has told the instructor of this doubt about the `work`."""

    work: str
    subject: str
    is_of_exported_row: bool = False  # if so, the history has nothing else of it
    reason: str = ""  # and this is what was said


Fact = (
    Download
    | WorksheetRow
    | MayBeAGroup
    | PutInByHand
    | Stamped
    | ThroughExchange
    | FoundBeside
    | Accepted
    | Shown
)
_KINDS: dict[str, type[Fact]] = {  # gradebooks store these names
    "download": Download,
    "row": WorksheetRow,
    "group": MayBeAGroup,
    "by hand": PutInByHand,
    "stamp": Stamped,
    "beside": FoundBeside,
    "exchange": ThroughExchange,
    "accepted": Accepted,
    "shown": Shown,
}
_Fact = TypeVar("_Fact", bound=Fact)


class History:
    """It is in the gradebook, with a copy in `downloaded/` in case an older one is restored."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str, student: str) -> None:
        self._gradebook, self._whose = gradebook, (name, student)
        self._copy = course.downloaded(name) / student / ".history.json"
        stored = records.read(gradebook, Kind.HISTORY, name, student) or []
        self._facts = [_from_fields(fields) for fields in stored]
        self._facts += [fact for fact in self._read_copy() if fact not in self._facts]

    def __iter__(self) -> Iterator[Fact]:
        """In the order in which they were learnt."""
        return iter(self._facts)

    def of(self, kind: type[_Fact]) -> list[_Fact]:
        return [fact for fact in self._facts if isinstance(fact, kind)]

    def accepted(self) -> set[str]:
        """The subjects of the doubts that the instructor has settled."""
        return {subject for each in self.of(Accepted) for subject in each.subjects}

    def made_by(self, key: str) -> datetime:
        """When a download was made at the latest. Collecting it again does not make it newer."""
        return min(each.made_by for each in self.of(Download) if each.key == key)

    @property
    def downloaded_by(self) -> datetime | None:
        """The same for the last download with any file of theirs, notebook or not."""
        return max((self.made_by(each.key) for each in self.of(Download)), default=None)

    def last_upload(self) -> Receipt | None:
        """For a file in that download."""
        last = max(self.of(Download), key=lambda each: each.made_by, default=None)
        return last.receipt(last.files[-1]) if last and last.files else None

    def lost_late_flags(self) -> list[Arrival]:
        """The files that the LMS flagged as late, and then it did not flag them or a later file."""
        seen = [(each, file) for each in self.of(Download) for file in each.files]
        unflagged = [(each, file) for each, file in seen if not file.upload.late]
        return [
            file
            for download, file in seen
            if file.upload.late
            if any(download.is_before(e) and _number(f) >= _number(file) for e, f in unflagged)
        ]

    def add(self, fact: Fact) -> None:
        """Enter it in the gradebook, unless it is known. The caller commits."""
        if fact not in self._facts:
            self._facts.append(fact)
            records.write(self._gradebook, Kind.HISTORY, *self._whose, content=self._fields())

    def commit(self) -> None:
        self._gradebook.db.commit()
        # To a restored gradebook, a time that was entered since must look new, and not corrected.
        copied = [fields for fields in self._fields() if not fields.get("by_hand")]
        files.write(self._copy, json.dumps(copied).encode())

    def _fields(self) -> list[dict[str, Any]]:
        names = {kind: name for name, kind in _KINDS.items()}
        return [{"kind": names[type(fact)], **asdict(fact)} for fact in self._facts]

    def _read_copy(self) -> list[Fact]:
        if not self._copy.exists():
            return []
        try:
            return [_from_fields(fields) for fields in json.loads(self._copy.read_bytes())]
        except (ValueError, TypeError, KeyError) as error:
            raise CourseError(f"{self._copy} is damaged; delete it") from error


def _number(file: Arrival) -> int:
    """An LMS that flags late work numbers the files as they come."""
    return int(file.upload.attachment or 0)


def _from_fields(stored: dict[str, Any]) -> Fact:
    fields = dict(stored)
    kind = _KINDS[fields.pop("kind")]
    if kind is Download:
        fields["files"] = [
            Arrival(**{**file, "upload": Upload(**file["upload"])}) for file in fields["files"]
        ]
    return kind(**fields)
