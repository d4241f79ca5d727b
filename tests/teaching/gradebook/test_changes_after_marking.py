"""The instructor changes the set, its limits or a student's file, after work was graded."""

import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from quiz import HALF_RIGHT, RIGHT, SOLUTION, Quiz, cells, labelled
from support import zipped

from course_lib.teaching.demo import simulate
from course_lib.teaching.gradebook.graded_copies import bases
from course_lib.teaching.grading.marked_questions import questions_for_markers
from course_lib.teaching.grading.questions import questions

TERMS = "release quiz --due '2025-01-20 12:00 UTC' --late-penalty 10"


def configure(quiz, line):
    with (quiz.root / "nbgrader_config.py").open("a") as config:
        config.write(line + "\n")
    return Quiz(quiz.root)


def asking(question):
    source = cells()
    source[4].source = f"## Why\n{question}"
    return source


def test_a_changed_limit_holds_the_marks_that_it_could_change(marked):
    marked.collect({"bo_2_2_quiz.ipynb": marked.attempt(HALF_RIGHT, "")})
    marked.run("grade quiz")
    marked = configure(marked, "c.Judge.total_seconds = 300")
    assert marked.total() == 9 and "c.Judge.total_seconds has changed" in marked.total("2")
    marked = configure(marked, "c.Judge.total_seconds = 100")
    assert "has changed" in marked.total()
    marked.run("grade quiz")
    assert (marked.total(), marked.total("2")) == (9, 1)


@pytest.mark.parametrize("is_timed", [True, False])
def test_a_notebook_copied_over_a_collected_one_needs_its_own_time(marked, is_timed):
    marked.run(TERMS)
    marked.collect({"ann_1_1_quiz.ipynb": marked.attempt()}, "--lms-has-due-date")
    if is_timed:
        marked.run("handed-in quiz 1 '2025-01-20 11:00 UTC'")
    assert marked.total() == 9
    marked.course.notebook("submitted", "quiz", "1").write_bytes(marked.attempt(f"{RIGHT}  # 2"))
    for _ in range(2):
        marked.run("grade quiz")
        assert "changed by hand" in marked.total()
    marked.run("handed-in quiz 1 '2025-01-20 13:00 UTC'")
    assert marked.total() == 8.1
    marked.hand_in(2, HALF_RIGHT), marked.run("grade quiz")
    assert "replaced a notebook that was put in by hand" in marked.total()


def test_a_problem_that_their_edition_lacked_is_no_final_zero(marked):
    answer = "def twice(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    added = [
        labelled(new_markdown_cell("## Twice\nWrite `twice`."), "ask"),
        labelled(new_code_cell(answer), "twice", solution=True),
        labelled(new_code_cell("assert twice(1) == 2"), "twice_test", points=2),
        labelled(new_markdown_cell("## More\nSay more."), "ask_more"),
        labelled(new_markdown_cell(SOLUTION.format("No.")), "more", solution=True, points=1),
    ]
    marked.write([*cells(), *added])
    marked.run("release quiz")
    marked.collect({"bo_2_2_quiz.ipynb": marked.attempt(written="")})
    marked.run("grade quiz")
    assert marked.total("2") == 4  # he had them, and left them blank
    assert all(f"another edition of {cell!r}" in marked.total() for cell in ("twice_test", "more"))
    marked.run("waive quiz twice --full-marks")
    assert "stand for: 1." in marked.run("confirm quiz more")
    marked.run("grade quiz")
    assert marked.total() == 9 + 2


@pytest.mark.parametrize("regrade_first", [False, True])
def test_a_reworded_question_takes_one_command(marked, regrade_first):
    marked.write(asking("Say why!"))
    if regrade_first:
        marked.run("grade quiz")
    assert "course confirm quiz written" in marked.total()
    marked.run("confirm quiz written")
    assert marked.total() == 9
    marked.run("grade quiz")
    assert marked.total() == 9


def test_a_replaced_question_is_marked_again(marked):
    marked.collect({"bo_2_2_quiz.ipynb": marked.attempt(written="")})
    marked.write(asking("Name a function that has no inverse."))
    marked.run("grade quiz")
    assert "'written' was marked before the question" in marked.total()
    assert "another edition of 'written'" in marked.total("2")
    marked.mark(2)
    assert "another edition of 'written'" in marked.total()
    marked.run("confirm quiz written 1")
    assert marked.total() == 4 + 2


