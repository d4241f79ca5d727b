"""Unpacking one file of a download, and finding out whether it is an attempt at the set."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import files, nbgrader_internals, notebooks
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.grading.blanks import is_blank
from course_lib.teaching.grading.handed_in import cells_within_limits
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.intake.contents import (
    NOTEBOOK,
    is_archive,
    is_data,
    is_earlier_save,
    is_picture_or_page,
    may_hold_work,
    modules_in,
)
from course_lib.teaching.intake.own_modules import imported_by, names_of_module
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.written_files import is_written, written_by
from course_lib.teaching.lms.download import Entry, open_download
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import label_key
from course_lib.teaching.sets.problem_set import ProblemSet
from course_lib.teaching.sets.recognising import is_named_for

_MEGABYTE = 10**6
_MOST_MEGABYTES_IN_A_ZIP = 200  # of what may be work, unpacked
#: A line of code that stands in for an answer.


@dataclass(frozen=True)
class Arrival:
    """A student's file. It is no attempt at the set if `fault` says why."""

    upload: Upload
    dated: str  # its date in the download
    digest: str
    unpacked: Path | None = None  # in a scratch folder, if it could be read
    fault: str = ""
    #: The digest of each answer that is not blank, if it is a readable notebook of the set.
    answers: dict[str, str] | None = None
    #: The digests of the student's other cells, and of their pictures.
    added: list[str] = field(default_factory=list)
    #: The zip that it came in, if it did.
    container: "Arrival | None" = None
    stem: str = ""  # of the notebook that it is an attempt at
    #: Whether it is data, or a file that the set gave out, and so cannot be the work.
    is_data: bool = False
    is_as_given: bool = False
    #: The file of the set that it is a changed version of, if it is.
    changed: str = ""
    is_unreadable_notebook: bool = False
    #: Whether it is an archive that cannot be opened, or has several attempts at one notebook.
    may_hold_attempts: bool = False
    is_empty_notebook: bool = False
    is_of_another_set: bool = False
    #: The digests of the attempts in it, if it is a zip and none could be taken.
    inside: list[str] = field(default_factory=list)
    #: The digest of all its cells in their order. It depends on the set's, so `==` passes over it.
    layout: str = field(default="", compare=False)
    imports: list[str] = field(default_factory=list)  # the modules that the student's code loads
    writes: list[str] = field(default_factory=list)  # see `written_by`
    modules: list[str] = field(default_factory=list)  # those that it is, or has in it
    #: By stem, the `answers` that it has for the set's other notebooks.
    merged: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def work(self) -> str:
        """The digest of what the student wrote, which outlasts running or saving it again."""
        if self.answers is None:
            return self.digest
        return files.digest(json.dumps([self.answers, self.added], sort_keys=True).encode())

    @property
    def may_be_other_work(self) -> bool:
        """Whether it is no attempt, and yet may hold an answer, as a scan may."""
        is_ours = self.changed and not is_picture_or_page(self.changed)  # a sheet may be filled in
        return bool(self.fault) and not (self.is_data or is_ours or self.is_empty_notebook)

    @property
    def may_hold_code(self) -> bool:
        is_text = self.may_be_other_work and not is_picture_or_page(self.upload.file)
        return is_text and not self.is_of_another_set

    @classmethod
    def unread(cls, upload: Upload, entry: Entry, fault: str) -> "Arrival":
        identity = repr([upload.attachment, upload.file, entry.size]).encode(errors="replace")
        file = cls(upload, entry.dated, files.digest(identity), fault=fault)
        return replace(
            file,
            is_unreadable_notebook=bool(NOTEBOOK.search(upload.file)),
            may_hold_attempts=is_archive(upload.file),
        )


def own_files(arrivals: list[Arrival]) -> list[Arrival]:
    """Those to which an answer may point: other work, and any data or changed file of the set.

    A marker is told of these, and they count for the time. What one of the attempts among them
    writes is only its output.
    """
    written = {pattern for file in arrivals for pattern in file.writes}

    def is_own(file: Arrival) -> bool:
        is_nothing_new = file.is_as_given or file.is_empty_notebook
        return bool(file.fault) and not (is_nothing_new or is_written(file.upload.file, written))

    return [file for file in arrivals if file.may_be_other_work or is_own(file)]


