"""What `course collect` has to say."""

from dataclasses import dataclass, field

from course_lib.teaching.listing import listing


@dataclass
class Collected:
    """Who has a new notebook, whose is as it was, and what needs a look."""

    new: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    unplaced: list[tuple[str, str]] = field(default_factory=list)
    refused: list[tuple[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"Collected {len(self.new)} new, and found {len(self.unchanged)} unchanged."
            + listing("Collected, with something to know", self.notes)
            + listing("Not placed", self.unplaced)
            + listing("Refused", self.refused)
        )
