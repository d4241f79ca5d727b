"""A mark by hand rests on all of the student's own work on the set, but for what cannot matter."""

import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from quiz import HALF_RIGHT, RIGHT, SOLUTION, cells, labelled
from support import zipped

from course_lib.teaching.gradebook.graded_copies import set_bases
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.grading.rebuild import blank_form, rebuild
from course_lib.teaching.intake.written_files import is_written, written_by

CODE, TEXT = new_code_cell, new_markdown_cell
INTRO = "# Quiz\nAnswer all.\n\nName: ____"


def graded(*added, **answers):
    """Each of the `added` is the id of one of our cells, and a cell to go above it."""
    source = [labelled(TEXT(INTRO), "intro"), *cells(), labelled(TEXT("## More\nOptional."), "end")]
    source.append(labelled(CODE(SOLUTION.format("")), "more", solution=True))
    form, work = (blank_form(new_notebook(cells=source)) for _ in range(2))
    for cell in work.cells:
        cell.source = (dict(size=RIGHT, written="See elsewhere.") | answers).get(
            cell.id, cell.source
        )
    for above, cell in added:
        work.cells.insert([each.id for each in work.cells].index(above), cell)
    copy = rebuild(work, form)
    copy.metadata.course.handed_in = json.dumps(work)
    return copy


def is_held(then, now, *, is_the_other, score=1):
    """Whether the written mark of one notebook is, once that or the other is handed in again."""
    first = graded()
    pairs = ({"set": first, "b": each} if is_the_other else {"set": each} for each in (then, now))
    before, after = (set_bases("set", each)["written"] for each in pairs)
    return bool(before.change_to(after, score))


@pytest.mark.parametrize("is_the_other", [False, True])
@pytest.mark.parametrize(
    "work",
    [
        lambda n: graded(("intro", TEXT(f"Why: it is {n}."))),
        lambda n: graded(intro=f"{INTRO}\nWhy: it is {n}."),
        lambda n: graded(("end", TEXT(f"It is {n}."))),
        lambda n: graded(("why", CODE(f"print({n})"))),
        lambda n: graded(more=f"print({n})"),
    ],
)
def test_an_answer_may_lie_anywhere_in_any_notebook(work, is_the_other):
    assert is_held(work(1), work(2), is_the_other=is_the_other)
    assert is_held(graded(), work(2), is_the_other=is_the_other)
    assert not is_held(work(1), work(1), is_the_other=is_the_other)


def test_full_marks_outlast_what_is_added_to_another_notebook():
    assert not is_held(graded(), graded(more="print(1)"), is_the_other=True, score=6)


@pytest.mark.parametrize("is_the_other", [False, True])
def test_a_mended_function_and_a_name_are_no_such_work(is_the_other):
    added = [
        ("intro", TEXT("**Ann Lee** (s1004567)\nPartner: bo")),
        ("set_up", CODE("import math")),
    ]
    now = graded(*added, intro=INTRO.replace("____", "ann"))
    assert not is_held(graded(size=HALF_RIGHT), now, is_the_other=is_the_other)


def test_nor_is_what_only_answers_a_problem_of_another_notebook():
    photo = TEXT("![](attachment:p)", attachments={"p": {"image/png": "AAAA"}})
    blank = blank_form(new_notebook(cells=cells())).cells[-1].source
    for now in [
        graded(written="Because."),
        graded(("end", photo), written=blank),
        graded(("size", CODE("import math")), ("size_test", CODE("EPS = 1e-9")), written=blank),
    ]:
        assert not is_held(graded(written=blank), now, is_the_other=True)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("table.to_csv('out/a.csv')", {"a.csv", "a-1.csv"}),
        ("np.save('a', read_csv(path))\nread_csv('b.csv')", {"a.csv", "a-1.csv", "a.npy"}),
        ("path = f'run{k}.csv'\nwith open(path, 'w') as file: pass", {"run7.csv"}),
        ("%%writefile b.csv\n1,2", {"b.csv"}),
        ("open('a.csv')\nprint('b.csv')\n# table.to_csv('a.csv')", set()),
    ],
)
def test_what_a_notebook_writes(code, expected):
    names, patterns = ["a.csv", "a-1.csv", "a.npy", "b.csv", "run7.csv"], written_by([CODE(code)])
    assert {name for name in names if is_written(name, patterns)} == expected


def held(quiz):
    with open_gradebook(quiz.course) as gradebook:
        return Standings(quiz.course, gradebook, "quiz").of("1").held


@pytest.mark.parametrize("way", ["upload", "zip", "folder"])
def test_their_own_data_holds_a_mark_but_not_what_their_notebook_writes(quiz, tmp_path, way):
    def send(number, name):
        files = {"quiz.ipynb": work, name: name.encode()}
        if way == "folder":
            (quiz.root / "submitted/1/quiz" / name).write_bytes(files[name])
        elif way == "zip":
            content = zipped(tmp_path / "a.zip", files).read_bytes()
            quiz.collect({f"ann_1_{number}_a.zip": content})
        else:
            quiz.collect({f"ann_1_{number}_{name}": files[name]})

    work = quiz.attempt(f"{RIGHT}\ndef keep(table):\n    table.to_csv('out.csv')")
    quiz.collect({"ann_1_1_quiz.ipynb": work}), quiz.run("grade quiz"), quiz.mark(1)
    send(2, "out.csv")
    assert not held(quiz)
    send(3, "table.csv")
    assert "may not allow for" in held(quiz) and "table.csv" in held(quiz)


def test_a_blank_beside_a_scan_awaits_a_marker_though_it_is_accepted(quiz):
    def send(number):
        quiz.collect({f"ann_1_{number}_scan{number}.pdf": b"%d" % number})
        quiz.run("accept quiz 1")
        assert f"is blank, but may be in 'scan{number}.pdf'" in held(quiz)

    quiz.hand_in(1, written=""), quiz.run("grade quiz")
    quiz.collect({"ann_1_2_draws.csv": b"1"}), quiz.run("accept quiz 1")
    assert not held(quiz)
    send(3)
    assert "Still held" in quiz.run("confirm quiz")
    quiz.run("confirm quiz written 1")
    assert not held(quiz)
    send(4), quiz.mark(0)
    assert quiz.total() == 4
