"""What is known of collected work. It is kept beside the notebooks, and in the gradebook."""

import json
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, Self

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.submitted import submitted_digest
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import vendor_of
from course_lib.teaching.sets.problem_set import joint_digest

_FILE = ".receipt.json"


@dataclass(frozen=True)
class Receipt:
    upload: Upload
    digest: str
    dated: str  # the file's date in the download
    collected: str  # in UTC: it was handed in no later than this
    after: str = ""  # in UTC: the time that was entered for the attempt that it replaced, if any
    choice: str = ""  # a remark, if it was one of several notebooks
    #: For a set of several notebooks: the receipt of each, by stem, the latest last.
    pieces: dict[str, "Receipt"] = field(default_factory=dict)
    seen: str = ""  # in UTC: the last download that held it was made no later than this
    listed: str = ""  # the time that the worksheets give it, on the LMS's clock

    @classmethod
    def joining(cls, pieces: dict[str, "Receipt"]) -> "Receipt":
        """The work is as late as its latest piece."""
        *_, latest = each = list(pieces.values())
        return cls(
            replace(latest.upload, late=any(piece.upload.late for piece in each)),
            joint_digest({stem: piece.digest for stem, piece in pieces.items()}),
            max(piece.dated for piece in each),
            max(piece.collected for piece in each),
            choice=" ".join(piece.choice for piece in each if piece.choice),
            pieces=pieces,
            seen=max(piece.seen for piece in each),
        )

    @property
    def of_each_notebook(self) -> list["Receipt"]:
        return list(self.pieces.values()) or [self]

    @property
    def digests(self) -> list[str]:
        """Those of the files."""
        return [piece.digest for piece in self.of_each_notebook]

    @property
    def downloaded_by(self) -> datetime:
        """In UTC: the last download that held it was made no later than this."""
        return datetime.fromisoformat(self.seen or self.collected)  # format 1 has no `seen`

    def is_out_of_date(self, modified: datetime, zone: tzinfo | None) -> bool:
        """Whether a change, at this time on the LMS's clock, surely came after the download."""
        when = times.earliest(modified, zone)
        if when > times.now():  # someone is trying things out
            return False
        if self.listed:
            return modified > datetime.fromisoformat(self.listed)
        return when > self.downloaded_by

    def by_stem(self, stems: list[str], present: dict[str, str]) -> dict[str, "Receipt"]:
        """The receipt of each of the set's notebooks, though it may have changed them since.

        `present` has the digests of those in `submitted/`.
        """
        if not self.pieces and len(stems) == 1:
            return {stems[0]: self}
        pieces = self.pieces or dict.fromkeys(list(present)[:1], self)
        now_called = {digest: stem for stem, digest in present.items()}
        renamed = {now_called.get(piece.digest, stem): piece for stem, piece in pieces.items()}
        return {stem: piece for stem, piece in renamed.items() if stem in stems}

    def fields(self) -> dict[str, Any]:
        own = {key: value for key, value in asdict(self).items() if key != "pieces"}
        pieces = {stem: piece.fields() for stem, piece in self.pieces.items()}
        return own | {"pieces": pieces} if pieces else own

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        pieces = {stem: cls.from_fields(each) for stem, each in fields.get("pieces", {}).items()}
        return cls(**{**fields, "upload": Upload(**fields["upload"]), "pieces": pieces})


def compare(one: Receipt, other: Receipt, *, seen_before: bool = False) -> int:
    """The order of a student's uploads: 1 if `one` came after the `other`, -1 if before, else 0.

    The LMS's numbers decide, and then the downloads' dates. Failing both, the upload that was
    collected first came first, as `one` is taken to have been if it was `seen_before`.
    """
    as_collected = -1 if seen_before else _sign(one.collected, other.collected)
    return next(filter(None, _evidence(one, other)), as_collected)


def is_order_certain(one: Receipt, other: Receipt) -> bool:
    """Whether the LMS tells the order, and does not contradict itself."""
    evidence = _evidence(one, other)
    return bool(evidence) and not {-1, 1} <= set(evidence)


def _evidence(one: Receipt, other: Receipt) -> list[int]:
    signs = []
    if one.upload.attachment and other.upload.attachment:
        signs.append(_sign(int(one.upload.attachment), int(other.upload.attachment)))
    if one.dated and other.dated:
        signs.append(_sign(one.dated, other.dated))
    return signs


