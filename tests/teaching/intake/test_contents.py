"""Which of the files that come with a notebook may hold the written answer that it leaves blank."""

from io import BytesIO

import pytest
from matplotlib.image import imsave
from nbformat import writes
from nbformat.v4 import new_code_cell, new_notebook
from quiz import HALF_RIGHT, RIGHT
from support import zipped

from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake.doubts import Doubts

CODE = f"""{RIGHT}
plt.savefig("figs/fit.pdf"), plt.imread("scans/q3.jpg")
plt.savefig("q3.png")
plt.savefig(f"figs/{{n}}.png")
# plt.savefig("old/q3.png")"""
SCANS = ["quiz/scans/q3.jpg", "quiz/scans/q3.png", "quiz/old/q3.png", "quiz/figs/q3.HEIC"]
SCANS += ["photos/1.jpeg", "q3.jpg", "quiz/text/why.md", "quiz/more/scans.zip"]
SCANS += ["quiz/text/why", "elsewhere/answers.html", "quiz/README.md"]
HARMLESS = ["quiz/figs/fit.pdf", "quiz/q3.png", "quiz/data/a.csv", "book/_images/a.png"]
HARMLESS += ["book/book.pdf", "course_lib/a.svg", "handouts/1/originals.zip", ".venv/a.png"]
HARMLESS += ["book/exact/dice.html", "LICENSE", "start.py", "quiz/backups/quiz-saved-2025-1.bak"]


@pytest.mark.parametrize("is_zipped", [True, False])
def test_a_scan_in_any_folder_holds_a_blank_but_no_saved_plot_does(quiz, tmp_path, is_zipped):
    imsave(plot := BytesIO(), [[0, 1]], format="png")
    files = {path: path.encode() for path in SCANS + HARMLESS}
    files |= {"quiz/quiz.ipynb": quiz.attempt(CODE, ""), "quiz/figs/7.png": plot.getvalue()}
    if is_zipped:
        quiz.collect({"ann_1_1_a.zip": zipped(tmp_path / "a.zip", files).read_bytes()})
    else:
        for name, content in files.items():
            (path := quiz.root / "submitted/1/quiz" / name).parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_bytes(content)
    with open_gradebook(quiz.course) as gradebook:
        reasons = Doubts(quiz.course, gradebook, "quiz", "1").reasons()
    assert {reason.split("'")[1].removeprefix("a.zip/") for reason in reasons} == set(SCANS)


def reasons_after(quiz, tmp_path, files):
    quiz.collect({"ann_1_1_a.zip": zipped(tmp_path / "a.zip", files).read_bytes()})
    with open_gradebook(quiz.course) as gradebook:
        return " ".join(Doubts(quiz.course, gradebook, "quiz", "1").reasons())


@pytest.mark.parametrize("path", ["work/scratch.ipynb", "work/size", "quiz/size.txt"])
def test_any_file_of_text_may_hold_code_that_is_left_blank(quiz, tmp_path, path):
    scratch = writes(new_notebook(cells=[new_code_cell("print(abs(-1))")])).encode()
    files = {"quiz/quiz.ipynb": quiz.attempt(""), "quiz/quiz.pdf": b"%PDF"}
    files[path] = scratch if path.endswith(".ipynb") else RIGHT.encode()
    said = reasons_after(quiz, tmp_path, files)
    assert said == f"An answer in code is blank, and may be in 'a.zip/{path}'."


@pytest.mark.parametrize("code, is_held", [("", True), (HALF_RIGHT, False)])
def test_a_checkpoint_matters_only_if_an_answer_has_been_lost(quiz, tmp_path, code, is_held):
    files = {"quiz.ipynb": quiz.attempt(code)}
    files[".ipynb_checkpoints/quiz-checkpoint.ipynb"] = quiz.attempt(RIGHT)
    assert ("checkpoint.ipynb' answers size" in reasons_after(quiz, tmp_path, files)) == is_held


@pytest.mark.parametrize("body", ["pass", "# to do\n    return None", "..."])
def test_a_placeholder_is_as_blank_as_what_it_replaced(quiz, body):
    quiz.hand_in(1)
    assert "answers size" in quiz.hand_in(2, f"def size(x):\n    {body}")
