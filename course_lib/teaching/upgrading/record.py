"""The record of what the package gave a course, by which its own edits can be told."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from packaging.version import Version

from course_lib import __version__
from course_lib.errors import CourseError
from course_lib.teaching.upgrading.digests import digest

RECORD = "course-files.json"
#: The files whose whole text is recorded, since merging needs it.
_SETTINGS = ("_config.yml", "_toc.yml", ".gitignore")


@dataclass
class Record:
    version: str
    digests: dict[str, str]
    texts: dict[str, str]

    @classmethod
    def of(cls, contents: dict[str, bytes]) -> Self:
        digests = {path: digest(path, content) for path, content in contents.items()}
        texts = {path: contents[path].decode() for path in _SETTINGS if path in contents}
        return cls(__version__, digests, texts)

    def as_json(self) -> bytes:
        return json.dumps(asdict(self), indent=1, sort_keys=True).encode() + b"\n"


def first_release() -> Record:
    """Version 0.1.0 wrote no record, so the package has the one that it would have written."""
    return Record(**json.loads(Path(__file__).with_name("0.1.0.json").read_bytes()))


def read_record(root: Path) -> Record:
    """That of the course at `root`, which must not be newer than the package."""
    if not (root / RECORD).exists():
        return first_release()
    try:
        stored = json.loads((root / RECORD).read_bytes())
        if Version(stored["version"]) > Version(__version__):
            raise CourseError(
                f"this course is of version {stored['version']}, and the installed package is the "
                f"older {__version__}; install the newer one. Nothing was changed."
            )
        record = Record(stored["version"], dict(stored["digests"]), dict(stored["texts"]))
        for path in map(Path, record.digests):
            if path.anchor or ".." in path.parts:
                raise ValueError(f"{path} is outside the course")
    except (ValueError, KeyError, TypeError) as error:
        raise CourseError(
            f"{root / RECORD} is damaged ({error}). Restore it, or delete it: more of your files "
            "will then be taken as edited, and left as they are."
        ) from error
    return record
