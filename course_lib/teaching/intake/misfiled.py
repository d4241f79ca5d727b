"""Work on a set that lies elsewhere than in `submitted/STUDENT/SET/`, where it would be graded."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from posixpath import dirname
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook

from course_lib.teaching import files, notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.members import folder_spellings, spellings
from course_lib.teaching.gradebook.outlines import Outline, outline_of
from course_lib.teaching.intake.arrivals import Unpacker
from course_lib.teaching.intake.contents import NOTEBOOK, may_hold_work
from course_lib.teaching.intake.elsewhere import may_be_work, sets_named
from course_lib.teaching.intake.misdirected import Misdirected, read_misdirected
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.submitted import EXCHANGE_FILES
from course_lib.teaching.intake.unnamed import Unnamed, still_unnamed
from course_lib.teaching.lms.download import Entry, is_litter, open_download
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import vendor_of
from course_lib.teaching.names import id_key, path_text, search_key


@dataclass(frozen=True)
class Stray:
    path: str  # within the course, or a download
    digest: str  # of the notebook, if that is in a zip
    work: str  # see `Arrival.work`
    upload: Misdirected | None = field(default=None, compare=False)  # if it came with another set
    is_anybodys: bool = field(default=False, compare=False)  # since marking is anonymous

    def __str__(self) -> str:
        return repr(self.path)


class Misfiled:
    """That of the set `name`. It is known by its cells, or by the set's name in its path."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._root = course.folder("submitted")
        self._sets = {name, *course.sets(), *(each.name for each in gradebook.assignments)}
        self._in_folder_of = cache(self._search_folder)

    def of(self, ids: Collection[str], names: Collection[str] = ()) -> list[Stray]:
        """What lies in a student's folders, or elsewhere under one of their ids or names."""
        spelt = {key for name in names for key in spellings(name)}
        keys, folders = spelt.union(map(search_key, ids)), set(ids).intersection(self._tops)
        wanted = spelt.union(map(id_key, ids))
        folders.update(top for top, its in self._other_folders.items() if its & wanted)
        paths = {path for student in folders for path in self._in_folder_of(student)}
        paths.update(path for path in self._loose if keys & _phrases(self._inner(path)))
        uploads = [
            Stray(each.path, each.digest, each.work, each)
            for each in self._misdirected
            if each.student in ids or keys & _senders_names(each.upload)
        ]
        uploads += [_as_stray(each) for each in self._unnamed if keys & _phrases(each.path)]
        return self._strays(paths) + uploads

    def ungraded(self) -> list[Stray]:
        """What lies anywhere but with a student who has work in the set's own folder."""
        return list(dict.fromkeys(self.of(self._other_folders)))

    @cached_property
    def has_any_elsewhere(self) -> bool:
        """Whether anything may be work that is not in a folder which has the set's own in it."""
        in_folders = any(map(self._in_folder_of, self._other_folders))
        return bool(in_folders or self._loose or self._misdirected or self._unnamed)

    def of_nobody(self, known: Collection[str]) -> list[Stray]:
        """What lies in no student's folder, and under none of the `known` ids and names."""
        keys = {key for each in known for key in [search_key(each), *spellings(each)]}
        paths = [path for path in self._loose if not keys & _phrases(self._inner(path))]
        unnamed = [each for each in self._unnamed if not keys & _phrases(each.path)]
        return self._strays(paths) + [_as_stray(each) for each in unnamed if each.has_answers]

    @cached_property
    def _unnamed(self) -> list[Unnamed]:
        return still_unnamed(self._course, self._gradebook, self._name)

    @cached_property
    def _misdirected(self) -> list[Misdirected]:
        return read_misdirected(self._gradebook, self._name)

    @cached_property
    def _tops(self) -> list[str]:
        return [path.name for path in self._root.glob("*")]

    @cached_property
    def _other_folders(self) -> dict[str, set[str]]:
        """Those that lack the set's own, each with the id and the names that it may stand for."""
        tops = set(self._tops) - set(self._course.students("submitted", self._name))
        return {top: {id_key(top), *folder_spellings(top)} for top in tops}

    @cached_property
    def _loose(self) -> list[Path]:
        """The files that are in no student's folder, which is one that has a set's in it."""
        sets = [self._name, *self._sets]
        return [
            path
            for top in self._tops
            if not any(self._root.joinpath(top, name).is_dir() for name in sets)
            for path in _files_under(self._root / top)
        ]

    def _search_folder(self, student: str) -> list[Path]:
        own, found = self._course.set_folder("submitted", self._name, student), list[Path]()
        for place in (self._root / student).glob("[!.]*"):
            if own.exists() and place.exists() and place.samefile(own):
                continue
            if place.name in self._sets and place.is_dir():
                found += self._foreign_to(place.name, student, place)
            else:
                found += _files_under(place)
        return found

    def _foreign_to(self, other: str, student: str, folder: Path) -> Iterator[Path]:
        """In another set's folder: the notebooks that are not its, and files named for ours."""
        grading, rest = read_grading(self._gradebook, other, student), []
        for path in _files_under(folder):
            if not NOTEBOOK.search(path.name) or _is_too_large(path):
                is_named = self._name in sets_named(self._inner(path), self._sets)
                rest += [path] if is_named or path.suffix.lower() == ".zip" else []
            elif not grading or files.digest(path.read_bytes()) not in grading.files:
                theirs = self._course.set_if_present(other)
                if not theirs or not theirs.recogniser.stem_of("", path.read_bytes()):
                    yield path
        if rest:
            theirs = self._course.set_if_present(other)
            given = Outline.of(theirs).shared if theirs else {}
            with open_download(folder) as entries:
                own = {e.path for e in may_hold_work(entries, given.values())}.difference(given)
            yield from (p for p in rest if path_text(bytes(p.relative_to(folder))) in own)

    def _strays(self, paths: Collection[Path]) -> list[Stray]:
        if not paths:
            return []
        outline = outline_of(self._gradebook, self._name, self._course.set_if_present(self._name))
        if not outline:
            return []
        found = []
        with TemporaryDirectory() as scratch:
            unpacker = Unpacker(
                outline, Released(self._course, self._gradebook, self._name), Path(scratch)
            )
            for path in sorted(paths):
                inner = self._inner(path)
                entry = Entry(inner, path.stat().st_size, "", False, path.read_bytes)
                theirs = unpacker.unpack(entry, Upload("", "", "", path.name))
                work = (f for f in theirs if may_be_work(f, self._name, dirname(inner), self._sets))
                found += [Stray(f"submitted/{inner}", file.digest, file.work) for file in work]
        return found

    def _inner(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()


def _senders_names(upload: Upload) -> set[str]:
    is_anonymous = upload.lms and vendor_of(upload).is_anonymous(upload)
    return set() if is_anonymous else spellings(upload.name)


def _as_stray(file: Unnamed) -> Stray:
    return Stray(file.path, file.digest, file.work)


def _phrases(path: str) -> set[str]:
    """Each run of words in it, since "Ann Lee" may be in "ps1/ann_lee_final.ipynb"."""
    words = re.findall(r"[^\W_]+", path)
    ends = ((first, last) for last in range(len(words) + 1) for first in range(last))
    return {search_key("".join(words[first:last])) for first, last in ends}


def _is_too_large(path: Path) -> bool:
    return path.stat().st_size > notebooks.MAX_MEGABYTES * 10**6


def _files_under(place: Path) -> Iterator[Path]:
    """No link is followed."""
    if place.is_symlink() or is_litter(place.name) or place.name in EXCHANGE_FILES:
        return
    if place.is_dir():
        for inner in place.iterdir():
            yield from _files_under(inner)
    elif place.is_file():
        yield place
