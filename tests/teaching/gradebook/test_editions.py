"""Marks that were lost on a problem are final only if the student's edition set it as ours does."""

import json
import shutil
from pathlib import Path

import pytest
from marking_pages import Team
from nbformat import from_dict
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.api import Grade
from nbgrader.utils import compute_checksum
from own_sets import ONE, RIGHT, TWO, Homework, answer, hidden, plain_test, problem, text, written
from quiz import HALF_RIGHT, SOLUTION, Quiz, cells, labelled

from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate
from course_lib.teaching.gradebook.basis import Basis, Grading, Outdated
from course_lib.teaching.gradebook.doubtful_marks import _change_of_answer
from course_lib.teaching.gradebook.editions import record_editions, recorded_editions
from course_lib.teaching.grading import as_released, their_edition
from course_lib.teaching.grading.bare_code import bare
from course_lib.teaching.grading.carried import is_notice
from course_lib.teaching.grading.edition import Edition, are_alike, released_text
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.handing_out.corrections import correct
from course_lib.teaching.handing_out.release import handout

ROOT = Path(__file__).parents[3]
EVERY = {"first_test", "second_test", "why"}


def blank():
    return [
        labelled(new_code_cell("RATE = 2"), "set_up"),
        text("## First\nWrite `first`."),
        answer("first", "def first(x):\n    ..."),
        plain_test("first_test", "assert first(0) == 0\n" + hidden("assert first(1) == 2"), 1),
        text("## Second\nSet `total`."),
        answer("second", "..."),
        plain_test("second_test", hidden("assert total == 55"), 1),
        text("## Why\nSay why."),
        labelled(text("YOUR ANSWER HERE"), "why", solution=True, points=1),
    ]


def changed(place, old, new):
    source = blank()
    source[place].source = source[place].source.replace(old, new)
    return source


def reworded(source):
    source[4].source += " Count the orders of five books."
    return source


def commented(source):
    source[5].source += "  # the orders of five books"
    return source


def with_cell(place, cell):
    source = blank()
    source.insert(place, cell)
    return source


def work_on(source, has_metadata=True):
    work = from_dict(new_notebook(cells=source))
    for cell in work.cells:
        cell.source = notebooks.visible(cell.source)
        cell.metadata.released = as_released.stamp(cell.source)
        if notebooks.is_answer(cell):
            cell.source += "  # mine"
        if not has_metadata:
            cell.metadata = from_dict({})
    return work


def in_doubt(work, present, *earlier):
    form = new_notebook(cells=present)
    released = [Edition.of(new_notebook(cells=source), {}) for source in earlier]
    rebuilt = rebuild(work, form)
    their_edition.stamp(rebuilt, work, form, Edition.of(form, {}), released)
    marked = filter(notebooks.is_marked, rebuilt.cells)
    return {notebooks.grade_id(cell) for cell in marked if "asked" not in cell.metadata}


@pytest.mark.parametrize("has_metadata", [True, False])
@pytest.mark.parametrize(
    ("present", "expected"),
    [
        (blank(), set()),
        (changed(3, "== 2", "== 3"), set()),
        (with_cell(4, plain_test("more", hidden("assert first(2)"), 1)), set()),
        (changed(3, "== 0", "== 1"), {"first_test"}),
        (changed(7, "why", "why not"), {"why"}),
        (changed(4, "Set", "Compute"), set()),
        (changed(4, "## Second", "## 2. Second"), set()),
        (changed(5, "...", "total = ..."), {"second_test", "why"}),
        (reworded(changed(6, "55", "120")), {"second_test"}),
        (changed(0, "2", "3"), EVERY),
        (with_cell(4, text("Erratum: halve it.")), set()),
        (with_cell(9, text("## Erratum\nHalve the first.")), set()),
        (with_cell(7, text("## Erratum\nHalve the first.")), set()),
        (blank()[1:], EVERY),
        (changed(0, "RATE = 2", "# Per hour.\n\nRATE = 2  # or so"), set()),
        (changed(2, "...", '"""Twice\n    x."""\n    ...  # one line'), set()),
        (changed(3, "== 0", "== 0  # nothing doubled"), set()),
        (changed(2, "...", '""">>> first(1)"""\n    ...'), EVERY),
        (commented(changed(6, "55", "120")), {"second_test"}),
    ],
)
def test_a_correction_bears_only_on_those_who_lacked_it(present, expected, has_metadata):
    assert in_doubt(work_on(blank(), has_metadata), present, blank()) == expected
    unsure = set() if has_metadata else expected  # its answers may have been carried over
    assert in_doubt(work_on(present, has_metadata), present, blank()) == unsure


