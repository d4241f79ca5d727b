"""A set of two notebooks, from the LMS to the export."""

import json
import shutil

import pytest
from own_sets import ONE, RIGHT, TWO, Homework, problem, text, written
from support import zipped

WRONG = "def triple(x):\n    return 0"
DUE = "--due '2025-01-20 12:00 UTC' --late-penalty 10"


def stripped(content):
    notebook = json.loads(content)
    notebook["nbformat_minor"], notebook["metadata"] = 0, {}
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        del cell["id"]
    return json.dumps(notebook)


def test_marks_feedback_and_report_cover_both(done):
    row = done.rows()["1"]
    marks = [row[f"{stem}/{cell}"] for stem in (ONE, TWO) for cell in ("test", "why")]
    assert [*map(float, marks)] == [1, 3, 2, 2] and done.total() == 8
    done.run("feedback hw"), done.run("report hw")
    (page,) = (done.root / "feedback/1/hw").iterdir()
    for part in ("8 / 9", f"Because of {ONE}", f"Because of {TWO}", f"{TWO}: why"):
        assert part in page.read_text("utf-8")
    assert "== 21" not in page.read_text("utf-8")
    assert f"{ONE}: test" in (done.root / "reports/hw.html").read_text("utf-8")


def test_files_are_told_apart_by_name_or_by_cells(pair, tmp_path):
    one, two = pair.work(ONE, why=""), pair.work(TWO, code=WRONG, why="")
    blank = (pair.released / f"{ONE}.ipynb").read_bytes()
    inner = {"hw/a.ipynb": one, f"hw/{TWO}.ipynb": two, "old/b.ipynb": blank, "hw/out.csv": "1"}
    pair.upload(
        {
            "respelled_1_1_part+1+_a_-2.ipynb": one,
            "respelled_1_2_partie_2_e.ipynb": two,
            "swapped_2_3_" + f"{TWO}.ipynb": one,
            "swapped_2_4_" + f"{ONE}.ipynb": two,
            "colab_3_5_x.ipynb": stripped(two),
            "colab_3_6_y.ipynb": stripped(one),
            "zipped_4_7_all.zip": zipped(tmp_path / "all.zip", inner).read_bytes(),
        }
    )
    for student in "1234":
        assert (pair.root / f"submitted/{student}/hw/{ONE}.ipynb").read_text().count("x + x") == 1
    pair.run("grade hw")
    assert [float(row["total"]) for row in pair.rows().values()] == [1] * 4


@pytest.mark.parametrize("by_course", [True, False])
def test_a_missing_notebook_holds_the_mark_until_it_is_accepted(pair, by_course):
    assert f"Not handed in: {TWO}" in pair.upload({f"ann_1_1_{ONE}.ipynb": pair.work(ONE)})
    if by_course:
        pair.run("grade hw")
    else:
        assert pair.formgrader().autograde("hw", "1")["success"]
    pair.give(3, ONE)
    assert f"Not handed in: {TWO}.ipynb" in pair.total()
    assert "counts 0" in pair.run("accept hw 1")
    assert pair.total() == 4
    pair.upload({f"ann_1_2_{ONE}.ipynb": pair.work(ONE, code=RIGHT[ONE] + " + 0")})
    pair.run("grade hw")
    assert "Not handed in" in pair.total()


def test_one_notebook_is_resubmitted_and_the_whole_set_is_late(done):
    done.run(f"release hw {DUE}")
    done.run("handed-in hw 1 '2025-01-20 11:00 UTC'")
    assert done.total() == 8
    old = {f"ann_1_{n}_{stem}.ipynb": done.work(stem) for n, stem in [(1, ONE), (2, TWO)]}
    done.upload({f"ann_LATE_1_3_{TWO}-1.ipynb": done.work(TWO, code=WRONG)})
    assert "new or has changed" in done.total()
    assert "earlier attempt" in done.upload(old)
    done.run("grade hw")
    assert "course handed-in" in done.total()
    done.run("handed-in hw 1 '2025-01-21 13:00 UTC'")
    assert done.total() == pytest.approx((1 + 3 + 0 + 2) * 0.8)
    done.run("grade hw")
    with done.course.gradebook() as gradebook:
        assert gradebook.find_submission("hw", "1").late_submission_penalty == pytest.approx(1.2)


def test_a_doubt_about_one_notebook_outlasts_a_new_attempt_at_the_other(pair):
    def moodle(*files):
        return {f"Ann Lee_7_assignsubmission_file/{name}": content for name, content in files}

    rivals = ("a.ipynb", pair.work(ONE, why="")), ("b.ipynb", pair.work(ONE, code="", why="So."))
    pair.upload(moodle(*rivals, ("c.ipynb", pair.work(TWO, why=""))))
    pair.upload(
        moodle(("c.ipynb", pair.work(TWO, code=WRONG, why=""))), dated=(2027, 2, 1, 0, 0, 0)
    )
    pair.run("grade hw")
    assert "course accept" in pair.total("Ann-Lee-7")


