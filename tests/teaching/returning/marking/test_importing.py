import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from marking_pages import RUBRIC, STUDENTS, set_cells
from nbformat.v4 import new_markdown_cell

from course_lib.teaching.demo.markers import page_data

CHERRIES, DATES = "51003", "51004"


def everything_in(team):
    with closing(sqlite3.connect(team.root / "gradebook.db")) as database:
        return sorted(database.iterdump())


def test_importing_twice_changes_nothing(team):
    file = team.save("Ann", team.entry("Dates", 4, "See $x$.", ticked=[0, 2]))
    assert "Entered 1 mark. Still to mark: 4." in team.take(file)
    assert team.stored(DATES) == (4, "See $x$.") and team.total(DATES) == 8
    assert team.ticks(DATES) == {"written": ([True, False, True], 0.5)}
    before = everything_in(team)
    assert "Entered 0 marks. Already imported" in team.take(file, file)
    assert everything_in(team) == before


def test_a_correction_stands_whenever_the_older_file_comes(team):
    first = team.entry("Dates", 2, "No.")
    old, new = team.save("old", first), team.save("new", team.entry("Dates", 5, after=first))
    team.take(old)
    team.take(new)
    team.take(old)
    assert team.stored(DATES) == (5, None)
    first = team.entry("Cherries", 1)
    old, new = team.save("old", first), team.save("new", team.entry("Cherries", 0, after=first))
    team.take(new, old)
    assert team.stored(CHERRIES) == (0, None)


def test_markers_who_disagree_are_listed_until_it_is_settled(team):
    ann = team.save("Ann", team.entry("Dates", 2), team.entry("Cherries", 3, "Good."))
    bob = team.save("Bob", team.entry("Dates", 5), team.entry("Cherries", 3, "Fine."))
    for files in [(ann, bob), (bob,)]:
        said = team.take(*files, status=1)
        assert "51004 deltadee, written: Ann gives 2, Bob gives 5. The gradebook has no" in said
        assert team.stored(DATES) == (None, None)
    assert team.stored(CHERRIES) == (3, "Good.\n\nFine.")
    team.run("report quiz")
    assert "Ann gives 2, Bob gives 5" in (team.root / "reports/quiz.html").read_text()
    assert "Markers disagree" in team.run("mark quiz")
    assert {*team.written_on()} == {"Apples", "Bananas"}
    team.run("feedback quiz")
    feedback = (team.root / f"feedback/{DATES}/quiz/quiz.html").read_text()
    assert "Work worth 6 more has no final mark yet" in feedback and "not marked" not in feedback
    team.take(team.save("me", team.entry("Dates", 4, page="disagreements")))
    assert not team.page("disagreements").exists()
    team.take(ann, bob)
    assert team.total(DATES) == 8


def test_a_name_that_comes_late_is_put_to_earlier_marks(team):
    entry = team.entry("Dates", 2)
    unnamed = team.save("first", entry, marker="Marker 1")
    team.take(unnamed, team.save("Ann", entry), unnamed)
    assert "Ann gives 2" in team.take(team.save("Bob", team.entry("Dates", 3)), status=1)


def test_a_second_opinion_does_not_replace_the_first(team):
    entry = team.entry("Dates", 2)
    team.take(team.save("Ann", entry))
    edited = team.save("Bob", entry | {"score": 6})
    assert "Ann gives 2, Bob gives 6. The gradebook keeps 2." in team.take(edited, status=1)
    assert "Markers disagree on 'written'" in team.total(DATES)
    team.mark(3, student=DATES)
    assert team.page("disagreements").exists()
    team.run("mark quiz")
    assert not team.page("disagreements").exists()
    team.take(edited.replace("Bob", "Ann"))
    assert team.total(DATES) == 7