@pytest.mark.parametrize(
    ("present", "cell", "expected"),
    [
        (changed(5, "...", "total = ..."), "second_test", ["the starter code"]),
        (changed(0, "2", "3"), "why", ["the given code"]),
        (changed(3, "== 0", "== 1"), "first_test", ["the visible tests"]),
        (changed(3, "== 0", "== 1"), "second_test", []),
        (changed(7, "why", "why not"), "why", ["the question"]),
        (
            commented(changed(6, "55", "120")),
            "second_test",
            ["both the prose (comments included) and the hidden tests or points"],
        ),
    ],
)
def test_what_a_correction_changed_is_named(present, cell, expected):
    then, now = (Edition.of(new_notebook(cells=source), {}) for source in (blank(), present))
    assert then.changes_to(now, cell) == expected


@pytest.mark.parametrize("code", ["x = '# a'", "x = '''a\n\n# b'''", "f(\n  'a'\n)", "f('"])
def test_text_in_code_is_not_taken_for_prose(code):
    assert bare(code) == code


def test_an_edition_that_cannot_be_told_may_be_any():
    present = changed(5, "...", "total = ...")
    assert in_doubt(work_on(present), present, blank()) == set()
    assert in_doubt(work_on(present, False), present, blank()) == {"second_test", "why"}


def test_a_draft_that_they_never_had_does_not_count():
    draft, present = changed(1, "Write", "Wrte"), changed(7, "why", "why not")
    assert in_doubt(work_on(blank()), present, draft, blank()) == {"why"}


def test_typing_in_one_erratum_does_not_pass_for_having_them_all():
    present = changed(0, "2", "3")
    present[5].source = "total = ..."
    assert {"second_test"} <= in_doubt(work_on(changed(0, "2", "3"), False), present, blank())


def test_with_one_edition_a_student_may_edit_and_delete_our_text():
    work = work_on(blank(), has_metadata=False)
    work.cells[0].source += "\nimport math"
    del work.cells[1]
    assert in_doubt(work, blank()) == set()


def test_an_edition_that_is_not_on_record_is_noticed():
    assert in_doubt(work_on(changed(4, "total", "ways")), blank()) == {"second_test"}
    assert in_doubt(work_on(blank()[:7], has_metadata=False), blank()) == {"why"}


def test_answers_that_trade_grade_ids_answer_other_questions():
    def asking(one, other):
        return [*blank()[:8], written(one, 1), text("## How\nSay how."), written(other, 1)]

    assert in_doubt(work_on(asking("a", "b")), asking("b", "a"), asking("a", "b")) == {"a", "b"}


def test_a_released_notebook_is_of_its_solutions_edition():
    form = Course(ROOT).problem_set("ps1").forms["ps1"]
    released = notebooks.read_notebook(ROOT / "exercises/ps1/ps1.ipynb")
    assert Edition.of(released, {}).problems == Edition.of(form, {}).problems


