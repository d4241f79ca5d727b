"""Moodle: its "Download all submissions" zip, and its grading worksheet."""

import re
from functools import cached_property

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.lms.interface import Vendor
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import printable, same_person, title_key

_NAME = "Moodle"
# The student chooses the end of each name, so the first id counts, as in Moodle's own reader.
_PREFIX = re.compile(
    r"""
    (?P<name>(?:(?!_[0-9]+_[0-9]+_(?!assignsubmission_)).)*?)  # two ids are another vendor's
    _(?P<id>[0-9]{1,30})_assignsubmission_[a-z]+(?:_(?P<file>.*))?
    """,
    re.VERBOSE,
)
# Since Moodle 4.1, a group's files are named just as a student's are, but with the group's name and
# id. Those of students in no group have no id. Before, each member had a copy, named GROUP-MEMBER.
_NO_GROUP = re.compile(r"Default (group|team)_assignsubmission_")
_GROUP = re.compile(r"(?i)^(team|group)(?![^\W\d])|\b(team|group)[ -]?([0-9]+|\b[a-z])$")
_MEMBER = re.compile(r"\S-(Participant|[^\W\d]\S* \S.*)$")
# Moodle asks everyone for two names. Scripts beyond the Cyrillic may put no space between them.
_UNLIKE_A_PERSON = re.compile(r"(?i)^[!-\u052f]+$|[0-9#+!?]|^(the|les|los|las|die) | and |  ")
_NO_GROUPS = "group assignments are not supported"
_ANONYMOUS = re.compile(r"Participant\b")
# A Status cell joins remarks with " - ". The first is the state, and an extension comes last.
_NOT_SUBMITTED = {
    "draft": "a draft",
    "reopened": "a reopened attempt",
    "no submission": "a submission that was removed",
}
_EXTENSION = re.compile(r"(?is)Extension granted until:(.*)")
# Lateness has the largest unit that fits and the next, unless that is 0. The rest is cut off.
_MINUTES_IN = {"year": 365 * 24 * 60, "day": 24 * 60, "hour": 60, "min": 1, "sec": 0}
_CUT_TO = {"year": "day", "day": "hour"}
_AMOUNT = re.compile(rf"([0-9]{{1,3}}) ({'|'.join(_MINUTES_IN)})s? ")
_LATE = re.compile(rf" - (?:{_AMOUNT.pattern}){{1,2}}late\b")


class Worksheet(Roster):
    lms, kind, telling_columns = _NAME, "grading worksheet", "Identifier, Grade"
    other_ids = ("Identifier", "Email address", "ID number", "Username")
    passing_ids = ("Identifier",)
    time_column = "Last modified (submission)"
    if_nobody_fits = "is it another assignment's worksheet?"
    how_to_upload = (
        'In Moodle, choose "Upload grading worksheet" before you upload any feedback, or the marks '
        "are skipped. For a later upload, start from a fresh worksheet."
    )
    takes_extra_credit = False

    @staticmethod
    def is_header(titles: list[str]) -> bool:
        return "identifier" in titles and "grade" in titles

    def id(self, row: Row) -> str:
        found = re.fullmatch(r"\D*([0-9]+)", self.cell(row, "Identifier"))
        return found[1] if found else ""

    def name(self, row: Row) -> str:
        name = self.cell(row, "Full name")
        return "" if _ANONYMOUS.match(name) else name

    @property
    def objection(self) -> str:
        if self.sheet.column("Group") is None:
            return ""
        return (
            "the worksheet's Group column shows that students submit in groups, so a number in "
            f"the download may be a group's and not a participant's; {_NO_GROUPS}"
        )

    def find(self, student: str, upload: Upload | None) -> Row:
        row = super().find(student, upload)
        # Marking may have been anonymous at either download, and then there is no name.
        names = [upload.name if upload else "", self.name(row)]
        if all(name and not _ANONYMOUS.match(name) for name in names) and (not same_person(*names)):
            raise CourseError(f"has the participant id of {names[1]!r} in the file")
        return row

    def not_submitted(self, row: Row) -> str:
        status = title_key(self.cell(row, "Status"))
        return next((why for state, why in _NOT_SUBMITTED.items() if status.startswith(state)), "")

    def shows_work(self, row: Row) -> bool:
        if state := self.not_submitted(row):
            return state != _NOT_SUBMITTED["no submission"]
        return bool(self.cell(row, self.time_column).strip("- "))

    def groups(self) -> set[str]:
        return {self.cell(row, "Group") for row in self.students} - {""}

    def extension(self, row: Row) -> str:
        """As in Moodle, an extension comes before an overridden due date."""
        if found := _EXTENSION.search(self.cell(row, "Status")):
            return found[1].split(" - ")[0].strip(" -")
        return self.cell(row, "Due date").strip("-")

    def minutes_late(self, row: Row) -> tuple[int, int] | None:
        if not (found := _LATE.search(self.cell(row, "Status"))):
            return None
        amounts = _AMOUNT.findall(found[0])
        least = sum(int(count) * _MINUTES_IN[unit] for count, unit in amounts)
        return least, least + _MINUTES_IN[_CUT_TO.get(amounts[0][1], "min")] - 1

    def shows_no_lateness(self, row: Row) -> bool:
        status = title_key(self.cell(row, "Status"))
        return status.startswith("submitted") and not re.search(r"\blate\b", status)

    def may_be_due_date(self, row: Row) -> bool:
        is_granted = _EXTENSION.search(self.cell(row, "Status"))
        return not is_granted and self.extension(row) == self._earliest_due_date

    @cached_property
    def _earliest_due_date(self) -> str:
        """Once anyone has an override, every row has a due date. This too may be an override."""
        dates = {self.cell(row, "Due date").strip("-") for row in self.students}
        readable = [(clock, date) for date in dates if (clock := times.read_clock(date))]
        return min(readable)[1] if readable else ""

    def assignments(self) -> dict[int, list[str]]:
        column = self.sheet.column("Grade")
        assert column is not None  # it marks the header
        return {column: ["Grade"]}

    def fitting_columns(self, assignment: str, chosen: str | None) -> list[int]:
        if chosen and title_key(chosen) != "grade":
            raise CourseError("--column does not apply: a Moodle worksheet has one Grade column")
        return list(self.assignments())

    def maxima(self, column: int) -> set[str]:
        if self.sheet.column("Scale") is not None:
            raise CourseError(f"{self.sheet.path} takes grades on a scale; set a maximum in points")
        return {self.cell(row, "Maximum Grade") for row in self.students} - {""}

    def excuse(self, row: Row, column: int) -> str | None:
        return "is excused" if row[column].upper() == "EX" else None

    def closed(self, row: Row, column: int) -> str | None:
        if why := self.excuse(row, column):
            return why
        return (
            "is locked in Moodle"
            if title_key(self.cell(row, "Grade can be changed")) == "no"
            else None
        )

    def for_import(self, column: int, marks: list[tuple[Row, str]]) -> list[list[str]]:
        """Moodle finds its columns by their exact titles, and writes back a row's comment too."""
        shown = ["Full name", "Email address", "Status", "Maximum Grade", self.time_column]
        copied = [title for title in shown if self.sheet.column(title) is not None]
        if any(self.cell(row, "Feedback comments") for row, _ in marks):
            copied.append("Feedback comments")  # the instructor may have typed them here
        table = [["Identifier", "Grade", "Last modified (grade)", *copied]]
        for row, mark in marks:
            # Moodle skips a grade that has changed since this time; with "-", any that exists.
            modified = self.cell(row, "Last modified (grade)") or "-"
            cells = [self.cell(row, title) for title in copied]
            table.append([f"Participant {self.id(row)}", mark, modified, *cells])
        return table


