"""`course accept` settles which file is the work, as far as the instructor has been shown."""

import pytest
from quiz import HALF_RIGHT, RIGHT
from support import zipped

from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.handing_in import is_timed, time_handed_in
from course_lib.teaching.intake.receipts import last_receipt
from course_lib.teaching.intake.submitted import submitted_digests

ANN, UTC = "Ann-Lee-1", "--time-zone UTC"


def on(day, file):
    return f"1-901 - Ann Lee - Jan {day}, 2025 900 PM/{file}"


def put(quiz, content, name="quiz.ipynb"):
    (folder := quiz.root / "submitted" / ANN / "quiz").mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)


def reasons(quiz):
    with open_gradebook(quiz.course) as gradebook:
        return " ".join(Doubts(quiz.course, gradebook, "quiz", ANN).reasons())


def day_of_work(quiz):
    """The day that is on record, and whether it is known to be that of the present notebook."""
    digests = set(submitted_digests(quiz.course, "quiz", ANN).values())
    with open_gradebook(quiz.course) as gradebook:
        whose = gradebook, "quiz", ANN
        when = time_handed_in(quiz.course, *whose)
        return when and when.day, is_timed(*whose, last_receipt(*whose), digests)


@pytest.mark.parametrize("entered", [False, True])
def test_a_notebook_put_in_by_hand_does_not_get_the_time_of_another_upload(quiz, entered):
    quiz.collect({on(20, "quiz.ipynb"): quiz.attempt(HALF_RIGHT), on(23, "a.pdf"): b"%PDF"}, UTC)
    if entered:
        quiz.run(f"handed-in quiz {ANN} '2025-01-19 12:00 UTC'")
    put(quiz, quiz.attempt())
    assert "Accepted: 'a.pdf' came later" in quiz.run(f"accept quiz {ANN}")
    assert day_of_work(quiz) == (19 if entered else 20, False) and not reasons(quiz)


@pytest.mark.parametrize("is_from_the_zip", [True, False])
def test_only_the_very_file_from_a_zip_gets_its_time(quiz, tmp_path, is_from_the_zip):
    two = {"quiz.ipynb": quiz.attempt(), "quiz-Copy1.ipynb": quiz.attempt(HALF_RIGHT)}
    uploads = {on(20, "a.zip"): zipped(tmp_path / "a.zip", two).read_bytes(), on(23, "a.pdf"): b"%"}
    quiz.collect(uploads | {"2-901 - Bo Li - Jan 20, 2025 900 PM/quiz.ipynb": quiz.attempt()}, UTC)
    put(quiz, two["quiz.ipynb"] if is_from_the_zip else quiz.attempt(RIGHT, "By e-mail."))
    quiz.run(f"accept quiz {ANN}")
    assert day_of_work(quiz)[0] == (20 if is_from_the_zip else None) and not reasons(quiz)


def test_what_nothing_has_listed_is_listed_and_still_holds(quiz):
    quiz.collect({on(20, "quiz.ipynb"): quiz.attempt(HALF_RIGHT), on(23, "a.pdf"): b"%PDF"}, UTC)
    put(quiz, quiz.attempt(), "final.ipynb")
    assert "final.ipynb" in reasons(quiz)  # reading it shows the instructor nothing
    covered, remaining = quiz.run(f"accept quiz {ANN}").split("Not accepted")
    assert "a.pdf" in covered and "still held" in covered and "final.ipynb" in remaining
    assert "final.ipynb" in reasons(quiz) and "a.pdf" not in reasons(quiz)
    assert "Not accepted" not in quiz.run(f"accept quiz {ANN}") and not reasons(quiz)


@pytest.mark.parametrize("command", ["export quiz", "export --all"])
def test_an_export_shows_a_doubt_and_stores_nothing(marked, command):
    (marked.root / "submitted/1/final.ipynb").write_bytes(marked.attempt(HALF_RIGHT))
    stored = (marked.root / "gradebook.db").read_bytes()
    assert "final.ipynb" in marked.run(f"{command} --output marks.csv")
    assert (marked.root / "gradebook.db").read_bytes() == stored
    assert "final.ipynb" in marked.run("accept quiz 1")
    assert "Not accepted" not in marked.run("accept quiz 1")


def test_a_time_before_the_due_date_is_remarked_on_if_the_work_is_flagged(quiz):
    quiz.run("release quiz --due '2025-01-20 23:59 UTC' --late-penalty 10")
    quiz.collect({"ann_LATE_1_1_quiz.ipynb": quiz.attempt()})
    assert "flags the work as late" in quiz.run("handed-in quiz 1 '2025-01-20 12:05am UTC'")
    assert "flags" not in quiz.run("handed-in quiz 1 '2025-01-21 12:05am UTC'")
