"""Making what a set's text says of its marks agree with its cells' points."""

import math
import re
from collections.abc import Iterable, Sequence

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.sets.numbered import HEADING, TOTAL, Numbered

_COUNTS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_OF_A_CELL = re.compile(r"(?<=\*\*In the (code|text) cell\*\* \()[\d.]+ marks?")
_LIST = re.compile(r"(?<=\*\*Marks\*\* are for:\n\n)(?:- .* \([\d.]+\)(?:\n|\Z))+")
_HIDDEN_PART = re.compile(r"""(?m)^[^#\n]*\.part\(\s*(["'])(.+?)\1,\s*(?:marks=)?([\d.]+)\s*,""")
_SHARE = re.compile(
    r" \([\d.]+ marks?(?: each)?\)|(?<=\()[\d.]+ marks?, | ?Each part is worth [\d.]+ marks?\."
)


def with_total(text: str, cells: Sequence[NotebookNode], problems: Sequence[Numbered]) -> str:
    """Mend "It is worth 30 marks: 18 for five functions, …"."""
    total = _points(filter(notebooks.is_marked, cells))

    def mended(found: re.Match[str]) -> str:
        old = found["shares"] or ""
        stated = [float(share) for share in re.findall(r"([\d.]+) for ", old)]
        is_authors_own = "marked automatically" not in old and math.isclose(sum(stated), total)
        if not old or is_authors_own:
            return _marks(total) + old
        shares = _shares(cells, problems, old)
        counts = [re.findall(r"for (\w+) function", each) for each in (old, " ".join(shares))]
        if stated == [float(share.split()[0]) for share in shares] and counts[0] in ([], counts[1]):
            return _marks(total) + old
        *first, last = shares or [""]
        listed = f"{', '.join(first)}, and {last}" if first else last
        return _marks(total) + (f": {listed}" if listed else "")

    return TOTAL.sub(mended, text)


def _shares(cells: Sequence[NotebookNode], problems: Sequence[Numbered], old: str) -> list[str]:
    tests = [cell for cell in cells if notebooks.is_test(cell) and notebooks.points(cell)]
    functions = len({notebooks.tested_function(test) or id(test) for test in tests})
    by_hand = [[c for c in each.marked if not notebooks.is_test(c)] for each in problems]
    with_code = [each for each in by_hand if any(cell.cell_type == "code" for cell in each)]
    written = [each for each in by_hand if each and each not in with_code]
    shares = []
    if functions:
        what = "function, which is" if functions == 1 else "functions, which are"
        shares.append((_points(tests), f"{_count(functions)} {what} marked automatically"))
    for group, one, many in [
        (with_code, "an investigation", "investigations"),
        (written, "a written answer", "written answers"),
    ]:
        authors = re.search(rf"for ({' '.join(one.split()[:2])}[^,]*)", old)
        what = authors[1] if authors else one
        points = sum(map(_points, group))
        shares.append((points, what if len(group) == 1 else f"{_count(len(group))} {many}"))
    total = _points(filter(notebooks.is_marked, cells))
    shares.append((round(total - sum(points for points, _ in shares), 6), "other work"))
    return [f"{points:g} for {what}" for points, what in shares if points]


def with_marks(text: str, problem: Numbered) -> str:
    """Mend one of the problem's Markdown cells."""
    if not problem.marked:
        return text
    heading = HEADING.match(text)
    start, body = (heading[0], text[heading.end() :]) if heading else ("", text)
    if heading and heading["marks"]:
        start = f"{start[: heading.start('marks')]}{_marks(_points(problem.marked))})"
    by_hand = [cell for cell in problem.marked if not notebooks.is_test(cell)]

    def of_a_cell(found: re.Match[str]) -> str:
        return _marks(
            _points(c for c in by_hand if (c.cell_type == "code") == (found[1] == "code"))
        )

    if _OF_A_CELL.search(body):
        body = _OF_A_CELL.sub(of_a_cell, body)
    elif heading and len(problem.places) == 2 and by_hand:  # a question and its written answer
        body = body if _shares_add_up(body, _points(by_hand)) else _SHARE.sub("", body)
    return start + _LIST.sub(lambda found: _with_parts(found[0], problem), body)


def _shares_add_up(question: str, points: float) -> bool:
    """Whether what it gives its parts (a), (b), … is what the answer is worth."""
    parts, total = len(set(re.findall(r"\*\*\([a-z]\)\*\*", question))), 0.0
    for share in _SHARE.findall(question):
        marks = float(re.findall(r"[\d.]+(?= mark)", share)[0])
        if "each" in share.lower() and not parts:
            return math.isclose(points / marks, round(points / marks)) if marks else False
        total += marks * (parts if "each" in share.lower() else 1)
    return math.isclose(total, points)


def _with_parts(listed: str, problem: Numbered) -> str:
    """The list of kinds of input, with the marks of the hidden tests' parts."""
    tests = list(filter(notebooks.is_test, problem.marked))
    parts = {kind: float(m) for test in tests for _, kind, m in _HIDDEN_PART.findall(test.source)}
    items = re.findall(r"(?m)^- (.*) \(([\d.]+)\)$", listed)
    kinds = [kind for kind, _ in items]
    if parts and math.isclose(sum(parts.values()), _points(tests)):
        if len(parts) == len(kinds) and set(parts) != set(kinds):  # the list has its own wording
            parts = dict(zip(kinds, parts.values()))
        in_order = [*(k for k in kinds if k in parts), *(k for k in parts if k not in kinds)]
        lines = [f"- {kind} ({parts[kind]:g})" for kind in in_order]
    elif math.isclose(sum(float(marks) for _, marks in items), _points(problem.marked)):
        return listed
    else:  # the tests compute their marks, which cannot be read here
        lines = [f"- {kind}" for kind in kinds]
    return "\n".join(lines) + ("\n" if listed.endswith("\n") else "")


def other_mentions(text: str) -> list[str]:
    """Of marks, in forms that are not kept up to date."""
    return re.findall(r"[\d.]+ marks?\b", without_marks(text))


def without_marks(text: str) -> str:
    """What is the same however the problems are weighted."""
    text = _LIST.sub(lambda found: re.sub(r"(?m) \([\d.]+\)$", "", found[0]), text)
    return _SHARE.sub("", TOTAL.sub("", text))


def _points(cells: Iterable[NotebookNode]) -> float:
    return round(sum(map(notebooks.points, cells)), 6)


def _marks(points: float) -> str:
    return f"{points:g} {'mark' if points == 1 else 'marks'}"


def _count(number: int) -> str:
    return _COUNTS[number] if number < len(_COUNTS) else str(number)
