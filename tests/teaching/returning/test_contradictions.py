"""`--into`, given a worksheet that `collect` never saw."""

import csv
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import mark, table

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.contradictions import contradictions
from course_lib.teaching.gradebook.lateness import Lateness
from course_lib.teaching.gradebook.listed import Listed
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.intake.receipts import Receipt
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import read_roster

ZOE = "Zoë-ONeil-11"
SUBMITTED = "Submitted for grading"
DUE = datetime(2025, 1, 20, 12)
HANDED_IN, COLLECTED = DUE + timedelta(hours=30), DUE + timedelta(days=3)
ZONES = [-12, -5, 0, 5.75, 14]


def worksheet(path, status=SUBMITTED, modified="-", due="", participant="11"):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        header = ["Identifier", "Status", "Due date", "Grade", "Last modified (submission)"]
        csv.writer(file).writerows([header, [participant, status, due, "", modified]])
    return path


def shown(when, zone):
    return f"{when + timedelta(hours=zone):%A, %d %B %Y, %I:%M %p}"


@pytest.fixture
def said(tmp_path):
    def said(row, penalty=2.0, deadline=DUE, by_hand=False, accepted=None):
        """What is said of the `row`, after the instructor has accepted another."""
        standing = {}
        upload = Upload("Moodle", "11", "Zoë", "ps1.ipynb")
        if not by_hand:
            standing |= dict(upload=upload, receipt=Receipt(upload, "", "", COLLECTED.isoformat()))
        lateness = Lateness(penalty, "", HANDED_IN, deadline)
        student = Standing(ZOE, lateness=lateness, extended=deadline != DUE, **standing)
        if accepted:
            subjects = {doubt.subject for doubt in doubts(accepted, student) if doubt.subject}
            student = replace(student, accepted=frozenset(subjects))
        return " ".join(doubt.reason for doubt in doubts(row, student))

    def doubts(row, student):
        roster = read_roster(worksheet(tmp_path / "a.csv", **row))
        return contradictions(Listed.of(roster, roster.students[0]), student)

    return said


@pytest.mark.parametrize("zone", ZONES)
def test_a_later_change_is_told_from_the_time_zone(said, zone):
    later = dict(modified=shown(COLLECTED + timedelta(hours=27), zone))
    assert "after it was collected" in said(later)
    assert said(later, accepted=later) == ""
    assert said(dict(modified=shown(COLLECTED, zone))) == ""
    assert said(dict(modified=shown(datetime.now(UTC) + timedelta(days=9), zone))) == ""


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("hours", [7, 72])
def test_an_extension_holds_a_penalty_until_the_course_has_it(said, zone, hours):
    until, modified = DUE + timedelta(hours=hours), shown(HANDED_IN, zone)
    status = f"{SUBMITTED} - Extension granted until: {shown(until, zone)}"
    for row in (dict(status=status), dict(due=shown(until, zone))):
        row["modified"] = modified
        assert "leaves out an extension" in said(row)
        # A date that no row undercuts may be a slip, and so can be accepted.
        assert bool(said(row, accepted=row)) == ("status" in row)
        assert said(row, penalty=0) == said(row, deadline=until) == ""
    assert said(dict(due=shown(DUE, zone), modified=modified)) == ""


def test_an_extension_that_has_grown_or_cannot_be_read_holds_a_penalty(said):
    row, shorter = dict(due=shown(DUE + timedelta(days=5), 0)), DUE + timedelta(hours=1)
    assert "leaves out an extension" in said(row, deadline=shorter)
    assert said(row, deadline=shorter, accepted=row) == ""
    longer = dict(due=shown(DUE + timedelta(days=6), 0))
    assert "leaves out an extension" in said(longer, deadline=shorter, accepted=row)
    assert "leaves out an extension" in said(dict(due="03/02/2025 09:00"))


def test_work_that_came_by_another_route_is_not_a_removed_submission(said):
    assert "removed" in said(dict(status="No submission"))
    assert said(dict(status="No submission"), by_hand=True) == ""


def test_the_commands_that_are_advised_release_the_mark(marked_class, tmp_path, monkeypatch, run):
    def export():
        printed = run("export ps1 --into a.csv --output out.csv")
        return printed, [row["Grade"] for row in table("out.csv")]

    monkeypatch.chdir(root := shutil.copytree(marked_class, tmp_path / "course"))
    mark(Course(root), {ZOE: 6})
    run('release ps1 --due "2025-01-20 12:00 UTC" --late-penalty 10')
    run(f'handed-in ps1 {ZOE} "2025-01-21 18:00 UTC"')
    status = "Draft (not submitted) - 6 hours late - Extension granted until: 21 January 2025, 7 AM"
    worksheet("a.csv", status, "21 January 2025, 1:00 PM")
    printed, grades = export()
    assert grades == [] and "as a draft" in printed
    run(f"accept ps1 {ZOE}")
    printed, grades = export()
    assert grades == [] and "as a draft" not in printed and "leaves out an extension" in printed
    run(f"extend ps1 {ZOE} --days 1")
    assert export()[1] == ["27"]  # one day late, not two
