"""Set this folder up, and open JupyterLab on the problem sets.

    python3 start.py              open JupyterLab
    python3 start.py check ps1    run a set's visible checks from the top
    python3 start.py --carry      in a hosted Jupyter: only bring exercises/ up to date

It needs nothing but Python. When a set has been corrected, it carries your work into the new
edition, and keeps your notebook as it was in the set's backups/ folder.
"""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

#: An edition is the folder in handouts/ that one bundle makes. It is named for the time, in UTC.
EDITION_NAME = "%Y-%m-%dT%H%M%S.%fZ"
#: In an edition: its bundle without the book, where no student or other bundle will change it.
ORIGINALS = "originals.zip"
#: The folder of the sets within that zip.
SETS = "sets/"
# Beside a student's notebook: the blanks that it was given, in case it is copied to another folder.
_GIVEN = ".editions"
_FOR_INSTRUCTORS = ("menu", "assignment-list", "formgrader", "course-list", "create-assignment")


def hand_out(home: Path) -> None:
    """Bring each set in exercises/ up to its newest edition. Carrying work needs the library."""
    for mine, blanks in copy_blanks(home).items():
        from course_lib.teaching.handing_out.corrections import correct

        given = [path.stem for path in _given(mine).glob("*.json")]
        if correct(mine, blanks, max(given, key=list(blanks).index, default=None)):
            _record(mine, blanks)


def copy_blanks(home: Path) -> dict[Path, dict[str, bytes]]:
    """Copy the sets' files, and the notebooks that hold no work.

    Returns the blanks of each notebook that may need correcting.
    """
    from course_lib.teaching.handing_out import given
    from course_lib.teaching.names import natural_order
    from course_lib.teaching.sets.manifest import last_given

    remaining = {}
    names = {path.parent.name for path in home.glob("handouts/*/*/*.ipynb")}
    for name in sorted(names, key=natural_order):
        folder = home / "exercises" / name
        editions = {at: given.Edition.of(name, each) for at, each in _handouts(home, name).items()}
        if not editions:
            continue
        *_, newest = editions
        in_order, (last, manifest) = list(editions.values()), last_given(folder)
        if last and _age(home, name, last) > _age(home, name, newest):
            continue  # exercises/ was copied here from a newer bundle's folder
        if last != newest and (manifest or not editions[newest].manifest.is_plain(name)):
            given.retire_notebooks(folder, in_order, manifest)
        given.update_files(folder, in_order, manifest)
        for stem, former in given.former_stems(in_order).items():
            mine = folder / f"{stem}.ipynb"
            found = ((at, e.blank(s)) for s in [*former, stem] for at, e in editions.items())
            blanks = {edition: blank for edition, blank in found if blank}
            blanks |= {path.stem: path.read_bytes() for path in _given(mine).glob("*.json")}
            blanks = {at: blanks[at] for at in sorted(blanks, key=partial(_age, home, name))}
            if blanks and _copy_blank(home, mine, blanks):
                remaining[mine] = blanks
        given.record(folder, newest, editions[newest].manifest)
    return remaining


def _copy_blank(home: Path, mine: Path, blanks: dict[str, bytes]) -> bool:
    """Put the newest blank at `mine`, unless there is work. Returns whether that may be behind."""
    *earlier, newest = blanks.values()
    work = mine.read_bytes() if mine.exists() else None
    # A student may have worked in one of the first release's handouts, which have no originals.
    untouched = any(work == blanks[edition] for edition in blanks if _is_timed(edition))
    if work is None or (untouched and work != newest):
        _write(mine, work := newest)
        print(f"New: {mine.relative_to(home)}")
    was_corrected = any(blank != newest for blank in earlier)
    may_be_behind = work != newest and (was_corrected or mine.with_name(".handout").exists())
    if may_be_behind or any(mine.parent.glob("*-corrected-????-??-??-*.ipynb")):
        return True
    _record(mine, blanks)
    return False


def _handouts(home: Path, name: str) -> dict[str, dict[str, bytes]]:
    """The files of a set in each edition that has it, the oldest first."""
    found, start = {}, f"{SETS}{name}/"
    for edition in sorted(home.glob("handouts/*"), key=lambda path: _age(home, name, path.name)):
        if not (edition / name).is_dir():
            continue
        if (edition / ORIGINALS).exists():
            with ZipFile(edition / ORIGINALS) as originals:
                paths = (path for path in originals.namelist() if path.startswith(start))
                found[edition.name] = {p.removeprefix(start): originals.read(p) for p in paths}
        elif (handout := edition / name / f"{name}.ipynb").is_file():
            found[edition.name] = {handout.name: handout.read_bytes()}
    return {edition: contents for edition, contents in found.items() if contents}


