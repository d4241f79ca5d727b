"""The other files that were put in a folder of `submitted/` by hand, or by nbgrader's exchange.

They are weighed as if they had come in downloads from an LMS.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib.teaching import notebooks, times
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.intake.arrivals import Arrival, Unpacker, own_files
from course_lib.teaching.intake.contents import is_earlier_save
from course_lib.teaching.intake.folders import kept_tags, tag
from course_lib.teaching.intake.history import Download, ThroughExchange
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.submitted import EXCHANGE_FILES
from course_lib.teaching.intake.uploads import Doubt, doubts_about_uploads
from course_lib.teaching.lms.download import open_download
from course_lib.teaching.sets.problem_set import ProblemSet, joint_digest


def doubts_about_folder(
    folder: Path,
    graded: Mapping[str, str],
    problem_set: ProblemSet | Outline,
    released: Released,
    downloaded: Path,
    sent: Sequence[ThroughExchange],
) -> list[Doubt]:
    """Why the notebooks that are `graded`, as digests by stem, may not be all the work to mark.

    Files that are also in `downloaded` have been weighed with their download.
    """
    if not graded:
        return []
    kept = kept_tags(downloaded)
    # Notebooks that came in no download must be weighed against each other too.
    weighed = len(graded) if kept.issuperset(map(tag, graded.values())) else 1
    with files_in(folder, problem_set, released, if_more_than=weighed) as files:
        if not files:
            return []
    files = [f for f in files if f.digest in graded.values() or tag(f.digest) not in kept]
    stems = {stem: stem for stem in problem_set.stems}
    downloads = [
        Download(dated, some, times.now().isoformat(), stems)
        for dated, some in _by_submission(files, set(graded.values()), sent).items()
    ]
    pieces = {
        file.stem: download.receipt(file)
        for download in downloads
        for file in download.files
        if not file.fault and graded.get(file.stem) == file.digest
    }
    work = joint_digest(graded)
    return [
        replace(doubt, subject=f"{doubt.subject} in the folder of {work}", later=None)
        for doubt in doubts_about_uploads(downloads, pieces, problem_set)
    ]


def _by_submission(
    files: list[Arrival], graded: set[str], sent: Sequence[ThroughExchange]
) -> dict[str, list[Arrival]]:
    """By time. They count as one, unless a `graded` notebook is one that the last lacked."""
    sent = sorted(sent, key=lambda each: each.time)
    known = {digest for each in sent for digest in each.files}
    last = {f.stem for f in files if sent and not f.fault and f.digest in sent[-1].files}
    if all(file.stem in last for file in files if file.digest in graded & known):
        return {"": files}
    return {
        each.time: [
            replace(file, dated=each.time)
            for file in files
            if file.digest in each.files or (each is sent[-1] and file.digest not in known)
        ]
        for each in sent
    }


def left_behind(
    latest: Path, earlier: list[Path], problem_set: ProblemSet, released: Released
) -> list[tuple[str, bytes]]:
    """The files in `earlier` folders that the `latest` lacks and may need, each with its path.

    Those are a missing notebook, from the first folder that has it, whatever may answer
    a blank or is imported, and the last scans and the last data, to which an answer may point.
    """
    with ExitStack() as stack:
        work, *before = (
            stack.enter_context(files_in(folder, problem_set, released))
            for folder in [latest, *earlier]
        )
        known = {file.digest for file in work}
        lacking = {f.digest: f for each in before for f in each if f.digest not in known}
        tries = [file for file in work if file.answers is not None]
        wanted = []
        for file in lacking.values():
            if file.answers and file.stem not in {each.stem for each in tries}:
                tries.append(file)
                wanted.append(file)
        last = _last_own_files([work, *before])
        wanted += (
            file
            for file in lacking.values()
            if file.digest in last or _may_add_to(tries, file, problem_set)
        )
        return [(file.upload.file, file.unpacked.read_bytes()) for file in wanted if file.unpacked]


def _last_own_files(folders: list[list[Arrival]]) -> set[str]:
    """The digests of the scans in the first folder that has any, and likewise of the data."""
    last: dict[bool, set[str]] = {}
    for folder in folders:
        own = [
            file
            for file in own_files(folder)
            if not (file.is_of_another_set or file.is_unreadable_notebook or file.may_hold_attempts)
        ]
        for is_scan in {file.may_be_other_work for file in own}:
            last.setdefault(is_scan, {f.digest for f in own if f.may_be_other_work == is_scan})
    return set().union(*last.values())


def _may_add_to(tries: list[Arrival], file: Arrival, problem_set: ProblemSet) -> bool:
    answered = {(each.stem, cell) for each in tries for cell in each.answers or {}}
    if not file.fault:
        return not {(file.stem, cell) for cell in file.answers or {}} <= answered
    asked = {
        (each.stem, notebooks.grade_id(cell))
        for each in tries
        for cell in filter(notebooks.is_answer, problem_set.forms[each.stem].cells)
    }
    may_answer = bool(asked - answered) and not (file.is_data or file.is_empty_notebook)
    return may_answer or any(name in each.imports for each in tries for name in file.modules)


def files_beside(
    folder: Path, graded: int, problem_set: ProblemSet | Outline, released: Released
) -> list[Arrival]:
    """What may be work in a student's folder, unless that has only the `graded` notebooks."""
    with files_in(folder, problem_set, released, if_more_than=graded) as files:
        return files


@contextmanager
def files_in(
    folder: Path, problem_set: ProblemSet | Outline, released: Released, if_more_than: int = 0
) -> Iterator[list[Arrival]]:
    with open_download(folder) as everything, TemporaryDirectory() as scratch:
        entries = [
            entry
            for entry in everything
            if not (entry.is_link or entry.path in EXCHANGE_FILES)
            if not entry.is_litter or is_earlier_save(entry.path)
        ]
        if len(entries) <= if_more_than:
            yield []
        else:
            yield Unpacker(problem_set, released, Path(scratch)).unpack_folder(entries)