class Moodle(Vendor):
    """NAME_ID_assignsubmission_file starts the name of each student's folder, or of each file."""

    name, roster = _NAME, Worksheet
    ids_last_all_term = False  # it numbers each pair of a user and an assignment
    flags_late_work = False
    renames_returned_files = False

    def fits(self, parts: list[str]) -> bool:
        return _prefix(parts) is not None

    def objection(self, paths: list[list[str]]) -> str | None:
        for found in filter(None, map(_prefix, paths)):
            if found.re is _NO_GROUP or _is_a_group(found["name"]):
                return f"{found.string!r} is a group's work, and {_NO_GROUPS}"
        return None

    def is_anonymous(self, upload: Upload) -> bool:
        return bool(_ANONYMOUS.match(upload.name))

    def may_renumber(self, upload: Upload) -> bool:
        return not self.is_anonymous(upload)

    def may_be_groups(self, names: set[str]) -> set[str]:
        """An assignment has only groups or only people, so if most names are odd, all are."""
        odd = {name for name in names if _UNLIKE_A_PERSON.search(name)}
        odd = {name for name in odd if not _ANONYMOUS.match(name) and not _MEMBER.search(name)}
        return names if 2 * len(odd) > len(names) else odd

    def identify(self, parts: list[str]) -> Upload:
        found = _prefix(parts)
        if not found or found.re is _NO_GROUP:
            raise CourseError("its name holds no participant's id")
        is_flat = found[0] == parts[-1]
        file = (found["file"] or "") if is_flat else parts[-1]
        return Upload(self.name, found["id"], printable(found["name"]), file)

    def returned_name(self, upload: Upload, file: str) -> str:
        if _is_a_group(upload.name):
            raise CourseError(
                f"{upload.name!r} is a group, and Moodle could give its feedback to participant "
                f"{upload.id}; {_NO_GROUPS}, so hand out the pages without --pack"
            )
        return f"{upload.name.replace('_', ' ')}_{upload.id}_assignsubmission_file_{file}"


def _prefix(parts: list[str]) -> re.Match[str] | None:
    """The first part of a path that Moodle named. The student chose the rest."""
    matches = (_NO_GROUP.match(part) or _PREFIX.fullmatch(part) for part in parts)
    return next(filter(None, matches), None)


def _is_a_group(name: str) -> bool:
    """Whether a name is like "Team A" or "Lab group 3". Only the worksheet shows other groups."""
    return bool(_GROUP.search(name)) and not _MEMBER.search(name)
