"""What a student is shown, and what `course explain` shows the instructor."""

import html
import json
import re
import shutil
from zipfile import ZipFile

import nbformat
import pytest
from markdown_it import MarkdownIt
from nbformat.v4 import new_code_cell, new_markdown_cell
from own_sets import Homework, answer, contents, hidden, plain_test, text
from quiz import CONFIG, SOLUTION, cells, labelled

from course_lib.checks import NoisyEstimate, Problem, definitions
from course_lib.checks.marked_inputs import MarkedInputs
from course_lib.checks.practice import Practice
from course_lib.teaching.demo import simulate
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.markers import Assessment, Marking, write_markings
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.returning import pages, reruns, wording
from course_lib.teaching.sets.rubrics import rubrics

TEST = """\
from course_lib.checks import Problem

problem = Problem("size", globals(), reread={"Sizes": "part1/sizes.html#top"})
problem.example("two", dict(x=2.0), 2.0)
### BEGIN HIDDEN TESTS
problem.compare_with(abs)
problem.part("negative numbers", 2, lambda rng: dict(x=-rng.uniform(1, 2)), cases=3)
problem.part("one number", 1, lambda rng: dict(x=-86420.5), cases=1)
### END HIDDEN TESTS
problem.result()"""
PLAIN = "assert double(1) == 2\n" + hidden(
    "for n in (97531, 13579):\n    assert double(n) == 2 * n\nassert double(-55555) == -111110"
)
RUBRIC = "Model.\n\n**Rubric**\n\nPrivate.\n\n| for | marks |\n| - | - |\n| Says *why* | 2 |\n"
CELLS = [
    text("## Size\nWrite `size`."),
    answer("size", "def size(x):\n    ### BEGIN SOLUTION\n    return abs(x)\n    ### END SOLUTION"),
    plain_test("size_test", TEST, 3),
    text("## Double\nWrite `double`."),
    answer("double", SOLUTION.format("def double(n):\n    return 2 * n")),
    plain_test("double_test", PLAIN, 2),
    text("## Why, & how?\nIs $a < b$? **Read** [Reasons](/course/book/part1/why.html#sec)."),
    labelled(text(SOLUTION.format(RUBRIC + "| Says how | 1 |")), "why", solution=True, points=3),
]
WRITTEN = (
    "It is **so**, as $\\alpha^2$ shows, for \\$5. <img src=//a.test/x onerror=alert(1)>\n\n"
    "![](//a.test/y) <script>alert(1)</script> $\\href{//a.test}{x}$ `$\\require{html}$`"
)
# It tells all that it has been given, in every way that it can.
SPY = """\
seen = []
def size(x):
    seen.append(x)
    raise ValueError(f"\\x1b[2J{seen}")"""
ANSWERS = {
    "spy": dict(size=SPY, double="def double(n):\n    seen.append(n)\n    return 2", why=WRITTEN),
    "slow": dict(size="def size(x):\n    while x < 0:\n        pass", double="double = abs"),
    "right": dict(size="size = abs", double="def double(n):\n    return n + n", why="Because."),
    "blank": {},
}


@pytest.fixture(scope="module")
def returned_class(tmp_path_factory):
    root = tmp_path_factory.mktemp("returned")
    limits = "c.Judge.seconds = 0.5\nc.Judge.plain_seconds = 30\n"
    (root / "nbgrader_config.py").write_text(CONFIG + limits)
    (hw := Homework(root)).put({"hw.ipynb": CELLS})
    hw.run("release hw")
    entries = {}
    for number, (name, answers) in enumerate(ANSWERS.items(), start=1):
        notebook = simulate.fill_in(hw.released / "hw.ipynb", answers)
        if name == "spy":
            notebook.cells.append(new_code_cell("print('I saw', seen)"))
            notebook.cells.insert(0, new_markdown_cell("# My name"))
        entries[f"{name}_{number}_{number}_hw.ipynb"] = json.dumps(notebook).encode()
    hw.upload(entries)
    hw.run("grade hw")
    with hw.course.gradebook() as gradebook:
        why, test = (gradebook.find_grade(cell, "hw", "hw", "1") for cell in ("why", "size_test"))
        why.manual_score, test.manual_score, test.extra_credit = 1.5, 1, 0.5
        gradebook.find_comment("why", "hw", "hw", "1").manual_comment = "Use *both*, and $x$."
        digest = rubrics(hw.course.problem_set("hw"))["why"].digest
        basis = read_grading(gradebook, "hw", "1").cells["why"]
        marking = Marking(basis, [Assessment("A", 1.5, "", [0], digest, ["v"])], score=1.5)
        write_markings(gradebook, "hw", "1", {"why": marking})
        gradebook.db.commit()
    hw.run("feedback hw --pack back.zip")
    return root


