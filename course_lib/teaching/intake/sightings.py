"""When each of a student's files was in hand, by whatever route it came. Nothing here writes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.intake import clocks, handing_in
from course_lib.teaching.intake.history import (
    Download,
    FoundBeside,
    History,
    PutInByHand,
    Stamped,
    ThroughExchange,
    WorksheetRow,
    own_uploads,
)
from course_lib.teaching.intake.rows import state_subject
from course_lib.teaching.lms.upload import Upload

#: Whether the LMS shows that a file met the deadline that counts.
IsOnTime = Callable[[Upload], bool]


@dataclass(frozen=True)
class Sighting:
    """The file with this digest had been handed in `by` a time. Times are in UTC."""

    digest: str
    by: datetime  # `datetime.min` if the LMS shows only that it was on time
    seen: datetime = datetime.max  # when it was first collected or found, if that is known
    name: str = ""  # if it is no attempt and may be work, as a scan or their own data may
    is_timed: bool = True  # or else it may have come long before
    is_by_hand: bool = False


def sightings(
    course: Course, gradebook: Gradebook, name: str, student: str, is_on_time: IsOnTime
) -> Iterator[Sighting]:
    history = History(course, gradebook, name, student)
    known, drafts = clocks.known_times(gradebook, name, student), _drafts(history)
    rows = handing_in.worksheet_rows(course, gradebook, name, student)
    own = own_uploads(history.of(Download))
    for download in history.of(Download):
        for file in download.files:
            when: datetime | None
            if download.key in drafts:
                when = times.now()
            elif is_on_time(file.upload):
                when = datetime.min
            elif file.upload.clock in known:
                when = _time(known[file.upload.clock])
            else:
                when = rows.time_of(download)
            by, seen = when or download.made_by, _time(download.collected)
            is_work = file.digest in own and not file.is_of_another_set
            yield Sighting(file.digest, by, seen, file.upload.file if is_work else "", bool(when))
            yield from (Sighting(digest, by, is_timed=bool(when)) for digest in file.inside)
    for sent in history.of(ThroughExchange):
        for digest in dict.fromkeys([*sent.files, *sent.other_work]):
            called = sent.other_work.get(digest, "")
            yield Sighting(digest, _time(sent.time), _time(sent.collected), called)
    for stamp in history.of(Stamped):
        yield from (Sighting(digest, _time(stamp.time)) for digest in stamp.files)
    for notebook in (each for each in history.of(PutInByHand) if each.time):
        yield Sighting(notebook.digest, _time(notebook.time), is_timed=False)
    for found in history.of(FoundBeside):
        when = _time(found.time)
        yield Sighting(found.digest, when, when, found.name, is_timed=False, is_by_hand=True)


def in_hand_by(seen: Iterable[Sighting]) -> dict[str, datetime]:
    """The earliest time for each digest."""
    return {each.digest: each.by for each in sorted(seen, key=lambda each: each.by, reverse=True)}


def _drafts(history: History) -> set[str]:
    """The keys of the downloads whose work did not count as handed in, nor was accepted."""
    accepted = " ".join(history.accepted())
    return {
        row.download
        for row in history.of(WorksheetRow)
        if row.state and state_subject(row.state, row.modified or row.dated) not in accepted
    }


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)
