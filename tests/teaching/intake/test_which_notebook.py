"""Files that are another set's, an earlier edition's, or partly another notebook's."""

import json
import shutil

import pytest
from own_sets import ONE, RIGHT, TWO, Homework, problem
from quiz import cells
from support import zipped

from course_lib.teaching.demo import simulate
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake import misdirected
from course_lib.teaching.intake.arrivals import cells_in
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.other_files import left_behind
from course_lib.teaching.intake.released import Released


@pytest.fixture(scope="module")
def released(released_quiz, tmp_path_factory):
    """`hw` has two notebooks and `next` has one, all with the same grade ids."""
    course = Homework.within(released_quiz, tmp_path_factory.mktemp("sets") / "course")
    course.put({f"{ONE}.ipynb": problem("double", 2, 1), f"{TWO}.ipynb": problem("triple", 3, 2)})
    course.put({"next/next.ipynb": problem("fivefold", 5, 1)}, course.root / "solutions")
    course.run("release hw"), course.run("release next")
    return course.root


@pytest.fixture
def hw(released, tmp_path):
    return Homework(shutil.copytree(released, tmp_path / "course"))


def doubts(course, name, student="1"):
    with open_gradebook(course.course) as gradebook:
        return " ".join(Doubts(course.course, gradebook, name, student).reasons())


def work_on_next(hw, why="Because.", indent=None):
    answers = {"code": "def fivefold(x):\n    return 5 * x", "why": why}
    filled = simulate.fill_in(hw.course.notebook("release", "next"), answers)
    return json.dumps(filled, indent=indent).encode()


def collect_next(hw, uploads, status=0):
    zipped(hw.root / "next.zip", uploads)
    return hw.run("collect next next.zip", status)


def test_another_sets_notebook_is_no_attempt_though_it_has_the_same_grade_ids(hw):
    ours, theirs = work_on_next(hw), hw.work(ONE)
    collect_next(hw, {"a_1_1_next.ipynb": ours, "a_1_2_next-1.ipynb": theirs})
    assert hw.course.notebook("submitted", "next", "1").read_bytes() == ours
    collect_next(hw, {f"s_{n}_{n}0_next.ipynb": theirs for n in (1, 2, 3)}, status=2)


def test_other_answers_in_any_folder_of_another_sets_zip_hold_the_mark(hw, tmp_path):
    collect_next(hw, dict.fromkeys(["ann_1_1_next.ipynb", "bo_2_2_next.ipynb"], work_on_next(hw)))
    both = {"ann_1_10": work_on_next(hw, "A better reason."), "bo_2_20": work_on_next(hw, indent=1)}
    uploads = {}
    for student, work in both.items():
        folders = {f"hw/{ONE}.ipynb": hw.work(ONE), "next/next.ipynb": work}
        content = zipped(tmp_path / "a.zip", folders).read_bytes()
        uploads[f"{student}_a.zip"] = content
    hw.upload(uploads)
    assert "may be later work on next" in doubts(hw, "next") and not doubts(hw, "next", "2")


def test_a_notebook_that_runs_another_or_has_later_answers_for_it(hw):
    merged = json.loads(hw.work(ONE))
    merged["cells"] += json.loads(hw.work(TWO))["cells"]
    wrong = hw.work(TWO, code="def triple(x):\n    return x")
    running = hw.work(TWO, code=f"%run '{ONE}.ipynb'\n{RIGHT[TWO]}")
    hw.upload(
        {f"s_{n}_{n}0_{ONE}.ipynb": hw.work(ONE) for n in (1, 2)}
        | {f"s_1_11_{TWO}.ipynb": wrong, f"s_2_21_{TWO}.ipynb": running}
    )
    assert not doubts(hw, "hw") and "paste it in place" in doubts(hw, "hw", "2")
    hw.upload({f"s_1_12_{ONE}.ipynb": json.dumps(merged)})
    assert "has other answers for its" in doubts(hw, "hw")


def test_notebooks_that_came_in_no_download_are_weighed_against_each_other(hw):
    running = hw.work(TWO, code=f"%run '{ONE}.ipynb'\n{RIGHT[TWO]}")
    both = {f"{ONE}.ipynb": hw.work(ONE).decode(), f"{TWO}.ipynb": running.decode()}
    hw.put(both, hw.root / "submitted/1/hw")
    assert "paste it in place" in doubts(hw, "hw")


def test_an_earlier_editions_blank_is_blank_without_its_metadata(quiz):
    blank = json.loads(quiz.attempt("", ""))
    for cell in blank["cells"]:
        cell["metadata"] = {}
    corrected = cells()
    corrected[2].source = corrected[2].source.replace("(x):\n", '(x):\n    """Of x."""\n', 1)
    quiz.write(corrected), quiz.run("release quiz"), quiz.hand_in(1)
    assert "is blank, and replaced" in quiz.collect({"ann_1_2_quiz.ipynb": json.dumps(blank)})