@pytest.fixture
def hw(returned_class, tmp_path):
    return Homework(shutil.copytree(returned_class, tmp_path / "a course"))


def page(hw, student):
    return (hw.root / f"feedback/{student}/hw/hw.html").read_text("utf-8")


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup.split("</style>")[-1])).split())


def packed(hw, student):
    with ZipFile(hw.root / "back.zip") as archive:
        return archive.read(next(n for n in archive.namelist() if student in n)).decode()


def test_nothing_hidden_reaches_the_page_or_the_process_that_it_comes_from(hw):
    graded = (hw.root / "autograded/1/hw/hw.ipynb").read_text("utf-8")
    seen = re.search(r"I saw \[(.*?)\]", graded)[1].split(", ")
    assert len(seen) == 6 and {"-86420.5", "97531"} < set(seen)
    for shown in (words(page(hw, 1)), words(packed(hw, "spy"))):
        assert "I saw [-1." in shown
        assert [value for value in [*seen[:-2], "97531", "55555"] if value[:8] in shown] == []
        assert "Private." not in shown and "Model." not in shown


def test_a_failed_part_shows_an_input_and_the_students_line(hw):
    shown = words(page(hw, 1))
    given, expected = re.search(r"size\( (\S+), # x \) Expected (\S+)", shown).groups()
    assert float(expected) == -float(given) and 1 <= float(expected) <= 2
    assert "Line 4 of the cell with size: raise ValueError(" in shown
    assert shown.count("Line 4 of the cell") == 1 and "The same error as above" in shown
    assert "We cannot show their hidden inputs" in shown


def test_a_time_out_and_a_plain_test_that_fails_in_sight(hw):
    shown = words(page(hw, 2))
    assert "still running on this input after 0.5 s" in shown
    assert "assert double(1) == 2 AssertionError" in shown


def test_a_right_and_a_blank_student_are_told_so_and_not_run_again(hw):
    assert "✗" not in page(hw, 3) and "Reread" not in page(hw, 3)
    assert words(page(hw, 4)).count("Not answered.") == 3
    assert [path.parts[-3] for path in sorted(hw.root.glob("autograded/*/hw/.*"))] == ["1", "2"]


def test_a_written_answer_has_its_question_rubric_comment_and_reading(hw, visit):
    shown = visit((hw.root / "feedback/1/hw/hw.html").as_uri(), width=390)
    read = " ".join(shown.locator("body").inner_text().split())
    for part in (
        "It is so, as",
        "✓ Says why 2 / 2 ✗ Says how 0 / 1 Your marker's adjustment -0.5",
        "Your marker's comment Use both, and",
        "The tests gave 0. Your marker made that 1. Your marker added 0.5 marks of extra credit.",
    ):
        assert part in read
    assert shown.locator("math").count() >= 3
    link = shown.locator("p", has_text="Reread Reasons").locator("a").evaluate("a => a.href")
    assert link == f"{hw.root.as_uri()}/_build/html/book/part1/why.html#sec"
    assert shown.evaluate("document.documentElement.scrollWidth") <= 390 and shown.faults == []


