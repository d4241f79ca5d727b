"""Which of a notebook's cells put the question that each mark is for."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from nbformat import NotebookNode

from course_lib.teaching import files, notebooks
from course_lib.teaching.headings import headings
from course_lib.teaching.sets.restating import lasting

NUMBER = re.compile(r"(?i)#+ +((problem|question|exercise|task) +\d+[.:)]?|\d+[.:)])(?!\S)")
PREAMBLE = re.compile(r"(?i)\s*#+ +(errat(um|a)|corrections?|introduction|instructions)\b")
_LABEL = re.compile(r"(?i)\s*.*\b(answers?|response|solution|hints?|below|here)\b")
PICTURE = re.compile(r"""(?:!\[[^\]]*\]\(|<img [^>]*?src=["'])([^\s"')]+)""")
_LONGEST_LABEL = 6  # words


@dataclass(frozen=True)
class Asked:
    """A cell that carries marks, and the set's cells that lead up to it, all by position."""

    place: int
    text: list[int]  # the prose and the given code of its problem so far
    nearest: list[int]  # the end of `text`: from the last heading, or else since the last marks
    blank: int | None  # the last answer or task, which may be the cell itself
    first: int  # of the cells that are marked together with it, as no prose parts them


def what_is_asked(cells: Sequence[NotebookNode]) -> list[Asked]:
    """In a solution, a blank or a graded copy.

    After an answer, the next heading opens another problem; with no headings, any prose does. A
    subheading keeps the text above it, unless that is under the notebook's title.
    """
    found = []
    sections: dict[int, list[int]] = {0: []}  # by the depth of the heading; 0 is for none
    nearest: list[int] = []
    blank, first, is_answered = None, None, False
    for place, cell in enumerate(cells):
        if is_text(cell):
            if cell.cell_type != "code":
                depth = _depth(cell)
                if is_answered and (depth or max(sections) == 0):
                    sections = {d: text for d, text in sections.items() if 1 < d < depth}
                    nearest, is_answered = [], False
                if depth > max(sections, default=-1):
                    sections[depth] = []
                if is_heading(cell):
                    nearest = []
                first = None
            sections[max(sections)].append(place)
            nearest.append(place)
        if notebooks.is_answer(cell) or notebooks.is_task(cell):
            blank, is_answered = place, True
        if notebooks.is_marked(cell):
            if first is None or notebooks.is_test(cell):
                first = place
            text = [each for section in sections.values() for each in section]
            found.append(Asked(place, text, nearest, blank, first))
            nearest, is_answered = [], True
            if not notebooks.is_answer(cell):
                first = None
    return found


def is_text(cell: NotebookNode) -> bool:
    """Whether it is the set's prose, or code that the set gives."""
    return not notebooks.is_by_student(cell) and not notebooks.is_test(cell)


def is_heading(cell: NotebookNode) -> bool:
    """Whether it is one of the set's cells, and begins with a heading."""
    is_prose = cell.cell_type == "markdown" and is_text(cell)
    return is_prose and bool(re.match(r"\s*#+ ", cell.source))


def questions(form: NotebookNode) -> dict[str, str]:
    """A digest of the own question and the blank of each cell that carries marks, by grade id."""
    cells, texts, found = form.cells, lasting(form.cells), {}
    for asked in what_is_asked(cells):
        own = (texts[place] for place in own_question(cells, asked))
        prose = [NotebookNode(cell, source=_without_numbers(cell.source)) for cell in own]
        blank = [] if asked.blank is None else [texts[asked.blank]]
        words = (word for cell in [*prose, *blank] for word in visible_words(cell))
        found[cells[asked.place].metadata.nbgrader.grade_id] = digest(words)
    return found


def pictures_shown(markdown: str) -> set[str]:
    """Their paths."""
    return {unquote(found[1]).removeprefix("./") for found in PICTURE.finditer(markdown)}


def maybe_its_question(cells: Sequence[NotebookNode], asked: Asked) -> list[int]:
    """All but the tests above a problem, unless it is stated under its own heading."""
    if _is_under_its_own_heading(cells, own_question(cells, asked)):
        return []
    return [place for place in range(asked.place) if not notebooks.is_test(cells[place])]


def _is_under_its_own_heading(cells: Sequence[NotebookNode], own: list[int]) -> bool:
    """Whether a problem's heading opens this text, which is more than "Your answer here"."""
    if not own or not _depth(heading := cells[own[0]]):
        return False
    # Unless it is numbered, a heading such as "Write-up" may have its question above it.
    above = [cell for cell in cells[: own[0]] if notebooks.is_marked(cell) or is_prose(cell)]
    follows_another = bool(above) and notebooks.is_marked(above[-1])
    title = heading.source.strip().partition("\n")[0]
    recurs = sum(cell.source.strip().partition("\n")[0] == title for cell in cells) > 1
    if recurs and not follows_another and not _is_numbered(heading):
        return False
    is_a_title = not _LABEL.match(heading.source) and not PREAMBLE.match(heading.source)
    if not _opens_a_problem(cells, own[0]) and not (follows_another and is_a_title):
        return False
    titles = {each[0].strip() for place in own for each in headings(cells[place].source)}
    lines = (line.strip() for place in own for line in cells[place].source.splitlines())
    prose = (line for line in lines if line and line not in titles)
    return any(len(line.split()) > _LONGEST_LABEL or not _LABEL.match(line) for line in prose)


def own_question(cells: Sequence[NotebookNode], asked: Asked) -> list[int]:
    """Its prose, less what is plainly the introduction, an erratum or another problem.

    Text that may be the question is kept, since a replaced question must not go unnoticed.
    """
    prose = [place for place in asked.text if cells[place].cell_type != "code"]
    if not prose:
        return []
    answers = [p for p in range(prose[-1]) if notebooks.is_answer(cells[p])]
    latest = [p for p in range(max(answers, default=0), prose[-1] + 1) if is_prose(cells[p])]
    headed = [place for place in prose if _depth(cells[place]) and not _is_title(cells, place)]
    if not headed:  # any prose after an answer opens a problem, unless it only labels a blank
        is_label = all(_LABEL.match(cells[place].source) for place in latest)
        return prose if is_label else [place for place in prose if place in latest]
    if numbered := [place for place in headed if _is_numbered(cells[place])]:
        depth = _depth(cells[numbered[0]])  # a section that it is part of may state the problem
        headed = [p for p in headed if p >= numbered[0] or 1 < _depth(cells[p]) < depth]
    first = next((p for p in headed if not PREAMBLE.match(cells[p].source)), headed[0])
    if _opens_a_problem(cells, first):
        return prose[prose.index(first) :]
    return sorted({*prose, *latest}) if _LABEL.match(cells[first].source) else prose


def is_prose(cell: NotebookNode) -> bool:
    """Whether it is the set's."""
    return is_text(cell) and cell.cell_type != "code"


def _depth(cell: NotebookNode) -> int:
    """That of its first heading, or 0."""
    found = headings(cell.source) if is_prose(cell) else []
    return len(found[0]["hashes"]) if found else 0


def _is_numbered(cell: NotebookNode) -> bool:
    return any(NUMBER.match(each["line"]) for each in headings(cell.source))


def _without_numbers(text: str) -> str:
    for each in reversed(headings(text)):
        if number := NUMBER.match(text, each.start("line")):
            text = f"{text[: number.start()]}#{text[number.end() :]}"
    return text


def _is_title(cells: Sequence[NotebookNode], place: int) -> bool:
    """Whether it has the notebook's one top heading, and no problem's."""
    tops = [p for p, c in enumerate(cells) if _depth(c) == 1 and not PREAMBLE.match(c.source)]
    cell = cells[place]
    return tops == [place] and len(headings(cell.source)) == 1 and not _is_numbered(cell)


def _opens_a_problem(cells: Sequence[NotebookNode], place: int) -> bool:
    """Whether the heading is numbered, or another problem has one of its depth."""
    if _is_numbered(cells[place]):
        return True
    if _LABEL.match(cells[place].source) or PREAMBLE.match(cells[place].source):
        return False
    return any(
        _depth(cell) == _depth(cells[place])
        and not PREAMBLE.match(cell.source)
        and any(map(notebooks.is_marked, cells[min(place, other) : max(place, other)]))
        for other, cell in enumerate(cells)
    )


def visible_words(cell: NotebookNode) -> list[str]:
    """Those that students see, and a digest of each picture that is attached among them."""
    text, attached = notebooks.visible(cell.source), cell.get("attachments") or {}
    shown = (attached[name] for name in sorted(attached) if name in unquote(text))
    has_code = cell.cell_type == "code" or re.search(r"```|~~~|\n\n(    |\t)", text)
    words = indented_words(text) if has_code else text.split()
    return [*words, *(digest([json.dumps(each, sort_keys=True)]) for each in shown)]


def indented_words(text: str) -> list[str]:
    """The first word of a line keeps its indentation, on which the meaning of code depends."""
    return re.findall(r"(?m)^[ \t]+\S+|\S+", text.strip())


def digest(words: Iterable[str]) -> str:
    return files.digest(" ".join(words).encode())