def test_the_edition_that_init_writes_has_the_hidden_tests_of_ours(quiz):
    for folder in ("solutions/ps1", "exercises/ps1"):
        shutil.copytree(ROOT / folder, quiz.root / folder)
    source = quiz.course.notebook("source", "ps1")
    source.write_text(source.read_text("utf-8").replace("about three hours", "a day"), "utf-8")
    with quiz.course.gradebook() as gradebook:
        record_editions(quiz.course, gradebook, ps1 := quiz.course.problem_set("ps1"))
        present, shipped = recorded_editions(gradebook, ps1)["ps1"]
    assert present.problems != shipped.problems and present.essentials == shipped.essentials


def test_one_command_confirms_a_correction_and_earlier_marking_stands(marked):
    marked.collect({"bo_2_2_quiz.ipynb": marked.attempt(HALF_RIGHT)})
    marked.write(cells(set_up="UNIT = 1.0"))
    marked.run("grade quiz"), marked.mark(2, student="2")
    assert marked.total() == 4 + 5
    assert all(f"edition of {cell!r}" in marked.total("2") for cell in ("size_test", "written"))
    assert "Nothing in quiz awaits a marker" in marked.run("mark quiz")
    assert "size_test now stand for: 2." in marked.run("confirm quiz")
    assert marked.total("2") == 1 + 2
    marked.write([text("Erratum: `x` may be negative."), *cells(set_up="UNIT = 1.0")])
    assert marked.total("2") == 1 + 2


def test_correcting_only_prose_holds_neither_lost_marks_nor_an_override(marked):
    work = json.loads(marked.attempt(HALF_RIGHT, ""))
    for cell in work["cells"]:
        cell["metadata"] = {}
    marked.collect({"bo_2_2_quiz.ipynb": json.dumps(work).encode()})
    marked.run("grade quiz"), marked.mark(3, "size_test")
    marked.write([text("# Quiz\nTake an hour."), *cells(), text("## Erratum\nMind the sign.")])
    assert (marked.total(), marked.total("2")) == (3 + 5, 1)
    marked.run("release quiz"), marked.run("grade quiz")
    assert (marked.total(), marked.total("2")) == (3 + 5, 1)


@pytest.mark.parametrize("is_question_first", [False, True])
def test_a_question_and_its_tests_that_change_in_turn_hold_lost_marks(quiz, is_question_first):
    quiz.hand_in(1, HALF_RIGHT, "")
    both = cells(parts=(2, 2))
    first = cells() if is_question_first else cells(parts=(2, 2))
    both[1].source += " Mind the sign."
    if is_question_first:
        first[1] = both[1]
    quiz.write(first), quiz.run("grade quiz")
    assert quiz.total() == (1 if is_question_first else 2)
    quiz.write(both)
    assert isinstance(quiz.total(), str)
    quiz.run("grade quiz")
    assert "another edition of 'size_test'" in quiz.total()


@pytest.mark.parametrize("route", ["formgrader", "bundle", "another gradebook"])
def test_every_route_of_release_is_on_record(quiz, route):
    quiz.write(cells(set_up="UNIT = 2"))
    if route == "bundle":
        content = handout(quiz.course, "quiz")["quiz.ipynb"]
    else:
        assert quiz.formgrader().generate_assignment("quiz")["success"]
        content = quiz.course.notebook("release", "quiz").read_bytes()
        if route == "another gradebook":
            (quiz.root / "gradebook.db").unlink()
        else:
            shutil.rmtree(quiz.root / "exercises")
    work = json.loads(content)
    for cell in work["cells"]:
        cell["metadata"] = {}
    quiz.write(cells())
    (quiz := Quiz(quiz.root)).run("release quiz")
    quiz.collect({"ann_1_1_quiz.ipynb": json.dumps(work).encode()})
    quiz.run("grade quiz")
    assert "another edition of 'size_test': a correction changed the given code" in quiz.total()


def start(quiz, files):
    (hw := Homework(quiz.root)).put(files)
    hw.run("release hw --due '2026-01-20 23:59 UTC' --late-penalty 10")
    return hw


def filled(hw, stem, **answers):
    return json.dumps(simulate.fill_in(hw.released / f"{stem}.ipynb", answers)).encode()