def test_the_notebook_has_working_links_and_nothing_of_the_students_that_acts(hw):
    nbformat.validate(notebook := nbformat.reads(packed(hw, "spy"), 4))
    assert {cell.cell_type for cell in notebook.cells} == {"markdown"}
    shown = "".join(MarkdownIt("gfm-like").render(cell.source) for cell in notebook.cells)
    headings = [words(h).replace(" ", "-") for h in re.findall("<h2>(.*?)</h2>", shown)]
    links = set(map(html.unescape, re.findall('href="(.*?)"', shown)))
    book = {"/course/book/part1/sizes.html#top", "/course/book/part1/why.html#sec"}
    assert links == {f"#{heading}" for heading in headings} | book
    assert not re.search("<(script|img|math)", shown)
    # MathJax looks for a formula within one run of text, outside code.
    runs = re.split("<[^>]*>", re.sub("<(code|pre).*?</\\1>", "<>", shown))
    formulas = [run for run in map(html.unescape, runs) if re.search(r"\\.|\$.*\$", run)]
    assert [formula.replace(" ", "") for formula in formulas if "href" not in formula] == [
        r"\(a\ltb\)",
        r"\(\alpha^2\)",
        r"\(x\)",
    ]
    assert not any("href" in formula for formula in formulas)


def test_returned_links_lead_to_the_book_online_if_it_is(hw):
    hw.configure("c.FeedbackPage.book_url = 'https://example.edu/b/'")
    hw.run("feedback hw --pack back.zip")
    for shown in (
        page(hw, 1),
        html.unescape(nbformat.reads(packed(hw, "spy"), 4).cells[-1].source),
    ):
        assert shown.count('"https://example.edu/b/book/part1/why.html#sec"') == 2


def test_unchanged_work_is_not_run_again_and_nbgrader_writes_the_same_page(hw, monkeypatch):
    before = page(hw, 1)
    with monkeypatch.context() as patch:
        patch.delattr(reruns, "rerun")
        assert "no failing inputs" not in hw.run("feedback hw")
    assert page(hw, 1) == before
    (hw.root / "autograded/1/hw/.hw.json").write_text("{")
    shutil.rmtree(hw.root / "feedback")
    assert hw.formgrader().generate_feedback("hw", "1")["success"]
    assert page(hw, 1) == before


def test_with_no_sandbox_no_code_runs(hw, monkeypatch, capsys):
    hw.configure("c.Judge.sandbox = True")
    (hw.root / "autograded/1/hw/.hw.json").unlink()
    monkeypatch.setattr(contain, "unavailable", lambda: "this is a test")
    monkeypatch.delattr(reruns, "rerun")
    assert "cannot be contained here" in hw.run("feedback hw")
    assert "I saw [" not in words(page(hw, 1)) and "Your code raised ValueError" in page(hw, 1)
    hw.run("explain hw 1", 2)
    assert "cannot be contained here" in capsys.readouterr().err


def test_explain_gives_the_hidden_inputs_and_changes_nothing(hw):
    before = contents(hw.root)
    said = hw.run("explain hw Spy --full")
    assert contents(hw.root) == before
    graded = before["autograded/1/hw/hw.ipynb"].decode()
    for value in re.search(r"I saw \[(.*?)\]", graded)[1].split(", ")[:4]:
        assert f"{value},  # x" in said
    assert "\x1b" not in said and "\\x1b[2J" in said
    read = " ".join(said.split())
    assert "Expected 86420.5 Stopped Line 4 of the cell with size" in read
    assert "n = 97531 double(n) = 2 2 * n = 195062" in read and "double(-55555) = 2" in read


def test_explain_warns_first_counts_the_rest_and_takes_one_problem(hw, capsys):
    said = hw.run("explain hw Spy size")
    assert "do not pass them on" in said.splitlines()[0]
    assert "Failure 2 of 3" in said and "Failure 3" not in said and "And 1 more failure," in said
    assert "Size [size]: 0 / 3" in said and "Double" not in said
    hw.run("explain hw Spy why", 2)
    assert "marked by hand" in capsys.readouterr().err


