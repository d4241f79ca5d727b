"""Keeping a set's text true when its problems are dropped, moved or reweighted.

The author's notebook stays as it is. There, "problem 3" means the one whose heading says 3.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.sets import book_links, stated_marks
from course_lib.teaching.sets.numbered import HEADING, Numbered, numbered_problems, problem_at

_CHECK = re.compile(r"(?<=\A# Run this cell to check problem )\d+")
#: What the sets' instructions say of an investigation, and what they say if there is none.
_OF_AN_INVESTIGATION = {
    " The investigation does use your functions, but a fault in one of them does not cost you "
    "marks twice.": "",
    "The investigation and the written answers are marked by hand. The grader runs your code "
    "again, and keeps the plots that it draws for the marker.": (
        "The written answers are marked by hand."
    ),
}
_GONE = "an omitted problem"
_REFERENCE = re.compile(
    r"\b(?:[Ff]rom problem (?P<onwards>\d+) on(?=[,.])"
    r"|(?:[Pp]roblem \d+|[Pp]roblems \d+(?>(?:(?:, | and | or | to |[–-])\d+)+))"
    # Neither "problem 3.2" nor "problem 3 of ps1" is one of this set's.
    r"(?!\w|\.\d| (?:of|in|from) (?:`?ps\d|[A-Z]|set|problem set|chapter|the \w*book|the last)))"
)
# All that `_renumbered` may put in a reference's place.
_RESTATED = re.compile(
    rf"(?i)(?:\bin )?(?:(?:{_REFERENCE.pattern.replace('[A-Z]', '(?-i:[A-Z])')})"
    rf"(?: and {_GONE})?|{_GONE})"
)


def restate(sources: Iterable[NotebookNode]) -> list[str]:
    """Mend a set's notebooks in place. Returns what the author should reword."""
    found = [(numbered_problems(source.cells), source.cells) for source in sources]
    lowest = [
        (min(each.number for each in problems), cells) for problems, cells in found if problems
    ]
    if len({number for number, _ in lowest}) == len(lowest):  # the numbers run on through the set
        runs = [[cell for _, cells in sorted(lowest) for cell in cells]]
    else:
        runs = [cells for _, cells in lowest]
    every = [cell for _, cells in found for cell in cells]
    return [
        doubt for cells in runs for doubt in _restate(cells, every if len(runs) == 1 else cells)
    ]


def _restate(cells: list[NotebookNode], counted: list[NotebookNode]) -> Iterator[str]:
    problems = numbered_problems(cells)
    by_hand = (
        cell for cell in counted if notebooks.is_marked(cell) and not notebooks.is_test(cell)
    )
    has_investigation = any(cell.cell_type == "code" for cell in by_hand)
    for place, cell in enumerate(cells):
        own, doubts = problem_at(place, problems), list[str]()
        number = problems.index(own) + 1 if own else 0
        if cell.cell_type != "markdown":
            cell.source = _CHECK.sub(str(number), cell.source) if own else cell.source
            continue
        start, body = "", cell.source
        if own and place == own.places[0] and (heading := HEADING.match(body)):
            start, body = (
                f"{body[: heading.start('number')]}{number}",
                body[heading.end("number") :],
            )
        text = start + _REFERENCE.sub(partial(_renumbered, problems, own, doubts), body)
        if own and text != start + body:
            cell.metadata.references_as_written = _references(notebooks.visible(body))
        if not own:
            text = text if has_investigation else _without_investigation(text)
            cell.source = stated_marks.with_total(text, counted, problems)
        elif notebooks.is_answer(cell):
            cell.source = text
        else:
            cell.source = stated_marks.with_marks(text, own)
            for mention in stated_marks.other_mentions(text) if cell.source != text else []:
                doubts.append(f'says "{mention}", and its marks have changed')
        where = f"Problem {number}" if own else "The text outside the problems"
        name = notebooks.grade_id(cell) or cell.id
        yield from (f"{where} (cell {name}) {doubt}" for doubt in doubts)


def _without_investigation(text: str) -> str:
    for said, instead in _OF_AN_INVESTIGATION.items():
        text = text.replace(said, instead)
    return text


def _renumbered(
    problems: list[Numbered], own: Numbered | None, doubts: list[str], found: re.Match[str]
) -> str:
    written = _numbers(found, problems)
    meant = [_meant(number, problems, own) for number in written]
    for number in written:
        if sum(each.number == number for each in problems) > 1 and not found["onwards"]:
            doubts.append(f'says "{found[0]}", and several headings have the number {number}')
    now = sorted(problems.index(each) + 1 for each in meant if each)
    is_to_the_end = bool(now) and now == list(range(now[0], len(problems) + 1))
    if found["onwards"]:
        text = f"from problem {now[0]} on" if is_to_the_end else f"in {_listed(now)}"
    elif now == written:
        return found[0]
    else:
        text = _listed(now, "or" if " or " in found[0] else "and")
        if None in meant and (own or len(now) < 2):
            text = f"{text} and {_GONE}" if now else text
            doubts.append(f'says "{found[0]}", but the set no longer has such a problem')
    return text[0].upper() + text[1:] if found[0][0].isupper() else text


def _references(text: str) -> list[str]:
    return [found[0] for found in _REFERENCE.finditer(text)]


def _numbers(found: re.Match[str], problems: Sequence[Numbered]) -> list[int]:
    """Those that a reference covers."""
    if found["onwards"]:
        return sorted({each.number for each in problems if each.number >= int(found["onwards"])})
    spans = re.findall(r"(\d+)(?:(?: to |[–-])(\d{1,3}))?", found[0])
    return [number for low, high in spans for number in range(int(low), int(high or low) + 1)]


def _meant(number: int, problems: Sequence[Numbered], own: Numbered | None) -> Numbered | None:
    candidates = [own, *problems] if own else problems
    return next((each for each in candidates if each.number == number), None)


def _listed(numbers: list[int], conjunction: str = "and") -> str:
    if len(numbers) < 2:
        return f"problem {numbers[0]}" if numbers else _GONE
    *first, last = numbers
    if len(first) > 1 and last - first[0] == len(first) and conjunction == "and":
        return f"problems {first[0]} to {last}"
    return f"problems {', '.join(map(str, first))} {conjunction} {last}"


def lasting(cells: Sequence[NotebookNode]) -> list[NotebookNode]:
    """Copies without what is restated, by which to tell whether a question has really changed.

    Within a problem, references to others count as the author wrote them.
    """
    problems, copies = numbered_problems(cells), []
    for place, cell in enumerate(cells):
        text, own = (
            book_links.without_links(notebooks.visible(cell.source)),
            problem_at(place, problems),
        )
        if problems and cell.cell_type != "markdown":
            text = _CHECK.sub("", text)
        elif own:
            text = HEADING.sub(r"\g<level> \g<title>", text)
            written = cell.metadata.get("references_as_written") or _references(text)
            text = " ".join([stated_marks.without_marks(_RESTATED.sub("", text)), *written])
        elif problems:
            text = stated_marks.without_marks(_RESTATED.sub("", _without_investigation(text)))
        copies.append(NotebookNode(cell, source=text))
    return copies
