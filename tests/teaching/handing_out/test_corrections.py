"""A corrected set stays one notebook, with the student's work in it."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from copy import deepcopy
from zipfile import ZipFile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.utils import compute_checksum
from support import ROOT, automatic_marks

from course_lib.teaching import files, nbgrader_internals, notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.handing_out import bundle as bundling
from course_lib.teaching.handing_out import corrections
from course_lib.teaching.handing_out.start import hand_out

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAA"
PIXEL += "AACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
PICTURE = {"plot.png": {"image/png": PIXEL}}
ANSWERS = simulate.model_answers(Course(ROOT), "ps1") | {"written": "Because of the prior."}
DIE = ("which_die_question", "which_die", "which_die_test")


def cell(notebook, name):
    (found,) = (cell for cell in notebook.cells if cell.id == name)
    return found


def text(notebook):
    return "\n".join(cell.source for cell in notebook.cells)


def notices(notebook):
    return [cell.source for cell in notebook.cells if "has been corrected" in cell.source]


def edition(without=(), **endings):
    """The released ps1, without some cells, and with more text at the end of others."""
    notebook = nbformat.read(ROOT / "exercises/ps1/ps1.ipynb", as_version=4)
    notebook.cells = [cell for cell in notebook.cells if cell.id not in without]
    for name, ending in endings.items():
        changed = cell(notebook, name)
        changed.source += ending
        changed.metadata.nbgrader.checksum = compute_checksum(changed)
    return notebook


FIRST, SECOND = edition(), edition(which_die_question="\n\nTies go to the first die.")


def answered(blank, **answers):
    notebook = deepcopy(blank)
    for answer in filter(notebooks.is_answer, notebook.cells):
        answer.source = (answers or ANSWERS).get(answer.id, answer.source)
    return notebook


def stripped(notebook):
    """As an editor leaves it that keeps neither metadata nor ids."""
    notebook = deepcopy(notebook)
    notebook.nbformat_minor, notebook.metadata = 0, {"colab": {"provenance": []}}
    for number, each in enumerate(notebook.cells):
        each.metadata = {"id": f"x{number}"}
        del each["id"]
    return notebook


def busy(blank):
    """Every answer, and work in every other place where a student can put it."""
    notebook = answered(blank)
    cell(notebook, "setup").source += "\nfrom math import tau"
    cell(notebook, "flip_rates_question").source += " Ask about ties!"
    cell(notebook, "flip_rates_test").source += "\nmy_constant = 7"
    cell(notebook, "flip_rates").source += "\nassert helper() > 6"
    cell(notebook, "written").attachments = PICTURE
    own = [new_markdown_cell("![](attachment:plot.png)", attachments=PICTURE)]
    own.append(new_code_cell("def helper():\n    return tau"))
    notebook.cells[2:2] = own
    return notebook


class Student:
    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch, self.made = folder, monkeypatch, 0
        self.home = folder / "bayesian-learning"
        self.mine = self.home / "exercises/ps1/ps1.ipynb"

    def bundle(self, **sets):
        """A real bundle of these blanks, with a stand-in for the book."""
        self.monkeypatch.setattr(
            bundling, "handout", lambda _, name: {f"{name}.ipynb": dumps(sets[name])}
        )
        (book := self.folder / "book").mkdir(exist_ok=True)
        (book / "index.html").write_text("book")
        self.made += 1
        path = self.folder / f"{self.made}.zip"
        bundling.bundle(Course(ROOT), list(sets), lambda: book, path)
        return path

    def unzip(self, path):
        with ZipFile(path) as archive:
            archive.extractall(self.folder)

    def receive(self, blank):
        self.unzip(self.bundle(ps1=blank))
        hand_out(self.home)

    def save(self, notebook, path=None):
        (path or self.mine).write_bytes(dumps(notebook))

    def read(self):
        """The set's only notebook, which must be valid just as it is."""
        assert list(self.mine.parent.rglob("*.ipynb*")) == [self.mine]
        fields = json.loads(self.mine.read_bytes())
        assert not list(nbformat.validator.iter_validate(fields))
        assert len({cell["id"] for cell in fields["cells"]}) == len(fields["cells"])
        return notebooks.read_notebook(self.mine)

    def backups(self):
        return sorted(path.read_bytes() for path in self.mine.parent.glob("backups/*.bak"))

    def files(self):
        return {p: p.read_bytes() for p in (self.home / "exercises").rglob("*") if p.is_file()}

    def as_first_released(self, blanks, notebooks_by_name):
        """The folder as the first release's bundles and start.py left it."""
        for name, blank in blanks.items():
            (handout := self.home / "handouts" / name / "ps1").mkdir(parents=True)
            self.save(blank, handout / "ps1.ipynb")
            (self.home / "handouts/latest.txt").write_text(name)
        self.mine.parent.mkdir(parents=True)
        self.mine.with_name(".handout").write_text(hashlib.sha256(dumps(blank)).hexdigest())
        for name, notebook in notebooks_by_name.items():
            self.save(notebook, self.mine.with_name(name))


