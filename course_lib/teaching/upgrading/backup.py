"""A zip of all that an upgrade is about to change."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from datetime import date
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib.teaching import files

FOLDER = "upgrade-backups"


def back_up(root: Path, paths: Iterable[str], gradebook: Path | None) -> Path:
    """Returns a new zip, whose paths are those within the course."""
    files.new_folder(root / FOLDER, {".gitignore": b"*\n"}, mode=0o700)  # it may hold marks
    names = (root / FOLDER / f"{date.today()}-{number}.zip" for number in count(1))
    backup = next(path for path in names if not path.exists())
    with files.new_zip(backup, "upgrade") as archive:
        for path in paths:
            if (root / path).is_file():
                archive.write(root / path, path)
        if gradebook:
            archive.writestr(gradebook.name, _snapshot(gradebook, root / FOLDER))
    return backup


def _snapshot(database: Path, folder: Path) -> bytes:
    """Whole, even if another program is writing to it."""
    with TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
        path = Path(scratch, database.name)
        with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)
        return path.read_bytes()
