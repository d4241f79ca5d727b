"""Reading a rubric as an author writes it: notes for the marker, and tables of items."""

import re
from dataclasses import dataclass
from itertools import groupby

_HEADING = re.compile(r"(?im)^[ \t#]*(?:\*\*Rubric[:.]?\*\*:?|Rubric:|Rubric[ \t]*$)")
_SCHEME = re.compile(r"(?ms)^[^\n]*BEGIN MARK SCHEME[^\n]*\n?(.*?)^[^\n]*END MARK SCHEME[^\n]*$")
_DELIMITER = re.compile(r"(?m)^.*(?:BEGIN|END) (?:SOLUTION|HIDDEN TESTS).*\n?")
_SOLUTIONS_END = re.compile(r"(?m)^.*END SOLUTION")
_RULE = re.compile(r"[\s|:]*-[\s|:-]*")  # the line below a table's header
# A bar within a formula or within code does not end a column.
_COLUMN = re.compile(r"((?:\\.|\$[^\s$](?:[^$]*[^\s$])?\$(?!\d)|`[^`]*`|[^|])*)\|")
_MARKS = re.compile(r"\+?(\d+(?:[.,]\d+)?)? ?(?:([½¼¾])|(\d)/([1-9]))? ?(?:marks?|points?|pts?)?")
_FRACTIONS = {"½": 0.5, "¼": 0.25, "¾": 0.75}
_MARKS_HEADERS = ("marks", "mark", "points", "point", "pts")


@dataclass(frozen=True)
class Item:
    """One thing that earns marks. `text` is a line of Markdown."""

    text: str
    marks: float


@dataclass(frozen=True)
class RubricText:
    """`items` come with the grade id of their cell, or with "" for the rubric's own."""

    whole: str
    notes: str  # all but the tables that gave items
    items: list[tuple[str, Item]]

    @property
    def has_unread_table(self) -> bool:
        return any("|" in line and _RULE.fullmatch(line) for line in self.notes.split("\n"))


def split(source: str, is_code: bool) -> tuple[str, RubricText]:
    """A cell's text without its delimiters and its rubric, and the rubric."""
    pieces = _SCHEME.findall(source)
    source = _SCHEME.sub("", source)
    if heading := _HEADING.search(source):
        closing = _SOLUTIONS_END.search(source, heading.end())
        end = closing.start() if closing else len(source)
        pieces.append(source[heading.end() : end])
        source = source[: heading.start()] + source[end:]
    whole = "\n\n".join(pieces)
    if is_code:
        whole = re.sub(r"(?m)^[ \t]*# ?", "", whole)
    return _DELIMITER.sub("", source).strip("\n"), _read(_HEADING.sub("", whole).strip())


def _read(whole: str) -> RubricText:
    notes, items = [], []
    for is_table, block in groupby(whole.split("\n"), key=lambda line: line.lstrip()[:1] == "|"):
        lines = list(block)
        found = _table_items(lines) if is_table else []
        items += found
        if not found:
            notes += lines
    return RubricText(whole, "\n".join(notes).strip(), items)


def _table_items(lines: list[str]) -> list[tuple[str, Item]]:
    """None at all unless every row is understood."""
    if len(lines) < 3 or not _RULE.fullmatch(lines[1]):
        return []
    header = [title.strip("*").lower() for title in _columns(lines[0])]
    items = []
    for row in map(_columns, lines[2:]):
        if len(row) != len(header):
            return []
        if row[0].strip("*").lower() == "total":
            continue
        if not (found := _row_items(header, row)):
            return []
        items += found
    return items


def _row_items(header: list[str], row: list[str]) -> list[tuple[str, Item]]:
    """Marks are in a column of their own, or else in the headers, as in `part | 1 mark`."""
    cell, words, marks, priced = "", [], None, []
    for title, text in zip(header, row):
        if title == "cell":
            cell = text.strip("`")
        elif title in _MARKS_HEADERS:
            marks = _number(text)
        elif worth := _number(title):
            priced.append((text, worth))
        else:
            words.append(text)
    label = " ".join(filter(None, words))
    if marks is not None and label and not priced:
        return [(cell, Item(label, marks))]
    return [(cell, Item(f"{label} {text}".strip(), worth)) for text, worth in priced if text]


def _columns(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [column.strip() for column in _COLUMN.findall(inner + "|")]


def _number(text: str) -> float | None:
    """Of marks such as 1, 0.5, 1½, 1/2 or "2 marks"."""
    found = _MARKS.fullmatch(text.strip("*").lower())
    if not found or not any(found.groups()):
        return None
    whole, sign, above, below = found.groups()
    fraction = int(above) / int(below) if above else _FRACTIONS.get(sign, 0)
    return float((whole or "0").replace(",", ".")) + fraction