def test_a_question_rewritten_in_a_new_cell_is_no_final_zero(quiz):
    def asking(question, value):
        test = plain_test("count_test", hidden(f"assert n == {value}"), 5)
        count = answer("count", SOLUTION.format(f"n = {value}"))
        return {"hw.ipynb": [*problem("double", 2, 2)[:3], text(question), count, test]}

    hw = start(quiz, asking("Set `n` to the sum of 1 to 10.", 55))
    work = filled(hw, "hw", code=RIGHT[ONE], count="n = 55")
    hw.upload({"ann_1_1_hw.ipynb": work}, "--lms-has-due-date")
    hw.put(asking("Set `n` to the number of orders of five books.", 120))
    hw.run("grade hw")
    assert "another edition of 'count_test'" in hw.total()


def test_an_override_does_not_pass_to_another_notebooks_problem(quiz):
    def posed(function, factor, name):
        question, code, test = problem(function, factor, 4)[:3]
        return [question, answer(name, code.source), plain_test(f"{name}_test", test.source, 4)]

    first, other = posed("double", 2, "q1"), posed("five", 5, "q3")
    hw = start(quiz, {"a.ipynb": first + posed("triple", 3, "q2"), "b.ipynb": other})
    a = filled(hw, "a", q1=RIGHT[ONE], q2="def triple(x):\n    return 0")
    b = filled(hw, "b", q3="def five(x):\n    return 5 * x")
    hw.upload({"ann_1_1_a.ipynb": a, "ann_1_2_b.ipynb": b}, "--lms-has-due-date")
    hw.run("grade hw"), hw.give(3, "a", "q2_test")
    assert hw.total() == 4 + 3 + 4
    hw.put({"a.ipynb": first, "b.ipynb": other + posed("tenfold", 10, "q2")})
    hw.run("grade hw")
    assert "'b/q2_test'" in hw.total()
    hw.run("confirm hw")
    assert "'b/q2_test'" in hw.total()


@pytest.mark.parametrize("by_worksheet", [False, True])
def test_a_removed_notebook_does_not_make_the_rest_late(quiz, by_worksheet):
    both = {"a.ipynb": problem("double", 2, 10)[:3], "b.ipynb": problem("triple", 3, 10)[:3]}
    hw = start(quiz, both)
    a, b = filled(hw, "a", code=RIGHT[ONE]), filled(hw, "b", code=RIGHT[TWO])
    if by_worksheet:
        who, folder = "Ann-7", "Ann_7_assignsubmission_file"
        header = "Identifier,Grade,Last modified (submission)"
        (hw.root / "sheet.csv").write_text(f"{header}\n7,,2026-01-21 10:00")
        entries = {f"{folder}/a.ipynb": a, f"{folder}/b.ipynb": b}
        hw.upload(entries, "--worksheet sheet.csv --time-zone UTC")
    else:
        who, entries = "1", {"ann_1_1_a.ipynb": a, "ann_LATE_1_2_b.ipynb": b}
        hw.upload(entries), hw.run("handed-in hw 1 '2026-01-21 10:00 UTC'")
    hw.run("grade hw")
    assert hw.total(who) == 18
    (hw.source / "b.ipynb").unlink()
    hw.run("grade hw")
    assert "a notebook that the set no longer has" in hw.total(who)
    hw.run(f"handed-in hw {who} '2026-01-21 10:00 UTC'")
    assert hw.total(who) == 9


def counting(question, value):
    test = plain_test("count_test", hidden(f"assert n == {value}"), 5)
    return [text(question), answer("count", SOLUTION.format(f"n = {value}")), test]