def _age(home: Path, name: str, edition: str) -> tuple[bool, str, float]:
    """Sorts the editions of a set, the oldest first."""
    if _is_timed(edition):
        return True, edition, 0
    # Only the file's time tells which of one day's bundles was the later.
    handout = home / "handouts" / edition / name / f"{name}.ipynb"
    return False, edition[:10], handout.stat().st_mtime if handout.exists() else 0


def _given(mine: Path) -> Path:
    """The folder of the blanks that this notebook was given."""
    return mine.parent / _GIVEN / ("" if mine.stem == mine.parent.name else mine.stem)


def _is_timed(edition: str) -> bool:
    """Whether its name is an `EDITION_NAME`. The first release's were DATE-HASH."""
    return edition.endswith("Z")


def _record(mine: Path, blanks: dict[str, bytes]) -> None:
    """Note that `mine` is of the newest edition."""
    given = {edition: _given(mine) / f"{edition}.json" for edition in blanks}
    recorded = [blanks[edition] for edition, path in given.items() if path.exists()]
    *_, newest = blanks
    if recorded[-1:] != [blanks[newest]]:
        _write(given[newest], blanks[newest])
    # The first release's record. Without it, that release's start.py leaves the set alone.
    mine.with_name(".handout").unlink(missing_ok=True)


def _write(path: Path, content: bytes) -> None:
    """The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)


def restore_newest_library(home: Path) -> bool:
    """Undo what an older bundle did to the library and this file. Returns whether one had."""
    unzipped_last = home / "handouts" / "latest.txt"
    newest = max(home.glob(f"handouts/*/{ORIGINALS}"), default=None)
    if newest is None or newest.parent.name == unzipped_last.read_text().strip():
        return False
    with ZipFile(newest) as originals:
        for name in originals.namelist():
            if not name.startswith(SETS):
                _write(home / name, originals.read(name))
    _write(unzipped_last, newest.parent.name.encode())
    print(
        "An older bundle was unzipped over a newer one. The sets and the library are still the "
        "newer one's. For its book, unzip it again."
    )
    return True


def install(home: Path) -> Path:
    """The Python of this folder's environment, which is made or updated if need be."""
    venv = home / ".venv"
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    lists = (home / name for name in ("pyproject.toml", "constraints.txt"))
    wanted = _digest(os.fsencode(home) + b"".join(path.read_bytes() for path in lists))
    done = venv / "installed"
    if python.exists() and done.exists() and done.read_text() == wanted:
        return python
    print("Installing into .venv. The first time, this takes a few minutes.", flush=True)
    pip = ["-m", "pip", "install", "--disable-pip-version-check", "--progress-bar", "off"]
    if subprocess.call([sys.executable, "-m", "venv", venv]):
        sys.exit("Python could not make .venv. On Debian or Ubuntu, install python3-venv first.")
    if subprocess.call([python, *pip, "-r", "requirements.txt", "-e", "."], cwd=home):
        sys.exit("The installation failed, as shown above. Check the network, and run this again.")
    hidden = {f"@jupyter/nbgrader:{part}": True for part in _FOR_INSTRUCTORS}
    settings = venv / "etc" / "jupyter" / "labconfig" / "page_config.json"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(json.dumps({"disabledExtensions": hidden}))
    done.write_text(wanted)
    return python


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"This is Python {sys.version.split()[0]}, and 3.11 or newer is needed.")
    home = Path(__file__).resolve().parent
    if not (home / "handouts" / "latest.txt").exists():
        sys.exit("Unzip the whole bundle first, and run the start.py in the folder that it makes.")
    start = str(home / "start.py")
    if restore_newest_library(home):
        return _switch_to([sys.executable, start, *arguments], Path.cwd())
    if arguments == ["--carry"]:
        # jsonschema would spend two seconds on this optional checker, which nothing here uses.
        sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
        hand_out(home)
        return 0
    to_correct = copy_blanks(home)
    python = str(install(home))
    if to_correct:
        sys.stdout.flush()
        subprocess.call([python, start, "--carry"])
    if not arguments or arguments[0].startswith("-"):
        arguments = ["lab", *arguments]
    arguments = [str(Path(a).resolve()) if a.endswith(".ipynb") else a for a in arguments]
    return _switch_to([python, "-m", "course_lib.cli", *arguments], home)


def _switch_to(command: list[str], folder: Path) -> int:
    sys.stdout.flush()
    if os.name == "nt":  # where exec would hand the terminal back at once
        return subprocess.call(command, cwd=folder)
    os.chdir(folder)
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except BadZipFile:
        sys.exit(f"An {ORIGINALS} in handouts/ is damaged. Unzip the bundle that made it again.")
