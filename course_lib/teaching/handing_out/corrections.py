"""Bringing a student's notebook up to a set's newest edition, in place and with a backup."""

import glob
import json
from contextlib import suppress
from datetime import date
from pathlib import Path

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.handing_out import editions
from course_lib.teaching.handing_out.carrying import carry, combine
from course_lib.teaching.handing_out.given import back_up
from course_lib.teaching.handing_out.notice import changes, notice
from course_lib.teaching.handing_out.work import Work
from course_lib.teaching.sets.manifest import Manifest


def correct(mine: Path, blanks: dict[str, bytes], given: str | None) -> bool:
    """Carry the work in `mine` into the last of `blanks`, which are by edition, the oldest first.

    `given` is the edition that it was last brought up to. Returns whether it is now up to date.
    """
    shown = Path(*mine.parts[-3:])
    try:
        backups = _correct(mine, blanks, given)
    except (CourseError, OSError) as error:
        print(
            f"{shown} could not be brought up to date: {error}\n"
            "Your work is as you left it. For a blank copy, rename the file and start again."
        )
        return False
    if backups:
        print(
            f"{mine.stem} has been corrected. {shown} holds your work, and says what changed.\n"
            "If it is open in JupyterLab, choose File > Reload Notebook from Disk."
        )
    return True


def _correct(mine: Path, blanks: dict[str, bytes], given: str | None) -> list[Path]:
    """Returns the backups that it made, which is none if there was no work to carry."""
    # The first release put each correction beside the notebook, and said to hand that in.
    pattern = f"{glob.escape(mine.stem)}-corrected-????-??-??-*.ipynb"
    ages = {f"{mine.stem}-corrected-{edition}": age for age, edition in enumerate(blanks)}
    beside = sorted(mine.parent.glob(pattern), key=lambda path: (ages.get(path.stem, -1), path))
    contents = {path: path.read_bytes() for path in [*reversed(beside), mine]}

    known = _read_blanks(blanks, mine.name)
    *_, new = known.values()
    new_cells = editions.by_name(new)
    olds, works, unreadable, through = {}, {}, {}, set()
    for path, content in contents.items():
        try:
            notebook = notebooks.parse_notebook(content, path.name)
            if given is None and mine.with_name(".handout").exists():
                known = _with_lost_blank(known, notebook, path.name)
            blank = _blank_of(notebook, known, given)
            old = editions.by_new_name(blank, new_cells)
            works[path.name], olds[path] = Work.of(notebook, old, new_cells), old
            through |= editions.worked_in(notebook, blank)
        except CourseError as error:
            unreadable[path] = error
    if not works:
        raise unreadable[mine]
    *_, oldest = olds.values()
    if not beside and editions.same_edition(oldest, new_cells):
        return []
    if not beside and contents[mine] in blanks.values() and not works[mine.name].answers:
        files.write(mine, list(blanks.values())[-1])
        print(f"New: {Path(*mine.parts[-3:])}")
        return []

    backups = {path: back_up(path.parent, path.name, content) for path, content in contents.items()}
    work, set_aside = combine(works)
    manifest = Manifest.in_notebook(list(blanks.values())[-1])
    others = [stem for stem in manifest.notebooks if stem != mine.stem] if manifest else []
    paragraphs = [_summary(mine, list(backups.values())), *changes(oldest, new_cells, others)]
    if set_aside:
        paragraphs.append(
            "Your files had different answers to a problem. The one from the last `corrected` "
            "file counts, and the other is kept as text, headed *Your other answer*."
        )
    paragraphs += [f"Nothing could be read from `{path.name}`." for path in unreadable]
    first, *_ = olds.values()
    reorder = [name for name in first if name in new_cells] != [n for n in new_cells if n in first]
    carried = carry(work, set_aside, new, notice(paragraphs), reorder=reorder, through=through)

    if any(path.read_bytes() != content for path, content in contents.items()):
        raise CourseError("it was saved just now; close it in JupyterLab")
    files.write(mine, json.dumps(carried, indent=1).encode() + b"\n")
    for path in beside:
        path.unlink()
    return list(backups.values())


def _read_blanks(blanks: dict[str, bytes], name: str) -> dict[str, NotebookNode]:
    """An earlier edition that was damaged is passed over."""
    *earlier, newest = blanks
    known = {}
    for edition in earlier:
        with suppress(CourseError):
            known[edition] = editions.read_blank(blanks[edition], name)
    new = editions.read_blank(blanks[newest], f"handouts/{newest}'s {name}")
    for old in known.values():
        editions.clear_answers(old, new)
    return known | {newest: new}


def _with_lost_blank(
    known: dict[str, NotebookNode], notebook: NotebookNode, label: str
) -> dict[str, NotebookNode]:
    """The first release kept no blanks in exercises/, which may have been copied here alone."""
    released = editions.checksums(cell for blank in known.values() for cell in blank.cells)
    if editions.checksums(notebook.cells) <= released:
        return known
    *_, new = known.values()
    return {label: editions.recover_blank(notebook, new)} | known


def _blank_of(
    notebook: NotebookNode, known: dict[str, NotebookNode], given: str | None
) -> NotebookNode:
    """The blank that `notebook` began as. If it does not show which, the one last given."""
    return known[max(known, key=lambda e: (editions.likeness(known[e], notebook), e == given))]


def _summary(mine: Path, backups: list[Path]) -> str:
    kept = " and ".join(f"`backups/{backup.name}`" for backup in backups)
    return (
        f"Your work was carried into this edition on {date.today()}. "
        f"Go on working here, and hand in this file, `{mine.name}`. "
        f"What you had before is kept in {kept}. You may delete this cell."
    )
