"""No mark stays final by the weights of an earlier rubric."""

import shutil

import pytest
from marking_pages import RUBRIC, set_cells
from support import table

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.markers import Assessment, Marking
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.reweighing import rival, with_reweighed, with_unseen_ticks

DATES = "51004"
REWEIGHED = RUBRIC.replace("sign | 3", "sign | 1").replace("2½", "4½")


@pytest.mark.parametrize(
    ("now", "ticked", "earns"),
    [
        (dict(a=3, b=3), [2], 0),  # removed
        (dict(a=4, b=2), [1, 2], 2),
        (dict(a=3, b=3), [0, 1, 2], 6),
        (dict(a=2, bc=4), [1], 0),  # merged
        (dict(a=2, bc=4), [1, 2], 0),
        (dict(A=1, new=1, b=2, c=2), [0], 0),  # split, or reworded with another beside it
        (dict(a=2, b=2, c=1, new=1), [0], 3),  # nobody has looked for the new item
        (dict(a=2, b=2, c=1, new=1), [], 1),
        (dict(A=1, B=2, C=3), [0, 1], 3),  # reworded
        (dict(b=2, c=2, d=2), [0], 0),  # removed, and another added elsewhere
        (dict(a=1, b=2, c=2, d=1), [0, 1, 2], 5),  # added
    ],
)
def test_what_ticks_earn_once_the_items_change(now, ticked, earns):
    given = Assessment("Ann", 2 * len(ticked), "", ticked, "first", ["1"])
    sent = {"first": [("a", 2), ("b", 2), ("c", 2)]}
    marking = with_reweighed(Marking(None, [given]), list(now.items()), sent)
    assert {each.score for each in marking.assessments} == {given.score, earns}


@pytest.mark.parametrize(("chosen", "then_earns"), [(1, 2), (3, 4)])
def test_a_mark_that_was_settled_after_one_change_is_held_by_the_next(chosen, then_earns):
    sent = {str(a): [("a", a), ("b", 6 - a)] for a in (3, 1, 2)}
    given = Assessment("Ann", 3, "", [0], "3", ["1"])
    settled = with_unseen_ticks(Assessment("Bob", chosen, "", None, "1", ["1", "2"]), [given], sent)
    assert not rival(settled, sent["1"], sent)
    assert rival(settled, sent["2"], sent).score == then_earns


def test_a_mark_that_is_adjusted_under_a_reworded_rubric_still_rests_on_its_ticks():
    sent = {"first": [("a", 3), ("b", 3)], "reworded": [("A", 3), ("b", 3)]}
    given = Assessment("Ann", 3, "", [0], "first", ["1"])
    half_more = Assessment("Ann", 3.5, "", None, "reworded", ["1", "2"])
    adjusted = with_unseen_ticks(half_more, [given], sent)
    assert not rival(adjusted, sent["reworded"], sent)
    assert rival(adjusted, [("A", 1), ("b", 5)], sent).score == 1.5


def test_ticks_and_keys_follow_a_cell_to_another_notebook(team):
    first = team.entry("Dates", 3, ticked=[0])
    team.take(team.save("Ann", first))
    correction = team.save("Ann", team.entry("Dates", 5.5, ticked=[0, 1], after=first))
    for student in ("51001", "51002", "51003", "51005"):  # to save time
        shutil.rmtree(team.root / "submitted" / student)
    source = set_cells(REWEIGHED)
    team.write(source[4:6])
    (team.root / "solutions/quiz/quiz.ipynb").rename(team.root / "solutions/quiz/more.ipynb")
    team.write(source[:4] + source[6:])
    team.run("grade quiz")
    assert "changed rubric" in str(team.total(DATES))
    assert "Entered 1 mark" in team.take(correction)
    team.run("confirm quiz")  # its heading is now the only one, so its question reads otherwise
    assert team.rows()[DATES]["more/written"] == "5.5"


def test_such_a_mark_stays_held_when_the_set_is_taken_away(team):
    team.take(team.save("Ann", team.entry("Dates", 3, ticked=[0])))
    team.write(set_cells(REWEIGHED))
    team.run("mark quiz")
    shutil.rmtree(team.root / "solutions/quiz")
    team.run("export --all --output term.csv")
    (row,) = (row for row in table(team.root / "term.csv") if row["student"] == DATES)
    assert not row["quiz"] and "changed rubric" in row["remark"]


