"""The folder that a student's code may write in."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile, mkdtemp

from course_lib.teaching.grading.sandbox.jail import Jail
from course_lib.teaching.grading.sandbox.materials import Materials

_MOST_ENTRIES = 200  # files and folders


class Scratch:
    """A new folder at `path`, to hold no more than `limit` bytes besides the set's own files."""

    def __init__(self, limit: int, materials: Materials | None, jail: Jail | None) -> None:
        self._limit, self._most_entries = limit, _MOST_ENTRIES
        self._provided_bytes = 0
        self._user: int | None  # who the code runs as, in a jail
        self._holder, self._user = jail.new_holder() if jail else (Path(mkdtemp()), None)
        self.path = self._holder / "work"
        self.path.mkdir(0o700)
        self._hand_over(self.path)
        self._materials = materials or Materials(self._holder)
        self._made = 0

    def provide(self) -> None:
        """Copy the shared files in, and make room within the limits for all of the set's."""
        names = [*self._materials.shared, *self._materials.for_tests]
        folders = {folder for name in names for folder in PurePosixPath(name).parents[:-1]}
        self._most_entries += len(names) + len(folders)
        self._provided_bytes = sum((self._materials.folder / name).stat().st_size for name in names)
        for name in self._materials.shared:
            self._copy(name, [])
        self._made = self.path.stat().st_mtime_ns

    @contextmanager
    def files_for_tests(self) -> Iterator[None]:
        """Add the files that only tests may use. As in nbgrader, one that the code wrote stays."""
        made: list[Path] = []
        try:
            for name in self._materials.for_tests:
                with suppress(FileExistsError, NotADirectoryError, PermissionError):
                    self._copy(name, made)
            yield
        finally:
            for path in reversed(made):
                with suppress(OSError):
                    path.rmdir() if path.is_dir() else path.unlink()

    def unchanged_modules(self) -> tuple[str, ...]:
        """The set's Python files that are here just as the instructor wrote them."""
        unchanged = []
        for name in (*self._materials.shared, *self._materials.for_tests):
            with suppress(OSError):
                original, copy = self._materials.folder / name, self.path / name
                if name.endswith(".py") and original.read_bytes() == copy.read_bytes():
                    unchanged.append(name)
        return tuple(unchanged)

    def _copy(self, name: str, made: list[Path]) -> None:
        """Each folder and file that this makes is added to `made`."""
        for folder in reversed(PurePosixPath(name).parents[:-1]):
            if not (self.path / folder).is_dir():
                (self.path / folder).mkdir()
                made.append(self.path / folder)
                self._hand_over(self.path / folder)
        with (
            (self._materials.folder / name).open("rb") as original,
            (self.path / name).open("xb") as copy,
        ):
            made.append(self.path / name)
            shutil.copyfileobj(original, copy)
        self._hand_over(self.path / name)

    def _hand_over(self, path: Path) -> None:
        """In a jail, the student's code runs as another user. It can make no links to follow."""
        if self._user is not None:
            os.chown(path, self._user, self._user)

    def seems_used(self) -> bool:
        """A quick look, which may miss what was written in the folder's first instant."""
        try:
            return self.path.stat().st_mtime_ns != self._made
        except OSError:
            return True

    def is_over_limit(self) -> bool:
        size = self._size()
        return size is None or size > self._limit

    def is_short_of_room(self, *, write_failed: bool) -> bool:
        """Whether the code has written, or tried to, on a disk with less room than the limit."""
        try:
            if write_failed:  # a quota, or a lack of inodes, does not show as a lack of bytes
                with TemporaryFile(dir=self._holder) as trial:
                    trial.write(b"?")
            elif not any(self.path.iterdir()):
                return False
            return shutil.disk_usage(self._holder).free + (self._size() or 0) < self._limit
        except OSError:
            return True

    def remove(self) -> None:
        """Each folder is moved to the top first: `shutil.rmtree` fails on very deep nesting."""
        waiting, names = [self.path], count()
        with suppress(OSError):
            while waiting:
                for entry in list(os.scandir(waiting.pop())):
                    if entry.is_dir(follow_symlinks=False):
                        Path(entry).chmod(0o700)
                        waiting.append(Path(entry).rename(self._holder / str(next(names))))
        shutil.rmtree(self._holder, ignore_errors=True)

    def _size(self) -> int | None:
        """The bytes in all its files. None if they are too many, or some cannot be seen."""
        waiting, entries, size = [str(self.path)], 0, 0
        while waiting:
            try:
                with os.scandir(waiting.pop()) as folder:
                    for entry in folder:
                        entries += 1
                        if entries > self._most_entries:
                            return None
                        if entry.is_dir(follow_symlinks=False):
                            waiting.append(entry.path)
                        else:
                            size += entry.stat(follow_symlinks=False).st_size
            except (FileNotFoundError, NotADirectoryError):
                continue  # the code has just moved it
            except OSError:
                return None
        return max(size - self._provided_bytes, 0)