def test_what_was_entered_in_formgrader_is_kept(team):
    team.mark(1, student=DATES)
    team.comment(CHERRIES, "Mine.")
    first = team.entry("Cherries", 3, "Theirs.", ticked=[0])
    said = team.take(team.save("Ann", team.entry("Dates", 2, "Hm."), first), status=1)
    assert "formgrader gives 1, Ann gives 2. The gradebook keeps 1." in said
    assert [team.stored(DATES), team.stored(CHERRIES)] == [(1, None), (3, "Mine.\n\nTheirs.")]
    file = team.save("Ann", team.entry("Cherries", 3, "Better.", ticked=[0], after=first))
    team.take(file, status=1)
    assert team.stored(CHERRIES) == (3, "Mine.\n\nBetter.") and team.ticks(CHERRIES)
    team.mark(4, student=CHERRIES)
    team.take(file, status=1)
    assert team.stored(CHERRIES)[0] == 4 and not team.ticks(CHERRIES)


def test_a_marker_replaces_a_formgrader_mark_only_having_seen_it(team):
    team.mark(1, student=DATES)
    team.run("mark quiz --all")
    first = team.entry("Dates", 2)
    team.take(team.save("Ann", first))
    assert team.stored(DATES)[0] == 2
    team.mark(1, student=DATES)
    team.take(team.save("Ann", team.entry("Dates", 3, after=first)), status=1)
    assert team.stored(DATES)[0] == 1


def test_a_mark_is_for_one_version_of_an_answer(team):
    team.take(team.save("early", team.entry("Cherries", 3, "Old.", ticked=[0])))
    late = team.save("late", team.entry("Dates", 2), team.entry("Bananas", 1))
    again = {"deltadee_51004_2_quiz.ipynb": team.work("Figs")}
    again["gammagil_51003_2_quiz.ipynb"] = team.work("Cherries, riper")
    again["betabob_51002_2_quiz.ipynb"] = team.work(STUDENTS["51002"][1], plot="1")
    team.collect(again)
    assert "run `course grade quiz`, and then import this again" in team.take(late, status=1)
    team.run("grade quiz")
    said = team.take(late, status=1)
    assert "51004 deltadee, written: late gives 2, but the answer was handed in anew" in said
    assert [team.stored(DATES)[0], team.stored("51002")[0]] == [None, 1]
    assert not team.ticks(CHERRIES)

    team.run("mark quiz")
    assert {*team.written_on()} == {"Apples", "Cherries", "Figs"}
    notice = team.written_on()["Cherries"]["notice"]
    assert "earlier mark of 3" in notice and "this answer itself has changed" in notice
    assert "`course mark quiz`, or in formgrader" in team.total(CHERRIES)
    assert "with changes to the answer itself" in team.total(CHERRIES)
    said = team.take(late, team.save("figs", team.entry("Figs", 1)))
    assert "Entered 1 mark" in said and "handed in anew" not in said
    team.take(team.save("anew", team.entry("Cherries", 3, "New.")))
    assert team.total(CHERRIES) == 7 and team.stored(CHERRIES) == (3, "New.")


def test_ticks_lapse_with_their_rubric_but_the_mark_stands(team):
    team.take(team.save("Ann", team.entry("Dates", 3, ticked=[0])))
    team.write(set_cells(RUBRIC.replace("names the sign", "draws the graph")))
    assert not team.ticks(DATES) and team.total(DATES) == 7


def test_each_bad_file_and_mark_is_listed_and_the_rest_go_in(team):
    good = team.save("Ann", team.entry("Dates", 2.5, "Très bien 🙂"))
    text = json.dumps(json.loads((team.root / good).read_text()), ensure_ascii=False, indent=1)
    (team.root / "marks (1).json").write_text(text, "utf-8-sig", newline="\r\n")
    (team.root / "short.json").write_text(text[:-20])
    entry = team.entry("Cherries", 1)
    causes = {
        "marking/quiz/marker-1.html": "it is a web page",
        "short.json": "it is cut short",
        "absent.json": "it cannot be read",
        "solutions/quiz/quiz.ipynb": "it is not a file of marks",
        team.save("set", entry, set="ps2"): "it has marks for ps2, not for quiz",
        team.save("course", entry, setKey="0"): "it has marks for the quiz of another course",
        team.save("words", entry | {"score": "one"}): "it is damaged ('one' is",
        team.save("key", entry | {"key": "0"}): "1 mark for answers that this gradebook never had",
    }
    wrong = [entry | {"score": score} for score in (6.5, -1, float("nan"))]
    said = team.take(*causes, team.save("Bob", *wrong), "'marks (1).json'", status=1)
    assert [file for file, cause in causes.items() if f"{file}: {cause}" not in said] == []
    assert said.count("but a mark must be from 0 to 6") == 3
    assert [team.stored(DATES), team.stored(CHERRIES)] == [(2.5, "Très bien 🙂"), (None, None)]