def test_a_correction_in_another_notebook_bears_on_a_problem(quiz):
    def both(sides):
        first = [text(f"Our die has {sides} sides."), *problem("double", 2, 2)[:3]]
        return {"a.ipynb": first, "b.ipynb": counting("Count the die's outcomes.", sides)}

    hw = start(quiz, both(6))
    a, b = filled(hw, "a", code=RIGHT[ONE]), filled(hw, "b", count="n = 6")
    hw.upload({"ann_1_1_a.ipynb": a, "ann_1_2_b.ipynb": b}, "--lms-has-due-date")
    hw.put(both(8))
    hw.run("grade hw")
    assert "another edition of 'b/count_test'" in str(hw.total())
    hw.run("confirm hw")
    assert hw.total() == 2


@pytest.mark.parametrize("has_metadata", [True, False])
def test_carried_answers_are_of_any_edition_though_the_notice_is_deleted(quiz, has_metadata):
    hw = start(quiz, {"hw.ipynb": [text("# Dice"), *counting("Count a cube's faces.", 6)]})
    (mine := hw.root / "mine.ipynb").write_bytes(filled(hw, "hw", count="n = 6"))
    old = (hw.released / "hw.ipynb").read_bytes()
    start(hw, {"hw.ipynb": [text("# Dice"), *counting("Count a cube's corners.", 8)]})
    assert correct(mine, {"old": old, "new": (hw.released / "hw.ipynb").read_bytes()}, "old")
    work = notebooks.read_notebook(mine)
    work.cells = [cell for cell in work.cells if not is_notice(cell)]
    for cell in [] if has_metadata else work.cells:
        cell.metadata = {}
    hw.upload({"ann_1_1_hw.ipynb": json.dumps(work).encode()}, "--lms-has-due-date")
    hw.run("grade hw")
    assert "another edition of 'count_test'" in str(hw.total())


def test_a_problem_that_moves_to_a_missing_notebook_is_no_final_zero(quiz):
    first, second = problem("double", 2, 2)[:3], problem("triple", 3, 3)[:3]
    moved = counting("Count a cube's faces.", 6)
    hw = start(quiz, {"a.ipynb": first + moved, "b.ipynb": second})
    work = filled(hw, "a", code=RIGHT[ONE], count="n = 6")
    hw.upload({"ann_1_1_a.ipynb": work}, "--lms-has-due-date")
    hw.run("grade hw"), hw.run("accept hw 1")
    assert hw.total() == 2 + 5
    hw.put({"a.ipynb": first, "b.ipynb": second + moved})
    hw.run("grade hw")
    assert "Not handed in: b.ipynb" in str(hw.total())


def test_files_that_are_not_on_record_are_noticed(quiz):
    def files(faces):
        return {"hw.ipynb": counting("Count the faces in `die.txt`.", faces), "die.txt": str(faces)}

    here = Homework.within(quiz.root, quiz.root.with_name("another copy"))
    work = filled(start(quiz, files(6)), "hw", count="n = 6")
    hw = start(here, files(8))
    hw.upload({"ann_1_1_hw.ipynb": work}, "--lms-has-due-date")
    hw.run("grade hw")
    assert "another edition of 'count_test'" in str(hw.total())


@pytest.mark.parametrize("was_marked", [False, True])
def test_a_mark_that_is_given_after_a_correction_is_not_an_earlier_one(quiz, was_marked):
    team = Team(quiz.root)
    team.hand_in(1, written="Apples"), team.run("grade quiz")
    if was_marked:
        team.mark(6)
    team.write(cells(set_up="UNIT = 1j"))
    team.run("mark quiz --all", status=2)  # Nothing can be marked until it is regraded.
    team.run("grade quiz")
    team.run("mark quiz --all")
    team.take(team.save("Ann", team.entry("Apples", 1)))
    assert "another edition of 'written'" in str(team.total())
    team.run("grade quiz")
    assert "another edition of 'written'" in str(team.total())
    team.run("confirm quiz")
    assert team.total() == 4 + 1


