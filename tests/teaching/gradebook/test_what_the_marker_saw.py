"""A mark by hand is given to the output beside an answer too, and to what the answer points to."""

import json
from dataclasses import replace

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from quiz import HALF_RIGHT, RIGHT, SOLUTION, cells, labelled

from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate
from course_lib.teaching.gradebook.basis import Basis
from course_lib.teaching.gradebook.graded_copies import bases
from course_lib.teaching.grading.rebuild import blank_form, rebuild
from course_lib.teaching.grading.run_with import run_with
from course_lib.teaching.sets.model_answers import model_digests


def source(**changes):
    """After `written` comes `discussion`, which is read together with the code `table`."""
    return [
        *cells(**changes),
        labelled(new_markdown_cell("## Table\nPrint some sizes, and discuss them."), "ask"),
        labelled(new_code_cell(SOLUTION.format("")), "table", solution=True),
        labelled(new_markdown_cell(SOLUTION.format("")), "discussion", solution=True, points=6),
    ]


def seen(code=RIGHT, added=None, place=0):
    form = blank_form(new_notebook(cells=source()))
    work = blank_form(new_notebook(cells=source()))
    answers = dict(size=code, written="See the end.", table="print(size(-1))", discussion="Even.")
    for cell in work.cells:
        cell.source = answers.get(cell.id, cell.source)
    if added:
        work.cells.insert(place, added)
    return bases(rebuild(work, form), json.dumps(work))


def held(then, now, score=1):
    return {cell for cell in ("written", "discussion") if then[cell].change_to(now[cell], score)}


def photo(data):
    return new_markdown_cell("![](attachment:p)", attachments={"p": {"image/png": data}})


def test_earlier_code_bears_only_on_prose_that_is_read_with_output():
    assert held(seen(HALF_RIGHT), seen(RIGHT)) == {"discussion"}
    assert held(seen(), seen(added=new_code_cell(""), place=6)) == set()


@pytest.mark.parametrize(
    ("kind", "place"), [(photo, 0), (photo, 99), (new_markdown_cell, 3), (new_markdown_cell, 99)]
)
def test_an_answer_may_point_to_a_cell_that_the_student_added(kind, place):
    first, same, other = (seen(added=kind(text), place=place) for text in ("AAAA", "AAAA", "BBBB"))
    assert not held(first, same)
    assert "written" in held(seen(), first) and "written" not in held(seen(), first, score=6)
    assert "written" in held(first, other, score=6)


def test_a_name_at_the_top_is_no_work():
    assert not held(seen(), seen(added=new_markdown_cell("Ann Lee")))


def test_partners_have_the_same_answers_only_with_the_same_pictures(marked):
    work = json.loads(marked.attempt())
    work["cells"].insert(0, photo("AAAA"))
    marked.collect({"bob_2_2_quiz.ipynb": json.dumps(work).encode()})
    marked.run("partners 1 2"), marked.run("grade quiz")
    assert "work that differs" in str(marked.total("2"))


@pytest.mark.parametrize(
    ("changes", "is_same"),
    [
        (dict(set_up="UNIT = 2"), False),
        (dict(set_up="UNIT = 1  # a metre"), True),
        (dict(parts=(2, 2)), True),
    ],
)
def test_only_given_code_is_what_an_answer_was_run_with(changes, is_same):
    then, now = (run_with(new_notebook(cells=each), {}) for each in (source(), source(**changes)))
    assert (then == now) == is_same


