import base64
import hashlib
import json
import random
import re
from collections import Counter
from io import BytesIO

import numpy as np
import pytest
from marking_pages import PLOT, STUDENTS, set_cells
from nbformat.v4 import new_code_cell
from own_sets import ONE, TWO, Homework, answer, problem, text
from PIL import Image
from quiz import cells, labelled

from course_lib.teaching.demo import markers
from course_lib.teaching.returning.marking.sharing import Dealer
from course_lib.teaching.returning.marking.shrinking import with_smaller_pictures


def test_a_page_names_no_student_and_holds_no_test(team):
    team.comment("51001", "Dear Ann Alpha, no.")
    team.run("mark quiz")
    page = re.sub(r"base64,[\w+/=]+|\b[0-9a-f]{12,}\b", "", team.page().read_text())
    private = [*STUDENTS, *(name for name, _ in STUDENTS.values()), "Ann Alpha", "negative numbers"]
    assert [word for word in private if word in page] == []
    assert "Apples" in page and (team.root / "marking/quiz/.gitignore").read_text() == "*\n"
    comment = team.written_on()["Apples"]["start"]["comment"]
    team.take(team.save("Ann", team.entry("Apples", 1, comment)))
    assert team.stored("51001") == (1, "Dear Ann Alpha, no.")


def test_later_pages_hold_what_is_left_with_the_same_markers_and_keys(team):
    said = team.run("mark quiz --markers 2")
    one, two = team.written_on("marker-1"), team.written_on("marker-2")
    assert (len(one), len(two), len(one | two)) == (2, 2, 4) and "another marker" in said
    done, left = one
    team.take(team.save("Ann", team.entry(done, 1)))
    team.run("mark quiz")
    assert team.written_on("marker-1") == {left: one[left]} and team.written_on("marker-2") == two
    team.run("mark quiz --all --markers 1")
    everything = team.written_on()
    assert everything[done]["start"]["score"] == 1 and everything["Left blank"]["optional"]


def test_with_nothing_to_mark_it_says_so(marked):
    assert "Nothing in quiz awaits a marker" in marked.run("mark quiz")
    assert not (marked.root / "marking").exists()


def test_a_reworded_question_is_graded_before_it_is_marked(marked):
    changed = cells()
    changed[4].source = "## Why\nSay why not, and give an example."
    marked.write(changed)
    marked.run("mark quiz", status=2)
    marked.run("grade quiz")
    marked.run("mark quiz")
    page = marked.root / "marking/quiz/marker-1.html"
    returned = markers.mark(marked.course, "quiz", page, {"1": 0.5})
    marked.run(f"mark quiz --import {returned.relative_to(marked.root)}")
    marked.run("confirm quiz written")  # she answered the earlier wording
    assert marked.total() == 4 + 3


def test_a_model_answer_shows_its_plot(team):
    changed = set_cells()
    changed[-1].source = changed[-1].source.replace("pass", PLOT)
    team.write(changed)
    team.run("grade quiz"), team.run("mark quiz")
    written, plot = (q["parts"][0]["model"] for q in markers.page_data(team.page())["questions"])
    assert "data:image/png" in plot and "<img" not in written


def test_a_waived_problem_needs_no_marker(team):
    team.run("waive quiz written --drop")
    assert "marker-1.html: 1 answer," in team.run("mark quiz")