def dumps(notebook):
    return json.dumps(notebook).encode()


@pytest.fixture(scope="module")
def project():
    return bundling._project()


@pytest.fixture
def student(tmp_path, monkeypatch):
    """Their bundles have a stand-in for the library, which is slow to pack."""
    monkeypatch.setattr(bundling, "_project", dict)
    return Student(tmp_path, monkeypatch)


def test_an_untouched_copy_is_replaced(student):
    student.receive(FIRST), student.receive(SECOND)
    assert student.mine.read_bytes() == dumps(SECOND) and not student.backups()


@pytest.mark.parametrize("saved_by", [deepcopy, stripped])
def test_all_work_is_carried_and_the_notice_says_what_changed(student, saved_by):
    student.receive(FIRST)
    student.save(before := saved_by(busy(FIRST)))
    new = edition(
        setup="\nimport scipy",
        flip_rates_question="\n\nB is at least 1.",
        flip_rates_test="\n# mended",
        map_weights="  # return an array",
    )
    student.receive(new)
    after = student.read()

    for name in ("setup", "flip_rates_test", "introduction"):
        assert cell(after, name).source == cell(new, name).source
    question = cell(new, "flip_rates_question").source
    assert cell(after, "flip_rates_question").source == f"{question}\n\nAsk about ties!"
    assert cell(after, "map_weights").source == ANSWERS["map_weights"]
    assert cell(after, "written").source == ANSWERS["written"]
    own = [cell for cell in after.cells[1:] if not notebooks.grade_id(cell)]
    assert [cell.source for cell in own] == [
        *("from math import tau", "![](attachment:plot.png)"),
        *("def helper():\n    return tau", "my_constant = 7"),
    ]
    assert own[1].attachments == cell(after, "written").attachments == PICTURE
    assert student.backups() == [dumps(before)]

    (notice,) = notices(after)
    said = re.findall(r"\*\*(Problem (?:set )?\d)|- The (.*?) has changed", notice)
    assert ["".join(pair) for pair in said] == [
        *("Problem set 1", "given code", "Problem 2", "question", "check"),
        *("Problem 4", "starter code"),
    ]
    assert "B is at least 1." in notice and "# return an array" in notice

    student.save(saved_by(after))
    settled = student.files()
    hand_out(student.home), student.receive(new)
    assert student.files() == settled


def test_an_unanswered_problem_gets_the_new_starter_code(student):
    student.receive(FIRST)
    student.save(answered(FIRST, written="Because."))
    student.receive(new := edition(which_die="  # a whole number"))
    assert cell(student.read(), "which_die").source == cell(new, "which_die").source


def test_edits_within_a_line_or_a_function_leave_code_that_runs(student):
    student.receive(FIRST)
    notebook = stripped(FIRST)
    notebook.cells[1].source = "import numpy as np, scipy"
    check = notebook.cells[4]
    check.source = check.source.replace("import Problem\n", "import Problem\n    print(w)\n")
    student.save(notebook), student.receive(edition(setup="\nimport math"))
    own = [cell.source for cell in student.read().cells[1:] if not notebooks.grade_id(cell)]
    assert own == ["import numpy as np, scipy", "#     print(w)"]