def test_no_key_keeps_such_a_mark(team):
    marks = team.entry("Dates", 3, ticked=[0]), team.entry("Cherries", 0.5, ticked=[2])
    team.take(team.save("Ann", *marks))
    cells = set_cells(REWEIGHED)
    cells[4].source += " Be brief."
    team.write(cells)
    for student in ("51001", "51002", "51005"):  # to save time
        shutil.rmtree(team.root / "submitted" / student)
    team.run("grade quiz"), team.run("mark quiz")
    states = team.written_on()
    assert states["Dates"]["earlier"] is None and "rubric" in states["Dates"]["notice"]
    assert states["Cherries"]["earlier"]["score"] == 0.5


def test_resolving_a_resubmitted_answer_keeps_no_such_mark(team):
    team.take(team.save("Ann", team.entry("Dates", 3, ticked=[0])))
    team.collect({f"deltadee_{DATES}_2_quiz.ipynb": team.work("Dates, again.")})
    team.write(set_cells(REWEIGHED))
    for student in ("51001", "51002", "51003", "51005"):  # to save time
        shutil.rmtree(team.root / "submitted" / student)
    team.run("grade quiz"), team.mark(3, student=DATES)
    assert "changed rubric" in str(team.total(DATES))
    team.run("mark quiz")
    team.take(team.save("Bob", team.entry("Dates", 1, ticked=[0], page="disagreements")))
    assert team.total(DATES) == 4 + 1


def test_an_item_is_removed_and_the_rest_do_not_add_up(team):
    marks = team.entry("Dates", 3, ticked=[0]), team.entry("Cherries", 4, ticked=[1, 2])
    team.take(team.save("Ann", *marks))
    team.write(set_cells(RUBRIC.replace("| names the sign | 3 |\n", "")))
    rows = team.rows()
    assert "changed rubric" in rows[DATES]["remark"] and rows["51003"]["total"] == "8"


def test_an_item_is_cancelled_or_the_table_is_mistyped(team):
    team.take(team.save("Ann", team.entry("Dates", 3, ticked=[0])))
    team.write(set_cells(RUBRIC.replace("sign | 3", "sign | 5½").replace("2½", "0")))
    assert "changed rubric" in team.total(DATES)
    team.write(set_cells(RUBRIC.replace("sign | 3", "sign | 5½").replace("2½", "none")))
    assert "is not understood" in team.total(DATES)
    team.write(set_cells(RUBRIC.partition("| item")[0]))
    assert team.total(DATES) == 4 + 3


@pytest.mark.parametrize("is_changed_first", [False, True])
def test_ticks_from_a_page_that_the_gradebook_has_no_record_of(team, is_changed_first):
    marks = team.entry("Dates", 3, ticked=[0]), team.entry("Cherries", 0.5, ticked=[2])
    with open_gradebook(team.course) as gradebook:  # as in a backup from before the page
        records.write(gradebook, records.Kind.MARKING_PAGES, "quiz", content=None)
        gradebook.db.commit()
    if is_changed_first:
        team.write(set_cells(REWEIGHED))
        assert "rubric that this gradebook never had" in team.take(
            team.save("Ann", *marks), status=1
        )
        assert team.stored(DATES)[0] is None and team.stored("51003")[0] is None
        team.write(set_cells())
    team.take(team.save("Ann", *marks))
    team.write(set_cells(REWEIGHED))
    rows = team.rows()
    assert "course mark" in rows[DATES]["remark"] and rows["51003"]["total"] == "4.5"


def test_a_comment_under_a_reworded_rubric_leaves_the_ticks(team):
    team.take(team.save("Ann", team.entry("Dates", 3, ticked=[0])))
    team.write(set_cells(RUBRIC.replace("brief", "short"))), team.run("mark quiz --all")
    team.take(team.save("Ann", team.entry("Dates", 3, "Good.")))
    team.write(set_cells(REWEIGHED.replace("brief", "short")))
    assert "changed rubric" in str(team.total(DATES))
