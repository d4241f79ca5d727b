"""Which files go out, and how they reach students and the grader."""

from contextlib import chdir
from zipfile import ZipFile

import pytest
from nbformat.v4 import new_code_cell
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeFetchAssignment, ExchangeFetchFeedback, ExchangeSubmit
from own_sets import ONE, TWO, Homework, answer, contents, hidden, plain_test, problem, text
from quiz import SOLUTION
from traitlets.config import Config

from course_lib.cli import main
from course_lib.teaching.handing_out import bundle as bundling
from course_lib.teaching.handing_out.start import hand_out
from course_lib.teaching.sets import set_files
from course_lib.teaching.sets.mentions import Folder, Text

PATHS = ["answers", "answers.py", "data.csv", "old data.csv", "pic.png", "é.txt", "key/data.csv"]
PATHS += ["data/a.csv", "data/b.csv", "pkg/__init__.py", "pkg/core.py", "pkg/key.py"]
DATA = ["data/a.csv", "data/b.csv"]


@pytest.mark.parametrize(
    ("source", "is_code", "named"),
    [
        ('open("data.csv")', True, ["data.csv"]),
        ("Read ./data.csv.", False, ["data.csv"]),
        (
            "![](pic.png), [it](old%20data.csv), e\u0301.txt",
            False,
            ["old data.csv", "pic.png", "é.txt"],
        ),
        ('load("data/a.csv")', True, ["data/a.csv"]),
        ('join(folder, "a.csv")', True, ["data/a.csv"]),
        ("Look in `data/`.", False, DATA),
        ('Path("data")', True, DATA),
        ('f"data/{name}.csv"', True, DATA),
        ("import numpy, answers as a", True, ["answers.py"]),
        ("def f(:\n    from pkg.core import g", True, ["pkg/__init__.py", "pkg/core.py"]),
        ("Use `from pkg import core`.", False, ["pkg/__init__.py", "pkg/core.py"]),
        ('Check your answers on the data; the "key" is to import answers.', False, []),
        ("Give key/value pairs, in my_answers.py or data.csv.gz.", False, []),
        ("https://example.org/data.csv ![](attachment:pic.png)", False, []),
        ('answers = data/key\n"""\nimport answers\n"""\nopen("data/out.csv", "w")', True, []),
    ],
)
def test_what_a_text_names(source, is_code, named):
    assert sorted(Folder(PATHS).named_by(Text(source, is_code))) == named


def with_data(solution="return sum(helper.numbers())"):
    body = f"    ### BEGIN SOLUTION\n    {solution}\n    ### END SOLUTION"
    test = "assert total() > 0\n" + hidden('assert total() == int(open("expected.txt").read())')
    return [
        text("![](pic.png) Add the numbers up, and check your answers against your notes."),
        new_code_cell("import helper"),
        answer("code", f"def total():\n{body}"),
        plain_test("test", test, 2),
    ]


GOES_OUT = {
    "helper.py": "from tools import numbers",
    "tools/__init__.py": "from .reading import numbers",
    "tools/reading.py": 'def numbers():\n    return [int(x) for x in open("data/n.csv")]',
    "data/n.csv": "1\n2\n",
    "pic.png": "a picture",
}
STAYS = {
    "expected.txt": "3",
    "answers.py": "secret",
    "notes.md": "secret",
    "data/key.csv": "secret",
    "tools/key.py": "secret",
    ".env": "secret",
    "scratch.ipynb": [new_code_cell("secret")],
}
MINE = "def total():\n    return sum(helper.numbers())"


@pytest.fixture(scope="module")
def released_with_data(released_quiz, tmp_path_factory):
    course = Homework.within(released_quiz, tmp_path_factory.mktemp("data") / "course")
    course.put({"hw.ipynb": with_data()} | GOES_OUT | STAYS)
    course.run("release hw")
    return course.root


@pytest.fixture
def hw(released_with_data, tmp_path):
    return Homework.within(released_with_data, tmp_path / "a course")


