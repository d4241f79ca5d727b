"""The one zip that students get."""

import json
import tomllib
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import metadata, resources
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from course_lib import __version__
from course_lib.publishing.title import ORIGINAL, course_title, folder_name, retitled
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.handing_out.release import handout
from course_lib.teaching.handing_out.start import EDITION_NAME, ORIGINALS, SETS
from course_lib.teaching.handing_out.template import PACKED, files_under, template_root

_PROJECT = "bayesian-learning-course"
_FOR_THE_BOOK = ("jupyter-book", "sphinx")
_PYPROJECT = """\
[build-system]
requires = ["hatchling>=1.27"]
build-backend = "hatchling.build"

[project]
name = "{name}"
version = "{version}"
requires-python = "{python}"
dependencies = {dependencies}
scripts.course = "course_lib.cli:main"

[tool.hatch.build.targets.wheel]
packages = ["course_lib"]

[tool.hatch.build.targets.wheel.shared-data]
"course_lib/publishing/course_book.json" = "etc/jupyter/jupyter_server_config.d/course_book.json"
"""


def bundle(course: Course, names: list[str], book: Callable[[], Path], path: Path) -> None:
    """Write the sets `names`, the library, and the book in the folder that `book` builds."""
    for name in names:
        course.require_set(name)
    title = course_title(course.root)
    with files.new_zip(path, "bundle") as archive:
        # From the source, since someone may have tried answers out in exercises/.
        sets = {
            f"{name}/{path}": content
            for name in names
            for path, content in handout(course, name).items()
        }
        readme = Path(__file__).with_name("for-students.md").read_text(encoding="utf-8")
        project = _project() | {"README.md": retitled(readme, title).encode()}
        contents = project | _copy(book(), "book")
        # No other bundle has this folder, so unzipping one overwrites no notebook, even that of
        # a student who works in the handout itself. Its name says which bundle is the newer.
        edition = datetime.now(UTC).strftime(EDITION_NAME)
        contents |= {f"handouts/{edition}/{inner}": content for inner, content in sets.items()}
        originals = project | {SETS + inner: content for inner, content in sets.items()}
        contents[f"handouts/{edition}/{ORIGINALS}"] = _zipped(originals)
        contents["handouts/latest.txt"] = edition.encode()
        for inner, content in contents.items():
            archive.writestr(f"{folder_name(title)}/{inner}", content)


def note_folder(course: Course) -> str:
    """Record the folder that bundles now make. Returns what to tell students if it has changed."""
    record, now = course.root / ".course" / "bundle-folder", folder_name(course_title(course.root))
    # The first release kept no record, and had one name for every course.
    before = folder_name(ORIGINAL) if any(course.folder("submitted").glob("*/*")) else now
    if record.exists():
        before = record.read_text(encoding="utf-8")
    files.write(record, now.encode())
    if before == now:
        return ""
    return (
        f"With its new title, the bundle unzips to {now}/. Students who have an earlier one should "
        f"first rename their {before}/ to that, so that their work is carried over."
    )


def _project() -> dict[str, bytes]:
    """The library, and what it takes to install and start it."""
    return library() | {"start.py": Path(__file__).with_name("start.py").read_bytes()}


def library() -> dict[str, bytes]:
    """The installed package as a project for pip, without the book and the sets."""
    about, package = metadata.metadata(_PROJECT), Path(str(resources.files("course_lib")))
    needs = [need for need in _dependencies() if not need.startswith(_FOR_THE_BOOK)]
    pyproject = _PYPROJECT.format(
        name=_PROJECT,
        version=__version__,
        python=about["Requires-Python"],
        dependencies=json.dumps(needs, indent=4),
    )
    copied = _copy(package, "course_lib")
    return {
        **{k: v for k, v in copied.items() if not k.startswith(f"course_lib/{PACKED}/")},
        "LICENSE": (template_root() / "LICENSE").read_bytes(),
        "pyproject.toml": pyproject.encode(),
        "requirements.txt": "\n".join(["-c constraints.txt", *needs, ""]).encode(),
        "constraints.txt": (template_root() / "requirements.txt").read_bytes(),
    }


def _dependencies() -> list[str]:
    """A clone may have gained some since it was installed, so its own list comes first."""
    if (pyproject := template_root() / "pyproject.toml").is_file():
        return tomllib.loads(pyproject.read_text("utf-8"))["project"]["dependencies"]
    return [need for need in metadata.requires(_PROJECT) or [] if "extra ==" not in need]


def _copy(folder: Path, to: str) -> dict[str, bytes]:
    return {f"{to}/{path.as_posix()}": (folder / path).read_bytes() for path in files_under(folder)}


def _zipped(contents: dict[str, bytes]) -> bytes:
    with ZipFile(buffer := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for inner, content in contents.items():
            archive.writestr(inner, content)
    return buffer.getvalue()
