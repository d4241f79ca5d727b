"""What nbgrader has no column for, in a table of our own in the same database.

So whatever a final mark depends on is copied, backed up and committed together with the marks.
"""

from enum import StrEnum
from typing import Any

from nbgrader.api import Gradebook
from sqlalchemy import JSON, Column, ColumnElement, MetaData, String, Table, and_, bindparam, select


class Kind(StrEnum):
    """The kinds of record. Gradebooks store these names."""

    # Of the course
    FORMAT = "format"
    SECRET = "secret"
    COLLECTIONS = "collections"  # the ids of the runs of `course collect`
    SHARED_NAMES = "shared names"
    LISTED_NAMES = "listed names"  # in any of the LMS's files of marks
    # Of the course, or of a set
    ACCOMMODATIONS = "accommodations"
    CLASS_LIST = "class list"
    PARTNERS = "partners"
    # Of a set
    PENALTY = "penalty"
    DUE_ZONE = "due zone"  # in which its due date was given
    LATE_FLAGS = "late flags"  # in each download
    LATE_ROWS = "late rows"  # those of its worksheets that say how late the work is
    KEPT_DUE_DATE = "kept due date"  # the LMS's due dates, despite which the course's counts
    KEPT_DESPITE_FLAGS = "kept despite flags"  # the same, for late work that has no flag
    EXCHANGE_COLLECTED = "exchange collected"  # when everyone's work last was
    EDITIONS = "editions"
    OUTLINE = "outline"
    TRIED = "tried"
    WAIVERS = "waivers"
    ABSENT_PARTNERS = "absent partners"
    FEEDBACK_FOLDERS = "feedback folders"  # of partners who handed nothing in
    ZONE = "zone"  # of the LMS's times; and of the course, for the last that was given
    ASSUMED_ZONE = "assumed zone"  # if none came with its last worksheet
    LMS_ENTRIES = "lms entries"  # in its files of marks
    LMS_COLUMN = "lms column"  # the one that `export --into` last filled in
    MARKING_PAGES = "marking pages"
    MISDIRECTED = "misdirected"  # work on it that came in another set's download
    UNNAMED = "unnamed"  # files in its downloads that do not say whose they are
    NAMESAKES = "namesakes"  # whether two numbers with one name came in one download
    # Of the course, under a serial number
    WORKSHEET = "worksheet"
    # Of a student and a set
    RECEIPT = "receipt"
    IDENTITY = "identity"
    HISTORY = "history"
    TIME = "time"
    CLOCKS = "clocks"
    PRESUMED_ON_TIME = "presumed on time"
    STANDS_IN = "stands in"
    CONFIRMED = "confirmed"
    EXTENSION = "extension"
    EXTENDED_AS = "extended as"  # what was typed for them, if not their id in the set
    DUE_CONFIRMED = "due confirmed"  # the due date, though their work is very much later
    OVERRULED = "overruled"  # the LMS's deadlines for them, when one was entered by hand
    KEPT_DEADLINE = "kept deadline"  # the doubts despite which theirs stands
    FORMER_DEADLINE = "former deadline"  # under which their mark was final in format 1
    FORMER_FILES = "former files"  # those that format 1 had collected
    UNWEIGHED = "unweighed"  # the uploads that format 1 passed over, and that may be the work
    GRADING = "grading"
    FIRST_GRADED = "first graded"  # when the present notebooks were
    REMOVED_CELLS = "removed cells"
    REFUSED_MARKS = "refused marks"
    SETTLED = "settled"  # the marks that do not count, and that a person has looked at
    SENT_TO_MARKERS = "sent to markers"
    MARKINGS = "markings"
    FLAGS = "flags"
    CHOSEN = "chosen"  # their work, over their partners'
    PASSED_OVER = "passed over"  # the manual marks that their work had when a partner's was chosen


TABLE_NAME = "course_record"
_TABLE = Table(
    TABLE_NAME,
    MetaData(),
    Column("kind", String(32), primary_key=True),
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("content", JSON, nullable=False),
)
# Built once, since building it takes longer than running it.
_READ = select(_TABLE.c.content).where(*(key == bindparam(key.name) for key in _TABLE.primary_key))


def create_table(gradebook: Gradebook) -> None:
    _TABLE.create(gradebook.engine, checkfirst=True)


def read(gradebook: Gradebook, kind: Kind, name: str = "", student: str = "") -> Any:
    """The record, or None. `name` is that of a set."""
    return gradebook.db.scalar(_READ, dict(kind=kind, assignment=name, student=student))


def students_with(gradebook: Gradebook, kind: Kind, name: str) -> list[str]:
    query = select(_TABLE.c.student).where(_TABLE.c.kind == kind, _TABLE.c.assignment == name)
    return sorted(gradebook.db.scalars(query))


def keys(gradebook: Gradebook, kind: Kind) -> list[tuple[str, str]]:
    """The set and the student of each record of a kind."""
    query = select(_TABLE.c.assignment, _TABLE.c.student).where(_TABLE.c.kind == kind)
    return sorted((name, student) for name, student in gradebook.db.execute(query))


def write(
    gradebook: Gradebook, kind: Kind, name: str = "", student: str = "", *, content: Any
) -> None:
    """Replace the record, or with None remove it. The caller commits."""
    gradebook.db.execute(_TABLE.delete().where(_key(kind, name, student)))
    if content is not None:
        row = dict(kind=kind, assignment=name, student=student, content=content)
        gradebook.db.execute(_TABLE.insert().values(row))


def _key(kind: Kind, name: str, student: str) -> ColumnElement[bool]:
    return and_(_TABLE.c.kind == kind, _TABLE.c.assignment == name, _TABLE.c.student == student)