def test_tasks_and_several_notebooks_are_marked(released_quiz, tmp_path):
    homework = Homework.within(released_quiz, tmp_path / "course")
    task = labelled(text("Explore.\nBEGIN MARK SCHEME\nAny try.\nEND MARK SCHEME"), "try", points=4)
    task.metadata.nbgrader.update(task=True, grade=False)
    code = answer("sketch", "### BEGIN SOLUTION\n1\n### END SOLUTION", points=2)
    two = [*problem("triple", 3, 1), text("Sketch."), code, task]
    homework.put({f"{ONE}.ipynb": problem("double", 2, 1), f"{TWO}.ipynb": two})
    homework.run("release hw")
    second = json.loads(homework.work(TWO, sketch="print('drawn')"))
    second["cells"].append(new_code_cell("print(6 * 7)"))
    uploads = {ONE: homework.work(ONE), TWO: json.dumps(second)}
    homework.upload({f"ann_1_1_{stem}.ipynb": work for stem, work in uploads.items()})
    homework.run("grade hw")
    homework.run("mark hw")
    data = markers.page_data(page := homework.root / "marking/hw/marker-1.html")
    shown = ["".join(data["cells"][i] for i in q["answers"][0]["work"]) for q in data["questions"]]
    for expected, work in zip([ONE, TWO, "drawn", "42"], shown, strict=True):
        assert expected in work
    assert "Any try" in data["questions"][3]["notes"][0]
    assert "Any try" not in data["questions"][3]["text"]
    homework.run(f"mark hw --import {markers.mark(homework.course, 'hw', page, {'1': 0.5})}")
    assert homework.total() == 2 + (3 + 3 + 2 + 4) / 2


@pytest.mark.parametrize(("before", "now"), [(0, 4), (1, 4), (4, 3), (3, 7)])
def test_markers_get_equal_shares_of_each_question_and_of_the_whole(before, now):
    rng, dealer, in_all = random.Random(0), Dealer(now, afresh=True), Counter()
    for size in (181, 178, 2, 33):
        wanted = [str(i) for i in range(size)]
        had = {each: rng.randint(1, before) if before else None for each in wanted}
        load = Counter(dealer.deal(wanted, had).values())
        assert {load[marker] for marker in range(1, now + 1)} <= {size // now, size // now + 1}
        in_all += load
    assert max(in_all.values()) - min(in_all.values()) <= 1


def test_a_classmate_is_hidden_in_the_answer_and_in_its_source(team):
    team.collect({"deltadee_51004_2_quiz.ipynb": team.work("Dates, with Gil Gamma: dd@uni.edu")})
    team.run("grade quiz")
    team.run("mark quiz")
    (shown,) = [cell for cell in markers.page_data(team.page())["cells"] if "Dates" in cell]
    assert shown.count("[hidden]") == 4 and not re.search("Gil|uni.edu|mailto", shown)


def test_a_shrunken_plot_looks_the_same():
    pixels = np.full((300, 400, 3), 255, np.uint8)
    pixels[np.random.default_rng(0).random((300, 400)) < 0.05] = (0, 114, 178)
    Image.fromarray(pixels).save(png := BytesIO(), "PNG", compress_level=2)
    html = f'<img src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'
    smaller = with_smaller_pictures(html)
    picture = Image.open(BytesIO(base64.b64decode(smaller.split(",")[1][:-2]))).convert("RGB")
    assert len(smaller) < len(html) / 2
    assert np.abs(np.asarray(picture, int) - pixels).max() < 8


def test_the_marker_and_the_instructor_are_told_of_a_scan(team):
    files = {"alphaann_51001_2_Ann Alpha.pdf": b"%PDF"}
    team.collect(files | {"alphaann_51001_3_quiz.ipynb": team.work("Apples: see my scan.")})
    assert "should also see 'Ann Alpha.pdf'" in team.run("grade quiz")
    tag = hashlib.sha256(b"%PDF").hexdigest()[:12]
    assert f"{tag} is 'Ann Alpha.pdf'" in team.run("mark quiz")
    page = team.page().read_text()
    assert f"ask the instructor for {tag}" in page and "Ann Alpha" not in page
    assert any((team.root / "downloaded/quiz/51001").glob(f"{tag}-*"))


def test_a_blank_beside_a_scan_goes_to_a_marker(team):
    team.collect({"blankbea_51005_2_proof.pdf": b"%PDF"})
    team.run("grade quiz"), team.run("mark quiz")
    blank = team.written_on()["Left blank"]
    assert not blank["optional"] and "may be in the student's other file" in blank["notice"]
    team.take(team.save("ann", team.entry("Left blank", 5)))
    assert team.stored("51005")[0] == 5
