"""What a worksheet's row says of a student's work, and which of two rows is the newer."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row


@dataclass(frozen=True)
class Listed:
    """Its times are on the LMS's clock."""

    lms: str
    clock: str
    not_submitted: str
    extension: str
    may_be_due_date: bool
    shows_work: bool = False  # even a draft
    #: Rows of other worksheets that differ from this one, and may be newer.
    rivals: tuple["Listed", ...] = ()
    is_blank: bool = False  # if so, there is no row of their own, but only the rivals
    #: If it is of another of the set's assignments: when their work there was last downloaded.
    elsewhere: datetime | None = None

    @classmethod
    def of(cls, roster: Roster, row: Row) -> Self:
        clock = modified.isoformat() if (modified := roster.modified(row)) else ""
        said = roster.not_submitted(row), roster.extension(row), roster.may_be_due_date(row)
        return cls(roster.lms, clock, *said, roster.shows_work(row))

    @property
    def with_rivals(self) -> list["Listed"]:
        """Each on its own."""
        return [replace(self, rivals=()), *self.rivals]

    def beside(self, other: "Listed", undecided: Collection["Listed"]) -> Self:
        """This row, with whatever the `other` shows that this one is not plainly newer than.

        Rows that are `undecided` in their order are kept even if they show less.
        """
        rivals = (
            row
            for row in dict.fromkeys([*self.rivals, *other.with_rivals])
            if self.may_lack(row) or (row in undecided and row.takes_back(self))
        )
        return replace(self, rivals=tuple(rivals))

    def takes_back(self, other: "Listed") -> bool:
        """Whether, if this is the newer, the `other`'s work or its extension has been withdrawn."""
        if self.clock != other.clock:
            return bool(self.not_submitted and not self.clock)
        return other.extension not in ("", self.extension)

    def may_lack(self, other: "Listed") -> bool:
        """Granting an extension, or returning work to draft, leaves the row's time as it was."""
        if other.clock != self.clock:
            return other.clock > self.clock
        has_extension = other.extension not in ("", self.extension) and not other.may_be_due_date
        return has_extension or (other.is_unfinished and not self.not_submitted)

    @property
    def is_unfinished(self) -> bool:
        """Whether there is work, or was, that does not count as handed in."""
        return bool(self.not_submitted and (self.clock or self.shows_work))

    def is_older_than(self, other: "Listed") -> bool:
        return "" < self.clock < other.clock

    @property
    def modified(self) -> datetime | None:
        return datetime.fromisoformat(self.clock) if self.clock else None