@pytest.mark.parametrize("is_test_changed", [False, True])
def test_dropping_a_notebook_bears_on_no_problem_whose_tests_stay(is_test_changed):
    other = new_notebook(cells=[labelled(new_code_cell("import math"), "set_up")])
    old = Edition.of_each({"a": new_notebook(cells=blank()), "b": other}, {"b.csv": "1"})["a"]
    form = new_notebook(cells=changed(6, "55", "120") if is_test_changed else blank())
    rebuilt = rebuild(work := work_on(blank(), has_metadata=False), form)
    their_edition.stamp(rebuilt, work, form, Edition.of(form, {}), [old])
    marked = filter(notebooks.is_marked, rebuilt.cells)
    held = {notebooks.grade_id(cell) for cell in marked if "asked" not in cell.metadata}
    assert held == ({"second_test"} if is_test_changed else set())


@pytest.mark.parametrize("files", [{"a": "1", "c": "2"}, {"a": "2", "b": "1"}])
def test_files_that_are_renamed_or_swapped_make_another_edition(files):
    form = new_notebook(cells=blank())
    then, now = Edition.of(form, {"a": "1", "b": "2"}), Edition.of(form, files)
    assert not are_alike(then.digests("first_test"), now.digests("first_test"))


@pytest.mark.parametrize("is_answered_anew", [False, True])
def test_the_mark_of_a_moved_cell_does_not_pass_to_a_new_answer(is_answered_anew):
    then = Basis("a's digest", "Because.", "", 3, None)
    words, automatic = ("No idea.", None) if is_answered_anew else ("", 0)
    cells = {"a/how": then, "b/why": Basis("b's digest", words, "", 3, automatic)}
    grade = Grade(manual_score=3, needs_manual_grade=True)
    grading = Grading("", "", "", cells, {"b/why": Outdated.of(grade, then)})
    assert bool(_change_of_answer("b/why", grade, grading)) == is_answered_anew


def test_indenting_code_otherwise_makes_another_edition():
    def given(indent):
        return changed(0, "RATE = 2", f"RATE = 1\nfor _ in range(2):\n    pass\n{indent}RATE += 1")

    old, present = given("    "), given("")
    assert in_doubt(work_on(old), present, old) == EVERY
    assert in_doubt(work_on(present), present, old) == set()


def test_moving_given_code_past_an_answer_needs_a_regrade(marked):
    set_up, question, blank, *rest = cells()
    marked.write([question, blank, set_up, *rest])
    marked.run("confirm quiz")
    assert "run `course grade quiz`" in str(marked.total())


def test_confirming_one_problem_does_not_hide_the_rewording_of_another(quiz):
    quiz.hand_in(1, HALF_RIGHT, ""), quiz.run("grade quiz")
    reworded, retested = cells(), cells(parts=(2, 2))
    reworded[1].source = retested[1].source = "## Size\nWrite `size`. Mind the sign."
    quiz.write(reworded), quiz.run("confirm quiz")
    quiz.write(retested), quiz.run("grade quiz")
    assert "another edition of 'size_test'" in str(quiz.total())


def test_an_override_does_not_vanish_with_the_grade_id_of_its_test(marked):
    marked.mark(3, "size_test")
    source = cells()
    source[3].metadata.nbgrader.grade_id = "size_check"
    source[1].source += " Mind the sign."
    marked.write(source), marked.run("grade quiz")
    assert "'size_test' was marked by hand" in str(marked.total())
    marked.mark(2, "size_check"), marked.run("confirm quiz size_test 1")
    assert marked.total() == 2 + 5


@pytest.mark.parametrize("has_the_draft", [False, True])
def test_carried_answers_are_only_of_the_editions_that_they_have_been_in(tmp_path, has_the_draft):
    def released(source):
        notebook = from_dict(new_notebook(cells=source))
        for cell in notebook.cells:
            cell.source = released_text(cell)
            cell.metadata.released = as_released.stamp(cell.source)
        return json.dumps(notebook).encode()

    draft, first, present = changed(0, "2", "3"), blank(), changed(1, "Write", "Define")
    mine = tmp_path / "mine.ipynb"
    mine.write_bytes(released(draft if has_the_draft else first).replace(b'"..."', b'"total = 5"'))
    assert correct(mine, {"first": released(first), "present": released(present)}, "first")
    held = in_doubt(notebooks.read_notebook(mine), present, draft, first)
    assert held == (EVERY if has_the_draft else set())


