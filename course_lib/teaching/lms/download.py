"""The files of a bulk download, whether it is still a zip or has been unpacked."""

import os
import re
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from course_lib.errors import CourseError
from course_lib.teaching.names import path_text

MAX_GIGABYTES, MAX_FILES = 2, 50_000
_NAME_IS_UTF8 = 0x800
# A student who has one name may have "." for the other.
_LITTER = re.compile(r"__MACOSX|Thumbs\.db|desktop\.ini|\.(?![ ,])")


def is_litter(name: str) -> bool:
    """Whether an operating system or an editor left this file or folder."""
    return bool(_LITTER.match(name))


@dataclass(frozen=True)
class Entry:
    """One file. Its `path` is text to read and to show, and is never used to write."""

    path: str
    size: int
    dated: str  # by a zip's own clock: good for ordering, not for lateness; empty in a folder
    is_link: bool
    _read: Callable[[], bytes]

    @property
    def parts(self) -> list[str]:
        return [part for part in self.path.split("/") if part not in ("", ".")]

    @property
    def points_outside(self) -> bool:
        return self.is_link or ".." in self.parts or bool(PureWindowsPath(self.path).anchor)

    @property
    def is_litter(self) -> bool:
        return any(map(is_litter, self.parts))

    def read(self) -> bytes:
        try:
            return self._read()
        except (BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
            raise CourseError("it is damaged, or locked by a password") from error


@contextmanager
def open_download(path: Path) -> Iterator[list[Entry]]:
    """The files of a zip or a folder. Nothing is unpacked until it is read."""
    if path.is_dir():
        yield _within_limits(path, _in_folder(path))
        return
    try:
        archive = ZipFile(path)
    except (BadZipFile, ValueError, NotImplementedError) as error:
        raise CourseError(f"{path} is not a zip, or is cut short; download it again") from error
    with archive:
        files = (info for info in archive.infolist() if not info.filename.endswith(("/", "\\")))
        yield _within_limits(path, (_in_zip(archive, info) for info in files))


def _within_limits(path: Path, entries: Iterable[Entry]) -> list[Entry]:
    kept, size = [], 0
    for entry in entries:
        kept.append(entry)
        size += entry.size  # zipfile never unpacks more than an entry declares
        if size > MAX_GIGABYTES * 10**9 or len(kept) > MAX_FILES:
            raise CourseError(
                f"{path} is refused: unpacked, it is over {MAX_GIGABYTES} GB or {MAX_FILES:,} files"
            )
    return kept


def _in_zip(archive: ZipFile, info: ZipInfo) -> Entry:
    # macOS, among others, writes UTF-8 names without saying so.
    name = info.filename.encode("utf-8" if info.flag_bits & _NAME_IS_UTF8 else "cp437")
    dated = "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*info.date_time)
    is_link = stat.S_ISLNK(info.external_attr >> 16)
    return Entry(path_text(name), info.file_size, dated, is_link, partial(archive.read, info))


def _in_folder(root: Path) -> Iterator[Entry]:
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in sorted(folders + files)):
            if path.is_symlink() or path.is_file():
                status, name = path.lstat(), path_text(os.fsencode(path.relative_to(root)))
                yield Entry(name, status.st_size, "", path.is_symlink(), path.read_bytes)
