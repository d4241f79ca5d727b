"""Other times that may count for the work, when its files did not all come at once.

The very same notebooks may have come earlier, and a scan or a PDF later. Only a person can tell
whether such a file is work, so a time that they enter settles the matter.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import first_graded
from course_lib.teaching.gradebook.former_files import FormerFiles
from course_lib.teaching.intake import handing_in
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.attempts import is_same
from course_lib.teaching.intake.history import (
    Download,
    History,
    ThroughExchange,
)
from course_lib.teaching.intake.misdirected import read_misdirected
from course_lib.teaching.intake.receipts import latest_receipt
from course_lib.teaching.intake.sightings import IsOnTime, Sighting, in_hand_by, sightings
from course_lib.teaching.intake.submitted import submitted_digests
from course_lib.teaching.intake.uploads import Versions
from course_lib.teaching.sets.problem_set import joint_digest

#: A time in UTC, and the reason why it may count.
OtherTime = tuple[datetime, str]


class OtherTimes:
    """Those of one student's work on the set `name`."""

    def __init__(
        self, course: Course, gradebook: Gradebook, name: str, student: str, is_on_time: IsOnTime
    ) -> None:
        self._where, self._whose = (course, gradebook, name, student), (gradebook, name, student)
        self._history, self._work = History(*self._where), latest_receipt(*self._where)
        self._downloads, self._is_on_time = self._history.of(Download), is_on_time
        self._own, self._entry = self._of([student]), handing_in.read_time_entry(*self._whose)

    def earlier(self, aliases: Iterable[str] = ()) -> Iterator[OtherTime]:
        """By when the very same notebooks were in hand, under any of the student's ids."""
        if self._is_timed_by_a_person():
            return
        astray = read_misdirected(*self._whose[:2])
        seen = [*self._own, *self._of(aliases), *(Sighting(u.digest, datetime.min) for u in astray)]
        found = [handing_in.worksheet_rows(*self._where).first_time, self._notebooks_by(seen)]
        if self._was_graded_before_it_came(joint_digest(self._present)):
            found.append(datetime.min)
        yield from map(_had_come_by, filter(None, found))

    def earlier_from(self, partners: Iterable[str]) -> Iterator[OtherTime]:
        """The same, from partners. Only a time that was entered for the chosen work covers that."""
        is_entered = self._is_timed_by_a_person()
        if is_entered and self._entry.is_shared:
            return
        seen = self._of(partners)
        timed = {each.digest for each in seen if each.is_timed}
        seen += [Sighting(each.digest, datetime.min) for each in seen if each.digest not in timed]
        if first := self._notebooks_by(seen if is_entered else seen + self._own):
            yield _had_come_by(first, "a partner may have handed the very same work in")

    def later(self, partners: Iterable[str] = ()) -> Iterator[OtherTime]:
        """By when each file came that may add to the notebooks, if no entered time covers it."""
        entry, own, theirs = self._entry, self._own, self._of(partners)
        names = {each.digest: each.name for each in theirs + own if each.name}
        later = {file.digest: file.upload.file for file in self._later_uploads()}
        covered = {
            each.digest
            for each in own
            if each.seen <= (entry.recorded if each.is_by_hand else entry.entered)
        }
        if entry.entered == datetime.min:  # or else that time may be an earlier copy's
            covered |= {f.digest for each in self._downloads for f in each.files} - later.keys()
        if entry.recorded > datetime.min:  # what format 1 collected had come by then
            covered |= FormerFiles.read(*self._whose).names.keys()
        if entry.is_shared:
            covered |= {each.digest for each in theirs if each.seen <= entry.entered}
        by = in_hand_by(own + theirs)
        for digest, name in (names | later).items():
            if digest not in covered:
                yield by[digest], f"{name!r} came after the notebook, and may be late work"

    def _of(self, students: Iterable[str]) -> list[Sighting]:
        where = self._where[:3]
        return [each for who in students for each in sightings(*where, who, self._is_on_time)]

    def _notebooks_by(self, seen: list[Sighting]) -> datetime | None:
        graded = list(self._present.values()) or (self._work.digests if self._work else [])
        by = in_hand_by(seen)
        return max(by[each] for each in graded) if graded and by.keys() >= set(graded) else None

    @cached_property
    def _present(self) -> dict[str, str]:
        course, _, name, student = self._where
        return submitted_digests(course, name, student)

    def _was_graded_before_it_came(self, work: str) -> bool:
        """As when it was first sent by e-mail. `work` is the notebooks' joint digest."""
        graded, listed = first_graded(*self._whose, work), handing_in.time_handed_in(*self._where)
        if not (graded and listed and self._work):
            return False
        return graded < min(listed, datetime.fromisoformat(self._work.collected))

    def _later_uploads(self) -> Iterator[Arrival]:
        collected = self._work.of_each_notebook if self._work else []
        pieces = [Versions(self._downloads, piece) for piece in collected]
        scans = {each.digest for each in self._own if each.name}
        own_cells = {cell for each in pieces if each.file for cell in each.file.added}
        for file in (file for download in self._downloads for file in download.files):
            may_add = file.digest in scans or not own_cells.issuperset(file.added)
            if may_add and all(each.order_of(file) > 0 for each in pieces):
                yield file

    def _is_timed_by_a_person(self) -> bool:
        """The exchange writes timestamp.txt too."""
        if not (entered := handing_in.entered_time(*self._where)):
            return False
        of_exchange = {each.time for each in self._history.of(ThroughExchange)}
        is_of_exchange = entered.isoformat(timespec="seconds") in of_exchange
        return not is_of_exchange or handing_in.is_time_by_command(*self._whose, entered)


def _had_come_by(first: datetime, what: str = "the very same work had been handed in") -> OtherTime:
    """`datetime.min` stands for a time that is unknown."""
    when = "before then" if first == datetime.min else f"by {times.show(first)}"
    return first, f"But {what} {when}"


def remark_on_unflagged_copy(course: Course, gradebook: Gradebook, name: str, student: str) -> str:
    """For whoever is to enter the time of flagged work: a sentence, after a space, or ""."""
    where = course, gradebook, name, student
    work, downloads = latest_receipt(*where), History(*where).of(Download)
    if not work or not work.upload.late:
        return ""
    unflagged = [file for each in downloads for file in each.files if not file.upload.late]
    has_copies = all(
        any(file.digest == piece.digest and not is_same(file, piece) for file in unflagged)
        for piece in work.of_each_notebook
        if piece.upload.late
    )
    if not has_copies:
        return ""
    return " An earlier attempt, which is not flagged, has the very same work."
