"""What a student's rows in all the worksheets say together. Nothing here writes.

A worksheet does not say how old it is. But a row's time of last change never goes back, and a
worksheet is usually as old as the download that it comes with.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, tzinfo

from course_lib.teaching import times
from course_lib.teaching.intake import attempts
from course_lib.teaching.intake.history import Download, History, WorksheetRow
from course_lib.teaching.intake.receipts import Receipt
from course_lib.teaching.intake.uploads import Doubt, Versions


class Rows:
    """`receipt` is that of the work, and `zone` the last that was given for the set's worksheet."""

    def __init__(self, history: History, receipt: Receipt | None, zone: str | None) -> None:
        self._history = history
        self._rows, self._receipt = history.of(WorksheetRow), receipt
        self._zone: tzinfo = UTC
        if self._rows:
            zone = zone or self._rows[-1].zone
            self._zone, self._rows = times.read_zone(zone), _in_one_zone(self._rows, zone)
        #: The downloads that hold the work as it now is, by key; and those from before it.
        self._current: dict[str, Download] = {}
        self._earlier: dict[str, Download] = {}
        if self._rows and receipt:
            self._sort(history.of(Download), receipt)

    def _sort(self, downloads: list[Download], receipt: Receipt) -> None:
        work = [Versions(downloads, piece) for piece in receipt.of_each_notebook]
        for download in downloads:
            is_holder = any(download in versions.holders for versions in work)
            if is_holder and all(versions.is_current_in(download) for versions in work):
                self._current[download.key] = download
        for download in downloads:
            is_before = all(download.is_before(each) for each in self._current.values())
            if is_before and download.key not in self._current:
                self._earlier[download.key] = download

    @property
    def listed(self) -> str:
        """When the work was handed in, on the LMS's clock, or "" if the rows do not show."""
        latest = self._latest_change()
        for row in self._rows:
            if row.modified == latest and row.gives_time and row.download in self._current:
                made_by = self._history.made_by(row.download)
                if not self._is_after(row, made_by) and not self.is_of_earlier_attempt(row):
                    return latest
        return ""

    @property
    def time(self) -> datetime | None:
        """The same, in UTC."""
        listed = self.listed
        return self._utc(listed).replace(microsecond=0) if listed else None

    def time_of(self, download: Download) -> datetime | None:
        """In UTC, the last change that the worksheets show of this download, if one has a time."""
        shown = (row.modified for row in self._rows if row.download == download.key)
        latest = max(shown, default="")
        return self._utc(latest) if latest else None

    @property
    def first_time(self) -> datetime | None:
        """When this very work first was in the LMS; `datetime.min` if before any row shows."""
        if not (when := self.time) or not self._receipt or when > times.now():
            return None
        rows = [row for row in self._rows if row.download in self._current]
        drafts = {row.download for row in rows if row.state}
        with_time = [self._current[row.download] for row in rows if row.modified == self.listed]
        earlier = {
            key: download
            for key, download in self._current.items()
            if key not in drafts
            if download.made_by < when or all(map(download.is_before, with_time))
        }
        listed = [
            self._utc(row.modified)
            for row in rows
            if row.gives_time and row.download in earlier and not self.is_of_earlier_attempt(row)
            if not self._is_after(row, earlier[row.download].made_by)
        ]
        in_hand = [download.made_by for download in earlier.values()]
        if not drafts:  # format 1 kept no downloads
            in_hand.append(_time(self._receipt.collected))
        first = min(listed, default=when)
        return datetime.min if min(in_hand, default=first) < first else first

    @property
    def extension(self) -> datetime | None:
        """Until when, in UTC: by the newest row, or of several the most generous."""
        rows = [row for row in self._rows if row.until is not None]
        until = max(rows, key=lambda row: (_age(row), row.until or "")).until if rows else ""
        return self._utc(until) if until else None

    @property
    def extensions(self) -> list[datetime]:
        """All that any row shows, in UTC, the longest first."""
        return sorted({self._utc(row.until) for row in self._rows if row.until}, reverse=True)

    def is_of_earlier_attempt(self, row: WorksheetRow) -> bool:
        if not row.modified or not self._receipt or not self._current:
            return False
        bounds = [self._receipt.after]
        arrived = min(download.dated for download in self._current.values())
        for download in self._earlier.values():
            bounds.append(attempts.earliest_time(arrived, download.dated))
            bounds += [
                self._utc(old.modified).isoformat()
                for old in self._rows
                if old.modified and old.download in self._earlier
                if not self._is_after(old, download.made_by)
            ]
        return self._utc(row.modified).isoformat() <= max(bounds)

    def doubts_about_state(self) -> Iterator[Doubt]:
        """Why the LMS may not count the collected work as what was handed in."""
        if not (receipt := self._receipt):
            return
        for row in self._rows:
            if row.state and not self._is_overtaken(row, receipt):
                yield Doubt(state_subject(row.state, row.modified or row.dated), row.state)
        yield from self.doubts_about_changes()
        if self._is_time_disputed():
            yield Doubt(
                f"time {self._latest_change()}",
                "The worksheets disagree on when it was last changed; collect a new zip with a "
                "new worksheet, or the later time will count.",
            )

    def doubts_without_a_receipt(self, downloaded_by: datetime) -> Iterator[Doubt]:
        """The same, if no upload was a notebook, and the work was put in by hand."""
        if not self._rows:
            return
        row = max(self._rows, key=_age)
        has_come_since = (each.dated > row.dated for each in self._history.of(Download))
        if row.state and (row.modified or not row.dated or not any(has_come_since)):
            yield Doubt(state_subject(row.state, row.modified or row.dated), row.state)
        if self._is_after(row, downloaded_by):
            reason = "A worksheet has it as changed after the download; download it again."
            yield Doubt(change_subject(row.modified), reason)

    def doubts_about_changes(self) -> Iterator[Doubt]:
        reason = "has it as changed after the download; download it again."
        for row in self._rows:
            if self._receipt and self._is_changed(row):
                yield Doubt(change_subject(row.modified), f"{self._receipt.upload.lms} {reason}")

    def doubts_about_extension(self, due: datetime) -> Iterator[Doubt]:
        """Only a row that is plainly newer can lengthen an extension, and none can shorten one."""
        rows = [row for row in self._rows if row.until is not None]
        taken = max(self.extension or due, due)
        for row in rows:
            deadline = max(self._utc(row.until), due) if row.until else due
            newer = [other for other in rows if _age(other) > _age(row)]
            may_be_newest = all(self._goes_back(other, row) for other in newer)
            if deadline > taken or (deadline < taken and may_be_newest):
                yield Doubt(
                    f"extension {taken} {deadline}",
                    f"The worksheets disagree on an extension: the deadline will be "
                    f"{times.show(taken)}, and not {times.show(deadline)}, unless you run "
                    "`course extend`.",
                )

    def doubts_about_due_date(self, due: datetime) -> Iterator[Doubt]:
        """A deadline that others share may be an extension, or may be a slip in one due date."""
        if not (until := self.extension) or until <= due:
            return
        rows = [row for row in self._rows if row.until and self._utc(row.until) == until]
        if all(row.may_be_due_date for row in rows):
            yield Doubt(
                f"due date {until}",
                f"The worksheet's earliest due date, {times.show(until)}, is later than the "
                "course's. It will be the deadline, unless you run `course extend`.",
            )

    def _is_overtaken(self, row: WorksheetRow, receipt: Receipt) -> bool:
        """Whether the work has been handed in since the row said that it was not."""
        handed_in = [other for other in self._rows if other.modified and not other.state]
        if row.modified:
            newer = [other for other in handed_in if _age(other) > _age(row)]
            return any(not self._goes_back(other, row) for other in newer)
        if row.dated and receipt.dated:
            return row.dated < receipt.dated
        return any(self._utc(other.modified) > _time(row.collected) for other in handed_in)

    def _goes_back(self, newer: WorksheetRow, row: WorksheetRow) -> bool:
        """Whether `newer` repeats one that `row` superseded, as an old worksheet would."""
        older = [_content(other) for other in self._rows if _age(other) < _age(row)]
        return _content(newer) != _content(row) and _content(newer) in older

    def _latest_change(self) -> str:
        """The last that the collected work may include."""
        return max((row.modified for row in self._rows if not self._is_changed(row)), default="")

    def _is_time_disputed(self) -> bool:
        """Whether the latest change may have come after each download of the work."""
        listed: dict[str, set[str]] = {}
        for row in self._rows:
            if row.modified and row.download in self._current and not self._is_changed(row):
                listed.setdefault(row.download, set()).add(row.modified)
        return bool(listed) and {self._latest_change()} not in listed.values()

    def _is_changed(self, row: WorksheetRow) -> bool:
        receipt = self._receipt
        return bool(receipt and self._is_after(row, receipt.downloaded_by))

    def _is_after(self, row: WorksheetRow, when: datetime) -> bool:
        """A change that lay in the future does not count: someone was trying things out."""
        return bool(row.modified) and when < self._utc(row.modified) <= _time(row.collected)

    def _utc(self, clock: str) -> datetime:
        return times.earliest(_time(clock), self._zone)


