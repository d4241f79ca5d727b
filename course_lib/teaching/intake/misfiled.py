"""Work on a set that lies elsewhere than in `submitted/STUDENT/SET/`, where it would be graded."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook

from course_lib.teaching import files, notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.members import spellings
from course_lib.teaching.gradebook.outlines import outline_of
from course_lib.teaching.intake.arrivals import Arrival, Unpacker
from course_lib.teaching.intake.contents import NOTEBOOK
from course_lib.teaching.intake.misdirected import Misdirected, read_misdirected
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.submitted import EXCHANGE_FILES
from course_lib.teaching.intake.unnamed import Unnamed, still_unnamed
from course_lib.teaching.lms.download import Entry, is_litter
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import label_key, search_key


@dataclass(frozen=True)
class Stray:
    path: str  # within the course, or a download
    digest: str  # of the notebook, if that is in a zip
    work: str  # see `Arrival.work`

    def __str__(self) -> str:
        return repr(self.path)


class Misfiled:
    """That of the set `name`. It is known by its cells, or by the set's name in its path."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._root = course.folder("submitted")
        self._sets = {name, *course.sets(), *(each.name for each in gradebook.assignments)}

    def of(
        self,
        ids: Collection[str],
        names: Collection[str] = (),
        pieces: Mapping[str, Arrival] | None = None,
    ) -> list[Stray]:
        """What lies in a student's folders, or elsewhere under one of their ids or names.

        An upload does not count if the `pieces` that were collected, by stem, replace it.
        """
        keys = {*map(search_key, ids), *(key for name in names for key in spellings(name))}
        folders = set(ids).intersection(self._tops)
        paths = {path for student in folders for path in self._in_folder_of(student)}
        paths.update(path for path in self._loose if keys & _phrases(self._inner(path)))
        uploads = [
            Stray(each.path, each.digest, each.work)
            for each in self._misdirected
            if each.student in ids or keys & spellings(each.upload.name)
            if not each.is_replaced_by((pieces or {}).get(each.stem))
        ]
        uploads += [_as_stray(each) for each in self._unnamed if keys & _phrases(each.path)]
        return self._strays(paths) + list(dict.fromkeys(uploads))

    def ungraded(self) -> list[Stray]:
        """What lies anywhere but with a student who has work in the set's own folder."""
        return self.of(set(self._tops) - set(self._course.students("submitted", self._name)))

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
    def _loose(self) -> list[Path]:
        """The files that are in no student's folder, which is one that has a set's in it."""
        sets = [self._name, *self._sets]
        return [
            path
            for top in self._tops
            if not any(self._root.joinpath(top, name).is_dir() for name in sets)
            for path in _files_under(self._root / top)
        ]

    def _in_folder_of(self, student: str) -> Iterator[Path]:
        own = self._course.set_folder("submitted", self._name, student)
        for place in (self._root / student).glob("[!.]*"):
            if own.exists() and place.exists() and place.samefile(own):
                continue
            if place.name in self._sets and place.is_dir():
                yield from self._foreign_to(place.name, student, place)
            else:
                yield from _files_under(place)

    def _foreign_to(self, other: str, student: str, folder: Path) -> Iterator[Path]:
        """The notebooks in another set's folder that are not that set's."""
        grading = read_grading(self._gradebook, other, student)
        for path in _files_under(folder):
            if not NOTEBOOK.search(path.name) or _is_too_large(path):
                continue
            if grading and files.digest(path.read_bytes()) in grading.files:
                continue
            theirs = self._course.set_if_present(other)
            if not theirs or not theirs.recogniser.stem_of("", path.read_bytes()):
                yield path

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
                work = (file for file in theirs if self._may_be_work(file, inner))
                found += [Stray(f"submitted/{inner}", file.digest, file.work) for file in work]
        return found

    def _may_be_work(self, file: Arrival, path: str) -> bool:
        if file.answers is not None:
            return bool(file.answers)
        if file.is_data or file.changed or file.is_empty_notebook:
            return False
        places = PurePosixPath(path).with_suffix("").parts
        return not file.fault or label_key(self._name) in map(label_key, places)

    def _inner(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()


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
