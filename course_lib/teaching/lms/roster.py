"""An LMS's CSV file of marks, as a table of students."""

from abc import ABC, abstractmethod
from collections import defaultdict
from datetime import datetime

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.lms.sheet import Row, Sheet
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import names_set, title_key


class Roster(ABC):
    """Each vendor has a subclass."""

    #: The vendor's name.
    lms: str
    #: What the vendor calls the file, and the columns that tell it from any other.
    kind: str
    telling_columns: str
    #: Columns that may hold the id of a student whose folder was made by hand.
    other_ids: tuple[str, ...]
    #: Those of them that hold for one assignment only.
    passing_ids: tuple[str, ...] = ()
    #: The title that the column of a set's marks might have.
    example_column = ""
    #: The column that says when work was handed in, if there is one.
    time_column = ""
    #: What to ask if no row fits any student.
    if_nobody_fits = ""
    #: One line that tells the instructor what to do with the filled-in file.
    how_to_upload: str
    #: Whether the LMS imports a mark that is above the assignment's maximum.
    takes_extra_credit = True
    #: If not, what it does with one.
    with_extra_credit = "would skip"
    #: Whether the download has none of the file's ids, so that only a name leads to a row.
    is_matched_by_name = False

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.students = [row for row in sheet.rows if self.id(row)]
        self._by_id, self._by_other = defaultdict(list), defaultdict(list)
        for row in self.students:
            self._by_id[self.id(row).lstrip("0")].append(row)  # spreadsheets drop the zeros
            for other in self.other_ids_of(row):
                self._by_other[other].append(row)

    def cell(self, row: Row, title: str) -> str:
        return row[self.sheet.column(title)]

    def other_ids_of(self, row: Row) -> set[str]:
        return {self.cell(row, title).casefold() for title in self.other_ids} - {""}

    def lasting_ids(self, row: Row) -> dict[str, str]:
        """By column, the ids that are this student's alone, and the same for every assignment."""
        ids = {title: self.cell(row, title) for title in self.other_ids}
        return {
            title: value
            for title, value in ids.items()
            if title not in self.passing_ids and len(self._by_other.get(value.casefold(), [])) == 1
            if any(map(str.isalnum, value))
        }

    def find(self, student: str, upload: Upload | None) -> Row:
        """A student's row, or a `CourseError` that says why there is none."""
        if upload and upload.lms != self.lms:
            raise CourseError(f"was collected from {upload.lms}, and this file is {self.lms}'s")
        if upload and self.objection:
            raise CourseError(f"cannot be matched, as {self.objection}")
        wanted = upload.id if upload else student
        numbered = self._by_id.get(wanted.lstrip("0"), [])
        rows = [row for row in numbered if self.id(row) == wanted]
        if not upload:
            rows += [row for row in self._by_other.get(wanted.casefold(), []) if row not in rows]
        rows = rows or numbered
        if len(rows) > 1:
            raise CourseError(f"is on several lines: {', '.join(str(row.line) for row in rows)}")
        if not rows:
            raise CourseError("has no row in the file")
        return rows[0]

    def fitting_columns(self, assignment: str, chosen: str | None) -> list[int]:
        """Those with the `chosen` name, or else with a title that names the set."""
        header, titles = self.sheet.header, self.assignments()
        if chosen:
            names = {i: map(title_key, [header[i], *titles[i]]) for i in titles}
            return [i for i in titles if title_key(chosen) in names[i]]
        return [i for i in titles if names_set(titles[i][0], assignment)]

    def mark_column(self, assignment: str, chosen: str | None) -> int:
        header, path = self.sheet.header, self.sheet.path
        if not (titles := self.assignments()):
            raise CourseError(f"{path} has no assignment's column, such as {self.example_column!r}")
        if len(fitting := self.fitting_columns(assignment, chosen)) == 1:
            return fitting[0]
        fault = "several columns" if fitting else "no column"
        listed = ", ".join(repr(header[i]) for i in fitting or titles)
        raise CourseError(
            f"{path} has {fault} for {chosen or assignment}; choose with --column among {listed}"
        )

    @property
    def objection(self) -> str:
        """Why no row can be matched with a file of the LMS's download, if none can."""
        return ""

    def modified(self, row: Row) -> datetime | None:
        """When the student last changed their work, on the LMS's clock, if the file says."""
        return times.read_clock(self.cell(row, self.time_column)) if self.time_column else None

    def not_submitted(self, row: Row) -> str:
        """Such as "a draft", if the file says that the work was not handed in for grading."""
        return ""

    def shows_work(self, row: Row) -> bool:
        """Whether the file says that the LMS has any work of the student's, even a draft."""
        return False

    def section(self, row: Row) -> str:
        """The part of the class that the student is in, if a download may be of that alone."""
        return ""

    def excuse(self, row: Row, column: int) -> str | None:
        """Why the student is to have no mark at all."""
        return self.closed(row, column)

    def groups(self) -> set[str]:
        """The names of those in which students hand work in."""
        return set()

    def extension(self, row: Row) -> str:
        """The date and time of a deadline of the student's own, if the file shows one.

        The file does not know the course's due date, so this need not be later than that.
        """
        return ""

    def minutes_late(self, row: Row) -> tuple[int, int] | None:
        """The least and the most whole minutes, if the file says how late the work is."""
        return None

    def shows_no_lateness(self, row: Row) -> bool:
        """Whether it would say that the work is late, and does not."""
        return False

    def may_be_due_date(self, row: Row) -> bool:
        """Whether the row's `extension` may only be the LMS's ordinary due date."""
        return False

    @staticmethod
    @abstractmethod
    def is_header(titles: list[str]) -> bool:
        """Whether a row, given as `title_key`s, is the header of this vendor's file."""

    @abstractmethod
    def id(self, row: Row) -> str:
        """The LMS's own id, or "" in a row that is not a student's."""

    @abstractmethod
    def name(self, row: Row) -> str: ...

    @abstractmethod
    def assignments(self) -> dict[int, list[str]]:
        """For each column of marks: its title, and then any name that outlasts a new title."""

    @abstractmethod
    def maxima(self, column: int) -> set[str]:
        """What the file says that the assignment is out of, if it does."""

    @abstractmethod
    def closed(self, row: Row, column: int) -> str | None:
        """Why this cell must stay as it is."""

    @abstractmethod
    def for_import(self, column: int, marks: list[tuple[Row, str]]) -> list[list[str]]:
        """The table that gives the LMS these marks, and nothing that could undo a later change."""