class Unpacker:
    """Keeps what it reads in the folder `scratch`."""

    def __init__(
        self, problem_set: ProblemSet | Outline, released: Released, scratch: Path
    ) -> None:
        if isinstance(problem_set, ProblemSet):
            problem_set = Outline.of(problem_set)
        self._set, self._scratch, self._given = problem_set, scratch, problem_set.shared
        self._released = released

    def unpack(self, entry: Entry, upload: Upload) -> list[Arrival]:
        """The file; or if it is a zip of the set's notebooks, those."""
        file = self._read(entry, upload)
        is_zip = upload.file.lower().endswith(".zip") and not file.is_data
        if file.unpacked and file.answers is None and is_zip:
            return self._look_inside(file, file.unpacked)
        return [file]

    def unpack_folder(self, entries: list[Entry]) -> list[Arrival]:
        """What may be work, of files that came through no LMS."""
        found = [
            file
            for entry in may_hold_work(entries, self._given.values())
            for file in self.unpack(entry, Upload("", "", "", entry.path))
        ]
        saves = [self._read(e, Upload("", "", "", e.path)) for e in _earlier_saves(entries)]
        return found + _with_lost_answers(saves, found)

    def _read(self, entry: Entry, upload: Upload) -> Arrival:
        has_data_ending = is_data(upload.file)
        if entry.size > notebooks.MAX_MEGABYTES * _MEGABYTE:
            unread = Arrival.unread(upload, entry, f"it is over {notebooks.MAX_MEGABYTES} MB")
            return replace(unread, is_data=has_data_ending)
        try:
            content = entry.read()
        except CourseError as error:
            return Arrival.unread(upload, entry, str(error))
        digest = files.digest(content)
        (self._scratch / digest).write_bytes(content)
        file = Arrival(upload, entry.dated, digest, self._scratch / digest)
        if attempt := self._attempt(file, content):
            return attempt
        is_as_given = digest in self._given.values() or digest in self._released.files
        changed = "" if is_as_given else self._given_as(upload.file)
        is_own, cells = not (is_as_given or changed), cells_in(content)
        return replace(
            file,
            may_hold_attempts=is_own and is_archive(upload.file),
            modules=sorted(modules_in(replace(entry, path=upload.file))) if is_own else [],
            fault=f"it is not a notebook of {self._set.name}",
            is_data=is_as_given or has_data_ending,
            is_as_given=is_as_given,
            changed=changed,
            is_unreadable_notebook=bool(NOTEBOOK.search(upload.file)) and cells is None,
            is_empty_notebook=bool(NOTEBOOK.search(upload.file)) and _is_empty(cells),
            is_of_another_set=bool(cells and self._released.is_of_another_set(cells)),
        )

    def _attempt(self, file: Arrival, content: bytes) -> Arrival | None:
        """The `file` with the work that is in it, if it is an attempt at one of the notebooks."""
        cells, forms, name = cells_in(content), self._set.forms, file.upload.file
        stem: str | None = self._set.stems[0]
        if len(forms) > 1:
            stem = self._set.recogniser.stem_of(PurePosixPath(name).name, content)
        if not stem or (cells and self._released.is_of_another_set(cells)):
            return None
        attempt = _as_attempt(file, content, forms[stem], self._released)
        # A file of the notebook's own name is an attempt even if it is broken: grading will say so.
        if attempt.answers is None and not is_named_for(stem, name):
            return None
        others = self._set.recogniser.stems_in(cells) - {stem} if cells and len(forms) > 1 else []
        merged = {
            other: _as_attempt(file, content, forms[other], self._released).answers or {}
            for other in others
        }
        return replace(attempt, stem=stem, merged=merged)

    def _given_as(self, filename: str) -> str:
        """The set's file of this name, which an LMS may have numbered or respelled."""
        theirs = PurePosixPath(filename)
        for path in self._given:
            ours = PurePosixPath(path)
            is_numbered = is_named_for(ours.stem, f"{theirs.stem}.ipynb")
            is_respelled = label_key(ours.stem) == label_key(theirs.stem)
            if ours.suffix == theirs.suffix and (is_numbered or is_respelled):
                return path
        return ""

    def _look_inside(self, archive: Arrival, path: Path) -> list[Arrival]:
        """The zip's one of each notebook, blanks aside, and any other work.

        The zip itself stands for any notebook of which it has several, or for all if it has none.
        """

        def read(entry: Entry) -> Arrival:
            upload = replace(archive.upload, file=f"{archive.upload.file}/{entry.path}")
            return replace(self._read(entry, upload), dated=archive.dated)

        found: dict[str, Arrival] = {}
        saves: list[Arrival] = []
        with suppress(CourseError), open_download(path) as entries:
            wanted = may_hold_work(entries, self._given.values())
            if is_too_much(wanted):
                return [replace(archive, fault="it is too large to unpack")]
            found = {file.digest: file for file in map(read, wanted) if not file.is_of_another_set}
            saves = list(map(read, _earlier_saves(entries)))
            given = {name for path in self._given for name in names_of_module(path)}
            archive = replace(
                archive,
                modules=sorted({name for entry in entries for name in modules_in(entry)} - given),
                may_hold_attempts=any(
                    f.may_hold_attempts or f.is_unreadable_notebook for f in found.values()
                ),
            )
        chosen: list[Arrival] = []
        unclear: list[Arrival] = []
        for stem in self._set.stems:
            versions = [file for file in found.values() if file.stem == stem and not file.fault]
            worked_in = [file for file in versions if file.answers != {}] or versions
            different = {(file.work, file.layout): file for file in reversed(worked_in)}
            if len(different) > 1:
                fault = f"it holds {len(different)} notebooks of {stem}"
                inside = sorted([*archive.inside, *(file.digest for file in versions)])
                archive = replace(archive, fault=fault, may_hold_attempts=True, inside=inside)
                unclear = [archive]
            else:
                chosen += different.values()
        if not chosen:
            return [archive]
        chosen += _with_lost_answers(saves, chosen)
        others = [file for file in found.values() if file.fault]
        return [replace(file, container=archive) for file in chosen + others] + unclear


