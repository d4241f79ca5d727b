from datetime import datetime
from pathlib import Path

import pytest
from support import attempt, mark, nbgrader, table, zipped

from course_lib.errors import CourseError
from course_lib.teaching.times import read_zoned_time, stored

TERMS = "release ps1 --due '2025-01-20 23:59 America/Toronto' --late-penalty 10"


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2027-01-20 23:59 America/Toronto", "2027-01-21 04:59"),
        ("2027-07-02 23:59 America/Toronto", "2027-07-03 03:59"),
        ("2027-01-02T17:00+05:30", "2027-01-02 11:30"),
        ("2027-01-02 17:00:00 -0800", "2027-01-03 01:00"),
        ("2027-01-02T17:00Z", "2027-01-02 17:00"),
        ("Friday, 2 April 2027, 9:15 PM Europe/London", "2027-04-02 20:15"),
    ],
)
def test_times_are_kept_in_utc(text, utc):
    assert stored(read_zoned_time(text)) == datetime.fromisoformat(utc)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2027-01-20 23:59", "must end in a time zone"),
        ("2027-01-20 23:59 EST", "must end in a time zone"),
        ("2027-01-20 23:59 UTC+02:00", "not a date and time"),
        ("2027-01-20 23:59 Mars/Olympus", "not a time zone"),
        ("2027-01-20 UTC", "incomplete"),
        ("20 January 23:59 UTC", "incomplete"),
        ("01/02/2027 23:59 UTC", "ambiguous"),
        ("2027-02-30 23:59 UTC", "not a date and time"),
        ("2027-03-14 02:30 America/Toronto", "clocks change"),
        ("2027-11-07 01:30 America/Toronto", "clocks change"),
    ],
)
def test_no_time_is_guessed(text, cause):
    with pytest.raises(CourseError, match=cause):
        read_zoned_time(text)


def totals(run):
    run("export ps1 --output marks.csv")
    return [row["total"] for row in table("marks.csv")]


def test_the_penalty_follows_the_final_total_the_time_and_the_extension(course, run):
    right = attempt(course, "Because.")
    zipped("a.zip", {"ann_1_1_ps1.ipynb": right, "bo_LATE_2_2_ps1.ipynb": right})
    run("collect ps1 a.zip")
    run("grade ps1")
    mark(course, {"1": 6, "2": 6})
    assert totals(run) == ["30", "30"]  # with no penalty, the time cannot matter

    assert "due 2025-01-21 04:59 UTC, less 10%" in run(TERMS)
    assert totals(run) == ["30", ""]
    assert "2 bo: Canvas says LATE, but not when" in run("feedback ps1")
    for time, total in [
        ("20 23:59", "30"),
        ("21 00:00", "27"),
        ("21 23:59", "27"),
        ("22 00:00", "24"),
    ]:
        run(f"handed-in ps1 bo '2025-01-{time} America/Toronto'")
        assert totals(run) == ["30", total]
    mark(course, {"2": 1})
    assert totals(run) == ["30", "20"]
    run("extend ps1 2 --days 1")
    assert totals(run) == ["30", "22.5"]

    assert "less 10%" in run("release ps1")
    nbgrader(course.root, "autograde", "ps1", "--force", "--student=2")
    with course.gradebook() as gradebook:
        assert gradebook.find_submission("ps1", "2").late_submission_penalty == 2.5
    assert totals(run) == ["30", "22.5"]
    run("feedback ps1")
    page = Path("feedback/2/ps1/ps1.html").read_text("utf-8")
    assert "22.5 / 30" in page and "Late by 1 day. This is after a penalty of 2.5." in page

    run("extend ps1 2 --until '2025-01-22 05:00 UTC'")
    assert totals(run) == ["30", "25"]
    run("release ps1 --due '2025-01-10 00:00 UTC'")
    assert totals(run) == ["30", "25"]
    assert "still in the future" in run("handed-in ps1 2 '2999-01-01 00:00 UTC'", 2)
    run("handed-in ps1 2 '2025-03-01 00:00 UTC'")
    assert totals(run) == ["30", "0"]


def test_moodles_times_come_from_its_worksheet(course, run):
    run(TERMS)
    names = ["Ann Lee_1", "Ann Lee_2", "Cy_3"]
    zipped("a.zip", {f"{n}_assignsubmission_file/ps1.ipynb": attempt(course, "So.") for n in names})
    Path("sheet.csv").write_text(
        "Identifier,Full name,Grade,Last modified (submission)\n"
        'Participant 1,Ann Lee,,"Monday, 20 January 2025, 8:59 PM"\n'
        'Participant 2,Ann Lee,,"Monday, 20 January 2025, 9:00 PM"\n'
        "Participant 3,Cy,,-\n"
    )
    run("collect ps1 a.zip")
    run("grade ps1")
    mark(course, dict.fromkeys(course.students("submitted", "ps1"), 6))
    assert totals(run) == ["", "", ""]
    assert "give --time-zone" in run("collect ps1 a.zip --worksheet sheet.csv", 2)
    printed = run("collect ps1 a.zip --worksheet sheet.csv --time-zone America/Vancouver")
    assert "Cy-3: The worksheet gives no time" in printed
    assert totals(run) == ["30", "27", ""]
    assert "any of Ann-Lee-1, Ann-Lee-2" in run("extend ps1 'ann lee' --days 1", 2)
    run("extend ps1 3 --until '2999-01-01 00:00 UTC'")  # it was collected before then
    assert totals(run) == ["30", "27", "30"]


@pytest.mark.parametrize("command", ["extend quiz 1 --days 2", "accommodate 1 --days 2"])
def test_days_keep_the_time_of_day_when_the_clocks_change(marked, command):
    marked.run("release quiz --due '2025-10-31 23:59 America/Toronto' --late-penalty 10")
    assert "until 2025-11-03 04:59 UTC" in marked.run(command)
    marked.run("handed-in quiz 1 '2025-11-02 23:30 America/Toronto'")
    assert marked.total() == 9


def test_a_penalty_does_not_vanish_with_the_gradebook(marked):
    (marked.root / "gradebook.db").unlink()
    marked.run("grade quiz"), marked.mark(5)
    assert "graded with another gradebook" in str(marked.total())
    marked.run("release quiz --late-penalty 0")
    assert "lacks `course collect quiz download.zip`" in marked.total()
    marked.run("collect quiz download.zip")
    assert marked.total() == 9


def test_last_years_date_does_not_make_flagged_work_on_time(marked):
    marked.run("release quiz --due '2025-01-10 23:59 UTC' --late-penalty 10")
    marked.collect({"bo_LATE_2_2_quiz.ipynb": marked.attempt(written="")})
    marked.run("grade quiz"), marked.run("handed-in quiz 2 '2024-01-12 09:00 UTC'")
    assert "correct the year" in str(marked.total("2"))
    marked.run("handed-in quiz 2 '2025-01-10 23:58 UTC'")
    assert marked.total("2") == 4


@pytest.mark.parametrize(
    ("way_out", "total"),
    [("release quiz --due '2025-01-10 23:59 UTC'", 9), ("extend quiz 1 --keep", 0)],
)
def test_last_years_due_date_gives_no_final_zero(marked, way_out, total):
    marked.run("release quiz --due '2024-01-10 23:59 UTC' --late-penalty 10")
    marked.run("extend quiz 1 --days 1"), marked.run("handed-in quiz 1 '2025-01-10 09:00 UTC'")
    assert "wrong year" in str(marked.total())
    marked.run(way_out)
    assert marked.total() == total
