"""Filling a chroot jail with what students' code may read, at the usual paths."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

import psutil

from course_lib.teaching.grading.sandbox.readable import Readable

#: The ids that students' code runs under. Debian and systemd give them to no account.
USERS = range(65000, 65534)
#: The folder, at the jail's top, that holds the scratch folders.
SCRATCH = "students-scratch"
_CLOSED, PASSABLE, _LISTABLE = 0o000, 0o711, 0o755


def make_folder(path: Path, mode: int) -> None:
    path.mkdir()
    path.chmod(mode)  # whatever the umask


class Filler:
    """Makes the folder `root`, in which nothing can be changed by any user but root.

    It has hard links to the files if it `may_link` and they are on the same disk, or else copies.
    """

    def __init__(self, root: Path, readable: Readable, *, may_link: bool) -> None:
        self.root, self._readable, self._may_link = root, readable, may_link
        self._closed = set(map(str, readable.closed))
        self._filled: set[str] = set()
        self._passed: list[Path] = []  # folders that are there only in part

    def fill(self) -> None:
        readable = self._readable
        self._add_passage(Path("/"))
        make_folder(self.root / SCRATCH, PASSABLE)
        make_folder(self.root / "dev", PASSABLE)
        for path in [*readable.python, *readable.data]:
            self._add(path)
        for folder in readable.libraries:
            self._add_libraries(folder, readable.closed)
        self._inside(readable.package.resolve()).chmod(_LISTABLE)
        self._close_the_rest()

    def _inside(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def _add_passage(self, folder: Path) -> None:
        for each in [*reversed(folder.parents), folder]:
            if not self._inside(each).exists():
                make_folder(self._inside(each), PASSABLE)
                self._passed.append(each)

    def _add(self, path: Path) -> None:
        """A file or a folder, and any links by which `path` leads to it."""
        real = path.resolve()
        if not real.exists() or str(real) in self._closed:
            return
        self._add_passage(real.parent)
        if real.is_dir():
            self._add_folder(str(real))
        elif not self._inside(real).exists():
            self._add_file(str(real), str(self._inside(real)))
        for link in filter(Path.is_symlink, [path, *path.parents]):
            self._add_passage(folder := link.parent.resolve())
            with suppress(FileExistsError):
                self._inside(folder / link.name).symlink_to(link.resolve())

    def _add_folder(self, folder: str) -> None:
        """Paths are plain text here, as that is much quicker for tens of thousands of files."""
        if folder in self._filled:
            return
        self._filled.add(folder)
        root = str(self.root)
        Path(root + folder).mkdir(exist_ok=True)
        Path(root + folder).chmod(_LISTABLE)
        for entry in list(os.scandir(folder)):
            # The packages that are in use are added in their own right.
            if entry.path in self._closed or entry.name == "site-packages":
                self._passed.append(Path(folder))
                continue
            with suppress(FileExistsError):
                if entry.is_symlink():  # it leads somewhere only if that too is in the jail
                    Path(root + entry.path).symlink_to(Path(entry).readlink())
                elif entry.is_dir():
                    self._add_folder(entry.path)
                elif entry.is_file():
                    self._add_file(entry.path, root + entry.path)

    def _add_libraries(self, folder: Path, closed: set[Path]) -> None:
        """Only shared libraries, since such a folder may hold gigabytes of other things."""
        for pattern in ("*.so*", "*-linux-*/*.so*"):
            for library in filter(Path.is_file, folder.glob(pattern)):
                real = library.resolve()
                is_beside = real.parent == library.parent.resolve()
                if (is_beside and real.parent not in closed) or closed.isdisjoint(real.parents):
                    self._add(library)

    def _close_the_rest(self) -> None:
        """Put a closed, empty folder for each thing that was left out.

        Code that reaches for one is then refused, as under Landlock, and gets the same hint.
        """
        for folder in set(self._passed):
            for path in folder.iterdir():
                with suppress(FileExistsError):
                    self._inside(path).mkdir(_CLOSED)

    def _add_file(self, source: str, target: str) -> None:
        """A hard link shares the original's permissions, so it serves only if those are safe."""
        about = os.lstat(source)
        is_read_only = about.st_mode & (stat.S_IROTH | stat.S_IWOTH) == stat.S_IROTH
        is_a_students = about.st_uid in USERS or about.st_gid in USERS
        if self._may_link and is_read_only and not is_a_students:
            with suppress(OSError):  # it is on another disk, say
                os.link(source, target)
                return
        Path(target).touch(exist_ok=False)
        shutil.copyfile(source, target)
        Path(target).chmod(0o444)
        os.utime(target, ns=(about.st_atime_ns, about.st_mtime_ns))  # so that bytecode stays valid


def is_on_overlay(folder: Path) -> bool:
    """In a container's overlay file system, linking to the image's files is slower than copying."""
    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((mounts[path] for path in folder.parents if path in mounts), "") == "overlay"