def _earlier_saves(entries: list[Entry]) -> list[Entry]:
    saves = [entry for entry in entries if is_earlier_save(entry.path) and not entry.is_link]
    return [] if is_too_much(saves) else saves


def _with_lost_answers(saves: list[Arrival], others: list[Arrival]) -> list[Arrival]:
    """The earlier saves that have an answer which their notebook, among the `others`, lacks."""
    stems = {file.stem for file in others if not file.fault}
    answered = {(file.stem, cell) for file in others for cell in file.answers or {}}
    return [
        save
        for save in saves
        if save.stem in stems and {(save.stem, cell) for cell in save.answers or {}} - answered
    ]


def is_too_much(entries: list[Entry]) -> bool:
    """To unpack from one student's zip."""
    return sum(entry.size for entry in entries) > _MOST_MEGABYTES_IN_A_ZIP * _MEGABYTE


def cells_in(content: bytes) -> list[NotebookNode] | None:
    """None if it cannot be read as a notebook."""
    try:
        return cells_within_limits(notebooks.parse_notebook(content, "it"))
    except CourseError:
        return None


def _is_empty(cells: list[NotebookNode] | None) -> bool:
    return cells is not None and not any(c.source.strip() or c.get("attachments") for c in cells)


def _is_given(cell: NotebookNode, released: Released) -> bool:
    has_pictures = cell.get("attachments") or cell.metadata.get("pictures")
    return released.has(cell.source) and not (notebooks.is_answer(cell) and has_pictures)


def _is_placeholder(answer: NotebookNode, blanks: dict[str | None, NotebookNode]) -> bool:
    """Whether it is code for a test to call, and does no more than its blank."""
    blank = blanks[notebooks.grade_id(answer)]
    is_for_a_test = blank.cell_type == "code" and not notebooks.is_graded(blank)
    return is_for_a_test and is_blank(answer.source, blank.source)


def _as_attempt(file: Arrival, content: bytes, form: NotebookNode, released: Released) -> Arrival:
    """The `file` with the work that is in it, if it can be read as this notebook."""
    try:
        submitted = notebooks.parse_notebook(content, "it")
        rebuilt = rebuild(submitted, form, quote_strays=False)
    except CourseError:
        return file
    blanks = {notebooks.grade_id(cell): cell for cell in form.cells}
    texts = {
        cell.metadata.nbgrader.grade_id: cell.source.strip()
        for cell in filter(notebooks.is_answer, rebuilt.cells)
        if not (nbgrader_internals.is_as_released(cell) or _is_given(cell, released))
        if not _is_placeholder(cell, blanks)
    }
    ours = {cell.id for cell in form.cells}
    theirs = [cell.source for cell in rebuilt.cells if cell.id not in ours]
    # A task has no cell of its own, and nor has a test that follows no answer.
    has_answers = any(map(notebooks.is_answer, form.cells))
    if any(theirs) and (any(map(notebooks.is_task, form.cells)) or not has_answers):
        texts["the tasks"] = "\n".join(theirs)
    if all(_is_given(cell, released) for cell in submitted.cells if cell.source.strip()):
        texts = {}  # with no metadata, an earlier edition's prose can pass for an answer
    added = {files.digest(text.strip().encode()) for text in theirs if text.strip()}
    added.update(each for cell in rebuilt.cells for each in cell.metadata.get("pictures", []))
    layout = [(cell.source.strip(), cell.metadata.get("pictures", [])) for cell in rebuilt.cells]
    written = [cell for cell in rebuilt.cells if cell.id not in ours or notebooks.is_answer(cell)]
    return replace(
        file,
        answers={cell: files.digest(text.encode()) for cell, text in texts.items()},
        added=sorted(added),
        layout=files.digest(json.dumps([cell for cell in layout if any(cell)]).encode()),
        imports=sorted(imported_by(written)),
        writes=sorted(written_by(rebuilt.cells)),
    )
