"""The cell that tells a student what a correction changed."""

import re
from difflib import SequenceMatcher
from textwrap import indent, shorten

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_output

from course_lib.teaching import notebooks
from course_lib.teaching.grading.carried import NOTICE_START
from course_lib.teaching.handing_out.editions import Cells, same_cell

_MOST_QUOTES = 3


def notice(paragraphs: list[str]) -> NotebookNode:
    """A folded code cell whose output is the text."""
    source = "\n\n".join([NOTICE_START, *paragraphs])
    shown = new_output("display_data", {"text/markdown": source.partition("\n")[2]})
    metadata = {"editable": False, "jupyter": {"source_hidden": True}}
    return new_code_cell(source, metadata=metadata, outputs=[shown])


def changes(old: Cells, new: Cells, other_stems: list[str]) -> list[str]:
    """A paragraph for each problem that differs between two editions of one notebook of a set."""
    removed = (
        "was removed from this notebook" if other_stems else "was removed, and carries no marks"
    )
    old_parts, new_parts = _parts(old), _parts(new)
    said: dict[str, list[str]] = {}
    for title, names in new_parts.items():
        if old.keys().isdisjoint(names):
            said[title] = ["This part is new."]
            continue
        for name in names:
            if name not in old:
                said.setdefault(title, []).append(f"A cell of {_kind(new[name])} was added.")
            elif not same_cell(old[name], new[name]):
                said.setdefault(title, []).append(_change(old[name], new[name]))
    for title, names in old_parts.items():
        if new.keys().isdisjoint(names):
            said.setdefault(title, []).append(f"This part {removed}.")
            continue
        for name in (name for name in names if name not in new):
            said.setdefault(title, []).append(f"A cell of {_kind(old[name])} was removed.")
    paragraphs = [
        "\n".join([f"**{title}**\n", *(f"- {item}" for item in items)])
        for title, items in said.items()
    ]
    if other_stems and any(notebooks.is_answer(old[name]) for name in old.keys() - new.keys()):
        others = " or ".join(f"`{stem}.ipynb`" for stem in other_stems)
        paragraphs.append(
            f"**If a removed problem is now in {others}, copy your answer there.** "
            "It is still in this notebook, where it earns no marks."
        )
    if [name for name in old if name in new] != [name for name in new if name in old]:
        paragraphs.append("The cells are in a new order, unless your code relies on the old one.")
    return paragraphs


def _parts(cells: Cells) -> dict[str, list[str]]:
    """The names of the cells under each heading."""
    parts: dict[str, list[str]] = {}
    title = "The top of the set"
    for name, cell in cells.items():
        if cell.cell_type == "markdown" and (heading := re.match(r"#+ (.+)", cell.source)):
            title = heading[1].strip()
        parts.setdefault(title, []).append(name)
    return parts


def _kind(cell: NotebookNode) -> str:
    if notebooks.is_test(cell):
        return "checks"
    if cell.cell_type == "code":
        return "starter code" if notebooks.is_answer(cell) else "given code"
    return "space for your answer" if notebooks.is_answer(cell) else "text"


def _change(old: NotebookNode, new: NotebookNode) -> str:
    if notebooks.is_test(new):
        return "The check has changed. Run it again."
    if new.cell_type == "code" and notebooks.is_answer(new):
        # Indented, so that the grader does not take it for an answer.
        starter = indent(new.source, " " * 6)
        return f"The starter code has changed. Make sure that your answer fits it:\n\n{starter}\n"
    if new.cell_type == "code":
        lines = _quotes(old.source.splitlines(), new.source.splitlines(), context=0)
        return f"The given code has changed.{lines}"
    what = "question" if re.match(r"#+ Problem \d", new.source) else _kind(new)
    words = _quotes(old.source.split(), new.source.split(), context=3)
    return f"The {what} has changed.{words}"


def _quotes(before: list[str], after: list[str], context: int) -> str:
    """A list of the words or lines that changed, unless it would be long."""
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    groups = list(matcher.get_grouped_opcodes(context))
    if len(groups) > _MOST_QUOTES:
        return ""
    quotes = ""
    for group in groups:
        (kind, i, j, start, end), *others = (edit for edit in group if edit[0] != "equal")
        if kind == "insert" and not others:
            quotes += f"\n  - Added: {_as_code(after[start:end])}"
        elif kind == "delete" and not others:
            quotes += f"\n  - Removed: {_as_code(before[i:j])}"
        else:
            (_, i, _, start, _), (_, _, j, _, end) = group[0], group[-1]
            quotes += f"\n  - {_as_code(before[i:j])} is now {_as_code(after[start:end])}"
    return quotes


def _as_code(words: list[str]) -> str:
    text = shorten(" ".join(words).replace("`", ""), 200, placeholder=" …")
    return f"`{text}`" if text else "a blank line"
