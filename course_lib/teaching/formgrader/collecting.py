"""Collecting from nbgrader's exchange, by `nbgrader collect` or by formgrader's button."""

import shutil
from itertools import takewhile
from pathlib import Path
from typing import Any

from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeCollect
from nbgrader.utils import temp_attrs
from traitlets import default

from course_lib.teaching import files, times
from course_lib.teaching.course import TIMESTAMP, Course
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.records import Kind, write
from course_lib.teaching.intake.submitted import EXCHANGE_FILES

#: One submission in the exchange: its `username`, `filename` and `timestamp`.
Record = dict[str, Any]
#: In a student's folder, this names the last submission that was put beside their other work.
_PUT_BESIDE = ".exchange"


class Collect(ExchangeCollect):
    """Takes each student's latest work whole, and replaces none that may be later."""

    @default("update")
    def _takes_resubmissions(self) -> bool:
        return True

    def start(self) -> None:
        """Note the time, since someone who has no work here may hand it in afterwards."""
        now, name = times.now().isoformat(), self.coursedir.assignment_id
        super().start()
        if self.coursedir.student_id == "*":
            with open_gradebook(Course(Path(self.coursedir.root), self.config)) as gradebook:
                write(gradebook, Kind.EXCHANGE_COLLECTED, name, content=now)
                gradebook.db.commit()

    def copy_files(self) -> None:
        records: list[Record] = []
        is_any_there = bool(self.src_records)
        for record in map(self._first_of_its_kind, self.src_records):
            student, name = record["username"], self.coursedir.assignment_id
            step = self.coursedir.submitted_directory
            folder = Path(self.coursedir.format_path(step, student, name))
            if any(folder.glob("[!.]*")) and not (folder / TIMESTAMP).exists():
                self._put_beside(record, folder)
            elif not self._is_collected(record, folder):
                records.append(record)
        self.src_records: list[Record] = records
        if records or not is_any_there:  # or nbgrader would say that there are none
            super().copy_files()

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        """The course's `ignore` would drop every folder, and with it any work that lies there."""
        with temp_attrs(self.coursedir, ignore=CourseDirectory.ignore.default()):
            super().do_copy(src, dest, log)

    def _first_of_its_kind(self, latest: Record) -> Record:
        """Handing in the very same files again does not make them later."""
        theirs = (
            self._path_to_record(str(path))
            for path in Path(self.inbound_path).iterdir()
            if path.name.startswith(f"{latest['username']}+{self.coursedir.assignment_id}+")
        )
        earlier = [record for record in theirs if record["timestamp"] < latest["timestamp"]]
        work = self._digests(latest) if earlier else {}
        same = takewhile(lambda r: self._digests(r) == work, self._sort_by_timestamp(earlier))
        return [latest, *same][-1]

    def _digests(self, record: Record) -> dict[Path, str]:
        folder = Path(self.inbound_path, record["filename"])
        return {
            path.relative_to(folder): files.digest(path.read_bytes())
            for path in folder.rglob("*")
            if path.is_file() and path.name not in EXCHANGE_FILES
        }

    def _is_collected(self, record: Record, folder: Path) -> bool:
        """The time cannot tell, since `course handed-in` may have entered an earlier one."""
        _, secret = EXCHANGE_FILES
        theirs, ours = Path(self.inbound_path, record["filename"], secret), folder / secret
        return theirs.is_file() and ours.is_file() and theirs.read_bytes() == ours.read_bytes()

    def _put_beside(self, record: Record, folder: Path) -> None:
        """The work in `folder` has no time, so either may be the later. The mark is then held."""
        note = folder / _PUT_BESIDE
        if note.is_file() and note.read_text("utf-8") == record["filename"]:
            return
        for path in Path(self.inbound_path, record["filename"]).glob("[!.]*.ipynb"):
            if not path.is_symlink():
                shutil.copyfile(path, folder / f"{path.stem} from the exchange.ipynb")
        files.write(note, record["filename"].encode())
        self.log.warning(f"{folder} has work from elsewhere, so the exchange's was put beside it.")