def test_carried_notebooks_get_the_same_marks_and_no_new_notes(course, run, student):
    """The course's ps1 is the last edition of each story."""
    extra = [deepcopy(cell(FIRST, name)) for name in (*DIE, "written_question", "written")]
    for each in extra:
        each.id = each.metadata.nbgrader.grade_id = f"old_{each.id}"
        each.source = each.source.replace("which_die", "dropped").replace("Problem ", "Extra ")
    longer = deepcopy(FIRST)
    longer.cells += extra
    in_longer = answered(longer, **ANSWERS, old_written="Gone.", old_which_die="dropped = 1")
    in_question = answered(SECOND, **ANSWERS | {"written": "YOUR ANSWER HERE"})
    cell(in_question, "written_question").source += "\n\nBecause of the prior."
    in_check = answered(SECOND, **ANSWERS | {"which_die": cell(FIRST, "which_die").source})
    cell(in_check, "which_die_test").source += f"\n{ANSWERS['which_die']}"
    unwritten = deepcopy(in_longer)
    cell(unwritten, "written").source = "YOUR ANSWER HERE"
    cell(unwritten, "old_written").source = "YOUR ANSWER HERE"
    twice = busy(SECOND)
    del cell(twice, "written")["attachments"]
    stories = {
        "twice": ([SECOND, edition(setup="\nimport scipy"), FIRST], twice),
        "colab": ([SECOND, FIRST], stripped(twice)),
        "added": ([edition(without=DIE), FIRST], answered(edition(without=DIE))),
        "removed": ([longer, FIRST], stripped(in_longer)),
        "question": ([SECOND, FIRST], in_question),
        "check": ([SECOND, FIRST], in_check),
        "unwritten": ([longer, FIRST], unwritten),
    }
    for who, ((first, *later), work) in stories.items():
        student.receive(first), student.save(work)
        for blank in later:
            student.receive(blank)
        assert len(notices(carried := student.read())) == len(later)
        if who == "removed":
            assert "Gone." in text(carried) and "dropped = 1" in text(carried)
            assert notices(carried)[0].count("This part was removed") == 2
        if who == "added":
            assert re.search(r"Problem 3.*\n\n- This part is new", notices(carried)[0])
        (handed_in := course.notebook("submitted", "ps1", who)).parent.mkdir(parents=True)
        shutil.copy(student.mine, handed_in)
        shutil.rmtree(student.home)

    run("grade ps1")
    for who in stories:
        graded = notebooks.read_notebook(course.notebook("autograded", "ps1", who))
        typed = [note for note in notebooks.notes(graded) if note.startswith("Code typed in")]
        assert notebooks.notes(graded) == typed, who
        assert len(typed) == (who in ("twice", "colab", "check")), who
        assert not any(map(notebooks.first_error, graded.cells)) or who == "added"
        lost = cell(FIRST, "which_die_test").metadata.nbgrader.points if who == "added" else 0
        tests = filter(notebooks.is_test, graded.cells)
        assert sum(map(nbgrader_internals.score, tests)) == automatic_marks("ps1") - lost, who
        written = "YOUR ANSWER HERE" if who == "unwritten" else ANSWERS["written"]
        assert notebooks.text_of(cell(graded, "written")) == written, who


def test_the_notice_is_no_answer_to_a_written_question_at_the_top(student):
    old, new = deepcopy(FIRST), deepcopy(SECOND)
    for blank in (old, new):
        blank.cells = blank.cells[-2:] + blank.cells[1:-2]
    student.receive(old), student.save(answered(old, which_die=ANSWERS["which_die"]))
    student.receive(new)
    assert notices(carried := student.read())
    assert cell(rebuild(carried, new), "written").source == "YOUR ANSWER HERE"


def test_a_draft_takes_neither_the_place_of_an_unlabelled_answer_nor_its_deleted_check(student):
    work = answered(FIRST)
    work.cells.remove(cell(work, "which_die_test"))
    work.cells.insert(2, new_code_cell("def which_die(*given):\n    return 0, 0"))
    for each in work.cells:
        each.metadata = {}
    student.receive(FIRST), student.save(work), student.receive(SECOND)
    assert cell(rebuild(student.read(), SECOND), "which_die").source == ANSWERS["which_die"]


def test_the_students_order_stays_unless_the_set_has_a_new_one(student):
    def order(notebook):
        return [name for cell in notebook.cells if (name := notebooks.grade_id(cell))]

    student.receive(FIRST)
    moved = answered(FIRST)
    moved.cells.insert(2, moved.cells.pop(6))
    student.save(moved), student.receive(SECOND)
    assert order(student.read()) == order(moved)
    swapped = deepcopy(SECOND)
    swapped.cells[2:8] = swapped.cells[5:8] + swapped.cells[2:5]
    student.receive(swapped)
    assert order(student.read()) == order(swapped)


