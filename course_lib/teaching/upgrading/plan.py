"""Decide what becomes of each file. Nothing is written here."""

import os
from collections import defaultdict
from enum import Enum
from itertools import count
from pathlib import Path

from course_lib.errors import CourseError
from course_lib.publishing.contents import TOC
from course_lib.teaching.handing_out.template import files_under
from course_lib.teaching.sets.book_links import linked_pages
from course_lib.teaching.upgrading import merging
from course_lib.teaching.upgrading.digests import digest
from course_lib.teaching.upgrading.in_use import InUse
from course_lib.teaching.upgrading.record import Record, first_release


class Outcome(Enum):
    """Each with its heading in what the command prints."""

    UPDATED = "Updated"
    ADDED = "Added"
    REMOVED = "Removed, as the package no longer has them"
    MERGED = "Your edits stay, and the package's changes are merged in"
    OFFERED = "Your version stays. Beside it is the package's, which the build ignores"
    DELETED = "Not restored, as you deleted or renamed them"
    NEW_PAGES = "New pages that your _toc.yml leaves out. List any there to have it"
    SET_UPDATED = "Sets updated, as they show no sign of having gone to students"
    SET_ADDED = "Sets added"
    SET_TAKEN = "Released sets replaced. Run `course release` on each, and post a new bundle"
    SET_HANDED_IN = "Sets left as they are, as they have submissions or marks"
    SET_HANDED_OUT = "Sets left as they are, as they were released or bundled"
    SET_MAYBE_BUNDLED = "Sets left as they are, as version 0.1.0 kept no note of what you bundled"
    SET_EDITED = "Sets left as they are, as they hold your own work"
    SET_NOT_TAUGHT = "New sets not added, as they need chapters that you leave out"


def set_of(path: str) -> str | None:
    """The name of the set that a file of the package belongs to."""
    match Path(path).parts:
        case ("solutions" | "exercises", name, _, *_):
            return name
        case ("demo", name):
            return Path(name).stem
    return None


