"""A blank that is marked by hand counts 0 with no marker, unless its answer may be elsewhere."""

import ast
import re
from collections.abc import Iterator

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import pictures
from course_lib.teaching.grading.added import is_added
from course_lib.teaching.grading.carried import is_notice
from course_lib.teaching.grading.draft import Draft, shown
from course_lib.teaching.grading.matching import is_marked_by_hand
from course_lib.teaching.grading.questions import what_is_asked
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.grading.statements import statements

_INTRODUCTION = "This cell was left blank. Elsewhere, the notebook has:"
_POINTER = "This cell was left blank. Its problem has work in other cells."
#: In Chinese and Japanese, which have no spaces, each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|(?<![\w.'])[^\W\d_]+(?![\w(\[])")
_MOST_CHARACTERS = 20_000
_SHORTEST_SENTENCE = 5  # words


def show_in_blanks(draft: Draft) -> None:
    """Quote the student's stray cells in each such blank, which then awaits a marker."""
    matching, all_strays = draft.matching, _strays(draft)
    for name, blank in matching.ours.items():
        if not is_marked_by_hand(blank) or name in draft.texts:
            continue
        nearer = [*_in_removed_cells_below(draft, name), *_naming_its_problem(draft, blank)]
        candidates = sorted({*all_strays, *nearer})
        strays = [i for i in candidates if blank.cell_type == "code" or _has_words(draft, i)]
        if not strays:
            continue
        quoted = "\n\n".join(pictures.without_data(matching.addition(i)) for i in strays)
        text = f"{_INTRODUCTION}\n\n{quoted[:_MOST_CHARACTERS]}"
        draft.notes.append(f"The answer {name!r} is blank, but may be elsewhere in the notebook.")
        if blank.cell_type == "code":
            comments = (f"# {line}" for line in text.splitlines())
            draft.texts[name] = "\n".join([blank.source, *comments])
        else:
            draft.texts[name] = shown(text)
            draft.pictures[name] = [each for i in strays for each in matching.theirs[i].pictures]


def point_to_other_cells(draft: Draft) -> None:
    """A blank awaits a marker, too, if its problem has prose, or work that has no marks or test."""
    cells = draft.cells()
    every = what_is_asked(cells)
    tested = {asked.blank for asked in every if notebooks.is_test(cells[asked.place])}
    for asked in every:
        blank, name = cells[asked.place], cells[asked.place].metadata.nbgrader.grade_id
        if not is_marked_by_hand(blank) or name in draft.texts:
            continue
        span = problem_span(cells, asked.place)
        problem = [cells[at] for at in span if at not in tested]
        unmarked = {
            notebooks.grade_id(cell)
            for cell in problem
            if notebooks.is_answer(cell) and not notebooks.is_marked(cell)
        }
        # A cell above the first answer only leads up to it, and `_strays` has those below.
        start = next((at for at in span if notebooks.is_answer(cells[at])), span.start)
        added = problem if unmarked else cells[start : asked.place]
        has_work = unmarked & draft.texts.keys() or any(map(is_added, added))
        if has_work or any(_has_prose(cells[at], draft) for at in span):
            draft.notes.append(f"The answer {name!r} is blank, but its problem has other work.")
            is_code = blank.cell_type == "code"
            draft.texts[name] = f"{blank.source}\n# {_POINTER}" if is_code else shown(_POINTER)


def _has_prose(cell: NotebookNode, draft: Draft) -> bool:
    """Whether it is a written answer, or code with a sentence of theirs in comments or a string."""
    if not notebooks.is_answer(cell):
        return False
    blank = draft.matching.ours[cell.metadata.nbgrader.grade_id].source
    if cell.cell_type != "code":
        return cell.source != blank
    given = {line.strip() for text in _texts(blank) for line in text.split("\n")}
    for text in _texts(cell.source):
        theirs = " ".join(line for line in text.split("\n") if line.strip() not in given)
        if len(_WORD.findall(theirs)) >= _SHORTEST_SENTENCE:
            return True
    return False


def _texts(code: str) -> Iterator[str]:
    """Its runs of comments, and its strings."""
    yield from (run.replace("#", " ") for run in re.findall(r"#.*(?:\n[ \t]*#.*)*", code))
    for node in (node for statement in statements(code) for node in ast.walk(statement)):
        if isinstance(node, ast.JoinedStr):
            yield " ".join(
                str(each.value) for each in node.values if isinstance(each, ast.Constant)
            )
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def _strays(draft: Draft) -> list[int]:
    """Their prose outside any answer's cell, and their own code below the last test."""
    matching = draft.matching
    ours: list[NotebookNode | None] = [matching.ours.get(role or "") for role in matching.roles]
    last_test = max((i for i, c in enumerate(ours) if c and notebooks.is_test(c)), default=-1)
    strays = []
    for i, (cell, our_cell) in enumerate(zip(matching.theirs, ours)):
        if i in draft.retired or is_notice(cell) or not matching.addition(i):
            continue
        is_answer = our_cell and notebooks.is_answer(our_cell)
        if not is_answer and (cell.cell_type != "code" or i > last_test):
            strays.append(i)
    return strays


def _in_removed_cells_below(draft: Draft, answer: str) -> Iterator[int]:
    """What they wrote in cells of its problem that the set no longer has, as after a merger."""
    matching = draft.matching
    last = max(matching.versions(answer), default=len(matching.theirs))
    for i in range(last + 1, len(matching.theirs)):
        if matching.roles[i] or matching.theirs[i].get("ends_a_problem"):
            break
        if i in draft.retired and matching.addition(i):
            yield i


def _naming_its_problem(draft: Draft, blank: NotebookNode) -> list[int]:
    """Their other written answers that say "Problem 7" or "Q7", if that is the blank's number."""
    if not (number := re.search(r"\d+", blank.metadata.get("heading", ""))):
        return []
    mention = re.compile(rf"(?im)(\b(problem|question|exercise|task|q) ?|^#+ +){number[0]}(?!\d)")
    matching = draft.matching
    written = (
        n for n, c in matching.ours.items() if notebooks.is_answer(c) and c.cell_type != "code"
    )
    versions = (i for name in written for i in matching.versions(name))
    return [i for i in versions if mention.search(matching.addition(i))]


def _has_words(draft: Draft, i: int) -> bool:
    """Whether the student's cell `i` may hold a written answer. Bare code cannot."""
    source = draft.matching.addition(i)
    if draft.matching.theirs[i].cell_type != "code" or re.search(r"[#'\"]", source):
        return True
    try:
        ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True
    return False
