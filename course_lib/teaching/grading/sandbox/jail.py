"""A chroot jail, for where there is no Landlock. It needs root, but no mounts or namespaces.

The jail is a folder that holds what students' code may read, at the usual paths. The
course is not in it, so it does not matter whether the course's own permissions are enforced.
Each process in the jail runs as a user of its own, who needs no account.
"""

import os
import re
import shutil
import stat
import subprocess
import sys
import weakref
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from zlib import crc32

from course_lib.errors import CourseError
from course_lib.teaching.grading.sandbox.jail_files import (
    PASSABLE,
    SCRATCH,
    USERS,
    Filler,
    is_on_overlay,
    make_folder,
)
from course_lib.teaching.grading.sandbox.readable import Readable

#: Linux's number for each capability that it takes. Docker grants them all by default.
_CAPABILITIES = dict(
    CHOWN=0, DAC_OVERRIDE=1, FOWNER=3, KILL=5, SETGID=6, SETUID=7, SYS_CHROOT=18, MKNOD=27
)


def unavailable() -> str | None:
    """Why this process cannot make a jail, or None if it can."""
    if os.geteuid() != 0:
        return "you are not root"
    found = re.search(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())
    held = int(found[1], 16) if found else 0
    lacking = [f"CAP_{name}" for name, bit in _CAPABILITIES.items() if not held & (1 << bit)]
    if lacking:
        return f"root lacks {', '.join(lacking)}"
    try:
        with TemporaryDirectory() as folder:
            _try_disk(Path(folder))
    except OSError as error:
        return f"a chroot jail cannot be made in TMPDIR ({error.strerror or error})"
    return None


def _try_disk(folder: Path) -> None:
    """Raises `OSError` unless libraries, devices and owners all work in this folder."""
    if os.statvfs(folder).f_flag & os.ST_NOEXEC:
        raise OSError("it is mounted noexec")
    _copy_device(Path(os.devnull), device := folder / "null", 0o666)
    device.open("rb").close()
    os.chown(device, USERS[-1], USERS[-1])
    if device.stat().st_uid != USERS[-1]:
        raise OSError("it does not record who owns a file")


@lru_cache(maxsize=1)
def jail_without(private: Path) -> "Jail":
    """A jail that holds nothing of that folder. It is slow to fill, so a process keeps it."""
    try:
        if (prepared := _prepared(private)).is_dir():
            return Jail(prepared)
        return temporary_jail(Readable(private))
    except OSError as error:
        raise CourseError(
            f"the sandbox could not be laid out among the temporary files: {error}. "
            "Make room there, or set TMPDIR to a folder on the system's own disk"
        ) from error


def temporary_jail(readable: Readable) -> "Jail":
    """A jail that is removed when the object is."""
    holder = Path(mkdtemp(prefix="course-jail-"))  # only root can enter it
    remover = _remover(holder)
    Filler(holder / "root", readable, may_link=not is_on_overlay(holder)).fill()
    jail = Jail(holder / "root")
    weakref.finalize(jail, _dismiss, remover, os.getpid())
    return jail


def prepare(private: str) -> None:
    """Fill a lasting jail, as the last step in building an image, so that no container has to."""
    root = _prepared(Path(private))
    shutil.rmtree(root.parent, ignore_errors=True)
    root.parent.mkdir(0o700)
    Filler(draft := root.with_name("draft"), Readable(Path(private)), may_link=True).fill()
    draft.rename(root)


def _prepared(private: Path) -> Path:
    return Path(sys.prefix, "course-jail", f"without-{crc32(bytes(private.resolve())):x}")


class Jail:
    """The folder `root`, which has been filled."""

    def __init__(self, root: Path) -> None:
        self.root = root
        for device, mode in [("dev/null", 0o666), ("dev/urandom", 0o444)]:
            with suppress(FileExistsError):
                _copy_device(Path("/", device), root / device, mode)

    def new_holder(self) -> tuple[Path, int]:
        """A folder to hold a scratch folder, and a user who is taken until it is removed."""
        for user in USERS:
            with suppress(FileExistsError):
                make_folder(holder := self.root / SCRATCH / str(user), PASSABLE)
                return holder, user
        raise OSError("every user of the sandbox is taken")


def enter(scratch: Path) -> Path:
    """Move this process into the jail that holds `scratch`, as that folder's owner, for good.

    Returns the folder's path from within.
    """
    root, user = scratch.parents[2], scratch.stat().st_uid
    os.chroot(root)
    os.chdir(inside := "/" / scratch.relative_to(root))
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)  # and with that, every capability is lost
    try:
        os.scandir("/").close()
    except PermissionError:
        return inside
    raise OSError("the disk of temporary files ignores permissions; set TMPDIR to another")


def _copy_device(source: Path, target: Path, mode: int) -> None:
    os.mknod(target, stat.S_IFCHR, source.stat().st_rdev)
    target.chmod(mode)


def _remover(folder: Path) -> subprocess.Popen[bytes]:
    """A process that removes the folder when its input ends, as it does if the grader is killed."""
    command = ["/bin/sh", "-c", 'read line; rm -rf "$0"', str(folder)]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    )


def _dismiss(remover: subprocess.Popen[bytes], maker: int) -> None:
    if os.getpid() == maker:
        remover.communicate(b"\n")
