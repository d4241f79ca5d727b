"""What an LMS would give an instructor, for a simulated class."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from course_lib.teaching.lms.brightspace import Brightspace
from course_lib.teaching.lms.canvas import Canvas
from course_lib.teaching.lms.interface import Vendor
from course_lib.teaching.lms.sheet import figure, new_csv
from course_lib.teaching.lms.upload import Upload


@dataclass(frozen=True)
class Enrolled:
    id: str
    name: str
    files: Mapping[str, bytes]  # in the order of upload
    late: timedelta = timedelta(0)
    excused: bool = False


class SimulatedLMS(ABC):
    vendor: Vendor

    def student_id(self, who: Enrolled) -> str:
        """The id that the course will give them."""
        return self.vendor.student_id(Upload(self.vendor.name, who.id, who.name, file=""))

    def write_download(self, path: Path, students: list[Enrolled], due: datetime) -> None:
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            for name, content in self._files(students, due):
                archive.writestr(name, content)

    def write_gradebook(
        self, path: Path, students: list[Enrolled], title: str, out_of: float
    ) -> None:
        path.write_bytes(new_csv(self._rows(students, title, out_of)).encode())

    @abstractmethod
    def _files(self, students: list[Enrolled], due: datetime) -> Iterator[tuple[str, bytes]]: ...

    @abstractmethod
    def _rows(self, students: list[Enrolled], title: str, out_of: float) -> Iterator[list[str]]: ...


class _Canvas(SimulatedLMS):
    vendor = Canvas()

    def _files(self, students: list[Enrolled], due: datetime) -> Iterator[tuple[str, bytes]]:
        uploads = ((who, *file) for who in students for file in who.files.items())
        for attachment, (who, filename, content) in enumerate(uploads, start=5001):
            name = who.name.replace(" ", "_")
            if who.late:
                name += "_LATE"
            yield f"{name}_{who.id}_{attachment}_{filename}", content

    def _rows(self, students: list[Enrolled], title: str, out_of: float) -> Iterator[list[str]]:
        yield ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"{title} (901)"]
        yield ["    Points Possible", "", "", "", "", f"{out_of:.2f}"]
        for who in students:
            yield [who.name, who.id, f"00{who.id}", "", "Simulated", "EX" if who.excused else ""]


class _Brightspace(SimulatedLMS):
    vendor = Brightspace()

    def _files(self, students: list[Enrolled], due: datetime) -> Iterator[tuple[str, bytes]]:
        """Each file is an attempt, a minute after the one before."""
        yield "index.html", b"<html><body>Simulated</body></html>"
        for who in students:
            for minutes, (filename, content) in enumerate(who.files.items(), 1 - len(who.files)):
                at = due + who.late + timedelta(minutes=minutes)
                time = f"{at:%b} {at.day}, {at.year} {at.hour % 12 or 12}{at:%M %p}"
                yield f"{who.id}-901 - {who.name} - {time}/{filename}", content

    def _rows(self, students: list[Enrolled], title: str, out_of: float) -> Iterator[list[str]]:
        column = f"{title} Points Grade <Numeric MaxPoints:{figure(out_of)}>"
        yield ["OrgDefinedId", "Last Name", "First Name", column, "End-of-Line Indicator"]
        for number, who in enumerate(students, start=1):
            first, _, last = who.name.partition(" ")
            yield [f"#{number:07}", last, first, "Exempt" if who.excused else "", "#"]


#: By the vendor's name in lower case. The first is the default.
SIMULATED = {lms.vendor.name.lower(): lms for lms in (_Canvas(), _Brightspace())}
DEFAULT = next(iter(SIMULATED))
