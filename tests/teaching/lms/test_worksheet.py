"""What Moodle's worksheet says of drafts and deadlines. The cells follow its `col_status`."""

from datetime import UTC, datetime

import pytest

from course_lib.teaching.lms.vendors import read_roster
from course_lib.teaching.times import read_time

DUE = "Monday, 20 January 2025, 11:59 PM"
LATER = "Sunday, 2 February 2025, 9:00 AM"
LATEST = "Friday, 7 February 2025, 9:00 AM"


@pytest.fixture
def worksheet(tmp_path):
    def worksheet(*rows):
        lines = [f'Participant {i},"{status}","{due}",' for i, (status, due) in enumerate(rows, 1)]
        (tmp_path / "a.csv").write_text("\n".join(["Identifier,Status,Due date,Grade", *lines]))
        return read_roster(tmp_path / "a.csv")

    return worksheet


@pytest.mark.parametrize(
    ("status", "what"),
    [
        ("Submitted for grading", ""),
        ("Submitted for grading - 2 days 1 hour late - Graded -  - ", ""),
        ("Submitted for grading - Graded - follow up submission received", ""),
        ("", ""),
        ("Draft (not submitted)", "a draft"),
        ("Draft (not submitted) - 3 hours late - Not marked -  - ", "a draft"),
        ("Reopened -  - ", "a reopened attempt"),
        ("No submission - Assignment is overdue by: 2 days", "a submission that was removed"),
    ],
)
def test_work_that_was_not_handed_in(worksheet, status, what):
    roster = worksheet((status, ""))
    assert roster.not_submitted(roster.students[0]) == what
    assert roster.extension(roster.students[0]) == ""


@pytest.mark.parametrize("ending", ["", " - ", " -  - "])
def test_an_extension_is_read_from_the_status(worksheet, ending):
    status = f"Submitted for grading - 1 day late - Extension granted until: {LATER}{ending}"
    roster = worksheet((status, LATEST))
    when = read_time(roster.extension(roster.students[0]), UTC)
    assert when == datetime(2025, 2, 2, 9, tzinfo=UTC)


def test_an_overridden_due_date_is_an_extension_even_if_most_have_it(worksheet):
    roster = worksheet(*(("Submitted for grading", due) for due in (LATER, DUE, LATER, LATEST, "")))
    assert [*map(roster.extension, roster.students)] == [LATER, DUE, LATER, LATEST, ""]
    assert [*map(roster.may_be_due_date, roster.students)] == [False, True, False, False, False]


def test_a_due_date_that_every_row_has_may_be_no_extension(worksheet):
    roster = worksheet(("Submitted for grading", LATER), ("No submission", LATER))
    assert all(map(roster.may_be_due_date, roster.students))
