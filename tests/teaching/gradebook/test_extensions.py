"""Extensions that come before the work, or outlast nbgrader's rows.

Canvas's student 1 has 4 + 5, and hands in an hour late, which costs 10%.
"""

import shutil

import pytest
from quiz import Quiz
from support import zipped

from course_lib.teaching.gradebook import accommodations, partners
from course_lib.teaching.gradebook.aliases import join_aliases
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.doubtful_deadlines import DoubtfulDeadlines
from course_lib.teaching.gradebook.extending import grant_extension
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.people import People, students_of
from course_lib.teaching.gradebook.rosters import remember_class
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.gradebook.terms import due_zone, extend, set_terms
from course_lib.teaching.lms.vendors import read_roster
from course_lib.teaching.times import read_zoned_time, show

DUE = "2025-01-20 12:00 UTC"


@pytest.fixture(scope="module")
def late_quiz(marked_quiz, tmp_path_factory):
    quiz = Quiz(shutil.copytree(marked_quiz, tmp_path_factory.mktemp("late") / "course"))
    with open_gradebook(quiz.course) as gradebook:
        set_terms(gradebook, "quiz", read_zoned_time(DUE), 10)
    quiz.run("handed-in quiz 1 '2025-01-20 13:00 UTC'")
    return quiz.root


@pytest.fixture
def late(late_quiz, tmp_path):
    return Quiz(shutil.copytree(late_quiz, tmp_path / "course"))


def deadline(quiz, student):
    with open_gradebook(quiz.course) as gradebook:
        due = gradebook.find_assignment("quiz").duedate
        return show(OwnDeadlines(quiz.course, gradebook, "quiz").of(student, due))


@pytest.mark.parametrize(
    ("who", "more", "file", "student"),
    [
        ("'Bob Ray'", "--days 2", "Bob Ray_7_assignsubmission_file/quiz.ipynb", "Bob-Ray-7"),
        ("7", "--until '2025-01-22 12:00 UTC'", "raybob_7_2_quiz.ipynb", "7"),
    ],
)
def test_an_extension_awaits_the_work(late, who, more, file, student):
    assert "until 2025-01-22 12:00" in late.run(f"extend quiz {who} {more}")
    late.collect({file: late.attempt()})
    assert deadline(late, student) == "2025-01-22 12:00 UTC"
    assert late.total() == 8.1
    late.run(f"extend quiz {student} --days 1")
    assert deadline(late, student) == "2025-01-21 12:00 UTC"


def test_one_that_fits_nobody_holds_the_late_marks_that_it_may_change(late):
    assert "fits nobody" in late.run("extend quiz ann@x.edu --days 1")
    assert "An extension may be theirs" in late.total()
    assert "`course extend quiz ann@x.edu --absent`" in late.total()
    late.run("extend quiz ann@x.edu --absent")
    assert late.total() == 8.1
    (late.root / "lms.csv").write_text('Student,ID,SIS Login ID\n"Lee, Ann",1,ann@x.edu')
    late.run("accommodate --roster lms.csv")
    assert late.total() == 9
    late.run("extend quiz ann@x.edu --days 0")
    assert late.total() == 8.1


def test_an_extension_outlasts_the_removal_of_the_set_from_nbgraders_tables(late):
    with open_gradebook(late.course) as gradebook:
        extend(gradebook, "quiz", "1", 1), extend(gradebook, "quiz", "2", 3)
        gradebook.remove_assignment("quiz")
    late.run(f"release quiz --due '{DUE}'"), late.run("grade quiz"), late.mark(5)
    assert deadline(late, "2") == "2025-01-23 12:00 UTC"
    with open_gradebook(late.course) as gradebook:
        assert students_of(late.course, gradebook, "quiz") == ["1", "2"]
        extend(gradebook, "quiz", "2", 0)
    assert late.total() == 9
    with late.course.gradebook() as gradebook:  # taken back through nbgrader
        gradebook.find_submission("quiz", "1").extension = None
        gradebook.db.commit()
    assert late.total() == 8.1


