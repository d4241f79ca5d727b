"""Collecting from nbgrader's exchange, by `nbgrader collect` or by formgrader's button."""

from contextlib import ExitStack
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeCollect
from nbgrader.utils import temp_attrs
from traitlets import default

from course_lib.teaching import files, times
from course_lib.teaching.course import TIMESTAMP, Course
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.records import Kind, write
from course_lib.teaching.intake.arrivals import own_files
from course_lib.teaching.intake.handing_in import copy_time, is_time_entered_for, read_time_entry
from course_lib.teaching.intake.history import Accepted, History, ThroughExchange
from course_lib.teaching.intake.misdirected import OtherSets
from course_lib.teaching.intake.other_files import files_in, left_behind
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.submitted import EXCHANGE_FILES, submitted_digests
from course_lib.teaching.sets.problem_set import joint_digest

#: One submission in the exchange: its `username`, `filename` and `timestamp`.
Record = dict[str, Any]
#: In a student's folder, this names the last submission that was put beside their other work.
_PUT_BESIDE = ".exchange"


class Collect(ExchangeCollect):
    """Takes each student's latest work whole, and replaces none that may be later."""

    @default("update")
    def _takes_resubmissions(self) -> bool:
        return True

    @cached_property
    def _course(self) -> Course:
        return Course(Path(self.coursedir.root), self.config)

    def start(self) -> None:
        """Note the time, since someone who has no work here may hand it in afterwards."""
        if self.before_duedate:
            self.fail(
                "--before-duedate would drop work that came within a student's own deadline. "
                "Collect without it: late work gets the set's penalty."
            )
        now, name = times.now().isoformat(), self.coursedir.assignment_id
        super().start()
        if self.coursedir.student_id == "*":
            with open_gradebook(self._course) as gradebook:
                write(gradebook, Kind.EXCHANGE_COLLECTED, name, content=now)
                gradebook.db.commit()

    def copy_files(self) -> None:
        latest: list[Record] = self.src_records
        name, records = self.coursedir.assignment_id, list[Record]()
        for record in map(self._first_of_its_kind, latest):
            if self._would_replace_other_work(record):
                self._put_beside(record, "has work from elsewhere")
            elif self._would_be_passed_over(record):
                self._put_beside(record, "has an earlier attempt with a later time")
            elif self._would_undo_a_choice(record):
                self._put_beside(record, "has an earlier attempt that you chose")
            elif not self._is_collected(record):
                records.append(record)
        self.src_records: list[Record] = records
        if records or not latest:  # or nbgrader would say that there are none
            super().copy_files()
        with open_gradebook(self._course) as gradebook:
            released = Released(self._course, gradebook, name)
            other_sets = OtherSets(self._course, gradebook, name)
            copied = {record["username"] for record in filter(self._is_collected, records)}
            for record in latest:
                student = record["username"]
                is_new = self._note_submissions(record, gradebook, released, other_sets)
                if is_new or student in copied:
                    self._bring_back_work(record, released)
                if student in copied:
                    # Now, so that a file which is put in by hand does not get this time too.
                    copy_time(self._course, gradebook, name, student)
                    gradebook.db.commit()

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        """The course's `ignore` would drop every folder, and with it any work that lies there."""
        with temp_attrs(self.coursedir, ignore=CourseDirectory.ignore.default()):
            super().do_copy(src, dest, log)

    def _first_of_its_kind(self, latest: Record) -> Record:
        """Handing in the very same files again does not make them later."""
        earlier = self._before(latest)
        work = _digests(self._inbound(latest)) if earlier else {}
        return [latest, *takewhile(lambda r: _digests(self._inbound(r)) == work, earlier)][-1]

    def _before(self, latest: Record) -> list[Record]:
        """The student's earlier submissions, the latest first."""
        theirs = (
            self._path_to_record(str(path))
            for path in Path(self.inbound_path).iterdir()
            if path.name.startswith(f"{latest['username']}+{self.coursedir.assignment_id}+")
        )
        earlier = [record for record in theirs if record["timestamp"] < latest["timestamp"]]
        return list(self._sort_by_timestamp(earlier))

    def _inbound(self, record: Record) -> Path:
        return Path(self.inbound_path, record["filename"])

    def _submitted(self, record: Record) -> Path:
        step, name = self.coursedir.submitted_directory, self.coursedir.assignment_id
        return Path(self.coursedir.format_path(step, record["username"], name))

    def _is_collected(self, record: Record) -> bool:
        """The time cannot tell, since `course handed-in` may have entered an earlier one."""
        _, secret = EXCHANGE_FILES
        theirs, ours = self._inbound(record) / secret, self._submitted(record) / secret
        return theirs.is_file() and ours.is_file() and theirs.read_bytes() == ours.read_bytes()

    def _would_replace_other_work(self, record: Record) -> bool:
        """Work that did not come through the exchange may be the later, whatever time it has."""
        folder = self._submitted(record)
        if not (folder / TIMESTAMP).exists():
            return any(folder.glob("[!.]*"))
        if self._is_collected(record):
            return False
        if record["timestamp"] <= self.coursedir.get_existing_timestamp(str(folder)):
            return False  # nbgrader leaves it
        theirs = (_digests(self._inbound(each)) for each in [record, *self._before(record)])
        known = {digest for digests in theirs for digest in digests.values()}
        return not known.issuperset(_digests(folder).values())

    def _would_be_passed_over(self, record: Record) -> bool:
        """nbgrader keeps an earlier attempt, if the time that was entered for it is no earlier."""
        folder = self._submitted(record)
        earlier = next(filter(self._is_collected, self._before(record)), None)
        if not earlier or not (folder / TIMESTAMP).exists():
            return False
        if record["timestamp"] > self.coursedir.get_existing_timestamp(str(folder)):
            return False
        return _digests(self._inbound(earlier)).items() <= _digests(folder).items()

    def _would_undo_a_choice(self, record: Record) -> bool:
        """Whether an earlier attempt has been given a time, or accepted, since it was collected."""
        if self._is_collected(record) or not any(map(self._is_collected, self._before(record))):
            return False
        whose = self.coursedir.assignment_id, record["username"]
        present = submitted_digests(self._course, *whose)
        with open_gradebook(self._course) as gradebook:
            history = History(self._course, gradebook, *whose)
            restored = f"restored {joint_digest(present)}"
            chosen = [
                each.time
                for each in history.of(Accepted)
                if any(subject.startswith(restored) for subject in each.subjects)
            ]
            if any(is_time_entered_for(gradebook, *whose, each) for each in present.values()):
                chosen.append(read_time_entry(gradebook, *whose).entered.isoformat())
        sent = (each for each in history.of(ThroughExchange) if each.time == _time(record))
        return any(each.collected < when for each in sent for when in chosen)

    def _bring_back_work(self, latest: Record, released: Released) -> None:
        """What the work in the folder may need, though only another submission had it."""
        folder, sent = self._submitted(latest), [latest, *self._before(latest)]
        known = self._course.set_if_present(self.coursedir.assignment_id)
        if not (known and folder.is_dir()) or (len(sent) == 1 and self._is_collected(latest)):
            return
        found = left_behind(folder, list(map(self._inbound, sent)), known, released)
        for path, content in found:
            _write_beside(folder, Path(path), content)
        if found:
            self.log.warning(f"{folder} may need earlier files, so they were put beside it.")

    def _note_submissions(
        self, latest: Record, gradebook: Gradebook, released: Released, other_sets: OtherSets
    ) -> bool:
        """Keep when each file came, and which are work on other sets. True if any is new."""
        name, student = self.coursedir.assignment_id, latest["username"]
        history = History(self._course, gradebook, name, student)
        noted = {each.time for each in history.of(ThroughExchange)}
        new = [record for record in [latest, *self._before(latest)] if _time(record) not in noted]
        known = self._course.set_if_present(name)
        for record in new:
            folder = self._inbound(record)
            with ExitStack() as stack:
                sent = stack.enter_context(files_in(folder, known, released)) if known else []
                for remark in other_sets.note_work(student, sent, folder, _time(record)):
                    self.log.warning(f"{student}: {remark}")
            names = {file.digest: file.upload.file for file in own_files(sent)}
            digests = {*_digests(folder).values(), *(file.digest for file in sent)}  # or in a zip
            history.add(
                ThroughExchange(_time(record), sorted(digests), names, times.now().isoformat())
            )
        history.commit()
        return bool(new)

    def _put_beside(self, record: Record, why: str) -> None:
        """Add its files to the student's folder, where they may hold the mark."""
        folder = self._submitted(record)
        note = folder / _PUT_BESIDE
        if note.is_file() and note.read_text("utf-8") == record["filename"]:
            return
        present = set(_digests(folder).values())
        for path, digest in _digests(self._inbound(record)).items():
            source = self._inbound(record) / path
            if digest not in present and not source.is_symlink():
                _write_beside(folder, path, source.read_bytes())
        files.write(note, record["filename"].encode())
        self.log.warning(f"{folder} {why}, so that of {record['timestamp']} was put beside it.")


def _write_beside(folder: Path, path: Path, content: bytes) -> None:
    """Under a name that is free. A module's own name comes last, where an import is looked for."""
    name = " ".join(path.with_suffix("").parts)
    for number in count(1):
        origin = "from the exchange" if number == 1 else f"from the exchange {number}"
        stem = f"{origin} {name}" if path.suffix == ".py" else f"{name} {origin}"
        if not (target := folder / f"{stem}{path.suffix}").exists():
            files.write(target, content)
            return


def _time(record: Record) -> str:
    return str(record["timestamp"].isoformat(timespec="seconds"))


def _digests(folder: Path) -> dict[Path, str]:
    """Of the student's own files in a submission, by their paths within it."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        path: files.digest((folder / path).read_bytes())
        for path in paths
        if path.name not in EXCHANGE_FILES and not any(part[0] == "." for part in path.parts)
    }