def test_flags_cleared_marks_and_lone_comments_are_told(team):
    first = team.entry("Dates", 2)
    team.take(team.save("Ann", first))
    flagged = team.entry("Apples", None) | {"flagged": True}
    marks = team.entry("Dates", None, after=first), team.entry("Cherries", None, "Hm."), flagged
    said = team.take(team.save("Ann", *marks), status=1)
    assert "gives no mark, but had 2 before" in said and "written a comment" in said
    assert "Awaits a mark" in team.total(DATES)
    assert "look at:\n  51001 alphaann, written: by Ann." in said


def test_a_cleared_mark_does_not_count_whichever_file_comes_first(team):
    dates, cherries = team.entry("Dates", 2), team.entry("Cherries", 3)
    cleared = team.entry("Dates", None, after=dates)
    one = team.save("one", dates, team.entry("Cherries", None, after=cherries))
    other = team.save("other", cleared, cherries)
    assert "Entered 0 marks" in team.take(one, other)
    team.take(other, one)
    assert team.stored(DATES) == team.stored(CHERRIES) == (None, None)
    team.take(team.save("again", team.entry("Dates", 5, after=cleared)), other, one)
    assert team.total(DATES) == 9


def test_a_flag_lasts_until_it_is_withdrawn_or_lowered_in_formgrader(team):
    def flag(lower=False):
        with team.course.gradebook() as gradebook:
            notebook = gradebook.find_submission_notebook("quiz", "quiz", DATES)
            notebook.flagged = is_flagged = bool(notebook.flagged) and not lower
            gradebook.db.commit()
        team.run("report quiz")
        report = (team.root / "reports/quiz.html").read_text()
        assert ("flagged by Ann: “Copied &lt;b&gt;?”" in report) == is_flagged
        return is_flagged

    raised = {"flagged": True, "note": "Copied <b>?"}
    first = team.entry("Dates", 2) | raised
    old = team.save("old", first, marker="Ann")
    assert "Copied" in team.take(old) and flag()
    before = everything_in(team)
    team.take(old)
    assert everything_in(team) == before
    team.run("feedback quiz")
    assert "Copied" not in (team.root / f"feedback/{DATES}/quiz/quiz.html").read_text()
    second = team.entry("Dates", 2, after=first) | {"unflagged": True}
    assert "Copied" not in team.take(team.save("Ann", second), old) and not flag()
    again = team.save("Ann", team.entry("Dates", 2, after=second) | raised)
    assert "Copied" in team.take(again) and not flag(lower=True)
    assert "Copied" not in team.take(again)


def test_marks_go_into_a_backup_that_is_older_than_their_page(team):
    with closing(sqlite3.connect(team.root / "gradebook.db")) as database, database:
        database.execute("DELETE FROM course_record WHERE kind LIKE '%mark%'")
    (team.root / "returned").mkdir()
    shutil.move(team.root / team.save("Ann", team.entry("Dates", 2)), team.root / "returned")
    team.take("returned")
    assert team.total(DATES) == 6


def test_only_a_new_mark_ends_a_disagreement(team):
    team.take(team.save("Ann", team.entry("Dates", 2)))
    team.take(team.save("Bob", team.entry("Dates", 5)), status=1)
    source = set_cells()
    source[4].source += " Be brief."
    team.write(source)
    team.run("confirm quiz written")
    assert "Markers disagree" in team.total(DATES)
    for edition in (source[:4], source):  # the question is taken out, and put back
        team.write(edition)
        team.run("grade quiz")
    assert "may have changed since it was marked" in team.total(DATES)


