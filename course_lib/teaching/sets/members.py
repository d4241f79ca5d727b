"""Which of the notebooks in a set's folder belong to the set."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.names import natural_order

_WORD_FOR_A_COPY = r"copy ?\d*|checkpoint|backup|bak|old|orig(inal)?|draft|solutions?|answers"


@dataclass(frozen=True)
class Members:
    """Notebooks go by their file's name without `.ipynb`, which is their *stem*."""

    notebooks: dict[str, NotebookNode]
    copies: dict[str, str]  # the stem of each copy, and that of its original


def notebook_files(folder: Path) -> list[Path]:
    """In the order in which a person would number them: 2 before 10."""
    found = (path for path in folder.glob("[!.]*.ipynb") if path.is_file())
    return sorted(found, key=lambda path: natural_order(path.stem))


def members(name: str, contents: Mapping[str, bytes]) -> Members:
    """Those with nbgrader cells, copies aside. `contents` are those of the folder, by stem."""
    found = {}
    for stem, content in contents.items():
        try:
            notebook = notebooks.parse_notebook(content, f"{stem}.ipynb")
        except CourseError:
            # To pass over a damaged notebook of the set would take its marks out of the total.
            is_stray = name in contents and stem != name and b'"nbgrader"' not in content
            if not is_stray:
                raise
        else:
            if any(map(notebooks.is_labelled, notebook.cells)):
                found[stem] = notebook
    if not found and name in contents:
        found[name] = notebooks.parse_notebook(contents[name], f"{name}.ipynb")
    if not found:
        raise CourseError(f"no notebook of {name} has nbgrader cells, such as answers or tests")
    copies = _copies(name, found)
    return Members({stem: found[stem] for stem in found if stem not in copies}, copies)


def _copies(name: str, found: Mapping[str, NotebookNode]) -> dict[str, str]:
    copies = {stem: other for stem in found for other in found if _is_named_after(stem, other)}
    rest = [stem for stem in found if stem not in copies]
    for stem in rest:
        for other in rest:
            if stem in (name, other) or not _repeats(found[stem], found[other]):
                continue
            if other != name and _repeats(found[other], found[stem]):
                raise CourseError(
                    f"{stem}.ipynb and {other}.ipynb have much the same cells, so one is a copy; "
                    f"move it out of the folder of {name}"
                )
            copies[stem] = other
    return copies


def _is_named_after(stem: str, original: str) -> bool:
    """As in "ps1-Copy1", "ps1 (2)", "ps1_old" and "Copy of ps1"."""
    base = re.escape(original)
    pattern = rf"{base}([ ._-]+({_WORD_FOR_A_COPY})| ?\(\d+\))+|copy of {base}"
    return bool(re.fullmatch(pattern, stem, re.IGNORECASE))


def _repeats(notebook: NotebookNode, other: NotebookNode) -> bool:
    """Whether most of its code problems, or failing those of its cells, are the other's too."""
    problems = [
        cell
        for cell in notebook.cells
        if cell.cell_type == "code" and (notebooks.is_answer(cell) or notebooks.is_test(cell))
    ]
    own = set(map(_identity, problems or notebook.cells))
    return len(own & set(map(_identity, other.cells))) > len(own) / 2


def _identity(cell: NotebookNode) -> tuple[str | None, str]:
    return notebooks.grade_id(cell), cell.source