def test_neither_a_name_run_together_nor_a_line_above_the_questions_is_shown(hw):
    assert "<h1>hw: your feedback</h1>" in page(hw, 1) and "My name" not in page(hw, 1)
    with hw.course.gradebook() as gradebook:
        gradebook.update_or_create_student("1", first_name="Test", last_name="Student")
    hw.run("feedback hw")
    assert "<h1>hw: feedback for Test Student</h1>" in page(hw, 1)


def test_an_input_that_fails_in_another_way_is_said_to(quiz):
    # It raises an error only on a hidden input, and is wrong on all others.
    source = cells()
    source[3].source = source[3].source.replace("x=-rng.uniform(1, 2)", "x=-7.5")
    quiz.write(source)
    quiz.hand_in(1, "def size(x):\n    return 1 / (x + 7.5)")
    quiz.run("grade quiz"), quiz.run("feedback quiz")
    shown = words((quiz.root / "feedback/1/quiz/quiz.html").read_text("utf-8"))
    assert re.search(r"ZeroDivisionError\. ?That is what happened on the inputs that were", shown)
    assert shown.count("also fails in another way, in your notebook's check on two.") == 1


def test_a_part_is_shown_the_example_of_its_kind_and_no_sentence_twice():
    def define():
        problem = Problem("f", {}, reread={})
        for kind, mean in [("high means", 3), ("low means, such as −3", -3)]:
            problem.example(kind, dict(mean=mean), NoisyEstimate(mean, 0.1))
        problem.compare_with(lambda mean: NoisyEstimate(mean(), 0.1))
        problem.part("low means", 1, lambda rng: dict(mean=lambda: -2))
        with definitions.collecting() as collected:
            problem.result()
        return collected[0]

    found = Practice(define, MarkedInputs()).failures(lambda *_: 0, {"low means": ("", "")})
    shown = pages._TEMPLATES.get_template("feedback/failure.html.j2").module.failure(
        found["low means"], "Another hint."
    )
    assert "on low means, such as −3." in shown
    assert shown.count("more than chance") == shown.count("too high") == 1


def test_the_report_counts_who_met_each_item_of_a_rubric(hw):
    with hw.course.gradebook() as gradebook:
        gradebook.find_grade("why", "hw", "hw", "3").manual_score = 3
        digest = rubrics(hw.course.problem_set("hw"))["why"].digest
        basis = read_grading(gradebook, "hw", "3").cells["why"]
        marking = Marking(basis, [Assessment("A", 3, "", [0, 1], digest, ["w"])], score=3)
        write_markings(gradebook, "hw", "3", {"why": marking})
        gradebook.db.commit()
    hw.run("report hw")
    shown = words((hw.root / "reports/hw.html").read_text("utf-8"))
    assert "Says why 2 of 2 (100%) Says how 1 of 2 (50%)" in shown


def test_explain_on_a_right_a_blank_and_an_unknown_student(hw, capsys):
    assert "No automatic mark was lost." in hw.run("explain hw 3")
    assert "Not answered." in hw.run("explain hw blank")
    hw.run("explain hw nobody", 2)
    assert "there is no student 'nobody'" in capsys.readouterr().err


def test_a_repair_is_retold_with_the_problems_title(hw):
    notebook = simulate.fill_in(hw.released / "hw.ipynb", ANSWERS["right"])
    notebook.cells[-1].source = "![](data:image/png;base64,QUJD)"
    del notebook.cells[2]
    hw.upload({"right_3_9_hw.ipynb": json.dumps(notebook).encode()})
    hw.run("grade hw"), hw.run("feedback hw")
    shown = words(page(hw, 3))
    assert "The check cell of “Size” was missing" in shown
    assert "A picture in your answer to “Why, & how?” could not be shown" in shown
    for cell in ("'why'", "why"):
        assert "to “Why”." in wording.retold(f"No answer to {cell} was found.", {"why": "Why"})
    assert wording.retold("Anything else.") == "Anything else."
