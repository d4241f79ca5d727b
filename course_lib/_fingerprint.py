"""Telling whether results that were saved earlier came from this very library."""

import hashlib
from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

#: What only teaching and the book's build use. All else may be used by an answer, a test or a page.
_TOOLS = ("cli", "publishing", "teaching", "_template", "_workspace.py")
#: The tools that turn a submitted notebook into marks.
GRADER = (
    "_workspace.py",
    "publishing/__init__.py",
    "publishing/contents.py",
    "teaching/attachments.py",
    "teaching/course.py",
    "teaching/files.py",
    "teaching/headings.py",
    "teaching/names.py",
    "teaching/times.py",
    "teaching/nbgrader_internals",
    "teaching/notebooks.py",
    "teaching/packed_checks.py",
    "teaching/gradebook/basis.py",
    "teaching/gradebook/graded_copies.py",
    "teaching/gradebook/marks.py",
    "teaching/gradebook/own_cells.py",
    "teaching/gradebook/records.py",
    "teaching/intake/submitted.py",
    "teaching/grading",
    "teaching/sets",
)


def library_fingerprint(tools: Sequence[str]) -> str:
    """Changes with NumPy, SciPy, Matplotlib, the library proper, and the named `tools`.

    The library proper is the mathematics, the data, the plots and the checks. A tool is a file or
    a folder, named from the top of the package.
    """
    digest = hashlib.sha256(" ".join(map(version, ["numpy", "scipy", "matplotlib"])).encode())
    for name, path in covered_files(tools).items():
        digest.update(name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def covered_files(tools: Sequence[str]) -> dict[str, Path]:
    """The files that the fingerprint reads, in order, by their names within the package."""
    package = Path(str(files("course_lib")))
    proper = [path for path in package.iterdir() if path.name not in _TOOLS]
    tops = [*proper, *(package / tool for tool in tools)]
    paths = sorted({path for top in tops for path in [top, *top.rglob("*")] if path.is_file()})
    names = (path.relative_to(package) for path in paths)
    return {name.as_posix(): package / name for name in names if "__pycache__" not in name.parts}
