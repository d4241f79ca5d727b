"""`course solutions`."""

import html
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from quiz import SOLUTION, cells, labelled
from support import ROOT, secrets

from course_lib.teaching.returning.solutions import write_solutions


def text_of(path):
    page = path.read_text("utf-8").partition("</style>")[2]
    return html.unescape(re.sub(r"<[^>]*>", "", page))


def test_a_set_of_the_course(course, tmp_path, visit):
    write_solutions(course, "ps1", output := tmp_path / "ps1.html")
    source = nbformat.read(ROOT / "solutions/ps1/ps1.ipynb", 4).cells
    answers = [cell for cell in source if cell.metadata.nbgrader.solution]
    code = "\n".join(cell.source for cell in source if cell in answers and cell.cell_type == "code")
    tests = "\n".join(cell.source for cell in source if "BEGIN HIDDEN TESTS" in cell.source)
    text = text_of(output)
    assert all(line.strip() in text for line in code.splitlines() if "SOLUTION" not in line)
    hidden = [line for line in secrets("ps1") if line in tests and line not in code]
    assert hidden and not any(line in text for line in hidden)
    assert not re.search(r"Rubric|_check|BEGIN|\$", text)

    page = visit(output.as_uri())
    assert page.locator(".answer").count() == len(answers)
    assert page.locator(".answer img").first.evaluate("plot => plot.naturalWidth") > 300
    assert page.locator("math").count() > 10 and page.locator(".rendered-error").count() == 0
    assert page.locator("script, a[href^='/']").count() == 0 and page.faults == []


def test_several_notebooks_with_plain_tests_and_mark_schemes(quiz):
    plain = (
        "given = 6\n### BEGIN HIDDEN TESTS\ngiven = 'SECRET'\nprint(given)\n### END HIDDEN TESTS"
    )
    task = "Discuss.\n=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ==="
    task = labelled(new_markdown_cell(task), "task", points=1)
    task.metadata.nbgrader.update(task=True, grade=False)
    answer = SOLUTION.format("print(given * 7, open('model.txt').read())\n# Rubric\n# SECRET")
    prose = SOLUTION.format("Since it is.\n\n**Marking notes**: SECRET\n\n**Rubric**\n\nSECRET")
    second = [
        labelled(new_code_cell(plain), "plain", points=1),
        labelled(new_code_cell(answer), "answer", solution=True, points=1),
        labelled(new_markdown_cell(prose), "prose", solution=True, points=1),
        task,
    ]
    first = nbformat.read(quiz.course.notebook("source", "quiz"), 4)
    folder = quiz.course.set_folder("source", "quiz")
    nbformat.write(new_notebook(cells=second, metadata=first.metadata), folder / "more.ipynb")
    (folder / "model.txt").write_text("apples")
    quiz.run("solutions quiz --output out.html")
    text = text_of(quiz.root / "out.html")
    assert all(part in text for part in ["return abs(x)", "42 apples", "Since it is.", "Discuss."])
    assert "SECRET" not in (quiz.root / "out.html").read_text("utf-8")


def test_it_says_who_may_still_hand_in(marked):
    command = "solutions quiz --output out.html"
    marked.run("release quiz --due '2099-01-01 12:00 UTC'")
    assert "yet:\n  quiz is due at 2099-01-01 12:00 UTC" in marked.run(command)
    marked.run("release quiz --due '2025-01-01 12:00 UTC'")
    assert "The due date has passed" in marked.run(command)
    marked.run("extend quiz 1 --until '2099-02-01 12:00 UTC'")
    assert "yet:\n  1 has an extension until 2099-02-01" in marked.run(command)


def test_an_accommodations_days_keep_the_time_of_day(quiz):
    quiz.run("release quiz --due '2036-10-31 12:00 America/Toronto'")
    quiz.run("accommodate ann --days 3")
    assert "until 2036-11-03 17:00" in quiz.run("solutions quiz --output out.html")


@pytest.mark.parametrize("output", ["exercises/quiz/a.html", "_build/html/a.html", "gradebook.db"])
def test_it_is_not_written_where_students_get_it_or_over_other_files(quiz, output):
    quiz.run(f"solutions quiz --output {output}", status=2)
    assert not list(quiz.root.rglob("a.html"))


def test_a_mistyped_delimiter_stops_it(quiz):
    quiz.write(cells(set_up="### BEGIN HIDDEN TEST\nSECRET = 1"))
    quiz.run("solutions quiz --output out.html", status=2)
    assert not (quiz.root / "out.html").exists()