def test_confirming_a_question_does_not_confirm_a_new_answer(marked):
    marked.write(asking("Say why!"))
    marked.hand_in(2, written="Something else.")
    marked.run("grade quiz"), marked.run("confirm quiz written")
    assert "handed in anew" in marked.total()


@pytest.mark.parametrize(
    "label", ["### Your answer", "## Answer", "## Hint\nThink of a number line."]
)
def test_a_heading_above_the_answer_does_not_hide_its_question(label):
    def asked(question):
        source = asking(question)
        source.insert(5, labelled(new_markdown_cell(label), "label"))
        return questions(new_notebook(cells=source))["written"]

    assert asked("Say why.") != asked("Prove the triangle inequality.")


@pytest.mark.parametrize("block", ["```python\n# 1. a call\nf(2)\n```", "~~~\n```\n# a call\n~~~"])
def test_a_comment_in_fenced_code_is_no_heading(block):
    def asked(question, block=block):
        source = cells()
        source[1].source = f"## Problem 1\n{question}"
        source[4].source = f"Consider this.\n\n{block}\n\nNow answer the question at the start."
        more = labelled(new_markdown_cell("..."), "more", solution=True, points=1)
        source += [new_markdown_cell("## Problem 2\nSay more."), more]
        return questions_for_markers(new_notebook(cells=source))["written"]

    assert asked("Say why.") != asked("Say when.")
    assert asked("Say why.", "```\n# 1. go\n```") != asked("Say why.", "```\n# 2. go\n```")


def test_another_problems_wording_is_no_part_of_a_question():
    source = cells()
    before = questions(new_notebook(cells=source))["written"]
    source[1].source += " Mind the sign."
    assert questions(new_notebook(cells=source))["written"] == before


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        (["# Set\nAn hour.", "## Problem 1\nWhy?"], ["# Set\nA day.", "## Problem 2\nWhy?"], True),
        (["# Set", "Why?", None, "How?"], ["# Set\nA day.", "Why not?", None, "How?"], True),
        (["# Essay\nWhy?", "## Format\nA page."], ["# Essay\nHow?", "## Format\nA page."], False),
        (["# Set\nWhy? How?", None, "Answer 2:"], ["# Set\nWhy? When?", None, "Answer 2:"], False),
        (["## Answer", None, "Why?", "## Answer"], ["## Answer", None, "How?", "## Answer"], False),
    ],
)
def test_only_its_own_text_is_a_question(before, after, is_same):
    def last_question(texts):
        source = [
            new_markdown_cell(text)
            if text
            else labelled(new_markdown_cell("..."), f"a{n}", solution=True, points=1)
            for n, text in enumerate([*texts, None])
        ]
        return list(questions(new_notebook(cells=source)).values())[-1]

    assert (last_question(before) == last_question(after)) == is_same


@pytest.mark.parametrize(
    ("lead", "is_held"),
    [
        ("Now the {}.", True),
        ("## Answer {}", True),
        ("## Question {}", True),
        ("## Question {}\nYour answer here:", True),
        ("## Question {}\nSay when.", False),
    ],
)
def test_a_question_may_be_stated_only_in_an_earlier_cell(lead, is_held):
    def second(opening):
        source = [new_markdown_cell(f"# Set\n{opening}")]
        for n in (1, 2):
            blank = labelled(new_markdown_cell("..."), f"a{n}", solution=True, points=1)
            source += [new_markdown_cell(lead.format(n)), blank]
        return questions_for_markers(new_notebook(cells=source))["a2"]

    assert (second("1. Why? 2. How?") != second("1. Why? 2. Where?")) == is_held