def _sign(one: Any, other: Any) -> int:
    if one == other:
        return 0
    return 1 if one > other else -1


def read_receipt(course: Course, gradebook: Gradebook, name: str, student: str) -> Receipt | None:
    """None for a notebook that was put in place by hand."""
    if beside := _read(_path(course, name, student)):
        return beside
    last = last_receipt(gradebook, name, student)
    return last if last and submitted_digest(course, name, student) in ("", last.digest) else None


def last_receipt(gradebook: Gradebook, name: str, student: str) -> Receipt | None:
    """That of the attempt that was last collected, whatever has become of it."""
    fields = records.read(gradebook, Kind.RECEIPT, name, student)
    return Receipt.from_fields(fields) if fields else None


def last_receipts(gradebook: Gradebook, name: str) -> list[Receipt]:
    """The same, for everyone."""
    students = records.students_with(gradebook, Kind.RECEIPT, name)
    return list(filter(None, (last_receipt(gradebook, name, each) for each in students)))


def last_download(gradebook: Gradebook, name: str) -> datetime | None:
    """When the last download of anyone's work was made at the latest, in UTC."""
    return max((each.downloaded_by for each in last_receipts(gradebook, name)), default=None)


def latest_receipt(course: Course, gradebook: Gradebook, name: str, student: str) -> Receipt | None:
    """The later of the gradebook's and that in `submitted/`, since either may be a restored one."""
    beside = _read(_path(course, name, student))
    if beside and not is_superseded(course, gradebook, name, student):
        last = last_receipt(gradebook, name, student)
        if not last or last.digest != beside.digest or compare(beside, last) > 0:
            return beside
    return last_receipt(gradebook, name, student)


def is_superseded(course: Course, gradebook: Gradebook, name: str, student: str) -> bool:
    """Whether `submitted/` is behind the gradebook, as after a restore or an interruption."""
    beside, last = _read(_path(course, name, student)), last_receipt(gradebook, name, student)
    if not beside or not last or beside.digest == last.digest:
        return False
    return compare(beside, last) <= 0


def announce_receipt(gradebook: Gradebook, name: str, student: str, receipt: Receipt) -> None:
    """Enter it before the files are written, so that an interruption will be noticed."""
    records.write(gradebook, Kind.RECEIPT, name, student, content=receipt.fields())
    gradebook.db.commit()


def write_receipt(
    course: Course, gradebook: Gradebook, name: str, student: str, receipt: Receipt
) -> None:
    announce_receipt(gradebook, name, student, receipt)
    _write(_path(course, name, student), receipt)


def restore_receipt(course: Course, gradebook: Gradebook, name: str, student: str) -> None:
    """A copy of the course may leave out the one in `submitted/`, which shows an interruption."""
    path = _path(course, name, student)
    if path.exists() or not submitted_digest(course, name, student):
        return
    if receipt := read_receipt(course, gradebook, name, student):
        _write(path, receipt)


def write_sender(course: Course, name: str, student: str, upload: Upload) -> None:
    """Note who a student is, when none of their files was a notebook."""
    _write(course.downloaded(name) / student / _FILE, Receipt(upload, "", "", ""))


def sender_of_other_files(course: Course, name: str, student: str) -> Upload | None:
    """What `write_sender` last noted."""
    receipt = _read(course.downloaded(name) / student / _FILE)
    return receipt.upload if receipt else None


def sender(course: Course, gradebook: Gradebook, name: str, student: str) -> Upload | None:
    """Who the student is in the LMS, if anything was collected from them."""
    whose = gradebook, name, student
    receipt = read_receipt(course, *whose) or last_receipt(*whose)
    return receipt.upload if receipt else sender_of_other_files(course, name, student)


def label(student: str, upload: Upload | None) -> str:
    """A student's id, with the name if the id does not hold it already."""
    if upload and vendor_of(upload).ids_last_all_term:
        return f"{student} {upload.name}"
    return student


def _path(course: Course, name: str, student: str) -> Path:
    return course.set_folder("submitted", name, student) / _FILE


def _read(path: Path) -> Receipt | None:
    if not path.exists():
        return None
    try:
        return Receipt.from_fields(json.loads(path.read_bytes()))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise CourseError(f"{path} is damaged; delete it, and collect again") from error


def _write(path: Path, receipt: Receipt) -> None:
    files.write(path, json.dumps(receipt.fields(), indent=1).encode())
