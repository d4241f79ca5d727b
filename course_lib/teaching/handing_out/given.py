"""The editions of a set that a student has, and bringing its files up to the newest.

start.py runs this before anything is installed, so it needs nothing but Python.
"""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Self

from course_lib.teaching import files
from course_lib.teaching.sets.manifest import GIVEN, Manifest


@dataclass(frozen=True)
class Edition:
    """A set as one bundle has it."""

    contents: dict[str, bytes]  # by path within the set's folder
    manifest: Manifest

    @classmethod
    def of(cls, name: str, contents: dict[str, bytes]) -> Self:
        notebooks = (content for path, content in contents.items() if path.endswith(".ipynb"))
        manifests = filter(None, map(Manifest.in_notebook, notebooks))
        return cls(contents, next(manifests, Manifest([name])))

    def blank(self, stem: str) -> bytes | None:
        return self.contents.get(f"{stem}.ipynb") if stem in self.manifest.notebooks else None


def former_stems(editions: list[Edition]) -> dict[str, list[str]]:
    """For each notebook of the last edition, the names that it had before, the latest first."""
    former: dict[str, list[str]] = {stem: [] for stem in editions[0].manifest.notebooks}
    for old, new in pairwise(editions):
        gone = [stem for stem in old.manifest.notebooks if stem not in new.manifest.notebooks]
        history = {}
        for stem in new.manifest.notebooks:
            history[stem] = former.get(stem, [])
            if stem not in former and gone:
                shares = {each: _share(old.blank(each), new.blank(stem)) for each in gone}
                if shares[likeliest := max(shares, key=shares.__getitem__)] > 1 / 2:
                    history[stem] = [likeliest, *former[likeliest]]
                    gone.remove(likeliest)
        former = history
    return former


def _share(old: bytes | None, new: bytes | None) -> float:
    """How much of the old blank's text is in the new one."""
    try:
        before, after = (
            {line for cell in json.loads(blank or b"")["cells"] for line in cell["source"]}
            for blank in (old, new)
        )
    except (ValueError, KeyError, TypeError):  # one is damaged
        return 0
    return len(before & after) / max(len(before), 1)


def retire_notebooks(folder: Path, editions: list[Edition], given: Manifest | None) -> None:
    """Follow the set's renaming or removal of a notebook. One that holds work is never deleted."""
    current, former = editions[-1].manifest.notebooks, former_stems(editions)
    earlier = given.notebooks if given else {s for e in editions for s in e.manifest.notebooks}
    for stem in sorted(set(earlier) - set(current)):
        if not (mine := folder / f"{stem}.ipynb").is_file():
            continue
        heirs = [folder / f"{new}.ipynb" for new in current if stem in former[new]]
        if mine.read_bytes() in [edition.blank(stem) for edition in editions]:
            mine.unlink()
        elif heirs and not heirs[0].exists():
            mine.rename(heirs[0])
            print(
                f"{_shown(folder, mine.name)} is now called {heirs[0].name}, with your work in it."
            )
        else:
            print(
                f"{_shown(folder, mine.name)} is no longer part of the set. Do not hand it in.\n"
                "If another notebook now has its problems, copy your answers there."
            )


def update_files(folder: Path, editions: list[Edition], given: Manifest | None) -> None:
    """Bring the set's other files up to date. `given` is what the student was last given."""
    newest, last = editions[-1], given.files if given else {}
    ours = {*last.items(), *(item for each in editions for item in each.manifest.files.items())}
    for path in sorted({*last, *newest.manifest.files}):
        mine, wanted = folder / path, newest.manifest.files.get(path)
        present = files.digest(mine.read_bytes()) if mine.is_file() else None
        is_changed = present is not None and (path, present) not in ours
        if present == wanted or (is_changed and wanted in (None, last.get(path))):
            continue
        if wanted is None:
            files.remove(folder, path)
            continue
        if is_changed:
            backup = back_up(folder, path, mine.read_bytes()).relative_to(folder).as_posix()
            print(f"{_shown(folder, path)} has been corrected. Your version is kept as {backup}.")
        elif present:
            print(f"{_shown(folder, path)} has been corrected.")
        files.write(mine, newest.contents[path])


def record(folder: Path, edition: str, manifest: Manifest) -> None:
    if (folder / GIVEN).exists() or not manifest.is_plain(folder.name):
        files.write(folder / GIVEN, json.dumps({"edition": edition, **asdict(manifest)}).encode())


def back_up(folder: Path, path: str, content: bytes) -> Path:
    """Its name is no notebook's, and depends on its content, so that no other can replace it."""
    saved = datetime.fromtimestamp((folder / path).stat().st_mtime)
    stem = path.removesuffix(".ipynb")
    name = f"{stem}-saved-{saved:%Y-%m-%d-%H%M}-{files.digest(content)[:12]}.bak"
    files.write(backup := folder / "backups" / name, content)
    return backup


def _shown(folder: Path, path: str) -> Path:
    return Path(*folder.parts[-2:], path)