@pytest.fixture
def gradebook(late):
    with open_gradebook(late.course) as opened:
        yield opened


CANVAS = "Student,ID,SIS Login ID"
MOODLE = "Identifier,Full name,Email address,Grade"


def learn(quiz, gradebook, *lines):
    (quiz.root / "lms.csv").write_text("\n".join(lines))
    remember_class(gradebook, read_roster(quiz.root / "lms.csv"))


def in_set(quiz, gradebook):
    return ClassList(quiz.course, gradebook, "quiz")


def outcome(quiz, gradebook):
    standing = Standings(quiz.course, gradebook, "quiz").of("1")
    return standing.held or f"{standing.total:g}"


@pytest.mark.parametrize(("who", "expected"), [("bob@x.edu", "their partner 2"), ("3", "8.1")])
def test_being_absent_does_not_tell_someone_from_a_partner(late, gradebook, who, expected):
    learn(late, gradebook, CANVAS, '"Lee, Ann",1,alee', '"Ray, Bob",2,bray')
    accommodations.grant(gradebook, in_set(late, gradebook), who, 1)
    partners.join(gradebook, in_set(late, gradebook), "", ["1", "2"])
    accommodations.note_absent(gradebook, in_set(late, gradebook), "quiz", who)
    assert expected in outcome(late, gradebook)


def test_being_absent_does_not_tell_someone_from_a_student_with_no_work_yet(late, gradebook):
    extend(gradebook, "quiz", "2", 1)
    assert in_set(late, gradebook).others_than("bob@x.edu") == ["1"]


def test_the_later_of_two_entries_counts_once_they_prove_to_be_one_students(late, gradebook):
    accommodations.grant(gradebook, in_set(late, gradebook), "ann@x.edu", 5)
    accommodations.grant(gradebook, in_set(late, gradebook), "Ann Lee", 0.01)
    accommodations.note_absent(gradebook, in_set(late, gradebook), "quiz", "ann@x.edu")
    learn(late, gradebook, CANVAS, '"Lee, Ann",1,ann@x.edu')
    assert outcome(late, gradebook) == "8.1"


def test_extensions_by_id_and_by_another_name_hold_the_mark(late, gradebook):
    grant_extension(late.course, gradebook, "quiz", "ann@x.edu", 5)
    grant_extension(late.course, gradebook, "quiz", "1", 0.01)
    learn(late, gradebook, CANVAS, '"Lee, Ann",1,ann@x.edu')
    assert "different extensions" in outcome(late, gradebook)
    grant_extension(late.course, gradebook, "quiz", "1", 0.01)
    assert outcome(late, gradebook) == "8.1"


@pytest.mark.parametrize("header", [CANVAS, MOODLE])
def test_another_sections_file_leaves_a_namesake_in_the_class(late, gradebook, header):
    def section(*students):
        row = "{1},{0},{2}" if header == CANVAS else "Participant {0},{1},{2},"
        learn(late, gradebook, header, *(row.format(*each) for each in students))
        return len(ClassList(late.course, gradebook).find("Bo Li"))

    assert section((11, "Bo Li", "bo@x.edu"), (12, "Cy Fox", "cy@x.edu")) == 1
    again = 11 if header == CANVAS else 31
    assert section((again, "Bo Li", "new@x.edu"), (again + 1, "Cy Fox", "cy@x.edu")) == 1
    assert section((21, "Bo Li", "li@x.edu"), (22, "Di Orr", "di@x.edu")) == 2