@pytest.mark.parametrize("old, new", [("mu", "area"), ("abs", "sign")])
def test_a_problem_replaced_in_the_same_cells_is_no_final_zero(quiz, old, new):
    def wanting(name):
        ask = f"## Value\nWork out the number that we spoke of, and store it in `{name}`."
        hidden = f"### BEGIN HIDDEN TESTS\nassert {name} == 4\n### END HIDDEN TESTS"
        return [
            *cells(),
            labelled(new_markdown_cell(ask), "ask"),
            labelled(new_markdown_cell("Write your code below."), "where"),
            labelled(new_code_cell(SOLUTION.format(f"{name} = 4")), "value", solution=True),
            labelled(new_code_cell(hidden), "value_test", points=5),
        ]

    quiz.write(wanting(old))
    quiz.run("release quiz")
    answers = {"size": RIGHT, "written": f"It is about the {new}.", "value": f"{old} = 4"}
    work = simulate.fill_in(quiz.course.notebook("release", "quiz"), answers)
    quiz.collect({"ann_1_1_quiz.ipynb": json.dumps(work).encode()})
    quiz.write(wanting(new))
    quiz.run("grade quiz")
    assert "another edition of 'value_test'" in quiz.total()


def test_a_mark_covers_the_cells_that_the_student_added_to_the_answer(marked):
    work = json.loads(marked.attempt())
    work["cells"].append(new_code_cell("print('and here is the proof')"))
    marked.collect({"ann_1_2_quiz.ipynb": json.dumps(work).encode()})
    marked.run("grade quiz")
    assert "handed in anew" in marked.total()


def test_a_waiver_does_not_pass_to_another_problem(marked):
    marked.run("waive quiz written --full-marks")
    marked.write(asking("Say why!"))
    assert "changed since it was waived" in marked.total()
    marked.run("waive quiz written --full-marks")
    assert marked.total() == 4 + 6


def test_neither_an_override_nor_a_confirmed_zero_passes_to_a_replacement(quiz):
    def replace_with(function):
        source = cells()
        for cell in source[1:4]:
            cell.source = cell.source.replace("size", function)
        quiz.write(source)
        quiz.run("grade quiz")

    wrong = quiz.attempt("def size(x):\n    return 0", "")
    quiz.collect({"ann_1_1_quiz.ipynb": wrong, "bo_2_2_quiz.ipynb": wrong})
    quiz.run("grade quiz"), quiz.mark(3, "size_test")
    replace_with("length")
    assert "'size_test' was marked before the question" in quiz.total()
    quiz.run("confirm quiz size_test 2"), quiz.run("confirm quiz written 2")
    assert quiz.total("2") == 0
    replace_with("modulus")
    assert "another edition of 'size_test'" in quiz.total("2")


@pytest.mark.parametrize("heading", ["", "# Size\n", "## Size\n"])
def test_a_question_reaches_past_a_test_to_the_written_answer(heading):
    def digest(text):
        source = cells()
        source[1].source = heading + text
        del source[4]
        return questions(new_notebook(cells=source))["written"]

    assert digest("Write `size`, and say why.") != digest("Write `size`. Is it odd?")


def test_a_corrected_set_up_stands_in_a_notebook_that_lost_its_metadata(quiz):
    work = json.loads(quiz.attempt("def size(x):\n    return UNIT * abs(x)", ""))
    for cell in work["cells"]:
        cell["metadata"] = {}
    quiz.collect({"ann_1_1_quiz.ipynb": json.dumps(work).encode()})
    source = cells(reference="lambda x: 3 * abs(x)", set_up="UNIT = 3")
    source[2].source = source[2].source.replace("abs(x)", "UNIT * abs(x)")
    source[3].source = source[3].source.replace("x=2.0), 2.0", "x=2.0), 6.0")
    quiz.write(source)
    quiz.run("grade quiz"), quiz.run("confirm quiz written")
    assert quiz.total() == 4


@pytest.mark.parametrize("name", ["answer.jpg", "answer.txt"])
def test_a_photo_beside_the_notebook_in_a_zip_may_be_the_written_answer(quiz, tmp_path, name):
    inside = {"work/quiz.ipynb": quiz.attempt(written=""), f"work/{name}": b"Because."}
    quiz.collect({"ann_1_1_work.zip": zipped(tmp_path / "work.zip", inside).read_bytes()})
    quiz.run("grade quiz")
    assert name in quiz.total()