def test_outputs_that_break_the_format_are_dropped_and_others_kept(student):
    student.receive(FIRST)
    notebook, printed = answered(FIRST), dict(output_type="stream", name="stdout", text="1")
    cell(notebook, "which_die").outputs = [printed]
    cell(notebook, "flip_rates").outputs = [printed | {"metadata": {}}]
    notebook.cells.append(deepcopy(cell(notebook, "flip_rates")))
    student.save(notebook), student.receive(SECOND)
    assert cell(student.read(), "which_die").outputs == [printed]
    assert text(student.read()).count(ANSWERS["flip_rates"]) == 2


@pytest.mark.parametrize("saved_by", [deepcopy, stripped])
def test_an_old_edition_saved_over_the_new_is_carried_again(student, saved_by):
    student.receive(FIRST)
    student.save(earlier := saved_by(answered(FIRST, written="One.")))
    student.receive(SECOND)
    student.save(later := saved_by(answered(FIRST, written="Two.")))
    hand_out(student.home)
    assert "Ties go to" in cell(student.read(), "which_die_question").source
    assert cell(student.read(), "written").source == "Two."
    assert student.backups() == sorted([dumps(earlier), dumps(later)])


@pytest.mark.parametrize("content", [b"", b'{"cells": [', b"[]", b'{"cells": []}', b"\xff\xfe"])
def test_an_unreadable_notebook_is_left_and_tried_again(student, capsys, content):
    student.receive(FIRST), student.mine.write_bytes(content)
    student.unzip(student.bundle(ps1=SECOND, ps2=FIRST)), hand_out(student.home)
    printed = capsys.readouterr().out
    assert "could not be brought up to date" in printed and "New: exercises/ps2" in printed
    assert student.mine.read_bytes() == content
    student.save(answered(FIRST)), hand_out(student.home)
    assert notices(student.read())