def test_marks_lost_on_faulty_data_are_held_though_their_edition_has_the_right_data(quiz):
    data = quiz.root / "solutions/quiz/data.txt"
    ask = labelled(new_markdown_cell("## Show\nPrint `data.txt`."), "ask")
    show = labelled(new_code_cell(SOLUTION.format("")), "show", solution=True, points=6)
    data.write_text("1.6"), quiz.write([ask, show]), quiz.run("release quiz")
    answers = {"show": "print(open('data.txt').read())"}
    work = json.dumps(simulate.fill_in(quiz.course.notebook("release", "quiz"), answers)).encode()
    quiz.collect({"ann_1_1_quiz.ipynb": work, "bob_2_2_quiz.ipynb": work})
    data.write_text("16"), quiz.run("grade quiz"), quiz.mark(1, "show"), quiz.mark(6, "show", "2")
    data.write_text("1.6"), quiz.run("grade quiz")
    assert "marked before the given code or the set's files changed" in str(quiz.total())
    assert quiz.total("2") == 6
    quiz.run("confirm quiz")
    assert quiz.total() == 1


def with_output(cell_id, *outputs):
    plot = labelled(new_code_cell(SOLUTION.format("")), "plot", solution=True, points=6)
    form, work = (blank_form(new_notebook(cells=[*source(), plot])) for _ in range(2))
    answers = dict(size=RIGHT, written="So.", plot="size(-1)", discussion="Even.")
    for cell in work.cells:
        cell.source = answers.get(cell.id, cell.source)
    graded = rebuild(work, form)
    next(cell for cell in graded.cells if cell.id == cell_id).outputs = list(outputs)
    return bases(graded, "the same file")


def test_a_cell_above_was_stopped_and_now_runs():
    stopped = new_output("error", ename="TimeoutError", evalue="", traceback=[])
    assert held(with_output("size", stopped), with_output("size")) == {"discussion"}


def test_code_now_shows_what_its_marker_missed():
    then, now = (
        with_output("plot"),
        with_output("plot", new_output("display_data", {"text/plain": "1"})),
    )
    assert "without a plot or a value" in then["plot"].change_to(now["plot"], 1)
    assert not then["plot"].change_to(now["plot"], 6) and not now["plot"].change_to(then["plot"], 1)


def test_a_model_answer_includes_the_solutions_code_that_it_calls(quiz):
    def digests(model, old, new):
        plot = labelled(new_code_cell(SOLUTION.format(model)), "plot", solution=True, points=6)
        changed = [*cells(), labelled(new_markdown_cell("## Draw"), "draw"), plot]
        changed[2].source = changed[2].source.replace(old, new)
        quiz.write(changed)
        problem_set = Course(quiz.root).problem_set("quiz")
        return model_digests(problem_set, problem_set.files())["quiz"]

    first, corrected = digests("plot(size(-1))", "", ""), digests("plot(size(-1))", "abs(", "len(")
    assert first["plot"] != corrected["plot"] and first["written"] == corrected["written"]
    assert first == digests("plot(size(-1))", "abs(x)", "abs(x)  # the size")
    assert digests("plot(1)", "", "") == digests("plot(1)", "abs(", "len(")


def test_a_bonus_with_no_points_has_no_full_marks():
    then = Basis("file", "words", "context", points=0, automatic=None, model="wrong")
    assert not then.is_still(replace(then, model="right"), score=0)


def test_a_hold_gives_every_reason_that_one_command_would_settle(marked):
    changed = cells()
    changed[4].source += " Be brief."
    changed[5].source = SOLUTION.format("On second thoughts, no.")
    marked.write(changed)
    assert "before the question and its model answer changed" in marked.total()


def test_a_model_answer_includes_the_files_that_it_uses(quiz):
    def digest(name, text):
        (quiz.root / "solutions/quiz" / name).write_text(text)
        problem_set = quiz.course.problem_set("quiz")
        return model_digests(problem_set, problem_set.files())["quiz"]["plot"]

    model = SOLUTION.format("from answers import curve\ncurve().savefig('curve.png')")
    quiz.write([*cells(), labelled(new_code_cell(model), "plot", solution=True, points=6)])
    first = digest("answers.py", "curve = max")
    assert digest("curve.png", "a plot") == digest("notes.py", "pass") == first
    assert digest("answers.py", "curve = min") != first


