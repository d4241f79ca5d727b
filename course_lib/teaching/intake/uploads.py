"""How all of a student's uploads stand to the work that was collected. Nothing here writes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import permutations

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.intake import attempts
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.folders import tag
from course_lib.teaching.intake.history import Download
from course_lib.teaching.intake.own_modules import names_of_module
from course_lib.teaching.intake.receipts import Receipt, compare, is_order_certain
from course_lib.teaching.sets.problem_set import ProblemSet, cell_key


@dataclass(frozen=True)
class Doubt:
    """A reason to hold a mark. Its `subject` names the facts that it rests on."""

    subject: str
    reason: str
    cells: tuple[str, ...] = ()  # the marks in doubt, if not all are
    later: tuple[Download, Arrival] | None = None  # an upload that may be meant as the work

    def holds_despite(self, waived: Collection[str]) -> bool:
        return not self.cells or any(cell not in waived for cell in self.cells)


class Versions:
    """The attempts at one notebook in all `downloads`. `piece` is the receipt of the latest."""

    def __init__(self, downloads: list[Download], piece: Receipt) -> None:
        self.piece, self._downloads = piece, downloads
        holding = [(each, file) for each in downloads if (file := each.find(piece))]
        as_attempt = [(each, file) for each, file in holding if not file.fault]
        #: None if it was collected in format 1, or the instructor took it out of another file.
        self.file: Arrival | None = None
        self.notebook = ""
        if as_attempt:
            download, self.file = as_attempt[-1]
            self.notebook = download.notebooks[self.file.stem]
        #: What other downloads would have had graded.
        self._others = [
            each.receipt(tries[-1])
            for each in downloads
            if (tries := each.attempts_at(self.notebook)) and not attempts.is_same(tries[-1], piece)
        ]
        since_others = [
            each
            for each, file in holding
            if all(compare(each.receipt(file), other) > 0 for other in self._others)
        ]
        #: The downloads that have held it since any other attempt, and the earliest of them.
        self.holders = since_others or [each for each, _ in holding]
        self.first = reduce(_earlier, self.holders) if self.holders else None

    def is_current_in(self, download: Download) -> bool:
        """Whether it had been handed in when this download was made."""
        if download in self.holders or not self.first:
            return True
        return self.first.is_before(download) and not download.attempts_at(self.notebook)

    def order_of(self, file: Arrival) -> int:
        """1 if the file came after this attempt, -1 if before, and 0 if with it."""
        first, arrived = self.first, self.piece
        seen = [(each, same) for each in self._downloads if (same := each.find(file))]
        if first and (own := first.find(self.piece)):
            arrived = first.receipt(own)
            if same := first.find(file):
                was_there = any(each.is_before(first) for each, _ in seen)
                return compare(first.receipt(same), arrived, seen_before=was_there)
        return max(compare(each.receipt(same), arrived) for each, same in seen)

    def came_with(self, file: Arrival) -> bool:
        """Whether they may be of one submission, though the LMS numbers each file."""
        if not (first := self.first) or not first.find(file):
            return False
        was_there = any(each.is_before(first) and each.find(file) for each in self._downloads)
        return not was_there and file.upload.clock == self.piece.upload.clock

    def doubts(self, form: NotebookNode) -> Iterator[Doubt]:
        if len(self._downloads) > 1 or not self.file:  # or else the rivals below are all
            yield from self._doubts_of_order()
        if not (chosen := self.file):
            return
        is_blank = chosen.answers == {} and any(map(notebooks.is_answer, form.cells))
        has_blanks = bool(_unanswered(chosen, form))
        cells = {notebooks.grade_id(c) or "" for c in form.cells}
        written = {notebooks.grade_id(c) or "" for c in form.cells if c.cell_type != "code"}
        for download in self._downloads:
            tries = download.attempts_at(self.notebook)
            for rival in tries:
                if is_blank and rival.answers != {}:  # more likely a slip than a withdrawal
                    reason = f"{chosen.upload.file!r} is blank, and replaced an attempt."
                elif has_blanks and rival.answers == {} and {*rival.added} - {*chosen.added}:
                    reason = f"An answer is blank, and may be in {rival.upload.file!r}."
                elif download in self.holders:
                    reason = attempts.doubt_about(chosen, rival, self.order_of(rival) > 0)
                else:
                    reason = attempts.doubt_about_earlier(chosen, rival, tries[-1], cells, written)
                if reason:
                    yield Doubt(f"rival {attempts.identity(rival)}", reason)

    def _doubts_of_order(self) -> Iterator[Doubt]:
        by_date = sorted(self._others, key=lambda other: other.dated)
        for other in {attempts.identity(other): other for other in by_date}.values():
            is_earlier = is_order_certain(self.piece, other) and compare(self.piece, other) > 0
            if other.digest != self.piece.digest and not is_earlier:
                yield Doubt(
                    f"order {attempts.identity(other)}",
                    "Two downloads hold different attempts, and either may be the later; the file "
                    f"that starts {tag(self.piece.digest)} was taken, and not {tag(other.digest)}.",
                )


@dataclass(frozen=True)
class Needs:
    """What some notebooks may leave to another file."""

    blank: tuple[str, ...]  # the written answers
    lacks_code: bool
    imported: set[str]

    @classmethod
    def of(cls, work: dict[str, Arrival], problem_set: ProblemSet | Outline) -> "Needs":
        """The `work` is by stem."""
        blank: list[str] = []
        lacks_code = False
        for stem, file in work.items():
            form = problem_set.forms[stem]
            blank += [cell_key(problem_set.name, stem, cell) for cell in left_blank(file, form)]
            lacks_code |= any(cell.cell_type == "code" for cell in _unanswered(file, form))
        return cls(tuple(blank), lacks_code, {m for file in work.values() for m in file.imports})

    def doubts_about(self, file: Arrival) -> Iterator[Doubt]:
        name, subject = repr(file.upload.file), attempts.identity(file)
        if modules := " and ".join(sorted(self.imported.intersection(file.modules))):
            yield _doubt_about_module(modules, file)
        elif self.lacks_code and file.may_hold_code:
            yield Doubt(f"code {subject}", f"An answer in code is blank, and may be in {name}.")
        if self.blank and not file.is_empty_notebook:
            reason = f"A written answer is blank, and may be in {name}."
            yield Doubt(f"beside {subject}", reason, cells=self.blank)


def _earlier(one: Download, other: Download) -> Download:
    return other if other.is_before(one) else one


def doubts_about_uploads(
    downloads: list[Download], pieces: dict[str, Receipt], problem_set: ProblemSet | Outline
) -> Iterator[Doubt]:
    """Why the `pieces`, one for each stem that was collected, may not be all the work to mark."""
    work = {stem: Versions(downloads, piece) for stem, piece in pieces.items()}
    for stem, versions in work.items():
        yield from versions.doubts(problem_set.forms[stem])
    needs = Needs.of({stem: each.file for stem, each in work.items() if each.file}, problem_set)
    if needs.blank or needs.lacks_code:
        yield from _doubts_about_removed(downloads, work, problem_set)
    yield from _doubts_between_notebooks(work)
    for download, file in _other_files(downloads, pieces):
        name, subject = repr(file.upload.file), attempts.identity(file)
        is_later = any(versions.order_of(file) > 0 for versions in work.values())
        is_later |= len(work) < len(problem_set.stems)
        came_with = any(each.order_of(file) == 0 or each.came_with(file) for each in work.values())
        # A changed copy of one of the set's files, sent along with a notebook, is no new work.
        is_companion = file.changed and any(not each.fault for each in download.files)
        if is_later and not is_companion:
            when = "came later than the notebook" if work else "was handed in"
            reason = f"{name} {when}, and {file.fault}."
            yield Doubt(f"later {subject}", reason, later=(download, file))
        elif came_with and not is_companion and file.is_unreadable_notebook:
            yield Doubt(f"later {subject}", f"{name} came with the notebook, and {file.fault}.")
        elif came_with and file.may_hold_attempts:
            reason = f"{name} came with the notebook, and may hold another version of it."
            yield Doubt(f"later {subject}", reason)
        yield from needs.doubts_about(file)


def _doubt_about_module(modules: str, file: Arrival) -> Doubt:
    reason = (
        f"The notebook imports the student's own {modules}, from {file.upload.file!r}, but grading "
        "runs only the notebook: to count that code, paste it in place of the import."
    )
    return Doubt(f"module {attempts.identity(file)}", reason)


def _doubts_between_notebooks(work: dict[str, Versions]) -> Iterator[Doubt]:
    """Each is graded alone, though it may load another, or have later answers for it."""
    for (_, one), (stem, other) in permutations(work.items(), 2):
        if not (one.file and other.file):
            continue
        names = names_of_module(f"{stem}.ipynb") | names_of_module(other.file.upload.file)
        if names.intersection(one.file.imports):
            yield _doubt_about_module(f"{stem}.ipynb", other.file)
        graded = other.file.answers or {}
        changed = [c for c, text in one.file.merged.get(stem, {}).items() if graded.get(c) != text]
        if changed and other.order_of(one.file) > 0 and not other.came_with(one.file):
            reason = (
                f"{one.file.upload.file!r} came later than {other.file.upload.file!r}, and has "
                f"other answers for its {', '.join(changed)}: to count those, paste them there."
            )
            yield Doubt(f"merged {attempts.identity(one.file)} {stem}", reason)


def _doubts_about_removed(
    downloads: list[Download], work: dict[str, Versions], problem_set: ProblemSet | Outline
) -> Iterator[Doubt]:
    """A notebook that the set no longer has may have been merged into one that has a blank."""
    present = {versions.notebook for versions in work.values()}
    for download in downloads:
        for file in download.files:
            is_removed = not file.fault and file.stem not in problem_set.stems
            if is_removed and file.answers and download.notebooks[file.stem] not in present:
                reason = (
                    f"An answer is blank, and may be in {file.upload.file!r}, which the set no "
                    "longer has."
                )
                yield Doubt(f"merged {attempts.identity(file)}", reason)


def left_blank(file: Arrival | None, form: NotebookNode) -> list[str]:
    """The ids of the blank answers that a marker would mark."""
    cells = filter(notebooks.is_graded, _unanswered(file, form))
    return [notebooks.grade_id(cell) or "" for cell in cells]


def _unanswered(file: Arrival | None, form: NotebookNode) -> list[NotebookNode]:
    if not file or file.answers is None:
        return []
    cells = filter(notebooks.is_answer, form.cells)
    return [cell for cell in cells if notebooks.grade_id(cell) not in file.answers]


def _other_files(
    downloads: list[Download], pieces: dict[str, Receipt]
) -> Iterator[tuple[Download, Arrival]]:
    """The uploads that are neither attempts nor data, the latest last."""
    taken = {piece.digest for piece in pieces.values()}
    taken |= {file.digest for each in downloads for file in each.files if not file.fault}
    for download in sorted(downloads, key=lambda each: (each.dated, each.collected)):
        for file in sorted(download.files, key=lambda file: int(file.upload.attachment or 0)):
            if not file.is_data and file.digest not in taken:
                yield download, file
