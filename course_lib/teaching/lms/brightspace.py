"""Brightspace: its download of an assignment's submissions, and its export of grades."""

import re
from collections import defaultdict
from datetime import datetime
from functools import cached_property

from course_lib.errors import CourseError
from course_lib.teaching.lms.interface import Vendor
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import printable, search_key, title_key

_NAME = "Brightspace"
_START = re.compile(r"[0-9]+-[0-9]+ - .+ - ")
# A name may hold " - ", and so may a file's. The first date lies between them.
_ATTEMPT = re.compile(
    r"""
    (?P<prefix>
        (?P<id>[0-9]{1,30})-[0-9]{1,30}\ -\ (?P<name>.{1,200}?)\ -\s
        (?P<date>[A-Za-z]{3,9}\.?\s[0-9]{1,2}|[0-9]{1,2}\s[A-Za-z]{3,9}\.?),?\s(?P<year>[0-9]{4})\s
        (?P<hour>[0-9]{1,2})[:_]?(?P<minute>[0-9]{2})(?:\s?(?P<half>[AaPp][Mm]))?
    )
    (?:\ -\ (?P<file>.+))?
    """,
    re.VERBOSE,
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_KEYS, _END = ("OrgDefinedId", "Username"), "End-of-Line Indicator"
_POINTS = re.compile(r"(?is)(?P<title>.+?)\s+Points Grade\s*(<Numeric\b.*)?")
_MAXIMUM = re.compile(r"(?i)\bMax\s*Points\s*:\s*([^\s>]+)")


class Grades(Roster):
    lms, kind, telling_columns = _NAME, "export of grades", "OrgDefinedId or Username, Points Grade"
    other_ids = (*_KEYS, "Email")
    is_matched_by_name = True
    example_column = "ps1 Points Grade"
    how_to_upload = "In Brightspace, upload it with Grades > Enter Grades > Import."
    takes_extra_credit = False
    with_extra_credit = "may cap"

    @staticmethod
    def is_header(titles: list[str]) -> bool:
        has_key = any(title_key(key) in titles for key in _KEYS)
        return has_key and any(t == title_key(_END) or " points grade" in t for t in titles)

    def cell(self, row: Row, title: str) -> str:
        """An id starts with "#", so that a spreadsheet keeps its zeros."""
        text = super().cell(row, title)
        return text.removeprefix("#") if title in _KEYS else text

    def id(self, row: Row) -> str:
        return self.cell(row, "OrgDefinedId") or self.cell(row, "Username")

    def name(self, row: Row) -> str:
        return f"{self.cell(row, 'First Name')} {self.cell(row, 'Last Name')}".strip()

    @property
    def objection(self) -> str:
        if None in (self.sheet.column("First Name"), self.sheet.column("Last Name")):
            return "the download has only names; export the grades with Last Name and First Name"
        return ""

    def find(self, student: str, upload: Upload | None) -> Row:
        if not upload or upload.lms != self.lms or self.objection:
            return super().find(student, upload)
        rows = self._by_name.get(search_key(upload.name), [])
        if not rows and upload.name.count(",") == 1:
            last, first = upload.name.split(",")
            rows = self._by_name.get(search_key(first + last), [])
        if len(rows) > 1:
            lines = ", ".join(str(row.line) for row in rows)
            raise CourseError(f"has a name that is not unique, on lines {lines}")
        if not rows:
            is_garbled = any("?" in self.name(row) for row in self.students)
            cause = ", in which some letters have become '?' (save it as CSV UTF-8)"
            raise CourseError(f"has a name that is not in the file{cause if is_garbled else ''}")
        return rows[0]

    @cached_property
    def _by_name(self) -> dict[str, list[Row]]:
        """Some universities put the username before the name."""
        rows = defaultdict(list)
        for row in self.students:
            name = self.name(row)
            for key in {search_key(name), search_key(self.cell(row, "Username") + name)} - {""}:
                rows[key].append(row)
        return rows

    def assignments(self) -> dict[int, list[str]]:
        header = self.sheet.header
        return {
            i: [found["title"]]
            for i in range(len(header.cells))
            if (found := _POINTS.fullmatch(header[i]))
        }

    def maxima(self, column: int) -> set[str]:
        """Details in which no maximum can be found are given whole, and so are refused."""
        title = self.sheet.header[column]
        return set(_MAXIMUM.findall(title) or re.findall("<.*", title))

    def closed(self, row: Row, column: int) -> str | None:
        return "is excused" if title_key(row[column]) in ("ex", "exempt") else None

    def for_import(self, column: int, marks: list[tuple[Row, str]]) -> list[list[str]]:
        """The importer wants the ids first, and no names."""
        keys = [key for key in _KEYS if self.sheet.column(key) is not None]
        table = [[*keys, self.sheet.header[column], _END]]
        for row, mark in marks:
            table.append([*(f"#{self.cell(row, key)}" for key in keys), mark, "#"])
        return table


class Brightspace(Vendor):
    """ID-ASSIGNMENT - NAME - TIME starts the name of each attempt's folder, or of each file."""

    name, roster = _NAME, Grades
    ids_last_all_term, ids_may_last = False, True
    flags_late_work = False
    gives_times = True
    renames_returned_files = False
    own_files = ("index.html",)

    def fits(self, parts: list[str]) -> bool:
        return any(map(_START.match, parts))

    def objection(self, paths: list[list[str]]) -> str | None:
        """To pass over one attempt might be to grade an earlier one."""
        try:
            for parts in paths:
                self.identify(parts)
        except CourseError as error:
            return str(error)
        return None

    def identify(self, parts: list[str]) -> Upload:
        named = next(filter(_START.match, parts))  # the student chose the rest
        found = _ATTEMPT.fullmatch(named)
        if not found or not (clock := _clock(found)):
            raise CourseError(
                f"{named!r} has no time like 'Jan 20, 2027 1159 PM'; choose English (United "
                "States) in your account's settings, and download again"
            )
        if found["file"] and named == parts[-1]:
            file, prefix = found["file"], f"{found['prefix']} - "
        else:
            file, prefix = parts[-1], f"{found['prefix']}/"
        name, order = printable(found["name"]), f"{clock:%Y%m%d%H%M}"
        return Upload(
            self.name, found["id"], name, file, order, clock=clock.isoformat(), prefix=prefix
        )

    def assignment(self, upload: Upload) -> str:
        return upload.prefix.partition(" ")[0].partition("-")[2]

    def returned_name(self, upload: Upload, file: str) -> str:
        return upload.prefix + file


def _clock(found: re.Match[str]) -> datetime | None:
    """The last two digits are the minutes, so "120 AM" is 1:20. `strptime` would say 12:00."""
    day, month = sorted(found["date"].lower().split())  # digits sort before letters
    hour = int(found["hour"])
    if found["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if found["half"].upper() == "PM" else 0)
    try:
        number = _MONTHS.split().index(month[:3]) + 1
        return datetime(int(found["year"]), number, int(day), hour, int(found["minute"]))
    except ValueError:
        return None
