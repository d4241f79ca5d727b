"""What a marker said, and an import did not enter, holds the mark that would take its place."""

import json
import shutil

import pytest
from marking_pages import set_cells
from nbformat.v4 import new_markdown_cell

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.refused_marks import TAG_LENGTH

DATES, BLANK = "51004", "51005"


def leave_only(team, student):
    """To save time."""
    for folder in (team.root / "submitted").glob("*"):
        if folder.name != student:
            shutil.rmtree(folder)


def test_a_mark_for_a_blank_whose_cell_was_renamed_while_the_page_was_out(team):
    leave_only(team, BLANK), team.run("mark quiz --all")
    marks = team.save("Ann", team.entry("Left blank", 5))
    source = set_cells()
    next(c for c in source if c.id == "written").metadata.nbgrader.grade_id = "reason"
    team.write(source)
    team.run("grade quiz"), team.run("confirm quiz"), team.take(marks, status=1)
    assert "'reason', which is blank, may have taken its place" in str(team.total(BLANK))
    team.mark(5, "reason", BLANK)
    assert team.total(BLANK) == 4 + 5


@pytest.mark.parametrize("scores", [{"Ann": 2, "Bob": 3}, {"Ann": 7}], ids=["disputed", "refused"])
def test_a_mark_for_a_blank_that_is_then_filed_under_another_id(team, scores):
    leave_only(team, BLANK), team.run("mark quiz --all")
    team.take(*(team.save(who, team.entry("Left blank", n)) for who, n in scores.items()), status=1)
    (team.root / "submitted" / BLANK).rename(team.root / "submitted/2")
    team.run("grade quiz")
    assert f"when it was filed under {BLANK}" in str(team.total("2"))
    team.mark(3, student="2")
    assert team.total("2") == 4 + 3


def test_a_clearing_of_full_marks_that_outlasted_a_resubmission(team):
    leave_only(team, DATES), team.mark(6, student=DATES), team.run("mark quiz --all")
    clearing = team.save("Ann", team.entry("Dates", None))
    work = json.loads(team.work("Dates"))
    work["cells"].insert(3, new_markdown_cell("I was not sure of this one."))
    team.collect({f"deltadee_{DATES}_2_quiz.ipynb": json.dumps(work).encode()})
    team.run("grade quiz"), team.mark(0, "plot", DATES), team.take(clearing, status=1)
    assert "Ann cleared 'written'" in str(team.total(DATES))
    team.run("mark quiz"), team.take(team.save("Bob", team.entry("Dates", 6)))
    assert team.total(DATES) == 4 + 6


def test_a_mark_for_a_version_that_a_restored_gradebook_never_had(team):
    leave_only(team, BLANK)
    backup = shutil.copy(team.root / "gradebook.db", team.root / "backup.db")
    again = {f"blankbea_{BLANK}_2_quiz.ipynb": team.work(None).replace(b"abs(x)", b"abs(-x)")}
    team.collect(again), team.run("grade quiz"), team.run("mark quiz --all")
    marks = team.save("Ann", team.entry("Left blank", 5))
    shutil.copy(backup, team.root / "gradebook.db")
    assert "never had" in team.take(marks, status=1)
    team.collect(again), team.run("grade quiz")
    assert "Ann gave 'written' 5" in str(team.total(BLANK))
    team.take(marks)
    assert team.total(BLANK) == 4 + 5


@pytest.mark.parametrize(("is_renamed_first", "score"), [(False, 2), (True, 2), (True, None)])
def test_such_a_mark_outlasts_the_renaming_of_the_notebook(team, is_renamed_first, score):
    def rename():
        (team.root / "solutions/quiz/quiz.ipynb").rename(team.root / "solutions/quiz/week.ipynb")
        team.run("grade quiz")

    leave_only(team, DATES), team.mark(6, student=DATES), team.mark(0, "plot", DATES)
    team.run("mark quiz --all")
    entry = team.entry("Dates", score)
    entry["key"] = entry["key"][:TAG_LENGTH] + "of another version"
    marks = team.save("Ann", entry)
    if is_renamed_first:
        with open_gradebook(team.course) as gradebook:  # as in a backup from before the page
            records.write(gradebook, records.Kind.SENT_TO_MARKERS, "quiz", DATES, content=None)
            gradebook.db.commit()
        rename()
    assert "never had" in team.take(marks, status=1)
    if not is_renamed_first:
        rename()
    assert "which was not imported" in str(team.total(DATES))
    team.run(f"confirm quiz written {DATES}"), team.run(f"confirm quiz plot {DATES}")
    assert team.total(DATES) == 4 + 6


def test_a_second_opinion_settles_nothing_but_a_correction_does(team):
    refused = team.entry("Dates", 7)
    team.take(team.save("Ann", refused), status=1)
    team.take(team.save("Bob", team.entry("Dates", 2)))
    assert "Ann gave 'written' 7" in str(team.total(DATES))
    team.take(team.save("Ann", team.entry("Dates", 2, after=refused)))
    assert team.total(DATES) == 4 + 2


def test_a_flag_neither_settles_it_nor_clears_the_earlier_mark(team):
    leave_only(team, BLANK), team.run("mark quiz --all")
    first = team.entry("Left blank", 3)
    team.take(team.save("Ann", first))
    team.take(team.save("Ann", team.entry("Left blank", 7, after=first)), status=1)
    team.run("mark quiz")
    team.take(team.save("Bob", team.entry("Left blank", None) | {"flagged": True}))
    assert team.stored(BLANK)[0] == 3 and "Ann gave 'written' 7" in str(team.total(BLANK))


def test_a_mark_for_the_copy_of_a_partner_that_does_not_count(team):
    leave_only(team, BLANK), team.run("mark quiz --all")
    team.take(team.save("Ann", team.entry("Left blank", 7)), status=1)
    team.collect({"figsfay_41006_1_quiz.ipynb": team.work(None)})
    team.run("grade quiz"), team.run(f"partners 41006 {BLANK}")
    assert "given different marks" in str(team.total("41006"))
