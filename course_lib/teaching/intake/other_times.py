"""Other times that may count for the work, when its files did not all come at once.

The very same notebooks may have come earlier, and a scan or a PDF later. Only a person can tell
whether such a file is work, so a time that they enter settles the matter.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cached_property

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import first_graded
from course_lib.teaching.gradebook.former_files import FormerFiles
from course_lib.teaching.intake import clocks, handing_in
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.attempts import is_same
from course_lib.teaching.intake.history import (
    Accepted,
    Download,
    FoundBeside,
    History,
    PutInByHand,
    Stamped,
    ThroughExchange,
    WorksheetRow,
)
from course_lib.teaching.intake.late_flags import LateFlags
from course_lib.teaching.intake.misdirected import read_misdirected
from course_lib.teaching.intake.receipts import latest_receipt
from course_lib.teaching.intake.rows import state_subject
from course_lib.teaching.intake.submitted import submitted_digests
from course_lib.teaching.intake.uploads import Versions
from course_lib.teaching.sets.problem_set import joint_digest

#: A time in UTC, and the reason why it may count.
OtherTime = tuple[datetime, str]


class OtherTimes:
    """Those of one student's work on the set `name`."""

    def __init__(
        self, course: Course, gradebook: Gradebook, name: str, student: str, flags: LateFlags
    ) -> None:
        self._where, self._whose = (course, gradebook, name, student), (gradebook, name, student)
        self._history, self._work = History(*self._where), latest_receipt(*self._where)
        self._downloads, self._flags = self._history.of(Download), flags

    def earlier(self) -> Iterator[OtherTime]:
        """By when the very same notebooks were in hand; `datetime.min` if that is unknown."""
        if self._is_timed_by_a_person():
            return
        course, _, name, student = self._where
        present = submitted_digests(course, name, student)
        graded = list(present.values()) or (self._work.digests if self._work else [])
        seen = self._latest_times
        found = [handing_in.worksheet_rows(*self._where).first_time]
        if graded and all(digest in seen for digest in graded):
            found.append(max(seen[digest] for digest in graded))
        if self._was_graded_before_it_came(joint_digest(present)):
            found.append(datetime.min)
        for first in filter(None, found):
            when = "before then" if first == datetime.min else f"by {times.show(first)}"
            yield first, f"But the very same work had been handed in {when}"

    def later(self) -> Iterator[OtherTime]:
        """By when each file came that may add to the notebooks, if no entered time covers it."""
        entry = handing_in.read_time_entry(*self._whose)
        names = {file.digest: file.upload.file for file in self._later_uploads()}
        if entry.entered > datetime.min:  # that time may be an earlier copy's
            names |= self._uploaded()
        if entry.recorded > datetime.min:  # what format 1 collected had come by then
            former = FormerFiles.read(*self._whose).names
            names = {digest: name for digest, name in names.items() if digest not in former}
        yield from self._times_of(names | self._sent_through_exchange(), entry.entered)
        yield from self._filed_by_hand(entry.recorded)

    def of_partner(self, partner: "OtherTimes") -> Iterator[OtherTime]:
        """The same for a partner's files, which a time covers only once this work is chosen."""
        entry, own = handing_in.read_time_entry(*self._whose), self._collected_by(datetime.max)
        since = entry.entered if entry.is_shared else datetime.min
        names = partner._uploaded() | partner._sent_through_exchange()
        yield from partner._times_of({d: names[d] for d in names if d not in own}, since)
        own.update(file.digest for file in self._history.of(FoundBeside))
        yield from partner._filed_by_hand(since, besides=own)

    def _uploaded(self) -> dict[str, str]:
        """The names of the scans and the like that came through an LMS, by digest."""
        uploads = (file for download in self._downloads for file in download.files)
        return {file.digest: file.upload.file for file in uploads if _may_be_work(file)}

    def _filed_by_hand(self, since: datetime, besides: Collection[str] = ()) -> Iterator[OtherTime]:
        for file in self._history.of(FoundBeside):
            is_new = file.digest not in besides and _time(file.time) > since
            if is_new and file.digest not in self._latest_times:
                yield _time(file.time), _may_be_late(file.name)

    def _times_of(self, names: dict[str, str], since: datetime) -> Iterator[OtherTime]:
        """`names` are by digest. Only those count that were first collected `since` then."""
        known = self._collected_by(since)
        if digests := [digest for digest in names if digest not in known]:
            seen = self._latest_times
            for digest in digests:
                yield seen.get(digest, times.now()), _may_be_late(names[digest])

    def _sent_through_exchange(self) -> dict[str, str]:
        submissions = self._history.of(ThroughExchange)
        return {digest: name for each in submissions for digest, name in each.other_work.items()}

    def _collected_by(self, when: datetime) -> set[str]:
        digests: set[str] = set()
        for download in self._downloads:
            if _time(download.collected) <= when:
                digests.update(file.digest for file in download.files)
        for submission in self._history.of(ThroughExchange):
            if _time(submission.collected) <= when:
                digests.update(submission.files)
        return digests

    def _was_graded_before_it_came(self, work: str) -> bool:
        """As when it was first sent by e-mail. `work` is the notebooks' joint digest."""
        graded, listed = first_graded(*self._whose, work), handing_in.time_handed_in(*self._where)
        if not (graded and listed and self._work):
            return False
        return graded < min(listed, _time(self._work.collected))

    def _later_uploads(self) -> Iterator[Arrival]:
        collected = self._work.of_each_notebook if self._work else []
        pieces = [Versions(self._downloads, piece) for piece in collected]
        own_cells = {cell for each in pieces if each.file for cell in each.file.added}
        for file in (file for download in self._downloads for file in download.files):
            may_add = _may_be_work(file) or not own_cells.issuperset(file.added)
            if may_add and all(each.order_of(file) > 0 for each in pieces):
                yield file

    def _is_timed_by_a_person(self) -> bool:
        """The exchange writes timestamp.txt too."""
        if not (entered := handing_in.entered_time(*self._where)):
            return False
        of_exchange = {each.time for each in self._history.of(ThroughExchange)}
        is_of_exchange = entered.isoformat(timespec="seconds") in of_exchange
        return not is_of_exchange or handing_in.is_time_by_command(*self._whose, entered)

    @cached_property
    def _latest_times(self) -> dict[str, datetime]:
        """For each file's digest, a time by which it had been handed in, by whatever route."""
        bounds: dict[str, list[datetime]] = defaultdict(list)
        drafts = self._drafts()
        known, rows = clocks.known_times(*self._whose), handing_in.worksheet_rows(*self._where)
        for download in (each for each in self._downloads if each.key not in drafts):
            for file in download.files:
                if self._flags.show_on_time(file.upload):
                    when = datetime.min
                elif file.upload.clock in known:
                    when = _time(known[file.upload.clock])
                else:
                    when = rows.time_of(download) or download.made_by
                for digest in [file.digest, *file.inside]:
                    bounds[digest].append(when)
        timings: list[ThroughExchange | Stamped] = [*self._history.of(ThroughExchange)]
        for timed in timings + self._history.of(Stamped):
            for digest in timed.files:
                bounds[digest].append(_time(timed.time))
        for notebook in self._history.of(PutInByHand):
            if notebook.time:
                bounds[notebook.digest].append(_time(notebook.time))
        for upload in read_misdirected(*self._whose[:2]):
            bounds[upload.digest].append(datetime.min)
        return {digest: min(found) for digest, found in bounds.items()}

    def _drafts(self) -> set[str]:
        """The keys of the downloads whose work did not count as handed in, nor was accepted."""
        accepted = " ".join(" ".join(each.subjects) for each in self._history.of(Accepted))
        return {
            row.download
            for row in self._history.of(WorksheetRow)
            if row.state and state_subject(row.state, row.modified or row.dated) not in accepted
        }


def _may_be_work(file: Arrival) -> bool:
    return file.may_be_other_work and not file.is_of_another_set


def _may_be_late(name: str) -> str:
    return f"{name!r} came after the notebook, and may be late work"


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)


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