@pytest.mark.parametrize(("more", "is_prose"), [("", True), (" Load all of `figures`.", False)])
def test_a_picture_that_is_only_shown_is_prose(more, is_prose):
    form = new_notebook(cells=with_cell(1, text(f"![A die](figures/die.png){more}")))
    then, now = (
        Edition.of(new_notebook(cells=blank()), {}),
        Edition.of(form, {"figures/die.png": "1"}),
    )
    assert are_alike(then.digests("first_test"), now.digests("first_test")) == is_prose


@pytest.mark.parametrize("is_on_record", [True, False])
def test_a_story_with_no_heading_bears_on_every_written_part(is_on_record):
    def story(heads):
        parts = [text("(a) What is the posterior?"), written("a", 1)]
        return [text(f"It shows {heads} heads."), *parts, text("(b) Predict."), written("b", 1)]

    assert in_doubt(work_on(story(7)), story(3), *[story(7)] * is_on_record) == {"a", "b"}


def headed(*names, starter="", check=""):
    """Numbered problems, of which `hard` has more code."""
    source = []
    for number, name in enumerate(names, start=1):
        in_blank, in_test = (starter, check) if name == "hard" else ("", "")
        source.append(text(f"## Problem {number}. The function {name}\nWrite it."))
        source.append(answer(name, f"{in_blank}def {name}(x):\n    ..."))
        source.append(plain_test(f"{name}_test", f"{in_test}assert {name}(1) == 1", 1))
    return source


def as_handed_in(source, **answers):
    """With nbgrader's checksums, and with answers in the place of their blanks."""
    work = from_dict(new_notebook(cells=source))
    for cell in work.cells:
        cell.source = notebooks.visible(cell.source)
        cell.metadata.released = as_released.stamp(cell.source)
        if notebooks.grade_id(cell):
            cell.metadata.nbgrader.checksum = compute_checksum(cell)
        cell.source = answers.get(cell.id, cell.source)
    return work


@pytest.mark.parametrize(
    ("more", "last", "is_held"),
    [
        ({}, "def last(x):\n    return 0", False),
        ({"starter": "import math\n"}, "def last(x):\n    return math.fabs(x)", True),
        ({"starter": "import math\n"}, "import math\nlast = math.fabs", False),
        ({"starter": "x = 1\n"}, "def last(x):\n    return x", False),
        ({"check": "unit = 1\n"}, "def last(x):\n    return unit", True),
        ({"check": "unit = 1\n"}, "unit = 2\ndef last(x):\n    return unit", False),
    ],
)
def test_dropping_a_problem_holds_only_answers_that_use_its_code(more, last, is_held):
    old = headed("first", "hard", "last", **more)
    held = in_doubt(as_handed_in(old, last=last), headed("first", "last"), old)
    assert held == ({"last_test"} if is_held else set())


def test_an_import_that_leaves_a_test_holds_the_answers_that_use_it():
    old = headed("hard", "last", check="import math\n")
    work = as_handed_in(old, last="last = math.fabs")
    assert in_doubt(work, headed("hard", "last"), old) == {"hard_test", "last_test"}


@pytest.mark.parametrize(
    ("old", "typed"),
    [
        ({"check": "assert hard(2) == 2\n"}, {}),
        ({"check": "assert hard(2) == 2\n"}, {"hard_test": "{}\nprint(1)"}),
        ({"starter": "sign = -1\n"}, {"hard": "hard = abs"}),
    ],
)
def test_a_test_or_a_blank_shows_an_edition_that_is_not_on_record(old, typed):
    source = {cell.id: cell for cell in headed("first", "hard", **old)}
    typed = {name: form.format(source[name].source) for name, form in typed.items()}
    work = as_handed_in(list(source.values()), **typed)
    assert in_doubt(work, headed("first", "hard")) == {"hard_test"}