@pytest.mark.parametrize("writes", [0, 1, 2])
def test_an_interrupted_run_loses_nothing(student, monkeypatch, writes):
    student.receive(FIRST), student.save(work := answered(FIRST))
    replace, done = os.replace, []

    def interrupted(source, target):
        if len(done) == writes:
            raise KeyboardInterrupt
        done.append(replace(source, target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        student.unzip(student.bundle(ps1=SECOND))
        patch.setattr("pathlib.Path.replace", interrupted)
        hand_out(student.home)
    assert ANSWERS["written"] in text(student.read())
    hand_out(student.home)
    assert len(notices(student.read())) == 1 and student.backups() == [dumps(work)]


def test_a_save_in_the_middle_of_carrying_is_not_overwritten(student, monkeypatch):
    student.receive(FIRST), student.save(answered(FIRST))
    later = answered(FIRST, written="Later.")
    monkeypatch.setattr(corrections, "changes", lambda *_: student.save(later) or [])
    student.receive(SECOND)
    assert student.mine.read_bytes() == dumps(later)


def test_an_older_bundle_is_no_correction_but_a_revert_is(student):
    older = student.bundle(ps1=FIRST)
    student.receive(SECOND), student.save(answered(SECOND))
    settled = student.files()
    student.unzip(older), hand_out(student.home)
    assert student.files() == settled
    student.receive(FIRST)
    assert "Ties go to" not in cell(student.read(), "which_die_question").source


def test_two_bundles_unzipped_before_starting_give_both_sets(student):
    student.unzip(student.bundle(ps1=FIRST)), student.unzip(student.bundle(ps2=SECOND))
    hand_out(student.home)
    found = {path.name: path.read_bytes() for path in student.home.glob("exercises/*/*.ipynb")}
    assert found == {"ps1.ipynb": dumps(FIRST), "ps2.ipynb": dumps(SECOND)}


def test_work_done_in_the_handout_is_not_taken_for_the_blank(student):
    student.receive(FIRST)
    (handout,) = student.home.glob("handouts/*/ps1/ps1.ipynb")
    student.save(answered(FIRST), handout), student.save(answered(FIRST))
    student.receive(SECOND)
    assert cell(student.read(), "which_die").source == ANSWERS["which_die"]


@pytest.mark.parametrize("blank", [FIRST, answered(FIRST)])
def test_a_copy_of_the_first_releases_handout_is_replaced_unless_it_holds_work(student, blank):
    student.as_first_released({"2027-01-05-aaaaaa": blank}, {"ps1.ipynb": blank})
    student.receive(SECOND)
    assert "Ties go to" in cell(student.read(), "which_die_question").source
    assert cell(student.read(), "which_die").source == cell(blank, "which_die").source
    assert bool(student.backups()) == (blank != FIRST)


@pytest.mark.parametrize("first_release", [False, True])
def test_exercises_copied_alone_into_a_new_folder(student, first_release):
    if first_release:
        student.as_first_released({"2027-01-05-aaaaaa": SECOND}, {})
    else:
        student.receive(SECOND)
    student.save(answered(SECOND)), shutil.rmtree(student.home / "handouts")
    student.receive(FIRST)
    carried = student.read()
    assert [c.source for c in carried.cells[1:]] == [c.source for c in answered(FIRST).cells]


@pytest.mark.parametrize("newest", [SECOND, edition(setup="\nimport scipy")])
@pytest.mark.parametrize("worked_in", ["old", "corrected", "both"])
def test_the_first_releases_two_notebooks_become_one(student, worked_in, newest):
    old, corrected = FIRST, SECOND
    if worked_in != "corrected":
        old = answered(FIRST, flip_rates="flip_rates = 1", which_die="which_die = 'old'")
        old.cells.append(new_code_cell("scratch = 1"))
    if worked_in != "old":
        corrected = answered(SECOND, which_die="which_die = 'new'", written="Because.")
    student.as_first_released(
        {"2999-01-05-ffffff": FIRST, "2999-01-06-000000": SECOND},
        {"ps1.ipynb": old, "ps1-corrected-2999-01-06-000000.ipynb": corrected},
    )
    student.receive(newest)
    merged = student.read()
    for work in (old, corrected):
        for each in (c for c in work.cells if c not in [*FIRST.cells, *SECOND.cells]):
            assert each.source in text(merged)
            assert dumps(work) in student.backups()
    counts = "old" if worked_in == "old" else "new"
    assert cell(merged, "which_die").source == f"which_die = '{counts}'"
    assert any([each.metadata.pop("carried", False) for each in merged.cells])
    assert all(cell(merged, c.id) == c for c in newest.cells if not notebooks.is_answer(c))
    assert not student.mine.with_name(".handout").exists()
    settled = student.files()
    hand_out(student.home)
    assert student.files() == settled


def test_start_restores_the_newer_library_and_the_hosted_steps_work(student, project, monkeypatch):
    for name, blank in {"bundle": FIRST, "newer": SECOND}.items():
        marked = project | {"course_lib/edition.txt": name.encode()}
        monkeypatch.setattr(bundling, "_project", marked.copy)
        student.bundle(ps1=blank).rename(student.folder / f"{name}.zip")
    student.save(stripped(answered(FIRST)), student.folder / "ps1.ipynb")
    steps = re.findall(r"(?s)```text\n(.*?)```", (ROOT / "book/problem-sets.md").read_text("utf-8"))
    script = steps[-1].replace("!", "").replace("python3", f"'{sys.executable}'")
    subprocess.run(["sh", "-ec", script], cwd=student.folder, check=True)
    assert cell(student.read(), "written").source == ANSWERS["written"] and student.backups()

    settled = student.files()
    student.unzip(student.folder / "bundle.zip")
    start = [sys.executable, student.home / "start.py", "--carry"]
    assert "An older bundle" in subprocess.check_output(start, text=True)
    assert (student.home / "course_lib/edition.txt").read_text() == "newer"
    assert student.files() == settled


def test_start_needs_only_python_and_carries_in_the_installed_environment(
    student, project, monkeypatch
):
    monkeypatch.setattr(bundling, "_project", project.copy)
    student.receive(FIRST), student.save(answered(FIRST))
    student.unzip(student.bundle(ps1=SECOND))
    (python := student.home / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text(f"#!/bin/sh\nexec '{sys.executable}' \"$@\"\n"), python.chmod(0o755)
    lists = project["pyproject.toml"] + project["constraints.txt"]
    (student.home / ".venv/installed").write_text(files.digest(bytes(student.home) + lists))
    without_packages = [sys.executable, "-S", student.home / "start.py", "lab", "--help"]
    printed = subprocess.check_output(without_packages, text=True)
    assert "ps1 has been corrected" in printed and "usage:" in printed
    assert notices(student.read())