def test_only_what_is_named_goes_out_by_either_route(hw):
    out, grader, stays = hw.run("release hw").replace("  Staying", "  To").split("  To")[1:]
    assert all(path in out for path in GOES_OUT) and "expected.txt" in grader
    assert "answers.py" in stays and "scratch.ipynb" in stays
    by_course = contents(hw.released)
    assert by_course.keys() == {"hw.ipynb", *GOES_OUT}
    assert hw.formgrader().generate_assignment("hw")["success"]
    assert contents(hw.released) == by_course


@pytest.mark.parametrize("name", ["hw-Copy1.ipynb", "tuesday.ipynb"])
def test_a_copy_of_a_notebook_never_goes_out(hw, name):
    hw.put({name: [*with_data(), new_code_cell("secret")]})
    assert f"{name} (of hw.ipynb)" in hw.run("release hw")
    assert "is a copy" in hw.formgrader().generate_assignment("hw")["log"]
    assert contents(hw.released).keys() == {"hw.ipynb", *GOES_OUT}


def test_what_is_refused(hw, capsys, monkeypatch):
    def refusal():
        before = contents(hw.released)
        hw.run("release hw", 2)
        assert contents(hw.released) == before
        return capsys.readouterr().err

    hw.put({"helper.py": SOLUTION.format(GOES_OUT["helper.py"])})
    assert "helper.py would go to students" in refusal()
    assert not hw.formgrader().generate_assignment("hw")["success"]
    hw.put(GOES_OUT | {"hw.ipynb": with_data('return len(open("notes.md").read()) // 2')})
    assert "Only the solution names notes.md" in refusal()
    hw.put({"hw.ipynb": with_data('return len(open("notes" + ".md").read()) // 2')})
    assert "No cell names notes.md" in refusal()
    hw.put({"hw.ipynb": [*with_data(), plain_test("slip", "### BEGIN HIDDEN TEST\nassert 1", 1)]})
    assert "not quite nbgrader's delimiter" in refusal()
    hw.put({"hw.ipynb": with_data()})
    hw.put({"helper.py": "# an evening's work"}, hw.released)
    assert "helper.py has been edited" in refusal()
    (hw.released / "helper.py").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(set_files, "MAX_FILES", 3)
        assert "the limit is 3 files" in refusal()
    (hw.source / "pic.png").unlink()
    (hw.source / "pic.png").symlink_to(hw.root / "gradebook.db")
    assert "pic.png is a link" in refusal()
    (hw.source / "pic.png").unlink()
    (hw.source / "data").rename(hw.root / "data")
    (hw.source / "data").symlink_to(hw.root / "data")
    assert "data is a link" in refusal()


def test_a_new_release_removes_only_its_own_files(hw):
    hw.put({"mine.txt": "mine"}, hw.released)
    hw.put({"helper.py": "def numbers():\n    return [3]"})
    hw.run("release hw")
    assert {path.name for path in hw.released.iterdir()} == {
        *("hw.ipynb", "helper.py", "pic.png", "mine.txt")
    }


def test_grading_uses_the_instructors_files_and_a_change_holds_the_marks(hw):
    printed = hw.upload(
        {
            "ann_1_1_hw.ipynb": hw.work("hw", code=MINE),
            "ann_1_2_n-1.csv": "100",
            "ann_1_3_pic.png": GOES_OUT["pic.png"],
            "ann_1_4_helper.py": "def numbers():\n    return [0]",
            "bob_2_5_hw.ipynb": hw.work("hw", code="def total():\n    return 3"),
        }
    )
    assert "Their helper.py differs" in printed
    hw.put({"helper.py": "raise ValueError", "data/n.csv": "100"}, hw.root / "submitted/1/hw")
    hw.run("grade hw")
    assert [hw.total("1"), hw.total("2")] == [2, 2]
    hw.put({"notes.md": "more"})
    assert hw.total() == 2
    hw.put({"data/n.csv": "2\n2\n", "expected.txt": "4"})
    assert "corrected since" in hw.total()
    assert hw.formgrader().autograde("hw", "1")["success"] and hw.total() == 2
    hw.run("grade hw")
    assert "another edition" in hw.total("2")
    hw.run("confirm hw")
    assert [hw.total("1"), hw.total("2")] == [2, 0]