@pytest.mark.parametrize("first", ["Say how.", "## Write-up\nKeep it short."])
def test_a_question_may_stand_above_the_heading_of_its_answer(first):
    def second(question):
        source = []
        for n, texts in enumerate([[first], [question, "## Write-up\nKeep it short."]]):
            blank = labelled(new_markdown_cell("..."), f"a{n}", solution=True, points=1)
            source += [*map(new_markdown_cell, texts), blank]
        return questions_for_markers(new_notebook(cells=[new_markdown_cell("# Set"), *source]))[
            "a1"
        ]

    assert second("Say why.") != second("Say when.")


def test_a_mark_covers_the_answer_cells_that_are_read_with_it():
    def basis(code):
        source = cells()
        source.insert(5, labelled(new_code_cell(code), "evidence", solution=True))
        return bases(new_notebook(cells=source), code)["written"]

    assert "handed in anew" in basis("print(1)").change_to(basis("print(2)"))


def test_a_mark_for_code_that_a_limit_stopped_is_held_once_that_runs(quiz):
    demo = labelled(new_code_cell(SOLUTION.format("pass")), "demo", solution=True, points=2)
    quiz.write([demo])
    quiz = configure(quiz, "c.Judge.seconds = 0.1")
    quiz.run("release quiz")
    slow = {"demo": "from time import process_time as t\nend = t() + 0.4\nwhile t() < end: pass"}
    work = simulate.fill_in(quiz.course.notebook("release", "quiz"), slow)
    quiz.collect({"ann_1_1_quiz.ipynb": json.dumps(work).encode()})
    quiz.run("grade quiz"), quiz.mark(0, "demo")
    assert quiz.total() == 0
    quiz = configure(quiz, "c.Judge.seconds = 30")
    assert "c.Judge.seconds has changed" in str(quiz.total())
    quiz.run("grade quiz")
    assert "a limit had stopped its code" in str(quiz.total())


def test_installing_a_package_regrades_and_holds_a_mark_for_code_that_lacked_it(quiz, monkeypatch):
    demo = labelled(new_code_cell(SOLUTION.format("pass")), "demo", solution=True, points=2)
    quiz.write([demo])
    quiz.run("release quiz")
    package = quiz.root / "packages/rare-1.0.dist-info"
    package.parent.mkdir()
    monkeypatch.syspath_prepend(package.parent)
    code = f"import os\nif not os.path.isdir({str(package)!r}): import rare"
    work = simulate.fill_in(quiz.course.notebook("release", "quiz"), {"demo": code})
    quiz.collect({"ann_1_1_quiz.ipynb": json.dumps(work).encode()})
    quiz.run("grade quiz"), quiz.mark(0, "demo")
    assert quiz.total() == 0
    package.mkdir()
    quiz.run("grade quiz")
    assert "more now runs" in str(quiz.total())


@pytest.mark.parametrize(
    "code", ["import rare\nsize = rare.size", "def size(x):\n    import rare\n    return abs(x)"]
)
def test_installing_a_package_holds_only_the_marks_of_code_that_lacked_one(
    marked, monkeypatch, code
):
    marked.collect({"bo_2_2_quiz.ipynb": marked.attempt(code, "")})
    marked.collect({"cy_3_3_quiz.ipynb": marked.attempt(HALF_RIGHT, "")})
    marked.run("grade quiz")
    assert marked.total("2") == 0
    (marked.root / "packages/rare-1.0.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(marked.root / "packages")
    rows = marked.rows()
    assert "lacked a package" in rows["2"]["remark"] and rows["3"]["total"] == "1"


@pytest.mark.parametrize(
    ("error", "shown", "is_held"),
    [
        ("no 'data' in /tmp/def at 0x2f", [], False),
        ("no 'oops' in /tmp/abc at 0x1e", [], True),
        ("no 'data' in /tmp/abc at 0x1e", [new_output("stream", text="0.5\n")], True),
        ("no 'data' in /tmp/abc at 0x1e", [new_output("display_data", {"image/png": ""})], True),
    ],
)
def test_a_mark_for_code_that_failed_is_held_once_that_gets_further(error, shown, is_held):
    def basis(error, shown):
        outputs = [*shown, new_output("error", ename="NameError", evalue=error)]
        demo = labelled(new_code_cell("...", outputs=outputs), "demo", solution=True, points=2)
        return bases(new_notebook(cells=[demo]), "file")["demo"]

    assert (
        bool(basis("no 'data' in /tmp/abc at 0x1e", []).change_to(basis(error, shown))) == is_held
    )
