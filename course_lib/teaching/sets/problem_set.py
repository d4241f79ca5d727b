"""A set, as its folder in `solutions/` now has it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode
from traitlets.config import Config

from course_lib.errors import CourseError
from course_lib.publishing.contents import TOC
from course_lib.teaching import files, nbgrader_internals, notebooks
from course_lib.teaching.grading.rebuild import blank_form
from course_lib.teaching.sets import book_links, restating, sources
from course_lib.teaching.sets.members import members, notebook_files
from course_lib.teaching.sets.recognising import Recogniser
from course_lib.teaching.sets.set_files import SetFiles, sort_files


class _Restated(NamedTuple):
    sources: dict[str, NotebookNode]
    to_reword: list[str]
    omitted_reading: list[str]


class ProblemSet:
    """The set in `folder`. Its notebooks are shared among callers, so copy one to change it.

    `config` is that of the course at `root`. With none, nbgrader's defaults hold and nothing runs.
    """

    def __init__(self, folder: Path, root: Path, config: Config | None = None) -> None:
        self.name, self.folder = folder.name, folder
        self._root, self._is_configured = root, config is not None
        self.config = nbgrader_internals.generators_view(config or Config())
        self._contents = self._read()
        own, _, _ = self._contents
        found = members(self.name, own)
        self._notebooks, self.copies = found.notebooks, found.copies
        self.stems = list(found.notebooks)

    def is_up_to_date(self) -> bool:
        return self._contents == self._read()

    def _read(self) -> tuple[dict[str, bytes], list[bytes | None], bytes]:
        own = {path.stem: notebooks.read_bytes(path) for path in notebook_files(self.folder)}
        ends = sources.header_and_footer(self.config, self._root)
        toc = notebooks.read_bytes(self._root / TOC) if (self._root / TOC).is_file() else b""
        return own, [notebooks.read_bytes(path) if path else None for path in ends], toc

    @property
    def path(self) -> Path:
        """What a message should point to: its one notebook, or else its folder."""
        return self.folder / f"{self.stems[0]}.ipynb" if len(self.stems) == 1 else self.folder

    @property
    def openings(self) -> list[str]:
        """The delimiters that open a region which students must not see."""
        delimiters = nbgrader_internals.delimiters(self.config)
        usual = [text for text in delimiters if text.startswith("BEGIN")]
        return [*usual, *(delimiters[text] for text in usual)]

    @property
    def sources(self) -> dict[str, NotebookNode]:
        """The solution notebooks, in standard form, with their numbers and links made true."""
        return self._restated.sources

    @property
    def to_reword(self) -> list[str]:
        """Where the text may no longer fit the problems, and only the author can mend it."""
        return self._restated.to_reword

    @property
    def omitted_reading(self) -> list[str]:
        """The pages of the book that it links to, and that the course leaves out."""
        return self._restated.omitted_reading

    @cached_property
    def _restated(self) -> "_Restated":
        standard, omitted = self._standard_forms(), book_links.omitted_pages(self._root)
        linked: set[str] = set()
        for cell in (cell for source in standard.values() for cell in source.cells):
            if cell.cell_type == "markdown":
                linked |= book_links.linked_pages(cell.source)
                cell.source = book_links.unlinked(cell.source, omitted)
        return _Restated(standard, restating.restate(standard.values()), sorted(linked & omitted))

    def _standard_forms(self) -> dict[str, NotebookNode]:
        _, ends, _ = self._contents
        header, footer = map(_cells, ends)
        standard = {}
        for stem, notebook in self._notebooks.items():
            with self.naming(stem):
                standard[stem] = sources.standard_form(notebook, (header, footer), self.config)
                if self._is_configured:
                    where = self.folder, self._root, self.config
                    nbgrader_internals.write_out_autotests(standard[stem], *where)
        return standard

    @cached_property
    def forms(self) -> dict[str, NotebookNode]:
        """The notebooks with their answers cleared, and their hidden tests kept."""
        forms = {}
        for stem, source in self.sources.items():
            with self.naming(stem):
                forms[stem] = blank_form(source, self.config)
        return forms

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(self.forms)

    def files(self) -> SetFiles:
        """Its other files, as they are at this moment."""
        blank = [cell for form in self.forms.values() for cell in form.cells]
        solved = [cell for source in self.sources.values() for cell in source.cells]
        return sort_files(
            self.folder,
            never=[f"{stem}.ipynb" for stem in [*self.stems, *self.copies]],
            for_students=(NotebookNode(c, source=notebooks.visible(c.source)) for c in blank),
            for_grader=(cell for cell in blank if cell.cell_type == "code"),
            solutions=(cell for cell in solved if cell.cell_type == "code"),
        )

    def tests_digest(self, set_files: SetFiles) -> str:
        """Changes with the points, the code and the files that it provides, but not with prose."""
        each = {stem: tests_digest(form) for stem, form in self.forms.items()}
        if self.stems == [self.name] and not set_files.digests:
            return each[self.name]
        return files.digest(json.dumps([each, set_files.digests], sort_keys=True).encode())

    @contextmanager
    def naming(self, stem: str) -> Iterator[None]:
        """Let an error say which notebook it is about, if there are several."""
        try:
            yield
        except CourseError as error:
            if len(self.stems) == 1:
                raise
            raise CourseError(f"in {stem}.ipynb, {error}") from error


def _cells(header_or_footer: bytes | None) -> list[NotebookNode]:
    if header_or_footer is None:
        return []
    return notebooks.parse_notebook(header_or_footer, "the header or footer").cells


def tests_digest(form: NotebookNode) -> str:
    """That of one notebook."""
    marked = filter(notebooks.is_marked, form.cells)
    points = {notebooks.grade_id(cell): notebooks.points(cell) for cell in marked}
    code = (cell for cell in form.cells if cell.cell_type == "code")
    provided = ["" if notebooks.is_answer(cell) else cell.source for cell in code]  # in its order
    return files.digest(json.dumps([points, provided], sort_keys=True).encode())


def cell_key(name: str, stem: str, cell: str) -> str:
    """What a cell goes by in the set `name`, since a grade id may recur in another notebook."""
    return cell if stem == name else f"{stem}/{cell}"


def split_key(name: str, key: str) -> tuple[str, str]:
    """The stem and the grade id of a `cell_key`."""
    stem, _, cell = key.rpartition("/")
    return stem or name, cell


def joint_digest(digests: Mapping[str, str]) -> str:
    """One digest for a student's notebooks, whatever the set calls them. It is "" for none."""
    if len(digests) <= 1:
        return "".join(digests.values())
    return files.digest(" ".join(sorted(digests.values())).encode())