def _in_one_zone(rows: list[WorksheetRow], zone: str) -> list[WorksheetRow]:
    """The rows as a worksheet in this zone would show them.

    Two teachers may download in different zones. But if the very same time comes again with
    another zone, that corrects the first.
    """
    zones = {
        clock: row.zone
        for row in sorted(rows, key=lambda row: row.zone == zone)
        for clock in (row.modified, row.until)
    }

    def converted(clock: str) -> str:
        if not clock or zones[clock] == zone:
            return clock
        when = _time(clock).replace(tzinfo=times.read_zone(zones[clock]))
        return when.astimezone(times.read_zone(zone)).replace(tzinfo=None).isoformat()

    moved = (
        replace(
            row,
            modified=converted(row.modified),
            until=row.until and converted(row.until),
            zone=zone,
        )
        for row in rows
    )
    return list(dict.fromkeys(moved))


def state_subject(state: str, when: str) -> str:
    """Names the doubt that the work did not count as handed in, as it was at this time."""
    return f"{state} {when}"


def change_subject(modified: str) -> str:
    """Names the doubt that the download lacks the change made at this time."""
    return f"changed {modified}"


def _content(row: WorksheetRow) -> tuple[str, str | None, str]:
    return row.modified, row.until, row.state


def _age(row: WorksheetRow) -> tuple[str, str]:
    """A newer row has a higher one."""
    return row.modified, row.dated


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)