def test_a_second_opinion_on_the_old_wording_does_not_replace_the_first(team):
    ann, bob = team.save("Ann", team.entry("Dates", 6)), team.save("Bob", team.entry("Dates", 1))
    team.take(ann)
    source = set_cells()
    source[4].source += " Be brief."
    team.write(source)
    team.run("grade quiz")
    assert "the gradebook has 6" in team.take(bob, status=1)
    team.run("confirm quiz written")
    team.take(bob, status=1)
    assert team.stored(DATES)[0] == 6 and "Markers disagree" in team.total(DATES)


def test_what_markers_gave_before_a_rewording_is_neither_forgotten_nor_taken_for_new(team):
    unsent = team.entry("Bananas", 6)
    dates, cherries = team.entry("Dates", 5), team.entry("Cherries", 2)
    team.take(team.save("Ann", dates, cherries))
    team.take(team.save("Bob", team.entry("Cherries", 4)), status=1)
    changes = (
        team.entry("Dates", None, after=dates),
        team.entry("Cherries", 2, "Hm.", after=cherries),
    )
    source = set_cells()
    source[4].source += " Be brief."
    team.write(source)
    team.run("grade quiz"), team.run("mark quiz")

    newer = team.entry("Bananas", 6)
    team.take(team.save("Cy", newer), team.save("Di", unsent))
    assert team.total("51002") == 10
    cleared = team.save("Cy", team.entry("Bananas", None, after=newer))
    assert "had 5 before" in team.take(cleared, team.save("Ann", *changes), status=1)
    assert "'written' was marked before the question" in team.total("51002")
    team.run("confirm quiz")
    rows = team.rows()
    assert "Awaits" in rows[DATES]["remark"] and "disagree" in rows[CHERRIES]["remark"]


def test_a_flag_settles_no_disagreement_but_clearing_ones_own_mark_does(team):
    ann = team.entry("Dates", 2)
    team.take(team.save("Ann", ann))
    team.take(team.save("Bob", team.entry("Dates", 5)), status=1)
    team.run("mark quiz --all")
    as_shown = team.entry("Dates", team.written_on()["Dates"]["start"]["score"])
    flag = team.save("Cy", as_shown | {"flagged": True})
    assert "Markers disagree" in team.take(flag, status=1)
    team.take(team.save("Ann", team.entry("Dates", None, after=ann)))
    assert team.total(DATES) == 4 + 5


def test_a_correction_in_a_folder_within_the_folder_is_found(team):
    first = team.entry("Dates", 2)
    (later := team.root / "returned/tuesday").mkdir(parents=True)
    shutil.move(team.root / team.save("Ann", first), later.parent)
    shutil.move(team.root / team.save("Ann", team.entry("Dates", 5, after=first)), later)
    team.take("returned")
    assert team.stored(DATES)[0] == 5


def test_a_correction_that_comes_before_a_regrade_counts_after_it(team):
    dates, cherries = team.entry("Dates", 2), team.entry("Cherries", 2)
    team.take(team.save("Ann", dates, cherries))
    again = {"deltadee_51004_2_quiz.ipynb": team.work("Dates").replace(b"abs(x)", b"abs(-x)")}
    team.collect(again | {"gammagil_51003_2_quiz.ipynb": team.work("Figs")})
    corrections = team.entry("Dates", 5, after=dates), team.entry("Cherries", 5, after=cherries)
    team.take(team.save("Ann", *corrections))
    team.run("grade quiz")
    rows = team.rows()
    assert rows[DATES]["total"] == "9" and "handed in anew" in rows[CHERRIES]["remark"]


def test_a_page_cannot_bring_back_a_mark_that_formgrader_has_taken_back(team):
    team.take(team.save("Ann", team.entry("Dates", 2)))
    team.mark(4, student=DATES)
    team.run("mark quiz --all")
    team.mark(2, student=DATES)
    flag = team.entry("Dates", 4) | {"flagged": True}
    for entry in (flag, team.entry("Dates", 4, "Hm.", after=flag)):
        assert "The gradebook keeps 2" in team.take(team.save("Cy", entry), status=1)
    team.take(team.save("me", team.entry("Dates", 2, page="disagreements")))
    assert team.total(DATES) == 6