def test_an_extension_with_no_work_may_be_for_a_folder_that_nothing_identifies(late):
    (late.root / "solutions/first").mkdir()
    shutil.copy(late.root / "solutions/quiz/quiz.ipynb", late.root / "solutions/first/first.ipynb")
    zipped(late.root / "a.zip", {"raybob_2_5_first.ipynb": late.attempt()})
    late.run("collect first a.zip")
    (late.root / "submitted/bray/quiz").mkdir(parents=True)
    with open_gradebook(late.course) as gradebook:
        gradebook.add_assignment("first")
        until = extend(gradebook, "quiz", "2", 3)
        due = gradebook.find_assignment("quiz").duedate
        own = OwnDeadlines(late.course, gradebook, "quiz")
        doubtful = DoubtfulDeadlines(late.course, gradebook, "quiz", own)
        assert [end for end, _ in doubtful.of("bray", due)] == [until]
        assert not list(doubtful.of("1", due))
        learn(late, gradebook, CANVAS, '"Ray, Bob",2,bray')
        people = join_aliases(late.course, gradebook, list(People(late.course, gradebook)))
    assert [each.students for each in people if "first" in each.students] == [
        {"first": "2", "quiz": "bray"}
    ]


def enter(quiz, gradebook, is_extension, entries):
    for who, days in entries:
        if is_extension:
            grant_extension(quiz.course, gradebook, "quiz", who, days)
        elif days:
            accommodations.grant(gradebook, in_set(quiz, gradebook), who, days)
        else:
            accommodations.withdraw(gradebook, in_set(quiz, gradebook), who)


@pytest.mark.parametrize("is_extension", [False, True])
def test_a_shorter_entry_that_fits_nobody_holds_only_an_earlier_one(late, gradebook, is_extension):
    enter(late, gradebook, is_extension, [("1", 3), ("ann@x.edu", 0.01)])
    assert "may replace theirs" in outcome(late, gradebook)
    enter(late, gradebook, is_extension, [("1", 3)])
    assert outcome(late, gradebook) == "9"
    enter(late, gradebook, is_extension, [("typo@x.edu", 0.01), ("typo@x.edu", 0)])
    assert outcome(late, gradebook) == "9"


@pytest.mark.parametrize(
    ("is_extension", "entries", "expected"),
    [
        (True, [("ann@x.edu", 3), ("1", 0)], "was withdrawn"),
        (True, [("1", 2), ("ann@x.edu", 3), ("ann@x.edu", 0)], "was withdrawn"),
        (False, [("1", 2), ("ann@x.edu", 3), ("ann@x.edu", 0)], "was withdrawn"),
        (True, [("ann@x.edu", 3), ("ann@x.edu", 0), ("1", 2)], "9"),
        (False, [("ann@x.edu", 3), ("ann@x.edu", 0), ("1", 2)], "9"),
    ],
)
def test_a_withdrawal_bears_on_what_came_before_it_under_another_name(
    late, gradebook, is_extension, entries, expected
):
    enter(late, gradebook, is_extension, entries)
    learn(late, gradebook, CANVAS, '"Lee, Ann",1,ann@x.edu')
    assert expected in outcome(late, gradebook)
    enter(late, gradebook, is_extension, [("ann@x.edu", 0)])
    assert outcome(late, gradebook) == "8.1"


def test_a_deadline_is_shown_on_the_clocks_of_the_due_date_too(quiz):
    quiz.run("release quiz --due '2025-03-08 23:59 America/Toronto'")
    said = quiz.run("extend quiz ann@x.edu --days 1")  # the clocks go forward on the 9th
    assert "2025-03-10 03:59 UTC for quiz. That is 2025-03-09 23:59 America/Toronto." in said


def test_a_due_date_from_nbgrader_does_not_keep_the_zone_of_the_last(quiz):
    quiz.run("release quiz --due '2025-10-20 12:00 Europe/London'")
    with quiz.course.gradebook() as gradebook:
        assert due_zone(gradebook, "quiz") == "Europe/London"
        gradebook.update_or_create_assignment("quiz", duedate="2025-11-01 03:59")
        assert due_zone(gradebook, "quiz") is None
