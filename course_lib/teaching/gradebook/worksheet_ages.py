"""What their own rows show of the order of a set's worksheets. Each is known by its place."""

from functools import cached_property

from course_lib.teaching.gradebook.worksheets import KeptWorksheet


class WorksheetAges:
    """Those of the `sheets`, which are in the order in which they were read."""

    def __init__(self, sheets: list[KeptWorksheet]) -> None:
        self._sheets = sheets
        self._is_older: dict[tuple[int, int], bool] = {}

    def is_older(self, place: int, other: int) -> bool:
        """Whether anyone's time is earlier in the first."""
        if (place, other) not in self._is_older:
            rows, theirs = self._sheets[place].rows, self._sheets[other].rows
            self._is_older[place, other] = any(
                rows[n].listed.is_older_than(theirs[n].listed) for n in rows.keys() & theirs.keys()
            )
        return self._is_older[place, other]

    def is_old(self, place: int) -> bool:
        """Whether it is older than one that was read before it."""
        return any(self.is_older(place, other) for other in range(place))

    def settles_nothing(self, place: int) -> bool:
        return place in self._repeats or self.is_old(place)

    @cached_property
    def _repeats(self) -> set[int]:
        """Those that were first read before another of their assignment, which may be newer."""
        contents = [
            {n: (row.listed, row.minutes_late) for n, row in sheet.rows.items()}
            for sheet in self._sheets
        ]
        return {
            place
            for place, content in enumerate(contents)
            for other in range(contents.index(content), place)
            if any(contents[other].get(n, row) != row for n, row in content.items())
            if not self.is_older(other, place)
        }
