"""Which of the files that come with a notebook may hold the written answer that it leaves blank."""

from io import BytesIO

import pytest
from matplotlib.image import imsave
from quiz import RIGHT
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
HARMLESS = ["quiz/figs/fit.pdf", "quiz/q3.png", "quiz/data/a.csv", "book/_images/a.png"]
HARMLESS += ["book/book.pdf", "course_lib/a.svg", "handouts/1/originals.zip", ".venv/a.png"]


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
