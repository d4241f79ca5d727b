"""One student's marks on a set, and whether they are final. `standing` works it out."""

from dataclasses import dataclass, field
from datetime import datetime

from nbformat import NotebookNode

from course_lib.teaching.gradebook.lateness import Lateness
from course_lib.teaching.gradebook.marks import Mark
from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.intake.doubts import not_handed_in
from course_lib.teaching.intake.receipts import (
    Receipt,
    label,
)
from course_lib.teaching.intake.uploads import Doubt
from course_lib.teaching.listing import command
from course_lib.teaching.lms.upload import Upload


@dataclass(frozen=True)
class Standing:
    """If `ungraded` gives a reason, there are no marks."""

    student: str
    upload: Upload | None = None
    ungraded: str = ""
    set_name: str = ""
    marks: dict[str, Mark] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)  # why a mark does not count
    disputed: str = ""  # why the graded notebook may not be the work to mark
    about_files: list[Doubt] = field(default_factory=list)  # those of them from the author's files
    against: list[Doubt] = field(default_factory=list)  # and those from rows and partners
    accepted: frozenset[str] = frozenset()  # the doubts despite which the instructor said it is
    may_be_a_group: bool = False  # if so, the LMS could give their feedback to someone else
    receipt: Receipt | None = None
    in_hand: datetime | None = None  # see `InHand.until`; only for checking rows against
    files: list[str] = field(default_factory=list)  # those graded, as the student named them
    other_files: list[str] = field(default_factory=list)  # scans and the like, for a marker
    missing: list[str] = field(default_factory=list)  # notebooks not handed in, nor yet accepted
    lateness: Lateness = field(default_factory=Lateness)
    extended: bool = False  # for this set alone
    overruled: set[str] | None = None  # if their deadline was set or kept by hand: despite what
    relies_on_worksheet: bool = False  # for an extension, without which the work would be later
    member: Member | None = None  # who they are, if they have partners
    partners: list[Member] = field(default_factory=list)
    shared_from: str = ""  # the partner whose work the marks are for, unless it is their own
    gives_the_time: bool = False  # whether their copy of that work lessens the penalty
    is_alias: bool = False  # whether their work is filed under another id
    #: The graded copies by stem, if they were asked for and are there.
    copies: dict[str, NotebookNode] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.member.label if self.member else label(self.student, self.upload)

    @property
    def name(self) -> str:
        if self.upload:
            return self.upload.name
        return self.member.person.name if self.member else ""

    @property
    def author(self) -> str:
        """The student under whose id the work and its marks are kept."""
        return self.shared_from or self.student

    @property
    def accept(self) -> str:
        """The command that lets the work stand."""
        return command("accept", self.set_name, self.author)

    @property
    def sharing(self) -> str:
        """A remark, if the marks are for a partner's work."""
        authors = [each.label for each in self.partners if each.student == self.shared_from]
        return f"Shares the mark of {authors[0]}." if authors else ""

    @property
    def choice(self) -> str:
        """How one of several notebooks was chosen."""
        return self.receipt.choice if self.receipt else ""

    @property
    def incomplete(self) -> str:
        if not self.missing:
            return ""
        return f"{not_handed_in(self.missing)} Collect it, or run {self.accept} to count it as 0."

    @property
    def awaited(self) -> list[str]:
        return [cell for cell, mark in self.marks.items() if mark.score is None]

    @property
    def held(self) -> str:
        """Why there is no final mark, or "" if there is one. Nothing else decides that."""
        reasons = [self.ungraded, self.disputed, self.incomplete]
        reasons += self.doubts.values()
        if unmarked := [cell for cell in self.awaited if cell not in self.doubts]:
            reasons.append(f"Awaits a mark for {', '.join(map(repr, unmarked))}.")
        if self.lateness.penalty is None:
            reasons.append(self.lateness.remark)
        return " ".join(filter(None, reasons))

    @property
    def score(self) -> float | None:
        """The final mark, before any penalty."""
        return None if self.held else sum(mark.score or 0 for mark in self.marks.values())

    @property
    def total(self) -> float | None:
        """The final mark."""
        return None if self.score is None else max(self.score - (self.lateness.penalty or 0), 0)
