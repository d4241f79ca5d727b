"""Canvas's student 1 has 4 + 5. Their downloads show neither e-mail addresses nor logins."""

from course_lib.teaching.gradebook.feedback_folders import gather_feedback
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.rosters import remember_class
from course_lib.teaching.lms.vendors import read_roster

ROSTER = (
    "Student,ID,SIS Login ID,quiz (7)\n"
    '"Lee, Ann",1,ann@x.edu,\n"Ray, Bob",2,bob@x.edu,\n"Fox, Cy",3,cy@x.edu,\n'
)


def test_partners_hold_every_mark_that_they_may_share_until_it_is_known_who_they_are(marked):
    marked.collect({"raybob_2_2_quiz.ipynb": marked.attempt()})
    assert "--absent quiz" in marked.run("partners ann@x.edu cy@x.edu")
    assert all("fits nobody" in row["remark"] for row in marked.rows().values())
    (marked.root / "canvas.csv").write_text(ROSTER)
    marked.run("partners --roster canvas.csv")
    assert {who: row["total"] for who, row in marked.rows().items()} == {
        "1": "9",
        "2": "",
        "3": "9",
    }


def test_saying_that_a_partner_is_absent_covers_only_the_work_so_far(marked):
    marked.run("partners bob@x.edu cy@x.edu")
    marked.run("partners bob@x.edu cy@x.edu --absent quiz")
    assert marked.total() == 9
    marked.collect({"raybob_2_2_quiz.ipynb": marked.attempt()})
    rows = marked.rows()
    assert rows["1"]["total"] == "9" and "fits nobody" in rows["2"]["remark"]


def test_more_time_under_another_id_holds_a_late_mark(marked):
    marked.run("release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10")
    marked.run("handed-in quiz 1 '2025-01-20 13:00 UTC'")
    with marked.course.gradebook() as gradebook:
        gradebook.add_student("alee")
    marked.run("extend quiz alee --days 1")
    assert "extension for 'alee' fits nobody" in marked.total()
    marked.run("extend quiz alee --days 0")
    assert marked.total() == 8.1
    (marked.root / "canvas.csv").write_text(ROSTER)
    marked.run("accommodate 3 --days 1 --roster canvas.csv"), marked.run("partners 1 cfox")
    assert "may be their partner 'cfox'" in marked.total()


def test_a_partners_feedback_follows_them_once_their_id_is_known(marked):
    marked.run("partners 1 cy@x.edu")
    (page := marked.root / "feedback/cy@x.edu/quiz/quiz.html").parent.mkdir(parents=True)
    page.write_text("For Cy")
    (marked.root / "canvas.csv").write_text(ROSTER)
    with open_gradebook(marked.course) as gradebook:
        gather_feedback(marked.course, gradebook, "quiz")
        remember_class(gradebook, read_roster(marked.root / "canvas.csv"))
        gather_feedback(marked.course, gradebook, "a later set")
    assert [path.name for path in (marked.root / "feedback").iterdir()] == ["3"]
    assert (marked.root / "feedback/3/quiz/quiz.html").read_text() == "For Cy"


def test_a_partner_whom_the_download_would_have_shown_is_taken_to_be_absent(marked):
    marked.collect({"rayrobert_3_3_quiz.ipynb": marked.attempt(written="")})
    marked.run("grade quiz")

    def totals(partner):
        marked.run(f"partners 1 {partner}")
        found = [row["total"] for row in marked.rows().values()]
        marked.run("partners 1 --undo")
        return found

    assert totals("2") == ["9", "9", "4"]
    assert totals("'Cy Fox'") == ["9", "4", "9"]
    assert totals("'Bob Ray'") == ["", "", ""]
    assert totals("20270003") == ["", "", ""]
