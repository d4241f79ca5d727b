"""Canvas's gradebook export and Moodle's grading worksheet, as tables of students."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from pathlib import Path

from course_lib.errors import CourseError
from course_lib.teaching.lms.names import CANVAS, MOODLE, Upload, same_name
from course_lib.teaching.lms.sheet import Row, Sheet, key


def _is_canvas(titles: list[str]) -> bool:
    return "id" in titles and ("student" in titles or "lastname" in titles)


def _is_moodle(titles: list[str]) -> bool:
    return "identifier" in titles and "grade" in titles


def read_roster(path: Path) -> "Roster":
    kind = "a Canvas gradebook (Student, ID) or a Moodle grading worksheet (Identifier, Grade)"
    sheet = Sheet(path, lambda titles: _is_canvas(titles) or _is_moodle(titles), kind)
    return Worksheet(sheet) if _is_moodle([*map(key, sheet.header.cells)]) else Gradebook(sheet)


class Roster(ABC):
    lms: str
    #: Columns that may hold the id of a student whose folder was made by hand.
    other_ids: tuple[str, ...]

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.students = [row for row in sheet.rows if self.id(row)]
        self._by_id, self._by_other = defaultdict(list), defaultdict(list)
        others = [*map(sheet.column, self.other_ids)]
        for row in self.students:
            self._by_id[self.id(row).lstrip("0")].append(row)  # spreadsheets drop the zeros
            for other in {row[column].casefold() for column in others} - {""}:
                self._by_other[other].append(row)

    def cell(self, row: Row, title: str) -> str:
        return row[self.sheet.column(title)]

    def find(self, student: str, upload: Upload | None) -> Row:
        """A student's row, or a `CourseError` that says why there is none."""
        if upload and upload.lms != self.lms:
            raise CourseError(f"was collected from {upload.lms}, and this file is {self.lms}'s")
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

    @abstractmethod
    def id(self, row: Row) -> str:
        """The LMS's own id, or "" in a row that is not a student's."""

    @abstractmethod
    def name(self, row: Row) -> str: ...

    @abstractmethod
    def mark_column(self, assignment: str, chosen: str | None) -> int: ...

    @abstractmethod
    def maxima(self, column: int) -> set[str]:
        """What the file says that the assignment is out of, if it does."""

    @abstractmethod
    def closed(self, row: Row, column: int) -> str | None:
        """Why this cell must stay as it is."""

    @abstractmethod
    def decimal_sign(self) -> str: ...


class Gradebook(Roster):
    lms, other_ids = CANVAS, ("SIS User ID", "SIS Login ID")

    def id(self, row: Row) -> str:
        return self.cell(row, "ID")

    def name(self, row: Row) -> str:
        names = (self.cell(row, title) for title in ("Student", "LastName", "FirstName"))
        return ", ".join(filter(None, names))

    def mark_column(self, assignment: str, chosen: str | None) -> int:
        header = self.sheet.header
        columns = {
            i: found
            for i in range(len(header.cells))
            if (found := re.fullmatch(r"(?s)(.*) \(([0-9]+)\)", header[i]))
        }
        if chosen:
            fitting = [
                i for i, c in columns.items() if key(chosen) in map(key, [c[0], *c.groups()])
            ]
        else:
            fitting = [i for i, c in columns.items() if _names(c[1], assignment)]
        if len(fitting) == 1:
            return fitting[0]
        wanted, listed = (
            chosen or assignment,
            ", ".join(repr(header[i]) for i in fitting or columns),
        )
        if not columns:
            raise CourseError(f"{self.sheet.path} has no assignment's column, such as 'ps1 (123)'")
        fault = "several columns" if fitting else "no column"
        raise CourseError(
            f"{self.sheet.path} has {fault} for {wanted}; choose with --column among {listed}"
        )

    def maxima(self, column: int) -> set[str]:
        rows = (row for row in self.sheet.rows if "points possible" in map(key, row.cells))
        return {row[column] for row in rows if not self.id(row)} - {""}

    def closed(self, row: Row, column: int) -> str | None:
        return {"EX": "is excused", "N/A": "was not set this work"}.get(row[column].upper())

    def decimal_sign(self) -> str:
        cells = (cell.strip() for row in self.sheet.rows for cell in row.cells)
        signs = (found[1] for cell in cells if (found := re.fullmatch(r"\d+([.,])\d\d?", cell)))
        return next(signs, "," if self.sheet.delimiter == ";" else ".")


class Worksheet(Roster):
    lms, other_ids = MOODLE, ("Identifier", "Email address", "ID number", "Username")

    def id(self, row: Row) -> str:
        found = re.fullmatch(r"\D*([0-9]+)", self.cell(row, "Identifier"))
        return found[1] if found else ""

    def name(self, row: Row) -> str:
        return self.cell(row, "Full name")

    def find(self, student: str, upload: Upload | None) -> Row:
        row = super().find(student, upload)
        # Marking may have been anonymous at either download, and then there is no name.
        names = [upload.name if upload else "", self.name(row)]
        if all(name and not name.startswith("Participant") for name in names) and (
            not same_name(*names)
        ):
            raise CourseError(f"has the participant id of {names[1]!r} in the file")
        return row

    def mark_column(self, assignment: str, chosen: str | None) -> int:
        if chosen and key(chosen) != "grade":
            raise CourseError("--column is for Canvas: a Moodle worksheet has one Grade column")
        column = self.sheet.column("Grade")
        assert column is not None  # it marks the header
        return column

    def maxima(self, column: int) -> set[str]:
        if self.sheet.column("Scale") is not None:
            raise CourseError(f"{self.sheet.path} takes grades on a scale; set a maximum in points")
        return {self.cell(row, "Maximum Grade") for row in self.students} - {""}

    def closed(self, row: Row, column: int) -> str | None:
        if row[column].upper() == "EX":
            return "is excused"
        return (
            "is locked in Moodle" if key(self.cell(row, "Grade can be changed")) == "no" else None
        )

    def decimal_sign(self) -> str:
        return (
            "."  # Moodle reads marks in the uploader's language, which the header shows is English
        )


def _names(title: str, assignment: str) -> bool:
    """Whether a title such as "Problem Set 1: MAP" is that of "ps1", and "ps10" is not."""

    def words(text: str) -> str:
        text = re.sub(r"\b(problem ?set|pset)", "ps", key(text))
        found = re.findall(r"[^\W\d_]+|[0-9]+(?:\.[0-9]+)*", text)
        return f" {' '.join(word.lstrip('0') for word in found)} "

    return words(assignment) in words(title)