def test_a_disagreement_on_a_blank_outlasts_a_change_to_other_cells(team):
    team.run("mark quiz --all")
    marks = (team.save(who, team.entry("Left blank", n)) for who, n in [("Ann", 2), ("Bob", 3)])
    team.take(*marks, status=1)
    team.collect({"blankbea_51005_2_quiz.ipynb": team.work(None).replace(b"abs(x)", b"abs(-x)")})
    team.run("grade quiz")
    assert "Markers disagree" in team.total("51005")
    team.run("mark quiz")
    team.take(team.save("me", team.entry("Left blank", 3)))
    assert team.total("51005") == 7


@pytest.mark.parametrize("scores", [{"Ann": 2, "Bob": 3}, {"Ann": 7}], ids=["disputed", "refused"])
def test_an_unsettled_mark_for_a_blank_outlasts_the_renaming_of_its_cell(team, scores):
    team.run("mark quiz --all")
    team.take(*(team.save(who, team.entry("Left blank", n)) for who, n in scores.items()), status=1)
    source = set_cells()
    next(c for c in source if c.id == "written").metadata.nbgrader.grade_id = "reason"
    team.write(source)
    for folder in (team.root / "submitted").glob("*"):
        if folder.name != "51005":
            shutil.rmtree(folder)
    team.run("grade quiz"), team.run("confirm quiz")
    assert "may have taken its place" in str(team.total("51005"))
    team.mark(3, "reason", "51005")
    assert team.total("51005") == 4 + 3


def test_ticks_that_now_earn_another_mark_are_held_by_an_import(team):
    team.take(team.save("Ann", team.entry("Dates", 3, ticked=[0])))
    marks = team.entry("Cherries", 3.5, ticked=[0, 2]), team.entry("Bananas", 5.5, ticked=[0, 1])
    stale = team.save("Bob", *marks)
    team.write(set_cells(RUBRIC.replace("sign | 3", "two signs | 1").replace("2½", "4½")))
    said = team.take(stale, status=1)
    assert "Ann gives 3, the changed rubric, on Ann's ticks, gives 1." in said
    rows = team.rows()
    assert "disagree" in rows[CHERRIES]["remark"] and rows["51002"]["total"] == "9.5"
    settled = team.save("me", team.entry("Dates", 1, ticked=[0], page="disagreements"))
    team.take(settled, stale, status=1)
    assert team.total(DATES) == 5
    team.write(set_cells(RUBRIC.replace("sign", "two signs")))
    assert "Bob" not in team.take(stale, status=1)
    assert team.total(CHERRIES) == 7.5


def test_ticks_that_now_earn_another_mark_are_held_with_no_import(team):
    team.take(team.save("Ann", team.entry("Dates", 3, ticked=[0])))
    team.write(set_cells(RUBRIC.replace("sign | 3", "sign | 1").replace("2½", "4½")))
    assert "changed rubric" in str(team.total(DATES))
    team.run("mark quiz")
    team.take(team.save("me", team.entry("Dates", 1, ticked=[0], page="disagreements")))
    assert team.total(DATES) == 4 + 1


def test_marks_can_be_imported_again_for_a_student_who_was_removed(team):
    team.take(marks := team.save("Ann", team.entry("Dates", 3)))
    with team.course.gradebook() as gradebook:
        gradebook.remove_student(DATES)
    team.run("grade quiz")
    assert "Entered 1 mark" in team.take(marks) and team.stored(DATES)[0] == 3


def test_a_disagreement_on_one_partners_copy_holds_the_shared_mark(team):
    team.take(
        team.save("Ann", team.entry("Dates", 1)), team.save("Bob", team.entry("Dates", 2)), status=1
    )
    team.collect({"figsfay_51006_1_quiz.ipynb": team.work("Dates")})
    team.run("grade quiz"), team.mark(4, student="51006")
    team.run(f"partners {DATES} 51006")
    assert "given different marks" in str(team.total(DATES))


