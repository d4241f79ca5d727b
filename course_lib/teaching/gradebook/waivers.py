"""Giving everyone the marks for a flawed problem, or dropping it.

The marks that were earned stay in the gradebook, so a waiver can be undone.
"""

from dataclasses import replace
from typing import Any

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.marks import Mark, Waiver
from course_lib.teaching.gradebook.outlines import Outline, keep_outline
from course_lib.teaching.gradebook.problems import find_problem, find_section, marked_cells
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.grading.marked_questions import is_same_question, questions_for_markers
from course_lib.teaching.notebooks import is_marked, points
from course_lib.teaching.sets.problem_set import cell_key, split_key
from course_lib.teaching.sets.sections import Section, sections


def read_waivers(gradebook: Gradebook, name: str) -> dict[str, Waiver]:
    """Those of the set `name`, by the `cell_key` of each cell."""
    return {key: Waiver(each["waiver"]) for key, each in _stored(gradebook, name).items()}


def changed_since_waived(gradebook: Gradebook, outline: Outline) -> set[str]:
    """The waived cells that may now belong to another problem, as after a notebook is replaced.

    So may part of one be in a cell that is not waived: in a new one under its heading, or in any
    that has gained points while it lost some. All are in doubt once nbgrader has removed the set,
    which may have been meant as a fresh start.
    """
    if not (stored := _stored(gradebook, outline.name)):
        return set()
    problems, worth, changed = _problems(outline), _worth(outline), set()
    counting = worth.keys() - stored.keys()
    assignment = Course.assignment(gradebook, outline.name)
    for key, then in stored.items():
        near = counting.intersection(_section_of(outline, key, then["depth"]).keys)
        has_gained = any(worth[k] > then["worth"].get(_grade_id(k), 0) for k in counting)
        if (
            then.get("assignment") != assignment.id
            or not is_same_question(then["problem"], problems.get(key, ""))
            or set(map(_grade_id, near)) - set(then["cells"])
            or (has_gained and worth[key] < then["points"])
        ):
            changed.add(key)
    return changed


def _section_of(outline: Outline, key: str, depth: int) -> Section:
    """That with a heading of this depth, or else the innermost, or else the whole notebook."""
    around = [each for each in sections(outline.name, outline.forms) if key in each.keys]
    if found := [each for each in around if each.depth == depth] or around:
        return found[-1]
    stem, _ = split_key(outline.name, key)
    return Section(keys=[k for k in _worth(outline) if split_key(outline.name, k)[0] == stem])


def _as_it_is(outline: Outline, key: str, depth: int) -> dict[str, Any]:
    """What a waiver is about. It has grade ids, which outlast the renaming of a notebook."""
    section, worth = _section_of(outline, key, depth), _worth(outline)
    return dict(
        problem=_problems(outline)[key],
        depth=section.depth,
        cells=sorted(map(_grade_id, section.keys)),
        points=worth[key],
        worth={_grade_id(k): worth[k] for k in sorted(worth, key=worth.__getitem__)},
    )


def _worth(outline: Outline) -> dict[str, float]:
    return {
        cell_key(outline.name, stem, cell.metadata.nbgrader.grade_id): points(cell)
        for stem, form in outline.forms.items()
        for cell in filter(is_marked, form.cells)
    }


def _grade_id(key: str) -> str:
    return split_key("", key)[1]


def _stored(gradebook: Gradebook, name: str) -> dict[str, dict[str, Any]]:
    return dict(records.read(gradebook, Kind.WAIVERS, name) or {})


def _problems(outline: Outline) -> dict[str, str]:
    return {
        cell_key(outline.name, stem, cell): digest
        for stem, form in outline.forms.items()
        for cell, digest in questions_for_markers(form, outline.shared).items()
    }


def waive(
    course: Course, gradebook: Gradebook, name: str, problem: str, waiver: Waiver | None
) -> list[str]:
    """Waive a problem, or with None undo that. Returns the `cell_key`s of its cells."""
    problem_set, waivers = course.problem_set(name), _stored(gradebook, name)
    entry = {"waiver": waiver, "assignment": course.assignment(gradebook, name).id}
    if waiver:
        section, outline = find_section(problem_set, problem), Outline.of(problem_set)
        keys = section.keys
        waivers |= {key: entry | _as_it_is(outline, key, section.depth) for key in keys}
        dropped = {key for key, each in waivers.items() if each["waiver"] == Waiver.DROPPED}
        cells = marked_cells(problem_set).items()
        if not any(points(cell) for key, cell in cells if key not in dropped):
            raise CourseError(f"that would leave {name} with no marks at all")
    else:
        keys = [problem] if problem in waivers else find_problem(problem_set, problem)
        if not (keys := [key for key in keys if waivers.pop(key, None)]):
            raise CourseError(f"{problem} is not waived, so there is nothing to undo")
    records.write(gradebook, Kind.WAIVERS, name, content=waivers)
    keep_outline(gradebook, problem_set)
    gradebook.db.commit()
    return keys


def waived(mark: Mark, waiver: Waiver, extra_credit: float) -> Mark:
    """What takes the place of a mark. Extra credit goes only if the problem is dropped."""
    if waiver == Waiver.DROPPED:
        return replace(mark, score=0, out_of=0, waiver=waiver)
    return replace(mark, score=mark.out_of + extra_credit, waiver=waiver)


def points_by_cell(gradebook: Gradebook, name: str) -> dict[str, float]:
    """What each marked cell is worth in the gradebook, waivers aside."""
    return {
        cell_key(name, notebook.name, cell.name): cell.max_score
        for notebook in Course.assignment(gradebook, name).notebooks
        for cell in [*notebook.grade_cells, *notebook.task_cells]
    }


def maximum(gradebook: Gradebook, name: str) -> float:
    """What the set is out of, without the problems that were dropped."""
    waivers, worth = read_waivers(gradebook, name), points_by_cell(gradebook, name)
    return round(sum((worth[key] for key in worth if waivers.get(key) != Waiver.DROPPED), 0.0), 9)