def test_a_problem_that_moves_to_a_new_notebook_is_no_final_zero(quiz):
    stays, moves = problem("double", 2, 2)[:3], counting("Count a cube's faces.", 6)
    hw = start(quiz, {"hw.ipynb": stays + moves})
    (mine := hw.root / "hw.ipynb").write_bytes(filled(hw, "hw", code=RIGHT[ONE], count="n = 6"))
    old = (hw.released / "hw.ipynb").read_bytes()
    start(hw, {"hw.ipynb": stays, "more.ipynb": moves})
    assert correct(mine, {"old": old, "new": (hw.released / "hw.ipynb").read_bytes()}, "old")
    more = filled(hw, "more")
    hw.upload(
        {"ann_1_1_hw.ipynb": mine.read_bytes(), "ann_1_2_more.ipynb": more}, "--lms-has-due-date"
    )
    hw.run("grade hw")
    assert "Still held" in hw.run("confirm hw")
    assert "may be in their hw.ipynb" in str(hw.total())
    hw.run("confirm hw more/count 1")
    assert hw.total() == 2


@pytest.mark.parametrize("is_collected_first", [False, True])
def test_answers_in_a_notebook_that_was_merged_into_another_are_noticed(quiz, is_collected_first):
    stays, moves = problem("double", 2, 2)[:3], counting("Count a cube's faces.", 6)
    hw = start(quiz, {"hw.ipynb": stays, "more.ipynb": moves})
    more = {"ann_1_1_more.ipynb": filled(hw, "more", count="n = 6")}
    if is_collected_first:
        hw.upload(more | {"ann_1_2_hw.ipynb": filled(hw, "hw")})
    (hw.source / "more.ipynb").unlink()
    for cell in moves:  # it need not keep its grade ids
        if notebooks.grade_id(cell):
            cell.metadata.nbgrader.grade_id += "_merged"
    start(hw, {"hw.ipynb": stays + moves})
    if not is_collected_first:
        hw.upload(more)
    said = hw.upload({"ann_1_3_hw.ipynb": filled(hw, "hw", code=RIGHT[ONE])})
    assert "is blank, and may be in 'more.ipynb'" in said and "`course accept hw 1`" in said


def test_confirming_does_not_say_that_a_mark_stands_if_its_answer_has_changed(marked):
    source = cells()
    source[4].source += " Be brief."
    marked.write(source)
    marked.collect({"ann_1_9_quiz.ipynb": marked.attempt(written="Another reason.")})
    marked.run("grade quiz")
    said = marked.run("confirm quiz written")
    assert "now stand" not in said and "handed in anew" in said


@pytest.mark.parametrize(("kind", "is_held"), [("code", True), ("output", True), ("prose", False)])
def test_marks_lost_by_hand_on_faulty_given_code_are_held(quiz, kind, is_held):
    def source(unit):
        *above, why, answer = cells(set_up=f"UNIT = {unit}")
        if kind == "code":
            answer = labelled(
                new_code_cell(SOLUTION.format("")), "written", solution=True, points=6
            )
        given = "print(UNIT)" if kind == "output" else "import math"
        return [*above, why, labelled(new_code_cell(given), "given"), answer]

    quiz.write(source(10)), quiz.run("release quiz")
    quiz.hand_in(1, written="print(UNIT)"), quiz.run("grade quiz"), quiz.mark(1)
    quiz.write([text("# Quiz\nTake an hour."), *source(10)])
    assert quiz.total() == 4 + 1
    quiz.write(source(100)), quiz.run("grade quiz")
    assert ("the given code" in str(quiz.total())) == is_held
    quiz.run("confirm quiz")
    assert quiz.total() == 4 + 1
