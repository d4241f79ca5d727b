"""Canvas: its "Download Submissions" zip, and its gradebook export."""

import re
from collections import Counter

from course_lib.errors import CourseError
from course_lib.teaching.lms.interface import Vendor
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import printable, title_key

_NAME = "Canvas"
# Canvas puts the student's name in lower case, and takes any _123_ out of it. So the first
# numbers are the ids, whatever the student has called their file.
_STUDENT = r"(?P<name>(?:(?!_[0-9]+_)[^A-Z])*?)(?P<late>_LATE|_late)?_"
_FILE = re.compile(
    _STUDENT
    + r"""
    (?!20[0-9]{2}_[0-9]{1,2}_[0-9]{1,2}(?![0-9]))  # a date is not a pair of ids
    (?P<id>[0-9]{1,30})_(?P<attachment>[1-9][0-9]{0,29}|0)_
    (?!assignsubmission_|attempt_[0-9]{4}-)  # what other vendors put after a number
    (?P<file>.+)
    """,
    re.VERBOSE,
)
_TYPED = re.compile(_STUDENT + r"(?P<id>[0-9]{1,30})_(?P<file>(text|link)\.html)")
_ANONYMOUS = re.compile(r"(LATE_)?anon_\w{5}_.*")


class Gradebook(Roster):
    lms, kind, telling_columns = _NAME, "gradebook", "Student, ID"
    other_ids = ("SIS User ID", "SIS Login ID")
    example_column = "ps1 (123)"
    how_to_upload = "In Canvas, upload it with Grades > Import."

    @staticmethod
    def is_header(titles: list[str]) -> bool:
        return "id" in titles and ("student" in titles or "lastname" in titles)

    def id(self, row: Row) -> str:
        return self.cell(row, "ID")

    def name(self, row: Row) -> str:
        names = (self.cell(row, title) for title in ("Student", "LastName", "FirstName"))
        return ", ".join(filter(None, names))

    def assignments(self) -> dict[int, list[str]]:
        header = self.sheet.header
        return {
            i: list(found.groups())
            for i in range(len(header.cells))
            if (found := re.fullmatch(r"(?s)(.*) \(([0-9]+)\)", header[i]))
        }

    def maxima(self, column: int) -> set[str]:
        rows = (row for row in self.sheet.rows if "points possible" in map(title_key, row.cells))
        return {row[column] for row in rows if not self.id(row)} - {""}

    def section(self, row: Row) -> str:
        return self.cell(row, "Section")

    def closed(self, row: Row, column: int) -> str | None:
        return {"EX": "is excused", "N/A": "was not set this work"}.get(row[column].upper())

    def for_import(self, column: int, marks: list[tuple[Row, str]]) -> list[list[str]]:
        """Canvas takes any cell that differs from its gradebook for a change, even a blank one."""
        titles = [*self._id_columns(), "Section"]
        table = [["Student", *titles, self.sheet.header[column]]]
        for row, mark in marks:
            table.append([self.name(row), *(self.cell(row, title) for title in titles), mark])
        return table

    def _id_columns(self) -> list[str]:
        """The importer knows these by position, and the optional ones only after both SIS ids."""
        titles = ["SIS User ID", "SIS Login ID", "Integration ID", "Root Account"]
        present = [title for title in titles if self.sheet.column(title) is not None]
        if present[:2] == titles[:2]:
            return ["ID", *present]
        if "SIS Login ID" in present:
            return ["ID", "SIS Login ID"]
        return ["ID"]


class Canvas(Vendor):
    """Files are named NAME[_LATE]_USER_ATTACHMENT_FILE."""

    name, roster = _NAME, Gradebook
    is_distinctive = False
    ids_last_all_term = True
    flags_late_work = True
    runs_names_together = True
    renames_returned_files = True

    def fits(self, parts: list[str]) -> bool:
        return any(pattern.fullmatch(parts[-1]) for pattern in (_FILE, _TYPED, _ANONYMOUS))

    def objection(self, paths: list[list[str]]) -> str | None:
        filename, copies = Counter(parts[-1] for parts in paths).most_common(1)[0]
        if copies > 1:
            return f"{filename!r} is there {copies} times, and Canvas gives each file its own name"
        return None

    def identify(self, parts: list[str]) -> Upload:
        if _ANONYMOUS.fullmatch(parts[-1]):
            raise CourseError(
                "Canvas hides whose it is; turn anonymous grading off and download again"
            )
        found = _FILE.fullmatch(parts[-1]) or _TYPED.fullmatch(parts[-1])
        assert found  # the path fits
        name, late = printable(found["name"]), bool(found["late"])
        attachment = found.groupdict().get("attachment", "")  # typed text has none
        return Upload(self.name, found["id"], name, found["file"], attachment, late)

    def returned_name(self, upload: Upload, file: str) -> str:
        name = re.sub(r"[\W\d_]", "", upload.name) or "student"
        return f"{name}_{upload.id}_{upload.attachment}_{file}"
