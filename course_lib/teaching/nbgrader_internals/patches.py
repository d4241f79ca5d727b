"""Changes to nbgrader that hold for the whole process, and its handling of files."""

import warnings
from collections.abc import Callable, Collection
from datetime import datetime
from pathlib import Path

from nbgrader import api, dbutil, utils

_PARSE_UTC = utils.parse_utc


def silence_false_alarms() -> None:
    """SQLAlchemy finds fault with how nbgrader adds each submission, which nonetheless works."""
    warnings.filterwarnings("ignore", "Object of type <Submitted", module="nbgrader")


def make_gradebooks_quickly() -> None:
    """For each new one, nbgrader would start `alembic` just to ask for the schema's version."""

    def get_alembic_version() -> str:
        from alembic.script import ScriptDirectory

        return str(ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head())

    api.get_alembic_version = get_alembic_version


def read_times_with(reader: Callable[[str], datetime]) -> None:
    """The gradebook's own reader drops a zone such as EST, and takes -0500 for 500 seconds."""

    def parse_utc(time: datetime | str | None) -> datetime | None:
        return reader(time) if isinstance(time, str) else _PARSE_UTC(time)

    utils.parse_utc = parse_utc


def ignoring_all_but(endings: Collection[str]) -> list[str]:
    """Globs for `CourseDirectory.ignore`: hidden files, and names with none of the `endings`.

    A glob cannot say "not", so there is one for each place at which a name, read from its end,
    can depart from them all.
    """
    tails = {ending[i:] for ending in endings for i in range(1, len(ending) + 1)}
    globs = [".*"]
    for tail in sorted(tails):
        before = {ending[-len(tail) - 1] for ending in endings if ending[1:].endswith(tail)}
        globs += [f"*[!{''.join(sorted(before))}]{tail}", tail]
    return [glob for glob in globs if glob]


def remove_folder(folder: Path) -> None:
    """Also the read-only files that nbgrader's commands leave."""
    utils.rmtree(str(folder))