def test_an_old_edition_is_held_if_prose_above_changes_with_the_model_answer(quiz):
    def edition(prior, mean):
        changed = [
            labelled(new_markdown_cell(f"# Coins\nThe prior is {prior}."), "intro"),
            *cells(),
        ]
        changed[-1].source = SOLUTION.format(f"The mean is {mean}.")
        quiz.write(changed), quiz.run("release quiz")

    edition("Beta(1, 1)", "2/3"), quiz.hand_in(1, written="It is 2/3.")
    edition("Beta(2, 2)", "5/8"), quiz.run("grade quiz"), quiz.mark(0)
    assert "both the prose and the model answer" in quiz.total()


def test_the_indentation_of_code_in_a_written_answer_counts():
    def written(text):
        form, work = (blank_form(new_notebook(cells=cells())) for _ in range(2))
        work.cells[-1].source = text
        return bases(rebuild(work, form), text)["written"]

    wrong = written("So:\n```\nif accept:\n    x = y\n    keep(x)\n```")
    assert wrong.change_to(written("So:\n```\nif accept:\n    x = y\nkeep(x)\n```"))
    assert not wrong.change_to(written("So:  \n\n```\nif accept:\n    x = y\n    keep(x)\n```"))


def test_a_model_answer_includes_code_that_changes_its_variables_in_place(quiz):
    def digest(power):
        fill = labelled(
            new_code_cell(SOLUTION.format(f"squares.append(2**{power})")), "fill", solution=True
        )
        plot = labelled(
            new_code_cell(SOLUTION.format("plot(squares)")), "plot", solution=True, points=6
        )
        quiz.write([*cells(set_up="squares = []"), fill, new_markdown_cell("## Draw"), plot])
        problem_set = quiz.course.problem_set("quiz")
        return model_digests(problem_set, problem_set.files())["quiz"]["plot"]

    assert digest(2) != digest(3)


def test_no_page_shows_the_run_of_a_grading_that_a_restore_undid(marked):
    backup = {
        p: p.read_bytes()
        for p in (marked.root / "gradebook.db", marked.course.notebook("source", "quiz"))
    }
    marked.write(cells(set_up="UNIT = 100")), marked.run("grade quiz")
    for path, content in backup.items():
        path.write_bytes(content)
    assert marked.total() == 9
    marked.run("mark quiz --all", status=2)
    marked.run("grade quiz"), marked.run("mark quiz --all")


def test_a_page_that_shows_more_or_less_has_another_key():
    plain = Basis("file", "words", "context", points=6, automatic=None)
    assert plain.shows_the_same(replace(plain, asked="later"))
    for other in (
        replace(plain, model="new"),
        replace(plain, failed=1),
        replace(plain, displays=1),
    ):
        assert not plain.shows_the_same(other) and not other.shows_the_same(plain)


def test_a_waiver_waits_if_a_question_above_its_heading_is_replaced(marked):
    def write(question):
        changed = cells()
        changed[4].source = "## Your answer"
        changed.insert(4, labelled(new_markdown_cell(question), "ask"))
        marked.write(changed), marked.run("grade quiz")

    write("## Questions\nFind the mean of a Cauchy."), marked.run("waive quiz written --full-marks")
    assert marked.total() == 10
    write("## Questions\nDerive the posterior.")
    assert "since it was waived" in marked.total()


def test_an_address_in_memory_is_not_output():
    def output(text):
        graded = blank_form(new_notebook(cells=source()))
        graded.cells[-2].outputs = [
            new_output("stream", text=text),
            new_output("execute_result", {"text/plain": text}),
        ]
        return bases(graded, "")["discussion"].output

    line = "[<matplotlib.lines.Line2D object at {}>]".format
    assert output(line("0x7efc12a4b350")) == output(line("0x7f01d9c0e190"))
    assert output("0x7efc12a4b350") != output("0x7f01d9c0e190")
