"""Taking in one student's files from a download.

There is one rule. All their uploads are put in order by `receipts.compare`, and the latest attempt
at each notebook is the work. Whether that is in doubt follows from their history: see `doubts`.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks, times
from course_lib.teaching.course import Course
from course_lib.teaching.intake import attempts, handing_in
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.folders import Folders
from course_lib.teaching.intake.history import Download, History, download_key, has_other_work_since
from course_lib.teaching.intake.receipts import (
    Receipt,
    announce_receipt,
    compare,
    is_superseded,
    latest_receipt,
    restore_receipt,
    write_receipt,
    write_sender,
)
from course_lib.teaching.intake.uploads import Versions
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.sets.problem_set import joint_digest


@dataclass(frozen=True)
class _Offer:
    """A download's attempt at one notebook, beside the latest that was `known` before."""

    file: Arrival
    receipt: Receipt
    known: Receipt | None
    is_latest: bool

    @property
    def is_new(self) -> bool:
        return self.is_latest and not (self.known and attempts.is_same(self.receipt, self.known))


class Placing:
    """Puts the attempt at each notebook in `submitted/`, and keeps every file in `downloaded/`.

    `dated` is the latest date in the download. Afterwards `receipt` is that of the work in
    `submitted/`, if this download has its latest piece.
    """

    def __init__(
        self, course: Course, gradebook: Gradebook, name: str, student: str, dated: str
    ) -> None:
        self._where = course, gradebook, name, student
        self._set = course.problem_set(name)
        self._folders = Folders(course, name, student)
        self._dated, self._now = dated, times.now()
        self._is_behind = is_superseded(*self._where)
        self._known = latest_receipt(*self._where)
        self._time = handing_in.time_handed_in(*self._where)
        #: The receipt of the latest attempt at each notebook.
        self._pieces: dict[str, Receipt] = {}
        if self._known:
            self._pieces = self._known.by_stem(self._set.stems, self._folders.digests)
        self.receipt: Receipt | None = None
        self.is_new = False
        self.notes: list[str] = []

    def take_in(self, arrivals: list[Arrival]) -> None:
        tries = sorted((file for file in arrivals if not file.fault), key=attempts.rank)
        strays = [file for file in arrivals if file.fault]
        by_stem = ([file for file in tries if file.stem == stem] for stem in self._set.stems)
        # The gradebook comes first, so that an interruption will be noticed.
        history = self._add_to_history(arrivals)
        made_by = history.made_by(download_key(self._dated, arrivals))
        offers = [self._offer(files, strays, made_by) for files in by_stem if files]
        latest = [offer for offer in offers if offer.is_latest]
        receipt = self._announce(latest) if latest else None
        history.commit()
        if receipt:
            self._place(latest, receipt)
        if not offers:
            course, _, name, student = self._where
            write_sender(course, name, student, arrivals[0].upload)
        for path in sorted({file.changed for file in arrivals if file.changed}):
            self.notes.append(f"Their {path} differs from the set's, which grading uses.")
        for file in [*arrivals, *(file.container for file in tries if file.container)]:
            if file.unpacked:
                self._folders.keep(file.upload.file, file.digest, file.unpacked)

    def _add_to_history(self, arrivals: list[Arrival]) -> History:
        restore_receipt(*self._where)
        handing_in.note_work_by_hand(*self._where)
        history = History(*self._where)
        notebooks = self._lasting_names(history.of(Download))
        files = [replace(file, unpacked=None, container=None) for file in arrivals]
        files.sort(key=lambda file: (file.digest, file.upload.attachment, file.upload.file))
        found = joint_digest(self._folders.digests)
        download = Download(self._dated, files, self._now.isoformat(), notebooks, found)
        for stem, piece in self._pieces.items():  # format 1 kept no history
            same = download.find(piece)
            is_repeated = same and (same.upload.late or not piece.upload.late)
            if not is_repeated and not any(each.find(piece) for each in history.of(Download)):
                file = Arrival(piece.upload, piece.dated, piece.digest, stem=stem)
                history.add(Download(piece.dated, [file], piece.collected, notebooks))
        history.add(download)
        return history

    def _lasting_names(self, downloads: list[Download]) -> dict[str, str]:
        """A notebook keeps the name that it has in the history, though the set may rename it."""
        names = {stem: Versions(downloads, piece).notebook for stem, piece in self._pieces.items()}
        for stem in self._set.stems:
            if not names.get(stem):
                names[stem] = f"{stem} since {self._now}" if stem in names.values() else stem
        return names

    def _offer(self, tries: list[Arrival], strays: list[Arrival], made_by: datetime) -> _Offer:
        *rivals, file = tries
        now, seen = self._now.isoformat(), made_by.isoformat()
        receipt = Receipt(file.upload, file.digest, file.dated, now, seen=seen)
        known, seen_before = self._pieces.get(file.stem), self._folders.has_kept(file.digest)
        if passed_over := [f.upload for f in rivals if f.digest != file.digest]:
            choice = _describe_choice(file.upload, passed_over)
            receipt = replace(receipt, choice=choice)
            self.notes.append(choice)
        if not known or attempts.is_same(receipt, known):
            return _Offer(file, receipt, known, is_latest=True)
        # The instructor may have taken the work out of a stray, in place of this very file.
        was_replaced = seen_before and any(stray.digest == known.digest for stray in strays)
        is_latest = compare(receipt, known, seen_before=seen_before) > 0 and not was_replaced
        if not is_latest:
            why = "This download holds an earlier attempt, so the later one still counts."
            self.notes.append(why if len(self._set.stems) == 1 else f"{file.stem}.ipynb: {why}")
        return _Offer(file, receipt, known, is_latest)

    def _announce(self, offers: list[_Offer]) -> Receipt:
        """Make these the work, in the gradebook."""
        for offer in offers:
            if offer.known and not offer.is_new:
                self._pieces[offer.file.stem] = attempts.seen_again(offer.known, offer.receipt)
            else:
                self._pieces[offer.file.stem] = offer.receipt
        self._pieces = attempts.in_order(self._pieces)
        new = [offer.file.stem for offer in offers if offer.is_new]
        receipt = self._joint_receipt(new)
        announce_receipt(*self._where[1:], receipt)
        return receipt

    def _place(self, offers: list[_Offer], receipt: Receipt) -> None:
        self._write(offers)
        if not self._is_behind or all(map(self._is_in_place, self._pieces)):
            write_receipt(*self._where, receipt)
            if list(self._pieces)[-1] in (offer.file.stem for offer in offers):
                self.receipt = receipt

    def _joint_receipt(self, new: list[str]) -> Receipt:
        """That of all the work, of which the notebooks `new` have just arrived."""
        *_, (last, latest) = self._pieces.items()
        receipt = latest if len(self._set.stems) == 1 else Receipt.joining(self._pieces)
        if not (known := self._known):
            when = handing_in.entered_time(*self._where)
            is_replaced = when and not all(map(self._is_in_place, new))
            return replace(receipt, after=when.isoformat() if when and is_replaced else "")
        if not new:
            return replace(receipt, after=known.after, listed=known.listed)
        if last not in new:  # a notebook that was missing has turned up in an older download
            return receipt
        when = handing_in.entered_time(*self._where)
        return replace(receipt, after=when.isoformat() if when else known.after)

    def _is_in_place(self, stem: str) -> bool:
        return self._folders.digests.get(stem) == self._pieces[stem].digest

    def _is_there_already(self, offer: _Offer) -> bool:
        """Whether this very file is in place already, and any time that is known is its own."""
        if not self._is_in_place(offer.file.stem):
            return False
        since = datetime.fromisoformat(offer.known.collected) if offer.known else datetime.min
        downloads = History(*self._where).of(Download)
        if offer.is_new and has_other_work_since(downloads, since, self._digests_in_folder()):
            return False
        digest = offer.file.digest
        if not self._known or (offer.known and offer.known.digest == digest):
            return True
        return handing_in.is_time_entered_for(*self._where[1:], digest)

    def _digests_in_folder(self) -> Iterator[str]:
        """A scan that came by e-mail may lie beside the notebook."""
        course, _, name, student = self._where
        for path in course.set_folder("submitted", name, student).iterdir():
            with suppress(CourseError):  # it is a folder, or too large to have been collected
                yield files.digest(notebooks.read_bytes(path))

    def _write(self, offers: list[_Offer]) -> None:
        """A file that the instructor has mended stays, until there is a new attempt."""
        folders, when = self._folders, self._time
        for offer in offers:
            stem, is_other_work = offer.file.stem, offer.is_new or self._is_behind
            if self._is_there_already(offer):
                continue  # and it keeps its time
            if (
                is_other_work
                and folders.has(stem)
                and (offer.is_new or not self._is_in_place(stem))
            ):
                copy = folders.set_aside(stem, offer.known.upload.file if offer.known else "", when)
                self.notes.append(f"Replaced an earlier attempt, kept at {copy}.")
            if is_other_work and when:
                handing_in.forget_time(*self._where)
            if is_other_work or not folders.has(stem):
                assert offer.file.unpacked
                folders.write(stem, offer.file.unpacked)
                self.is_new = True


def _describe_choice(taken: Upload, passed_over: list[Upload]) -> str:
    """Attempts often have one name, so each has its time if the LMS gives one."""

    def describe(upload: Upload) -> str:
        if upload.clock:
            return f"{upload.file!r} of {datetime.fromisoformat(upload.clock):%Y-%m-%d %H:%M}"
        if upload is not taken and upload.file == taken.file:
            return "another file of that name"
        return repr(upload.file)

    return f"Took {describe(taken)} for the work, and not {', '.join(map(describe, passed_over))}."