@pytest.fixture
def send(tmp_path, monkeypatch):
    """Makes a bundle, which a student unzips and starts. Returns their folder of the set."""
    monkeypatch.setattr(bundling, "_project", dict)
    (book := tmp_path / "book").mkdir()

    def send(course):
        bundling.bundle(course.course, ["hw"], lambda: book, tmp_path / "bundle.zip")
        with ZipFile(tmp_path / "bundle.zip") as archive:
            assert not [name for name in archive.namelist() if name.endswith(tuple(STAYS))]
            archive.extractall(tmp_path)
        hand_out(tmp_path / "bayesian-learning")
        return tmp_path / "bayesian-learning/exercises/hw"

    return send


def test_a_student_gets_the_files_and_their_corrections(hw, send, capsys):
    mine = send(hw)
    (mine / "hw.ipynb").write_bytes(work := hw.work("hw", code=MINE))
    hw.put({"data/n.csv": "7", "helper.py": GOES_OUT["helper.py"] + "  # mine"}, mine)
    hw.put({"data/n.csv": "3", "pic.png": "a better picture"})
    now = contents(send(hw))
    assert [now["data/n.csv"], now["pic.png"], now["hw.ipynb"]] == [b"3", b"a better picture", work]
    assert now["helper.py"].endswith(b"# mine")
    assert list(contents(mine / "backups").values()) == [b"7"]
    capsys.readouterr()
    with chdir(mine.parents[1]):
        assert main(["check", "hw"]) == 0
        printed = capsys.readouterr().out
        assert printed.count("!") == 1 and "You have changed helper.py" in printed
        hw.put({"own.txt": "1"}, mine)
        code = 'def total():\n    return int(open("own.txt").read())'
        (mine / "hw.ipynb").write_bytes(hw.work("hw", code=code))
        assert main(["check", "hw"]) == 1


def test_a_students_work_follows_a_notebook_that_is_renamed_and_corrected(pair, send):
    mine = send(pair)
    (mine / f"{TWO}.ipynb").write_bytes(pair.work(TWO))
    for path in list(pair.source.iterdir()):
        path.unlink()
    pair.put({"b.ipynb": [text("New."), *problem("triple", 3, 2)], "c.ipynb": problem("f", 4, 1)})
    assert sorted(path.name for path in send(pair).glob("*.ipynb")) == ["b.ipynb", "c.ipynb"]
    carried = (mine / "b.ipynb").read_text("utf-8")
    assert "New." in carried and "x + x + x" in carried


@pytest.mark.parametrize("by_course", [False, True])
def test_a_round_of_the_exchange(hw, tmp_path, by_course):
    (home := tmp_path / "home").mkdir()
    (exchange := tmp_path / "exchange").mkdir()
    hw.configure(f"c.Exchange.root = {str(exchange)!r}")
    hw.put({f"{ONE}.ipynb": problem("double", 2, 1)})

    def student(action):
        config = Config({"Exchange": {"root": str(exchange), "cache": str(home / "cache")}})
        layout = CourseDirectory(course_id="quiz", assignment_id="hw", student_id="ada")
        with chdir(home):
            action(coursedir=layout, authenticator=Authenticator(), config=config).start()

    def instructor(action, *arguments):
        result = getattr(hw.formgrader(), action)("hw", *arguments)
        assert result["success"], result

    instructor("generate_assignment"), instructor("release_assignment")
    student(ExchangeFetchAssignment)
    assert contents(home / "hw").keys() == {"hw.ipynb", f"{ONE}.ipynb", *GOES_OUT}
    (home / "hw/hw.ipynb").write_bytes(hw.work("hw", code=MINE))
    student(ExchangeSubmit)
    instructor("collect")
    if by_course:
        hw.run("grade hw"), hw.run("feedback hw")
    else:
        instructor("autograde", "ada"), instructor("generate_feedback")
    instructor("release_feedback")
    student(ExchangeFetchFeedback)
    pages = contents(max(home.glob("hw/feedback/*")))
    assert len(pages) == 2 and all(b"<strong>2 / 6" in page for page in pages.values())
