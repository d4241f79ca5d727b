"""Choosing the notebooks to grade among the files of an upload."""

from pathlib import Path

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.gradescope.packed_set import PackedSet
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.intake.submitted import locate


def locate_work(folder: Path, packed: PackedSet) -> tuple[dict[str, Path], list[str]]:
    """As `locate`, but a notebook gives way to a copy that has all its answers and more.

    If each has answers of its own, the one with the set's name is graded, and a remark says so.
    """
    paths, remarks = locate(folder, packed)
    found = (path for path in sorted(folder.rglob("*.ipynb")) if not path.is_symlink())
    others = [
        path
        for path in found
        if path not in paths.values()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    for stem, named in paths.items() if others else []:
        if (answers := _answers(named, packed.forms[stem])) is None:
            continue
        copies = (path for path in others if _is_copy_of(stem, path, packed))
        versions = {path: _answers(path, packed.forms[stem]) or {} for path in copies}
        fuller = {path: theirs for path, theirs in versions.items() if theirs.keys() - answers}
        if not fuller:
            continue
        best = max(fuller, key=lambda path: len(fuller[path]))
        copy = repr(best.relative_to(folder).as_posix())
        if not all(each.items() <= fuller[best].items() for each in [answers, *fuller.values()]):
            remarks.append(
                f"{copy} answers problems that {named.name} leaves blank, and those answers earn "
                "nothing. Put all your work in one notebook, and upload again."
            )
            continue
        paths[stem] = best
        remarks = [remark for remark in remarks if not remark.startswith(f"Graded {named.name},")]
        remarks.append(f"Graded {copy}, since it has more answers than {named.name}.")
    return paths, remarks


def _is_copy_of(stem: str, path: Path, packed: PackedSet) -> bool:
    if len(packed.stems) == 1:
        return True
    return packed.recogniser.stem_of(path.name, notebooks.read_bytes(path)) == stem


def _answers(path: Path, form: NotebookNode) -> dict[str, str] | None:
    """Those that are not blank, by grade id. None if it is not a version of this notebook."""
    try:
        rebuilt = rebuild(notebooks.read_notebook(path), form, quote_strays=False)
    except CourseError:
        return None
    return {
        cell.metadata.nbgrader.grade_id: cell.source.strip()
        for cell in filter(notebooks.is_answer, rebuilt.cells)
        if not nbgrader_internals.is_as_released(cell)
    }