def test_nbgrader_does_not_resolve_the_mark_of_a_notebook_that_it_cannot_find(done):
    folder = done.root / "submitted/1/hw"
    (folder / f"{TWO}.ipynb").unlink()
    (folder / "mine.ipynb").write_bytes(done.work(TWO, why="Something else."))
    for _ in range(2):
        assert done.formgrader().autograde("hw", "1")["success"]
        assert "handed in anew" in done.total()
    done.give(1, TWO)
    assert done.total() == 7


@pytest.mark.parametrize("by_course", [True, False])
def test_renaming_removing_and_adding_a_notebook_keep_manual_marks(done, by_course):
    def regrade():
        assert "Not graded" in done.total()
        if by_course:
            done.run("release hw"), done.run("grade hw")
        else:
            assert done.formgrader().generate_assignment("hw")["success"]
            assert done.formgrader().autograde("hw", "1")["success"]
        assert {p.name for p in done.released.iterdir()} == {p.name for p in done.source.iterdir()}
        return done.total()

    second = (done.source / f"{TWO}.ipynb").rename(done.source / "hw.ipynb")
    assert regrade() == 8
    away = second.rename(done.root / "away")
    assert regrade() == 4
    away.rename(second)
    assert regrade() == 8
    done.put({"third.ipynb": problem("tenfold", 10, 5)})
    assert "Not handed in: third.ipynb" in regrade()
    if not by_course:  # nbgrader's own commands list no holds
        assert "Not accepted yet" in done.run("accept hw 1")
    done.run("accept hw 1")
    assert done.total() == 8


def test_marks_outlast_the_folders(done):
    for folder in ("autograded", "submitted"):
        shutil.rmtree(done.root / folder)
        assert Homework(done.root).total() == 8


def test_one_notebook_of_another_name(empty):
    empty.put({f"{ONE}.ipynb": problem("double", 2, 1)})
    empty.run("release hw")
    empty.upload({"ann_1_1_mine.ipynb": empty.work(ONE)})
    empty.run("grade hw")
    empty.give(2, ONE)
    assert empty.total() == 3 and float(empty.rows()["1"]["why"]) == 2
    (empty.source / f"{ONE}.ipynb").rename(empty.source / "renamed.ipynb")
    empty.run("grade hw")
    assert empty.total() == 3 and "hw.html" in empty.run("feedback hw")


def test_check_takes_every_notebook(pair, tmp_path):
    (pair.released / f"{ONE}.ipynb").write_bytes(pair.work(ONE))
    assert "1 of 2 notebooks pass" in pair.run("check hw", 1)
    assert "2 of 2 notebooks pass" in pair.run("check solutions/hw")
    (pair.released / f"{TWO}.ipynb").unlink()
    assert f"{TWO}.ipynb is part of this set" in pair.run("check exercises/hw", 1)


def test_a_new_attempt_at_one_notebook_does_not_hide_an_upload_for_the_other(done):
    again = done.work(ONE, code=f"{RIGHT[ONE]}  # again")
    done.upload({"ann_1_3_second.pdf": b"%PDF", f"ann_1_4_{ONE}.ipynb": again})
    done.run("grade hw")
    assert "'second.pdf' came later" in done.total()


def test_a_doubt_about_both_notebooks_outlasts_a_new_attempt_at_one(pair):
    blanks = {f"ann_1_{n}_{s}.ipynb": pair.work(s, why="") for n, s in [(2, ONE), (3, TWO)]}
    pair.upload({"ann_1_1_answers.pdf": b"%PDF"} | blanks)
    pair.upload({f"ann_1_4_{ONE}.ipynb": pair.work(ONE)})
    pair.run("grade hw")
    assert "may be in 'answers.pdf'" in pair.total()


def test_an_upload_for_a_missing_notebook_outlasts_an_older_download(pair):
    pair.upload({"ann_1_3_second.pdf": b"%PDF", f"ann_1_4_{ONE}.ipynb": pair.work(ONE, why="")})
    pair.upload({f"ann_1_2_{TWO}.ipynb": pair.work(TWO, why="")})
    pair.run("grade hw")
    assert "'second.pdf' came later" in pair.total()


@pytest.mark.parametrize("source", [0, 1])
def test_a_cell_that_moves_to_another_notebook_keeps_its_mark(empty, source):
    def release(holder):
        cells = {ONE: problem("double", 2, 1)[:3], TWO: problem("triple", 3, 2)[:3]}
        cells[holder] += [text("## Why\nSay why."), written("why", 3)]
        empty.put({f"{stem}.ipynb": each for stem, each in cells.items()})
        empty.run("release hw")

    before, after = [ONE, TWO][source], [TWO, ONE][source]
    release(before)
    empty.upload({f"ann_1_{n}_{s}.ipynb": empty.work(s) for n, s in [(1, ONE), (2, TWO)]})
    empty.run("grade hw")
    empty.give(2, before)
    release(after)
    empty.run("grade hw")
    assert empty.total() == 1 + 2 + 2