def test_a_set_that_is_gone_claims_no_notebook(hw):
    theirs = work_on_next(hw)
    shutil.rmtree(hw.root / "solutions/next")
    with open_gradebook(hw.course) as gradebook:
        assert not Released(hw.course, gradebook, "hw").is_of_another_set(cells_in(theirs))


def test_a_set_that_is_reissued_under_another_title_takes_the_first_ones_notebooks(hw):
    again = problem("fivefold", 5, 1)
    again[0].source += " Correct your work."
    hw.put({"redo/redo.ipynb": again}, hw.root / "solutions")
    hw.run("release redo")
    zipped(hw.root / "redo.zip", {"a_1_1_redo.ipynb": work_on_next(hw)})
    assert "Collected 1 new" in hw.run("collect redo redo.zip")


def test_an_unreleased_set_claims_no_notebook(hw, tmp_path):
    hw.put({"draft/draft.ipynb": problem("sixfold", 6, 1)}, hw.root / "solutions")
    both = zipped(tmp_path / "a.zip", {"next.ipynb": work_on_next(hw), "hw/a.ipynb": hw.work(ONE)})
    said = collect_next(hw, {"a_1_1_a.zip": both.read_bytes()})
    assert "is work on hw" in said and "work on draft" not in said


def test_a_zip_of_the_sets_own_notebook_is_tried_on_no_other_set(hw, tmp_path, monkeypatch):
    monkeypatch.setattr(misdirected, "Unpacker", None)
    own = zipped(tmp_path / "a.zip", {"next.ipynb": work_on_next(hw)})
    assert "Collected 1 new" in collect_next(hw, {"a_1_1_a.zip": own.read_bytes()})


def test_a_blank_does_not_replace_work_that_went_to_another_assignment(hw):
    hw.upload({f"a_1_1_{ONE}.ipynb": hw.work(ONE), "a_1_2_next.ipynb": work_on_next(hw)})
    collect_next(hw, {"a_1_3_next.ipynb": hw.course.notebook("release", "next").read_bytes()})
    assert "may be later work on next" in doubts(hw, "next")
    collect_next(hw, {"a_1_4_next.ipynb": work_on_next(hw, "A better reason.")})
    assert not doubts(hw, "next")


def test_two_versions_of_one_notebook_in_a_zip_do_not_lose_the_other(hw, tmp_path):
    files = {f"{ONE}.ipynb": hw.work(ONE), f"{TWO}.ipynb": hw.work(TWO)}
    files["copy.ipynb"] = hw.work(ONE, why="Or else.")
    files["same.ipynb"] = json.dumps(json.loads(hw.work(TWO)), indent=1)
    hw.upload({"ann_1_1_a.zip": zipped(tmp_path / "a.zip", files).read_bytes()})
    assert (hw.root / f"submitted/1/hw/{TWO}.ipynb").read_bytes() == hw.work(TWO)
    assert f"it holds 2 notebooks of {ONE}" in doubts(hw, "hw")


def test_the_exchange_brings_back_a_notebook_that_was_not_sent_again(hw, tmp_path):
    hw.put({f"{ONE}.ipynb": hw.work(ONE).decode()}, latest := tmp_path / "latest")
    both = {f"{ONE}.ipynb": hw.work(ONE, why="First try."), f"{TWO}.ipynb": hw.work(TWO)}
    hw.put({name: content.decode() for name, content in both.items()}, first := tmp_path / "first")
    with open_gradebook(hw.course) as gradebook:
        released = Released(hw.course, gradebook, "hw")
        found = left_behind(latest, [first], hw.course.problem_set("hw"), released)
    assert found == [(f"{TWO}.ipynb", hw.work(TWO))]


def test_a_notebook_may_be_as_early_as_its_upload_to_the_wrong_assignment(hw):
    hw.run("release next --due '2025-01-20 12:00 UTC' --late-penalty 10")
    on, work = "1-{} - Ann Lee - Jan {}, 2025 900 AM/{}.ipynb".format, work_on_next(hw, why="")
    hw.upload({on(901, 19, ONE): hw.work(ONE), on(901, 19, "next"): work}, "--time-zone UTC")
    zipped(hw.root / "next.zip", {on(902, 22, "next"): work})
    hw.run("collect next next.zip --time-zone UTC"), hw.run("grade next")
    assert "the very same work had been handed in" in hw.run("export next --output next.csv")