class Plan:
    """How the course at `root`, which was `given` some files, comes to have `ours`.

    `take` names the files and sets that are to be the package's whatever the course did to them.
    """

    def __init__(
        self, root: Path, given: Record, ours: dict[str, bytes], used: InUse, take: set[str]
    ) -> None:
        self.writes: dict[str, bytes] = {}
        self.removals: list[str] = []
        self.outcomes: dict[Outcome, list[str]] = defaultdict(list)
        self.record = Record.of(ours)
        self._root, self._given, self._ours, self._used, self._take = root, given, ours, used, take
        self._new, self._first = dict(self.record.digests), first_release().digests

        sets: dict[str, list[str]] = defaultdict(list)
        for path in sorted({*ours, *given.digests}):
            if name := set_of(path):
                sets[name].append(path)
            elif path in ours:
                self._plan_file(path)
        for path in given.digests.keys() - ours.keys():
            is_listed = path.endswith(".md") and not self._left_out([path.removesuffix(".md")])
            if not set_of(path) and self._is_untouched(path) and not is_listed:
                self.removals.append(path)
                self.outcomes[Outcome.REMOVED].append(path)
        for name, paths in sets.items():
            self._plan_set(name, paths)
        added = [path for path in self.outcomes[Outcome.ADDED] if path.startswith("book/")]
        pages = [path.removesuffix(".md") for path in added if path.endswith(".md")]
        self.outcomes[Outcome.NEW_PAGES] = self._left_out(pages)

    def _digest(self, path: str) -> str | None:
        """None if there is nothing there, and "" if it is a link or anything but a file."""
        file = self._root / path
        if any((self._root / parent).is_file() for parent in Path(path).parents):
            return ""
        if not os.path.lexists(file):
            return None
        return digest(path, file.read_bytes()) if file.is_file() and not file.is_symlink() else ""

    def _editions(self, path: str) -> set[str]:
        """The digests that `path` is known to have had in the package."""
        return {
            each[path] for each in (self._first, self._given.digests, self._new) if path in each
        }

    def _is_untouched(self, path: str) -> bool:
        return self._digest(path) in self._editions(path)

    def _was_deleted(self, path: str) -> bool:
        """A new file counts as deleted if all of book/, docs/ or the like was."""
        top, *inner = Path(path).parts
        had_folder = any(each.startswith(f"{top}/") for each in self._given.digests)
        lost_folder = bool(inner) and had_folder and not (self._root / top).exists()
        return self._digest(path) is None and (path in self._given.digests or lost_folder)

    def _left_out(self, pages: list[str]) -> list[str]:
        """Those that the upgraded course does not list."""
        if not (self._root / TOC).is_file():
            return pages
        toc = self.writes.get(TOC) or (self._root / TOC).read_bytes()
        try:
            return merging.left_out(pages, toc.decode("utf-8-sig"))
        except ValueError as error:
            raise self._unreadable(TOC, error) from error

    def _unreadable(self, path: str, error: ValueError) -> CourseError:
        return CourseError(f"{self._root / path} cannot be read, so nothing was changed: {error}")

    def _write(self, path: str, content: bytes, outcome: Outcome) -> None:
        self.writes[path] = content
        self.outcomes[outcome].append(path)

    def _plan_file(self, path: str) -> None:
        theirs, ours = self._digest(path), self._ours[path]
        has_changed = self._given.digests.get(path) != self._new[path]
        if path in self._take:
            self._withdraw_offers(path)
        if theirs == self._new[path]:
            return
        if self._is_untouched(path) or path in self._take:
            self._write(path, ours, Outcome.UPDATED)
        elif not has_changed:
            return
        elif self._was_deleted(path):
            self._plan_missing_file(path)
        elif theirs is None:
            self._write(path, ours, Outcome.ADDED)
        elif theirs and path in merging.MERGERS:
            self._merge(path)
        else:
            self._offer(path)

    def _plan_missing_file(self, path: str) -> None:
        """A page that was only renamed is upgraded under its new name."""
        if path.startswith("book/"):
            for other in (f"book/{inner.as_posix()}" for inner in files_under(self._root / "book")):
                is_candidate = other.endswith(Path(path).suffix) and other not in self._ours
                if is_candidate and (found := self._digest(other)) in self._editions(path):
                    if found != self._new[path]:
                        self._write(other, self._ours[path], Outcome.UPDATED)
                    return
        if path in self._given.digests:
            self.outcomes[Outcome.DELETED].append(path)

    def _merge(self, path: str) -> None:
        theirs = (self._root / path).read_bytes()
        try:
            merged = merging.merge(path, self._given.texts.get(path, ""), theirs, self._ours[path])
        except ValueError as error:
            raise self._unreadable(path, error) from error
        if merged != theirs:
            self._write(path, merged, Outcome.MERGED)

    def _offer(self, path: str) -> None:
        """Write PATH.new, or PATH.new2 and so on if someone has worked in that."""
        if any((self._root / parent).is_file() for parent in Path(path).parents):
            raise CourseError(f"a file is in the way of {path}; move it. Nothing was changed.")
        for number in count(1):
            offer = f"{path}.new{number if number > 1 else ''}"
            file = self._root / offer
            if not os.path.lexists(file) or (
                file.is_file() and digest(path, file.read_bytes()) in self._editions(path)
            ):
                self._write(offer, self._ours[path], Outcome.OFFERED)
                return

    def _withdraw_offers(self, path: str) -> None:
        """Remove PATH.new and the like, unless someone has worked in them."""
        file = self._root / path
        for offer in file.parent.glob(f"{file.name}.new*"):
            if offer.is_file() and digest(path, offer.read_bytes()) in self._editions(path):
                self.removals.append(offer.relative_to(self._root).as_posix())

    def _plan_set(self, name: str, paths: list[str]) -> None:
        """A set's solution, its students' copy and its demo change together or not at all."""
        if all(self._digest(path) == self._new.get(path) for path in paths):
            return
        if name in self._take:
            self._take_set(name, paths)
        elif all(self._given.digests.get(path) == self._new.get(path) for path in paths):
            return
        elif reason := self._reason_to_leave(name, paths):
            self._leave_set(name, paths, reason)
        else:
            is_new = self._given.digests.keys().isdisjoint(paths)
            self._replace([path for path in paths if not self._was_deleted(path)])
            self.outcomes[Outcome.SET_ADDED if is_new else Outcome.SET_UPDATED].append(name)

    def _reason_to_leave(self, name: str, paths: list[str]) -> Outcome | None:
        sources = [path for path in paths if path.startswith("solutions/")]
        folder = self._root / "solutions" / name
        present = {f"solutions/{name}/{inner.as_posix()}" for inner in files_under(folder)}
        if name in self._used.handed_in:
            return Outcome.SET_HANDED_IN
        if name in self._used.handed_out:
            return Outcome.SET_HANDED_OUT
        if any(self._was_deleted(path) for path in sources if path in self._ours):
            return Outcome.SET_EDITED if present else Outcome.DELETED
        if any(
            self._digest(p) is not None and not self._is_untouched(p) for p in {*paths, *present}
        ):
            return Outcome.SET_EDITED
        if self._may_be_in_an_old_bundle(sources):
            return Outcome.SET_MAYBE_BUNDLED
        text = b"".join(self._ours.get(path, b"") for path in sources).decode(errors="replace")
        numbered = [page for page in linked_pages(text) if page.startswith("book/part")]
        if not present and self._left_out(numbered):
            return Outcome.SET_NOT_TAUGHT
        return None

    def _may_be_in_an_old_bundle(self, sources: list[str]) -> bool:
        """Version 0.1.0 bundled every set by default, released or not, and noted that nowhere.

        A set that an earlier upgrade left stays so, even if the signs of a bundle have gone.
        """
        is_old = any(p in self._first and self._digest(p) == self._first[p] for p in sources)
        was_upgraded = self._given.version != first_release().version
        return is_old and (self._used.may_have_bundled or was_upgraded)

    def _leave_set(self, name: str, paths: list[str], reason: Outcome) -> None:
        """Its record stays too, so that a later upgrade can still tell whether it was edited."""
        self.outcomes[reason].append(name)
        if reason is not Outcome.DELETED:
            for path in paths:
                self.record.digests.pop(path, None)
                if path in self._given.digests:
                    self.record.digests[path] = self._given.digests[path]

    def _take_set(self, name: str, paths: list[str]) -> None:
        if name in self._used.handed_in:
            raise CourseError(
                f"{name} has submissions or marks, so it cannot be replaced, and nothing was "
                "changed. Use the new one next term, in a course from `course init`."
            )
        if name in self._used.handed_out:
            # `course release` learns from the old copy in exercises/ what students were asked.
            self._replace([path for path in paths if not path.startswith("exercises/")])
            self.outcomes[Outcome.SET_TAKEN].append(name)
        else:
            self._replace(paths)
            self.outcomes[Outcome.SET_UPDATED].append(name)

    def _replace(self, paths: list[str]) -> None:
        for path in paths:
            if path in self._ours and self._digest(path) != self._new[path]:
                self.writes[path] = self._ours[path]
            elif path not in self._ours and self._is_untouched(path):
                self.removals.append(path)