def test_neither_a_blanks_zero_nor_an_earlier_mark_is_final_in_the_place_of_a_refused_one(team):
    team.run("mark quiz --all")
    first = team.entry("Dates", 2)
    team.take(team.save("Ann", first))
    refused = team.save("Ann", team.entry("Dates", 7, after=first), team.entry("Left blank", 7))
    team.take(refused, status=1), team.run("confirm quiz")
    rows = team.rows()
    assert all("from 0 to 6" in rows[student]["remark"] for student in (DATES, "51005"))
    team.run("mark quiz")
    assert "Ann gave 'written' 7" in team.written_on()["Left blank"]["notice"]
    team.take(team.save("Bob", team.entry("Dates", 2))), team.run("confirm quiz written 51005")
    team.take(refused, status=1)
    rows = team.rows()
    assert (rows[DATES]["total"], rows["51005"]["total"]) == ("6", "4")


def test_a_disagreement_outlasts_a_resubmission_of_the_same_answer(team):
    files = team.save("Ann", team.entry("Dates", 2)), team.save("Bob", team.entry("Dates", 5))
    team.take(files[0]), team.take(files[1], status=1)
    work = json.loads(team.work("Dates"))
    work["cells"].append(new_markdown_cell("Sorry, I ran out of time for the plot."))
    team.collect({"deltadee_51004_2_quiz.ipynb": json.dumps(work).encode()})
    team.run("grade quiz"), team.run("mark quiz")
    state = team.written_on()["Dates"]
    assert state["earlier"] is None and "Markers disagreed" in state["notice"]
    team.mark(2, student="51004"), team.mark(0, "plot", "51004")
    assert "Markers disagree" in team.total("51004")
    team.run("mark quiz")
    team.take(team.save("Cy", team.entry("Dates", 4, page="disagreements")))
    assert team.total("51004") == 4 + 4


def test_a_correction_of_full_marks_that_outlasted_a_resubmission_is_not_dropped(team):
    team.mark(6, student=DATES), team.run("mark quiz --all")
    correction = team.save("Ann", team.entry("Dates", 2))
    work = json.loads(team.work("Dates"))
    work["cells"].insert(3, new_markdown_cell("I was not sure of this one."))
    team.collect({f"deltadee_{DATES}_2_quiz.ipynb": json.dumps(work).encode()})
    team.run("grade quiz"), team.mark(0, "plot", DATES)
    assert team.total(DATES) == 10
    team.take(correction, status=1)
    assert "Ann gives 2" in team.total(DATES)


def test_a_marker_sees_what_the_student_added_under_another_problem(team):
    work = json.loads(team.work("Dates", plot="pass  # later"))
    work["cells"].append(new_markdown_cell("Why, continued: it is even."))
    work["cells"].insert(0, new_markdown_cell("Name: Dee Delta"))
    team.collect({f"deltadee_{DATES}_2_quiz.ipynb": json.dumps(work).encode()})
    team.run("grade quiz"), team.run("mark quiz")
    data = page_data(team.page())
    (question,) = [each for each in data["questions"] if each["title"] == "Why"]
    (answer,) = [
        each for each in question["answers"] if "outside this problem" in str(each["notes"])
    ]
    assert "it is even" in data["cells"][answer["other"][0]] and answer["wroteElsewhere"]


def test_a_marker_is_told_that_code_which_fails_here_ran_for_the_student(team):
    work = json.loads(team.work("Dates", plot="import a_plotting_package"))
    work["cells"][-1]["execution_count"] = 3
    team.collect({f"deltadee_{DATES}_2_quiz.ipynb": json.dumps(work).encode()})
    team.run("grade quiz"), team.run("mark quiz")
    questions = page_data(team.page())["questions"]
    told = [
        q["title"] for q in questions for a in q["answers"] if "saved notebook" in str(a["notes"])
    ]
    assert told == ["Draw"]
